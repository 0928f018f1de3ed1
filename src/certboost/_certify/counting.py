"""Count every candidate on one part of the rows. The counts of separate parts add up."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace

from certboost._certificate.conditions import Conditions
from certboost._certificate.design import Design
from certboost._certificate.tally import Tally, count
from certboost._certificate.terms import Terms
from certboost._certify.candidate import Candidate, Observed
from certboost._certify.ordering import read_order
from certboost._certify.rows import Rows
from certboost._certify.rules import check_classes_stay
from certboost._certify.signs import Signs
from certboost._certify.tracing import Trace
from certboost._model.overlap import Hashed
from certboost._sampling.trends import sign_of_dates


@dataclass(frozen=True, eq=False)
class Entry:
    """One candidate's counts. A ledger's has no `trace`, since only the count may get out."""

    tally: Tally
    conditions: Conditions
    hashed: tuple[Hashed, ...]
    trace: Trace | None
    warnings: tuple[str, ...] = ()

    def __add__(self, other: "Entry") -> "Entry":
        hashed = tuple(map(operator.add, self.hashed, other.hashed))
        trace = self.trace and other.trace and self.trace + other.trace
        return replace(self, tally=self.tally + other.tally, hashed=hashed, trace=trace)


@dataclass(frozen=True, eq=False)
class Counted:
    """`reference` has the rows' hashes for a reference model that remembers its training rows."""

    entries: tuple[Entry, ...]
    reference: tuple[Hashed, ...]
    signs: Signs
    reference_trace: Trace | None = None

    def __add__(self, other: "Counted") -> "Counted":
        return Counted(
            tuple(map(operator.add, self.entries, other.entries)),
            tuple(map(operator.add, self.reference, other.reference)),
            self.signs + other.signs,
        )


def count_part(
    terms: Terms,
    design: Design,
    candidates: Sequence[Candidate],
    reference: Candidate | None,
    rows: Rows,
) -> Counted:
    compared = None if reference is None else reference.observe(Terms(), design, rows)
    entries = []
    for candidate in candidates:
        observed = candidate.observe(terms, design, rows)
        outcomes = observed.outcomes
        check_classes_stay(terms, outcomes)
        if compared is not None:
            outcomes = replace(outcomes, reference_wrong=compared.outcomes.surely_wrong)
        entry = _enter(count(terms, design, outcomes), observed, design)
        if design.method == "holdout" and not (design.sealed or design.in_parts):
            entry = replace(entry, warnings=sign_of_dates(rows.dates, outcomes.wrong, rows.groups))
        entries.append(entry)
    if compared is None:
        return Counted(tuple(entries), (), rows.signs(design))
    return Counted(tuple(entries), compared.hashed, rows.signs(design), Trace.of(compared, design))


def _enter(tally: Tally, observed: Observed, design: Design) -> Entry:
    if tally.threshold is not None:
        observed = replace(observed, outcomes=observed.outcomes.flagged_from(tally.threshold))
    trace = None if design.method == "ledger" else Trace.of(observed, design)
    if observed.sealed is None:
        return Entry(tally, observed.conditions, observed.hashed, trace)
    period, warnings = read_order(observed.sealed, observed.outcomes)
    conditions = replace(observed.conditions, period=period)
    return Entry(tally, conditions, observed.hashed, trace, warnings)
