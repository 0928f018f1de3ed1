"""Claims that hold however often a growing sample is looked at, and their three verdicts.

Every limit is an end of an interval that holds at all sizes at once. Both ends hold together, so
the far one can show, at no further cost, that a requirement is not met. A tie may be decided either
way, so the near end counts it as wrong, and the far end, from the `lenient` counts, as right.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from certboost._certificate.claim import Claim, Requirement
from certboost._certificate.claims.kind import Kind
from certboost._certificate.shares import Counts, Level, Share

# The metrics that rest on nothing but plain shares of rows.
METRICS = ("recall", "specificity", "precision", "npv", "f1", "balanced_error")

_MOST_GROWTH = 1e6
_HALVINGS = 10


def intervals(kind: Kind, counts: Counts, lenient: Counts, level: Level) -> Iterator[Claim]:
    """The kind's claims, each with its `other_end`."""
    far = kind.claims(lenient, replace(level, anytime="far"))
    for claim, other in zip(kind.claims(counts, level), far, strict=True):
        yield replace(claim, other_end=other.bound)


def verdict(claim: Claim, value: float) -> bool | None:
    """Whether `value` is certified. With two ends, it is None while `value` lies between them."""
    sign = 1 if claim.side == "upper" else -1
    if sign * claim.bound <= sign * value:
        return True
    return False if claim.other_end is None or sign * claim.other_end > sign * value else None


def more_rows(
    requirement: Requirement, kind: Kind, counts: Counts, lenient: Counts, level: Level, n_rows: int
) -> int | None:
    """About how many more rows would decide it, if their shares were these. None if too many."""
    observed = next(kind.claims(counts, level)).observed
    if observed is None:
        return None
    sign = 1 if requirement.side == "upper" else -1
    looks_met = sign * observed <= sign * requirement.value
    if not looks_met:
        counts, level = lenient, replace(level, anytime="far")

    def decides(growth: float) -> bool:
        shares = {
            key: Share(round(share.count * growth), round(share.n * growth))
            for key, share in counts.shares.items()
        }
        end = next(kind.claims(replace(counts, shares=shares), level)).bound
        return (sign * end <= sign * requirement.value) == looks_met

    low, high = 1.0, _MOST_GROWTH
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if decides(middle) else (middle, high)
    if high == _MOST_GROWTH:
        return None
    more = math.ceil(n_rows * (high - 1))
    step = 10 ** max(len(str(more)) - 2, 0)
    return int(math.ceil(more / step) * step)
