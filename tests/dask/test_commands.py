"""`fit`, `certify` and `predict` on a folder of Parquet files."""

import json
import subprocess
import sys
import time
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from certboost import BoostClassifier, CertboostWarning, CertifiedClassifier
from certboost._cli import main
from certboost._storage.model_file import read_model
from certboost.dask import _crew, certify
from tests.dask.comparing import apart, assert_same_trees

TREES = "--algorithm real --rounds 4 --depth 2"


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def write(frame, name, n_files):
    """As a folder, in the way that Dask writes one, and as one file."""
    dd.from_pandas(frame, npartitions=n_files).to_parquet(
        name, compute_kwargs={"scheduler": "synchronous"}
    )
    frame.to_parquet(f"{name}.parquet", index=False)


@pytest.fixture
def folder(tmp_path, monkeypatch, loans):
    monkeypatch.chdir(tmp_path)
    rows = loans.assign(line=np.arange(len(loans)), repaid=loans.repaid.mask(loans.index < 200))
    write(rows[:2200], "train", 11)
    write(rows[2200:], "fresh", 3)
    return tmp_path


@pytest.fixture
def on(client, folder):
    return f"--scheduler {client.scheduler.address}"


def test_the_three_commands_give_what_one_machine_gives(on):
    ours = run(f"fit train --target repaid -o ours.json {TREES} --json {on}")
    theirs = run(f"fit train.parquet --target repaid -o theirs.json {TREES} --json")
    assert "Left out 200 rows that have no label" in ours.stderr
    assert "'line' (looks like a row ID)" in ours.stderr
    models = [read_model(f"{name}.json").model for name in ("ours", "theirs")]
    assert models[0].schema == models[1].schema
    assert_same_trees(models[0].ensemble, models[1].ensemble)
    assert json.loads(ours.stdout)["claims"] == json.loads(theirs.stdout)["claims"]
    for command in [
        "certify ours.json theirs.json --per-class --require 0.5 --data",
        "predict ours.json --keep line,town --reasons 1",
        "predict ours.json --json",
    ]:
        result = run(f"{command} fresh {on}")
        assert (result.exit_code, result.stdout) == (0, run(f"{command} fresh.parquet").stdout)
    assert run(f"predict ours.json train -o scored.csv --keep line {on}").exit_code == 0
    assert pd.read_csv("scored.csv").line.tolist() == list(range(2200))
    reused = run(f"certify ours.json --data train {on}")
    assert (reused.exit_code, "training rows" in reused.stderr) == (1, True)


def test_drift_is_judged_on_all_the_rows_and_faults_leave_no_output(on, loans, folder):
    run(f"fit train.parquet --target repaid -o model.json {TREES}")
    write(loans.sort_values("income", ignore_index=True), "sorted", 3)
    assert run(f"predict model.json sorted --strict {on}").exit_code == 0
    write(loans.assign(town="Fife"), "moved", 2)
    result = run(f"predict model.json moved --strict {on}")
    assert (result.exit_code, result.stdout, "'town'" in result.stderr) == (1, "", True)
    write(loans.assign(income=loans.income.mask(loans.index == 1502, np.inf)), "faulty", 2)
    result = run(f"predict model.json faulty -o scored.csv {on}")
    assert "part.1.parquet: In column 'income', row 3" in result.stderr
    assert (result.exit_code, (folder / "scored.csv").exists()) == (2, False)


def test_subfolders_give_columns_on_a_cluster_of_its_own(folder, loans):
    rows = loans.dropna(subset="town")
    rows.to_parquet("towns", partition_cols=["town", "repaid"], index=False, row_group_size=100)
    result = run("fit towns --target repaid -o model.json --rounds 3 --workers 1")
    assert f"Read {len(rows):,} rows" in result.stderr
    assert read_model("model.json").model.schema.features[-1].levels == tuple(np.unique(rows.town))


