"""Weighted votes of ±1 stumps: to and from an `Ensemble`, and in words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.errors import Refused
from certboost._model.ensemble import DTYPES, EVERY_NUMBER, Ensemble
from certboost._schema import Feature, Schema
from certboost._training.votes.grid import Split

# A stump adds its weight on the left of its split and subtracts it on the right. None is the
# constant, which always adds it.
Stump: TypeAlias = tuple[Split | None, float]


def to_ensemble(stumps: Sequence[Stump], left_shares: Iterable[float]) -> Ensemble:
    """One tree for each stump. `left_shares` is the share of the rows that each sends left."""
    nodes: list[tuple[Any, ...]] = []
    levels: list[int] = []
    tree_start, level_start = [0], [0]
    for (split, weight), share in zip(stumps, left_shares, strict=True):
        if split is not None:
            nodes.append((*split[:3], len(nodes) + 1, 0.0, 1.0, abs(weight)))
            levels += split.levels
        sides = [(weight, 1.0)] if split is None else [(weight, share), (-weight, 1 - share)]
        nodes += [(-1, 0.0, False, -1, value, cover, 0.0) for value, cover in sides]
        level_start += [len(levels)] * (len(nodes) - tree_start[-1])
        tree_start.append(len(nodes))
    names = "feature", "threshold", "missing_left", "left", "value", "cover", "gain"
    arrays: dict[str, Any] = {name: [node[i] for node in nodes] for i, name in enumerate(names)}
    arrays |= {"tree_start": tree_start, "levels": levels, "level_start": level_start}
    arrays["output"] = np.zeros(len(nodes), DTYPES["output"])
    return Ensemble(n_outputs=1, trees_per_round=1, **arrays)


def stumps_of(ensemble: Ensemble) -> list[Stump]:
    """Each round's stump, with exactly the weight that it adds to a score."""
    points = ensemble.points
    roots = ensemble.tree_start[:-1]
    left = ensemble.left[roots[ensemble.feature[roots] >= 0]]
    if ensemble.n_outputs > 1 or not ensemble.only_stumps or any(points[left] != -points[left + 1]):
        raise Refused(
            "This bound is proved for votes of ±1 stumps on two classes, and the model is not one. "
            "Certify it on held-out rows instead."
        )
    return [
        (_split_at(ensemble, root), float(points[ensemble.left[root]]))
        if ensemble.feature[root] >= 0
        else (None, float(points[root]))
        for root in roots
    ]


def merged_vote(ensemble: Ensemble) -> dict[Split | None, float]:
    """Each distinct stump's total weight. Sums of points are exact, so opposites cancel to 0."""
    totals: dict[Split | None, float] = defaultdict(float)
    for split, weight in stumps_of(ensemble):
        totals[split] += weight
    return {split: weight for split, weight in totals.items() if weight}


def whole_points(ensemble: Ensemble) -> dict[Split | None, int]:
    """The smallest whole weights that give every score the same sign, zero included."""
    units = {split: int(weight / ensemble.unit) for split, weight in merged_vote(ensemble).items()}
    step = math.gcd(*units.values())
    return {split: weight // step for split, weight in units.items()}


def points_card(points: dict[Split | None, int], schema: Schema) -> list[str]:
    """The vote as conditions that each earn points, and the total that predicts class 1."""
    rules = {split: weight for split, weight in points.items() if split is not None}
    # A score is the constant, less the sum of the sizes, plus twice the points earned.
    needed = (sum(map(abs, rules.values())) - points.get(None, 0)) // 2 + 1
    no, yes = schema.classes
    if not rules:
        return [f"Points card: always predict {yes if needed <= 0 else no!r}."]
    lines = [
        f"+{abs(weight)} if {_condition(split, schema.features[split.feature], weight > 0)}"
        for split, weight in sorted(rules.items(), key=lambda rule: (-abs(rule[1]), rule[0]))
    ]
    return [f"Points card: predict {yes!r} at {needed} or more points, else {no!r}.", *lines]


def vote_weights(ensemble: Ensemble) -> Floats:
    return np.array([abs(weight) for weight in merged_vote(ensemble).values()])


def _split_at(ensemble: Ensemble, node: int) -> Split:
    feature, levels = int(ensemble.feature[node]), tuple(ensemble.levels_of(node).tolist())
    if levels:
        return Split(feature, levels=levels)
    return Split(feature, float(ensemble.threshold[node]), bool(ensemble.missing_left[node]))


def _condition(split: Split, feature: Feature, left: bool) -> str:
    # repr keeps the control characters of names and levels away from the terminal.
    name = repr(feature.name)
    if split.levels:
        levels = ", ".join(repr(feature.levels[level]) for level in split.levels)
        which = "one of " if len(split.levels) > 1 else ""
        return f"{name} is {'' if left else 'not '}{which}{levels}"
    if split.threshold == EVERY_NUMBER:
        return f"{name} is {'not ' if left else ''}missing"
    cut = repr(split.threshold).removesuffix(".0")
    if feature.kind == "date":
        cut = str(np.datetime64(math.floor(split.threshold * 86_400), "s"))
    missing = " (or missing)" if split.missing_left == left else ""
    return f"{name} {'≤' if left else '>'} {cut}{missing}"
