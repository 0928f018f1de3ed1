"""LPBoost against the whole linear programme, written in its primal form over every stump."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog

import certboost
from certboost import BoostClassifier, BoostClassifierCV, CertboostWarning, InputError, Refused
from tests.export.runtimes import run_sqlite
from tests.samples import certified, loans, run

pytestmark = pytest.mark.filterwarnings("error::certboost.CertboostWarning")


def lp(**options):
    return BoostClassifier(algorithm="lp", n_jobs=1, **options)


def table(seed, n=60, noise=0.5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    return X, (X[:, 0] + X[:, 1] ** 2 + rng.normal(0, noise, n) > 1).astype(int)


def every_stump(X):
    """Each one's left side, with missing values on either."""
    sides = [np.ones(len(X), bool)]
    for x in X.T:
        for cut in np.unique(x[~np.isnan(x)]):
            sides += [x <= cut, ~(x > cut)] if np.isnan(x).any() else [x <= cut]
    return sides


def whole_programme(sides, y, nu, weights=None):
    """Maximise ρ - Σ share ξ / nu, where every margin is at least ρ - ξ."""
    n, shares = len(y), np.ones(len(y)) if weights is None else weights
    right = np.where(y[:, None] == np.array(sides).T, 1.0, -1.0)
    right = np.hstack([right, -right])
    k = right.shape[1]
    result = linprog(
        np.r_[np.zeros(k), shares / shares.sum() / (nu or 1), -1],
        A_ub=np.hstack([-right, -np.eye(n), np.ones((n, 1))]),
        b_ub=np.zeros(n),
        A_eq=[np.r_[np.ones(k), np.zeros(n + 1)]],
        b_eq=[1],
        bounds=[(0, None)] * k + [(0, None if nu else 0)] * n + [(None, None)],
    )
    return -result.fun


def soft_margin(margins, nu, weights=None):
    if not nu:
        return margins.min()
    shortfalls = np.maximum(margins[:, None] - margins, 0)
    return (margins - np.average(shortfalls, axis=1, weights=weights) / nu).max()


@pytest.mark.parametrize(("seed", "nu"), list(itertools.product(range(4), [0, 0.15, 0.4, 1])))
def test_reaches_the_optimum_of_the_whole_programme(seed, nu):
    X, y = table(seed)
    model = lp(nu=nu).fit(X, y)
    best = whole_programme(every_stump(X), y, nu)
    assert soft_margin(model.margins(X, y), nu) == pytest.approx(best, abs=1e-7)
    assert model.stop_reason_ == f"no learner could raise the soft margin at nu={nu}"
    assert model.estimator_errors_ == pytest.approx((1 - best) / 2, abs=1e-7)


def test_is_exact_when_most_rows_are_kept_out_of_the_solver():
    X, y = table(0, n=1500)
    X = X.round(0)
    best = whole_programme(every_stump(X), y, 0.45)
    assert soft_margin(lp(nu=0.45).fit(X, y).margins(X, y), 0.45) == pytest.approx(best, abs=1e-7)


def test_is_exact_with_weights_missing_values_and_categories():
    rng = np.random.default_rng(0)
    X, y = table(1, n=80)
    X[rng.random(X.shape) < 0.1] = np.nan
    weights, colour = rng.choice([0, 0.5, 1, 7], 80), rng.choice(list("abcd"), 80)
    sets = [np.isin(colour, s) for size in (1, 2) for s in itertools.combinations("abcd", size)]
    frame = pd.DataFrame(X, columns=list("pqrs")).assign(colour=colour)
    margins = lp(nu=0.2).fit(frame, y, sample_weight=weights).margins(frame, y)
    best = whole_programme(every_stump(X) + sets, y, 0.2, weights)
    assert soft_margin(margins, 0.2, weights) == pytest.approx(best, abs=1e-7)


def test_sparse_rows_give_the_same_margin():
    X, y = table(2)
    X[X < 0] = 0
    rows = sparse.csr_array(X)
    best = whole_programme(every_stump(X), y, 0.5)
    margins = lp(nu=0.5).fit(rows, y).margins(rows, y)
    assert soft_margin(margins, 0.5) == pytest.approx(best, abs=1e-7)


def test_an_exclusive_or_needs_trees():
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 3), np.array([0, 1, 1, 0] * 3)
    assert lp(nu=0, max_depth=2).fit(X, y).margins(X, y).min() == pytest.approx(1)
    with pytest.warns(CertboostWarning, match="better than chance"):
        assert lp(nu=0).fit(X, y).n_estimators_ == 0


