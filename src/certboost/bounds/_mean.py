"""Confidence limits for the mean of losses in [0, 1], rounded against the claim.

Pairs of a loss z and a weight v, both in [0, 1], are independent draws, and the mean is
E[vz]/E[v]. For a mean m with the odds r = m/(1 - m), staking a share b of a fortune on each row
multiplies it by 1 + b v ((1 - z) r - z), which is fair if m is true. The upper limit is the least m
at which the best stake in hindsight gains `nats(delta, price)`. The proof is in docs/bounds.md.

For any stake, the log of the fortune is convex and rising in ln r. So every step of Newton's method
ends on the safe side, however roughly the stake was found. Nothing is validated here.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from certboost._base.arrays import Floats
from certboost.bounds._binomial import nats, round_up

# A power of two, so that scaling to the grid is exact.
GRID_STEPS = 2**16

_ULP = float(np.finfo(np.float64).eps)
_MAX_STEPS = 100
_MAX_LOG_ODDS = 200.0
# Staking everything would lose everything on a loss of 1.
_MAX_STAKE = 1 - 1e-13


def mean_upper(
    losses: ArrayLike,
    counts: ArrayLike,
    delta: float,
    price: float = 0.0,
    *,
    weights: ArrayLike = 1.0,
) -> float:
    """The upper limit from `counts[i]` rows with the loss `losses[i]` and the weight `weights[i]`.

    The three broadcast, so `counts=1` takes the rows one by one. With no weight at all it is 1.
    """
    bad, good, rows = _sides(losses, counts, weights)
    return float(round_up(1 / (1 + math.exp(-_log_odds(bad, good, rows, nats(delta, price))))))


def mean_lower(
    losses: ArrayLike,
    counts: ArrayLike,
    delta: float,
    price: float = 0.0,
    *,
    weights: ArrayLike = 1.0,
) -> float:
    """The lower limit, from the arguments of `mean_upper`. With no weight at all it is 0."""
    bad, good, rows = _sides(losses, counts, weights)
    return (1 - 8 * _ULP) / (1 + math.exp(_log_odds(good, bad, rows, nats(delta, price))))


def round_to_grid(losses: ArrayLike, *, up: bool) -> Floats:
    """Losses on a fixed grid, whose counts add up over parts. Round `up` for an upper limit."""
    steps = np.asarray(losses, dtype=np.float64) * GRID_STEPS
    return np.asarray((np.ceil(steps) if up else np.floor(steps)) / GRID_STEPS)


def _sides(
    losses: ArrayLike, counts: ArrayLike, weights: ArrayLike
) -> tuple[Floats, Floats, Floats]:
    """vz, v(1 - z) and the counts, without the rows that count for nothing."""
    z, rows, v = np.broadcast_arrays(*(np.asarray(a, float) for a in (losses, counts, weights)))
    kept = (rows > 0) & (v > 0)
    z, v = z[kept], v[kept]
    return v * z, v * (1 - z), rows[kept]


def _log_odds(bad: Floats, good: Floats, rows: Floats, cost: float) -> float:
    """The ln r at which the log of the best fortune reaches `cost`, rounded up."""
    if not good.any():
        return math.inf
    log_odds, stake = _first_guess(bad, good, rows, cost), 0.5
    for _ in range(_MAX_STEPS):
        log_odds = min(log_odds, _MAX_LOG_ODDS)
        prizes = good * math.exp(log_odds)
        gains = prizes - bad
        stake = _best_stake(gains, rows, stake)
        staked = stake * gains
        logs, pull = np.log1p(staked), stake * rows / (1 + staked)
        slope = _total(pull, prizes)
        rounding = 32 * _ULP * (slope + _total(pull, bad) + _total(rows, np.abs(logs)))
        step = (cost + rounding - _total(rows, logs)) / slope if slope > 0 else math.inf
        if step > 0 and log_odds == _MAX_LOG_ODDS:
            return math.inf
        log_odds += step
        if abs(step) <= 1e-8:
            break
    return log_odds + 16 * _ULP * (1 + abs(log_odds)) if log_odds < _MAX_LOG_ODDS else math.inf


def _first_guess(bad: Floats, good: Floats, rows: Floats, cost: float) -> float:
    """Bernstein's approximation, which lies above the observed odds."""
    lost, won = _total(rows, bad), _total(rows, good)
    spread = _total(rows, np.square(good / won * lost - bad))
    return math.log(lost + math.sqrt(2 * cost * spread) + cost + 1e-12) - math.log(won)


def _best_stake(gains: Floats, rows: Floats, stake: float) -> float:
    """Newton's method from `stake`, on a concave function, kept inside a bracket."""
    low, high = 0.0, _MAX_STAKE
    if _total(rows, gains / (1 + high * gains)) >= 0:
        return high
    for _ in range(_MAX_STEPS):
        returns = gains / (1 + stake * gains)
        slope, bend = _total(rows, returns), _total(rows, returns * returns)
        if slope * slope <= 1e-12 * bend:
            break
        low, high = (stake, high) if slope > 0 else (low, stake)
        stake += slope / bend
        if not low < stake < high:
            stake = (low + high) / 2
    return stake


def _total(factors: Floats, terms: Floats) -> float:
    # NumPy sums in pairs, so the rounding is small, and unlike BLAS's the same on every machine.
    return float((factors * terms).sum())
