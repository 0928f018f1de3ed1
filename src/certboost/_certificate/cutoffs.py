"""Where the cut-offs for answering lie.

Many rows may share a lead, and in use it may come out a little higher: unrounded, in 32-bit
arithmetic, or in another batch. A cut-off just above it would then let all those rows through,
although none of them was counted. So each cut-off keeps a gap. The gap depends only on the rows at
or below the one that sets it, which leaves those above it independent draws.
"""

import math
from typing import Any

import numpy as np

from certboost._base.arrays import Floats

_MOST = 100
# Our own scores are exact sums, the same in every batch and export.
_EXACT_GAP, _LEAST_EXACT_GAP = 2e-6, 1e-12
# How far another library's raw score may move, as a share of it and at the least.
_NOISE, _LEAST_NOISE = 1e-4, 1e-6
_MOST_DECIMALS = 8
# With more decimals than this, scores lie so close that a gap can pass over a few for free.
_COARSE = 1e-3


def count_cutoffs(n_held_out: int) -> int:
    """A finer grid costs more of δ, and is worth it only where the counts are precise."""
    return min(math.isqrt(n_held_out) + 1, _MOST)


def cutoffs_from(leads: Floats, gaps: Floats, n_held_out: int) -> tuple[float, ...]:
    """0, which answers every row, and cut-offs clear of the leads at evenly spaced ranks."""
    n_cutoffs = count_cutoffs(n_held_out)
    setters = np.argsort(leads, kind="stable")[np.arange(1, n_cutoffs) * len(leads) // n_cutoffs]
    above = {float(f"{cutoff:.7g}") for cutoff in (leads + gaps)[setters].tolist()}
    return (0.0, *sorted(above))


def exact_gaps(leads: Floats) -> Floats:
    return leads * _EXACT_GAP + _LEAST_EXACT_GAP


def computed_gaps(leads: Floats, *, of_probabilities: bool) -> Floats:
    """For the leads of another library's model. Near 1, noise hardly moves a probability."""
    scale = 2 * np.abs(1 - leads**2) if of_probabilities else leads
    return np.asarray(_NOISE * scale + _LEAST_NOISE + exact_gaps(leads))


def written_gaps(scores: Any, leads: Floats, *, of_probabilities: bool) -> Floats:
    """For scores that may be rounded. A cut-off then lies midway between two that can occur."""
    values = np.asarray(scores, np.float64)
    scale = 4 * values * (1 - values) if of_probabilities else np.maximum(np.abs(values), leads)
    least = _LEAST_NOISE * np.maximum(np.abs(values), 1) + exact_gaps(leads)
    units = _last_places(np.asarray(scores), np.argsort(leads, kind="stable"))
    steps = _NOISE * scale / units
    whole = np.where(units <= _COARSE, np.floor(steps) + 1, np.floor(steps))
    return np.asarray((whole + 0.5) * units + least)


def _last_places(scores: Any, order: Any) -> Floats:
    """The unit of each score's last digit, as far as it and the scores before it in `order` show.

    Files keep a number of decimals, or a number of significant digits. The coarser reading wins.
    """
    values = scores[order].astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        # A score may have been rounded, and then stored in 32 bits.
        slack = np.where(values.astype(np.float32) == values, 2.0**-24, 2.0**-50) * np.abs(values)
        decimals = np.full(len(values), _MOST_DECIMALS)
        for places in reversed(range(_MOST_DECIMALS)):
            decimals[np.abs(values.round(places) - values) <= slack] = places
        size = np.where(values == 0, -np.inf, np.floor(np.log10(np.abs(values))))
        digits = np.maximum.accumulate(np.where(values == 0, 0, decimals + size))
    places = np.minimum(np.maximum.accumulate(decimals), digits - size)
    units = np.empty(len(values))
    units[order] = 10.0**-places
    return np.maximum(units, np.abs(np.spacing(scores))) if scores.dtype.kind == "f" else units
