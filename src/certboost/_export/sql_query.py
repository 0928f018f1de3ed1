"""A model as one SELECT. It adds whole numbers, so that every sum and every tie is exact."""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.errors import InputError, warn
from certboost._certificate.certificate import Certificate
from certboost._export.sql_inputs import UNREADABLE, read_columns
from certboost._export.sql_text import case, chain, double, listed, literal, name, number
from certboost._model import Model
from certboost._model.ensemble import EVERY_NUMBER
from certboost._model.explain import StepFunction, common_step, last_instant, step_functions
from certboost._schema import Feature
from certboost._schema.spelling import listing, quote

# Without a limit, SQLite would copy a step's expressions into every place that uses them.
_COMPUTE_ONCE = "LIMIT 9223372036854775807 OFFSET 0"
_SQLITE_COLUMNS = 2000
_FIRST_DAY, _END_OF_DAYS = np.array(["0001-01-01", "10000-01-01"], "datetime64[D]").astype(int)
# PostgreSQL stops with an error where exp would round to 0.
_LEAST_EXPONENT = -700
_GAP = "\n        "
_LEGEND = "Below, x0, x1, ... are the features, and s0, s1, ... the classes' scores in whole steps."


def to_sql(
    model: Model, certificate: Certificate | None, table: str, keep: Sequence[str], header: str
) -> bytes:
    """`header` becomes a comment, and so must hold none of the user's text."""
    step = common_step(model.ensemble)
    results = _results(model, certificate, step)
    _check_names(model, list(results), keep)
    _check_dates(model)
    kept = [f"kept{at}" for at in range(len(keep))]
    copies = [f"source.{name(column)} AS {alias}" for column, alias in zip(keep, kept, strict=True)]
    cells, inputs = read_columns(model, len(keep))
    steps = {
        "cells": [*copies, *cells],
        "inputs": [*kept, "infinity", *inputs],
        "totals": [*kept, *_totals(model, step)],
        **_choice(model, step),
    }
    if max(len(steps["inputs"]), len(keep) + len(results) + 3) > _SQLITE_COLUMNS:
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


def _check_dates(model: Model) -> None:
    ensemble = model.ensemble
    for j in ensemble.used_features:
        feature, cuts = model.schema.features[j], ensemble.threshold[ensemble.feature == j]
        is_far = (cuts < _FIRST_DAY) | (cuts >= _END_OF_DAYS) & (cuts < EVERY_NUMBER)
        if feature.kind == "date" and is_far.any():
            raise InputError(
                f"The model cuts column {quote(feature.name)} at a date outside the years 1 to "
                "9999, which SQL cannot compare. Mend those dates and train again, or export as "
                "ONNX."
            )


def _totals(model: Model, step: float) -> list[str]:
    """Column s<k> is class k's score in steps, or NULL if the row cannot be read."""
    terms = _stump_terms(model, step) if model.ensemble.only_stumps else _tree_terms(model, step)
    faults = []
    for kind, value in ("number", "abs(x{})"), ("date", "x{}"):
        used = [j for j in model.ensemble.used_features if model.schema.features[j].kind == kind]
        if used:
            faults.append((f"{UNREADABLE[kind]} IN ({', '.join(map(value.format, used))})", "NULL"))
    # DuckDB would add small literals as 32-bit integers.
    sums = [chain(own, "\n      + ", first="CAST(0 AS BIGINT)") for own in terms]
    sums = ["0", *sums] if len(sums) == 1 else sums
    return [f"{case(faults, '0')} AS unread", *(f"{total} AS s{k}" for k, total in enumerate(sums))]


def _whole(points: float, step: float) -> str:
    return str(round(points / step))


def _stump_terms(model: Model, step: float) -> list[list[str]]:
    base, functions = step_functions(model, step)
    return [
        [_whole(constant, step), *(_step_function(f, k, step) for f in functions)]
        for k, constant in enumerate(base)
    ]


def _step_function(function: StepFunction, output: int, step: float) -> str:
    x, feature = f"x{function.index}", function.feature
    points = [_whole(value, step) for value in function.points[:, output]]
    missing = _whole(function.missing[output], step)
    if feature.kind == "category":
        levels = [(str(level), value) for level, value in enumerate(points) if value != missing]
        return case(levels, missing, of=x, gap=_GAP)
    branches = [(f"{x} IS NULL", missing)] * (missing != points[-1])
    for at, threshold in enumerate(function.thresholds.tolist()):
        if points[at] != points[at + 1]:
            branches.append((f"{x} <= {_cut(feature, threshold)}", points[at]))
    return case(branches, points[-1], gap=_GAP)


