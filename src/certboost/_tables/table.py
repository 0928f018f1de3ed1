"""The one reader of tables: CSV, TSV, JSON Lines, Parquet and Excel, gzipped or not."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO

from certboost._base.errors import InputError
from certboost._schema import Schema, TextTable
from certboost._schema.spelling import is_garbled, quote
from certboost._tables.delimited import read_delimited
from certboost._tables.frames import is_unnamed_index, read_parquet
from certboost._tables.json_lines import is_json, read_json_lines
from certboost._tables.reading import Reading, Request
from certboost._tables.source import Text, first_bytes, unpacked

__all__ = ["Reading", "read_batches", "read_table"]

_WORKBOOK_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_table(
    data: bytes, reading: Reading, expected: Sequence[str] = (), schema: Schema | None = None
) -> tuple[TextTable, list[str]]:
    """The whole table, and notes on what was skipped or chosen. `Request` explains the rest."""
    request = Request(reading, expected, schema)
    with unpacked(io.BytesIO(data)) as file:
        (table,) = read_batches(file, request)
    return replace(table, mends=tuple(request.mends)), request.notes


def read_batches(file: IO[bytes], request: Request) -> Iterator[TextTable]:
    """The rows of a file that is `unpacked`, in one batch unless they are for scoring."""
    reading, start = request.reading, first_bytes(file)
    _note_old_misreads(request)
    if start.startswith(_WORKBOOK_STARTS):
        from certboost._tables.workbook import read_workbook

        return read_workbook(file, request)
    if reading.sheet is not None:
        raise InputError("--sheet was given, but this file is not a workbook.")
    if start.startswith(b"PAR1") and b"\0" in start:
        return read_parquet(file, request)
    text = Text(file, reading.encoding)
    if not any(map(str.strip, text.lines())):
        raise InputError("The file is empty.")
    if text.encoding == "cp1252" and not reading.encoding:
        request.notes.append("Read the text as Windows-1252; --encoding names another.")
    return (read_json_lines if is_json(text, request) else read_delimited)(text, request)


def _note_old_misreads(request: Request) -> None:
    """A model keeps what version 1 misread, and finds it again, so that it predicts as it did."""
    if (schema := request.schema) is None or schema.version >= 2:
        return
    if garbled := next(filter(is_garbled, [*schema.columns, *request.known_words]), None):
        request.mends.append("its text was read in the wrong encoding")
        request.notes.append(
            f"The model's table was read in the wrong encoding, which gave {quote(garbled)}. Fit "
            "the model again to mend its spelling."
        )
    if index := next(filter(is_unnamed_index, schema.names), None):
        request.notes.append(
            f"The model took the unnamed index {quote(index)} for a feature, so it may rely on "
            "the order of the rows. Fit the model again to leave it out."
        )
