"""CSV whose text stays text when a spreadsheet opens it."""

from collections.abc import Mapping
from typing import Any

import polars as pl

_FORMULA = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"
# Numbers and bare signs are ordinary labels, and a spreadsheet runs nothing for them.
_HARMLESS = r"^([+-]?[0-9.,]+([eE][+-]?[0-9]+)?%?|[+-]+|=)$"


def to_csv(columns: Mapping[str, Any]) -> bytes:
    """UTF-8 CSV of named lists, arrays or polars series. NaN and None are left empty."""
    header = _as_text(pl.Series(list(columns), dtype=pl.String))
    body = pl.DataFrame([_safe(values).alias(str(j)) for j, values in enumerate(columns.values())])
    parts = header.to_frame().transpose(), body
    return "".join(part.write_csv(include_header=False) for part in parts).encode()


def _safe(values: Any) -> pl.Series:
    is_objects = getattr(getattr(values, "dtype", None), "kind", "") == "O"
    series = pl.Series(values.tolist() if is_objects else values, strict=False)
    if series.dtype == pl.String:
        return _as_text(series)
    return series.fill_nan(None) if series.dtype.is_float() else series


def _as_text(cells: pl.Series) -> pl.Series:
    """A leading apostrophe makes a spreadsheet show a would-be formula instead of running it."""
    risky = cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)
    return ("'" + cells).zip_with(risky.fill_null(False), cells)
