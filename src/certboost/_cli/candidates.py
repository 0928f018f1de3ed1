"""What `certboost certify` is to choose among: saved models, or the columns of a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import click
import numpy as np

from certboost._base.errors import InputError, Refused
from certboost._certify.candidates import Columns
from certboost._cli.data import read_data
from certboost._cli.tables import (
    Choices,
    Labelled,
    find_columns,
    label_for_training,
    read_labelled,
)
from certboost._model import Model
from certboost._sampling.independence import is_id_name, warn_of_dependence, warn_of_lost_groups
from certboost._schema import TextTable
from certboost._schema.identifiers import is_named_as_id
from certboost._schema.labels import distinct_labels
from certboost._schema.predictions import read_predictions
from certboost._schema.spelling import as_number, listing, match, quote
from certboost._storage.model_file import SavedModel, read_model
from certboost._tables.table import Reading


@dataclass(frozen=True)
class Selection:
    """The columns of the labels and the groups, and those of the candidates if they are named."""

    target: str | None
    group: str | None
    use: Sequence[str]


def read_models(
    paths: Sequence[str], data: str, reading: Reading, selection: Selection
) -> tuple[dict[str, Model], Labelled, tuple[str, ...]]:
    """The models, the rows, and the warnings that the certificate is to keep as notes."""
    files = {path: read_model(path) for path in paths}
    models = {path: saved.model for path, saved in files.items()}
    schemas = [model.schema for model in models.values()]
    if selection.target is None and len({schema.target for schema in schemas}) > 1:
        raise InputError("The models were trained on different targets. Name one with --target.")
    # Each model adds its own marks for a missing value, which must not reach the others.
    shared = tuple(m for m in schemas[0].missing if all(m in s.missing for s in schemas))
    schema = replace(schemas[0], missing=shared)
    classes = [label for schema in schemas for label in schema.classes]
    reading = replace(reading, notation=reading.notation.with_classes(classes))
    rows = read_labelled(data, reading, schema, selection.target, selection.group)
    if rows.groups is not None:
        return models, rows, ()
    earlier = [saved.certificate for saved in files.values() if not _is_single(saved, rows.X)]
    return models, rows, warn_of_lost_groups(earlier)


def read_columns(
    path: str, reading: Reading, selection: Selection, *, as_labels: bool
) -> tuple[Columns, Labelled]:
    if selection.target is None:
        raise InputError("Name the column of true labels with --target.")
    table = read_data(path, reading, [selection.target])
    rows = label_for_training(table, selection.target, Choices(), selection.group)
    names = _candidate_names(rows.X, selection.use)
    if as_labels:
        values = [_predictions(rows, name) for name in names]
    else:
        values = [_scores(rows.X, name) for name in names]
    return Columns(np.column_stack(values), tuple(names)), rows


def spelled_as_label(text: str, labels: Any) -> Any:
    """The label that `text` stands for, so that 1 and "1" agree."""
    classes = distinct_labels(labels)[0].tolist()
    if (place := match([text], classes)[0]) >= 0:
        return classes[place]
    number = None if isinstance(classes[0], str) else as_number(text)
    return text if number is None else number


def warn_of_ids(rows: Labelled) -> tuple[str, ...]:
    """Scores often tie, so in a file of them only an ID can speak against independence."""
    return () if rows.groups is not None else warn_of_dependence(rows.X, None)


def group_column(saved: SavedModel, table: TextTable) -> str | None:
    """The table's name for the column that gave the model its groups, if it has that column."""
    if saved.origin is None or saved.origin.group is None:
        return None
    place = match([saved.origin.group], table.columns)[0]
    return table.columns[place] if place >= 0 else None


def _is_single(saved: SavedModel, table: TextTable) -> bool:
    """Whether the model's own column of groups shows one row for each. More are refused."""
    if (name := group_column(saved, table)) is None:
        return False
    if (n_groups := len(table.column(name).distinct()[0])) < len(table):
        raise Refused(
            f"The model was fitted with {quote(name)} as its groups, and these {len(table):,} rows "
            f"have {n_groups:,} of them, so the rows are not independent. Pass that column as "
            "--group, or keep one random row of each group."
        )
    return True


def _candidate_names(table: TextTable, use: Sequence[str]) -> list[str]:
    if use:
        names = find_columns(table, use, "--use")
        if taken := set(names) - set(table.columns):
            raise InputError(f"--use names {quote(min(taken))}, which holds the labels or groups.")
        return names
    ids = [c for c in table.columns if is_id_name(c) or is_named_as_id(table.column(c))]
    if len(ids) == len(table.columns):
        raise InputError(f"The columns {listing(ids)} look like IDs. Name candidates with --use.")
    if ids:
        click.echo(f"Note: left out {listing(ids)} as an ID. --use names the candidates.", err=True)
    return [name for name in table.columns if name not in ids]


def _scores(table: TextTable, name: str) -> Any:
    remedy = "Name the columns of scores with --use, or pass labels with --predictions."
    scores = table.column(name).read("number", remedy)
    _refuse_blanks(table, name, np.isnan(scores))
    return scores


def _predictions(rows: Labelled, name: str) -> Any:
    labels, which = read_predictions(rows.X, name, rows.y, rows.tally)
    _refuse_blanks(rows.X, name, which < 0)
    return labels[which]


def _refuse_blanks(table: TextTable, name: str, blank: Any) -> None:
    if blank.any():
        raise InputError(
            f"Column {quote(name)} is empty in {table.place(int(blank.argmax()))}. Give every row "
            "a value: leaving rows out would bias the bound."
        )
