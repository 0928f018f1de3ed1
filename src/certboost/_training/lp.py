"""LPBoost: find voters by column generation, and weigh them for the largest soft margin."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
import scipy

from certboost._base.arrays import Bools, Floats
from certboost._base.errors import warn
from certboost._base.progress import listening, report_progress
from certboost._base.threads import Threads
from certboost._model import History
from certboost._model.ensemble import DTYPES, Ensemble, join
from certboost._training.problem import Problem
from certboost._training.settings import Settings
from certboost._training.soft_margin import TOLERANCE, Solution, best_vote, soft_margin_turns

_FIRST_ROUNDS = 200
# A voter is dropped after this many solutions in a row that give it no weight.
_PATIENCE = 3
# Rows of weight 0 would be left out, and so would not count towards a leaf's size.
_FLOOR = 1e-12


@dataclass(frozen=True, eq=False)
class _Voter:
    """Tree number `at` of a run of AdaBoost, and the rows that it gets wrong."""

    run: Ensemble
    at: int
    wrong: Bools

    @cached_property
    def key(self) -> bytes:
        return np.packbits(self.wrong).tobytes()

    def error(self, weights: Floats) -> float:
        return float(weights @ self.wrong)

    def tree(self, step: float) -> Ensemble:
        """This tree alone, with leaves of ±step."""
        run = self.run.first(self.at + 1)
        root = run.tree_start[self.at]
        arrays: dict[str, Any] = {name: getattr(run, name)[root:] for name in DTYPES}
        arrays["tree_start"] = run.tree_start[self.at :] - root
        arrays["level_start"] = run.level_start[root:] - run.level_start[root]
        arrays["levels"] = run.levels[run.level_start[root] :]
        arrays["left"] = np.where(arrays["left"] < 0, -1, arrays["left"] - root)
        arrays["value"] = step * np.sign(arrays["value"])
        return replace(run, **arrays)


class _Learner:
    """The rows that take part, each one's share of their weight, and a way to find voters."""

    def __init__(self, problem: Problem, settings: Settings, threads: Threads) -> None:
        self._settings, self._threads = replace(settings, algorithm="discrete"), threads
        rows = problem.weighted_rows
        weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
        self.shares = weights / weights.sum()
        if len(rows) < len(problem.y):
            problem = replace(problem, X=problem.X[rows], y=problem.y[rows])
        self._problem = problem

    def boost(self, weights: Floats, n_rounds: int) -> Ensemble:
        """AdaBoost's rounds from these weights. The first is the best learner under them."""
        problem = replace(self._problem, weights=weights + _FLOOR / len(weights))
        with listening(None):
            rows = problem.binned(self._settings.bin_limit, self._threads, None)
            return rows.start(self._settings).advance(n_rounds)

    def voters(self, run: Ensemble) -> list[_Voter]:
        X, y = self._problem.X, self._problem.y
        signs = replace(run, value=np.sign(run.value))
        totals = chain([np.zeros((len(y), 1))], signs.staged_scores(X))
        wrong = ((after > before)[:, 0] != y for before, after in pairwise(totals))
        return [_Voter(run, at, rows) for at, rows in enumerate(wrong)]


def maximise_margin(
    problem: Problem, settings: Settings, nu: float | None
) -> tuple[Ensemble, History]:
    """A vote of at most `settings.n_rounds` voters, the heaviest first."""
    with Threads(settings.n_jobs) as threads:
        learner = _Learner(problem, settings, threads)
        shares = learner.shares
        run = learner.boost(shares, min(settings.n_rounds, _FIRST_ROUNDS))
        if not (first := learner.voters(run)):
            return run, History((), (), "no learner was better than chance")
        guess = np.zeros(len(shares))
        for voter, step in zip(first, run.round_weights, strict=True):
            guess += np.where(voter.wrong, -step, step)
        usable = _usable_nu(guess, first[0], shares)
        nu = usable if nu is None else nu
        voters, solution, is_best = _generate(learner, first, guess, nu, settings.n_rounds)
        if solution.soft_margin <= TOLERANCE and not is_best and nu < usable:
            # This vote is not the best, and may be no more than a voter and its negation.
            warn(
                f"No vote of up to {settings.n_rounds:,} voters was found with a soft margin above "
                f"0 at nu={nu:g}, so nu={usable:g} is used. Raise nu or n_estimators."
            )
            nu = usable
            voters, solution, is_best = _generate(learner, first, guess, nu, settings.n_rounds)
    if solution.soft_margin <= TOLERANCE:
        warn(
            f"No vote has a soft margin above 0 at nu={nu:g}, so the best of them may predict "
            f"badly. Raise nu, for example to {usable:g}."
        )
    why = "no learner could raise" if is_best else "it takes over n_estimators voters to raise"
    return _assemble(voters, solution, shares, f"{why} the soft margin at nu={nu:g}")


