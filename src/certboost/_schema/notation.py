"""How a table writes its values, and what came of reading a column that way."""

from collections.abc import Callable
from dataclasses import dataclass

from certboost._base.arrays import Bools, Floats

MICROSECONDS_A_DAY = 86_400_000_000


@dataclass(frozen=True)
class Notation:
    """None leaves `decimal` or `day_first` to the cells. `missing` adds to the usual spellings."""

    missing: tuple[str, ...] = ()
    decimal: str | None = None
    day_first: bool | None = None
    in_workbook: bool = False


@dataclass(frozen=True)
class Parsed:
    """`values` is NaN where a cell is missing or `stray`, that is, not of the kind asked for.

    `doubt` gives a row that can be read in two ways, and the two ways. `remark` says how an open
    question of notation was settled.
    """

    values: Floats
    stray: Bools
    doubt: tuple[int, str] | None = None
    remark: str = ""


# Given the mark in a cell such as 1,234 or 1.234, the table's decimal mark, if it is known.
MarkFinder = Callable[[str], str | None]
