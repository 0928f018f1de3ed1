"""Whatever users pass as X: its rows, its names and its columns."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost._base.arrays import Matrix
from certboost._base.errors import InputError
from certboost._schema import cells
from certboost._schema.cells import is_instance
from certboost._schema.column import Column
from certboost._schema.spelling import listing, quote
from certboost._schema.text_table import TextTable

_CELLS_AT_ONCE = 2**17


@dataclass(frozen=True)
class Source:
    """X, checked. `matrix` is set if X is sparse or holds only plain numbers.

    A pandas frame is `numbered` if no column has text for a name. Then it has `names` only if they
    are other than 0, 1, 2 and so on.
    """

    shape: tuple[int, int]
    names: tuple[str, ...] | None
    column: Callable[[int], Column]
    matrix: Any = None
    numbered: bool = False


def is_sparse(X: Any) -> bool:
    return is_instance(X, "scipy.sparse", "sparray") or is_instance(X, "scipy.sparse", "spmatrix")


def count_rows(X: Any) -> int:
    X = _eager(X)
    shape = X.shape if hasattr(X, "shape") else (len(X),) if isinstance(X, list | tuple) else ()
    shape = shape or np.asarray(X).shape
    if not shape:
        raise InputError(f"Expected a table of rows, but got {type(X).__name__}.")
    return int(shape[0])


def take_rows(X: Any, rows: Any) -> Any:
    """The rows at the given positions (or under a mask or slice), in the same kind of container."""
    X = _eager(X)
    if isinstance(rows, slice) or np.asarray(rows).dtype == bool:
        rows = np.arange(count_rows(X))[rows]
    rows = np.asarray(rows, dtype=np.intp)
    if isinstance(X, TextTable):
        return X.take(rows)
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if is_sparse(X):
        return X.tocsr()[rows]
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    if is_instance(X, "polars", "DataFrame") or is_instance(X, "polars", "Series"):
        return _take_polars(X, rows)
    return np.asanyarray(X)[rows]


def open_source(X: Any) -> Source:
    X = _eager(X)
    if isinstance(X, TextTable):
        return Source(X.shape, X.columns, lambda j: X.column(X.columns[j]))
    if is_instance(X, "pandas", "DataFrame"):
        return _pandas_source(X)
    if is_instance(X, "polars", "DataFrame"):
        return _polars_source(X)
    array = X if is_sparse(X) else _as_array(X)
    if array.ndim != 2:
        raise InputError(
            f"Expected a 2D table of rows and columns, but X has shape {array.shape}. Reshape your "
            "data with X.reshape(-1, 1) for a single feature, or X.reshape(1, -1) for a single row."
        )
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported. Pass real numbers.")

    def column(j: int) -> Column:
        return Column(f"x{j}", cells.from_numpy(array[:, j], f"x{j}"))

    return Source(array.shape, None, column, array if array.dtype.kind in "biuf" else None)


def as_matrix(numbers: Any, name_of: Callable[[int], str]) -> Matrix:
    """Plain numbers in the one form that kernels read, copied only if they have another."""
    if is_sparse(numbers):
        from scipy.sparse import csr_array

        X = csr_array(numbers, dtype=np.float64)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        flat = X.data
    else:
        X = np.ascontiguousarray(numbers, dtype=np.float64)
        flat = X.reshape(-1)
    for start in range(0, len(flat), _CELLS_AT_ONCE):
        infinite = np.isinf(flat[start : start + _CELLS_AT_ONCE])
        if infinite.any():
            at = start + int(infinite.argmax())
            row, j = divmod(at, X.shape[1])
            if is_sparse(X):
                row, j = np.searchsorted(X.indptr, at, "right") - 1, X.indices[at]
            raise InputError(
                f"In column {quote(name_of(j))}, row {row} (counted from 0): {flat[at]} is "
                "infinite. Cap it, or replace it with NaN."
            )
    return X


def _take_polars(X: Any, rows: Any) -> Any:
    """A frame's own indexing hangs in a forked process, and a series's does not."""
    return type(X)([series[rows] for series in X]) if hasattr(X, "columns") else X[rows]


def _eager(X: Any) -> Any:
    """Frames of other libraries, such as Arrow tables, become polars frames."""
    if is_instance(X, "polars", "LazyFrame"):
        return X.collect()
    known = isinstance(X, TextTable) or hasattr(X, "iloc") or is_instance(X, "polars", "DataFrame")
    if known or not hasattr(X, "columns"):
        return X
    import narwhals

    frame = narwhals.from_native(X, eager_only=True, pass_through=True)
    return frame.to_polars() if isinstance(frame, narwhals.DataFrame) else X


def _as_array(X: Any) -> Any:
    is_list = isinstance(X, list | tuple)
    try:
        has_masks = is_list and any(isinstance(row, np.ma.MaskedArray) for row in X)
        array = np.asarray(cells.unmasked(np.ma.array(X) if has_masks else X))
    except ValueError:
        raise InputError("The rows of X differ in length. Give each row every column.") from None
    # NumPy turns words and numbers into words, and long codes and fractions into floats.
    kind = array.dtype.kind if is_list and not has_masks else ""
    is_changed = kind == "U" or (kind == "f" and cells.has_long_codes(array))
    return np.array(X, dtype=object) if is_changed else array


def positions(width: int) -> tuple[str, ...]:
    """The names that pandas gives to columns that have none."""
    return tuple(map(str, range(width)))


def _pandas_source(frame: Any) -> Source:
    given = frame.columns.tolist()
    labels = tuple(map(str, given))
    numbered = not any(isinstance(name, str) for name in given)
    are_text = frame.columns.nlevels == 1 and all(type(name) is str for name in given)
    repeats = len(set(labels)) < len(labels)
    names = None if numbered and (repeats or labels == positions(len(labels))) else labels
    if names and repeats:
        twice = [name for name, count in Counter(names).items() if count > 1]
        raise InputError(f"More than one column is named {listing(twice)}. Rename them.")

    def column(j: int) -> Column:
        # By name takes half the time.
        series = frame[labels[j]] if are_text else frame.iloc[:, j]
        name = names[j] if names else f"x{j}"
        return Column(name, cells.from_pandas(series, name), series.dtype.name == "category")

    plain = all(isinstance(d, np.dtype) and d.kind in "iuf" for d in set(frame.dtypes))
    return Source(frame.shape, names, column, frame if plain else None, numbered)


def _polars_source(frame: Any) -> Source:
    import polars as pl

    def column(j: int) -> Column:
        series = frame.to_series(j)
        is_category = series.dtype in (pl.Categorical, pl.Enum)
        return Column(series.name, cells.from_polars(series, series.name), is_category)

    return Source(frame.shape, tuple(frame.columns), column)
