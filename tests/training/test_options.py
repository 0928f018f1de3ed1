"""Each parameter of BoostClassifier does what it says."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from certboost import BoostClassifier, InputError, Refused, certify, load
from certboost._model.ensemble import EVERY_NUMBER
from certboost._training import table
from certboost._training.fit import train
from certboost._training.settings import Settings
from certboost._training.table import Bins

RULES = ["discrete", "real", "gentle", "logit", "arc-gv"]


def rows(n=400, n_classes=2, p=6, seed=0):
    return make_classification(
        n, p, n_informative=4, n_classes=n_classes, flip_y=0.15, random_state=seed
    )


def messy(n_classes=2):
    X, y = rows(600, n_classes, 40)
    rng = np.random.default_rng(0)
    X[:, 1] = np.argsort(np.argsort(X[:, 1] + y)) // 60
    X[rng.random(X.shape) < 0.05] = np.nan
    return X, y


@pytest.mark.parametrize("zeros", [0, 0.8])
@pytest.mark.parametrize(
    ("algorithm", "depth", "n_classes"),
    [("discrete", 1, 2), ("real", 1, 2), ("discrete", 1, 3), ("discrete", 4, 2), ("logit", 3, 3)],
)
def test_threads_do_not_change_a_digit(algorithm, depth, n_classes, zeros, eager_threads):
    X, y = messy(n_classes)
    if zeros:
        X = np.tile(X, 5) * (np.random.default_rng(1).random((len(X), 200)) > zeros)
    model = BoostClassifier(
        algorithm=algorithm, max_depth=depth, n_estimators=25, categorical_features=[1]
    )
    one, *others = (model.set_params(n_jobs=n).fit(X, y).decision_function(X) for n in (1, 2, 3))
    for scores in others:
        np.testing.assert_array_equal(scores, one)


def test_the_size_of_a_batch_of_nodes_does_not_change_a_digit():
    """Constant columns change nothing but a histogram's size, and so how many fit in a batch."""
    X, y = messy()
    model = BoostClassifier(max_depth=5, n_estimators=5)
    expected = model.fit(X, y).model_.ensemble
    cuts = [*Bins.learn(X, np.zeros(40, int), 255).by_column, np.arange(60000.0)]
    wider = np.c_[X, np.zeros(len(X))]
    found, _ = train(wider, y, 2, np.zeros(41, int), Settings(n_rounds=5, max_depth=5), cuts=cuts)
    for name in "feature", "threshold", "left", "value":
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("algorithm", ["discrete", "gentle"])
def test_step_functions_equal_the_trees_on_and_off_thresholds(algorithm, n_classes):
    X, y = messy(n_classes)
    model = BoostClassifier(algorithm=algorithm, categorical_features=[1], n_estimators=80).fit(
        X, y
    )
    for row, threshold in enumerate(model.model_.ensemble.threshold):
        X[row % len(X), 2:] = threshold
    *_, last = model.staged_decision_function(X)
    np.testing.assert_array_equal(model.decision_function(X), last)


@pytest.mark.parametrize(("depth", "leaves"), [(8, None), (None, 7)])
def test_one_gini_tree_is_scikit_learns(depth, leaves):
    X, y = rows(250, 3)
    weights = np.random.default_rng(0).lognormal(size=len(y))
    size = {"max_depth": depth, "max_leaf_nodes": leaves, "min_samples_leaf": 3}
    size["min_weight_fraction_leaf"] = 0.04 if leaves else 0.0
    ours = BoostClassifier(criterion="gini", n_estimators=1, **size).fit(X, y, weights)
    theirs = DecisionTreeClassifier(random_state=0, **size).fit(X, y, weights)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


def test_leaves_keep_their_limits_and_their_cover():
    X, y = messy()
    limits = {"max_depth": 8, "max_leaf_nodes": 9, "min_samples_leaf": 20}
    model = BoostClassifier(algorithm="real", n_estimators=10, **limits).fit(X, y)
    ensemble = model.model_.ensemble
    leaves, sizes = np.unique(ensemble.leaves(X), return_counts=True)
    assert np.diff(ensemble.tree_start).max() == 2 * 9 - 1
    assert sizes.min() >= 20
    np.testing.assert_allclose(ensemble.cover[leaves], sizes / len(y))


@pytest.mark.parametrize("sample", [100, 10**6])
def test_max_bins_limits_the_thresholds(sample, monkeypatch):
    monkeypatch.setattr(table, "_SAMPLE", sample)
    X, y = rows()
    model = BoostClassifier(max_bins=4, n_estimators=100).fit(X, y)
    ensemble = model.model_.ensemble
    for feature in ensemble.used_features:
        assert len(set(ensemble.threshold[ensemble.feature == feature])) <= 3
    loss = np.exp((1 - 2 * y) * model.decision_function(X)).mean()
    assert model.history_[-1]["loss"] == pytest.approx(loss)


