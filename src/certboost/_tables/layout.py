"""Find the table in a grid: its header and its rows, without titles, units or totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._base.limits import MAX_COLUMNS, check_limit
from certboost._schema.spelling import MISSING, listing, match, quote, tidy
from certboost._tables.grid import Grid

TOP_ROWS = 60
_NUMERIC = re.compile(r"[-+−($€£]*[.,]?\d[\d.,:/ '-]*(e[-+]?\d+)?[%)]?", re.IGNORECASE)
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The `names` of the columns, "" where there is none, and the grid's rows that hold data."""

    names: list[str]
    body: Ints
    notes: list[str]


def find_layout(
    grid: Grid, expected: Sequence[str], *, header: bool, skip_rows: int | None, skip_footer: int
) -> Layout:
    """`expected` holds names that the header is likely to have."""
    rows = np.flatnonzero(grid.is_filled & (grid.lines > (skip_rows or 0)))
    rows = rows[: max(0, len(rows) - skip_footer)]
    if not len(rows):
        raise InputError("There are no rows to read.")
    check_limit(
        int(grid.widths[rows].max()), MAX_COLUMNS, "columns", "Check the separator and line ends."
    )
    top = [grid.row(i) for i in rows[:TOP_ROWS]]
    first = 0 if skip_rows is not None else _first_row(top, expected, header)
    notes = [f"Skipped {_describe(grid, rows[:first])} above the table."] if first else []
    body, names = rows[first + header :], list(map(tidy, top[first]))
    if not len(body):
        raise InputError(f"There is a header, {listing(names)}, but no rows below it.")
    if header:
        if skip_rows is None and not count_expected(names, expected):
            _refuse_data_as_header(grid.place(rows[first]), names, top[first + 1 :])
        _refuse_second_header(grid, body, top[first])
        if _holds_units(top[first + 1], top[first + 2 :]):
            notes.append(f"Skipped {_describe(grid, body[:1])}, which gives units.")
            body = body[1:]
    if len(body) > 1 and _holds_totals(grid, body):
        notes.append(f"Skipped {_describe(grid, body[-1:])}, which gives totals.")
        body = body[:-1]
    width = _check_widths(grid, body, names if header else None)
    if n_empty := int(body[-1] - body[0] + 1 - len(body)):
        notes.append(f"Skipped {n_empty:,} empty {grid.unit}{'s' * (n_empty > 1)}.")
    return Layout(names[:width] if header else [""] * width, body, notes)


def count_expected(row: Sequence[str], expected: Sequence[str]) -> int:
    words = [name for name in expected[:200] if not _NUMERIC.fullmatch(name)]
    return sum(place >= 0 for place in match(words, row))


def _filled(row: Sequence[str]) -> set[int]:
    return {j for j, cell in enumerate(row) if cell}


