"""The table on one sheet of an Excel workbook."""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from certboost._base.arrays import Bools, Ints
from certboost._base.errors import InputError
from certboost._schema import TextTable
from certboost._schema.cells import from_polars
from certboost._schema.column import Origin
from certboost._schema.spelling import GAPS, MISSING, listing, match, quote
from certboost._tables.grid import Grid
from certboost._tables.layout import Block, lay_out
from certboost._tables.reading import Request
from certboost._tables.sheet_outline import Outline, check_archive, check_span, read_outline
from certboost._tables.top import TOP_ROWS, count_expected

_DAMAGE = fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError, KeyError


def read_workbook(file: IO[bytes], request: Request) -> Iterator[TextTable]:
    try:
        sheet = _Sheet(_Book(file), request)
        try:
            (block,) = lay_out(lambda: [sheet.grid], request)
        except InputError as error:
            raise InputError(" ".join([str(error), *sheet.choice])) from None
        columns = sheet.typed_columns(block)
    except _DAMAGE as error:
        raise InputError(
            f"The file is not a workbook that can be read ({str(error).splitlines()[0]}). Unpack "
            "it if it is a zip archive, or save it again without a password."
        ) from None
    reading = request.reading
    reading = replace(reading, notation=replace(reading.notation, in_workbook=True))
    yield block.table(columns, Origin(block.lines), reading)


class _Book:
    def __init__(self, file: IO[bytes]) -> None:
        check_archive(file)
        file.seek(0)
        self._reader = fastexcel.read_excel(file.read())
        self._n_bytes = file.tell()
        self.names = self._reader.sheet_names
        self.outline = cache(partial(read_outline, file))

    def open(self, name: str, **options: Any) -> fastexcel.ExcelSheet:
        outline = self.outline(name)
        sheet: fastexcel.ExcelSheet = self._reader.load_sheet(name, header_row=None, **options)
        if outline is None:  # The file's size is the only sign of how many cells it holds.
            check_span(name, sheet.total_height, sheet.width, self._n_bytes)
        return sheet

    def load(self, name: str, **options: Any) -> pl.DataFrame:
        return pl.DataFrame(self.open(name, **options))

    def find(self, name: str) -> str:
        if (place := match([name], self.names)[0]) >= 0:
            return self.names[place]
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return self.names[int(name) - 1]
        raise InputError(f"There is no sheet {quote(name)}. Choose from {listing(self.names, 20)}.")

    def choose(self, request: Request) -> str:
        """The first visible sheet that has the most of the expected columns."""
        if not self.names[1:]:
            return self.names[0]
        merits, hidden = {}, {}
        best = count_expected(request.expected, request.expected), True
        for name in self.names:
            sheet = self.open(name, dtypes="string", n_rows=TOP_ROWS)
            top = pl.DataFrame(sheet).fill_null("")
            found = (count_expected(row, request.expected) for row in top.iter_rows())
            merits[name] = max(found, default=0), min(top.shape) > 1
            hidden[name] = sheet.visible != "visible"
            if merits[name] == best and not hidden[name]:
                break
        if hidden[former := max(merits, key=merits.__getitem__)]:
            request.mends.append(f"its hidden sheet {quote(former)} was read")
        return max(merits, key=lambda name: (not hidden[name], merits[name]))


