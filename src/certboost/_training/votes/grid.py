"""Pilot rows, and the list of splits that they fix before any counted row is read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._model.ensemble import EVERY_NUMBER
from certboost.bounds._evidence import Evidence, Votes

# `verify` rebuilds a saved model's grid, so a change to any rule here breaks old certificates.
_MAX_LADDERS = 512
_MAX_SINGLE_LEVELS = 16
_FEW_LEVELS = 8


class Split(NamedTuple):
    """As a node of an `Ensemble`: `levels` go left if there are any, else `x <= threshold`."""

    feature: int
    threshold: float = 0.0
    missing_left: bool = False
    levels: tuple[int, ...] = ()


# Splits of one feature, each of which sends left all that the one before it does.
Ladder = tuple[Split, ...]


@dataclass(frozen=True)
class Grid:
    """Every split that a vote may use. With both signs and both constants, M = 2 splits + 2."""

    ladders: tuple[Ladder, ...]

    @cached_property
    def splits(self) -> tuple[Split, ...]:
        return tuple(split for ladder in self.ladders for split in ladder)

    @property
    def evidence(self) -> Evidence:
        # Missing sides and sets of levels are listed one by one, so a ladder is a plain feature.
        votes = Votes(cuts="pilot", n_features=max(len(self.ladders), 1), n_cuts=len(self.splits))
        return Evidence(rows="training", predictors=votes, thresholds="any")

    def rungs(self, X: Matrix) -> Ints:
        """Shape (n, ladders). Split c of a ladder sends a row left when its rung is at most c."""
        X = X if isinstance(X, np.ndarray) else X.tocsc()
        rungs = np.empty((X.shape[0], len(self.ladders)), np.int16)
        for position, ladder in enumerate(self.ladders):
            rungs[:, position] = _rungs(ladder, column_of(X, ladder[0].feature))
        return rungs


def make_grid(X: Matrix, y: Ints, n_levels: Ints, n_counted: int) -> Grid:
    """The grid of the pilot rows `X` and `y`. Of the counted rows it knows only their number."""
    n_cuts = min(max(math.isqrt(n_counted) // 3, 16), 128)
    if isinstance(X, np.ndarray):
        features = np.arange(X.shape[1])
    else:
        features, X = np.unique(X.indices), X.tocsc()
    found: list[tuple[float, Ladder]] = []
    for feature in features.tolist():
        x = column_of(X, feature)
        make = _category_ladders if n_levels[feature] else _number_ladders
        ladders = filter(None, make(feature, x, y, n_cuts))
        found += [(_gains(_rungs(ladder, x), y).max(initial=0.0), ladder) for ladder in ladders]
    best = sorted(range(len(found)), key=lambda position: -found[position][0])[:_MAX_LADDERS]
    return Grid(tuple(found[position][1] for position in sorted(best)))


def _number_ladders(feature: int, x: Floats, y: Ints, n_cuts: int) -> Iterator[Ladder]:
    known = ~np.isnan(x)
    values, ranks = np.unique(x[known], return_inverse=True)
    cuts = []
    if len(values) > 1:
        # Half by rows, and half by distinct values for columns that are mostly one value. Where
        # all values differ, the two halves take turns.
        by_rows = np.sort(ranks)[_spread(len(ranks), n_cuts)[::2]]
        by_values = _spread(len(values) - 1, n_cuts)[1::2]
        gaps = {*by_rows, *by_values, _gains(ranks, y[known]).argmax()}
        gaps = set(range(len(values))) if len(values) <= n_cuts else gaps
        cuts = [_between(*values[gap : gap + 2]) for gap in sorted(gaps - {len(values) - 1})]
    has_missing = known.any() and not known.all()
    yield tuple(Split(feature, cut) for cut in cuts + [EVERY_NUMBER] * int(has_missing))
    if has_missing:
        yield tuple(Split(feature, cut, missing_left=True) for cut in cuts)


def _category_ladders(feature: int, x: Floats, y: Ints, n_cuts: int) -> Iterator[Ladder]:
    """Runs of levels in the order of their pilot labels, and single levels. All else goes right."""
    known = ~np.isnan(x)
    levels, which, rows = np.unique(x[known].astype(int), return_inverse=True, return_counts=True)
    rates = (np.bincount(which, y[known]) + y.mean()) / (rows + 1)
    order = levels[np.argsort(rates, kind="stable")].tolist()
    # Rows with no pilot level are worth a place on either side only if there may be many.
    open_ended = not known.all() or len(levels) > _FEW_LEVELS
    sizes = _spread(len(order) - (not open_ended), n_cuts) + 1
    runs = [[order[:size] for size in sizes]]
    if open_ended:
        runs.append([order[::-1][:size] for size in sizes if size < len(order)])
    commonest = levels[np.argsort(-rows, kind="stable")[:_MAX_SINGLE_LEVELS]].tolist()
    runs += [[[level]] for level in commonest if level not in (order[0], order[-1])]
    for run in runs:
        yield tuple(Split(feature, levels=tuple(sorted(chosen))) for chosen in run)


def _rungs(ladder: Ladder, x: Floats) -> Ints:
    if ladder[0].levels:
        return np.asarray(sum(~np.isin(x, split.levels) for split in ladder))
    rungs = np.searchsorted([split.threshold for split in ladder], x)
    return np.where(np.isnan(x), 0 if ladder[0].missing_left else len(ladder), rungs)


def _gains(ranks: Ints, y: Ints) -> Floats:
    """The fall in Gini impurity, up to a factor, from a cut after each rank but the last."""
    n, left = len(y), np.cumsum(np.bincount(ranks))[:-1]
    excess = n * np.cumsum(np.bincount(ranks, y))[:-1] - left * float(y.sum())
    return np.asarray(excess**2 / np.maximum(left * (n - left), 1))


def _spread(n: int, most: int) -> Ints:
    """Up to `most` evenly spaced positions among `n`, or all of them."""
    count = min(n, most)
    return (2 * np.arange(count) + 1) * n // max(2 * count, 1)


def _between(low: float, high: float) -> float:
    """A short decimal near the middle, so that a person can read the split."""
    middle = low / 2 + high / 2
    for digits in range(1, 18):
        cut = float(f"{middle:.{digits}g}")
        if low <= cut < high and abs(cut - middle) <= high / 4 - low / 4:
            return cut
    return float(low)


def column_of(X: Any, feature: int) -> Floats:
    return np.asarray(
        X[:, feature] if isinstance(X, np.ndarray) else X[:, [feature]].toarray()[:, 0]
    )