def _cut(feature: Feature, threshold: float) -> str:
    if feature.kind == "number":
        return number(threshold)
    # ISO text sorts as time does, and a shorter text sorts as if it were filled up with zeros.
    return literal(str(np.datetime64(last_instant(threshold), "us")).replace("T", " "))


def _tree_terms(model: Model, step: float) -> list[list[str]]:
    ensemble = model.ensemble
    terms: list[list[str]] = [[] for _ in range(ensemble.n_outputs)]
    for root, end in zip(ensemble.tree_start[:-1], ensemble.tree_start[1:], strict=True):
        outputs = ensemble.output[root:end]
        for output in np.unique(outputs[ensemble.feature[root:end] < 0]):
            points = ensemble.points[root:end] * (outputs == output)
            terms[output].append(_tree(model, root, points, step))
    return terms


def _tree(model: Model, root: int, points: Floats, step: float) -> str:
    """One CASE. The shallower side of a split is the nested one, to spare SQLite's parser."""

    def subtree(node: int) -> tuple[int, list[tuple[str, str]], str]:
        if model.ensemble.feature[node] < 0:
            return 0, [], _whole(points[node - root], step)
        left, right = subtree(model.ensemble.left[node]), subtree(model.ensemble.left[node] + 1)
        if left == right:
            return left
        nest_left = left[0] <= right[0]
        inner, (depth, branches, last) = (left, right) if nest_left else (right, left)
        branch = _test(model, node, nest_left), case(*inner[1:])
        return max(inner[0] + 1, depth), [branch, *branches], last

    return case(*subtree(root)[1:])


def _test(model: Model, node: int, goes_left: bool) -> str:
    ensemble = model.ensemble
    x, threshold = f"x{ensemble.feature[node]}", float(ensemble.threshold[node])
    if len(levels := ensemble.levels_of(node)):
        return f"{x} {'IN' if goes_left else 'NOT IN'} {listed(levels.tolist())}"
    if threshold == EVERY_NUMBER:
        test = f"{x} IS NOT NULL" if goes_left else "FALSE"
    else:
        cut = _cut(model.schema.features[ensemble.feature[node]], threshold)
        test = f"{x} {'<=' if goes_left else '>'} {cut}"
    return f"{x} IS NULL OR {test}" if ensemble.missing_left[node] == goes_left else test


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
        predicted = "unread + " + case([(f"s1 > {boundary_steps(model, step)}", "1")], "0")
    return {
        "winners": ["*", f"unread + {best} AS best"],
        "leaders": ["*", f"{top} AS highest", f"{predicted} AS predicted"],
        "chances": ["*", f"{odds} AS all_odds"],
    }


def boundary_steps(model: Model, step: float) -> int:
    """The highest total, in whole steps, that gives the first of two classes."""
    beyond_every_score = 2**53 * model.ensemble.unit
    boundary = model.threshold.boundary if model.threshold else 0.0
    within = min(max(boundary, -beyond_every_score), beyond_every_score)
    return math.floor(Fraction(within) / Fraction(step))


def _odds(k: int, step: float) -> str:
    exponent = f"{double(f's{k} - highest')} * {number(2 * step)}"
    return case([(f"{exponent} < {_LEAST_EXPONENT}", "0")], f"exp({exponent})")


def _results(model: Model, certificate: Certificate | None, step: float) -> dict[str, str]:
    classes = model.schema.classes
    labels = [(str(k), literal(label)) for k, label in enumerate(classes)]
    prediction = case(labels, "NULL", of="predicted")
    results = {"prediction": double(prediction) if isinstance(classes[0], float) else prediction}
    results |= {f"p_{label}": f"{_odds(k, step)} / all_odds" for k, label in enumerate(classes)}
    if certificate is not None and certificate.max_answer_error is not None:
        results["answered"] = _answered(certificate.answer_cutoff, len(classes), step)
    scored = {f"score_{label}": k for k, label in enumerate(classes)}
    for title, k in (scored if len(classes) > 2 else {"score": 1}).items():
        results[title] = f"{double(f's{k} + unread')} * {number(step)}"
    return results


def _answered(cutoff: float | None, n_classes: int, step: float) -> str:
    if cutoff is None:
        return "FALSE"
    lead = math.ceil(Fraction(cutoff) / Fraction(step))
    clear = [f"(best = {k} OR highest - s{k} >= {lead})" for k in range(n_classes)]
    return chain(["best IS NOT NULL", *clear], " AND ")
