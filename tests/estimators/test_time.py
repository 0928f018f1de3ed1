"""Certificates on the latest rows, and the warning where those were not asked for."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from certboost import CertboostWarning, InputError, Monitor, Refused, certify, load
from tests.samples import certified, run
from tests.simulation import allowed_failures


def table(first=0.1, last=0.1):
    """Twenty rows for each of 100 days, shuffled. The labels' noise runs from `first` to `last`."""
    rng, n = np.random.default_rng(0), 2000
    x, day = rng.normal(size=n), np.datetime64("2024-01-01") + np.arange(n) // 20
    y = (x > 0) ^ (rng.random(n) < np.linspace(first, last, n))
    rows = pl.DataFrame({"day": day, "x": x, "shop": rng.choice(["a", "b"], n), "y": 1 * y})
    return rows[rng.permutation(n)]


ROWS = table()
X, Y, DAY = ROWS.select("x", "shop"), ROWS["y"], ROWS["day"]
LATEST = np.flatnonzero(DAY.to_numpy() >= np.datetime64("2024-03-11"))


class Recording(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, time=None):
        self.classes_, self.time_ = np.unique(y), time
        return self

    def predict(self, X):
        return 1 * (np.asarray(X)[:, 0] > 0)


@pytest.mark.filterwarnings("error")
def test_the_latest_rows_are_counted_and_the_period_is_named():
    model = certified().fit(X, Y, time=DAY)
    certificate, wrong = model.certificate_, model.predict(X) != Y.to_numpy()
    assert model.holdout_indices_.tolist() == LATEST.tolist()
    n_errors = wrong[LATEST].sum()
    assert (certificate.method, certificate.n, certificate.n_errors) == ("time", 600, n_errors)
    assert certificate.error_bound == pytest.approx(beta.ppf(0.95, n_errors + 1, 600 - n_errors))
    words = " ".join(repr(certificate).split())
    assert "of rows like those from 2024-03-11 to 2024-04-09 are misclassified" in words
    assert "new rows" not in words
    assert "seed" not in words.replace("seeds", "")
    for part in certificate.period.parts:
        inside = DAY.cast(pl.String).is_between(pl.lit(part.first), pl.lit(part.last)).to_numpy()
        assert (part.n, part.error) == (120, wrong[inside].mean())
        assert f"{part.first} to {part.last}: an error of {part.error:.1%}" in words


def test_the_verdict_names_the_period_and_its_parts_say_that_they_are_unweighted():
    model = certified(require=0.3, prevalence=0.1).fit(X, Y, time=DAY)
    words = " ".join(repr(model.certificate_).split())
    assert words.endswith("of the rows are 1, for rows like those from 2024-03-11 to 2024-04-09.")
    assert words.count("over 120 rows, each counting alike.") == 5


def test_the_learner_gets_the_earlier_rows_in_order_with_their_times():
    model = certified(Recording()).fit(X.select("x"), Y, time=np.arange(2000)[::-1])
    assert model.estimator_.time_.tolist() == list(range(1400))


@pytest.mark.parametrize("frame", [ROWS.drop("y"), ROWS.drop("y").to_pandas()], ids=["pl", "pd"])
def test_a_column_that_is_named_is_no_feature(frame):
    model = certified().fit(frame, Y, time="day")
    assert model.feature_names_in_.tolist() == ["x", "shop"]
    model.verify(frame, Y)
    with pytest.raises(InputError, match="Remove it from X"):
        certified(LogisticRegression()).fit(frame, Y, time="day")


def test_days_as_groups():
    model = certified().fit(X, Y, groups=DAY.cast(pl.String), time=DAY)
    assert model.holdout_indices_.tolist() == LATEST.tolist()
    assert [part.n for part in model.certificate_.period.parts] == [6] * 5
    assert "new group" not in repr(model.certificate_)
    model.verify(X, Y, DAY.cast(pl.String), time=DAY)
    with pytest.raises(Refused, match="both trained on and held out"):
        certified().fit(X, Y, groups=np.arange(2000) % 500, time=DAY)


def test_the_period_shows_the_model_with_its_chosen_threshold():
    model = certified(min_recall=0.93, metrics=["precision"]).fit(X, Y, by="shop", time=DAY)
    certificate = model.certificate_
    n_errors = np.sum(model.predict(X[LATEST]) != Y.to_numpy()[LATEST])
    assert sum(p.n * p.error for p in certificate.period.parts) == pytest.approx(n_errors)
    assert sum(certificate.claim("error", slice=shop).n for shop in "ab") == 600
    model.verify(X, Y, by="shop", time=DAY)


def test_verify_needs_the_same_times(tmp_path):
    certified().fit(X, Y, time=DAY).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    model.verify(X, Y, time=DAY.cast(pl.String))
    with pytest.raises(Refused, match="had times"):
        model.verify(X, Y)
    with pytest.raises(Refused, match="or a time has changed"):
        model.verify(X, Y, time=DAY.clone().scatter(int(DAY.arg_min()), DAY.min().replace(2023)))
    with pytest.raises(InputError, match="needs each row's time"):
        model.fit(X, Y)


