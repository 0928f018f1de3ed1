import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from scipy.stats import beta

import certboost
from certboost._cli import main

FIXED = "--algorithm discrete --depth 1 --rounds 30"


def run(line, *, status=0, stdin=None):
    result = CliRunner().invoke(main, line.split(), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def table(result):
    return pl.read_csv(io.StringIO(result.stdout)).to_pandas()


def make_rows(n, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "amount": rng.normal(2000, 1000, n).round(2),
            "town": rng.choice(["Lyon", "São Paulo", "Oslo"], n),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "member": rng.random(n) < 0.5,
        }
    )
    score = rows.amount / 1000 + (rows.town == "Oslo") + (rows.joined.dt.year > 2020) + rows.member
    rows.loc[::25, "amount"] = np.nan
    return rows.assign(label=np.where(score + rng.normal(0, 0.4, n) > 3.4, "+", "-"))


def fit_in_python(X, y, seed=0):
    learner = certboost.BoostClassifier(n_estimators=30, random_state=seed)
    return certboost.CertifiedClassifier(learner, random_state=seed).fit(X, y)


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = make_rows(600, seed=0)
    rows.to_csv("d.csv", index_label="id")
    return rows


@pytest.fixture
def model(rows):
    run(f"fit d.csv --target label -o m.json {FIXED}")
    return certboost.load("m.json")


def test_fit_prints_the_exact_binomial_bound_and_how_it_read_the_columns(rows):
    result = run(f"fit d.csv --target LABEL -o m.json {FIXED} --holdout 0.5 --delta 0.01 --json")
    found = json.loads(result.stdout)
    k, n = found["n_errors"], found["n"]
    assert n == 300
    assert found["error_bound"] == pytest.approx(beta.isf(0.01, k + 1, n - k))
    for words in ("amount (24 missing)", "town (3 levels)", "id (looks like a row ID)"):
        assert words in result.stderr


