"""The fitted function: flat arrays of trees, which know nothing of how they were trained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints, Matrix
from certboost._base.threads import count_threads
from certboost._core import Rows, Scorer, Trees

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
_SCORES_AT_ONCE = 2**20
# Below these, preparing the trees, and counting and starting threads, cost more than they save.
_FEW_ROWS, _WORTH_SHARING = 16, 2**20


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

    def scores(self, X: Matrix, n_jobs: int | None = 1) -> Floats:
        """The scores of encoded rows, shape (n, n_outputs)."""
        scores = np.zeros((X.shape[0], self.n_outputs))
        self._score(X, scores, False, n_jobs)
        return scores

    def vetted_scores(self, X: Matrix, n_jobs: int | None) -> Floats | None:
        """The scores of floats in any memory order, or None if one of those is infinite."""
        scores = np.zeros((X.shape[0], self.n_outputs))
        return scores if self._score(X, scores, True, n_jobs) else None

    def staged_scores(self, X: Matrix) -> Iterator[Floats]:
        """The scores after each round."""
        rows, scores = core_rows(X), np.zeros((X.shape[0], self.n_outputs))
        step = max(1, _SCORES_AT_ONCE // max(1, scores.size))
        for start in range(0, self.n_rounds, step):
            end = min(start + step, self.n_rounds)
            added = np.zeros((end - start, *scores.shape))
            self._core_trees(start, end).score_rounds(rows, added)
            for each in added:
                scores += each
                yield scores.copy()

    def leaves(self, X: Matrix) -> Ints:
        """The leaf that each row reaches in each tree, shape (n, n_trees)."""
        leaves = np.zeros((X.shape[0], self.n_trees), np.int32)
        self.trees.find_leaves(core_rows(X), leaves)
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

    @cached_property
    def trees(self) -> Trees:
        """The core's own copy."""
        return self._core_trees(0, self.n_rounds)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.trees)

    def _core_trees(self, start: int, end: int) -> Trees:
        """Those of the rounds from `start` up to `end`."""
        return Trees(
            self.n_outputs,
            self.tree_start[start * self.trees_per_round : end * self.trees_per_round + 1],
            self.feature,
            self.threshold,
            self.missing_left.view(np.uint8),
            self.left,
            self.level_start,
            self.levels,
            self.points,
            self.output,
            self.cover,
        )

    def _score(self, X: Matrix, scores: Floats, vet: bool, n_jobs: int | None) -> bool:
        if len(scores) < _FEW_ROWS:
            return self.trees.score(core_rows(X), scores, vet)
        is_large = len(scores) * (self.n_trees + X.shape[1]) >= _WORTH_SHARING
        return self._scorer.score(
            core_rows(X), scores, vet, count_threads(n_jobs) if is_large else 1
        )


def core_rows(X: Matrix) -> Rows:
    """A view of the rows for the core."""
    if isinstance(X, np.ndarray):
        return Rows(X if X.flags.aligned else X.copy())
    X = X.tocsr()
    return Rows(X.data, X.indices, X.indptr, X.shape[1])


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
