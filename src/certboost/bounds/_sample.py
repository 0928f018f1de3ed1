"""Check the margins and weights of a vote, once, at the edge."""

import numpy as np
from numpy.typing import ArrayLike

from certboost._base.arrays import Floats
from certboost._base.errors import InputError, Refused

_ROUNDING = 1e-9
_SKETCH_POINTS = 128


def as_margins(margins: ArrayLike) -> Floats:
    """The margins in [-1, 1], sorted."""
    values = np.sort(as_numbers("margins", margins))
    if not len(values):
        raise InputError("There are no margins. Give one for each counted row.")
    reach = np.abs(values).max()
    if reach > 1 + _ROUNDING:
        raise Refused(
            f"This bound needs normalised margins, in [-1, 1], and one has size {reach:g}. "
            "Divide y·f by the sum of the vote's weights."
        )
    return np.asarray(np.clip(values, -1.0, 1.0))


def as_weights(weights: ArrayLike) -> Floats:
    values = as_numbers("weights", weights)
    if np.any(values <= 0):
        raise InputError(
            "Every weight must be positive. Merge repeated voters, cancel a voter against its "
            "negation, put each sign into its voter, and drop the zeros."
        )
    return values


def as_shares(weights: ArrayLike) -> Floats:
    """The weights, scaled to add up to 1."""
    values = as_weights(weights)
    values = values / values.max(initial=0.0)
    return np.asarray(values / values.sum())


def as_numbers(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a list of numbers ({error}).") from None
    if array.ndim != 1:
        raise InputError(f"{name} must be a flat list of numbers; got shape {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite; found NaN or infinity.")
    return array


def right_weights(margins: Floats, *, rough: bool = False) -> tuple[Floats, Floats]:
    """Each distinct weight voting correctly, and how many rows have it.

    If `rough`, close values are pooled. That serves to pick a bound's free parameters quickly.
    """
    values, counts = np.unique((1 + margins) / 2, return_counts=True)
    if not rough or len(values) <= _SKETCH_POINTS:
        return values, counts.astype(np.float64)
    pool = ((values - values[0]) / (values[-1] - values[0]) * _SKETCH_POINTS).astype(np.intp)
    rows = np.bincount(pool, counts)
    means = np.bincount(pool, values * counts)[rows > 0] / rows[rows > 0]
    return np.minimum(means, 1.0), rows[rows > 0].astype(np.float64)
