"""SQL that reads a column as `Schema.encode` does, whether the database holds it typed or as text.

A number becomes a float64, a date its ISO text, and a level its place in the schema or -1. A cell
that SQL cannot read with certainty becomes the `UNREADABLE` mark of its kind.
"""

import unicodedata

from certboost._export.sql_text import case, listed, literal, number
from certboost._schema import Feature
from certboost._schema.spelling import GAPS, MISSING, Value, as_number, match

UNREADABLE = {"number": "1e999", "date": "'unreadable'"}

_GAP = "\n      "
# DuckDB's CSV reader turns a column of these words into booleans.
_BOOLEAN_WORDS = {"true": ("true", "t", "yes", "y"), "false": ("false", "f", "no", "n")}


def read_column(column: str, feature: Feature, missing: tuple[str, ...]) -> str:
    if feature.kind == "number":
        return _number(column, missing, UNREADABLE["number"])
    if feature.kind == "date":
        return _date(column, missing)
    if isinstance(feature.levels[0], str):
        return _word_level(column, feature.levels, missing)
    return _number_level(column, feature.levels, missing)


def _trimmed(column: str) -> str:
    return f"trim(CAST({column} AS TEXT), ' \t')"


def _is_gap(column: str, missing: tuple[str, ...]) -> str:
    gaps = sorted(GAPS | {word.lower() for word in missing})
    return f"{column} IS NULL OR lower({_trimmed(column)}) IN {listed(gaps)}"


def _number(column: str, missing: tuple[str, ...], unreadable: str) -> str:
    text, value = f"lower({_trimmed(column)})", f"CAST({column} AS DOUBLE)"
    not_a_number = case([("'true'", "1"), ("'false'", "0")], unreadable, of=text)
    branches = [
        (_is_gap(column, missing), "NULL"),
        (f"trim({text}, '0123456789+-.e') <> ''", not_a_number),
        # SQLite casts '1-2' to 1, but compares it as a number only if all of it is one.
        (f"{value} <> {column} AND typeof({column}) = 'text'", unreadable),
    ]
    if codes := [float(code) for code in map(as_number, missing) if code is not None]:
        branches.append((f"{value} IN {listed(codes)}", "NULL"))
    return case(branches, value, gap=_GAP)


def _date(column: str, missing: tuple[str, ...]) -> str:
    text = f"replace(rtrim(upper({_trimmed(column)}), 'Z'), 'T', ' ')"
    text = f"replace(replace({text}, '+00:00', ''), '+00', '')"
    is_iso = (
        f"({text} LIKE '____-__-__' OR {text} LIKE '____-__-__ __:__%'){_GAP}  "
        f"AND trim(replace(substr({text}, 1, 10), '-', '') || substr({text}, 11), "
        "'0123456789:. ') = ''"
    )
    branches = [(_is_gap(column, missing), "NULL"), (is_iso, f"substr({text}, 1, 26)")]
    return case(branches, UNREADABLE["date"], gap=_GAP)


def _number_level(column: str, levels: tuple[Value, ...], missing: tuple[str, ...]) -> str:
    by_value, by_text = [], []
    for place, level in enumerate(levels):
        if isinstance(level, float) or abs(int(level)) < 2**53:
            by_value.append((number(float(level)), str(place)))
        else:
            by_text.append((f"'{level}'", str(place)))
        if isinstance(level, float) and as_number(comma := str(level).replace(".", ",")) == level:
            by_text.append((f"'{comma}'", str(place)))
    otherwise = case(by_value, "-1", of=_number(column, missing, "NULL"), gap=_GAP)
    return case(by_text, otherwise, of=_trimmed(column), gap=_GAP)


def _word_level(column: str, levels: tuple[Value, ...], missing: tuple[str, ...]) -> str:
    """Most levels are found in lower case. The rest are listed before them, letter for letter."""
    words, text = list(map(str, levels)), _trimmed(column)
    # With a space in front no spelling is exact, so `match` finds only what it would find loosely.
    loose = [spelling for word in words for spelling in _loose_spellings(word)]
    places = match([f" {spelling}" for spelling in loose], levels)
    by_loose = {spelling: at for spelling, at in zip(loose, places, strict=True) if at >= 0}
    by_exact = {word: -1 for word in sorted({*MISSING, *missing}) if word.lower() in by_loose}
    for place, word in enumerate(words):
        if not word.isascii() or by_loose.get(word.lower()) != place:
            by_exact |= dict.fromkeys([word, unicodedata.normalize("NFD", word)], place)
    code = _look_up(f"replace(lower({text}), '  ', ' ')", by_loose, "-1")
    code = _look_up(text, by_exact, code)
    lowered = [word.lower() for word in words]
    by_truth = {
        truth: lowered.index(found[0])
        for truth, spellings in _BOOLEAN_WORDS.items()
        if (found := [word for word in spellings if word in lowered])
    }
    is_boolean = [(f"typeof({column}) = 'BOOLEAN'", _look_up(text, by_truth, "-1"))]
    return case(is_boolean if by_truth else [], code, gap=_GAP)


def _loose_spellings(word: str) -> list[str]:
    """A word in lower case, and what a database makes of it if it takes it for a number."""
    spelling = " ".join(word.lower().split())
    if spelling.isascii():
        value = as_number(spelling)
        return [spelling] if value is None else [spelling, str(value), str(float(value))]
    # SQLite lowers the case of ASCII letters only.
    cases = word, word.upper(), word.title(), word.capitalize()
    return [spelling, *(text.encode().lower().decode() for text in cases)]


def _look_up(text: str, places: dict[str, int], otherwise: str) -> str:
    branches = [(literal(spelling), str(place)) for spelling, place in places.items()]
    return case(branches, otherwise, of=text, gap=_GAP)
