"""Run candidates on held-out rows and pick the best: fitted models, scores or predictions."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from certboost._adapters import Readout, index_labels, own_model, plain_labels, read_out
from certboost._adapters.wrappers import unwrap
from certboost._base.arrays import Bools, Floats, Ints
from certboost._base.errors import InputError, Refused, warn
from certboost._certificate.certificate import Certificate
from certboost._certificate.terms import Terms
from certboost._certify.freshness import check_freshness
from certboost._schema import as_labels, count_rows
from certboost._schema.cells import unmasked
from certboost._schema.labels import distinct_labels
from certboost._schema.spelling import listing, match

_CELLS_AT_ONCE = 2**17
_NO_OVERLAP = "No sign of training rows among these, beyond honest duplicates."
_UNCHANGED = "The model in use is this one, unchanged, and is not refitted afterwards."
_SCALED = "A margin here is the model's `margins(X, y)`, which lies in [-1, 1]."


@dataclass(frozen=True, eq=False)
class Winner:
    """The candidate with the lowest error bound, and what it said about the rows."""

    position: int
    name: str | None
    readout: Readout
    y: Ints
    model_hash: str | None = None
    checked: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = (_UNCHANGED,)

    @property
    def n_errors(self) -> int:
        return int(np.count_nonzero(self.readout.predicted != self.y))


def name_models(models: Any) -> list[tuple[str | None, Any]]:
    """One model, a list of them, or a mapping from names to models."""
    if isinstance(models, Mapping):
        named: list[tuple[str | None, Any]] = [(str(k), model) for k, model in models.items()]
    else:
        named = [(None, m) for m in (models if isinstance(models, list | tuple) else [models])]
    if not named:
        raise InputError("There are no models to certify. Pass one, or a list of them.")
    return named


def earlier_certificates(named: list[tuple[str | None, Any]]) -> list[Certificate]:
    held = (getattr(model, "certificate_", None) for _, model in named)
    return [certificate for certificate in held if isinstance(certificate, Certificate)]


def checked_labels(y: Any, X: Any) -> Any:
    labels, n_rows = as_labels(y), count_rows(X)
    if n_rows != len(labels):
        raise InputError(
            f"Found {n_rows:,} rows and {len(labels):,} labels. Give one for each row."
        )
    if n_rows == 0:
        raise InputError("There are no held-out rows to count. Give at least one.")
    return labels


def best_model(
    named: list[tuple[str | None, Any]], X: Any, labels: Any, terms: Terms, groups: Ints | None
) -> Winner:
    weights, theta = _row_weights(groups, len(labels)), _lowest_threshold(terms)

    def loss(run: Winner) -> float:
        low = run.readout.predicted != run.y
        if theta is not None and run.readout.sizes is not None:
            low |= run.readout.sizes <= theta
        return float(weights @ low)

    runs = (run_model(at, name, model, X, labels, terms) for at, (name, model) in enumerate(named))
    return min(runs, key=loss)


def best_scores(
    columns: "Columns", labels: Any, pos_label: Any, cutoff: Any, terms: Terms, groups: Ints | None
) -> Winner:
    columns = columns.as_numbers()
    classes, y = _two_classes(labels, pos_label)
    cut, theta = _checked_cutoff(columns, cutoff), _lowest_threshold(terms) or 0.0
    signs = (2.0 * y - 1)[:, None]
    position = columns.least(lambda block, rows: _above(block, cut) * signs[rows] <= theta, groups)
    ahead = _above(columns.values[:, position], cut)
    predicted = np.where(ahead == 0, -1, ahead > 0)
    lead = f"|score - {cut!r}|" if cut else "|score|"
    note = f"The certified rule predicts {classes[1]!r} for a score above {cut!r}."
    if np.any(ahead == 0):
        note += " A score on that cut-off counts as an error, and as a prediction of neither class."
    readout = Readout(classes, predicted, np.abs(ahead), np.abs(ahead), lead, (note,))
    fixed = "The cut-off was fixed without these rows."
    return Winner(position, columns.name(position), readout, y, assumptions=(fixed, _UNCHANGED))


def best_predictions(columns: "Columns", labels: Any, groups: Ints | None) -> Winner:
    try:
        position = columns.least(lambda block, rows: block != labels[rows, None], groups)
        predictions = as_labels(columns.values[:, position])
    except (InputError, TypeError) as error:
        raise InputError(
            "Each prediction must be a label, as text or a number, with none missing."
        ) from error
    found, which = distinct_labels(predictions)
    readout = Readout(plain_labels(found), which, open_classes=True)
    return Winner(position, columns.name(position), *_with_all_classes(readout, labels))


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

    def name(self, position: int) -> str | None:
        return self.names[position] if self.names else None

    def blocks(self) -> Iterator[tuple[Any, slice]]:
        """A few rows at a time, so that no work array is as large as the table."""
        step = _CELLS_AT_ONCE // self.values.shape[1] + 1
        for start in range(0, len(self.values), step):
            rows = slice(start, start + step)
            yield self.values[rows], rows

    def least(self, is_loss: Callable[[Any, slice], Bools], groups: Ints | None) -> int:
        """The first column with the least mean loss."""
        weights = _row_weights(groups, len(self.values))
        losses = np.zeros(self.values.shape[1])
        for block, rows in self.blocks():
            losses += weights[rows] @ is_loss(block, rows)
        return int(losses.argmin())


def run_model(
    position: int,
    name: str | None,
    model: Any,
    X: Any,
    labels: Any,
    terms: Terms,
    check: Callable[[Any, Any, Ints, tuple[Any, ...]], bool] = check_freshness,
) -> Winner:
    """One candidate's results. `check` raises on training rows, and says whether it could tell."""
    try:
        readout = read_out(model, X, with_leads=terms.needs_leads)
    except (InputError, Refused, MemoryError, Warning):
        raise
    except Exception as error:  # Each library has exceptions of its own.
        raise InputError(
            f"Model {name or position!r} could not predict these rows. Give them in the form that "
            f"it was trained on. It said: {error}"
        ) from error
    if len(readout.predicted) != len(labels):
        raise InputError(
            f"predict gave {len(readout.predicted):,} labels for {len(labels):,} rows."
        )
    transformers, final = unwrap(model)
    own = own_model(final)
    if own and plain_labels(own.schema.classes) == readout.classes:
        y = own.schema.encode_labels(labels)
    elif readout.open_classes:
        readout, y = _with_all_classes(readout, labels)
    else:
        y = _known_labels(labels, readout.classes)
    if terms.margin_thresholds is not None:
        margin = f"A margin here is {readout.lead}, negated where the prediction is wrong."
        readout = replace(readout, notes=(*readout.notes, _SCALED if own else margin))
    checked = (_NO_OVERLAP,) if check(model, X, y, readout.classes) else ()
    if own and not transformers:
        return Winner(position, name, readout, y, own.digest, checked, ())
    return Winner(position, name, readout, y, None, checked)


