"""The one place where a certificate is made. Nothing changes it afterwards."""

from collections.abc import Sequence
from dataclasses import replace

from certboost._certificate.anytime import more_rows, verdict
from certboost._certificate.certificate import Certificate
from certboost._certificate.claim import Claim, Label, Requirement
from certboost._certificate.claims import needs_of
from certboost._certificate.conditions import Conditions
from certboost._certificate.design import Design
from certboost._certificate.findings import Basis, tightest
from certboost._certificate.shares import Share
from certboost._certificate.tally import Tally, level_of
from certboost._certificate.terms import Terms


def issue(terms: Terms, design: Design, tally: Tally, conditions: Conditions) -> Certificate:
    claims = tuple(tally.claims(terms, design, conditions.price))
    first, needs, positive = claims[0], needs_of(terms), _positive(terms, tally)
    observed = first.observed if terms.prevalence else tally.error.observed
    n_margins = sum(claim.kind == "margin" for claim in claims)
    paid = level_of(terms, design, len(tally.thresholds), conditions.price).nats
    pays_twice = paid > 0 and first.delta < terms.delta
    return Certificate(
        error_bound=first.bound,
        delta=terms.delta,
        n=tally.error.n,
        n_errors=None if design.grouped else tally.n_errors,
        observed_error=first.bound if observed is None else observed,
        method=design.method,
        n_models=terms.n_models,
        n_thresholds=None if terms.margin_thresholds == "all" else max(n_margins, 1),
        n_attempts=terms.n_attempts,
        selected=conditions.selected,
        selected_name=conditions.name,
        claims=claims,
        unpaid_bound=_alone(terms, design, tally, 0.0),
        baseline_error=_baseline(terms, design, tally),
        max_answer_error=terms.max_answer_error,
        answer_cutoff=next((c.threshold for c in claims if c.kind == "answer_error"), None),
        lead=conditions.lead if needs & {"leads", "margins"} else None,
        model_hash=conditions.model_hash,
        notes=conditions.notes,
        checked=conditions.checked,
        assumptions=conditions.assumed,
        advice=conditions.advice,
        pos_label=positive,
        requirements=tuple(
            _with_outlook(each, terms, design, tally) for each in judge(terms, claims, positive)
        ),
        period=conditions.period,
        basis=Basis(
            terms=terms,
            design=design,
            thresholds=tally.thresholds,
            lone_bound=_alone(terms, design, tally, paid) if pays_twice else None,
            provenance=conditions.provenance,
            description=conditions.description,
        ),
    )


def standing(terms: Terms, design: Design, tally: Tally) -> tuple[bool, int, float, float]:
    """The least wins: a candidate that meets the targets and requirements, then the lowest bound.

    All claims hold together for every candidate, so any rule may pick among them.
    """
    claims = tally.claims(terms, design)
    first = next(claims)
    judged = judge(terms, [first, *claims], _positive(terms, tally)) if terms.require else ()
    fails = max(([True, None, False].index(each.met) for each in judged), default=0)
    return tally.shortfall is not None, fails, first.bound, first.observed or 0.0


def judge(terms: Terms, claims: Sequence[Claim], positive: Label | None) -> tuple[Requirement, ...]:
    """Each requirement against the certificate's own bound, which costs no δ."""
    judged = []
    for kind, value in terms.require:
        claim = claims[0] if kind == "error" else tightest(claims, kind, None, None, positive)
        met = verdict(claim, value)
        judged.append(Requirement(kind=kind, side=claim.side, value=value, met=met))
    return tuple(judged)


def _with_outlook(asked: Requirement, terms: Terms, design: Design, tally: Tally) -> Requirement:
    if asked.met is not None:
        return asked
    level = level_of(terms, design)
    kind = next(k for k, c in tally.counts.items() if next(k.claims(c, level)).kind == asked.kind)
    counts = tally.counts[kind], tally.lenient[kind]
    return replace(asked, more_rows=more_rows(asked, kind, *counts, level, tally.error.n))


def _positive(terms: Terms, tally: Tally) -> Label | None:
    return tally.classes[tally.positive] if "positive" in needs_of(terms) else terms.pos_label


def _alone(terms: Terms, design: Design, tally: Tally, price: float) -> float:
    """The bound on the error with no other claim made, and `price` paid for choices."""
    level = replace(level_of(terms, design), delta=terms.delta, price=price)
    kind, counts = next(iter(tally.counts.items()))
    if terms.prevalence:
        return next(kind.claims(counts, level)).bound
    lowest: Share = next(iter(counts.shares.values()))
    return lowest.limit("upper", level)


def _baseline(terms: Terms, design: Design, tally: Tally) -> float | None:
    if design.marked or design.method == "ledger":  # Of a ledger, only the count may get out.
        return None
    if terms.prevalence:
        return max(min(end, 1 - end) for end in terms.prevalence)
    total = float(tally.class_shares.sum())
    return max(1 - float(tally.class_shares[1:].max(initial=0)) / total, 0.0) if total else None
