"""Hash rows. A zero adds nothing to its row's hash, so dense and sparse rows hash alike.

Saved models hold these hashes: changing a constant here needs a new model format.
"""

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._kernels.compile import inline, kernel

_NAN_BITS = np.uint32(0x7FC00000)
_HALF = np.uint64(32)
_ODD = np.uint64(0xD6E8FEB86659FD93)


@inline
def _cell(x: float, key: np.uint64) -> np.uint64:
    # Single precision, so that a row is still recognised after a trip through text or float32.
    single = np.float32(np.float32(x) + np.float32(0.0))  # Adding 0 turns -0 into 0.
    bits = _NAN_BITS if np.isnan(single) else single.view(np.uint32)
    mixed = np.uint64(bits) * key
    return np.uint64((mixed ^ (mixed >> _HALF)) * _ODD)


@kernel
def add_dense(X: Floats, keys: Ints, hashes: Ints) -> None:
    for row in range(X.shape[0]):
        total = hashes[row]
        for column in range(X.shape[1]):
            total += _cell(X[row, column], keys[column])
        hashes[row] = total


@kernel
def add_sparse(values: Floats, row_start: Ints, keys: Ints, hashes: Ints) -> None:
    """`keys` holds the key of each value's column."""
    for row in range(len(hashes)):
        for cell in range(row_start[row], row_start[row + 1]):
            hashes[row] += _cell(values[cell], keys[cell])
