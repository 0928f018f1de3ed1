"""The share of rows that are misclassified."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from certboost._certificate.claim import Claim, Side
from certboost._certificate.claims.kind import Kind, Words
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import Counts, Level, claim_of
from certboost._certificate.terms import Terms


@dataclass(frozen=True)
class Error(Kind):
    names: ClassVar[Mapping[str, Side]] = {"error": "upper"}
    by_slice = True

    @classmethod
    def asked(cls, terms: Terms) -> Sequence[Kind]:
        return [cls()]

    def count(self, outcomes: Outcomes) -> Counts:
        return Counts({"error": outcomes.share(outcomes.wrong)}, outcomes.proved)

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        proved = {} if counts.fixed is None else {"bound": counts.fixed}
        yield claim_of("error", "upper", counts["error"], level, **proved)

    @staticmethod
    def words(claim: Claim) -> Words:
        return Words("Error")