def _above(scores: Any, cut: float) -> Floats:
    """How far each score is above the cut-off. A 32-bit 0.3 is on 0.3, as it is for its user."""
    with np.errstate(over="ignore"):
        return np.where(scores == cut, 0.0, scores.astype(np.float64) - cut)


def _row_weights(groups: Ints | None, n_rows: int) -> Floats:
    return np.ones(n_rows) if groups is None else 1 / np.bincount(groups)[groups]


def _lowest_threshold(terms: Terms) -> float | None:
    """The threshold whose claim gives the error bound, if there are margin claims."""
    listed = terms.margin_thresholds
    return None if listed is None else 0.0 if isinstance(listed, str) else listed[0]


def _known_labels(labels: Any, classes: tuple[Any, ...]) -> Ints:
    y = index_labels(labels, classes)
    if np.any(y < 0):
        unknown = plain_labels(distinct_labels(labels[y < 0])[0])
        raise InputError(
            f"The model does not know the label {listing(unknown)}; its classes are "
            f"{listing(classes, 10)}. Give the labels as they were in training. To count a new "
            "class as errors, pass the model's predictions to certify_predictions."
        )
    return y


def _with_all_classes(readout: Readout, labels: Any) -> tuple[Readout, Ints]:
    """Where no model lists the classes, they are all that were predicted or observed."""
    observed = plain_labels(distinct_labels(labels)[0])
    classes = list(dict.fromkeys(observed + readout.classes))
    if len({isinstance(label, str) for label in classes}) > 1 or not all(
        isinstance(label, str | Real) and label == label for label in classes
    ):
        raise InputError(
            f"The predictions ({listing(readout.classes)}) and the labels ({listing(observed)}) "
            "are of different kinds. Give both as text, or both as numbers."
        )
    if any(isinstance(label, float) and label % 1 for label in classes[len(observed) :]):
        raise InputError("The predictions look like scores. Pass them to certify_scores.")
    if len(observed) > 1 and len(classes) == len(observed) + len(readout.classes):
        raise InputError(
            f"No prediction ({listing(readout.classes)}) is among the labels "
            f"({listing(observed)}). Spell both alike."
        )
    classes.sort()
    predicted = index_labels(np.array(readout.classes, object), classes)[readout.predicted]
    widened = replace(readout, classes=tuple(classes), predicted=predicted)
    return widened, index_labels(labels, classes)


