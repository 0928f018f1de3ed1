"""The estimator: scikit-learn's interface, its input rules and its scale for scores."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.metrics import accuracy_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_array, check_random_state
from sklearn.utils._param_validation import HasMethods, Interval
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
from certboost.compat import _samme
from certboost.compat._engine import Stumps, boost_stumps, is_default_stump

# What a row may hold is for the voters to say.
_ANY_ROWS: dict[str, Any] = {"accept_sparse": ["csr", "csc"], "allow_nd": True, "dtype": None}
_LARGEST_SQUARE = float(np.finfo(np.float32).max) ** 2


class AdaBoostClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A drop-in for `sklearn.ensemble.AdaBoostClassifier`, with its interface and its numbers.

    Stumps run on certboost's engine. The model differs from scikit-learn's only where splits tie.

    Parameters
    ----------
    estimator : classifier or None
        What to boost; its `fit` must take `sample_weight`. None is
        ``DecisionTreeClassifier(max_depth=1)``. Any other runs at scikit-learn's speed.
    n_estimators : int
        The most rounds to run.
    learning_rate : float
        Multiplies each round's weight. Above 0.
    random_state : None, int or RandomState
        Seeds each round's estimator. The engine's stumps do not depend on it.

    Attributes
    ----------
    estimator_ : classifier
        The unfitted estimator that each round starts from.
    estimators_ : list of classifiers
        One for each round that was kept. Stumps become `DecisionTreeClassifier`s on first use.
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
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on an array, a sparse matrix or a frame of numbers, none of them missing."""
        self._validate_params()
        X, y = validate_data(self, X, y, **_ANY_ROWS)
        given = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        template = DecisionTreeClassifier(max_depth=1) if self.estimator is None else self.estimator
        if not has_fit_parameter(template, "sample_weight"):
            raise InputError(
                f"{type(template).__name__} doesn't support sample_weight, and boosting works by "
                "weighing the rows. Use an estimator whose fit takes it."
            )
        random = check_random_state(self.random_state)
        plan = given / given.sum(), int(self.n_estimators), float(self.learning_rate), random
        stumps, voters = None, []
        if is_default_stump(template):
            check_classification_targets(y)
            stumps = boost_stumps(self._as_float32(X), y, *plan)
        if stumps:
            weights, errors = stumps.weights, stumps.errors
        else:
            rounds = list(_samme.boost(template, X, y, *plan))
            voters = [each.voter for each in rounds]
            weights, errors = np.reshape([(r.weight, r.error) for r in rounds], (-1, 2)).T
        if not len(weights):
            raise InputError(
                "The first estimator is worse than random, or no better, so there is nothing to "
                "boost. If the features act only together, use a deeper tree as the estimator."
            )
        self.__dict__.pop("estimators_", None)
        if not stumps:
            self.estimators_ = voters
        self._stumps, self.estimator_ = stumps, template
        self.classes_ = stumps.classes if stumps else voters[0].classes_
        self.n_classes_ = len(self.classes_)
        n_unused = self.n_estimators - len(weights)
        self.estimator_weights_ = np.append(weights, np.zeros(n_unused))
        self.estimator_errors_ = np.append(errors, np.ones(n_unused))
        return self

    @cached_property
    def estimators_(self) -> list[Any]:
        """The fitted estimator of each round that was kept."""
        check_is_fitted(self)
        assert self._stumps
        return list(self._stumps.trees)

    @property
    def feature_importances_(self) -> Floats:
        """The estimators' own importances, averaged with the rounds' weights."""
        rounds = zip(self.estimators_, self.estimator_weights_, strict=False)
        weighed = sum(weight * voter.feature_importances_ for voter, weight in rounds)
        return np.asarray(weighed / self.estimator_weights_.sum())

    def decision_function(self, X: Any) -> Floats:
        """The normalised vote: shape (n,) and within ±2 for two classes, else (n, n_classes)."""
        if stumps := self._unedited_stumps():
            return self._decision(*stumps.final_tally(self._engine_rows(X)))
        ((scores, _),) = deque(self._tally(X), maxlen=1)
        return self._decision(scores, self.estimator_weights_.sum())

    def predict(self, X: Any) -> Any:
        """The class with the largest vote. A tie goes to the first."""
        return self._labels(self.decision_function(X))

    def predict_proba(self, X: Any) -> Floats:
        """scikit-learn's probabilities, which for two classes never leave [0.119, 0.881]."""
        return self._probabilities(self.decision_function(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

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

    def __len__(self) -> int:
        return len(self.estimators_)

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimator_weights_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _unedited_stumps(self) -> Stumps | None:
        """People prune a model by editing `estimators_` and the weights. Those then decide."""
        check_is_fitted(self)
        stumps = self._stumps
        if not stumps or ("estimators_" in vars(self) and tuple(self.estimators_) != stumps.trees):
            return None
        weights, padding = np.split(self.estimator_weights_, [len(stumps.weights)])
        return stumps if np.array_equal(weights, stumps.weights) and not padding.any() else None

    def _tally(self, X: Any) -> Iterator[tuple[Floats, float]]:
        if stumps := self._unedited_stumps():
            return stumps.tally(self._engine_rows(X))
        X = validate_data(self, X, reset=False, **_ANY_ROWS)
        return _samme.tally(self.estimators_, self.estimator_weights_, self.classes_, X)

    def _as_float32(self, X: Any) -> Any:
        with np.errstate(over="ignore"):
            return check_array(
                X, accept_sparse=True, dtype=np.float32, estimator=self, input_name="X"
            )

    def _engine_rows(self, X: Any) -> Matrix:
        X = validate_data(self, X, reset=False, ensure_all_finite=False, **_ANY_ROWS)
        if sparse.issparse(X):
            return sparse.csr_array(self._as_float32(X), dtype=np.float64)
        is_ready = X.dtype == np.float64 and X.ndim == 2
        # One pass shows that every value is finite in float32, and then the rows need no cast.
        if not (is_ready and np.einsum("ij,ij->", X, X) < _LARGEST_SQUARE):
            X = self._as_float32(X)
        return np.ascontiguousarray(X, np.float64)

    def _decision(self, scores: Floats, cast: float) -> Floats:
        if self.n_classes_ == 1:
            return np.zeros_like(scores)
        if self.n_classes_ == 2:
            return 2 * scores[:, 0] / cast
        won = scores / cast
        lost = won.sum(axis=1, keepdims=True) - won
        return np.asarray(won - lost / (self.n_classes_ - 1))

    def _labels(self, decision: Floats) -> Any:
        return self.classes_[predicted_classes(decision.reshape(len(decision), -1))]

    def _probabilities(self, decision: Floats) -> Floats:
        if self.n_classes_ == 2:
            return np.asarray(expit(np.column_stack([-decision, decision])))
        return np.asarray(softmax(decision / max(self.n_classes_ - 1, 1), axis=1))
