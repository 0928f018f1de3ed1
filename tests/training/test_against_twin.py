"""The engine gives the slow twin's model on random tables with ties, gaps, weights and levels."""

import numpy as np
import pytest
from scipy import sparse

from certboost import BoostClassifier
from tests.twin import Twin

RULES = ["discrete", "real", "gentle", "logit", "arc-gv"]


def table(seed, n=70, n_classes=2, zeros=0.0):
    """Smooth, coarse, mostly constant and duplicated columns, some with missing values."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 5))
    X[:, 1] = np.round(2 * X[:, 1])
    X[rng.random(n) < 0.7, 2] = 0.25
    X[rng.random(X.shape) < zeros] = 0
    signal = X[:, 0] + X[:, 1] / 2 - X[:, 2] * X[:, 3] + 1.5 * rng.normal(size=n)
    y = np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)
    X[rng.random(n) < 0.15, seed % 4] = np.nan
    X[:, 4] = X[:, 1]
    return X, y, rng.lognormal(size=n) if seed % 2 else None


def assert_same(twin, X, y, weights, n_rounds, atol=1e-8, stored=np.asarray):
    twin.fit(X, y, n_rounds, weights)
    model = BoostClassifier(
        algorithm=twin.algorithm,
        criterion=twin.criterion,
        max_depth=twin.max_depth,
        min_samples_leaf=twin.min_rows,
        learning_rate=twin.learning_rate,
        categorical_features=list(twin.categorical),
        n_estimators=len(twin.errors),
    ).fit(stored(X), y, weights)
    scores = twin.scores if y.max() > 1 else twin.scores[:, 1] - twin.scores[:, 0]
    np.testing.assert_allclose(model.estimator_errors_, twin.errors, atol=atol)
    np.testing.assert_allclose(model.decision_function(stored(X)), scores, atol=atol)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("algorithm", RULES)
def test_stumps(algorithm, seed):
    assert_same(Twin(algorithm, learning_rate=[1, 0.5][seed // 2]), *table(seed), 20)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("algorithm", RULES)
def test_trees(algorithm, seed):
    twin = Twin(algorithm, max_depth=2 + seed % 2, min_rows=[1, 4][seed // 2], learning_rate=0.5)
    assert_same(twin, *table(seed), 6)


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("algorithm", RULES[:4])
def test_many_classes(algorithm, depth):
    twin = Twin(algorithm, max_depth=depth, learning_rate=0.5)
    assert_same(twin, *table(depth, n=60, n_classes=4), 10 if depth == 1 else 3)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("algorithm", ["discrete", "real"])
def test_gini(algorithm, n_classes):
    assert_same(Twin(algorithm, "gini"), *table(n_classes, n_classes=n_classes), 10)


@pytest.mark.parametrize("algorithm", RULES[:4])
def test_stumps_with_a_least_leaf_size(algorithm):
    assert_same(Twin(algorithm, min_rows=12), *table(5), 15)


@pytest.mark.parametrize(
    ("algorithm", "n_classes"), [*((rule, 2) for rule in RULES), ("discrete", 4)]
)
@pytest.mark.parametrize("seed", range(2))
def test_sets_of_levels(algorithm, n_classes, seed):
    X, y, _ = table(seed, n_classes=n_classes)
    rng = np.random.default_rng(seed)
    X[:, 0] = np.where(np.isnan(X[:, 0]), np.nan, (3 * y + rng.integers(4, size=len(y))) % 6)
    # Unequal weights: where two sets of levels tie, either is right.
    assert_same(Twin(algorithm, categorical=(0,)), X, y, rng.lognormal(size=len(y)), 8)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("algorithm", "depth"), [("discrete", 1), ("real", 1), ("logit", 3)])
def test_mostly_zeros(algorithm, depth, stored):
    twin = Twin(algorithm, max_depth=depth, learning_rate=0.5)
    assert_same(twin, *table(3, n=120, zeros=0.8), 8, stored=stored)


@pytest.mark.parametrize("algorithm", ["discrete", "gentle"])
def test_cuts_inside_large_bins(algorithm):
    X, y, weights = table(1, n=900)
    assert_same(Twin(algorithm), X[:, :3], y, weights, 8)


def test_thousands_of_rounds():
    X, y, weights = table(1, n=14)
    assert_same(Twin(learning_rate=0.1), X[:, :2], y, weights, 2000, atol=1e-6)
