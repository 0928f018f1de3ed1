"""The whole of `fit`, on a population where a model's true error is a known sum."""

import numpy as np
from scipy.stats import beta
from sklearn.base import BaseEstimator, ClassifierMixin

from certboost import CertifiedClassifier
from tests.simulation import assert_breaks_delta, assert_keeps_delta, simulate

# A row is one of these cells, each as likely, with this chance of class 1.
CHANCES = np.linspace(0.05, 0.95, 40)


class Memory(ClassifierMixin, BaseEstimator):
    """Predicts each cell's majority, so it overfits small samples."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        self.rule_ = (np.bincount(X[:, 0], 2 * y - 1, len(CHANCES)) > 0).astype(int)
        return self

    def predict(self, X):
        return self.rule_[X[:, 0]]


def fit(rng, n, **options):
    X = rng.integers(len(CHANCES), size=(n, 1))
    y = (rng.random(n) < CHANCES[X[:, 0]]).astype(int)
    model = CertifiedClassifier(Memory(), random_state=0, **options).fit(X, y)
    return model, np.abs(model.estimator_.rule_ - CHANCES).mean(), X, y


def test_holdout_keeps_delta_and_the_same_bound_on_training_rows_does_not():
    def trial(rng):
        model, truth, X, y = fit(rng, 200)
        refitted = Memory().fit(X, y)
        errors = np.sum(refitted.predict(X) != y)
        on_training_rows = beta.isf(0.05, errors + 1, len(y) - errors)
        return (
            truth > model.certificate_.error_bound,
            np.abs(refitted.rule_ - CHANCES).mean() > on_training_rows,
        )

    certified, shortcut = simulate(trial).T
    assert_keeps_delta(certified)
    assert_breaks_delta(shortcut)


def test_folds_keeps_delta_and_the_best_fold_unpaid_does_not():
    def trial(rng):
        model, truth, _, _ = fit(rng, 600, method="folds")
        n, errors = model.certificate_.n, model.certificate_.n_errors
        unpaid = beta.isf(0.05, errors + 1, n - errors)
        return truth > model.certificate_.error_bound, truth > unpaid

    certified, shortcut = simulate(trial).T
    assert_keeps_delta(certified)
    assert_breaks_delta(shortcut)
