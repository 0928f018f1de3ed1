"""Find each node's best split in its histogram.

A cut's score is the node's worth after the split, so it is positive and of the size of the node's
weight. Every score is convex in the sums of the left side. So the corners of a bin bound the cuts
inside it, and a bin's sorted rows are read only where that bound could beat or tie the best cut.

The search has three stages, so that threads can share the features between them. RANK scores the
cuts between bins, and bounds those inside. REFINE scores the inner cuts that could matter. CHOOSE
takes, of the cuts that tie with the best, the lowest feature's lowest, and writes the children.
"""

from typing import Any, NamedTuple

import numpy as np

from certboost._arrays import Floats, Ints
from certboost._kernels.compile import inline, lean_kernel, subroutine
from certboost._kernels.records import (
    ARCTANH,
    CUT_FOLLOWS,
    ERROR,
    GINI,
    HALF,
    MOST_TOTAL,
    NEWTON,
    ROOT_PRODUCT,
    ROW_BITS,
    SIGN,
    TIE,
    Records,
)

RANK, REFINE, CHOOSE = 1, 2, 4
_TINY = 1e-300
_NONE = -1.0


class Rule(NamedTuple):
    criterion: int
    link: int
    n_classes: int
    n_sums: int  # the planes before the row count
    min_rows: int
    max_depth: int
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


@lean_kernel
def search(
    features: Records,
    inside: tuple[Ints, Ints, Floats, Ints],
    sums: Ints,
    figures: Floats,
    ranking: Floats,
    histograms: Ints,
    scales: Floats,
    nodes: Records,
    tables: Ints,
    used: Ints,
    tasks: Ints,
    settings: tuple[int, int, int, int, int, int],
    smoothing: float,
    stages: int,
    first: int,
    last: int,
) -> None:
    """Run `stages` on the features from `first` to `last`. A task is a node and its histogram."""
    criterion, link, n_classes, n_sums, min_rows, max_depth = settings
    rule = Rule(criterion, link, n_classes, n_sums, min_rows, max_depth, smoothing)
    rows, n = Sorted(inside[0], inside[1], inside[2], inside[3]), len(scales)
    for task in range(len(tasks)):
        node, histogram = nodes[tasks[task, 0]], histograms[tasks[task, 1]]
        work = Work(
            histogram,
            scales,
            sums[0],
            sums[1],
            sums[4 : 4 + n],
            sums[4 + n :],
            sums[2],
            sums[3],
            figures,
        )
        scores, bounds = ranking[task, 0], ranking[task, 1]
        for stage in (RANK, REFINE, CHOOSE):
            if not stages & stage or (stage == REFINE and not len(rows.order)):
                continue
            best = np.inf if stage == RANK else _largest(scores)
            low, high, floor = first, last, best * (1 - TIE)
            if stage == CHOOSE:
                low = _feature_to_split(node, features[0], scores, best, rule, work)
                high, floor = low + (low >= 0), min(floor, scores[low] * (1 - TIE / 100))
            for at in range(low, high):
                feature = features[at]
                if stage == REFINE and bounds[at] < floor:
                    continue
                if stage != CHOOSE and _is_plain(feature, rule):
                    score, bound = _least_error(feature, work, rows, floor)
                else:
                    score, bound = _examine(feature, node, rule, work, rows, floor, stage)
                if stage == CHOOSE:
                    node.feature = at
                    _write_children(node, feature, rule, work, nodes, tables, used)
                else:
                    scores[at], bounds[at], floor = score, bound, max(floor, score * (1 - TIE))


@inline
def _is_plain(feature: Any, rule: Rule) -> bool:
    free = not feature.categorical and feature.direction == 0
    return free and rule.criterion == ERROR and rule.n_classes == 2 and rule.min_rows == 1


