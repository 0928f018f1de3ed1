"""Gather what the page says of a certificate, and of one of our models."""

import math
import os
from functools import partial
from typing import Any

from certboost._base.errors import Refused, warn
from certboost._certificate import wording
from certboost._certificate.certificate import Certificate
from certboost._certificate.description import Description
from certboost._certificate.provenance import Provenance
from certboost._certificate.steps import level_paid, steps_to_bound
from certboost._certify.rows import Rows
from certboost._certify.verify import find_mismatches
from certboost._report import bars, decisions, figures
from certboost._report.images import Frame, house_style, render
from certboost._report.model_page import model_context
from certboost._report.review import Review
from certboost._report.templates import write_page
from certboost._storage.model_file import SavedModel
from certboost._storage.origin import basis_of

_GRADES = {"Certificate": "", "Weak certificate": "weak", "Vacuous certificate": "vacuous"}
_CURVE = Frame(height=3.5, top=0.5)


def write_certificate_report(
    certificate: Certificate,
    path: str | os.PathLike[str],
    *,
    recounted: bool = False,
    target: str | None = None,
) -> None:
    """The page needs no rows. `target` names their labels, if the certificate does not."""
    basis = basis_of(certificate, None)
    provenance, name = basis.provenance or Provenance(), certificate.selected_name
    with house_style():
        context = {
            "certificate": certificate,
            "claims": _claims(certificate),
            "counts": basis.description and _counts(basis.description, certificate),
            "design": basis.design,
            "provenance": provenance,
            "target": provenance.target or target,
            "name": os.path.basename(name) if name and certificate.model_hash else name,
            "recounted": recounted,
        }
    write_page("certificate.html.j2", context, path)


def write_report(
    saved: SavedModel,
    rows: Rows,
    path: str | os.PathLike[str],
    *,
    data_name: str | None = None,
) -> None:
    """Given all the rows that `fit` had, recount the certificate too. Other rows are described."""
    review, certificate = Review.of(saved, rows), saved.certificate
    if review.difference:
        warn(
            f"{review.difference} So the report cannot recount the certificate, or tell training "
            "rows from held-out ones."
        )
    elif review.original and (mismatches := find_mismatches(saved, review.data)):
        raise Refused(" ".join(["The certificate does not match its own rows.", *mismatches]))
    stored = saved.basis.description if saved.basis else None
    with house_style():
        if stored and not review.original:
            counts = _counts(stored, certificate)
        else:
            counts = _counts(review.description(), certificate if review.original else None)
        context = model_context(review) | {
            "certificate": certificate,
            "claims": certificate and _claims(certificate),
            "counts": counts,
            "design": saved.design,
            "target": saved.model.schema.target,
            "data": data_name and os.path.basename(data_name),
        }
    write_page("model.html.j2", context, path)


def _claims(certificate: Certificate) -> dict[str, Any]:
    steps, picture = steps_to_bound(certificate), None
    if steps:
        frame = Frame(height=0.95 + 0.36 * (len(steps) + 1), left=1.55, top=0.25)
        picture = render(partial(figures.draw_bound, certificate=certificate), frame)
    overall = [claim for claim in certificate.claims if claim.slice is None]
    return {
        "wording": wording,
        "title": wording.title(certificate),
        "grade": _GRADES[wording.title(certificate)],
        "facts": dict(wording.facts(certificate)),
        "listed": overall if wording.claim_table(certificate) else [],
        "has_twins": len(set(map(wording.subject, overall))) < len(overall),
        "slices": bars.slice_charts(certificate),
        "period": bars.period_chart(certificate),
        "steps": steps,
        "picture": picture,
        "formula": _bound_command(certificate),
    }


def _counts(description: Description, certificate: Certificate | None) -> dict[str, Any]:
    """With a `certificate`, these are the rows that it counted."""
    terms = certificate.terms if certificate else None
    rates = decisions.Rates.of(description, terms.prevalence if terms else ())
    drawings = decisions.draw_roc, decisions.draw_precision_recall
    return {
        "matrix": decisions.matrix_of(description.confusion),
        "n_rows": sum(map(sum, description.confusion.counts)),
        "were_counted": certificate is not None,
        "rates": rates,
        "curves": rates and [render(partial(draw, rates=rates), _CURVE) for draw in drawings],
    }


def _bound_command(certificate: Certificate) -> str | None:
    """The command that gives the bound from its count alone, where there is one."""
    first = certificate.claims[0]
    if certificate.method not in ("holdout", "time", "folds") or certificate.terms.anytime:
        return None
    if first.kind != "error" or first.count is None:
        return None
    choices = round(math.exp(level_paid(certificate).nats))
    models = f" --models {choices}" if choices > 1 else ""
    return f"certboost bound --count {first.count} --n {first.n}{models} --delta {first.delta!r}"
