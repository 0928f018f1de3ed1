"""The one route from results on held-out rows to a certificate.

    terms = Terms(delta=0.05, per_class=True)
    tally = tally_rows(terms, len(classes), y, predicted)    # tallies of parts add up with +
    certificate = certify_tally(tally, terms, classes)

δ is split evenly among the families of claims that were asked for (the error or the margins, the
classes, the error when answering, the share answered), and evenly within each. Every claim then
pays for the choice of model, and a claim that depends on the cut-off pays for that choice too.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.errors import InputError, warn
from certboost._certificate.certificate import (
    SAME_POPULATION,
    SINGLE_RUN,
    Certificate,
    Claim,
    ClaimKind,
    as_label,
)
from certboost._certificate.rounding import percent_up
from certboost._certificate.tally import Counted, Tally, tally_rows
from certboost._certificate.terms import Terms, count_cutoffs, cutoffs_from
from certboost.bounds._bands import equal_level_band
from certboost.bounds._binomial import binomial_lower, binomial_upper, kl_lower, kl_upper

__all__ = ["Tally", "Terms", "certify_tally", "cutoffs_from", "error_limit", "tally_rows"]

SAME_GROUPS = (
    "The groups are independent draws from the population that new groups come from, and each "
    "was held out whole."
)
_ULP = float(np.finfo(np.float64).eps)
_KINDS: dict[Counted, ClaimKind] = {
    "error": "error",
    "margin": "margin",
    "class_error": "class_error",
    "precision": "precision",
    "answer_error": "answer_error",
    "class_answer_error": "answer_error",
    "answered": "answered",
    "class_answered": "answered",
}


def certify_tally(
    tally: Tally, terms: Terms, classes: Sequence[Any], *, lead: str | None = None
) -> Certificate:
    """Make every claim that `terms` asks for. `lead` says in words how a row's lead is computed.

    The caller adds what only it knows, such as the method and what was checked, with
    `dataclasses.replace`.
    """
    errors = tally.shares["error"]
    n, n_errors = int(errors.n.item()), errors.hits.item()
    if n == 0:
        raise InputError("There are no held-out rows to count. Give at least one.")
    if tally.grouped:
        terms.check_groups()
    part = _family_delta(terms)
    claims = _leading_claims(tally, terms, part)
    if terms.per_class:
        for counted in ("class_error", "precision"):
            claims += _claims(tally, counted, 0, part / (2 * len(classes)), terms.price, classes)
    cutoff, notes = None, _margin_notes(tally)
    if terms.max_answer_error is not None:
        answering = _answering_claims(tally, terms, part, classes)
        cutoff = answering[0].threshold if answering else None
        claims += answering
        notes += (f"{_n_cutoffs(tally, terms)} cut-offs for answering are paid for.",)
    unpaid = _limits(tally, "margin" if tally.thresholds else "error", terms.delta, 0.0)
    return Certificate(
        error_bound=claims[0].bound,
        delta=terms.delta,
        n=n,
        n_errors=None if tally.grouped else n_errors,
        observed_error=n_errors / n,
        method="holdout",
        n_models=terms.n_models,
        n_thresholds=None if terms.margin_thresholds == "all" else max(len(tally.thresholds), 1),
        n_attempts=terms.n_attempts,
        claims=tuple(claims),
        unpaid_bound=float(unpaid[0, 0]),
        baseline_error=max(1 - float(tally.shares["class_share"].hits.max(initial=0)) / n, 0.0),
        max_answer_error=terms.max_answer_error,
        answer_cutoff=cutoff,
        lead=lead if terms.needs_leads else None,
        notes=notes,
        assumptions=(SAME_GROUPS if tally.grouped else SAME_POPULATION, SINGLE_RUN),
    )


def error_limit(tally: Tally, terms: Terms) -> float:
    """The certificate's `error_bound` alone, by which to pick among folds."""
    return _leading_claims(tally, terms, _family_delta(terms))[0].bound


def _family_delta(terms: Terms) -> float:
    n_families = 1 + bool(terms.per_class) + 2 * (terms.max_answer_error is not None)
    return terms.delta / n_families


def _leading_claims(tally: Tally, terms: Terms, delta: float) -> list[Claim]:
    """The error claim, or the margin claims, of which the first bounds the error as well."""
    if not tally.thresholds:
        return _claims(tally, "error", 0, delta, terms.price)
    shares, each = tally.shares["margin"], delta / len(tally.thresholds)
    if terms.margin_thresholds == "all":
        bounds = equal_level_band(shares.hits, shares.n[0, 0], delta, terms.price)
    else:
        bounds = _limits(tally, "margin", each, terms.price)
    return [
        _claim(tally, "margin", (at, 0), bounds[at, 0], each) for at in range(len(tally.thresholds))
    ]


