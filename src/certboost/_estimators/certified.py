"""Split, train and certify in one step."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from certboost._adapters import own_model, own_parts, read_out
from certboost._adapters.columns import check_order, names_of_table
from certboost._adapters.rankings import Cut
from certboost._base.arrays import Bools, Ints
from certboost._base.checks import check_whole
from certboost._base.errors import InputError, Refused
from certboost._certificate.certificate import Certificate
from certboost._certificate.design import METHODS, Design, fitting_method
from certboost._certificate.terms import Terms
from certboost._certify.recounting import with_named
from certboost._certify.rows import Rows, column_names
from certboost._certify.rules import admit
from certboost._certify.signs import Signs
from certboost._estimators import screening
from certboost._estimators.boost import BoostClassifier
from certboost._estimators.certifying import Certified, fit_certified, without_time
from certboost._model import Model
from certboost._monitoring.drift import Finding, drift_of
from certboost._sampling.split import draw_splits
from certboost._storage.model_file import SavedModel, write_model
from certboost._storage.origin import Origin, basis_of

_FITTED = ("estimator_", "seed_", "_certificate", "_saved", "_held_out", "_cut", "_columns")


def _if_the_estimator_has_it(method: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def check(certified: Any) -> bool:
        inner = getattr(certified, "estimator_", certified.estimator)
        return inner is None or hasattr(inner, method.__name__)

    offered: Callable[[Any, Any], Any] = available_if(check)(method)
    return offered


class CertifiedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A classifier that comes with a valid bound on its error.

    `fit` splits the rows first, fits a clone of `estimator` on one side, counts its errors on the
    other, and never refits. Put preprocessing and searches *inside* `estimator`: whatever is
    fitted or chosen outside it has seen the held-out rows, and voids the certificate.

    Parameters
    ----------
    estimator : unfitted classifier of any library, optional
        The default is `BoostClassifierCV`. Wherever it leaves ``random_state`` unset, it gets
        `seed_`. For a model that is already fitted, use `certify`.
    method : {"holdout", "folds", "margin", "occam"}, default="holdout"
        ``"holdout"``: one plain random split, or the latest rows if `fit` is given ``time``.
        ``"folds"``: the best of three folds, with that choice paid for. ``"margin"`` and
        ``"occam"`` hold nothing out: they train discrete stumps on two classes, and
        bound the error from the training margins or the model's size.
    holdout : float, default=0.3
        The share of rows, or of groups, that ``"holdout"`` seals.
    delta : float, default=0.05
        All the claims hold together, except with this probability over the rows.
    n_attempts : int, default=1
        The number of runs that you plan in advance, to keep the best. They share `delta`.
    per_class : bool, default=False
        Also certify the error within each class, and the precision of each predicted class.
    max_answer_error : float, optional
        Abstain on close calls, so that at most this share of the answers is wrong. See `answers`.
    metrics, pos_label, require, prevalence, max_weight : optional
        More claims, as in `certify`.
    costs : dict of label to float, optional
        What it costs to misclassify a row of that class. Adds the claim "cost". With two classes
        and no target, the training rows also choose the threshold that costs the least.
    min_recall, max_false_positive_rate, min_precision : float, optional
        Targets for two classes. The threshold for predicting `pos_label` is chosen so that they are
        certified, and becomes part of the model. If none can be, `fit` raises `Refused`.
    random_state : int, RandomState or None, default=None
        Draws the split. Trying several and keeping the best must be paid for by `n_attempts`. A
        given seed always seals the same positions, so do not give one for rows that are sorted.

    Attributes
    ----------
    estimator_ : classifier
        The certified model.
    certificate_ : Certificate
        Print it to read it. It raises `Refused` once the model has been changed.
    seed_ : int
        The seed that was used. Pass it as `random_state` to repeat the run.
    threshold_ : float or None
        The least probability (or score, for an estimator with none) at which `pos_label` is
        predicted, if one was chosen. For another library's model it is applied by this object's
        `predict`, and not by that of `estimator_`.
    holdout_indices_ : ndarray
        The positions of the sealed rows.
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from certboost import BoostClassifier, CertifiedClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = CertifiedClassifier(BoostClassifier(), random_state=0).fit(X, y)
    >>> model.certificate_.n, model.certificate_.error_bound < 0.15
    (171, True)
    """

    # Pickles of earlier releases lack these.
    metrics = pos_label = require = costs = prevalence = max_weight = None
    min_recall = max_false_positive_rate = min_precision = None
    _held_out: Ints | None = None
    _cut: Cut | None = None
    _columns: tuple[str, ...] | None = None

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str = "holdout",
        holdout: float = 0.3,
        delta: float = 0.05,
        n_attempts: int = 1,
        per_class: bool = False,
        max_answer_error: float | None = None,
        metrics: Sequence[str] | None = None,
        pos_label: Any = None,
        require: Mapping[str, float] | float | None = None,
        costs: Mapping[Any, float] | None = None,
        prevalence: float | Sequence[float] | None = None,
        max_weight: float | None = None,
        min_recall: float | None = None,
        max_false_positive_rate: float | None = None,
        min_precision: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.holdout = holdout
        self.delta = delta
        self.n_attempts = n_attempts
        self.per_class = per_class
        self.max_answer_error = max_answer_error
        self.metrics = metrics
        self.pos_label = pos_label
        self.require = require
        self.costs = costs
        self.prevalence = prevalence
        self.max_weight = max_weight
        self.min_recall = min_recall
        self.max_false_positive_rate = max_false_positive_rate
        self.min_precision = min_precision
        self.random_state = random_state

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
        """Split, train and certify.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            In any form that `estimator` accepts.
        y : array-like of shape (n_rows,)
        groups : array-like of shape (n_rows,), optional
            Each row's patient, customer or other subject. Groups are kept whole, and each counts
            once.
        by, weights : array-like of shape (n_rows,), optional
            Each row's slice and weight, as in `certify`. Weights act on the claims, never on the
            training. `by` may be the name of a column.
        time : array-like of shape (n_rows,) or a column's name, optional
            Each row's date or number. The latest rows are then held out, and the claims are about
            rows like those. A column that is given by name is no feature.

        Returns
        -------
        self
        """
        return self._fit(X, y, {"groups": groups, "by": by, "weights": weights, "time": time})

    @property
    def certificate_(self) -> Certificate:
        check_is_fitted(self)
        certificate, certified, digests = self._certificate
        if certified is not self.estimator_ or digests != _digests(certified):
            raise _Changed(
                "The model has changed since it was certified, so the certificate no longer "
                "applies. Call fit again, or certify the new model on fresh rows."
            )
        return certificate

    @property
    def threshold_(self) -> float | None:
        check_is_fitted(self)
        if (own := own_model(self.estimator_)) and own.threshold:
            return own.threshold.probability
        return None if self._cut is None else self._cut.threshold

    @property
    def holdout_indices_(self) -> Ints:
        check_is_fitted(self)
        if self._held_out is not None:
            return self._held_out
        design, origin = self._design, self._origin
        if origin is None or design.grouped or design.method not in ("holdout", "folds"):
            raise AttributeError("The model's file does not tell which rows were sealed.")
        splits = draw_splits(design.method, origin.n_rows, None, origin.holdout, origin.seed)
        return splits[self._certificate[0].selected].held_out

    @property
    def _origin(self) -> Origin | None:
        return None if self._saved is None else self._saved.origin

    @property
    def _design(self) -> Design:
        return basis_of(self._certificate[0], self._origin).design

    @property
    def model_(self) -> Model:
        model: Model = self.estimator_.model_
        return model

    @property
    def saved_(self) -> SavedModel:
        certificate = self.certificate_
        if self._saved is None:
            raise _OnlyOurs(
                f"Only certboost's own learners can be saved, exported or explained, and this is "
                f"a {type(self.estimator_).__name__}. Keep it with its own library or with "
                "pickle, and its certificate with certificate_.save."
            )
        return replace(self._saved, model=self.model_, certificate=certificate)

    @property
    def classes_(self) -> Any:
        return self.estimator_.classes_

    @property
    def n_features_in_(self) -> Any:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator_.feature_names_in_

    @property
    def feature_importances_(self) -> Any:
        return self.estimator_.feature_importances_

    def predict(self, X: Any) -> Any:
        """A label for every row, shape (n_rows,). With abstention, see `answers` too."""
        self._check(X)
        if self._cut is not None:
            return self._cut.predict(self.estimator_, X)
        return np.asarray(self.estimator_.predict(X)).reshape(-1)

    @_if_the_estimator_has_it
    def predict_proba(self, X: Any) -> Any:
        """The estimator's probabilities, shape (n_rows, n_classes). They are not certified."""
        self._check(X)
        return self.estimator_.predict_proba(X)

    @_if_the_estimator_has_it
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of `predict_proba`."""
        self._check(X)
        return self.estimator_.predict_log_proba(X)

    @_if_the_estimator_has_it
    def decision_function(self, X: Any) -> Any:
        """The estimator's scores."""
        self._check(X)
        return self.estimator_.decision_function(X)

    def answers(self, X: Any) -> Bools:
        """Which rows the model answers, shape (n_rows,): all, without `max_answer_error`."""
        certificate = self.certificate_
        self._check(X)
        abstains = certificate.max_answer_error is not None
        readout = read_out(own_model(self.estimator_) or self.estimator_, X, with_leads=abstains)
        leads = np.zeros(len(readout.predicted)) if readout.leads is None else readout.leads
        return certificate.answers(leads)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its certificate to one JSON file, which `load` reads."""
        write_model(self.saved_, path)

    def export(
        self,
        path: str | os.PathLike[str],
        to: str,
        table: str = "data",
        keep: Sequence[str] = (),
        **options: Any,
    ) -> None:
        """As `BoostClassifier.export`. With abstention, the export has ``answered`` too."""
        from certboost._export.export import export_model

        export_model(self.saved_, path, to=to, table=table, keep=keep, **options)

    def scorecard(self, X: Any = None, y: Any = None, **options: Any) -> Any:
        """As `BoostClassifier.scorecard`."""
        options = {"pos_label": self.certificate_.pos_label} | options
        return BoostClassifier._from_model(self.saved_.model).scorecard(X, y, **options)

    def contributions(self, X: Any) -> Any:
        """As `BoostClassifier.contributions`."""
        return BoostClassifier._from_model(self.saved_.model).contributions(X)

    def drift(self, X: Any) -> list[Finding]:
        """How the rows `X` plainly differ from the certified ones, as `certboost predict` warns.

        Returns
        -------
        list of findings
            Empty if there are none, which does not show that the certificate applies. Each has a
            ``kind`` (``"unseen"`` levels, ``"missing"`` values or shifted ``"scores"``), a
            ``column``, the ``share`` of these rows, the ``certified_share`` and a ``message``.
        """
        return drift_of(self.saved_, X)

    def verify(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        by: Any = None,
        weights: Any = None,
        time: Any = None,
    ) -> None:
        """Count the certificate again from all the rows given to `fit`; `Refused` if it differs."""
        self.certificate_.verify(self, X, y, groups=groups, by=by, weights=weights, time=time)

    def report(
        self,
        path: str | os.PathLike[str],
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        by: Any = None,
        weights: Any = None,
        time: Any = None,
    ) -> None:
        """Write a self-contained HTML report, from all the rows given to `fit`.

        For certboost's own learners other rows will do, and are then only described.
        """
        from certboost._report import write_certificate_report, write_report

        per_row = {"groups": groups, "by": by, "weights": weights, "time": time}
        if self._saved is None:
            self.verify(X, y, **per_row)
            write_certificate_report(self.certificate_, path, recounted=True)
        else:
            write_report(self.saved_, Rows.of(X, y, **with_named(self._design, X, per_row)), path)

    def __sklearn_is_fitted__(self) -> bool:
        return "estimator_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = screening.tags_of(BoostClassifier() if self.estimator is None else self.estimator)
        if inner is not None:
            tags.input_tags = inner.input_tags
            tags.classifier_tags.multi_class = getattr(inner.classifier_tags, "multi_class", True)
        if (method := METHODS.get(str(self.method))) and method.counts == "training":
            tags.classifier_tags.multi_class = False
        return tags

    def _check(self, X: Any) -> None:
        """An estimator that goes by position would be another function than the certified one."""
        check_is_fitted(self)
        check_order(self.estimator_, X, self._columns)

    def _fit(
        self, X: Any, y: Any, per_row: dict[str, Any], known: Signs | None = None, **origin: Any
    ) -> Self:
        """`known` is what reading a file has shown, and `origin` has fields of the design."""
        terms, design = self._begin(per_row, **origin)
        blank = screening.blank_copy(self.estimator, design.seed or 0)
        rows = Rows.of(X, y, **per_row, known=known or Signs())
        if isinstance(name := per_row.get("time"), str):
            rows = replace(rows, X=without_time(blank, X, name))
        self._columns = names_of_table(rows.X)
        y = y if hasattr(y, "name") and np.ndim(y) == 1 else rows.labels
        return self._hold(fit_certified(blank, rows, y, terms, design), design.seed)

    def _begin(self, per_row: dict[str, Any], **origin: Any) -> tuple[Terms, Design]:
        """Forget any earlier fit, and refuse at once whatever the options rule out."""
        for name in _FITTED:  # A fit that fails must not leave the last one's certificate behind.
            self.__dict__.pop(name, None)
        method = fitting_method(self.method, timed=per_row.get("time") is not None)
        seeding: dict[str, Any] = {
            "seed": draw_seed(self.random_state),
            "seed_from": "chance" if self.random_state is None else "user",
        }
        design = Design(
            method=method,
            holdout=self.holdout,
            grouped=per_row.get("groups") is not None,
            columns=column_names(**per_row),
            **seeding | origin,
        )
        terms = Terms.of(self.get_params(deep=False) | per_row)
        admit(terms, design)
        return terms, design

    def _hold(self, fitted: Certified, seed: int | None) -> Self:
        self.estimator_, self.seed_ = fitted.estimator, seed
        self._certificate = fitted.certificate, fitted.estimator, _digests(fitted.estimator)
        self._saved, self._held_out, self._cut = fitted.saved, fitted.held_out, fitted.cut
        return self


# These are AttributeErrors too, since `dir` and notebooks look at every property.
class _OnlyOurs(InputError, AttributeError):
    pass


class _Changed(Refused, AttributeError):
    pass


def _digests(estimator: Any) -> list[str]:
    """The hash of each of our models inside `estimator`. Other libraries' have none."""
    return [part.digest for _, part in own_parts(estimator)]


def draw_seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return check_whole("random_state", random_state, 0, 2**32 - 1)
    if random_state is not None and not isinstance(random_state, np.random.RandomState):
        raise InputError(
            f"random_state must be an integer, a RandomState or None; got {random_state!r}."
        )
    return int(check_random_state(random_state).randint(2**31))
