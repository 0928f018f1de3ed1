"""A decision threshold with a guarantee, picked among thresholds fixed without the counted rows.

Recall falls as the threshold rises. A false claim therefore needs one particular threshold to pass,
the lowest whose recall is short of the target, and so the search is free. That certifies the target
itself, not the limit at the threshold picked. Specificity is alike. Precision is not monotone, so
it pays for every threshold, as does each other claim that depends on the one picked.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from certboost._certificate.claim import Claim
from certboost._certificate.claims.kind import Kind, Need, Refusals
from certboost._certificate.claims.rates import rate
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.rounding import percent_down
from certboost._certificate.shares import Counted, Counts, Level, certifies, claim_of
from certboost._certificate.terms import Terms

_RATES = {"min_recall": "recall", "max_false_positive_rate": "specificity"}
_RATES |= {"min_precision": "precision"}


@dataclass(frozen=True)
class Targets(Kind):
    """`least` holds each rate with the least that it may be."""

    least: tuple[tuple[str, float], ...]

    title = "A threshold with a guarantee"
    needs = frozenset[Need]({"scores", "positive", "two classes"})

    @classmethod
    def asked(cls, terms: Terms) -> Sequence[Kind]:
        # In decimals, so that a false-positive rate of 0.07 meets a required specificity of 0.93.
        least = tuple(
            (_RATES[name], float(1 - Decimal(repr(value))) if name.startswith("max") else value)
            for name, value in terms.targets.items()
        )
        return [cls(least)] if least else []

    @property
    def n_parts(self) -> int:
        return len(self.least)

    def refusals(self, design: Design) -> Refusals:
        return {"max_answer_error": "No theorem covers abstaining around a chosen threshold."}

    def decide(self, outcomes: Outcomes, level: Level) -> float | None:
        """The lowest threshold that passes every test, or with a target for recall the highest."""
        for threshold in sorted(outcomes.thresholds, reverse="recall" in dict(self.least)):
            counts = self.count(outcomes.flagged_from(threshold))
            if all(_passes(name, least, counts[name], level) for name, least in self.least):
                return threshold
        return None

    def count(self, outcomes: Outcomes) -> Counts:
        shares = {name: rate(name, outcomes) for name, _ in self.least}
        return Counts(shares, outcomes.classes[outcomes.positive])

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        for name, least in self.least:
            claim = claim_of(name, "lower", counts[name], level, label=counts.fixed)
            yield claim if name == "precision" else replace(claim, bound=least)

    def shortfall(self, outcomes: Outcomes, level: Level) -> str:
        """Why no threshold passes, and what is within reach by limits that pay for them all."""
        tried = [self.count(outcomes.flagged_from(t)) for t in outcomes.thresholds]
        for name, least in self.least:
            n = max(counts[name].n for counts in tried)
            if name != "precision" and n < (needed := fewest_rows(least, level)):
                kind = "positive" if name == "recall" else "negative"
                unit = "rows" if outcomes.groups is None else "groups"
                return (
                    f"Even with no mistake, a {name} of {percent_down(least)} takes {needed:,} "
                    f"held-out {kind} {unit}, and there are {n:,}."
                )
        limits = [{name: c[name].limit("lower", level) for name, _ in self.least} for c in tried]
        nearest = max(limits, key=lambda at: min(at[name] / least for name, least in self.least))
        reach = " with ".join(f"a {name} of {percent_down(at)}" for name, at in nearest.items())
        return f"Within reach is {reach}."


def fewest_rows(least: float, level: Level) -> int:
    """The fewest rows, all of them right, that certify a rate of `least` by the free search."""
    return math.ceil((level.price - math.log(level.delta)) / -math.log(least))


def _passes(name: str, least: float, share: Counted, level: Level) -> bool:
    return certifies(
        share, "lower", least, level if name == "precision" else level.at_any_threshold()
    )
