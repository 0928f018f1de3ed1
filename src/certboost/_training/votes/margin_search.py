"""AdaBoost on a pilot grid, and the choice of its rounds by the margin bound."""

from dataclasses import replace

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.progress import report_progress
from certboost._model import History
from certboost._model.ensemble import Ensemble
from certboost._model.margins import raw_margins
from certboost._training.fit import train
from certboost._training.settings import Settings
from certboost._training.votes.grid import Grid
from certboost._training.votes.stumps import Stump, stumps_of, to_ensemble, vote_weights
from certboost.bounds import Bound, dirichlet

_GROWTH = 1.25
_PATIENCE = 8


def boost_on_grid(
    grid: Grid, rungs: Ints, y: Ints, n_rounds: int, learning_rate: float
) -> tuple[Ensemble, History]:
    """Discrete AdaBoost on the rungs, with each stump then put back in terms of the features."""
    cuts = [np.arange(len(ladder)) + 0.5 for ladder in grid.ladders] or [np.zeros(0)]
    X = rungs.astype(np.float64) if grid.ladders else np.zeros((len(y), 1))
    settings = Settings(algorithm="discrete", n_rounds=n_rounds, learning_rate=learning_rate)
    boosted, history = train(X, y, 2, np.zeros(X.shape[1], np.int64), settings, cuts=cuts)
    stumps: list[Stump] = [
        (split and grid.ladders[split.feature][int(split.threshold)], weight)
        for split, weight in stumps_of(boosted)
    ]
    return to_ensemble(stumps, boosted.cover[boosted.left[boosted.tree_start[:-1]]]), history


def vote_margins(ensemble: Ensemble, X: Matrix, y: Ints) -> Floats:
    """Margins of the merged vote. They differ from y·f / Σβ when stumps cancel."""
    return raw_margins(ensemble.scores(X), y) / (vote_weights(ensemble).sum() or 1.0)


def margin_bound(ensemble: Ensemble, grid: Grid, X: Matrix, y: Ints, delta: float) -> Bound:
    margins = vote_margins(ensemble, X, y)
    return dirichlet(margins, vote_weights(ensemble), grid.evidence, delta=delta, distinct=True)


def best_prefix(
    ensemble: Ensemble, history: History, grid: Grid, X: Matrix, y: Ints, delta: float
) -> tuple[Ensemble, History]:
    """The first rounds with the least bound. The bound covers every vote, so choosing is free."""
    stops = checkpoints(ensemble.n_rounds, _GROWTH)
    values: list[float] = []
    for rounds in stops:
        report_progress("Choosing the rounds by the bound", len(values), len(stops))
        values.append(margin_bound(ensemble.first(rounds), grid, X, y, delta).value)
        if min(values) < 1 and len(values) - 1 - np.argmin(values) >= _PATIENCE:
            break
    kept = stops[np.argmin(values)]
    if kept == ensemble.n_rounds:
        return ensemble, history
    return ensemble.first(kept), replace(
        history,
        errors=history.errors[:kept],
        log_losses=history.log_losses[:kept],
        stop_reason="more rounds did not lower the margin bound",
    )


def checkpoints(n_rounds: int, growth: float) -> list[int]:
    """Round numbers that grow geometrically, and end at `n_rounds`."""
    stops = [min(1, n_rounds)]
    while stops[-1] < n_rounds:
        stops.append(min(max(stops[-1] + 1, round(stops[-1] * growth)), n_rounds))
    return stops
