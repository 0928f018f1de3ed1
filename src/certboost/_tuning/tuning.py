"""Choose settings on rows that each run did not see, and make the calibrated final model."""

from dataclasses import dataclass, replace

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.threads import Threads
from certboost._model import History
from certboost._model.ensemble import Ensemble
from certboost._training.problem import Problem
from certboost._training.settings import Settings
from certboost._tuning.blending import add_up, choose_shares
from certboost._tuning.calibration import Calibration
from certboost._tuning.candidates import Choices, candidates
from certboost._tuning.folds import Fold, folds_needed
from certboost._tuning.ranking import bin_rows
from certboost._tuning.search import MOST_ROUNDS, leader, search, work_budget
from certboost._tuning.trial import Judge, Trial

# A final run may take this many times its trial's rounds, while all of them stay within this share
# of the budget and this many nodes.
_MOST_SLOWING, _FINAL_SHARE, _MOST_NODES = 3, 1 / 2, 40_000
_UNTUNED_ROUNDS = 50
# Stumps alone can be read as a table, which is worth this factor in the loss.
_WORTH_A_SCORECARD = 1.01
# A blend's seeds lie this far apart, which leaves room for one for each fold.
_SEED_GAP = 2**32


@dataclass(frozen=True, eq=False)
class Member:
    """One run of the final model, and its share of the say."""

    settings: Settings
    ranks: bool
    share: float
    calibration: Calibration


def tune(
    problem: Problem, choices: Choices, folds: list[Fold], seed: int, threads: Threads
) -> tuple[list[Member], Ensemble, History]:
    """The members, with the largest share first, and the model that they add up to."""
    if not folds:
        choices = replace(choices, n_rounds=choices.n_rounds or _UNTUNED_ROUNDS)
    gap = _SEED_GAP if choices.are_free else 0  # A single run draws as `BoostClassifier` would.
    tried = [
        candidate.changed(seed=seed + gap * at)
        for at, candidate in enumerate(candidates(problem, choices))
    ]
    problem = problem.without_rare_columns(min(each.settings.min_rows for each in tried))
    if folds:
        # Asking for more folds must not leave each with fewer rounds.
        budget = work_budget(problem) * max(len(folds) / folds_needed(problem), 1)
        judge = Judge(problem, folds, tried, threads)
        members = _choose(problem, choices, judge, search(judge, tried, choices, budget))
        del judge  # Its folds are as large as the table.
    else:  # There is nothing to choose or calibrate by.
        unchanged = Calibration(1.0, np.zeros(problem.n_classes))
        members = [Member(tried[0].settings, tried[0].ranks, 1.0, unchanged)]
    models = [_train(problem, member, threads) for member in members]
    if not choices.n_rounds:  # A run may have stopped by itself.
        members = [
            replace(member, settings=replace(member.settings, n_rounds=max(ensemble.n_rounds, 1)))
            for member, (ensemble, _) in zip(members, models, strict=True)
        ]
    return members, *add_up(models)


def _train(problem: Problem, member: Member, threads: Threads) -> tuple[Ensemble, History]:
    settings = member.settings
    binned = bin_rows(problem, member.ranks, settings.max_bins, threads, None)
    run = binned.rows.start(settings)
    ensemble = binned.on_levels(run.advance(settings.n_rounds))
    return member.calibration.folded_into(ensemble), run.history


def _choose(problem: Problem, choices: Choices, judge: Judge, trials: list[Trial]) -> list[Member]:
    # A named setting describes one run, so only a free choice is a blend.
    kept = _blend(judge, trials) if choices.are_free else [(leader(trials), 1.0)]
    has_bias = [not trial.settings.rule.votes for trial, _ in kept]
    overall = judge.calibrate(_mean_scores(kept), votes=not any(has_bias))
    members = []
    for at, (trial, share) in enumerate(kept):
        settings, own = (
            replace(trial.settings, n_rounds=trial.best.n_rounds),
            trial.best.calibration,
        )
        if not (choices.rates or choices.n_rounds or settings.rule.votes):
            settings = _slowed(settings, _affordable_slowing(problem, trial, share))
        weight = overall.scale * share
        bias = weight * own.bias + overall.bias * (at == np.argmax(has_bias))
        calibration = Calibration(weight * own.scale, bias)
        members.append(Member(settings, trial.candidate.ranks, share, calibration))
    return members


def _blend(judge: Judge, trials: list[Trial]) -> list[tuple[Trial, float]]:
    shares = choose_shares([trial.best.scores for trial in trials], judge.loss)
    order = np.argsort(-shares, kind="stable")
    blend = [(trials[at], float(shares[at])) for at in order if shares[at]]
    alone = leader(trials)
    is_as_good = alone.best.loss < _WORTH_A_SCORECARD * judge.loss(_mean_scores(blend))
    return [(alone, 1.0)] if is_as_good and alone.settings.max_depth == 1 else blend


def _mean_scores(blend: list[tuple[Trial, float]]) -> Floats:
    return np.asarray(sum(share * trial.best.scores for trial, share in blend))


def _slowed(settings: Settings, times: float) -> Settings:
    rate = float(f"{settings.learning_rate / times:.2g}")
    n_rounds = round(settings.n_rounds * settings.learning_rate / rate)
    return replace(settings, learning_rate=rate, n_rounds=n_rounds)


def _affordable_slowing(problem: Problem, trial: Trial, share: float) -> float:
    """Smaller steps over the same distance average out more of the random cuts."""
    best = trial.best
    by_work = share * _FINAL_SHARE * work_budget(problem) / max(best.work, 1.0)
    by_size = share * _MOST_NODES / max(best.n_nodes, 1.0)
    return max(min(by_work, by_size, MOST_ROUNDS / best.n_rounds, _MOST_SLOWING), 1)
