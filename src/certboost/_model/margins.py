"""What scores mean: classes, probabilities and margins.

Scores have shape (n, 1) for two classes, and are then half the log-odds of class 1. For more
classes they have a column for each, and the probabilities are softmax(2 * scores).
"""

import numpy as np
from scipy.special import expit, softmax

from certboost._base.arrays import Floats, Ints


def predicted_classes(scores: Floats) -> Ints:
    """The index of each row's class. A tie goes to the lowest."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)


def class_scores(scores: Floats) -> Floats:
    """A column for every class, for two classes as well, with the same differences."""
    return np.hstack([-scores / 2, scores / 2]) if scores.shape[1] == 1 else scores


def probabilities(scores: Floats) -> Floats:
    two_classes = scores.shape[1] == 1
    return np.asarray(expit(scores * [-2, 2]) if two_classes else softmax(2 * scores, axis=1))


def raw_margins(scores: Floats, y: Ints) -> Floats:
    """The true class's score less the best other's: y·f for two classes."""
    if scores.shape[1] == 1:
        return np.where(y == 1, scores[:, 0], -scores[:, 0])
    others = scores.copy()
    rows = np.arange(len(y))
    others[rows, y] = -np.inf
    return np.asarray(scores[rows, y] - others.max(axis=1))


def leads(scores: Floats) -> Floats:
    """How far the predicted class is ahead of the runner-up: |f| for two classes."""
    return raw_margins(scores, predicted_classes(scores))
