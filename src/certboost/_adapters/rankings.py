"""A model's scores and probabilities, which a threshold, the AUC and the Brier score rest on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost._adapters.boosters import as_classifier
from certboost._base.arrays import Floats
from certboost._base.errors import InputError

# Probabilities that were written with three decimals are off by up to this each.
_ROUNDING = 5e-4


@dataclass(frozen=True)
class Cut:
    """Another library's model predicts class `positive` where `ranking` is at least `threshold`."""

    positive: int
    threshold: float

    def predict(self, model: Any, X: Any) -> Any:
        flagged = ranking(model, X, self.positive) >= self.threshold
        return np.asarray(model.classes_)[np.where(flagged, self.positive, 1 - self.positive)]


def ranking(model: Any, X: Any, positive: int) -> Floats:
    """For two classes: the probability of class number `positive`, or else the score towards it."""
    model = as_classifier(model)
    if hasattr(model, "predict_proba"):
        return class_probabilities(model, X, 2)[:, positive]
    if not hasattr(model, "decision_function") or not hasattr(model, "classes_"):
        raise InputError(
            f"{type(model).__name__} has neither predict_proba nor decision_function with "
            "classes_, so it does not rank the rows. Leave out 'auc' and the choice of a threshold."
        )
    scores = np.asarray(model.decision_function(X), np.float64)
    scores = scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores.reshape(-1)
    if not np.isfinite(scores).all():
        raise InputError("The model's decision_function is not finite on every row.")
    return scores if positive else -scores


def class_probabilities(model: Any, X: Any, n_classes: int) -> Floats:
    model = as_classifier(model)
    if not hasattr(model, "predict_proba") or not hasattr(model, "classes_"):
        raise InputError(
            f"{type(model).__name__} has no predict_proba with classes_, which the Brier score "
            "needs. Leave out 'brier'."
        )
    return checked_probabilities(model.predict_proba(X), n_classes, "The model's predict_proba")


def checked_probabilities(values: Any, n_classes: int, what: str) -> Floats:
    chances = np.asarray(values, np.float64)
    if chances.shape[1:] != (n_classes,) or not (
        np.all((chances >= 0) & (chances <= 1))
        and np.all(np.abs(chances.sum(axis=1) - 1) <= _ROUNDING * max(n_classes, 21))
    ):
        raise InputError(
            f"{what} must give each of the {n_classes} classes a probability, and those of a row "
            "must sum to 1."
        )
    return chances
