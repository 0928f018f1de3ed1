"""CSV and TSV: from lines of text to cells, and on to tables."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import polars as pl

from certboost._base.errors import InputError
from certboost._base.limits import MAX_COLUMNS, check_limit
from certboost._schema import TextTable
from certboost._schema.column import Origin
from certboost._schema.numbers import marks_shown
from certboost._tables.dialect import Dialect, find_dialect
from certboost._tables.grid import Grid
from certboost._tables.layout import lay_out
from certboost._tables.reading import Request
from certboost._tables.source import Text

_CHARACTERS_AT_ONCE = 2**19


def read_delimited(text: Text, request: Request) -> Iterator[TextTable]:
    dialect = find_dialect(text, request)
    table_mark = None
    for block in lay_out(lambda: _grids(text, dialect), request):
        columns = block.columns()
        table_mark = table_mark or _TableMark([c.head(1000) for c in columns], dialect.separator)
        yield block.table(columns, Origin(block.lines, "line", table_mark), request.reading)


def _grids(text: Text, dialect: Dialect) -> Iterator[Grid]:
    stream, first = text.lines(), 1
    is_plain = not dialect.backslashes and dialect.separator != " "
    while lines := _some_lines(stream):
        if is_plain and dialect.quote not in "".join(lines):
            grid = _split(lines, first, dialect.separator)
        else:
            grid = _parse(lines, first, dialect, stream)
        widest = int(grid.widths.max())
        check_limit(widest, MAX_COLUMNS, "columns", "Check the separator and line ends.")
        yield replace(grid, cells=grid.cells.str.strip_chars())
        first += len(lines)


def _some_lines(stream: Iterator[str]) -> list[str]:
    lines, size = [], 0
    for line in stream:
        lines.append(line)
        if (size := size + len(line)) >= _CHARACTERS_AT_ONCE:
            break
    return lines


def _split(lines: list[str], first: int, separator: str) -> Grid:
    """The quick way, for lines with no quote marks."""
    text = pl.Series(lines, dtype=pl.String).str.strip_chars_end("\r\n")
    has_cells = (text != "").to_numpy()
    rows = text.filter(has_cells).str.split(separator)
    widths = np.zeros(len(lines), np.int64)
    widths[has_cells] = rows.list.len().to_numpy()
    return Grid(rows.explode(), widths, first + np.arange(len(lines)), "line")


def _parse(lines: list[str], first: int, dialect: Dialect, stream: Iterator[str]) -> Grid:
    """If the `lines` end inside a quotation, they grow by as many from the `stream` as it takes."""

    def more() -> Iterator[str]:
        for line in stream:
            lines.append(line)
            yield line

    cells: list[str] = []
    widths, starts, start, n_lines = [], [], 0, len(lines)
    reader = dialect.rows(chain(lines, more()))
    while start < n_lines:
        row, end = next(reader), reader.line_num
        if end > start + 1:
            try:  # A stray quote mark would swallow the rows after it.
                next(dialect.rows(lines[start:end], strict=True))
            except csv.Error:
                raise InputError(
                    f"A quote mark in line {first + start} is not closed. Close it or delete it."
                ) from None
        if dialect.separator == " " and lines[end - 1].rstrip("\r\n")[-1:] == " " and not row[-1]:
            row.pop()
        cells += row
        widths.append(len(row))
        starts.append(start)
        start = end
    return Grid(
        pl.Series(cells, dtype=pl.String), np.array(widths), first + np.array(starts), "line"
    )


@dataclass
class _TableMark:
    """Settles a column of numbers such as 1,234 by the decimal mark of the other columns."""

    columns: list[pl.Series]
    separator: str

    @cached_property
    def shown(self) -> set[str]:
        return set().union(*map(marks_shown, self.columns[:200]))

    def __call__(self, sign: str) -> str | None:
        # Semicolons are the sign of a country that may write 1.234 for 1234.
        if sign == "." and self.separator != ";":
            return None if self.shown == {","} else "."
        return next(iter(self.shown)) if len(self.shown) == 1 else None
