"""Look for a model's training rows among all the partitions together.

No single partition need hold enough of them to tell.
"""

from dataclasses import dataclass, replace

import numpy as np

from certboost._base.arrays import Ints, Matrix
from certboost._model.sketch import (
    SKETCH_SIZE,
    Overlap,
    RowSketch,
    hash_rows,
    merge_sketches,
    overlap_of_hashes,
    sketch_rows,
)

# Among this many of the smallest hashes, one training row in 1,000 rows would show 65 times.
_KEPT = 2**16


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
        if len(old.counts) >= SKETCH_SIZE:
            hashes = hashes[hashes <= old.arrays()[0][-1]]
        found, counts = np.unique(hashes, return_counts=True)
        return cls(old, sketch_rows(X, y), found[:_KEPT], counts[:_KEPT])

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
        return overlap_of_hashes(
            old, self.hashes, self.counts, self.new.n_rows, self.new == self.old
        )