def test_enough_bins_are_exact():
    X, y = rows()
    exact, binned = (BoostClassifier(max_bins=bins).fit(X, y) for bins in ("auto", 400))
    np.testing.assert_allclose(binned.decision_function(X), exact.decision_function(X), atol=1e-9)


def test_given_cuts_are_the_only_thresholds():
    X, y = messy()
    cuts = [np.array([-1.0, 0.0, 0.5])] * X.shape[1]
    ensemble, history = train(X, y, 2, np.zeros(X.shape[1], int), Settings(), cuts=cuts)
    assert set(ensemble.threshold[ensemble.feature >= 0]) <= {-1.0, 0.0, 0.5, EVERY_NUMBER}
    loss = np.exp((1 - 2 * y) * ensemble.scores(X)[:, 0]).mean()
    assert history.log_losses[-1] == pytest.approx(np.log(loss))


@pytest.mark.parametrize("depth", [1, 4])
@pytest.mark.parametrize("algorithm", RULES)
def test_monotone_constraints_hold(algorithm, depth):
    X, y = rows()
    grid = np.repeat(X[:30, None], 50, axis=1)

    def rises(model, feature):
        varied = grid.copy()
        varied[:, :, feature] = np.linspace(-4, 4, 50)
        return np.diff(model.decision_function(varied.reshape(-1, 6)).reshape(30, 50))

    free = BoostClassifier(algorithm=algorithm, max_depth=depth, n_estimators=60).fit(X, y)
    assert min(rises(free, feature).min() for feature in (0, 2)) < 0
    held = free.set_params(monotonic_cst={0: 1, "x1": -1, 2: 1}).fit(X, y)
    assert min(rises(held, 0).min(), rises(held, 2).min(), -rises(held, 1).max()) >= 0
    assert held.score(X, y) > 0.7
    assert held.fit(X, X[:, 0] > 0).score(X, X[:, 0] > 0) > 0.98


@pytest.mark.parametrize("algorithm", RULES)
def test_whole_weights_are_repeated_rows_and_class_weights_multiply_them(algorithm):
    X, y = rows(80)
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    repeats = weights * np.where(y, 3, 1)
    model = BoostClassifier(algorithm=algorithm, n_estimators=20)
    expected = model.fit(X.repeat(repeats, 0), y.repeat(repeats)).decision_function(X)
    found = model.set_params(class_weight={1: 3}).fit(X, y, weights).decision_function(X)
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_balanced_classes_weigh_the_same():
    X, y = np.array([[0]] * 9 + [[1]] * 3), [0] * 8 + [1, 0, 1, 1]
    model = BoostClassifier(class_weight="balanced").fit(X, y)
    expected = [(1 / 3) / (1 / 3 + 8 / 9), (2 / 3) / (2 / 3 + 1 / 9)]
    np.testing.assert_allclose(model.predict_proba([[0], [1]])[:, 1], expected)


@pytest.mark.parametrize(
    ("algorithm", "depth", "n_classes"),
    [
        *((rule, 1, 2) for rule in RULES),
        ("discrete", 2, 3),
        ("real", 2, 2),
        ("gentle", 1, 3),
        ("logit", 2, 3),
    ],
)
def test_a_warm_start_continues_the_same_run(algorithm, depth, n_classes, tmp_path):
    X, y = rows(n_classes=n_classes)
    weights = np.random.default_rng(0).lognormal(size=len(y))
    model = BoostClassifier(
        algorithm=algorithm, max_depth=depth, n_estimators=20, learning_rate=0.5
    )
    expected, losses = (
        model.fit(X, y, weights).decision_function(X),
        model.model_.history.log_losses,
    )
    model.set_params(n_estimators=8).fit(X, y, weights).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json").set_params(warm_start=True, n_estimators=20)
    np.testing.assert_allclose(model.fit(X, y, weights).decision_function(X), expected, atol=1e-8)
    np.testing.assert_allclose(model.model_.history.log_losses, losses)
    with pytest.raises(InputError, match="20 rounds already"):
        model.set_params(n_estimators=10).fit(X, y)


def test_a_warm_start_remembers_all_its_rows():
    X, y = rows(900)
    model = BoostClassifier(warm_start=True)
    for n_rounds, part in enumerate([slice(200), slice(400), slice(400), slice(400, 600)], 1):
        model.set_params(n_estimators=n_rounds).fit(X[part], y[part])
    for part in slice(200), slice(400, 600):
        with pytest.raises(Refused):
            certify(model, X[part], y[part])
    assert certify(model, X[600:], y[600:]).n == 300


def test_early_stopping_keeps_the_best_round_and_generalises_better():
    X, y = rows(3000)
    model = BoostClassifier(algorithm="gentle", max_depth=3, learning_rate=0.3, n_estimators=300)
    overfitted = model.fit(X[:600], y[:600]).predict_proba(X[600:])[:, 1]
    model.set_params(n_iter_no_change=10, random_state=0).fit(X[:600], y[:600])
    stopped = model.predict_proba(X[600:])[:, 1]
    assert 0 < model.n_estimators_ == len(model.estimator_errors_) < 100
    assert "validation" in model.stop_reason_
    assert np.mean((stopped - y[600:]) ** 2) < np.mean((overfitted - y[600:]) ** 2)


