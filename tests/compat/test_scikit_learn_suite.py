"""scikit-learn's own tests and checks, run on our class."""

import inspect

import pytest
from sklearn import ensemble
from sklearn.ensemble.tests import test_weight_boosting as shipped
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from certboost.compat import AdaBoostClassifier

CLASSIFIER_TESTS = {
    name: test
    for name, test in vars(shipped).items()
    if name.startswith("test_") and "AdaBoostClassifier" in inspect.getsource(test)
}
# This one builds its estimators as it is imported, before the class can be swapped.
negative_weight_test = CLASSIFIER_TESTS.pop("test_adaboost_negative_weight_error")
globals().update(CLASSIFIER_TESTS)


@pytest.fixture(autouse=True)
def _swap_in_our_class(monkeypatch):
    monkeypatch.setattr(shipped, "AdaBoostClassifier", AdaBoostClassifier)


@pytest.fixture(params=range(3))
def global_random_seed(request):
    return request.param


def test_the_shipped_tests_are_found_and_see_our_class():
    assert len(CLASSIFIER_TESTS) >= 15
    for test in CLASSIFIER_TESTS.values():
        assert test.__globals__["AdaBoostClassifier"] is AdaBoostClassifier
    assert AdaBoostClassifier is not ensemble.AdaBoostClassifier


def test_negative_weights():
    negative_weight_test(AdaBoostClassifier(), shipped.iris.data, shipped.iris.target)


@parametrize_with_checks(
    [
        AdaBoostClassifier(),
        AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=5),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)
