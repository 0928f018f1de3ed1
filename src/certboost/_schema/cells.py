"""The cells of a NumPy, pandas or polars column, in the forms that `Column` holds."""

import datetime
import sys
from collections.abc import Hashable, Sequence, Sized
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral, Number, Real
from typing import Any, TypeVar

import numpy as np

from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._schema.spelling import quote

Key = TypeVar("Key", bound=Hashable)

_NUMBER = Real, Decimal, np.bool_
_DATE = datetime.date, np.datetime64
_DURATION = datetime.timedelta, np.timedelta64
EXACT_IN_FLOATS = 2**53


class CellTypeError(InputError, TypeError):
    """scikit-learn expects a TypeError for a cell that is neither text nor a number."""


@dataclass(frozen=True)
class Coded:
    """Text as its distinct `words`, and each row's place among them: -1 where there is none.

    It `has_numbers` if some of the words were numbers, and so have a decimal point.
    """

    words: list[str | None]
    codes: Ints
    has_numbers: bool = False

    @classmethod
    def of(cls, text: Any) -> "Coded":
        """From a polars series. Like all that predicting calls, it works in a forked process."""
        if isinstance(text, Coded):
            return text
        import polars as pl

        unique = text.unique(maintain_order=True)
        words = unique.to_list()
        if unique.null_count():
            unique = unique[np.delete(np.arange(len(words)), words.index(None))]
            words.remove(None)
        codes = text.cast(pl.Enum(unique)).to_physical().to_numpy()
        return cls(words, np.nan_to_num(codes.astype(np.float64), nan=-1).astype(np.intp))

    def __len__(self) -> int:
        return len(self.codes)

    def to_series(self) -> Any:
        import polars as pl

        return pl.Series([*self.words, None], dtype=pl.String).gather(self.codes.astype(np.int64))


def is_instance(value: Any, module: str, name: str) -> bool:
    """Whether `value` is a `module.name`, without importing the module to find out."""
    # Another thread may be half-way through importing it, and then `value` is none of its own.
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "MaskedConstant"):
        return True
    return isinstance(value, (*_NUMBER, *_DATE, *_DURATION)) and bool(value != value)


def factorize(values: Sequence[Key]) -> tuple[list[Key], Ints]:
    """The distinct values in order of appearance, and each value's place among them."""
    place = {value: at for at, value in enumerate(dict.fromkeys(values))}
    return list(place), np.fromiter(map(place.__getitem__, values), np.intp, len(values))


def unmasked(values: Any) -> Any:
    """A masked array as a plain one, with NaN, NaT or None under the mask. Else `values` itself."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    mask, data = np.ma.getmaskarray(values), np.ma.getdata(values)
    if not mask.any():
        return data
    if data.dtype.kind in "mM":
        return np.where(mask, data.dtype.type("NaT"), data)
    if data.dtype.kind in "biuf" and not (data.dtype.kind in "iu" and has_long_codes(data)):
        return np.where(mask, np.nan, data)
    return np.where(mask, np.array(None), data.astype(object))


def has_long_codes(numbers: Any) -> bool:
    """Whether some numbers are so large that a float would lose their last digits."""
    return bool(((numbers >= EXACT_IN_FLOATS) | (numbers <= -EXACT_IN_FLOATS)).any())


def from_numpy(array: Any, name: str) -> Any:
    array = unmasked(array)
    kind = array.dtype.kind
    if kind in "biufmM":
        return array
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
        numbers = series.to_numpy(np.float64, na_value=np.nan)
        if series.dtype.kind == "f" or not has_long_codes(numbers):
            return numbers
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
    if not (dtype.is_numeric() or dtype in (pl.Boolean, pl.Null)):
        return _from_objects(series.to_list(), name)
    numbers = series.cast(pl.Float64).to_numpy()
    if dtype == pl.Boolean:
        return np.ma.masked_array(numbers == 1, np.isnan(numbers))
    if not has_long_codes(numbers):
        return numbers
    return series.cast(pl.String) if dtype.is_integer() else _from_objects(series.to_list(), name)


def _gather(values: list[Any], codes: Ints, name: str) -> Any:
    """`values[codes]`, missing where the code is -1."""
    if all(type(value) is str for value in values):
        return Coded(values, codes)
    if set(map(type, values)) == {int} and (codes >= 0).all() and max(map(abs, values)) < 2**63:
        return np.array(values)[codes]
    levels = _from_objects([*values, None], name)
    if isinstance(levels, Coded):
        return replace(levels, codes=levels.codes[codes])
    return levels[codes]


def _from_objects(values: list[Any], name: str) -> Any:
    if set(map(type, values)) == {str}:
        return Coded(*factorize(values))
    values = [None if is_missing(value) else value for value in values]
    types = set(map(type, values)) - {type(None)}
    if types and all(issubclass(found, _DURATION) for found in types):
        return np.array(values, "timedelta64[us]")
    if types and all(found.__name__ == "Period" for found in types):
        return np.array([value and value.start_time for value in values], "datetime64[us]")
    if types and all(issubclass(found, _NUMBER) for found in types):
        return _from_numbers(values)
    for found in types:
        if not issubclass(found, (str, bytes, *_NUMBER)) and not _has_text(found):
            raise CellTypeError(
                f"Column {quote(name)} holds a {found.__name__}, but each cell of the argument "
                "must be a string, a number or a date. Convert the column, or leave it out."
            )
    has_numbers = any(issubclass(found, _NUMBER) for found in types)
    return Coded(*factorize([_as_text(value) for value in values]), has_numbers)


def _from_numbers(values: list[Any]) -> Any:
    """Floats, unless a code would lose digits. Then whole numbers, masked where missing."""
    numbers = np.array(values, dtype=np.float64)
    long = [values[row] for row in np.flatnonzero(np.abs(numbers) >= EXACT_IN_FLOATS)]
    if not long or not all(isinstance(value, Integral | Decimal) for value in long):
        return numbers
    missing = np.isnan(numbers)
    if np.isinf(numbers).any() or (numbers[~missing] % 1).any():
        return numbers
    whole = [int(value or 0) for value in values]
    for dtype in np.int64, np.uint64:
        if np.iinfo(dtype).min <= min(whole) and max(whole) <= np.iinfo(dtype).max:
            return np.ma.masked_array(whole, missing, dtype)
    return Coded(*factorize([None if value is None else str(int(value)) for value in values]))


def _has_text(kind: type) -> bool:
    """Whether cells of this type are single values with a text of their own, as UUIDs are."""
    is_printed = any("__str__" in vars(base) for base in kind.__mro__[:-1])
    return is_printed and not issubclass(kind, Sized | Number)


def _as_text(value: Any) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)
