"""Hand the training rows to the core: class by class, with their weights, to be binned."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost import _core
from certboost._base.arrays import Floats, Ints, Matrix

# The core lets no weight fall below this, so none vanishes or becomes a slow subnormal number.
LEAST_WEIGHT = 1e-200
# Cuts for binned training come from at most this many rows.
_SAMPLE = 200_000


@dataclass(frozen=True, eq=False)
class Bins:
    """Column `c` has `n_levels[c]` levels, or else is cut at the ascending `by_column[c]`."""

    by_column: Sequence[Floats]
    n_levels: Ints

    @classmethod
    def learn(cls, X: Floats, n_levels: Ints, max_bins: int) -> "Bins":
        return cls(bin_rows(X, np.arange(len(X)), n_levels, max_bins).cuts(), n_levels)

    @property
    def cuts(self) -> Floats:
        return np.concatenate(self.by_column)


def bin_rows(
    X: Matrix,
    source: Ints,
    n_levels: Ints,
    max_bins: int | None,
    cuts: Sequence[Any] | None = None,
    n_threads: int = 1,
) -> _core.Table:
    """The table of `X[source]`. Without `max_bins` or `cuts`, its splits are exact."""
    if isinstance(X, np.ndarray):
        X = np.require(X, np.float64, "A")
    sample = None
    if cuts is not None:
        cuts = [np.asarray(own, np.float64) for own in cuts]
    elif max_bins and len(source) > _SAMPLE:
        drawn = np.random.default_rng(0).choice(len(source), _SAMPLE, replace=False)
        sample = _matrix(X, np.sort(source[drawn]))
    levels = np.asarray(n_levels, np.uint32)
    return _core.Table(_matrix(X, source), levels, max_bins, cuts, sample, n_threads)


def _matrix(X: Matrix, source: Ints) -> _core.Matrix:
    if isinstance(X, np.ndarray):
        return _core.Matrix(X, source.astype(np.uint32, copy=False))
    columns = X[source].tocsc()
    columns.sum_duplicates()
    return _core.Matrix(columns.data, columns.indices, columns.indptr, len(source))


def by_class(y: Ints, n_classes: int, rows: Ints | None) -> tuple[Ints, Ints]:
    """All rows, or only `rows`, in the order of their classes, and where each class starts."""
    labels = (y if rows is None else y[rows]).astype(np.uint8 if n_classes <= 256 else np.uint16)
    order = np.argsort(labels, kind="stable")
    starts = np.searchsorted(labels[order], np.arange(n_classes, dtype=labels.dtype))
    source = order if rows is None else rows[order]
    return source.astype(np.uint32), np.append(starts, len(source)).astype(np.uint32)


def count_repeats(multiples: Floats) -> float:
    """The rows that weights stand for, if they are whole `multiples` of the least. Else NaN."""
    whole = np.rint(multiples)
    is_whole = whole.max() < 1e6 and np.allclose(multiples, whole, 0, 1e-6)
    return float(whole.sum()) if is_whole else np.nan
