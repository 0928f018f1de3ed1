"""A small sample of the training rows' hashes, to notice those rows when they come back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from certboost._base.arrays import Ints, Matrix
from certboost._model.ensemble import core_rows
from certboost._schema.fingerprints import scramble

SKETCH_SIZE = 4096
MANY = 255
# Small enough for every JSON reader to keep a total exact.
_MODULUS = 2**32


@dataclass(frozen=True)
class RowSketch:
    """The smallest distinct hashes of `n_rows` rows, and how many rows have each.

    `hashes` holds ascending little-endian uint32s. `counts` holds a byte each; 255 means "or more".
    `total` is the sum of every row's hash, by which the very same rows are known in any order.
    """

    n_rows: int
    hashes: bytes = field(repr=False)
    counts: bytes = field(repr=False)
    total: int = field(repr=False)

    def __post_init__(self) -> None:
        if len(self.hashes) != 4 * len(self.counts) or not 0 <= len(self.counts) <= self.n_rows:
            raise ValueError("the row sketch's lengths do not agree")

    def arrays(self) -> tuple[Ints, Ints]:
        return np.frombuffer(self.hashes, "<u4"), np.frombuffer(self.counts, np.uint8)


def hash_rows(X: Matrix, y: Ints) -> Ints:
    """A 32-bit hash of each encoded row with its class index."""
    keys = scramble(np.arange(1, X.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)
    hashes = scramble(~np.asarray(y).astype(np.uint64))
    if not isinstance(X, np.ndarray):
        X = X.copy()
        X.sum_duplicates()
    core_rows(X).add_hashes(hashes, keys)
    return (scramble(hashes) >> np.uint64(32)).astype(np.uint32)


def sketch_rows(X: Matrix, y: Ints) -> RowSketch:
    return sketch_hashes(hash_rows(X, y))


def sketch_hashes(hashes: Ints) -> RowSketch:
    return _smallest(len(hashes), *np.unique(hashes, return_counts=True), _total(hashes))


def merge_sketches(parts: Sequence[RowSketch]) -> RowSketch:
    """The sketch of all the parts' rows together."""
    hashes, counts = map(np.concatenate, zip(*(part.arrays() for part in parts), strict=True))
    distinct, which = np.unique(hashes, return_inverse=True)
    n_rows = sum(part.n_rows for part in parts)
    total = sum(part.total for part in parts) % _MODULUS
    return _smallest(n_rows, distinct, np.bincount(which, counts).astype(np.int64), total)


def widen_sketch(old: RowSketch, new: RowSketch) -> RowSketch:
    """The sketch of two sets of rows that may overlap. A row that is in both counts once."""
    merged = merge_sketches([old, new])
    hashes, summed = merged.arrays()
    counts = np.zeros_like(summed)
    for own, own_counts in old.arrays(), new.arrays():
        at = np.searchsorted(hashes, own[own <= hashes[-1]])
        counts[at] = np.maximum(counts[at], own_counts[: len(at)])
    n_rows = max(round(merged.n_rows * int(counts.sum()) / int(summed.sum())), len(counts))
    return old if old == new else _smallest(n_rows, hashes, counts, new.total)


def _smallest(n_rows: int, hashes: Ints, counts: Ints, total: int) -> RowSketch:
    kept = np.minimum(counts[:SKETCH_SIZE], MANY).astype(np.uint8)
    return RowSketch(n_rows, hashes[:SKETCH_SIZE].astype("<u4").tobytes(), kept.tobytes(), total)


def _total(hashes: Ints) -> int:
    return int(hashes.sum(dtype=np.uint64)) % _MODULUS
