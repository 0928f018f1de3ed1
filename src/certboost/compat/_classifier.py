"""The estimator: scikit-learn's interface, its input rules and its scale for scores."""

from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from sklearn import ensemble
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_array, check_random_state
from sklearn.utils._param_validation import HasMethods, Hidden, Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_is_fitted,
    has_fit_parameter,
    validate_data,
)

from certboost._base.arrays import Floats, Matrix
from certboost._base.errors import InputError
from certboost._model.margins import predicted_classes
from certboost._schema.cells import unmasked
from certboost.compat import _samme
from certboost.compat._cart import boost_trees
from certboost.compat._engine import Vote, boost_stumps
from certboost.compat._routes import is_default_stump, reason_to_be_slow, tell_slow

# What a row may hold is for the voters to say.
_ANY_ROWS: dict[str, Any] = {"accept_sparse": ["csr", "csc"], "allow_nd": True, "dtype": None}
# How some versions of scikit-learn spell "not given", as in the result of their `get_params`.
_UNSET = Hidden(StrOptions({"deprecated"}))
_FLOATS = (np.float64, np.float32)
_LARGEST_SQUARE = float(np.finfo(np.float32).max) ** 2


class AdaBoostClassifier(ensemble.AdaBoostClassifier):
    """A drop-in for `sklearn.ensemble.AdaBoostClassifier`, with its interface and its numbers.

    Trees grow in certboost's core. The model differs from scikit-learn's only where splits tie.

    Parameters
    ----------
    estimator : classifier or None
        What to boost; its `fit` must take `sample_weight`. None is
        ``DecisionTreeClassifier(max_depth=1)``. What the core cannot grow runs at
        scikit-learn's speed, with a warning that says why.
    n_estimators : int
        The most rounds to run.
    learning_rate : float
        Multiplies each round's weight. Above 0.
    random_state : None, int or RandomState
        Seeds each round's estimator. The core's trees do not depend on it.
    algorithm : {"SAMME", "SAMME.R"}
        ``"SAMME.R"`` adds up the estimators' log-probabilities, as in scikit-learn 1.5.
    base_estimator : classifier or None
        The older name of `estimator`.

    Attributes
    ----------
    estimator_ : classifier
        The unfitted estimator that each round starts from.
    estimators_ : list of classifiers
        One for each round that was kept. Ours become `DecisionTreeClassifier`s on first use.
    estimator_weights_, estimator_errors_ : ndarray of shape (n_estimators,)
        Each round's weight (2β for two classes) and error, padded with 0 and 1 after an early stop.
    classes_ : ndarray of shape (n_classes_,)
    n_classes_, n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns were named.
    feature_importances_ : ndarray of shape (n_features_in_,)

    Examples
    --------
    >>> from certboost.compat import AdaBoostClassifier
    >>> X, y = [[1], [2], [3], [4], [5]], ["no", "no", "yes", "no", "yes"]
    >>> model = AdaBoostClassifier(n_estimators=3).fit(X, y)
    >>> model.estimator_weights_.round(3).tolist()
    [1.386, 1.946, 1.299]
    >>> float(model.estimators_[0].tree_.threshold[0])
    2.5
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "estimator": [None, HasMethods(["fit", "predict"])],
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state"],
        "algorithm": [StrOptions({"SAMME", "SAMME.R"}), _UNSET],
        "base_estimator": [None, HasMethods(["fit", "predict"]), _UNSET],
    }
    estimator_params = ()
    # scikit-learn's class opts out of metadata routing, and this one does not.
    get_metadata_routing = BaseEstimator.get_metadata_routing

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        random_state: Any = None,
        algorithm: str = "SAMME",
        base_estimator: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.random_state = random_state
        self.algorithm = algorithm
        self.base_estimator = base_estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on an array, a sparse matrix or a frame of numbers, none of them missing."""
        self._validate_params()
        X, y = validate_data(self, unmasked(X), unmasked(y), **_ANY_ROWS)
        given = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        template, random = self._template(), check_random_state(self.random_state)
        rate, is_real = float(self.learning_rate), self.algorithm == "SAMME.R"
        plan = _samme.Plan(given / given.sum(), int(self.n_estimators), rate, is_real, random)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if reason := reason_to_be_slow(template, rate, len(classes)):
            tell_slow(reason)
            self.estimators_, weights, errors = _samme.boost_any(template, X, y, plan)
            self._vote, self.classes_ = None, self.estimators_[0].classes_
        else:
            rows = self._as_float32(X), classes, labels
            vote = boost_stumps(*rows, plan) if is_default_stump(template) and not is_real else None
            vote = vote or boost_trees(template, *rows, plan)
            self.__dict__.pop("estimators_", None)
            self._vote, self.classes_, weights, errors = vote, classes, vote.weights, vote.errors
        self.estimator_, self._is_real, self.n_classes_ = template, is_real, len(self.classes_)
        n_unused = self.n_estimators - len(weights)
        self.estimator_weights_ = np.append(weights, np.zeros(n_unused))
        self.estimator_errors_ = np.append(errors, np.ones(n_unused))
        return self

    def _template(self) -> Any:
        older = None if isinstance(self.base_estimator, str) else self.base_estimator
        if self.estimator is not None and older is not None:
            raise InputError("Both estimator and base_estimator are set. Set only estimator.")
        template = older if self.estimator is None else self.estimator
        if template is None:
            return DecisionTreeClassifier(max_depth=1)
        name = type(template).__name__
        if self.algorithm == "SAMME.R" and not hasattr(template, "predict_proba"):
            raise TypeError(
                f"algorithm='SAMME.R' needs class probabilities, and this {name} has no "
                "predict_proba method. Use another estimator, or algorithm='SAMME'."
            )
        if not has_fit_parameter(template, "sample_weight"):
            raise InputError(
                f"{name} doesn't support sample_weight, and boosting works by weighing the rows. "
                "Use an estimator whose fit takes it."
            )
        return template

    @cached_property
    def estimators_(self) -> list[Any]:
        """The fitted estimator of each round that was kept."""
        check_is_fitted(self)
        assert self._vote
        return list(self._vote.trees)

    @property
    def base_estimator_(self) -> Any:
        """The older name of `estimator_`."""
        return self.estimator_

    def to_sklearn(self) -> Any:
        """A fitted copy of scikit-learn's own class, for tools that go by the exact type."""
        check_is_fitted(self)
        if self._is_real:
            raise InputError(
                "scikit-learn dropped SAMME.R in 1.6, and would score these trees by another rule. "
                "Fit with algorithm='SAMME'."
            )
        plain = ensemble.AdaBoostClassifier(
            self.estimator_,
            n_estimators=self.n_estimators,
            learning_rate=self.learning_rate,
            random_state=self.random_state,
        )
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        vars(plain).update(fitted, estimators_=self.estimators_)
        return deepcopy(plain)

    def decision_function(self, X: Any) -> Floats:
        """The normalised vote: shape (n,) for two classes, else (n, n_classes)."""
        if vote := self._unedited_vote():
            return self._decision(*vote.final_tally(self._engine_rows(X)))
        ((scores, _),) = deque(self._tally(X), maxlen=1)
        return self._decision(scores, self.estimator_weights_.sum())

    def predict(self, X: Any) -> Any:
        """The class with the largest vote. A tie goes to the first."""
        return self._labels(self.decision_function(X))

    def predict_proba(self, X: Any) -> Floats:
        """scikit-learn's probabilities, which for two-class SAMME never leave [0.119, 0.881]."""
        return self._probabilities(self.decision_function(X))

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """Yield `decision_function` after each round."""
        for scores, cast in self._tally(X):
            yield self._decision(scores, cast)

    def staged_predict(self, X: Any) -> Iterator[Any]:
        """Yield `predict` after each round."""
        yield from map(self._labels, self.staged_decision_function(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Yield `predict_proba` after each round."""
        yield from map(self._probabilities, self.staged_decision_function(X))

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """Yield the accuracy after each round."""
        for labels in self.staged_predict(X):
            yield accuracy_score(y, labels, sample_weight=sample_weight)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Released pickles lack two parameters, and call the vote by another name."""
        state = {"algorithm": "SAMME", "base_estimator": None, **state}
        if "_stumps" in state:
            state |= {"_vote": state.pop("_stumps"), "_is_real": False}
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimator_weights_")

    def _unedited_vote(self) -> Vote | None:
        """People prune a model by editing `estimators_` and the weights. Those then decide."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        vote = self._vote
        if not vote or ("estimators_" in vars(self) and tuple(self.estimators_) != vote.trees):
            return None
        return vote if _unpadded(self.estimator_weights_) == _unpadded(vote.weights) else None

    def _tally(self, X: Any) -> Iterator[tuple[Floats, float]]:
        if vote := self._unedited_vote():
            return vote.tally(self._engine_rows(X))
        X = validate_data(self, unmasked(X), reset=False, **_ANY_ROWS)
        return _samme.tally(
            self.estimators_, self.estimator_weights_, self.classes_, X, self._is_real
        )

    def _as_float32(self, X: Any) -> Any:
        with np.errstate(over="ignore"):
            return check_array(
                X, accept_sparse=["csr", "csc"], dtype=np.float32, estimator=self, input_name="X"
            )

    def _engine_rows(self, X: Any) -> Matrix:
        if not self._is_plain(X):
            X = validate_data(self, unmasked(X), reset=False, ensure_all_finite=False, **_ANY_ROWS)
        if sparse.issparse(X):
            return sparse.csr_array(self._as_float32(X), dtype=np.float64)
        is_ready = X.dtype in _FLOATS and X.ndim == 2
        # One pass shows that every value is finite in float32, and then the rows need no cast.
        if is_ready and float(np.einsum("ij,ij->", X, X)) < _LARGEST_SQUARE:
            return X
        return self._as_float32(X)

    def _is_plain(self, X: Any) -> bool:
        """Whether scikit-learn's checks, which cost many times a row's vote, would say nothing."""
        is_floats = type(X) is np.ndarray and X.dtype in _FLOATS and X.size > 0
        is_named = "feature_names_in_" in vars(self)
        return is_floats and X.shape[1:] == (self.n_features_in_,) and not is_named

    def _decision(self, scores: Floats, cast: float) -> Floats:
        if self.n_classes_ == 1:
            return np.zeros_like(scores)
        if self.n_classes_ == 2:
            return scores[:, 0] / (cast / 2)
        won = scores / cast
        lost = won.sum(axis=1, keepdims=True) - won
        return np.asarray(won - lost / (self.n_classes_ - 1))

    def _labels(self, decision: Floats) -> Any:
        return self.classes_[predicted_classes(decision.reshape(len(decision), -1))]

    def _probabilities(self, decision: Floats) -> Floats:
        if self.n_classes_ == 2:
            return np.asarray(expit(np.column_stack([-decision, decision])))
        return np.asarray(softmax(decision / max(self.n_classes_ - 1, 1), axis=1))


def _unpadded(weights: Floats) -> bytes:
    return np.asarray(weights, np.float64).tobytes().rstrip(b"\0")
