"""Recall, specificity, precision and NPV. Given its denominator, each is a plain share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from certboost._certificate.claim import Claim, Side
from certboost._certificate.claims.kind import Kind, Need, Words
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import Counted, Counts, Level, claim_of
from certboost._certificate.terms import Terms

_SUBJECTS = {
    "recall": "Recall of",
    "specificity": "Specificity for",
    "precision": "Precision of",
    "npv": "Negative predictive value for",
}


@dataclass(frozen=True)
class Rate(Kind):
    name: str

    names: ClassVar[Mapping[str, Side]] = dict.fromkeys(_SUBJECTS, "lower")
    is_metric = by_slice = True
    needs = frozenset[Need]({"positive"})

    @classmethod
    def asked(cls, terms: Terms) -> Sequence[Kind]:
        return [cls(name) for name in cls.names if name in terms.wanted]

    def count(self, outcomes: Outcomes) -> Counts:
        return Counts({self.name: rate(self.name, outcomes)}, outcomes.classes[outcomes.positive])

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        yield claim_of(self.name, "lower", counts[self.name], level, label=counts.fixed)

    @staticmethod
    def words(claim: Claim) -> Words:
        return Words(f"{_SUBJECTS[claim.kind]} {claim.label!r}")


def rate(name: str, outcomes: Outcomes) -> Counted:
    """The positive class stands against all others."""
    k = outcomes.positive
    is_positive = outcomes.y == k
    if name == "recall":
        return outcomes.share(outcomes.said(k), is_positive)
    if name == "specificity":
        return outcomes.share(outcomes.denied(k), ~is_positive)
    if name == "precision":
        return outcomes.share(is_positive, outcomes.said(k))
    return outcomes.share(~is_positive, outcomes.denied(k))
