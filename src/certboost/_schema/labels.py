"""Labels: checked once, and given back as they came."""

import sys
import warnings
from numbers import Real
from typing import Any

import numpy as np

from certboost._base.arrays import Ints
from certboost._base.errors import CertboostWarning, InputError
from certboost._base.limits import MAX_CLASSES, check_limit
from certboost._schema.cells import is_missing, unmasked
from certboost._schema.rows import is_sparse
from certboost._schema.spelling import listing, quote


def as_labels(y: Any) -> Any:
    """`y` as a 1-D array of numbers, booleans or text, with no label missing."""
    if y is None:
        raise InputError("This requires y to be passed, but the target y is None.")
    if is_sparse(y):
        raise InputError("y is a sparse matrix. Pass one label for each row, as a 1d array.")
    # NumPy would turn the None or NaN in a list of words into a word.
    labels = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(unmasked(y))
    if labels.ndim == 2 and labels.shape[1] == 1:
        exceptions = sys.modules.get("sklearn.exceptions")
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Pass y.ravel() instead.",
            getattr(exceptions, "DataConversionWarning", CertboostWarning),
            stacklevel=3,
        )
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise InputError(f"y should be a 1d array of labels, but its shape is {labels.shape}.")
    if labels.dtype.kind in "OT":
        labels = _from_objects(labels.astype(object, copy=False), isinstance(y, list | tuple))
    if labels.dtype.kind == "c":
        raise InputError("Complex data not supported. Labels are text, integers or booleans.")
    if labels.dtype.kind not in "biufUO":
        raise InputError(f"Unknown label type: {labels.dtype}. Use text, integers or booleans.")
    if labels.dtype.kind == "f":
        _refuse_missing(np.isnan(labels))
        if np.isinf(labels).any():
            raise InputError("y contains infinity, which is not a class. Correct those labels.")
    return labels


def distinct_labels(labels: Any) -> tuple[Any, Ints]:
    """As `np.unique` with `return_inverse`, which is slow on objects."""
    if labels.dtype != object:
        found = np.unique(labels)
        return found, np.searchsorted(found, labels)
    values = labels.tolist()
    place = {value: index for index, value in enumerate(sorted(set(values)))}
    which = np.fromiter(map(place.__getitem__, values), np.intp, len(values))
    return np.array([str(value) for value in place], dtype=object), which


def learn_classes(labels: Any, target: str | None) -> Any:
    classes = distinct_labels(labels)[0] if labels.dtype == object else np.unique(labels)
    name = f"The target {quote(target)}" if target else "The target"
    if len(classes) == 1:
        raise InputError(
            f"{name} has only one class in the training rows, {quote(classes.tolist()[0])}. "
            "A classifier needs rows of at least two classes."
        )
    if classes.dtype.kind == "f" and len(classes) > 2 and (classes % 1 != 0).any():
        raise InputError(continuous_target(name, classes))
    remedy = "Check that the target is the right column, or merge rare classes."
    check_limit(len(classes), MAX_CLASSES, "classes", remedy)
    return classes


def continuous_target(name: str, values: Any) -> str:
    return (
        f"{name} looks continuous: it has {len(values):,} different numbers, such as "
        f"{listing(values[:3].tolist())}. certboost predicts classes, so cut it into ranges or "
        "choose another column."
    )


def _from_objects(labels: Any, from_list: bool) -> Any:
    values = labels.tolist()
    types = set(map(type, values))
    if types and all(issubclass(found, str) for found in types):
        return labels.astype(str) if from_list else labels
    if not all(issubclass(found, Real | np.bool_) for found in types):
        _refuse_missing(np.array([is_missing(value) for value in values]))
    elif (numbers := np.array(values)).dtype != object:
        return numbers
    names = " and ".join(sorted(found.__name__ for found in types))
    raise InputError(f"Unknown label type: {names}. Make all labels text, integers or booleans.")


def _refuse_missing(missing: Any) -> None:
    if missing.any():
        raise InputError(
            f"y has no label (NaN, None or masked) in {missing.sum():,} of {len(missing):,} "
            f"rows, first in row {missing.argmax()} (counted from 0). Label those rows, or leave "
            "them out."
        )
