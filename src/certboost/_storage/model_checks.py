"""Check all that was read from a model file before it is used.

A checksum can be recomputed by anyone, and the kernels follow indices without looking.
"""

import numpy as np

from certboost._base.arrays import Ints
from certboost._base.limits import MAX_CLASSES, MAX_DEPTH
from certboost._certificate.certificate import Certificate
from certboost._model import Model
from certboost._model.ensemble import DTYPES, Ensemble
from certboost._model.profile import Profile
from certboost._schema import Schema
from certboost._schema.notation import DURATION, MARKS, ORDERS, POINTED_ORDERS, VERSION
from certboost._storage.certificate_checks import check_certificate, require
from certboost._storage.origin import Origin

_WAYS = {"number": {*MARKS, DURATION}, "date": {*ORDERS, *POINTED_ORDERS.values()}}


def check_model(model: Model) -> None:
    schema, ensemble = model.schema, model.ensemble
    n_classes = len(schema.classes)
    _check_schema(schema)
    require(
        ensemble.n_outputs == (1 if n_classes == 2 else n_classes)
        and ensemble.trees_per_round in (1, ensemble.n_outputs),
        "the scores do not match the classes",
    )
    if threshold := model.threshold:
        is_valid = n_classes == 2 and threshold.positive in (0, 1) and np.isfinite(threshold.score)
        require(is_valid, "the threshold is not valid")
    _check_lengths(ensemble)
    _check_trees(ensemble)
    _check_splits(ensemble, schema.n_levels)
    leaves = ensemble.feature < 0
    require(
        _within(ensemble.output[leaves], 0, ensemble.n_outputs)
        and _within(ensemble.left[leaves], -1, 0),
        "a leaf has children, or adds to an unknown score",
    )
    require(np.all(np.abs(ensemble.cover - 0.5) < 0.501), "the shares of rows are not possible")
    with np.errstate(over="ignore"):
        require(np.isfinite(4 * np.abs(ensemble.value).sum()), "the scores would overflow")


def check_records(
    model: Model, certificate: Certificate | None, origin: Origin | None, profile: Profile | None
) -> None:
    if certificate is not None:
        check_certificate(certificate)
        abstains = certificate.max_answer_error is not None
        require(not (abstains and model.threshold), "it has both a threshold and abstention")
    if origin is not None:
        require(certificate is not None, "the certificate is missing")
        require(
            origin.n_rows > 0 and origin.seed >= 0 and 0 < origin.holdout < 1,
            "the record of the split is not valid",
        )
    if profile is not None:
        counts = [*profile.missing.values(), *profile.unseen.values(), *profile.predicted]
        require(
            1 <= profile.group_size <= profile.n_rows < 2**53
            and all(0 <= count <= profile.n_rows for count in [*counts, *profile.score_counts])
            and all(0 <= j < len(model.schema.features) for j in profile.missing | profile.unseen)
            and len(profile.predicted) == len(model.schema.classes)
            and len(profile.score_cuts) == len(profile.score_counts),
            "the profile of the certified rows is not valid",
        )


def _check_schema(schema: Schema) -> None:
    try:
        typed = tuple(schema.class_array.tolist())
    except ValueError:
        typed = ()
    require(
        typed == schema.classes and 2 <= len(set(typed)) == len(typed) <= MAX_CLASSES,
        "the classes are not valid",
    )
    require(
        len(schema.features) == len(set(schema.names)) > 0
        and all(feature.kind == "category" or not feature.levels for feature in schema.features),
        "the features are not valid",
    )
    require(1 <= schema.version <= VERSION, "the model's version is not valid")
    kinds = {feature.name: feature.kind for feature in schema.features}
    require(
        all(way in _WAYS.get(kinds.get(name, ""), ()) for name, way in schema.notation),
        "the notation is not valid",
    )


def _check_lengths(ensemble: Ensemble) -> None:
    n_nodes = len(ensemble.feature)
    by_node = DTYPES.keys() - {"tree_start", "level_start", "levels"}
    require(
        all(len(getattr(ensemble, name)) == n_nodes for name in by_node)
        and len(ensemble.level_start) == n_nodes + 1
        and _divides(ensemble.level_start, len(ensemble.levels), least=0)
        and _divides(ensemble.tree_start, n_nodes, least=1)
        and ensemble.n_trees % ensemble.trees_per_round == 0,
        "the ensemble's lengths do not agree",
    )


def _check_trees(ensemble: Ensemble) -> None:
    """Each node but a root has one parent, which comes before it in the same tree."""
    splits = np.flatnonzero(ensemble.feature >= 0)
    left = ensemble.left[splits].astype(np.int64)
    tree_end = np.repeat(ensemble.tree_start[1:], np.diff(ensemble.tree_start))[splits]
    require(np.all((splits < left) & (left + 1 < tree_end)), "a node points outside its tree")
    nodes = ensemble.tree_start[:-1]
    reached = np.sort(np.concatenate([nodes, left, left + 1]))
    require(np.array_equal(reached, np.arange(len(ensemble.feature))), "the nodes are not trees")
    for _ in range(MAX_DEPTH + 1):
        children = ensemble.left[nodes[ensemble.feature[nodes] >= 0]]
        nodes = np.concatenate([children, children + 1])
    require(len(nodes) == 0, f"a tree is deeper than {MAX_DEPTH}")


def _check_splits(ensemble: Ensemble, n_levels: Ints) -> None:
    require(_within(ensemble.feature, -1, len(n_levels)), "a split uses an unknown feature")
    owner = np.repeat(np.arange(len(ensemble.feature)), np.diff(ensemble.level_start))
    feature, levels = ensemble.feature[owner], ensemble.levels
    require(
        np.all((feature >= 0) & (levels >= 0) & (levels < n_levels[feature]))
        and np.all((np.diff(levels) > 0) | (np.diff(owner) > 0)),
        "a split's levels are unknown or out of order",
    )


def _divides(starts: Ints, total: int, least: int) -> bool:
    """Whether `starts` cuts range(total) into pieces of at least `least`."""
    steps = np.diff(starts.astype(np.int64))
    return (
        len(starts) > 0 and starts[0] == 0 and starts[-1] == total and bool(np.all(steps >= least))
    )


def _within(values: Ints, low: int, high: int) -> bool:
    return bool(np.all((low <= values) & (values < high)))
