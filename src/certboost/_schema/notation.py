"""How a table writes its values, and what came of reading a column that way.

A "way" is a decimal mark, or an order of day, month and year. A column is read in the way that an
option names; else in the one that its cells show; else in the one that the model learned.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from certboost._base.arrays import Bools, Floats

MICROSECONDS_A_DAY = 86_400_000_000
# The rules by which new models read their cells, and the format of the files that hold them.
VERSION = 2

MARKS = ".", ","
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
# Points put the day first, unless a model learned another order from dates with points.
POINTED_ORDERS = {"mdy": "m.d.y", "ymd": "y.m.d"}
# Recorded in place of a way for a number that was a duration, which is read as seconds.
DURATION = "duration"


@dataclass(frozen=True)
class Notation:
    """What the user has said of a table, and what a model of `version` knows of one column.

    `missing` adds to the usual marks, and `classes` are labels although they look like such marks.
    `in_workbook` says that stored numbers may stand among the text. `possible` holds the ways that
    the rest of the file leaves open, if it has been asked.
    """

    missing: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    in_workbook: bool = False
    classes: tuple[str, ...] = ()
    learned: str | None = None
    possible: frozenset[str] = frozenset()
    version: int = VERSION

    def with_classes(self, classes: Iterable[object]) -> "Notation":
        names = (str(label).strip() for label in classes)
        return replace(self, classes=tuple(dict.fromkeys([*self.classes, *names])))

    @property
    def learned_way(self) -> str | None:
        """`learned`, with an order of dates with points as that plain order."""
        return {v: k for k, v in POINTED_ORDERS.items()}.get(self.learned or "", self.learned)

    def best_ways(self, n_read: Mapping[str, int], option: str | None) -> frozenset[str]:
        """The ways that read the most cells, of those that are allowed."""
        allowed = {option} if option else (self.possible & n_read.keys() or n_read.keys())
        most = max(n_read[way] for way in allowed)
        return frozenset(way for way in allowed if n_read[way] == most)


@dataclass(frozen=True)
class Parsed:
    """`values` is NaN where a cell is missing or `stray`, that is, not of the kind asked for.

    `ways` are those that the cells allow, and `is_open` says that they disagree on some cell. `way`
    is the one taken, if any was needed. `doubt` gives a row that nothing settles, and its readings.
    `overruled` is a row that the learned way reads otherwise. `remark` tells the way to a user.
    """

    values: Floats
    stray: Bools
    ways: frozenset[str] = frozenset()
    way: str | None = None
    is_open: bool = False
    doubt: tuple[int, str] | None = None
    overruled: int | None = None
    remark: str = ""


# Given the mark in a cell such as 1,234 or 1.234, the table's decimal mark, if it is known.
MarkFinder = Callable[[str], str | None]
