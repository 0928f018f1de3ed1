"""Groups, and other signs that the rows of the partitions are not independent."""

from collections.abc import Iterable, Sequence
from typing import Any

from certboost._base.errors import Refused, warn
from certboost._sampling.independence import warn_of_dependence
from certboost.dask._partitions import Part

_PARTITIONS_EXAMINED = 4
# Shorter partitions can be equal by chance.
_LONG = 100


def refuse_groups(groups: Any) -> None:
    if groups is not None:
        raise Refused(
            "A cluster seals and counts single rows, so it cannot keep groups together. Keep one "
            "row of each group, drawn at random, or certify on one machine."
        )


def signs_within(part: Part) -> tuple[str, ...]:
    """An ID that repeats, and copied rows. Such faults run through a table, so a few parts tell."""
    return warn_of_dependence(part.X, part.y) if part.index < _PARTITIONS_EXAMINED else ()


def report_signs(
    within: Iterable[tuple[str, ...]], lengths: Sequence[int], checksums: Sequence[int | None]
) -> tuple[str, ...]:
    """Warn on the driver, and return the warnings to keep as notes."""
    signs = [
        f"In one partition: {sign} A cluster takes no groups, so keep one row of each."
        for sign in next(filter(None, within), ())
    ]
    pairs = zip(lengths, checksums, strict=True)
    long = [(n, checksum) for n, checksum in pairs if n >= _LONG and checksum is not None]
    if n_copies := len(long) - len(set(long)):
        signs.append(
            f"{n_copies:,} of the {len(lengths):,} partitions repeat another one, row for row. "
            "Copies are not independent, and the bound would then be too low: remove them."
        )
    for sign in signs:
        warn(sign)
    return tuple(signs)
