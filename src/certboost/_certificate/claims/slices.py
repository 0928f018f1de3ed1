"""The error and the metrics again, for each slice of the rows.

Given every row's slice, the rows of a slice are independent draws from it. So the slices to report
may be chosen by their sizes, and by nothing else that the rows show.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from certboost._certificate.claim import Claim, Label
from certboost._certificate.claims.error import Error
from certboost._certificate.claims.kind import Kind
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import Counts, Level
from certboost._certificate.terms import Terms

MOST_SLICES = 50
_NAMED = 10


@dataclass(frozen=True)
class Slices(Kind):
    kinds: tuple[Kind, ...]

    title = "A claim for each slice (by)"

    @classmethod
    def join(cls, terms: Terms, earlier: Sequence[Kind]) -> Sequence[Kind]:
        metrics = (kind for kind in earlier if kind.by_slice and kind.is_metric)
        return [*earlier, cls((Error(), *metrics))] if terms.sliced else earlier

    def count(self, outcomes: Outcomes) -> Counts:
        reported = dict(slices_of(outcomes))
        counts = {
            (name, kind): kind.count(rows) for kind in self.kinds for name, rows in reported.items()
        }
        assert outcomes.slices is not None
        present = (outcomes.slice_names[code] for code in np.unique(outcomes.slices))
        left_out = [name for name in present if name not in reported]
        return Counts(counts, (left_out, outcomes.listed_slices is None))

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        each = level.among(len(counts.shares))
        for (name, kind), own in counts.shares.items():
            yield from (replace(claim, slice=name) for claim in kind.claims(own, each))

    def notes(self, counts: Counts) -> Sequence[str]:
        left_out, _ = counts.fixed
        named = ", ".join(map(repr, left_out[:_NAMED]))
        more = f" and {len(left_out) - _NAMED:,} more" * (len(left_out) > _NAMED)
        note = f"Only the largest slices are reported. Nothing is claimed for {named}{more}."
        return [note] * bool(left_out)

    def assumptions(self, counts: Counts, design: Design) -> Sequence[str]:
        _, by_size = counts.fixed
        constant = "By its very meaning, the slice is the same for all the rows of a group."
        return [constant] * (design.grouped and by_size)


def largest_slices(slices: np.ndarray, groups: np.ndarray | None = None) -> tuple[int, ...]:
    """The codes of the slices with the most rows, or groups, in ascending order."""
    units = slices if groups is None else slices[np.unique(groups, return_index=True)[1]]
    sizes = np.bincount(units)
    largest = np.argsort(-sizes, kind="stable")[:MOST_SLICES]
    return tuple(np.sort(largest[sizes[largest] > 0]).tolist())


def slices_of(outcomes: Outcomes) -> Iterator[tuple[Label, Outcomes]]:
    """Each reported slice's name and rows."""
    assert outcomes.slices is not None
    codes = outcomes.listed_slices or largest_slices(outcomes.slices, outcomes.groups)
    names = (outcomes.slice_names[code] for code in codes)
    return zip(names, outcomes.split(outcomes.slices, codes), strict=True)
