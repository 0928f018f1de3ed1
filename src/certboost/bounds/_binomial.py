"""Confidence limits for a share, rounded against the claim, in constant time at any size.

Each limit fails with probability at most delta * exp(-price). So `price` is the cost of a
selection in nats, such as ln(M J), and a tiny level is never formed. Arguments broadcast, and
scalars give a float. Nothing is validated here.

All limits are found in the variable w = ln((1 - q)/(1 - p)), where q is the observed share and p
the limit. In it, n kl(q, p) is a convex function D(w) that loses no digits, and

    P(Binomial(n, p) <= count) = P(Binomial(n, q) = count) (n - count) ∫_w^∞ exp(-D(v)) dv.

The log of that tail is concave, so Newton's method closes in from the safe side.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from certboost._base.arrays import Floats

_ULP = float(np.finfo(np.float64).eps)
_TINY = 1e-200
_MAX_STEPS = 100
_AT_ONCE = 1024
# The integrand is followed until it has fallen by this many nats.
_REACH = 40.0
# Covers the error of the quadrature and of the Stirling terms, in nats.
_SLACK = 4e-13


def binomial_upper(count: ArrayLike, n: ArrayLike, delta: float, price: ArrayLike = 0.0) -> Any:
    """The exact (Clopper-Pearson) upper limit for `count` of `n`. It is 1 if count >= n."""
    count, n, cost = _broadcast(count, n, nats(delta, price))
    return _upper(count, n - count, _binomial_root(count, n - count, cost))


def binomial_lower(count: ArrayLike, n: ArrayLike, delta: float, price: ArrayLike = 0.0) -> Any:
    """The exact lower limit for `count` of `n`. It is 0 if count is 0."""
    count, n, cost = _broadcast(count, n, nats(delta, price))
    return _lower(count, n - count, _binomial_root(n - count, count, cost))


def kl_upper(share: ArrayLike, n: ArrayLike, delta: float, price: ArrayLike = 0.0) -> Any:
    """Chernoff's upper limit from `share`, the mean of `n` independent values in [0, 1]."""
    share, n, cost = _broadcast(share, n, nats(delta, price))
    hits, misses = share * n, (1 - share) * n
    return _upper(hits, misses, _divergence_root(hits, misses, cost))


def kl_lower(share: ArrayLike, n: ArrayLike, delta: float, price: ArrayLike = 0.0) -> Any:
    """Chernoff's lower limit from `share`, the mean of `n` independent values in [0, 1]."""
    share, n, cost = _broadcast(share, n, nats(delta, price))
    hits, misses = share * n, (1 - share) * n
    return _lower(hits, misses, _divergence_root(misses, hits, cost))


def hoeffding_upper(share: ArrayLike, n: ArrayLike, delta: float, price: ArrayLike = 0.0) -> Any:
    """Hoeffding's upper limit: share + sqrt((ln(1/delta) + price) / 2n)."""
    share, n, cost = _broadcast(share, n, nats(delta, price))
    return round_up(np.where(n > 0, share + np.sqrt(cost / (2 * np.maximum(n, 1))), 1.0))


def binomial_log_tail(count: ArrayLike, n: ArrayLike, p: ArrayLike) -> Any:
    """ln P(Binomial(n, p) <= count) for 0 < p < 1, rounded up. Its exponential is a p-value."""
    count, n, p = _broadcast(count, n, p)
    tail = np.where(count >= n, 0.0, n * np.log1p(-p))
    inner = (count > 0) & (count < n)
    hits, misses = count[inner], (n - count)[inner]
    w = -np.log1p(-p[inner]) - np.log1p(hits / misses)
    w -= 8 * _ULP * (np.abs(w) + np.log1p(hits / misses))
    # Far below the mean, the tail is 1 to every digit.
    certain = (w < 0) & (_divergence(np.minimum(w, 0), hits, misses) > _REACH)
    tail[inner] = np.where(certain, 0.0, _log_tail(np.where(certain, 0.0, w), hits, misses)[0])
    return _plain(np.minimum(tail * (1 - 8 * _ULP) + _SLACK, 0.0))


def nats(delta: float, price: ArrayLike = 0.0) -> Any:
    """ln(1/delta) + price, rounded up."""
    return (np.asarray(price, dtype=np.float64) - np.log(delta)) * (1 + 4 * _ULP)


def round_up(bound: ArrayLike) -> Any:
    """Cover the rounding of a few operations, and clip at 1."""
    return _plain(np.minimum(np.asarray(bound) * (1 + 8 * _ULP), 1.0))


def stirling_correction(hits: Floats, misses: Floats) -> Floats:
    """ln C(hits + misses, hits) less Stirling's approximation, for whole numbers from 1."""
    return _stirling_error(hits + misses) - _stirling_error(hits) - _stirling_error(misses)


