"""Stop when more rounds no longer help on rows that were set aside."""

from dataclasses import dataclass

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.errors import InputError
from certboost._model import History
from certboost._model.ensemble import Ensemble, join
from certboost._model.margins import probabilities
from certboost._training.booster import Booster

NO_IMPROVEMENT = "the validation rows stopped improving"
_LEAST_IMPROVEMENT = 1e-6


@dataclass(frozen=True)
class Validation:
    X: Matrix
    y: Ints
    weights: Floats | None

    def loss(self, scores: Floats) -> float:
        """The Brier score. The log loss would stop votes at their first overconfident round."""
        misses = probabilities(scores)
        misses[np.arange(len(misses)), self.y] -= 1
        return float(np.average((misses**2).sum(axis=1), weights=self.weights))


def set_aside(
    y: Ints, weights: Floats | None, fraction: float, random: np.random.RandomState
) -> tuple[Ints, Ints]:
    """The training and the validation rows. Each class keeps its share, and a training row."""
    shuffled = random.permutation(np.arange(len(y)) if weights is None else np.flatnonzero(weights))
    is_aside = np.zeros(len(y), np.bool_)
    for label in np.unique(y):
        own = shuffled[y[shuffled] == label]
        is_aside[own[: min(round(fraction * len(own)), len(own) - 1)]] = True
    if not is_aside.any():
        raise InputError(
            f"A validation_fraction of {fraction} leaves none of {len(y)} rows for early stopping. "
            "Raise it, or set n_iter_no_change=None."
        )
    return np.flatnonzero(~is_aside), np.flatnonzero(is_aside)


def advance_while_improving(
    booster: Booster, n_rounds: int, patience: int, validation: Validation, so_far: Ensemble | None
) -> tuple[Ensemble, History]:
    """The new rounds up to the best one, after `patience` more have failed to beat it."""
    parts = [booster.advance(0)]
    scores = (so_far or parts[0]).scores(validation.X)
    n_run, n_best, least = 0, 0, np.inf if so_far is None else validation.loss(scores)
    while n_run < min(n_rounds, n_best + patience) and not booster.stop_reason:
        parts.append(booster.advance(min(n_rounds, n_best + patience) - n_run))
        added = 0.0 * scores
        for added in parts[-1].staged_scores(validation.X):
            n_run += 1
            if (loss := validation.loss(scores + added)) < least - _LEAST_IMPROVEMENT:
                n_best, least = n_run, loss
        scores += added
    reason = booster.history.stop_reason if n_best == n_run else NO_IMPROVEMENT
    history = History(tuple(booster.errors[:n_best]), tuple(booster.log_losses[:n_best]), reason)
    return join(parts).first(n_best), history
