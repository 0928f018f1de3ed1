"""A small sample of the training rows' hashes, to notice those rows when they come back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._model.ensemble import core_rows
from certboost._schema.fingerprints import scramble

SKETCH_SIZE = 4096
# About the chance that fresh rows are taken for training rows.
FALSE_ALARM = 1e-6
_MANY = 255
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


@dataclass(frozen=True)
class Overlap:
    """Of the sketched distinct rows, how many came back, and whether chance explains that."""

    n_sketched: int
    n_found: int
    same_rows: bool
    significant: bool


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
    hashes = hash_rows(X, y)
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


def measure_overlap(sketch: RowSketch, X: Matrix, y: Ints) -> Overlap:
    hashes = hash_rows(X, y)
    new, new_counts = np.unique(hashes, return_counts=True)
    same_rows = _smallest(len(y), new, new_counts, _total(hashes)) == sketch
    return overlap_of_hashes(sketch, new, new_counts, len(y), same_rows)


def overlap_of_hashes(
    sketch: RowSketch, new: Ints, new_counts: Ints, n_rows: int, same_rows: bool
) -> Overlap:
    """Test whether `n_rows` rows repeat the sketched ones more often than fresh rows would.

    Pool both samples. If they come from one population, then each of the t copies of a row fell on
    the training side with chance p, the training share of the pool. So the row shows on both sides
    with chance 1 - p^t - (1-p)^t, however common duplicates are. Reuse makes too many rows do so.

    `new` holds the rows' distinct hashes; any above a full sketch's largest may be left out.
    """
    old, old_counts = sketch.arrays()
    if len(old) >= SKETCH_SIZE:
        new, new_counts = new[new <= old[-1]], new_counts[new <= old[-1]]
    _, which = np.unique(np.concatenate([old, new]), return_inverse=True)
    copies = np.bincount(which, np.concatenate([old_counts, new_counts]))
    copies[which[: len(old)][old_counts == _MANY]] = np.inf
    p = sketch.n_rows / (sketch.n_rows + n_rows)
    repeated = copies[copies > 1]
    chances = 1 - p**repeated - (1 - p) ** repeated
    n_found = len(which) - len(copies)
    significant = same_rows or _log_tail(chances, n_found) < np.log(FALSE_ALARM)
    return Overlap(len(old), n_found, same_rows, bool(significant))


def _log_tail(chances: Floats, count: int) -> float:
    """Chernoff's bound on the log-chance that at least `count` independent events happen."""
    slopes = np.geomspace(0.01, 30, 60)
    return float(min(np.log1p(chances * np.expm1(s)).sum() - s * count for s in slopes))


def _smallest(n_rows: int, hashes: Ints, counts: Ints, total: int) -> RowSketch:
    kept = np.minimum(counts[:SKETCH_SIZE], _MANY).astype(np.uint8)
    return RowSketch(n_rows, hashes[:SKETCH_SIZE].astype("<u4").tobytes(), kept.tobytes(), total)


def _total(hashes: Ints) -> int:
    return int(hashes.sum(dtype=np.uint64)) % _MODULUS
