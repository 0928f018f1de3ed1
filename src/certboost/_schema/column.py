"""One column of any table, and its three readings: as numbers, as dates and as levels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints
from certboost._base.errors import InputError, warn
from certboost._schema import spelling
from certboost._schema.cells import Coded
from certboost._schema.notation import MICROSECONDS_A_DAY, MarkFinder, Notation, Parsed
from certboost._schema.spelling import Value, quote


def _point_is_decimal(sign: str) -> str | None:
    return "." if sign == "." else None


@dataclass(frozen=True, eq=False)
class Origin:
    """Where cells came from. `lines` holds each row's number there; None means a user's frame."""

    lines: Ints | None = None
    unit: str = "row"
    table_mark: MarkFinder = _point_is_decimal
    parsed: dict[Any, Parsed] = field(default_factory=dict)
    warned: set[str] = field(default_factory=set)

    def place(self, row: int) -> str:
        if self.lines is None:
            return f"row {row} (counted from 0)"
        return f"{self.unit} {self.lines[row]}"


@dataclass(frozen=True, eq=False)
class Column:
    """The `rows` of what is `stored`: numbers or datetime64s in NumPy, or polars or coded text.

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
        return self.stored.to_series() if isinstance(self.stored, Coded) else self.stored

    @property
    def holds(self) -> str:
        """What the cells are stored as: "number", "date" or "text"."""
        if not isinstance(self.stored, np.ndarray):
            return "text"
        return "date" if self.cells.dtype.kind == "M" else "number"

    def parse(self, kind: str) -> tuple[Floats, Bools]:
        """The rows' values as numbers or dates, and which rows hold something else."""
        parsed = self._parsed(kind)
        return parsed.values[self.rows], parsed.stray[self.rows]

    def read(self, kind: str, remedy: str = "") -> Floats:
        """The rows' values as numbers or dates, all of which must be clear."""
        values, stray = self.parse(kind)
        if stray.any():
            others = f" ({stray.sum():,} such cells in all)" if stray.sum() > 1 else ""
            if len(stray) > 1 and np.isnan(values).all():
                remedy = remedy or f"The model was trained on {kind}s in this column."
            remedy = remedy or f"Correct it, or {self.how_to_mark_missing}."
            raise self._fault(self._first(stray), f"is not a {kind}{others}. {remedy}")
        if doubt := self._parsed(kind).doubt:
            in_frame = ", which could be read in two ways. Convert the column before passing it."
            if self.origin.lines is None:
                raise InputError(f"Column {quote(self.name)} has {self._cell(doubt[0])}{in_frame}")
            raise self._fault(doubt[0], f"could be {doubt[1]}.")
        if (infinite := np.isinf(values)).any():
            problem = f"is infinite. Cap it, or {self.how_to_mark_missing}."
            raise self._fault(self._first(infinite), problem)
        return values

    def remark(self, kind: str) -> str:
        return self._parsed(kind).remark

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
        else:
            unique, which = np.unique(self.cells[self.rows], return_inverse=True)
            found = unique.tolist()
            if self.holds == "date":
                found = np.datetime_as_string(unique, unit="auto").tolist()
                found = ["" if text == "NaT" else text for text in found]
        missing = spelling.MISSING | {*self.notation.missing, *self._missing_numbers()}
        values = list(dict.fromkeys(v for v in found if v == v and v not in missing))
        place = {value: index for index, value in enumerate(values)}
        return values, np.array([*(place.get(value, -1) for value in found), -1]).take(which)

    def levels(self) -> tuple[Value, ...]:
        """Numbers if all values are, else words, in an order that ignores letter case."""
        values, which = self.distinct()
        numbers = {spelling.as_number(value) for value in values}
        if self.holds == "number":
            self.read("number")
        if None not in numbers:
            return tuple(sorted(number for number in numbers if number is not None))
        counts = np.bincount(which[which >= 0]).tolist()
        words = spelling.main_spellings(Counter(dict(zip(map(str, values), counts, strict=True))))
        if {word.lower() for word in words} <= {"false", "true"}:
            return tuple(sorted(int(word.lower() == "true") for word in words))
        return tuple(sorted(words, key=lambda word: (word.casefold(), word)))

    def codes(self, levels: Sequence[Value]) -> Ints:
        """Each row's place in `levels`: -1 if it is missing, and -2 if it is not among them."""
        values, which = self.distinct()
        places = spelling.match(values, levels)
        if merged := spelling.respellings(values, levels, places):
            self.warn(f"In column {quote(self.name)}, read {merged}.")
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

    def _parsed(self, kind: str) -> Parsed:
        if self.holds != "text":
            return self._convert(kind)
        key = self.name, kind, self.notation
        if key not in self.origin.parsed:
            from certboost._schema.dates import parse_dates
            from certboost._schema.numbers import parse_numbers

            if kind == "date":
                parsed = parse_dates(self.cells, self.notation)
            else:
                parsed = parse_numbers(self.cells, self.notation, self.origin.table_mark)
                values = self._blank_missing(parsed.values)
                parsed = Parsed(values, parsed.stray, parsed.doubt, parsed.remark)
            self.origin.parsed[key] = parsed
        return self.origin.parsed[key]

    def _convert(self, kind: str) -> Parsed:
        if self.holds == "date":
            days = self.cells.astype("datetime64[us]").astype(np.int64) / MICROSECONDS_A_DAY
            values = np.where(np.isnat(self.cells), np.nan, days)
        else:
            values = self._blank_missing(self.cells.astype(np.float64, copy=False))
        if kind == self.holds:
            return Parsed(values, np.zeros(len(values), bool))
        return Parsed(np.full(len(values), np.nan), ~np.isnan(values))

    def _missing_numbers(self) -> list[float]:
        numbers = map(spelling.as_number, self.notation.missing)
        infinite = [
            w for w in self.notation.missing if w.lower().lstrip("+-") in ("inf", "infinity")
        ]
        return [*(number for number in numbers if number is not None), *map(float, infinite)]

    def _blank_missing(self, values: Floats) -> Floats:
        codes = self._missing_numbers()
        return np.where(np.isin(values, codes), np.nan, values) if codes else values

    def _first(self, among_rows: Bools) -> int:
        return int(np.arange(len(self.cells))[self.rows][among_rows].min())

    def _cell(self, row: int) -> str:
        return quote(self.cells[row]) if self.holds == "text" else str(self.cells[row])

    def _fault(self, row: int, problem: str) -> InputError:
        where = f"In column {quote(self.name)}, {self.origin.place(row)}"
        return InputError(f"{where}: {self._cell(row)} {problem}")
