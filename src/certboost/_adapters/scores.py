"""The score that each library's `predict` rests on, with the decision boundary moved to zero."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from certboost._adapters.wrappers import is_a, thresholded
from certboost._base.arrays import Floats
from certboost._base.errors import InputError

_RAW_LIGHTGBM_OBJECTIVES = ("binary", "cross_entropy", "multiclass", "multiclassova")


@dataclass(frozen=True)
class Scores:
    """A score for each class, or one score that is positive for the second class.

    `slack` is how far the predicted class may trail the best one without anything being amiss.
    XGBoost, for one, predicts the first class for raw scores up to 9e-8.
    """

    values: Floats
    formula: str
    slack: float = 1e-6


def deciding_scores(model: Any, X: Any) -> Scores:
    if is_a(model, "sklearn", "BaseThresholdClassifier"):
        return _threshold_scores(model, X)
    if is_a(model, "xgboost", "XGBClassifier"):
        cut = 0.5 if model.objective in ("binary:logitraw", "reg:squarederror") else 0.0
        return _shifted(model.predict(X, output_margin=True), "predict(output_margin=True)", cut)
    if is_a(model, "catboost", "CatBoostClassifier"):
        raw = model.predict(X, prediction_type="RawFormulaVal")
        cut = float(logit(model.get_probability_threshold())) if raw.ndim == 1 else 0.0
        return _shifted(raw, "predict(prediction_type='RawFormulaVal')", cut)
    is_adaboost = any(is_a(model, lib, "AdaBoostClassifier") for lib in ("sklearn", "certboost"))
    if is_adaboost and len(model.classes_) == 2:
        return Scores(model.decision_function(X) / 2, "decision_function / 2")
    if is_a(model, "sklearn", "BaseSVC") and len(model.classes_) > 2:
        if model.decision_function_shape != "ovr":
            raise InputError("An SVC's scores are pairwise. Set decision_function_shape='ovr'.")
        # Scores are votes plus a tie-breaker in (-1/3, 1/3), which `predict` ignores.
        return Scores(model.decision_function(X), "decision_function", slack=2 / 3)
    if hasattr(model, "decision_function") and not _decides_by_probability(model):
        return Scores(model.decision_function(X), "decision_function")
    if hasattr(model, "predict_proba"):
        return Scores(model.predict_proba(X), "predict_proba")
    raise InputError(
        f"{type(model).__name__} has neither decision_function nor predict_proba, so it has no "
        "margins. Leave out margin_thresholds and max_answer_error."
    )


def _decides_by_probability(model: Any) -> bool:
    """Whether `predict` ignores the model's `decision_function`, or does not cut it at zero."""
    if is_a(model, "lightgbm", "LGBMClassifier"):
        return model.objective_ not in _RAW_LIGHTGBM_OBJECTIVES
    return is_a(model, "sklearn", "BaggingClassifier")


def _shifted(raw: Any, formula: str, cut: float) -> Scores:
    return Scores(np.asarray(raw, np.float64) - cut, f"{formula} - {cut!r}" if cut else formula)


def _threshold_scores(wrapper: Any, X: Any) -> Scores:
    """The wrapper passes its model's scores through without its threshold, so apply it here."""
    inner, method = thresholded(wrapper), wrapper.response_method
    if method == "auto":
        method = "predict_proba" if hasattr(inner, "predict_proba") else "decision_function"
    if hasattr(wrapper, "best_threshold_"):
        # The tuned wrapper takes its positive label from its scorer, and keeps both private.
        threshold, positive = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold, positive = wrapper.threshold, wrapper.pos_label
    if threshold == "auto":
        threshold = 0.5 if method == "predict_proba" else 0.0
    column = 1 if positive is None else list(inner.classes_).index(positive)
    sign = 1 if column else -1
    if method == "predict_proba":
        response, formula = inner.predict_proba(X)[:, column], f"predict_proba[:, {column}]"
    else:
        response, formula = sign * inner.decision_function(X), method if column else f"-{method}"
    shifted = _shifted(response, formula, float(threshold))
    return Scores(sign * shifted.values, shifted.formula)
