"""Notice a sorted table.

A given seed seals the same positions in every table of one length. Where a position tells the label
or a feature, the held-out rows are then no random draw: their mix is nearly fixed by the seed.
"""

from typing import Any

import numpy as np

from certboost._base.errors import InputError
from certboost._schema.fingerprints import open_rows
from certboost._schema.labels import distinct_labels
from certboost._schema.rows import is_sparse
from certboost._schema.spelling import quote

# With fewer rows beyond the commonest value than this, an order can arise by chance.
_LEAST_ROWS = 10
_MAX_COLUMNS = 200


def sign_of_sorting(X: Any, labels: Any) -> tuple[str, ...]:
    by = "their label" if _is_in_runs(distinct_labels(labels)[1]) else _sorted_column(X)
    if by is None:
        return ()
    return (
        f"The rows are sorted by {by}, and a given seed always seals the same positions, so the "
        "held-out rows may be a biased draw. Leave out the seed (--seed, random_state), or "
        "shuffle the rows.",
    )


def _is_in_runs(codes: Any) -> bool:
    """Whether the value changes from row to row at most a tenth as often as if shuffled."""
    sizes = np.bincount(codes + 1)
    n_changes = np.count_nonzero(np.diff(codes))
    expected = len(codes) - float(sizes @ sizes) / max(len(codes), 1)
    in_one_run_each = n_changes < np.count_nonzero(sizes) <= len(codes) / _LEAST_ROWS
    return expected >= _LEAST_ROWS and bool(n_changes <= expected / 10 or in_one_run_each)


def _sorted_column(X: Any) -> str | None:
    source = open_rows(X)
    if source is None or is_sparse(source.matrix):
        return None
    for j in range(min(source.shape[1], _MAX_COLUMNS)):
        try:
            column = source.column(j)
            if column.holds != "date" and _is_sorted(column):
                return f"column {quote(column.name)}"
        except InputError:
            continue
    return None


def _is_sorted(column: Any) -> bool:
    try:
        values = column.read("number", "")
    except InputError:
        return _is_in_runs(column.distinct()[1])
    steps = np.diff(values[~np.isnan(values)])
    is_serial = np.all(steps != 0) and np.all(steps % 1 == 0)  # A row's number tells nothing.
    if is_serial or not (np.all(steps >= 0) or np.all(steps <= 0)):
        return False
    return len(values) - int(np.unique(values, return_counts=True)[1].max()) >= _LEAST_ROWS
