"""Decide, before any work, whether an estimator can be certified by a method."""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import has_fit_parameter

from certboost._adapters.wrappers import is_a
from certboost._base.errors import InputError, Refused
from certboost._estimators.boost import BoostClassifier
from certboost._estimators.boost_cv import BoostClassifierCV

# Settings that a vote trained on a pilot grid honours, or that cannot change it.
_HONOURED = {
    "n_estimators",
    "learning_rate",
    "learning_rates",
    "categorical_features",
    "row_sketch",
    "n_jobs",
    "random_state",
    "verbose",
}
_STUMPS = {"algorithms": "discrete", "max_depths": 1}


def is_ours(estimator: Any) -> bool:
    return isinstance(estimator, BoostClassifier | BoostClassifierCV)


def calibrates(estimator: Any) -> bool:
    """Whether its probabilities are fitted to rows that it was not trained on, as they come."""
    return isinstance(estimator, BoostClassifierCV) and estimator.class_weight is None


def blank_copy(estimator: Any, seed: int) -> Any:
    """An unfitted copy that remembers no rows, with `seed` wherever no seed is set."""
    if estimator is None:
        return BoostClassifierCV(random_state=seed)
    _check_classifier(estimator)
    copy = clone(estimator)
    if any(map(_keeps_its_fit, _parts(copy))):
        raise Refused(
            "The estimator is, or holds, a model that is already fitted, and that may have seen "
            "the rows that would be held out. Pass it unfitted, or certify it as it is on fresh "
            "rows with certboost.certify(model, X, y)."
        )
    unseeded = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return copy.set_params(**dict.fromkeys(unseeded, seed)) if unseeded else copy


def stump_settings(estimator: Any, method: str) -> dict[str, Any]:
    """The options of `fit_vote` that `estimator` stands for."""
    remedy = "Use the holdout method, which takes any classifier."
    if not is_ours(estimator):
        raise Refused(
            f"The {method} bound is proved for certboost's own discrete stumps, and not for "
            f"{type(estimator).__name__}. Leave the estimator out. {remedy}"
        )
    given, defaults = estimator.get_params(), type(estimator)().get_params()
    for name in sorted(given.keys() - _HONOURED):
        value, default = given[name], defaults[name]
        is_default = type(value) is type(default) and value == default
        if not is_default and not (name in _STUMPS and _only(value) == _STUMPS[name]):
            raise Refused(
                f"The {method} method trains plain discrete stumps, which its bound is proved for, "
                f"so it cannot take {name}={value!r}. Leave that out. {remedy}"
            )
    rate = _only(given.get("learning_rate", given.get("learning_rates")))
    rate = 1.0 if rate == "auto" else rate
    if not isinstance(rate, Real) or not 0 < float(rate) < 2:
        raise InputError(f"The {method} method needs one learning rate in (0, 2); got {rate!r}.")
    return {
        "n_rounds": None if given["n_estimators"] == "auto" else given["n_estimators"],
        "learning_rate": float(rate),
        "categorical": given["categorical_features"],
        "row_sketch": given["row_sketch"],
    }


def takes_groups(estimator: Any) -> bool:
    """Whether the estimator's own tuning can keep groups together, if it is told them."""
    routing = getattr(getattr(estimator, "cv", None), "get_metadata_routing", None)
    splits_by_group = routing is not None and routing().consumes("split", ["groups"])
    return bool(splits_by_group or has_fit_parameter(estimator, "groups"))


def _check_classifier(estimator: Any) -> None:
    if isinstance(estimator, type):
        raise InputError(f"estimator is a class. Pass an instance: {estimator.__name__}().")
    name = type(estimator).__name__
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")):
        raise InputError(
            f"estimator must be a classifier with fit, predict and get_params, and is {name}. For "
            "a model that is already fitted, use certboost.certify(model, X, y)."
        )
    tags = tags_of(estimator)
    if is_a(estimator, "catboost", "CatBoostRegressor") or (
        tags is not None and tags.estimator_type not in (None, "classifier")
    ):
        raise InputError(f"{name} is not a classifier, and certboost counts wrong labels.")
    if tags is not None and tags.input_tags.pairwise:
        raise InputError(f"This {name} takes a precomputed kernel. Pass it features instead.")


def tags_of(estimator: Any) -> Any:
    """scikit-learn's tags, or None for an estimator that has none."""
    try:
        return estimator.__sklearn_tags__()
    except (AttributeError, TypeError):
        return None


def _parts(value: Any) -> Iterator[Any]:
    """The estimator and all that it holds, a search's candidates included."""
    if isinstance(value, Mapping):
        inner = list(value.values())
    elif isinstance(value, list | tuple):
        inner = list(value)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        inner = list(value.get_params(deep=False).values())
    else:
        return
    for item in inner:
        yield from _parts(item)


def _keeps_its_fit(part: Any) -> bool:
    settings = part.get_params(deep=False)
    return (
        isinstance(part, FrozenEstimator)
        or settings.get("prefit") is True
        or (isinstance(settings.get("cv"), str) and settings["cv"] == "prefit")
        or ("classes_" in vars(part) and vars(part)["classes_"] is not None)
    )


def _only(values: Any) -> Any:
    return values[0] if isinstance(values, list | tuple) and len(values) == 1 else values
