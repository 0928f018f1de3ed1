"""Dask arrays and frames, checked and cut into matching partitions."""

from typing import Any

import numpy as np
from dask.delayed import delayed

from certboost._base.errors import InputError
from certboost._schema import as_labels, count_rows
from certboost._schema.cells import is_instance, unmasked
from certboost.dask._cluster import Cluster
from certboost.dask._partitions import Part, Partitions


def is_array(values: Any) -> bool:
    return is_instance(values, "dask.array", "Array")


def is_collection(values: Any) -> bool:
    frames = ("DataFrame", "Series")
    return is_array(values) or any(is_instance(values, "dask.dataframe", name) for name in frames)


def in_whole_rows(X: Any) -> Any:
    """X, with every column in each partition."""
    _check_collection("X", X)
    if X.ndim != 2:
        raise InputError(f"X has {X.ndim} dimensions. Pass a table of rows and columns.")
    if is_array(X) and not isinstance(X._meta, np.ndarray):
        raise InputError(
            f"X's chunks are of type {type(X._meta).__name__}, and a cluster takes dense NumPy "
            "chunks only. Convert them, or train on one machine, which takes sparse rows."
        )
    return X.rechunk({1: -1}) if is_array(X) else X


def partitions_of(client: Any, X: Any, y: Any, weights: Any = None) -> Partitions:
    X = in_whole_rows(X)
    tables, labels = pieces_of(X), _matching("y", y, X)
    given = [None] * len(tables) if weights is None else _matching("sample_weight", weights, X)
    pieces = [delayed(_assemble)(*piece) for piece in zip(tables, labels, given, strict=True)]
    names = [f"Partition {at}" for at in range(len(pieces))]
    target = None if is_array(y) else getattr(y, "name", None)
    return Partitions(Cluster(client), pieces, names, target if isinstance(target, str) else None)


def _check_collection(name: str, values: Any) -> None:
    if not is_collection(values):
        raise InputError(
            f"{name} is of type {type(values).__name__}, not a Dask array or frame. Convert it "
            "with dask.array.from_array or dask.dataframe.from_pandas; or, as rows that fit on "
            "one machine are faster there, use certboost without Dask."
        )


def pieces_of(values: Any) -> list[Any]:
    # The optimiser merges a narrow frame's partitions, so that y would no longer match X.
    pieces = values.to_delayed(optimize_graph=False)
    return list(pieces.ravel() if is_array(values) else pieces)


def _matching(name: str, values: Any, X: Any) -> list[Any]:
    _check_collection(name, values)
    if values.ndim != 1:
        raise InputError(f"{name} has {values.ndim} dimensions. Pass one value for each row.")
    if is_array(X) and is_array(values) and not np.isnan(X.shape[0] + values.shape[0]):
        if X.shape[0] != values.shape[0]:
            raise InputError(
                f"X has {X.shape[0]:,} rows and {name} {values.shape[0]:,}. Pass one for each row."
            )
        values = values.rechunk(X.chunks[:1])
    if values.npartitions != X.npartitions:
        raise InputError(
            f"X has {X.npartitions:,} partitions and {name} {values.npartitions:,}. Partition them "
            "alike, for example by taking both from one frame."
        )
    return pieces_of(values)


def _assemble(X: Any, y: Any, weights: Any) -> Part | InputError:
    """A fault is returned, for the pass that knows the partition's name to raise."""
    try:
        for name, values in ("y", y), ("sample_weight", weights):
            if values is not None:
                _check_aligned(name, values, X)
        return Part(X, as_labels(y), None if weights is None else _checked_weights(weights))
    except InputError as error:
        return error


def _check_aligned(name: str, values: Any, X: Any) -> None:
    if count_rows(values) != count_rows(X):
        raise InputError(
            f"X has {count_rows(X):,} rows and {name} {count_rows(values):,}. Partition them alike."
        )
    if hasattr(X, "iloc") and hasattr(values, "iloc") and not X.index.equals(values.index):
        raise InputError(f"X and {name} have different indexes. Take both from one frame.")


def _checked_weights(given: Any) -> Any:
    weights = np.asarray(unmasked(given))
    if weights.dtype.kind not in "biuf" or not np.all(np.isfinite(weights) & (weights >= 0)):
        raise InputError(
            "sample_weight must hold numbers that are finite, not negative and not masked."
        )
    return weights.astype(np.float64)
