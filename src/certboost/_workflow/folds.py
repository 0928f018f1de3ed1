"""The folds on which settings are compared. They lie inside the training rows."""

import numpy as np

from certboost._arrays import Ints
from certboost._workflow.problem import Problem
from certboost._workflow.split import shuffled

# The rows to train on, and the rows to judge by.
Fold = tuple[Ints, Ints]


def draw_folds(problem: Problem, groups: Ints | None, n_folds: int, seed: int) -> list[Fold]:
    """Folds with about the same mix of classes, which keep groups whole."""
    rows = np.arange(len(problem.y)) if problem.weights is None else np.flatnonzero(problem.weights)
    _, first, unit = np.unique(rows if groups is None else groups[rows], True, True)
    order = shuffled(len(first), seed)
    order = order[np.argsort(problem.y[rows[first[order]]], kind="stable")]
    fold = (np.argsort(order) % n_folds)[unit]
    return [(rows[fold != k], rows[fold == k]) for k in range(min(n_folds, len(first)))]
