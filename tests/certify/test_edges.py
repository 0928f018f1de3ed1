"""Odd samples and models, on which a certificate could claim or show what was not counted."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from certboost import (
    BoostClassifier,
    CertifiedClassifier,
    certify,
    certify_predictions,
    certify_scores,
)


def words(certificate):
    return " ".join(repr(certificate).split())


def test_a_class_that_a_slice_lacks_stays_in_its_balanced_error():
    y, site = np.repeat([0, 0, 1], 200), np.repeat(["north", "south"], [200, 400])
    certificate = certify_predictions(y, y, metrics=["balanced_error"], by=site)
    assert certificate.claim("balanced_error", slice="north").bound > 0.5
    assert certificate.claim("balanced_error", slice="south").bound < 0.05


def test_no_error_is_observed_at_a_prevalence_without_positives():
    certificate = certify_scores(-np.ones(50), [0] * 50, prevalence=(0.01, 0.2), costs={1: 9})
    assert "0 errors in 50 held-out rows. " in words(certificate)
    assert "gets up to 20.0% wrong" in words(certificate)
    assert "costs 9 in class 1" in words(certificate)


@pytest.mark.filterwarnings("ignore::certboost.CertboostWarning")
def test_held_out_rows_with_no_weight_give_a_vacuous_certificate():
    time = np.arange(100)
    model = CertifiedClassifier(LogisticRegression(), max_weight=1)
    model.fit(time[:, None] % 2, time % 2, weights=1.0 * (time < 50), time=time)
    assert model.certificate_.vacuous
    assert "0 errors in 30 held-out rows. " in words(model.certificate_)


def test_the_brier_score_is_of_the_probabilities_that_a_subclass_gives():
    class Hedging(BoostClassifier):
        def predict_proba(self, X):
            return np.full((len(X), 2), 0.5)

    X = np.random.default_rng(0).normal(size=(200, 1))
    model = Hedging(n_estimators=3).fit(X[:100], X[:100, 0] > 0)
    assert certify(model, X[100:], X[100:, 0] > 0, metrics="brier").claim("brier").observed == 0.25
