"""How a stored certificate differs from its recount. Its sentences are left out of that."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

from certboost._certificate.certificate import Certificate
from certboost._certificate.claim import Claim, Requirement
from certboost._certificate.description import Description
from certboost._certificate.findings import Basis

_FIGURES = (
    "n",
    "n_errors",
    "observed_error",
    "error_bound",
    "delta",
    "method",
    "n_models",
    "n_thresholds",
    "n_attempts",
    "unpaid_bound",
    "baseline_error",
    "max_answer_error",
    "answer_cutoff",
    "pos_label",
    "model_hash",
    "period",
)
# Special functions differ in their last digits between machines.
_TOLERANCE = 1e-9
# Another library's scores may be sums in 32 bits.
_SCORE_TOLERANCE = 1e-6
_MOST_LISTED = 10
_ROWS = {
    "labels": "labels",
    "features": "features",
    "groups": "groups",
    "by": "slices (by)",
    "weights": "weights",
}


def differences(stored: Certificate, recounted: Certificate) -> list[str]:
    """A sentence for each. Other data give other figures, which are then not listed."""
    if stored.basis and (found := list(_other_data(stored, recounted))):
        return found
    found = list(_other_figures(stored, recounted))
    n_more = len(found) - _MOST_LISTED
    return found[:_MOST_LISTED] + [f"And {n_more:,} more figures differ."] * (n_more > 0)


def _other_data(stored: Certificate, recounted: Certificate) -> Iterator[str]:
    old, new = (_hashes(certificate.basis) for certificate in (stored, recounted))
    changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    if rows := [words for name, words in _ROWS.items() if name in changed]:
        if stored.n != recounted.n:
            unit = "groups" if stored.grouped else "rows"
            yield f"The certificate counted {stored.n:,} {unit}, and the recount {recounted.n:,}."
        yield f"The {' and '.join(rows)} are not the certified ones, or not in the same order."
    elif "outputs" in changed:
        yield "The predictions or scores are not the certified ones. Is it another model?"
        yield from _unequal("", stored, recounted, ["n_errors"])
    elif changed:
        yield "The reference (against) is not the one that the certificate compared with."


def _hashes(basis: Basis | None) -> dict[str, str]:
    return basis.provenance.hashes if basis and basis.provenance else {}


def _other_figures(stored: Certificate, recounted: Certificate) -> Iterator[str]:
    yield from _unequal("", stored, recounted, _FIGURES)
    yield from _unequal_lists("claim", Claim, stored.claims, recounted.claims)
    yield from _unequal_lists(
        "requirement", Requirement, stored.requirements, recounted.requirements
    )
    old, new = stored.basis, recounted.basis
    if old is None or new is None:
        return
    if not old.design.sealed:
        yield from _unequal("", stored, recounted, ["selected"])
    yield from _unequal("", old, new, ["lone_bound"])
    if not _drawn_alike(old.description, new.description):
        yield (
            "The stored counts for the report are not those of the recount. Is it another model, "
            "which predicts alike but scores otherwise?"
        )


def _drawn_alike(old: Description | None, new: Description | None) -> bool:
    if old and new and old.ranking and new.ranking:
        moments = old.ranking.moments
        if math.dist(moments, new.ranking.moments) <= _SCORE_TOLERANCE * math.hypot(*moments):
            new = replace(new, ranking=replace(new.ranking, moments=moments))
    return old == new


def _unequal_lists(
    noun: str, kind: Any, stored: Sequence[Any], recounted: Sequence[Any]
) -> Iterator[str]:
    if len(stored) != len(recounted):
        yield f"The stored {noun}s number {len(stored)}, and the recount gives {len(recounted)}."
        return
    names = [field.name for field in fields(kind)]
    for number, (old, new) in enumerate(zip(stored, recounted, strict=True), 1):
        yield from _unequal(f" in {noun} {number}", old, new, names)


def _unequal(where: str, stored: Any, recounted: Any, names: Any) -> Iterator[str]:
    for name in names:
        old, new = getattr(stored, name), getattr(recounted, name)
        floats = isinstance(old, float) and isinstance(new, float)
        if not (math.isclose(old, new, rel_tol=_TOLERANCE) if floats else old == new):
            yield f"The stored {name}{where} is {old!r}, and the recount gives {new!r}."
