"""Walk trees and look up step functions. The arrays are those of `Ensemble`."""

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints
from certboost._kernels.compile import inline, lean_kernel

Nodes = tuple[Ints, Floats, Bools, Ints, Ints, Ints]

Steps = tuple[Ints, Ints, Ints, Floats, Floats, Floats, Bools]

BLOCK = 128


@inline
def _is_listed(code: float, levels: Ints, low: int, high: int) -> bool:
    while high - low > 1:
        middle = (low + high) >> 1
        if levels[middle] <= code:
            low = middle
        else:
            high = middle
    return bool(levels[low] == code)


@inline
def _descend(X: Floats, root: int, nodes: Nodes, reached: Ints, moving: Ints) -> None:
    """Take all rows down a level at a time, so that no row waits on its own last comparison."""
    feature, threshold, missing_left, left, level_start, levels = nodes
    for row in range(len(X)):
        reached[row], moving[row] = root, row
    n_moving = len(X) if feature[root] >= 0 else 0
    while n_moving:
        n_left = np.uint64(0)
        for position in range(n_moving):
            row = moving[position]
            node = reached[row]
            x = X[row, np.uint32(feature[node])]
            low, high = level_start[node], level_start[node + np.uint32(1)]
            goes_left = (x <= threshold[node]) | (np.isnan(x) & missing_left[node])
            if low < high:
                goes_left = _is_listed(x, levels, low, high)
            reached[row] = child = np.uint32(left[node] + 1 - goes_left)
            moving[n_left] = row
            n_left += np.uint64(feature[child] >= 0)
        n_moving = int(np.int64(n_left))


@lean_kernel
def find_leaves(X: Floats, roots: Ints, nodes: Nodes, buffer: Ints, leaves: Ints) -> None:
    for start in range(0, len(X), BLOCK):
        block = X[start : start + BLOCK]
        for tree in range(len(roots)):
            _descend(block, roots[tree], nodes, buffer[0], buffer[1])
            for row in range(len(block)):
                leaves[start + row, tree] = buffer[0, row]


@lean_kernel
def add_trees(
    X: Floats, roots: Ints, nodes: Nodes, value: Floats, output: Ints, buffer: Ints, scores: Floats
) -> None:
    for start in range(0, len(X), BLOCK):
        block, own, reached = X[start : start + BLOCK], scores[start:], buffer[0]
        for root in roots:
            _descend(block, root, nodes, reached, buffer[1])
            for row in range(len(block)):
                own[row, np.uint32(output[reached[row]])] += value[reached[row]]


def walking_buffer() -> Ints:
    return np.empty((2, BLOCK), np.uint32)


@lean_kernel
def add_steps(X: Floats, steps: Steps, buffer: Floats, scores: Floats) -> None:
    """Add step functions, a block of rows at a time, so that each comparison covers many rows.

    Function `s` reads `feature[s]` and adds to `output[s]`. Its steps, from `starts[s]`, are a
    multiple of four. On levels, `rises` is a table of what each level adds.
    """
    feature, output, starts, thresholds, rises, missing_rise, on_levels = steps
    for start in range(0, len(X), BLOCK):
        block = X[start : start + BLOCK]
        values, sums = buffer[0, : len(block)], buffer[1, : len(block)]
        for s in range(len(feature)):
            if s == 0 or output[s] != output[s - 1]:
                for row in range(len(block)):
                    sums[row] = scores[start + row, output[s]]
            column = np.uint64(feature[s])
            for row in range(len(block)):
                values[row] = block[row, column]
            own = slice(starts[s], starts[s + 1])
            if on_levels[s]:
                _add_levels(values, rises[own], sums)
            else:
                _add_rises(values, thresholds[own], rises[own], missing_rise[s], sums)
            if s == len(feature) - 1 or output[s] != output[s + 1]:
                for row in range(len(block)):
                    scores[start + row, output[s]] = sums[row]


@inline
def _add_levels(values: Floats, table: Floats, sums: Floats) -> None:
    for row in range(len(values)):
        sums[row] += table[int(values[row])] if 0 <= values[row] < len(table) else 0.0


@inline
def _add_rises(
    values: Floats, thresholds: Floats, rises: Floats, missing_rise: float, sums: Floats
) -> None:
    for at in range(0, len(thresholds), 4):
        t0, t1, t2, t3 = thresholds[at], thresholds[at + 1], thresholds[at + 2], thresholds[at + 3]
        r0, r1, r2, r3 = rises[at], rises[at + 1], rises[at + 2], rises[at + 3]
        if_missing = 0.0 if at else missing_rise
        for row in range(len(values)):
            x = values[row]
            low = (r0 if x > t0 else 0.0) + (r1 if x > t1 else 0.0)
            high = (r2 if x > t2 else 0.0) + (r3 if x > t3 else 0.0)
            sums[row] += if_missing if np.isnan(x) else low + high
