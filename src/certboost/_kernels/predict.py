"""Walk trees and look up step functions. The arrays are those of `Ensemble`."""

import numpy as np

from certboost._arrays import Bools, Floats, Ints
from certboost._kernels.compile import inline, kernel

Nodes = tuple[Ints, Floats, Bools, Ints, Ints, Ints]

_BLOCK = 256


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
def _leaf_of(X: Floats, row: int, node: int, nodes: Nodes) -> int:
    feature, threshold, missing_left, left, level_start, levels = nodes
    while feature[node] >= 0:
        x = X[row, feature[node]]
        if level_start[node] < level_start[node + 1]:
            goes_left = _is_listed(x, levels, level_start[node], level_start[node + 1])
        else:
            goes_left = (x <= threshold[node]) | (np.isnan(x) & missing_left[node])
        node = left[node] + 1 - goes_left
    return node


@kernel
def find_leaves(X: Floats, roots: Ints, nodes: Nodes, leaves: Ints) -> None:
    for row in range(len(X)):
        for tree in range(len(roots)):
            leaves[row, tree] = _leaf_of(X, row, roots[tree], nodes)


@kernel
def add_trees(
    X: Floats, roots: Ints, nodes: Nodes, value: Floats, output: Ints, scores: Floats
) -> None:
    for start in range(0, len(X), _BLOCK):
        for root in roots:
            for row in range(start, min(start + _BLOCK, len(X))):
                leaf = _leaf_of(X, row, root, nodes)
                scores[row, output[leaf]] += value[leaf]
