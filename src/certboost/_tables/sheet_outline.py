"""What fastexcel does not tell about an .xlsx sheet: its reach, its merges and its formulas.

It loads a sheet as one rectangle, and aborts the process if there is no memory for that.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import IO
from xml.etree import ElementTree

from certboost._base.errors import InputError
from certboost._base.limits import ANY_SPAN_CELLS, MAX_SPAN_PER_CELL, check_expansion
from certboost._schema.spelling import quote

# A cell with content, as opposed to <c r="A1" s="3"/>, which has only a style.
_CELL = re.compile(rb"""r=["']([A-Z]+)(\d+)["'][^>/]*>\s*<[^/]""")
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)""")
# A formula that no spreadsheet has worked out. One whose result is text may be empty by right.
_NO_RESULT = re.compile(rb"<c (?![^>]*t=.str)[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>")
_BLOCK = 2**20


@dataclass(frozen=True)
class Outline:
    """Places count from 0. Each of the `merges` is a column, a first row and a last row."""

    first_column: int
    merges: tuple[tuple[int, int, int], ...]
    has_bare_formulas: bool


def read_outline(file: IO[bytes], sheet: str) -> Outline | None:
    """Refuses a sheet that is nearly all empty space. Other formats than .xlsx have no outline."""
    if (part := _find_part(file, sheet)) is None:
        return None
    letters: set[bytes] = set()
    n_cells, n_rows, merges, is_bare = 0, 0, [], False
    for block in _blocks(file, part):
        if cells := _CELL.findall(block):
            columns, rows = zip(*cells, strict=True)
            letters.update(columns)
            n_cells, n_rows = n_cells + len(cells), max(n_rows, *map(int, set(rows)))
        merges += _MERGE.findall(block)
        is_bare |= b"</f>" in block and bool(_NO_RESULT.search(block))
    places = sorted(map(_column_number, letters)) or [0]
    check_span(sheet, n_rows, places[-1] - places[0] + 1, n_cells)
    down = ((_column_number(j), int(top) - 1, int(end) - 1) for j, top, end in merges)
    return Outline(places[0], tuple(merge for merge in down if merge[2] > merge[1]), is_bare)


def check_span(sheet: str, n_rows: int, n_columns: int, n_cells: int) -> None:
    if n_rows * n_columns > max(ANY_SPAN_CELLS, MAX_SPAN_PER_CELL * n_cells):
        raise InputError(
            f"Sheet {quote(sheet)} spans {n_rows:,} rows and {n_columns:,} columns, and the limit "
            f"is {MAX_SPAN_PER_CELL} cells for each that holds something. Delete any stray cell "
            "far from the table (Ctrl+End finds it), save the sheet as CSV, or choose another "
            "with --sheet."
        )


def check_archive(file: IO[bytes]) -> None:
    if zipfile.is_zipfile(file):
        parts = zipfile.ZipFile(file).infolist()
        sizes = sum(part.compress_size for part in parts), sum(part.file_size for part in parts)
        check_expansion(*sizes, "workbook", "Save the sheet as CSV.")


def _find_part(file: IO[bytes], sheet: str) -> str | None:
    if not zipfile.is_zipfile(file):
        return None
    archive = zipfile.ZipFile(file)
    parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    if "xl/workbook.xml" not in parts:
        return None
    book, links = (
        ElementTree.fromstring(archive.read(parts[name]))
        for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for entry in book.iterfind("{*}sheets/{*}sheet"):
        for key, link in entry.items():
            if entry.get("name") == sheet and key.endswith("}id"):
                path = posixpath.join("/xl", targets[link].removeprefix("xl/"))
                return parts[posixpath.normpath(path)[1:].lower()]
    return None


def _blocks(file: IO[bytes], part: str) -> Iterator[bytes]:
    """The XML in pieces, none of which ends inside a cell's opening or a merge."""
    rest = b""
    with zipfile.ZipFile(file).open(part) as stream:
        for block in iter(partial(stream.read, _BLOCK), b""):
            block = rest + block
            cut = max(block.rfind(b"</"), len(block) - _BLOCK, 0)
            rest = block[cut:]
            yield block[:cut]
    yield rest


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1
