"""The cells of a NumPy, pandas or polars column, in the two forms that `Column` holds."""

import datetime
import sys
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from certboost._errors import InputError
from certboost._schema.spelling import quote

_NUMBER = Real, Decimal, np.bool_
_DATE = datetime.date, np.datetime64


class CellTypeError(InputError, TypeError):
    """scikit-learn expects a TypeError for a cell that is neither text nor a number."""


def is_instance(value: Any, module: str, name: str) -> bool:
    """Whether `value` is a `module.name`, without importing the module to find out."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ == "NAType":
        return True
    return isinstance(value, (*_NUMBER, *_DATE)) and bool(value != value)


def from_numpy(array: Any, name: str) -> Any:
    kind = array.dtype.kind
    if kind in "biufM":
        return array
    if kind == "m":
        return array / np.timedelta64(1, "s")
    if kind == "c":
        raise InputError(f"Complex data not supported: column {quote(name)}. Pass real numbers.")
    return _from_objects(array.tolist(), name)


def from_pandas(series: Any, name: str) -> Any:
    if series.dtype.name == "category":
        levels, codes = from_pandas(series.cat.categories.to_series(), name), series.cat.codes
        return _gather(levels, codes.to_numpy())
    if getattr(series.dtype, "tz", None) is not None:
        series = series.dt.tz_convert(None)
    if isinstance(series.dtype, np.dtype):
        return from_numpy(series.to_numpy(), name)
    if series.dtype.kind in "biuf":
        return series.to_numpy(np.float64, na_value=np.nan)
    codes, levels = series.factorize()
    return _gather(_from_objects(levels.tolist(), name), codes)


def from_polars(series: Any, name: str) -> Any:
    import polars as pl

    dtype = series.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return series.cast(pl.String)
    if dtype in (pl.Date, pl.Datetime, pl.Duration) or dtype.is_float():
        return from_numpy(series.to_numpy(), name)
    if dtype in (pl.Int64, pl.UInt64, pl.Boolean) and not series.has_nulls():
        return series.to_numpy()
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return series.cast(pl.Float64).to_numpy()
    return _from_objects(series.to_list(), name)


def _gather(levels: Any, codes: Any) -> Any:
    """`levels[codes]`, missing where the code is -1."""
    if not isinstance(levels, np.ndarray):
        return levels.extend_constant(None, 1).gather(codes.astype(np.int64))
    if (codes >= 0).all():
        return levels[codes]
    return np.append(levels, np.datetime64("NaT") if levels.dtype.kind == "M" else np.nan)[codes]


def _from_objects(values: list[Any], name: str) -> Any:
    import polars as pl

    if set(map(type, values)) == {str}:
        return pl.Series(values, dtype=pl.String)
    values = [None if is_missing(value) else value for value in values]
    types = set(map(type, values)) - {type(None)}
    if all(issubclass(found, _NUMBER) for found in types):
        return np.array(values, dtype=np.float64)
    for found in types:
        if not issubclass(found, (str, bytes, datetime.time, *_NUMBER, *_DATE)):
            raise CellTypeError(
                f"Column {quote(name)} holds a {found.__name__}, but each cell of the argument "
                "must be a string, a number or a date. Convert the column, or leave it out."
            )
    return pl.Series([_as_text(value) for value in values], dtype=pl.String)


def _as_text(value: Any) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)
