"""Rows that are ready to train on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.threads import Threads
from certboost._schema import Schema
from certboost._training.bands import least_band_rows, offer_bands
from certboost._training.fit import TrainingSet


@dataclass(frozen=True, eq=False)
class Problem:
    """Encoded rows, their class indices and weights, and each feature's monotone direction."""

    schema: Schema
    X: Matrix
    y: Ints
    weights: Floats | None
    directions: tuple[int, ...] | None
    min_band_size: float | None = None

    @property
    def n_classes(self) -> int:
        return len(self.schema.classes)

    @cached_property
    def weighted_rows(self) -> Ints:
        """The rows that take part: those with a weight above zero."""
        return np.arange(len(self.y)) if self.weights is None else np.flatnonzero(self.weights)

    def without_rare_columns(self, min_rows: int) -> "Problem":
        """Empty the sparse columns whose cells could not fill a leaf. Most words are that rare."""
        if isinstance(self.X, np.ndarray):
            return self
        X = self.X.copy()
        X.data[np.bincount(X.indices)[X.indices] < min_rows] = 0
        X.eliminate_zeros()
        return replace(self, X=X)

    def binned(self, max_bins: int | None, threads: Threads, rows: Ints | None) -> TrainingSet:
        """All rows, or only `rows`, ready for any number of runs."""
        shape = self.n_classes, self.schema.n_levels, max_bins
        X, cuts = (self.X, None) if self.min_band_size is None else self._bands
        return TrainingSet(X, self.y, *shape, threads, self.weights, rows, cuts)

    @cached_property
    def _bands(self) -> tuple[Floats, list[Floats]]:
        least = least_band_rows(self.min_band_size, len(self.weighted_rows))
        return offer_bands(self.X, self.weighted_rows, self.schema.n_levels, least)
