"""What every kind of claim offers. A new kind is a subclass in a file, and a line in `KINDS`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from certboost._certificate.claim import Claim, Side
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import Counts, Level
from certboost._certificate.terms import Terms

Need: TypeAlias = Literal["leads", "margins", "scores", "probabilities", "positive", "two classes"]
# What a kind may have no theorem for: one of `Terms.options`, a metric, "groups" or "cluster".
Refusals: TypeAlias = Mapping[str, str]


@dataclass(frozen=True)
class Words:
    """How a claim is shown. What is no share prints as a number. It is at least `least`."""

    subject: str
    is_share: bool = True
    least: float = 0.0


@dataclass(frozen=True)
class Kind(ABC):
    """One family of claims. Its fields are its options.

    `names` maps each `Claim.kind` that it words to the side from which that is bounded. A metric is
    asked for by its name; `by_slice` says whether it is claimed for each slice too.
    """

    names: ClassVar[Mapping[str, Side]] = {}
    is_metric: ClassVar[bool] = False
    by_slice: ClassVar[bool] = False

    @classmethod
    def asked(cls, terms: Terms) -> Sequence["Kind"]:
        return [cls()] if cls.is_metric and cls.names.keys() & terms.wanted else []

    @classmethod
    def join(cls, terms: Terms, earlier: Sequence["Kind"]) -> Sequence["Kind"]:
        """The kinds so far with this one, which may wrap or replace some of them."""
        return [*earlier, *cls.asked(terms)]

    @property
    def title(self) -> str:
        """What the user asked for, to begin a refusal with."""
        return f"The metric {' and '.join(map(repr, self.names))}"

    @property
    def needs(self) -> frozenset[Need]:
        return frozenset()

    @property
    def n_parts(self) -> int:
        """Its parts of δ."""
        return 1

    def refusals(self, design: Design) -> Refusals:
        """What it cannot go with, each with the reason and the remedy."""
        return {}

    @abstractmethod
    def count(self, outcomes: Outcomes) -> Counts: ...

    @abstractmethod
    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        """`level` is that of one part of δ."""

    def notes(self, counts: Counts) -> Sequence[str]:
        return ()

    def assumptions(self, counts: Counts, design: Design) -> Sequence[str]:
        return ()

    @staticmethod
    def words(claim: Claim) -> Words:
        raise NotImplementedError("only a kind with names words a claim")
