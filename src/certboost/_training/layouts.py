"""Two ways to hold rows for adding them to histograms: every cell, or only the unusual ones."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from certboost._base.arrays import Ints
from certboost._base.threads import Threads, even_ranges
from certboost._kernels import columns, histograms
from certboost._training.bins import Bins

_SLOTS_IN_A_BLOCK = 2**15


class Layout(Protocol):
    """Block `b` holds the features from `blocks[b]` to `blocks[b + 1]`."""

    blocks: list[int]
    cells_per_row: float

    def add(self, first: int, last: int, *work: Ints) -> None:
        """Run jobs on these blocks: `index`, `amounts`, `planes`, `jobs` and `differences`."""


@dataclass(frozen=True)
class SparseColumns:
    rows: Ints
    codes: Ints
    starts: Ints
    usual_codes: Ints

    def expand(self, wanted: Ints, dense: Ints) -> None:
        columns.expand_columns(self.rows, self.codes, self.starts, self.usual_codes, wanted, dense)


class DenseLayout:
    def __init__(self, by_column: Ints, bins: Bins, threads: Threads) -> None:
        n_features, n_rows = by_column.shape
        n_blocks = -(-n_features // histograms.WIDEST_BLOCK)
        if threads.shares(by_column.size / 4):
            n_blocks += -n_blocks % threads.count
        self.blocks = [0, *(end for _, end in even_ranges(n_features, n_blocks))]
        self.cells_per_row = float(n_features)
        blocks = np.array(self.blocks)
        codes = np.empty((len(blocks) - 1, n_rows, np.diff(blocks).max()), by_column.dtype)
        parts = even_ranges(len(codes), threads.count if threads.shares(by_column.size) else 1)
        threads.map(lambda part: histograms.interleave(by_column, blocks, *part, codes), parts)
        self._arrays = codes, blocks, bins.slot_starts.astype(np.uint32)

    def add(self, first: int, last: int, *work: Ints) -> None:
        histograms.add_dense(*self._arrays, first, last, *work)


class ListedLayout:
    def __init__(self, sparse: SparseColumns, bins: Bins, n_rows: int, threads: Threads) -> None:
        n_entries, slot_starts = len(sparse.codes), bins.slot_starts
        self.cells_per_row = n_entries / max(n_rows, 1)
        # Each block costs a visit to each row, so threads share only rows with many entries.
        shared = threads.shares(n_entries / 4) and self.cells_per_row >= 16 * threads.count
        most_entries = -(-n_entries // (threads.count if shared else 1))
        self.blocks = [0]
        while (first := self.blocks[-1]) < len(bins.sizes):
            by_slots = np.searchsorted(slot_starts, slot_starts[first] + _SLOTS_IN_A_BLOCK, "right")
            by_entries = np.searchsorted(
                sparse.starts, sparse.starts[first] + most_entries, "right"
            )
            self.blocks.append(int(max(min(by_slots - 1, by_entries), first + 1)))
        blocks = np.array(self.blocks)
        slots, row_starts = (
            np.empty(n_entries, np.uint16),
            np.zeros((len(blocks) - 1, n_rows + 1), np.int64),
        )
        listing = sparse.rows, sparse.codes, sparse.starts, slot_starts, blocks
        histograms.list_by_row(*listing, row_starts, slots)
        self._arrays = slots, row_starts, blocks, slot_starts[:-1] + sparse.usual_codes, slot_starts

    def add(self, first: int, last: int, *work: Ints) -> None:
        histograms.add_listed(*self._arrays, first, last, *work)
