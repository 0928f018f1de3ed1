"""Shapley values of a sum of trees, where an unknown feature follows the training rows' shares.

For one leaf, let z_j be the share of rows that pass the path's tests on feature j, and o_j be 1 if
this row passes them, else 0. With f_j(t) = z_j (1 - t) + o_j t, the leaf gives feature i

    value * ∫ (o_i - z_i) / f_i(t) * Π_j f_j(t) dt,  over 0 <= t <= 1,

because Shapley's weights are Beta integrals. The integrand is a polynomial of degree below the
tree's depth, so a few Gauss-Legendre points give it exactly. Both the product and the quotient
(the `credit`) are built up edge by edge, for a block of rows at a time.
"""

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints
from certboost._kernels.compile import inline, kernel
from certboost._kernels.predict import Nodes


@inline
def _goes_left(values: Floats, node: int, nodes: Nodes, listed: Bools, goes_left: Bools) -> None:
    _, threshold, missing_left, _, level_start, levels = nodes
    if level_start[node] == level_start[node + 1]:
        for row in range(len(values)):
            x = values[row]
            goes_left[row] = (x <= threshold[node]) | (np.isnan(x) & missing_left[node])
        return
    for at in range(level_start[node], level_start[node + 1]):
        listed[levels[at]] = True
    for row in range(len(values)):
        goes_left[row] = 0 <= values[row] < len(listed) and listed[int(values[row])]
    for at in range(level_start[node], level_start[node + 1]):
        listed[levels[at]] = False


@inline
def _follow_edge(
    t: float, z: float, share: float, passed: Bools, passes: Bools, above: Floats, out: Floats
) -> None:
    """Write the product and the edge's credit. `z` and `passed` cover earlier tests alone."""
    before, after = z * (1 - t) + t, z * share * (1 - t) + t
    kept, kept_credit = after / before, (1 - z * share) / after - (1 - z) / before
    lost, lost_credit = z * share * (1 - t) / before, -1 / (1 - t) - (1 - z) / before
    for row in range(len(above)):
        factor = lost if passed[row] else share
        credit = lost_credit if passed[row] else 0.0
        out[0, row] = above[row] * (kept if passes[row] else factor)
        out[1, row] = kept_credit if passes[row] else credit


@kernel
def add_shapley(
    columns: Floats,
    nodes: Nodes,
    walk: tuple[Ints, Ints, Floats, Floats, Ints],
    quadrature: Floats,
    listed: Bools,
    totals: Floats,
) -> None:
    """Add to `totals[feature, output, row]`, for the rows' values in `columns[feature, row]`.

    `walk` holds the nodes in depth-first order, then each node's depth, share of its parent's rows,
    points and output. `listed` is all False, with a place for each level.
    """
    feature, left = nodes[0], nodes[3]
    order, depth, share, points, output = walk
    n_rows, n_steps = columns.shape[1], 1
    for node in order:
        n_steps = max(n_steps, depth[node] + 1)
    path, z = np.empty(n_steps, np.int64), np.ones(n_steps)
    goes_left, passes = np.ones((n_steps, n_rows), np.bool_), np.ones((n_steps, n_rows), np.bool_)
    terms = np.ones((n_steps, quadrature.shape[1], 2, n_rows))
    for node in order:
        d = depth[node]
        path[d] = node
        if d:
            parent, earlier = path[d - 1], d - 1
            while earlier and feature[path[earlier - 1]] != feature[parent]:
                earlier -= 1
            z[d], is_left = z[earlier] * share[node], node == left[parent]
            for row in range(n_rows):
                passes[d, row] = passes[earlier, row] & (goes_left[d - 1, row] == is_left)
            for q in range(quadrature.shape[1]):
                t, above, out = quadrature[0, q], terms[d - 1, q, 0], terms[d, q]
                _follow_edge(t, z[earlier], share[node], passes[earlier], passes[d], above, out)
        if feature[node] >= 0:
            _goes_left(columns[feature[node]], node, nodes, listed, goes_left[d])
            continue
        for step in range(d):
            total = totals[feature[path[step]], output[node]]
            for q in range(quadrature.shape[1]):
                weight = points[node] * quadrature[1, q]
                product, credit = terms[d, q, 0], terms[step + 1, q, 1]
                for row in range(n_rows):
                    total[row] += weight * product[row] * credit[row]
