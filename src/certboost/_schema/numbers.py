"""Numbers as people write them: 1,234.5 and 1.234,5 and (17.75) and 12%."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from certboost._base.arrays import Floats
from certboost._schema.cells import Coded
from certboost._schema.notation import MARKS, MarkFinder, Notation, Parsed
from certboost._schema.shapes import Shape, Shapes
from certboost._schema.spelling import GAPS

_CURRENCY = re.compile(" ?([$€£¥₹]) ?")
# Matches 1,234 and 1.234, whose mark may start the decimals or a group of thousands.
_TWO_WAYS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_INFINITY = re.compile("[+-]?inf(inity)?")
_TRUTH = {"false": 0.0, "true": 1.0}
_OTHER = {".": ",", ",": "."}
_SAMPLE = 16


def _pattern(mark: str) -> re.Pattern[str]:
    group = f"[{_OTHER[mark]} '’]"
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{2,3}})*{group}[0-9]{{3}}"
    return re.compile(f"[+-]?(({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)(e[+-]?[0-9]+)?")


_PATTERNS = {mark: _pattern(mark) for mark in MARKS}


def marks_shown(cells: Any) -> set[str]:
    """The decimal marks that some cell, of a mostly numeric column, can only be read with."""
    bare = _bare(Shapes(Coded.of(cells), ()))
    marks = {shape: _marks_that_read(text) for shape, text in bare.items()}
    if 2 * _n_rows([shape for shape in marks if marks[shape]]) <= _n_rows(marks):
        return set()
    return {found[0] for found in marks.values() if len(found) == 1}


def parse_numbers(cells: Any, notation: Notation, table_mark: MarkFinder) -> Parsed:
    """`cells` is a polars series of text, or coded text."""
    if not isinstance(cells, Coded) and (plain := _plain_numbers(cells, notation)) is not None:
        return plain
    shapes = Shapes(Coded.of(cells), notation.missing)
    bare = _bare(shapes)
    choice = _choose_mark(shapes, bare, notation, table_mark)
    values, stray = shapes.by_row(_values(shapes, bare, choice.way or "."))
    return replace(choice, values=values, stray=stray)


def _plain_numbers(cells: Any, notation: Notation) -> Parsed | None:
    """The quick way, for a column that a program wrote."""
    import polars as pl

    if notation.decimal == "," or notation.possible == {","}:
        return None
    values = cells.cast(pl.Float64, strict=False).to_numpy()
    unread = np.isnan(values)
    if np.count_nonzero(unread) > cells.null_count():
        gaps = {*GAPS, *map(str.lower, notation.missing)}
        failed = np.flatnonzero(unread)
        for some in failed[:_SAMPLE], failed:
            if any(w and w.strip().lower() not in gaps for w in cells[some].unique().to_list()):
                return None
    stray = np.zeros(len(cells), bool)
    if notation.decimal:
        return Parsed(values, stray, frozenset("."), ".")
    if not _shows_point(cells.head(_SAMPLE)):
        whole = ~np.isnan(cells.cast(pl.Int64, strict=False).to_numpy())
        if not len(others := np.flatnonzero(~whole & ~unread)):
            return Parsed(values, stray, frozenset(MARKS))
        if not _shows_point(cells[others[:: len(others) // _SAMPLE + 1]]):
            return None
    return None if notation.learned == "," else Parsed(values, stray, frozenset("."), ".")


def _shows_point(cells: Any) -> bool:
    return any(_marks_that_read(cell or "") == ["."] for cell in cells.to_list())


def _marks_that_read(text: str) -> list[str]:
    return [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)]


def _n_rows(shapes: Collection[Shape]) -> int:
    return sum(shape.n_rows for shape in shapes)


def _bare(shapes: Shapes) -> dict[Shape, str]:
    """With a plain sign in front, and without a currency or a percent sign."""
    currencies = {found[1] for shape in shapes if (found := _CURRENCY.search(shape.text))}
    bare = {}
    for shape in shapes:
        text = f"-{shape.text[1:]}" if shape.text[0] in "−–" else shape.text
        if len(currencies) == 1:
            text = _CURRENCY.sub("", text, count=1)
        if text.startswith("(") and text.endswith(")"):
            text = f"-{text[1:-1]}"
        if text.endswith("-"):
            text = f"-{text[:-1]}"
        bare[shape] = text[:-1].removesuffix(" ") if text.endswith("%") else text
    return bare


def _values(shapes: Shapes, bare: dict[Shape, str], mark: str) -> Floats:
    """12% is 0.12, as in a spreadsheet. Beside it a bare 12 is unclear, so the fewer are stray."""
    numeric = [shape for shape in bare if shape.text != "0"]
    in_percent = 2 * _n_rows([s for s in numeric if s.text.endswith("%")]) > _n_rows(numeric)
    truths = [shape for shape in bare if shape.text in _TRUTH]
    values = shapes.blank()
    for shape, text in bare.items():
        if shape.text.endswith("%") != in_percent and text != "0":
            continue
        if _PATTERNS[mark].fullmatch(text := f"{text}e-2" if in_percent else text):
            template = re.sub(f"[{_OTHER[mark]} '’]", "", text).replace(",", ".")
            values[shape.words] = shape.as_floats(template)
        elif _INFINITY.fullmatch(text):
            values[shape.words] = float(text)
    if truths and (
        2 * _n_rows(truths) > _n_rows(bare)
        or _n_rows(truths) + shapes.n_rows(np.isin(values, [0, 1])) == _n_rows(bare)
    ):
        for shape in truths:
            values[shape.words] = _TRUTH[shape.text]
    return values


def _choose_mark(
    shapes: Shapes, bare: dict[Shape, str], notation: Notation, table_mark: MarkFinder
) -> Parsed:
    """All of the result but its values."""
    n_read = {m: _n_rows([s for s in bare if _PATTERNS[m].fullmatch(bare[s])]) for m in MARKS}
    ways = notation.best_ways(n_read, notation.decimal)
    unclear = {
        sign: shapes.first_row(np.concatenate(found))
        for sign in MARKS
        if (found := [s.words for s, t in bare.items() if _TWO_WAYS.fullmatch(t) and sign in t])
    }
    choice = Parsed(np.empty(0), np.empty(0, bool), ways, is_open=len(ways) > 1 and bool(unclear))
    row, sign = min(((row, sign) for sign, row in unclear.items()), default=(None, ""))
    if notation.decimal:
        return replace(choice, way=notation.decimal)
    if len(ways) == 1 or notation.learned in ways:
        mark = min(ways) if len(ways) == 1 else notation.learned
        # Beside text with decimal commas, a workbook's 1.234 may be text or a stored number.
        if mark == "," and notation.in_workbook and "." in unclear:
            is_text = any(re.search(r"\..*,", text) for text in bare.values())
            choice = replace(choice, doubt=None if is_text else _doubt(shapes, unclear["."]))
        overruled = None if notation.learned in (None, mark) else row
        return replace(
            choice, way=mark, overruled=overruled, remark="decimal comma" * (mark == ",")
        )
    if row is None:
        return choice
    if len(unclear) > 1 or (mark := table_mark(sign)) is None:
        return replace(choice, doubt=_doubt(shapes, row))
    cell = shapes.cell(row)
    remark = f"{cell} is {cell.replace(sign, '.' if mark == sign else '')}"
    return replace(choice, way=mark, remark="" if mark == sign == "." else remark)


def _doubt(shapes: Shapes, row: int) -> tuple[int, str]:
    digits = "".join(filter(str.isdecimal, shapes.cell(row)))
    remedy = "Give the decimal mark with --decimal point or --decimal comma"
    return row, f"{digits} or {int(digits) / 1000:g}. {remedy}"
