"""The sums to the left of each cut of a feature, and the records of the split search."""

from typing import Any, NamedTuple

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._kernels.compile import inline, subroutine
from certboost._kernels.records import (
    ARCTANH,
    CUT_FOLLOWS,
    NEWTON,
    ROW_BITS,
    TIE,
    units,
)

TINY = 1e-300


class Rule(NamedTuple):
    criterion: int
    link: int
    n_classes: int
    n_sums: int  # the planes before the row count
    min_rows: int
    max_depth: int
    least_share: float  # of the root's weight, in a leaf
    smoothing: float


class Work(NamedTuple):
    """One node's histogram, and scratch memory for its search."""

    histogram: Ints
    scales: Floats
    totals: Ints
    chosen: Ints  # the left sums of the chosen cut
    left: Ints  # [plane, cut]: the sums to the left of each cut between bins
    inner: Ints  # the same for the cuts inside one bin
    levels: Ints  # a categorical feature's slots, in the order in which they are cut
    entries: Ints  # the last sorted row to the left of each inner cut
    figures: Floats  # five rows, for scores and bounds


class Sorted(NamedTuple):
    """What it takes to look inside a bin."""

    spans: Ints
    order: Ints
    weights: Floats
    row_planes: Ints
    first_positive: int  # the first row of class 1


@inline
def sum_slots(plane: Ints, start: int, size: int) -> int:
    total = 0
    for slot in range(np.uint64(start), np.uint64(start + size)):
        total += plane[slot]
    return total


@inline
def side_sum(left: Ints, cut: int, side: int, plane: int, work: Work) -> int:
    return int(work.totals[plane] - left[plane, cut] if side else left[plane, cut])


@inline
def side_weight(left: Ints, cut: int, side: int, rule: Rule, work: Work) -> float:
    weight = 0.0
    for plane in range(rule.n_classes):
        weight += side_sum(left, cut, side, plane, work) * work.scales[plane]
    return weight


@subroutine
def side_response(left: Ints, cut: int, side: int, node: Any, rule: Rule, work: Work) -> float:
    minus = side_sum(left, cut, side, 0, work) * work.scales[0]
    plus = side_sum(left, cut, side, 1, work) * work.scales[1]
    curvature = minus + plus
    if rule.n_sums > rule.n_classes:
        curvature = side_sum(left, cut, side, 2, work) * work.scales[2]
    response = (plus - minus) / (curvature + rule.smoothing + TINY)
    return float(min(max(response, node.low), node.high))


@inline
def accumulate(feature: Any, n_bins: int, missing_left: int, work: Work) -> None:
    for plane in range(len(work.left)):
        slots, left = work.histogram[plane, feature.start :], work.left[plane, 1:]
        missing = 0 if feature.categorical else slots[n_bins]
        work.left[plane, 0] = running = missing * missing_left
        if feature.categorical:
            for at in range(n_bins):
                left[at] = running = running + slots[work.levels[at]]
        else:
            for at in range(n_bins):
                left[at] = running = running + slots[at]
        work.totals[plane] = running + missing * (1 - missing_left)


@inline
def accumulate_rows(slot: int, at: int, rule: Rule, work: Work, rows: Sorted) -> int:
    inner, cut = work.inner, 1
    for plane in range(len(inner)):
        inner[plane, 0] = inner[plane, 1] = work.left[plane, at]
    for entry in range(rows.spans[slot, 0], rows.spans[slot, 1]):
        row = rows.order[entry] & ROW_BITS
        inner[rows.row_planes[row], cut] += units(rows.weights[0, row])
        for plane in range(rule.n_classes, len(inner)):
            inner[plane, cut] += units(rows.weights[1, row]) if plane < rule.n_sums else 1
        if rows.order[entry] & CUT_FOLLOWS:
            work.entries[cut] = entry
            cut += 1
            for plane in range(len(inner)):
                inner[plane, cut] = inner[plane, cut - 1]
    return cut


@inline
def order_levels(feature: Any, node: Any, rule: Rule, work: Work) -> int:
    """Sort the levels that have rows, so that the best set of them is among the first few.

    That holds for two classes, and for the least error with any number. For Gini with more than
    two classes it is a heuristic.
    """
    slots, scales = work.histogram[:, feature.start : feature.start + feature.size], work.scales
    one, other, most = 0, 1, 0.0
    for first in range(rule.n_classes if rule.n_classes > 2 else 0):
        for second in range(first + 1, rule.n_classes):
            right = 0.0
            for at in range(feature.size):
                right += max(slots[first, at] * scales[first], slots[second, at] * scales[second])
            if right > most * (1 + TIE):
                one, other, most = first, second, right
    # With smoothing, a level's place is pulled towards the node's mean, and a rare one's is there.
    prior = 0.0 if rule.link == ARCTANH else rule.smoothing
    n_present, keys, levels = 0, work.figures[0], work.levels
    for at in range(feature.size):
        weight = 0.0
        for plane in range(rule.n_classes):
            weight += slots[plane, at] * scales[plane]
        if weight > 0:
            lead = slots[other, at] * scales[other] - slots[one, at] * scales[one]
            size = slots[2, at] * scales[2] if rule.criterion == NEWTON else weight
            if size < prior / 2:
                lead, size = 0.0, 0.0
            lead, size = lead + prior * node.response, size + prior
            # Rounded, so that levels with equal shares keep their order.
            keys[at], levels[n_present] = np.rint(lead / size * 2.0**36), at
            n_present += 1
    gap = n_present
    while gap > 1:  # Shell sort
        gap = max(gap * 5 // 11, 1)
        for start in range(gap, n_present):
            level, at = levels[start], start
            while at >= gap and (keys[levels[at - gap]], levels[at - gap]) > (keys[level], level):
                levels[at] = levels[at - gap]
                at -= gap
            levels[at] = level
    return n_present
