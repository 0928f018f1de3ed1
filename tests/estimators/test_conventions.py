"""BoostClassifier behaves as scikit-learn expects, also in threads and in other processes."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from certboost import BoostClassifier

X, y = load_breast_cancer(return_X_y=True)


@parametrize_with_checks(
    [BoostClassifier(), BoostClassifier(algorithm="logit", max_depth=2, n_estimators=10)],
    expected_failed_checks=lambda model: {
        f"check_sample_weight_equivalence_on_{kind}_data": "Bins count rows, not weights."
        for kind in ("dense", "sparse")
        if model.max_depth > 1
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


def scores(_=None):
    return BoostClassifier(n_estimators=30, n_jobs=2).fit(X, y).decision_function(X)


def test_a_parallel_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), BoostClassifier())
    search = GridSearchCV(pipeline, {"boostclassifier__n_estimators": [1, 50]}, cv=2, n_jobs=2)
    assert search.fit(X, y).best_params_ == {"boostclassifier__n_estimators": 50}


def test_fits_in_several_threads_do_not_disturb_each_other(eager_threads):
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(scores, range(4))), [scores()] * 4)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_child_can_fit_after_its_parent(eager_threads):
    expected = scores()
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(scores()), daemon=True)
    child.start()
    np.testing.assert_array_equal(results.get(timeout=120), expected)
    child.join()
