"""What the first rows of a table are: titles, the header, units or data."""

import re
from collections import Counter
from collections.abc import Sequence

from certboost._base.errors import InputError
from certboost._schema.spelling import GAPS, MISSING, listing, match
from certboost._tables.reading import Request

TOP_ROWS = 60
_NUMERIC = re.compile(r"[-+−($€£]*[.,]?\d[\d.,:/ '-]*(e[-+]?\d+)?[%)]?", re.IGNORECASE)
_NO_UNITS = GAPS | {"inf", "-inf", "+inf", "infinity", "-infinity", "true", "false"}


def count_expected(row: Sequence[str], expected: Sequence[str]) -> int:
    words = [name for name in expected[:200] if not _NUMERIC.fullmatch(name)]
    return sum(place >= 0 for place in match(words, list(filter(None, row))))


def filled(row: Sequence[str]) -> set[int]:
    return {j for j, cell in enumerate(row) if cell}


def first_row(top: list[list[str]], expected: Sequence[str], header: bool) -> int:
    """Titles and notes leave most columns empty. A header names them all, or all but an index."""
    later = top[len(top) // 2 :]
    width = Counter(map(len, reversed(later))).most_common(1)[0][0]
    if not header:
        return next(i for i, row in enumerate(top) if len(row) > 1 or len(row) == width)
    used = set().union(*(filled(row) for row in later if len(row) == width))
    needed = used - {min(used)} if len(used) > 2 else used

    def merit(i: int) -> tuple[bool, int, bool]:
        named = filled(top[i])
        is_wide = 2 * len(named) > len(used)
        return is_wide, is_wide and count_expected(top[i], expected), needed <= named

    # A header never comes after a full row of data.
    data = (i for i, row in enumerate(top) if needed <= filled(row) and has_numbers(row))
    end = next(data, len(top) - 1) if len(used) > 2 else len(top) - 1
    first = max(range(end + 1), key=merit)
    if first and not merit(first)[1] and merit(first - 1)[0] and has_numbers(top[first]):
        return first - 1  # A header with gaps, above a row with none.
    return first


def has_numbers(row: Sequence[str]) -> bool:
    return any(map(_NUMERIC.fullmatch, row))


def numeric_columns(rows: list[list[str]]) -> set[int]:
    votes: Counter[int] = Counter()
    for row in rows[:20]:
        for j, cell in enumerate(row):
            if cell not in MISSING:
                votes[j] += 1 if _NUMERIC.fullmatch(cell) else -1
    return {j for j, vote in votes.items() if vote > 0}


def refuse_data_as_header(place: str, names: list[str], below: list[list[str]]) -> None:
    if any(names == [str(j + start) for j in range(len(names))] for start in (0, 1)):
        return
    numeric = numeric_columns(below)
    like_data = sum(
        bool(_NUMERIC.fullmatch(name))
        if j in numeric
        else any(row[j : j + 1] == [name] for row in below)
        for j, name in enumerate(names)
        if name
    )
    if 2 * like_data > len(filled(names)):
        raise InputError(
            f"The table seems to have no header: {place} looks like data ({listing(names, 4)}). "
            "Pass --no-header, and give columns by position, as in --target 3 or --target last. "
            "If that is the header, pass --skip-rows with the number of lines above it."
        )


def holds_units(row: list[str], below: list[list[str]], request: Request) -> bool:
    """Words over numbers, and nothing that could be a value, a level or a label."""
    numeric = numeric_columns(below)
    over_numbers = {j: cell for j, cell in enumerate(row) if cell and j in numeric}
    elsewhere = [cell for j, cell in enumerate(row) if cell and j not in numeric]
    if not (
        len(over_numbers) > min(1, len(numeric) - 1, len(row) - 2) >= 0
        and not any(c in MISSING or re.match(r"[-+(]?\.?\d", c) for c in over_numbers.values())
        and all(cell == "-" or cell[0] in "([" for cell in elsewhere)
    ):
        return False
    if not elsewhere and set(over_numbers.values()) == {"-"}:
        if request.scoring:
            request.notes.append("Scored the first row, although its dashes may stand for units.")
        return not request.scoring  # It has no label, and no value to learn from.
    could_be_data = has_numbers(list(over_numbers.values())) or all(
        cell.lower() in _NO_UNITS
        or request.count_known([cell])
        or any(other[j : j + 1] == [cell] for other in below)
        for j, cell in over_numbers.items()
    )
    if could_be_data:
        request.mends.append("its first row, which could be data, was skipped as a row of units")
    return not could_be_data
