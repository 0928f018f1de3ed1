"""What claims count, and the limits on it. Counts of separate parts of the rows add up."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._certificate.claim import Claim, Side
from certboost.bounds._anytime import anytime_lower, anytime_upper
from certboost.bounds._binomial import binomial_lower, binomial_upper, kl_lower, kl_upper
from certboost.bounds._mean import mean_lower, mean_upper

ULP = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Level:
    """A limit at this level fails with a chance of at most `delta` times exp(-`nats`).

    `threshold_price` pays for a chosen decision threshold, which some claims do not depend on. With
    `anytime`, a limit is the near or the far end of an interval that holds at every sample size.
    """

    delta: float
    price: float = 0.0
    threshold_price: float = 0.0
    rules: int = 2
    anytime: Literal["near", "far"] | None = None

    @property
    def nats(self) -> float:
        return self.price + self.threshold_price

    def among(self, n_claims: float) -> Self:
        """The level of each of several claims that share this one."""
        return replace(self, delta=self.delta / n_claims)

    def paying_for(self, n_choices: float) -> Self:
        return replace(self, price=self.price + math.log(n_choices))

    def at_any_threshold(self) -> Self:
        return replace(self, threshold_price=0.0)


@dataclass(frozen=True)
class Share:
    """`count` of `n` independent rows."""

    count: int
    n: int

    def __add__(self, other: "Share") -> "Share":
        return Share(self.count + other.count, self.n + other.n)

    @property
    def observed(self) -> float | None:
        return self.count / self.n if self.n else None

    def limit(self, side: Side, level: Level) -> float:
        return _share_limit(self, side, level)


@lru_cache(maxsize=4096)
def _share_limit(share: Share, side: Side, level: Level) -> float:
    """Picking the winner and issuing its certificate ask for the same limits."""
    bound = binomial_upper if side == "upper" else binomial_lower
    if level.anytime:
        bound = anytime_upper if (side == "upper") == (level.anytime == "near") else anytime_lower
    return float(bound(share.count, share.n, level.delta, level.nats))


@dataclass(frozen=True, eq=False)
class Mean:
    """The mean of independent losses in [0, 1]: `repeats[i]` rows or groups lose `losses[i]`.

    `total` is their weighted sum, before any rounding of the losses.
    """

    losses: Floats
    repeats: Ints
    total: float
    weights: Floats | float = 1.0
    count = None

    @classmethod
    def of(cls, losses: Floats, total: float) -> "Mean":
        return cls(*np.unique(losses, return_counts=True), total)

    def __add__(self, other: "Mean") -> "Mean":
        if np.ndim(self.weights):
            raise ValueError("weighted rows are counted in one part")
        losses, which = np.unique(np.append(self.losses, other.losses), return_inverse=True)
        repeats = np.bincount(which, np.append(self.repeats, other.repeats), len(losses))
        return Mean(losses, repeats.astype(np.int64), self.total + other.total)

    @property
    def n(self) -> int:
        return int(self.repeats.sum())

    @property
    def observed(self) -> float | None:
        weight = float(np.sum(self.repeats * self.weights))
        return min(self.total / weight, 1.0) if weight else None

    def limit(self, side: Side, level: Level) -> float:
        if level.rules == 1:
            # A sum of n shares is off by at most n rounding errors.
            slack = (self.n + 2) * (ULP if side == "upper" else -ULP)
            mean = min((self.observed or 0.0) * (1 + slack), 1.0)
            chernoff = kl_upper if side == "upper" else kl_lower
            return float(chernoff(mean, self.n, level.delta, level.nats))
        bound = mean_upper if side == "upper" else mean_lower
        return bound(self.losses, self.repeats, level.delta, level.nats, weights=self.weights)


Counted: TypeAlias = Share | Mean


@dataclass(frozen=True, eq=False)
class Counts:
    """All that one kind of claim counted. `fixed` is what it knew of the rows besides."""

    shares: Mapping[Any, Any]
    fixed: Any = None

    def __getitem__(self, key: Hashable) -> Any:
        return self.shares[key]

    def __add__(self, other: "Counts") -> "Counts":
        if (self.shares.keys(), self.fixed) != (other.shares.keys(), other.fixed):
            raise ValueError("counts add up only at thresholds and cut-offs fixed in advance")
        return replace(self, shares={key: self[key] + other[key] for key in self.shares})


def certifies(share: Counted, side: Side, value: float, level: Level) -> bool:
    """Whether the limit reaches `value`. It is not worked out where the observed share does not."""
    sign = 1 if side == "upper" else -1
    if share.observed is None or sign * share.observed > sign * value:
        return False
    return sign * share.limit(side, level) <= sign * value


def claim_of(kind: str, side: Side, share: Counted, level: Level, **details: Any) -> Claim:
    """The claim that `share` supports at `level`. `details` are other fields of `Claim`."""
    if "bound" not in details:
        details["bound"] = share.limit(side, level)
    seen: dict[str, Any] = {"count": share.count, "n": share.n, "observed": share.observed}
    return Claim(kind=kind, side=side, delta=level.delta, **seen | details)
