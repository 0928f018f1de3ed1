"""The folds on which settings are compared. They lie inside the training rows."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._sampling.latest import first_times, nearest_cut
from certboost._sampling.split import shuffled
from certboost._training.problem import Problem

# The rows to train on, and the rows to judge by.
Fold = tuple[Ints, Ints]

_N_FOLDS = 5
# One fold is too noisy a judge of few rows, and five are wasted on many.
_ALL_FOLDS_BELOW, _TWO_FOLDS_BELOW = 2_000, 6_000
# Forward folds judge by at most this share of the rows, so that the first has enough to train on.
_MOST_JUDGED = 0.5


def folds_needed(problem: Problem, groups: Ints | None = None) -> int:
    """How many of five folds it takes to judge by. Groups and rare classes make rows count less."""
    rows = problem.weighted_rows
    n_units = len(rows if groups is None else np.unique(groups[rows]))
    size = min(n_units, 10 * (len(rows) - np.bincount(problem.y[rows]).max()))
    return _N_FOLDS if size < _ALL_FOLDS_BELOW else 2 if size < _TWO_FOLDS_BELOW else 1


def automatic_folds(
    problem: Problem, groups: Ints | None, seed: int, times: Floats | None = None
) -> list[Fold]:
    n_folds = folds_needed(problem, groups)
    if times is not None:
        return forward_folds(problem, groups, times, n_folds)
    return draw_folds(problem, groups, _N_FOLDS, seed)[:n_folds]


def draw_folds(problem: Problem, groups: Ints | None, n_folds: int, seed: int) -> list[Fold]:
    """Folds with about the same mix of classes, which keep groups whole."""
    rows = problem.weighted_rows
    units = rows if groups is None else groups[rows]
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    order = shuffled(len(first), seed)
    order = order[np.argsort(problem.y[rows[first[order]]], kind="stable")]
    fold = (np.argsort(order) % n_folds)[unit]
    folds = ((rows[fold != k], rows[fold == k]) for k in range(min(n_folds, len(first))))
    return usable_folds(problem, folds)


def forward_folds(problem: Problem, groups: Ints | None, times: Floats, n_folds: int) -> list[Fold]:
    """Each fold judges by one stretch of the latest rows, and trains on all that came before.

    Rows of one time stay together, and a group goes by its first row.
    """
    rows = problem.weighted_rows
    when = (times if groups is None else first_times(times, groups)[groups])[rows]
    n_folds = min(n_folds, len(rows))
    stretch = min(1 / _N_FOLDS, _MOST_JUDGED / n_folds) * len(rows)
    cuts = {nearest_cut(when, len(rows) - k * stretch) for k in range(1, n_folds + 1)}
    edges = [*sorted(cut for cut in cuts if cut is not None), np.inf]
    folds = ((rows[when < a], rows[(a <= when) & (when < b)]) for a, b in pairwise(edges))
    return usable_folds(problem, folds)


def usable_folds(problem: Problem, folds: Iterable[Fold]) -> list[Fold]:
    """Leave out what can teach nothing: rows without weight, and classes that a run never sees."""
    usable = []
    for fold in folds:
        training, held = (rows[np.isin(rows, problem.weighted_rows)] for rows in fold)
        seen = np.bincount(problem.y[training], minlength=problem.n_classes) > 0
        held = held[seen[problem.y[held]]]
        if seen.sum() > 1 and len(held):
            usable.append((training, held))
    return usable
