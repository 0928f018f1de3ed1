"""Split, train and certify in one step."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from certboost._adapters import own_model, own_parts, read_out
from certboost._base.arrays import Bools, Ints
from certboost._base.checks import check_choice, check_share, check_whole
from certboost._base.errors import InputError, Refused
from certboost._certificate.certificate import Certificate
from certboost._certificate.held_out import Terms
from certboost._certify.sealed import fit_sealed
from certboost._certify.verify import LabelledRows, find_mismatches, labels_for, record
from certboost._estimators import screening
from certboost._estimators.boost import BoostClassifier
from certboost._model import Model
from certboost._model.sketch import sketch_rows
from certboost._monitoring.drift import Finding, drift_of
from certboost._sampling.independence import warn_of_dependence
from certboost._sampling.split import draw_splits, number_groups
from certboost._schema import learn_schema, take_rows
from certboost._storage.model_file import SavedModel, write_model
from certboost._training.votes import self_certified

_METHODS = ("holdout", "folds", *self_certified.METHODS)
FITTED = ("estimator_", "seed_", "_certificate", "_saved")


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
        ``"holdout"``: one plain random split. ``"folds"``: the best of three folds, with that
        choice paid for. ``"margin"`` and ``"occam"`` hold nothing out: they train discrete stumps
        on two classes, and bound the error from the training margins or the model's size.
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
    random_state : int, RandomState or None, default=None
        Draws the split. Trying several and keeping the best must be paid for by `n_attempts`.

    Attributes
    ----------
    estimator_ : classifier
        The certified model.
    certificate_ : Certificate
        Print it to read it. It raises `Refused` once the model has been changed.
    seed_ : int
        The seed that was used. Pass it as `random_state` to repeat the run.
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
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.holdout = holdout
        self.delta = delta
        self.n_attempts = n_attempts
        self.per_class = per_class
        self.max_answer_error = max_answer_error
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Split, train and certify.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            In any form that `estimator` accepts.
        y : array-like of shape (n_rows,)
        groups : array-like of shape (n_rows,), optional
            Each row's patient, customer or other subject. Groups are kept whole, and each counts
            once.

        Returns
        -------
        self
        """
        for name in FITTED:  # A fit that fails must not leave the last one's certificate behind.
            self.__dict__.pop(name, None)
        terms, seed = self._terms(groups), draw_seed(self.random_state)
        blank = screening.blank_copy(self.estimator, seed)
        labels = labels_for(X, y)
        # A series brings the target's name to the model.
        y = y if hasattr(y, "name") and np.ndim(y) == 1 else labels
        if self.method in self_certified.METHODS:
            estimator, certificate = self._fit_stumps(blank, X, y, seed)
        else:
            estimator, certificate = self._fit_sealed(blank, X, y, groups, terms, seed)
        if groups is None:
            notes = certificate.notes + warn_of_dependence(X, labels)
            certificate = replace(certificate, notes=notes)
        saved = self._record(estimator, certificate, X, labels, groups, seed)
        return self._hold(estimator, certificate, saved, seed)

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
    def model_(self) -> Model:
        model: Model = self.estimator_.model_
        return model

    @property
    def saved_(self) -> SavedModel:
        certificate = self.certificate_
        if self._saved is None:
            raise _OnlyOurs(
                f"Only certboost's own learners can be saved, exported, verified, explained or "
                f"reported on, and this is a {type(self.estimator_).__name__}. Keep it with its "
                "own library or with pickle, and its certificate with certificate_.to_dict()."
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
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict(X)).reshape(-1)

    @_if_the_estimator_has_it
    def predict_proba(self, X: Any) -> Any:
        """The estimator's probabilities, shape (n_rows, n_classes). They are not certified."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @_if_the_estimator_has_it
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of `predict_proba`."""
        check_is_fitted(self)
        return self.estimator_.predict_log_proba(X)

    @_if_the_estimator_has_it
    def decision_function(self, X: Any) -> Any:
        """The estimator's scores."""
        check_is_fitted(self)
        return self.estimator_.decision_function(X)

    def answers(self, X: Any) -> Bools:
        """Which rows the model answers, shape (n_rows,): all, without `max_answer_error`."""
        certificate = self.certificate_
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

    def verify(self, X: Any, y: Any, groups: Any = None) -> None:
        """Count the certificate again from all the rows given to `fit`; `Refused` if it differs."""
        saved = self.saved_
        if mismatches := find_mismatches(saved, LabelledRows.of(saved.model, X, y, groups)):
            raise Refused(" ".join(["These rows do not give the certificate.", *mismatches]))

    def report(self, path: str | os.PathLike[str], X: Any, y: Any, groups: Any = None) -> None:
        """Write a self-contained HTML report, from all the rows given to `fit` or from others."""
        from certboost._report import write_report

        write_report(self.saved_, X, y, path, groups=groups)

    def __sklearn_is_fitted__(self) -> bool:
        return "estimator_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = screening.tags_of(BoostClassifier() if self.estimator is None else self.estimator)
        if inner is not None:
            tags.input_tags = inner.input_tags
            tags.classifier_tags.multi_class = getattr(inner.classifier_tags, "multi_class", True)
        tags.classifier_tags.multi_class &= self.method not in self_certified.METHODS
        return tags

    def _terms(self, groups: Any) -> Terms:
        check_choice("method", self.method, _METHODS)
        check_share("holdout", self.holdout)
        terms = Terms(
            delta=self.delta,
            n_attempts=self.n_attempts,
            per_class=self.per_class,
            max_answer_error=self.max_answer_error,
        )
        asked = {"groups": groups is not None, "per_class": terms.per_class}
        asked["max_answer_error"] = terms.max_answer_error is not None
        if self.method in self_certified.METHODS and any(asked.values()):
            raise Refused(
                f"The {self.method} bound covers the overall error of independent rows only, so it "
                f"cannot take {' or '.join(filter(asked.get, asked))}. Use the holdout method."
            )
        return terms

    def _fit_stumps(self, blank: Any, X: Any, y: Any, seed: int) -> tuple[Any, Certificate]:
        model, certificate = self_certified.fit_self_certified(
            X,
            y,
            method=self.method,
            delta=self.delta,
            n_attempts=self.n_attempts,
            seed=seed,
            **screening.stump_settings(blank, self.method),
        )
        return BoostClassifier._from_model(model), certificate

    def _fit_sealed(
        self, blank: Any, X: Any, y: Any, groups: Any, terms: Terms, seed: int
    ) -> tuple[Any, Certificate]:
        labels = labels_for(X, y)
        codes = number_groups(groups, len(labels))
        splits = draw_splits(self.method, len(labels), codes, self.holdout, seed)

        def train(rows: Ints) -> Any:
            told = codes is not None and screening.takes_groups(blank)
            options = {"groups": np.take(codes, rows)} if told and codes is not None else {}
            estimator = clone(blank)
            estimator.fit(take_rows(X, rows), take_rows(y, rows), **options)
            return estimator

        try:
            return fit_sealed(train, X, labels, codes, splits, terms, seed)
        except InputError:
            if screening.is_ours(blank):
                # If a cell is at fault, name its row in the user's table, not in one side of it.
                learn_schema(X, y, categorical=blank.categorical_features).encode(X)
            raise

    def _record(
        self, estimator: Any, certificate: Certificate, X: Any, labels: Any, groups: Any, seed: int
    ) -> SavedModel | None:
        model = own_model(estimator)
        if model is None:
            return None
        rows = LabelledRows.of(model, X, labels, groups)
        if self.method == "folds" and model.sketch is not None:
            # The winner was picked on its own fold, so no row is fresh to it.
            model = estimator.model_ = replace(model, sketch=sketch_rows(rows.encoded, rows.y))
        name = getattr(groups, "name", None)
        return record(
            model,
            certificate,
            rows,
            seed=seed,
            holdout=float(self.holdout),
            per_class=bool(self.per_class),
            group=name if isinstance(name, str) and name else None,
        )

    def _hold(
        self, estimator: Any, certificate: Certificate, saved: SavedModel | None, seed: int | None
    ) -> Self:
        self.estimator_, self.seed_ = estimator, seed
        self._certificate, self._saved = (certificate, estimator, _digests(estimator)), saved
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
