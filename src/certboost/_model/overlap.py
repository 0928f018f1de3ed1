"""Look for a model's training rows among new ones. The hashes of separate parts add up."""

from dataclasses import dataclass, replace

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._model.sketch import (
    MANY,
    SKETCH_SIZE,
    RowSketch,
    hash_rows,
    merge_sketches,
    sketch_hashes,
)

# About the chance that fresh rows are taken for training rows.
FALSE_ALARM = 1e-6
# Among this many of the smallest hashes, one training row in 1,000 rows would show 65 times.
_KEPT = 2**16


@dataclass(frozen=True)
class Overlap:
    """Of the sketched distinct rows, how many came back, and whether chance explains that."""

    n_sketched: int
    n_found: int
    same_rows: bool
    significant: bool


@dataclass(frozen=True, eq=False)
class Hashed:
    """The smallest distinct `hashes` of the new rows, to compare with the `old` ones."""

    old: RowSketch
    new: RowSketch
    hashes: Ints
    counts: Ints

    @classmethod
    def of(cls, old: RowSketch, X: Matrix, y: Ints) -> "Hashed":
        hashes = hash_rows(X, y)
        new = sketch_hashes(hashes)
        if len(old.counts) >= SKETCH_SIZE:
            hashes = hashes[hashes <= old.arrays()[0][-1]]
        found, counts = np.unique(hashes, return_counts=True)
        return cls(old, new, found[:_KEPT], counts[:_KEPT])

    def __add__(self, other: "Hashed") -> "Hashed":
        found, which = np.unique(np.append(self.hashes, other.hashes), return_inverse=True)
        counts = np.bincount(which, np.append(self.counts, other.counts)).astype(np.int64)
        return Hashed(
            self.old, merge_sketches([self.new, other.new]), found[:_KEPT], counts[:_KEPT]
        )

    def overlap(self) -> Overlap:
        old = self.old
        if len(self.hashes) == _KEPT:  # Both sides must cover the same range of hashes.
            n = int(np.searchsorted(old.arrays()[0], self.hashes[-1], "right"))
            old = replace(old, hashes=old.hashes[: 4 * n], counts=old.counts[:n])
        return _overlap(old, self.hashes, self.counts, self.new.n_rows, self.new == self.old)


def _overlap(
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
    copies[which[: len(old)][old_counts == MANY]] = np.inf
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
