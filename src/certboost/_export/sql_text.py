"""Pieces of SQL that SQLite, DuckDB and PostgreSQL read alike, and exactly."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from certboost._base.errors import InputError
from certboost._schema.spelling import Value, quote

# SQLite and DuckDB limit the depth of an expression to 1,000, and a chain is as deep as it is long.
_LONGEST_CHAIN = 40


def name(text: str) -> str:
    if not text:
        raise InputError("SQL cannot use an empty name. Give the table and every column a name.")
    return _quoted(text, '"')


def literal(value: Value) -> str:
    if isinstance(value, str):
        return _quoted(value, "'")
    return number(value) if isinstance(value, float) else str(value).upper()


def double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {quote(text)}. Export as ONNX.")
    return mark + text.replace(mark, 2 * mark) + mark


def number(value: float) -> str:
    """An expression for exactly this float64.

    A plain decimal will not do: DuckDB reads it as a DECIMAL, and SQLite's parser can miss by one
    bit. Both read integers exactly, and divide as IEEE 754 says. PostgreSQL divides decimals, with
    digits to spare, and then takes the nearest float64.
    """
    if value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    decimal = Decimal(repr(value))
    places = -int(decimal.as_tuple().exponent)
    if 0 < places <= 15 and abs(digits := int(decimal.scaleb(places))) < 2**53:
        needs_no_rounding = decimal == Decimal(value)
        return f"{decimal:f}e0" if needs_no_rounding else f"({digits} / 1e{places})"
    numerator, denominator = value.as_integer_ratio()
    twos = numerator & -numerator
    whole_steps, rest = divmod((twos * denominator).bit_length() - 1, 62)
    sign = "*" if twos > 1 else "/"
    powers = "".join(f" {sign} {2**bits}" for bits in [62] * whole_steps + [rest])
    return f"(/* {value!r} */ {double(str(numerator // twos))}{powers})"


def listed(values: Iterable[Value]) -> str:
    return f"({', '.join(map(literal, values))})"


def case(branches: Iterable[tuple[str, str]], otherwise: str, of: str = "", gap: str = " ") -> str:
    """A CASE over conditions, or over the values `of` an expression. `gap` parts its branches."""
    whens = "".join(f"{gap}WHEN {test} THEN {result}" for test, result in branches)
    return f"CASE{of and ' '}{of}{whens}{gap}ELSE {otherwise} END" if whens else otherwise


def chain(terms: Sequence[str], link: str, first: str = "") -> str:
    """The terms joined by `link`, and bracketed in groups that each start with `first`."""
    if len(terms) <= _LONGEST_CHAIN:
        return link.join([first, *terms] if first else terms)
    starts = range(0, len(terms), _LONGEST_CHAIN)
    groups = [f"({chain(terms[at : at + _LONGEST_CHAIN], link, first)})" for at in starts]
    return chain(groups, link)
