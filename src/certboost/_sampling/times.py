"""When each row arose, from dates, numbers or text."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError
from certboost._schema import cells
from certboost._schema.column import Column
from certboost._schema.fingerprints import open_rows
from certboost._schema.notation import MICROSECONDS_A_DAY
from certboost._schema.spelling import find_name, quote

_MONTH = re.compile(r"(\d{4})[-/](0[1-9]|1[0-2])", re.ASCII)
_REMEDY = "Times are numbers, or dates such as 2024-01-31, 2024-01-31 17:30 or 2024-01."


@dataclass(frozen=True, eq=False)
class Times:
    """A number for each row that rises with time. Days and months are counted from 1970."""

    values: Floats
    unit: Literal["number", "date", "month"]

    def take(self, rows: Ints) -> "Times":
        return replace(self, values=self.values[rows])

    def spell(self, value: float) -> str:
        """In ISO 8601, or as the number."""
        if self.unit == "date":
            instant = np.datetime64(round(value * MICROSECONDS_A_DAY), "us")
            return str(np.datetime_as_string(instant, unit="auto"))
        if self.unit == "month":
            return str(np.datetime64(int(value), "M"))
        return repr(float(value)).removesuffix(".0")


def read_times(time: Any, n_rows: int, X: Any = None) -> Times:
    """`time` is a series, an array, a list, a file's column, or the name of a column of `X`."""
    times = _read(_named_column(time, X) if isinstance(time, str) else _as_column(time))
    if len(times.values) != n_rows:
        raise InputError(
            f"Found {n_rows:,} rows and {len(times.values):,} times. Give one for each row."
        )
    return times


def _named_column(name: str, X: Any) -> Column:
    source = None if X is None else open_rows(X)
    if source is None or source.names is None:
        raise InputError(f"time is {name!r}, but there are no named columns. Give each row's time.")
    return source.column(source.names.index(find_name(name, source.names, "time")))


def _as_column(time: Any) -> Column:
    if isinstance(time, Column):
        return time
    if cells.is_instance(time, "pandas", "Index"):
        time = time.to_series()
    given = getattr(time, "name", None)
    name = given if isinstance(given, str) and given else "time"
    if cells.is_instance(time, "pandas", "Series"):
        return Column(name, cells.from_pandas(time, name))
    if cells.is_instance(time, "polars", "Series"):
        return Column(name, cells.from_polars(time, name))
    # NumPy would turn the None in a list of words into a word.
    array = (
        np.array(time, dtype=object)
        if isinstance(time, list | tuple)
        else np.asarray(cells.unmasked(time))
    )
    if array.ndim == 0 or array.size != len(array):
        raise InputError(
            f"time must give each row's time, such as X['date'], but its shape is {array.shape}."
        )
    return Column(name, cells.from_numpy(array.reshape(-1), name))


def _read(column: Column) -> Times:
    if column.holds == "text" and (months := _months(column)) is not None:
        times = Times(months, "month")
    else:
        is_date = column.parse("date")[1].sum() < column.parse("number")[1].sum()
        unit: Literal["number", "date"] = "date" if is_date else "number"
        times = Times(column.read(unit, _REMEDY), unit)
    if (missing := np.isnan(times.values)).any():
        first = int(np.arange(len(column.cells))[column.rows][missing][0])
        raise InputError(
            f"The time is missing in {missing.sum():,} of {len(missing):,} rows of "
            f"{quote(column.name)}, first in {column.origin.place(first)}. Give every row its "
            "time: without one, a row is neither earlier nor later than the rest."
        )
    return times


def _months(column: Column) -> Floats | None:
    words, which = column.distinct()
    months = []
    for word in words:
        if not (found := _MONTH.fullmatch(str(word))):
            return None
        months.append(12.0 * (int(found[1]) - 1970) + int(found[2]) - 1)
    return np.array([*months, np.nan])[which]
