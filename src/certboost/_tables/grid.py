"""A file's cells as text, row after row, before anything is known about headers or types."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from certboost._base.arrays import Bools, Ints
from certboost._schema.spelling import quote


@dataclass(frozen=True)
class Grid:
    """Row `i` has `widths[i]` of the `cells`, unpadded, and is number `lines[i]` in the file."""

    cells: pl.Series
    widths: Ints
    lines: Ints
    unit: str

    @classmethod
    def join(cls, grids: Sequence["Grid"]) -> "Grid":
        if len(grids) == 1:
            return grids[0]
        cells = pl.concat([grid.cells for grid in grids])
        widths = np.concatenate([grid.widths for grid in grids])
        return cls(cells, widths, np.concatenate([grid.lines for grid in grids]), grids[0].unit)

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.widths) - self.widths

    @cached_property
    def is_filled(self) -> Bools:
        """Whether each row has any text."""
        running = np.append(0, np.cumsum((self.cells != "").to_numpy()))
        filled: Bools = running[self.starts + self.widths] > running[self.starts]
        return filled

    @property
    def n_bytes(self) -> float:
        return self.cells.estimated_size() + 8 * len(self.cells)

    def row(self, i: int) -> list[str]:
        return self.cells.slice(int(self.starts[i]), int(self.widths[i])).to_list()

    def column(self, j: int, rows: Ints) -> pl.Series:
        """Cell `j` of the rows, null where it is empty or the row is too short."""
        places = pl.Series(self.starts[rows] + j)
        if len(short := np.flatnonzero(self.widths[rows] <= j)):
            places = places.scatter(short, None)
        cells = self.cells.gather(places)
        return cells.set(cells == "", None) if (cells == "").any() else cells

    def filled_columns(self, rows: Ints) -> set[int]:
        """The places at which any of these rows has text."""
        cells = np.flatnonzero((self.cells != "").to_numpy())
        row_of = np.searchsorted(self.starts, cells, side="right") - 1
        return set(np.unique((cells - self.starts[row_of])[np.isin(row_of, rows)]).tolist())

    def place(self, i: int) -> str:
        return f"{self.unit} {self.lines[i]}"

    def describe(self, rows: Ints) -> str:
        text = quote(", ".join(filter(None, self.row(rows[0]))))
        if len(rows) == 1:
            return f"{self.place(rows[0])} ({text})"
        return f"{self.unit}s {self.lines[rows[0]]} to {self.lines[rows[-1]]} ({text}, ...)"
