"""What the reader is told about a file, and what it tells in return."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from certboost._schema import Schema
from certboost._schema.notation import Notation
from certboost._schema.spelling import Value

# A batch ends at whichever of these it reaches first.
ROWS_IN_A_BATCH = 2**16
BYTES_IN_A_BATCH = 2**25


@dataclass(frozen=True)
class Reading:
    """What the user has said about a file. None leaves the matter to the reader."""

    sheet: str | None = None
    header: bool = True
    skip_rows: int | None = None
    skip_footer: int = 0
    separator: str | None = None
    encoding: str | None = None
    notation: Notation = field(default_factory=Notation)


@dataclass(frozen=True)
class Request:
    """One reading of one file, for the model with this `schema` if there is one.

    The names of `expected` columns help to find the sheet, the separator and the header. Rows for
    `scoring` come in batches, and need no value to count as rows. The reader adds `notes` on what
    it skipped or chose, and `mends` for where version 0.1.0 may have read the file differently.
    """

    reading: Reading
    expected: Sequence[str] = ()
    schema: Schema | None = None
    scoring: bool = False
    notes: list[str] = field(default_factory=list)
    mends: list[str] = field(default_factory=list)

    @cached_property
    def known_words(self) -> list[str]:
        known: list[Value] = [*self.reading.notation.missing]
        if self.schema is not None:
            known += [*self.schema.missing, *self.schema.classes]
            known += [level for feature in self.schema.features for level in feature.levels]
        return [word for word in known if isinstance(word, str)]

    @cached_property
    def _folded(self) -> frozenset[str]:
        return frozenset(map(str.casefold, self.known_words))

    def count_known(self, cells: Iterable[str]) -> int:
        """How many of the cells are levels, classes or marks of a missing value."""
        return sum(cell.casefold() in self._folded for cell in cells)

    def fills_a_batch(self, n_rows: int, n_bytes: float) -> bool:
        return self.scoring and (n_rows >= ROWS_IN_A_BATCH or n_bytes >= BYTES_IN_A_BATCH)
