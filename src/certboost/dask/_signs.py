"""Signs that the rows of the partitions are not independent."""

import warnings
from collections.abc import Iterable, Sequence

from certboost._certification.independence import warn_of_dependence
from certboost._errors import CertboostWarning
from certboost.dask._partitions import Part

_PARTITIONS_EXAMINED = 4
# Shorter partitions can be equal by chance.
_LONG = 100


def signs_within(part: Part) -> tuple[str, ...]:
    """An ID that repeats, and copied rows. These are faults of a whole table, so a few parts tell."""
    return warn_of_dependence(part.X, part.y) if part.index < _PARTITIONS_EXAMINED else ()


def report_signs(
    within: Iterable[tuple[str, ...]], lengths: Sequence[int], checksums: Sequence[int]
) -> tuple[str, ...]:
    """Warn on the driver, and return the warnings to keep as notes."""
    signs = [
        f"In one partition: {sign} A cluster takes no groups, so keep one row of each."
        for sign in next(filter(None, within), ())
    ]
    long = [pair for pair in zip(lengths, checksums, strict=True) if pair[0] >= _LONG]
    if n_copies := len(long) - len(set(long)):
        signs.append(
            f"{n_copies:,} of the {len(lengths):,} partitions repeat another one, row for row. "
            "Copies are not independent, and the bound would then be too low: remove them."
        )
    for sign in signs:
        warnings.warn(sign, CertboostWarning, stacklevel=4)
    return tuple(signs)
