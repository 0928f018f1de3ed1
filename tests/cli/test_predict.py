"""`predict` in batches: each row's result, the columns it copies, and the output as a whole."""

import csv
import datetime as dt
import io
import json
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from certboost._cli import main

FIXED = "--algorithm discrete --depth 2 --rounds 20"


def run(line, *, status=0, stdin=None):
    result = CliRunner().invoke(main, line.split(), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def make_rows(n, seed=0):
    rng = np.random.default_rng(seed)
    grade, x, member = rng.integers(0, 3, n), rng.normal(size=n).round(2), rng.random(n) < 0.5
    rows = pl.DataFrame(
        {
            "grade": pl.Series(["Average", "Très bien", "Poor, or\nworse"]).gather(grade),
            "x": x,
            "day": pl.Series(rng.integers(18_000, 19_000, n)).cast(pl.Date),
            "member": member,
        }
    )
    rows = rows.select(pl.when(pl.Series(rng.random(n) > 0.3)).then(name) for name in rows.columns)
    return rows.with_columns(label=(x + grade + member + rng.normal(size=n) > 1.5).astype(int))


def write(rows, path):
    if path.endswith(".jsonl"):
        records = ({k: v for k, v in row.items() if v is not None} for row in rows.to_dicts())
        Path(path).write_text("".join(f"{json.dumps(row, default=str)}\n" for row in records))
    elif path.endswith(".csv"):
        rows.write_csv(path)
    else:
        rows.write_parquet(path, row_group_size=150)
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    run(f"fit {write(make_rows(900), f'{folder}/d.csv')} --target label -o {folder}/m.json {FIXED}")
    return folder / "m.json"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["d.csv", "d.parquet", "d.jsonl"])
def test_any_subset_of_the_rows_gets_their_results_from_the_whole_file(model, name):
    rows, rng = make_rows(300, seed=1).drop("label"), np.random.default_rng(0)
    whole = json.loads(run(f"predict {model} {write(rows, 'all.parquet')} --json").stdout)
    assert len(whole) == len(rows)
    for size in [1, 1, 1, 2, 2, 2, 3, 3, 3, 5, 5, 10, 300]:
        some = rng.choice(len(rows), size, replace=False)
        found = json.loads(run(f"predict {model} {write(rows[some], name)} --json").stdout)
        assert found == [whole[i] for i in some], rows[some]


@pytest.mark.parametrize("options", ["--keep day,x,member --reasons 2", "--json"])
@pytest.mark.parametrize("name", ["d.csv", "d.parquet", "d.jsonl"])
def test_batches_give_the_output_and_warnings_of_the_whole_file(model, name, options, request):
    rows = make_rows(600, seed=2)
    rows[np.arange(450, 600), "grade"] = "Unheard of"
    rows[3, "grade"], rows[250, "grade"] = "AVERAGE", "average"
    line = f"predict {model} {write(rows, name)} {options}"
    whole = run(line)
    assert "never seen in training in 25.0% of these rows" in whole.stderr
    request.getfixturevalue("small_batches")
    in_batches = run(line)
    assert (in_batches.stdout, in_batches.stderr) == (whole.stdout, whole.stderr)
    assert run(line.replace(name, "-"), stdin=Path(name).read_bytes()).stdout == whole.stdout


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("output", ["", "-o old.csv", "-o new.csv"])
def test_a_late_fault_or_a_refusal_writes_nothing(model, output):
    rows = make_rows(600).with_columns(pl.col("x").cast(pl.String))
    write(rows.with_columns(x=None), "drifted.csv")
    rows[599, "x"] = "many"
    write(rows, "bad.parquet")
    Path("old.csv").write_text("kept")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    fault = run(f"predict {model} bad.parquet {output}", status=2)
    assert "row 600: 'many'" in fault.stderr
    assert (
        fault.stdout == run(f"predict {model} drifted.csv --strict {output}", status=1).stdout == ""
    )
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_kept_columns_come_back_as_they_were(model):
    kept = {
        "price": ([Decimal("100000000000000001.25"), None], "100000000000000001.25"),
        "code": ([2**62 + 1, None], "4611686018427387905"),
        "share": ([2.0, None], "2.0"),
        "paid": ([True, None], "true"),
        "tags": ([["a", "é"], None], '["a", "é"]'),
        "key": ([UUID(int=2**127 + 5).bytes, None], "80000000-0000-0000-0000-000000000005"),
        "raw": ([b"\xff\x00", None], "ff00"),
        "at": ([dt.datetime(2024, 1, 31, 9, tzinfo=dt.UTC), None], "2024-01-31T09:00:00+00:00"),
    }
    rows = make_rows(2).with_columns(pl.Series(name, pair[0]) for name, pair in kept.items())
    line = f"predict {model} {write(rows, 'd.parquet')} --keep {','.join(kept)}"
    _, first, second = (row[:8] for row in csv.reader(io.StringIO(run(line).stdout)))
    assert (first, second) == ([text for _, text in kept.values()], [""] * 8)
    record = json.loads(run(f"{line} --json").stdout, parse_float=Decimal)[0]
    assert [record[name] for name in kept][:5] == [values[0] for values, _ in kept.values()][:5]


def test_an_unnamed_index_is_no_feature_but_can_be_asked_for():
    rows = make_rows(300).to_pandas().sort_values("label")
    rows.set_axis(np.arange(300) // 2 * 3).to_parquet("d.parquet")
    for options, is_used in [("", False), ("--drop", False), ("--use", True)]:
        asked = options and f"{options} __index_level_0__"
        run(f"fit d.parquet --target label -o m.json {FIXED} {asked}")
        features = json.dumps(json.loads(Path("m.json").read_text()))
        assert ('"name": "__index_level_0__"' in features) == is_used
        scored = run("predict m.json d.parquet --keep __index_level_0__").stdout
        assert scored.splitlines()[-1].startswith("447,")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs the devices of Linux")
class TestOutput:
    def shell(self, line, **environment):
        line = line.replace("certboost", f"{sys.executable} -m certboost")
        return subprocess.run(
            line, shell=True, capture_output=True, text=True, env=os.environ | environment
        )

    @pytest.mark.parametrize(
        ("line", "unbuffered"),
        [
            ("ulimit -f 1; certboost --help > cut.txt", "1"),
            ("certboost --help > /dev/full", ""),
            ("certboost --help >&-", ""),
        ],
    )
    def test_lost_output_is_an_error(self, line, unbuffered):
        result = self.shell(line, PYTHONUNBUFFERED=unbuffered)
        assert result.returncode == 2
        assert result.stderr.startswith("Error: Cannot write to standard output")
        assert result.stderr.count("\n") == 1

    def test_a_full_device_is_an_error(self, model):
        line = f"predict {model} {write(make_rows(5), 'd.csv')} -o /dev/full"
        assert "No space left" in run(line, status=2).stderr

    def test_a_file_that_is_open_already_is_added_to(self, model):
        line = f"predict {model} {write(make_rows(5), 'd.csv')}"
        with open("log", "wb", buffering=0) as log:
            log.write(b"before\n")
            Path("stdout").symlink_to(f"/dev/fd/{log.fileno()}")
            run(f"{line} -o stdout")
            log.write(b"after\n")
        assert Path("log").read_text() == f"before\n{run(line).stdout}after\n"
