"""When two spellings of a name, a level or a label mean the same."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

from certboost._base.errors import InputError

Value: TypeAlias = str | int | float | bool

MISSING = frozenset(
    ["", "?", "NA", "N/A", "n/a", "N/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N"]
)
# Among words these can be levels. Among numbers or dates, in any letter case, they are gaps.
GAPS = frozenset({word.lower() for word in MISSING} | {"none", "nat", "n.a.", ".", "-", "--", "–"})

_INTEGER = re.compile(r"[+-]?\d{1,18}", re.ASCII)
_DECIMAL = re.compile(r"[+-]?(\d+\.\d*|\.\d+|\d+,(?!\d{3}$)\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_TRUTH = {"false": 0, "true": 1}


def tidy(text: str) -> str:
    """Without padding, and with each accent stored one way."""
    return unicodedata.normalize("NFC", text.strip())


def as_number(value: Value) -> int | float | None:
    """The number that a level or label plainly spells: an int if it is whole."""
    if isinstance(value, str):
        if _INTEGER.fullmatch(value):
            return int(value)
        if not _DECIMAL.fullmatch(value):
            return None
        value = float(value.replace(",", "."))
    return int(value) if abs(value) < 2**63 and value == int(value) else value


def loosely(value: Value) -> Value:
    """The same for all spellings of a word, and for all those of a number."""
    if not isinstance(value, str):
        return value
    text = " ".join(tidy(value).casefold().split())
    number = as_number(text)
    return _TRUTH.get(text, text) if number is None else number


def _closely(value: Value) -> Hashable:
    """As `loosely`, except that a number keeps its spelling."""
    text = number_spelling(value)
    return loosely(value) if text is None else (text,)


def number_spelling(value: Value) -> str | None:
    """How a number is spelled, less a final .0; None for a word. 1.1 and 1.10 differ in this."""
    if not isinstance(value, str):
        return str(as_number(value))
    return None if as_number(value) is None else re.sub(r"[.,]0$", "", value)


def spelled_apart(values: Iterable[Value]) -> list[str]:
    """The spellings of a number that `values` spell in several ways, such as 1.1 and 1.10."""
    spellings = defaultdict(set)
    for value in values:
        if isinstance(value, str) and (number := as_number(value)) is not None:
            spellings[number].add(str(number_spelling(value)))
    return sorted(text for group in spellings.values() if len(group) > 1 for text in group)


def match(values: Sequence[Value], known: Sequence[Value]) -> list[int]:
    """Each value's place in `known`, or -1: by exact spelling, else by a unique loose one."""
    exact = {value: place for place, value in enumerate(known)}
    places = [exact.get(value, -1) for value in values]
    if -1 in places and any(map(is_garbled, known)):
        pairs = zip(values, places, strict=True)
        places = [exact.get(_garble(value), -1) if at < 0 else at for value, at in pairs]
    for key in loosely, _closely:
        if -1 not in places:
            break
        loose: dict[Hashable, int] = {}
        for place, word in enumerate(map(key, known)):
            loose[word] = -1 if word in loose else place
        if key is loosely or any(isinstance(word, tuple) for word in loose):
            pairs = zip(values, places, strict=True)
            places = [place if place >= 0 else loose.get(key(value), -1) for value, place in pairs]
    return places


def is_garbled(word: Value) -> bool:
    """Whether a word is UTF-8 that was read as Windows-1252, as version 1 did to short files."""
    if not isinstance(word, str) or word.isascii():
        return False
    # The last byte of à passed for a blank, and was stripped.
    whole = word + "\xa0" * (word.endswith("Ã") and not word.isupper())
    return _garble(whole.encode("cp1252", "replace").decode(errors="replace")) == word


def _garble(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    return tidy(value.encode(errors="replace").decode("cp1252", "replace"))


def match_labels(labels: Sequence[Value], classes: Sequence[Value]) -> list[int]:
    """As `match`, except that beside 1.1, 1.10 is another class and not its other spelling."""
    apart = set(spelled_apart(labels))
    places = match(labels, classes)
    for at, (label, place) in enumerate(zip(labels, places, strict=True)):
        if (text := number_spelling(label)) in apart and text != number_spelling(classes[place]):
            places[at] = -1
    return places


def main_spellings(counts: Counter[str]) -> list[str]:
    """The commonest spelling of each word, or every spelling if letter case may carry meaning."""
    groups = defaultdict(list)
    for text in sorted(counts):
        groups[_closely(text)].append(text)
    if any(len(group) > 1 and is_short_code(key) for key, group in groups.items()):
        return list(counts)
    return [max(group, key=counts.__getitem__) for group in groups.values()]


def is_short_code(loose: Hashable) -> bool:
    """Short codes such as a and A, or mW and MW, are often different things."""
    return isinstance(loose, str) and len(loose) < 3 and loose not in ("no", "ok")


def respellings(values: Sequence[Value], known: Sequence[Value], places: Sequence[int]) -> str:
    """The words that were matched loosely, as a phrase; empty if there are none."""
    pairs = [
        (value, word)
        for value, place in zip(values, places, strict=True)
        if place >= 0 and isinstance(value, str) and isinstance(word := known[place], str)
        if tidy(value) != tidy(word)
    ]
    return listing([f"{quote(old)} as {quote(new)}" for old, new in sorted(pairs)], quoted=False)


def find_name(name: str, names: Sequence[str], role: str = "") -> str:
    """The column that a user means by a name, or by a position counted from 1."""
    place = match([name], names)[0]
    if place >= 0:
        return names[place]
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return names[int(name) - 1]
    if name.lower() in ("first", "last", "-1"):
        return names[0 if name.lower() == "first" else -1]
    hint = nearest(name, names) or f"The columns are {listing(names, 20)}."
    raise InputError(f"There is no column {quote(name)}{role and f' for {role}'}. {hint}")


def nearest(word: str, known: Iterable[str], at_most: int = 3) -> str:
    spelled = {text.casefold(): text for text in known}
    close = [spelled[key] for key in difflib.get_close_matches(word.casefold(), spelled, at_most)]
    return f"Did you mean {' or '.join(map(quote, close))}?" if close else ""


def quote(value: Any) -> str:
    """A user's value for a message: short, and with nothing that a terminal would act on."""
    return repr(f"{value[:57]}..." if isinstance(value, str) and len(value) > 60 else value)


def listing(values: Sequence[Any], at_most: int = 5, *, quoted: bool = True) -> str:
    shown = ", ".join(map(quote if quoted else str, values[:at_most]))
    return shown if len(values) <= at_most else f"{shown} and {len(values) - at_most:,} more"
