"""The error within each class, and the precision of each."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from certboost._certificate.claim import Claim, Side
from certboost._certificate.claims.kind import Kind, Words
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import Counted, Counts, Level, claim_of
from certboost._certificate.terms import Terms

CLASSES_KNOWN = "The list of classes was known before these rows were seen."


@dataclass(frozen=True)
class Classes(Kind):
    names: ClassVar[Mapping[str, Side]] = {"class_error": "upper"}
    title = "A claim for each class"

    @classmethod
    def asked(cls, terms: Terms) -> Sequence[Kind]:
        return [cls()] * terms.per_class

    def count(self, outcomes: Outcomes) -> Counts:
        shares: dict[Hashable, Counted] = {}
        for k, label in enumerate(outcomes.classes):
            shares["class_error", "upper", label] = outcomes.error_within(k)
        for k, label in enumerate(outcomes.classes):
            shares["precision", "lower", label] = outcomes.share(~outcomes.wrong, outcomes.said(k))
        return Counts(shares, outcomes.open_classes)

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        each = level.among(len(counts.shares))
        for (kind, side, label), share in counts.shares.items():
            yield claim_of(kind, side, share, each, label=label)

    def assumptions(self, counts: Counts, design: Design) -> Sequence[str]:
        # For single rows, conditioning on the labels covers a list of classes taken from them.
        return [CLASSES_KNOWN] * (design.grouped and counts.fixed)

    @staticmethod
    def words(claim: Claim) -> Words:
        # repr keeps a label's control characters away from the terminal.
        return Words(f"Error within class {claim.label!r}")
