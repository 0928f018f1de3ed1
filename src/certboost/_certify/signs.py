"""What the rows show besides their counts. Signs of separate parts of the rows add up."""

from collections.abc import Iterator
from dataclasses import dataclass

# Shorter parts can be equal by chance.
_LONG = 100


@dataclass(frozen=True, kw_only=True)
class Signs:
    """`n_rows` labelled rows were given, and `n_unlabelled` others left out.

    `warnings` are signs of dependence or of sorting. `conditions` say how the rows were read, where
    that makes another function of a model. `parts` has each partition's length and checksum.
    """

    n_rows: int = 0
    n_unlabelled: int = 0
    warnings: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    parts: tuple[tuple[int, int | None], ...] = ()

    def __add__(self, other: "Signs") -> "Signs":
        # Such faults run through a table, so the first part that shows them speaks for all.
        return Signs(
            n_rows=self.n_rows + other.n_rows,
            n_unlabelled=self.n_unlabelled + other.n_unlabelled,
            warnings=self.warnings or other.warnings,
            conditions=self.conditions or other.conditions,
            parts=self.parts + other.parts,
        )

    def all_warnings(self) -> Iterator[str]:
        yield from self.warnings
        long = [(n, checksum) for n, checksum in self.parts if n >= _LONG and checksum is not None]
        if n_copies := len(long) - len(set(long)):
            yield (
                f"{n_copies:,} of the {len(self.parts):,} partitions repeat another one, row for "
                "row. Copies are not independent, and the bound would then be too low: remove them."
            )
