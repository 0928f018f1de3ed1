"""What a cut is worth under each criterion.

A cut's score is the node's worth after the split, so it is positive and of the size of the node's
weight. Every score is convex in the left side's sums, so a bin's corners bound the cuts inside it.
"""

from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._kernels.compile import inline, subroutine
from certboost._kernels.records import ARCTANH, ERROR, GINI, NEWTON, ROOT_PRODUCT
from certboost._kernels.sums import TINY, Rule, Sorted, Work, side_response, side_weight

# The score of a cut that is not allowed.
NONE = -1.0


@inline
def score_cuts(
    left: Ints, end: int, feature: Any, node: Any, rule: Rule, work: Work
) -> tuple[int, Floats]:
    """The first allowed cut after 0 and before `end`, and the scores of the allowed ones."""
    begin, counts = 1, len(left) > rule.n_sums
    planes = range(rule.n_sums, len(left)) if counts else range(rule.n_classes)
    lowest, highest = end, 0
    for plane in planes:
        sums, total, low, high = left[plane], work.totals[plane], begin, end
        while low < lowest and sums[low] < rule.min_rows:
            low += 1
        while high > max(highest, 1) and total - sums[high - 1] < rule.min_rows:
            high -= 1
        lowest, highest = min(lowest, low), max(highest, high)
    if node.least_weight:
        while lowest < highest and side_weight(left, lowest, 0, rule, work) < node.least_weight:
            lowest += 1
        while (
            lowest < highest and side_weight(left, highest - 1, 1, rule, work) < node.least_weight
        ):
            highest -= 1
    scores = work.figures[0, : max(highest - lowest, 0)]
    score_sums(left, lowest, rule, work, scores)
    for at in range(len(scores) if feature.direction else 0):
        rise = side_response(left, lowest + at, 1, node, rule, work)
        rise -= side_response(left, lowest + at, 0, node, rule, work)
        scores[at] = scores[at] if rise * feature.direction > 0 else NONE
    return lowest, scores


@inline
def bound_bins(feature: Any, rule: Rule, work: Work, rows: Sorted, bounds: Floats) -> None:
    n_bins, corners = len(bounds), work.figures[0, : len(bounds)]
    for at in range(n_bins):
        bounds[at] = np.inf if rule.n_classes > 2 and rule.criterion == GINI else 0.0
    if rule.n_classes > 2 and rule.criterion == ERROR:
        # Each side gets the whole bin.
        for at in range(n_bins):
            left, right = 0.0, 0.0
            for plane in range(rule.n_classes):
                left = max(left, work.left[plane, at + 1] * work.scales[plane])
                right = max(right, (work.totals[plane] - work.left[plane, at]) * work.scales[plane])
            bounds[at] = left + right
    for corner in range(4 if rule.n_classes == 2 else 0):
        one, other = corner & 1, corner >> 1
        starts = (one, 1 - one, other) if rule.criterion == NEWTON else (one, other, 0)
        _score_two_classes(work.left, starts, rule, work, corners)
        for at in range(n_bins):
            bounds[at] = max(bounds[at], corners[at])
    spans = rows.spans[feature.start :]
    for at in range(n_bins):
        bounds[at] = bounds[at] if spans[at, 1] else NONE


@inline
def score_sums(left: Ints, begin: int, rule: Rule, work: Work, scores: Floats) -> None:
    if rule.n_classes == 2:
        _score_two_classes(left, (begin, begin, begin), rule, work, scores)
    else:
        _score_many_classes(left, begin, rule, work, scores)


@subroutine
def _score_two_classes(
    left: Ints, starts: tuple[int, int, int], rule: Rule, work: Work, scores: Floats
) -> None:
    minus, plus = left[0, starts[0] :], left[1, starts[1] :]
    n_minus, n_plus, down, up = work.totals[0], work.totals[1], work.scales[0], work.scales[1]
    weight = n_minus * down + n_plus * up
    smoothing = TINY + (0.0 if rule.link == ARCTANH else rule.smoothing)
    if rule.criterion == ROOT_PRODUCT:
        for at in range(len(scores)):
            low = np.sqrt((minus[at] * down) * (plus[at] * up))
            high = np.sqrt(((n_minus - minus[at]) * down) * ((n_plus - plus[at]) * up))
            scores[at] = 2 * (weight - low - high)
    elif rule.criterion == ERROR:
        for at in range(len(scores)):
            right = max((n_minus - minus[at]) * down, (n_plus - plus[at]) * up)
            scores[at] = max(minus[at] * down, plus[at] * up) + right
    else:
        # Gini is least squares with the weights as curvature.
        newton = rule.criterion == NEWTON
        curved, n_curved = left[rule.n_sums - 1, starts[2] :], work.totals[rule.n_sums - 1]
        own, shared = (work.scales[2], 0.0) if newton else (0.0, 1.0)
        for at in range(len(scores)):
            a, b = minus[at] * down, plus[at] * up
            c, d = (n_minus - minus[at]) * down, (n_plus - plus[at]) * up
            low = shared * (a + b) + own * curved[at] + smoothing
            high = shared * (c + d) + own * (n_curved - curved[at]) + smoothing
            scores[at] = weight + (b - a) ** 2 / low + (d - c) ** 2 / high


@subroutine
def _score_many_classes(left: Ints, begin: int, rule: Rule, work: Work, scores: Floats) -> None:
    right_scores, low, high = work.figures[2], work.figures[3], work.figures[4]
    for at in range(len(scores)):
        scores[at], right_scores[at], low[at], high[at] = 0.0, 0.0, TINY, TINY
    for plane in range(rule.n_classes):
        sums, total, scale = left[plane, begin:], work.totals[plane], work.scales[plane]
        for at in range(len(scores) if total else 0):
            a, b = sums[at] * scale, (total - sums[at]) * scale
            if rule.criterion == ERROR:
                scores[at], right_scores[at] = max(scores[at], a), max(right_scores[at], b)
            else:
                scores[at], right_scores[at] = scores[at] + a * a, right_scores[at] + b * b
                low[at], high[at] = low[at] + a, high[at] + b
    for at in range(len(scores)):
        if rule.criterion == ERROR:
            scores[at] += right_scores[at]
        else:
            scores[at] = scores[at] / low[at] + right_scores[at] / high[at]


@inline
def largest(scores: Floats) -> float:
    """The largest score, or a negative number if none is allowed. Only integers vectorise."""
    bits, most = scores.view(np.int64), -1 << 62
    for at in range(len(bits)):
        most = max(most, bits[at])
    return float(np.int64(most).view(np.float64))
