"""Share the say among several models, and add them up into one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._model import History
from certboost._model.ensemble import DTYPES, Ensemble, join

# Finer shares would only fit the folds' noise.
_N_SEATS = 8
_BLENDED = "each model of the blend ran to its best round"


def choose_shares(scores: list[Floats], loss: Callable[[Floats], float]) -> Floats:
    """Give each seat to the model that then makes the mean's loss least (Caruana et al. 2004)."""
    seats, total = np.zeros(len(scores)), np.zeros_like(scores[0])
    for n_taken in range(1, _N_SEATS + 1):
        best = np.argmin([loss((total + own) / n_taken) for own in scores])
        seats[best] += 1
        total += scores[best]
    return seats / _N_SEATS


def add_up(models: list[tuple[Ensemble, History]]) -> tuple[Ensemble, History]:
    """The models take turns, so that each has got equally far at any round of their sum.

    Each round keeps its own model's error and loss.
    """
    if len(models) == 1:
        return models[0]
    if len({ensemble.trees_per_round for ensemble, _ in models}) > 1:
        models = [_tree_by_tree(*model) for model in models]
    whole = join([ensemble for ensemble, _ in models])
    turns = [np.linspace(0, 1, ensemble.n_rounds, endpoint=False) for ensemble, _ in models]
    order = np.argsort(np.concatenate(turns), kind="stable")
    errors = np.concatenate([history.errors for _, history in models])[order]
    losses = np.concatenate([history.log_losses for _, history in models])[order]
    trees = np.arange(whole.n_trees).reshape(-1, whole.trees_per_round)[order].ravel()
    history = History(tuple(errors.tolist()), tuple(losses.tolist()), _BLENDED)
    return _reordered(whole, trees), history


def _tree_by_tree(ensemble: Ensemble, history: History) -> tuple[Ensemble, History]:
    """The same model, with each tree as a round of its own."""
    errors, losses = (
        tuple(np.repeat(own, ensemble.trees_per_round).tolist())
        for own in (history.errors, history.log_losses)
    )
    return replace(ensemble, trees_per_round=1), History(errors, losses, history.stop_reason)


def _reordered(ensemble: Ensemble, trees: Ints) -> Ensemble:
    tree_start, nodes = _gather(ensemble.tree_start, trees)
    level_start, levels = _gather(ensemble.level_start, nodes)
    arrays: dict[str, Any] = {
        "tree_start": tree_start,
        "level_start": level_start,
        "levels": ensemble.levels[levels],
    }
    arrays |= {name: getattr(ensemble, name)[nodes] for name in DTYPES.keys() - arrays.keys()}
    moved_by = np.arange(len(nodes)) - nodes
    arrays["left"] = np.where(arrays["left"] < 0, -1, arrays["left"] + moved_by)
    return replace(ensemble, **arrays)


def _gather(starts: Ints, pieces: Ints) -> tuple[Ints, Ints]:
    """Reorder the pieces that `starts` marks off: their new starts, and the old positions."""
    sizes = np.diff(starts)[pieces]
    new_starts = np.append(0, np.cumsum(sizes))
    return new_starts, np.arange(new_starts[-1]) + np.repeat(
        starts[pieces] - new_starts[:-1], sizes
    )
