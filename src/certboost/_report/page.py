"""Fill the page's template."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

import jinja2

from certboost._base.atomic import write_atomically
from certboost._base.errors import Refused, warn
from certboost._base.version import __version__
from certboost._certificate import wording
from certboost._certificate.certificate import Certificate
from certboost._certificate.rounding import confidence
from certboost._certify.rows import Rows
from certboost._certify.verify import find_mismatches
from certboost._report import curves, figures, model_figures
from certboost._report.effects import ROWS, Effect, exact_effects, mean_effects, rank_features
from certboost._report.images import Frame, Image, house_style, render, room_for
from certboost._report.ink import clipped, visible
from certboost._report.review import Review, evenly
from certboost._report.worst_rows import worst_rows
from certboost._schema import TextTable
from certboost._storage.model_file import SavedModel

_FEATURES_IN_TABLE = 3
_STEP_FUNCTIONS = 60
_AVERAGES = 12


def write_report(
    saved: SavedModel,
    rows: Rows,
    path: str | os.PathLike[str],
    *,
    data_name: str | None = None,
) -> None:
    """Given all the rows that `fit` had, recount the certificate too. Other rows are described."""
    review = Review.of(saved, rows)
    if review.difference:
        warn(
            f"{review.difference} So the report cannot recount the certificate, or tell training "
            "rows from held-out ones."
        )
    elif review.original and (mismatches := find_mismatches(saved, review.data)):
        raise Refused(" ".join(["The certificate does not match its own rows.", *mismatches]))
    with house_style():
        context = _context(review)
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("certboost._report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"visible": visible, "count": "{:,}".format, "share": "{:.2%}".format}
    name = data_name and os.path.basename(data_name)
    write_atomically(path, pages.get_template("page.html.j2").render(context, data=name).encode())


def _context(review: Review) -> dict[str, Any]:
    saved, (ranked, _) = review.saved, rank_features(review.saved.model)
    leading = ranked[:_FEATURES_IN_TABLE]
    return {
        "version": __version__,
        "review": review,
        "model": saved.model,
        "origin": saved.origin,
        "certificate": saved.certificate,
        "claim": saved.certificate and _claim(saved.certificate),
        "pictures": _pictures(review),
        "effects": _effects(review, ranked) if ranked else None,
        "observed": {sample: review.wrong(sample.rows).mean() for sample in review.samples},
        "worst": worst_rows(review, leading),
        "worst_columns": [clipped(saved.model.schema.names[j], 28) for j in leading],
        "from_file": isinstance(review.data.rows.X, TextTable),
    }


def _claim(certificate: Certificate) -> dict[str, Any]:
    parts = curves.bound_parts(certificate)
    frame = Frame(height=0.95 + 0.36 * (len(parts) + 1), left=1.55, top=0.25)
    return {
        "title": wording.title(certificate),
        "headline": wording.headline(certificate),
        "facts": wording.facts(certificate),
        "table": wording.claim_table(certificate),
        "parts": parts,
        "picture": render(partial(figures.draw_bound, certificate=certificate), frame),
        "confidence": confidence(certificate.delta),
        "together": confidence(min(2 * certificate.delta, 1)),
        "formula": _bound_command(certificate),
    }


def _pictures(review: Review) -> dict[str, Image]:
    runs = curves.progress(review)
    margins = render(partial(figures.draw_margins, review=review), Frame(height=3.3, top=0.42))
    drawings = {
        "errors": partial(figures.draw_rounds, runs=runs, loss=False),
        "losses": partial(figures.draw_rounds, runs=runs, loss=True),
        "calibration": partial(figures.draw_calibration, review=review),
        "abstention": partial(figures.draw_abstention, review=review),
    }
    return {"margins": margins} | {name: render(draw, Frame()) for name, draw in drawings.items()}


def _effects(review: Review, ranked: list[int]) -> dict[str, Any]:
    model = review.saved.model
    X = review.data.encoded[evenly(len(review.data.y), ROWS)]
    if model.ensemble.only_stumps:
        effects = exact_effects(model, ranked[:_STEP_FUNCTIONS], X)
    else:
        effects = mean_effects(model, ranked[:_AVERAGES], X)
    names, _ = model_figures.importance_rows(model)
    frame = Frame(height=0.65 + 0.21 * len(names), left=room_for(names))
    return {
        "n_used": len(ranked),
        "n_rows": len(effects[0].values),
        "importances": render(partial(model_figures.draw_importances, model=model), frame),
        "panels": [(e.steps.feature.name, _panel(e, model.schema.classes)) for e in effects],
    }


def _panel(effect: Effect, classes: tuple[Any, ...]) -> Image:
    legend = 0.36 * (len(classes) > 2)
    frame = Frame(3.0, 2.1 + legend, left=0.74, bottom=0.56, top=0.08 + legend, right=0.36)
    if effect.steps.feature.kind == "category":
        names, _ = model_figures.level_rows(effect)
        height = max(frame.height, 0.64 + legend + 0.15 * len(names))
        frame = replace(frame, height=height, left=room_for(names), right=0.22)
    return render(partial(model_figures.draw_effect, effect=effect, classes=classes), frame)


def _bound_command(certificate: Certificate) -> str | None:
    """The command that gives the bound from its count alone, where there is one."""
    first = certificate.claims[0]
    if certificate.method not in ("holdout", "folds") or first.kind != "error":
        return None
    if first.count is None:
        return None
    choices = certificate.n_models * certificate.n_attempts
    models = f" --models {choices}" if choices > 1 else ""
    return f"certboost bound --count {first.count} --n {first.n}{models} --delta {first.delta!r}"
