"""From the bytes of a CSV or TSV file to its cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

import charset_normalizer
import clevercsv
import numpy as np
import polars as pl

from certboost._errors import InputError
from certboost._formats.grid import Grid

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|", " "]
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 50_000
_CELLS_AT_ONCE = 2**18


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    candidates = [encoding] if encoding else _ENCODINGS
    best = charset_normalizer.from_bytes(data, cp_isolation=candidates, threshold=100).best()
    if best is None:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(
            f"The file is not Parquet, a workbook, or text in {tried}. If it is text, name its "
            "encoding with --encoding."
        )
    return str(best), best.encoding


def split(text: str, separator: str | None) -> tuple[Grid, str]:
    """The cells, and the separator between them."""
    candidates = [separator] if separator else _SEPARATORS
    dialect = clevercsv.Detector().detect(_sample(text), delimiters=candidates)
    if dialect is None:
        raise InputError("Cannot tell what separates the columns. Name it with --separator.")
    separator = separator or dialect.delimiter or ","
    csv.field_size_limit(2**31 - 1)
    # The csv module is used because it tells each row's width and line, so none is padded unseen.
    reader = csv.reader(
        _lines(text),
        delimiter=separator,
        quotechar="'" if dialect.quotechar == "'" else '"',
        escapechar="\\" if dialect.escapechar == "\\" else None,
        skipinitialspace=True,
    )
    parts, widths, last_lines = [], [], [0]
    cells: list[str] = []
    for row in reader:
        if separator == " " and row and not row[-1]:
            row.pop()
        cells += row
        widths.append(len(row))
        last_lines.append(reader.line_num)
        if len(cells) >= _CELLS_AT_ONCE:
            parts.append(_unpadded(cells))
            cells = []
    lines = np.array(last_lines[:-1], dtype=np.int64) + 1
    grid = Grid(pl.concat([*parts, _unpadded(cells)]), np.array(widths, np.int64), lines, "line")
    return grid, separator


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _sample(text: str) -> str:
    lines, size = [], 0
    for line in islice(filter(str.strip, _lines(text)), _SAMPLE_LINES):
        lines.append(line.rstrip("\r\n"))
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(lines) > 1:
            break
    return "\n".join(lines)


def _unpadded(cells: list[str]) -> pl.Series:
    return pl.Series(cells, dtype=pl.String).str.strip_chars().str.strip_chars("\0\ufeff")
