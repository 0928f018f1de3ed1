"""`margin_bounds` reads the function that is deployed, and a class fixed before the rows."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import certboost
from certboost import (
    BoostClassifier,
    BoostClassifierCV,
    CertboostWarning,
    InputError,
    Refused,
    bounds,
    compat,
    margin_bounds,
)
from certboost._model.vote import Tree, Vote
from certboost.bounds import Bound, Evidence, Votes
from tests.samples import certified, loans
from tests.simulation import allowed_failures

NAMES = set(bounds.THEOREMS) - {"finite_class", "uniform_band", "any_cutoff"}


def table(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    return X, ((X[:, :3] > 0).sum(axis=1) >= 2) ^ (rng.random(n) < 0.03)


def tree(**limits):
    return DecisionTreeClassifier(random_state=0, **limits)


def found(model, X=None, y=None, **fit):
    X, y = table() if X is None else (X, y)
    return margin_bounds(model.fit(X, y, **fit), X, y)


def assert_all_refused(result, reason):
    assert set(result) == NAMES
    assert all(isinstance(o, Refused) and reason in str(o) for o in result.values())
    assert repr(result).startswith("REFUSED")


@pytest.mark.parametrize("booster", [AdaBoostClassifier, compat.AdaBoostClassifier])
def test_adaboost_is_merged_and_priced_as_by_hand(booster):
    X, y = table()
    X = np.sign(X)
    model = booster(n_estimators=40, random_state=0).fit(X, np.where(y, "yes", "no"))
    # On ±1 features, a stump is a constant or a feature, up to its sign.
    voters, merged = np.c_[np.ones(len(X)), X], Counter()
    for member, weight in zip(model.estimators_, model.estimator_weights_, strict=False):
        overlaps = np.where(member.predict(X) == "yes", 1, -1) @ voters / len(X)
        merged[np.abs(overlaps).argmax()] += weight * overlaps[np.abs(overlaps).argmax()]
    weights = np.abs(list(merged.values()))
    margins = (2 * y - 1) * (voters[:, list(merged)] @ list(merged.values())) / weights.sum()
    evidence = Evidence(rows="training", predictors=Votes(size=2 * 4 * 2**32 + 2))

    result = margin_bounds(model, X, np.where(y, "yes", "no"), delta=0.01)
    assert len(result.weights) == len(merged) < 40
    assert result.margins == pytest.approx(margins)
    by_hand = {
        "dirichlet": bounds.dirichlet(margins, weights, evidence, delta=0.01, distinct=True),
        "sampled_vote": bounds.sampled_vote(margins, evidence, delta=0.01),
        "tandem": bounds.tandem(margins, weights, evidence, delta=0.01, distinct=True),
    }
    for name, bound in by_hand.items():
        assert (result[name].value, result[name].delta) == (pytest.approx(bound.value), 0.01)
    assert result["dirichlet"].value < 0.2
    assert isinstance(result["occam"], Refused)


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(7, max_depth=2, class_weight="balanced", random_state=0),
        ExtraTreesClassifier(7, max_leaf_nodes=5, random_state=0),
        BaggingClassifier(tree(max_depth=2), 7, max_features=3, bootstrap_features=True),
    ],
)
def test_a_forest_is_bounded_as_it_predicts_and_not_by_a_count_of_votes(model):
    X, y = table()
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    result = found(model, X, y)
    deployed = (2 * y - 1) * np.diff(model.predict_proba(X))[:, 0]
    stretch = result.margins @ deployed / (deployed @ deployed)  # Opposite voters cancel.
    assert stretch >= 1 - 1e-9
    assert result.margins == pytest.approx(stretch * deployed)
    assert np.all(result.margins[model.predict(X) != y] <= 0)
    assert (result.votes.cuts, result.votes.missing_side) == ("float32", True)
    assert result.votes.n_features == 4


def test_soft_trees_are_split_into_the_voters_that_a_slow_twin_finds():
    rng = np.random.default_rng(0)
    shape = np.array([1, 3, 5, -1, -1, -1, -1]), np.array([2, 4, 6, -1, -1, -1, -1])
    values = rng.integers(-6, 7, (30, 7))
    totals = Counter()
    for leaves in values[:, 3:]:
        for level in np.arange(-np.abs(leaves).max(), np.abs(leaves).max()) + 0.5:
            signs = np.sign(leaves - level)
            totals[tuple(signs * signs[0])] += signs[0] / 2
    expected = np.sort(np.abs([weight for weight in totals.values() if weight]))
    trees = [Tree(*shape, "abc....", row) for row in values]
    margins, weights = Vote(trees, values[:, 3:].sum(axis=0), 0).merged()
    assert np.sort(weights) / weights.sum() == pytest.approx(expected / expected.sum())
    assert margins == pytest.approx(values[:, 3:].sum(axis=0) / expected.sum())


def test_voters_that_only_agree_on_the_rows_are_not_merged():
    x = np.repeat([0.0, 1.0], 200)
    model = BaggingClassifier(tree(max_depth=1), 20, max_features=1, random_state=0)
    result = found(model, np.c_[x, x], x)
    sides = [member.tree_.missing_go_to_left[0] for member in model.estimators_]
    counts = np.bincount(2 * np.ravel(model.estimators_features_) + sides)
    assert sorted(result.weights) == sorted(counts / np.gcd.reduce(counts))
    evidence = Evidence(rows="training", predictors=result.votes)
    assert result["occam"] == bounds.occam(0, 400, result.weights, evidence, distinct=True)


def test_a_tie_in_another_librarys_vote_is_an_error():
    X = np.tile([[0.0, 0.0], [1.0, 1.0]], (200, 1))
    model = BaggingClassifier(tree(max_depth=1), 2, max_features=1, random_state=1).fit(X, X[:, 0])
    assert sorted(np.ravel(model.estimators_features_)) == [0, 1]
    X[:40:2, 1] = 1
    assert model.score(X, X[:, 0]) == 1
    result = margin_bounds(model, X, X[:, 0])
    evidence = Evidence(rows="training", predictors=result.votes)
    assert result["occam"] == bounds.occam(20, 400, [1, 1], evidence, distinct=True)


def test_inputs_are_rounded_to_32_bits_as_the_trees_round_them():
    model = AdaBoostClassifier().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    assert margin_bounds(model, [[2.50000001], [2.6]], [1, 1]).margins.tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("model", "depth", "max_leaves"),
    [
        (AdaBoostClassifier(tree(max_depth=12, ccp_alpha=0.05), n_estimators=1), 12, None),
        (AdaBoostClassifier(tree(max_leaf_nodes=6), n_estimators=2), 5, 6),
        (AdaBoostClassifier(tree(max_leaf_nodes=2), n_estimators=2), 1, None),
        (RandomForestClassifier(2, max_depth=99, min_samples_leaf=200), 16, None),
        (BoostClassifier(n_estimators=2, max_depth=None, min_samples_leaf=400), 16, None),
        (BoostClassifier(n_estimators=2, max_depth=None, max_leaf_nodes=4), 3, 4),
        (BoostClassifierCV(algorithms="discrete", max_depths=[1, 5], n_estimators=3), 5, None),
    ],
)
def test_the_class_is_what_the_limits_allowed_and_not_what_was_grown(model, depth, max_leaves):
    votes = found(model, *table(800)).votes
    assert (votes.depth, votes.max_leaves) == (depth, max_leaves)


def test_limits_that_were_changed_after_training_do_not_count():
    X, y = table(500)
    model = RandomForestClassifier(2, max_depth=4).fit(X, y).set_params(max_depth=1)
    assert margin_bounds(model, X, y).votes.depth == 4
    ours = BoostClassifier(n_estimators=2, max_depth=3, warm_start=True).fit(X, y)
    assert_all_refused(found(ours.set_params(max_depth=1, n_estimators=4), X, y), "not among")


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (RandomForestClassifier(3), "no limit"),
        (BaggingClassifier(n_estimators=3), "no limit"),
        (AdaBoostClassifier(tree(min_samples_leaf=100), n_estimators=3), "no limit"),
        (AdaBoostClassifier(LogisticRegression(), n_estimators=2), "LogisticRegression"),
        (BoostClassifier(algorithm="gentle", n_estimators=3), "real-valued"),
        (BoostClassifierCV(algorithms="discrete", n_estimators=3), "tuned on the rows"),
    ],
)
def test_a_vote_with_no_class_fixed_in_advance_is_refused(model, reason):
    assert_all_refused(found(model, *table(300)), reason)


def test_a_tuned_depth_is_still_refused_after_saving(tmp_path):
    X, y = table(300)
    BoostClassifierCV(algorithms="discrete", n_estimators=3).fit(X, y).save(tmp_path / "m.json")
    assert_all_refused(margin_bounds(certboost.load(tmp_path / "m.json"), X, y), "tuned")


@pytest.mark.parametrize("booster", [AdaBoostClassifier, BoostClassifier])
def test_more_classes_are_refused(booster):
    X, y = table(300)
    assert_all_refused(found(booster(n_estimators=3), X, y + (X[:, 3] > 1) * 1), "two classes")


def test_levels_learned_from_the_rows_are_refused():
    y = np.random.default_rng(0).integers(2, size=400)
    X = pd.DataFrame({"ticket": pd.Categorical(np.arange(400))})
    model = BoostClassifier(n_estimators=1)
    assert_all_refused(found(model, X, y), "'ticket' by sets of levels")
    assert model.score(X, y) == 1


@pytest.mark.parametrize(("option", "word"), [("groups", "groups"), ("time", "times")])
def test_rows_that_were_declared_dependent_are_refused(option, word, tmp_path):
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = X[:, 0] > 0
    certified().fit(X, y, **{option: np.arange(400) // 4}).save(tmp_path / "m.json")
    assert_all_refused(margin_bounds(certboost.load(tmp_path / "m.json"), X, y), f"with {word}")


class Cautious(AdaBoostClassifier):
    def predict(self, X):
        return self.decision_function(X) > 0.5


@pytest.mark.parametrize(
    "model",
    [
        Cautious(n_estimators=2),
        make_pipeline(StandardScaler(), AdaBoostClassifier(n_estimators=2)),
        GridSearchCV(RandomForestClassifier(2), {"max_depth": [1, 2]}, cv=2),
        FixedThresholdClassifier(AdaBoostClassifier(n_estimators=2), threshold=0.7),
        GradientBoostingClassifier(n_estimators=2),
    ],
)
def test_any_other_function_is_refused(model):
    with pytest.raises(Refused, match="not a vote that can be read"):
        found(model, *table(100))


@pytest.mark.parametrize(
    ("options", "form"),
    [
        ({}, np.asarray),
        ({"max_depth": 2, "max_bins": 8}, np.asarray),
        ({"n_iter_no_change": 3, "class_weight": {0: 1, 1: 3}}, np.asarray),
        ({"algorithm": "lp", "nu": 0.3}, np.asarray),
        ({"algorithm": "arc-gv"}, lambda X: sparse.csr_array(np.maximum(X, 0))),
        ({}, lambda X: np.where(X > 0.5, np.nan, X)),
    ],
)
def test_our_own_cuts_are_paid_for_as_midpoints_of_two_rows(options, form):
    X, y = table()
    X, model = form(X), BoostClassifier(n_estimators=8, random_state=0, **options)
    weights = np.random.default_rng(0).integers(3, size=len(y))
    result = found(model, X, y, sample_weight=weights)
    depth = options.get("max_depth", 1)
    assert result.votes == Votes(cuts="midpoint", n_features=4, missing_side=True, depth=depth)
    assert len(result.margins) == len(y)
    assert np.array_equal(np.sign(result.margins), np.sign(model.margins(X, y)))
    assert 1 - model.score(X, y) < result["dirichlet"].value < 1
    assert "rows' own values" in str(result["schapire"])


def test_cuts_at_other_rows_leave_only_the_rademacher_bound():
    result = margin_bounds(BoostClassifier(n_estimators=3).fit(*table()), *table(seed=1))
    assert [name for name, o in result.items() if isinstance(o, Bound)] == ["rademacher"]
    assert "Pass all the rows" in result.notes[0]


@pytest.mark.parametrize(("score", "label"), [(1.5, True), (1.5, False), (1e300, True)])
def test_a_decision_threshold_is_one_more_voter(score, label):
    X, y = table()
    model = BoostClassifier(n_estimators=3).fit(X, y)
    model.model_ = model.model_.with_threshold(score, label)
    result = margin_bounds(model, X, y)
    assert len(result.weights) == 4
    assert np.array_equal(result.margins <= 0, model.predict(X) != y)
    assert result["dirichlet"].value > 1 - model.score(X, y) > 0.2


@pytest.mark.parametrize(("method", "name"), [("margin", "dirichlet"), ("occam", "occam")])
def test_a_vote_on_a_pilot_grid_gets_its_own_certificate_back(method, name):
    X, y = loans(1500)
    model = certified(method=method, n_attempts=3).fit(X, y)
    result = margin_bounds(model, X, y)
    assert result[name].value == pytest.approx(model.certificate_.error_bound)
    assert (result[name].delta, len(result.margins)) == (0.05, model.certificate_.n)
    assert_all_refused(margin_bounds(model, X.reverse(), y.reverse()), "rows")


def test_it_prints_as_a_table_beside_the_margins():
    result = found(AdaBoostClassifier(n_estimators=3))
    printed = repr(pickle.loads(pickle.dumps(result)))
    assert all(f"\n  {name} " in printed for name in NAMES)
    assert f"{np.ceil(1000 * result['dirichlet'].value) / 10}%" in printed
    assert f"median {np.median(result.margins):.3f}" in printed
    assert all(text in printed for text in ("REFUSED", "32-bit", "always guessing", "best_of"))


def test_copied_rows_get_a_warning():
    X, y = table(300)
    with pytest.warns(CertboostWarning, match="repeat another row"):
        assert found(AdaBoostClassifier(n_estimators=3), np.vstack([X, X]), np.r_[y, y]).notes


@pytest.mark.parametrize("booster", [AdaBoostClassifier, BoostClassifier])
def test_bad_input_is_named(booster):
    X, y = table(100)
    with pytest.raises(InputError, match="not fitted"):
        margin_bounds(booster(), X, y)
    model = booster(n_estimators=2).fit(X, y * 1)
    with pytest.raises(InputError, match="one label for each"):
        margin_bounds(model, X, y[1:])
    with pytest.raises(InputError, match="does not know the label 2"):
        margin_bounds(model, X, y + 1)
    with pytest.raises(InputError, match="delta"):
        margin_bounds(model, X, y, delta=5)


def test_it_keeps_delta_on_random_labels_where_counting_the_voters_used_does_not():
    rng, runs = np.random.default_rng(0), 30
    paid = unpaid = 0
    for _ in range(runs):
        X, y = rng.normal(size=(100, 20)), rng.integers(2, size=100)
        result = found(AdaBoostClassifier(tree(max_depth=4), n_estimators=1), X, y)
        paid += any(isinstance(o, Bound) and o.value < 0.5 for o in result.values())
        used = Evidence(rows="training", predictors=Votes(size=2 * len(result.weights)))
        unpaid += bounds.dirichlet(result.margins, result.weights, used).value < 0.5
    assert paid <= allowed_failures(runs) < unpaid
