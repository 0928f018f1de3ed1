"""Pickles, files and a ledger that release 0.1.0 wrote, with the results that it gave."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

import certboost
from tests.samples import run

FOLDER = Path(__file__).with_name("version-1")
TABLE = pl.read_csv(FOLDER / "loans.csv", try_parse_dates=True)
X, Y = TABLE.select("income", "age", "region", "opened"), TABLE["repaid"]
EXPECTED = json.loads((FOLDER / "expected.json").read_bytes())


def unpickle(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", ["boost", "tuned", "certified", "grouped", "occam", "drop_in"])
def test_a_pickled_estimator_scores_as_it_did_and_can_be_fitted_again(name):
    model = unpickle(name)
    rows = X.select(pl.col("income").fill_null(50), "age").to_numpy() if name == "drop_in" else X
    for copy in model, pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.decision_function(rows[:12]), EXPECTED[name])
    assert type(model).__name__ in repr(model)
    assert set(clone(model).fit(rows, Y.to_numpy()).predict(rows)) == {"no", "yes"}


@pytest.mark.parametrize("name", ["certified", "grouped", "occam"])
def test_a_pickled_certificate_verifies_and_can_be_saved(name, tmp_path):
    model, groups = unpickle(name), TABLE["client"] if name == "grouped" else None
    model.verify(X, Y, groups)
    model.save(tmp_path / "model.json")
    assert certboost.load(tmp_path / "model.json").certificate_ == model.certificate_
    assert run("verify", tmp_path / "model.json", FOLDER / "loans.csv").exit_code == 0


@pytest.mark.parametrize("name", ["grouped", "abstaining", "folds"])
def test_a_file_verifies_by_the_rules_of_its_version(name):
    result = run("verify", FOLDER / f"{name}.json", FOLDER / "loans.csv")
    assert result.exit_code == 0, result.output


def test_pickled_records_open():
    records = unpickle("records")
    assert records["certificate"] == certboost.load(FOLDER / "abstaining.json").certificate_
    assert records["plan"] == certboost.plan(0.05, 0.1)
    assert records["evidence"].predictors == certboost.bounds.Votes(
        cuts="pilot", n_features=3, n_cuts=9
    )
    assert isinstance(records["refused"], certboost.Refused)
    assert isinstance(records["bound"], certboost.bounds.Bound)
    assert all(repr(record) for record in records.values())


def test_a_ledger_goes_on_where_it_was(tmp_path):
    ledger = shutil.copy(FOLDER / "ledger.json", tmp_path)
    holdout = certboost.Holdout(X[200:], Y[200:], ledger=ledger)
    third = holdout.certify(certboost.load(FOLDER / "uncertified.json"))
    assert third.error_bound == pytest.approx(EXPECTED["third_look"], rel=1e-12)
