"""Exact explanations: each feature's part in a row's score, and its step function."""

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.errors import InputError
from certboost._model.ensemble import EVERY_NUMBER, Ensemble, core_rows
from certboost._model.margins import class_scores
from certboost._model.model import Model
from certboost._schema import Feature
from certboost._schema.notation import MICROSECONDS_A_DAY

_ROWS_AT_ONCE = 256


def contributions(ensemble: Ensemble, X: Matrix) -> Floats:
    """Shapley values, shape (n, n_features + 1, n_outputs). The last column is the mean score."""
    result = np.zeros((X.shape[0], X.shape[1] + 1, ensemble.n_outputs))
    leaves = ensemble.feature < 0
    weighted = ensemble.points[leaves] * ensemble.cover[leaves]
    result[:, -1] = np.bincount(ensemble.output[leaves], weighted, ensemble.n_outputs)
    for rows, _, parts in shapley_blocks(ensemble, X):
        result[rows, ensemble.used_features] = parts
    return result


def shapley_blocks(ensemble: Ensemble, X: Matrix) -> Iterator[tuple[slice, Floats, Floats]]:
    """A few rows at a time: their place, and their values and contributions in `used_features`."""
    used, trees = ensemble.used_features, ensemble.trees
    roots, weights = np.polynomial.legendre.leggauss(max(1, (trees.depth + 1) // 2))
    for start in range(0, X.shape[0], _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        values = X[rows, used] if isinstance(X, np.ndarray) else X[rows][:, used].toarray()
        totals = np.zeros((len(used), ensemble.n_outputs, len(values)))
        trees.add_shapley(core_rows(X[rows]), totals, (roots + 1) / 2, weights / 2)
        yield rows, values, totals.transpose(2, 0, 1)


def reasons(model: Model, X: Any, k: int) -> dict[str, list[str | None]]:
    """Columns reason_1 to reason_k: what most favours each row's class over the runner-up."""
    encoded, ensemble = model.schema.encode(X), model.ensemble
    features = [model.schema.features[j] for j in ensemble.used_features]
    scores = ensemble.scores(encoded)
    best, others = model.predicted(scores), class_scores(scores).copy()
    others[np.arange(len(best)), best] = -np.inf
    second = others.argmax(axis=1)
    k = min(k, len(model.schema.features))
    columns: list[list[str | None]] = [[None] * len(best) for _ in range(k)]
    for rows, values, parts in shapley_blocks(ensemble, encoded):
        if ensemble.n_outputs == 1:
            pulls = parts[:, :, 0] * (2 * best[rows, None] - 1)
        else:
            own = np.arange(len(parts))
            pulls = parts[own, :, best[rows]] - parts[own, :, second[rows]]
        ranked = np.argsort(-pulls, axis=1, kind="stable")[:, :k]
        in_favour = np.take_along_axis(pulls, ranked, axis=1) > ensemble.unit
        for row, rank in zip(*np.nonzero(in_favour), strict=True):
            j = ranked[row, rank]
            fact = _fact(features[j], float(values[row, j]))
            columns[rank][rows.start + row] = f"{fact} ({pulls[row, j]:+.3g})"
    return {f"reason_{rank}": column for rank, column in enumerate(columns, 1)}


def _fact(feature: Feature, value: float) -> str:
    if np.isnan(value):
        return f"{feature.name} is missing{' or unseen' * (feature.kind == 'category')}"
    if feature.kind == "date":
        return f"{feature.name} = {date_text(round(value * MICROSECONDS_A_DAY))}"
    shown = feature.levels[int(value)] if feature.kind == "category" else f"{value:.15g}"
    return f"{feature.name} = {shown}"


def date_text(microseconds: int) -> str:
    """ISO 8601, without a time of day at midnight."""
    return str(np.datetime_as_string(np.datetime64(microseconds, "us"), unit="auto"))


def last_instant(threshold: float) -> int:
    """The last microsecond that is encoded as at most `threshold` days."""
    near = round(threshold * MICROSECONDS_A_DAY)
    reach = 4 * math.ceil(math.ulp(near))
    instants = range(near - reach - 1, near + reach + 1)
    return instants[bisect(instants, threshold, key=lambda at: float(at) / MICROSECONDS_A_DAY) - 1]


@dataclass(frozen=True, eq=False)
class StepFunction:
    """What feature number `index` adds to the scores, less its mean over the training rows.

    `points` has a column for each output. For a category it has a row for each level. Otherwise
    row i holds for `thresholds[i - 1] < x <= thresholds[i]`, with both ends open-ended. `missing`
    is for a missing value or an unseen level.
    """

    index: int
    feature: Feature
    thresholds: Floats
    points: Floats
    missing: Floats


def step_functions(model: Model, grid: float | None = None) -> tuple[Floats, list[StepFunction]]:
    """A sum of stumps as the base scores and a function for each used feature, with the same sum.

    The means that move into the base are rounded to `grid`, so that every sum stays exact.
    """
    ensemble = model.ensemble
    if not ensemble.only_stumps:
        raise InputError(
            "A scorecard needs a model of stumps, and this one has deeper trees. Train with "
            "max_depth=1 (--depth 1), or use contributions(X) or predict --reasons on this model."
        )
    grid, roots = grid or ensemble.unit, ensemble.tree_start[:-1]
    base, functions = _added(ensemble, roots[ensemble.feature[roots] < 0]).sum(axis=0), []
    for j in ensemble.used_features.tolist():
        splits, feature = roots[ensemble.feature[roots] == j], model.schema.features[j]
        lefts = ensemble.left[splits]
        left, right = _added(ensemble, lefts), _added(ensemble, lefts + 1)
        mean = ensemble.cover[lefts] @ left + ensemble.cover[lefts + 1] @ right
        mean = np.rint(mean / grid) * grid
        base = base + mean
        thresholds, rises, missing = _rises(ensemble, feature, splits, left - right)
        otherwise = right.sum(axis=0) - mean
        functions.append(
            StepFunction(j, feature, thresholds, otherwise + rises, otherwise + missing)
        )
    return base, functions


def common_step(ensemble: Ensemble) -> float:
    """The largest number of which every leaf's points are a whole multiple."""
    units = (ensemble.points[ensemble.feature < 0] / ensemble.unit).astype(np.int64)
    return float(np.gcd.reduce(units) * ensemble.unit) or 1.0


def _added(ensemble: Ensemble, leaves: Ints) -> Floats:
    added = np.zeros((len(leaves), ensemble.n_outputs))
    added[np.arange(len(leaves)), ensemble.output[leaves]] = ensemble.points[leaves]
    return added


def _rises(
    ensemble: Ensemble, feature: Feature, splits: Ints, gains: Floats
) -> tuple[Floats, Floats, Floats]:
    """The thresholds, and what each step and a missing value gain where they go left."""
    if feature.kind == "category":
        rises = np.zeros((len(feature.levels), ensemble.n_outputs))
        for split, gain in zip(splits, gains, strict=True):
            rises[ensemble.levels_of(split)] += gain
        return np.zeros(0), rises, np.zeros(ensemble.n_outputs)
    cuts = ensemble.threshold[splits]
    thresholds = np.unique(cuts[cuts < EVERY_NUMBER])
    rises = np.zeros((len(thresholds) + 1, ensemble.n_outputs))
    np.add.at(rises, np.searchsorted(thresholds, cuts), gains)
    return thresholds, rises[::-1].cumsum(axis=0)[::-1], ensemble.missing_left[splits] @ gains
