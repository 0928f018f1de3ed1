"""Whether the last row of a table gives totals. A row that could be data is never taken for one."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from certboost._base.arrays import Floats, Ints
from certboost._schema.spelling import GAPS
from certboost._tables.grid import Grid
from certboost._tables.reading import Request
from certboost._tables.top import filled, has_numbers

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
_NUMBER_OR_DATE = r"^[-+−($€£ ]*\d[\d.,' ]*([eE][-+]?\d+)?[%)$€£]?$|^\d+[-/ ]\w+[-/ ]\d+"


def holds_totals(
    grid: Grid, last: int, data: Iterable[tuple[Grid, Ints]], request: Request
) -> bool:
    """`data` gives all the rows above row `last` of the grid, and is read only if need be.

    A word such as Total proves nothing, unless it stands below numbers, beside their sums, or in
    a row that lacks cells.
    """
    row, described = grid.row(last), grid.describe(np.array([last]))
    j, *rest = sorted(filled(row))
    if not _TOTAL.fullmatch(row[j]) or not all(has_numbers([row[k]]) for k in rest):
        return False
    sums, n_rows, n_numbers, n_words = np.zeros((len(rest), 2)), 0, 0, 0
    for part, rows in data:
        cells = part.column(j, rows).drop_nulls()
        if (cells == row[j]).any():
            return False
        cells = cells.filter(~cells.str.to_lowercase().is_in(list(GAPS)))
        n_numeric = int(cells.str.contains(_NUMBER_OR_DATE).sum())
        n_numbers, n_words = n_numbers + n_numeric, n_words + len(cells) - n_numeric
        n_rows += len(rows)
        sums += np.reshape([_sums(part.column(k, rows)) for k in rest], (-1, 2))
    given = np.reshape([_sums(pl.Series([row[k]])) for k in rest], (-1, 2))
    adds_up = (np.isclose(given, sums, rtol=1e-6, atol=0) & (sums != 0)).any(axis=1)
    is_short = len(row) < np.median(grid.widths[grid.is_filled])
    is_proved = (
        is_short or n_numbers > 9 * n_words or (n_rows > 1 and 2 * adds_up.sum() > len(rest))
    )
    if not request.count_known([row[j]]):
        if is_proved:
            request.notes.append(f"Skipped {described}, which gives totals.")
            return True
        request.notes.append(f"Read {described} as data. If it gives totals, pass --skip-footer.")
    request.mends.append(f"its last row, {described}, was skipped as a footer of totals")
    return False


def _sums(cells: pl.Series) -> Floats:
    """The sum if the decimal mark is a point, and the sum if it is a comma."""
    signed = cells.str.replace(r"^[(−]", "-")
    digits = (
        signed.str.replace_all(f"[^-+eE0-9{mark}]", "").str.replace(",", ".") for mark in ".,"
    )
    return np.array([text.cast(pl.Float64, strict=False).sum() for text in digits])
