"""The mean of several models, as one model that takes a round from each in turn."""

from dataclasses import replace
from typing import Any

import numpy as np

from certboost._base.arrays import Ints
from certboost._model import History
from certboost._model.ensemble import DTYPES, Ensemble, join

_AVERAGED = "the folds' models were averaged at their best round"


def average(models: list[tuple[Ensemble, History]]) -> tuple[Ensemble, History]:
    """A history may run on past its ensemble. Each round keeps its own model's error and loss."""
    whole = join([ensemble for ensemble, _ in models])
    turns = np.concatenate([np.arange(ensemble.n_rounds) for ensemble, _ in models])
    order = np.argsort(turns, kind="stable")
    errors = np.concatenate([past.errors[: model.n_rounds] for model, past in models])
    losses = np.concatenate([past.log_losses[: model.n_rounds] for model, past in models])
    trees = np.arange(whole.n_trees).reshape(-1, whole.trees_per_round)[order].ravel()
    mean = _reordered(replace(whole, value=whole.value / len(models)), trees)
    return mean, History(tuple(errors[order].tolist()), tuple(losses[order].tolist()), _AVERAGED)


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
