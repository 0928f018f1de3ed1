"""Tables from files that store names and types, as Parquet does."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import IO, Any

import numpy as np
import polars as pl

from certboost._base.errors import InputError
from certboost._base.limits import MAX_COLUMNS, check_limit
from certboost._schema import TextTable
from certboost._schema.cells import from_polars
from certboost._schema.column import Origin
from certboost._schema.notation import Notation
from certboost._schema.spelling import tidy
from certboost._tables.layout import unique_names
from certboost._tables.reading import ROWS_IN_A_BATCH, Request

_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__")
_CELLS_IN_A_BATCH = 2**22
_BRACKETS = {"right": "(]", "left": "[)", "both": "[]", "neither": "()"}


def is_unnamed_index(name: str, expected: Collection[str] = ()) -> bool:
    """Whether pandas or Dask stored its index under this name, and nobody asks for it."""
    return bool(_INDEX.fullmatch(name)) and name not in expected


def indexes_named(options: Iterable[str | None]) -> list[str]:
    """The unnamed indexes that a user's options ask for."""
    return [found[0] for text in options for found in _INDEX.finditer(text or "")]


def read_parquet(file: IO[bytes], request: Request) -> Iterator[TextTable]:
    try:
        scan = pl.scan_parquet(file)
        names = scan.collect_schema().names()
        check_width(len(names))
        n_rows = scan.select(pl.len()).collect().item()
        scan = scan.drop(name for name in names if is_unnamed_index(name, request.expected))
        size = min(ROWS_IN_A_BATCH, 1 + _CELLS_IN_A_BATCH // len(names)) if names else 0
        size = max(1, size if request.scoring else n_rows)
        for start in range(0, max(1, n_rows), size):
            frame = scan.slice(start, size).collect()
            origin = Origin(np.arange(start, start + frame.height) + 1)
            notation = request.reading.notation
            yield table_from_frame(frame, notation, origin, keep_types=request.scoring)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"The Parquet file is damaged, is cut short, or has a type that polars lacks: {error}"
        ) from None


def check_width(n_columns: int) -> None:
    check_limit(n_columns, MAX_COLUMNS, "columns", "Check that rows and columns are not swapped.")


def table_from_frame(
    frame: pl.DataFrame, notation: Notation, origin: Origin | None = None, keep_types: bool = False
) -> TextTable:
    if not frame.height:
        raise InputError("There are no rows to read.")
    typed = dict(zip(unique_names(map(tidy, frame.columns)), frame, strict=True))
    typed |= {name: _from_extension(s) for name, s in typed.items() if hasattr(s.dtype, "ext_name")}
    cells, categorical = {}, set()
    for name, series in typed.items():
        if series.dtype.is_nested():
            text = [None if value is None else str(value) for value in series.to_list()]
            series = pl.Series(text, dtype=pl.String)
        if series.dtype in (pl.Categorical, pl.Enum):
            categorical.add(name)
        cells[name] = from_polars(series, name)
    rows = np.arange(frame.height)
    table = TextTable(cells, tuple(cells), rows, origin or Origin(rows + 1), notation)
    return replace(table, categorical=frozenset(categorical), typed=typed if keep_types else {})


def _from_extension(series: pl.Series) -> pl.Series:
    """Another library's type as it is stored, except that pandas's intervals are bands."""
    dtype: Any = series.dtype
    stored = series.ext.storage()
    if dtype.ext_name() != "pandas.interval":
        return stored
    brackets = _BRACKETS[json.loads(dtype.ext_metadata())["closed"]]
    band = f"{brackets[0]}{{left}}, {{right}}{brackets[1]}"
    return pl.Series([ends and band.format(**ends) for ends in stored.to_list()], dtype=pl.String)
