"""The weights of given voters that have the largest soft margin, by linear programming.

The soft margin at `nu` is the mean of the lowest share `nu` of the margins, and at 0 the least
margin. The programme solved here is its dual: find the rows' weights, each at most 1/(nu n), under
which the best voter has the most error (Demiriz, Bennett and Shawe-Taylor 2002).
"""

from dataclasses import dataclass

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
    # The solver's tolerances are absolute, so weights are counted in rows.
    unit = 1 / np.count_nonzero(full | free)
    limits = np.bincount(which, caps[free])
    result = scipy.optimize.linprog(
        np.append(np.zeros(len(patterns)), -1.0),
        A_ub=np.hstack([-1.0 * patterns.T, np.ones((len(wrong), 1))]),
        b_ub=np.einsum("vr,r->v", wrong, caps * full) / unit,
        A_eq=[np.append(np.ones(len(patterns)), 0.0)],
        b_eq=[min(1 - caps[full].sum(), limits.sum()) / unit],
        bounds=np.column_stack([np.zeros(len(limits) + 1), np.append(limits / unit, np.inf)]),
        method="highs-ds",
        options={"presolve": False, "dual_feasibility_tolerance": TOLERANCE / 10},
    )
    if not result.success:
        raise InputError(f"LPBoost's solver failed: {result.message} Try another nu.")
    votes = np.where(-result.ineqlin.marginals > TOLERANCE / 100, -result.ineqlin.marginals, 0.0)
    votes /= votes.sum()
    row_weights = caps * full
    row_weights[free] = caps[free] * (np.maximum(result.x[:-1], 0) * unit / limits)[which]
    margins = 1 - 2 * np.einsum("v,vr->r", votes, wrong)
    level = 1 + 2 * float(result.eqlin.marginals[0])
    return Solution(votes, margins, row_weights, 1 + 2 * result.fun * unit), level


def _distinct_rows(wrong: Bools) -> tuple[Bools, Ints]:
    packed = np.ascontiguousarray(np.packbits(wrong, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return wrong[first], which
