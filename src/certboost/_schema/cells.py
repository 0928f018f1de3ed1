"""The cells of a NumPy, pandas or polars column, in the forms that `Column` holds."""

import datetime
import sys
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._schema.spelling import quote

_NUMBER = Real, Decimal, np.bool_
_DATE = datetime.date, np.datetime64


class CellTypeError(InputError, TypeError):
    """scikit-learn expects a TypeError for a cell that is neither text nor a number."""


@dataclass(frozen=True)
class Coded:
    """Text as its distinct `words`, and each row's place among them: -1 where there is none."""

    words: list[str | None]
    codes: Ints

    @classmethod
    def of(cls, text: Any) -> "Coded":
        import polars as pl

        unique = text.unique(maintain_order=True).drop_nulls()
        codes = text.cast(pl.Enum(unique)).to_physical().cast(pl.Int64).fill_null(-1)
        return cls(unique.to_list(), codes.to_numpy())

    def to_series(self) -> Any:
        import polars as pl

        return pl.Series([*self.words, None], dtype=pl.String).gather(self.codes.astype(np.int64))


def is_instance(value: Any, module: str, name: str) -> bool:
    """Whether `value` is a `module.name`, without importing the module to find out."""
    # Another thread may be half-way through importing it, and then `value` is none of its own.
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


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
        return _gather(series.dtype.categories.tolist(), series.array.codes, name)
    if getattr(series.dtype, "tz", None) is not None:
        series = series.dt.tz_convert(None)
    all_text = (
        series.dtype == object and sys.modules["pandas"].api.types.infer_dtype(series) == "string"
    )
    if isinstance(series.dtype, np.dtype) and not all_text:
        return from_numpy(series.to_numpy(), name)
    if series.dtype.kind in "biuf":
        return series.to_numpy(np.float64, na_value=np.nan)
    codes, levels = series.factorize()
    return _gather(levels.tolist(), codes, name)


def from_polars(series: Any, name: str) -> Any:
    import polars as pl

    dtype = series.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return series.cast(pl.String)
    if dtype in (pl.Date, pl.Datetime, pl.Duration) or dtype.is_float():
        return from_numpy(series.to_numpy(), name)
    if dtype in (pl.Int64, pl.UInt64, pl.Boolean) and not series.has_nulls():
        return series.to_numpy()
    if dtype.is_integer() and (series.cast(pl.Float64).abs() > 2**53).any():
        return series.cast(pl.String)  # Long codes keep their last digits.
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return series.cast(pl.Float64).to_numpy()
    return _from_objects(series.to_list(), name)


def _gather(values: list[Any], codes: Ints, name: str) -> Any:
    """`values[codes]`, missing where the code is -1."""
    if all(type(value) is str for value in values):
        return Coded(values, codes)
    if set(map(type, values)) == {int} and (codes >= 0).all():
        return np.array(values)[codes]
    levels = _from_objects([*values, None], name)
    return levels[codes] if isinstance(levels, np.ndarray) else Coded(levels.to_list(), codes)


def _from_objects(values: list[Any], name: str) -> Any:
    import polars as pl

    if set(map(type, values)) == {str}:
        return pl.Series(values, dtype=pl.String)
    values = [None if is_missing(value) else value for value in values]
    types = set(map(type, values)) - {type(None)}
    if types and all(issubclass(found, _NUMBER) for found in types):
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
