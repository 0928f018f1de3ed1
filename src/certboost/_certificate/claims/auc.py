"""The area under the ROC curve: the chance that a positive row outscores a negative one.

Given the labels, the observed area is an average of means of min(n₊, n₋) independent terms in
[0, 1], so Chernoff's bound for one such mean covers it. A tie counts one half.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from certboost._certificate.claim import Claim, Side
from certboost._certificate.claims.kind import Kind, Need, Refusals, Words
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import ULP, Counts, Level
from certboost.bounds._binomial import kl_lower


@dataclass(frozen=True)
class Auc(Kind):
    names: ClassVar[Mapping[str, Side]] = {"auc": "lower"}
    is_metric = by_slice = True
    needs = frozenset[Need]({"scores", "two classes"})

    def refusals(self, design: Design) -> Refusals:
        return {
            "groups": "Its bound needs independent rows. Keep one random row of each group.",
            "weights": "Its bound needs rows that count alike.",
            "cluster": "It compares rows of different partitions. Certify on one machine.",
        }

    def count(self, outcomes: Outcomes) -> Counts:
        assert outcomes.scores is not None
        is_positive = outcomes.y == outcomes.positive
        high, low = np.sort(outcomes.scores[is_positive]), np.sort(outcomes.scores[~is_positive])
        halves = (
            np.searchsorted(low, high, "left").sum() + np.searchsorted(low, high, "right").sum()
        )
        return Counts({}, (int(halves), len(high), len(low)))

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        halves, n_high, n_low = counts.fixed
        area, bound, fewer = None, 0.0, min(n_high, n_low)
        if fewer:
            area = halves / (2 * n_high * n_low)
            bound = kl_lower(area * (1 - ULP), fewer, level.delta, level.at_any_threshold().nats)
        seen = {"count": None, "n": n_high + n_low, "observed": area}
        yield Claim(kind="auc", side="lower", bound=bound, delta=level.delta, **seen)

    @staticmethod
    def words(claim: Claim) -> Words:
        return Words("Area under the ROC curve", is_share=False)
