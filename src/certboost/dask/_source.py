"""Partitions as rows for the route to a certificate, which counts each on its worker."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from certboost._base.errors import InputError
from certboost._certificate.design import Design
from certboost._certify.counting import Counted
from certboost._certify.rows import Rows
from certboost._certify.signs import Signs
from certboost.dask._draw import Draw
from certboost.dask._partitions import Part, Partitions, checksum_of

# An ID that repeats, copied rows and sorting run through a table, so a few parts tell.
_PARTITIONS_EXAMINED = 4


@dataclass(frozen=True, eq=False)
class OnCluster:
    """All the rows of `partitions`, or those that a `draw` has sealed."""

    partitions: Partitions
    header: Any = None
    draw: Draw | None = None
    conditions: tuple[str, ...] = ()
    whole = None

    def total(self, job: Callable[[Rows], Counted]) -> Counted | None:
        total: Counted | None = None
        uncounted = Signs(conditions=self.conditions)
        for found in self.partitions.map(partial(_count, job, self.draw), "Certifying"):
            if isinstance(found, Signs):  # A partition with no row to count may have left rows out.
                uncounted += found
            else:
                total = found if total is None else total + found
        return total and replace(total, signs=total.signs + uncounted)


@dataclass(frozen=True, eq=False, kw_only=True)
class _PartRows(Rows):
    part: Part

    def signs(self, design: Design) -> Signs:
        part, found = self.part, Signs()
        if part.index < _PARTITIONS_EXAMINED:
            found = Rows(X=part.X, labels=part.y).signs(design)
        try:
            checksum = checksum_of(part)
        except InputError:  # Cells such as lists, which only another library's model can read.
            checksum = None
        remedy = " A cluster takes no groups, so keep one row of each."
        warnings = (
            f"In one partition: {sign}{remedy * ('group' in sign)}" for sign in found.warnings
        )
        return replace(_sizes(part), warnings=tuple(warnings), parts=((len(part), checksum),))


def _count(job: Callable[[Rows], Counted], draw: Draw | None, part: Part) -> Counted | Signs:
    X, labels = part.X, part.y
    if draw is not None:
        sealed = draw.held_out(part)
        X, labels = part.take(sealed), labels[sealed]
    return job(_PartRows(X=X, labels=labels, part=part)) if len(labels) else _sizes(part)


def _sizes(part: Part) -> Signs:
    return Signs(n_rows=len(part), n_unlabelled=part.tally.n_unlabelled)