def _first_row(top: list[list[str]], expected: Sequence[str], header: bool) -> int:
    """Titles and notes leave most columns empty. A header names them all, or all but an index."""
    later = top[len(top) // 2 :]
    width = Counter(map(len, reversed(later))).most_common(1)[0][0]
    if not header:
        return next(i for i, row in enumerate(top) if len(row) > 1 or len(row) == width)
    used = set().union(*(_filled(row) for row in later if len(row) == width))
    needed = used - {min(used)} if len(used) > 2 else used

    def merit(i: int) -> tuple[bool, int, bool]:
        named = _filled(top[i])
        is_wide = 2 * len(named) > len(used)
        return is_wide, is_wide and count_expected(top[i], expected), needed <= named

    # A header never comes after a full row of data.
    data = (i for i, row in enumerate(top) if needed <= _filled(row) and _has_numbers(row))
    end = next(data, len(top) - 1) if len(used) > 2 else len(top) - 1
    first = max(range(end + 1), key=merit)
    if first and not merit(first)[1] and merit(first - 1)[0] and _has_numbers(top[first]):
        return first - 1  # A header with gaps, above a row with none.
    return first


def _has_numbers(row: Sequence[str]) -> bool:
    return any(map(_NUMERIC.fullmatch, row))


def _numeric_columns(rows: list[list[str]]) -> set[int]:
    votes: Counter[int] = Counter()
    for row in rows[:20]:
        for j, cell in enumerate(row):
            if cell not in MISSING:
                votes[j] += 1 if _NUMERIC.fullmatch(cell) else -1
    return {j for j, vote in votes.items() if vote > 0}


def _refuse_data_as_header(place: str, names: list[str], below: list[list[str]]) -> None:
    if any(names == [str(j + start) for j in range(len(names))] for start in (0, 1)):
        return
    numeric = _numeric_columns(below)
    like_data = sum(
        bool(_NUMERIC.fullmatch(name))
        if j in numeric
        else any(row[j : j + 1] == [name] for row in below)
        for j, name in enumerate(names)
        if name
    )
    if 2 * like_data > len(_filled(names)):
        raise InputError(
            f"The table seems to have no header: {place} looks like data ({listing(names, 4)}). "
            "Pass --no-header, and give columns by position, as in --target 3 or --target last. "
            "If that is the header, pass --skip-rows with the number of lines above it."
        )


def _refuse_second_header(grid: Grid, body: Ints, header: list[str]) -> None:
    for j in sorted(_filled(header)):
        body = body[grid.widths[body] > j]
        body = body[(grid.cells.gather(grid.starts[body] + j) == header[j]).to_numpy()]
        if not len(body):
            return
    raise InputError(
        f"There is a second header in {grid.place(body[0])}, so the file holds more than one "
        "table. Delete that header and any title above it, or save each table to its own file."
    )


def _holds_units(row: list[str], below: list[list[str]]) -> bool:
    """Words over numbers, and nothing that could be a level or a label."""
    numeric = _numeric_columns(below)
    over_numbers = [cell for j, cell in enumerate(row) if cell and j in numeric]
    elsewhere = [cell for j, cell in enumerate(row) if cell and j not in numeric]
    return (
        len(over_numbers) > min(1, len(numeric) - 1, len(row) - 2) >= 0
        and not any(cell in MISSING or re.match(r"[-+(]?\.?\d", cell) for cell in over_numbers)
        and all(cell == "-" or cell[0] in "([" for cell in elsewhere)
    )


def _holds_totals(grid: Grid, body: Ints) -> bool:
    last = grid.row(body[-1])
    j, *rest = sorted(_filled(last))
    if not _TOTAL.fullmatch(last[j]) or not all(_NUMERIC.fullmatch(last[k]) for k in rest):
        return False
    above = body[:-1][grid.widths[body[:-1]] > j]
    return not (grid.column(j, above) == last[j]).any()


def _check_widths(grid: Grid, body: Ints, header: list[str] | None) -> int:
    """Every row must have the same cells, or values would land in the wrong columns."""
    widths = grid.widths[body]
    width = usual = int(np.bincount(widths).argmax())
    if header is not None:
        # A separator at the end of the header alone, or of every other line alone, is harmless.
        spare = (grid.column(j, body[widths == usual]) for j in range(len(header), usual))
        if usual <= max(_filled(header)) or any(cells.count() for cells in spare):
            usual = len(header)
        width = min(usual, len(header))
    odd = body[widths != usual]
    if len(odd):
        n_cells = grid.widths[odd[0]]
        remedy = "Look for a lost cell or an unquoted separator, or name the right --separator."
        if odd[0] == body[-len(odd)] and n_cells < usual and len(odd) < len(body):
            remedy = f"If the file ends with notes, pass --skip-footer {len(odd)}."
        raise InputError(
            f"The table has {usual:,} column{'s' * (usual > 1)}, but {_describe(grid, odd[:1])} "
            f"has {n_cells:,}. {remedy}"
        )
    return width


def _describe(grid: Grid, rows: Ints) -> str:
    text = quote(", ".join(filter(None, grid.row(rows[0]))))
    if len(rows) == 1:
        return f"{grid.place(rows[0])} ({text})"
    return f"{grid.unit}s {grid.lines[rows[0]]} to {grid.lines[rows[-1]]} ({text}, ...)"