def _broadcast(*values: ArrayLike) -> tuple[Floats, ...]:
    return tuple(np.broadcast_arrays(*(np.asarray(value, dtype=np.float64) for value in values)))


def _plain(values: Any) -> Any:
    return float(values) if np.ndim(values) == 0 else values


def _upper(hits: Floats, misses: Floats, w: Floats) -> Any:
    n = np.maximum(hits + misses, _TINY)
    # The second term is negative when delta > 1/2, and the sum can then cancel.
    limit = (hits * (1 + 8 * _ULP) - misses * np.expm1(-w)) / n
    return round_up(np.where(misses > 0, limit, 1.0))


def _lower(hits: Floats, misses: Floats, w: Floats) -> Any:
    limit = hits / np.maximum(hits + misses, _TINY) * np.exp(-w) * (1 - 8 * _ULP)
    return _plain(np.where(hits > 0, np.minimum(limit, 1.0), 0.0))


def _divergence(w: Floats, hits: Floats, misses: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return misses * w - hits * np.log1p(np.maximum(-misses / hits * np.expm1(-w), -1.0))


def _divergence_root(hits: Floats, misses: Floats, cost: Floats) -> Floats:
    """The w > 0 at which the divergence reaches `cost`, rounded up."""
    hits, misses = np.maximum(hits, _TINY), np.where(misses > 0, misses, 1.0)
    share = hits / (hits + misses)
    cost = np.maximum(cost, 1e-26 * hits)  # Any less would drown in rounding.
    w = np.sqrt(2 * cost * share / misses) + cost / misses
    for _ in range(_MAX_STEPS):
        gap = -misses * np.expm1(-w)
        step = (_divergence(w, hits, misses) - cost) * (hits + gap) / (gap * (hits + misses))
        w = w - step
        if np.all(np.abs(step) <= 1e-9 * w + 16 * _ULP * share):
            break
    return np.asarray(w + 16 * _ULP * (w + share))


def _binomial_root(hits: Floats, misses: Floats, cost: Floats) -> Floats:
    """The w at which the log of the binomial tail falls to -cost, rounded up."""
    w = np.array(cost / np.maximum(misses, 1.0))  # Exact when there are no hits.
    inner = (hits > 0) & (misses > 0)
    hits, misses, cost = hits[inner], misses[inner], cost[inner] + _SLACK
    roots = _divergence_root(hits, misses, cost)
    share = hits / (hits + misses)
    moving = np.arange(len(roots))
    for _ in range(_MAX_STEPS):
        if not len(moving):
            break
        tail, run = _log_tail(roots[moving], hits[moving], misses[moving])
        excess = tail + cost[moving]
        roots[moving] += excess * run
        unsettled = np.abs(excess) > 1e-8 * np.minimum(cost[moving], 1.0) + _SLACK / 4
        noise = 16 * _ULP * (np.abs(roots[moving]) + share[moving])
        moving = moving[unsettled & (np.abs(excess * run) > noise)]
    w[inner] = roots + 16 * _ULP * share
    return np.asarray(w + 16 * _ULP * np.abs(w))


def _log_tail(w: Floats, hits: Floats, misses: Floats) -> tuple[Floats, Floats]:
    """The log of the binomial tail, and how far w must move for it to fall by one nat."""
    nodes, weights = _quadrature()
    start = _divergence(w, hits, misses)
    width = _divergence_root(hits, misses, np.where(w > 0, start, 0.0) + _REACH) - w
    run = np.empty(len(w))
    for first in range(0, len(w), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        fall = _divergence(w[part] + width[part] * nodes, hits[part], misses[part]) - start[part]
        run[part] = width[part] * (weights * np.exp(-fall)).sum(axis=0)
    n = hits + misses
    peak = stirling_correction(hits, misses)
    return peak + np.log(run * np.sqrt(n * misses / (2 * np.pi * hits))) - start, run


@cache
def _quadrature() -> tuple[Floats, Floats]:
    """Gauss-Legendre columns on [0, 1], in panels that are narrow where the integrand is large."""
    nodes, weights = np.polynomial.legendre.leggauss(20)
    edges = np.array([[0.0], [0.08], [0.25], [0.55], [1.0]])
    half = np.diff(edges, axis=0) / 2
    return (edges[:-1] + half * (nodes + 1)).reshape(-1, 1), (half * weights).reshape(-1, 1)


def _stirling_error(k: Floats) -> Floats:
    """ln k! less Stirling's approximation, for whole k >= 1."""
    small = np.arange(1.0, 17.0)
    table = np.log(np.cumprod(small) / small**small * np.exp(small) / np.sqrt(2 * np.pi * small))
    x = 1 / (k * k)
    series = (1 / 12 - x * (1 / 360 - x * (1 / 1260 - x * (1 / 1680 - x / 1188)))) / k
    return np.where(k <= 16, table[np.minimum(k, 16).astype(np.intp) - 1], series)
