"""Numbers as people write them: 1,234.5 and 1.234,5 and (17.75) and 12%."""

import numpy as np
import polars as pl

from certboost._schema.notation import MarkFinder, Notation, Parsed
from certboost._schema.spelling import GAPS

_CURRENCY = "[$€£¥₹]"
# Matches 1,234 and 1.234, whose mark may start the decimals or a group of thousands.
_TWO_WAYS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    group = f"[{_OTHER[mark]} '’]"
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{2,3}})*{group}[0-9]{{3}}"
    return f"^[+-]?(({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)(e[+-]?[0-9]+)?$"


def without_gaps(cells: pl.Series, notation: Notation) -> pl.Series:
    """The cells in lower case, and null where they are missing."""
    text = cells.str.strip_chars().str.to_lowercase()
    gaps = [*GAPS, *(word.lower() for word in notation.missing)]
    return text.set(text.is_in(gaps).fill_null(False), None)


def marks_shown(cells: pl.Series) -> set[str]:
    """The decimal marks that some cell, of a mostly numeric column, can only be read with."""
    text = _bare(without_gaps(cells, Notation())).drop_nulls()
    point, comma = (text.str.contains(_pattern(mark)) for mark in ".,")
    if 2 * (point | comma).sum() <= len(text):
        return set()
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def parse_numbers(cells: pl.Series, notation: Notation, table_mark: MarkFinder) -> Parsed:
    if notation.decimal != "," and (plain := _plain_numbers(cells, notation)) is not None:
        return plain
    text = without_gaps(cells, notation)
    present = text.is_not_null().to_numpy()
    if 2 * text.is_in(["true", "false"]).sum() > text.count():
        text = text.replace({"true": "1", "false": "0"})
    text = _percentages(text, bare := _bare(text))
    mark, doubt, remark = _decimal_mark(bare, notation, table_mark)
    digits = text.str.replace_all(f"[{_OTHER[mark]} '’]", "").str.replace(",", ".", literal=True)
    valid = text.str.contains(f"{_pattern(mark)}|^[+-]?inf(inity)?$").fill_null(False)
    values = np.where(valid.to_numpy(), digits.cast(pl.Float64, strict=False).to_numpy(), np.nan)
    return Parsed(values, present & np.isnan(values), doubt, remark)


def _plain_numbers(cells: pl.Series, notation: Notation) -> Parsed | None:
    """The quick way, for a column that a program wrote."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() > cells.null_count():
        failed = cells.filter(values.is_null()).unique()
        if without_gaps(failed, notation).is_not_null().any():
            return None
    if notation.decimal is None:
        pointed = cells.filter(cells.str.contains(".", literal=True) & values.is_not_null())
        if len(pointed) and all(p.str.contains(_TWO_WAYS).all() for p in (pointed[:9], pointed)):
            return None
    return Parsed(values.to_numpy(), np.zeros(len(cells), bool))


def _bare(text: pl.Series) -> pl.Series:
    """With a plain sign in front, and without a currency or a percent sign."""
    text = text.str.normalize("NFKC").str.replace("^[−–]", "-")
    if text.str.extract(f"({_CURRENCY})").drop_nulls().n_unique() == 1:
        text = text.str.replace(f" ?{_CURRENCY} ?", "")
    text = text.str.replace(r"^\((.+)\)$", "-${1}").str.replace("^(.+)-$", "-${1}")
    return text.str.replace(" ?%$", "")


def _percentages(text: pl.Series, bare: pl.Series) -> pl.Series:
    """12% is 0.12, as in a spreadsheet. Beside it a bare 12 is unclear, so the fewer are stray."""
    percent = text.str.ends_with("%").fill_null(False)
    if 2 * percent.sum() > text.count():
        return (bare + "e-2").zip_with(percent | (bare == "0"), bare + "%")
    return text.zip_with(percent, bare)


def _decimal_mark(
    text: pl.Series, notation: Notation, table_mark: MarkFinder
) -> tuple[str, tuple[int, str] | None, str]:
    if notation.decimal:
        return notation.decimal, None, ""
    point, comma = (text.str.contains(_pattern(mark)) for mark in ".,")
    n_point, n_comma = (point & ~comma).sum(), (comma & ~point).sum()
    unclear = text.str.contains(_TWO_WAYS)
    if n_comma > n_point:
        # Beside text with decimal commas, a workbook's 1.234 may be text or a stored number.
        pointed = (unclear & text.str.contains(".", literal=True)).arg_true()
        in_doubt = notation.in_workbook and len(pointed) and not text.str.contains(r"\..*,").any()
        return ",", _doubt(text, pointed[0]) if in_doubt else None, "decimal comma"
    if n_point or not unclear.any():
        return ".", None, ""
    row = unclear.arg_true()[0]
    cell, sign = text[row], text[row][-4]
    mark = table_mark(sign)
    if mark is None or text.filter(unclear).str.contains(_OTHER[sign], literal=True).any():
        return ".", _doubt(text, row), ""
    remark = f"{cell} is {cell.replace(sign, '.' if mark == sign else '')}"
    return mark, None, "" if mark == sign == "." else remark


def _doubt(text: pl.Series, row: int) -> tuple[int, str]:
    whole, rest = text[row][:-4], text[row][-3:]
    remedy = "Give the decimal mark with --decimal point or --decimal comma"
    return row, f"{whole}{rest} or {float(f'{whole}.{rest}'):g}. {remedy}"
