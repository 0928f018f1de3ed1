"""Boost scikit-learn's deeper trees, and stumps with options, with the core growing each tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError
from certboost._base.threads import count_threads
from certboost._core import CartOptions, CartTable
from certboost._model.ensemble import Ensemble
from certboost.compat._engine import Vote
from certboost.compat._float32 import as_columns
from certboost.compat._samme import SEED_LIMIT, Fitted, Plan, boost, log_chances, real_votes
from certboost.compat._trees import Nodes

# With fewer cells than this, a tree is grown before a second thread has started.
_WORTH_SHARING = 30_000


@dataclass(frozen=True)
class Grown:
    """Each round's tree, and the parameters that it was grown with."""

    rounds: list[Nodes]
    parameters: dict[str, Any]
    n_features: int

    def trees(self, weights: Floats, classes: Any, seeds: Ints) -> Iterator[Any]:
        for nodes, seed in zip(self.rounds, seeds.tolist(), strict=True):
            yield nodes.as_tree(self.parameters | {"random_state": seed}, classes, self.n_features)


def boost_trees(template: Any, X: Any, classes: Any, labels: Ints, plan: Plan) -> Vote:
    """Boost on finite float32 rows.

    The core takes the rows in order of class. Their weights stay in the order given, so that sums
    of them round as scikit-learn's do.
    """
    order, places = np.argsort(labels.astype(np.uint16), kind="stable"), np.empty_like(labels)
    places[order] = np.arange(len(order))
    n_classes, n_threads = len(classes), count_threads(-1) if X.size >= _WORTH_SHARING else 1
    by_class, labels = _by_class(template, classes[labels], plan), labels[order]
    table, options = _table(X[order], labels, n_classes, n_threads), _options(template, len(labels))

    def fit(shares: Floats) -> Fitted:
        weights = shares if by_class is None else shares * by_class
        arrays = table.grow(weights.take(order), options, n_threads)
        nodes, reached, leads = Nodes(*arrays[:-1]), arrays[-1], None
        if plan.is_real:
            logs = log_chances(nodes.chances)
            others = (logs.sum(axis=1, keepdims=True) - logs) / max(n_classes - 1, 1)
            leads = (logs - others).take(reached * n_classes + labels).take(places)
        return Fitted(nodes, n_classes, (nodes.votes.take(reached) != labels).take(places), leads)

    rounds, weights, errors = boost(fit, plan)
    ensemble = _real_ensemble(rounds) if plan.is_real else _voting_ensemble(rounds, weights)
    seeds = plan.random.randint(SEED_LIMIT, size=len(rounds))
    grown = Grown(rounds, template.get_params(), X.shape[1])
    return Vote(ensemble, weights, errors, seeds, classes, grown, plan.is_real)


def _by_class(tree: Any, y: Any, plan: Plan) -> Floats | None:
    """What the tree multiplies each row's weight by."""
    if tree.class_weight is None:
        return None
    factors: Floats = compute_sample_weight(tree.class_weight, y)
    if not (np.all(factors >= 0) and 0 < factors @ plan.shares < np.inf):
        raise InputError(
            f"The tree's class_weight is {tree.class_weight!r}. Use finite weights of 0 or more, "
            "with some rows above 0."
        )
    return factors


def _table(X: Any, labels: Ints, n_classes: int, n_threads: int) -> CartTable:
    columns = as_columns(X)
    if isinstance(columns, np.ndarray):
        return CartTable(columns.T, labels, n_classes, n_threads)
    return CartTable(columns.data, columns.indices, columns.indptr, labels, n_classes, n_threads)


def _options(tree: Any, n_rows: int) -> CartOptions:
    def rows(count_or_share: Any) -> int:
        is_count = isinstance(count_or_share, Integral)
        return min(int(count_or_share) if is_count else math.ceil(count_or_share * n_rows), 2**31)

    return CartOptions(
        by_entropy=tree.criterion != "gini",
        max_depth=rows(tree.max_depth or n_rows),
        max_leaves=rows(tree.max_leaf_nodes or n_rows),
        min_rows_in_leaf=rows(tree.min_samples_leaf),
        min_rows_to_split=rows(tree.min_samples_split),
        min_weight_share=float(tree.min_weight_fraction_leaf),
        min_gain=float(tree.min_impurity_decrease),
    )


def _voting_ensemble(rounds: list[Nodes], weights: Floats) -> Ensemble:
    """Each leaf casts half its round's weight for its class, as in discrete boosting."""
    n_classes, votes = rounds[0].masses.shape[1], np.concatenate([each.votes for each in rounds])
    halves = np.repeat(weights / 2, [len(nodes.left) for nodes in rounds])
    if n_classes > 2:
        return _ensemble(rounds, halves, votes, n_classes, 1)
    return _ensemble(rounds, halves * (2 * votes - 1), np.zeros_like(votes), 1, 1)


def _real_ensemble(rounds: list[Nodes]) -> Ensemble:
    """A leaf adds to one score, so each tree is there once for each score."""
    votes = [real_votes(nodes.chances).T for nodes in rounds]
    n_scores, copies = len(votes[0]), [nodes for nodes in rounds for _ in votes[0]]
    outputs = np.repeat(np.arange(len(copies)) % n_scores, [len(nodes.left) for nodes in copies])
    return _ensemble(copies, np.concatenate(votes, axis=None), outputs, n_scores, n_scores)


def _ensemble(
    trees: list[Nodes], values: Floats, outputs: Ints, n_outputs: int, trees_per_round: int
) -> Ensemble:
    sizes = [len(nodes.left) for nodes in trees]
    starts = np.cumsum([0, *sizes])
    feature, threshold, left = (
        np.concatenate([getattr(nodes, name) for nodes in trees])
        for name in ("feature", "threshold", "left")
    )
    return Ensemble(
        n_outputs=n_outputs,
        trees_per_round=trees_per_round,
        tree_start=starts,
        feature=feature,
        threshold=threshold,
        missing_left=np.zeros(len(left), np.bool_),
        left=np.where(left < 0, -1, left + np.repeat(starts[:-1], sizes)),
        level_start=np.zeros(len(left) + 1, np.int32),
        levels=np.zeros(0, np.int32),
        value=values * (left < 0),
        output=outputs,
        cover=np.concatenate([nodes.n_rows / nodes.n_rows[0] for nodes in trees]),
        gain=np.zeros(len(left)),
    )
