import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from certboost import BoostClassifier
from certboost._tuning.blending import add_up, choose_shares
from certboost._tuning.calibration import Calibration, calibrate


def fit_on_levels(n_classes, seed=0, **settings):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=200), "kind": np.resize(list("abcde"), 200)})
    y = rng.integers(n_classes, size=200)
    model = BoostClassifier(max_depth=3, **settings).fit(X, y).model_
    return model, model.schema.encode(X)


def test_two_classes_match_weighted_logistic_regression():
    rng = np.random.default_rng(0)
    scores = 3 * rng.normal(size=(20_000, 1))
    y = (rng.random(20_000) < expit(0.6 * scores[:, 0] - 1)).astype(int)
    weights = np.where(y, 1.5, 0.75)
    found = calibrate(scores, y, weights, prior=np.array([-0.5]))
    peer = LogisticRegression(C=1e9).fit(2 * scores, y, sample_weight=weights)
    assert found.scale == pytest.approx(peer.coef_[0, 0], abs=0.002)
    assert 2 * found.bias == pytest.approx(peer.intercept_, abs=0.002)


def test_many_classes_recover_the_temperature_and_shift_that_made_the_labels():
    rng = np.random.default_rng(0)
    scores, prior = 4 * rng.normal(size=(30_000, 4)), np.array([0.6, 0.0, -0.2, -0.4])
    chances = softmax(2 * (0.2 * scores + 0.5 * prior), axis=1)
    y = (chances.cumsum(axis=1) < rng.random((30_000, 1))).sum(axis=1)
    found = calibrate(scores, y, np.ones(30_000), prior)
    assert found.scale == pytest.approx(0.2, abs=0.01)
    assert found.bias == pytest.approx(0.5 * prior, abs=0.03)


@pytest.mark.parametrize("size", [-1e4, -1.0, 0.0, 1.0, 1e4])
def test_twenty_perfect_or_perverse_rows_give_a_positive_scale_and_no_certainty(size):
    y = np.arange(20) % 2
    scores = size * (2.0 * y[:, None] - 1)
    found = calibrate(scores, y, np.ones(20), np.zeros(1))
    assert found.scale > 0
    assert expit(2 * np.abs(found(scores))).max() < 0.99


@pytest.mark.parametrize("bias", [[0.7], [0.5, -0.1, -0.4]])
def test_folding_into_the_trees_equals_calibrating_the_scores(bias):
    model, X = fit_on_levels(max(len(bias), 2), algorithm="gentle", n_estimators=5)
    folded = Calibration(0.4, np.array(bias)).folded_into(model.ensemble)
    np.testing.assert_allclose(folded.scores(X), 0.4 * model.ensemble.scores(X) + bias, atol=1e-12)


@pytest.mark.parametrize(("algorithm", "n_classes"), [("gentle", 2), ("logit", 3), ("discrete", 3)])
def test_a_sum_of_models_takes_their_rounds_in_turn(algorithm, n_classes):
    first, X = fit_on_levels(n_classes, 0, algorithm=algorithm, n_estimators=4)
    second, _ = fit_on_levels(n_classes, 1, algorithm=algorithm, n_estimators=2)
    whole, history = add_up([(model.ensemble, model.history) for model in (first, second)])
    a, b = (list(model.ensemble.staged_scores(X)) for model in (first, second))
    sums = [a[0], a[0] + b[0], a[1] + b[0], a[2] + b[0], a[2] + b[1], a[3] + b[1]]
    assert len(whole.levels)
    np.testing.assert_allclose(list(whole.staged_scores(X)), sums, atol=1e-12)
    assert history.errors[:2] == (first.history.errors[0], second.history.errors[0])


def test_votes_add_up_with_a_tree_for_each_class():
    first, X = fit_on_levels(3, 0, algorithm="gentle", n_estimators=4)
    second, _ = fit_on_levels(3, 1, algorithm="discrete", n_estimators=2)
    whole, history = add_up([(model.ensemble, model.history) for model in (first, second)])
    expected = first.ensemble.scores(X) + second.ensemble.scores(X)
    np.testing.assert_allclose(whole.scores(X), expected, atol=1e-12)
    assert whole.n_rounds == len(history.errors) == 4 * 3 + 2


def test_shares_follow_the_inverse_of_each_independent_noise():
    noises = np.random.default_rng(0).normal(size=(3, 50_000)) * np.sqrt([[1], [3], [100]])
    shares = choose_shares(list(noises), lambda mean: np.mean(mean**2))
    assert shares.tolist() == [0.75, 0.25, 0]
