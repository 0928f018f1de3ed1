"""A file's labels and groups, which are columns like any other until they are named."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from certboost._base.errors import InputError
from certboost._schema import spelling
from certboost._schema.column import Column
from certboost._schema.labels import continuous_target, distinct_labels
from certboost._schema.spelling import Value, listing, quote
from certboost._schema.text_table import TextTable

_MANY_CLASSES = 20


def split_labels(table: TextTable, target: str) -> tuple[TextTable, Any]:
    """The rows that have a label, without the target, and their labels."""
    column = table.column(target)
    classes = _spelled_values(column)
    codes = column.codes(classes)
    if (blank := codes < 0).all():
        raise InputError(f"The target {quote(target)} is empty in every row.")
    if blank.any():
        column.warn(
            f"Left out {blank.sum():,} of {len(blank):,} rows that have no label in "
            f"{quote(target)}: {_places(table, blank)}. The result speaks for labelled rows only."
        )
    for label in classes:
        if isinstance(label, str) and f"{label}." in classes:
            column.warn(f"The labels {quote(label)} and {quote(f'{label}.')} are separate classes.")
    values = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
    return replace(table.take(~blank).without([target]), target=target), values[codes[~blank]]


def read_groups(table: TextTable, name: str) -> Any:
    column = table.column(name)
    groups = _spelled_values(column)
    codes = column.codes(groups)
    if (codes < 0).any():
        raise InputError(
            f"The group column {quote(name)} is empty in {_places(table, codes < 0)}. Give every "
            "row its group."
        )
    return np.array(groups)[codes]


def check_target(labels: Any, target: str) -> None:
    """Many numbers, some of them rare, are amounts; words that hardly repeat are names."""
    values, which = distinct_labels(labels)
    if len(values) <= _MANY_CLASSES:
        return
    name, counts = f"The target {quote(target)}", np.bincount(which)
    overrule = "If these are classes, name it with --categorical."
    if labels.dtype.kind in "iuf" and counts.min() < max(3, counts.mean() / 20):
        raise InputError(f"{continuous_target(name, values)} {overrule}")
    if counts.mean() < 2:
        raise InputError(
            f"{name} looks like a row ID or free text: it has {len(values):,} different values in "
            f"{len(labels):,} rows. Choose another column. {overrule}"
        )


def _spelled_values(column: Column) -> list[Value]:
    """The distinct values: numbers if all are, unless leading zeros show them to be codes."""
    values, which = column.distinct()
    if column.holds == "number" and column.cells.dtype == bool:
        return values
    numbers = {spelling.as_number(value) for value in values}
    if None not in numbers and not any(re.match(r"0\d", str(value)) for value in values):
        return sorted(number for number in numbers if number is not None)
    counts = np.bincount(which[which >= 0]).tolist()
    return [*spelling.main_spellings(Counter(dict(zip(map(str, values), counts, strict=True))))]


def _places(table: TextTable, among_rows: Any) -> str:
    lines = table.lines[among_rows]
    return f"{table.origin.unit}{'s' * (len(lines) > 1)} {listing(lines.tolist())}"
