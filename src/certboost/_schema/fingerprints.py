"""Hash rows as the user holds them, whatever model is to read them.

Ledgers hold digests of these hashes: changing how they are made needs a new ledger format.
"""

import hashlib
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError
from certboost._schema import count_rows
from certboost._schema.column import Column
from certboost._schema.labels import distinct_labels
from certboost._schema.rows import Source, is_sparse, open_source
from certboost._schema.spelling import as_number

_CELLS_AT_ONCE = 2**16
_LONGEST_NUMBER = 32


def open_rows(X: Any) -> Source | None:
    """Documents and images count as tables too. What cannot be read as one gives None."""
    try:
        if not is_sparse(X) and not hasattr(X, "collect") and not hasattr(X, "columns"):
            array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
            X = array.reshape(count_rows(X), -1)
        return open_source(X)
    except (ValueError, TypeError):
        return None


def row_hashes(source: Source, labels: Any) -> Ints | None:
    """64 bits for each row with its label; the same for dense and sparse, text and numbers."""
    n_rows, width = source.shape
    keys = scramble(np.arange(1, width + 1, dtype=np.uint64)) | np.uint64(1)
    hashes = label_hashes(labels)
    if is_sparse(source.matrix):
        cells = source.matrix.tocoo(copy=True)
        cells.sum_duplicates()
        np.add.at(hashes, cells.row, number_hashes(cells.data) * keys[cells.col])
    elif source.matrix is not None:
        matrix, step = np.asarray(source.matrix), _CELLS_AT_ONCE // max(width, 1) + 1
        for start in range(0, n_rows, step):
            rows = slice(start, start + step)
            hashes[rows] += (number_hashes(matrix[rows]) * keys).sum(axis=1)
    else:
        try:
            for j in range(width):
                hashes += cell_hashes(source.column(j)) * keys[j]
        except InputError:  # Cells such as lists, which only another library's model can read.
            return None
    return scramble(hashes)


def label_hashes(labels: Any) -> Ints:
    found, which = distinct_labels(labels)
    return scramble(~_value_hashes(found.tolist()))[which]


def cell_hashes(column: Column) -> Ints:
    if column.holds == "number":
        return number_hashes(column.cells[column.rows])
    values, which = column.distinct()
    return _value_hashes([*values, np.nan])[which]


def digest(hashes: Ints) -> str:
    return hashlib.sha256(hashes.astype("<u8").tobytes()).hexdigest()


def _value_hashes(values: list[Any]) -> Ints:
    numbers = list(map(_spelled_number, values))
    hashes = number_hashes(np.array(numbers, dtype=np.float64))
    for place, (value, number) in enumerate(zip(values, numbers, strict=True)):
        if number is None:
            word = hashlib.sha256(value.encode(errors="surrogatepass")).digest()
            hashes[place] = int.from_bytes(word[:8], "little")
    return hashes


def _spelled_number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return as_number(value) if len(value) <= _LONGEST_NUMBER else None


def number_hashes(numbers: Any) -> Ints:
    values: Floats = np.asarray(numbers, np.float64) + 0.0  # Adding 0 turns -0 into 0.
    values[np.isnan(values)] = np.nan  # A NaN has many bit patterns.
    return scramble(values.view(np.uint64))


def scramble(values: Ints) -> Ints:
    """Scramble uint64s, one to one. 0 stays 0."""
    for _ in range(2):
        values = (values ^ (values >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(32))
