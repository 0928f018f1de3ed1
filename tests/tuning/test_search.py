"""The search finds what the data were made to need."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.datasets import make_classification, make_hastie_10_2
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit

from certboost import BoostClassifier, BoostClassifierCV, CertboostWarning, InputError


def noisy(n_rows, seed=0, shift=0.0):
    """Rows, labels, and the true chance of class 1."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    chance = expit(1.5 * X[:, 0] - X[:, 1] + shift)
    return X, (rng.random(n_rows) < chance).astype(int), chance


def copies_with_random_labels():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 5)
    return rng.normal(size=(60, 4))[groups], rng.permutation(60)[groups] % 2, groups


def tuned(**settings):
    return BoostClassifierCV(random_state=0, n_jobs=1, **settings)


def test_a_sum_over_features_gets_stumps():
    X, y = make_hastie_10_2(1500, random_state=0)
    assert tuned().fit(X, y).best_params_["max_depth"] == 1


def test_an_interaction_gets_trees():
    X = np.random.default_rng(0).normal(size=(1500, 4))
    y = X[:, 0] * X[:, 1] > 0
    assert tuned().fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.93


def test_a_slanted_boundary_gains_from_the_blend():
    X = np.random.default_rng(0).normal(size=(5400, 4))
    y = (X[:, 0] + X[:, 1]) * (X[:, 2] + X[:, 3] + 1) > 0
    models = tuned(), LGBMClassifier(n_jobs=1, verbose=-1)
    ours, peer = (1 - m.fit(X[:400], y[:400]).score(X[400:], y[400:]) for m in models)
    assert ours < 0.9 * peer


@pytest.mark.parametrize("n_classes", [2, 4])
def test_it_keeps_up_with_lightgbm(n_classes):
    X, y = make_classification(5000, 8, n_informative=5, n_classes=n_classes, random_state=0)
    ours, peer = tuned(), LGBMClassifier(n_jobs=1, verbose=-1)
    losses = [
        log_loss(y[600:], m.fit(X[:600], y[:600]).predict_proba(X[600:])) for m in (ours, peer)
    ]
    assert losses[0] < 1.1 * losses[1]


@pytest.mark.parametrize(("n_rows", "shift"), [(1500, 0.0), (1500, -3.0), (7000, -1.0)])
def test_probabilities_are_nearer_the_truth_than_lightgbms(n_rows, shift):
    X, y, _ = noisy(n_rows, shift=shift)
    fresh, _, truth = noisy(3000, seed=1, shift=shift)
    models = tuned(), LGBMClassifier(n_jobs=1, verbose=-1)
    ours, peer = (model.fit(X, y).predict_proba(fresh)[:, 1] for model in models)
    assert np.abs(ours - truth).mean() < np.abs(peer - truth).mean()
    assert np.polyfit(ours, truth, 1) == pytest.approx([1, 0], abs=0.1)


def test_calibration_tames_a_run_that_overfits():
    X, y, _ = noisy(500)
    fresh, labels, truth = noisy(3000, seed=1)
    calibrated = tuned(algorithms="discrete", max_depths=[5, 6], n_estimators=40, learning_rates=1)
    plain = BoostClassifier(max_depth=6, n_estimators=40)
    ours, raw = (log_loss(labels, m.fit(X, y).predict_proba(fresh)) for m in (calibrated, plain))
    assert ours < 1.3 * log_loss(labels, truth) < raw


@pytest.mark.parametrize("cv", ["auto", 3, GroupKFold(4)])
def test_groups_keep_copies_from_vouching_for_each_other(cv):
    X, y, groups = copies_with_random_labels()
    fresh = np.random.default_rng(1).normal(size=(500, 4))
    honest, fooled = (
        tuned(cv=folds, algorithms="gentle", max_depths=4).fit(X, y, groups=g).predict_proba(fresh)
        for folds, g in [(cv, groups), ("auto", None)]
    )
    assert honest.max(axis=1).mean() < 0.65 < fooled.max(axis=1).mean()


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_a_splitter_that_parts_a_group_is_an_error():
    X, y, groups = copies_with_random_labels()
    with pytest.raises(InputError, match="one group on both sides"):
        tuned(cv=KFold(3, shuffle=True, random_state=0)).fit(X, y, groups=groups)


def test_one_group_trains_untuned_and_says_so():
    X, y, _ = noisy(300)
    with pytest.warns(CertboostWarning, match="neither tuned nor calibrated"):
        assert tuned().fit(X, y, groups=np.zeros(300)).score(X, y) > 0.75


@pytest.mark.parametrize("cv", [TimeSeriesSplit(5), [(range(200), range(200, 300))]])
def test_rows_that_no_fold_trained_on_still_reach_the_model(cv):
    X, y, _ = noisy(300)
    model = tuned(cv=cv, max_depths=1).fit(X, y)
    again = BoostClassifier(**model.best_estimator_.get_params()).fit(X, y)
    correlation = np.corrcoef(model.decision_function(X), again.decision_function(X))[0, 1]
    assert correlation == pytest.approx(1, abs=1e-9)


def test_class_weights_move_the_probabilities_to_the_weighted_problem():
    X, y, _ = noisy(2500, shift=-2.0)
    fresh, _, truth = noisy(3000, seed=1, shift=-2.0 + np.log(5))
    model = tuned(class_weight={0: 1, 1: 5}).fit(X, y)
    assert np.abs(model.predict_proba(fresh)[:, 1] - truth).mean() < 0.07


def test_a_monotone_constraint_holds_against_the_data():
    X, y, _ = noisy(400)
    model = tuned(monotonic_cst=[1, 1, 0, 0]).fit(X, y)
    for feature in 0, 1:
        raised = X + np.eye(4)[feature]
        assert np.all(model.decision_function(raised) >= model.decision_function(X))
    assert model.score(X, y) > 0.68
