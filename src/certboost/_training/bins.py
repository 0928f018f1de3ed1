"""Where each column is cut, and which slots of a histogram its bins take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._kernels import columns
from certboost._model.ensemble import EVERY_NUMBER
from certboost._training.entries import Entries

# The cells of the grid that guides the search for a value's bin.
_GUIDE = 8192


@dataclass(frozen=True, eq=False)
class Bins:
    """Column `c` has `n_levels[c]` levels, or else the `cuts` from `cut_starts[c]` to the next."""

    cuts: Floats
    cut_starts: Ints
    n_levels: Ints

    @classmethod
    def given(cls, cuts: Sequence[Any], n_levels: Ints) -> "Bins":
        kept: list[Any] = [
            [] if levels else own for own, levels in zip(cuts, n_levels, strict=True)
        ]
        starts = np.cumsum([0, *map(len, kept)], dtype=np.int64)
        return cls(np.concatenate(kept, dtype=np.float64), starts, np.array(n_levels, np.int64))

    @classmethod
    def learn(cls, entries: Entries, n_levels: Ints, max_bins: int, bin_size: int = 0) -> "Bins":
        """Cut sorted columns midway between neighbouring values."""
        room = int(np.minimum(np.diff(entries.starts), max_bins).sum())
        below, above, starts = np.empty(room), np.empty(room), np.zeros_like(entries.starts)
        sizes = entries.n_rows, max_bins, bin_size
        found = below, above, starts
        columns.find_cuts(entries.values, entries.starts, entries.usual, n_levels, *sizes, *found)
        return cls(midpoints(below[: starts[-1]], above[: starts[-1]]), starts, n_levels)

    @classmethod
    def join(cls, parts: Sequence["Bins"]) -> "Bins":
        return cls(
            np.concatenate([part.cuts for part in parts]),
            join_starts([part.cut_starts for part in parts]),
            np.concatenate([part.n_levels for part in parts]),
        )

    def part(self, first: int, last: int) -> "Bins":
        starts = self.cut_starts[first : last + 1]
        return Bins(
            self.cuts[starts[0] : starts[-1]], starts - starts[0], self.n_levels[first:last]
        )

    @cached_property
    def sizes(self) -> Ints:
        """Each column's slots: its bins, and one for missing values."""
        return np.where(self.n_levels > 0, self.n_levels, np.diff(self.cut_starts) + 1) + 1

    @cached_property
    def slot_starts(self) -> Ints:
        # Histograms that lie a power of two apart compete for the same cache lines.
        return np.concatenate([[0], np.cumsum(self.sizes + 8 * (self.sizes % 64 == 0))])

    def encode(self, values: Floats, starts: Ints, is_sorted: bool, dtype: type) -> Ints:
        codes: Ints = np.empty(len(values), dtype)
        cuts = self.cuts, self.cut_starts, self.n_levels
        columns.find_bins(values, starts, is_sorted, *cuts, np.empty(_GUIDE, np.int32), codes)
        return codes

    def upper_edges(self, features: Ints, bins: Ints) -> Floats:
        """The largest value that goes into each of these bins, or to a lower one."""
        at = self.cut_starts[features] + bins
        is_cut = at < self.cut_starts[features + 1]
        edges = np.full(len(at), EVERY_NUMBER)
        edges[is_cut] = self.cuts[at[is_cut]]
        return edges


def midpoints(below: Floats, above: Floats) -> Floats:
    """Thresholds t with below <= t < above, also for neighbouring floats and huge ones."""
    middle = below / 2 + above / 2
    return np.where((below <= middle) & (middle < above), middle, below)


def join_starts(parts: Sequence[Ints]) -> Ints:
    return np.concatenate([[0], np.cumsum(np.concatenate([np.diff(part) for part in parts]))])