@pytest.mark.parametrize("method", ["folds", "margin", "occam"])
def test_other_methods_refuse_time(method):
    with pytest.raises(Refused, match=r"cannot take time \(--time\)"):
        certified(method=method).fit(X, Y, time=DAY)


def test_a_period_whose_parts_differ_is_warned_of():
    y = Y.to_numpy() ^ ((DAY.dt.month() == 4) & (X["shop"] == "a")).to_numpy()
    with pytest.warns(CertboostWarning, match="within the held-out period"):
        certified().fit(X, y, time=DAY)


@pytest.mark.parametrize(
    ("order", "columns", "message"),
    [("day", ["x"], "along the table"), (None, ["x", "day"], "changes with 'day'")],
)
def test_without_time_errors_that_change_are_warned_of(order, columns, message):
    rows = table(0, 0.4).sort(order) if order else table(0, 0.4)
    with pytest.warns(CertboostWarning, match=f"{message}.*--time"):
        model = certified(random_state=None).fit(rows[columns], rows["y"])
    assert "--time" in model.certificate_.notes[-1]


def test_fresh_rows_whose_errors_change_with_a_date_are_warned_of(tmp_path):
    rows = table(0, 0.4)
    model = Recording().fit(None, [0, 1])
    with pytest.warns(CertboostWarning, match="changes with 'day'.*--time"):
        certify(model, rows.select("x", "day").to_pandas(), rows["y"])
    assert not certify(model, ROWS.select("x", "day").to_pandas(), Y).notes
    rows.write_csv(path := tmp_path / "scores.csv")
    command = "certify", "--scores", path, "--target", "y", "--use", "x"
    assert "changes with 'day'" in run(*command).stderr
    assert "'day'" not in run(*command, "--ledger", tmp_path / "ledger.json").output


@pytest.mark.filterwarnings("ignore:The rows are sorted")
def test_tables_that_are_shuffled_or_sorted_by_label_stay_quiet():
    rows = table(0, 0.4).with_columns(y=(pl.col("y") == 1) | (pl.col("shop") == "a"))
    for arranged in rows, rows.sort("y", maintain_order=True):
        notes = certified().fit(arranged.select("x"), arranged["y"]).certificate_.notes
        assert not any("--time" in note for note in notes)


@pytest.mark.filterwarnings("ignore::certboost.CertboostWarning")
def test_after_a_change_the_latest_rows_keep_delta_and_a_random_holdout_does_not():
    """The error goes from 10% to 30%, half-way through. `Recording` ignores its training rows."""
    rng, runs, failures = np.random.default_rng(0), 150, np.zeros(2)
    for _ in range(runs):
        x = rng.normal(size=(400, 1))
        y = 1 * ((x[:, 0] > 0) ^ (rng.random(400) < np.repeat([0.1, 0.3], 200)))
        fits = (certified(Recording()).fit(x, y, time=time) for time in (np.arange(400), None))
        failures += [model.certificate_.error_bound < 0.3 for model in fits]
    assert failures[0] <= allowed_failures(runs) < failures[1]


def test_a_monitor_tells_rows_that_recur_apart_by_their_times():
    rows = ROWS.with_columns(pl.col("x").round()).sort("day")
    model = certified().fit(rows.drop("y")[:1000], rows["y"][:1000], time="day")
    monitor = Monitor(0.5, model=model)

    def add(batch):
        monitor.update(batch["y"], model.predict(batch), X=batch)

    add(rows[1000:1400])
    add(rows[1400:1800])
    with pytest.raises(InputError, match="already counted, as batch 2"):
        add(rows[1400:])


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.with_columns(pl.col("day").dt.strftime("%d/%m/%Y")).write_csv("rows.csv")
    fit = "fit rows.csv --target y -o model.json --algorithm gentle --rounds 5 --depth 1 --time day"
    certificate = json.loads(run(*fit.split(), "--json").stdout)
    assert (certificate["method"], certificate["period"]["first"]) == ("time", "2024-03-11")
    assert load("model.json").feature_names_in_.tolist() == ["x", "shop"]
    assert run("verify", "model.json", "rows.csv").exit_code == 0
    assert run(*fit.split(), "--use", "day", "--group", "day").exit_code == 0
    assert load("model.json").feature_names_in_.tolist() == ["day", "x", "shop"]
    assert run("verify", "model.json", "rows.csv").exit_code == 0
    assert run(*fit.split(), "--method", "folds").exit_code == 1
    ROWS.with_columns(DAY.clone().scatter(3, None)).write_csv("rows.csv")
    assert "first in line 5" in run(*fit.split()).stderr
