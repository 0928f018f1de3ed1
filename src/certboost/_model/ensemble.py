"""The fitted function: flat arrays of trees, which know nothing of how they were trained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints, Matrix
from certboost._base.threads import Threads, even_ranges
from certboost._kernels import predict
from certboost._kernels.compile import read_only
from certboost._model.stumps import as_steps

# The threshold of a split that only asks whether a value is missing.
EVERY_NUMBER = float(np.finfo(np.float64).max)

DTYPES: dict[str, type] = {
    "tree_start": np.int32,
    "feature": np.int32,
    "threshold": np.float64,
    "missing_left": np.bool_,
    "left": np.int32,
    "level_start": np.int32,
    "levels": np.int32,
    "value": np.float64,
    "output": np.int32,
    "cover": np.float64,
    "gain": np.float64,
}
_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A sum of trees with `n_outputs` scores: one for two classes, else one for each class.

    Tree `t` owns the nodes from `tree_start[t]`, its root, up to `tree_start[t + 1]`. A node whose
    `feature` is -1 is a leaf, and adds `value` to score number `output`. Any other node sends a row
    to node `left` or to `left + 1`, both of which come after it:

    - If `levels[level_start[node]:level_start[node + 1]]` is not empty, those (ascending) level
      codes go left. All others go right, and so do missing values and unseen levels.
    - Otherwise `x <= threshold` goes left, and NaN goes left if `missing_left`.

    `cover` is the share of the training rows that reached a node, and `gain` is what its split was
    worth. Neither affects a prediction.
    """

    n_outputs: int
    trees_per_round: int
    tree_start: Ints
    feature: Ints
    threshold: Floats
    missing_left: Bools
    left: Ints
    level_start: Ints
    levels: Ints
    value: Floats
    output: Ints
    cover: Floats
    gain: Floats

    def __post_init__(self) -> None:
        for name, dtype in DTYPES.items():
            array: Any = np.array(getattr(self, name), dtype=dtype)
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ensemble, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def n_trees(self) -> int:
        return len(self.tree_start) - 1

    @property
    def n_rounds(self) -> int:
        return self.n_trees // self.trees_per_round

    @property
    def only_stumps(self) -> bool:
        return bool(np.all(np.diff(self.tree_start) <= 3))

    @cached_property
    def round_weights(self) -> Floats:
        """Each round's largest absolute output."""
        starts = self.tree_start[: -1 : self.trees_per_round]
        return np.maximum.reduceat(np.abs(self.value), starts) if len(starts) else np.zeros(0)

    @cached_property
    def unit(self) -> float:
        """A power of two, such that no score can reach 2**52 units."""
        return float(np.ldexp(1.0, max(int(np.frexp(self.round_weights.sum())[1]) - 51, -1000)))

    @cached_property
    def points(self) -> Floats:
        """`value` rounded to whole units: what a leaf really adds to a score.

        The rounding is of the size of float64's own, and makes every sum of leaves exact. So a
        score, and with it a tie, is the same in any order of addition: in trees, in step functions,
        in SQL and in ONNX.
        """
        points: Floats = np.rint(self.value / self.unit) * self.unit
        points.flags.writeable = False
        return points

    @cached_property
    def used_features(self) -> Ints:
        return np.unique(self.feature[self.feature >= 0])

    def importances(self, n_features: int) -> Floats:
        """Each round's weight, shared among its splits by their gain, as shares of the whole."""
        tree = np.repeat(np.arange(self.n_trees), np.diff(self.tree_start))
        splits = self.gain > 0
        shares = self.gain[splits] / np.bincount(tree, self.gain)[tree[splits]]
        weights = self.round_weights[tree[splits] // self.trees_per_round]
        totals = np.bincount(self.feature[splits], shares * weights, n_features)
        return np.asarray(totals / (totals.sum() or 1.0))

    def levels_of(self, node: int) -> Ints:
        return self.levels[self.level_start[node] : self.level_start[node + 1]]

    @cached_property
    def _steps(self) -> tuple[Floats, predict.Steps]:
        return as_steps(self)

    def scores(self, X: Matrix, n_jobs: int | None = 1) -> Floats:
        """The scores of encoded rows, shape (n, n_outputs)."""
        scores = np.zeros((X.shape[0], self.n_outputs))
        if as_stumps := self.only_stumps:
            base, (features, *steps) = self._steps
            scores += base
            if not isinstance(X, np.ndarray):
                features = np.searchsorted(self.used_features, features)

        def add(part: tuple[int, int]) -> None:
            own = slice(*part)
            for rows, block, nodes in self._blocks(X[own]):
                if as_stumps:
                    functions: Any = features, *steps
                    buffer = np.empty((2, predict.BLOCK))
                    predict.add_steps(block, functions, buffer, scores[own][rows])
                else:
                    self._add_trees(block, self.tree_start[:-1], nodes, scores[own][rows])

        work = len(scores) * (self.n_trees / 10 if as_stumps else self.n_trees * 5)
        with Threads(n_jobs) as threads:
            threads.map(add, even_ranges(len(scores), threads.count if threads.shares(work) else 1))
        return scores

    def staged_scores(self, X: Matrix) -> Iterator[Floats]:
        """The scores after each round."""
        scores = np.zeros((X.shape[0], self.n_outputs))
        for roots in self.tree_start[:-1].reshape(-1, self.trees_per_round):
            for rows, block, nodes in self._blocks(X):
                self._add_trees(block, roots, nodes, scores[rows])
            yield scores.copy()

    def leaves(self, X: Matrix) -> Ints:
        """The leaf that each row reaches in each tree, shape (n, n_trees)."""
        leaves = np.empty((X.shape[0], self.n_trees), np.int32)
        for rows, block, nodes in self._blocks(X):
            predict.find_leaves(
                block, self.tree_start[:-1], nodes, predict.walking_buffer(), leaves[rows]
            )
        return leaves

    def first(self, n_rounds: int) -> "Ensemble":
        """The ensemble as it stood after `n_rounds` rounds."""
        tree_start = self.tree_start[: n_rounds * self.trees_per_round + 1]
        n_nodes = tree_start[-1]
        arrays: dict[str, Any] = {name: getattr(self, name)[:n_nodes] for name in DTYPES}
        arrays["tree_start"] = tree_start
        arrays["level_start"] = self.level_start[: n_nodes + 1]
        arrays["levels"] = self.levels[: self.level_start[n_nodes]]
        return replace(self, **arrays)

    def _add_trees(self, block: Floats, roots: Ints, nodes: predict.Nodes, scores: Floats) -> None:
        buffer = predict.walking_buffer()
        predict.add_trees(block, roots, nodes, self.points, self.output, buffer, scores)

    def _blocks(self, X: Matrix) -> Iterator[tuple[slice, Floats, predict.Nodes]]:
        """Dense blocks of rows. Sparse rows are unpacked a few at a time, used columns only."""
        rest = self.threshold, self.missing_left, self.left, self.level_start, self.levels
        if isinstance(X, np.ndarray):
            yield slice(None), read_only(X), (self.feature, *rest)
            return
        used = self.used_features
        feature = np.where(self.feature < 0, -1, np.searchsorted(used, self.feature))
        nodes = (read_only(feature.astype(np.int32)), *rest)
        X = X[:, used]
        step = max(1, _CELLS_AT_ONCE // max(1, len(used)))
        for start in range(0, X.shape[0], step):
            rows = slice(start, start + step)
            yield rows, read_only(X[rows].toarray()), nodes


def join(parts: Sequence[Ensemble]) -> Ensemble:
    """The rounds of several ensembles, one after another."""
    node_offsets = np.cumsum([0] + [len(part.feature) for part in parts[:-1]])
    level_offsets = np.cumsum([0] + [len(part.levels) for part in parts[:-1]])
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in DTYPES
    }
    shifted = list(zip(parts, node_offsets, level_offsets, strict=True))
    arrays["tree_start"] = np.concatenate([[0], *(p.tree_start[1:] + n for p, n, _ in shifted)])
    arrays["level_start"] = np.concatenate([[0], *(p.level_start[1:] + k for p, _, k in shifted)])
    arrays["left"] = np.concatenate([np.where(p.left < 0, -1, p.left + n) for p, n, _ in shifted])
    return replace(parts[0], **arrays)
