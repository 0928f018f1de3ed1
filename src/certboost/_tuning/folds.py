"""The folds on which settings are compared. They lie inside the training rows."""

from collections.abc import Iterable

import numpy as np

from certboost._base.arrays import Ints
from certboost._sampling.split import shuffled
from certboost._training.problem import Problem

# The rows to train on, and the rows to judge by.
Fold = tuple[Ints, Ints]

_N_FOLDS = 5
# One fold is too noisy a judge of few rows, and five are wasted on many.
_ALL_FOLDS_BELOW, _TWO_FOLDS_BELOW = 2_000, 6_000


def folds_needed(problem: Problem, groups: Ints | None = None) -> int:
    """How many of five folds it takes to judge by. Groups and rare classes make rows count less."""
    rows = problem.weighted_rows
    n_units = len(rows if groups is None else np.unique(groups[rows]))
    size = min(n_units, 10 * (len(rows) - np.bincount(problem.y[rows]).max()))
    return _N_FOLDS if size < _ALL_FOLDS_BELOW else 2 if size < _TWO_FOLDS_BELOW else 1


def automatic_folds(problem: Problem, groups: Ints | None, seed: int) -> list[Fold]:
    return draw_folds(problem, groups, _N_FOLDS, seed)[: folds_needed(problem, groups)]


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
