"""Dates and times as people write them. A date becomes its days since 1970-01-01, in UTC."""

import re
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._schema.cells import Coded
from certboost._schema.notation import MICROSECONDS_A_DAY, ORDERS, POINTED_ORDERS, Notation, Parsed
from certboost._schema.shapes import Shape, Shapes

_YEAR = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_YEAR.split(), 1)
    for spelling in (name, name[:3])
}
# The parts a, b and c are day, month and year in an order that the cell alone may not show.
_DAYS = (
    r"(?P<y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
    r"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<c>\d{4})",
    r"(?P<a>\d\d?)/(?P<b>\d\d?)/(?P<c>\d\d)",
    r"(?P<a>\d\d)[-.](?P<b>\d\d)[-.](?P<c>\d\d)",
    r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<name>[a-z]{3,9})[.,]?[-/ ]?(?P<y>\d{4}|\d\d)",
    r"(?P<name>[a-z]{3,9})\.?[- ](?P<d>\d\d?)(?:st|nd|rd|th)?,?[- ](?P<y>\d{4})",
    r"(?P<y>\d{4})[-/ ](?P<name>[a-z]{3,9})[-/ ](?P<d>\d\d?)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_FORMS = [re.compile(f"{_WEEKDAY}{day}{_TIME}", re.ASCII) for day in _DAYS]
_SECOND_DECIMALS = 13  # With more, the digits would not fit a float.


def parse_dates(cells: Any, notation: Notation) -> Parsed:
    """`cells` is a polars series of text, or coded text."""
    shapes = Shapes(Coded.of(cells), notation.missing)
    readings = {order: shapes.blank() for order in ORDERS}
    ordered, pointed, short = (np.zeros(len(shapes.blank()), bool) for _ in range(3))
    for shape in shapes:
        if (found := next(filter(None, (f.fullmatch(shape.text) for f in _FORMS)), None)) is None:
            continue
        if "a" not in found.groupdict():
            days = _days(shape, found, "y", "m", "d")
            for values in readings.values():
                values[shape.words] = days
            continue
        ordered[shape.words], pointed[shape.words] = True, shape.text[found.end("a")] == "."
        readings["dmy"][shape.words] = _days(shape, found, "c", "b", "a")
        readings["mdy"][shape.words] = _days(shape, found, "c", "a", "b")
        if len(found["a"]) == len(found["c"]):
            readings["ymd"][shape.words] = _days(shape, found, "a", "b", "c")
            short[shape.words] = True
    if notation.date_order == "ymd" and not short.any():  # It was meant for another column.
        notation = replace(notation, date_order=None)
    if notation.version < 2 and notation.date_order != "ymd":
        del readings["ymd"]
    parsed = _choose_order(shapes, readings, pointed, notation)
    if not ordered.any():
        return replace(parsed, way=None, remark="")
    if parsed.way and pointed.any():
        return replace(parsed, way=POINTED_ORDERS.get(parsed.way, parsed.way))
    return parsed


def _choose_order(
    shapes: Shapes, readings: dict[str, Floats], pointed: Any, notation: Notation
) -> Parsed:
    """A cell such as 31/01/2024 settles the column. Dates with points put the day first."""
    n_read = {order: int((~np.isnan(values)).sum()) for order, values in readings.items()}
    ways = notation.best_ways(n_read, notation.date_order)
    orders = [order for order in ORDERS if order in ways]
    unclear = np.zeros(len(pointed), bool)
    for one, other in combinations(orders, 2):
        unclear |= np.abs(readings[one] - readings[other]) > 0
    learned = notation.learned_way or ""
    if (unclear & pointed).any() and notation.learned in POINTED_ORDERS:
        learned = ""
    order, doubt = learned if learned in ways else orders[0], None
    by_points = order == "dmy" and unclear.any() and pointed[unclear].all()
    is_known = len(ways) == 1 or learned in ways or by_points
    if unclear.any() and not is_known:
        options = " or ".join(f"--dates {order}" for order in orders)
        in_words = " or ".join(ORDERS[order] for order in orders)
        doubt = shapes.first_row(unclear), f"{in_words}. Say which with {options}"
    overruled = None
    if learned in readings and not notation.date_order:
        changed = np.abs(readings[learned] - readings[order]) > 0
        overruled = shapes.first_row(changed) if changed.any() else None
    values, stray = shapes.by_row(readings[order])
    way = order if is_known else None
    return Parsed(values, stray, ways, way, bool(unclear.any()), doubt, overruled, ORDERS[order])


def _days(shape: Shape, found: re.Match[str], y: str, m: str, d: str) -> Floats:
    """NaN where there is no such day or time. The last arguments name the parts of `found`."""
    year, day = shape.whole(*found.span(y)), shape.whole(*found.span(d))
    if len(found[y]) == 2:  # Two-digit years run from 1969 to 2068, as in POSIX.
        year = (year + 31) % 100 + 1969
    name = found.groupdict().get("name")
    month: Any = _MONTH_NUMBERS.get(name, 0) if name else shape.whole(*found.span(m))
    months = (year - 1970) * 12 + month - 1
    first, following = ((months + k).astype("M8[M]").astype("M8[D]").view(np.int64) for k in (0, 1))
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    time, on_the_clock = _time_of_day(shape, found)
    instants = (first + day - 1) * MICROSECONDS_A_DAY + time
    return np.where(exists & on_the_clock, instants / MICROSECONDS_A_DAY, np.nan)


def _time_of_day(shape: Shape, found: re.Match[str]) -> tuple[Any, Any]:
    """Microseconds since midnight in UTC, and whether a clock shows such a time."""
    if not found["hour"]:
        return 0, True

    def part(name: str) -> Ints | int:
        return shape.whole(*found.span(name)) if found[name] else 0

    hour, minute, seconds = part("hour"), part("minute"), np.zeros(1)
    if found["second"]:
        start, n_decimals = found.start("second"), min(len(found["second"][3:]), _SECOND_DECIMALS)
        seconds = shape.whole(start, start + 2 + n_decimals + bool(n_decimals)) / 10**n_decimals
    on_the_clock = (hour < 24) & (minute < 60) & (seconds < 60)
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "pm")
    zone = (part("zone_hour") * 60 + part("zone_minute")) * (-1 if found["sign"] == "-" else 1)
    minutes = hour * 60 + minute - zone
    return minutes * 60_000_000 + np.rint(seconds * 1e6).astype(np.int64), on_the_clock
