"""The engine's stumps as fitted `DecisionTreeClassifier`s."""

from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED, Tree

from certboost._arrays import Bools, Floats, Ints
from certboost._ensemble import Ensemble
from certboost.compat._float32 import round_down


def weigh_nodes(
    stumps: Ensemble, weights: Floats, columns: Any, labels: Ints, shares: Floats
) -> Floats:
    """Each class's share of the weight in each node, shape (n_nodes, n_classes).

    A tree shows these and the engine does not keep them. They are found during `fit`, by going
    through the rounds again, so that a fitted model need not hold on to its training rows.
    """
    n_classes = max(stumps.n_outputs, 2)
    masses, votes = np.zeros((len(stumps.feature), n_classes)), _votes(stumps)
    edges, shares = round_down(stumps.threshold), shares.copy()
    left_cells = labels.astype(np.uint16)
    for root, weight in zip(stumps.tree_start[:-1].tolist(), weights.tolist(), strict=True):
        feature = stumps.feature[root]
        leaves, cells = [root], left_cells
        if feature >= 0:
            leaves = [root + 1, root + 2]
            cells = left_cells + np.uint16(n_classes) * _above(columns, feature, edges[root])
        cells = cells.astype(np.intp)
        sums = np.bincount(cells, shares, len(leaves) * n_classes).reshape(-1, n_classes)
        total = sums.sum()
        masses[leaves], masses[root] = sums / total, sums.sum(axis=0) / total
        factors = np.full(sums.shape, np.exp(weight) / total)
        factors[range(len(leaves)), votes[leaves]] = 1 / total
        shares *= factors.take(cells)
    # A leaf whose classes tie up to rounding must still vote as it does in the ensemble.
    ends = np.flatnonzero(stumps.feature < 0)
    masses[ends, votes[ends]] = masses[ends].max(axis=1)
    return masses


def as_tree(
    stumps: Ensemble, at: int, masses: Floats, classes: Any, shape: tuple[int, int], seed: int
) -> Any:
    """Stump number `at`, as if it had been fitted to rows of this `shape`."""
    own = slice(*stumps.tree_start[at : at + 2])
    splits, totals = stumps.feature[own] >= 0, masses[own].sum(axis=1)
    values = masses[own] / totals[:, None]
    nodes = np.zeros(len(splits), NODE_DTYPE)
    nodes["left_child"] = np.where(splits, 1, TREE_LEAF)
    nodes["right_child"] = np.where(splits, 2, TREE_LEAF)
    nodes["feature"] = np.where(splits, stumps.feature[own], TREE_UNDEFINED)
    nodes["threshold"] = np.where(splits, stumps.threshold[own], TREE_UNDEFINED)
    nodes["impurity"] = 1 - (values**2).sum(axis=1)
    nodes["n_node_samples"] = counts = np.rint(stumps.cover[own] * shape[0])
    nodes["weighted_n_node_samples"] = totals
    nodes["missing_go_to_left"][0] = splits[0] and counts[1] > counts[2]

    tree = DecisionTreeClassifier(max_depth=1, random_state=seed)
    tree.n_features_in_ = tree.max_features_ = shape[1]
    tree.n_outputs_, tree.classes_, tree.n_classes_ = 1, classes, np.intp(len(classes))
    tree.tree_ = Tree(shape[1], np.array([len(classes)], np.intp), 1)
    state = {"nodes": nodes, "values": values[:, None, :]}
    tree.tree_.__setstate__({"max_depth": int(splits[0]), "node_count": len(nodes), **state})
    return tree


def _votes(stumps: Ensemble) -> Ints:
    return stumps.output if stumps.n_outputs > 1 else (stumps.value > 0).astype(np.intp)


def _above(columns: Any, feature: int, edge: np.float32) -> Bools:
    if isinstance(columns, np.ndarray):
        return np.asarray(columns[:, feature] > edge)
    stored = slice(*columns.indptr[feature : feature + 2])
    above = np.full(columns.shape[0], edge < 0)
    above[columns.indices[stored]] = columns.data[stored] > edge
    return above