@inline
def _least_error(feature: Any, work: Work, rows: Sorted, floor: float) -> tuple[float, float]:
    """`_examine` for the commonest case, where only the extremes of one running sum matter."""
    low, high = np.uint64(feature.start), np.uint64(feature.start + feature.size - 1)
    minus, plus = work.histogram[0], work.histogram[1]
    down, up = work.scales[0], work.scales[1]
    n_minus, n_plus = 0, 0
    most, least, outer_most, outer_least = 0.0, 0.0, 0.0, 0.0
    if feature.has_inner_cuts:
        was_minus, was_plus = 0.0, 0.0
        for slot in range(low, high):
            n_minus, n_plus = n_minus + minus[slot], n_plus + plus[slot]
            is_minus, is_plus = n_minus * down, n_plus * up
            most, least = max(most, is_plus - is_minus), min(least, is_plus - is_minus)
            if rows.spans[slot, 1]:
                outer_most = max(outer_most, is_plus - was_minus)
                outer_least = min(outer_least, was_plus - is_minus)
            was_minus, was_plus = is_minus, is_plus
    else:
        for slot in range(low, high):
            n_minus, n_plus = n_minus + minus[slot], n_plus + plus[slot]
            lead = n_plus * up - n_minus * down
            most, least = max(most, lead), min(least, lead)
    # The score is the weight that is classified rightly: `rising` less the left side's lead if the
    # left votes for class 0, or `falling` plus that lead if it votes for class 1.
    missing = max(plus[high] * up, minus[high] * down)
    rising, falling = n_plus * up + missing, n_minus * down + missing
    score = max(rising - least, falling + most)
    bound = max(rising - outer_least, falling + outer_most)
    if bound < floor:
        return score, bound
    n_minus, n_plus = 0, 0
    for slot in range(low, high):
        was_minus, was_plus = n_minus * down, n_plus * up
        n_minus, n_plus = n_minus + minus[slot], n_plus + plus[slot]
        if max(rising - was_plus + n_minus * down, falling + n_plus * up - was_minus) >= floor:
            lead = was_plus - was_minus
            for entry in range(np.uint64(rows.spans[slot, 0]), np.uint64(rows.spans[slot, 1])):
                row = rows.order[entry] & ROW_BITS
                lead += _units(rows.weights[0, row]) * (-down, up)[rows.row_planes[row] & 1]
                if rows.order[entry] & CUT_FOLLOWS:
                    most, least = max(most, lead), min(least, lead)
            score = max(rising - least, falling + most)
            floor = max(floor, score * (1 - TIE))
    return score, bound


@inline
def _units(weight: float) -> int:
    return max(int(min(weight + 0.5, MOST_TOTAL)), 1)


@subroutine
def _examine(
    feature: Any, node: Any, rule: Rule, work: Work, rows: Sorted, floor: float, stage: int
) -> tuple[float, float]:
    """A feature's best score and the bound on its inner cuts. CHOOSE writes the cut to `node`."""
    n_bins = _order_levels(feature, node, rule, work) if feature.categorical else feature.size - 1
    n_missing = 0
    for plane in range(rule.n_classes):
        n_missing += work.histogram[plane, feature.start + feature.size - 1] > 0
    best, bound, bounds = _NONE, _NONE, work.figures[1, :n_bins]
    for missing_left in range(2 if n_missing and not feature.categorical else 1):
        _accumulate(feature, n_bins, missing_left, work)
        if feature.has_inner_cuts:
            _bound_bins(feature, rule, work, rows, bounds)
            bound = max(bound, _largest(bounds))
        # Each bin's inner cuts, if they could matter, and last the cuts between bins.
        for at in range(0 if feature.has_inner_cuts and stage != RANK else n_bins, n_bins + 1):
            if at < n_bins and bounds[at] < floor:
                continue
            left, end = work.left, n_bins + 1
            if at < n_bins:
                left, end = work.inner, _accumulate_rows(feature.start + at, at, rule, work, rows)
            begin, scores = _score_cuts(left, end, feature, node, rule, work)
            best = max(best, _largest(scores))
            if stage == REFINE:
                floor = max(floor, best * (1 - TIE))
            for cut in range(begin, begin + len(scores) if stage == CHOOSE else 0):
                if scores[cut - begin] >= floor:
                    place = (at, work.entries[cut]) if at < n_bins else (cut - 1, -1)
                    _keep_lower(node, place, missing_left, left, cut, work)
                    break
    if stage == CHOOSE and feature.categorical:
        node.table = n_bins
    return best, bound


