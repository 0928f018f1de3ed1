"""Count the errors of a batch, and know a batch that comes again."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import bdtrc

from certboost._adapters import plain_labels
from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError, warn
from certboost._certificate.claim import Label
from certboost._schema import as_labels
from certboost._schema.fingerprints import digest, open_rows, row_hashes
from certboost._schema.labels import distinct_labels
from certboost._schema.spelling import as_number, listing, match, quote
from certboost._storage.monitor_state import Batch

# A batch with fewer different rows than this can come again by chance.
_DISTINCTIVE = 20
# A fresh batch has a given row exactly once with a chance of about 1/e at most.
_N_MARKS = 32
# Marks that are found beyond these chances give a refusal, and a warning.
_SURE, _LIKELY = 1e-8, 1e-6
# Added to the rows that have a copy, so that a small batch does not make copies seem impossible.
_UNSEEN_COPIES = 10
_ALIKE = " If they are new rows that look the same, name the batch (--batch)."


@dataclass(frozen=True, eq=False)
class Answers:
    """Each row's label and prediction, as places in `classes`."""

    classes: tuple[Any, ...]
    y: Ints
    predicted: Ints

    def count(self, label: Label | None) -> tuple[int, int]:
        """The errors and the rows: all, or those of the class `label`."""
        wrong = self.y != self.predicted
        if label is not None:
            wrong = wrong[self.y == match([label], self.classes)[0]]
        return int(np.count_nonzero(wrong)), len(wrong)


def read_answers(y: Any, predictions: Any, known: tuple[Any, ...] = ()) -> Answers:
    """An alarm is for good, so labels that are merely spelt otherwise must not pass for errors.

    `known` holds the model's classes, if it is one of ours.
    """
    labels = as_labels(y)
    try:
        guesses = as_labels(predictions)
    except InputError as error:
        raise InputError("Each prediction must be one label, with none missing.") from error
    if len(labels) != len(guesses):
        raise InputError(
            f"Found {len(labels):,} labels and {len(guesses):,} predictions. Give one of each for "
            "each row."
        )
    if not len(labels):
        raise InputError("The batch has no rows. Give at least one.")
    classes = list(known)
    predicted = _place(guesses, classes, merge=bool(known))
    n_predictable = len(classes)
    places = _place(labels, classes, merge=bool(known))
    _check_classes(classes[:n_predictable], classes[n_predictable:], places, known)
    return Answers(tuple(classes), places, predicted)


def _place(labels: Any, classes: list[Any], *, merge: bool) -> Ints:
    """Each label's place in `classes`, which gains those that it lacks.

    Two spellings can share a class only if `merge`: unless a model says so, a and A are two.
    """
    found, which = distinct_labels(labels)
    values = plain_labels(found)
    places = match(values, classes)
    shared = set() if merge else {place for place, n in Counter(places).items() if n > 1}
    for at, (value, place) in enumerate(zip(values, places, strict=True)):
        if place < 0 or (place in shared and classes[place] != value):
            places[at] = len(classes)
            classes.append(value)
    return np.array(places, np.intp)[which]


def _check_classes(guessed: list[Any], others: list[Any], y: Ints, known: tuple[Any, ...]) -> None:
    """`others` are the labels that are not among the predictions, nor the `known` classes."""
    if known and len(guessed) > len(known):
        raise InputError(
            f"The model never predicts {listing(guessed[len(known) :])}; its classes are "
            f"{listing(known, 10)}. Pass what its predict gives."
        )
    never_true = np.setdiff1d(np.arange(len(known), len(guessed)), y)
    if any(isinstance(guessed[at], float) and guessed[at] % 1 for at in never_true):
        raise InputError("The predictions look like scores. Pass the predicted labels.")
    if y.min() >= len(guessed):
        kinds = {isinstance(v, str) and as_number(v) is None for v in guessed + others}
        if known or len(kinds) > 1 or len(others) > 1:
            raise InputError(
                f"No label ({listing(others)}) is among the "
                f"{'classes of the model' if known else 'predictions'} ({listing(guessed)}). "
                "Spell both alike."
            )
    if known and others:
        warn(
            f"The model does not know the label {listing(others)}, which "
            f"{np.count_nonzero(y >= len(known)):,} of the rows have. They count as errors."
        )


