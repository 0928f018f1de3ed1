"""The one reader of tables: CSV, TSV, Parquet and Excel, gzipped or not."""

import gzip
import io
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from certboost._base.errors import InputError
from certboost._base.limits import MAX_COLUMNS, check_limit
from certboost._schema import TextTable
from certboost._schema.cells import from_polars
from certboost._schema.column import Origin
from certboost._schema.notation import Notation
from certboost._schema.numbers import marks_shown
from certboost._schema.spelling import listing, quote, tidy
from certboost._tables.grid import Grid
from certboost._tables.layout import Layout, find_layout

_WORKBOOK_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Reading:
    """What the user has said about a file. None leaves the matter to the reader."""

    sheet: str | None = None
    header: bool = True
    skip_rows: int | None = None
    skip_footer: int = 0
    separator: str | None = None
    encoding: str | None = None
    notation: Notation = field(default_factory=Notation)


def read_table(
    data: bytes, reading: Reading, expected: Sequence[str] = ()
) -> tuple[TextTable, list[str]]:
    """The table, and notes on what was skipped or chosen.

    The names of `expected` columns help to find the sheet and the header.
    """
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.decompress(data)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"The gzip file is damaged or cut short: {error}.") from None
    if not data or data.isspace():
        raise InputError("The file is empty.")
    if data.startswith(_WORKBOOK_STARTS):
        return _read_workbook(data, reading, expected)
    if reading.sheet is not None:
        raise InputError("--sheet was given, but this file is not a workbook.")
    if data.startswith(b"PAR1") and b"\0" in data:
        try:
            frame = pl.read_parquet(io.BytesIO(data))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(f"The Parquet file is damaged or cut short: {error}") from None
        return table_from_frame(frame, reading.notation), []
    return _read_text(data, reading, expected)


def table_from_frame(frame: pl.DataFrame, notation: Notation) -> TextTable:
    """The table of a file that stores names and types, as Parquet does."""
    check_limit(frame.width, MAX_COLUMNS, "columns", "Check that rows and columns are not swapped.")
    if not frame.height:
        raise InputError("There are no rows to read.")
    names = _unique([tidy(name) for name in frame.columns])
    cells, categorical = {}, set()
    for name, series in zip(names, frame, strict=True):
        if series.dtype.is_nested():
            series = pl.Series([None if v is None else str(v) for v in series.to_list()])
        if series.dtype in (pl.Categorical, pl.Enum):
            categorical.add(name)
        cells[name] = from_polars(series, name)
    rows = np.arange(frame.height)
    table = TextTable(cells, names, rows, Origin(rows + 1), notation)
    return replace(table, categorical=frozenset(categorical))


def _read_text(
    data: bytes, reading: Reading, expected: Sequence[str]
) -> tuple[TextTable, list[str]]:
    from certboost._tables import delimited

    text, encoding = delimited.decode(data, reading.encoding)
    grid, separator = delimited.split(text, reading.separator)
    del text
    layout = _find_layout(grid, reading, expected)
    columns = [grid.column(j, layout.body) for j in range(len(layout.names))]
    origin = Origin(grid.lines[layout.body], "line", _TableMark(columns, separator))
    notes = layout.notes
    if encoding == "cp1252" and not reading.encoding:
        notes = ["Read the text as Windows-1252; --encoding names another.", *notes]
    return _assemble(layout, columns, origin, reading), notes


def _read_workbook(
    data: bytes, reading: Reading, expected: Sequence[str]
) -> tuple[TextTable, list[str]]:
    from fastexcel import FastExcelError

    from certboost._tables.workbook import Sheet

    try:
        sheet = Sheet(data, reading.sheet, expected)
        choice = f"Read sheet {quote(sheet.name)}; --sheet chooses {listing(sheet.others)}."
        notes = [choice] if sheet.others and reading.sheet is None else []
        grid = sheet.grid()
        try:
            layout = _find_layout(grid, reading, expected)
        except InputError as error:
            raise InputError(" ".join([str(error), *notes])) from None
        columns: list[Any] = [grid.column(j, layout.body) for j in range(len(layout.names))]
        for j, cells in sheet.typed_columns(layout.body, columns).items():
            columns[j] = from_polars(cells, layout.names[j])
    except FastExcelError as error:
        raise InputError(
            f"The file is not a workbook that can be read ({str(error).splitlines()[0]}). Unpack "
            "it if it is a zip archive, or save it again without a password."
        ) from None
    reading = replace(reading, notation=replace(reading.notation, in_workbook=True))
    origin = Origin(grid.lines[layout.body])
    return _assemble(layout, columns, origin, reading), notes + layout.notes


def _find_layout(grid: Grid, reading: Reading, expected: Sequence[str]) -> Layout:
    skip_rows, skip_footer = reading.skip_rows, reading.skip_footer
    return find_layout(
        grid, expected, header=reading.header, skip_rows=skip_rows, skip_footer=skip_footer
    )


def _assemble(layout: Layout, columns: list[Any], origin: Origin, reading: Reading) -> TextTable:
    named = []
    for j, (name, cells) in enumerate(zip(layout.names, columns, strict=True)):
        if not reading.header:
            named.append((f"column_{j + 1}", cells))
        elif name or isinstance(cells, np.ndarray) or cells.count():
            # pandas gives a column with no name this one, so a model from a frame finds it.
            named.append((name or f"Unnamed: {j}", cells))
    names = _unique(name for name, _ in named)
    rows = np.arange(len(layout.body))
    return TextTable(dict(named), names, rows, origin, reading.notation, reading.header)


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    counts = Counter(names)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise InputError(
            f"More than one column is named {listing(twice)}. Rename them, or pass --no-header if "
            "the first row is data."
        )
    return tuple(counts)


@dataclass
class _TableMark:
    """Settles a column of numbers such as 1,234 by the decimal mark of the other columns."""

    columns: list[pl.Series]
    separator: str

    @cached_property
    def shown(self) -> set[str]:
        return set().union(*(marks_shown(cells.head(1000)) for cells in self.columns[:200]))

    def __call__(self, sign: str) -> str | None:
        # Semicolons are the sign of a country that may write 1.234 for 1234.
        if sign == "." and self.separator != ";":
            return None if self.shown == {","} else "."
        return next(iter(self.shown)) if len(self.shown) == 1 else None
