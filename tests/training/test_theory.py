"""What boosting provably does."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine, make_hastie_10_2

from certboost import BoostClassifier


@pytest.mark.parametrize("depth", [1, 2])
def test_training_error_stays_under_the_product(depth):
    X, y = load_breast_cancer(return_X_y=True)
    model = BoostClassifier(max_depth=depth, n_estimators=60).fit(X, y)
    errors = model.estimator_errors_
    product = np.cumprod(2 * np.sqrt(errors * (1 - errors)))
    assert (1 - np.array(list(model.staged_score(X, y))) <= product).all()
    losses = [np.exp((1 - 2 * y) * f).mean() for f in model.staged_decision_function(X)]
    np.testing.assert_allclose(losses, product, rtol=1e-9)
    np.testing.assert_allclose([entry["loss"] for entry in model.history_], product, rtol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("algorithm", ["discrete", "real", "gentle", "logit"])
def test_scores_converge_to_half_the_log_odds(algorithm, n_classes):
    truth = np.random.default_rng(0).dirichlet([2] * n_classes, size=4)
    x, y = np.indices(truth.shape).reshape(2, -1)
    model = BoostClassifier(algorithm=algorithm, n_estimators=1000)
    model.fit(x[:, None], y, truth.ravel())
    np.testing.assert_allclose(model.predict_proba(np.arange(4)[:, None]), truth, atol=1e-4)


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_a_vote_is_at_chance_under_the_weights_that_follow_it(load):
    X, y = load(return_X_y=True)
    model = BoostClassifier(n_estimators=20).fit(X, y)
    steps = np.diff(list(model.staged_decision_function(X)), axis=0, prepend=0)
    wrong = (steps > 0 if steps.ndim == 2 else steps.argmax(axis=2)) != y
    weights = np.array(list(model.staged_sample_weights(X, y)))
    np.testing.assert_allclose((weights * wrong).sum(axis=1), model.estimator_errors_)
    np.testing.assert_allclose((weights[1:] * wrong[:-1]).sum(axis=1), 1 - 1 / (y.max() + 1))


@pytest.mark.parametrize("algorithm", ["real", "gentle", "logit"])
def test_the_recorded_loss_is_that_of_the_scores(algorithm):
    X, y = load_wine(return_X_y=True)
    model = BoostClassifier(algorithm=algorithm, max_depth=2, n_estimators=5).fit(X, y)
    scores = model.decision_function(X)
    leads = scores - scores[np.arange(len(y)), y][:, None]
    logistic = np.log(np.exp(2 * leads).sum(axis=1))
    expected = logistic if algorithm == "logit" else np.exp(leads).sum(axis=1) - 1
    assert model.history_[-1]["loss"] == pytest.approx(expected.mean())
    assert np.abs(model.margins(X, y)).max() <= 1


def test_arc_gv_trades_the_mean_margin_for_the_least():
    """As Reyzin and Schapire (2006) found for 100 stumps on rows that those cannot separate."""
    X, y = make_hastie_10_2(500, random_state=0)
    adaboost, arc_gv = (
        BoostClassifier(algorithm=name, n_estimators=100).fit(X, y).margins(X, y)
        for name in ("discrete", "arc-gv")
    )
    assert arc_gv.min() > adaboost.min()
    assert arc_gv.mean() < adaboost.mean()
