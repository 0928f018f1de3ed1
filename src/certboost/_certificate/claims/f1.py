"""F1, which is 2q/(1 + q) for the share q of true positives among all but the true negatives."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from certboost._certificate.claim import Claim, Side
from certboost._certificate.claims.kind import Kind, Need, Refusals, Words
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import ULP, Counts, Level, claim_of


@dataclass(frozen=True)
class F1(Kind):
    names: ClassVar[Mapping[str, Side]] = {"f1": "lower"}
    is_metric = by_slice = True
    needs = frozenset[Need]({"positive"})

    def refusals(self, design: Design) -> Refusals:
        return {"groups": "It is no mean over groups. Ask for recall and precision instead."}

    def count(self, outcomes: Outcomes) -> Counts:
        k = outcomes.positive
        hits = outcomes.share(~outcomes.wrong, (outcomes.y == k) | outcomes.said(k))
        return Counts({"hits": hits}, outcomes.classes[k])

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        hits = counts["hits"]
        bound = _f1(hits.limit("lower", level)) * (1 - 4 * ULP)
        seen = {"count": None, "observed": None if hits.observed is None else _f1(hits.observed)}
        yield claim_of("f1", "lower", hits, level, label=counts.fixed, bound=bound, **seen)

    @staticmethod
    def words(claim: Claim) -> Words:
        return Words(f"F1 of {claim.label!r}")


def _f1(q: float) -> float:
    return 2 * q / (1 + q)