def _usable_nu(margins: Floats, best_alone: _Voter, shares: Floats) -> float:
    """A third of the way from where AdaBoost's soft margin turns positive to where a voter's does.

    Below the first, the vote fits noise. Above the second, it tends to shrink to that one voter.
    """
    low, high = soft_margin_turns(margins, shares), 2 * best_alone.error(shares)
    return min(float(f"{low + (high - low) / 3:.2g}"), 1.0)


def _generate(
    learner: _Learner, first: list[_Voter], guess: Floats, nu: float, most: int
) -> tuple[list[_Voter], Solution, bool]:
    """The voters, their best weights, and whether no other voter could improve on those."""
    voters = _distinct(first)
    solution = best_vote(np.array([voter.wrong for voter in voters]), learner.shares, nu, guess)
    before, n_idle = -np.inf, dict[_Voter, int]()
    while True:
        n_used = int(np.count_nonzero(solution.votes))
        report_progress("Raising the soft margin", n_used, most)
        if not (new := _improving(learner, voters, solution)[: max(most - n_used, most // 20 + 1)]):
            return voters, solution, True
        votes = zip(voters, solution.votes, strict=True)
        n_idle = {voter: 0 if vote else n_idle.get(voter, 0) + 1 for voter, vote in votes}
        # Voters leave only after progress, so the search cannot go round in a circle.
        stalled = solution.soft_margin <= before + TOLERANCE
        pool = [voter for voter in voters if stalled or n_idle[voter] <= _PATIENCE] + new
        wrong = np.array([voter.wrong for voter in pool])
        following = best_vote(wrong, learner.shares, nu, solution.margins)
        if np.count_nonzero(following.votes) > most:
            return voters, solution, False
        voters, solution, before = pool, following, solution.soft_margin


def _improving(learner: _Learner, voters: list[_Voter], solution: Solution) -> list[_Voter]:
    """New voters whose edge under the solution's row weights exceeds its margin, the best first."""
    # The solver starts afresh each time. The more it has to do, the more it pays to look further.
    run = learner.boost(solution.row_weights, len(voters) // 2 + 1)
    found = _distinct(voters + learner.voters(run))[len(voters) :]
    edges = np.array([1 - 2 * voter.error(solution.row_weights) for voter in found])
    order = np.argsort(-edges, kind="stable")
    return [found[at] for at in order if edges[at] > solution.soft_margin + TOLERANCE]


def _distinct(voters: list[_Voter]) -> list[_Voter]:
    """The first of each set of voters that agree on every row."""
    first: dict[bytes, _Voter] = {}
    for voter in voters:
        first.setdefault(voter.key, voter)
    return list(first.values())


def _assemble(
    voters: list[_Voter], solution: Solution, shares: Floats, reason: str
) -> tuple[Ensemble, History]:
    steps = solution.votes * _scale(solution.margins, shares)
    trees, errors, log_losses, margins = [], [], [], np.zeros(len(shares))
    for at in np.argsort(-steps, kind="stable")[: np.count_nonzero(steps)]:
        voter, step = voters[at], steps[at]
        margins += np.where(voter.wrong, -step, step)
        trees.append(voter.tree(step))
        errors.append(voter.error(solution.row_weights))
        log_losses.append(float(scipy.special.logsumexp(-margins, b=shares)))
    return join(trees), History(tuple(errors), tuple(log_losses), reason)


def _scale(margins: Floats, shares: Floats) -> float:
    """The factor that makes scores half log-odds. It changes no label and no margin."""

    def loss(log_scale: float) -> float:
        log_odds = 2 * np.exp(log_scale) * margins
        # Allowing for one more error keeps a perfect vote's probabilities short of 1.
        return float(shares @ (np.logaddexp(0, -log_odds) + log_odds / (len(margins) + 2)))

    return float(np.exp(scipy.optimize.minimize_scalar(loss, bounds=(-5, 8)).x))