@dataclass(frozen=True, eq=False)
class Identity:
    """What a batch is known by: its name, and its features if they were given.

    `singles` and `copied` hold the 32-bit hashes of the rows that occur once, and more often.
    `recurring` is about the chance that a fresh row equals one of these. `distinctive` says that
    chance cannot give all these rows again.
    """

    name: str | None
    digest: str | None
    singles: Ints
    copied: Ints
    recurring: float
    distinctive: bool

    @classmethod
    def of(cls, name: Any, X: Any, n_rows: int, times: Floats | None = None) -> "Identity":
        """`times` tell apart rows whose features recur, as a timetable's do."""
        name = None if name is None else str(name)
        if X is None:
            return cls(name, None, np.zeros(0, np.uint32), np.zeros(0, np.uint32), 1.0, False)
        hashes = _hash_features(X, np.zeros(n_rows, np.int8))
        distinct, copies = np.unique(hashes, return_counts=True)
        distinctive = len(distinct) >= _DISTINCTIVE
        if times is not None:
            distinct, copies = np.unique(_hash_features(X, times), return_counts=True)
        short = (distinct >> np.uint64(32)).astype(np.uint32)
        singles, copied = short[copies == 1], short[copies > 1]
        recurring = min((n_rows - len(singles) + _UNSEEN_COPIES) / n_rows, 1.0)
        # Where few rows differ, only their order tells one batch from another.
        whole = digest(np.sort(hashes) if distinctive else hashes)
        return cls(name, whole, singles, copied, recurring, distinctive)

    @property
    def marks(self) -> bytes:
        enough = len(self.singles) >= _N_MARKS
        return self.singles[:_N_MARKS].astype("<u4").tobytes() if enough else b""

    def check_is_new(self, batches: tuple[Batch, ...]) -> None:
        """A batch that counts twice could raise a false alarm."""
        by_features = self.digest is not None and (self.distinctive or self.name is None)
        for number, batch in enumerate(batches, 1):
            if self.name is not None and batch.name == self.name:
                raise _repeated(f"A batch named {quote(self.name)} was", number, None)
            if by_features and batch.digest == self.digest:
                remedy = "" if self.distinctive else _ALIKE
                raise _repeated("These rows were", number, batch.name, remedy)
        if len(self.singles) >= _N_MARKS:
            self._check_overlap(batches)

    def _check_overlap(self, batches: tuple[Batch, ...]) -> None:
        """Refuse an earlier batch that is here whole. A part may be look-alikes, so that warns."""
        numbers = [k for k, batch in enumerate(batches, 1) if len(batch.marks) == 4 * _N_MARKS]
        marks = np.frombuffer(b"".join(batches[k - 1].marks for k in numbers), "<u4")
        n_single, n_copied = (
            np.isin(marks, hashes).reshape(-1, _N_MARKS).sum(axis=1)
            for hashes in (self.singles, self.copied)
        )
        n_found = np.minimum(n_single + n_copied, _N_MARKS)
        chance = bdtrc(n_found - 1, _N_MARKS, self.recurring)
        whole = (n_single == _N_MARKS) | ((chance < _SURE) & (n_found == _N_MARKS))
        if whole.any():
            number, remedy = numbers[whole.argmax()], " Give only the rows that are new."
            raise _repeated("Some of these rows were", number, batches[number - 1].name, remedy)
        if len(mostly := np.flatnonzero((chance < _LIKELY) & (2 * n_found >= _N_MARKS))):
            warn(
                f"Many of the rows of batch {numbers[mostly[-1]]:,} seem to be here again. If they "
                "are the same rows, they now count twice, and an alarm may be false: give each "
                "row in one batch only."
            )


def _hash_features(X: Any, tags: Any) -> Ints:
    source, n_rows = open_rows(X), len(tags)
    if source is not None and source.shape[0] != n_rows:
        raise InputError(
            f"Found {source.shape[0]:,} rows in X and {n_rows:,} labels. Give one for each row."
        )
    hashes = None if source is None else row_hashes(source, tags)
    if hashes is None:
        raise InputError(
            "X cannot be read as a table of text, numbers and dates, so the batch could not be "
            "known again. Pass its rows' IDs as X, or leave X out and name the batch."
        )
    return hashes


def _repeated(subject: str, number: int, name: str | None, remedy: str = "") -> InputError:
    earlier = f"batch {number:,}" + ("" if name is None else f", {quote(name)}")
    return InputError(f"{subject} already counted, as {earlier}. The state is unchanged.{remedy}")
