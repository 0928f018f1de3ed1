"""The options and the reading that every command with a table shares."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import polars as pl

from certboost._base.errors import InputError
from certboost._cli.data import open_data, read_data
from certboost._schema import Schema, TextTable
from certboost._schema.label_marks import LabelTally
from certboost._schema.notation import ORDERS, Notation
from certboost._schema.spelling import Value, match, quote
from certboost._schema.table_digest import table_digest
from certboost._schema.targets import check_target, read_groups, split_labels
from certboost._tables.frames import indexes_named
from certboost._tables.table import Reading

Command = Callable[..., Any]

# A file, or - for standard input.
DATA = click.Path(exists=True, dir_okay=False, allow_dash=True)

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", r"\t": "\t", "space": " "}
_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}

_READING_OPTIONS = (
    click.option("--sheet", metavar="NAME", help="The workbook's sheet, by name or number."),
    click.option("--no-header", is_flag=True, help="The first row is data. Columns are 1, 2, ..."),
    click.option("--missing", multiple=True, metavar="TEXT", help="Another missing-value mark."),
    click.option(
        "--decimal",
        type=click.Choice(list(_DECIMALS)),
        metavar="[point|comma]",
        help="The decimal mark, where 1,234 is unclear.",
    ),
    click.option(
        "--dates", type=click.Choice(list(ORDERS)), help="The order, where 03/04/2020 is unclear."
    ),
    click.option("--separator", metavar="CHAR", help="One character, or tab or space."),
    click.option("--encoding", metavar="NAME", help="The text's encoding, such as cp1251."),
    click.option("--skip-rows", type=click.IntRange(0), metavar="N", help="Lines above the table."),
    click.option(
        "--skip-footer", type=click.IntRange(0), default=0, metavar="N", help="Lines below it."
    ),
)
_CLASS_OPTION = click.option(
    "--class", "class_names", multiple=True, metavar="TEXT", help="A label that looks missing."
)
_COLUMN_OPTIONS = (
    click.option("--drop", multiple=True, metavar="COLS", help="Leave these columns out."),
    click.option("--use", multiple=True, metavar="COLS", help="Keep these, even if like IDs."),
    click.option("--categorical", multiple=True, metavar="COLS", help="Read these as categories."),
)


@dataclass(frozen=True)
class Choices:
    """What the user has said about the columns to train on."""

    drop: Sequence[str] = ()
    use: Sequence[str] = ()
    categorical: Sequence[str] = ()


@dataclass(frozen=True)
class Labelled:
    """Rows, their labels, and their groups in a series that is named for its column.

    They came from `table`, and `tally` tells of its rows that had no label.
    """

    X: TextTable
    y: Any
    groups: pl.Series | None
    table: TextTable
    tally: LabelTally

    @property
    def n_unlabelled(self) -> int:
        return self.tally.n_unlabelled

    @property
    def marks(self) -> tuple[Value, ...]:
        """What stood in place of a label, other than nothing."""
        return tuple(self.tally.marks)

    def digest(self) -> int:
        """Of the whole file, whatever the options say of its columns."""
        whole = replace(self.table, columns=tuple(self.table.cells), categorical=frozenset())
        return table_digest(whole)


def table_options(command: Command) -> Command:
    """Add the options for reading a labelled file, and pass them to the command as `reading`."""
    return row_options(command, _CLASS_OPTION)


def row_options(command: Command, *more: Callable[[Command], Command]) -> Command:
    """As `table_options`, for a file whose labels are not read."""

    @functools.wraps(command)
    def gather(**options: Any) -> Any:
        take = options.pop
        separator, dates = take("separator"), take("dates")
        separator = _SEPARATORS.get(separator, separator)
        if separator is not None and (len(separator) != 1 or separator in "\"'\\\r\n"):
            raise InputError(f"--separator {quote(separator)} is not one character, tab or space.")
        notation = Notation(
            tuple(mark.strip() for mark in take("missing")),
            _DECIMALS.get(take("decimal")),
            dates,
        ).with_classes(take("class_names", ()))
        layout = take("sheet"), not take("no_header"), take("skip_rows"), take("skip_footer")
        reading = Reading(*layout, separator, take("encoding"), notation)
        return command(reading=reading, **options)

    return _with_options(gather, [*more, *_READING_OPTIONS])


def column_options(command: Command) -> Command:
    """Add --drop, --use and --categorical, and pass them to the command as `choices`."""

    @functools.wraps(command)
    def gather(drop: Any, use: Any, categorical: Any, **options: Any) -> Any:
        return command(choices=Choices(drop, use, categorical), **options)

    return _with_options(gather, _COLUMN_OPTIONS)


def _with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def read_training(
    data: str | Path,
    reading: Reading,
    target: str,
    choices: Choices | None = None,
    group: str | None = None,
) -> Labelled:
    """Read labelled rows that no model has a schema for yet."""
    choices = choices or Choices()
    asked = indexes_named([*choices.drop, *choices.use, *choices.categorical, group])
    return label_for_training(read_data(data, reading, [target, *asked]), target, choices, group)


def label_for_training(
    table: TextTable, target: str, choices: Choices, group: str | None = None
) -> Labelled:
    target = table.find(target, "--target")
    drop = find_columns(table, choices.drop, "--drop")
    use = find_columns(table, choices.use, "--use")
    categorical = find_columns(table, choices.categorical, "--categorical")
    if both := set(drop) & {target, *use, *categorical}:
        raise InputError(f"--drop names {quote(min(both))}, which another option asks for.")
    table = replace(table, use=frozenset(use), categorical=table.categorical | set(categorical))
    labelled = _label(table.without(drop), target, group, use)
    if not labelled.X.columns:
        raise InputError(f"There is no column to learn from, besides the target {quote(target)}.")
    if target not in categorical:
        check_target(labelled.y, target)
    return labelled


@contextmanager
def open_rows(
    data: str | Path, reading: Reading, schema: Schema, keep: Sequence[str]
) -> Iterator[Iterator[TextTable]]:
    """Batches of rows for a saved model to score."""

    def named(table: TextTable, is_first: bool = False) -> TextTable:
        if is_first:
            _note_positions(table, schema)
        table = _name_columns(table.with_missing(schema.missing), schema)
        return table.without([schema.target or ""]) if not schema.named else table

    with open_data(data, reading, schema, indexes_named(keep)) as batches:
        whole = schema.whole_file(lambda: map(named, batches()))
        yield (whole.place(named(table, is_first=not at)) for at, table in enumerate(batches()))
    whole.warn_of_respellings()


def read_labelled(
    data: str | Path,
    reading: Reading,
    schema: Schema,
    target: str | None = None,
    group: str | None = None,
) -> Labelled:
    """Read labelled rows for a saved model. The target is the model's own, unless it is named."""
    table = read_for_model(data, reading, schema, target, group)
    return label_for_model(table, schema, target, group)