@inline
def _keep_lower(
    node: Any, place: tuple[int, int], missing_left: int, left: Ints, cut: int, work: Work
) -> None:
    at, entry = place
    # As an unsigned number, the -1 of a bin's upper edge comes after every entry inside the bin.
    if at < node.bin or (at == node.bin and np.uint64(entry) < np.uint64(node.entry)):
        node.bin, node.entry, node.missing_left = at, entry, missing_left
        for plane in range(len(left)):
            work.chosen[plane] = left[plane, cut]


@inline
def _accumulate(feature: Any, n_bins: int, missing_left: int, work: Work) -> None:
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
def _accumulate_rows(slot: int, at: int, rule: Rule, work: Work, rows: Sorted) -> int:
    inner, cut = work.inner, 1
    for plane in range(len(inner)):
        inner[plane, 0] = inner[plane, 1] = work.left[plane, at]
    for entry in range(rows.spans[slot, 0], rows.spans[slot, 1]):
        row = rows.order[entry] & ROW_BITS
        inner[rows.row_planes[row], cut] += _units(rows.weights[0, row])
        for plane in range(rule.n_classes, len(inner)):
            inner[plane, cut] += _units(rows.weights[1, row]) if plane < rule.n_sums else 1
        if rows.order[entry] & CUT_FOLLOWS:
            work.entries[cut] = entry
            cut += 1
            for plane in range(len(inner)):
                inner[plane, cut] = inner[plane, cut - 1]
    return cut


@inline
def _order_levels(feature: Any, node: Any, rule: Rule, work: Work) -> int:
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
            lead, size = lead + prior * (node.response if node.depth else 0.0), size + prior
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


@inline
def _bound_bins(feature: Any, rule: Rule, work: Work, rows: Sorted, bounds: Floats) -> None:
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
        bounds[at] = bounds[at] if spans[at, 1] else _NONE