def _answering_claims(
    tally: Tally, terms: Terms, delta: float, classes: Sequence[Any]
) -> list[Claim]:
    """The claims at the lowest cut-off that meets the target, or none if there is no such cut-off.

    All cut-offs are tested at one level. Testing them in order would be sharper, but its proof
    needs hypotheses fixed in advance, and cut-offs at ranks of the held-out leads are not.
    """
    assert terms.max_answer_error is not None
    price = terms.price + math.log(_n_cutoffs(tally, terms))
    error_delta = delta / 2 if terms.per_class else delta
    bounds = _limits(tally, "answer_error", error_delta, price)[:, 0]
    passed = np.flatnonzero(bounds <= terms.max_answer_error)
    if not len(passed):
        warn(
            f"No cut-off could be certified for an error of {percent_up(terms.max_answer_error)} "
            "when answering, so the model answers no rows. The overall claim stands. A higher "
            "max_answer_error or more held-out rows would help."
        )
        return []
    at = int(passed[0])
    claims = [_claim(tally, "answer_error", (at, 0), bounds[at], error_delta)]
    if terms.per_class:
        each = error_delta / len(classes)
        claims += _claims(tally, "class_answer_error", at, each, price, classes)
    each = delta / (1 + len(classes))
    answered = _claims(tally, "answered", at, each, price)
    answered += _claims(tally, "class_answered", at, each, price, classes)
    if tally.cutoffs[at] == 0:  # No lead is negative, so this much is certain.
        answered = [replace(claim, bound=float(claim.n > 0)) for claim in answered]
    elif terms.answer_cutoffs is None:
        answered = [_from_band(claim, terms.price) for claim in answered]
    return claims + answered


def _n_cutoffs(tally: Tally, terms: Terms) -> int:
    # Ranks count even where ties made their cut-offs equal: the ties depend on the rows.
    fixed = terms.answer_cutoffs
    return len(fixed) if fixed else count_cutoffs(int(tally.shares["error"].n.item()))


def _from_band(claim: Claim, price: float) -> Claim:
    """The share answered at a cut-off that came from the rows, which only a band covers."""
    assert claim.count is not None
    unanswered = equal_level_band(claim.n - claim.count, claim.n, claim.delta, price)
    return replace(claim, bound=max(1 - float(unanswered) - _ULP, 0.0))


def _margin_notes(tally: Tally) -> tuple[str, ...]:
    if not tally.thresholds:
        return ()
    note = "An error has a margin of at most 0, so the first margin claim bounds the error too."
    if tally.thresholds[0] > 0:
        note += " With 0 among the thresholds, that bound would be tighter."
    return (note,)


def _side(counted: Counted) -> Literal["upper", "lower"]:
    return "lower" if _KINDS[counted] in ("precision", "answered") else "upper"


def _limits(
    tally: Tally, counted: Counted, delta: float, price: float, at: slice = slice(None)
) -> Floats:
    hits, n = tally.shares[counted].hits[at], tally.shares[counted].n[at]
    upper = _side(counted) == "upper"
    if not tally.grouped:
        return np.asarray((binomial_upper if upper else binomial_lower)(hits, n, delta, price))
    # A sum of n shares is off by at most n rounding errors.
    means = np.minimum(hits / np.maximum(n, 1) * (1 + (n + 2) * (_ULP if upper else -_ULP)), 1.0)
    return np.asarray((kl_upper if upper else kl_lower)(means, n, delta, price))


def _claims(
    tally: Tally,
    counted: Counted,
    at: int,
    delta: float,
    price: float,
    classes: Sequence[Any] = (None,),
) -> list[Claim]:
    """A claim for each class, or one overall, at threshold or cut-off number `at`."""
    bounds = _limits(tally, counted, delta, price, slice(at, at + 1))[0]
    return [
        _claim(tally, counted, (at, position), bounds[position], delta, label)
        for position, label in enumerate(classes)
    ]


def _claim(
    tally: Tally,
    counted: Counted,
    cell: tuple[int, int],
    bound: float,
    delta: float,
    label: Any = None,
) -> Claim:
    shares, kind = tally.shares[counted], _KINDS[counted]
    hits, n = shares.hits[cell].item(), int(shares.n[cell])
    thresholds = {"margin": tally.thresholds, "answer_error": tally.cutoffs}
    thresholds["answered"] = tally.cutoffs
    return Claim(
        kind=kind,
        label=None if label is None else as_label(label),
        threshold=thresholds[kind][cell[0]] if kind in thresholds else None,
        side=_side(counted),
        bound=float(bound),
        count=None if tally.grouped else hits,
        n=n,
        observed=hits / n if n else None,
        delta=delta,
    )
