"""The Brier score: half the squared distance from the probabilities to the true class."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from certboost._certificate.claim import Claim, Side
from certboost._certificate.claims.kind import Kind, Need, Words
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import Counts, Level, claim_of


@dataclass(frozen=True)
class Brier(Kind):
    names: ClassVar[Mapping[str, Side]] = {"brier": "upper"}
    is_metric = by_slice = True
    needs = frozenset[Need]({"probabilities"})

    def count(self, outcomes: Outcomes) -> Counts:
        assert outcomes.probabilities is not None
        truth = outcomes.y[:, None] == np.arange(len(outcomes.classes))
        # A class that the model lacks has the probability 0.
        squares = np.square(outcomes.probabilities - truth).sum(axis=1) + (outcomes.y < 0)
        return Counts({"brier": outcomes.mean(np.minimum(squares / 2, 1.0), on_grid=True)})

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        yield claim_of("brier", "upper", counts["brier"], level.at_any_threshold())

    @staticmethod
    def words(claim: Claim) -> Words:
        return Words("Brier score", is_share=False)
