"""The claims where the positives' share in use is not the sample's.

Such a sample tells only the error within each class. Every figure is a monotone function of those
two and of the prevalence, so two limits give them all, and a range is worst at one of its ends.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from certboost._certificate.claim import Claim, Label, Side
from certboost._certificate.claims.cost import Cost
from certboost._certificate.claims.kind import Kind, Need, Refusals
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import ULP, Counts, Level
from certboost._certificate.terms import Terms

_UPPER = ("error", "balanced_error", "cost", "class_error")
_OF_POSITIVES = ("recall", "specificity", "precision", "npv", "f1")
_NO_THEOREM = "A sample with another prevalence tells only the error within each class."


@dataclass(frozen=True)
class Prevalence(Kind):
    ends: tuple[float, ...]
    wanted: tuple[str, ...]
    costs: tuple[tuple[Label, float], ...]
    per_class: bool

    title = "A claim at another prevalence"
    needs = frozenset[Need]({"positive", "two classes"})

    @classmethod
    def join(cls, terms: Terms, earlier: Sequence[Kind]) -> Sequence[Kind]:
        if not terms.prevalence:
            return earlier
        derived = {*_UPPER, *_OF_POSITIVES}
        others = [kind for kind in earlier if not kind.names.keys() & derived]
        wanted = ("error", *(name for name in terms.wanted if name in derived))
        return [cls(terms.prevalence, wanted, terms.costs, terms.per_class), *others]

    def refusals(self, design: Design) -> Refusals:
        others = "groups weights by against max_answer_error margin_thresholds min_precision brier"
        return dict.fromkeys(others.split(), _NO_THEOREM)

    def count(self, outcomes: Outcomes) -> Counts:
        k = outcomes.positive
        misses = outcomes.share(outcomes.wrong, outcomes.y == k)
        alarms = outcomes.share(outcomes.wrong, outcomes.y != k)
        labels = outcomes.classes[k], outcomes.classes[1 - k]
        return Counts({"misses": misses, "alarms": alarms}, labels)

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        misses, alarms, (positive, negative) = counts["misses"], counts["alarms"], counts.fixed
        limits = [share.limit("upper", level.paying_for(2)) for share in (misses, alarms)]
        costs = [dict(self.costs).get(label, 1.0) for label in (positive, negative)]
        # The kind and label of each claim, and the figure that it is.
        listed = [(name, positive if name in _OF_POSITIVES else None, name) for name in self.wanted]
        if self.per_class:
            listed += [("class_error", positive, "misses"), ("class_error", negative, "alarms")]
            listed += [("precision", positive, "precision"), ("precision", negative, "npv")]
        listed = list(dict.fromkeys(listed))
        shares = {"recall": misses, "misses": misses, "specificity": alarms, "alarms": alarms}
        for kind, label, figure in listed:
            side: Side = "upper" if kind in _UPPER else "lower"
            ceiling = max(1.0, *costs) if kind == "cost" else 1.0
            at = {p: _figures(p, *limits, *costs)[figure] or 0.0 for p in self.ends}
            worst = (max if side == "upper" else min)(at, key=at.__getitem__)
            bound = min(at[worst] * (1 + (8 if side == "upper" else -8) * ULP), ceiling)
            observed = None
            if misses.n and alarms.n:
                observed = _figures(worst, misses.observed, alarms.observed, *costs)[figure]
            yield Claim(
                kind=kind,
                label=label,
                side=side,
                bound=bound,
                count=None,
                n=shares.get(figure, misses + alarms).n,
                observed=observed,
                delta=level.delta / len(listed),
                ceiling=ceiling,
            )

    def notes(self, counts: Counts) -> Sequence[str]:
        return Cost(self.costs).notes(counts) if self.costs else ()

    def assumptions(self, counts: Counts, design: Design) -> Sequence[str]:
        span = " to ".join(f"{100 * end:.10g}%" for end in self.ends)
        return [f"In use, {span} of the rows are of class {counts.fixed[0]!r}."]


def _figures(p: float, a: float, b: float, *costs: float) -> dict[str, float | None]:
    """Every figure at the prevalence p, if the positives' error is a and the negatives' b."""
    caught, missed, alarms, cleared = p * (1 - a), p * a, (1 - p) * b, (1 - p) * (1 - b)
    return {
        "error": missed + alarms,
        "cost": costs[0] * missed + costs[1] * alarms,
        "balanced_error": (a + b) / 2,
        "misses": a,
        "alarms": b,
        "recall": 1 - a,
        "specificity": 1 - b,
        "precision": caught / (caught + alarms) if caught + alarms else None,
        "npv": cleared / (cleared + missed) if cleared + missed else None,
        "f1": 2 * caught / (2 * caught + missed + alarms),
    }
