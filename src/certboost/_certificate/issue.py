"""The one place where a certificate is made. Nothing changes it afterwards."""

from collections.abc import Sequence

from certboost._certificate.certificate import Certificate
from certboost._certificate.claim import Claim, Label, Requirement
from certboost._certificate.claims import needs_of
from certboost._certificate.conditions import Conditions
from certboost._certificate.design import Design
from certboost._certificate.findings import Basis, tightest
from certboost._certificate.shares import Level, Share
from certboost._certificate.tally import Tally
from certboost._certificate.terms import Terms


def issue(terms: Terms, design: Design, tally: Tally, conditions: Conditions) -> Certificate:
    claims = tuple(tally.claims(terms, design, conditions.price))
    first, needs, positive = claims[0], needs_of(terms), _positive(terms, tally)
    observed = first.observed if terms.prevalence else tally.error.observed
    n_margins = sum(claim.kind == "margin" for claim in claims)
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
        unpaid_bound=_unpaid(terms, design, tally),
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
        requirements=judge(terms, claims, positive),
        period=conditions.period,
        basis=Basis(terms=terms, design=design, thresholds=tally.thresholds),
    )


def standing(terms: Terms, design: Design, tally: Tally) -> tuple[bool, bool, float, float]:
    """The least wins: a candidate that meets the targets and requirements, then the lowest bound.

    All claims hold together for every candidate, so any rule may pick among them.
    """
    claims = tally.claims(terms, design)
    first = next(claims)
    judged = judge(terms, [first, *claims], _positive(terms, tally)) if terms.require else ()
    fails = not all(requirement.met for requirement in judged)
    return tally.shortfall is not None, fails, first.bound, first.observed or 0.0


def judge(terms: Terms, claims: Sequence[Claim], positive: Label | None) -> tuple[Requirement, ...]:
    """Each requirement against the certificate's own bound, which costs no δ."""
    judged = []
    for kind, value in terms.require:
        claim = claims[0] if kind == "error" else tightest(claims, kind, None, None, positive)
        met = claim.bound <= value if claim.side == "upper" else claim.bound >= value
        judged.append(Requirement(kind=kind, side=claim.side, value=value, met=bool(met)))
    return tuple(judged)


def _positive(terms: Terms, tally: Tally) -> Label | None:
    return tally.classes[tally.positive] if "positive" in needs_of(terms) else terms.pos_label


def _unpaid(terms: Terms, design: Design, tally: Tally) -> float | None:
    """The bound on the error with no choice paid for and no other claim made."""
    level = Level(terms.delta, rules=design.rules)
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
    return max(1 - float(tally.class_shares[1:].max(initial=0)) / total, 0.0)
