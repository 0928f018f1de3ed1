"""Columns of a file that name a row instead of describing it."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from certboost._base.arrays import Floats
from certboost._schema.column import Column

# Fewer rows than this are often all different by chance.
_ENOUGH_ROWS = 20
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^(index|idx|key|row|no\.?|nr\.?|#)$)"
    r"|^(Unnamed: 0|__index_level_0__)$"
    r"|(?i:^(row|record|serial|case|customer|account|order)[\W_]?(no\.?|num|number|names?)$)"
    r"|[a-z]I[dD]$"
)


def is_named_as_id(column: Column) -> bool:
    """Whether the name says ID, and the values bear it out."""
    if not _ID_NAME.search(column.name):
        return False
    values, which = column.distinct()
    return len(values) > max(2, 0.9 * np.count_nonzero(which >= 0))


def saved_index(names: Sequence[str]) -> list[str]:
    """The first columns, while they have no names. pandas and R save an index so."""
    unnamed = takewhile(lambda pair: pair[1] == f"Unnamed: {pair[0]}", enumerate(names))
    return [name for _, name in unnamed]


def numbers_rows(column: Column, values: Floats, has_header: bool) -> bool:
    """Whether whole numbers count the rows, or, with no name to go by, look like serial numbers."""
    if len(values) < _ENOUGH_ROWS or not np.isfinite(values).all():
        return False
    order = np.argsort(column.rows)
    steps = np.diff(values[order])
    if np.array_equal(steps, np.diff(column.rows[order])):
        return True
    distinct_share = len(np.unique(values)) / len(values)
    if distinct_share == 1 and np.ptp(values) < len(column.cells):
        return True
    is_long = values.min() >= 10_000
    return bool(not has_header and is_long and distinct_share > 0.9 and np.mean(steps >= 0) > 0.7)


def unique_text(column: Column) -> str | None:
    """What a text column looks like, if too few of its values repeat to learn from."""
    values, which = column.distinct()
    n_present = np.count_nonzero(which >= 0)
    if n_present < _ENOUGH_ROWS or len(values) <= n_present / 2:
        return None
    if np.mean([len(str(value).split()) for value in values[:1000]]) >= 4:
        return "free text"
    return "a row ID" if len(values) > 0.9 * n_present else None
