"""Turn the options that speak of a user's labels and columns into arrays."""

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.errors import InputError, warn
from certboost._base.progress import listening
from certboost._model.ensemble import Ensemble
from certboost._schema import Schema, as_labels, learn_schema
from certboost._schema.cells import unmasked
from certboost._schema.spelling import match_labels
from certboost._training.problem import Problem
from certboost._training.stopping import Validation


def read_problem(
    estimator: Any, X: Any, y: Any, sample_weight: Any, schema: Schema | None = None
) -> Problem:
    """The arguments of `fit`, read by the estimator's options. `schema` is learned if not given."""
    labels = as_labels(y)
    if schema is None:
        named = y if hasattr(y, "name") else labels
        schema = learn_schema(X, named, categorical=estimator.categorical_features)
    encoded, classes, weights = _read_rows(schema, estimator.class_weight, X, labels, sample_weight)
    check_weighted_classes(weights, classes)
    ways = directions(estimator.monotonic_cst, schema)
    return Problem(schema, encoded, classes, weights, ways, min_band_size=estimator.min_band_size)


def read_eval_sets(eval_set: Any, class_weight: Any, schema: Schema) -> list[Validation]:
    if eval_set is None:
        return []
    is_list = isinstance(eval_set, list) and all(isinstance(each, tuple) for each in eval_set)
    sets = eval_set if is_list else [eval_set]
    if not all(isinstance(each, tuple | list) and len(each) in (2, 3) for each in sets):
        raise InputError("eval_set must be (X, y), (X, y, sample_weight), or a list of those.")
    try:
        read = [Validation(*_read_rows(schema, class_weight, *each)) for each in sets]
    except InputError as error:
        raise InputError(f"In eval_set: {error}") from error
    if not all(len(rows.y) for rows in read):
        raise InputError("eval_set has no rows. Pass some, or leave it out.")
    return read


def _read_rows(
    schema: Schema, class_weight: Any, X: Any, y: Any, sample_weight: Any = None
) -> tuple[Matrix, Ints, Floats | None]:
    encoded, classes = schema.encode(X), schema.encode_labels(y)
    if encoded.shape[0] != len(classes):
        raise InputError(
            f"X has {encoded.shape[0]:,} rows and y {len(classes):,}. Pass a label for each row."
        )
    return encoded, classes, row_weights(sample_weight, class_weight, classes, schema)


def row_weights(sample_weight: Any, class_weight: Any, y: Ints, schema: Schema) -> Floats | None:
    """Each row's sample weight times its class's weight, or None if there are neither."""
    if sample_weight is None and class_weight is None:
        return None
    weights = _checked("sample_weight", 1.0 if sample_weight is None else sample_weight, len(y))
    if class_weight is not None:
        weights = weights * _class_weights(class_weight, y, weights, schema)[y]
    return weights


def check_weighted_classes(weights: Floats | None, y: Ints) -> None:
    if weights is not None and np.count_nonzero(np.bincount(y, weights)) < 2:
        raise InputError(
            "Only one class has rows with a weight above zero. Give weight to at least two classes."
        )


def _checked(name: str, given: Any, length: int) -> Floats:
    """The weights, scaled by a power of two so that no sum of them overflows."""
    try:
        weights = np.asarray(unmasked(given), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from error
    if weights.ndim and weights.shape != (length,):
        raise InputError(
            f"{name} has shape {weights.shape}. Pass one weight for each of {length:,} rows."
        )
    weights = np.broadcast_to(weights, length)
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise InputError(
            f"{name} is {weights[bad[0]]} at position {bad[0]}. Weights must be finite, and not "
            "negative."
        )
    if not weights.any():
        raise InputError(f"Every {name} is zero. At least some weights must be above zero.")
    return np.asarray(np.ldexp(weights, -np.frexp(weights.max())[1]))


def _class_weights(class_weight: Any, y: Ints, weights: Floats, schema: Schema) -> Floats:
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(y, weights, len(schema.classes))
        return np.asarray(totals[totals > 0].min() / np.where(totals > 0, totals, 1))
    if not isinstance(class_weight, Mapping):
        raise InputError(
            f"class_weight is {class_weight!r}. Use None, 'balanced', or a dict by label."
        )
    # A cluster's command gives its keys as text. A key never takes the class of an exact one.
    others = [key for key in class_weight if isinstance(key, str) and key not in schema.classes]
    places = zip(others, match_labels(others, schema.classes), strict=True)
    meant = {key: schema.classes[at] for key, at in places if at >= 0}
    class_weight = {
        meant[key] if key in meant and meant[key] not in class_weight else key: weight
        for key, weight in class_weight.items()
    }
    unknown = [label for label in class_weight if label not in schema.classes]
    # A fold may lack a class. Then, unlike with a misspelling, all its classes have weights.
    if unknown and not all(label in class_weight for label in schema.classes):
        raise InputError(
            f"class_weight names {unknown[0]!r}, but the classes are {list(schema.classes)}. Use "
            "those as its keys."
        )
    by_class = [class_weight.get(label, 1.0) for label in schema.classes]
    return _checked("class_weight", by_class, len(by_class))


def directions(monotonic_cst: Any, schema: Schema) -> tuple[int, ...] | None:
    """-1, 0 or 1 for each feature, from a sequence of those or a dict by name or position."""
    if monotonic_cst is None:
        return None
    given, n_features = monotonic_cst, len(schema.features)
    if isinstance(given, Mapping):
        if unknown := [
            key for key in given if key not in schema.names and key not in range(n_features)
        ]:
            raise InputError(
                f"monotonic_cst names {unknown[0]!r}, which is not a feature. Use column names, or "
                f"positions from 0 to {n_features - 1}."
            )
        given = [given.get(name, given.get(at, 0)) for at, name in enumerate(schema.names)]
    if np.shape(given) != (n_features,) or any(value not in (-1, 0, 1) for value in given):
        raise InputError(
            f"monotonic_cst is {monotonic_cst!r}. Give -1, 0 or 1 for each of the {n_features} "
            "features, or a dict from feature to one of those."
        )
    for feature, direction in zip(schema.features, given, strict=True):
        if direction and feature.kind == "category":
            raise InputError(
                f"monotonic_cst constrains {feature.name!r}, a category, whose levels have no "
                "order. Give it 0, or turn it into a number."
            )
    return tuple(map(int, given))


def warn_if_empty(ensemble: Ensemble, schema: Schema) -> None:
    if not ensemble.n_rounds:
        warn(
            f"No learner is better than chance on these rows, so the model always predicts "
            f"{schema.classes[0]!r}. If the features act only together, raise max_depth."
        )


def progress(verbose: bool) -> AbstractContextManager[None]:
    """If `verbose`, print a line to standard error at each tenth of each task."""
    shown: set[tuple[str, int]] = set()

    def show(task: str, done: int, total: int) -> None:
        if (stage := (task, 10 * done // (total or 1))) not in shown:
            shown.add(stage)
            print(f"{task}: {done:,} of {total:,}" if total else task, file=sys.stderr)

    return listening(show) if verbose else nullcontext()
