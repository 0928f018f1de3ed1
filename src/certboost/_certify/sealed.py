"""Candidates that certboost trains itself, on one side of a split."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from certboost._adapters import own_model, read_out
from certboost._adapters.rankings import Cut
from certboost._base.arrays import Ints
from certboost._base.errors import Refused
from certboost._certificate.claims.slices import largest_slices
from certboost._certificate.conditions import Conditions
from certboost._certificate.cutoffs import cutoffs_from
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.tally import Tally
from certboost._certificate.terms import Terms
from certboost._certify import thresholds
from certboost._certify.candidate import Candidate, Observed, positive_among
from certboost._certify.models import gaps_of, run_model, to_draw
from certboost._certify.rows import Rows
from certboost._sampling.latest import split_by_time
from certboost._sampling.split import Split, draw_splits, number_groups
from certboost._schema.labels import distinct_labels

_SEALED_FIRST = (
    "No feature, setting or preprocessing step was chosen or fitted on these rows before this call."
)
_UNCHANGED = "The model is used as it was certified: not refitted, and with no other cut-off."


@dataclass(frozen=True, eq=False)
class Trained(Candidate):
    """A model that was built from `n_trained` rows, for the `n_held` that were sealed from it.

    `fixed` holds the fields of `Outcomes` that its training rows gave. `cut` is a threshold for
    costs, which took no held-out row to choose.
    """

    model: Any
    n_held: int
    n_trained: int
    fixed: dict[str, Any] = field(default_factory=dict)
    cut: Cut | None = None

    def observe(self, terms: Terms, design: Design, rows: Rows) -> Observed:
        outcomes, conditions = run_model(self.model, terms, rows, strict=False)
        if self.cut is not None:
            scores = _ranked(self.model, terms, rows, self.cut.positive).scores
            flagged = replace(outcomes, scores=scores, positive=self.cut.positive)
            outcomes = replace(
                outcomes, predicted=flagged.flagged_from(self.cut.threshold).predicted
            )
        assumed = [_SEALED_FIRST, *[_UNCHANGED] * (own_model(self.model) is None)]
        conditions = conditions.adding(checked=self._describe(terms, design), assumed=assumed)
        outcomes, drawn = replace(outcomes, **self.fixed), partial(to_draw, self.model, rows)
        return Observed(outcomes, conditions, model=self.model, scores=drawn)

    def final_cut(self, tally: Tally) -> Cut | None:
        return self.cut if tally.threshold is None else Cut(tally.positive, tally.threshold)

    def deployed(self, conditions: Conditions, tally: Tally) -> Conditions:
        own, cut = own_model(self.model), self.final_cut(tally)
        if cut is not None:
            label, least = tally.classes[cut.positive], cut.threshold
            if own:
                own = own.with_threshold(least, label)
                least = own.threshold.probability if own.threshold else least
            measure = "probability" if own or hasattr(self.model, "predict_proba") else "score"
            paid = f"The choice among {len(tally.thresholds)} thresholds is paid for."
            how = paid if tally.thresholds else "The training rows gave it, for the costs."
            rule = f"The model predicts {label!r} from a {measure} of about {least:.4g} upwards."
            conditions = conditions.adding(notes=[f"{rule} {how}"])
        return replace(conditions, model_hash=own.digest if own else None)

    def _describe(self, terms: Terms, design: Design) -> list[str]:
        whole = ", in whole groups" * design.grouped
        how = f"at random{whole} (seed {design.seed}), before anything was learned"
        if design.method == "folds":
            sealed = f"The rows were dealt into {terms.n_models} folds {how}."
            sealed += f" This fold has {self.n_held:,}."
        elif design.method == "time":
            sealed = (
                f"The latest {self.n_held:,} of {self.n_held + self.n_trained:,} rows were sealed"
            )
            sealed += f"{whole}, by their times alone, before anything was learned."
        else:
            sealed = f"{self.n_held:,} of {self.n_held + self.n_trained:,} rows were sealed {how}."
        built = f"The model was built from the other {self.n_trained:,} alone, and never refitted."
        return [sealed, built]


@dataclass(frozen=True, eq=False)
class Learner:
    """`train(rows)` fits a new model. A `calibrated` one's scores are half the true log-odds."""

    train: Callable[[Ints], Any]
    calibrated: bool = False