def test_every_format_and_python_give_one_model(rows):
    rows.to_csv("d.csv")
    rows.to_parquet("d.parquet")
    rows.to_excel("d.xlsx", index=False)
    rows.to_csv("d.tsv.gz", sep="\t")
    rows.to_csv("german.csv", sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252")
    run(f"fit d.csv --target label -o m.json {FIXED}")
    seed = certboost.load("m.json").seed_
    expected = fit_in_python(rows.drop(columns="label"), rows.label, seed).certificate_
    for name in ("d.csv", "d.parquet", "d.xlsx", "d.tsv.gz", "german.csv", "-"):
        line = f"fit {name} --target label -o m.json {FIXED} --json"
        found = json.loads(run(line, stdin=Path("d.csv").read_bytes()).stdout)
        assert (found["model_hash"], found["n_errors"]) == (expected.model_hash, expected.n_errors)


def test_predict_agrees_with_python_and_is_quiet_on_like_rows(model):
    new = make_rows(500, seed=1)
    new.iloc[:, ::-1].rename(columns=str.upper).to_csv("new.csv", index_label="key")
    result = run("predict m.json new.csv --keep key --strict")
    scored = table(result)
    assert list(scored) == ["key", "prediction", "p_+", "p_-"]
    assert_array_equal(scored.key, new.index)
    assert_array_equal(scored.prediction, model.predict(new))
    assert_array_equal(scored[["p_+", "p_-"]], model.predict_proba(new))
    assert result.stderr == ""
    as_json = json.loads(run("predict m.json new.csv --json").stdout)
    assert as_json == scored.drop(columns="key").to_dict("records")


@pytest.mark.parametrize("named", [True, False])
def test_a_model_from_python_predicts_at_the_command_line(rows, named):
    X = rows[["amount", "town", "member"]]
    model = fit_in_python(X if named else X.to_numpy(), rows.label)
    model.save("m.json")
    X.to_csv("head.csv", index_label="id")
    X.to_csv("bare.csv", index=False, header=False)
    for line in ("head.csv --keep id", "bare.csv --no-header"):
        assert_array_equal(
            table(run(f"predict m.json {line}"))["p_-"], model.predict_proba(X)[:, 1]
        )


def test_files_with_no_header_are_matched_by_their_width(rows):
    rows = rows[["label", "amount", "member"]]
    rows.to_csv("all.csv", header=False)
    rows.drop(columns="label").to_csv("unlabelled.csv", header=False)
    rows.assign(more=1).to_csv("wider.csv", header=False)
    run(f"fit all.csv --no-header --target 2 -o m.json {FIXED}")
    scored = run("predict m.json all.csv --no-header").stdout
    assert run("predict m.json unlabelled.csv --no-header").stdout == scored
    assert "5 columns and no header" in run("predict m.json wider.csv --no-header", status=2).stderr


def test_the_model_remembers_marks_of_a_missing_value(rows):
    rows.fillna(-999).to_csv("coded.csv")
    run(f"fit coded.csv --target label --missing -999 -o m.json {FIXED}")
    assert run("predict m.json coded.csv").stdout == run("predict m.json d.csv").stdout


def test_drift_is_a_warning_and_strict_writes_nothing(rows, model):
    rows.assign(town="Rome").to_csv("moved.csv")
    assert "'town' has levels never seen" in run("predict m.json moved.csv").stderr
    run("predict m.json moved.csv --strict -o p.csv", status=1)
    assert not Path("p.csv").exists()
    rows[1:2].assign(town="Olso").to_csv("one.csv")
    assert "never seen in training" in run("predict m.json one.csv").stderr


def test_abstention_adds_answered(rows):
    run(f"fit d.csv --target label -o m.json {FIXED} --max-answer-error 0.12 --per-class")
    answered = table(run("predict m.json d.csv")).answered
    assert 0 < answered.sum() < len(rows)
    assert_array_equal(answered, certboost.load("m.json").answers(rows))


def test_reasons_name_columns(rows, model):
    scored = table(run("predict m.json d.csv --reasons 2"))
    assert list(scored)[3:] == ["reason_1", "reason_2"]
    assert scored.reason_1.dropna().str.match("amount|town|joined|member").all()


def test_groups_are_counted_and_are_no_feature(rows):
    rows.assign(shop=np.arange(600) // 3).to_csv("g.csv", index=False)
    found = json.loads(
        run(f"fit g.csv --target label --group shop -o m.json {FIXED} --json").stdout
    )
    assert (found["n"], found["n_errors"]) == (60, None)
    assert "shop" not in certboost.load("m.json").feature_names_in_


def test_a_named_setting_is_fixed_while_the_rest_are_tuned(rows):
    run("fit d.csv --target label -o m.json --algorithm gentle --depth 2 --learning-rate 0.3")
    settings = certboost.load("m.json").estimator_.get_params()
    assert [settings[k] for k in ("algorithm", "max_depth", "learning_rate")] == ["gentle", 2, 0.3]


@pytest.mark.parametrize("method", ["folds", "margin", "occam"])
def test_other_methods(rows, method):
    settings = FIXED if method == "folds" else ""
    result = run(f"fit d.csv --target label -o m.json --method {method} {settings} --json")
    assert json.loads(result.stdout)["method"] == method


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit d.csv --target lable -o x.json", "Did you mean 'label'"),
        ("fit d.csv --target amount -o x.json", "continuous"),
        ("fit d.csv --target label -o d.csv", "would overwrite"),
        ("fit d.csv --target label -o x.json --report x.json", "would overwrite"),
        ("fit d.csv --target label -o nowhere/x.json", "folder does not exist"),
        ("fit d.csv --target label -o x.json --drop twon", "Did you mean 'town'"),
        ("fit d.csv --target label -o x.json --rounds 1000001", "1000000"),
        ("fit d.csv --target label -o x.json --encoding klingon", "klingon"),
        ("predict m.json d.csv -o m.json", "would overwrite"),
        ("predict m.json short.csv -o x.json", "needs the column 'town'"),
        ("predict d.csv m.json", "model"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(rows, model, line, message):
    rows.drop(columns="town").to_csv("short.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(line, status=2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_predict_does_without_scikit_learn(model):
    command = [sys.executable, "-X", "importtime", "-m", "certboost", "predict", "m.json", "d.csv"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "polars" in imports
    assert "sklearn" not in imports


def test_demo_certifies_and_writes_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert json.loads(run("demo --json").stdout)["error_bound"] < 0.12
    assert "malignant" in Path("certboost-demo.html").read_text()
