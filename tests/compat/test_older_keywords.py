"""What scikit-learn has removed. The JSON file holds what its version 1.5.2 gave on `rows`."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier as Tree

from certboost import InputError, certify
from certboost.compat import AdaBoostClassifier
from tests.compat.comparing import assert_same_model, fit_both

EXPECTED = json.loads(Path(__file__).with_name("samme-r-1.5.2.json").read_bytes())
CASES = {
    "stumps": (None, 1.0, None),
    "trees": (Tree(max_depth=3, min_samples_leaf=30), 0.5, None),
    "weighted": (
        Tree(max_depth=2, min_samples_leaf=30, criterion="entropy"),
        1.0,
        np.arange(600) % 3,
    ),
    "bayes": (GaussianNB(), 1.0, None),
}


def rows(n_classes):
    random = np.random.RandomState(0)  # Its stream is the same in every version of NumPy.
    X = random.normal(size=(600, 4))
    noisy = X[:, 0] + X[:, 1] * X[:, 2] + 2 * random.normal(size=600)
    return X, np.digitize(noisy, [0] if n_classes == 2 else [-1, 1])


@pytest.mark.filterwarnings("ignore:.*fits no faster")
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("case", CASES)
def test_samme_r_is_that_of_version_1_5(case, n_classes):
    (estimator, rate, weights), (X, y) = CASES[case], rows(n_classes)
    model = AdaBoostClassifier(estimator, n_estimators=10, learning_rate=rate, algorithm="SAMME.R")
    model.fit(X, y, weights)
    found = {
        "errors": model.estimator_errors_,
        "weights": model.estimator_weights_,
        "decision": model.decision_function(X[:3]),
        "proba": model.predict_proba(X[:3]),
        "third_stage": list(model.staged_decision_function(X[:3]))[2],
    }
    expected = EXPECTED[f"{case} {n_classes}"]
    for name, values in found.items():
        assert_allclose(values, expected[name], atol=1e-9, err_msg=name)
    assert "".join(map(str, model.predict(X[:60]))) == expected["labels"]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_samme_r_pruned_by_hand_is_a_shorter_fit(n_classes):
    X, y = rows(n_classes)
    long, short = (AdaBoostClassifier(algorithm="SAMME.R", n_estimators=n) for n in (5, 3))
    del long.fit(X, y).estimators_[3:]
    long.estimator_weights_[3:] = 0
    assert_allclose(long.predict_proba(X), short.fit(X, y).predict_proba(X), atol=1e-12)


def test_samme_r_is_certified_by_its_own_predictions():
    X, y = rows(2)
    model = AdaBoostClassifier(algorithm="SAMME.R", n_estimators=5).fit(X[:300], y[:300])
    certificate = certify(model, X[300:], y[300:], margin_thresholds=[0.1])
    assert certificate.n_errors == np.sum(model.predict(X[300:]) != y[300:])


def test_samme_r_needs_probabilities_and_has_no_plain_form():
    X, y = rows(2)
    with pytest.raises(TypeError, match="no predict_proba"):
        AdaBoostClassifier(RidgeClassifier(), algorithm="SAMME.R").fit(X, y)
    with pytest.raises(InputError, match=r"dropped SAMME\.R"):
        AdaBoostClassifier(algorithm="SAMME.R", n_estimators=2).fit(X, y).to_sklearn()


def test_base_estimator_is_estimator():
    (X, y), tree = rows(3), Tree(max_depth=2)
    older = clone(AdaBoostClassifier(base_estimator=tree, algorithm="SAMME", n_estimators=25))
    assert_same_model(older.fit(X, y), fit_both(X, y, estimator=tree)[1], X)
    assert older.base_estimator_.max_depth == 2
    search = GridSearchCV(older, {"base_estimator__max_depth": [3]}, cv=2).fit(X, y)
    assert search.best_estimator_[0].get_depth() == 3
    with pytest.raises(InputError, match="Set only estimator"):
        AdaBoostClassifier(tree, base_estimator=tree).fit(X, y)
    with pytest.raises(ValueError, match="'algorithm' parameter"):
        AdaBoostClassifier(algorithm="SAMME.X").fit(X, y)
