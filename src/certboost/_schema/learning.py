"""Decide from the training rows what each column is."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from certboost._base.errors import InputError
from certboost._base.limits import MAX_COLUMNS, MAX_LEVELS, MAX_SPARSE_COLUMNS, check_limit
from certboost._schema import identifiers
from certboost._schema.cells import Coded
from certboost._schema.column import Column
from certboost._schema.labels import as_labels, learn_classes
from certboost._schema.notation import VERSION
from certboost._schema.rows import Source, is_sparse, open_source
from certboost._schema.schema import Feature, Kind, Schema
from certboost._schema.spelling import find_name, listing, quote
from certboost._schema.text_table import TextTable

# A feature, and the way in which its cells were written.
_Learned = tuple[Feature, str | None]

_FEW_VALUES = 20
# What every number and every date has. A column with no such cell need not be parsed.
_HINTS: dict[Kind, re.Pattern[str]] = {
    "number": re.compile(r"^[^a-zA-Z\d]*\d[^a-zA-Z]*([eE][-+]?\d+ *)?$"),
    "date": re.compile(r"\d\D+\d\d|\d{4}\D+\d"),
}


def learn_schema(X: Any, y: Any, *, categorical: Any = "from_dtype", classes: Any = None) -> Schema:
    """Learn the features from `X`, and the classes from `classes` if given, else from `y`."""
    source = open_source(X)
    labels = as_labels(y)
    _check_shape(source, len(labels))
    target = X.target if isinstance(X, TextTable) else getattr(y, "name", None)
    target = target if isinstance(target, str) and target else None
    found = learn_classes(labels if classes is None else as_labels(classes), target)
    dtype = "str" if found.dtype.kind == "U" else found.dtype.name
    named = source.names is not None
    schema = Schema((), tuple(found.tolist()), named, target, dtype)
    schema = replace(schema, version=VERSION, numbered=source.numbered)
    names = source.names or [f"x{j}" for j in range(source.shape[1])]
    chosen = _chosen_categories(categorical, source)
    if source.matrix is not None and not chosen:
        return replace(schema, features=tuple(map(Feature, names)))
    if is_sparse(source.matrix):
        raise InputError("Sparse rows cannot have categorical features. Pass them dense.")
    by_dtype = isinstance(categorical, str) or isinstance(X, TextTable)
    columns = (source.column(j) for j in range(len(names)))
    marked = (
        replace(column, categorical=j in chosen or (by_dtype and column.categorical))
        for j, column in enumerate(columns)
    )
    if isinstance(X, TextTable):
        return _learn_file(schema, X, list(marked))
    return _with_features(schema, list(map(_learn_frame_column, marked)))


def _with_features(schema: Schema, learned: list[_Learned]) -> Schema:
    notation = tuple((feature.name, way) for feature, way in learned if way)
    return replace(schema, features=tuple(feature for feature, _ in learned), notation=notation)


def _check_shape(source: Source, n_labels: int) -> None:
    n_rows, width = source.shape
    if n_rows == 0 or width == 0:
        raise InputError(
            f"Found 0 {'feature' if n_rows else 'sample'}(s) (shape={source.shape}) while a "
            "minimum of 1 is required. There is nothing to learn from."
        )
    if n_rows != n_labels:
        raise InputError(
            f"X and y have inconsistent numbers of samples: {n_rows:,} rows and {n_labels:,} "
            "labels. Pass one label for each row."
        )
    limit = MAX_SPARSE_COLUMNS if is_sparse(source.matrix) else MAX_COLUMNS
    check_limit(width, limit, "columns", "Check that rows and columns are not swapped.")


def _chosen_categories(categorical: Any, source: Source) -> set[int]:
    if categorical is None or (isinstance(categorical, str) and categorical == "from_dtype"):
        return set()
    chosen, width = np.asarray(categorical), source.shape[1]
    if chosen.ndim == 1:
        if chosen.dtype.kind == "b" and len(chosen) == width:
            return set(np.flatnonzero(chosen).tolist())
        if not len(chosen) or (
            chosen.dtype.kind in "iu" and 0 <= min(chosen) <= max(chosen) < width
        ):
            return set(chosen.tolist())
        if chosen.dtype.kind in "UO" and (names := source.names):
            return {names.index(find_name(str(n), names, "categorical_features")) for n in chosen}
    raise InputError(
        f"categorical_features is {categorical!r}. It must be 'from_dtype', None, a list of "
        f"positions from 0 to {width - 1}, a mask of length {width}, or names of a frame's columns."
    )


def likely_kind(column: Column) -> Kind:
    """What most of the cells are. A few strays do not make a column of numbers a category."""
    if column.categorical:
        return "category"
    if column.holds != "text":
        return "date" if column.holds == "date" else "number"
    for kind, hint in _HINTS.items():
        if not any(map(hint.search, _some_then_all(column))):
            continue
        values, stray = column.parse(kind)
        read = values[~np.isnan(values)]
        if len(read) > stray.sum() or not stray.any():
            return kind
        # Many different numbers beside one common word, such as "unknown", are numbers too.
        if len(np.unique(read)) > _FEW_VALUES * len(np.unique(column.spellings[1][stray])):
            return kind
    words = {str(word).lower() for word in column.distinct()[0]}
    return "number" if words and words <= {"true", "false"} else "category"


def _some_then_all(column: Column) -> Iterator[str]:
    """The first cells spare a column of numbers the search for its distinct values."""
    if not isinstance(column.stored, Coded):
        first = range(len(column.cells))[:9] if isinstance(column.rows, slice) else column.rows[:9]
        yield from filter(None, (column.cells[int(row)] for row in first))
    yield from map(str, column.distinct()[0])


def _feature(column: Column, kind: Kind, how_to_overrule: str) -> _Learned:
    if kind != "category":
        remedy = (
            f"The column is mostly {kind}s. Correct the cell, or {column.how_to_mark_missing}; "
            f"{how_to_overrule}."
        )
        column.read(kind, remedy)
        return Feature(column.name, kind), column.way(kind)
    levels = column.levels()
    remedy = "Merge its rare levels, or leave it out."
    check_limit(len(levels), MAX_LEVELS, f"levels in column {quote(column.name)}", remedy)
    # A category needs a level. No cell has the empty one, which is a missing value.
    return Feature(column.name, "category", levels or ("",)), None


def _learn_frame_column(column: Column) -> _Learned:
    """A frame's columns are the user's own choice, so none is left out."""
    kind, name = likely_kind(column), quote(column.name)
    if column.holds == "text" and not column.categorical:
        if kind == "category" and (reason := identifiers.unique_text(column)):
            column.warn(f"Column {name} looks like {reason}. The model will do better without it.")
        elif kind == "number" and column.parse(kind)[1].any():
            values = column.distinct()[0]
            if len(values) <= _FEW_VALUES:
                column.warn(f"Column {name} mixes numbers and words, so it is read as categories.")
                kind = "category"
    return _feature(column, kind, "name it in categorical_features if it holds categories")


def _learn_file(schema: Schema, table: TextTable, columns: list[Column]) -> Schema:
    features, left_out, index = [], [], identifiers.saved_index(list(table.cells))
    for column in columns:
        kind = likely_kind(column)
        wanted = column.categorical or column.name in table.use
        if not wanted and column.name in index:
            left_out.append((column.name, "looks like a saved index"))
        elif not wanted and (reason := _reason_to_leave_out(column, kind, table)):
            left_out.append((column.name, reason))
        else:
            features.append(_feature(column, kind, "--categorical or --drop also settles it"))
    if not features:
        reasons = listing([f"{quote(name)} {why}" for name, why in left_out], quoted=False)
        raise InputError(f"No column is left to learn from: {reasons}. Keep one with --use.")
    return replace(
        _with_features(schema, _sharing_commas(features, table)),
        columns=tuple(table.cells),
        left_out=tuple(left_out),
        missing=table.notation.missing,
    )


def _sharing_commas(learned: list[_Learned], table: TextTable) -> list[_Learned]:
    """In a file whose only decimal mark is the comma, that holds for its whole numbers too."""
    if {way for _, way in learned} & {".", ","} != {","}:
        return learned
    return [
        (f, "," if f.kind == "number" and table.column(f.name).holds == "text" else way)
        for f, way in learned
    ]


def _reason_to_leave_out(column: Column, kind: Kind, table: TextTable) -> str | None:
    if kind == "category":
        if not column.distinct()[0]:
            return "has no values"
        looks = (
            "a row ID" if identifiers.is_named_as_id(column) else identifiers.unique_text(column)
        )
        return looks and f"looks like {looks}"
    values, stray = column.parse(kind)
    if np.isnan(values).all() and not stray.any():
        return "has no values"
    if kind == "number" and len(table.columns) > 1:
        whole = np.array_equal(values, np.rint(values), equal_nan=True)
        if whole and (
            identifiers.is_named_as_id(column)
            or identifiers.numbers_rows(column, values, table.has_header)
        ):
            return "looks like a row ID"
    return None
