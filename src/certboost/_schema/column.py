"""One column of any table, and its three readings: as numbers, as dates and as levels."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints
from certboost._base.errors import InputError, warn
from certboost._schema import spelling
from certboost._schema.cells import Coded
from certboost._schema.dates import parse_dates
from certboost._schema.levels import level_order, match_levels, respelled
from certboost._schema.notation import DURATION, MICROSECONDS_A_DAY, MarkFinder, Notation, Parsed
from certboost._schema.numbers import parse_numbers
from certboost._schema.spelling import Value, quote


def _point_is_decimal(sign: str) -> str | None:
    return "." if sign == "." else None


@dataclass(frozen=True, eq=False)
class Origin:
    """Where cells came from. `lines` holds each row's number there; None means a user's frame.

    If the cells are a batch of a larger file, `settle` limits a column to that file's notation,
    and `respelled` gathers each column's loose matches for one warning. `taken` holds each column
    that was read, with its way.
    """

    lines: Ints | None = None
    unit: str = "row"
    table_mark: MarkFinder = _point_is_decimal
    parsed: dict[Any, Parsed] = field(default_factory=dict)
    warned: set[str] = field(default_factory=set)
    taken: set[tuple[str, str]] = field(default_factory=set)
    settle: Callable[["Column", str], "Column"] | None = None
    respelled: dict[str, dict[Value, Value]] | None = None

    def place(self, row: int) -> str:
        if self.lines is None:
            return f"row {row} (counted from 0)"
        return f"{self.unit} {self.lines[row]}"


@dataclass(frozen=True, eq=False)
class Column:
    """The `rows` of what is `stored`: NumPy's numbers, durations or dates, or polars or coded text.

    Truth values and long codes, which have no NaN, may be masked where they are missing.

    Notation is a property of the file, so all its cells settle it. What is learned, and which
    cells can be an error, depends on `rows` alone.
    """

    name: str
    stored: Any
    categorical: bool = False
    notation: Notation = field(default_factory=Notation)
    origin: Origin = field(default_factory=Origin)
    rows: Any = field(default_factory=lambda: slice(None))

    @cached_property
    def cells(self) -> Any:
        """The whole column, as a NumPy array or a polars series."""
        if isinstance(self.stored, np.ma.MaskedArray):
            return np.where(self.stored.mask, np.nan, self.stored.data)
        if self.holds == "number" and self.stored.dtype.kind == "m":
            return self.stored / np.timedelta64(1, "s")
        return self.stored.to_series() if isinstance(self.stored, Coded) else self.stored

    @property
    def holds(self) -> str:
        """What the cells are stored as: "number", "date" or "text"."""
        if not isinstance(self.stored, np.ndarray):
            return "text"
        return "date" if self.stored.dtype.kind == "M" else "number"

    def parse(self, kind: str) -> tuple[Floats, Bools]:
        """The rows' values as numbers or dates, and which rows hold something else."""
        parsed = self.parsed(kind)
        return parsed.values[self.rows], parsed.stray[self.rows]

    def read(self, kind: str, remedy: str = "") -> Floats:
        """The rows' values as numbers or dates, all of which must be clear."""
        values, stray = self.parse(kind)
        if stray.any():
            among = "in all" if self.origin.settle is None else "so far"
            others = f" ({stray.sum():,} such cells {among})" if stray.sum() > 1 else ""
            if len(stray) > 1 and np.isnan(values).all():
                remedy = remedy or f"The model was trained on {kind}s in this column."
            remedy = remedy or f"Correct it, or {self.how_to_mark_missing}."
            raise self._fault(self._first(stray), f"is not a {kind}{others}. {remedy}")
        if doubt := self.parsed(kind).doubt:
            in_frame = ", which could be read in two ways. Convert the column before passing it."
            if self.origin.lines is None:
                raise InputError(f"Column {quote(self.name)} has {self._cell(doubt[0])}{in_frame}")
            raise self._fault(doubt[0], f"could be {doubt[1]}.")
        if (infinite := np.isinf(values)).any():
            problem = f"is infinite. Cap it, or {self.how_to_mark_missing}."
            raise self._fault(self._first(infinite), problem)
        if self.holds == "text" and (way := self.parsed(kind).way):
            self.origin.taken.add((self.name, way))
        if self.parsed(kind).overruled is not None:
            self._warn_of_notation(kind)
        return values

    def way(self, kind: str) -> str | None:
        """How the cells are written, for a model to keep."""
        is_duration = self.holds == "number" and self.stored.dtype.kind == "m"
        return DURATION if is_duration else self.parsed(kind).way

    def limited_to(self, ways: frozenset[str] | None, kind: str) -> "Column":
        """The column, to be read in one of `ways` if there are any."""
        if not ways or self.parsed(kind).ways <= ways:
            return self
        return replace(self, notation=replace(self.notation, possible=ways))

    @property
    def how_to_mark_missing(self) -> str:
        if self.origin.lines is None:
            return "replace it with NaN"
        return "name it with --missing if it stands for a missing value"

    def distinct(self) -> tuple[list[Value], Ints]:
        """The distinct values, and each row's place among them: -1 where it is missing."""
        return self._distinct

    @cached_property
    def _distinct(self) -> tuple[list[Value], Ints]:
        values, which = self.spellings
        return select(values, which, [value for value in values if value not in self.marks])

    @cached_property
    def marks(self) -> frozenset[Value]:
        """The values that stand for a missing one."""
        return spelling.MISSING | {*self.notation.missing, *self._missing_numbers()}

    @cached_property
    def spellings(self) -> tuple[list[Value], Ints]:
        """As `distinct`, but with the `marks`: only a blank cell is missing."""
        found: list[Value]
        if self.holds == "text":
            is_coded = isinstance(self.stored, Coded)
            coded = self.stored if is_coded else Coded.of(self.cells[self.rows])
            which = coded.codes[self.rows] if is_coded else coded.codes
            # A categorical dtype also lists levels that these rows lack.
            occurs = np.zeros(len(coded.words) + 1, bool)
            occurs[which] = True
            pairs = zip(coded.words, occurs.tolist(), strict=False)
            found = [spelling.tidy(word) if word and used else "" for word, used in pairs]
        elif isinstance(self.stored, np.ma.MaskedArray):
            cells = self.stored[self.rows]
            unique = np.unique(cells.compressed())
            found = unique.tolist()
            which = np.where(np.ma.getmaskarray(cells), -1, np.searchsorted(unique, cells.data))
        else:
            unique, which = np.unique(self.cells[self.rows], return_inverse=True)
            found = unique.tolist()
            if self.holds == "date":
                found = np.datetime_as_string(unique, unit="auto").tolist()
                found = ["" if text == "NaT" else text for text in found]
        which = which.astype(np.intp, copy=False)
        return select(found, which, list(dict.fromkeys(v for v in found if v == v and v != "")))

    def levels(self) -> tuple[Value, ...]:
        """Numbers if all values are, and none is spelled in two ways; else words."""
        values, which = self._level_values()
        numbers = {spelling.as_number(value) for value in values}
        if self.holds == "number":
            self.read("number")
        if None not in numbers and not spelling.spelled_apart(values):
            return tuple(sorted(number for number in numbers if number is not None))
        counts = np.bincount(which[which >= 0]).tolist()
        words = spelling.main_spellings(Counter(dict(zip(map(str, values), counts, strict=True))))
        if {word.lower() for word in words} <= {"false", "true"}:
            return tuple(sorted({int(word.lower() == "true") for word in words}))
        return tuple(sorted(words, key=level_order))

    def _level_values(self) -> tuple[list[Value], Ints]:
        """As `distinct`, less other spellings of a number that stands for a missing value."""
        values, which = self.distinct()
        if self.notation.version < 2 or not (codes := self._missing_numbers()):
            return values, which
        return select(values, which, [v for v in values if spelling.as_number(v) not in codes])

    def codes(self, levels: Sequence[Value]) -> Ints:
        """Each row's place in `levels`: -1 if it is missing, and -2 if it is not among them."""
        values, which = self._level_values()
        places = match_levels(values, levels, self.notation.version)
        if merged := respelled(values, levels, places):
            if self.origin.respelled is None:
                self.warn(f"In column {quote(self.name)}, read {merged}.")
            else:
                pairs = ((v, levels[at]) for v, at in zip(values, places, strict=True) if at >= 0)
                self.origin.respelled.setdefault(self.name, {}).update(pairs)
        if (
            self.holds != "text"
            and set(places) == {-1}
            and isinstance(levels[-1], str)
            and levels[-1]
        ):
            self.warn(
                f"Column {quote(self.name)} holds {self.holds}s, but its levels are words such as "
                f"{quote(levels[0])}, so it is read as missing. Pass it as it was in training."
            )
        codes: Ints = np.array([*(-2 if place < 0 else place for place in places), -1]).take(which)
        return codes

    def warn(self, message: str) -> None:
        if message not in self.origin.warned:
            self.origin.warned.add(message)
            warn(message)

    def parsed(self, kind: str) -> Parsed:
        """All the column's cells as numbers or dates."""
        if self.holds != "text":
            return self._convert(kind)
        known, key = self.origin.parsed, (self.name, kind, self.notation)
        in_training = known.get((self.name, kind, replace(self.notation, learned=None)))
        if in_training and in_training.way == self.notation.learned and not in_training.doubt:
            return in_training
        if key not in known:
            known[key] = self._parse_text(kind)
        return known[key]

    def _parse_text(self, kind: str) -> Parsed:
        notation = self.notation
        if kind == "date":
            return parse_dates(self.stored, notation)
        if isinstance(self.stored, Coded) and self.stored.has_numbers and notation.version >= 2:
            notation = replace(notation, in_workbook=True)
        parsed = parse_numbers(self.stored, notation, self.origin.table_mark)
        return replace(parsed, values=_without(parsed.values, self._missing_numbers()))

    def _convert(self, kind: str) -> Parsed:
        if self.holds == "date":
            days = self.cells.astype("datetime64[us]").astype(np.int64) / MICROSECONDS_A_DAY
            values = np.where(np.isnat(self.cells), np.nan, days)
        else:
            values = self.cells.astype(np.float64, copy=False)
        values = _without(values, self._missing_as_stored())
        if kind == self.holds:
            return Parsed(values, np.zeros(len(values), bool))
        return Parsed(np.full(len(values), np.nan), ~np.isnan(values))

    def _missing_as_stored(self) -> list[float]:
        """What the marks for a missing value have become in a column of this type."""
        marks, is_new = self.notation.missing, self.notation.version >= 2
        if self.holds == "date":
            if not (marks and is_new):
                return []
            dates = Coded(list(marks), np.arange(len(marks)))
            return list(parse_dates(dates, replace(self.notation, missing=())).values)
        codes = self._missing_numbers()
        if is_new and self.cells.dtype == np.float32:
            with np.errstate(over="ignore"):
                return list(np.array(codes, np.float32).astype(np.float64))
        return codes

    def _missing_numbers(self) -> list[float]:
        numbers = map(spelling.as_number, self.notation.missing)
        infinite = [
            w for w in self.notation.missing if w.lower().lstrip("+-") in ("inf", "infinity")
        ]
        return [*(number for number in numbers if number is not None), *map(float, infinite)]

    def _warn_of_notation(self, kind: str) -> None:
        way = self.parsed(kind).remark or "decimal point"
        option = "--decimal" if kind == "number" else "--dates"
        remedy = "Convert the column" if self.origin.lines is None else f"Pass {option}"
        self.warn(
            f"Read the {kind}s in column {quote(self.name)} with the {way}, as other cells here "
            f"show, and unlike in training. Some could be read either way. {remedy} to be sure."
        )

    def _first(self, among_rows: Bools) -> int:
        return int(np.arange(len(self.stored))[self.rows][among_rows].min())

    def _cell(self, row: int) -> str:
        if isinstance(self.stored, Coded):
            return quote(self.stored.words[self.stored.codes[row]])
        return quote(self.cells[row]) if self.holds == "text" else str(self.cells[row])

    def _fault(self, row: int, problem: str) -> InputError:
        where = f"In column {quote(self.name)}, {self.origin.place(row)}"
        return InputError(f"{where}: {self._cell(row)} {problem}")


def select(values: Sequence[Value], which: Ints, kept: list[Value]) -> tuple[list[Value], Ints]:
    """`kept`, and the place in it of each row's value, `values[which]`: -1 if it has none."""
    if len(kept) == len(values):
        return kept, which
    place = {value: index for index, value in enumerate(kept)}
    return kept, np.array([*(place.get(value, -1) for value in values), -1]).take(which)


def _without(values: Floats, codes: list[float]) -> Floats:
    return np.where(np.isin(values, codes), np.nan, values) if codes else values