def read_for_model(
    data: str | Path, reading: Reading, schema: Schema, target: str | None, group: str | None
) -> TextTable:
    name = target or schema.target
    if name is None:
        raise InputError("The model does not record its target's name. Give it with --target.")
    table = read_data(data, reading, [name, *schema.names, *indexes_named([group])], schema)
    return table.with_missing(schema.missing).with_classes(schema.classes)


def label_for_model(
    table: TextTable, schema: Schema, target: str | None, group: str | None
) -> Labelled:
    _note_positions(table, schema)
    table = _name_columns(table, schema, target)
    name = table.find(target or schema.target or "", "the labels (--target)")
    return _label(table, name, group, schema.names)


def find_columns(table: TextTable, given: Sequence[str], role: str) -> list[str]:
    """The columns named by an option that may be repeated, or list several between commas."""
    names = list(table.cells)
    parts = ([text] if match([text], names) != [-1] else text.split(",") for text in given)
    return list(dict.fromkeys(table.find(name.strip(), role) for part in parts for name in part))


def _label(table: TextTable, target: str, group: str | None, keep: Sequence[str]) -> Labelled:
    X, y, tally = split_labels(table, target)
    if group is None:
        return Labelled(X, y, None, table, tally)
    group = table.find(group, "--group")
    if group == target:
        raise InputError(f"{quote(group)} cannot be both the target and the group.")
    groups = pl.Series(group, read_groups(X, group))
    return Labelled(X if group in keep else X.without([group]), y, groups, table, tally)


def _note_positions(table: TextTable, schema: Schema) -> None:
    if table.has_header and not schema.named and not set(schema.names) <= set(table.columns):
        click.echo("Note: The model has no column names, so they go by position.", err=True)


def _name_columns(table: TextTable, schema: Schema, target: str | None = None) -> TextTable:
    """Give a file with no header the names that the model's training file had."""
    if table.has_header:
        return table
    layouts = [schema.columns, [c for c in schema.columns if c != schema.target], schema.names]
    if target is not None and target != schema.target:
        with_target = list(schema.names)
        position = table.columns.index(found := table.find(target, "--target"))
        with_target.insert(position, schema.target or f"{found} ")
        layouts = [schema.columns, with_target]
    for names in layouts:
        if len(names) == len(table.columns):
            return table.renamed(names)
    widths = " or ".join(map(str, sorted({len(names) for names in layouts} - {0})))
    raise InputError(
        f"The file has {len(table.columns)} columns and no header, so they cannot be matched to "
        f"the model's. Give it a header, or {widths} columns in the order used in training."
    )