@pytest.mark.parametrize("depth", [1, 3])
def test_a_sparse_table_too_large_to_be_dense(depth):
    rng, n, width = np.random.default_rng(0), 20_000, 500_000
    y = rng.integers(2, size=n)
    columns = np.c_[np.where(y, width - 1, 7), rng.integers(8, width - 1, n)]
    X = sparse.csr_array((np.ones(2 * n), columns.ravel(), 2 * np.arange(n + 1)), (n, width))
    model = BoostClassifier(max_depth=depth).fit(X, y)
    assert model.feature_importances_[7] == 1
    assert model.score(X, y) == 1


def test_thousands_of_levels_are_split_as_a_set():
    codes = np.random.default_rng(0).permutation(6000) % 3000
    frame, y = pd.DataFrame({"code": pd.Categorical(codes)}), codes % 7 < 3
    model = BoostClassifier().fit(frame, y)
    assert model.n_estimators_ == 1
    assert model.score(frame, y) == 1


@pytest.mark.parametrize(
    ("options", "n_classes", "message"),
    [
        ({"algorithm": "SAMME"}, 2, "one of 'discrete'"),
        ({"algorithm": "arc-gv"}, 3, "two classes"),
        ({"algorithm": "logit", "criterion": "gini"}, 2, "criterion='loss'"),
        ({"max_leaf_nodes": 8}, 2, "Raise max_depth"),
        ({"monotonic_cst": {0: 1}}, 3, "two classes"),
        ({"monotonic_cst": {"age": 1}}, 2, "not a feature"),
        ({"monotonic_cst": [1, 0]}, 2, "each of the 6"),
        ({"monotonic_cst": {0: 1}, "categorical_features": [0]}, 2, "no order"),
        ({"class_weight": {"yes": 2}}, 2, "classes are"),
        ({"n_estimators": 10**7}, 2, "1 to 1,000,000"),
        ({"max_depth": 2.5}, 2, "whole number"),
        ({"max_bins": 1}, 2, "max_bins"),
        ({"subsample": 0}, 2, "subsample is 0. Use a share"),
        ({"max_features": "sqrt"}, 2, "max_features is 'sqrt'. Use a share"),
        ({"max_features": 3}, 2, "max_features is 3. Use a share"),
        ({"splitter": "extra"}, 2, "one of 'best', 'random'"),
        ({"algorithm": "lp", "subsample": 0.5}, 2, "cannot honour subsample"),
        ({"n_jobs": 0}, 2, "n_jobs"),
        ({"n_iter_no_change": 5, "validation_fraction": 1}, 2, "between 0 and 1"),
    ],
)
def test_a_senseless_setting_says_why(options, n_classes, message):
    X, y = rows(60, n_classes)
    with pytest.raises(InputError, match=message):
        BoostClassifier(**options).fit(X.round(), y)


def test_settings_come_back_from_a_file(tmp_path):
    options = {
        "class_weight": {0: 1, 1: 2.5},
        "monotonic_cst": [1, 0, 0, 0, 0, 0],
        "max_depth": None,
    }
    model = BoostClassifier(n_estimators=np.int64(3), **options).fit(*rows(60))
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").get_params() == model.get_params()


def test_verbose_reports_to_standard_error(capsys):
    BoostClassifier(verbose=True, n_estimators=20).fit(*rows(60))
    printed = capsys.readouterr()
    assert not printed.out
    assert "Training: 20 of 20" in printed.err


@pytest.mark.parametrize("zeros", [0.1, 0.5, 0.9])
def test_dense_and_sparse_rows_get_the_same_bins(zeros):
    X, y = rows(3000)
    X[np.abs(X) < np.quantile(np.abs(X), zeros)] = 0
    model = BoostClassifier(algorithm="gentle", max_depth=3, n_estimators=10, max_bins=50)
    expected = model.fit(X, y).decision_function(X)
    np.testing.assert_array_equal(model.fit(sparse.csr_array(X), y).decision_function(X), expected)


@pytest.mark.parametrize(("present", "absent"), [("1.1", "1.10"), ("Aa", "AA")])
def test_a_class_that_these_rows_lack_does_not_lend_its_weight_to_a_like_one(present, absent):
    X = np.random.default_rng(0).normal(size=(60, 2))
    y = np.where(X.sum(axis=1) > 0, present, "other")
    weights = {present: 2, "other": 1}
    expected, found = (
        BoostClassifier(n_estimators=3, class_weight=each).fit(X, y).decision_function(X)
        for each in (weights, weights | {absent: 50})
    )
    np.testing.assert_array_equal(found, expected)
