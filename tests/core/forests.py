"""Random ensembles of any shape, and a slow twin that walks one row at a time."""

import numpy as np

from certboost._model.ensemble import Ensemble

# The number of levels of each column, or 0 for a number.
N_LEVELS = [0, 0, 0, 5, 40, 3000]
GRID = np.linspace(-3, 3, 601)


def random_rows(rng, n):
    """Many values lie exactly on a threshold, and some are zero or missing."""
    X = np.column_stack([rng.integers(k, size=n) if k else rng.choice(GRID, n) for k in N_LEVELS])
    X[:, 0] += rng.choice([0, 1e-9], n)
    return np.where(rng.random(X.shape) < 0.3, rng.choice([0, np.nan], X.shape), X)


def random_ensemble(rng, sizes, n_outputs=1):
    """A tree for each of `sizes`, with that many leaves."""
    starts, left = [0], []
    for n_leaves in sizes:
        leaves = [len(left)]
        left.append(-1)
        while len(leaves) < n_leaves:
            left[leaves.pop(rng.integers(len(leaves)))] = len(left)
            leaves += [len(left), len(left) + 1]
            left += [-1, -1]
        starts.append(len(left))
    n = len(left)
    feature = np.where(np.array(left) < 0, -1, rng.integers(len(N_LEVELS), size=n))
    counts = [N_LEVELS[j] if j >= 0 else 0 for j in feature]
    levels = [np.unique(rng.integers(k, size=min(k // 2, 60))) if k else [] for k in counts]
    return Ensemble(
        n_outputs=n_outputs,
        trees_per_round=1,
        tree_start=starts,
        feature=feature,
        threshold=rng.choice(GRID, n),
        missing_left=rng.random(n) < 0.5,
        left=left,
        level_start=np.cumsum([0, *map(len, levels)]),
        levels=np.concatenate([[], *levels]),
        value=np.where(feature < 0, rng.normal(size=n), 0),
        output=rng.integers(n_outputs, size=n),
        cover=rng.random(n),
        gain=np.zeros(n),
    )


def slow_leaves(ensemble, X):
    def leaf(row, node):
        while ensemble.feature[node] >= 0:
            x, levels = row[ensemble.feature[node]], ensemble.levels_of(node)
            if len(levels):
                goes_left = x in levels
            else:
                goes_left = ensemble.missing_left[node] if x != x else x <= ensemble.threshold[node]
            node = ensemble.left[node] + (not goes_left)
        return node

    return np.array([[leaf(row, root) for root in ensemble.tree_start[:-1]] for row in X])


def slow_stages(ensemble, leaves):
    """The scores after each tree, shape (n_trees, n, n_outputs)."""
    added = np.eye(ensemble.n_outputs)[ensemble.output[leaves.T]] * ensemble.points[leaves.T, None]
    return np.cumsum(added, axis=0)
