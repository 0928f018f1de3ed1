"""Find each node's best split in its histogram.

The search has three stages, so that threads can share the features between them. RANK scores the
cuts between bins, and bounds those inside. REFINE reads a bin's sorted rows only where that bound
could beat or tie the best cut. CHOOSE takes, of the cuts that tie with the best, the lowest
feature's lowest, and writes the children.
"""

from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._kernels.compile import inline, lean_kernel, subroutine
from certboost._kernels.lanes import LANES, scan_leads
from certboost._kernels.nodes import describe, start_node, write_children
from certboost._kernels.records import CUT_FOLLOWS, ERROR, ROW_BITS, TIE, Records, units
from certboost._kernels.scores import NONE, bound_bins, largest, score_cuts, score_sums
from certboost._kernels.sums import Rule, Sorted, Work, accumulate, accumulate_rows, order_levels

RANK, REFINE, CHOOSE = 1, 2, 4
# What is known of a feature: its best score, the bound on its inner cuts, and their best bins.
N_RANKS = 4
_SCORE, _BOUND, _EARLIEST, _LATEST = range(N_RANKS)


@lean_kernel
def search(
    features: Records,
    inside: tuple[Ints, Ints, Floats, Ints, int],
    sums: Ints,
    figures: Floats,
    ranking: Floats,
    histograms: Ints,
    scales: Floats,
    nodes: Records,
    tables: Ints,
    used: Ints,
    tasks: Ints,
    settings: tuple[int, int, int, int, int, int, float],
    smoothing: float,
    stages: int,
    first: int,
    last: int,
) -> None:
    """Run `stages` on the features from `first` to `last`. A task is a node and its histogram."""
    rule, rows, n = Rule(*settings, smoothing), Sorted(*inside), len(scales)
    scratch = sums[0], sums[1], sums[4 : 4 + n], sums[4 + n :], sums[2], sums[3], figures
    for task in range(len(tasks)):
        node, work = nodes[tasks[task, 0]], Work(histograms[tasks[task, 1]], scales, *scratch)
        ranks, scores = ranking[task], ranking[task, _SCORE]
        for stage in (RANK, REFINE, CHOOSE):
            if not stages & stage or (stage == REFINE and not len(rows.order)):
                continue
            start_node(node, features[first], rule, work)
            best = np.inf if stage == RANK else largest(scores)
            low, high, floor = first, last, best * (1 - TIE)
            if stage == CHOOSE:
                low = _feature_to_split(node, scores, best, rule, work)
                high, floor = low + (low >= 0), min(floor, scores[low] * (1 - TIE / 100))
            for at in range(low, high):
                feature, rank = features[at], ranks[:, at]
                if stage == RANK:
                    rank[_SCORE], rank[_BOUND], rank[_EARLIEST], rank[_LATEST] = NONE, NONE, 0, -1
                elif stage == REFINE and rank[_BOUND] < floor:
                    continue
                if stage == CHOOSE or not _is_plain(feature, rule):
                    _examine(feature, node, rule, work, rows, floor, stage, rank)
                elif stage == RANK:
                    _rank_by_error(feature, work, rows, rank)
                else:
                    _refine_by_error(feature, work, rows, floor, rank)
                if stage == CHOOSE:
                    node.feature = at
                    write_children(node, feature, rule, work, nodes, tables, used)
                floor = max(floor, rank[_SCORE] * (1 - TIE))


@inline
def _feature_to_split(node: Any, scores: Floats, best: float, rule: Rule, work: Work) -> int:
    """Describe a root as a leaf. Return the lowest of the best features, or -1 to stay a leaf."""
    if node.depth == 0:
        describe(node, 1, rule, work)
    unsplit = work.figures[1, :1]
    score_sums(work.left, 0, rule, work, unsplit)
    node.gain, node.bin = max(best - unsplit[0], 0.0), 1 << 30
    # A split that gains nothing itself may let its children gain, as in an exclusive or.
    looks_ahead = rule.criterion != ERROR and node.depth + 2 <= rule.max_depth
    if not node.open or best < 0 or (node.gain <= TIE * best and not looks_ahead):
        return -1
    at = 0
    while scores[at] < best * (1 - TIE):
        at += 1
    return at


@inline
def _is_plain(feature: Any, rule: Rule) -> bool:
    """Whether only the extremes of one running sum matter, which is the commonest case."""
    free = not feature.categorical and not feature.direction and not rule.least_share
    return free and rule.criterion == ERROR and rule.n_classes == 2 and rule.min_rows == 1


@inline
def _rank_by_error(feature: Any, work: Work, rows: Sorted, rank: Floats) -> None:
    low, high = np.uint64(feature.start), np.uint64(feature.start + feature.size - 1)
    minus, plus = work.histogram[0], work.histogram[1]
    down, up = work.scales[0], work.scales[1]
    rest, inner = np.uint64(feature.start + (feature.size - 1 & -LANES)), feature.has_inner_cuts
    n_minus, n_plus, most, least, outer_most, outer_least = (
        scan_leads(minus, plus, rows.spans, low, rest, down, up, inner)
        if rest > low
        else (0, 0, 0.0, 0.0, 0.0, 0.0)
    )
    for slot in range(rest, high):
        was_minus, was_plus = n_minus * down, n_plus * up
        n_minus, n_plus = n_minus + minus[slot], n_plus + plus[slot]
        is_minus, is_plus = n_minus * down, n_plus * up
        most, least = max(most, is_plus - is_minus), min(least, is_plus - is_minus)
        if inner and rows.spans[slot, 1]:
            outer_most = max(outer_most, is_plus - was_minus)
            outer_least = min(outer_least, was_plus - is_minus)
    rising, falling = _right_if_no_row_is_left(n_minus, n_plus, high, work)
    rank[_SCORE] = max(rising - least, falling + most)
    if feature.has_inner_cuts:
        rank[_BOUND] = max(rising - outer_least, falling + outer_most)


