"""Write a model in a form that runs without Python, and is the very function that was certified."""

import os
import textwrap
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from certboost._base.atomic import write_atomically
from certboost._base.checks import check_choice
from certboost._base.errors import InputError
from certboost._base.version import __version__
from certboost._certificate import wording
from certboost._certificate.certificate import Certificate
from certboost._export.card_options import SCALING, CardOptions
from certboost._export.scorecard import to_scorecard
from certboost._export.sql_query import Request, to_sql
from certboost._model import Model
from certboost._schema import Schema
from certboost._schema.notation import DURATION
from certboost._schema.spelling import listing, spelled_apart
from certboost._storage.model_file import SavedModel

FORMS = ("onnx", "sql", "scorecard")


def export_model(
    saved: SavedModel,
    path: str | os.PathLike[str],
    *,
    to: str,
    table: str = "data",
    keep: Sequence[str] = (),
    reasons: int | None = None,
    **card: Any,
) -> list[str]:
    """`card` holds `CardOptions`. Returns what a user must know of the export, as sentences."""
    check_choice("to", to, FORMS)
    keep, options = [keep] if isinstance(keep, str) else list(keep), CardOptions(**card)
    _check_options(to, bool(keep) or table != "data", reasons, options)
    model, certificate = saved.model, saved.certificate
    options = options.given_certificate(certificate)
    if to == "scorecard":
        notes = _scorecard_notes(model, options)
        data = to_scorecard(model, certificate, options)
    elif to == "sql":
        notes, request = _sql_notes(saved), Request(table, keep, reasons, options.scale(model))
        data = to_sql(model, certificate, request, _header(saved, notes))
    else:
        if find_spec("onnx") is None:
            raise InputError("Export to ONNX needs the onnx package: pip install 'certboost[onnx]'")
        from certboost._export.onnx_graph import to_onnx

        notes = _onnx_notes(model.schema)
        data = to_onnx(model, certificate, _header(saved, notes))
    write_atomically(path, data)
    return notes


def _check_options(to: str, names_a_table: bool, reasons: int | None, options: CardOptions) -> None:
    if to != "sql" and names_a_table:
        raise InputError(f"Only SQL has a table and kept columns. Leave them out for {to}.")
    if to != "sql" and reasons is not None:
        raise InputError(f"Only SQL has reasons. Leave them out for {to}.")
    usable = {"sql": {"pos_label", *SCALING} - {"decimals"}, "onnx": set()}.get(to, options.given)
    if unusable := [name for name in options.given if name not in usable]:
        what = "Rows to count are" if unusable[0] == "X" else f"{unusable[0]} is"
        raise InputError(f"{what} for a scorecard. Leave that out for {to}.")


def _header(saved: SavedModel, notes: list[str]) -> str:
    lines = [f"Written by certboost {__version__}.", f"Model hash: {saved.model.digest}"]
    claims = _claims(saved.certificate) if saved.certificate else ["This model has no certificate."]
    return "\n".join(textwrap.fill(line, 96) for line in [*lines, *claims, *notes])


def _claims(certificate: Certificate) -> list[str]:
    lines = [f"{wording.title(certificate)}. {wording.headline(certificate)}"]
    if others := [c for c in certificate.claims[1:] if c.slice is None and c.kind != "margin"]:
        lines += [f"{wording.subject(claim)}: {wording.limit(claim)}." for claim in others]
        lines.append(wording.joint(certificate))
    lines += filter(None, [wording.verdict(certificate)])
    return [*lines, "The model file has the full claim and its conditions."]


def _scorecard_notes(model: Model, options: CardOptions) -> list[str]:
    notes = ["Add the base points and one line for each feature. The last lines decide."]
    if options.y is not None:
        notes.append("The event rates describe these rows, and are not certified.")
    if options.scale(model) and model.settings.get("class_weight"):
        notes.append("The model was trained with class weights, so its odds are the weighted ones.")
    return notes


def _sql_notes(saved: SavedModel) -> list[str]:
    used = [saved.model.schema.features[j] for j in saved.model.ensemble.used_features]
    kinds = {feature.kind for feature in used}
    notes = [
        "It runs on SQLite 3.35 or later, DuckDB and PostgreSQL. Columns may be typed or text."
    ]
    if "number" in kinds:
        notes.append(
            "Numbers must be plain, such as 1234.5. For 1,234 or 12% the prediction is NULL."
        )
    ways = dict(saved.model.schema.notation)
    if commas := [feature.name for feature in used if ways.get(feature.name) == ","]:
        notes.append(
            f"In training a point marked thousands in {listing(commas)}. There the text 1.234 "
            "gives NULL too, and a loader must not make it the number 1.234."
        )
    if apart := [feature.name for feature in used if spelled_apart(feature.levels)]:
        notes.append(f"Load {listing(apart)} as text: some levels spell the same number.")
    if "date" in kinds:
        notes.append("Dates must be year-month-day, in UTC. For any other the prediction is NULL.")
    if not all(str(level).isascii() for feature in used for level in feature.levels):
        notes.append("Beyond ASCII, spell a level in the letter case that it had in training.")
    return notes


def _onnx_notes(schema: Schema) -> list[str]:
    from certboost._export.onnx_graph import holds_words, takes_a_matrix

    if takes_a_matrix(schema):
        notes = [f"The input X is float64, of shape (n, {len(schema.features)})."]
    else:
        notes = ["Each feature is an input of shape (n, 1): float64, or string if it holds words."]
    notes.append("Pass a missing number as NaN.")
    if any(map(holds_words, schema.features)):
        notes.append(
            "Words must be spelled exactly as the model's levels, without padding and in the same "
            "letter case. Any other string is read as missing."
        )
    if any(feature.kind == "date" for feature in schema.features):
        notes.append("Pass a date as its days since 1970-01-01 in UTC.")
    if DURATION in dict(schema.notation).values():
        notes.append("Pass a duration as seconds.")
    return notes
