"""Cuts and levels such that every band of a scorecard rests on enough training rows.

Merging thin bands afterwards would make another model, so the learner is never offered them.
Missing values are no band: they get their own points, however few they are.
"""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.errors import InputError


def least_band_rows(min_band_size: Any, n_rows: int) -> int:
    """`min_band_size` is a number of rows, or a share of them."""
    size: Any = min_band_size
    is_count = isinstance(size, Integral) and not isinstance(size, bool) and int(size) >= 1
    if not is_count and not (isinstance(size, Real) and 0 < float(size) < 1):
        raise InputError(
            f"min_band_size is {size!r}. Give a share of the training rows, such as 0.05, or a "
            "whole number of rows."
        )
    least = int(size) if is_count else math.ceil(round(size * n_rows, 6))
    if 2 * least > n_rows:
        raise InputError(
            f"min_band_size is {size!r}, and {n_rows:,} training rows do not fill two such bands. "
            "Lower it."
        )
    return least


def offer_bands(X: Matrix, rows: Ints, n_levels: Ints, least: int) -> tuple[Floats, list[Floats]]:
    """`X` with the levels of fewer than `least` `rows` made missing, and each column's cuts."""
    if not isinstance(X, np.ndarray):
        raise InputError("min_band_size needs dense rows. Pass X.toarray(), or leave it out.")
    pooled, cuts = X.copy() if n_levels.any() else X, []
    for j, is_category in enumerate(n_levels > 0):
        column = X[rows, j]
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if is_category:
            pooled[~np.isin(X[:, j], values[counts >= least]), j] = np.nan
        cuts.append(np.zeros(0) if is_category else _cuts(values, counts.cumsum(), least))
    return pooled, cuts


def _cuts(values: Floats, n_up_to: Ints, least: int) -> Floats:
    """Close each band as soon as it is full, unless too few rows are left for another."""
    ends, n_placed = [], 0
    while (end := np.searchsorted(n_up_to, n_placed + least)) < len(values):
        if n_up_to[-1] - (n_placed := n_up_to[end]) < least:
            break
        ends.append(end)
    below, above = values[ends], values[1:][ends]
    middle = below / 2 + above / 2
    return np.where((below <= middle) & (middle < above), middle, below)
