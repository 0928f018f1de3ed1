"""A model as one SELECT, in steps: read the cells, add up the scores, and decide."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from certboost._base.errors import InputError, warn
from certboost._certificate.certificate import Certificate
from certboost._export.scaling import Scale
from certboost._export.sql_inputs import read_columns
from certboost._export.sql_reasons import reason_codes
from certboost._export.sql_scores import totals
from certboost._export.sql_text import case, chain, double, literal, name, number
from certboost._model import Model
from certboost._model.explain import common_step
from certboost._schema.spelling import listing, quote

# Without a limit, SQLite would copy a step's expressions into every place that uses them.
_COMPUTE_ONCE = "LIMIT 9223372036854775807 OFFSET 0"
_SQLITE_COLUMNS = 2000
# PostgreSQL stops with an error where exp would round to 0.
_LEAST_EXPONENT = -700
_GAP = "\n        "
_LEGEND = "Below, x0, x1, ... are the features, and s0, s1, ... the classes' scores in whole steps."


@dataclass(frozen=True)
class Request:
    """The table to read, the columns to copy from it, and the results to add."""

    table: str
    keep: Sequence[str]
    n_reasons: int | None = None
    scale: Scale | None = None


def to_sql(model: Model, certificate: Certificate | None, request: Request, header: str) -> bytes:
    """Each line of `header` becomes a comment."""
    step, table, keep = common_step(model.ensemble), request.table, request.keep
    reasons = reason_codes(model, request.n_reasons)
    results = _decisions(model, certificate, step) | reasons.results
    results |= _scores(model, step, request.scale)
    _check_names(model, list(results), keep)
    kept = [f"kept{at}" for at in range(len(keep))]
    copies = [f"source.{name(column)} AS {alias}" for column, alias in zip(keep, kept, strict=True)]
    cells, inputs = read_columns(model, len(keep))
    steps = {
        "cells": [*copies, *cells],
        "inputs": [*kept, "infinity", *inputs],
        "totals": [*kept, *totals(model, step), *reasons.parts],
        **_choice(model, step),
        **reasons.steps,
    }
    if (
        max(len(steps["inputs"]), len(keep) + 3 * len(reasons.parts) + len(results) + 4)
        > _SQLITE_COLUMNS
    ):
        message = f"The query needs more than the {_SQLITE_COLUMNS:,} columns that SQLite allows."
        warn(f"{message} Use DuckDB or ONNX.")
    source, clauses = ".".join(map(name, table.split("."))) + " AS source", []
    for title, columns in steps.items():
        title += "_" * (title == table.lower())
        body = ",\n    ".join(columns)
        clauses.append(f"{title} AS (\n  SELECT\n    {body}\n  FROM {source} {_COMPUTE_ONCE}\n)")
        source = title
    outputs = dict(zip(keep, kept, strict=True)) | results
    lines = [
        *(f"-- {line}" for line in [*header.splitlines(), _LEGEND]),
        "SELECT",
        ",\n".join(f"  {value} AS {name(title)}" for title, value in outputs.items()),
        "FROM (\nWITH " + ",\n".join(clauses),
        f"SELECT * FROM {source}\n) AS scored\n",
    ]
    return "\n".join(lines).encode()


def _check_names(model: Model, results: list[str], keep: Sequence[str]) -> None:
    schema, alike = model.schema, defaultdict(set)
    for column in (*schema.names, *schema.columns):
        alike[column.encode().lower()].add(column)
    for j in model.ensemble.used_features:
        if len(twins := alike[schema.names[j].encode().lower()]) > 1:
            raise InputError(
                f"SQL cannot tell the columns {listing(sorted(twins))} apart, since it ignores "
                "letter case in names. Rename one and train again, or export as ONNX."
            )
    taken = set(map(str.lower, results))
    if clash := [column for column in keep if column.lower() in taken]:
        raise InputError(f"The result has its own {quote(clash[0])}. Rename yours to keep it.")


def _choice(model: Model, step: float) -> dict[str, list[str]]:
    """The steps that find the predicted class, the highest score and the softmax's divisor."""
    n_classes = len(model.schema.classes)
    wins = [
        (chain([f"s{k} >= s{other}" for other in range(k + 1, n_classes)], " AND "), str(k))
        for k in range(n_classes - 1)
    ]
    best = case(wins, str(n_classes - 1), gap=_GAP)
    top = case([(str(k), f"s{k}") for k in range(n_classes)], "NULL", of="best")
    odds = chain([_odds(k, step) for k in range(n_classes)], "\n      + ")
    predicted = "best"
    if model.threshold is not None:
        predicted = "unread + " + case([(f"s1 > {_boundary_steps(model, step)}", "1")], "0")
    return {
        "winners": ["*", f"unread + {best} AS best"],
        "leaders": ["*", f"{top} AS highest", f"{predicted} AS predicted"],
        "chances": ["*", f"{odds} AS all_odds"],
    }


def _boundary_steps(model: Model, step: float) -> int:
    """The highest total, in whole steps, that gives the first of two classes."""
    beyond_every_score = 2**53 * model.ensemble.unit
    boundary = model.threshold.boundary if model.threshold else 0.0
    within = min(max(boundary, -beyond_every_score), beyond_every_score)
    return math.floor(Fraction(within) / Fraction(step))


def _odds(k: int, step: float) -> str:
    far_behind = max(math.floor(Fraction(_LEAST_EXPONENT) / Fraction(2 * step)), -(2**62))
    odds = f"exp({double(f's{k} - highest')} * {number(2 * step)})"
    return case([(f"s{k} - highest <= {far_behind}", "0")], odds)


def _decisions(model: Model, certificate: Certificate | None, step: float) -> dict[str, str]:
    classes = model.schema.classes
    labels = [(str(k), literal(label)) for k, label in enumerate(classes)]
    prediction = case(labels, "NULL", of="predicted")
    results = {"prediction": double(prediction) if isinstance(classes[0], float) else prediction}
    results |= {f"p_{label}": f"{_odds(k, step)} / all_odds" for k, label in enumerate(classes)}
    if certificate is not None and certificate.max_answer_error is not None:
        results["answered"] = _answered(certificate.answer_cutoff, len(classes), step)
    return results


def _scores(model: Model, step: float, scale: Scale | None) -> dict[str, str]:
    classes = model.schema.classes
    scored = {f"score_{label}": k for k, label in enumerate(classes)}
    results = {
        title: f"{double(f's{k} + unread')} * {number(step)}"
        for title, k in (scored if len(classes) > 2 else {"score": 1}).items()
    }
    if scale is not None:
        results["scaled_score"] = f"{results['score']} * {scale.factor!r} + {scale.offset!r}"
    return results


def _answered(cutoff: float | None, n_classes: int, step: float) -> str:
    if cutoff is None:
        return "FALSE"
    lead = math.ceil(Fraction(cutoff) / Fraction(step))
    clear = [f"(best = {k} OR highest - s{k} >= {lead})" for k in range(n_classes)]
    return chain(["best IS NOT NULL", *clear], " AND ")
