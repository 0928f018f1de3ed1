"""`fit` with directions, class weights and a least band size, and the scorecard that results."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from certboost import BoostClassifier, CertifiedClassifier, load
from certboost._cli import main
from tests.export.test_scorecard import X, Y

FIXED = "--algorithm", "real", "--rounds", 30, "--depth", 1, "--seed", 0


def certboost(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def fit(tmp_path):
    X.assign(y=Y, late=(Y == "bad") * 1).to_csv(tmp_path / "rows.csv", index=False)

    def run(*flags, target="y", drop="late"):
        files = tmp_path / "rows.csv", "-o", tmp_path / "model.json"
        return certboost("fit", *files, "--target", target, "--drop", drop, *flags)

    return run


def test_the_flags_train_the_model_that_python_does(fit, tmp_path):
    flags = "--monotone", "Age=up,debt=down", "--class-weight", "bad=3", "--min-band-size", 50
    assert "'debt' grows, the chance of 'good' can only fall" in fit(*FIXED, *flags).stderr
    shape = {"monotonic_cst": [1, -1, 0], "class_weight": {"bad": 3}, "min_band_size": 50}
    learner = BoostClassifier(algorithm="real", n_estimators=30, **shape)
    twin, model = (
        CertifiedClassifier(learner, random_state=0).fit(X, Y),
        load(tmp_path / "model.json"),
    )
    np.testing.assert_array_equal(model.decision_function(X), twin.decision_function(X))
    assert model.certificate_.n_errors == twin.certificate_.n_errors
    debts = X.iloc[[0] * 50].assign(debt=np.linspace(0, 5, 50))
    steps = np.diff(model.predict_proba(debts)[:, 1])
    assert steps.min() < 0 == steps.max()
    assert certboost("verify", tmp_path / "model.json", tmp_path / "rows.csv").exit_code == 0


def test_a_direction_and_the_card_speak_of_the_positive_class(fit, tmp_path):
    assert fit(*FIXED, "--pos-label", "bad", "--monotone", "debt=up").exit_code == 0
    model = load(tmp_path / "model.json")
    debts = X.iloc[[0] * 50].assign(debt=np.linspace(0, 5, 50))
    steps = np.diff(model.predict_proba(debts)[:, 0])
    assert steps.min() == 0 < steps.max()
    model.export(tmp_path / "card.csv", "scorecard", X=X, y=Y)
    events = pd.read_csv(tmp_path / "card.csv")["events"][0], model.scorecard(X, Y)[0]["events"]
    assert set(events) == {np.sum(Y == "bad")}


@pytest.mark.parametrize("weight", ["balanced", "1=4,0=0.5"])
def test_a_heavier_class_is_predicted_more(weight, fit, tmp_path):
    flagged = []
    for flags in (), ("--class-weight", weight):
        assert fit(*FIXED, *flags, target="late", drop="y").exit_code == 0
        flagged.append(load(tmp_path / "model.json").predict(X).sum())
    assert flagged[1] > 1.2 * flagged[0]


def test_a_tuned_scorecard_for_review(fit, tmp_path):
    assert fit("--min-band-size", 0.1, "--algorithm", "gentle").exit_code == 0
    files = tmp_path / "model.json", "--data", tmp_path / "rows.csv", "-o", tmp_path / "card.csv"
    scale = "--pos-label", "bad", "--base-score", 500, "--decimals", 0
    assert (
        "not the certified model" in certboost("export", *files, "--to", "scorecard", *scale).stderr
    )
    card = pd.read_csv(tmp_path / "card.csv")
    assert card.loc[0, ["rows", "events"]].tolist() == [len(Y), np.sum(Y == "bad")]
    assert set(card.groupby("feature")["rows"].sum()) == {len(Y)}
    assert card.loc[card["rule"].str.contains("x [<>=]"), "rows"].min() >= 70
    assert "500 means odds of 50 good to 1 bad" in card["rule"].iloc[-2]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--monotone", "age"], 2, "Write it as age=up"),
        (["--monotone", "age=left"], 2, "Use up or down"),
        (["--monotone", "age=up,age=down"], 2, "twice"),
        (["--monotone", "agee=up"], 2, "Did you mean 'age'"),
        (["--monotone", "late=up"], 2, "'late', which is not a feature"),
        (["--monotone", "job=up"], 2, "'job', a category"),
        (["--monotone", "age=up", "--target", "job"], 2, "--monotone needs two classes"),
        (["--monotone", "age=up", "--method", "margin"], 1, "cannot take --monotone"),
        (["--class-weight", "balanced", "--method", "occam"], 1, "cannot take --class-weight"),
        (["--class-weight", "bad=1,good=1,worse=2"], 2, "names 'worse', but the classes"),
        (["--class-weight", "bad=-1"], 2, "a number above 0"),
        (["--min-band-size", 0.05, "--depth", 3], 2, "needs --depth 1"),
    ],
)
def test_what_cannot_apply_is_refused_by_name(flags, status, message, fit, tmp_path):
    result = fit(*flags)
    assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
    assert not (tmp_path / "model.json").exists()
