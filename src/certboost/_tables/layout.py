"""Find the table in a file's cells: its header and its rows, without titles, units or totals."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._schema import TextTable
from certboost._schema.column import Origin
from certboost._schema.spelling import listing, tidy
from certboost._tables import top
from certboost._tables.grid import Grid
from certboost._tables.reading import Reading, Request
from certboost._tables.totals import holds_totals

# Gives all the cells of a file, in parts, each time that it is called.
Grids = Callable[[], Iterable[Grid]]


@dataclass(frozen=True)
class Block:
    """The rows of a grid that hold data, and the name of each column that is read, by position."""

    grid: Grid
    body: Ints
    names: dict[int, str]

    @property
    def lines(self) -> Ints:
        return self.grid.lines[self.body]

    def columns(self) -> list[pl.Series]:
        return [self.grid.column(j, self.body) for j in self.names]

    def table(self, columns: list[Any], origin: Origin, reading: Reading) -> TextTable:
        names, rows = unique_names(self.names.values()), np.arange(len(self.body))
        cells = dict(zip(names, columns, strict=True))
        return TextTable(cells, names, rows, origin, reading.notation, reading.header)


def unique_names(names: Iterable[str]) -> tuple[str, ...]:
    counts = Counter(names)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise InputError(
            f"More than one column is named {listing(twice)}. Rename them, or pass --no-header if "
            "the first row is data."
        )
    return tuple(counts)


def lay_out(grids: Grids, request: Request) -> Iterator[Block]:
    """The whole table in one block, or in batches if it is for scoring."""
    shape, n_skipped, n_valueless, n_after = None, 0, 0, 0
    for grid, rows, is_last in _batches(grids(), request):
        if is_first := shape is None:
            header, start = _read_top(grid, rows, request)
        rows = rows[grid.lines[rows] >= start]
        if is_last and len(rows) > is_first:
            above = _rows_between(grids, start, grid.lines[rows[-1]])
            rows = rows[:-1] if holds_totals(grid, rows[-1], above, request) else rows
        if header is not None:
            _refuse_second_header(grid, rows, header, request)
        shape = shape or _Shape.of(grid, rows, header, request)
        shape.check(grid, rows, is_last)
        body = rows
        if request.scoring:
            valueless = shape.valueless(grid, rows, start, is_last)
            if is_last:
                valueless = _without_leftovers(grid, rows, valueless, request)
            body, n_valueless = np.sort(np.append(rows, valueless)), n_valueless + len(valueless)
        if not len(body):
            raise InputError(f"There is a header, {listing(header or [])}, but no rows below it.")
        n_skipped += int(body[-1] + 1 - len(body) + (-body[0] if is_first else n_after))
        n_after = len(grid.lines) - 1 - body[-1]
        yield Block(grid, body, shape.names)
    if n_skipped:
        request.notes.append(f"Skipped {n_skipped:,} empty {grid.unit}{'s' * (n_skipped > 1)}.")
    if n_valueless:
        request.notes.append(f"Scored {n_valueless:,} row{'s' * (n_valueless > 1)} with no values.")


def _without_leftovers(grid: Grid, rows: Ints, valueless: Ints, request: Request) -> Ints:
    """Below a table, a spreadsheet writes separators for the rows that were once in use."""
    below = valueless[valueless > rows[-1]] if len(rows) else valueless[:0]
    if not len(below):
        return valueless
    has_footer = grid.is_filled[rows[-1] + 1 :].any()
    if not has_footer and (len(below) == 1 or grid.widths[rows[-1]] == 1):
        return valueless
    request.notes.append(f"Skipped what has no values from {grid.place(below[0])} on.")
    return valueless[: -len(below)]


def _batches(grids: Iterable[Grid], request: Request) -> Iterator[tuple[Grid, Ints, bool]]:
    """Each batch, its rows with any text that the user has not skipped, and whether it is the last.

    The first holds all the top of the table, and the last all its footer.
    """
    reading = request.reading

    def rows(grid: Grid) -> Ints:
        return np.flatnonzero(grid.is_filled & (grid.lines > (reading.skip_rows or 0)))

    full: list[Grid] = []
    parts, n_rows, n_bytes = [], 0, 0.0
    for part in grids:
        parts.append(part)
        n_rows, n_bytes = n_rows + len(rows(part)), n_bytes + part.n_bytes
        if n_rows > top.TOP_ROWS + reading.skip_footer and request.fills_a_batch(n_rows, n_bytes):
            if full:
                yield full[0], rows(full[0]), False
            full, parts, n_rows, n_bytes = [Grid.join(parts)], [], 0, 0.0
    last = Grid.join(full + parts)
    del full, parts
    yield last, rows(last)[: -reading.skip_footer or None], True


def _rows_between(grids: Grids, start: int, end: int) -> Iterator[tuple[Grid, Ints]]:
    for grid in grids():
        yield grid, np.flatnonzero(grid.is_filled & (start <= grid.lines) & (grid.lines < end))


def _read_top(grid: Grid, rows: Ints, request: Request) -> tuple[list[str] | None, int]:
    """The header, and the first line that may hold data."""
    if not len(rows):
        raise InputError("There are no rows to read.")
    reading, first = request.reading, 0
    cells = [grid.row(i) for i in rows[: top.TOP_ROWS]]
    if reading.skip_rows is None:
        first = top.first_row(cells, request.expected, reading.header)
    if first:
        request.notes.append(f"Skipped {grid.describe(rows[:first])} above the table.")
    if not reading.header:
        return None, grid.lines[rows[first - 1]] + 1 if first else (reading.skip_rows or 0) + 1
    header, below = cells[first], cells[first + 1 :]
    if below and reading.skip_rows is None and not top.count_expected(header, request.expected):
        top.refuse_data_as_header(grid.place(rows[first]), header, below)
    if below and top.holds_units(below[0], below[1:], request):
        first += 1
        request.notes.append(
            f"Skipped {grid.describe(rows[first : first + 1])}, which gives units."
        )
    return header, grid.lines[rows[first]] + 1


def _refuse_second_header(grid: Grid, rows: Ints, header: list[str], request: Request) -> None:
    for j in sorted(top.filled(header)):
        rows = rows[grid.column(j, rows).eq_missing(header[j]).to_numpy()]
        if not len(rows):
            return
    if len(header) > 1 and request.count_known(header) < len(header):
        raise InputError(
            f"There is a second header in {grid.place(rows[0])}, so the file holds more than one "
            "table. Delete that header and any title above it, or save each table to its own file."
        )


@dataclass(frozen=True)
class _Shape:
    """Every row must have `n_cells`, or values would land in the wrong columns.

    Only the first `n_named` may hold anything. `names` has those that are read.
    """

    n_cells: int
    n_named: int
    names: dict[int, str]

    @classmethod
    def of(cls, grid: Grid, rows: Ints, header: list[str] | None, request: Request) -> "_Shape":
        usual = int(np.bincount(grid.widths[rows]).argmax()) if len(rows) else len(header or [])
        if header is None:
            return cls(usual, usual, {j: f"column_{j + 1}" for j in range(usual)})

        filled = cache(partial(grid.filled_columns, rows))

        def has_values(j: int) -> bool:
            return j in filled()

        # A separator at the end of the header alone, or of every other line alone, is harmless.
        if usual <= max(top.filled(header)) or any(map(has_values, range(len(header), usual))):
            usual = len(header)
        # pandas gives a column with no name this one, so a model from a frame finds it.
        names = {j: tidy(name) or f"Unnamed: {j}" for j, name in enumerate(header[:usual])}
        read = (j for j in names if header[j] or names[j] in request.expected or has_values(j))
        return cls(usual, len(names), {j: names[j] for j in read})

    def check(self, grid: Grid, rows: Ints, is_last: bool) -> None:
        is_odd, width = grid.widths[rows] != self.n_cells, self.n_cells
        for j in range(self.n_named, self.n_cells):
            if not is_odd.any():
                is_odd, width = grid.column(j, rows).is_not_null().to_numpy(), self.n_named
        if not len(odd := rows[is_odd]):
            return
        n_cells = grid.widths[odd[0]]
        remedy = "Look for a lost cell or an unquoted separator, or name the right --separator."
        if is_last and odd[0] == rows[-len(odd)] and n_cells < width and len(odd) < len(rows):
            remedy = f"If the file ends with notes, pass --skip-footer {len(odd)}."
        raise InputError(
            f"The table has {width:,} column{'s' * (width > 1)}, but {grid.describe(odd[:1])} "
            f"has {n_cells:,}. {remedy}"
        )

    def valueless(self, grid: Grid, rows: Ints, start: int, is_last: bool) -> Ints:
        """The lines that have all their cells, and nothing in any. A sheet has no such lines."""
        has_cells = grid.widths == self.n_cells
        if self.n_cells == 1 and len(rows):
            # Some programs write one missing value as an empty line.
            has_cells[: rows[-1] if is_last else None] = True
        is_empty = ~grid.is_filled & (grid.lines >= start)
        return np.flatnonzero(has_cells & is_empty & (grid.unit == "line"))
