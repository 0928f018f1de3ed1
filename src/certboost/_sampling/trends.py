"""Signs that the held-out errors change with the rows' order or with a date.

A sign only ever adds a warning, so these tests need not be exact.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.special import chdtrc, rel_entr

from certboost._base.arrays import Bools, Floats, Ints
from certboost._base.errors import InputError
from certboost._sampling.split import shuffled
from certboost._schema import take_rows
from certboost._schema.column import Column
from certboost._schema.fingerprints import open_rows
from certboost._schema.spelling import quote

# About the chance of a warning where nothing changes.
FALSE_ALARM = 1e-3
# Many blocks show a season or a bad week, and few show a slow rise.
_N_BLOCKS = 10, 3
_MAX_COLUMNS = 200
# Labels count as sorted if they change from row to row this much less often than shuffled ones.
_SORTED = 0.05
_CELLS_TRIED = 20
_AROSE, _HOLD_OUT = "If that is when the rows arose", "hold out the latest rows with time"

# Each date column's days, by its name.
Dates: TypeAlias = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Units:
    """What is drawn independently: each row, or each group with its share of errors.

    A group stands at one of its `rows`, taken at random: its first would come earlier the larger
    it is, and size can predict loss.
    """

    losses: Floats
    rows: Ints

    @classmethod
    def of(cls, wrong: Bools, groups: Ints | None) -> "Units":
        if groups is None:
            return cls(wrong.astype(np.float64), np.arange(len(wrong)))
        order = shuffled(len(wrong), 0)
        _, first, which = np.unique(groups[order], return_index=True, return_inverse=True)
        return cls(np.bincount(which, wrong[order]) / np.bincount(which), order[first])


def sign_of_trend(X: Any, y: Ints, wrong: Bools, groups: Ints | None) -> tuple[str, ...]:
    """A warning if the errors depend on a date column or on position.

    All four describe the sealed rows, in the order that they have in the table.
    """
    units, dates = Units.of(wrong, groups), dict(date_columns(X))
    losses, level = units.losses, FALSE_ALARM / (len(dates) + 1)
    for name, found in _changes_by_date(dates, units, level):
        return _sign(found, _AROSE, f"{_HOLD_OUT} (--time {quote(name)})")
    strata = y[units.rows] if _is_sorted(y) else np.zeros(len(losses), np.intp)
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    if span := _find_change([(losses[m], units.rows[m]) for m in members], level):
        found = f"changes along the table{' within a class' * (len(members) > 1)}, {span}"
        return _sign(found, "If the rows are in order of time", f"{_HOLD_OUT} (--time)")
    return ()


def sign_of_dates(dates: Dates, wrong: Bools, groups: Ints | None) -> tuple[str, ...]:
    """The same for rows that the user brings, which may well have been sorted by their results."""
    if dates:
        for _, found in _changes_by_date(dates, Units.of(wrong, groups), FALSE_ALARM / len(dates)):
            remedy = "certify on the latest rows, as a fit does with time (--time), and monitor"
            return _sign(found, _AROSE, f"{remedy} the model")
    return ()


def _changes_by_date(dates: Dates, units: Units, level: float) -> Iterator[tuple[str, str]]:
    for name, column in dates.items():
        days = column[units.rows]
        known = ~np.isnan(days)
        if span := _find_change([(units.losses[known], days[known])], level):
            yield name, f"changes with {quote(name)}, {span}"


def cut_blocks(keys: Any, n_blocks: int) -> Ints:
    """Number up to `n_blocks` runs of about equal size along `keys`. Equal keys stay together."""
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    middles = np.cumsum(counts) - counts / 2
    return np.unique(middles * n_blocks // max(len(which), 1), return_inverse=True)[1][which]


def chance_of_spread(strata: list[tuple[Floats, Ints]]) -> float:
    """A p-value for blocks whose mean losses differ. Each stratum has its losses and their blocks.

    Where errors are few, Pearson's statistic and the likelihood ratio each overstate in their own
    way, so the smaller is used. Both are scaled to the variance of the losses.
    """
    pearson, ratio, freedom = 0.0, 0.0, 0
    for losses, blocks in strata:
        if len(losses) and np.ptp(losses) > 0:
            sizes, mean, variance = np.bincount(blocks), losses.mean(), losses.var(ddof=1)
            means = np.bincount(blocks, losses) / sizes
            divergences = rel_entr(means, mean) + rel_entr(1 - means, 1 - mean)
            pearson += sizes @ (means - mean) ** 2 / variance
            ratio += 2 * (sizes @ divergences) * mean * (1 - mean) / variance
            freedom += len(sizes) - 1
    return float(chdtrc(freedom, max(min(pearson, ratio), 0))) if freedom else 1.0


def _find_change(strata: list[tuple[Floats, Any]], level: float) -> str | None:
    """The span of the error along each stratum's keys, where it is beyond chance."""
    for n_blocks in _N_BLOCKS:
        blocked = [(losses, cut_blocks(keys, n_blocks)) for losses, keys in strata]
        if chance_of_spread(blocked) < level / len(_N_BLOCKS):
            losses, blocks = min(blocked, key=lambda stratum: chance_of_spread([stratum]))
            means = np.bincount(blocks, losses) / np.bincount(blocks)
            return f"between {means.min():.1%} and {means.max():.1%}"
    return None


def _is_sorted(y: Ints) -> bool:
    shares = np.unique(y, return_counts=True)[1] / len(y)
    if_shuffled = len(y) * (1 - float(shares @ shares))
    return bool(np.count_nonzero(np.diff(y)) <= max(len(shares) - 1, _SORTED * if_shuffled))


def date_columns(X: Any) -> Iterator[tuple[str, Floats]]:
    source = open_rows(X)
    if source is None or source.matrix is not None or source.names is None:
        return
    # A few cells tell which columns are worth reading whole.
    few = open_rows(take_rows(X, slice(None, None, source.shape[0] // _CELLS_TRIED + 1))) or source
    for j in range(min(source.shape[1], _MAX_COLUMNS)):
        try:
            if _holds_dates(few.column(j)):
                yield source.names[j], source.column(j).parse("date")[0]
        except InputError:  # Cells such as lists, which only another library's model can read.
            continue


def _holds_dates(column: Column) -> bool:
    if column.holds != "text":
        return column.holds == "date"
    words = Column(column.name, column.cells[column.rows], notation=column.notation)
    days, stray = words.parse("date")
    return bool(np.count_nonzero(~np.isnan(days)) > stray.sum())


def _sign(found: str, condition: str, remedy: str) -> tuple[str, ...]:
    return (
        f"The held-out error {found}, which chance does not explain. {condition}, the bound is "
        f"for rows mixed like this table's, and later ones may fare far worse: {remedy}.",
    )
