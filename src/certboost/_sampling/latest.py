"""Seal the latest rows, knowing only their times and which belong together.

`verify` makes a saved model's cut again, so a change to any rule here breaks old certificates.
"""

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError, Refused
from certboost._sampling.split import Split, count_sealed
from certboost._sampling.times import Times


def split_by_time(times: Times, groups: Ints | None, holdout: float) -> Split:
    """About `holdout` of the rows or groups. The training rows are listed in order of time.

    A group's size can predict its loss, so the cut counts groups, each at its first time.
    """
    starts = times.values if groups is None else first_times(times.values, groups)
    n_sealed = count_sealed(len(starts), holdout, "sample" if groups is None else "group")
    cut = nearest_cut(starts, len(starts) - n_sealed)
    if cut is None:
        what = "row has" if groups is None else "group starts at"
        raise InputError(
            f"Every {what} the same time, {times.spell(starts[0])}, so none is later than another. "
            "Give finer times, or leave out time (--time)."
        )
    later = times.values >= cut
    if groups is not None and (astride := later & (starts[groups] < cut)).any():
        n_astride = len(np.unique(groups[astride]))
        raise Refused(
            f"The latest groups start at {times.spell(cut)}, but {n_astride:,} of the earlier "
            "groups have rows from then on too. A group cannot be both trained on "
            "and held out, and to drop or trim it would bias the bound. Use groups that follow one "
            "another, such as days, or leave out either time (--time) or groups (--group)."
        )
    training = np.flatnonzero(~later)
    return Split(training[np.argsort(times.values[training], kind="stable")], np.flatnonzero(later))


def first_times(times: Floats, groups: Ints) -> Floats:
    """Each group's earliest time. Groups are numbered from 0."""
    starts = np.full(int(groups.max(initial=-1)) + 1, np.inf)
    np.minimum.at(starts, groups, times)
    return starts


def nearest_cut(times: Floats, n_before: float) -> float | None:
    """The time that has some of `times` before it, and as nearly `n_before` as any. Or None."""
    distinct, counts = np.unique(times, return_counts=True)
    if len(distinct) < 2:
        return None
    return float(distinct[1 + np.abs(np.cumsum(counts[:-1]) - n_before).argmin()])
