"""The forms in which a database or a tensor may hold a model's levels and missing marks.

An export cannot run the model's reader. So it lists the likely forms, and asks the reader what each
one means.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from certboost._schema import Feature, Schema
from certboost._schema.cells import EXACT_IN_FLOATS, Coded
from certboost._schema.dates import parse_dates
from certboost._schema.levels import match_levels
from certboost._schema.notation import Notation
from certboost._schema.spelling import MISSING, Value, as_number

Form = TypeVar("Form", bound=Value)

_INSTANT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d+)?)?", re.ASCII)
_BAND = re.compile(r"([(\[])(\S+), ?(\S+)([)\]])")


def missing_values(schema: Schema, kind: str) -> list[float]:
    """The numbers, or for a date the days, that the model was told stand for a missing value."""
    marks, is_new = list(schema.missing), schema.version >= 2
    if kind == "date":
        if not (marks and is_new):
            return []
        days = parse_dates(Coded(list(marks), np.arange(len(marks))), Notation()).values
        return [day for day in days.tolist() if day == day]
    infinite = [mark for mark in marks if mark.lower().lstrip("+-") in ("inf", "infinity")]
    codes = [float(code) for code in map(as_number, marks) if code is not None]
    narrowed = [form for code in codes for form in _through_float32(code)[:1]] if is_new else []
    return sorted({*codes, *narrowed, *map(float, infinite)})


def number_forms(schema: Schema, feature: Feature) -> dict[float, int]:
    """The place of the level, if any, that each float64 stands for."""
    numbers = [float(n) for n in map(as_number, feature.levels) if n is not None]
    forms = (form for number in numbers for form in [number, *_through_float32(number)])
    return _places(forms, schema, feature)


def is_long(code: float) -> bool:
    """Whether neighbouring codes would be this same float."""
    return abs(code) >= EXACT_IN_FLOATS


def word_forms(schema: Schema, feature: Feature) -> tuple[dict[str, int], dict[str, int]]:
    """The places of text as it stands, and failing that of text in lower case. -1 is no level."""
    words = list(map(str, feature.levels))
    # With a space in front no spelling is exact, so only those count that match in any letter case.
    padded = (f" {spelling}" for word in words for spelling in _lower_cases(word))
    loose = {text[1:]: place for text, place in _places(padded, schema, feature).items()}
    rewritten = _places((form for word in words for form in _rewritten(word)), schema, feature)
    loose = {form.lower(): place for form, place in rewritten.items()} | loose
    exact = {word: -1 for word in sorted({*MISSING, *schema.missing}) if word.lower() in loose}
    for place, word in enumerate(words):
        if not word.isascii() or loose.get(word.lower()) != place:
            exact |= dict.fromkeys([word, unicodedata.normalize("NFD", word)], place)
    return exact, loose


def _places(forms: Iterable[Form], schema: Schema, feature: Feature) -> dict[Form, int]:
    distinct = list(dict.fromkeys(forms))
    places = match_levels(distinct, feature.levels, schema.version)
    return {form: place for form, place in zip(distinct, places, strict=True) if place >= 0}


def _through_float32(number: float) -> list[float]:
    """0.10000000149 for 0.1, and 0.1 for that."""
    if abs(number) > float(np.finfo(np.float32).max):
        return []
    return [float(np.float32(number)), float(str(np.float32(number)))]


def _lower_cases(word: str) -> list[str]:
    spelling = " ".join(word.lower().split())
    if spelling.isascii():
        return [spelling]
    # SQLite lowers the case of ASCII letters only.
    cases = word, word.upper(), word.title(), word.capitalize()
    return [spelling, *(text.encode().lower().decode() for text in cases)]


def _rewritten(word: str) -> Iterator[str]:
    """A number, an instant or a band, as other programs write it."""
    if (number := as_number(word)) is not None:
        yield from (
            f"{word}.0",
            word.removesuffix(".0"),
            str(number),
            str(number).replace(".", ","),
        )
    elif instant := _INSTANT.fullmatch(word):
        day, minute, second, fraction = instant.groups("")
        time = f"{minute or '00:00'}{second or ':00'}"
        yield day
        for digits in fraction.rstrip("0").rstrip("."), (fraction or ".").ljust(7, "0"):
            for zone in "", "Z", "+00", "+00:00":
                yield from (f"{day}{mark}{time}{digits}{zone}" for mark in " T")
    elif band := _BAND.fullmatch(word):
        ends = [end.removesuffix(".0") for end in (band[2], band[3])]
        pointed = [f"{end}.0" if end.lstrip("-").isdecimal() else end for end in ends]
        for pair in ends, pointed:
            yield from (f"{band[1]}{comma.join(pair)}{band[4]}" for comma in (", ", ","))
