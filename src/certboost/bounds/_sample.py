"""Check the margins and weights of a vote, once, at the edge."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from certboost._base.arrays import Floats
from certboost._base.errors import InputError, Refused

_ROUNDING = 1e-9
# Margins this close may be one value, summed in two orders in 32-bit floats.
_SAME_MARGIN = 1e-6
_SKETCH_POINTS = 128


@dataclass(frozen=True, eq=False)
class Sample:
    """The distinct margins in [-1, 1], ascending, and how many rows have each."""

    values: Floats
    rows: Floats

    @property
    def n(self) -> int:
        return int(self.rows.sum())

    @property
    def rows_below(self) -> Floats:
        """For each value, and then for infinity, the rows with a smaller margin."""
        return np.append(0.0, np.cumsum(self.rows))

    def mean(self, losses: Floats) -> float:
        """The mean over the rows of one loss for each value."""
        return float((losses * self.rows).sum() / self.n)

    def check_voters(self, k: int) -> None:
        """Refuse margins that no vote of k voters, each of which outputs ±1, can have."""
        if k == 1 and np.abs(self.values).min() < 1 - _SAME_MARGIN:
            found = "One ±1 voter gives only the margins -1 and 1, and these are others."
        elif 0 < k < 64 and (n_distinct := _count_distinct(self.values)) > 2**k:
            found = (
                f"A vote of {k} voters, each ±1, gives at most {2**k:,} distinct margins, and "
                f"these take {n_distinct:,} values."
            )
        else:
            return
        raise Refused(
            f"{found} So the voters are real-valued, or more than were declared. Declare every "
            "voter, or certify on held-out rows."
        )

    @property
    def least_voters(self) -> int:
        """The fewest distinct voters for these margins: j give at most 2^j - 2 besides ±1."""
        split_votes = self.values[np.abs(self.values) < 1 - _SAME_MARGIN]
        return (_count_distinct(split_votes) + 1).bit_length()


def as_margins(margins: ArrayLike | Sample) -> Sample:
    if isinstance(margins, Sample):
        return margins
    values = as_numbers("margins", margins)
    if not len(values):
        raise InputError("There are no margins. Give one for each counted row.")
    reach = np.abs(values).max()
    if reach > 1 + _ROUNDING:
        raise Refused(
            f"This bound needs normalised margins, in [-1, 1], and one has size {reach:g}. "
            "Divide y·f by the sum of the vote's weights."
        )
    distinct, rows = np.unique(np.clip(values, -1.0, 1.0), return_counts=True)
    return Sample(distinct, rows.astype(np.float64))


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
        array = np.ma.filled(np.asanyarray(values, dtype=np.float64), np.nan)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a list of numbers ({error}).") from None
    if array.ndim != 1:
        raise InputError(f"{name} must be a flat list of numbers; got shape {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite; found NaN, infinity or a masked value.")
    return array


def right_weights(sample: Sample, *, rough: bool = False) -> tuple[Floats, Floats]:
    """Each distinct weight voting correctly, and how many rows have it.

    If `rough`, close values are pooled. That serves to pick a bound's free parameters quickly.
    """
    values, which = np.unique((1 + sample.values) / 2, return_inverse=True)
    counts = np.bincount(which, sample.rows)
    if not rough or len(values) <= _SKETCH_POINTS:
        return values, counts.astype(np.float64)
    pool = ((values - values[0]) / (values[-1] - values[0]) * _SKETCH_POINTS).astype(np.intp)
    rows = np.bincount(pool, counts)
    means = np.bincount(pool, values * counts)[rows > 0] / rows[rows > 0]
    return np.minimum(means, 1.0), rows[rows > 0].astype(np.float64)


def _count_distinct(values: Floats) -> int:
    """The values that differ by more than rounding, which can spread one over two cells."""
    cells = np.unique(np.floor(values / _SAME_MARGIN))
    run_starts = np.flatnonzero(np.diff(cells, prepend=-np.inf) > 1)
    return int(((np.diff(run_starts, append=len(cells)) + 1) // 2).sum())
