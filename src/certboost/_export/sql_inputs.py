"""SQL that reads a column as `Schema.encode` does, whether the database holds it typed or as text.

A number becomes a float64, a date its ISO text, and a level its place in the schema or -1. A cell
that SQL cannot read with certainty becomes the `UNREADABLE` mark of its kind.

One text serves three databases. PostgreSQL checks types before it runs, and has no `typeof`, so
each expression must be valid for every type that a column may have.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost._base.errors import InputError
from certboost._export.cell_forms import is_long, missing_values, number_forms, word_forms
from certboost._export.sql_text import case, double, listed, literal, name
from certboost._model import Model
from certboost._model.ensemble import EVERY_NUMBER
from certboost._model.explain import last_instant
from certboost._schema import Feature, Schema
from certboost._schema.cells import EXACT_IN_FLOATS
from certboost._schema.notation import DURATION
from certboost._schema.spelling import GAPS, as_number, match, quote, spelled_apart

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
        inputs.append(f"{_read(cell, schema.features[j], schema)} AS x{j}")
    return cells, inputs


def _may_be_boolean(model: Model, j: int) -> bool:
    feature, ensemble = model.schema.features[j], model.ensemble
    if feature.kind == "category":
        return set(feature.levels) <= {0, 1}
    return set(ensemble.threshold[ensemble.feature == j].tolist()) <= {0.5, EVERY_NUMBER}


def _read(cell: _Cell, feature: Feature, schema: Schema) -> str:
    way = dict(schema.notation).get(feature.name)
    if way == DURATION:
        raise InputError(
            f"Column {quote(feature.name)} holds durations, which databases store in units of "
            "their own. Turn it into a number of seconds and train again, or export as ONNX."
        )
    if feature.kind == "number":
        return _number(cell, schema, UNREADABLE["number"], decimal_comma=way == ",")
    if feature.kind == "date":
        return _date(cell, schema)
    if isinstance(feature.levels[0], str):
        return _word_level(cell, feature, schema)
    return _number_level(cell, feature, schema)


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


def _may_mark_thousands(cell: _Cell) -> str:
    """Whether the cell is text such as 1.234, and not a typed number that prints so."""
    # A typed column turns the padded literal into its own type. SQLite sorts numbers before text.
    stored = cell.stored
    keeps_text = f"CAST(coalesce(nullif({stored}, {stored}), ' 1') AS TEXT) = ' 1'"
    is_text = case([(_IS_SQLITE, f"coalesce({stored}, NULL) >= '\t0'")], keeps_text)
    digits = f"ltrim({cell.text}, '+-')"
    return (
        f"{digits} LIKE '_%.___' AND length({digits}) <= 7 AND {digits} NOT LIKE '0%'"
        f"{_GAP}  AND {is_text}"
    )


def _number(cell: _Cell, schema: Schema, unreadable: str, *, decimal_comma: bool = False) -> str:
    not_a_number = case([("'true'", "1"), ("'false'", "0")], unreadable, of=f"lower({cell.text})")
    branches = [(_is_gap(cell, schema.missing), "NULL"), (_is_no_numeral(cell.text), not_a_number)]
    if decimal_comma:
        branches.append((_may_mark_thousands(cell), unreadable))
    if codes := list(filter(math.isfinite, missing_values(schema, "number"))):
        branches.append((f"{cell.value} IN {listed(codes)}", "NULL"))
    return case(branches, cell.value, gap=_GAP)


def _date(cell: _Cell, schema: Schema) -> str:
    text = f"replace(upper({cell.text}), 'T', ' ') || '$'"
    for utc in "Z", "+00:00", "+00", "":
        text = f"replace({text}, '{utc}$', '')"
    is_iso = (
        f"({text} LIKE '____-__-__' OR {text} LIKE '____-__-__ __:__%'){_GAP}  "
        f"AND trim(replace(substr({text}, 1, 10), '-', '') || substr({text}, 11), "
        "'0123456789:. ') = ''"
    )
    branches = [(_is_gap(cell, schema.missing), "NULL")]
    if marks := [instant_text(day).rstrip("0:. ") for day in missing_values(schema, "date")]:
        branches.append((f"rtrim({text}, '0:. ') IN {listed(marks)}", "NULL"))
    return case([*branches, (is_iso, f"substr({text}, 1, 26)")], UNREADABLE["date"], gap=_GAP)


def instant_text(days: float) -> str:
    """ISO text sorts as time does, and a shorter text sorts as if it were filled up with zeros."""
    return str(np.datetime64(last_instant(days), "us")).replace("T", " ")


def _number_level(cell: _Cell, feature: Feature, schema: Schema) -> str:
    by_value, by_text = number_forms(schema, feature), {}
    for place, level in enumerate(feature.levels):
        if isinstance(level, int) and is_long(level):
            by_text[str(level)] = place
        elif isinstance(level, float) and as_number(comma := str(level).replace(".", ",")) == level:
            by_text[comma] = place
    value = _number(cell, schema, "NULL")
    if any(map(is_long, by_value)):  # A long code with all its digits is found by those alone.
        is_whole = f"length({cell.text}) > 15 AND ltrim({cell.text}, '-0123456789') = ''"
        short = [(f"{is_whole} AND abs({value}) >= {EXACT_IN_FLOATS}", "NULL")]
        value = case(short, value, gap=_GAP)
    return _look_up(cell.text, by_text, _look_up(value, by_value, "-1"))


def _word_level(cell: _Cell, feature: Feature, schema: Schema) -> str:
    """Most levels are found in lower case. The rest are listed before them, letter for letter."""
    words, text, code = list(map(str, feature.levels)), cell.text, "-1"
    # Where 1.1 and 1.10 are two levels, a third spelling of that number is neither.
    doubtful = set(map(as_number, spelled_apart(words)))
    numbers = number_forms(schema, feature).items()
    if by_value := {n: place for n, place in numbers if not is_long(n) and n not in doubtful}:
        is_word = f"trim({text}, '0123456789+-.') <> '' OR {_is_no_numeral(text)}"
        code = _look_up(case([(is_word, "NULL")], double(text)), by_value, code)
    exact, loose = word_forms(schema, feature)
    code = _look_up(text, exact, _look_up(f"replace(lower({text}), '  ', ' ')", loose, code))
    # Beside a boolean, a word such as 'Yes' is itself read as one.
    by_truth = [
        (f"{cell.stored} = {literal(found[0])}", str(words.index(found[0])))
        for spellings in _BOOLEAN_WORDS
        if (found := [word for word in words if word.lower() in spellings])
    ]
    if not by_truth:
        return code
    truths = "true", "false"
    spelled = _look_up(text, dict(zip(truths, match(truths, words), strict=True)), "-1")
    return case([(f"{text} IN ('true', 'false')", case(by_truth, spelled))], code, gap=_GAP)


def _look_up(text: str, places: Mapping[Any, int], otherwise: str) -> str:
    branches = [(literal(spelling), str(place)) for spelling, place in places.items()]
    return case(branches, otherwise, of=text, gap=_GAP)
