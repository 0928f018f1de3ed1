"""Judge a claim that rests on a vote's training margins, by the theorem that it cites."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from certboost._base.errors import InputError, Refused
from certboost._calculators.list_claims import ListClaim
from certboost._certificate.rounding import decimal_up
from certboost.bounds._catalogue import ON_MARGINS, ON_MOMENTS, vote_bounds
from certboost.bounds._evidence import Evidence, Votes
from certboost.bounds._result import Bound
from certboost.bounds._sample import Sample
from certboost.bounds._theorems import THEOREMS

# Counts are exact as floats up to here.
_MAX_ROWS = 10**15


@dataclass(frozen=True)
class VoteClaim(ListClaim):
    """Only a count of the margins is known, so they are taken to be as low as it allows."""

    theorem: str
    weights: ArrayLike | None

    def __post_init__(self) -> None:
        if self.n > _MAX_ROWS:
            raise InputError(f"n must be at most 10^15 for a theorem on votes; got {self.n:,}.")
        if self.theorem in ON_MOMENTS:
            raise InputError(
                f"The {self.theorem} bound rests on the margins' moments, and not on a count. "
                f"Pass every margin to certboost.bounds.{self.theorem}."
            )
        if self.weights is None and self.theorem not in ON_MARGINS:
            raise InputError(f"The {self.theorem} bound pays for the vote's weights. Give them.")

    def obstacles(self) -> list[str]:
        found = {
            "This theorem bounds the error, and not P(yF ≤ θ).": self.about == "margin",
            "Margins at or below a negative threshold leave out some errors, so they bound no "
            "error. Count at a θ ≥ 0.": self.theta < 0,
            "This theorem needs margins in [-1, 1], and a θ below 1. Divide y·f by the sum of the "
            "vote's weights.": self.theta >= 1,
        }
        if reasons := [reason for reason, applies in found.items() if applies]:
            return reasons
        return [str(self._outcome)] if isinstance(self._outcome, Refused) else []

    def valid_bound(self) -> float:
        assert isinstance(self._outcome, Bound)
        return self._outcome.value

    def errors(self) -> tuple[str, ...]:
        if self.about == "margin" or not 0 <= self.theta < 1:
            return ()
        picked = self.theorem == "rademacher" and self.evidence.thresholds != 1
        if picked and self._stands_on(replace(self.evidence, thresholds=1)):
            return ("threshold-selection",)
        found = {
            "threshold-selection": picked,
            "class-complexity": self.evidence.rows != "unknown",
            "training-margins": self.evidence.rows == "training"
            and self.claimed < self.unpaid_bound,
        }
        return tuple(error for error, applies in found.items() if applies)

    def remarks(self, supported: bool) -> list[str]:
        if self.claimed >= 1:
            return super().remarks(supported)
        if supported:
            return []
        remarks = [
            "Only the count is known, so its margins were taken as -1, and the rest as just above "
            f"θ. With every margin, certboost.bounds.{self.theorem} may give less."
        ]
        if self.valid_bound() >= 1:
            remarks.append("The bound is vacuous: there are too few rows for this class and θ.")
        if self.claimed < self.unpaid_bound:
            remarks.append(
                "The claim reads the sample as if it were the population: even a predictor fixed "
                f"in advance would get only {decimal_up(self.unpaid_bound, 5)} from this count."
            )
        return remarks

    def checklist(self, has_bound: bool) -> dict[str, str]:
        theorem, votes = THEOREMS[self.theorem], self.evidence.predictors
        entries = super().checklist(has_bound)
        if isinstance(votes, Votes):
            entries["predictors"] = f"every vote of {votes.describe()}"
        if self.theorem != "rademacher":
            entries["threshold"] = "any, since this theorem holds for all at once"
        if has_bound:
            entries["complexity"] = theorem.complexity
        return entries | {"theorem": f"{theorem.name} ({theorem.source})"}

    @cached_property
    def _outcome(self) -> Bound | Refused:
        return self._apply(self.evidence)

    def _apply(self, evidence: Evidence) -> Bound | Refused:
        weights = np.asarray([] if self.weights is None else self.weights)
        # A lone voter's margin is 1 wherever it is not -1.
        above = 1.0 if weights.size == 1 else np.nextafter(self.theta, 1)
        rows = np.array([self.count, self.n - self.count], np.float64)
        lowest = Sample(np.array([-1.0, above])[rows > 0], rows[rows > 0])
        named = vote_bounds(lowest, self.count, weights, evidence, distinct=False, theta=above)
        try:
            return named[self.theorem](delta=self.delta)
        except Refused as refusal:
            return refusal

    def _stands_on(self, evidence: Evidence) -> bool:
        outcome = self._apply(evidence)
        return isinstance(outcome, Bound) and self.claimed >= outcome.value
