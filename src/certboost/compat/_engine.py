"""A vote that the core scores, and boosting scikit-learn's default stump on our engine."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.limits import MAX_ROUNDS
from certboost._model.ensemble import Ensemble
from certboost._training.fit import train
from certboost._training.settings import Settings
from certboost.compat import _float32
from certboost.compat._samme import LEAST_SHARE, SEED_LIMIT, Plan, check_any_rounds
from certboost.compat._trees import Trail

_CLEAR_OF_FLOOR = 1e4
_STEADY_RATE, _SWINGING_ERROR = 1.5, 0.02


@dataclass(frozen=True, eq=False)
class Vote:
    """The rounds that ran on the core. `ensemble` has scikit-learn's thresholds.

    `trail` makes scikit-learn's trees from them, which only happens if they are asked for.
    """

    ensemble: Ensemble
    weights: Floats
    errors: Floats
    seeds: Ints
    classes: Any
    trail: Any
    is_real: bool = False

    @cached_property
    def trees(self) -> tuple[Any, ...]:
        return tuple(self.trail.trees(self.weights, self.classes, self.seeds))

    def __getstate__(self) -> dict[str, Any]:
        """The trees in place of the trail, so that nothing about single training rows is stored."""
        return {"trees": self.trees, **vars(self), "trail": None}

    @cached_property
    def _predictor(self) -> Ensemble:
        return replace(self.ensemble, threshold=_float32.without_casting(self.ensemble.threshold))

    @cached_property
    def _cast(self) -> Floats:
        """The weight cast up to each round, in the exact units that scores are summed in."""
        if self.is_real:
            return np.cumsum(self.weights)
        return np.cumsum(np.abs(self._predictor.points[self.ensemble.tree_start[1:] - 1]))

    def final_tally(self, X: Matrix) -> tuple[Floats, float]:
        return self._predictor.scores(X, n_jobs=-1), self._cast[-1]

    def tally(self, X: Matrix) -> Iterator[tuple[Floats, float]]:
        return zip(self._predictor.staged_scores(X), self._cast, strict=True)


# The name in released pickles.
Stumps = Vote


def boost_stumps(X: Any, classes: Any, labels: Ints, plan: Plan) -> Vote | None:
    """Boost on finite float32 rows. None means that the engine would not give the same model."""
    shares, n_rounds, rate = plan.shares, plan.n_rounds, plan.rate
    if not (counted := shares > 0).all():
        X, labels, shares = X[np.flatnonzero(counted)], labels[counted], shares[counted]
    if n_rounds > MAX_ROUNDS or not np.ptp(labels):
        return None
    uneven = np.maximum(shares, LEAST_SHARE) if np.ptp(shares) else None
    columns = _float32.as_columns(X)
    tied = _float32.tied_columns(columns)
    ensemble, history = train(
        _float32.merge_ties(columns, tied),
        labels,
        len(classes),
        np.zeros(X.shape[1], np.int64),
        Settings(n_rounds=n_rounds, learning_rate=rate, criterion="gini"),
        uneven,
    )
    errors = np.array(history.errors)
    check_any_rounds(len(errors))
    if _floor_would_show(errors[errors > 0].min(initial=1), rate, len(labels)):
        return None
    thresholds = _float32.unmerge_thresholds(columns, tied, ensemble.feature, ensemble.threshold)
    ensemble = replace(ensemble, threshold=thresholds)
    weights = np.where(errors > 0, 2 * ensemble.round_weights, 1.0)
    seeds = plan.random.randint(SEED_LIMIT, size=len(errors))
    return Vote(ensemble, weights, errors, seeds, classes, Trail(ensemble, columns, labels, uneven))


def _floor_would_show(least_error: float, rate: float, n_rows: int) -> bool:
    """scikit-learn holds weights above a floor, and the engine does not.

    That matters if the rows on the floor are a visible part of an error. It also matters if steps
    overshoot so far that the weights swing, since a few rounds then lift those rows to the top.
    """
    swings = rate > _STEADY_RATE and least_error < _SWINGING_ERROR
    return bool(swings or least_error < _CLEAR_OF_FLOOR * LEAST_SHARE * n_rows)
