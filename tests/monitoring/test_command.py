import base64
import json
import re

import numpy as np
import polars as pl
import pytest

from certboost import BoostClassifier, Monitor
from tests.samples import certified, loans, run


@pytest.fixture(scope="module")
def model():
    return certified(per_class=True).fit(*loans(2000))


@pytest.fixture(autouse=True)
def _folder(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.json")


def batch(seed, *, noisy=False):
    X, y = loans(400, seed)
    X.with_columns(y.shuffle(0) if noisy else y).write_csv(name := f"batch-{seed}.csv")
    return name


def monitor(*arguments):
    return run("monitor", *arguments, "--state", "state.json")


def test_the_life_of_a_monitor(model):
    first = monitor("model.json", batch(1), "--json")
    X, y = loans(400, 1)
    status = json.loads(first.stdout)
    assert (first.exit_code, first.stderr) == (0, "")
    assert status["limit"] == model.certificate_.error_bound
    assert status["n_errors"] == np.sum(model.predict(X) != y.to_numpy())

    again = monitor("model.json", batch(1), "--batch", "renamed")
    assert (again.exit_code, again.stdout) == (2, "")
    assert "already counted" in again.stderr

    raised = monitor("model.json", batch(2, noisy=True), "--batch", "june")
    assert raised.exit_code == 1
    assert raised.stdout.startswith("Alarm, raised at batch 2 ('june')")
    assert monitor("model.json", batch(3)).exit_code == 1

    shown = monitor("--json")
    assert shown.exit_code == 1
    in_python = Monitor(model.certificate_, model=model, state="state.json")
    assert json.loads(shown.stdout) == in_python.to_dict()
    assert in_python.to_dict()["n_batches"] == 3


def test_one_classs_misses(model):
    status = json.loads(monitor("model.json", batch(1), "--label", "yes", "--json").stdout)
    X, y = loans(400, 1)
    predicted = model.predict(X)[y == "yes"]
    assert (status["n"], status["n_errors"]) == (len(predicted), np.sum(predicted == "no"))


def test_another_model_is_refused():
    BoostClassifier(n_estimators=2).fit(*loans()).save("other.json")
    assert monitor("model.json", batch(1), "--limit", 0.3).exit_code == 0
    assert "Give --limit" in monitor("other.json", batch(2)).stderr
    other = monitor("other.json", batch(2), "--limit", 0.3)
    assert (other.exit_code, other.stdout) == (1, "")
    assert "another model" in other.stderr


def predictions(*options, **columns):
    table = {"truth": ["yes"] * 500, "guess": ["no"] * 50 + ["yes", "Yes"] * 225}
    pl.DataFrame(table | columns).write_csv("answers.csv")
    return monitor("--predictions", "answers.csv", "--target", "truth", "--limit", 0.1, *options)


def test_labels_and_predictions_alone_may_repeat():
    first = predictions("--json")
    assert json.loads(first.stdout)["evidence"] == pytest.approx(0.6471731338)
    assert "counted twice unseen" in first.stderr
    assert [predictions("--batch", name).exit_code for name in "aba"] == [0, 0, 2]


def test_predictions_are_known_again_by_their_other_columns():
    codes = [predictions(id=np.arange(500) + start).exit_code for start in (0, 500, 0)]
    assert codes == [0, 0, 2]


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        ((), {"age": [30] * 500}, "--use"),
        (("--use", "truth"), {}, "holds the labels"),
        ((), {"guess": ["yes"] * 499 + [None], "id": range(500)}, "empty in line 501"),
        ((), {"guess": np.linspace(0, 1, 500)}, "look like scores"),
        (("--report", "state.json"), {}, "would overwrite"),
        (("--report", "absent/page.html"), {}, "does not exist"),
        (("model.json",), {}, "Give MODEL and DATA"),
    ],
)
def test_bad_input_counts_nothing(options, columns, message):
    result = predictions(*options, **columns)
    assert result.exit_code == 2
    assert message in result.stderr
    assert "no monitor state" in monitor().stderr


def test_the_report_draws_both_pictures_and_keeps_names_as_text(tmp_path):
    predictions("--batch", "<script>alert(1)</script>", "--name", "<b>$x$")
    predictions("--name", "<b>$x$", "--report", "page.html", guess=["no"] * 500)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<script" not in page
    assert "<b>" not in page
    assert "&lt;script&gt;" in page
    assert "Alarm, raised at batch 2" in page
    errors, evidence = (base64.b64decode(s).decode() for s in re.findall('base64,([^"]+)', page))
    assert "limit: 10.0%" in errors
    assert "line: 20" in evidence
    assert "alarm raised" in errors


@pytest.mark.filterwarnings("ignore:No row so far")
@pytest.mark.parametrize("n_batches", [0, 1])
def test_a_report_with_nothing_to_draw(n_batches, tmp_path):
    watcher = Monitor(0.1, label="rare")
    for _ in range(n_batches):
        watcher.update(["common"], ["common"])
    watcher.report("page.html")
    assert "No alarm" in (tmp_path / "page.html").read_text("utf-8")
