"""SAMME (Zhu et al. 2009) around any classifier that takes sample weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from certboost._base.arrays import Floats
from certboost._base.errors import warn

LEAST_SHARE = np.finfo(np.float64).eps
SEED_LIMIT = 2**31 - 1


@dataclass(frozen=True)
class Round:
    voter: Any
    weight: float
    error: float


def boost(
    template: Any,
    X: Any,
    y: Any,
    shares: Floats,
    n_rounds: int,
    rate: float,
    random: np.random.RandomState,
) -> Iterator[Round]:
    """The rounds, up to a perfect voter or one that is no better than chance.

    A tree breaks ties by the last bits of its weights, so the same trees as scikit-learn's need the
    same floor on the weights, and an update that goes through their logarithms.
    """
    counted = shares > 0
    for done in range(1, n_rounds + 1):
        shares = np.maximum(shares, LEAST_SHARE) * counted
        voter = _seeded(template, random)
        voter.fit(X, y, sample_weight=shares)
        wrong = voter.predict(X) != y
        error, n_classes = np.average(wrong, weights=shares), len(voter.classes_)
        if error == 0:
            yield Round(voter, 1.0, 0.0)
        if not 0 < error < 1 - 1 / n_classes:
            return
        weight = rate * (np.log((1 - error) / error) + np.log(n_classes - 1))
        yield Round(voter, weight, error)
        with np.errstate(all="ignore"):
            shares = np.exp(np.log(shares) + weight * wrong)
            total = shares.sum()
            shares /= total
        if done < n_rounds and not np.isfinite(total):
            warn(
                f"Sample weights have reached infinite values, so boosting stopped after {done} of "
                f"{n_rounds} rounds. Lower the learning rate."
            )
            return


def tally(
    voters: Sequence[Any], weights: Floats, classes: Any, X: Any
) -> Iterator[tuple[Floats, float]]:
    """After each voter, the scores in the form of `Ensemble.scores`, and the weight cast so far."""
    scores, cast = np.zeros(()), 0.0
    for voter, weight in zip(voters, weights, strict=False):
        votes = weight * (np.reshape(voter.predict(X), (-1, 1)) == classes)
        scores, cast = scores + (np.diff(votes) if len(classes) == 2 else votes), cast + weight
        yield scores, cast


def _seeded(template: Any, random: np.random.RandomState) -> Any:
    voter = clone(template)
    names = sorted(name for name in voter.get_params() if name.split("__")[-1] == "random_state")
    voter.set_params(**{name: random.randint(SEED_LIMIT) for name in names})
    return voter
