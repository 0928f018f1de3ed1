"""The flags that ask for claims give what Python gives."""

import json

import numpy as np
import pandas as pd
import pytest

import certboost
from tests.samples import run as run_words

STUMPS = "--algorithm discrete --rounds 10 --depth 1"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    x = rng.normal(size=1500)
    rows = pd.DataFrame({"x": x, "region": rng.choice(["north", "south", None], 1500)})
    rows["amount"] = rng.uniform(1, 9, 1500).round(2)
    rows["y"] = np.where(x + rng.normal(size=1500) / 2 > 1, ">=50K, rich", "poor")
    rows.to_csv("d.csv", index=False)
    return rows


def run(line, *more, status=0):
    result = run_words(*line.split(), *more)
    assert result.exit_code == status, result.output
    return result


def claims_of(line, *more):
    return json.loads(run(f"{line} --json", *more).stdout)["claims"]


def test_columns_of_slices_weights_and_a_reference_are_never_candidates(table):
    rich = ">=50K, rich"
    table = table.assign(x=table.x - 1)
    table.to_csv("s.csv", index=False)
    line = "certify --scores s.csv --target y --by region --weight amount --max-weight 5"
    found = claims_of(
        f"{line} --metrics recall,f1", "--pos-label", rich, "--cost", f"{rich}=4,poor=2"
    )
    options = {"by": table.region, "weights": table.amount, "max_weight": 5, "pos_label": rich}
    options |= {"metrics": ["recall", "f1"], "costs": {rich: 4, "poor": 2}}
    assert found == certboost.certify_scores(table.x, table.y, **options).to_dict()["claims"]
    assert {claim["slice"] for claim in found} == {None, "north", "south", "missing"}
    table[["x", "y"]].assign(old=table.x + 1).to_csv("s.csv", index=False)
    found = claims_of("certify --scores s.csv --target y --against old", "--pos-label", rich)
    expected = certboost.certify_scores(table.x, table.y, pos_label=rich, against=table.x + 1)
    assert found == expected.to_dict()["claims"]


def test_fit_saves_the_model_even_if_it_fails_a_requirement_and_verify_needs_no_flags():
    line = f"fit d.csv --target y -o m.json {STUMPS} --pos-label poor --min-recall 0.9 --by region"
    result = run(f"{line} --weight amount --max-weight 9 --require precision=0.999", status=1)
    assert "Failed: a precision of 'poor' of at least 99.9%" in result.stdout
    model = certboost.load("m.json")
    assert list(model.feature_names_in_) == ["x", "region"]
    assert model.certificate_.passed is False
    run("verify m.json d.csv")
    predicted = pd.read_csv("d.csv").pipe(model.predict)
    run("predict m.json d.csv -o p.csv")
    assert pd.read_csv("p.csv").iloc[:, 0].tolist() == predicted.tolist()


@pytest.mark.parametrize("spelled", [(True, False), (1, 0), ("correct", "incorrect")])
def test_a_column_of_right_and_wrong_in_json_lines(spelled, table):
    right = table.x < 1
    answers = pd.DataFrame(
        {"id": table.index, "ok": right.map(dict(zip((True, False), spelled, strict=True)))}
    )
    answers.assign(topic=table.region).to_json("a.jsonl", orient="records", lines=True)
    found = json.loads(run("certify --data a.jsonl --correct ok --by topic --json").stdout)
    expected = certboost.certify_predictions(right, [True] * 1500, by=table.region)
    assert found["claims"] == expected.to_dict()["claims"]
    assert found["baseline_error"] is None
    refused = run("certify --predictions a.jsonl --correct ok --metrics recall", status=1)
    assert "has no classes" in refused.stderr


def test_a_probability_for_each_class():
    rng = np.random.default_rng(0)
    chances = pd.DataFrame(rng.dirichlet([1, 1, 1], 300), columns=["cat", "dog", "owl"])
    y = chances.idxmax(axis=1).mask(chances.index < 30, "dog")
    chances.assign(y=y).to_csv("p.csv", index=False)
    expected = certboost.certify_scores(chances, y, classes=list(chances), metrics=["brier"])
    found = claims_of("certify --scores p.csv --target y --classes owl,cat,dog --metrics brier")
    assert [claim["bound"] for claim in found] == pytest.approx([c.bound for c in expected.claims])
