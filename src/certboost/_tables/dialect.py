"""How a CSV file separates and quotes its cells: the standard way, unless another fits better."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from certboost._tables.reading import Request
from certboost._tables.source import Text
from certboost._tables.top import TOP_ROWS, count_expected, has_numbers

if TYPE_CHECKING:
    from _csv import Reader

# Of two that fit equally the earlier wins: 1,5;2,5 is two numbers.
_SEPARATORS = "\t;|, "
_SAMPLE_LINES = 150
_SAMPLE_CHARACTERS = 200_000


@dataclass(frozen=True)
class Dialect:
    """Database dumps set `backslashes` before quote marks and separators that are only text."""

    separator: str
    quote: str = '"'
    backslashes: bool = False

    def rows(self, lines: Iterable[str], *, strict: bool = False) -> "Reader":
        """Unlike polars, the csv module never pads a short row unseen."""
        csv.field_size_limit(2**31 - 1)
        if self.backslashes:
            # Any other backslash is text, as in \N.
            pair = re.compile(rf"(\\[\\{self.quote}\r\n{re.escape(self.separator)}])|\\")
            lines = (pair.sub(lambda found: found[1] or r"\\", line) for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar="\\" if self.backslashes else None,
            skipinitialspace=True,
            strict=strict,
        )


def find_dialect(text: Text, request: Request) -> Dialect:
    sample = _sample(islice(text.lines(), request.reading.skip_rows, None))
    quotes = "\"'" if any("'" in line for line in sample) else '"'
    escapes = (False, True) if any("\\" in line for line in sample) else (False,)
    candidates = [
        Dialect(separator, quote, backslashes)
        for backslashes in escapes
        for quote in quotes
        for separator in request.reading.separator or _SEPARATORS
    ]
    best = max(candidates, key=lambda dialect: _merit(dialect, sample, request))
    best = replace(best, backslashes=False)
    if best.quote == '"' and any(cell[:1] == "'" for row in best.rows(sample) for cell in row):
        request.mends.append("its apostrophes may have been taken for quote marks")
    if not _has_escapes(text, best):
        return best
    request.mends.append("its backslashes before quote marks or separators were misread")
    # The first that matters may come late, so the whole file decides.
    escaped, n_faults = replace(best, backslashes=True), _count_faults(text.lines(), best)
    return escaped if n_faults and _count_faults(text.lines(), escaped) < n_faults else best


def _sample(lines: Iterator[str]) -> list[str]:
    """The first lines, and if need be enough more to close a quotation."""
    sample, size, n_quotes = [], 0, 0
    for line in islice(filter(str.strip, lines), 2 * _SAMPLE_LINES):
        sample.append(line.rstrip(" \r\n") + "\n")
        size, n_quotes = size + len(line), n_quotes + line.count('"')
        is_enough = len(sample) >= _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) > 2)
        if is_enough and n_quotes % 2 == 0:
            break
    return sample


def _merit(dialect: Dialect, sample: list[str], request: Request) -> tuple[float, ...]:
    """Best is a header with the expected names, over rows of one width."""
    rows = [[cell.strip() for cell in row] for row in dialect.rows(sample)] or [[]]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, n_regular = widths.most_common(1)[0] if widths else (1, len(rows))
    top = [row for row in rows[:TOP_ROWS] if len(row) > 1 or width == 1]
    n_named = max((count_expected(row, request.expected) for row in top), default=0)
    later = rows[len(rows) // 2 :]
    is_table = width > 1 and (n_named or 2 * sum(len(row) > 1 for row in later) >= len(later))
    if dialect.separator == " " and not n_named and not any(map(has_numbers, later)):
        is_table = width > 2 and n_regular == len(rows)  # Else they may be names, such as New York.
    if not is_table:
        n_regular = len(rows) - widths.total()
    cells = {cell for row in rows for cell in row if cell}
    return (
        n_named,
        bool(is_table),
        dialect.separator != " ",
        n_regular / len(rows),
        _count_faults(sample, dialect) == 0,
        request.count_known(cells),
        dialect.quote == "'" and _quotes_all_text(dialect, sample),
    )


def _quotes_all_text(dialect: Dialect, sample: list[str]) -> bool:
    cells = {cell.strip() for row in Dialect(dialect.separator).rows(sample) for cell in row}
    words = [cell for cell in cells if cell and not has_numbers([cell])]
    return bool(words) and all(word[0] == word[-1] == "'" for word in words)


def _has_escapes(text: Text, dialect: Dialect) -> bool:
    escape = re.compile(rf"\\[{dialect.quote}\r\n{re.escape(dialect.separator)}]")
    return text.has_backslashes and any(map(escape.search, text.lines()))


def _count_faults(lines: Iterable[str], dialect: Dialect) -> int:
    """The rows that are badly quoted, or of an unusual width."""
    rows, n_misquoted = dialect.rows(lines, strict=True), 0
    widths: Counter[int] = Counter()
    while True:
        try:
            for row in filter(None, rows):
                widths[len(row)] += 1
        except csv.Error:
            n_misquoted += 1
        else:
            return n_misquoted + widths.total() - max(widths.values(), default=0)