@inline
def _score_cuts(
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
    scores = work.figures[0, : max(highest - lowest, 0)]
    _score(left, lowest, rule, work, scores)
    for at in range(len(scores) if feature.direction else 0):
        rise = _response(left, lowest + at, 1, node, rule, work)
        rise -= _response(left, lowest + at, 0, node, rule, work)
        scores[at] = scores[at] if rise * feature.direction > 0 else _NONE
    return lowest, scores


@inline
def _score(left: Ints, begin: int, rule: Rule, work: Work, scores: Floats) -> None:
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
    smoothing = _TINY + (0.0 if rule.link == ARCTANH else rule.smoothing)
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
        scores[at], right_scores[at], low[at], high[at] = 0.0, 0.0, _TINY, _TINY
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
def _largest(scores: Floats) -> float:
    """The largest score, or a negative number if there is none. Integers vectorise; floats do not."""
    bits, most = scores.view(np.int64), -1 << 62
    for at in range(len(bits)):
        most = max(most, bits[at])
    return float(np.int64(most).view(np.float64))


@inline
def _side_sum(left: Ints, cut: int, side: int, plane: int, work: Work) -> int:
    return int(work.totals[plane] - left[plane, cut] if side else left[plane, cut])


@subroutine
def _response(left: Ints, cut: int, side: int, node: Any, rule: Rule, work: Work) -> float:
    minus = _side_sum(left, cut, side, 0, work) * work.scales[0]
    plus = _side_sum(left, cut, side, 1, work) * work.scales[1]
    curvature = minus + plus
    if rule.n_sums > rule.n_classes:
        curvature = _side_sum(left, cut, side, 2, work) * work.scales[2]
    response = (plus - minus) / (curvature + rule.smoothing + _TINY)
    return float(min(max(response, node.low), node.high))


@inline
def _feature_to_split(
    node: Any, any_feature: Any, scores: Floats, best: float, rule: Rule, work: Work
) -> int:
    """Describe a root as a leaf. Return the lowest of the best features, or -1 to stay a leaf."""
    for plane in range(len(work.left)):
        work.left[plane, 0] = work.totals[plane] = 0
        for slot in range(any_feature.start, any_feature.start + any_feature.size):
            work.totals[plane] += work.histogram[plane, slot]
    if node.depth == 0:
        node.low, node.high = -np.inf, np.inf
        _describe(node, 1, rule, work)
    unsplit = work.figures[1, :1]
    _score(work.left, 0, rule, work, unsplit)
    node.gain, node.bin = max(best - unsplit[0], 0.0), 1 << 30
    # A split that gains nothing itself may let its children gain, as in an exclusive or.
    looks_ahead = rule.criterion != ERROR and node.depth + 2 <= rule.max_depth
    if not node.open or best < 0 or (node.gain <= TIE * best and not looks_ahead):
        return -1
    at = 0
    while scores[at] < best * (1 - TIE):
        at += 1
    return at


@subroutine
def _describe(node: Any, side: int, rule: Rule, work: Work) -> None:
    """Make `node` the leaf for one side of the cut in `work.left[:, 0]`."""
    node.weight, node.wrong, node.vote = 0.0, 0.0, 0
    most, n_present = 0.0, 0
    for plane in range(rule.n_classes):
        weight = _side_sum(work.left, 0, side, plane, work) * work.scales[plane]
        node.weight, n_present = node.weight + weight, n_present + (weight > 0)
        if weight > most * (1 + TIE):
            node.vote, most = plane, weight
    node.value = 1.0
    if rule.n_classes == 2:
        node.response = response = _response(work.left, 0, side, node, rule, work)
        node.vote = response > TIE
        node.value = 2.0 * node.vote - 1 if rule.link == SIGN else response
        if rule.link == ARCTANH or rule.link == HALF:
            node.value = response / 2 if rule.link == HALF else np.arctanh(response)
    for plane in range(rule.n_classes):
        if plane != node.vote:
            node.wrong += _side_sum(work.left, 0, side, plane, work) * work.scales[plane]
    node.open = n_present > 1 and node.depth < rule.max_depth
    if len(work.left) > rule.n_sums:
        node.open &= _side_sum(work.left, 0, side, rule.n_sums, work) >= 2 * rule.min_rows
    node.feature, node.entry, node.table, node.divided = -1, -1, -1, False


@inline
def _write_children(
    node: Any, feature: Any, rule: Rule, work: Work, nodes: Records, tables: Ints, used: Ints
) -> None:
    lead, n_missing = 0.0, 0
    for plane in range(len(work.left)):
        work.left[plane, 0] = work.chosen[plane]
        if plane < rule.n_classes:
            lead += (work.chosen[plane] - _side_sum(work.left, 0, 1, plane, work)) * work.scales[
                plane
            ]
            n_missing += work.histogram[plane, feature.start + feature.size - 1] > 0
    if not n_missing:
        node.missing_left = lead > TIE * node.weight
    swapped = False
    if feature.categorical:
        swapped = _write_table(node, feature, n_missing > 0, work, tables, used)
    node.left = used[0]
    used[0] += 2
    for side in range(2):
        child = nodes[node.left + side]
        child.depth, child.low, child.high = node.depth + 1, node.low, node.high
        _describe(child, side ^ swapped, rule, work)
    if feature.direction:
        rises = feature.direction > 0
        lower, upper = nodes[node.left + (not rises)], nodes[node.left + rises]
        lower.high = upper.low = (lower.response + upper.response) / 2


@inline
def _write_table(
    node: Any, feature: Any, has_missing: bool, work: Work, tables: Ints, used: Ints
) -> bool:
    """Write each slot's side. Missing values and absent levels go right, so the sides may swap."""
    n_present, swapped = node.table, node.missing_left
    for at in range(node.bin + 1 if has_missing else 0):
        swapped |= work.levels[at] == feature.size - 1
    node.table, node.missing_left = used[1], False
    used[1] += feature.size
    table = tables[node.table : used[1]]
    for slot in range(len(table)):
        table[slot] = 1
    for at in range(n_present):
        table[work.levels[at]] = (at > node.bin) != swapped
    return bool(swapped)
