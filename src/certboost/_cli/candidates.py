"""What `certboost certify` is to choose among: saved models, or the columns of a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import click
import numpy as np
import polars as pl

from certboost._base.errors import InputError
from certboost._certify.columns import Columns, copies_of, named_for
from certboost._cli.claims import Claims
from certboost._cli.data import read_data
from certboost._cli.tables import Choices, Labelled, find_columns, label_for_training
from certboost._sampling.independence import is_id_name
from certboost._schema import Schema, TextTable
from certboost._schema.identifiers import is_named_as_id
from certboost._schema.label_marks import LabelTally
from certboost._schema.predictions import read_predictions
from certboost._schema.spelling import listing, match, quote
from certboost._schema.targets import read_groups
from certboost._storage.model_file import SavedModel
from certboost._tables.table import Reading

_RIGHT = ("1", "1.0", "true", "yes", "y", "t", "right", "correct", "c", "pass", "passed")
_WRONG = ("0", "0.0", "false", "no", "n", "f", "wrong", "incorrect", "i", "fail", "failed")


def common_schema(files: Sequence[SavedModel], target: str | None) -> Schema:
    """The first model's, for reading rows that all of them are to score."""
    schemas = [saved.model.schema for saved in files]
    if target is None and len({schema.target for schema in schemas}) > 1:
        raise InputError("The models were trained on different targets. Name one with --target.")
    # Each model adds its own marks for a missing value, which must not reach the others.
    shared = tuple(m for m in schemas[0].missing if all(m in s.missing for s in schemas))
    return replace(schemas[0], missing=shared)


@dataclass(frozen=True)
class Outputs:
    """A file's rows, its columns of candidates, and those of any reference."""

    rows: Labelled
    candidates: Columns
    reference: Columns | None


@dataclass(frozen=True)
class Selection:
    """The columns that the user named: the labels', the candidates' and the reference's."""

    target: str | None
    use: Sequence[str]
    against: str | None
    classes: Sequence[str] | None

    def scores(self, path: str, reading: Reading, claims: Claims) -> Outputs:
        return self._outputs(self._labelled(path, reading, claims), claims, _scores)

    def predictions(self, path: str, reading: Reading, claims: Claims) -> Outputs:
        return self._outputs(self._labelled(path, reading, claims), claims, _predictions)

    def marks(self, path: str, reading: Reading, claims: Claims) -> Outputs:
        """Every row's label is "right", and each column predicts that or not."""
        table, groups = read_data(path, reading, self.use), None
        for name in claims.columns(table, "groups"):
            groups = pl.Series(name, read_groups(table, name))
        rows = Labelled(table, np.ones(len(table), bool), groups, table, LabelTally())
        return self._outputs(rows, claims, _marks)

    def _labelled(self, path: str, reading: Reading, claims: Claims) -> Labelled:
        if self.target is None:
            raise InputError("Name the column of true labels with --target.")
        table = read_data(path, reading, [self.target])
        return label_for_training(table, self.target, Choices(), claims.group)

    def _outputs(self, rows: Labelled, claims: Claims, read: Callable[..., Any]) -> Outputs:
        def columns(names: Sequence[str]) -> Columns:
            return Columns(np.column_stack([read(rows, name) for name in names]), tuple(names))

        against = find_columns(rows.X, [self.against] if self.against else [], "--against")
        others = rows.X.without([*against, *claims.columns(rows.X, "by", "weights")])
        names = self._candidates(others, rows.y)
        if rows.X.target in against:
            raise InputError("--against names the target. Name a reference model's column.")
        return Outputs(rows, columns(names), columns(against) if against else None)

    def _candidates(self, table: TextTable, labels: Any) -> list[str]:
        if self.use:
            names = find_columns(table, self.use, "--use")
            if taken := set(names) - set(table.columns):
                raise InputError(
                    f"{quote(min(taken))} holds the labels, groups, slices, weights or reference, "
                    "so it cannot be a candidate (--use) too."
                )
            return names
        if self.classes and -1 not in (places := match(self.classes, table.columns)):
            return [table.columns[place] for place in places]
        if self.classes and (named := named_for(self.classes, table.columns)):
            return named
        ids = [c for c in table.columns if is_id_name(c) or is_named_as_id(table.column(c))]
        if not (names := [name for name in table.columns if name not in ids]):
            found = f"The columns {listing(ids)} look like IDs" if ids else "No column is left"
            raise InputError(f"{found}. Name candidates with --use.")
        if ids:
            note = f"Note: left out {listing(ids)} as an ID. --use names the candidates."
            click.echo(note, err=True)
        if len(names) > 1 and not self.classes:
            _refuse_copies(table, names, labels)
        return names


def _refuse_copies(table: TextTable, names: Sequence[str], labels: Any) -> None:
    codes = np.column_stack([table.column(name).distinct()[1] for name in names])
    if copies := copies_of(labels, Columns(codes, tuple(names))):
        raise InputError(
            f"Column {listing(copies)} equals the label on every row, so it would win whatever the "
            "models do. Name the candidates with --use."
        )


def _scores(rows: Labelled, name: str) -> Any:
    remedy = "Name the columns of scores with --use, or pass labels with --predictions."
    scores = rows.X.column(name).read("number", remedy)
    _refuse_blanks(rows.X, name, np.isnan(scores))
    return scores


def _predictions(rows: Labelled, name: str) -> Any:
    labels, which = read_predictions(rows.X, name, rows.y, rows.tally)
    _refuse_blanks(rows.X, name, which < 0, " A word such as 'refused' counts as an error.")
    return labels[which]


def _marks(rows: Labelled, name: str) -> Any:
    values, which = rows.X.column(name).distinct()
    _refuse_blanks(rows.X, name, which < 0)
    words = [str(value).casefold() for value in values]
    if unclear := [v for v, word in zip(values, words, strict=True) if word not in _RIGHT + _WRONG]:
        raise InputError(
            f"Column {quote(name)} holds {listing(unclear)}. For --correct, write true or 1 for a "
            "right answer, and false or 0 for a wrong one."
        )
    return np.isin(words, _RIGHT)[which]


def _refuse_blanks(table: TextTable, name: str, blank: Any, hint: str = "") -> None:
    if blank.any():
        raise InputError(
            f"Column {quote(name)} is empty in {table.place(int(blank.argmax()))}. Give every row "
            f"a value: leaving rows out would bias the bound.{hint}"
        )
