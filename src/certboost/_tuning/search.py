"""Compare settings on the folds, within a budget of counted work and never of time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from math import log

from certboost._base.progress import report_progress
from certboost._base.threads import Threads
from certboost._training.problem import Problem
from certboost._training.settings import Settings
from certboost._tuning.folds import Fold, folds_needed
from certboost._tuning.trial import Judge, Trial

# The shares of the budget that one trial, and in all the winning trial, may take.
_TRIAL_SHARE, _WINNER_SHARE = 1 / 6, 1 / 3
# A trial is judged after this many rounds, and then whenever they have grown by this factor.
_FIRST_ROUNDS, _GROWTH = 8, 1.5
MOST_ROUNDS = 2000
_FIRST_DEPTHS, _DEEPER, _SHALLOWER = (4, 1), (6, 8, 12), (2,)
# A trial that is at its best this soon may have stepped too coarsely.
_FEW_ROUNDS = 60
# Within this factor of the best loss, a trial is still in the race.
_CLOSE = 1.1


@dataclass(frozen=True)
class Choices:
    """What the user allows. An empty tuple, or None, leaves a setting to the search."""

    algorithms: tuple[str, ...]
    depths: tuple[int, ...]
    rates: tuple[float, ...]
    n_rounds: int | None

    @property
    def are_settled(self) -> bool:
        named = len(self.algorithms) == len(self.depths) == 1 and len(self.rates) <= 1
        return named and self.n_rounds is not None


def work_budget(problem: Problem) -> float:
    """In trees of depth 6. Small tables are cheap, and tiny ones have little to find."""
    n_rows = len(problem.weighted_rows)
    trees = 1500 if n_rows * problem.X.shape[1] < 50_000 else 1000
    for_classes = max(min(problem.n_classes / 3, n_rows / 100), 1)
    return trees * for_classes * min(n_rows / 300, 1.0)


def candidate(
    problem: Problem, choices: Choices, algorithm: str, depth: int, rate: float | None = None
) -> Settings:
    """Settings whose leaves are kept from resting on a few rows, as far as there are rows."""
    settings = Settings(algorithm, choices.n_rounds or _FIRST_ROUNDS, max_depth=depth)
    rule, fullness = settings.rule, min(len(problem.weighted_rows) / 250, 1.0)
    if rate is None:
        rate = 0.5 if rule.votes or depth == 1 else 0.3
        if choices.n_rounds:  # As far in all as a hundred rounds would go.
            rate = _round_rate(rate * 100 / choices.n_rounds)
    return replace(
        settings,
        learning_rate=rate,
        min_rows=max(round((2 if rule.votes else 10) * fullness), 1),
        # A row has far less curvature under the logistic loss than under the exponential one.
        smoothing=None if rule.votes else (2 if rule.logistic else 20) * fullness,
        max_bins=_max_bins(problem),
        directions=problem.directions,
    )


def _max_bins(problem: Problem) -> int:
    return min(max(len(problem.weighted_rows) // 16, 63), 255)


def _round_rate(rate: float) -> float:
    return min(float(f"{rate:.1g}"), 1.0)


class Search:
    """All named settings are tried. The others are varied one at a time while the budget lasts."""

    def __init__(
        self, problem: Problem, choices: Choices, folds: list[Fold], threads: Threads
    ) -> None:
        self._problem, self._choices = problem, choices
        self._judge = Judge(problem, folds, _max_bins(problem), threads)
        # Asking for more folds must not leave each with fewer rounds.
        extra = max(len(folds) / folds_needed(problem), 1)
        self._budget, self._spent = extra * work_budget(problem), 0.0
        # Half of one row's loss is as good as none, and a tenth of that is no gain.
        self._perfect = 0.5 / len(self._judge.y)
        self._negligible = self._perfect / 10
        self._leader: Trial | None = None

    def find_winner(self) -> Trial:
        choices = self._choices
        for algorithm, rate in product(choices.algorithms or ("gentle",), choices.rates or (None,)):
            self._try_depths(algorithm, rate)
        if not choices.algorithms:
            self._try_other_algorithms()
        if not choices.rates:
            self._try_other_rates()
        if not choices.n_rounds:
            self._train(self._winner, _WINNER_SHARE)
        report_progress("Tuning", 100, 100)
        return self._winner

    @property
    def _winner(self) -> Trial:
        assert self._leader is not None
        return self._leader

    def _try_depths(self, algorithm: str, rate: float | None) -> None:
        def at(depths: Iterable[int]) -> list[Settings]:
            return [candidate(self._problem, self._choices, algorithm, d, rate) for d in depths]

        losses = [self._try(settings) for settings in at(self._choices.depths or _FIRST_DEPTHS)]
        if not self._choices.depths:
            trees, stumps = losses
            if stumps < trees or not self._walk(at(_DEEPER), trees):
                self._walk(at(_SHALLOWER), min(losses))

    def _try_other_algorithms(self) -> None:
        choices, leader = self._choices, self._winner.settings
        rate = leader.learning_rate if choices.rates else None
        if self._problem.n_classes > 2 and leader.max_depth > 2:
            # One deep tree serves all classes at once, where the other rules grow one for each.
            depth = max(choices.depths or _DEEPER)
            self._try(candidate(self._problem, choices, "discrete", depth, rate))
        if self._may_go_on():
            # The logistic loss is the more forgiving of wrong labels.
            self._try(candidate(self._problem, choices, "logit", leader.max_depth, rate))

    def _try_other_rates(self) -> None:
        winner = self._winner
        settings, best = winner.settings, winner.best

        def walk(*factors: float) -> bool:
            rates = dict.fromkeys(_round_rate(settings.learning_rate * by) for by in factors)
            rates.pop(settings.learning_rate, None)
            return self._walk([replace(settings, learning_rate=rate) for rate in rates], best.loss)

        if self._choices.n_rounds:
            if not walk(1 / 3, 1 / 10):
                walk(3, 10)
        elif best.n_rounds == winner.n_rounds:
            walk(2)
        elif best.n_rounds < _FEW_ROUNDS:
            walk(1 / 3)

    def _walk(self, path: list[Settings], least: float) -> bool:
        """Try each in turn, for as long as each beats the last. Returns whether any did."""
        start = least
        for settings in path:
            if not self._may_go_on() or (loss := self._try(settings)) > least - self._negligible:
                break
            least = loss
        return least < start

    def _may_go_on(self) -> bool:
        room = self._budget * (1 - _TRIAL_SHARE)
        return self._spent < room and self._winner.best.loss > self._perfect

    def _try(self, settings: Settings) -> float:
        trial = Trial(self._judge, settings)
        self._advance(trial, settings.n_rounds)
        if not self._choices.n_rounds:
            self._train(trial, _TRIAL_SHARE)
        if self._leader is None or trial.best.loss < self._leader.best.loss - self._negligible:
            self._leader = trial
        return trial.best.loss

    def _train(self, trial: Trial, share: float) -> None:
        """Go on until the trial has used its share, has stopped gaining, or cannot catch up."""
        while trial.work:
            most = min(trial.n_rounds * share * self._budget / trial.work, MOST_ROUNDS)
            if most < 1.2 * trial.n_rounds or not self._shows_promise(trial, most):
                break
            self._advance(trial, int(min(trial.n_rounds * _GROWTH, most)))

    def _shows_promise(self, trial: Trial, most_rounds: float) -> bool:
        losses = [checkpoint.loss for checkpoint in trial.checkpoints]
        if len(losses) < 3:
            return True
        to_beat = self._leader.best.loss if self._leader else min(losses)
        if 4 * trial.n_rounds < most_rounds and self._perfect < min(losses) < _CLOSE * to_beat:
            return True  # An early rise in the loss often passes, and waiting costs little yet.
        gain = min(losses[:-2]) - min(losses[-2:])
        # Hope that every step it can still afford gains as much as its last two did, on average.
        hoped = min(losses) - gain / 2 * (1 + log(most_rounds / trial.n_rounds, _GROWTH))
        return gain > self._negligible and hoped < to_beat

    def _advance(self, trial: Trial, n_rounds: int) -> None:
        self._spent += trial.advance_to(n_rounds)
        report_progress("Tuning", min(int(100 * self._spent / self._budget), 99), 100)
