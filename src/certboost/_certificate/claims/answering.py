"""Abstaining on small leads: the error when answering, and the share answered."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from certboost._certificate.claim import Claim, Label, Side
from certboost._certificate.claims.kind import Kind, Need, Refusals, Words
from certboost._certificate.cutoffs import count_cutoffs, cutoffs_from
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import ULP, Counted, Counts, Level, certifies, claim_of
from certboost._certificate.terms import Terms
from certboost.bounds._bands import equal_level_band


@dataclass(frozen=True)
class _Grid:
    """`n_paid` counts ranks even where ties made their cut-offs equal: ties depend on the rows."""

    cutoffs: tuple[float, ...]
    n_paid: int
    from_rows: bool
    classes: tuple[Label, ...]


@dataclass(frozen=True)
class Answering(Kind):
    """The claims at the lowest cut-off that meets the `target`, or none if there is no such one."""

    target: float
    per_class: bool

    names: ClassVar[Mapping[str, Side]] = {"answer_error": "upper", "answered": "lower"}
    title = "Abstaining (max_answer_error)"
    needs = frozenset[Need]({"leads"})
    n_parts = 2

    @classmethod
    def asked(cls, terms: Terms) -> Sequence[Kind]:
        target = terms.max_answer_error
        return [] if target is None else [cls(target, terms.per_class)]

    def refusals(self, design: Design) -> Refusals:
        refusals = {"weights": "No theorem covers weighted answers."}
        if not design.sealed:
            refusals["groups"] = (
                "The cut-offs for answering must then be fixed without these rows, and a fitted "
                "model offers no others. Use CertifiedClassifier, which takes them from its "
                "training rows, or leave out max_answer_error."
            )
            refusals["cluster"] = (
                "There the cut-offs for answering come from training rows, and a fitted model "
                "offers none. Ask for max_answer_error when you fit, or leave it out."
            )
        return refusals

    def count(self, outcomes: Outcomes) -> Counts:
        grid, classes = _grid(outcomes), outcomes.classes
        by_class = zip(classes, outcomes.split(outcomes.y, range(len(classes))), strict=True)
        shares: dict[Hashable, Counted] = {}
        for label, rows in (None, outcomes), *by_class:
            assert rows.leads is not None
            for cutoff in grid.cutoffs:
                answered = rows.leads >= cutoff
                shares["answered", label, cutoff] = rows.share(answered)
                if label is None or self.per_class:
                    shares["answer_error", label, cutoff] = rows.share(rows.wrong, answered)
        return Counts(shares, grid)

    def cutoff(self, counts: Counts, level: Level) -> float | None:
        # All cut-offs are tested at one level. Testing them in order would be sharper, but its
        # proof needs hypotheses fixed in advance, and cut-offs at ranks of the leads are not.
        overall = self._overall(counts.fixed, level)
        for cutoff in counts.fixed.cutoffs:
            if certifies(counts["answer_error", None, cutoff], "upper", self.target, overall):
                return float(cutoff)
        return None

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        if (cutoff := self.cutoff(counts, level)) is None:
            return
        grid: _Grid = counts.fixed
        overall = self._overall(grid, level)
        for label in None, *(grid.classes if self.per_class else ()):
            share = counts["answer_error", label, cutoff]
            each = overall if label is None else overall.among(len(grid.classes))
            yield claim_of("answer_error", "upper", share, each, label=label, threshold=cutoff)
        each = level.among(1 + len(grid.classes))
        for label in None, *grid.classes:
            share = counts["answered", label, cutoff]
            at = {"label": label, "threshold": cutoff}
            bound = _least_answered(share, cutoff, grid, each)
            yield claim_of("answered", "lower", share, each, bound=bound, **at)

    def _overall(self, grid: _Grid, level: Level) -> Level:
        return level.paying_for(grid.n_paid).among(1 + self.per_class)

    def notes(self, counts: Counts) -> Sequence[str]:
        return [f"{counts.fixed.n_paid} cut-offs for answering are paid for."]

    @staticmethod
    def words(claim: Claim) -> Words:
        label = claim.label
        if claim.kind == "answered":
            return Words("Rows answered" if label is None else f"Answered within class {label!r}")
        return Words("Error when answering" + ("" if label is None else f", class {label!r}"))


def _grid(outcomes: Outcomes) -> _Grid:
    if fixed := outcomes.cutoffs:
        return _Grid(fixed, len(fixed), False, outcomes.classes)
    assert outcomes.groups is None
    assert outcomes.leads is not None
    assert outcomes.gaps is not None
    n = len(outcomes.y)
    at_ranks = cutoffs_from(outcomes.leads, outcomes.gaps, n)
    return _Grid(at_ranks, count_cutoffs(n), True, outcomes.classes)


def _least_answered(share: Counted, cutoff: float, grid: _Grid, level: Level) -> float:
    if cutoff == 0:  # No lead is negative, so this much is certain.
        return float(share.n > 0)
    if not grid.from_rows:
        return share.limit("lower", level.paying_for(grid.n_paid))
    # Only a band covers the share beyond a cut-off that came from the rows.
    assert share.count is not None
    unanswered = equal_level_band(share.n - share.count, share.n, level.delta, level.nats)
    return max(1 - float(unanswered) - ULP, 0.0)
