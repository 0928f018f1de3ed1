"""The cells of one sheet of an Excel workbook."""

from collections.abc import Sequence
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._schema.spelling import MISSING, listing, match, quote
from certboost._tables.grid import Grid
from certboost._tables.layout import TOP_ROWS, count_expected


class Sheet:
    """The sheet that is named, or else the first that has the most of the `expected` columns."""

    def __init__(self, data: bytes, name: str | None, expected: Sequence[str]) -> None:
        self._book = fastexcel.read_excel(data)
        self._columns: list[str] = []
        names = self._book.sheet_names
        if name is None:
            self.name = (
                max(names, key=lambda n: self._merit(n, expected)) if names[1:] else names[0]
            )
        elif (place := match([name], names)[0]) >= 0:
            self.name = names[place]
        elif name.isdecimal() and 1 <= int(name) <= len(names):
            self.name = names[int(name) - 1]
        else:
            raise InputError(f"There is no sheet {quote(name)}. Choose from {listing(names, 20)}.")
        self.others = [other for other in names if other != self.name]

    def grid(self) -> Grid:
        text = self._load(self.name, dtypes="string", skip_rows=0).fill_null("")
        exact = self._load(self.name, dtypes="float", skip_rows=0)
        n_rows, width = text.shape
        self._columns = text.columns
        columns = [_in_full(cells, numbers) for cells, numbers in zip(text, exact, strict=True)]
        by_column = pl.concat(columns) if columns else pl.Series(dtype=pl.String)
        by_row = by_column.gather(np.arange(n_rows * width).reshape(width, n_rows).T.ravel())
        return Grid(by_row, np.full(n_rows, width), np.arange(1, n_rows + 1), "row")

    def typed_columns(self, body: Ints, columns: list[pl.Series]) -> dict[int, pl.Series]:
        """Those of the text `columns` that the sheet stores as numbers or truth values."""
        likely = [j for j, cells in enumerate(columns) if _spells_numbers(cells)]
        if not likely:
            return {}
        span = {"skip_rows": int(body[0]), "n_rows": int(body[-1] - body[0]) + 1}
        names = [self._columns[j] for j in likely]
        frame = self._load(self.name, use_columns=names, schema_sample_rows=None, **span)
        pairs = zip(likely, frame[body - body[0]], strict=True)
        return {j: cells for j, cells in pairs if cells.dtype != pl.String}

    def _load(self, name: str, **options: Any) -> pl.DataFrame:
        return pl.DataFrame(self._book.load_sheet(name, header_row=None, **options))

    def _merit(self, name: str, expected: Sequence[str]) -> tuple[int, bool]:
        top = self._load(name, dtypes="string", n_rows=TOP_ROWS).fill_null("")
        found = max((count_expected(row, expected) for row in top.iter_rows()), default=0)
        return found, min(top.shape) > 1


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel writes numbers to nine decimals only, each time with a date, and the reverse."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    text = numbers.cast(pl.String).zip_with(rounded, text).str.strip_chars()
    text = text.str.strip_prefix("1899-12-31 ")
    return text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "${1}")


def _spells_numbers(cells: pl.Series) -> bool:
    present = cells.filter(~cells.is_in(list(MISSING)))
    readable = present.cast(pl.Float64, strict=False).is_not_null() | present.is_in(
        ["true", "false"]
    )
    return len(present) > 0 and readable.all()
