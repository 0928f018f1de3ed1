"""Match labels by value, so that 1, 1.0 and True agree and the order of classes never matters."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from certboost._base.arrays import Ints


def plain_labels(labels: Any) -> tuple[Any, ...]:
    """The labels as Python values, which a certificate can print and store."""
    return tuple(label.item() if isinstance(label, np.generic) else label for label in labels)


def index_labels(labels: Any, classes: Sequence[Any]) -> Ints:
    """Each label's position in `classes`, or -1 if it is not there."""
    labels = np.asarray(labels)
    position = {label: index for index, label in enumerate(classes)}
    if labels.dtype.kind == "O":
        return np.fromiter(map(position.get, labels, repeat(-1)), np.intp, len(labels))
    distinct = np.unique(labels)
    positions = np.array([position.get(label, -1) for label in distinct.tolist()], np.intp)
    return np.asarray(positions[np.searchsorted(distinct, labels)])
