"""The scikit-learn faces of training on a cluster."""

import inspect
import os
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from certboost._base.errors import InputError, Refused
from certboost._estimators.boost import BoostClassifier
from certboost._estimators.certified import CertifiedClassifier
from certboost._estimators.certifying import Certified
from certboost._model import Model
from certboost._monitoring.drift import Finding, drift_of
from certboost._storage.model_file import SavedModel
from certboost.dask._checkpoint import Checkpoint
from certboost.dask._collections import is_collection, partitions_of
from certboost.dask._fitting import Job
from certboost.dask._partitions import Part
from certboost.dask._predicting import drift_on_cluster, predict

Path = str | os.PathLike[str]


class _OnCluster:
    """Comes before an estimator of one machine among the bases, and takes all of its parameters."""

    client: Any
    checkpoint: Path | None

    def __init_subclass__(cls, **options: Any) -> None:
        # scikit-learn reads an estimator's parameters from the signature of its constructor.
        if _OnCluster in cls.__bases__:
            own = inspect.signature(cls.__init__)
            inherited = inspect.signature(cls.__bases__[-1]).parameters.values()
            added = own.parameters["client"], own.parameters["checkpoint"]
            signature = own.replace(parameters=[own.parameters["self"], *inherited, *added])
            cls.__init__.__signature__ = signature  # type: ignore[attr-defined]
        super().__init_subclass__(**options)

    def __sklearn_clone__(self) -> Self:
        parameters = self.get_params(deep=False)  # type: ignore[attr-defined]
        client = parameters.pop("client")  # A connection cannot be copied.
        return type(self)(client=client, **clone(parameters, safe=False))  # type: ignore[call-arg]

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "client": None}  # type: ignore[dict-item]

    def to_local(self) -> Any:
        """The fitted estimator of one machine, which needs no Dask."""
        check_is_fitted(self)
        local: Any = object.__new__(self._local_type())
        vars(local).update(
            {k: v for k, v in vars(self).items() if k not in ("client", "checkpoint")}
        )
        if isinstance(getattr(local, "estimator", None), _OnCluster):
            local.estimator = clone(local.estimator_)
        return local

    def predict(self, X: Any) -> Any:
        """Each row's label: lazily for Dask rows, and at once for others."""
        return self._run("predict", X)

    def predict_proba(self, X: Any) -> Any:
        """Each row's probabilities, as `predict` gives labels."""
        return self._run("predict_proba", X)

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of `predict_proba`."""
        return self._run("predict_log_proba", X)

    def decision_function(self, X: Any) -> Any:
        """Each row's scores, as `predict` gives labels."""
        return self._run("decision_function", X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows, or of their weight, that is classified correctly."""
        local = self.to_local()
        if not is_collection(X):
            return float(local.score(X, y, sample_weight))
        partitions = partitions_of(self.client, X, y, sample_weight)
        right, total = sum(
            partitions.map(partial(_weigh_right, local.model_), "Scoring rows"), np.zeros(2)
        )
        return float(right / total)

    def drift(self, X: Any) -> list[Finding]:
        """How the rows plainly differ from the certified ones, judged on all partitions at once."""
        local = self.to_local()
        saved = local.saved_ if isinstance(local, CertifiedClassifier) else SavedModel(local.model_)
        return drift_on_cluster(saved, X, self.client) if is_collection(X) else drift_of(saved, X)

    def _run(self, method: str, X: Any) -> Any:
        local = self.to_local()
        return predict(local, X, method=method) if is_collection(X) else getattr(local, method)(X)

    def _local_type(self) -> type:
        return CertifiedClassifier if isinstance(self, CertifiedClassifier) else BoostClassifier


def _weigh_right(model: Model, part: Part) -> Any:
    if not len(part):
        return np.zeros(2)
    weights = np.ones(len(part)) if part.weights is None else part.weights
    return np.array([weights[model.labels(model.scores(part.X)) == part.y].sum(), weights.sum()])


class DaskBoostClassifier(_OnCluster, BoostClassifier):
    """`certboost.BoostClassifier`, trained on Dask arrays or frames.

    The rows stay on their workers. Training is binned, so ``max_bins="auto"`` means 255, and the
    model is the one that one machine trains with the same cuts. If a worker dies, training goes on
    with the others. `n_iter_no_change`, `eval_set` and `warm_start` are refused.

    Parameters
    ----------
    client : distributed.Client, optional
        The default is the current client.
    checkpoint : str or path, optional
        A file on this machine that keeps the rounds so far. If it exists, `fit` goes on from there;
        the rows and the settings, but for `n_estimators`, must be the same.
    **parameters
        Those of `certboost.BoostClassifier`.

    Examples
    --------
    >>> import dask.array as da
    >>> from distributed import Client
    >>> X = da.arange(1000.0, chunks=250)[:, None]
    >>> with Client(processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None):
    ...     model = DaskBoostClassifier(max_bins=10).fit(X, X[:, 0] >= 300)
    ...     int(model.predict(X).sum().compute())
    700
    """

    def __init__(
        self, *, client: Any = None, checkpoint: Path | None = None, **parameters: Any
    ) -> None:
        super().__init__(**parameters)
        self.client, self.checkpoint = client, checkpoint

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, eval_set: Any = None) -> Self:
        """Train on a Dask array or frame. `y` and `sample_weight` are partitioned as `X` is."""
        if eval_set is not None:
            raise InputError("eval_set is not supported on a cluster. Choose n_estimators instead.")
        job = Job(self, None if self.checkpoint is None else Checkpoint(self.checkpoint))
        self.model_ = job.fit(partitions_of(self.client, X, y, sample_weight))
        return self


class DaskCertifiedClassifier(_OnCluster, CertifiedClassifier):
    """`certboost.CertifiedClassifier`, for Dask arrays or frames.

    It seals the same rows as one machine would with this seed, before it learns anything from the
    others. Only ``method="holdout"`` is supported, with no groups, slices, weights, AUC or
    choice of a threshold.

    Parameters
    ----------
    estimator : BoostClassifier or DaskBoostClassifier, optional
        The settings to train with. Nothing is tuned: the default is ``BoostClassifier()``.
    client, checkpoint
        As in `DaskBoostClassifier`. Without a `random_state`, the checkpoint supplies the seed.
    **parameters
        Those of `certboost.CertifiedClassifier`.

    Examples
    --------
    >>> import dask.array as da
    >>> from distributed import Client
    >>> X = da.arange(1000.0, chunks=250)[:, None]
    >>> with Client(processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None):
    ...     model = DaskCertifiedClassifier(random_state=0).fit(X, X[:, 0] >= 300)
    >>> model.certificate_.n, model.certificate_.error_bound < 0.05
    (300, True)
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        client: Any = None,
        checkpoint: Path | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(estimator, **parameters)
        self.client, self.checkpoint = client, checkpoint

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        by: Any = None,
        weights: Any = None,
        time: Any = None,
    ) -> Self:
        """Seal, train and certify. `y` is partitioned as `X` is. The other options are refused."""
        per_row = {"groups": groups, "by": by, "weights": weights, "time": time}
        terms, design = self._begin(per_row, in_parts=True)
        learner = BoostClassifier() if self.estimator is None else self.estimator
        if not isinstance(learner, BoostClassifier):
            raise Refused(
                f"A cluster trains a BoostClassifier with fixed settings, and this is a "
                f"{type(learner).__name__}. Tune on other rows; or train it yourself, and pass it "
                "with fresh rows to certboost.dask.certify."
            )
        client, path = (
            getattr(learner, name, None) if getattr(self, name) is None else getattr(self, name)
            for name in ("client", "checkpoint")
        )
        checkpoint = None if path is None else Checkpoint(path)
        if self.random_state is None and checkpoint and checkpoint.seed is not None:
            design = replace(design, seed=checkpoint.seed)
        saved = Job(learner, checkpoint).fit_certified(
            partitions_of(client, X, y), lambda _: terms, design
        )
        assert saved.certificate is not None
        estimator = BoostClassifier._from_model(saved.model)
        return self._hold(Certified(estimator, saved.certificate, saved), design.seed)

    def answers(self, X: Any) -> Any:
        """Which rows the model answers, as `predict` gives labels."""
        return self._run("answers", X)
