"""Apply every theorem on training margins to a fitted ensemble."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from certboost._adapters import check_model, own_model
from certboost._adapters.tree_votes import is_tree_ensemble, read_vote, tree_class
from certboost._adapters.wrappers import is_a
from certboost._base.checks import check_share
from certboost._base.errors import InputError, Refused, warn
from certboost._certify.margin_table import MarginBounds
from certboost._model import Model
from certboost._model.vote import Vote
from certboost._sampling.independence import signs_of_dependence
from certboost._schema import as_labels, count_rows
from certboost._schema.labels import distinct_labels
from certboost._training.votes.own_votes import own_class, own_vote, pilot_class
from certboost.bounds import Bound, Evidence, Votes
from certboost.bounds._catalogue import ON_VOTES, vote_bounds
from certboost.bounds._sample import as_margins

# For `rademacher`, a list fixed in advance costs less than every threshold at once.
_THETAS = np.geomspace(0.02, 1, 32)


@dataclass(frozen=True)
class _Reading:
    """`find_class` may refuse. The class is one of `n_attempts` that were planned."""

    vote: Vote
    find_class: Callable[[], Votes]
    n_attempts: int = 1
    notes: tuple[str, ...] = ()


def margin_bounds(model: Any, X: Any, y: Any, *, delta: float = 0.05) -> MarginBounds:
    """Bound an ensemble's error from its own training margins, by every theorem that applies.

    The class of voters comes from the limits that were set before training, never from the trees
    that were grown. Each bound holds alone: picking the least needs `bounds.best_of`. Held-out
    rows and `certify` almost always give a smaller one.

    Parameters
    ----------
    model : fitted classifier on two classes
        One of ours with ±1 voters, or scikit-learn's AdaBoost, bagging or forest of trees with a
        ``max_depth`` or ``max_leaf_nodes``. A forest is bounded as it predicts, by its mean
        probability.
    X : table of shape (n_rows, n_features)
    y : array-like of shape (n_rows,)
        The rows that it was fitted to. Each counts once, whatever its weight in training.
    delta : float, default=0.05

    Returns
    -------
    dict of str to bounds.Bound or Refused
        By the theorem's name in `bounds.THEOREMS`. Print it to read it. It also has the
        ``margins`` and ``weights`` of the merged vote, and its class as ``votes``.

    Raises
    ------
    Refused
        If the model is no such ensemble, or wraps one in a pipeline, a search or a new cut-off.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.ensemble import AdaBoostClassifier
    >>> from certboost import margin_bounds
    >>> X = np.random.default_rng(0).normal(size=(5000, 3))
    >>> y = (X > 0).sum(axis=1) >= 2
    >>> found = margin_bounds(AdaBoostClassifier(n_estimators=3).fit(X, y), X, y)
    >>> found["dirichlet"].value < 0.05, found.votes.cuts
    (True, 'float32')
    """
    delta = check_share("delta", delta)
    check_model(model)
    read, labels = _reader(model), as_labels(y)
    if count_rows(X) != len(labels) or not len(labels):
        raise InputError(
            f"X has {count_rows(X):,} rows and y has {len(labels):,}. Pass the rows that the model "
            "was fitted to, with one label for each."
        )
    try:
        reading = read(X, labels)
    except Refused as refusal:
        return MarginBounds(dict.fromkeys(ON_VOTES, refusal), delta)
    vote = reading.vote
    try:
        votes = reading.find_class()
        _check_members(vote, votes)
    except Refused as refusal:
        return MarginBounds(dict.fromkeys(ON_VOTES, refusal), delta, vote.unmerged_margins())
    margins, weights = vote.merged()
    evidence = Evidence(rows="training", predictors=votes, thresholds=len(_THETAS))
    counted = as_margins(margins), vote.n_errors, weights, evidence
    theorems = vote_bounds(*counted, distinct=True, theta=_THETAS)
    outcomes = {name: _apply(bound, delta, reading.n_attempts) for name, bound in theorems.items()}
    signs = signs_of_dependence(X, labels)
    for sign in signs:
        warn(sign)
    notes = reading.notes + signs
    if votes.cuts == "sample":
        notes += (
            "Some cuts do not lie midway between two of these rows. Pass all the rows that the "
            "model was fitted to. For fresh rows, use certify.",
        )
    baseline = float(1 - np.bincount(distinct_labels(labels)[1]).max() / len(labels))
    return MarginBounds(outcomes, delta, margins, weights, votes, baseline, notes)


def _reader(model: Any) -> Callable[[Any, Any], _Reading]:
    if own := own_model(model):
        return partial(_read_own, model, own)
    if is_tree_ensemble(model):
        return partial(_read_trees, model)
    raise Refused(
        f"This {type(model).__name__} is not a vote that can be read: a certboost model, or "
        "scikit-learn's AdaBoost, bagging or forest, with its own predict. A pipeline, a search or "
        "a cut-off around one is fitted to the same rows, and no theorem here pays for that. "
        "Certify it on held-out rows."
    )


def _read_trees(model: Any, X: Any, labels: Any) -> _Reading:
    return _Reading(read_vote(model, X, labels), partial(tree_class, model))


def _read_own(holder: Any, model: Model, X: Any, labels: Any) -> _Reading:
    encoded, y = model.schema.encode(X), model.schema.encode_labels(labels)
    is_certified = is_a(holder, "certboost", "CertifiedClassifier")
    if is_certified and (holder._design.grouped or holder.certificate_.method == "time"):
        raise Refused(
            "These bounds need independent rows, and the model was fitted with "
            f"{'groups' if holder._design.grouped else 'times'}, which say that they are not. Its "
            "own certificate allows for that."
        )
    if not is_certified or holder.certificate_.method not in ("margin", "occam"):
        return _Reading(own_vote(model, encoded, y), partial(own_class, model, encoded))
    holder.verify(X, labels)  # Only the same rows, in the same order, have the same pilot.
    votes, counted = pilot_class(model, encoded, y, holder.seed_)
    note = f"The voters were fixed by {len(y) - len(counted):,} pilot rows, which are not counted."
    vote = own_vote(model, encoded[counted], y[counted])
    return _Reading(vote, lambda: votes, holder.certificate_.n_attempts, (note,))


def _check_members(vote: Vote, votes: Votes) -> None:
    for tree in vote.trees:
        n_leaves = len(tree.leaf_values)
        if tree.depth > votes.depth or n_leaves > (votes.max_leaves or n_leaves):
            raise Refused(
                f"A tree has depth {tree.depth} and {n_leaves:,} leaves, so it is not among the "
                f"{votes.describe()}. Train again with smaller trees, or certify on held-out rows."
            )


def _apply(bound: Callable[..., Bound], delta: float, n_attempts: int) -> Bound | Refused:
    try:
        return replace(bound(delta=delta / n_attempts), delta=delta)
    except Refused as refusal:
        return refusal.with_traceback(None)
