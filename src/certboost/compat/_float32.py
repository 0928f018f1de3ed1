"""Numbers as scikit-learn's trees see them: in float32, and equal if they are within 1e-7.

Ties chain. A *run* is a stretch of a sorted column in which each value is tied with the next, and a
tree cuts only between runs. Columns are a Fortran-ordered array or a CSC array, of float32.
"""

from copy import deepcopy
from typing import Any

import numpy as np
from scipy import sparse

from certboost._base.arrays import Bools, Floats, Ints, Matrix

_WINDOW = np.float32(1e-7)
_CELLS_AT_ONCE = 2**18
_HASH_PRIME = 2**19 - 1


def as_columns(X: Any) -> Any:
    if not sparse.issparse(X):
        return np.asfortranarray(X)
    columns = sparse.csc_array(X, copy=True)
    columns.sum_duplicates()
    columns.eliminate_zeros()
    return columns


def tied_columns(columns: Any) -> Ints:
    """The columns in which two different values are tied."""
    if isinstance(columns, np.ndarray):
        step = max(_CELLS_AT_ONCE // len(columns), 1)
        blocks = (np.sort(columns.T[at : at + step]) for at in range(0, columns.shape[1], step))
        return np.flatnonzero(np.concatenate([_ties(block).any(axis=1) for block in blocks]))
    owners = np.repeat(np.arange(columns.shape[1]), np.diff(columns.indptr))
    ascending = _sort_within(columns.data, owners)
    with_next = _ties(ascending) & (owners[1:] == owners[:-1])
    return np.union1d(owners[1:][with_next], owners[np.abs(ascending) <= 2 * _WINDOW])


def merge_ties(columns: Any, tied: Ints) -> Matrix:
    """The rows in the engine's form, with a single value for each run."""
    merged = deepcopy(columns) if len(tied) else columns
    for column in tied:
        stored, values = _values(merged, column)
        ascending = np.sort(values)
        least, most = _runs(ascending)
        members = np.flatnonzero(_ties(ascending))
        rows = _rows_holding(stored, ascending[np.concatenate([members, members + 1])])
        rows = rows[np.argsort(stored[rows])]  # A search for ascending values stays in the cache.
        run = np.searchsorted(least, stored[rows], side="right") - 1
        stored[rows] = _stand_ins(least[run], most[run])
    if isinstance(merged, np.ndarray):
        return np.ascontiguousarray(merged, np.float64)
    return merged.tocsr().astype(np.float64)


def unmerge_thresholds(columns: Any, tied: Ints, features: Ints, thresholds: Floats) -> Floats:
    """Move thresholds between merged runs to the middle of the gap between the true ones."""
    thresholds = thresholds.copy()
    for column in np.intersect1d(tied, features):
        least, most = _runs(np.sort(_values(columns, column)[1]))
        own = features == column
        above = np.searchsorted(_stand_ins(least, most), round_down(thresholds[own]), side="right")
        thresholds[own] = most[above - 1] / np.float64(2) + least[above] / np.float64(2)
    return thresholds


def round_down(thresholds: Floats) -> Any:
    """The largest float32 at or below each threshold."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def without_casting(thresholds: Floats) -> Floats:
    """For each t, the u at which x <= u just when float32(x) <= t. Rows then need no copy."""
    below = round_down(thresholds)
    halfway = below / np.float64(2) + np.nextafter(below, np.float32(np.inf)) / np.float64(2)
    rounds_down = halfway.astype(np.float32) == below
    return np.asarray(np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf)))


def _ties(ascending: Any) -> Bools:
    low, high = ascending[..., :-1], ascending[..., 1:]
    return np.asarray((low < high) & (high <= low + _WINDOW))


def _runs(ascending: Any) -> tuple[Any, Any]:
    """Each run's least and largest value."""
    apart = ascending[1:] > ascending[:-1] + _WINDOW
    return ascending[np.append(True, apart)], ascending[np.append(apart, True)]


def _stand_ins(least: Any, most: Any) -> Any:
    """The value nearest to zero, so that a sparse column's zeros stay as they are."""
    return np.clip(np.float32(0), least, most)


def _values(columns: Any, column: int) -> tuple[Any, Any]:
    """A view of a column's stored values, and those together with a zero if one is implied."""
    if isinstance(columns, np.ndarray):
        return columns[:, column], columns[:, column]
    stored = columns.data[columns.indptr[column] : columns.indptr[column + 1]]
    return stored, np.append(stored, np.float32(0)) if len(stored) < columns.shape[0] else stored


def _sort_within(values: Any, owners: Ints) -> Any:
    """Sort each owner's values. One sort of whole numbers is ten times as quick as `lexsort`."""

    def in_order(bits: Any) -> Any:  # Its own inverse: negative floats' bits run backwards.
        return bits ^ ((bits >> 31) & (2**31 - 1))

    keys = np.sort((owners.astype(np.int64) << 32) + in_order(values.view(np.int32)))
    return in_order(keys.astype(np.int32)).view(np.float32)


def _rows_holding(values: Any, wanted: Any) -> Ints:
    """The rows that hold a wanted value, and a few more. Hashing is far quicker than searching."""
    is_wanted = np.zeros(_HASH_PRIME, np.bool_)
    is_wanted[wanted.view(np.uint32) % _HASH_PRIME] = True
    return np.flatnonzero(is_wanted.take(values.view(np.uint32) % _HASH_PRIME))
