"""Train on the rows of one machine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.threads import Threads
from certboost._kernels.records import LEAST_WEIGHT
from certboost._model import History
from certboost._model.ensemble import Ensemble
from certboost._training.bins import Bins
from certboost._training.booster import Booster
from certboost._training.rows import LocalRows
from certboost._training.settings import Settings
from certboost._training.table import Table


class TrainingSet:
    """Rows that are binned once, for any number of runs with the same `max_bins`.

    Only `rows` take part, if they are given, and of those only the ones with a positive weight.
    With `cuts`, one ascending array for each column, thresholds are those cuts and no others.
    """

    def __init__(
        self,
        X: Matrix,
        y: Ints,
        n_classes: int,
        n_levels: Ints,
        max_bins: int | None,
        threads: Threads,
        weights: Floats | None = None,
        rows: Ints | None = None,
        cuts: Sequence[Any] | None = None,
    ) -> None:
        self._X, self._threads = X, threads
        self.source, self.class_starts = _by_class(y, n_classes, weights, rows)
        self.weights = None if weights is None else _with_mean_one(weights[self.source])
        self._columns: Ints | None = None
        if not isinstance(X, np.ndarray) and cuts is None:
            # Most columns of a hashed text are empty. Column 0 stays, so that there is one.
            self._columns = np.union1d(X.indices, [0])
            X, n_levels = X[:, self._columns], np.asarray(n_levels)[self._columns]
        bins = None if cuts is None else Bins.given(cuts, n_levels)
        self.table = Table(X, self.source, n_levels, max_bins, threads, bins)

    def start(self, settings: Settings, so_far: Ensemble | None = None) -> "Run":
        """A run from scores of zero, or from those of `so_far`."""
        settings.check_problem(len(self.class_starts) - 1)
        if self._columns is not None and settings.directions:
            directions = tuple(np.array(settings.directions)[self._columns].tolist())
            settings = replace(settings, directions=directions)
        scores = None if so_far is None else so_far.scores(self._X)[self.source]
        rows = LocalRows(
            self.table, self.class_starts, settings, self._threads, self.weights, scores
        )
        total_weight = 0.0 if so_far is None else float(so_far.round_weights.sum())
        return Run(rows, settings, total_weight, self._columns)


class Run(Booster):
    """A booster whose rows may hold only some `columns` of the data."""

    def __init__(
        self, rows: LocalRows, settings: Settings, total_weight: float, columns: Ints | None
    ) -> None:
        super().__init__(rows, settings, total_weight)
        self._columns = columns

    def advance(self, n_rounds: int) -> Ensemble:
        ensemble = super().advance(n_rounds)
        if self._columns is None:
            return ensemble
        feature = ensemble.feature
        return replace(ensemble, feature=np.where(feature < 0, -1, self._columns[feature]))


def train(
    X: Matrix,
    y: Ints,
    n_classes: int,
    n_levels: Ints,
    settings: Settings,
    weights: Floats | None = None,
    cuts: Sequence[Any] | None = None,
) -> tuple[Ensemble, History]:
    settings.check_problem(n_classes)
    with Threads(settings.n_jobs) as threads:
        data = TrainingSet(
            X, y, n_classes, n_levels, settings.bin_limit, threads, weights, cuts=cuts
        )
        run = data.start(settings)
        return run.advance(settings.n_rounds), run.history


def _by_class(
    y: Ints, n_classes: int, weights: Floats | None, rows: Ints | None
) -> tuple[Ints, Ints]:
    if weights is not None:
        rows = np.flatnonzero(weights) if rows is None else rows[weights[rows] > 0]
    labels = (y if rows is None else y[rows]).astype(np.uint16)
    order = np.argsort(labels, kind="stable")
    starts = np.concatenate([[0], np.cumsum(np.bincount(labels, minlength=n_classes))])
    return (order if rows is None else rows[order]).astype(np.uint32), starts


def _with_mean_one(weights: Floats) -> Floats:
    weights = np.maximum(weights / weights.max(), LEAST_WEIGHT)
    return np.asarray(weights / weights.mean())