def test_rows_that_no_vote_separates_give_a_warning_and_the_default_avoids_it():
    X, y = table(0, n=300, noise=1.5)
    X = X.round(0)
    with pytest.warns(CertboostWarning, match="No vote has a soft margin above 0 at nu=0.*Raise"):
        assert lp(nu=0).fit(X, y).margins(X, y).min() == pytest.approx(0, abs=1e-7)
    assert lp().fit(X, y).score(X, y) >= np.mean(y == np.bincount(y).argmax())


def test_the_number_of_voters_is_limited():
    X, y = table(0, n=300)
    model = lp(nu=0.3, n_estimators=12).fit(X, y)
    assert 1 < model.n_estimators_ <= 12
    assert "over n_estimators voters" in model.stop_reason_
    assert np.all(np.diff(model.estimator_weights_) <= 0)


def test_a_search_that_ends_before_any_margin_takes_the_default_nu():
    X, y = table(0, n=300)
    with pytest.warns(CertboostWarning, match="up to 12 voters.*at nu=0.01, so nu=0.\\d+ is used"):
        model = lp(nu=0.01, n_estimators=12).fit(X, y)
    assert np.array_equal(model.margins(X, y), lp(n_estimators=12).fit(X, y).margins(X, y))


def test_limits_on_trees_are_honoured():
    X, y = table(3, n=120)
    model = lp(max_depth=3, max_leaf_nodes=4, min_samples_leaf=15, monotonic_cst=[0, 1, 0, 0])
    leaves = model.set_params(n_estimators=30).fit(X, y).model_.ensemble.leaves(X)
    for tree in leaves.T:
        sizes = np.unique(tree, return_counts=True)[1]
        assert len(sizes) <= 4
        assert sizes.min() >= 15
    assert np.all(
        model.decision_function(X + np.array([0, 0.7, 0, 0])) >= model.decision_function(X)
    )


def test_saves_explains_and_exports_like_the_others(tmp_path):
    X, y = loans(400)
    model = lp(nu=0.4).fit(X, y)
    scores = model.decision_function(X)
    assert np.mean(model.predict_proba(X).max(axis=1)) == pytest.approx(model.score(X, y), abs=0.05)
    model.save(tmp_path / "lp.json")
    loaded = certboost.load(tmp_path / "lp.json")
    assert (loaded.algorithm, loaded.nu) == ("lp", 0.4)
    assert np.array_equal(loaded.decision_function(X), scores)
    assert model.contributions(X).sum(axis=1) == pytest.approx(scores)
    assert model.scorecard()[0]["rule"] == "base"
    model.export(tmp_path / "lp.sql", "sql")
    from_sql = run_sqlite((tmp_path / "lp.sql").read_text(), X.to_pandas())
    assert from_sql["prediction"].tolist() == model.predict(X).tolist()


def test_the_command_fits_it_without_tuning(tmp_path):
    X, y = loans(400)
    X.with_columns(y).write_csv(data := tmp_path / "loans.csv")
    fit = "fit", data, "--target", "repaid", "-o", tmp_path / "lp.json"
    assert json.loads(run(*fit, "--algorithm", "lp", "--nu", 0.4, "--json").stdout)["n"] == 120
    assert certboost.load(tmp_path / "lp.json").estimator_.nu == 0.4
    assert run("verify", tmp_path / "lp.json", data).exit_code == 0
    refused = run(*fit, "--nu", 0.4)
    assert (refused.exit_code, "nu belongs to" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    "option",
    [
        {"learning_rate": 0.5},
        {"warm_start": True},
        {"n_iter_no_change": 5},
        {"criterion": "gini"},
        {"smoothing": 1.0},
        {"min_weight_fraction_leaf": 0.1},
        {"nu": 1.5},
        {"nu": "0.1"},
    ],
)
def test_what_it_cannot_honour_is_refused_by_name(option):
    with pytest.raises(InputError, match=next(iter(option))):
        lp(**option).fit(*table(0))


def test_other_estimators_and_more_classes_refuse_it():
    X, y = table(0)
    with pytest.raises(InputError, match="'lp' is defined for two classes"):
        lp().fit(X, np.arange(60) % 3)
    with pytest.raises(InputError, match="cannot hold 'lp'"):
        BoostClassifierCV(algorithms=["discrete", "lp"]).fit(X, y)
    with pytest.raises(Refused, match="algorithm='lp'"):
        certified(lp(), method="margin").fit(X, y)
