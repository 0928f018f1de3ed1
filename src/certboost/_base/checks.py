"""Checks of the plain arguments that users pass."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from certboost._base.errors import InputError

MAX_ROWS = 10**24


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_whole(name: str, value: Any, least: int, most: int | None = None) -> int:
    """`value` as an int. A float is refused, since a count rebuilt from a rate can be one short."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, given as an integer; got {value!r}.")
    whole = int(value)
    if whole < least or (most is not None and whole > most):
        span = f"at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be {span}; got {whole:,}.")
    return whole


def check_count(count: Any, n: Any, name: str = "count") -> tuple[int, int]:
    """`count` of `n` rows, as ints."""
    rows = check_whole("n", n, 1, MAX_ROWS)
    return check_whole(name, count, 0, rows), rows


def check_share(name: str, value: Any, *, ends: bool = False) -> float:
    """`value` as a float between 0 and 1, which may be 0 or 1 itself only if `ends`."""
    number: Any = value
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not (0 <= number <= 1 if ends else 0 < number < 1):
        span = "from 0 to 1" if ends else "strictly between 0 and 1"
        raise InputError(f"{name} must be {span}, such as 0.05 for 5%; got {value!r}.")
    return float(number)
