"""The engine's stumps as fitted `DecisionTreeClassifier`s."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED, Tree

from certboost._base.arrays import Bools, Floats, Ints
from certboost._model.ensemble import Ensemble
from certboost.compat._float32 import round_down


class Trail:
    """What a tree shows and the engine does not keep: each class's weight in each node.

    Finding these takes as long as training, so `fit` only notes the way that each row went, in one
    bit for each distinct split.
    """

    def __init__(self, stumps: Ensemble, columns: Any, labels: Ints, shares: Floats | None) -> None:
        self._stumps, self._shape = stumps, columns.shape
        self._labels, self._shares = labels.astype(np.uint16), shares
        self._splits = list(zip(stumps.feature.tolist(), round_down(stumps.threshold), strict=True))
        self._sides = {
            split: np.packbits(_above(columns, *split))
            for split in set(self._splits)
            if split[0] >= 0
        }

    def trees(self, weights: Floats, classes: Any, seeds: Ints) -> Iterator[Any]:
        rounds = zip(self._masses(weights), seeds.tolist(), strict=True)
        for at, (masses, seed) in enumerate(rounds):
            yield _as_tree(self._stumps, at, masses, classes, self._shape, seed)

    def _masses(self, weights: Floats) -> Iterator[Floats]:
        """Go through the rounds again. Each gives shape (n_nodes, n_classes), root first."""
        stumps, n_rows = self._stumps, len(self._labels)
        n_classes = max(stumps.n_outputs, 2)
        votes = stumps.output if n_classes > 2 else (stumps.value > 0).astype(np.intp)
        shares = np.ones(n_rows) if self._shares is None else self._shares.copy()
        for root, weight in zip(stumps.tree_start[:-1].tolist(), weights, strict=True):
            leaves, cells = [root], self._labels
            if (sides := self._sides.get(self._splits[root])) is not None:
                leaves = [root + 1, root + 2]
                cells = cells + np.uint16(n_classes) * np.unpackbits(sides, count=n_rows)
            sums: Any = np.bincount(cells, shares, len(leaves) * n_classes).reshape(-1, n_classes)
            total, voted = sums.sum(), (np.arange(len(leaves)), votes[leaves])
            factors = np.full(sums.shape, np.exp(weight) / total)
            factors[voted] = 1 / total
            shares *= factors.take(cells)
            sums /= total
            # A leaf whose classes tie up to rounding must still vote as it does in the ensemble.
            sums[voted] = sums.max(axis=1)
            yield sums if len(leaves) == 1 else np.vstack([sums.sum(axis=0), sums])


def _as_tree(
    stumps: Ensemble, at: int, masses: Floats, classes: Any, shape: tuple[int, int], seed: int
) -> Any:
    """Stump number `at`, as if it had been fitted to rows of this `shape`."""
    own = slice(*stumps.tree_start[at : at + 2])
    splits, totals = stumps.feature[own] >= 0, masses.sum(axis=1)
    values = masses / totals[:, None]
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


def _above(columns: Any, feature: int, edge: np.float32) -> Bools:
    if isinstance(columns, np.ndarray):
        return np.asarray(columns[:, feature] > edge)
    stored = slice(*columns.indptr[feature : feature + 2])
    above = np.full(columns.shape[0], edge < 0)
    above[columns.indices[stored]] = columns.data[stored] > edge
    return above