def test_a_fit_resumes_after_its_driver_is_killed(on, client, loans, folder):
    loans = loans.astype({"branch": int})  # As Parquet stores a category of numbers.
    write(loans, "all", 2)
    line = f"fit all --target repaid -o model.json --rounds 100 --checkpoint rounds.json {on}"
    command = [sys.executable, "-m", "certboost", *line.split()]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as driver:
        while not (folder / "rounds.json").exists() and driver.poll() is None:
            time.sleep(0.005)
        driver.kill()
    assert 0 < read_model("rounds.json").model.ensemble.n_rounds < 100
    assert run(line).exit_code == 0
    loans.to_parquet("one.parquet", index=False)
    run("fit one.parquet --target repaid -o one.json --algorithm discrete --rounds 1 --depth 1")
    seed = read_model("one.json").origin.seed  # The same table gives a cluster the same seed.
    learner = BoostClassifier(n_estimators=100, max_bins=255)
    expected = CertifiedClassifier(learner, random_state=seed)
    saved = read_model("model.json")
    assert_same_trees(saved.model.ensemble, expected.fit(*apart(loans)).model_.ensemble)
    assert saved.certificate.claims == expected.certificate_.claims
    held = client.run(lambda: len(_crew._STORES))
    assert set(held.values()) == {0}


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train", 2, "Add --workers or --scheduler"),
        ("train.parquet --checkpoint c.json", 2, "--checkpoint goes with"),
        ("train --workers 1 --scheduler none://none", 2, "not both"),
        ("train --workers 1 --report r.html", 2, "--report is not supported"),
        ("train --workers 1 --no-header", 2, "only --missing"),
        ("train --workers 1 --group town", 1, "cannot keep groups"),
        ("train --workers 1 --method margin", 1, "holdout method only"),
        ("train --workers 1 --drop twon", 2, "Did you mean 'town'"),
        ("train --workers 1 --checkpoint m.json", 2, "would overwrite"),
        ("train --workers 1 --checkpoint train/part.0.parquet", 2, "among the data"),
        ("train --workers 1 --checkpoint train.parquet", 2, "not a certboost model"),
        ("- --workers 1", 2, "standard input"),
        ("empty --workers 1", 2, "has no Parquet files"),
        ("stray --workers 1", 2, "notes.txt"),
        ("unlike --workers 1", 2, "has 'extra'"),
    ],
)
def test_bad_input_is_turned_away_before_a_cluster_starts(folder, loans, line, status, message):
    for name in "empty", "stray", "unlike":
        (folder / name).mkdir()
    for name in "stray", "unlike":
        loans[:5].to_parquet(f"{name}/a.parquet")
    (folder / "stray" / "notes.txt").write_text("Exported on Monday.")
    loans[:5].assign(extra=1).to_parquet("unlike/b.parquet")
    result = run(f"fit --target repaid -o m.json {line}")
    assert message in result.stderr
    assert (result.exit_code, "Starting" in result.stderr) == (status, False)


def test_a_model_of_grouped_rows_is_not_certified_on_single_rows_in_silence(on, client, loans):
    X, y = loans.drop(columns="repaid")[:2200], loans.repaid[:2200]
    model = CertifiedClassifier(BoostClassifier(n_estimators=3), random_state=0)
    model.fit(X, y, groups=np.arange(len(y)) // 4).save("grouped.json")
    result = run(f"certify grouped.json --data fresh --target repaid --json {on}")
    assert "fitted to rows in groups" in result.stderr
    assert "keep one random row of each group" in json.loads(result.stdout)["notes"][-1]
    fresh = dd.from_pandas(loans[2200:], npartitions=2)
    with pytest.warns(CertboostWarning, match="fitted to rows in groups"):
        certify(model, fresh.drop(columns="repaid"), fresh.repaid, client=client)


@pytest.mark.parametrize("spelling", ["farm", "FARM"])
def test_rows_that_have_the_models_column_of_groups_are_refused(folder, loans, spelling):
    farms = np.arange(len(loans)) // 4
    write(loans.assign(farm=farms)[:2200], "old", 2)
    write(loans.assign(**{spelling: farms})[2200:], "new", 3)
    assert run(f"fit old.parquet --target repaid --group farm -o m.json {TREES}").exit_code == 0
    result = run("certify m.json --data new --workers 1")
    assert f"'{spelling}' as its groups" in result.stderr
    assert (result.exit_code, "Starting" in result.stderr) == (1, False)


@pytest.mark.parametrize("in_the_files", [False, True])
def test_kept_columns_and_folder_names_come_back_as_they_were(on, folder, loans, in_the_files):
    run(f"fit train.parquet --target repaid -o m.json {TREES}")
    price = Decimal("100000000000000001.25")
    for code in ("007", "12"):
        (part := folder / "coded" / f"code={code}" / "year=2024").mkdir(parents=True)
        rows = loans[3:4].assign(price=price, **({"code": code} if in_the_files else {}))
        rows.to_parquet(part / "0.parquet", index=True)
    result = run(f"predict m.json coded --keep code,year,price --json {on}")
    found = [list(row.values())[:3] for row in json.loads(result.stdout, parse_float=Decimal)]
    assert found == [["007", 2024, price], ["12", 2024, price]]
