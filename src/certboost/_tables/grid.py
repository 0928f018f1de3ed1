"""A file's cells as text, row after row, before anything is known about headers or types."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from certboost._base.arrays import Bools, Ints


@dataclass(frozen=True)
class Grid:
    """Row `i` has `widths[i]` of the `cells`, unpadded, and is number `lines[i]` in the file."""

    cells: pl.Series
    widths: Ints
    lines: Ints
    unit: str

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.widths) - self.widths

    @cached_property
    def is_filled(self) -> Bools:
        """Whether each row has any text."""
        running = np.append(0, np.cumsum((self.cells != "").to_numpy()))
        filled: Bools = running[self.starts + self.widths] > running[self.starts]
        return filled

    def row(self, i: int) -> list[str]:
        return self.cells.slice(int(self.starts[i]), int(self.widths[i])).to_list()

    def column(self, j: int, rows: Ints) -> pl.Series:
        """Cell `j` of rows that all have one, null where it is empty."""
        cells = self.cells.gather(self.starts[rows] + j)
        return cells.set(cells == "", None) if (cells == "").any() else cells

    def place(self, i: int) -> str:
        return f"{self.unit} {self.lines[i]}"
