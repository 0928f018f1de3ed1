"""Match the true labels with a candidate's classes."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from certboost._adapters import Readout, index_labels, plain_labels
from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._certify.candidate import has_default_positive
from certboost._schema.labels import distinct_labels
from certboost._schema.spelling import listing, match


def known_labels(labels: Any, classes: tuple[Any, ...]) -> Ints:
    y = index_labels(labels, classes)
    if np.any(y < 0):
        unknown = plain_labels(distinct_labels(labels[y < 0])[0])
        raise InputError(
            f"The model does not know the label {listing(unknown)}; its classes are "
            f"{listing(classes, 10)}. Give the labels as they were in training. To count a new "
            "class as errors, pass the model's predictions to certify_predictions."
        )
    return y


def with_all_classes(readout: Readout, labels: Any) -> tuple[Readout, Ints]:
    """Where no model lists the classes, they are all that were predicted or observed."""
    observed = plain_labels(distinct_labels(labels)[0])
    classes = list(dict.fromkeys(observed + readout.classes))
    if any(isinstance(label, float) and label % 1 > 0 for label in classes[len(observed) :]):
        raise InputError(
            f"The predictions ({listing(readout.classes)}) look like scores. Pass them to "
            f"certify_scores (--scores). Or are they classes, as {listing(observed)} are? Spell "
            "both alike."
        )
    if len({isinstance(label, str) for label in classes}) > 1 or not all(
        isinstance(label, str | Real) and label == label for label in classes
    ):
        raise InputError(
            f"The predictions ({listing(readout.classes)}) and the labels ({listing(observed)}) "
            "are of different kinds. Give both as text, or both as numbers."
        )
    if len(observed) > 1 and len(classes) == len(observed) + len(readout.classes):
        raise InputError(
            f"No prediction ({listing(readout.classes)}) is among the labels "
            f"({listing(observed)}). Spell both alike."
        )
    classes.sort()
    predicted = index_labels(np.array(readout.classes, object), classes)[readout.predicted]
    widened = replace(readout, classes=tuple(classes), predicted=predicted)
    return widened, index_labels(labels, classes)


def two_classes(labels: Any, pos_label: Any) -> tuple[tuple[Any, Any], Ints]:
    """The negative and the positive class, and each row's position among them."""
    found = plain_labels(distinct_labels(labels)[0])
    if len(found) > 2:
        raise InputError(
            f"One score decides between two classes, and the labels have {len(found):,}: "
            f"{listing(found)}. Give a column for each class with classes (--classes), or pass the "
            "predicted labels to certify_predictions."
        )
    if pos_label is None:
        if not has_default_positive(found):
            raise InputError(
                f"The labels are {listing(found)}. Say with pos_label (--pos-label) which class a "
                "high score stands for."
            )
        pos_label = True if labels.dtype == bool else 1
    others = [label for label in found if label != pos_label]
    misspelt = pos_label not in found and match([pos_label], found) != [-1]
    if len(others) > 1 or misspelt or isinstance(pos_label, str) != isinstance(found[0], str):
        raise InputError(f"pos_label is {pos_label!r}, but the labels are {listing(found)}.")
    classes = (others[0] if others else f"not {pos_label}", pos_label)
    return classes, index_labels(labels, classes)
