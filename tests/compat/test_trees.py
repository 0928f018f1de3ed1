"""Deeper trees and tree options, against scikit-learn's on the same rows."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier as Tree

from certboost import CertboostWarning
from certboost._core import InstructionSet, use_instruction_set
from certboost.compat import AdaBoostClassifier
from tests.compat.comparing import assert_same_model, assert_same_trees, fit_both, noisy_rows

pytestmark = pytest.mark.filterwarnings(
    "ignore:divide by zero", "error::certboost.CertboostWarning"
)

OPTIONS = [
    {"max_depth": 2},
    {"max_depth": 1, "criterion": "entropy"},
    {"max_depth": 1, "class_weight": {0: 2}},
    {"max_depth": 3, "criterion": "log_loss", "min_samples_leaf": 20},
    {"max_depth": 2, "class_weight": "balanced"},
    {"max_depth": 16, "min_samples_leaf": 0.04},
    {"max_depth": 4, "min_samples_split": 0.3, "min_samples_leaf": 15},
    {"max_depth": 4, "min_samples_split": 150, "min_weight_fraction_leaf": 0.05},
    {"max_depth": 4, "min_impurity_decrease": 0.005, "min_samples_leaf": 15},
    {"max_leaf_nodes": 6, "min_samples_leaf": 15},
    {"max_leaf_nodes": 6, "max_depth": 3, "min_samples_leaf": 15, "criterion": "entropy"},
]


def uneven(n_rows):
    """Weights that keep cuts from tying, a fifth of them 0."""
    return np.maximum(np.random.default_rng(0).uniform(-0.25, 1, n_rows), 0)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_trees_are_scikit_learns(options, n_classes):
    X, y = noisy_rows(n_classes, 900)
    ours, theirs = fit_both(X, y, uneven(len(y)), estimator=Tree(**options), n_estimators=6)
    assert_same_model(ours, theirs, X + 0.01)
    assert_same_trees(ours, theirs)
    assert_same_trees(pickle.loads(pickle.dumps(ours)), theirs)


def awkward_columns(rng, n):
    """Few values, mostly zeros, nearly all zeros, ties that chain, and float32's coarse end."""
    smooth = rng.normal(size=n)
    return np.column_stack(
        [
            smooth,
            rng.integers(-2, 3, n),
            rng.normal(size=n) * (rng.random(n) < 0.3),
            rng.normal(size=n) * (rng.random(n) < 0.04),
            rng.normal(size=n) * 3e-6,
            1.7e9 + 900 * rng.normal(size=n),
        ]
    )


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_every_cut_is_as_good_as_scikit_learns(container, criterion):
    """Small nodes tie, so each split is compared with a stump on the rows of its own node."""
    rng = np.random.default_rng(1)
    X, y, weights = awkward_columns(rng, 400), rng.integers(3, size=400), rng.lognormal(0, 2, 400)
    template = Tree(max_depth=7, criterion=criterion, min_samples_leaf=2)
    tree = AdaBoostClassifier(template, n_estimators=1).fit(container(X), y, weights)[0]
    paths, nodes = tree.decision_path(X).toarray().T > 0, tree.tree_
    masses = nodes.impurity * nodes.weighted_n_node_samples
    assert_array_equal(paths.sum(axis=1), nodes.n_node_samples)
    assert nodes.node_count > 40
    for node in np.flatnonzero(nodes.children_left >= 0):
        rows = paths[node]
        stump = Tree(max_depth=1, criterion=criterion, min_samples_leaf=2)
        best = stump.fit(X[rows], y[rows], weights[rows] / weights.sum()).tree_
        found = masses[nodes.children_left[node]] + masses[nodes.children_right[node]]
        assert_allclose(found, best.impurity[1:] @ best.weighted_n_node_samples[1:], atol=1e-15)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_the_model_is_the_same_on_any_threads_and_instructions(
    criterion, instruction_set, eager_threads, monkeypatch
):
    def fit(n_threads):
        monkeypatch.setattr("certboost.compat._cart.count_threads", lambda _: n_threads)
        return AdaBoostClassifier(Tree(max_depth=5, criterion=criterion), n_estimators=4).fit(X, y)

    monkeypatch.setattr("certboost.compat._cart._WORTH_SHARING", 0)
    X, y = noisy_rows(3)
    X = np.hstack([X, X.round(), X])
    shared = fit(4)
    use_instruction_set(InstructionSet.portable)
    for mine, expected in zip(shared, fit(1), strict=True):
        assert_array_equal(mine.tree_.feature, expected.tree_.feature)
        assert_array_equal(mine.tree_.value, expected.tree_.value)


def test_a_split_that_gains_nothing_still_opens_the_way():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert_same_model(*fit_both(X, y, estimator=Tree(max_depth=2)), X)


@pytest.mark.parametrize(
    ("y", "weights"),
    [([7, 7, 7, 7], None), ([0, 1, 0, 1], [1, 0, 2, 0]), ([0, 1, 2, 2], [1, 0, 2, 1])],
    ids=["one class", "one weighted class", "a weightless class"],
)
def test_corner_cases(y, weights):
    X = [[1], [2], [3], [4]]
    ours, theirs = fit_both(X, y, weights, estimator=Tree(max_depth=3))
    assert_same_model(ours, theirs, X)
    assert_same_trees(ours, theirs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_depth": 0}, "max_depth"),
        ({"max_depth": 2, "criterion": "twoing"}, "criterion"),
        ({"max_depth": 2, "class_weight": {0: 0, 1: 0}}, "class_weight"),
        ({"max_depth": 2, "class_weight": {0: np.nan}}, "class_weight"),
    ],
    ids=str,
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        AdaBoostClassifier(Tree(**options)).fit(*noisy_rows())


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"estimator": GaussianNB()}, "is a GaussianNB"),
        ({"estimator": Tree(max_depth=2, max_features=2)}, "sets max_features"),
        ({"estimator": Tree(max_depth=17)}, "max_depth is 17"),
        ({"estimator": Tree()}, "max_depth is None"),
        ({"learning_rate": 2}, "learning_rate"),
    ],
)
def test_the_slow_loop_says_why_once(params, reason, monkeypatch):
    monkeypatch.setattr("certboost.compat._routes._told", set())
    with warnings.catch_warnings(record=True) as caught:
        warnings.resetwarnings()
        for _ in range(3):
            AdaBoostClassifier(n_estimators=2, **params).fit(*noisy_rows(n_rows=50))
    (told,) = [each for each in caught if each.category is CertboostWarning]
    assert reason in str(told.message)
    assert told.filename == __file__
