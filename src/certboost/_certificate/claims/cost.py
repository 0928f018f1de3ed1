"""The mean cost of a row, where misclassifying a row costs what its true class does."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from certboost._base.errors import InputError
from certboost._certificate.claim import Claim, Label, Side
from certboost._certificate.claims.kind import Kind, Refusals, Words
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import ULP, Counts, Level, claim_of
from certboost._certificate.terms import Terms


@dataclass(frozen=True)
class Cost(Kind):
    costs: tuple[tuple[Label, float], ...]

    names: ClassVar[Mapping[str, Side]] = {"cost": "upper"}
    is_metric = by_slice = True

    @classmethod
    def asked(cls, terms: Terms) -> Sequence[Kind]:
        if "cost" in terms.wanted and not terms.costs:
            raise InputError("The metric 'cost' needs costs (--cost), such as {'fraud': 10}.")
        return [cls(terms.costs)] if terms.costs else []

    @property
    def largest(self) -> float:
        """A class that is not named costs 1, and one may turn up in use."""
        return max(1.0, *dict(self.costs).values())

    def of(self, label: Label) -> float:
        return dict(self.costs).get(label, 1.0)

    def refusals(self, design: Design) -> Refusals:
        reason = "In a fit, costs choose a threshold, and no theorem covers abstaining around it."
        return {"max_answer_error": reason} if design.sealed else {}

    def count(self, outcomes: Outcomes) -> Counts:
        by_class = np.array([*map(self.of, outcomes.classes), 1.0]) / self.largest
        return Counts({"cost": outcomes.mean(by_class[outcomes.y] * outcomes.wrong)})

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        mean, most = counts["cost"], self.largest
        bound = min(mean.limit("upper", level) * (1 + 4 * ULP), 1.0) * most
        observed = None if mean.observed is None else mean.observed * most
        yield claim_of("cost", "upper", mean, level, bound=bound, observed=observed, ceiling=most)

    def notes(self, counts: Counts) -> Sequence[str]:
        listed = ", ".join(f"{cost:g} in class {label!r}" for label, cost in self.costs)
        return [f"A misclassified row costs {listed}, and 1 in any other."]

    @staticmethod
    def words(claim: Claim) -> Words:
        return Words("Mean cost of a row", is_share=False)
