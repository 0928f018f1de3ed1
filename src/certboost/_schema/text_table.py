"""A table from a file, whose columns have no types until some of its rows are learned from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from certboost._base.arrays import Ints
from certboost._schema.column import Column, Origin
from certboost._schema.notation import Notation
from certboost._schema.spelling import Value, find_name


@dataclass(frozen=True, eq=False, repr=False)
class TextTable:
    """The `rows` and `columns` in view, of a file's `cells`.

    Each value of `cells` is what `Column` holds: text, unless the file itself gives a type.
    `has_header` is False if the names only count the columns. `use` and `categorical` overrule
    what would be learned about a column.
    """

    cells: Mapping[str, Any]
    columns: tuple[str, ...]
    rows: Ints
    origin: Origin
    notation: Notation = field(default_factory=Notation)
    has_header: bool = True
    target: str | None = None
    use: frozenset[str] = frozenset()
    categorical: frozenset[str] = frozenset()
    # Where version 0.1.0 may have read the file differently, a clause for each.
    mends: tuple[str, ...] = ()
    # Columns with the very types that the file gives them, to copy into an output.
    typed: Mapping[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def find(self, name: str, role: str = "") -> str:
        """The file's column that a user means by `name`, for the option `role`."""
        return find_name(name, list(self.cells), role)

    def column(self, name: str) -> Column:
        is_category = name in self.categorical
        return Column(name, self.cells[name], is_category, self.notation, self.origin, self.rows)

    def take(self, rows: Any) -> "TextTable":
        return replace(self, rows=self.rows[rows])

    def without(self, names: Iterable[str]) -> "TextTable":
        gone = set(names)
        return replace(self, columns=tuple(name for name in self.columns if name not in gone))

    def renamed(self, names: Iterable[str]) -> "TextTable":
        cells = dict(zip(names, self.cells.values(), strict=True))
        origin = replace(self.origin, parsed={})
        return replace(self, cells=cells, columns=tuple(cells), origin=origin)

    def with_missing(self, spellings: Iterable[str]) -> "TextTable":
        missing = tuple(dict.fromkeys([*self.notation.missing, *spellings]))
        return replace(self, notation=replace(self.notation, missing=missing))

    def with_classes(self, classes: Iterable[Value]) -> "TextTable":
        """The table, in whose target these are labels even if they look like a missing value."""
        return replace(self, notation=self.notation.with_classes(classes))

    def place(self, row: int) -> str:
        """Where a row stands in the file, such as "line 12"."""
        return self.origin.place(int(self.rows[row]))

    @property
    def lines(self) -> Ints:
        """Each row's line or row number in the file."""
        return self.rows if self.origin.lines is None else np.take(self.origin.lines, self.rows)
