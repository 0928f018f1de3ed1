"""Race the candidates on the folds, within a budget of counted work and never of time."""

from math import log

from certboost._base.progress import report_progress
from certboost._training.problem import Problem
from certboost._tuning.candidates import Candidate, Choices, round_rate
from certboost._tuning.trial import Judge, Trial

# A trial is judged after this many rounds, and then whenever they have grown by this factor.
_FIRST_ROUNDS, _GROWTH, _LEAST_GROWTH = 8, 1.5, 1.2
MOST_ROUNDS = 2000
# Within this factor of the best loss, a trial may yet add to a blend.
_CLOSE = 1.05
# Two steps that gain less than this share of the loss are not worth a third.
_LEAST_GAIN = 0.002
_LOOK_AHEAD = 2
_OTHER_PACES = ((1 / 3, 1 / 10), (3, 10))


def work_budget(problem: Problem) -> float:
    """In trees of depth 6. Tiny tables have little to find."""
    n_rows = len(problem.weighted_rows)
    for_classes = max(min(problem.n_classes / 3, n_rows / 100), 1)
    return 1500 * for_classes * min(n_rows / 300, 1.0)


def search(judge: Judge, tried: list[Candidate], choices: Choices, budget: float) -> list[Trial]:
    trials = [Trial(judge, candidate) for candidate in tried]
    for done, trial in enumerate(trials):
        report_progress("Tuning", 100 * done // len(trials) if choices.n_rounds else 0, 100)
        trial.advance_to(choices.n_rounds or _FIRST_ROUNDS)
    if not choices.n_rounds:
        _race(trials, budget, judge.least_loss)
    elif not choices.rates:
        trials.append(_at_best_rate(judge, leader(trials)))
    report_progress("Tuning", 100, 100)
    return trials


def leader(trials: list[Trial]) -> Trial:
    return min(trials, key=lambda trial: trial.best.loss)


def _race(trials: list[Trial], budget: float, least_loss: float) -> None:
    """The trials that show promise share the work, and the better ones get more of it."""
    while (left := budget - sum(trial.work for trial in trials)) > 0:
        report_progress("Tuning", int(100 * (1 - left / budget)), 100)
        first = leader(trials)
        hopeful = [trial for trial in trials if _shows_promise(trial, first, left)]
        if not hopeful or first.best.loss < least_loss:
            break
        trial = min(hopeful, key=lambda trial: trial.work * _handicap(trial, first))
        trial.advance_to(int(trial.n_rounds * min(_GROWTH, _room(trial, left))))


def _handicap(trial: Trial, first: Trial) -> float:
    """A loss that is 15% higher halves a trial's work. The limit lets a slow starter catch up."""
    return min((trial.best.loss / first.best.loss) ** 5, 3)


def _room(trial: Trial, work_left: float) -> float:
    """The factor by which its rounds could still grow."""
    return min(1 + work_left / trial.work, MOST_ROUNDS / trial.n_rounds) if trial.work else 1


def _shows_promise(trial: Trial, first: Trial, work_left: float) -> bool:
    room = _room(trial, work_left)
    losses = [checkpoint.loss for checkpoint in trial.checkpoints]
    if room < _LEAST_GROWTH or len(losses) < 3:
        return room >= _LEAST_GROWTH
    gain = min(losses[:-2]) - min(losses[-2:])
    # Hope that it gains as in its last two steps, until it has had some more work than the first.
    n_steps = log(min(room, _LOOK_AHEAD * max(first.work / trial.work, 1)), _GROWTH)
    hoped = min(losses) - gain / 2 * n_steps
    return gain > _LEAST_GAIN * min(losses) and hoped < _CLOSE * first.best.loss


def _at_best_rate(judge: Judge, start: Trial) -> Trial:
    """With its rounds fixed, go slower for as long as that gains, or else faster."""
    best, settings = start, start.settings
    for factors in _OTHER_PACES:
        for factor in factors:
            rate = round_rate(settings.learning_rate * factor)
            if rate == best.settings.learning_rate:
                break
            trial = Trial(judge, start.candidate.changed(learning_rate=rate))
            trial.advance_to(settings.n_rounds)
            if trial.best.loss >= best.best.loss:
                break
            best = trial
        if best is not start:
            break
    return best