@dataclass(frozen=True, eq=False)
class Fold(Candidate):
    """One split of `rows`, trained when it is first observed.

    For a recount, `tried` gives the thresholds that the first count chose among, and `cut` any
    that costs gave to another library's model.
    """

    learner: Learner
    rows: Rows
    split: Split
    terms: Terms
    design: Design
    tried: tuple[float, ...] | None = None
    cut: Cut | None = None

    def check(self, terms: Terms, design: Design, header: Any) -> None:
        labels = self.rows.labels[self.split.training]
        classes, y = distinct_labels(labels)
        if self.tried is None and len(classes) > 1:
            share = float(np.mean(y == positive_among(tuple(classes.tolist()), terms)))
            n = len(self.split.held_out)
            expected = {"recall": share * n, "specificity": (1 - share) * n, "precision": n}
            thresholds.check_enough_rows(terms, design, expected)

    def observe(self, terms: Terms, design: Design, rows: Rows) -> Observed:
        sealed = rows.take(self.split.held_out)
        return replace(self.trained.observe(terms, design, sealed), sealed=sealed)

    def deployed(self, conditions: Conditions, tally: Tally) -> Conditions:
        return self.trained.deployed(conditions, tally)

    @cached_property
    def trained(self) -> Trained:
        terms, rows, held = self.terms, self.rows, self.split.held_out
        model, fixed, cut = self.learner.train(self.split.training), {}, self.cut
        # The held-out rows may supply ranks and sizes only where they are independent.
        n_units = len(held) if rows.groups is None else len(np.unique(rows.groups[held]))
        if rows.groups is not None and terms.max_answer_error is not None:
            readout = read_out(model, self._training.X, with_leads=True)
            leads = np.asarray(readout.leads)
            fixed["cutoffs"] = cutoffs_from(leads, gaps_of(model, readout), n_units)
        if rows.groups is not None and rows.slices is not None:
            fixed["listed_slices"] = largest_slices(rows.slices[self.split.training])
        if self.tried is not None:
            fixed["thresholds"] = self.tried
        elif terms.targets:
            training = self._unbiased(model, None)
            thresholds.check_within_reach(terms, self.design, training, len(held))
            fixed["thresholds"] = thresholds.threshold_grid(np.asarray(training.scores), n_units)
        elif terms.costs and len(classes := tuple(model.classes_.tolist())) == 2:
            training = self._unbiased(model, _costly(terms, classes))
            by_count = not self.learner.calibrated
            choose = (
                thresholds.cheapest_by_count if by_count else thresholds.cheapest_by_probability
            )
            cut = Cut(training.positive, choose(terms, training))
        return Trained(model, len(held), len(self.split.training), fixed, cut)

    @cached_property
    def _training(self) -> Rows:
        return self.rows.take(self.split.training)

    def _unbiased(self, model: Any, positive: int | None) -> Outcomes:
        """The training rows, each scored where possible by a model that has not seen it."""
        training, terms = self._training, self.terms
        seen = _ranked(model, terms, training, positive)
        if self.learner.calibrated:
            return seen
        scores, groups = np.array(seen.scores), number_groups(training.groups, len(training))
        try:
            if training.times is not None:  # Only the latest can be scored by a model of the past.
                split = split_by_time(training.times, groups, self.design.holdout)
                inner = self.learner.train(self.split.training[split.training])
                return _ranked(inner, terms, training.take(split.held_out), seen.positive)
            for split in draw_splits("folds", len(training), groups, 0, self.design.seed or 0):
                inner = self.learner.train(self.split.training[split.training])
                rows = training.take(split.held_out)
                scores[split.held_out] = _ranked(inner, terms, rows, seen.positive).scores
        except (ValueError, Refused):  # A class is too rare, or the times allow no cut.
            return seen
        return replace(seen, scores=scores)


def _costly(terms: Terms, classes: tuple[Any, ...]) -> int:
    """The class that a threshold for costs flags: the positive one, or else the dearer."""
    if terms.pos_label is None and set(classes) not in ({0, 1}, {-1, 1}):
        return int(np.argmax([dict(terms.costs).get(label, 1.0) for label in classes]))
    return positive_among(classes, terms)


def _ranked(model: Any, terms: Terms, rows: Rows, positive: int | None) -> Outcomes:
    """The rows' outcomes with their scores towards class `positive`, or that of the terms."""
    label = terms.pos_label if positive is None else model.classes_.tolist()[positive]
    ranking = Terms(metrics=("auc", "recall"), pos_label=label, max_weight=terms.max_weight)
    return run_model(model, ranking, rows, strict=False)[0]
