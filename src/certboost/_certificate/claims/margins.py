"""The share of rows whose margin is at most θ. The lowest θ bounds the error, and replaces it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from certboost._base.arrays import Floats
from certboost._certificate.claim import Claim, Side
from certboost._certificate.claims.kind import Kind, Need, Refusals, Words
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import Counts, Level, claim_of
from certboost._certificate.terms import Terms
from certboost.bounds._bands import equal_level_band


@dataclass(frozen=True)
class Margins(Kind):
    thresholds: tuple[float, ...] | Literal["all"]

    names: ClassVar[Mapping[str, Side]] = {"margin": "upper"}
    title = "A claim about margins"
    needs = frozenset[Need]({"margins"})

    @classmethod
    def join(cls, terms: Terms, earlier: Sequence[Kind]) -> Sequence[Kind]:
        listed = terms.margin_thresholds
        return earlier if listed is None else [cls(listed), *earlier[1:]]

    def refusals(self, design: Design) -> Refusals:
        refusals = {"weights": "No theorem covers weighted margins."}
        if self.thresholds == "all":
            refusals["groups"] = (
                "A band over all margin thresholds needs independent rows, and grouped rows are "
                "not. List the thresholds instead."
            )
            refusals["cluster"] = (
                "Counts add up over partitions only at thresholds that are fixed in advance. List "
                "the margin thresholds."
            )
        return refusals

    def count(self, outcomes: Outcomes) -> Counts:
        assert outcomes.margins is not None
        margins = np.where(outcomes.wrong, 0.0, outcomes.margins)
        listed = _thresholds_to_show(margins) if self.thresholds == "all" else self.thresholds
        return Counts(dict(zip(listed, outcomes.shares_at_most(margins, listed), strict=True)))

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        each = level.among(len(counts.shares))
        for theta, share in counts.shares.items():
            if self.thresholds == "all":
                bound = float(equal_level_band(share.count, share.n, level.delta, level.nats))
            else:
                bound = share.limit("upper", each)
            yield claim_of("margin", "upper", share, each, threshold=theta, bound=bound)

    def notes(self, counts: Counts) -> Sequence[str]:
        note = "An error has a margin of at most 0, so the first margin claim bounds the error too."
        if 0.0 not in counts.shares:
            note += " With 0 among the thresholds, that bound would be tighter."
        return [note]

    def assumptions(self, counts: Counts, design: Design) -> Sequence[str]:
        return ["The margin thresholds were fixed without these rows."] * (self.thresholds != "all")

    @staticmethod
    def words(claim: Claim) -> Words:
        return Words(f"Rows with margin ≤ {claim.threshold or 0:.12g}")


def _thresholds_to_show(margins: Floats) -> tuple[float, ...]:
    """0 and the deciles of the positive margins: under a band, any thresholds may be shown."""
    positive = margins[margins > 0]
    deciles = np.quantile(positive, np.arange(1, 10) / 10) if len(positive) else positive
    return tuple(sorted({0.0, *(float(f"{decile:.3g}") for decile in deciles)}))
