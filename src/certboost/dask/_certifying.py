"""Certify fitted models of any library on partitions of fresh rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from certboost._certificate.certificate import Certificate
from certboost._certify.given import Given
from certboost._certify.models import FittedModel, model_candidates, reference_model
from certboost.dask._collections import partitions_of
from certboost.dask._predicting import for_workers
from certboost.dask._source import OnCluster

_OTHER_OPTIONS = {"groups", "max_answer_error", "metrics", "pos_label", "require", "by", "against"}
_OTHER_OPTIONS |= {"costs", "prevalence", "weights", "max_weight", "anytime"}


def certify(
    models: Any,
    X: Any,
    y: Any,
    *,
    delta: float = 0.05,
    rows: Literal["held-out", "training", "unknown"] = "held-out",
    n_candidates: int | None = None,
    margin_thresholds: Sequence[float] | None = None,
    per_class: bool = False,
    client: Any = None,
    **options: Any,
) -> Certificate:
    """`certboost.certify`, for rows in a Dask array or frame. It gives the same certificate.

    Each worker runs the models on its partitions, and only counts come back.

    Parameters
    ----------
    models : fitted classifier, or a list or dict of them
        Of any library that the workers can import. Each needs ``classes_``.
    X : Dask array or frame of shape (n_rows, n_features)
        Rows that played no part in building any of the models.
    y : Dask array or series, partitioned as `X` is
    delta, rows, n_candidates, margin_thresholds, per_class
        As in `certboost.certify`.
    client : distributed.Client, optional
        The default is the current client.
    **options
        The others of `certboost.certify`. `groups`, `by`, `weights`, `max_answer_error`, the metric
        "auc" and ``margin_thresholds="all"`` are refused.

    Returns
    -------
    Certificate

    Examples
    --------
    >>> import dask.array as da
    >>> from distributed import Client
    >>> from sklearn.dummy import DummyClassifier
    >>> model = DummyClassifier().fit([[0], [0], [0]], [False, False, True])
    >>> X = da.arange(100, chunks=25)[:, None]
    >>> with Client(processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None):
    ...     certificate = certify(model, X, X[:, 0] < 8)
    >>> certificate.n_errors, round(certificate.error_bound, 4)
    (8, 0.1397)
    """
    if unknown := options.keys() - _OTHER_OPTIONS:
        raise TypeError(f"certify() got an unexpected keyword argument {min(unknown)!r}")
    given = Given.of(locals() | options, in_parts=True)
    source = OnCluster(partitions_of(client, X, y), X._meta)
    return certify_parts(given, models, source)


def certify_parts(given: Given, models: Any, source: OnCluster) -> Certificate:
    reference = reference_model(given.options.get("against"))
    candidates = list(map(_on_workers, model_candidates(models)))
    return given.certify(candidates, source, reference and _on_workers(reference))


def _on_workers(candidate: FittedModel) -> FittedModel:
    return replace(candidate, model=for_workers(candidate.model))
