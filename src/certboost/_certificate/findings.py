"""The record behind a certificate: all that is stored, and what follows from that alone."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from certboost._certificate.claim import Claim, Label, Requirement
from certboost._certificate.description import Description
from certboost._certificate.design import Design
from certboost._certificate.period import Period
from certboost._certificate.provenance import Provenance
from certboost._certificate.terms import Terms


@dataclass(frozen=True, kw_only=True)
class Basis:
    """What it takes, with the rows, to count again, and without them to draw a report.

    `thresholds` are those that a target tried. `lone_bound` is the bound on the error with every
    choice paid for and no other claim made, where there are both. A ledger's certificate has no
    `provenance` and no `description`, which would tell of its rows.
    """

    terms: Terms
    design: Design
    thresholds: tuple[float, ...] = ()
    lone_bound: float | None = None
    provenance: Provenance | None = None
    description: Description | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Findings:
    """`Certificate` describes the fields. A new one needs a plain default, for old pickles."""

    error_bound: float
    delta: float
    n: int
    n_errors: int | None
    observed_error: float
    method: str
    n_models: int = 1
    n_thresholds: int | None = 1
    n_attempts: int = 1
    selected: int = 0
    selected_name: str | None = None
    claims: tuple[Claim, ...]
    unpaid_bound: float | None = None
    baseline_error: float | None = None
    max_answer_error: float | None = None
    answer_cutoff: float | None = None
    lead: str | None = None
    model_hash: str | None = None
    notes: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()
    assumptions: tuple[str, ...]
    advice: tuple[str, ...] = ()
    pos_label: Label | None = None
    requirements: tuple[Requirement, ...] = ()
    period: Period | None = None
    basis: Basis | None = field(default=None, compare=False)

    @property
    def grouped(self) -> bool:
        """Whether the claims are averages over groups."""
        return self.n_errors is None

    @property
    def passed(self) -> bool | None:
        """Whether every requirement is met. None if there is none, or if that is undecided."""
        verdicts = {each.met for each in self.requirements}
        return False if False in verdicts else True if verdicts == {True} else None

    @property
    def vacuous(self) -> bool:
        """Whether the bound is 100%, and so says nothing."""
        return self.error_bound >= 1

    @property
    def beats_baseline(self) -> bool | None:
        """Whether the bound is below `baseline_error`, if that is known."""
        return None if self.baseline_error is None else self.error_bound < self.baseline_error

    @property
    def terms(self) -> Terms:
        """What was asked for. Version 1 kept only the part that its fields show."""
        return self.basis.terms if self.basis else Terms(delta=self.delta)


def tightest(
    claims: Iterable[Claim],
    kind: str,
    label: Label | None,
    slice: Label | None,
    pos_label: Label | None,
) -> Claim:
    """With no `label`, a claim about no class comes before one about `pos_label`."""
    of_kind = [claim for claim in claims if claim.kind == kind and claim.slice == slice]
    for wanted in (None, pos_label) if label is None else (label,):
        if found := [claim for claim in of_kind if claim.label == wanted]:
            return max(found, key=lambda claim: claim.strength)
    about = "".join(
        f" for {name} {x!r}" for name, x in [("class", label), ("slice", slice)] if x is not None
    )
    hint = " Name the class with label=." * (label is None and bool(of_kind))
    raise KeyError(f"The certificate makes no claim of kind {kind!r}{about}.{hint}")
