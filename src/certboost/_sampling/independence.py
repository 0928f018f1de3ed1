"""Groups of rows, and signs in the data that its rows are not independent."""

import re
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._schema import as_labels, cells, take_rows
from certboost._schema.column import Column
from certboost._schema.fingerprints import cell_hashes, open_rows, row_hashes
from certboost._schema.labels import distinct_labels
from certboost._schema.rows import Source, is_sparse
from certboost._schema.spelling import quote

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z]I[dD]$"
    r"|(?i:^(patient|subject|customer|client|user|person|account|household)"
    r"[\W_]?(id|no\.?|nbr|num|number|key|code)?$)"
)
# Fewer repeats than this, in number or as a share of the rows, move no bound by much.
_MIN_REPEATS, _MIN_SHARE = 10, 0.1
# A column with fewer values is more likely a category than a subject's ID or a measurement.
_MIN_VALUES = 20
_MAX_COLUMNS = 200
# Measured columns often have a few special values, such as 0 or a cap, and those tie by chance.
_FEW = 3


def group_codes(groups: Any, n_rows: int) -> Ints:
    """Each row's group, numbered from 0."""
    try:
        labels = as_labels(_as_names(groups))
    except InputError as error:
        raise InputError(
            "groups must give each row's group, as text, a number or a date, with none missing. "
            "Give a row that belongs to no group a group of its own."
        ) from error
    if len(labels) != n_rows:
        raise InputError(
            f"Found {n_rows:,} rows and {len(labels):,} groups. Give one for each row."
        )
    return distinct_labels(labels)[1]


def _as_names(groups: Any) -> Any:
    """Groups such as dates, periods and UUIDs as numbers or text. Others as they are."""
    is_list = isinstance(groups, list | tuple)
    array = np.array(groups, object) if is_list else np.asarray(cells.unmasked(groups))
    if array.dtype.kind not in "mMO" or not array.ndim or array.size != len(array):
        return groups
    array = array.reshape(-1)
    if array.dtype == object and all(isinstance(group, str | Real) for group in array):
        return groups
    which = Column("groups", cells.from_numpy(array, "groups")).spellings[1]
    return np.where(which < 0, np.nan, which)


def signs_of_dependence(X: Any, y: Any) -> tuple[str, ...]:
    """A warning for an ID that repeats, and one for copied rows. Without `y`, only the first."""
    source = open_rows(X)
    if source is None:
        return ()
    found = (_repeating_id(source), None if y is None else _copied_rows(source, as_labels(y)))
    return tuple(sign for sign in found if sign)


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def _repeating_id(source: Source) -> str | None:
    for j, name in enumerate(source.names or ()):
        if not is_id_name(name):
            continue
        try:
            values, which = source.column(j).distinct()
        except InputError:
            continue
        n_rows = int(np.count_nonzero(which >= 0))
        if len(values) >= _MIN_VALUES and _is_many(n_rows - len(values), n_rows):
            return (
                f"Column {quote(name)} looks like an ID, yet {n_rows:,} rows share {len(values):,} "
                "values. Rows of one subject are not independent, and the bound would then be too "
                "low: pass the column as groups (--group)."
            )
    return None


def _copied_rows(source: Source, labels: Any) -> str | None:
    hashes = row_hashes(source, labels)
    if hashes is None:
        return None
    _, first, copies = np.unique(hashes, return_index=True, return_counts=True)
    n_repeats = len(hashes) - len(first)
    if not _is_many(n_repeats, len(hashes)):
        return None
    if not (
        _too_regular(copies) or _is_many(_measured_repeats(source, first, copies), len(hashes))
    ):
        return None
    return (
        f"{n_repeats:,} of the {len(hashes):,} rows repeat another row, in a way that chance "
        "does not explain. Copies are not independent, and the bound would then be too low: "
        "remove them, or give each row and its copies one group."
    )


def _is_many(n_repeats: int, n_rows: int) -> bool:
    return n_repeats >= max(_MIN_REPEATS, _MIN_SHARE * n_rows)


def _too_regular(copies: Ints) -> bool:
    """Whether too many rows occur exactly k times, as when a table is appended to itself.

    Among independent rows, let f(k) be the expected number of distinct rows that occur k times.
    It is nearly a mixture of Poisson terms, so f(k)² ≤ f(k-1) f(k+1) (k+1)/k by Cauchy-Schwarz.
    """
    f = np.bincount(copies, minlength=copies.max() + 2)
    k = np.arange(2, len(f) - 1)
    # The square root of a count has a standard deviation of about 1/2.
    low, high = np.maximum(np.sqrt(f) - 2, 0), np.sqrt(f) + 2
    return bool(np.any(low[k] ** 2 > high[k - 1] * high[k + 1] * np.sqrt((k + 1) / k)))


def _measured_repeats(source: Source, distinct_rows: Ints, copies: Ints) -> int:
    """The repeats of rows that have rare values in two columns that each tell most rows apart."""
    n_rare = np.zeros(len(distinct_rows), np.intp)
    for hashes in _columns(source, distinct_rows):
        _, which, sharing = np.unique(hashes, return_inverse=True, return_counts=True)
        if len(sharing) >= max(_MIN_VALUES, len(distinct_rows) / 2):
            n_rare += sharing[which] <= _FEW
    # A row that is all zeros, or else has none, holds rare values too: leave the commonest out.
    return int(np.sort(copies[n_rare >= 2] - 1)[:-_FEW].sum())


def _columns(source: Source, rows: Ints) -> Iterator[Any]:
    if is_sparse(source.matrix):
        columns = take_rows(source.matrix, rows).tocsc()
        fullest = np.argsort(np.diff(columns.indptr))[-_MAX_COLUMNS:]
        return (columns[:, [j]].toarray()[:, 0] for j in fullest)
    return (cell_hashes(source.column(j))[rows] for j in range(min(source.shape[1], _MAX_COLUMNS)))
