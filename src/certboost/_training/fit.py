"""Train on the rows of one machine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from certboost import _core
from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.threads import Threads
from certboost._model import History
from certboost._model.ensemble import Ensemble
from certboost._training.booster import Booster
from certboost._training.settings import Settings
from certboost._training.table import LEAST_WEIGHT, bin_rows, by_class, count_repeats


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
        self._X, self._weights, self._n_threads = X, weights, threads.count
        if weights is not None:
            rows = np.flatnonzero(weights) if rows is None else rows[weights[rows] > 0]
        self._source, self._class_starts = by_class(y, n_classes, rows)
        self._columns: Ints | None = None
        if not isinstance(X, np.ndarray) and cuts is None:
            # Most columns of a hashed text are empty. Column 0 stays, so that there is one.
            self._columns = np.union1d(X.indices, [0])
            X, n_levels = X[:, self._columns], np.asarray(n_levels)[self._columns]
        self._table = bin_rows(X, self._source, n_levels, max_bins, cuts, threads.count)

    def start(
        self, settings: Settings, so_far: Ensemble | None = None, *, weights: Floats | None = None
    ) -> Booster:
        """A run from scores of zero, or from those of `so_far`.

        `weights`, one for each row of `X`, take the place of the set's own. A row that takes part
        still does if its weight is 0.
        """
        n_classes = len(self._class_starts) - 1
        settings.check_problem(n_classes)
        if self._columns is not None and settings.directions:
            directions = tuple(np.array(settings.directions)[self._columns].tolist())
            settings = replace(settings, directions=directions)
        weights, n_counted = self._weigh(self._weights if weights is None else weights)
        scores, before = np.zeros(0), (0.0, 0)
        if so_far is not None:
            scores = so_far.scores(self._X)[self._source].ravel()
            before = float(so_far.round_weights.sum()), so_far.n_rounds
        rows = self._table, self._class_starts, weights, scores
        core = _core.Booster.local(*rows, settings.for_core(), n_counted, *before, self._n_threads)
        return Booster(core, settings, n_classes, self._n_threads, self._columns)

    def _weigh(self, weights: Floats | None) -> tuple[Floats, float]:
        """The table's weights with a mean of 1, and the number of rows that smoothing refers to."""
        if weights is None:
            return np.zeros(0), len(self._source)
        weights = weights[self._source]
        weights = np.maximum(weights / weights.max(), LEAST_WEIGHT)
        n_repeats = count_repeats(weights / weights.min())
        return weights / weights.mean(), len(weights) if np.isnan(n_repeats) else n_repeats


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
