"""One of our models as a vote, and the class that its settings fixed before the rows were seen."""

import math
from itertools import pairwise

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.errors import Refused
from certboost._base.limits import MAX_DEPTH
from certboost._model import Model
from certboost._model.ensemble import EVERY_NUMBER, Ensemble
from certboost._model.vote import Tree, Vote
from certboost._sampling.split import draw_pilot
from certboost._training.votes.grid import column_of, make_grid
from certboost._training.votes.stumps import merged_vote
from certboost.bounds._evidence import Votes

_BEYOND_EVERY_SCORE = 2.0**52


def own_vote(model: Model, X: Matrix, y: Ints) -> Vote:
    """On encoded rows. Scores are exact, so a tie always goes to the first class."""
    ensemble = model.ensemble
    if ensemble.n_outputs > 1:
        raise Refused(
            f"These bounds are proved for two classes, and the model has {ensemble.n_outputs:,}. "
            "Certify on held-out rows instead."
        )
    trees = _trees(ensemble)
    if any(np.any(np.abs(tree.leaf_values) != tree.reach) for tree in trees):
        raise Refused(
            "These bounds are proved for voters that output ±1, and this model's are real-valued. "
            "Train with algorithm='discrete' or 'lp', or certify on held-out rows."
        )
    scores = (ensemble.scores(X)[:, 0] / ensemble.unit).astype(np.int64)
    if model.threshold is not None:  # It acts as one more voter, which is constant.
        reach = _BEYOND_EVERY_SCORE * ensemble.unit
        shift = -math.floor(np.clip(model.threshold.boundary, -reach, reach) / ensemble.unit)
        trees.append(Tree(np.array([-1]), np.array([-1]), [None], np.array([shift])))
        scores += shift
    return Vote(trees, scores * (2 * y - 1), int(np.sum((scores > 0) != y)))


def own_class(model: Model, X: Matrix) -> Votes:
    """Trees cut midway between two of the rows `X`, or anywhere if some cut is not."""
    ensemble, schema = model.ensemble, model.schema
    # Even "missing or not" would do it, since a level that training never saw counts as missing.
    if on_levels := [j for j in ensemble.used_features.tolist() if schema.n_levels[j]]:
        raise Refused(
            f"The model splits {schema.names[on_levels[0]]!r} by sets of levels "
            "that were learned from the rows, and one such split can memorise the labels. Encode "
            "it by levels that you list in advance, or use CertifiedClassifier(method='margin')."
        )
    searched = model.settings.get("max_depths")
    if searched == "auto":
        raise Refused(
            "The trees' depth was tuned on the rows, so they are from no class fixed in advance. "
            "List max_depths before training, or certify on held-out rows."
        )
    depth = max(searched) if searched else model.settings.get("max_depth") or MAX_DEPTH
    leaves = None if searched else model.settings.get("max_leaf_nodes")
    depth = min(depth, leaves - 1) if leaves else depth
    return Votes(
        cuts="midpoint" if _cuts_are_midpoints(ensemble, X) else "sample",
        # A column that was left out might have been kept, had the rows been others.
        n_features=len(schema.features) + len(schema.left_out),
        missing_side=True,
        depth=depth,
        max_leaves=leaves if depth > 1 else None,
    )


def pilot_class(model: Model, X: Matrix, y: Ints, seed: int) -> tuple[Votes, Ints]:
    """For a model that was trained on a pilot grid: its stumps, and the rows that are counted."""
    pilot, counted = draw_pilot(y, seed)
    splits = make_grid(X[pilot], y[pilot], model.schema.n_levels, len(counted)).splits
    if merged_vote(model.ensemble).keys() - {None, *splits}:
        raise Refused("The model's stumps are not all on the grid that the pilot rows give.")
    return Votes(size=2 * len(splits) + 2), counted


def _trees(ensemble: Ensemble) -> list[Tree]:
    values = (ensemble.points / ensemble.unit).astype(np.int64)
    questions = ensemble.feature, ensemble.threshold, ensemble.missing_left
    splits = [
        (*question, *ensemble.levels_of(node).tolist())
        for node, question in enumerate(zip(*(part.tolist() for part in questions), strict=True))
    ]
    trees = []
    for start, end in pairwise(ensemble.tree_start.tolist()):
        left = np.where(ensemble.feature[start:end] < 0, -1, ensemble.left[start:end] - start)
        trees.append(Tree(left, left + 1, splits[start:end], values[start:end]))
    return trees


def _cuts_are_midpoints(ensemble: Ensemble, X: Matrix) -> bool:
    X = X if isinstance(X, np.ndarray) else X.tocsc()
    has_cut = (ensemble.threshold != EVERY_NUMBER) | ensemble.missing_left
    for feature in ensemble.used_features.tolist():
        column = column_of(X, feature)
        values = np.unique(column[~np.isnan(column)])
        cuts = ensemble.threshold[(ensemble.feature == feature) & has_cut]
        strays = np.setdiff1d(cuts, _midpoints(values[:-1], values[1:]))
        # The learner may not have seen every row, and then its neighbours are not these.
        if not all(_is_some_midpoint(cut, values) for cut in strays):
            return False
    return True


def _is_some_midpoint(cut: float, values: Floats) -> bool:
    below, above = values[values <= cut], values[values > cut]
    if not len(below) or not len(above):
        return False
    with np.errstate(over="ignore"):
        mirrored = np.searchsorted(above, cut + (cut - below))
    return any(cut in _midpoints(below, above.take(mirrored - i, mode="clip")) for i in (0, 1))


def _midpoints(below: Floats, above: Floats) -> Floats:
    middle = below / 2 + above / 2
    return np.where((below <= middle) & (middle < above), middle, below)
