"""Which of a model's levels a value stands for, whatever type carries it."""

import datetime
import re
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from certboost._schema import spelling
from certboost._schema.cells import EXACT_IN_FLOATS
from certboost._schema.spelling import Value

_LONG_INTEGER = re.compile(r"[+-]?\d{16,40}", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?", re.ASCII)
_END = r"\s*([+-]?(?:inf|\d+\.?\d*(?:e[+-]?\d+)?))\s*"
_BAND = re.compile(rf"([(\[]){_END},{_END}([)\]])", re.ASCII)


def match_levels(values: Sequence[Value], levels: Sequence[Value], version: int) -> list[int]:
    """Each value's place in `levels`, or -1. A looser rule counts only if it finds one level."""
    places = spelling.match(values, levels)
    if -1 not in places:
        return places
    if version >= 2:
        _match_rest(places, values, levels, _meaning, _meaning)
        _match_rest(places, values, levels, _as_float32, _rounded_to_float32)
        _match_rest(places, values, levels, _rounded_to_float32, _as_float32)
        _match_rest(places, values, levels, _lost_digits, _in_float64)
    elif all(_in_float64(level) in (None, level) for level in levels):
        # Version 1 may have learned long codes from floats, and then met them through floats again.
        _match_rest(places, values, levels, _in_float64, _in_float64)
    return places


def respelled(values: Sequence[Value], levels: Sequence[Value], places: Sequence[int]) -> str:
    """As `spelling.respellings`, less those that only another type has spelled differently."""
    places = [
        place if place >= 0 and value != levels[place] and _meaning(value) is None else -1
        for value, place in zip(values, places, strict=True)
    ]
    return spelling.respellings(values, levels, places)


def level_order(word: str) -> tuple[bool, tuple[float, ...], str, str]:
    """A key that puts bands such as (5, 10] in their order, and ignores letter case."""
    band = _BAND.fullmatch(word)
    return not band, (float(band[2]), float(band[3])) if band else (), word.casefold(), word


def _match_rest(
    places: list[int],
    values: Sequence[Value],
    levels: Sequence[Value],
    value_key: Callable[[Value], Hashable],
    level_key: Callable[[Value], Hashable],
) -> None:
    keys = {at: value_key(values[at]) for at, place in enumerate(places) if place < 0}
    if set(keys.values()) <= {None}:
        return
    found: dict[Hashable, int] = {None: -1}
    for place, key in enumerate(map(level_key, levels)):
        found[key] = -1 if key in found else place
    for at, key in keys.items():
        places[at] = found.get(key, -1)


def _meaning(value: Value) -> Hashable:
    """The same for all forms of one long code, instant or band. None for the rest."""
    if isinstance(value, str):
        if _LONG_INTEGER.fullmatch(value):
            return int(value)
        if band := _BAND.fullmatch(value):
            return band[1], float(band[2]), float(band[3]), band[4]
        if _ISO_DATE.fullmatch(value):
            return _instant(value)
        return None
    return value if abs(value) >= 10**15 else None


def _rounded_to_float32(value: Value) -> float | None:
    number = spelling.as_number(value)
    return float(np.float32(number)) if isinstance(number, float) and abs(number) < 2**23 else None


def _as_float32(value: Value) -> float | None:
    """A fraction that may have been rounded to 32 bits, as 0.1 is to 0.10000000149."""
    rounded = _rounded_to_float32(value)
    return rounded if rounded == value else None


def _instant(text: str) -> datetime.datetime | None:
    try:
        instant = datetime.datetime.fromisoformat(text)
    except ValueError:
        return None
    return instant if instant.tzinfo else instant.replace(tzinfo=datetime.UTC)


def _lost_digits(value: Value) -> float | None:
    """A long code that came as a float, as in a pandas column with a gap."""
    return value if isinstance(value, float) and abs(value) >= EXACT_IN_FLOATS else None


def _in_float64(value: Value) -> float | None:
    number = int(value) if isinstance(value, str) and _LONG_INTEGER.fullmatch(value) else value
    return None if isinstance(number, str) or abs(number) < EXACT_IN_FLOATS else float(number)