class _Sheet:
    """`grid` has each cell as text. A cell merged down a column fills the rows beside it."""

    def __init__(self, book: _Book, request: Request) -> None:
        given = request.reading.sheet
        self._request, name = request, book.choose(request) if given is None else book.find(given)
        self._load = partial(book.load, name)
        others = [other for other in book.names if other != name]
        note = f"Read sheet {quote(name)}; --sheet chooses {listing(others)}."
        self.choice = [note] if others and given is None else []
        request.notes.extend(self.choice)
        text, exact = (self._load(dtypes=dtype, skip_rows=0) for dtype in ("string", "float"))
        if text.is_empty():
            raise InputError(" ".join(["There are no rows to read.", *self.choice]))
        self._columns, (n_rows, width) = text.columns, text.shape
        by_column = _in_full(pl.concat(text).fill_null(""), pl.concat(exact))
        is_filled = (by_column != "").to_numpy().reshape(width, n_rows).T
        self._sources = self._fill_merges(is_filled, outline := book.outline(name))
        if outline and outline.has_bare_formulas:
            request.notes.append(
                "Some formulas have no stored result, and are read as missing. Open the workbook "
                "in a spreadsheet and save it."
            )
        by_row = by_column.gather((self._sources + n_rows * np.arange(width)).ravel())
        self.grid = Grid(by_row, np.full(n_rows, width), np.arange(1, n_rows + 1), "row")

    def _fill_merges(self, is_filled: Bools, outline: Outline | None) -> Ints:
        """For each row and column, the row that holds the cell's value."""
        n_rows, width = is_filled.shape
        rows, notes = np.arange(n_rows)[:, None], self._request.notes
        sources, has_values = rows.repeat(width, axis=1), np.logical_or.reduce(is_filled, axis=1)
        if outline is None:
            counts = is_filled.sum(axis=0)
            if ((counts > 1) & (counts < 0.75 * has_values.sum())).any():
                notes.append("Any merged cells are read as missing. Save as .xlsx to fill them.")
            return sources
        for column, top, end in outline.merges:
            if (
                0 <= (j := column - outline.first_column) < width
                and is_filled[top : top + 1, j].any()
            ):
                sources[top + np.flatnonzero(has_values[top : end + 1]), j] = top
        if n_filled := np.count_nonzero(sources != rows):
            notes.append(f"Filled {n_filled:,} merged cells from the top.")
            self._request.mends.append("its merged cells were read as missing")
        return sources

    def typed_columns(self, block: Block) -> list[Any]:
        """The columns, with numbers, truth values and durations as the sheet stores them."""
        columns: dict[int, Any] = dict(zip(block.names, block.columns(), strict=True))
        likely = [j for j, cells in columns.items() if _spells_numbers(cells)]
        for j, cells in columns.items():
            if self._holds_durations(j, block, cells):
                columns[j] = self._durations(j, block, cells)
        if likely:
            rows = self._sources[block.body][:, likely]
            span = {"skip_rows": int(rows.min()), "n_rows": int(np.ptp(rows)) + 1}
            names = [self._columns[j] for j in likely]
            frame = self._load(use_columns=names, schema_sample_rows=None, **span)
            for j, cells, places in zip(likely, frame, (rows - rows.min()).T, strict=True):
                if cells.dtype != pl.String:
                    columns[j] = from_polars(cells.gather(places), block.names[j])
        return list(columns.values())

    def _holds_durations(self, j: int, block: Block, cells: pl.Series) -> bool:
        """As text a duration looks like a time of day, or a date soon after 1900."""
        if not len(early := cells.str.contains(r"^(\d\d:\d\d:|(18\d|19[01])\d-\d\d-)").arg_true()):
            return False
        if (schema := self._request.schema) is not None:
            place = match([block.names[j]], schema.names)[0]
            if place >= 0 and schema.features[place].kind != "number":
                return False  # The model learned them as that text.
        row = int(self._sources[block.body[early[0]], j])
        first = self._load(use_columns=[self._columns[j]], skip_rows=row, n_rows=1)
        if is_duration := first.dtypes == [pl.Duration]:
            self._request.mends.append("its durations were read as dates or as text")
        return is_duration

    def _durations(self, j: int, block: Block, cells: pl.Series) -> Any:
        stored = self._load(use_columns=[self._columns[j]], skip_rows=0, dtypes="duration")
        spans = stored.to_series().gather(self._sources[block.body, j])
        if (spans.is_not_null() | cells.str.to_lowercase().is_in(list(GAPS))).all():
            return from_polars(spans, block.names[j])
        return (spans.cast(pl.Int64) / 1000).cast(pl.String).fill_null(cells)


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
