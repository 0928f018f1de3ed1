"""Fit the drop-in and scikit-learn's class on the same rows, and compare them."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier, export_text

from certboost.compat import AdaBoostClassifier

NODE_FIELDS = (
    "children_left children_right feature threshold n_node_samples weighted_n_node_samples "
    "impurity value max_depth node_count"
)


def noisy_rows(n_classes=2, n_rows=500):
    """Noisy enough that no two splits tie."""
    return make_classification(
        n_rows, 6, n_informative=4, n_redundant=0, n_classes=n_classes, flip_y=0.2, random_state=0
    )


def fit_both(X, y, weights=None, **params):
    params = {"n_estimators": 25, "random_state": 0, **params}
    classes = AdaBoostClassifier, ensemble.AdaBoostClassifier
    return [cls(**params).fit(X, y, sample_weight=weights) for cls in classes]


def assert_same_model(ours, theirs, X):
    assert len(ours) == len(theirs)
    assert_array_equal(ours.classes_, theirs.classes_, strict=True)
    for name in "estimator_weights_", "estimator_errors_":
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9, strict=True)
    assert_array_equal(ours.predict(X), theirs.predict(X), strict=True)
    for name in "decision_function", "predict_proba", "predict_log_proba":
        expected = np.float64(getattr(theirs, name)(X))
        assert_allclose(getattr(ours, name)(X), expected, atol=1e-9, strict=True)


def assert_same_trees(ours, theirs):
    for mine, expected in zip(ours, theirs, strict=True):
        assert type(mine) is DecisionTreeClassifier
        assert mine.get_params() == expected.get_params()
        assert vars(mine).keys() == vars(expected).keys()
        assert_array_equal(mine.tree_.threshold, expected.tree_.threshold)
        for name in NODE_FIELDS.split():
            assert_allclose(getattr(mine.tree_, name), getattr(expected.tree_, name), atol=1e-9)
        assert export_text(mine) == export_text(expected)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
