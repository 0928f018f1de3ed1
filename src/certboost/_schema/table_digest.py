"""A digest of a table's values and their order, whatever file and notation held them."""

import re
import zlib

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._schema.cells import Coded
from certboost._schema.column import Column, Origin
from certboost._schema.fingerprints import number_hashes, scramble
from certboost._schema.learning import likely_kind
from certboost._schema.spelling import is_short_code
from certboost._schema.text_table import TextTable

# pandas saves its index to CSV under no name, and to Parquet not as a column.
_NO_NAME = re.compile(r"Unnamed: \d+")
_TRUTH = {"false": 0.0, "true": 1.0}
_MISSING = number_hashes([np.nan])[0]


def table_digest(table: TextTable, start: int = 0) -> int:
    """64 bits for the rows in view, whose first is row `start` of a larger table.

    The digests of a table's parts add up to its own, modulo 2**64. Columns count by name, in any
    order, and one with no values does not count. Nor do letter case and a fraction's last digits.
    """
    rows = np.zeros(len(table), np.uint64)
    for name in table.columns:
        if not _NO_NAME.fullmatch(name):
            key = scramble(np.array([_word_hash(name)]).view(np.uint64)) | np.uint64(1)
            rows += (_cell_hashes(table.column(name)) ^ _MISSING) * key
    places = scramble(np.arange(start + 1, start + len(table) + 1, dtype=np.uint64))
    return int(scramble(scramble(rows) + places).sum(dtype=np.uint64))


def _cell_hashes(column: Column) -> Ints:
    """A cell counts as a number if it is one, else as a date, else as its text."""
    kind = column.holds if column.holds != "text" else likely_kind(column)
    if kind != "category":
        values, stray = column.parse(kind)
        if not stray.any():
            return number_hashes(_rounded(values))
    words, which = column.distinct()
    return number_hashes(np.append(_word_values(column, list(map(str, words))), np.nan))[which]


def _rounded(values: Floats) -> Floats:
    """A workbook keeps 15 digits of a fraction, and a 32-bit column keeps 7."""
    rounded, is_fraction = values.copy(), values != np.rint(values)
    rounded[is_fraction] = values[is_fraction].astype(np.float32)
    return rounded


def _word_values(column: Column, words: list[str]) -> Floats:
    origin = Origin(table_mark=column.origin.table_mark)
    cells = Column("", Coded([*words], np.arange(len(words))), False, column.notation, origin)
    values, is_text = cells.parse("number")
    values = _rounded(values)
    if is_text.any():
        days, is_no_date = cells.parse("date")
        values = np.where(is_text, _rounded(days), values)
        places = np.flatnonzero(is_text & is_no_date).tolist()
        values[places] = [_word_hash(words[at]) for at in places]
    return values


def _word_hash(word: str) -> float:
    """Negative and fractional, so as to be no common number."""
    loose = " ".join(word.casefold().split())
    word, truth = word if is_short_code(loose) else loose, _TRUTH.get(loose)
    return -0.375 - zlib.crc32(word.encode(errors="surrogatepass")) if truth is None else truth
