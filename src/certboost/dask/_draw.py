"""Seal and sample rows by a random key, which depends on the seed and the row's position alone.

The rows with the smallest keys are sealed: the very rows that one machine seals with this seed.
"""

import math
from dataclasses import dataclass

import numpy as np

from certboost._base.arrays import Ints
from certboost._sampling.split import count_sealed, random_bits
from certboost.dask._partitions import Part

_KEYS = 2**64
_AT_ONCE = 2**20
# A key's rank lies this many standard deviations from its mean with a chance below 1e-80.
_SPREAD = 20


@dataclass(frozen=True)
class Draw:
    """Of `n_rows` rows, the `n_sealed` whose keys are below `bar` are held out."""

    seed: int
    n_rows: int
    n_sealed: int = 0
    bar: int = 0

    @classmethod
    def sealing(cls, seed: int, n_rows: int, holdout: float) -> "Draw":
        n_sealed = count_sealed(n_rows, holdout)
        return cls(seed, n_rows, n_sealed, _key_at_rank(seed, n_rows, n_sealed))

    @property
    def n_training(self) -> int:
        return self.n_rows - self.n_sealed

    def held_out(self, part: Part) -> Ints:
        return np.flatnonzero(self._keys(part) < self.bar)

    def training(self, part: Part) -> Ints:
        return np.flatnonzero(self._keys(part) >= self.bar)

    def sample(self, part: Part, size: int) -> Ints:
        """This partition's share of about `size` training rows, or of all if there are no more."""
        bar = _KEYS - _KEYS * size // self.n_rows if size < self.n_training else 0
        return np.flatnonzero(self._keys(part) >= max(bar, self.bar))

    def _keys(self, part: Part) -> Ints:
        return np.asarray(random_bits(self.seed).advance(part.start).random_raw(len(part)))


def _key_at_rank(seed: int, n_rows: int, rank: int) -> int:
    """The key with `rank` keys below it. Only those near its expected value are kept in memory."""
    reach = _SPREAD * (math.isqrt(n_rows) // 2 + 1)
    low = max(_KEYS * (rank - reach) // n_rows, 0)
    high = min(_KEYS * (rank + reach) // n_rows, _KEYS - 1)
    bits, near = random_bits(seed), []
    for start in range(0, n_rows, _AT_ONCE):
        keys = bits.random_raw(min(_AT_ONCE, n_rows - start))
        rank -= int(np.count_nonzero(keys < low))
        near.append(keys[(low <= keys) & (keys <= high)])
    return int(np.sort(np.concatenate(near))[rank])
