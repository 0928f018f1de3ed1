"""Search for the integer vote with the least Occam bound.

The bound holds for all such votes at once, so nothing here can make a certificate wrong. The
search boosts on the logistic loss, refitting every weight in each round; rounds each stage at
several scales; and then improves the best few, one stump at a time, on the bound itself.
"""

from collections.abc import Iterator
from functools import cache
from operator import itemgetter
from typing import TypeAlias

import numpy as np
from scipy.special import expit

from certboost._base.arrays import Floats, Ints
from certboost._base.progress import report_progress
from certboost._training.votes.grid import Grid
from certboost.bounds._binomial import kl_upper
from certboost.bounds._occam import description_length
from certboost.bounds._voters import described_voters

# Whole weights by position in `Grid.splits`.
Vote: TypeAlias = dict[int, int]
CONSTANT = -1

_FINE_SCALES: Floats = np.asarray(1.2 ** np.arange(16))
_COARSE_SCALES = _FINE_SCALES[:6]
# Small tables get more starts, up to about this many cells of work.
_START_CELLS = 2**22
_SWEEPS = 6
_PATIENCE = 12
_MAX_WEIGHT = 24
_RIDGE = 1.0


def search_vote(
    grid: Grid, rungs: Ints, y: Ints, n_counted: int, delta: float, max_stumps: int
) -> Vote:
    """`rungs` and `y` may be a random part of the `n_counted` rows."""
    search = _Search(grid, rungs, y, n_counted, delta)
    coarse, fine = [], []
    for stage, fitted in enumerate(search.boosted(max_stumps)):
        report_progress("Choosing stumps", stage, max_stumps)
        coarse.append(search.rounded(*fitted, _COARSE_SCALES))
        fine.append(search.rounded(*fitted, _FINE_SCALES))
        if stage - np.argmin([bound for bound, _ in fine]) >= _PATIENCE:
            break
    # A coarse rounding starts worse than a fine one, and often ends better.
    n_each = min(max(_START_CELLS // max(rungs.size, 1), 3), 10)
    starts = dict(
        sorted(coarse, key=itemgetter(0))[:n_each] + sorted(fine, key=itemgetter(0))[:n_each]
    )
    improved = []
    for done, start in enumerate(starts.items()):
        report_progress("Shortening the vote", done, len(starts))
        improved.append(search.improved(*start, max_stumps))
    return min(improved, key=itemgetter(0))[1]


class _Search:
    def __init__(self, grid: Grid, rungs: Ints, y: Ints, n_counted: int, delta: float) -> None:
        self.rungs, self.y = np.ascontiguousarray(rungs.T), y.astype(np.intp)
        self.n_counted, self.delta = n_counted, delta
        self.sizes = [len(ladder) for ladder in grid.ladders]
        self.places = [(j, cut) for j, size in enumerate(self.sizes) for cut in range(size)]
        voters = described_voters(grid.evidence, n_counted)
        self.length = cache(
            lambda k, total: description_length(voters, k, total, distinct=True) if k else 1e9
        )

    def column(self, member: int) -> Ints:
        if member == CONSTANT:
            return np.ones(len(self.y), np.intp)
        ladder, cut = self.places[member]
        return np.where(self.rungs[ladder] <= cut, 1, -1)

    def bounds(self, errors: Ints, k: Ints, total: Ints) -> Floats:
        lengths = list(map(self.length, k.tolist(), total.tolist()))
        return np.asarray(kl_upper(errors / len(self.y), self.n_counted, self.delta, lengths))

    def boosted(self, max_stumps: int) -> Iterator[tuple[list[int], Floats, Floats]]:
        """The members, their columns and their real weights, from the constant alone upwards."""
        members, weights = [CONSTANT], np.zeros(1)
        columns = self.column(CONSTANT)[None].astype(np.float64)
        while True:
            for _ in range(3):
                p = expit(weights @ columns)
                curvature = (columns * (p * (1 - p))) @ columns.T + _RIDGE * np.eye(len(members))
                step = np.linalg.solve(curvature, columns @ (self.y - p) - _RIDGE * weights)
                weights = weights + step / max(1.0, np.abs(step).max())
            yield members, columns, weights
            if len(members) > min(max_stumps, len(self.places)):
                return
            gains = self._gains(expit(weights @ columns))
            gains[members[1:]] = -np.inf
            members = [*members, int(gains.argmax())]
            columns = np.vstack([columns, self.column(members[-1])])
            weights = np.append(weights, 0.0)

    def rounded(
        self, members: list[int], columns: Floats, weights: Floats, scales: Floats
    ) -> tuple[float, Vote]:
        """The best of the roundings at several scales."""
        weights = weights if weights.any() else np.ones(len(weights))
        largest = np.abs(weights[1:]).max(initial=0.0) or np.abs(weights[0])
        points = np.rint(np.outer(scales, weights / largest).clip(-1000, 1000))
        errors = ((points @ columns > 0) != self.y).sum(axis=1)
        whole = points.astype(np.intp)
        bounds = self.bounds(errors, (whole != 0).sum(axis=1), np.abs(whole).sum(axis=1))
        best = zip(members, whole[bounds.argmin()].tolist(), strict=True)
        return bounds.min(), {member: weight for member, weight in best if weight}

    def improved(self, bound: float, vote: Vote, max_stumps: int) -> tuple[float, Vote]:
        """Add, drop, reweight or replace one stump at a time, while the bound falls."""
        for _ in range(_SWEEPS):
            before = bound
            for leaving in [*sorted(vote.keys() - {CONSTANT}), None]:
                rest = {member: weight for member, weight in vote.items() if member != leaving}
                if len(rest.keys() - {CONSTANT}) < max_stumps:
                    reach = min(max(map(abs, vote.values())) + 1, _MAX_WEIGHT)
                    new_bound, new_vote = self._best_addition(rest, reach)
                    if new_bound < bound * (1 - 1e-9):
                        bound, vote = new_bound, new_vote
            if bound == before:
                break
        return bound, vote

    def _best_addition(self, vote: Vote, reach: int) -> tuple[float, Vote]:
        """The best vote with one stump more, or none, and with any nearby constant."""
        scores = np.zeros(len(self.y), np.intp)
        for member, weight in vote.items():
            scores += weight * self.column(member)
        left, everywhere = self._errors_by_shift(scores, 2 * reach)
        free = np.setdiff1d(np.arange(len(self.places)), list(vote))
        moves = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
        weights, shifts = moves if len(free) else moves[:, moves[0] == 0]
        on_left, on_right = 2 * reach + shifts + weights, 2 * reach + shifts - weights
        left = left[free].T.copy() if len(free) else everywhere[:, None]
        table = left[on_left] - left[on_right]
        choices = table.argmin(axis=1)
        errors = table.min(axis=1) + everywhere[on_right]
        constants = vote.get(CONSTANT, 0) + shifts
        others = [abs(weight) for member, weight in vote.items() if member != CONSTANT]
        k = len(others) + (weights != 0).astype(np.intp) + (constants != 0)
        total = sum(others) + np.abs(weights) + np.abs(constants)
        bounds = self.bounds(errors, k, total)
        best = bounds.argmin()
        vote = vote | {CONSTANT: int(constants[best])}
        if weights[best]:
            vote[int(free[choices[best]])] = int(weights[best])
        return bounds[best], {member: weight for member, weight in vote.items() if weight}

    def _errors_by_shift(self, scores: Ints, reach: int) -> tuple[Ints, Ints]:
        """For each shift of the scores from -reach up: the errors on each split's left, and all.

        Rows that no shift can flip are in the total only, as they cancel between the two sides.
        """
        near = (scores > -reach) & (scores <= reach)
        width = 2 * (2 * reach + 1)
        # A row is predicted positive from the shift 1 - score up.
        keys = 2 * (reach + 1 - scores[near]) + self.y[near]
        counts = [np.bincount(keys, minlength=width)[None]]
        for rungs, size in zip(self.rungs[:, near], self.sizes, strict=True):
            by_rung = np.bincount(
                rungs.astype(np.intp) * width + keys, minlength=(size + 1) * width
            )
            counts.append(by_rung.reshape(-1, width)[:-1].cumsum(axis=0))
        flipped = np.vstack(counts).reshape(-1, width // 2, 2).cumsum(axis=1)
        errors = (flipped[:, :, 0] + flipped[:, -1:, 1] - flipped[:, :, 1]).astype(np.int32)
        return errors[1:], errors[0] + np.count_nonzero(((scores > 0) != self.y) & ~near)

    def _gains(self, p: Floats) -> Floats:
        """What a Newton step on each split would take off the logistic loss."""
        slope, curve = self.y - p, p * (1 - p)
        left_slope, left_curve = self._left_sums(slope), self._left_sums(curve)
        right = (slope.sum() - left_slope) ** 2 / (curve.sum() - left_curve + _RIDGE)
        return np.asarray(left_slope**2 / (left_curve + _RIDGE) + right)

    def _left_sums(self, values: Floats) -> Floats:
        pairs = zip(self.rungs, self.sizes, strict=True)
        return np.concatenate([np.bincount(r, values, size + 1)[:-1].cumsum() for r, size in pairs])
