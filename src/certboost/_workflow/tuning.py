"""Choose the algorithm, depth, learning rate and rounds on rows that each run did not see."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from certboost._arrays import Ints
from certboost._ensemble import Ensemble
from certboost._model import History
from certboost._threads import Threads
from certboost._training.settings import Settings
from certboost._workflow.calibration import calibrate
from certboost._workflow.problem import Problem


@dataclass(frozen=True)
class Choices:
    """What the user allows. None leaves a setting to the search."""

    algorithms: tuple[str, ...] | None
    depths: tuple[int, ...] | None
    rates: tuple[float, ...] | None
    n_rounds: int | None


def tune(
    problem: Problem, choices: Choices, folds: list[tuple[Ints, Ints]], threads: Threads
) -> tuple[Settings, Ensemble, History]:
    held = np.concatenate([rows for _, rows in folds])
    weights = np.ones(len(held)) if problem.weights is None else problem.weights[held]
    sets = [problem.binned(255, threads, rows) for rows, _ in folds]
    found = []
    grid = choices.algorithms or ["gentle"], choices.depths or [1, 4], choices.rates or [0.2]
    for algorithm, depth, rate in product(*grid):
        least = min(10, 1 + len(problem.y) // 50)
        settings = Settings(algorithm, 1, rate, depth, None, least, "loss", 255, problem.directions)
        runs, scores = [data.start(settings) for data in sets], 0.0
        step = choices.n_rounds or 25
        for done in range(step, (choices.n_rounds or 100) + 1, step):
            parts = zip(runs, folds, strict=True)
            scores = scores + np.vstack([r.advance(step).scores(problem.X[f[1]]) for r, f in parts])
            found.append((calibrate(scores, problem.y[held], weights), settings, done))
    calibration, settings, done = min(found, key=lambda each: each[0].loss)
    settings = replace(settings, n_rounds=done)
    run = problem.binned(255, threads, None).start(settings)
    return settings, calibration.folded_into(run.advance(done)), run.history
