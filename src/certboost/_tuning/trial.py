"""Train one set of settings on every fold, a few rounds at a time, and judge it as it goes."""

from dataclasses import dataclass

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.progress import listening
from certboost._base.threads import Threads
from certboost._model import History
from certboost._model.ensemble import Ensemble, join
from certboost._model.margins import probabilities
from certboost._training.problem import Problem
from certboost._training.settings import Settings
from certboost._tuning.calibration import Calibration, calibrate
from certboost._tuning.folds import Fold


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """`loss` is the Brier score of the calibrated out-of-fold probabilities."""

    n_rounds: int
    loss: float
    calibration: Calibration


class Judge:
    """The folds, binned once for all trials."""

    def __init__(
        self, problem: Problem, folds: list[Fold], max_bins: int, threads: Threads
    ) -> None:
        self.training = [problem.binned(max_bins, threads, rows) for rows, _ in folds]
        self.held = [problem.X[rows] for _, rows in folds]
        self.n_jobs = threads.count
        held = np.concatenate([rows for _, rows in folds])
        self.y = problem.y[held]
        weights = np.ones(len(held)) if problem.weights is None else problem.weights[held]
        self._weights = weights / weights.mean()
        logs = np.log(np.bincount(self.y, self._weights, problem.n_classes) + 1) / 2
        self._prior = np.diff(logs) if problem.n_classes == 2 else logs - logs.mean()

    def assess(self, scores: Floats, n_rounds: int, votes: bool, guess: float) -> Checkpoint:
        # Votes get no bias, so that they stay votes, which the margin bounds can speak of.
        calibration = calibrate(scores, self.y, self._weights, self._prior * (not votes), guess)
        # The Brier score follows the error rate more closely than the log loss does.
        misses = probabilities(calibration(scores))
        misses[np.arange(len(misses)), self.y] -= 1
        loss = np.average((misses**2).sum(axis=1), weights=self._weights)
        return Checkpoint(n_rounds, float(loss), calibration)


class Trial:
    """`work` counts all that its runs have done; see `count_work`."""

    def __init__(self, judge: Judge, settings: Settings) -> None:
        self.settings, self._judge = settings, judge
        self._runs = [rows.start(settings) for rows in judge.training]
        self._parts: list[list[Ensemble]] = []
        self._scores: Floats = np.zeros(1)
        self.checkpoints: list[Checkpoint] = []
        self.work = 0.0

    @property
    def n_rounds(self) -> int:
        return self.checkpoints[-1].n_rounds if self.checkpoints else 0

    @property
    def best(self) -> Checkpoint:
        return min(self.checkpoints, key=lambda checkpoint: checkpoint.loss)

    def advance_to(self, n_rounds: int) -> float:
        """Returns the work that it took."""
        judge = self._judge
        with listening(None):
            parts = [run.advance(n_rounds - self.n_rounds) for run in self._runs]
        self._parts.append(parts)
        added = [part.scores(X, judge.n_jobs) for part, X in zip(parts, judge.held, strict=True)]
        self._scores = self._scores + np.vstack(added)
        guess = self.checkpoints[-1].calibration.scale if self.checkpoints else 1.0
        found = judge.assess(self._scores, n_rounds, self.settings.rule.votes, guess)
        self.checkpoints.append(found)
        work = sum(map(count_work, parts))
        self.work += work
        return work

    def models(self) -> list[tuple[Ensemble, History]]:
        """Each fold's model at the best checkpoint."""
        by_fold = zip(zip(*self._parts, strict=True), self._runs, strict=True)
        whole = [(join(parts), run.history) for parts, run in by_fold]
        return [(model.first(self.best.n_rounds), history) for model, history in whole]


def count_work(ensemble: Ensemble) -> float:
    """A stand-in for training time that is the same on every machine. A tree of depth 6 is about 1.

    Each level of a tree passes over its rows, and each node searches a histogram.
    """
    levels_passed = ensemble.cover[ensemble.feature >= 0].sum() + ensemble.n_trees / 4
    planes = ensemble.n_outputs / ensemble.trees_per_round
    return float(levels_passed + len(ensemble.feature) / 16 * (1 + planes / 5)) / 12
