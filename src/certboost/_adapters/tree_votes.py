"""The trees of scikit-learn's AdaBoost, bagging and forests, as the vote that `predict` takes."""

from typing import Any

import numpy as np

from certboost._adapters.labels import index_labels
from certboost._adapters.readout import read_out
from certboost._adapters.wrappers import is_a
from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError, Refused
from certboost._base.limits import MAX_DEPTH
from certboost._model.vote import Tree, Vote
from certboost._schema.spelling import listing
from certboost.bounds._evidence import Votes

_DECIDING = ("predict", "predict_proba", "decision_function")
# Scores are counted in units of this share of the whole weight.
_UNITS = 2.0**50
# A score below this share of the whole weight may be a tie that rounding has broken.
_ROUNDING = 1e-9


def is_tree_ensemble(model: Any) -> bool:
    """A subclass that decides in a way of its own is another function."""
    is_averaged = is_a(model, "sklearn", "BaggingClassifier", "ForestClassifier")
    return (is_averaged or _is_boosted(model)) and _is_unchanged(model)


def read_vote(model: Any, X: Any, labels: Any) -> Vote:
    """The vote on these rows. It is `Refused` unless it explains what `predict` says of them."""
    from sklearn.utils import check_array

    _check_members(model)
    predicted, y = read_out(model, X).predicted, _class_indices(model, labels)
    rows = check_array(X, accept_sparse="csr", dtype=np.float32, ensure_all_finite=False)
    every_column = [np.arange(rows.shape[1])] * len(model.estimators_)
    columns = getattr(model, "estimators_features_", every_column)
    trees, scores = [], np.zeros(len(y), np.int64)
    for member, own, values in zip(model.estimators_, columns, _leaf_values(model), strict=True):
        trees.append(_tree(member, own, values, _takes_missing(model)))
        scores += values[member.apply(rows if columns is every_column else rows[:, own])]
    if n_unexplained := np.sum(scores * (2 * predicted - 1) < -_ROUNDING * _UNITS):
        raise Refused(
            f"On {n_unexplained:,} rows, predict is not the vote of the model's trees, so a bound "
            "on that vote would be about another function. Certify it on held-out rows instead."
        )
    # The library sums in floats, which may break a tie either way. So a tie is an error.
    agreements = scores * (2 * y - 1)
    return Vote(trees, agreements, int(np.sum(agreements <= 0)))


def tree_class(model: Any) -> Votes:
    """Every tree that the members' limits allow. They compare inputs as 32-bit floats."""
    depths = [member.max_depth for member in model.estimators_]
    leaves = [member.max_leaf_nodes for member in model.estimators_]
    most_leaves = None if None in leaves else max(leaves)
    if None in depths and most_leaves is None:
        raise Refused(
            "The trees had no limit on their depth or leaves, so their size was chosen by these "
            "rows, and they are from no class fixed in advance. Set max_depth or max_leaf_nodes "
            "before training, or certify on held-out rows."
        )
    depth = min(MAX_DEPTH, np.inf if None in depths else max(depths), (most_leaves or np.inf) - 1)
    return Votes(
        cuts="float32",
        n_features=model.n_features_in_,
        missing_side=_takes_missing(model),
        depth=int(depth),
        max_leaves=most_leaves if depth > 1 else None,
    )


def _is_boosted(model: Any) -> bool:
    return any(is_a(model, library, "AdaBoostClassifier") for library in ("sklearn", "certboost"))


def _is_unchanged(model: Any) -> bool:
    methods = [getattr(model, name) for name in _DECIDING if hasattr(model, name)]
    libraries = {str(getattr(method, "__module__", "")).partition(".")[0] for method in methods}
    return libraries <= {"sklearn", "certboost"}


def _takes_missing(model: Any) -> bool:
    return not _is_boosted(model) or model.__sklearn_tags__().input_tags.allow_nan


def _check_members(model: Any) -> None:
    if len(model.classes_) != 2:
        raise Refused(
            f"These bounds are proved for two classes, and the model has {len(model.classes_):,}. "
            "Certify on held-out rows instead."
        )
    if getattr(model, "algorithm", None) == "SAMME.R":
        raise Refused(
            "These bounds are proved for voters that output ±1, and SAMME.R's are real-valued. "
            "Train with algorithm='SAMME', or certify on held-out rows."
        )
    for member in model.estimators_:
        if not is_a(member, "sklearn", "DecisionTreeClassifier") or not _is_unchanged(member):
            raise Refused(
                f"The voters are of type {type(member).__name__}, and only a class of decision "
                "trees can be counted. If you know their class's size or VC dimension, declare it "
                "in bounds.Votes. Otherwise certify on held-out rows."
            )


def _class_indices(model: Any, labels: Any) -> Ints:
    y = index_labels(labels, model.classes_.tolist())
    if np.any(y < 0):
        raise InputError(
            f"The model does not know the label {np.asarray(labels)[y < 0][:1].tolist()[0]!r}; its "
            f"classes are {listing(model.classes_.tolist())}. Spell the labels as in training."
        )
    return y


def _leaf_values(model: Any) -> list[Ints]:
    """What each node of each member would add to the score, in units."""
    members = model.estimators_
    if _is_boosted(model):
        weights = np.asarray(model.estimator_weights_, np.float64)[: len(members)]
        outputs = [_hard_votes(member, model.classes_[1]) for member in members]
    else:
        weights, outputs = np.ones(len(members)), list(map(_soft_votes, members))
    # A power of two keeps weights and probabilities such as 1 and 1/2 in their exact ratio.
    scale = np.ldexp(_UNITS, -np.frexp(np.abs(weights).sum())[1])
    pairs = zip(weights, outputs, strict=True)
    return [np.rint(scale * weight * output).astype(np.int64) for weight, output in pairs]


def _hard_votes(member: Any, positive: Any) -> Floats:
    return np.where(member.classes_[member.tree_.value[:, 0].argmax(axis=1)] == positive, 1.0, -1.0)


def _soft_votes(member: Any) -> Floats:
    """The second class's probability less the first's. Members know the classes by position."""
    shares = member.tree_.value[:, 0]
    return np.asarray(shares @ (2.0 * member.classes_ - 1) / shares.sum(axis=1))


def _tree(member: Any, columns: Ints, values: Ints, takes_missing: bool) -> Tree:
    nodes = member.tree_
    # A threshold acts as the largest 32-bit float that does not exceed it.
    cuts = nodes.threshold.astype(np.float32)
    cuts = np.where(cuts > nodes.threshold, np.nextafter(cuts, np.float32(-np.inf)), cuts)
    sides = nodes.missing_go_to_left * takes_missing
    questions = columns[np.maximum(nodes.feature, 0)], cuts, sides
    splits = list(zip(*(part.tolist() for part in questions), strict=True))
    return Tree(nodes.children_left, nodes.children_right, splits, values)
