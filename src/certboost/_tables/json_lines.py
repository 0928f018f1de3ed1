"""JSON Lines: an object on each line, whose keys are the columns.

An object inside gives columns such as `metrics.f1`. A list is text. A key that a line lacks is a
missing value. A column's type is settled by the whole file, before any row is handed on.
"""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from certboost._base.errors import InputError
from certboost._base.limits import ANY_JSON_CELLS, MAX_SPAN_PER_CELL
from certboost._schema import TextTable
from certboost._schema.column import Origin
from certboost._schema.spelling import listing, match, quote
from certboost._tables.frames import check_width, table_from_frame
from certboost._tables.reading import Request
from certboost._tables.source import Text

_START = re.compile(r'\s*(\[\s*)?\{\s*("(\\.|[^"\\])*"\s*:|\}\s*(\{|$))')
_LINES_TO_RECOGNISE = 5
_ONE_ON_EACH = (
    "JSON is read as JSON Lines, with one whole object on each line. --skip-rows and --skip-footer "
    "leave out lines around those."
)

Record = dict[str, Any]


def is_json(text: Text, request: Request) -> bool:
    lines = filter(str.strip, islice(text.lines(), request.reading.skip_rows, None))
    top = [line.strip() for line in islice(lines, _LINES_TO_RECOGNISE)]
    objects = (line for line in top if line.endswith("}"))  # These may stand below a comment.
    return not request.reading.separator and any(map(_START.match, [" ".join(top), *objects]))


def read_json_lines(text: Text, request: Request) -> Iterator[TextTable]:
    if not request.reading.header:
        raise InputError("--no-header was given, but JSON Lines names its columns in every line.")
    types = _column_types(text, request)
    lines: list[int] = []
    records: list[Record] = []
    n_bytes = 0

    def batch() -> TextTable:
        columns = {
            _printable(name): _series([record.get(name) for record in records], dtype)
            for name, dtype in types.items()
        }
        origin = Origin(np.array(lines), "line")
        notation = request.reading.notation
        return table_from_frame(pl.DataFrame(columns), notation, origin, request.scoring)

    for line, size, record in _records(text, request):
        if request.fills_a_batch(len(records), n_bytes):
            yield batch()
            lines, records, n_bytes = [], [], 0
        lines.append(line)
        records.append(record)
        n_bytes += size + 32 * len(types)
    yield batch()


def _column_types(text: Text, request: Request) -> dict[str, type[pl.DataType]]:
    kinds: defaultdict[str, set[type]] = defaultdict(set)
    n_rows = n_values = 0
    for _, _, record in _records(text, request):
        n_rows, n_values = n_rows + 1, n_values + len(record)
        for name, value in record.items():
            kind = type(value)
            # Whole numbers that a float cannot hold are codes, which text keeps intact.
            kinds[name].add(_Long if kind is int and abs(value) > 2**53 else kind)
        check_width(len(kinds))
        if n_rows * len(kinds) > max(ANY_JSON_CELLS, MAX_SPAN_PER_CELL * n_values):
            raise InputError(
                f"The first {n_rows:,} lines have {len(kinds):,} different keys, and the limit is "
                f"{MAX_SPAN_PER_CELL} cells for each value. Remove keys such as "
                f"{quote(next(reversed(kinds)))}, which few lines share."
            )
    parents = {name[: dot.start()] for name in kinds for dot in re.finditer(r"\.", name)}
    types = {
        name: _column_type(found - {type(None)})
        for name, found in kinds.items()
        if found != {type(None)} or name not in parents or name in request.expected
    }
    if request.schema is not None and request.schema.named:
        names = request.schema.names
        absent = [name for name, at in zip(names, match(names, [*types]), strict=True) if at < 0]
        if absent and (len(absent) < len(names) or not types):
            request.notes.append(f"No line has {listing(absent)}, which is read as missing.")
            types |= dict.fromkeys(absent, pl.String)
    return types


class _Long:
    """The kind of a whole number beyond 2**53."""


def _column_type(kinds: set[type]) -> type[pl.DataType]:
    if kinds == {bool}:
        return pl.Boolean
    if kinds == {int}:
        return pl.Int64
    return pl.Float64 if float in kinds and kinds <= {int, float} else pl.String


def _series(values: list[Any], dtype: type[pl.DataType]) -> pl.Series:
    if dtype is pl.String:
        values = [None if value is None else _printable(_as_text(value)) for value in values]
    return pl.Series(values, dtype=dtype)


def _as_text(value: Any) -> str:
    return value if type(value) is str else json.dumps(value, ensure_ascii=False)


def _printable(text: str) -> str:
    """Text that was cut short may end in half of an escaped emoji."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _records(text: Text, request: Request) -> Iterator[tuple[int, int, Record]]:
    """Each flat record, after the number of its line and its size."""
    footer: deque[tuple[int, str]] = deque()
    for numbered in islice(enumerate(text.lines(), 1), request.reading.skip_rows, None):
        if numbered[1].strip():
            footer.append(numbered)
        if len(footer) > request.reading.skip_footer:
            number, line = footer.popleft()
            yield number, len(line), _parse(line, number)


def _parse(line: str, number: int) -> Record:
    try:
        # Unlike msgspec, the json module reads the NaN that it writes itself.
        value = json.loads(line)
        if type(value) is dict:
            return _flatten(value, "", {}, number) if line.count("{") > 1 else value
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", error)
        raise InputError(f"Line {number} is not valid JSON ({problem}). {_ONE_ON_EACH}") from None
    raise InputError(f"Line {number} is not an object. {_ONE_ON_EACH}")


def _flatten(nested: Record, prefix: str, flat: Record, number: int) -> Record:
    for key, value in nested.items():
        name = prefix + key
        if type(value) is dict:
            _flatten(value, f"{name}.", flat, number)
        elif name in flat:
            raise InputError(f"Line {number} has two values for {quote(name)}. Rename one key.")
        else:
            flat[name] = value
    return flat
