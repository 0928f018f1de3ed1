"""The mean over the classes of the error within each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import ClassVar

from certboost._certificate.claim import Claim, Side
from certboost._certificate.claims.classes import CLASSES_KNOWN
from certboost._certificate.claims.kind import Kind, Words
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import Counts, Level, claim_of
from certboost.bounds._binomial import round_up


@dataclass(frozen=True)
class BalancedError(Kind):
    names: ClassVar[Mapping[str, Side]] = {"balanced_error": "upper"}
    is_metric = by_slice = True

    def count(self, outcomes: Outcomes) -> Counts:
        # A model's class counts even with no row here. Without a model, the labels are the classes.
        open_classes = outcomes.open_classes
        listed = outcomes.labelled_classes() if open_classes else range(len(outcomes.classes))
        within = {k: outcomes.error_within(k) for k in listed}
        return Counts({None: outcomes.share(outcomes.wrong), **within}, open_classes)

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        within = [share for k, share in counts.shares.items() if k is not None]
        each = level.paying_for(len(within))
        bound = round_up(fmean(share.limit("upper", each) for share in within))
        seen = [share.observed for share in within]
        figures = {"bound": bound, "count": None, "observed": None if None in seen else fmean(seen)}
        yield claim_of("balanced_error", "upper", counts[None], level, **figures)

    def notes(self, counts: Counts) -> Sequence[str]:
        return ["The balanced error is a mean over the classes among these labels."] * counts.fixed

    def assumptions(self, counts: Counts, design: Design) -> Sequence[str]:
        return [CLASSES_KNOWN] * (design.grouped and counts.fixed)

    @staticmethod
    def words(claim: Claim) -> Words:
        return Words("Balanced error")
