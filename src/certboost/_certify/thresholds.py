"""Decision thresholds from a fold's own training rows, before any held-out row is read."""

import math
from dataclasses import replace

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.errors import Refused
from certboost._certificate.claims import kinds_of
from certboost._certificate.claims.targets import Targets, fewest_rows
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.tally import level_of
from certboost._certificate.terms import Terms

_MOST = 100
_UNREAD = "No held-out row has been read, so you may change the target and fit again."


def threshold_grid(scores: Floats, n_held_out: int) -> tuple[float, ...]:
    """Thresholds midway between distinct scores, at ranks that are dense at both ends."""
    n_thresholds = min(math.isqrt(n_held_out), _MOST)
    ranks = np.sin(np.pi * np.arange(1, n_thresholds + 1) / (2 * n_thresholds + 2)) ** 2
    distinct, counts = np.unique(scores, return_counts=True)
    if len(distinct) < 2:
        return (float(distinct[0]),)
    below = np.minimum(np.searchsorted(np.cumsum(counts), ranks * len(scores)), len(distinct) - 2)
    return tuple(np.unique(distinct[below] / 2 + distinct[below + 1] / 2).tolist())


def stakes(terms: Terms, training: Outcomes) -> tuple[float, float]:
    """What a false alarm and a miss cost in use, for each such row of the sample."""
    k = training.positive
    alarm, miss = (dict(terms.costs).get(training.classes[c], 1.0) for c in (1 - k, k))
    if terms.prevalence:
        sampled, used = float(np.mean(training.y == k)), float(np.mean(terms.prevalence))
        return alarm * (1 - used) / (1 - sampled), miss * used / sampled
    return alarm, miss


def cheapest_by_probability(terms: Terms, training: Outcomes) -> float:
    """For scores that are half the true log-odds, the threshold is known without counting."""
    alarm, miss = np.maximum(stakes(terms, training), 1e-300)
    return float(np.log(alarm) - np.log(miss)) / 2


def cheapest_by_count(terms: Terms, training: Outcomes) -> float:
    """The threshold at which the training rows cost the least."""
    assert training.scores is not None
    alarm, miss = stakes(terms, training)
    saved = np.where(training.y == training.positive, miss, -alarm)
    saved = saved if training.weights is None else saved * training.weights
    distinct, which = np.unique(training.scores, return_inverse=True)
    by_flagging_from = np.append(np.cumsum(np.bincount(which, saved)[::-1])[::-1], 0.0)
    padded = np.concatenate([distinct[:1] - 1, distinct, distinct[-1:] + 1])
    best = int(by_flagging_from.argmax())
    return float(padded[best] / 2 + padded[best + 1] / 2)


def check_enough_rows(terms: Terms, design: Design, n_expected: dict[str, float]) -> None:
    """`n_expected` is how many held-out rows the training rows foretell for each rate."""
    for targets in (kind for kind in kinds_of(terms) if isinstance(kind, Targets)):
        for name, least in targets.least:
            n, needed = n_expected[name], fewest_rows(least, level_of(terms, design))
            if n + 3 * math.sqrt(n) < needed:
                raise Refused(
                    f"Even with no mistake, a {name} of {least:g} takes {needed:,} held-out "
                    f"{'negative' if name == 'specificity' else 'positive'} rows, and about "
                    f"{n:,.0f} are to be expected. Add rows, hold out more, or ask for less. "
                    f"{_UNREAD}"
                )


def check_within_reach(terms: Terms, design: Design, training: Outcomes, n_held_out: int) -> None:
    """Refuse a target that even the training rows miss, where they are the more numerous."""
    if len(training.y) < n_held_out:
        return
    grid = replace(training, thresholds=threshold_grid(np.asarray(training.scores), n_held_out))
    level = level_of(terms, design, len(grid.thresholds))
    for targets in (kind for kind in kinds_of(terms) if isinstance(kind, Targets)):
        if targets.decide(grid, level) is None:
            raise Refused(
                f"No threshold meets the target, even on the {len(training.y):,} training rows. "
                f"{targets.shortfall(grid, level)} The held-out rows are fewer, and will certify "
                f"less. {_UNREAD}"
            )
