"""From the bytes of a CSV or TSV file to its cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import charset_normalizer
import clevercsv
import numpy as np
import polars as pl

from certboost._base.errors import InputError
from certboost._tables.grid import Grid

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|", " "]
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_PADDING = re.compile(r"(?<=[,;\t| ]) +| +(?=[,;\t|])")
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 50_000
_CELLS_AT_ONCE = 2**18


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    candidates = [re.sub("(?i)[-_]sig$", "", encoding)] if encoding else _ENCODINGS
    best = charset_normalizer.from_bytes(data, cp_isolation=candidates, threshold=100).best()
    if best is None:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(
            f"The file is not Parquet, a workbook, or text in {tried}. If it is text, name its "
            "encoding with --encoding."
        )
    # Fixed-width exports pad with NULs, and joined files have a byte-order mark for each part.
    return str(best).replace("\0", "").replace("\ufeff", ""), best.encoding


def split(text: str, separator: str | None) -> tuple[Grid, str]:
    """The cells, and the separator between them."""
    candidates = [separator] if separator else _SEPARATORS
    dialect = clevercsv.Detector().detect(_sample(text), delimiters=candidates)
    if dialect is None:
        raise InputError("Cannot tell what separates the columns. Name it with --separator.")
    separator = separator or dialect.delimiter or ","
    quote = "'" if dialect.quotechar == "'" else '"'
    escape = "\\" if dialect.escapechar == "\\" else None
    parts, widths, lines = [], [], []
    cells: list[str] = []
    for line, row in _rows(text, delimiter=separator, quotechar=quote, escapechar=escape):
        if separator == " " and row and not row[-1]:
            row.pop()
        cells += row
        widths.append(len(row))
        lines.append(line)
        if len(cells) >= _CELLS_AT_ONCE:
            parts.append(_unpadded(cells))
            cells = []
    every_cell = pl.concat([*parts, _unpadded(cells)])
    return Grid(every_cell, np.array(widths, np.int64), np.array(lines), "line"), separator


def _rows(text: str, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """Each row and its first line. Unlike polars, the csv module never pads a short row unseen."""
    csv.field_size_limit(2**31 - 1)
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in _lines(text):
            taken.append(line)
            yield line

    number = 1
    for row in csv.reader(lines(), skipinitialspace=True, **dialect):
        if len(taken) > 1:
            try:  # A stray quote mark would swallow the rows after it.
                next(csv.reader(taken, skipinitialspace=True, strict=True, **dialect))
            except csv.Error:
                raise InputError(
                    f"A quote mark in line {number} is not closed. Close it or delete it."
                ) from None
        yield number, row
        number += len(taken)
        taken.clear()


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _sample(text: str) -> str:
    """The first lines, without the padding that could pass for a separator."""
    lines, size = [], 0
    for line in islice(filter(str.strip, _lines(text)), _SAMPLE_LINES):
        lines.append(_PADDING.sub("", line.strip(" \r\n")))
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(lines) > 1:
            break
    return "\n".join(lines)


def _unpadded(cells: list[str]) -> pl.Series:
    return pl.Series(cells, dtype=pl.String).str.strip_chars()
