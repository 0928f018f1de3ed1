"""A partition reads its cells and labels as the whole table would."""

import json

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from certboost import InputError
from certboost._storage.model_file import read_model
from certboost.dask import DaskBoostClassifier
from tests.dask.test_commands import TREES, run, write


@pytest.fixture
def on(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return f"--scheduler {client.scheduler.address}"


def sorted_rows(labels):
    """Each label and each price fills a partition of its own."""
    prices = ["900", "250.000", "1.250.000"]
    return pd.DataFrame({"price": np.repeat(prices, 100), "y": np.repeat(labels, 100)})


def test_spellings_and_notation_hold_across_partitions(on):
    write(sorted_rows(["1.1", "1.10", "1.2"]), "rows", 3)
    assert (
        json.loads(run(f"fit rows --target y -o m.json {TREES} --json {on}").stdout)["n_errors"]
        == 0
    )
    model = read_model("m.json").model
    assert model.labels(model.scores([[900], [250_000], [1_250_000]])).tolist() == [
        "1.1",
        "1.10",
        "1.2",
    ]


def test_partitions_never_read_one_column_in_two_notations(on):
    rows = sorted_rows(["a", "b", "c"])
    rows.assign(price=np.repeat([900, 250_000, 1_250_000], 100)).to_parquet("typed.parquet")
    run(f"fit typed.parquet --target y -o m.json {TREES}")
    write(rows, "rows", 3)
    assert "--decimal" in (result := run(f"predict m.json rows {on}")).stderr
    assert (result.exit_code, result.stdout) == (2, "")
    scored = run(f"predict m.json rows --decimal comma --json {on}").stdout
    assert [row["prediction"] for row in json.loads(scored)] == rows.y.tolist()


def test_a_code_that_looks_missing_is_asked_about_and_then_known(on):
    write(sorted_rows(["AS", "NA", "EU"]), "rows", 3)
    line = f"fit rows --target y -o m.json {TREES} --no-row-sketch {on}"
    assert "--class 'NA' or --missing 'NA'" in run(line).stderr
    assert run(f"{line} --class NA").exit_code == 0
    assert json.loads(run(f"certify m.json --data rows --json {on}").stdout)["n"] == 300


def test_long_codes_and_numbers_for_names_survive(client):
    codes = [617700169958293503, 617700169958293504, None]
    X = pd.DataFrame({2020: pd.array(codes * 20, "Int64"), 2021: 1.0})
    y = pd.Series([0, 1, 0] * 20)
    model = DaskBoostClassifier(client=client, n_estimators=2, categorical_features=[0])
    model.fit(dd.from_pandas(X, 2), dd.from_pandas(y, 2))
    assert model.model_.labels(model.model_.scores(X[[2021, 2020]])).tolist() == y.tolist()


def test_a_masked_label_is_missing(client):
    y = da.from_array(np.ma.masked_equal(np.arange(40) % 3, 2), 20)
    with pytest.raises(InputError, match="no label"):
        DaskBoostClassifier(client=client).fit(da.ones((40, 1), chunks=20), y)
