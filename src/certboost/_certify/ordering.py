"""What the errors on sealed rows show when they are set in order, of time or of the table."""

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.period import Period, Stretch
from certboost._certify.rows import Rows
from certboost._sampling import trends
from certboost._sampling.latest import first_times
from certboost._sampling.split import number_groups
from certboost._sampling.times import Times

_N_PARTS = 5


def read_order(sealed: Rows, outcomes: Outcomes) -> tuple[Period | None, tuple[str, ...]]:
    """The period, if the rows have times, and a warning if the error changes beyond chance."""
    if sealed.times is None:
        return None, trends.sign_of_trend(sealed.X, outcomes.y, outcomes.wrong, sealed.groups)
    groups = number_groups(sealed.groups, len(sealed))
    return _through_time(sealed.times, outcomes.wrong, groups)


def _through_time(
    times: Times, wrong: Bools, groups: Ints | None
) -> tuple[Period, tuple[str, ...]]:
    losses = trends.Units.of(wrong, groups).losses
    starts = times.values if groups is None else first_times(times.values, groups)
    blocks = trends.cut_blocks(starts, _N_PARTS)
    by_row = blocks if groups is None else blocks[groups]
    parts = tuple(
        Stretch(
            **_ends(times, times.values[by_row == k]), n=n, error=float(losses[blocks == k].mean())
        )
        for k, n in enumerate(np.bincount(blocks).tolist())
    )
    period = Period(**_ends(times, times.values), parts=parts)
    if trends.chance_of_spread([(losses, blocks)]) >= trends.FALSE_ALARM:
        return period, ()
    errors = [part.error for part in parts]
    remedy = " If rows of one day share their luck, give the day as groups (--group)."
    return period, (
        f"The error moves between {min(errors):.1%} and {max(errors):.1%} within the held-out "
        "period, which chance does not explain. The bound assumes one population, and later rows "
        f"may differ again.{remedy * (groups is None)}",
    )


def _ends(times: Times, values: Floats) -> dict[str, str]:
    return {"first": times.spell(values.min()), "last": times.spell(values.max())}
