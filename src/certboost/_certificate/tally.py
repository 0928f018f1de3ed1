"""Count all that the claims are about. Tallies of separate parts of the rows add up."""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._certificate.anytime import intervals
from certboost._certificate.claim import Claim, Label
from certboost._certificate.claims import kinds_of
from certboost._certificate.claims.kind import Kind
from certboost._certificate.claims.targets import Targets
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import Counted, Counts, Level
from certboost._certificate.terms import Terms


@dataclass(frozen=True, eq=False)
class Tally:
    """Each kind's counts, and what every certificate shows of its rows.

    `class_shares` and `n_labelled` begin with the classes that the model lacks. With a target,
    `threshold` was picked among `thresholds`; or none meets it, and `shortfall` says why. With
    `anytime`, `lenient` has the counts again, with every tie decided rightly.
    """

    counts: dict[Kind, Counts]
    classes: tuple[Label, ...]
    positive: int
    error: Counted
    n_errors: int
    class_shares: Floats
    n_labelled: Ints
    n_predicted: Ints
    n_capped: int
    thresholds: tuple[float, ...] = ()
    threshold: float | None = None
    shortfall: str | None = None
    lenient: dict[Kind, Counts] = field(default_factory=dict)

    def __add__(self, other: "Tally") -> "Tally":
        """The tally of both parts. No group may have rows in both."""
        sums = {
            name: operator.add(getattr(self, name), getattr(other, name))
            for name in (
                "error",
                "n_errors",
                "class_shares",
                "n_labelled",
                "n_predicted",
                "n_capped",
            )
        }
        counts = {kind: own + other.counts[kind] for kind, own in self.counts.items()}
        lenient = {kind: own + other.lenient[kind] for kind, own in self.lenient.items()}
        return replace(self, counts=counts, lenient=lenient, **sums)

    def claims(self, terms: Terms, design: Design, price: float = 0.0) -> Iterator[Claim]:
        """Every claim, worked out as it is asked for. `price` adds to that of `terms`."""
        level = level_of(terms, design, len(self.thresholds), price)
        for kind, counts in self.counts.items():
            if terms.anytime:
                yield from intervals(kind, counts, self.lenient[kind], level)
            else:
                yield from kind.claims(counts, level)


def level_of(terms: Terms, design: Design, n_thresholds: int = 0, price: float = 0.0) -> Level:
    """One part of δ. The parts are equal, and come from `terms` and never from the rows."""
    n_parts = sum(kind.n_parts for kind in kinds_of(terms))
    anytime: Literal["near"] | None = "near" if terms.anytime else None
    prices = terms.price + price, math.log(n_thresholds or 1)
    return Level(terms.delta / n_parts, *prices, design.rules, anytime)


def count(terms: Terms, design: Design, outcomes: Outcomes) -> Tally:
    kinds, threshold, shortfall = kinds_of(terms), None, None
    for targets in (kind for kind in kinds if isinstance(kind, Targets)):
        level = level_of(terms, design, len(outcomes.thresholds))
        if (threshold := targets.decide(outcomes, level)) is None:
            shortfall = targets.shortfall(outcomes, level)
        else:
            outcomes = outcomes.flagged_from(threshold)
    return Tally(
        {kind: kind.count(outcomes) for kind in kinds},
        outcomes.classes,
        outcomes.positive,
        outcomes.share(outcomes.wrong),
        int(np.count_nonzero(outcomes.wrong)),
        outcomes.class_shares(),
        np.bincount(outcomes.y + 1, minlength=len(outcomes.classes) + 1),
        np.bincount(outcomes.predicted + 1, minlength=len(outcomes.classes) + 1)[1:],
        0 if outcomes.weights is None else int(np.count_nonzero(outcomes.weights == 1)),
        outcomes.thresholds,
        threshold,
        shortfall,
        {kind: kind.count(outcomes.with_ties_right()) for kind in kinds if terms.anytime},
    )
