"""The slices and the weights that users give their rows."""

from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError
from certboost._schema.cells import is_missing, unmasked
from certboost._schema.spelling import find_name

MISSING = "missing"


def read_slices(by: Any, X: Any, n_rows: int) -> tuple[tuple[Any, ...], Ints]:
    """The distinct values in order, with "missing" last, and each row's place among them."""
    if isinstance(by, str):
        if not hasattr(X, "columns"):
            raise InputError(
                f"by is {by!r}, but there are no named columns. Give each row's value."
            )
        by = X[find_name(by, list(X.columns), "by")]
    values = _one_for_each_row("by", by, n_rows).tolist()
    try:
        names = {value: _slice_name(value) for value in set(values)}
    except TypeError:
        raise InputError("by must give each row one value, such as a word or a number.") from None
    listed = sorted(set(names.values()), key=lambda n: (n == MISSING, isinstance(n, str), n))
    place = {name: code for code, name in enumerate(listed)}
    codes = {value: place[name] for value, name in names.items()}
    return tuple(listed), np.fromiter(map(codes.__getitem__, values), np.intp, n_rows)


def read_weights(weights: Any, n_rows: int) -> Floats:
    given = _one_for_each_row("weights", weights, n_rows)
    try:
        values = given.astype(np.float64)
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if not np.all(np.isfinite(values) & (values >= 0)) or not values.any():
        raise InputError(
            "weights (--weight) must give every row a finite number that is not negative, and not "
            "all of them 0."
        )
    return np.asarray(values)


def _one_for_each_row(name: str, given: Any, n_rows: int) -> Any:
    given = unmasked(given)
    values = np.array(given.to_list() if hasattr(given, "to_list") else given, dtype=object)
    if isinstance(given, np.ndarray) and given.dtype.kind == "M":
        values = np.where(np.isnat(given), MISSING, np.datetime_as_string(given, unit="auto"))
    if values.shape != (n_rows,):
        raise InputError(
            f"{name} has shape {values.shape}, and there are {n_rows:,} rows. Give one value for "
            "each row."
        )
    return values


def _slice_name(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if is_missing(value):
        return MISSING
    if isinstance(value, float):
        return int(value) if value.is_integer() else value if np.isfinite(value) else str(value)
    return value if isinstance(value, str | int) else str(value)
