"""A few columns at a time, without each one's usual value: the same form for dense and sparse."""

from dataclasses import dataclass, replace

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._kernels import columns
from certboost._kernels.compile import read_only

_SAMPLE = 501
_SORTED_BY_INSERTION = 32


@dataclass(frozen=True)
class Entries:
    """Column `c` has `values` at `rows` from `starts[c]` to `starts[c + 1]`, else `usual[c]`."""

    values: Floats
    rows: Ints
    starts: Ints
    usual: Floats
    n_rows: int
    is_sorted: bool = False

    def sorted(self) -> "Entries":
        """Each column in ascending order, with NaN last."""
        keys = np.empty(len(self.values), np.int64)
        mask = (1 << self.n_rows.bit_length()) - 1
        columns.pack_keys(self.values.view(np.int64), self.starts, mask, keys)
        long = np.flatnonzero(np.diff(self.starts) > _SORTED_BY_INSERTION)
        for low, high in zip(
            self.starts[long].tolist(), self.starts[long + 1].tolist(), strict=True
        ):
            keys[low:high].sort()
        # Each key is read before its place is written, so the values can take the keys' memory.
        values, rows = keys.view(np.float64), np.empty_like(self.rows)
        failed = np.empty(len(self.usual), np.bool_)
        columns.unpack_keys(keys, self.starts, mask, (self.values, self.rows), values, rows, failed)
        for column in np.flatnonzero(failed):  # Many values differ only in their last bits.
            own = slice(self.starts[column], self.starts[column + 1])
            order = np.argsort(self.values[own])
            values[own], rows[own] = self.values[own][order], self.rows[own][order]
        return replace(self, values=values, rows=rows, is_sorted=True)


class ColumnReader:
    """Reads the columns of `X[source]` without copying a dense `X`."""

    def __init__(self, X: Matrix, source: Ints) -> None:
        self.n_rows, self.n_columns = len(source), X.shape[1]
        self.is_dense = isinstance(X, np.ndarray)
        self._source = source.astype(np.uint32, copy=False)
        if self.is_dense:
            self._X = read_only(X)
            self.usual, self.density = _usual_values(X, source)
        else:
            self._X = X[source].tocsc()
            self._X.sum_duplicates()
            self._X.eliminate_zeros()
            self.usual = np.zeros(self.n_columns)
            self.density = self._X.nnz / max(self.n_rows * self.n_columns, 1)

    def read(self, first: int, last: int) -> Entries:
        usual = self.usual[first:last]
        if not self.is_dense:
            starts = self._X.indptr[first : last + 1].astype(np.int64)
            own = slice(starts[0], starts[-1])
            values, rows = self._X.data[own], self._X.indices[own].astype(np.uint32)
            return Entries(values, rows, starts - starts[0], usual, self.n_rows)
        n_cells = self.n_rows * len(usual)
        values, rows = np.empty(n_cells), np.empty(n_cells, np.uint32)
        starts = np.zeros(len(usual) + 1, np.int64)
        columns.read_entries(self._X, self._source, first, usual, values, rows, starts)
        rows = rows if starts[-1] == n_cells else rows[: starts[-1]].copy()
        return Entries(values[: starts[-1]], rows, starts, usual, self.n_rows)


def _usual_values(X: Floats, source: Ints) -> tuple[Floats, float]:
    """The value worth skipping in each column (or NaN), and the share of cells that remain.

    A value that fills half a column is its median. A poor guess costs time, never accuracy.
    """
    if not len(source):
        return np.full(X.shape[1], np.nan), 1.0
    sample = X[source[:: len(source) // _SAMPLE + 1]].T.copy()
    sample.sort(axis=1)
    median = sample[:, sample.shape[1] // 2]
    share = np.mean(sample == median[:, None], axis=1)
    common = share >= 0.25
    return np.where(common, median, np.nan), 1 - float(np.mean(share * common))
