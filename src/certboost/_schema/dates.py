"""Dates and times as people write them. A date becomes its days since 1970-01-01, in UTC."""

from typing import Any

import numpy as np
import polars as pl

from certboost._schema.cells import Coded
from certboost._schema.notation import MICROSECONDS_A_DAY, Notation, Parsed
from certboost._schema.numbers import without_gaps

_YEAR = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_YEAR.split(), 1)
    for spelling in (name, name[:3])
}
_FORMS = (
    r"(?<y>\d{4})[-/.](?<m>\d\d?)[-/.](?<d>\d\d?)",
    r"(?<a>\d\d?)[-/.](?<b>\d\d?)[-/.](?<y>\d{4})",
    r"(?<a>\d\d?)/(?<b>\d\d?)/(?<y>\d\d)",
    r"(?<a>\d\d)[-.](?<b>\d\d)[-.](?<y>\d\d)",
    r"(?<d>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?<name>[a-z]{3,9})[.,]?[-/ ]?(?<y>\d{4}|\d\d)",
    r"(?<name>[a-z]{3,9})\.?[- ](?<d>\d\d?)(?:st|nd|rd|th)?,?[- ](?<y>\d{4})",
    r"(?<y>\d{4})[-/ ](?<name>[a-z]{3,9})[-/ ](?<d>\d\d?)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:t|,? +)(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)"
    r"(?::(?<second>[0-5]\d(?:\.\d+)?))? ?(?<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?<sign>[+-])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?)?"
)


def parse_dates(cells: pl.Series, notation: Notation) -> Parsed:
    coded = Coded.of(cells)
    text = without_gaps(pl.Series([*coded.words, None], dtype=pl.String), notation)
    parts = _parts(text)
    day_first, month_first = _instants(parts, "a", "b"), _instants(parts, "b", "a")
    choice, doubt = notation.day_first, None
    if choice is None:
        # A cell such as 31/01/2024 settles the column. Dates with points put the day first.
        lead = month_first.null_count() - day_first.null_count()
        unclear = (day_first != month_first).arg_true()
        choice = lead >= 0
        if lead == 0 and len(unclear) and "." not in text[unclear[0]][:3]:
            ways = "day first or month first. Say which with --dates dmy or --dates mdy"
            doubt = int(np.argmax(coded.codes == unclear[0])), ways
    instants = day_first if choice else month_first
    values = instants.cast(pl.Float64).to_numpy() / MICROSECONDS_A_DAY
    remark = ("day first" if choice else "month first") if parts["a"].count() else ""
    stray = text.is_not_null().to_numpy() & np.isnan(values)
    return Parsed(values[coded.codes], stray[coded.codes], doubt, remark)


def _parts(text: pl.Series) -> pl.DataFrame:
    """A column for each named group, taken from the form that each cell has."""
    found: dict[str, Any] = {key: text.clear(len(text)) for key in ("a", "b", "m", "d", "name")}
    for form in _FORMS:
        if "y" in found and found["y"].count() == text.count():
            break
        for part in text.str.extract_groups(f"(?-u)^{_WEEKDAY}{form}{_TIME}$").struct.unnest():
            found[part.name] = found[part.name].fill_null(part) if part.name in found else part
    return pl.DataFrame(found)


def _instants(parts: pl.DataFrame, day: str, month: str) -> pl.Series:
    """Microseconds since 1970, or null."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False)

    # Two-digit years run from 1969 to 2068, as in POSIX.
    year = (
        pl.when(pl.col("y").str.len_chars() == 2)
        .then((number("y") + 31) % 100 + 1969)
        .otherwise(number("y"))
    )
    named = pl.col("name").replace_strict(_MONTH_NUMBERS, default=None, return_dtype=pl.Int64)
    date = pl.format(
        "{}-{}-{}",
        year,
        pl.coalesce(number("m"), number(month), named),
        pl.coalesce(number("d"), number(day)),
    ).str.to_date("%Y-%m-%d", strict=False)
    hour = (
        pl.when(pl.col("half").is_null())
        .then(number("hour").fill_null(0))
        .otherwise(number("hour") % 12 + 12 * (pl.col("half") == "pm"))
    )
    zone = number("zone_hour").fill_null(0) * 60 + number("zone_minute").fill_null(0)
    minutes = hour * 60 + number("minute").fill_null(0)
    minutes -= pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone)
    seconds = pl.col("second").cast(pl.Float64, strict=False).fill_null(0)
    time = minutes * 60_000_000 + (seconds * 1e6).round().cast(pl.Int64)
    return parts.select(date.cast(pl.Int64) * MICROSECONDS_A_DAY + time).to_series()
