"""Train on categories as numbers, and write the trees' cuts back as sets of levels.

A tree that sorts a category's levels afresh in each node can fit any noise that they carry. With
one order for all nodes, by each level's rate of the second class, it has far fewer sets to try.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.threads import Threads
from certboost._model.ensemble import DTYPES, Ensemble
from certboost._schema.schema import Feature
from certboost._training.fit import TrainingSet
from certboost._training.problem import Problem

# Each cut lists about half of its column's levels, so many more would bloat the model.
_MOST_LEVELS = 255
# A level's rate is pulled towards that of all rows, as by this many more rows.
_PRIOR_ROWS = 5


def rankable_columns(problem: Problem) -> Ints:
    """Bands pool rare levels in their own way, and more than two classes have no one order."""
    n_levels = problem.schema.n_levels
    is_possible = problem.n_classes == 2 and problem.min_band_size is None
    return np.flatnonzero((n_levels > 2) & (n_levels <= _MOST_LEVELS) & is_possible)


@dataclass(frozen=True, eq=False)
class Binned:
    """Rows to train on. A ranked column's `rates` are its levels', and last its missing cells'."""

    rows: TrainingSet
    rates: dict[int, Floats]

    def on_levels(self, ensemble: Ensemble) -> Ensemble:
        """The same function of the rows, of trees that were grown on `rows`."""
        if not self.rates:
            return ensemble
        nodes = np.arange(len(ensemble.feature))
        owners, levels = [np.repeat(nodes, np.diff(ensemble.level_start))], [ensemble.levels]
        for column, rates in self.rates.items():
            cuts = np.flatnonzero(ensemble.feature == column)
            is_low = rates <= ensemble.threshold[cuts, None]
            # Missing values and unseen levels go right, so the sides may have to swap.
            cut, level = np.nonzero(is_low != is_low[:, -1:])
            owners.append(cuts[cut])
            levels.append(level)
            swapped = ensemble.left[cuts[is_low[:, -1]]]
            nodes[swapped], nodes[swapped + 1] = swapped + 1, swapped
        owner = nodes[np.concatenate(owners)]
        n_listed = np.bincount(owner, minlength=len(nodes))
        arrays: dict[str, Any] = {
            "tree_start": ensemble.tree_start,
            "level_start": np.append(0, n_listed.cumsum()),
            "levels": np.concatenate(levels)[np.argsort(owner, kind="stable")],
        }
        arrays |= {name: getattr(ensemble, name)[nodes] for name in DTYPES.keys() - arrays.keys()}
        arrays["threshold"][n_listed > 0] = arrays["missing_left"][n_listed > 0] = 0
        return replace(ensemble, **arrays)


def bin_rows(
    problem: Problem, ranks: bool, max_bins: int | None, threads: Threads, rows: Ints | None
) -> Binned:
    """If it `ranks` levels, it does so by `rows` alone."""
    rates = {}
    if ranks:
        X, features = np.array(problem.X), list(problem.schema.features)
        for column in rankable_columns(problem).tolist():
            n_levels = len(features[column].levels)
            codes = np.nan_to_num(X[:, column], nan=n_levels).astype(np.intp)
            rates[column] = _rates(problem, codes, n_levels, rows)
            X[:, column], features[column] = rates[column][codes], Feature(features[column].name)
        problem = replace(problem, X=X, schema=replace(problem.schema, features=tuple(features)))
    return Binned(problem.binned(max_bins, threads, rows), rates)


def _rates(problem: Problem, codes: Ints, n_levels: int, rows: Ints | None) -> Floats:
    """A level with no rows goes where missing cells do."""
    rows = problem.weighted_rows if rows is None else rows
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    weights = weights / weights.mean()
    sizes = np.bincount(codes[rows], weights, n_levels + 1)
    hits = np.bincount(codes[rows], weights * problem.y[rows], n_levels + 1)
    rates: Floats = (hits + _PRIOR_ROWS * hits.sum() / sizes.sum()) / (sizes + _PRIOR_ROWS)
    return np.where(sizes > 0, rates, rates[-1])
