"""The core's trees as fitted `DecisionTreeClassifier`s."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import entr
from sklearn.tree import DecisionTreeClassifier
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED, Tree

from certboost._base.arrays import Bools, Floats, Ints
from certboost._model.ensemble import Ensemble
from certboost.compat._float32 import round_down


@dataclass(frozen=True)
class Nodes:
    """One tree, laid out as in an `Ensemble`. `masses` has each class's weight in each node."""

    feature: Ints
    threshold: Floats
    left: Ints
    n_rows: Ints
    masses: Floats

    @property
    def chances(self) -> Floats:
        return np.asarray(self.masses / self.masses.sum(axis=1, keepdims=True))

    @property
    def votes(self) -> Ints:
        return np.asarray(self.chances.argmax(axis=1))

    def as_tree(self, parameters: dict[str, Any], classes: Any, n_features: int) -> Any:
        """The tree as if it had been fitted with these parameters."""
        tree = DecisionTreeClassifier(**parameters)
        tree.n_features_in_ = tree.max_features_ = n_features
        tree.n_outputs_, tree.classes_, tree.n_classes_ = 1, classes, np.intp(len(classes))
        order, depth = self._depth_first()
        if tree.max_leaf_nodes is not None:  # Then nodes are numbered as they were grown.
            order.sort()
        nodes = self._records(np.argsort(order), tree.criterion)[order]
        state = {"nodes": nodes, "values": self.chances[order, None, :]}
        tree.tree_ = Tree(n_features, np.array([len(classes)], np.intp), 1)
        tree.tree_.__setstate__({"max_depth": depth, "node_count": len(nodes), **state})
        return tree

    def _depth_first(self) -> tuple[list[int], int]:
        """The nodes in that order, and the tree's depth."""
        lefts, order, deepest, waiting = self.left.tolist(), [], 0, [(0, 0)]
        while waiting:
            node, depth = waiting.pop()
            order.append(node)
            deepest = max(deepest, depth)
            if lefts[node] >= 0:
                waiting += [(lefts[node] + 1, depth + 1), (lefts[node], depth + 1)]
        return order, deepest

    def _records(self, numbers: Ints, criterion: str) -> Any:
        splits, left, chances = self.left >= 0, self.left, self.chances
        nodes = np.zeros(len(left), NODE_DTYPE)
        nodes["left_child"] = np.where(splits, numbers[left], TREE_LEAF)
        nodes["right_child"] = np.where(splits, numbers[left + 1], TREE_LEAF)
        nodes["feature"] = np.where(splits, self.feature, TREE_UNDEFINED)
        nodes["threshold"] = np.where(splits, self.threshold, TREE_UNDEFINED)
        terms = chances - chances**2 if criterion == "gini" else entr(chances) / np.log(2)
        nodes["impurity"] = terms.sum(axis=1)
        nodes["n_node_samples"] = self.n_rows
        nodes["weighted_n_node_samples"] = self.masses.sum(axis=1)
        nodes["missing_go_to_left"] = splits & (self.n_rows[left] > self.n_rows[left + 1])
        return nodes


class Trail:
    """What a stump shows and the engine does not keep: each class's weight in each node.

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
        stumps, (n_rows, n_features) = self._stumps, self._shape
        for at, masses in enumerate(self._masses(weights)):
            own = slice(*stumps.tree_start[at : at + 2])
            feature, counts = stumps.feature[own], np.rint(stumps.cover[own] * n_rows).astype(int)
            nodes = Nodes(
                feature, stumps.threshold[own], np.where(feature < 0, -1, 1), counts, masses
            )
            yield nodes.as_tree(
                {"max_depth": 1, "random_state": int(seeds[at])}, classes, n_features
            )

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


def _above(columns: Any, feature: int, edge: np.float32) -> Bools:
    if isinstance(columns, np.ndarray):
        return np.asarray(columns[:, feature] > edge)
    stored = slice(*columns.indptr[feature : feature + 2])
    above = np.full(columns.shape[0], edge < 0)
    above[columns.indices[stored]] = columns.data[stored] > edge
    return above
