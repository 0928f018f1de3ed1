"""Look inside pipelines, searches and other wrappers."""

from collections.abc import Iterator
from typing import Any

from certboost._model import Model


def is_a(model: Any, library: str, *names: str) -> bool:
    """`isinstance`, for a class of a library that may not be installed."""
    return any(
        cls.__name__ in names and cls.__module__.partition(".")[0] == library
        for cls in type(model).__mro__
    )


def own_model(model: Any) -> Model | None:
    """The certboost model whose predictions are exactly `model`'s, if there is one.

    A subclass or a wrapper with a `predict` of its own holds such a model, but is another function.
    """
    while is_a(model, "certboost", "CertifiedClassifier") and _predicts_as_ours(model):
        model = getattr(model, "estimator_", None)
    return _held_model(model) if isinstance(model, Model) or _predicts_as_ours(model) else None


def _predicts_as_ours(model: Any) -> bool:
    predict = getattr(model, "predict", None)
    return str(getattr(predict, "__module__", "")).partition(".")[0] == "certboost"


def _held_model(model: Any) -> Model | None:
    held = model if isinstance(model, Model) else getattr(model, "model_", None)
    return held if isinstance(held, Model) else None


def layers(model: Any) -> Iterator[Any]:
    """`model`, and each model inside it to which it hands on `predict` unchanged."""
    yield model
    if is_a(model, "sklearn", "Pipeline"):
        yield from layers(model.steps[-1][1])
    elif is_a(model, "sklearn", "FrozenEstimator"):
        yield from layers(model.estimator)
    elif is_a(model, "sklearn", "BaseSearchCV") and hasattr(model, "best_estimator_"):
        yield from layers(model.best_estimator_)
    elif _is_certified(model) and model._cut is None:
        yield from layers(model.estimator_)


def _is_certified(model: Any) -> bool:
    return is_a(model, "certboost", "CertifiedClassifier") and hasattr(model, "estimator_")


def unwrap(model: Any) -> tuple[list[Any], Any]:
    """The transformers that rows pass through, and the model whose `predict` then decides."""
    *outer, final = layers(model)
    steps = [s for p in outer if is_a(p, "sklearn", "Pipeline") for _, s in p.steps[:-1]]
    # "passthrough" and resamplers have no `transform`, and play no part in a prediction.
    return [step for step in steps if hasattr(step, "transform")], final


def transform(transformers: list[Any], X: Any) -> Any:
    for transformer in transformers:
        X = transformer.transform(X)
    return X


def thresholded(wrapper: Any) -> Any:
    """The model inside a threshold wrapper, which may have been fitted before it was wrapped."""
    return getattr(wrapper, "estimator_", wrapper.estimator)


def own_parts(model: Any) -> Iterator[tuple[list[Any], Model]]:
    """Each certboost model inside `model`, after the transformers that feed it."""
    transformers, final = unwrap(model)
    if own := _held_model(final):
        yield transformers, own
    for member in members(final):
        for inner_transformers, part in own_parts(member):
            yield transformers + inner_transformers, part


def members(model: Any) -> list[Any]:
    """The inner models that see the same columns as `model` does."""
    if _is_certified(model):
        return [model.estimator_]
    if is_a(model, "sklearn", "BaseThresholdClassifier"):
        return [thresholded(model)]
    if is_a(model, "sklearn", "CalibratedClassifierCV"):
        return [member.estimator for member in getattr(model, "calibrated_classifiers_", ())]
    if is_a(model, "sklearn", "VotingClassifier", "StackingClassifier"):
        return list(getattr(model, "estimators_", ()))
    return []
