"""Files that release 0.1.0 wrote. Every later release must read them: never write them again."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from certboost import Refused, certify, load
from certboost._storage.model_file import read_model
from tests.samples import run

FOLDER = Path(__file__).with_name("version-1")
TABLE = pl.read_csv(FOLDER / "loans.csv", try_parse_dates=True)

pytestmark = pytest.mark.parametrize("name", ["stumps", "trees", "margin", "occam"])


def goes_left(trees, node, feature, value):
    if feature["kind"] == "category":
        codes = trees["levels"][trees["level_start"][node] : trees["level_start"][node + 1]]
        return value in [feature["levels"][code] for code in codes]
    if value is None:
        return trees["missing_left"][node]
    number = (value - date(1970, 1, 1)).days if feature["kind"] == "date" else value
    return number <= trees["threshold"][node]


def scores_by_hand(document, row):
    """The format as docs/model-file.md describes it, with none of certboost's code."""
    trees, features = document["ensemble"], document["schema"]["features"]
    scores = [0.0] * trees["n_outputs"]
    for node in trees["tree_start"][:-1]:
        while trees["feature"][node] >= 0:
            feature = features[trees["feature"][node]]
            node = trees["left"][node] + (not goes_left(trees, node, feature, row[feature["name"]]))
        scores[trees["output"][node]] += trees["value"][node]
    return scores


def test_it_scores_as_the_format_says(name):
    document = json.loads((FOLDER / f"{name}.json").read_bytes())
    model = load(FOLDER / f"{name}.json")
    expected = [scores_by_hand(document, row) for row in TABLE.iter_rows(named=True)]
    np.testing.assert_allclose(model.decision_function(TABLE), np.squeeze(expected), atol=1e-12)
    assert model.certificate_.error_bound == document["certificate"]["error_bound"]


def test_it_still_verifies(name):
    result = run("verify", FOLDER / f"{name}.json", FOLDER / "loans.csv")
    assert result.exit_code == 0, result.output


def test_it_still_knows_its_training_rows(name):
    model = load(FOLDER / f"{name}.json")
    with pytest.raises(Refused, match="training rows"):
        certify(model, TABLE, TABLE[model.model_.schema.target], groups=TABLE["client"])


def test_it_keeps_its_hash_and_its_rules_when_saved_again(name, tmp_path):
    load(FOLDER / f"{name}.json").save(tmp_path / "again.json")
    old = json.loads((FOLDER / f"{name}.json").read_bytes())
    new = json.loads((tmp_path / "again.json").read_bytes())
    assert (new["version"], read_model(tmp_path / "again.json").version) == (2, 1)
    assert new["model_hash"] == old["model_hash"]
    assert run("verify", tmp_path / "again.json", FOLDER / "loans.csv").exit_code == 0