@inline
def _right_if_no_row_is_left(
    n_minus: int, n_plus: int, missing: Any, work: Work
) -> tuple[float, float]:
    """The weight that a rising and a falling stump get right, if their left side is empty.

    The left side's lead of class 1 over class 0 comes off the first, and adds to the second.
    """
    down, up = work.scales[0], work.scales[1]
    majority = max(work.histogram[0, missing] * down, work.histogram[1, missing] * up)
    return n_plus * up + majority, n_minus * down + majority


@inline
def _refine_by_error(feature: Any, work: Work, rows: Sorted, floor: float, rank: Floats) -> None:
    low, high = np.uint64(feature.start), np.uint64(feature.start + feature.size - 1)
    minus, plus, weights = work.histogram[0], work.histogram[1], rows.weights[0]
    down, up = work.scales[0], work.scales[1]
    n_minus, n_plus = work.totals[0] - minus[high], work.totals[1] - plus[high]
    rising, falling = _right_if_no_row_is_left(n_minus, n_plus, high, work)
    n_minus, n_plus = 0, 0
    for slot in range(low, high):
        left_minus, left_plus = n_minus, n_plus
        n_minus, n_plus = n_minus + minus[slot], n_plus + plus[slot]
        lowest, highest = left_plus * up - n_minus * down, n_plus * up - left_minus * down
        if max(rising - lowest, falling + highest) < floor or not rows.spans[slot, 1]:
            continue
        most = least = left_plus * up - left_minus * down
        for entry in range(np.uint64(rows.spans[slot, 0]), np.uint64(rows.spans[slot, 1])):
            row = rows.order[entry] & ROW_BITS
            amount = units(weights[row])
            positive = amount * (row >= rows.first_positive)
            left_minus, left_plus = left_minus + amount - positive, left_plus + positive
            lead = left_plus * up - left_minus * down
            if rows.order[entry] & CUT_FOLLOWS:
                most, least = max(most, lead), min(least, lead)
        _note_inner(int(np.int64(slot - low)), max(rising - least, falling + most), rank)
        floor = max(floor, rank[_SCORE] * (1 - TIE))


@inline
def _note_inner(at: int, score: float, rank: Floats) -> None:
    """Keep the range of bins whose inner cuts could tie with the feature's best."""
    if score >= rank[_SCORE] * (1 - 2 * TIE):
        if score * (1 - 2 * TIE) > rank[_SCORE] or rank[_LATEST] < 0:
            rank[_EARLIEST] = rank[_LATEST] = at
        rank[_EARLIEST], rank[_LATEST] = min(rank[_EARLIEST], at), max(rank[_LATEST], at)
        rank[_SCORE] = max(rank[_SCORE], score)


@subroutine
def _examine(
    feature: Any,
    node: Any,
    rule: Rule,
    work: Work,
    rows: Sorted,
    floor: float,
    stage: int,
    rank: Floats,
) -> None:
    """Run a stage on any feature, under any rule. CHOOSE writes the cut to `node`."""
    n_bins = order_levels(feature, node, rule, work) if feature.categorical else feature.size - 1
    n_missing = 0
    for plane in range(rule.n_classes):
        n_missing += work.histogram[plane, feature.start + feature.size - 1] > 0
    bounds = work.figures[1, :n_bins]
    for missing_left in range(2 if n_missing and not feature.categorical else 1):
        accumulate(feature, n_bins, missing_left, work)
        if feature.has_inner_cuts and stage != CHOOSE:
            bound_bins(feature, rule, work, rows, bounds)
            rank[_BOUND] = max(rank[_BOUND], largest(bounds))
        first, last = (
            (0, n_bins) if stage == REFINE else (int(rank[_EARLIEST]), int(rank[_LATEST]) + 1)
        )
        # The cuts between bins come first, and then the inner cuts of each bin that could matter.
        for at in range(first - (stage != REFINE), last):
            left, end, is_inner = work.left, n_bins + 1, at >= first
            if is_inner:
                if bounds[at] < floor if stage == REFINE else at > node.bin:
                    continue
                left, end = work.inner, accumulate_rows(feature.start + at, at, rule, work, rows)
            begin, scores = score_cuts(left, end, feature, node, rule, work)
            if stage == RANK:
                rank[_SCORE] = max(rank[_SCORE], largest(scores))
            elif stage == REFINE:
                _note_inner(at, largest(scores), rank)
                floor = max(floor, rank[_SCORE] * (1 - TIE))
            for cut in range(begin, begin + len(scores) if stage == CHOOSE else 0):
                if scores[cut - begin] >= floor:
                    place = (at, work.entries[cut]) if is_inner else (cut - 1, -1)
                    _keep_lower(node, place, missing_left, left, cut, work)
                    break
    if stage == CHOOSE and feature.categorical:
        node.table = n_bins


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
