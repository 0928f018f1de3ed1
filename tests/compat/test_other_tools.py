"""Tools that know scikit-learn's AdaBoost by its type."""

import pickle

import eli5
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import skl2onnx
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier as Tree

from certboost import compat
from tests.compat.comparing import assert_same_model, assert_same_trees, fit_both, noisy_rows

both_growers = pytest.mark.parametrize("estimator", [None, Tree(max_depth=2)], ids=str)


def test_the_whole_import_line_can_be_swapped():
    assert compat.AdaBoostRegressor is ensemble.AdaBoostRegressor
    assert issubclass(compat.AdaBoostClassifier, ensemble.AdaBoostClassifier)


@both_growers
def test_to_sklearn_gives_a_plain_and_separate_copy(estimator):
    X, y = noisy_rows(3)
    X = pd.DataFrame(X, columns=list("abcdef"))
    ours, theirs = fit_both(X, y, estimator=estimator, n_estimators=5)
    plain = ours.to_sklearn()
    assert type(plain) is ensemble.AdaBoostClassifier
    assert vars(plain).keys() == vars(theirs).keys()
    assert b"certboost" not in pickle.dumps(plain)
    assert_same_model(plain, theirs, X)
    assert_same_trees(plain, theirs)
    plain.estimator_weights_[:] = 1
    assert_same_model(ours, theirs, X)
    with pytest.raises(NotFittedError):
        compat.AdaBoostClassifier().to_sklearn()


@both_growers
def test_eli5_explains_it(estimator):
    ours, theirs = (
        eli5.format_as_dataframe(eli5.explain_weights(model))
        for model in fit_both(*noisy_rows(), estimator=estimator, n_estimators=8)
    )
    pd.testing.assert_frame_equal(ours, theirs)


@both_growers
@pytest.mark.parametrize("n_classes", [2, 3])
def test_skl2onnx_converts_the_plain_copy(estimator, n_classes):
    X, y = noisy_rows(n_classes)
    X = X.astype(np.float32)
    model = compat.AdaBoostClassifier(estimator, n_estimators=5).fit(X, y)
    graph = skl2onnx.to_onnx(model.to_sklearn(), X[:1], options={"zipmap": False})
    labels, chances = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"X": X})
    assert_array_equal(labels, model.predict(X))
    assert_allclose(chances, model.predict_proba(X), atol=1e-5)


def test_a_search_over_depths_scores_the_same():
    X, y = noisy_rows(n_rows=900)
    ours, theirs = (
        GridSearchCV(
            cls(Tree(min_samples_leaf=20), n_estimators=6),
            {"estimator__max_depth": [1, 2, 3]},
            cv=2,
        ).fit(X, y, sample_weight=np.random.default_rng(0).random(900))
        for cls in (compat.AdaBoostClassifier, ensemble.AdaBoostClassifier)
    )
    assert_array_equal(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
