"""Every expected value here comes from scikit-learn's AdaBoostClassifier on the same rows."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from certboost import CertifiedClassifier, certify
from certboost.compat import AdaBoostClassifier
from tests.compat.comparing import assert_same_model, assert_same_trees, fit_both, noisy_rows

pytestmark = pytest.mark.filterwarnings("ignore:divide by zero", "ignore:.*fits no faster")


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("rate", [0.1, 1, 1.6])
@pytest.mark.parametrize("weighted", [False, True])
def test_stumps_are_scikit_learns(n_classes, rate, weighted):
    X, y = noisy_rows(n_classes)
    weights = np.random.default_rng(0).integers(4, size=len(y)) if weighted else None
    ours, theirs = fit_both(X, np.array(list("dcba"))[y], weights, learning_rate=rate)
    assert_same_model(ours, theirs, X + 0.01)
    assert_same_trees(ours, theirs)


@pytest.mark.parametrize("estimator", [None, GaussianNB()])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_every_stage_agrees(estimator, n_classes):
    X, y = noisy_rows(n_classes)
    ours, theirs = fit_both(X, y, estimator=estimator, n_estimators=8)
    for name in "staged_decision_function", "staged_predict_proba", "staged_predict":
        assert_allclose(list(getattr(ours, name)(X)), list(getattr(theirs, name)(X)), atol=1e-9)
    assert list(ours.staged_score(X, y, y + 1)) == list(theirs.staged_score(X, y, y + 1))


@pytest.mark.parametrize(
    "params",
    [
        {"estimator": DecisionTreeClassifier(max_depth=5, max_features=2)},
        {"estimator": DecisionTreeClassifier(max_depth=1, splitter="random")},
        {"estimator": DecisionTreeClassifier(max_depth=3, ccp_alpha=0.01)},
        {"estimator": DecisionTreeClassifier()},
        {"estimator": RandomForestClassifier(3, max_depth=2), "n_estimators": 5},
        {"estimator": LogisticRegression(), "n_estimators": 5},
        {"learning_rate": 2},
        {"learning_rate": 5.0},
    ],
    ids=str,
)
def test_the_general_loop_agrees_to_the_last_bit(params):
    X, y = noisy_rows(3, 200)
    ours, theirs = fit_both(X, y, **params)
    assert_array_equal(ours.estimator_weights_, theirs.estimator_weights_)
    assert_same_model(ours, theirs, X + 0.01)


@pytest.mark.parametrize("estimator", [None, DecisionTreeClassifier(max_depth=1, random_state=3)])
def test_stumps_run_on_the_engine_and_become_trees_on_first_use(estimator, monkeypatch):
    monkeypatch.setattr(DecisionTreeClassifier, "predict", lambda *_: pytest.fail("a tree ran"))
    X, y = noisy_rows()
    model = AdaBoostClassifier(estimator).fit(X, y)
    model.predict(X)
    assert "estimators_" not in vars(model)
    assert model.estimators_ is model.estimators_
    assert len(model.set_params(n_estimators=3).fit(X, y).estimators_) == 3


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize(("scale", "shift"), [(1e-5, 0), (2e-5, 1), (2e-5, -2), (300, 1.7e9)])
def test_values_are_cast_to_float32_and_tie_within_its_window(container, scale, shift):
    X, y = noisy_rows()
    weights = np.arange(len(y)) % 5
    X = container(np.where(np.abs(X) < 0.02, 0, X) * scale + shift)
    ours, theirs = fit_both(X, y, weights)
    assert_same_model(ours, theirs, X)
    assert_same_trees(ours, theirs)


def test_rows_beside_a_threshold_go_where_their_float32_goes():
    X, y = noisy_rows()
    ours, theirs = fit_both(X[:, :1], y)
    near = np.float32([tree.tree_.threshold[0] for tree in theirs])[:, None]
    halves = near + np.spacing(near).astype(np.float64) * np.arange(-4, 5) / 2
    probes = np.reshape([np.nextafter(halves, -9), halves, np.nextafter(halves, 9)], (-1, 1))
    assert_same_model(ours, theirs, probes)


@pytest.mark.parametrize(
    ("X", "y", "weights"),
    [
        pytest.param([[1], [2], [3], [4]], [0, 0, 1, 1], None, id="a perfect stump"),
        pytest.param([[1], [2], [3], [4]], [7, 7, 7, 7], None, id="one class"),
        pytest.param([[1], [2], [3], [4]], [0, 1, 0, 1], [1, 0, 2, 0], id="one weighted class"),
        pytest.param([[1], [2], [3], [4]], [0, 1, 2, 2], [1, 0, 2, 1], id="a weightless class"),
        pytest.param([[1], [1], [1], [1]], [0, 1, 1, 1], None, id="no split"),
        pytest.param([[1], [2], [3], [4]], [0, 1, 0, 1], [1, 1e-30, 2, 4], id="the weights' floor"),
    ],
)
def test_corner_cases(X, y, weights):
    ours, theirs = fit_both(X, y, weights, n_estimators=3, learning_rate=0.5)
    assert_same_model(ours, theirs, X)
    assert_same_trees(ours, theirs)


def test_weights_that_swing_up_from_the_floor_agree():
    X, y = load_breast_cancer(return_X_y=True)
    ours, theirs = fit_both(X[::2], y[::2], n_estimators=100, learning_rate=1.7)
    assert_same_model(ours, theirs, X)


def test_overflowing_weights_stop_at_the_same_round():
    X, y = noisy_rows()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ours, theirs = fit_both(X, y, learning_rate=1000)
    assert sum("reached infinite values" in str(each.message) for each in caught) == 2
    assert_same_model(ours, theirs, X)


@pytest.mark.parametrize("cls", [AdaBoostClassifier, ensemble.AdaBoostClassifier])
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "worse than random"),
        ([[1.7e9], [1.7e9 + 1]], [0, 1], "worse than random"),
        ([[1e-9], [2e-9]], [0, 1], "worse than random"),
        ([[1], [1e39]], [0, 1], "too large for dtype"),
        ([[1], [np.nan]], [0, 1], "contains NaN"),
        ([["a"], ["b"]], [0, 1], "could not convert"),
        ([[1], [2]], [0.5, 1.5], "Unknown label type"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow encountered")
def test_the_same_rows_are_refused(cls, X, y, message):
    with pytest.raises(ValueError, match=message):
        cls().fit(X, y)


def test_masked_cells_are_missing():
    X, y = [[1], [2], [3]], [0, 1, 2]
    with pytest.raises(ValueError, match="y contains NaN"):
        AdaBoostClassifier().fit(X, np.ma.masked_equal(y, 2))
    with pytest.raises(ValueError, match="X contains NaN"):
        AdaBoostClassifier().fit(X, y).predict(np.ma.masked_equal(X, 2))


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, int, ">f8"])
def test_rows_of_any_type_and_order_are_scored_alike(dtype):
    X, y = noisy_rows()
    rows = np.asfortranarray(X, dtype)[::-3]
    assert_same_model(*fit_both(X, y, n_estimators=5), rows)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e39])
def test_predict_refuses_what_float32_cannot_hold(value):
    X, y = noisy_rows()
    model = AdaBoostClassifier().fit(X, y)
    X[3, 2] = value
    with pytest.raises(ValueError, match="Input X contains"):
        model.predict(X)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names_and_order(frame):
    X, y = noisy_rows()
    X = frame(dict(zip("abcdef", X.T, strict=True)))
    ours, theirs = fit_both(X, y == 1)
    assert_array_equal(ours.feature_names_in_, theirs.feature_names_in_)
    assert_same_model(ours, theirs, X)
    with pytest.raises(ValueError, match="same order"):
        ours.predict(X[list("bacdef")])


def test_a_run_that_converges_stops_sooner_with_the_same_scores():
    X, y = np.repeat([[0], [1]], 10, axis=0), [1] * 4 + [0] * 6 + [1] * 7 + [0] * 3
    ours, theirs = fit_both(X, y)
    assert len(ours) <= len(theirs)
    assert (ours.estimator_errors_[len(ours) :] == 1).all()
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-7)


def test_a_model_can_be_pruned_by_hand():
    X, y = noisy_rows(3)
    ours, theirs = fit_both(X, y)
    for model in ours, theirs:
        model.estimator_weights_[1] = 0
    assert_same_model(ours, theirs, X)
    ours, theirs = fit_both(X, y)
    for model in ours, theirs:
        del model.estimators_[5:]
    assert_same_model(ours, theirs, X)


def test_a_pickle_has_its_trees_and_no_rows():
    X, y = noisy_rows(n_rows=5000)
    ours, theirs = fit_both(X, y, n_estimators=5)
    stored = pickle.dumps(ours)
    from_fewer_rows = pickle.dumps(AdaBoostClassifier(n_estimators=5).fit(X[:200], y[:200]))
    assert len(stored) == pytest.approx(len(from_fewer_rows), abs=50)
    assert_same_trees(pickle.loads(stored), theirs)


def test_a_search_in_other_processes_scores_the_same():
    X, y = noisy_rows()
    grid = {"adaboostclassifier__learning_rate": [0.3, 1.0]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), cls(n_estimators=9)), grid, cv=2, n_jobs=jobs)
        .fit(X, y)
        .cv_results_["mean_test_score"]
        for cls, jobs in [(AdaBoostClassifier, 2), (ensemble.AdaBoostClassifier, 1)]
    )
    assert_array_equal(ours, theirs)


def test_it_gets_the_same_certificate():
    X, y = noisy_rows(n_rows=1000)
    ours, theirs = (
        certify(model, X[500:], y[500:], margin_thresholds=[0.1, 0.2])
        for model in fit_both(X[:500], y[:500])
    )
    assert ours.claims == theirs.claims
    X, y = load_breast_cancer(return_X_y=True)
    ours, theirs = (
        CertifiedClassifier(cls(n_estimators=5), random_state=0).fit(X, y).certificate_
        for cls in (AdaBoostClassifier, ensemble.AdaBoostClassifier)
    )
    assert ours.error_bound == theirs.error_bound
