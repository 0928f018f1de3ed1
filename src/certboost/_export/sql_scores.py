"""The classes' scores in SQL, as sums of whole numbers, so that every sum and tie is exact."""

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.errors import InputError
from certboost._export.sql_inputs import UNREADABLE, instant_text
from certboost._export.sql_text import case, chain, listed, literal, number
from certboost._model import Model
from certboost._model.ensemble import EVERY_NUMBER
from certboost._model.explain import StepFunction, step_functions
from certboost._schema import Feature
from certboost._schema.spelling import quote

_FIRST_DAY, _END_OF_DAYS = np.array(["0001-01-01", "10000-01-01"], "datetime64[D]").astype(int)
_GAP = "\n        "


def totals(model: Model, step: float) -> list[str]:
    """Column s<k> is class k's score in steps, or NULL if the row cannot be read."""
    _check_dates(model)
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


def _whole(points: float, step: float) -> str:
    return str(round(points / step))


def _stump_terms(model: Model, step: float) -> list[list[str]]:
    base, functions = step_functions(model, step)
    return [
        [_whole(constant, step), *(step_function(f, k, step) for f in functions)]
        for k, constant in enumerate(base)
    ]


def step_function(function: StepFunction, output: int, step: float) -> str:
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
    return number(threshold) if feature.kind == "number" else literal(instant_text(threshold))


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
