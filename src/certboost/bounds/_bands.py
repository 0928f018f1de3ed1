"""Upper limits for P(margin <= θ) that hold at every θ at once, for a fixed score.

Each takes the count of margins at or below θ. Arguments are as in `_binomial`, except that `n` and
`price` are scalars. The band must be chosen before the rows are seen.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from certboost._base.arrays import Floats
from certboost.bounds._binomial import binomial_upper, hoeffding_upper, nats, round_up

# Above these sizes the exact constants are too slow, and slightly wider closed forms stand in.
MAX_EXACT_EQUAL_LEVEL = 5_000
MAX_EXACT_KS = 100_000
_MAX_EXACT_NATS = 600.0


def dkw_band(count: ArrayLike, n: int, delta: float, price: float = 0.0) -> Any:
    """The one-sided Dvoretzky-Kiefer-Wolfowitz band, with Massart's constant."""
    return hoeffding_upper(np.asarray(count, dtype=np.float64) / max(n, 1), n, delta, price)


def ks_band(count: ArrayLike, n: int, delta: float, price: float = 0.0) -> Any:
    """The exact one-sided Kolmogorov-Smirnov band."""
    if not 0 < n <= MAX_EXACT_KS:
        return dkw_band(count, n, delta, price)
    return round_up(np.asarray(count) / n + _ks_width(int(n), float(nats(delta, price))))


def equal_level_band(count: ArrayLike, n: int, delta: float, price: float = 0.0) -> Any:
    """Exact binomial limits at one common level. Much the tightest band for small counts."""
    return binomial_upper(count, n, 1.0, equal_level_nats(int(n), float(nats(delta, price))))


BANDS: dict[str, Callable[..., Any]] = {
    "equal-level": equal_level_band,
    "ks": ks_band,
    "dkw": dkw_band,
}


@lru_cache(maxsize=256)
def equal_level_nats(n: int, cost: float) -> float:
    """ln(1/a) for the largest common level a at which the band fails with chance exp(-cost)."""
    safe = cost + math.log(max(n, 1))  # The union bound over the n limits.
    if not 1 < n <= MAX_EXACT_EQUAL_LEVEL or safe > _MAX_EXACT_NATS:
        return safe
    margin = 1e-12 * (n + cost)

    def excess(level: float) -> float:
        chance = crossing_chance(binomial_upper(np.arange(n), n, 1.0, level))
        return math.log(max(chance, 1e-300)) + cost + margin

    # The log of the chance is nearly linear in the level, so secants converge in a few steps.
    # They aim a little past the root, and only a level that was seen to be safe is returned.
    union, level, slope = safe, (cost + safe) / 2, -0.9
    value = excess(level)
    for _ in range(12):
        if value <= 0:
            safe = min(safe, level)
        following = min(max(level - (value + margin) / slope, cost), union)
        if -2 * margin <= value <= 0 or following == level:
            break
        following_value = excess(following)
        slope = min((following_value - value) / (following - level), -1e-3)
        level, value = following, following_value
    return safe


def crossing_chance(limits: Floats) -> float:
    """The chance that, for some c, at most c of n uniforms lie at or below the ascending limits[c].

    At the first such c there are exactly c. So the chance of exactly c below limits[c] is a sum
    over the place of the first crossing, and that triangular system gives each place's chance.
    Failures are added up directly, so a tiny total keeps its digits.
    """
    n = len(limits)
    limits = limits[limits < 1]
    log_factorial = _log_factorials(n)
    counts = np.arange(len(limits), dtype=np.float64)
    rest = log_factorial[::-1][: len(limits)] - (n - counts) * np.log1p(-limits)
    first = np.exp(log_factorial[n] - log_factorial[: len(limits)] + counts * np.log(limits) - rest)
    with np.errstate(divide="ignore"):
        for c in range(1, len(limits)):
            onward = counts[c:0:-1] * np.log(limits[c] - limits[:c])
            onward += rest[:c] - rest[c] - log_factorial[c:0:-1]
            first[c] -= first[:c] @ np.exp(onward)
    return float(first.sum())


@lru_cache(maxsize=256)
def _ks_width(n: int, cost: float) -> float:
    """Bisect Birnbaum and Tingey's formula for the chance of failure, from DKW's width down."""
    log_factorial = _log_factorials(n)
    log_choose = log_factorial[n] - log_factorial - log_factorial[::-1]
    low, high = 0.0, min(math.sqrt(cost / (2 * n)), 1.0)
    for _ in range(44):
        width = (low + high) / 2
        j = np.arange(n + 1)
        j = j[width + j / n < 1]
        reached = width + j / n
        terms = log_choose[j] + (n - j) * np.log1p(-reached) + (j - 1) * np.log(reached)
        log_chance = math.log(width) + terms.max() + math.log(np.exp(terms - terms.max()).sum())
        if log_chance + 1e-13 * n <= -cost:
            high = width
        else:
            low = width
    return high


@lru_cache(maxsize=1)
def _log_factorials(n: int) -> Floats:
    return np.array([math.lgamma(k + 1) for k in range(n + 1)])
