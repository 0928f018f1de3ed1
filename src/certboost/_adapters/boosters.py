"""Bare XGBoost and LightGBM boosters, which return probabilities and have no label names."""

import json
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from certboost._adapters.wrappers import is_a
from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError

_XGBOOST_OBJECTIVES = ("binary:logistic", "reg:logistic", "multi:softprob")
_LIGHTGBM_OBJECTIVES = ("binary", "cross_entropy", "multiclass", "multiclassova")


@dataclass(frozen=True)
class BareBooster:
    """A booster as a classifier of 0, 1, ..., with a `note` that says which rule is certified."""

    booster: Any
    classes_: tuple[int, ...]
    note: str

    def predict_proba(self, X: Any) -> Floats:
        if is_a(self.booster, "xgboost", "Booster"):
            X = import_module("xgboost").DMatrix(X, enable_categorical=True)
        chances = np.asarray(self.booster.predict(X), np.float64)
        return np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances

    def predict(self, X: Any) -> Ints:
        return np.asarray(self.predict_proba(X).argmax(axis=1))


def booster_of(model: Any) -> Any:
    """The XGBoost or LightGBM Booster that a fitted model is or holds, or None."""
    if isinstance(model, BareBooster):
        return model.booster
    if is_a(model, "xgboost", "XGBModel") or is_a(model, "lightgbm", "LGBMModel"):
        return vars(model).get("_Booster")
    is_bare = is_a(model, "xgboost", "Booster") or is_a(model, "lightgbm", "Booster")
    return model if is_bare else None


def n_labels_per_row(model: Any) -> int:
    """More than 1 for an XGBoost model that was trained on several columns of labels."""
    if not is_a(booster := booster_of(model), "xgboost", "Booster"):
        return 1
    return int(_learner(booster)["learner_model_param"].get("num_target", 1))


def _learner(booster: Any) -> Any:
    return json.loads(booster.save_config())["learner"]


def as_classifier(model: Any) -> Any:
    """Wrap a bare booster, and leave any other model as it is."""
    if is_a(model, "lightgbm", "CVBooster"):
        raise InputError(
            "A CVBooster holds one Booster for each fold, and no rule for joining them. Pass one "
            "of its .boosters, or the list of them to pick the best, or pass their mean "
            "probability to certify_scores. Use rows that took no part in the cross-validation."
        )
    if is_a(model, "xgboost", "Booster"):
        learner = _learner(model)
        _check_objective(learner["objective"]["name"], _XGBOOST_OBJECTIVES)
        n_classes = int(learner["learner_model_param"]["num_class"])
        rounds = f"all {model.num_boosted_rounds():,} rounds"
        if (best := model.attr("best_iteration")) is not None:
            rounds += f" (for the best round instead, pass booster[:{int(best) + 1}])"
        rounds += " and NaN as the missing value"
    elif is_a(model, "lightgbm", "Booster"):
        description = model.dump_model(num_iteration=1)
        _check_objective(description.get("objective", "custom").split()[0], _LIGHTGBM_OBJECTIVES)
        n_classes = description["num_class"]
        used = model.best_iteration if model.best_iteration > 0 else model.current_iteration()
        rounds = f"its first {used:,} rounds"
    else:
        return model
    note = f"The certified rule is the likeliest class by Booster.predict, with {rounds}."
    return BareBooster(model, tuple(range(max(n_classes, 2))), note)


def _check_objective(objective: str, known: tuple[str, ...]) -> None:
    if objective not in known:
        raise InputError(
            f"A Booster with the objective {objective!r} returns no class probabilities, so its "
            "rule is unknown. Pass its scores and your cut-off to certify_scores, or its labels "
            "to certify_predictions."
        )
