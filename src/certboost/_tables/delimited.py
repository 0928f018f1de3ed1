"""CSV and TSV: from lines of text to cells, and on to tables."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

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

_CELLS_AT_ONCE = 2**15
_CHARACTERS_AT_ONCE = 2**22


def read_delimited(text: Text, request: Request) -> Iterator[TextTable]:
    dialect = find_dialect(text, request)
    if dialect.backslashes:
        request.mends.append("it has backslashes before quote marks or separators")
    table_mark = None
    for block in lay_out(lambda: _grids(text, dialect), request):
        columns = block.columns()
        table_mark = table_mark or _TableMark([c.head(1000) for c in columns], dialect.separator)
        yield block.table(columns, Origin(block.lines, "line", table_mark), request.reading)


def _grids(text: Text, dialect: Dialect) -> Iterator[Grid]:
    cells: list[str] = []
    widths, lines, size = [], [], 0
    for line, n_characters, row in _rows(text, dialect):
        if len(row) > MAX_COLUMNS:
            check_limit(len(row), MAX_COLUMNS, "columns", "Check the separator and line ends.")
        cells += row
        widths.append(len(row))
        lines.append(line)
        size += n_characters
        if len(cells) >= _CELLS_AT_ONCE or size >= _CHARACTERS_AT_ONCE:
            yield _grid(cells, widths, lines)
            cells, widths, lines, size = [], [], [], 0
    yield _grid(cells, widths, lines)


def _grid(cells: list[str], widths: list[int], lines: list[int]) -> Grid:
    unpadded = pl.Series(cells, dtype=pl.String).str.strip_chars()
    return Grid(unpadded, np.array(widths, np.int64), np.array(lines, np.int64), "line")


def _rows(text: Text, dialect: Dialect) -> Iterator[tuple[int, int, list[str]]]:
    """Each row, after the number of its first line and its size."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in text.lines():
            taken.append(line)
            yield line

    number, by_blanks = 1, dialect.separator == " "
    for row in dialect.rows(lines()):
        size = len(taken[0])
        if len(taken) > 1:
            size = sum(map(len, taken))
            try:  # A stray quote mark would swallow the rows after it.
                next(dialect.rows(taken, strict=True))
            except csv.Error:
                raise InputError(
                    f"A quote mark in line {number} is not closed. Close it or delete it."
                ) from None
        if by_blanks and taken[-1].rstrip("\r\n").endswith(" ") and not row[-1]:
            row.pop()
        yield number, size, row
        number += len(taken)
        taken.clear()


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
