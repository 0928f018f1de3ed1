"""The training rows as bin codes, laid out for building histograms and for splitting."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.threads import Threads, even_ranges
from certboost._kernels import columns, records
from certboost._training.bins import Bins, join_starts, midpoints
from certboost._training.entries import ColumnReader
from certboost._training.layouts import DenseLayout, Layout, ListedLayout, SparseColumns

# Cuts for binned training come from at most this many rows.
_SAMPLE = 200_000
# Listing only the unusual cells pays when fewer than this share of them remain.
_LISTED_BELOW = 0.35
_CELLS_AT_ONCE = 2**17


@dataclass(frozen=True)
class _Chunk:
    bins: Bins
    sparse: SparseColumns | None
    spans: Ints


class Table:
    """Row `i` is `X[source[i]]`.

    Without `max_bins` or given `bins`, splits are exact. `order` then holds each column's rows by
    ascending value, and `spans[slot]` the range of `order` of each bin that can be cut inside.
    """

    def __init__(
        self,
        X: Matrix,
        source: Ints,
        n_levels: Ints,
        max_bins: int | None,
        threads: Threads,
        bins: Bins | None = None,
    ) -> None:
        self._X, self._source, self._given = X, source, bins
        self._n_levels = np.array(n_levels, np.int64)
        self.n_rows = len(source)
        self.exact = max_bins is None and bins is None
        self._max_bins, self._bin_size = (
            (max_bins or 0, 0) if not self.exact else _exact_bins(self.n_rows, X.shape[1])
        )
        most = int(bins.sizes.max()) if bins else max(self._max_bins, self._n_levels.max()) + 1
        self._dtype = np.uint8 if most <= 256 else np.uint16
        reader = ColumnReader(X, source)
        shape = reader.n_columns, self.n_rows
        self._columns: Ints | None = np.empty(shape, self._dtype) if reader.is_dense else None
        self._is_listed = not reader.is_dense or reader.density < _LISTED_BELOW
        # Each chunk of a full table has its place here from the start, which saves a copy.
        n_ordered = reader.n_columns * self.n_rows * (self.exact and not self._is_listed)
        self.order: Ints = np.empty(n_ordered, np.uint32)
        sampled = not self.exact and not bins and self.n_rows > _SAMPLE
        # Where the cuts do not need whole columns, rows are binned a few at a time.
        self._by_rows = not self._is_listed and (sampled or bins is not None)
        chunks = self._read_chunks(reader, self._sample() if sampled else reader, threads)
        self.bins = Bins.join([chunk.bins for chunk in chunks])
        if self._by_rows:
            n_parts = self.n_rows // max(4 * _CELLS_AT_ONCE // reader.n_columns, 256) + 1
            threads.map(self._bin_rows, even_ranges(self.n_rows, n_parts))
        if not self.exact:  # Only cuts inside bins need the values again.
            del self._X, self._source
        self.spans = np.concatenate([chunk.spans for chunk in chunks])
        self.layout: Layout
        if self._is_listed:
            sparse = self._join_listed(chunks)
            self.layout = ListedLayout(sparse, self.bins, self.n_rows, threads)
            self._sparse = None if reader.is_dense else sparse
        else:
            assert self._columns is not None
            self.layout = DenseLayout(self._columns, self.bins, threads)

    def _join_listed(self, chunks: list[_Chunk]) -> SparseColumns:
        """Empties `chunks`, to free their memory."""
        parts = [chunk.sparse for chunk in chunks if chunk.sparse]
        sparse = SparseColumns(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.codes for part in parts]),
            join_starts([part.starts for part in parts]),
            np.concatenate([part.usual_codes for part in parts]),
        )
        if self.exact:
            offsets = np.cumsum([0] + [len(part.rows) for part in parts[:-1]])
            _shift(self.spans, np.repeat(offsets, [len(chunk.spans) for chunk in chunks])[:, None])
            self.order = sparse.rows
        chunks.clear()
        return sparse

    def _sample(self) -> ColumnReader:
        drawn = np.random.default_rng(0).choice(self.n_rows, _SAMPLE, replace=False)
        return ColumnReader(self._X, np.sort(self._source[drawn]))

    def _bin_rows(self, part: tuple[int, int]) -> None:
        assert self._columns is not None
        values = self._X[self._source[slice(*part)]].T
        starts = np.arange(len(values) + 1) * values.shape[1]
        codes = self.bins.encode(values.ravel(), starts, False, self._dtype)
        self._columns[:, slice(*part)] = codes.reshape(values.shape)

    def _read_chunks(
        self, reader: ColumnReader, sample: ColumnReader, threads: Threads
    ) -> list[_Chunk]:
        n_cells = self.n_rows * reader.n_columns * (1 if reader.is_dense else reader.density)
        # Whole cache lines of a row are read at once, where the memory for that is small.
        n_parts = min(
            int(n_cells // _CELLS_AT_ONCE) + 1, max(reader.n_columns // 8, 8 * threads.count)
        )
        if threads.shares(10 * n_cells):
            n_parts += -n_parts % threads.count
        return threads.map(
            partial(self._read, reader, sample), even_ranges(reader.n_columns, n_parts)
        )

    def _read(self, reader: ColumnReader, sample: ColumnReader, part: tuple[int, int]) -> _Chunk:
        first, last = part
        if self._given:
            bins = self._given.part(*part)
        else:
            entries = sample.read(*part).sorted()
            bins = Bins.learn(entries, self._n_levels[first:last], self._max_bins, self._bin_size)
        spans = np.zeros((bins.slot_starts[-1] * self.exact, 2), np.int64)
        if self._by_rows:
            return _Chunk(bins, None, spans)
        if self._given or sample is not reader:
            entries = reader.read(*part)
        codes = bins.encode(entries.values, entries.starts, entries.is_sorted, self._dtype)
        each = np.arange(last - first + 1)
        usual_codes = bins.encode(entries.usual, each, False, self._dtype)
        sparse = SparseColumns(entries.rows, codes, entries.starts, usual_codes)
        if self._columns is not None:
            sparse.expand(each[:-1], self._columns[first:last])
        if self.exact:
            where = entries.values, entries.starts, codes, bins.slot_starts
            columns.mark_inner_cuts(*where, entries.rows, spans)
        if self.exact and not self._is_listed:
            self.order[first * self.n_rows :][: len(entries.rows)] = entries.rows
            _shift(spans, first * self.n_rows)
        return _Chunk(bins, sparse if self._is_listed else None, spans)

    def columns(self, features: list[int]) -> tuple[Ints, list[int]]:
        """An array with a column of codes in each row, and the row for each of `features`."""
        if self._columns is not None:
            return self._columns, features
        assert self._sparse is not None
        wanted, where = np.unique(features, return_inverse=True)
        expanded: Ints = np.empty((len(wanted), self.n_rows), self._dtype)
        self._sparse.expand(wanted, expanded)
        return expanded, where.tolist()

    def thresholds(self, splits: records.Records) -> Floats:
        """The raw thresholds of numeric splits."""
        thresholds = self.bins.upper_edges(splits["feature"], splits["bin"])
        inner = splits["entry"] >= 0
        if inner.any():
            features, entries = splits["feature"][inner], splits["entry"][inner]
            below, above = (
                np.ravel(self._X[self._source[self.order[at] & records.ROW_BITS], features])
                for at in (entries, entries + 1)
            )
            thresholds[inner] = midpoints(below, above)
        return thresholds


def _shift(spans: Ints, offsets: Ints | int) -> None:
    spans += offsets * (spans[:, 1:] > 0)


def _exact_bins(n_rows: int, n_columns: int) -> tuple[int, int]:
    """The most bins and their size. Finer bins prune better, but take longer to search.

    Among many columns the best cut stands out further, so coarser bins prune as well.
    """
    wanted = min(6 * n_rows**0.5 / min(n_columns, 5000) ** 0.25, 8000)
    if wanted < 320:
        return 255, int(n_rows / min(max(wanted, 16), 240)) + 1
    return 10_000, int(n_rows / wanted) + 1
