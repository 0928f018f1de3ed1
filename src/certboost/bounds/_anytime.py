"""Confidence limits for a share that hold at every size of a growing sample at once.

With probability 1 - delta * exp(-price), the true share m satisfies, at every n,

    (n + 1) C(n, count) m^count (1 - m)^(n - count) > delta * exp(-price).

That is Chernoff's interval at a further price, and its two ends hold together. The proof is in
docs/bounds.md. Arguments broadcast, and scalars give a float. Nothing is validated here.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from certboost._base.arrays import Floats
from certboost.bounds._binomial import kl_lower, kl_upper, stirling_correction

_ULP = float(np.finfo(np.float64).eps)
# Covers the error of the Stirling terms, in nats.
_SLACK = 1e-12


def anytime_upper(count: ArrayLike, n: ArrayLike, delta: float, price: ArrayLike = 0.0) -> Any:
    """The upper end for `count` of `n`. It is 1 if count is n."""
    share, looking = _share_and_price(count, n)
    return kl_upper(np.minimum(share * (1 + _ULP), 1.0), n, delta, looking + np.asarray(price))


def anytime_lower(count: ArrayLike, n: ArrayLike, delta: float, price: ArrayLike = 0.0) -> Any:
    """The lower end for `count` of `n`. It is 0 if count is 0."""
    share, looking = _share_and_price(count, n)
    return kl_lower(share * (1 - _ULP), n, delta, looking + np.asarray(price))


def _share_and_price(count: ArrayLike, n: ArrayLike) -> tuple[Floats, Floats]:
    """The observed share q, and the price of looking: ln((n + 1) P(Binomial(n, q) = count))."""
    count, n = np.asarray(count, dtype=np.float64), np.asarray(n, dtype=np.float64)
    hits, misses = np.maximum(count, 1.0), np.maximum(n - count, 1.0)
    peak = stirling_correction(hits, misses) + np.log((1 / hits + 1 / misses) / (2 * np.pi)) / 2
    looking = np.log1p(n) + np.where((count > 0) & (count < n), peak, 0.0) + _SLACK
    return count / np.maximum(n, 1.0), looking
