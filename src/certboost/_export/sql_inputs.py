"""SQL that reads a column as `Schema.encode` does, whether the database holds it typed or as text.

A number becomes a float64, a date its ISO text, and a level its place in the schema or -1. A cell
that SQL cannot read with certainty becomes the `UNREADABLE` mark of its kind.

One text serves three databases. PostgreSQL checks types before it runs, and has no `typeof`, so
each expression must be valid for every type that a column may have.
"""

import unicodedata
from dataclasses import dataclass

from certboost._export.sql_text import case, double, listed, literal, name, number
from certboost._model import Model
from certboost._model.ensemble import EVERY_NUMBER
from certboost._schema import Feature
from certboost._schema.spelling import GAPS, MISSING, Value, as_number, match

UNREADABLE = {"number": "infinity", "date": "'unreadable'"}

_GAP = "\n      "
_DIGITS = "'0123456789'"
_IS_SQLITE = "CAST(TRUE AS TEXT) = '1'"
_INFINITY = double(case([(_IS_SQLITE, "'1e999'")], "'inf'"))
_POSTGRESQL_COLUMNS = 1600
# DuckDB's CSV reader turns a column of these words into booleans.
_BOOLEAN_WORDS = ("true", "t", "yes", "y"), ("false", "f", "no", "n")


@dataclass(frozen=True)
class _Cell:
    """SQL for a cell as it is `stored`, as trimmed `text`, and as a `value` if it is a numeral."""

    stored: str
    text: str
    value: str


def read_columns(model: Model, n_kept: int) -> tuple[list[str], list[str]]:
    """The columns of two steps: each used feature's cells, and from those its x<j>."""
    schema, used = model.schema, model.ensemble.used_features.tolist()
    has_room = 3 * len(used) + n_kept < _POSTGRESQL_COLUMNS
    cells, inputs = [f"{_INFINITY} AS infinity"], []
    for j in used:
        # Unqualified, SQLite would take the name of a column that the table lacks for a string.
        column, stored = f"source.{name(schema.names[j])}", f"c{j}"
        cells.append(f"{column} AS {stored}")
        cell = _Cell(stored, _trimmed(stored), double(stored))
        if has_room:
            cells.append(f"{_trimmed(column)} AS t{j}")
            cell = _Cell(stored, f"t{j}", cell.value)
        if has_room and _may_be_boolean(model, j):
            # PostgreSQL casts a boolean to a number only by way of text, and SQLite's text drops
            # digits. PostgreSQL alone tells C0 from c0; the others take the first, the cell itself.
            cells.append(f'CAST({column} AS TEXT) AS "C{j}"')
            cell = _Cell(stored, cell.text, double(f'"C{j}"'))
        inputs.append(f"{_read(cell, schema.features[j], schema.missing)} AS x{j}")
    return cells, inputs


def _may_be_boolean(model: Model, j: int) -> bool:
    feature, ensemble = model.schema.features[j], model.ensemble
    if feature.kind == "category":
        return set(feature.levels) <= {0, 1}
    return set(ensemble.threshold[ensemble.feature == j].tolist()) <= {0.5, EVERY_NUMBER}


def _read(cell: _Cell, feature: Feature, missing: tuple[str, ...]) -> str:
    if feature.kind == "number":
        return _number(cell, missing, UNREADABLE["number"])
    if feature.kind == "date":
        return _date(cell, missing)
    if isinstance(feature.levels[0], str):
        return _word_level(cell, feature.levels, missing)
    return _number_level(cell, feature.levels, missing)


def _trimmed(column: str) -> str:
    return f"trim(CAST({column} AS TEXT), ' \t')"


def _is_gap(cell: _Cell, missing: tuple[str, ...]) -> str:
    gaps = GAPS | {word.lower() for word in missing}
    for sign in "", "-":  # The databases spell infinity in two ways.
        if gaps & (spellings := {f"{sign}inf", f"{sign}infinity"}):
            gaps |= spellings
    return f"{cell.text} IS NULL OR lower({cell.text}) IN {listed(sorted(gaps))}"


def _is_no_numeral(text: str) -> str:
    """Without this SQLite would read 1-2 as 1, and the others would stop at it."""
    exponent = f"ltrim(ltrim(ltrim(ltrim({text}, '+-'), {_DIGITS}), '.'), {_DIGITS})"
    faults = [
        f"lower(rtrim({exponent}, {_DIGITS})) NOT IN ('', 'e', 'e+', 'e-')",
        f"replace(replace({text}, '+', '-'), '..', '--') LIKE '%--%'",
        f"lower(ltrim({text}, '+-.')) || 'e' LIKE 'e%' OR rtrim({text}, 'Ee+-') <> {text}",
    ]
    return f"{_GAP}  OR ".join(faults)


def _number(cell: _Cell, missing: tuple[str, ...], unreadable: str) -> str:
    not_a_number = case([("'true'", "1"), ("'false'", "0")], unreadable, of=f"lower({cell.text})")
    branches = [(_is_gap(cell, missing), "NULL"), (_is_no_numeral(cell.text), not_a_number)]
    if codes := [float(code) for code in map(as_number, missing) if code is not None]:
        branches.append((f"{cell.value} IN {listed(codes)}", "NULL"))
    return case(branches, cell.value, gap=_GAP)


def _date(cell: _Cell, missing: tuple[str, ...]) -> str:
    text = f"replace(upper({cell.text}), 'T', ' ') || '$'"
    for utc in "Z", "+00:00", "+00", "":
        text = f"replace({text}, '{utc}$', '')"
    is_iso = (
        f"({text} LIKE '____-__-__' OR {text} LIKE '____-__-__ __:__%'){_GAP}  "
        f"AND trim(replace(substr({text}, 1, 10), '-', '') || substr({text}, 11), "
        "'0123456789:. ') = ''"
    )
    branches = [(_is_gap(cell, missing), "NULL"), (is_iso, f"substr({text}, 1, 26)")]
    return case(branches, UNREADABLE["date"], gap=_GAP)


def _number_level(cell: _Cell, levels: tuple[Value, ...], missing: tuple[str, ...]) -> str:
    by_value, by_text = [], []
    for place, level in enumerate(levels):
        if isinstance(level, float) or abs(int(level)) < 2**53:
            by_value.append((number(float(level)), str(place)))
        else:
            by_text.append((f"'{level}'", str(place)))
        if isinstance(level, float) and as_number(comma := str(level).replace(".", ",")) == level:
            by_text.append((f"'{comma}'", str(place)))
    otherwise = case(by_value, "-1", of=_number(cell, missing, "NULL"), gap=_GAP)
    return case(by_text, otherwise, of=cell.text, gap=_GAP)


def _word_level(cell: _Cell, levels: tuple[Value, ...], missing: tuple[str, ...]) -> str:
    """Most levels are found in lower case. The rest are listed before them, letter for letter."""
    words, text = list(map(str, levels)), cell.text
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
    # Beside a boolean, a word such as 'Yes' is itself read as one.
    by_truth = [
        (f"{cell.stored} = {literal(found[0])}", str(words.index(found[0])))
        for spellings in _BOOLEAN_WORDS
        if (found := [word for word in words if word.lower() in spellings])
    ]
    if not by_truth:
        return code
    truths = "true", "false"
    spelled = _look_up(text, dict(zip(truths, match(truths, levels), strict=True)), "-1")
    return case([(f"{text} IN ('true', 'false')", case(by_truth, spelled))], code, gap=_GAP)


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
