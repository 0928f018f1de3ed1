"""A cluster's certificates are one machine's, and the sealed rows never reach the model."""

from dataclasses import replace

import dask.array as da
import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import certboost
from certboost import BoostClassifier, CertboostWarning, CertifiedClassifier, Refused
from certboost._model.overlap import Hashed
from certboost._model.sketch import sketch_rows
from certboost._sampling.split import draw_splits
from certboost.dask import DaskCertifiedClassifier, certify
from certboost.dask._draw import Draw
from certboost.dask._partitions import Part
from tests.dask.comparing import apart, assert_same_model, cut_at

LEARNER = BoostClassifier(n_estimators=5, max_bins=64)


def sealed(n, seed, holdout=0.3):
    return draw_splits("holdout", n, None, holdout, seed)[0].held_out


@pytest.mark.parametrize(("n", "holdout"), [(2, 0.3), (101, 0.99), (5000, 0.001), (1_200_000, 0.3)])
def test_the_draw_seals_the_rows_that_one_machine_seals(n, holdout):
    draw, edges = Draw.sealing(3, n, holdout), [0, 1, n // 2, n]
    parts = [Part(np.empty((edges[i + 1] - edges[i], 0)), start=edges[i]) for i in range(3)]
    held_out = np.concatenate([draw.held_out(part) + part.start for part in parts])
    np.testing.assert_array_equal(held_out, sealed(n, 3, holdout))
    for part in parts:
        assert not np.isin(draw.sample(part, 1000), draw.held_out(part)).any()
        assert len(draw.training(part)) + len(draw.held_out(part)) == len(part)


def test_drift_is_one_machines(client):
    X, y = make_classification(600, 4, random_state=0)
    model = DaskCertifiedClassifier(LEARNER, client=client, random_state=0)
    model.fit(da.from_array(X, (300, 4)), da.from_array(y, 300))
    X[::3, 1] = np.nan
    findings = model.drift(da.from_array(X, ((1, 0, 599), 4)))
    assert findings == model.to_local().drift(X) != []


def test_the_certificate_is_one_machines(client, loans, tmp_path):
    terms = {"per_class": True, "n_attempts": 2, "delta": 0.1, "random_state": 4}
    ours = DaskCertifiedClassifier(LEARNER, client=client, **terms)
    ours.fit(*cut_at(loans, [1, 2, 2, 1700]))
    theirs = CertifiedClassifier(LEARNER, **terms).fit(*apart(loans))
    assert_same_model(ours.model_, theirs.model_)
    assert replace(ours.certificate_, model_hash="") == replace(theirs.certificate_, model_hash="")
    profiles = [replace(m.saved_.profile, score_cuts=(), score_counts=()) for m in (ours, theirs)]
    assert profiles[0] == profiles[1]
    ours.save(tmp_path / "model.json")
    assert certboost.load(tmp_path / "model.json").certificate_ == ours.certificate_


def test_nothing_in_the_sealed_rows_reaches_the_model(client, loans):
    hidden = loans.index.isin(sealed(len(loans), 0))
    other = loans.assign(
        income=loans.income.mask(hidden, -loans.income),
        town=loans.town.mask(hidden, "Fife"),
        repaid=loans.repaid.mask(hidden, "perhaps"),
    )
    first, second = (
        DaskCertifiedClassifier(LEARNER, max_answer_error=0.15, random_state=0, client=client)
        for _ in range(2)
    )
    X, y = cut_at(loans, [1500])
    first.fit(X, y)
    with pytest.warns(CertboostWarning) as warned:
        second.fit(*cut_at(other, [1500]))
    assert any("900 of the held-out rows" in str(warning.message) for warning in warned)
    assert_same_model(first.model_, second.model_)
    assert second.certificate_.n_errors == 900
    answered = client.compute(first.answers(X)).result()[hidden]
    wrong = (first.predict(apart(loans)[0]) != loans.repaid)[hidden]
    claim = next(claim for claim in first.certificate_.claims if claim.kind == "answer_error")
    assert (claim.count, claim.n) == (wrong[answered].sum(), answered.sum())
    assert 0 < claim.n < 900


def test_rows_that_move_between_readings_are_refused(client):
    X = da.arange(1000.0, chunks=500)[:, None]
    X = X.map_blocks(lambda rows: np.random.default_rng().permutation(rows), meta=X._meta)
    with pytest.raises(Refused, match=r"Partition . changed between two readings"):
        DaskCertifiedClassifier(LEARNER, client=client).fit(X, X[:, 0] % 3 == 0)


def test_a_table_appended_to_itself_is_noted(client, loans):
    with pytest.warns(CertboostWarning, match="1 of the 2 partitions repeat another"):
        model = DaskCertifiedClassifier(LEARNER, client=client).fit(
            *cut_at(loans.iloc[np.tile(np.arange(500), 2)], [500])
        )
    assert "repeat another" in str(model.certificate_)


@pytest.mark.parametrize(
    "claims",
    [{"per_class": True}, {"margin_thresholds": [0, 0.2]}, {"anytime": True, "require": 0.06}],
    ids=str,
)
def test_counts_add_up_for_models_of_any_library(client, claims):
    X, y = make_classification(2000, 8, random_state=1)
    models = [DecisionTreeClassifier(random_state=0), LogisticRegression(), BoostClassifier()]
    models = [model.fit(X[:500], y[:500]) for model in models]
    order = 500 + np.argsort(y[500:], kind="stable")
    X, y, chunks = X[order], y[order], (100, 0, 1399, 1)
    fresh = da.from_array(X, (chunks, -1)), da.from_array(y, (chunks,))
    ours = certify(models, *fresh, n_candidates=7, client=client, **claims)
    assert ours == certboost.certify(models, X, y, n_candidates=7, **claims)


def test_training_rows_are_found_however_thinly_they_are_spread(client):
    X, y = make_classification(4020, 8, random_state=1)
    model = BoostClassifier(n_estimators=3).fit(X[:2000], y[:2000])
    with pytest.raises(Refused, match="own training rows"):
        certify(model, da.from_array(X[:2000], 700), da.from_array(y[:2000]), client=client)
    rows = np.arange(2000, 4000).reshape(10, 200)
    rows[:, :3] = np.arange(30).reshape(10, 3)
    assert certboost.certify(model, X[rows[0]], y[rows[0]]).n == 200
    with pytest.raises(Refused, match="include the model's training rows"):
        certify(
            model,
            da.from_array(X[rows.ravel()], 200),
            da.from_array(y[rows.ravel()]),
            client=client,
        )


@pytest.mark.parametrize("n_reused", [0, 500])
def test_the_smallest_hashes_of_many_rows_tell_as_all_do(n_reused):
    X = np.random.default_rng(0).random((303_000, 2))
    y, old = np.zeros(len(X), int), sketch_rows(X[:3000], np.zeros(3000, int))
    X, y = X[3000 - n_reused :], y[3000 - n_reused :]
    hashed = Hashed.of(old, X[:100_000], y[:100_000]) + Hashed.of(old, X[100_000:], y[100_000:])
    assert len(hashed.hashes) < len(X) / 4
    assert (
        hashed.overlap().significant == Hashed.of(old, X, y).overlap().significant == (n_reused > 0)
    )


def test_claims_that_a_cluster_cannot_count_are_refused_before_any_work():
    model, X, y = LogisticRegression().fit([[0], [1]], [0, 1]), None, None
    for attempt, message in [
        (lambda: DaskCertifiedClassifier(method="folds").fit(X, y), "holdout method only"),
        (lambda: DaskCertifiedClassifier().fit(X, y, groups=[1]), "cannot keep groups"),
        (lambda: DaskCertifiedClassifier().fit(X, y, time=[1]), "does not take time"),
        (lambda: DaskCertifiedClassifier(model).fit(X, y), "this is a LogisticRegression"),
        (lambda: certify(model, X, y, groups=[1]), "cannot keep groups"),
        (lambda: certify(model, X, y, rows="training"), "fitted to these rows"),
        (lambda: certify(model, X, y, margin_thresholds="all"), "List the margin thresholds"),
        (lambda: certify(model, X, y, max_answer_error=0.1), "when you fit"),
    ]:
        with pytest.raises(Refused, match=message):
            attempt()
