"""What each feature adds to the score: exactly for stumps, and on average for deeper trees."""

from dataclasses import dataclass

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._model import Model
from certboost._model.explain import StepFunction, shapley_blocks, step_functions
from certboost._report.review import evenly
from certboost._schema import Feature

ROWS = 2_000
_LEAST_ROWS = 256
_NODE_VISITS = 3 * 10**7
_BINS = 16


@dataclass(frozen=True, eq=False)
class Effect:
    """A step function, and some rows' `values` of its feature. A NaN step is one with no rows."""

    steps: StepFunction
    values: Floats


def rank_features(model: Model) -> tuple[list[int], Floats]:
    """The features that the model uses, most important first, and their importances."""
    importances = model.ensemble.importances(len(model.schema.features))
    used = model.ensemble.used_features
    ranked = used[np.argsort(-importances[used], kind="stable")]
    return ranked.tolist(), importances[ranked]


def exact_effects(model: Model, features: list[int], X: Matrix | None) -> list[Effect]:
    functions = {function.index: function for function in step_functions(model)[1]}
    return [Effect(functions[j], np.zeros(0) if X is None else _column(X, j)) for j in features]


def mean_effects(model: Model, features: list[int], X: Matrix) -> list[Effect]:
    """The mean Shapley value in each bin of values, over as many rows as are quick to explain."""
    affordable = _NODE_VISITS // len(model.ensemble.feature)
    X = X[evenly(X.shape[0], min(max(affordable, _LEAST_ROWS), ROWS))]
    places = np.searchsorted(model.ensemble.used_features, features)
    added = np.concatenate([part[:, places] for *_, part in shapley_blocks(model.ensemble, X)])
    return [
        _average(j, model.schema.features[j], _column(X, j), added[:, place])
        for place, j in enumerate(features)
    ]


def _average(index: int, feature: Feature, values: Floats, added: Floats) -> Effect:
    known, thresholds = ~np.isnan(values), np.zeros(0)
    if feature.kind == "category":
        bins, n_bins = values[known].astype(np.intp), len(feature.levels)
    else:
        thresholds = _bin_edges(values[known])
        bins, n_bins = np.searchsorted(thresholds, values[known]), len(thresholds) + 1
    missing = _means(np.zeros(np.count_nonzero(~known), np.intp), added[~known], 1)[0]
    points = _means(bins, added[known], n_bins)
    return Effect(StepFunction(index, feature, thresholds, points, missing), values)


def _bin_edges(values: Floats) -> Floats:
    """Half by rows and half by distinct values, for columns that are mostly one value."""
    distinct = np.unique(values)
    gaps = np.arange(len(distinct) - 1)
    if len(distinct) > _BINS:
        shares = np.arange(1, _BINS // 2) / (_BINS // 2)
        by_rows = np.searchsorted(distinct, np.quantile(values, shares, method="lower"))
        gaps = np.intersect1d(gaps, [*by_rows, *(shares * len(distinct)).astype(int)])
    middles = distinct[gaps] / 2 + distinct[gaps + 1] / 2
    return np.where(middles < distinct[gaps + 1], middles, distinct[gaps])


def _means(bins: Ints, added: Floats, n_bins: int) -> Floats:
    totals = np.zeros((n_bins, added.shape[1]))
    np.add.at(totals, bins, added)
    sizes = np.bincount(bins, minlength=n_bins)[:, None]
    return np.where(sizes > 0, totals / np.maximum(sizes, 1), np.nan)


def _column(X: Matrix, j: int) -> Floats:
    return np.asarray(X[:, j] if isinstance(X, np.ndarray) else X[:, [j]].toarray()[:, 0])
