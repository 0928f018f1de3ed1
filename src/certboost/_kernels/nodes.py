"""Fill in the records of a root, and of the children of a chosen cut."""

from typing import Any

import numpy as np

from certboost._base.arrays import Ints
from certboost._kernels.compile import inline, subroutine
from certboost._kernels.records import ARCTANH, HALF, SIGN, TIE, Records
from certboost._kernels.sums import Rule, Work, side_response, side_sum, side_weight, sum_slots


@inline
def start_node(node: Any, any_feature: Any, rule: Rule, work: Work) -> None:
    """Put all of the node's rows to the right of `work.left[:, 0]`, and give a root its limits.

    Several threads may do this to one root at once: they store the same values.
    """
    for plane in range(len(work.left)):
        work.left[plane, 0] = 0
        work.totals[plane] = sum_slots(work.histogram[plane], any_feature.start, any_feature.size)
    if node.depth == 0:
        node.low, node.high = -np.inf, np.inf
        node.least_weight = rule.least_share * side_weight(work.left, 0, 1, rule, work)
        node.response = side_response(work.left, 0, 1, node, rule, work)


@subroutine
def describe(node: Any, side: int, rule: Rule, work: Work) -> None:
    """Make `node` the leaf for one side of the cut in `work.left[:, 0]`."""
    node.weight, node.wrong, node.vote = 0.0, 0.0, 0
    most, n_present = 0.0, 0
    for plane in range(rule.n_classes):
        weight = side_sum(work.left, 0, side, plane, work) * work.scales[plane]
        node.weight, n_present = node.weight + weight, n_present + (weight > 0)
        if weight > most * (1 + TIE):
            node.vote, most = plane, weight
    node.value = 1.0
    if rule.n_classes == 2:
        node.response = response = side_response(work.left, 0, side, node, rule, work)
        node.vote = response > TIE
        node.value = 2.0 * node.vote - 1 if rule.link == SIGN else response
        if rule.link == ARCTANH or rule.link == HALF:
            node.value = response / 2 if rule.link == HALF else np.arctanh(response)
    for plane in range(rule.n_classes):
        if plane != node.vote:
            node.wrong += side_sum(work.left, 0, side, plane, work) * work.scales[plane]
    node.open = n_present > 1 and node.depth < rule.max_depth
    if len(work.left) > rule.n_sums:
        node.open &= side_sum(work.left, 0, side, rule.n_sums, work) >= 2 * rule.min_rows
    node.feature, node.entry, node.table, node.divided = -1, -1, -1, False


@inline
def write_children(
    node: Any, feature: Any, rule: Rule, work: Work, nodes: Records, tables: Ints, used: Ints
) -> None:
    lead, n_missing = 0.0, 0
    for plane in range(len(work.left)):
        work.left[plane, 0] = work.chosen[plane]
        if plane < rule.n_classes:
            lead += (work.chosen[plane] - side_sum(work.left, 0, 1, plane, work)) * work.scales[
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
        child.least_weight = node.least_weight
        describe(child, side ^ swapped, rule, work)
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
