"""SAMME and SAMME.R (Zhu et al. 2009) around any way of fitting a voter to weighted rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from certboost._base.arrays import Bools, Floats
from certboost._base.errors import InputError, warn

LEAST_SHARE = np.finfo(np.float64).eps
SEED_LIMIT = 2**31 - 1


@dataclass(frozen=True)
class Plan:
    """`shares` are the rows' first weights, which sum to 1. `is_real` means SAMME.R."""

    shares: Floats
    n_rounds: int
    rate: float
    is_real: bool
    random: np.random.RandomState


@dataclass(frozen=True)
class Fitted:
    """A voter, with the rows that it gets wrong and, for SAMME.R, each row's `leads`."""

    voter: Any
    n_classes: int
    wrong: Bools
    leads: Floats | None


def boost(fit: Callable[[Floats], Fitted], plan: Plan) -> tuple[list[Any], Floats, Floats]:
    """The voters, their weights and their errors, up to a perfect or a useless voter.

    A tree breaks ties by the last bits of its weights, so the same trees as scikit-learn's need the
    same floor on the weights, and the same arithmetic in their update.
    """
    shares, counted, rounds = plan.shares, plan.shares > 0, []
    floor = LEAST_SHARE * counted
    for done in range(1, plan.n_rounds + 1):
        shares = np.maximum(shares, floor)
        fitted = fit(shares)
        wrong, n_classes = fitted.wrong.astype(np.float64), fitted.n_classes
        error = (shares * wrong).sum() / shares.sum()
        if error == 0:
            rounds.append((fitted.voter, 1.0, 0.0))
        if error == 0 or not (plan.is_real or error < 1 - 1 / n_classes):
            break
        with np.errstate(all="ignore"):
            if fitted.leads is None:
                weight = plan.rate * (np.log((1 - error) / error) + np.log(n_classes - 1))
                shares = np.exp(np.log(shares) + weight * wrong)
            else:
                weight, exponents = 1.0, -plan.rate * ((n_classes - 1) / n_classes) * fitted.leads
                shares = shares * np.exp(exponents * counted)
            total = shares.sum()
            shares /= total
        rounds.append((fitted.voter, weight, error))
        if done < plan.n_rounds and not np.isfinite(total):
            warn(
                f"Sample weights have reached infinite values, so boosting stopped after {done} of "
                f"{plan.n_rounds} rounds. Lower the learning rate."
            )
        if not 0 < total < np.inf:
            break
    check_any_rounds(len(rounds))
    voters, weights, errors = zip(*rounds, strict=True)
    return list(voters), np.array(weights), np.array(errors)


def check_any_rounds(n_rounds: int) -> None:
    if not n_rounds:
        raise InputError(
            "The first estimator is worse than random, or no better, so there is nothing to "
            "boost. If the features act only together, use a deeper tree as the estimator."
        )


def boost_any(template: Any, X: Any, y: Any, plan: Plan) -> tuple[list[Any], Floats, Floats]:
    """The slow loop, which calls the estimator's own `fit`."""

    def fit(shares: Floats) -> Fitted:
        voter = _seeded(template, plan.random)
        voter.fit(X, y, sample_weight=shares)
        classes = voter.classes_
        if not plan.is_real:
            return Fitted(voter, len(classes), voter.predict(X) != y, None)
        chances = voter.predict_proba(X)
        codes = np.where(classes == y[:, None], 1, -1 / max(len(classes) - 1, 1))
        leads = (codes * log_chances(chances)).sum(axis=1)
        return Fitted(voter, len(classes), classes[chances.argmax(axis=1)] != y, leads)

    return boost(fit, plan)


def log_chances(chances: Floats) -> Floats:
    """A row's *lead* is this for its own class, less the mean of this for the others."""
    return np.log(np.maximum(chances, np.finfo(chances.dtype).eps))


def real_votes(chances: Floats) -> Floats:
    """SAMME.R's scores, scaled so that the decision function follows from them as from SAMME's."""
    n_classes = chances.shape[1]
    return _as_scores(log_chances(chances) * ((n_classes - 1) ** 2 / n_classes))


def _as_scores(votes: Floats) -> Floats:
    return np.diff(votes) if votes.shape[1] == 2 else votes


def tally(
    voters: Sequence[Any], weights: Floats, classes: Any, X: Any, is_real: bool
) -> Iterator[tuple[Floats, float]]:
    """After each voter, the scores in the form of `Ensemble.scores`, and the weight cast so far."""
    scores, cast = np.zeros(()), 0.0
    for voter, weight in zip(voters, weights, strict=False):
        if is_real:
            votes = real_votes(voter.predict_proba(X))
        else:
            votes = _as_scores(weight * (np.reshape(voter.predict(X), (-1, 1)) == classes))
        scores, cast = scores + votes, cast + weight
        yield scores, cast


def _seeded(template: Any, random: np.random.RandomState) -> Any:
    voter = clone(template)
    names = sorted(name for name in voter.get_params() if name.split("__")[-1] == "random_state")
    voter.set_params(**{name: random.randint(SEED_LIMIT) for name in names})
    return voter
