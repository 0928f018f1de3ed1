"""The weights of given voters that have the largest soft margin, by linear programming.

The soft margin at `nu` is the mean of the lowest share `nu` of the margins, and at 0 the least
margin. The programme solved here is its dual: find the rows' weights, each at most 1/(nu n), under
which the best voter has the most error (Demiriz, Bennett and Shawe-Taylor 2002).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from certboost._base.arrays import Bools, Floats, Ints
from certboost._base.errors import InputError

# Margins and edges that differ by less are equal, as far as the solver can tell.
TOLERANCE = 1e-8
_FEWEST_FREE_ROWS = 200


@dataclass(frozen=True, eq=False)
class Solution:
    """`votes` and `row_weights` each add up to 1. Under those, `soft_margin` is the best edge."""

    votes: Floats
    margins: Floats
    row_weights: Floats
    soft_margin: float


def best_vote(wrong: Bools, shares: Floats, nu: float, guess: Floats) -> Solution:
    """`wrong` has shape (n_voters, n_rows), and `shares`, one for each row, add up to 1.

    At the optimum, rows below the margin have full weight and those above it none. So only the
    rows near it, by the margins in `guess`, are left free, and any that prove misplaced join them.
    """
    caps = np.minimum(shares / nu, 1.0) if nu else np.ones(len(shares))
    order = np.argsort(guess, kind="stable")
    last = np.searchsorted(np.cumsum(caps[order]), 1.0)
    reach = max(len(wrong), _FEWEST_FREE_ROWS)
    full, free = np.zeros((2, len(shares)), np.bool_)
    full[order[: max(last - reach, 0)]] = True
    free[order[max(last - reach, 0) : last + 2 * reach]] = True
    while True:
        solution, level = _solve(wrong, caps, full, free)
        misplaced = np.where(full, 1, -1) * (solution.margins - level) * ~free
        worst = np.argsort(-misplaced, kind="stable")[: np.count_nonzero(free)]
        if not len(worst := worst[misplaced[worst] > TOLERANCE]):
            return solution
        full[worst], free[worst] = False, True


def soft_margin_turns(margins: Floats, shares: Floats) -> float:
    """The `nu` above which these margins' soft margin is positive."""
    order = np.argsort(margins, kind="stable")
    return float(shares[order][np.cumsum((shares * margins)[order]) <= 0].sum())


def _solve(wrong: Bools, caps: Floats, full: Bools, free: Bools) -> tuple[Solution, float]:
    """The optimum with the `full` rows at their caps, and the margin at which the free ones lie."""
    patterns, which = _distinct_rows(wrong[:, free].T)
    limits, n_voters, n_free = np.bincount(which, caps[free]), len(wrong), len(patterns)
    right = 1.0 - 2 * patterns.T
    fixed_edges = caps[full].sum() - 2 * np.einsum("vr,r->v", wrong, caps * full)
    # The variables are the free rows' weights, each voter's slack, and the best edge.
    differences = _differences(right)
    edges = differences @ np.hstack([right, np.eye(n_voters), -np.ones((n_voters, 1))])
    total = np.append(np.ones(n_free), np.zeros(n_voters + 1))
    sides = np.append(-differences @ fixed_edges, min(1 - caps[full].sum(), limits.sum()))
    lower = np.append(np.zeros(n_free + n_voters), -np.inf)
    upper = np.append(limits, np.full(n_voters + 1, np.inf))
    # The solver's tolerances are absolute, so weights are counted in rows.
    unit = 1 / np.count_nonzero(full | free)
    result = scipy.optimize.linprog(
        np.append(np.zeros(n_free + n_voters), 1.0),
        A_eq=np.vstack([edges, total]),
        b_eq=sides / unit,
        bounds=np.column_stack([lower, upper / unit]),
        method="highs-ipm",
        options={"presolve": False, "dual_feasibility_tolerance": TOLERANCE / 10},
    )
    if not result.success:
        raise InputError(f"LPBoost's solver failed: {result.message} Try another nu.")
    votes = result.lower.marginals[n_free:-1]
    votes = np.where(votes > TOLERANCE / 100, votes, 0.0)
    votes /= votes.sum()
    row_weights = caps * full
    row_weights[free] = caps[free] * (np.maximum(result.x[:n_free], 0) * unit / limits)[which]
    margins = 1 - 2 * np.einsum("v,vr->r", votes, wrong)
    return Solution(votes, margins, row_weights, result.fun * unit), result.eqlin.marginals[-1]


def _differences(right: Floats) -> Any:
    """An invertible matrix that leaves few entries of `right`, which makes the solver much faster.

    Many voters nearly equal another or its negation, as stumps on one feature do. One is kept
    whole, and the rest give way to their differences along the tree that links the most alike.
    """
    likeness = right @ right.T
    distances = np.triu(right.shape[1] + 1 - np.abs(likeness), 1)
    one, other = scipy.sparse.csgraph.minimum_spanning_tree(distances).nonzero()
    each = scipy.sparse.eye_array(len(right), format="csr")
    signs = scipy.sparse.diags_array(np.where(likeness[one, other] < 0, -1.0, 1.0))
    return scipy.sparse.vstack([each[[0]], each[one] - signs @ each[other]])


def _distinct_rows(wrong: Bools) -> tuple[Bools, Ints]:
    packed = np.ascontiguousarray(np.packbits(wrong, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return wrong[first], which
