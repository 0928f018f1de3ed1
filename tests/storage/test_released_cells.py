"""Models of release 0.1.0 whose cells it read by older rules. Never write these files again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.dummy import DummyClassifier

import certboost
from tests.samples import run

FOLDER = Path(__file__).with_name("version-1") / "cells"
EXPECTED = json.loads((FOLDER / "expected.json").read_bytes())
CODES = [617700169958293503, 617700169958031359]


@pytest.fixture(params=["as stored", "saved again"])
def stored(request, tmp_path):
    def path(name):
        if request.param == "as stored":
            return FOLDER / f"{name}.json"
        certboost.load(FOLDER / f"{name}.json").save(tmp_path / "again.json")
        return tmp_path / "again.json"

    return path


def test_its_own_levels_and_dates_are_read_as_when_it_was_fitted(stored):
    rows = pd.read_csv(FOLDER / "features.csv", dtype=str)[:12]
    assert_array_equal(
        certboost.load(stored("features")).decision_function(rows), EXPECTED["features"]
    )
    assert run("verify", stored("features"), FOLDER / "features.csv").exit_code == 0


def test_codes_that_it_rounded_still_match_and_its_columns_go_by_position(stored):
    X = pd.DataFrame({2020: pd.array([*CODES, None], "Int64"), 2021: [0, 1, 0]})
    assert_array_equal(certboost.load(stored("codes")).decision_function(X), EXPECTED["codes"])


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("regions", [], "rows of class 'NA' were left out"),
        ("sections", [], "labels '1.1', '1.10' were not kept apart"),
        ("features", ["--dates", "ymd"], "two-digit year that comes first in 'day'"),
    ],
)
def test_verify_names_a_misread_and_says_to_fit_again(stored, name, options, cause):
    result = run("verify", stored(name), FOLDER / f"{name}.csv", "--json", *options)
    assert result.exit_code == 1
    assert cause in (said := json.loads(result.stdout)["mismatches"][-1])
    assert "Fit the model again" in said


def test_a_changed_table_is_not_blamed_on_a_misread(tmp_path):
    lines = (FOLDER / "features.csv").read_text().splitlines()
    (tmp_path / "short.csv").write_text("\n".join(lines[:50]))
    result = run("verify", FOLDER / "features.json", tmp_path / "short.csv")
    assert result.exit_code == 1
    assert "misread" not in result.output


def test_a_ledger_knows_rows_with_long_codes(tmp_path):
    codes = pd.array([CODES[0], 2**63 - 5, None] * 10, "Int64")
    X, y = pd.DataFrame({"code": codes, "word": ["1.1", "1.10", "x"] * 10}), np.tile([0, 1, 0], 10)
    ledger = shutil.copy(FOLDER / "ledger.json", tmp_path)
    certboost.Holdout(X, y, ledger=ledger).certify(DummyClassifier().fit(X, y))
    assert len(json.loads(Path(ledger).read_bytes())["looks"]) == 2
