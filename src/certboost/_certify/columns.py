"""Columns of scores or of predicted labels as candidates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from certboost._adapters import Readout, plain_labels
from certboost._adapters.rankings import checked_probabilities
from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError, warn
from certboost._certificate.claims import needs_of
from certboost._certificate.conditions import Conditions
from certboost._certificate.cutoffs import written_gaps
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.tally import Tally
from certboost._certificate.terms import Terms
from certboost._certify.candidate import UNCHANGED, Candidate, Observed, positive_among
from certboost._certify.labels import known_labels, two_classes, with_all_classes
from certboost._certify.rows import Rows, check_length
from certboost._model.margins import leads, predicted_classes
from certboost._schema import as_labels
from certboost._schema.cells import is_missing, unmasked
from certboost._schema.labels import distinct_labels
from certboost._schema.spelling import listing

_TIES = "counts as an error, and against every other claim, so it may be decided either way."


@dataclass(frozen=True, eq=False)
class Columns:
    """A row for each held-out row and a column for each candidate."""

    values: Any
    names: tuple[str, ...] | None = None

    @classmethod
    def of(cls, table: Any, what: str) -> "Columns":
        if isinstance(table, Columns):
            return table
        try:
            values = np.asarray(unmasked(table))
        except ValueError:
            raise InputError(f"The rows of {what} differ in length.") from None
        values = values[:, None] if values.ndim == 1 else values
        if values.ndim != 2 or not values.shape[1]:
            raise InputError(
                f"{what} has shape {values.shape}. Give one value for each row, or a table with a "
                "column for each candidate."
            )
        names = tuple(map(str, table.columns)) if hasattr(table, "columns") else None
        return cls(values, names)

    def as_numbers(self) -> "Columns":
        if self.values.dtype.kind in "biuf":
            return self
        try:
            return replace(self, values=self.values.astype(object).astype(np.float64))
        except (TypeError, ValueError):
            raise InputError(
                "The scores must be numbers, with none missing. Labels go to certify_predictions."
            ) from None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def name(self, position: int) -> str | None:
        return self.names[position] if self.names else None


@dataclass(frozen=True, eq=False)
class ScoreColumn(Candidate):
    """The rule "predict the second of `classes` for a score above `cutoff`"."""

    scores: Any
    name: str | None
    cutoff: float
    classes: tuple[Any, Any]
    y: Ints

    def observe(self, terms: Terms, design: Design, rows: Rows) -> Observed:
        scores, cut, needs = np.ascontiguousarray(self.scores), self.cutoff, needs_of(terms)
        with np.errstate(over="ignore"):  # A 32-bit 0.3 is on 0.3, as it is for its user.
            ahead = np.where(scores == cut, 0.0, scores.astype(np.float64) - cut)
        predicted, extras = (ahead > 0).astype(np.intp) - (ahead == 0), rows.context(terms)
        if "margins" in needs:
            extras["margins"] = np.where(self.y == 1, ahead, -ahead)
        if "leads" in needs:
            within = bool(scores.min() >= 0 and scores.max() <= 1)
            gaps = written_gaps(scores, np.abs(ahead), of_probabilities=within)
            extras |= {"leads": np.abs(ahead), "gaps": gaps}
        if "scores" in needs:
            extras["scores"] = scores.astype(np.float64)
        if "probabilities" in needs:
            both = np.column_stack([1.0 - scores, scores])
            extras["probabilities"] = checked_probabilities(both, 2, "For 'brier', the scores")
        positive = positive_among(self.classes, replace(terms, pos_label=self.classes[1]))
        extras |= {"y": self.y, "predicted": predicted, "positive": positive}
        note = f"The certified rule predicts {self.classes[1]!r} for a score above {cut!r}."
        conditions = Conditions(
            name=self.name,
            lead=f"|score - {cut!r}|" if cut else "|score|",
            notes=(note + f" A score on that cut-off {_TIES}" * bool(np.any(ahead == 0)),),
            assumed=("The cut-off was fixed without these rows.", UNCHANGED),
        )
        outcomes = Outcomes(classes=self.classes, **extras)
        drawn = partial(self.scores.astype, np.float64)
        return Observed(outcomes, conditions, written=scores, scores=drawn)


@dataclass(frozen=True, eq=False)
class ClassScores(Candidate):
    """The rule "predict the class with the highest score", from a column for each of `classes`."""

    scores: Any
    classes: tuple[Any, ...]

    def observe(self, terms: Terms, design: Design, rows: Rows) -> Observed:
        scores, needs = self.scores.astype(np.float64), needs_of(terms)
        y, ahead = known_labels(rows.labels, self.classes), leads(scores)
        predicted = np.where(ahead == 0, -1, predicted_classes(scores))
        positive, extras = positive_among(self.classes, terms), rows.context(terms)
        if "margins" in needs:
            extras["margins"] = np.where(predicted == y, ahead, -ahead)
        if "leads" in needs:
            # A lead is the difference of two scores, and either may have been rounded.
            within = bool(scores.min() >= 0 and scores.max() <= 1)
            two = np.sort(self.scores, axis=1)[:, -2:].T
            gaps = [written_gaps(column, ahead, of_probabilities=within) for column in two]
            extras |= {"leads": ahead, "gaps": 3 * np.minimum(*gaps)}
        if "scores" in needs:
            extras["scores"] = scores[:, positive] - scores[:, 1 - positive]
        if "probabilities" in needs:
            what = "For 'brier', the scores"
            extras["probabilities"] = checked_probabilities(scores, len(self.classes), what)
        note = "The certified rule predicts the class with the highest score."
        conditions = Conditions(
            lead="the highest score less the next",
            notes=(note + f" A tie {_TIES}" * bool(np.any(ahead == 0)),),
            assumed=(UNCHANGED,),
        )
        extras |= {"y": y, "predicted": predicted, "positive": positive}
        outcomes = Outcomes(classes=self.classes, **extras)
        return Observed(outcomes, conditions, written=scores, scores=lambda: np.diff(scores)[:, 0])


@dataclass(frozen=True, eq=False)
class PredictionColumn(Candidate):
    """A column that holds no proper labels loses to one that does, and is bad input if it wins."""

    predictions: Any
    name: str | None
    labels: Any

    def check(self, terms: Terms, design: Design, header: Any) -> None:
        if needs_of(terms) & {"leads", "margins", "scores", "probabilities"}:
            raise InputError(
                "Predicted labels have no margins or scores, which margin_thresholds, "
                "max_answer_error, 'auc' and 'brier' need. Pass the model to certify, or its "
                "scores to certify_scores."
            )

    def observe(self, terms: Terms, design: Design, rows: Rows) -> Observed:
        try:
            readout, y = self._match()
        except InputError:
            if terms.n_models == 1:
                raise
            found, y = distinct_labels(rows.labels)
            right = np.fromiter(map(_is_same, self.predictions, rows.labels), bool, len(y))
            readout = Readout(plain_labels(found), np.where(right, y, -1))
        outcomes = Outcomes(
            classes=readout.classes,
            y=y,
            predicted=readout.predicted,
            open_classes=True,
            positive=positive_among(readout.classes, terms),
            **rows.context(terms),
        )
        return Observed(outcomes, Conditions(name=self.name, assumed=(UNCHANGED,)))

    def deployed(self, conditions: Conditions, tally: Tally) -> Conditions:
        self._match()
        return conditions

    def _match(self) -> tuple[Readout, Ints]:
        try:
            found, which = distinct_labels(as_labels(self.predictions))
        except (InputError, TypeError) as error:
            raise InputError(
                "Each prediction must be a label, as text or a number, with none missing."
            ) from error
        return with_all_classes(Readout(plain_labels(found), which), self.labels)


def _is_same(prediction: Any, label: Any) -> bool:
    return not is_missing(prediction) and bool(prediction == label)


def score_candidates(
    scores: Any, labels: Any, terms: Terms, cutoff: Any, classes: Sequence[Any] | None = None
) -> list[Candidate]:
    columns = Columns.of(scores, "scores").as_numbers()
    _check_rows(columns, labels)
    if classes is not None:
        return [_class_scores(columns, classes, cutoff)]
    pair, y = two_classes(labels, terms.pos_label)
    cut = _checked_cutoff(columns, cutoff)
    return [
        ScoreColumn(columns.values[:, j], columns.name(j), cut, pair, y)
        for j in range(columns.width)
    ]


def prediction_candidates(predictions: Any, labels: Any) -> list[Candidate]:
    columns = Columns.of(predictions, "predictions")
    _check_rows(columns, labels)
    return [
        PredictionColumn(columns.values[:, j], columns.name(j), labels)
        for j in range(columns.width)
    ]


def only_reference(candidates: Sequence[Candidate]) -> Candidate:
    if len(candidates) != 1:
        raise InputError(f"against must be one reference, and it has {len(candidates):,} columns.")
    return candidates[0]


def copies_of(labels: Any, columns: Columns) -> list[str]:
    """The names of the columns that are the labels over again, in whatever spelling."""
    found, y = distinct_labels(labels)
    first = np.unique(y, return_index=True)[1]
    if len(found) < 2 or columns.names is None or len(columns) != len(y):
        return []
    return [
        name
        for name, column in zip(columns.names, columns.values.T, strict=True)
        if len(set(column[first].tolist())) == len(found)
        and np.array_equal(column[:100], column[first][y[:100]])
        and np.array_equal(column, column[first][y])
    ]


def named_for(classes: Sequence[Any], names: Sequence[str]) -> list[str] | None:
    """Each class's column, if just one prefix, such as "p_", names them all."""
    first = str(classes[0])
    prefixes = (name.removesuffix(first) for name in names if name.endswith(first))
    found = ([f"{prefix}{label}" for label in classes] for prefix in prefixes)
    whole = [columns for columns in found if set(columns) <= set(names)]
    return whole[0] if len(whole) == 1 else None


