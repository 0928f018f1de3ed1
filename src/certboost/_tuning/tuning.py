"""Choose settings on rows that each run did not see, and make the calibrated final model."""

from dataclasses import replace

import numpy as np

from certboost._base.threads import Threads
from certboost._model import History
from certboost._model.ensemble import Ensemble
from certboost._training.problem import Problem
from certboost._training.settings import Settings
from certboost._tuning.averaging import average
from certboost._tuning.folds import Fold
from certboost._tuning.search import MOST_ROUNDS, Choices, Search, candidate, work_budget
from certboost._tuning.trial import Trial

# The final run may take this many times the winner's rounds, and this share of the budget.
_MOST_SLOWING, _FINAL_SHARE = 3, 1 / 2
_MOST_AVERAGED = 10
_UNTUNED_DEPTH, _UNTUNED_ROUNDS = 4, 50


def tune(
    problem: Problem, choices: Choices, folds: list[Fold], threads: Threads
) -> tuple[Settings, Ensemble, History]:
    """The best settings and their model."""
    algorithms = choices.algorithms or ("gentle",)
    min_rows = min(candidate(problem, choices, name, 1).min_rows for name in algorithms)
    problem = problem.without_rare_columns(min_rows)
    if not folds:  # There is nothing to choose or calibrate by.
        first = algorithms[0], (choices.depths or (_UNTUNED_DEPTH,))[0]
        fixed = replace(choices, n_rounds=choices.n_rounds or _UNTUNED_ROUNDS)
        settings = candidate(problem, fixed, *first, *choices.rates[:1])
        return settings, *_train(problem, settings, threads)
    winner = Search(problem, choices, folds, threads).find_winner()
    settings = replace(winner.settings, n_rounds=winner.best.n_rounds)
    is_pace_free = not choices.rates and not choices.n_rounds
    if is_pace_free and _worth_averaging(problem, folds):
        ensemble, history = average(winner.models())
        settings = _slowed(settings, len(folds))
    else:
        if is_pace_free and not settings.rule.votes:
            settings = _slowed(settings, _affordable_slowing(problem, winner, len(folds)))
        ensemble, history = _train(problem, settings, threads)
    if not choices.n_rounds:  # A run may have stopped by itself.
        settings = replace(settings, n_rounds=max(ensemble.n_rounds, 1))
    return settings, winner.best.calibration.folded_into(ensemble), history


def _train(problem: Problem, settings: Settings, threads: Threads) -> tuple[Ensemble, History]:
    run = problem.binned(settings.max_bins, threads, None).start(settings)
    return run.advance(settings.n_rounds), run.history


def _worth_averaging(problem: Problem, folds: list[Fold]) -> bool:
    """The folds' mean varies less than a new run would, if most folds trained on each row."""
    if not 1 < len(folds) <= _MOST_AVERAGED:
        return False
    uses = np.bincount(np.concatenate([rows for rows, _ in folds]), minlength=len(problem.y))
    return bool(uses[problem.weighted_rows].min() >= 0.8 * len(folds))


def _slowed(settings: Settings, times: int) -> Settings:
    rate = float(f"{settings.learning_rate / times:.3g}")
    return replace(settings, learning_rate=rate, n_rounds=settings.n_rounds * times)


def _affordable_slowing(problem: Problem, winner: Trial, n_folds: int) -> int:
    """Smaller steps over the same distance seldom do worse, and one run can often afford them."""
    n_rounds = winner.best.n_rounds
    work = winner.work / n_folds * n_rounds / winner.n_rounds
    most = min(_FINAL_SHARE * work_budget(problem) / max(work, 1.0), MOST_ROUNDS / n_rounds)
    return max(int(min(most, _MOST_SLOWING)), 1)
