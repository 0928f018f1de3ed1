"""A sum of stumps is a constant plus one step function for each feature, which predicts faster."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from certboost._base.arrays import Floats
from certboost._kernels.predict import Steps

if TYPE_CHECKING:
    from certboost._model.ensemble import Ensemble


def as_steps(stumps: Ensemble) -> tuple[Floats, Steps]:
    """The constant for each output, and the arrays that `add_steps` reads."""
    roots = stumps.tree_start[:-1]
    splits = roots[stumps.feature[roots] >= 0]
    on_levels = np.diff(stumps.level_start)[splits] > 0
    # The leaf of a low number, or of an unlisted level, goes into the constant. A row that reaches
    # the other leaf takes it out again.
    usual, other = stumps.left[splits] + on_levels, stumps.left[splits] + ~on_levels
    constant = np.concatenate([roots[stumps.feature[roots] < 0], usual])
    base = np.bincount(stumps.output[constant], stumps.points[constant], stumps.n_outputs)

    splits, on_levels = np.tile(splits, 2), np.tile(on_levels, 2)
    outputs = stumps.output[np.concatenate([other, usual])].astype(np.int64)
    rises = np.concatenate([stumps.points[other], -stumps.points[usual]])
    keys, function = np.unique(
        outputs << 33 | stumps.feature[splits].astype(np.int64) << 1 | on_levels,
        return_inverse=True,
    )
    missing_rise = np.bincount(function, rises * ~stumps.missing_left[splits], len(keys))

    numeric = ~on_levels
    distinct, rank = np.unique(stumps.threshold[splits[numeric]], return_inverse=True)
    steps, step = np.unique(function[numeric] * len(distinct) + rank, return_inverse=True)
    owner, rank = np.divmod(steps, max(len(distinct), 1))
    sizes = -(-np.bincount(owner, minlength=len(keys)) // 4) * 4
    tables = [
        (function[at], stumps.levels_of(splits[at]), rises[at]) for at in np.flatnonzero(on_levels)
    ]
    for own, levels, _ in tables:
        sizes[own] = max(sizes[own], levels[-1] + 1)

    starts = np.concatenate([[0], np.cumsum(sizes)])
    thresholds, all_rises = np.zeros(starts[-1]), np.zeros(starts[-1])
    places = starts[owner] + np.arange(len(owner)) - np.searchsorted(owner, owner)
    thresholds[places], all_rises[places] = distinct[rank], np.bincount(step, rises[numeric])
    for own, levels, rise in tables:
        all_rises[starts[own] + levels] += rise
    reads = (keys >> 1) & (2**32 - 1), keys >> 33, starts
    return base.astype(np.float64), (
        *reads,
        thresholds,
        all_rises,
        missing_rise.astype(np.float64),
        keys & 1 == 1,
    )
