"""Predictions that stay on the cluster."""

import copy
import operator
import uuid
from functools import reduce
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed

from certboost._adapters import check_model, own_model
from certboost._base.checks import check_choice
from certboost._base.errors import InputError
from certboost._monitoring.drift import Finding, find_drift, score_and_profile
from certboost._storage.model_file import SavedModel
from certboost.dask._collections import in_whole_rows, is_array, pieces_of

_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function", "answers")


def predict(model: Any, X: Any, *, method: str = "predict") -> da.Array:
    """Run a fitted classifier on each partition of `X`, lazily.

    Parameters
    ----------
    model : fitted classifier
        Of any library, if it has ``classes_``: for example what `certboost.load` returns.
    X : Dask array or frame of shape (n_rows, n_features)
    method : {"predict", "predict_proba", "predict_log_proba", "decision_function", "answers"}

    Returns
    -------
    Dask array of shape (n_rows,) or (n_rows, n_classes)
        With a chunk for each partition, in their order.

    Examples
    --------
    >>> import dask.array as da
    >>> from certboost import BoostClassifier
    >>> model = BoostClassifier().fit([[1], [2], [3], [4]], ["no", "no", "yes", "yes"])
    >>> predict(model, da.from_array([[0.0], [5.0]], chunks=1)).compute().tolist()
    ['no', 'yes']
    """
    check_choice("method", method, _METHODS)
    model, X = for_workers(model), in_whole_rows(X)
    if not hasattr(model, method) or not hasattr(model, "classes_"):
        raise InputError(f"{type(model).__name__} must have classes_ and a {method} method.")
    classes = np.asarray(model.classes_)
    dtype: Any = {"predict": classes.dtype, "answers": bool}.get(method, np.float64)
    by_class = "proba" in method or (method == "decision_function" and len(classes) > 2)
    nothing = np.empty((0, len(classes)) if by_class else 0, dtype)
    shared = delayed(model, f"certboost-model-{uuid.uuid4().hex}", traverse=False)
    lengths = X.chunks[0] if is_array(X) else [np.nan] * X.npartitions
    chunks = [
        da.from_delayed(
            delayed(_run)(shared, method, piece, nothing),
            (length, *nothing.shape[1:]),
            meta=nothing,
        )
        for piece, length in zip(pieces_of(X), lengths, strict=True)
    ]
    joined: da.Array = da.concatenate(chunks)
    return joined


def drift_on_cluster(saved: SavedModel, X: Any, client: Any) -> list[Finding]:
    shared = delayed(saved, f"certboost-model-{uuid.uuid4().hex}", traverse=False)
    jobs = [delayed(score_and_profile)(shared, piece) for piece in pieces_of(in_whole_rows(X))]
    profile = delayed(reduce)(operator.add, jobs)
    return find_drift(saved, profile.compute(scheduler=client))


def for_workers(model: Any) -> Any:
    """A fitted model as a worker runs it: on local rows, and if it is ours, on one thread."""
    check_model(model)
    model = model.to_local() if hasattr(model, "to_local") else model
    if own_model(model) and hasattr(model, "n_jobs"):
        model = copy.copy(model)
        model.n_jobs = 1
    return model


def _run(model: Any, method: str, rows: Any, nothing: Any) -> Any:
    if not len(rows):
        return nothing
    result = np.asarray(getattr(model, method)(rows), nothing.dtype)
    return result.reshape(len(rows), *nothing.shape[1:])
