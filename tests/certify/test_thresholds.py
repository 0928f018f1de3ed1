"""A decision threshold is chosen with a guarantee, and is the one that the model then applies."""

import pickle

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import beta
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from certboost import (
    BoostClassifier,
    BoostClassifierCV,
    CertifiedClassifier,
    Refused,
    certify,
    load,
)
from certboost._certificate.terms import Terms
from tests.tallies import certify_tally, tally_rows

LEARNERS = [BoostClassifier(n_estimators=20), LogisticRegression(), LinearSVC()]


def frauds(n=4000, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    return X, np.where(rng.random(n) < expit(3 * X[:, 0] - 3), "fraud", "good")


def fit(learner=LEARNERS[1], n=4000, **options):
    options = {"pos_label": "fraud", "random_state": 0} | options
    return CertifiedClassifier(learner, **options).fit(*frauds(n))


@pytest.mark.parametrize(("n", "most_missed"), [(29, 0), (100, 4), (1000, 84)])
def test_the_search_for_a_recall_is_free_and_claims_the_target_itself(n, most_missed):
    terms, thresholds = Terms(delta=0.1, min_recall=0.9), tuple(np.arange(min(n, 100)) - 0.5)
    tally = tally_rows(terms, [1] * n, [1] * n, scores=np.arange(float(n)), thresholds=thresholds)
    error, recall = certify_tally(tally, terms).claims
    assert (n - recall.count, recall.bound) == (most_missed, 0.9)
    paid = 0.05 / len(thresholds)
    assert error.bound == pytest.approx(beta.isf(paid, most_missed + 1, n - most_missed))


def test_the_search_for_a_precision_pays_for_every_threshold():
    terms, y = Terms(delta=0.1, min_precision=0.8), np.repeat([0, 1], [500, 500])
    thresholds = tuple(np.arange(0, 1000, 10) - 0.5)
    tally = tally_rows(terms, y, y, scores=np.arange(1000.0), thresholds=thresholds)
    limits = {t: beta.ppf(0.05 / 100, 500, 500.5 - t) for t in thresholds[:51]}
    assert tally.threshold == min(t for t, limit in limits.items() if limit >= 0.8)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: type(learner).__name__)
@pytest.mark.parametrize("label", ["fraud", "good"])
def test_the_deployed_rule_is_the_one_that_was_counted(learner, label):
    X, y = frauds()
    model = fit(learner, pos_label=label, min_recall=0.85, metrics=["precision", "auc"])
    certificate, held = model.certificate_, model.holdout_indices_
    flagged, positive = model.predict(X) == label, y == label
    assert certificate.claim("recall").bound == 0.85
    assert certificate.claim("recall").count == np.sum((flagged & positive)[held])
    assert certificate.claim("precision").n == flagged[held].sum()
    assert certificate.n_errors == np.sum((flagged != positive)[held])
    if hasattr(model, "predict_proba"):
        ranks = model.predict_proba(X)[:, list(model.classes_).index(label)]
    else:
        ranks = model.decision_function(X) * (1 if label == "good" else -1)
    assert np.array_equal(flagged, ranks >= model.threshold_)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    X, y = frauds(seed=1)
    assert certify(model, X, y).n_errors == np.sum(model.predict(X) != y)


def test_two_targets_are_both_met():
    certificate = fit(min_recall=0.7, max_false_positive_rate=0.2).certificate_
    assert [claim.bound for claim in certificate.claims[1:]] == [0.7, 0.8]
    for claim in certificate.claims[1:]:
        assert beta.ppf(0.05 / 3, claim.count, claim.n - claim.count + 1) >= claim.bound


@pytest.mark.parametrize(
    "options",
    [{"min_recall": 0.8}, {"costs": {"fraud": 8}}, {"min_precision": 0.6, "method": "folds"}],
    ids=lambda options: next(iter(options)),
)
def test_the_threshold_is_in_the_file_and_the_hash_and_verifies(options, tmp_path):
    X, y = frauds()
    model = fit(LEARNERS[0], **options)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    loaded.verify(X, y)
    assert loaded.threshold_ == model.threshold_ is not None
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert np.array_equal(loaded.holdout_indices_, model.holdout_indices_)
    plain = fit(LEARNERS[0], method=model.method)
    assert plain.threshold_ is None
    assert plain.certificate_.model_hash != model.certificate_.model_hash


@pytest.mark.parametrize(
    "learner",
    [RandomForestClassifier(15), BoostClassifierCV(algorithms=["gentle"], max_depths=[1])],
    ids=["overfitted", "calibrated"],
)
def test_costs_choose_a_threshold_near_the_best_one_at_no_price(learner):
    model = fit(learner, n=2500, costs={"fraud": 9}, pos_label=None)
    X, y = frauds(20_000, seed=1)

    def cost(flagged):
        return np.where(y == "fraud", 9 * ~flagged, flagged).mean()

    best = cost(expit(3 * X[:, 0] - 3) > 0.1)
    assert cost(model.predict(X) == "fraud") < 1.35 * best
    assert cost(model.estimator_.predict_proba(X)[:, 0] > 0.5) > 2 * best
    certificate = model.certificate_
    k, n = certificate.n_errors, certificate.n
    assert certificate.error_bound == pytest.approx(beta.isf(0.025, k + 1, n - k))


class Untrainable(LogisticRegression):
    def fit(self, X, y):
        raise AssertionError("it was trained")


def test_too_few_positives_are_refused_before_any_training():
    with pytest.raises(Refused, match=r"takes 368 held-out positive rows.*No held-out row has"):
        fit(Untrainable(), n=1000, min_recall=0.99)


def test_a_target_beyond_the_training_rows_is_refused_before_the_holdout_is_read():
    with pytest.raises(Refused, match=r"Within reach is a recall of .*No held-out row has been"):
        fit(min_recall=0.95, min_precision=0.9)


def test_a_target_that_only_the_holdout_misses_says_that_its_rows_are_spent():
    with pytest.raises(Refused, match=r"Within reach.*another target needs new rows"):
        fit(min_precision=0.85, holdout=0.05)


def test_the_sizes_of_held_out_groups_do_not_move_the_thresholds():
    """A group's size can foretell its loss, so it is part of what the thresholds must not see."""
    (X, y), groups = frauds(1500), np.arange(1500) // 3
    model = CertifiedClassifier(LEARNERS[1], pos_label="fraud", min_recall=0.5, random_state=0)
    tried = model.fit(X, y, groups).certificate_.basis.thresholds
    more = np.append(np.arange(1500), np.tile(model.holdout_indices_, 3))
    assert model.fit(X[more], y[more], groups[more]).certificate_.basis.thresholds == tried
