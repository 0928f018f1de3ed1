"""Train one set of settings on every fold, a few rounds at a time, and judge it as it goes."""

from dataclasses import dataclass, replace

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.progress import listening
from certboost._base.threads import Threads
from certboost._model.ensemble import Ensemble
from certboost._model.margins import probabilities
from certboost._training.problem import Problem
from certboost._tuning.calibration import Calibration, calibrate
from certboost._tuning.candidates import Candidate
from certboost._tuning.folds import Fold
from certboost._tuning.ranking import bin_rows


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """The calibrated out-of-fold `scores` and their loss, and what one fold's run has cost."""

    n_rounds: int
    calibration: Calibration
    scores: Floats
    loss: float
    work: float
    n_nodes: float


class Judge:
    """The folds, binned once for all trials."""

    def __init__(
        self, problem: Problem, folds: list[Fold], tried: list[Candidate], threads: Threads
    ) -> None:
        max_bins = tried[0].settings.max_bins
        self.training = {
            ranks: [bin_rows(problem, ranks, max_bins, threads, rows) for rows, _ in folds]
            for ranks in {candidate.ranks for candidate in tried}
        }
        self.held = [problem.X[rows] for _, rows in folds]
        self.n_jobs = threads.count
        held = np.concatenate([rows for _, rows in folds])
        self._y = problem.y[held]
        # Half of one row's loss is as good as none.
        self.least_loss = 0.5 / len(held)
        weights = np.ones(len(held)) if problem.weights is None else problem.weights[held]
        self._weights = weights / weights.mean()
        logs = np.log(np.bincount(self._y, self._weights, problem.n_classes) + 1) / 2
        self._prior = np.diff(logs) if problem.n_classes == 2 else logs - logs.mean()

    def calibrate(self, scores: Floats, votes: bool, guess: float = 1.0) -> Calibration:
        # Votes get no bias, so that they stay votes, which the margin bounds can speak of.
        return calibrate(scores, self._y, self._weights, self._prior * (not votes), guess)

    def loss(self, scores: Floats) -> float:
        """The Brier score, which follows the error rate more closely than the log loss does."""
        misses = probabilities(scores)
        misses[np.arange(len(misses)), self._y] -= 1
        return float(np.average((misses**2).sum(axis=1), weights=self._weights))


class Trial:
    """`work` counts all that its runs have done; see `count_work`."""

    def __init__(self, judge: Judge, candidate: Candidate) -> None:
        self.candidate, self.settings, self._judge = candidate, candidate.settings, judge
        self._runs = [
            (binned, binned.rows.start(replace(self.settings, seed=self.settings.seed + fold)))
            for fold, binned in enumerate(judge.training[candidate.ranks])
        ]
        self._scores: Floats = np.zeros(1)
        self.checkpoints: list[Checkpoint] = []
        self.work, self._n_nodes = 0.0, 0

    @property
    def n_rounds(self) -> int:
        return self.checkpoints[-1].n_rounds if self.checkpoints else 0

    @property
    def best(self) -> Checkpoint:
        return min(self.checkpoints, key=lambda checkpoint: checkpoint.loss)

    def advance_to(self, n_rounds: int) -> None:
        judge, n_more = self._judge, n_rounds - self.n_rounds
        with listening(None):
            parts = [binned.on_levels(run.advance(n_more)) for binned, run in self._runs]
        added = [part.scores(X, judge.n_jobs) for part, X in zip(parts, judge.held, strict=True)]
        self._scores = self._scores + np.vstack(added)
        self.work += sum(map(count_work, parts))
        self._n_nodes += sum(len(part.feature) for part in parts)
        guess = self.checkpoints[-1].calibration.scale if self.checkpoints else 1.0
        calibration = judge.calibrate(self._scores, self.settings.rule.votes, guess)
        scores = calibration(self._scores)
        cost = self.work / len(parts), self._n_nodes / len(parts)
        self.checkpoints.append(
            Checkpoint(n_rounds, calibration, scores, judge.loss(scores), *cost)
        )


def count_work(ensemble: Ensemble) -> float:
    """A stand-in for training time that is the same on every machine. A tree of depth 6 is about 1.

    Each level of a tree passes over its rows, and each node searches a histogram.
    """
    levels_passed = ensemble.cover[ensemble.feature >= 0].sum() + ensemble.n_trees / 4
    planes = ensemble.n_outputs / ensemble.trees_per_round
    return float(levels_passed + len(ensemble.feature) / 16 * (1 + planes / 5)) / 12
