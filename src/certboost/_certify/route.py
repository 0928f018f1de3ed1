"""The one route from rows to a certificate. Every entry point takes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from certboost._base.errors import InputError
from certboost._certificate.certificate import Certificate
from certboost._certificate.conditions import Conditions
from certboost._certificate.design import Design
from certboost._certificate.issue import issue
from certboost._certificate.provenance import Provenance
from certboost._certificate.tally import Tally
from certboost._certificate.terms import Terms
from certboost._certify.candidate import Candidate
from certboost._certify.counting import Counted, count_part
from certboost._certify.looks import Looks
from certboost._certify.rows import Rows
from certboost._certify.rules import admit
from certboost._certify.settling import settle
from certboost._certify.tracing import with_hashes


class Source(Protocol):
    """Rows in one part or in many. `header` has their columns, and `whole` is None on a cluster."""

    @property
    def header(self) -> Any: ...
    @property
    def whole(self) -> Rows | None: ...
    def total(self, job: Callable[[Rows], Counted]) -> Counted | None: ...


@dataclass(frozen=True, eq=False)
class Issued:
    certificate: Certificate
    tally: Tally


def follow(
    terms: Terms,
    design: Design,
    candidates: Sequence[Candidate],
    source: Source,
    *,
    reference: Candidate | None = None,
    ledger: Looks | None = None,
    provenance: Provenance | None = None,
) -> Issued:
    # 1. Make every refusal that needs no result, before anything is trained or a look is spent.
    everyone = [*candidates, *filter(None, [reference])]
    warnings = admit(terms, design, everyone, source.header, source.whole)

    def count_and_settle() -> tuple[Tally, Conditions]:
        # 2. and 3. Observe each candidate on each part of the rows, count, and add up.
        counted = source.total(partial(count_part, terms, design, candidates, reference))
        if counted is None:
            raise InputError("There are no held-out rows to count. Give at least one.")

        # 4. Make every refusal that needs the counts, pick the winner, and word the conditions.
        tally, conditions = settle(terms, design, candidates, counted, warnings)
        if ledger:
            return tally, conditions

        # Keep what it takes to draw the winner's counts, and to know these rows again.
        traces, at = [e.trace for e in counted.entries if e.trace], conditions.selected
        drawn = None if design.marked else traces[at].describe(tally.classes, terms.pos_label)
        kept = provenance or Provenance()
        if (rows := source.whole) is not None:
            kept = with_hashes(kept, design, rows, traces, at, counted.reference_trace)
        return tally, replace(conditions, description=drawn, provenance=kept)

    tally, conditions = ledger.guard(count_and_settle) if ledger else count_and_settle()

    # 5. Record any look before it is answered, and issue.
    if ledger:
        conditions = ledger.pay(terms, conditions)
    return Issued(issue(terms, design, tally, conditions), tally)
