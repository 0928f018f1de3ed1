"""Drawn rows, features and cuts: fair draws, fixed by the seed, that keep every other promise."""

import pickle

import numpy as np
import pytest
from scipy import sparse, stats

from certboost import BoostClassifier, CertifiedClassifier, Refused
from certboost._core import InstructionSet, use_instruction_set
from tests.training.test_options import RULES, messy, rows

ALL = {"subsample": 0.7, "max_features": 0.5, "splitter": "random"}
DRAWS = [*({name: value} for name, value in ALL.items()), ALL]


def drawn(**options):
    return BoostClassifier(**{"random_state": 0, "n_estimators": 20, "n_jobs": 1} | options)


def trees(model, name):
    ensemble = model.model_.ensemble
    return np.split(getattr(ensemble, name), ensemble.tree_start[1:-1])


@pytest.mark.parametrize("draws", DRAWS)
@pytest.mark.parametrize(
    ("algorithm", "depth", "n_classes"), [("discrete", 1, 2), ("discrete", 3, 3), ("gentle", 4, 3)]
)
def test_only_the_seed_changes_the_model(
    algorithm, depth, n_classes, draws, eager_threads, instruction_set
):
    X, y = messy(n_classes)
    X[:, 10:] *= np.random.default_rng(1).random((len(X), 30)) > 0.9
    model = drawn(algorithm=algorithm, max_depth=depth, categorical_features=[1], **draws)
    scores = model.set_params(n_jobs=3).fit(X, y).decision_function(X)
    use_instruction_set(InstructionSet.portable)
    np.testing.assert_array_equal(model.set_params(n_jobs=1).fit(X, y).decision_function(X), scores)
    assert np.any(model.set_params(random_state=1).fit(X, y).decision_function(X) != scores)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("algorithm", RULES)
def test_rows_that_were_not_drawn_are_reweighed_too(algorithm, depth, stored):
    X, y = messy()
    weights = np.random.default_rng(0).lognormal(size=len(y))
    model = drawn(algorithm=algorithm, max_depth=depth, learning_rate=0.5, **ALL)
    leads = (2 * y - 1) * model.fit(stored(X), y, weights).decision_function(X)
    losses = np.logaddexp(0, -2 * leads) if algorithm == "logit" else np.exp(-leads)
    assert model.history_[-1]["loss"] == pytest.approx(np.average(losses, weights=weights))


@pytest.mark.parametrize("draws", DRAWS)
def test_a_vote_has_its_error_on_all_rows(draws):
    X, y = messy()
    model = drawn(max_depth=2, **draws).fit(X, y)
    votes = np.diff([0 * y, *model.staged_decision_function(X)], axis=0) > 0
    errors = np.sum((votes != y) * list(model.staged_sample_weights(X, y)), axis=1)
    np.testing.assert_allclose(model.estimator_errors_, errors)
    assert errors.max() < 0.5


@pytest.mark.parametrize(("algorithm", "depth"), [("discrete", 1), ("discrete", 3), ("gentle", 3)])
def test_each_tree_is_the_best_on_the_features_that_it_uses(algorithm, depth):
    X, y = rows(300, p=20)
    options = {"algorithm": algorithm, "max_depth": depth, "learning_rate": 0.3}
    model = drawn(max_features=0.15, n_estimators=8, **options).fit(X, y)
    rounds = np.diff([0 * y, *model.staged_decision_function(X)], axis=0)
    each = zip(trees(model, "feature"), model.staged_sample_weights(X, y), rounds, strict=True)
    for features, weights, scores in each:
        own = X[:, np.unique(features[features >= 0])]
        assert own.shape[1] <= 3
        plain = drawn(n_estimators=1, **options).fit(own, y, weights)
        np.testing.assert_allclose(plain.decision_function(own), scores, atol=1e-8)


def test_features_and_cuts_are_drawn_evenly():
    X = np.tile(np.arange(9.0)[:, None], (1, 11))
    model = drawn(algorithm="gentle", learning_rate=1e-6, n_estimators=2000, splitter="random")
    model.set_params(max_features=0.01).fit(X, np.arange(9) > 3)
    for name, n_choices in ("feature", 11), ("threshold", 8):
        counts = np.unique([tree[0] for tree in trees(model, name)], return_counts=True)[1]
        assert len(counts) == n_choices
        assert stats.chisquare(counts).pvalue > 1e-3


def test_a_drawn_cut_lies_within_its_node():
    X, y = np.arange(16.0)[:, None], np.arange(16) % 2
    model = drawn(algorithm="gentle", max_depth=None, splitter="random", n_estimators=1)
    assert model.fit(X, y).score(X, y) == 1


def test_rows_are_drawn_with_their_chance():
    """One row in a class of its own weighs as much as the others, so a leaf tells their count."""
    y = np.arange(1001) == 0
    model = drawn(algorithm="gentle", learning_rate=1e-9, subsample=0.3, n_estimators=1000)
    response = np.ravel(trees(model.fit(np.zeros((1001, 1)), y, 1 + 999 * y), "value")) / 1e-9
    counts = 1000 * (1 - response) / (1 + response)
    assert counts.mean() == pytest.approx(300, abs=2)
    assert counts.var() == pytest.approx(1000 * 0.3 * 0.7, rel=0.15)


@pytest.mark.parametrize("algorithm", RULES)
def test_the_least_shares_still_give_a_finite_model(algorithm):
    X, y = rows(50)
    model = drawn(algorithm=algorithm, max_depth=3, subsample=1e-300, max_features=1e-300)
    assert np.isfinite(model.fit(X, y).decision_function(X)).all()


def test_a_useless_draw_does_not_end_the_run():
    X, y = rows()
    X = np.hstack([X, np.zeros((len(X), 30))])
    assert drawn(max_features=0.01).fit(X, y).n_estimators_ == 20


@pytest.mark.parametrize("algorithm", RULES[:4])
def test_constraints_hold(algorithm):
    X, y = messy()
    model = drawn(algorithm=algorithm, max_depth=4, min_samples_leaf=15, **ALL)
    model.set_params(monotonic_cst=dict.fromkeys(range(20), 1)).fit(X, y)
    raised = X + (np.arange(40) < 20) * np.random.default_rng(0).random(X.shape)
    assert (model.decision_function(raised) - model.decision_function(X)).min() >= -1e-12
    assert model.model_.ensemble.cover.min() * len(y) >= 15 - 1e-9


def test_a_warm_start_goes_on_with_the_same_draws():
    X, y = rows()
    model = drawn(algorithm="gentle", max_depth=2, learning_rate=0.2, warm_start=True, **ALL)
    whole = model.fit(X, y).decision_function(X)
    del model.model_
    model.set_params(n_estimators=7).fit(X, y).set_params(n_estimators=20).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), whole, atol=1e-9)


def test_a_pickle_without_the_options_fits_as_before():
    model = drawn()
    scores = model.fit(*rows()).decision_function(rows()[0])
    for name in ALL:
        delattr(model, name)
    old = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(old.fit(*rows()).decision_function(rows()[0]), scores)


@pytest.mark.parametrize("draws", DRAWS[:3])
def test_a_bound_for_plain_stumps_refuses_drawn_ones(draws):
    with pytest.raises(Refused, match=next(iter(draws))):
        CertifiedClassifier(drawn(**draws), method="margin").fit(*rows())
