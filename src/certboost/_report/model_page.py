"""Gather what the page says of one of our models, beyond its certificate."""

from dataclasses import replace
from functools import partial
from typing import Any

from certboost._report import curves, figures, model_figures
from certboost._report.effects import ROWS, Effect, exact_effects, mean_effects, rank_features
from certboost._report.images import Frame, Image, render, room_for
from certboost._report.ink import clipped
from certboost._report.review import Review, evenly
from certboost._report.worst_rows import worst_rows
from certboost._schema import TextTable

_FEATURES_IN_TABLE = 3
_STEP_FUNCTIONS = 60
_AVERAGES = 12


def model_context(review: Review) -> dict[str, Any]:
    saved, (ranked, _) = review.saved, rank_features(review.saved.model)
    leading = ranked[:_FEATURES_IN_TABLE]
    return {
        "review": review,
        "model": saved.model,
        "origin": saved.origin,
        "pictures": _pictures(review),
        "effects": _effects(review, ranked) if ranked else None,
        "observed": {sample: review.wrong(sample.rows).mean() for sample in review.samples},
        "worst": worst_rows(review, leading),
        "worst_columns": [clipped(saved.model.schema.names[j], 28) for j in leading],
        "from_file": isinstance(review.data.rows.X, TextTable),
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
