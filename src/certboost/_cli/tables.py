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
from certboost._schema.notation import ORDERS, Notation
from certboost._schema.spelling import match, quote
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
    """Rows, their labels, and their groups in a series that is named for its column."""

    X: TextTable
    y: Any
    groups: pl.Series | None = None


def table_options(command: Command) -> Command:
    """Add the options for reading a file, and pass them to the command as `reading`."""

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
        )
        layout = take("sheet"), not take("no_header"), take("skip_rows"), take("skip_footer")
        reading = Reading(*layout, separator, take("encoding"), notation)
        return command(reading=reading, **options)

    return _with_options(gather, _READING_OPTIONS)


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

    def named(table: TextTable) -> TextTable:
        table = _name_columns(table.with_missing(schema.missing), schema)
        return table.without([schema.target or ""]) if not schema.named else table

    with open_data(data, reading, schema, indexes_named(keep)) as batches:
        yield map(named, batches())


def read_labelled(
    data: str | Path,
    reading: Reading,
    schema: Schema,
    target: str | None = None,
    group: str | None = None,
) -> Labelled:
    """Read labelled rows for a saved model. The target is the model's own, unless it is named."""
    name = target or schema.target
    if name is None:
        raise InputError("The model does not record its target's name. Give it with --target.")
    expected = [name, *schema.names, *indexes_named([group])]
    table = read_data(data, reading, expected, schema).with_missing(schema.missing)
    table = _name_columns(table, schema, target)
    return _label(table, table.find(name, "the labels (--target)"), group, schema.names)


def find_columns(table: TextTable, given: Sequence[str], role: str) -> list[str]:
    """The columns named by an option that may be repeated, or list several between commas."""
    names = list(table.cells)
    parts = ([text] if match([text], names) != [-1] else text.split(",") for text in given)
    return list(dict.fromkeys(table.find(name.strip(), role) for part in parts for name in part))


def _label(table: TextTable, target: str, group: str | None, keep: Sequence[str]) -> Labelled:
    X, y = split_labels(table, target)
    if group is None:
        return Labelled(X, y)
    group = table.find(group, "--group")
    if group == target:
        raise InputError(f"{quote(group)} cannot be both the target and the group.")
    groups = pl.Series(group, read_groups(X, group))
    return Labelled(X if group in keep else X.without([group]), y, groups)


def _name_columns(table: TextTable, schema: Schema, target: str | None = None) -> TextTable:
    """Give a file with no header the names that the model's training file had."""
    if table.has_header:
        if not schema.named and not set(schema.names) <= set(table.columns):
            click.echo("Note: The model has no column names, so they go by position.", err=True)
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