def _two_classes(labels: Any, pos_label: Any) -> tuple[tuple[Any, Any], Ints]:
    """The negative and the positive class, and each row's position among them."""
    found = plain_labels(distinct_labels(labels)[0])
    if len(found) > 2:
        raise InputError(
            f"One score decides between two classes, and the labels have {len(found):,}: "
            f"{listing(found)}. Pass the predicted labels to certify_predictions."
        )
    if pos_label is None:
        if not (set(found) <= {0, 1} or set(found) <= {-1, 1}):
            raise InputError(
                f"The labels are {listing(found)}. Say with pos_label (--pos-label) which class a "
                "high score stands for."
            )
        pos_label = True if labels.dtype == bool else 1
    (positive,) = plain_labels([pos_label])
    if not isinstance(positive, str | int | float):
        raise InputError(f"pos_label must be one label; got {pos_label!r}.")
    others = [label for label in found if label != positive]
    misspelt = positive not in found and match([positive], found) != [-1]
    if len(others) > 1 or misspelt or isinstance(positive, str) != isinstance(found[0], str):
        raise InputError(f"pos_label is {positive!r}, but the labels are {listing(found)}.")
    classes = (others[0] if others else f"not {positive}", positive)
    return classes, index_labels(labels, classes)


def _checked_cutoff(columns: Columns, cutoff: Any) -> float:
    lowest, highest = columns.values.min(axis=0), columns.values.max(axis=0)
    if not (finite := np.isfinite(lowest) & np.isfinite(highest)).all():
        position = int(finite.argmin())
        raise InputError(
            f"Candidate {columns.name(position) or position!r} has a missing or infinite score. "
            "Give every row a finite score: leaving rows out would bias the bound."
        )
    like_probabilities = (lowest >= 0) & (highest <= 1)
    if cutoff is None and like_probabilities.all():
        raise InputError(
            "The scores all lie in [0, 1], so the default cut-off of 0 is unlikely to be meant. "
            "State it: cutoff=0.5 (--cutoff 0.5) for probabilities."
        )
    if cutoff is not None and not (isinstance(cutoff, Real) and math.isfinite(cutoff)):
        raise InputError(f"cutoff must be one finite number; got {cutoff!r}.")
    if cutoff is None and like_probabilities.any():
        _warn("Some candidates' scores all lie in [0, 1], but every candidate is cut at 0.")
    elif all(((block == 0) | (block == 1)).all() for block, _ in columns.blocks()):
        _warn("The scores are all 0 or 1. If they are labels, use certify_predictions.")
    return 0.0 if cutoff is None else float(cutoff)


def _warn(message: str) -> None:
    warn(message)
