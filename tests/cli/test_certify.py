import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import beta

from certboost import BoostClassifier
from certboost._cli import main

SCORES = "--scores scores.csv --target churn --pos-label yes --cutoff 0.5"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The column "new" errs on 100 of 1,000 rows, and "old" on 200."""
    monkeypatch.chdir(tmp_path)
    row = np.arange(1000)
    wrong = {"old": (row % 2) ^ (row < 200), "new": (row % 2) ^ (row < 100)}
    table = pd.DataFrame({"churn": np.where(row % 2, "yes", "no"), **wrong})
    table.assign(old=0.1 + 0.8 * table.old, new=0.1 + 0.8 * table.new).to_csv("scores.csv")
    table.assign(churn=row % 2, patient=row // 4).to_csv("labels.csv", index=False)


@pytest.fixture
def models():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=900), "kind": rng.choice(["a", "b"], 900)})
    table["label"] = 1 * (table.x + (table.kind == "a") + rng.normal(size=900) / 2 > 0.5)
    table[:500].to_csv("train.csv", index=False)
    table[500:][["label", "kind", "x"]].to_csv("fresh.csv", index=False)
    errors = {}
    for name, columns in (("small.json", ["kind"]), ("large.json", ["x", "kind"])):
        model = BoostClassifier(n_estimators=20).fit(table[:500][columns], table.label[:500])
        model.save(name)
        errors[name] = np.sum(model.predict(table[500:][columns]) != table.label[500:])
    return errors


def run(arguments, status=0):
    result = CliRunner().invoke(main, ["certify", *shlex.split(arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def parsed(arguments, status=0):
    return json.loads(run(f"{arguments} --json", status).stdout)


def test_columns_of_scores_are_candidates_and_the_index_is_not():
    result = parsed(SCORES)
    assert (result["n_models"], result["selected_name"], result["n_errors"]) == (2, "new", 100)
    assert result["error_bound"] == pytest.approx(beta.isf(0.025, 101, 900))
    assert parsed(f"{SCORES} --use old --candidates 5")["error_bound"] == pytest.approx(
        beta.isf(0.01, 201, 800)
    )


def test_joint_claims_reach_the_certificate():
    result = parsed(f"{SCORES} --per-class --margin-thresholds 0,0.1 --max-answer-error 0.2")
    kinds = {claim["kind"] for claim in result["claims"]}
    assert kinds == {"margin", "class_error", "precision", "answer_error", "answered"}


def test_predictions_with_and_without_their_groups():
    assert "'patient' looks like an ID" in run("--predictions labels.csv --target churn").stderr
    result = parsed("--predictions labels.csv --target churn --group patient")
    assert (result["n"], result["n_models"], result["observed_error"]) == (250, 2, 0.1)


def test_require_sets_the_exit_status():
    assert "Passed" in run(f"{SCORES} --require 0.125").stdout
    assert "at most 10% is not certified" in run(f"{SCORES} --require 0.1", 1).stdout
    assert parsed(f"{SCORES} --require 0.1", 1)["passed"] is False


def test_a_pass_or_fail_look_shows_only_that_and_later_runs_pay():
    look = f"{SCORES} --use new --ledger ledger.json"
    passed = run(f"{look} --require 0.125")
    assert passed.output == "Passed: with 95% confidence, the error is at most 12.5%.\n"
    assert parsed(f"{look} --require 0.125", 1) == {
        "passed": False,
        "required": 0.125,
        "delta": 0.05,
    }
    assert parsed(look)["error_bound"] == pytest.approx(0.1324008850, abs=1e-9)


@pytest.mark.parametrize(
    "option",
    [
        "--per-class",
        "--max-answer-error 0.1",
        "--margin-thresholds all",
        "--group old",
        "--candidates 3",
        "--rows training",
    ],
)
def test_a_ledger_refuses_all_else_before_it_is_touched(option):
    assert run(f"{SCORES} --ledger ledger.json {option}", 1).stderr.startswith("Refused")
    assert not Path("ledger.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give MODEL"),
        ("--data scores.csv", "Give MODEL"),
        ("scores.csv --data scores.csv", "not a certboost model"),
        ("--scores scores.csv", "--target"),
        ("--scores scores.csv --target churn --cutoff 0.5", "--pos-label"),
        ("--scores scores.csv --target churn --pos-label yes", "--cutoff 0.5"),
        ("--scores labels.csv --target churn --use churn", "holds the labels"),
        ("--predictions labels.csv --target churn --cutoff 0.5", "--scores only"),
        ("--predictions scores.csv --target churn", "Spell both alike"),
        (f"{SCORES} --require 15", "--require must be"),
        (f"{SCORES} --delta nan", "delta must be"),
        (f"{SCORES} --margin-thresholds x", "numbers between commas"),
        (f"{SCORES} --ledger scores.csv", "not a ledger"),
        (f"{SCORES} --ledger ledger.json --require 0.2", "one model"),
    ],
)
def test_bad_input(arguments, message):
    before = Path("scores.csv").read_bytes()
    assert message in run(arguments, 2).stderr
    assert Path("scores.csv").read_bytes() == before


def test_a_blank_score_is_named_and_never_dropped():
    Path("blank.csv").write_text("y,score\n1,2.5\n0,\n0,-1\n")
    assert "empty in line 3" in run("--scores blank.csv --target y", 2).stderr


def test_saved_models(models):
    result = parsed("small.json large.json --data fresh.csv")
    assert (result["selected_name"], result["n_errors"]) == ("large.json", models["large.json"])
    assert result["n_models"] == 2
    assert "own training rows" in run("large.json --data train.csv", 1).stderr


def test_saved_models_share_a_ledger(models):
    run("small.json --data fresh.csv --ledger ledger.json --require 0.05", 1)
    bound = parsed("large.json --data fresh.csv --ledger ledger.json")["error_bound"]
    count = models["large.json"]
    assert bound == pytest.approx(beta.isf(0.05 / 12, count + 1, 400 - count))


def test_a_model_fitted_to_groups_is_not_certified_as_if_it_had_none():
    x = np.random.default_rng(0).normal(size=600)
    table = pd.DataFrame({"x": x, "farm": np.arange(600) // 3, "y": x > 0})
    table[:300].to_csv("old.csv", index=False)
    fit = "fit old.csv --target y --group farm -o m.json --algorithm discrete --rounds 3 --depth 1"
    assert CliRunner().invoke(main, fit.split()).exit_code == 0
    table[300:].to_csv("new.csv", index=False)
    assert "--group" in run("m.json --data new.csv", 1).stderr
    assert parsed("m.json --data new.csv --group farm")["n"] == 100
    table[300:].rename(columns=str.upper).to_csv("new.csv", index=False)
    assert "--group" in run("m.json --data new.csv", 1).stderr
    table[300::3].to_csv("new.csv", index=False)
    assert "groups" not in run("m.json --data new.csv").stderr
    table[300:].drop(columns="farm").to_csv("new.csv", index=False)
    assert "fitted to rows in groups" in run("m.json --data new.csv").stderr
    assert ["in groups" in note for note in parsed("m.json --data new.csv")["notes"]] == [True]