def _check_rows(columns: Columns, labels: Any) -> None:
    check_length(len(columns), len(labels))
    if not len(labels):
        raise InputError("There are no held-out rows to count. Give at least one.")


def _class_scores(columns: Columns, classes: Sequence[Any], cutoff: Any) -> ClassScores:
    listed = plain_labels(classes) if np.ndim(classes) == 1 else ()
    if not 2 <= len(set(listed)) == len(listed) == columns.width:
        raise InputError(
            f"classes (--classes) must name the class of each of the {columns.width:,} columns of "
            f"scores, in order, and each class once; got {classes!r}."
        )
    if columns.names and (named := named_for(listed, columns.names)) and named != [*columns.names]:
        raise InputError(
            f"The columns {listing(columns.names)} are named for the classes, but in another order "
            f"than classes (--classes), {listing(listed)}. Give both in one order."
        )
    if cutoff is not None:
        raise InputError(
            "With a column for each class, the highest score decides. For another cut-off, pass "
            "the positive class's column alone."
        )
    _finite_range(columns)
    return ClassScores(columns.values, listed)


def _finite_range(columns: Columns) -> tuple[Floats, Floats]:
    lowest, highest = columns.values.min(axis=0), columns.values.max(axis=0)
    if not (finite := np.isfinite(lowest) & np.isfinite(highest)).all():
        position = int(finite.argmin())
        raise InputError(
            f"Candidate {columns.name(position) or position!r} has a missing or infinite score. "
            "Give every row a finite score: leaving rows out would bias the bound."
        )
    return lowest, highest


def _checked_cutoff(columns: Columns, cutoff: Any) -> float:
    lowest, highest = _finite_range(columns)
    like_probabilities = (lowest >= 0) & (highest <= 1)
    if cutoff is None and like_probabilities.all():
        raise InputError(
            "The scores all lie in [0, 1], so the default cut-off of 0 is unlikely to be meant. "
            "State it: cutoff=0.5 (--cutoff 0.5) for probabilities."
        )
    if cutoff is not None and not (isinstance(cutoff, Real) and math.isfinite(cutoff)):
        raise InputError(f"cutoff must be one finite number; got {cutoff!r}.")
    if cutoff is None and like_probabilities.any():
        warn("Some candidates' scores all lie in [0, 1], but every candidate is cut at 0.")
    elif like_probabilities.all() and all(np.isin(c, (0, 1)).all() for c in columns.values.T):
        warn("The scores are all 0 or 1. If they are labels, use certify_predictions.")
    return 0.0 if cutoff is None else float(cutoff)
