"""Text cells grouped by their shape, which is a cell with 9 for each digit.

A million numbers or dates have a few dozen shapes. So each pattern is matched once for a shape, and
the digits are read with NumPy. The text functions of polars would do too, but they hang in a
process that was forked after using them, as the workers of many servers are.
"""

import string
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from certboost._base.arrays import Bools, Floats, Ints
from certboost._schema.cells import Coded, factorize
from certboost._schema.spelling import GAPS

_NINES = bytes.maketrans(string.digits.encode(), b"9" * 10)
_NOT_DIGITS = bytes(set(range(256)) - set(string.digits.encode()))


@dataclass(frozen=True, eq=False)
class Shape:
    """`text` is in lower case, and keeps a first digit of 0. `words` are its words' places."""

    text: str
    words: Ints
    n_rows: int
    all_digits: Any
    starts: Ints

    @cached_property
    def digits(self) -> Any:
        """Each word's digits as a row of ASCII codes."""
        windows = sliding_window_view(self.all_digits, _n_digits(self.text))
        return windows[self.starts[self.words]]

    def whole(self, start: int, end: int) -> Ints:
        """The whole number that each word has at `text[start:end]`."""
        digits = self.digits[:, _n_digits(self.text[:start]) : _n_digits(self.text[:end])]
        numbers = np.zeros(len(digits), np.int64)
        for digit in digits.T:
            numbers = numbers * 10 + (digit - ord("0"))
        return numbers

    def as_floats(self, template: str) -> Floats:
        """The numbers that result when each word's digits replace the first ones of `template`."""
        chars = np.tile(np.frombuffer(template.encode(), np.uint8), (len(self.words), 1))
        places = [at for at, char in enumerate(template) if char.isdigit()]
        chars[:, places[: self.digits.shape[1]]] = self.digits
        with np.errstate(over="ignore"):
            return np.asarray(chars.view(f"S{len(template)}")[:, 0].astype(np.float64))


class Shapes:
    """The shapes of a column's cells, less those that stand for a missing value."""

    def __init__(self, cells: Coded, missing: Sequence[str]) -> None:
        self._cells, self._n_words = cells, len(cells.words)
        self._shapes = list(_shapes_of(cells, missing))

    def __iter__(self) -> Iterator[Shape]:
        return iter(self._shapes)

    def blank(self) -> Floats:
        """A NaN for each word, and one more for the rows that have none."""
        return np.full(self._n_words + 1, np.nan)

    def by_row(self, values: Floats) -> tuple[Floats, Bools]:
        """Each row's value, given each word's, and whether it is neither read nor missing."""
        stray = np.zeros(len(values), bool)
        for shape in self:
            stray[shape.words] = True
        return values[self._cells.codes], (stray & np.isnan(values))[self._cells.codes]

    def first_row(self, words: Any) -> int:
        """The first row that has one of `words`, which are places or a mask."""
        chosen = np.zeros(self._n_words + 1, bool)
        chosen[words] = True
        return int(chosen[self._cells.codes].argmax())

    def n_rows(self, words: Bools) -> int:
        return int(np.count_nonzero(words[self._cells.codes]))

    def cell(self, row: int) -> str:
        return str(self._cells.words[self._cells.codes[row]]).strip()


def _shapes_of(cells: Coded, missing: Sequence[str]) -> Iterator[Shape]:
    words = [word or "" for word in cells.words]
    counts = np.bincount(cells.codes.astype(np.intp) + 1, minlength=len(words) + 1)[1:]
    if marks := {mark.lower() for mark in missing}:
        counts[[word.strip().lower() in marks for word in words]] = 0
    if not len(used := np.flatnonzero(counts)):
        return
    if (text := "\0".join(words)).count("\0") >= len(words):
        text = "\0".join(word.replace("\0", "\ufffd") for word in words)
    data = unicodedata.normalize("NFKC", text).encode(errors="replace")
    forms, which = factorize(data.translate(_NINES).split(b"\0"))
    digits = np.frombuffer(data.translate(None, _NOT_DIGITS) + b"9", np.uint8)
    lengths = np.array([form.count(b"9") for form in forms])[which]
    starts = np.cumsum(lengths) - lengths
    keys = 2 * which + ((digits[starts] == ord("0")) & (lengths > 0))
    used = used[np.argsort(keys[used], kind="stable")]
    edges = np.flatnonzero(np.diff(keys[used], prepend=-1))
    n_rows = np.add.reduceat(counts[used], edges).tolist()
    for members, n in zip(np.split(used, edges[1:]), n_rows, strict=True):
        place, zero_first = divmod(int(keys[members[0]]), 2)
        form = forms[place].decode().strip().lower().replace("9", "0", zero_first)
        if form not in GAPS:
            yield Shape(form, members, n, digits, starts)


def _n_digits(text: str) -> int:
    return text.count("9") + text.count("0")
