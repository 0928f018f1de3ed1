"""Our own models know their training rows, wherever they are nested."""

import json

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from certboost import (
    BoostClassifier,
    CertboostWarning,
    CertifiedClassifier,
    Holdout,
    InputError,
    Refused,
    certify,
)

X, CODES = make_classification(1200, 5, flip_y=0.1, random_state=0)
Y = CODES + 1
OLD, NEW = slice(600), slice(600, None)


def boost(**options):
    return BoostClassifier(n_estimators=10, **options)


@pytest.mark.parametrize(
    "model",
    [
        boost(),
        boost(n_iter_no_change=3, random_state=0),
        make_pipeline(StandardScaler(), boost()),
        GridSearchCV(make_pipeline(StandardScaler(), boost()), {}, cv=2),
        CertifiedClassifier(boost(), random_state=0),
        CertifiedClassifier(make_pipeline(StandardScaler(), boost()), random_state=0),
        FixedThresholdClassifier(boost(), threshold=0.4),
        CalibratedClassifierCV(boost(), cv=2),
        VotingClassifier([("ours", boost())]),
    ],
    ids=lambda model: type(model).__name__,
)
def test_training_rows_are_refused_and_fresh_ones_pass(model):
    model.fit(X[OLD], Y[OLD])
    for rows in (OLD, np.arange(600)[::-1], slice(200), slice(None)):
        with pytest.raises(Refused, match="training rows"):
            certify(model, X[rows], Y[rows])
    certificate = certify(model, X[NEW], Y[NEW])
    assert certificate.n_errors == np.sum(model.predict(X[NEW]) != Y[NEW])
    assert "honest duplicates" in certificate.checked[0]


def test_rows_that_stopped_the_training_are_refused():
    model = boost(n_iter_no_change=3, random_state=0).fit(X[OLD], Y[OLD])
    assert model.model_.sketch.n_rows == 600


def test_one_tainted_candidate_refuses_the_list():
    clean, tainted = boost().fit(X[OLD], Y[OLD]), BoostClassifier(n_estimators=1).fit(X, Y)
    with pytest.raises(Refused):
        certify([clean, tainted], X[NEW], Y[NEW])


def test_without_a_sketch_freshness_is_only_assumed():
    certificate = certify(boost(row_sketch=False).fit(X[OLD], Y[OLD]), X[OLD], Y[OLD])
    assert certificate.checked == ()
    assert any("Nothing was fitted" in sentence for sentence in certificate.assumptions)


def test_only_the_whole_function_gets_a_hash():
    alone = boost().fit(X[OLD], Y[OLD])
    assert certify(alone, X[NEW], Y[NEW]).model_hash == alone.model_.digest
    for wrapped in (make_pipeline(StandardScaler(), boost()), FixedThresholdClassifier(boost())):
        certificate = certify(wrapped.fit(X[OLD], Y[OLD]), X[NEW], Y[NEW])
        assert certificate.model_hash is None
        assert "unchanged" in certificate.assumptions[-1]


@pytest.mark.parametrize("labels", [Y, Y + (X[:, 0] > 1)], ids=["two classes", "three"])
def test_margins_are_the_models_own(labels):
    model = boost().fit(X[OLD], labels[OLD])
    margins = model.margins(X[NEW], labels[NEW])
    claims = certify(model, X[NEW], labels[NEW], margin_thresholds=[0, 0.2, 1]).claims
    assert [claim.count for claim in claims] == [np.sum(margins <= t) for t in (0, 0.2, 1)]


def test_the_lead_is_as_the_certificate_describes_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3))
    y = X.sum(axis=1) + rng.normal(size=4000) / 2 > 0
    model = boost().fit(X[OLD], y[OLD])
    certificate = certify(model, X[NEW], y[NEW], max_answer_error=0.1)
    assert certificate.lead == "|decision_function|"
    answered = certificate.answers(abs(model.decision_function(X[NEW])))
    assert answered.sum() == certificate.claims[1].n < certificate.n


def test_a_ledger_charges_for_a_refusal_but_not_for_missing_columns(tmp_path):
    holdout = Holdout(X[NEW], Y[NEW], ledger=tmp_path / "ledger")
    with pytest.raises(InputError, match="expecting 4 features"):
        holdout.meets(boost().fit(X[OLD, :4], Y[OLD]), 0.5)
    with pytest.raises(Refused) as refusal:
        holdout.meets(boost().fit(X, Y), 0.5)
    assert not any(map(str.isdigit, str(refusal.value)))
    looks = json.loads((tmp_path / "ledger").read_text())["looks"]
    assert [look["kind"] for look in looks] == ["refusal"]


class Cautious(BoostClassifier):
    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 1e9).astype(int)]


@pytest.mark.parametrize("wrap", [lambda model: model, CertifiedClassifier])
def test_a_subclass_is_certified_by_its_own_predict(wrap, tmp_path):
    model = CertifiedClassifier(wrap(Cautious(n_estimators=5)), random_state=0).fit(X[OLD], Y[OLD])
    assert set(model.predict(X)) == {1}
    assert model.certificate_.observed_error > 0.4
    assert model.certificate_.model_hash is None
    assert certify(model, X[NEW], Y[NEW]).model_hash is None
    with pytest.raises(InputError, match="own learners"):
        model.save(tmp_path / "model.json")
    with pytest.raises(Refused, match="training rows"):
        certify(model, X[OLD], Y[OLD])


@pytest.mark.filterwarnings("error")
def test_a_model_fitted_to_groups_warns_when_fresh_rows_have_none():
    groups = np.arange(600) // 3
    model = CertifiedClassifier(BoostClassifier(n_estimators=5), random_state=0)
    model.fit(X[OLD], Y[OLD], groups)
    assert not certify(model, X[NEW], Y[NEW], groups=groups).notes
    with pytest.warns(CertboostWarning, match="fitted to rows in groups"):
        assert "in groups" in certify(model, X[NEW], Y[NEW]).notes[-1]
    with pytest.warns(CertboostWarning, match="fitted to rows in groups"):
        Holdout(X[NEW], Y[NEW]).meets(model, 0.5)
