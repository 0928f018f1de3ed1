"""Tables that a user has loaded into a database from the CSV file."""

import itertools
import re
import sqlite3
import unicodedata

import numpy as np
import pandas as pd
import pytest

from certboost import BoostClassifier, CertboostWarning, InputError
from certboost._schema import Feature
from tests.export.models import fitted, from_trees, hard_rows
from tests.export.runtimes import DATABASES, run_duckdb, run_onnx, run_sqlite

pytestmark = pytest.mark.filterwarnings("ignore::certboost.CertboostWarning")
databases = pytest.mark.parametrize("run", DATABASES.values(), ids=DATABASES)


def query_of(model, folder, **options):
    model.export(folder / "model.sql", "sql", **options)
    return (folder / "model.sql").read_text("utf-8")


def scores_from_file(run, model, cells, folder):
    rows = pd.DataFrame({"id": range(len(cells)), "x": cells})
    rows.to_csv(folder / "rows.csv", index=False)
    return run(query_of(model, folder), folder / "rows.csv")["score"]


def model_of(kind, tests, **schema):
    """A model whose score differs for each level or range."""
    levels = tuple(tests) if kind == "category" else ()
    splits = [[at] for at in range(len(levels))] or tests
    trees = [(0, split, 2**at, 0) for at, split in enumerate(splits)]
    missing = "-999", "Unknown", "-9.9", "1900-01-10"
    return from_trees(trees, [Feature("x", kind, levels)], missing=missing, **schema)


CELLS = {
    "numbers": ("number", [-1.5, 0.5, 2.0], ["1", " 2 ", "02.5", "+.5", "-15E-1", "-2", "3."]),
    "gaps": ("number", [0.5], ["0", "?", "", "NA", " nan", "-", "-999.0", "unknown", "None"]),
    "booleans": ("number", [0.5], ["true", "False", "TRUE", ""]),
    "words": (
        "category",
        ["New York", "None", "Na", "Zürich", "ÉTÉ"],
        [" new  york\t", "None", "NA", "na", "?", "ZÜRICH", "été", "Paris", "", "Unknown"],
    ),
    "accents": ("category", ["Zürich"], [unicodedata.normalize("NFD", "Zürich"), "Zurich"]),
    "letter case": ("category", ["mW", "MW", "kW"], ["mW", "MW ", "mw", "KW"]),
    "yes and no": ("category", ["maybe", "No", "Yes"], ["Yes", "No", ""]),
    "t and f": ("category", ["f", "t"], ["t", "f"]),
    "numerals among words": (
        "category",
        ["01", "2", "3+"],
        ["1", "2.0", "4", "002", "+1", "1e999"],
    ),
    "numerals kept apart": ("category", ["1.1", "1.10", "7", "07"], ["1.10", "1.100", "7.0", "a"]),
    "bands": ("category", ["(0, 5]", "(5, inf]"], ["(0, 5]", "(5.0, inf]", "(0,5]", "[0, 5]"]),
    "days as levels": (
        "category",
        ["2020-01-10", "2020-01-10T06:30"],
        ["2020-01-10 06:30:00", "2020-01-10T00:00:00Z", "2020-01-11"],
    ),
    "numeric levels": ("category", [1, 2.5, 7], ["1.0", "01", "2,5", "2.50", "8", "other", "?"]),
    "long codes": ("category", [10**17, 10**17 + 1], [str(10**17 + at) for at in range(3)]),
    "dates": ("date", [0.0, 1.5], ["1969-12-31", "1970-01-01", "1970-01-02", "1970-01-03", ""]),
    "times": (
        "date",
        [0.0, 1.5],
        ["1970-01-02T12:00:00Z", "1970-01-02 12:00", "1970-01-02 12:00:00.001+00:00", "?"],
    ),
}


@databases
@pytest.mark.parametrize("case", CELLS)
def test_cells_are_read_as_certboost_reads_them(case, run, tmp_path):
    kind, tests, cells = CELLS[case]
    model = model_of(kind, tests)
    ours = model.decision_function(pd.DataFrame({"x": cells}))
    assert len(set(ours)) > 1
    assert scores_from_file(run, model, cells, tmp_path).tolist() == ours.tolist()


@databases
@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", ["1", "1,234", "12%", "$5", "abc", "inf", "Infinity", "1-2", "1.2.3"]),
        ("date", ["1970-01-01", "31/01/1970", "01-02-1970", "1970-01-01 10:00-05:00", "1970-1-1"]),
        ("date", ["1970-01-01", "1900-01-01 10:00+00:09", "10000-01-01", "0044-03-15 BC"]),
    ],
)
def test_a_cell_that_sql_cannot_read_gives_null_and_never_a_guess(kind, cells, run, tmp_path):
    scores = scores_from_file(run, model_of(kind, [0.5]), cells, tmp_path)
    assert scores.isna().tolist() == [False] + [True] * (len(cells) - 1)
    result = run(query_of(model_of(kind, [0.5]), tmp_path), tmp_path / "rows.csv")
    assert result[1:].isna().all(axis=None)


@pytest.mark.parametrize("run", [run_sqlite, run_duckdb])
def test_cells_at_which_postgresql_alone_stops(run, tmp_path):
    assert scores_from_file(run, model_of("number", [0.5]), ["1e999", "a"], tmp_path).isna().all()
    model, rows = model_of("category", ["1", "2", "n"]), pd.DataFrame({"x": [1, 2]})
    assert run(query_of(model, tmp_path), rows)["score"].tolist() == [1, 2]


@databases
def test_exactly_the_numerals_are_read_and_none_in_part(run, tmp_path):
    spelled = (itertools.product("1.E+-", repeat=length) for length in range(2, 6))
    cells = sorted({"".join(cell) for cells in spelled for cell in cells} - {"--"})
    numeral = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(E[+-]?\d+)?")
    scores = scores_from_file(run, model_of("number", [0.5]), cells, tmp_path).fillna(-1)
    assert scores.tolist() == [float(c) <= 0.5 if numeral.fullmatch(c) else -1 for c in cells]


@databases
@pytest.mark.parametrize(
    ("kind", "tests", "cells"),
    [
        ("number", [0.5], pd.array([True, False, None])),
        ("number", [0.5], np.nextafter(0.5, [0, 0.5, 1])),
        ("number", [0.1, 0.7], np.float32([0.1, 0.7, 0])),
        ("number", [0.5, 2.0**62], pd.array([0, 2**62, 2**63 - 1, None])),
        ("number", [-1e308, 1e308], np.finfo(float).max * np.array([-1, 0, 1])),
        ("number", [0.0], np.float32([-9.9, -9.8])),
        ("category", [0.1, 0.7], np.float32([0.1, 0.7, 0.3])),
        ("category", [float(np.float32(0.1)), 2], [0.1, 2, 3]),
        ("category", [5, 617700169958293503], [5.0, 617700169958293503.0, 7e17]),
        ("category", [5, 617700169958293503], 617700169958293503 + np.arange(2)),
        ("category", ["2020-01-10", "2020-01-11"], pd.to_datetime(["2020-01-11", "2020-01-10"])),
        ("date", [0.5], pd.to_datetime(["1900-01-10", "1900-01-01"])),
        ("category", [0, 1], pd.array([True, False, None])),
        ("category", ["maybe", "True", "yes"], ["true", "yes", "false"]),
        ("date", [0.5], pd.to_datetime(["1970-01-01 12:00", "1970-01-01 12:01"], utc=True)),
        ("date", [-719_161.5, 2_932_895.5], np.array(["0001", "2000", "9999-12-31"], "M8[us]")),
    ],
)
def test_typed_columns(kind, tests, cells, run, tmp_path):
    model, rows = model_of(kind, tests), pd.DataFrame({"x": cells})
    ours = model.decision_function(rows)
    assert len(set(ours)) > 1
    assert run(query_of(model, tmp_path), rows)["score"].tolist() == ours.tolist()


@databases
def test_after_decimal_commas_text_with_a_point_for_thousands_is_not_guessed(run, tmp_path):
    model = model_of("number", [2.0], notation=(("x", ","),))
    query, cells = query_of(model, tmp_path), ["1.234", "-250.125", "1.5", "0.125", "1234.567", "3"]
    assert model.decision_function(pd.DataFrame({"x": cells[:1]})) == 0
    assert run(query, pd.DataFrame({"x": cells}))["score"].fillna(-1).tolist() == [
        -1,
        -1,
        1,
        1,
        0,
        0,
    ]
    for typed in pd.DataFrame({"x": cells}).astype(float), pd.DataFrame({"x": [1, 3]}):
        assert run(query, typed)["score"].tolist() == model.decision_function(typed).tolist()


def test_durations_are_refused_by_name_and_onnx_takes_seconds(tmp_path):
    rows = pd.DataFrame({"wait": np.array([1, 5, 10**9, 10**12], "m8[s]")})
    model = BoostClassifier(n_estimators=5).fit(rows, [0, 1, 0, 1])
    with pytest.raises(InputError, match="'wait' holds durations"):
        query_of(model, tmp_path)
    model.export(tmp_path / "model.onnx", "onnx")
    found = run_onnx(tmp_path / "model.onnx", rows / pd.Timedelta(seconds=1))
    assert found["prediction"].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("days", [-719_163.0, 2_932_897.0, 1e15, -1e308])
def test_a_cut_at_a_date_that_sql_cannot_write_is_refused(days, tmp_path):
    with pytest.raises(InputError, match="column 'x' at a date outside the years 1 to 9999"):
        query_of(model_of("date", [days]), tmp_path)


@databases
def test_a_whole_table_from_its_file(run, tmp_path):
    model = fitted("real", 4, 4)
    X = hard_rows(model).round({'the "x"': 6, "it's gappy": 6})
    X.to_csv(tmp_path / "rows.csv", index=False, na_rep="?")
    result = run(query_of(model, tmp_path), tmp_path / "rows.csv")
    assert result["prediction"].tolist() == model.predict(X).tolist()


@databases
@pytest.mark.parametrize(
    "table", ['my "rows"; DROP TABLE x; --', "cells", "inputs", "Totals", "select"]
)
def test_any_table_name_and_kept_columns(table, run, tmp_path):
    query = query_of(model_of("number", [0.5]), tmp_path, table=table, keep=["it's id", "x"])
    result = run(query, pd.DataFrame({"x": [0, 1], "it's id": ["a", "b"]}), table)
    assert list(result) == ["it's id", "x", "prediction", "p_0", "p_1", "score"]
    assert result.iloc[:, :3].to_numpy().tolist() == [["a", 0, 1], ["b", 1, 0]]


@databases
def test_a_table_in_a_schema_and_the_query_as_a_subquery(run, tmp_path):
    query = query_of(model_of("number", [0.5]), tmp_path, table="main.data")
    result = run(f"SELECT sum(prediction) FROM ({query}) AS q", pd.DataFrame({"x": [0, 0, 1]}))
    assert result.iloc[0, 0] == 2


def test_a_column_that_the_table_lacks_is_an_error_in_sqlite_too(tmp_path):
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        run_sqlite(query_of(model_of("number", [0.5]), tmp_path), pd.DataFrame({"z": [1]}))


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["age", "Age"], {}, "cannot tell the columns 'Age', 'age' apart"),
        (["a\0b"], {}, "NUL character"),
        (["x"], {"table": ""}, "empty name"),
        (["x"], {"keep": ["Prediction"]}, "has its own 'Prediction'"),
    ],
)
def test_names_that_sql_cannot_hold_are_refused(names, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        query_of(from_trees([(0, 0.0, -1, 1)], names), tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_a_query_too_wide_for_sqlite_comes_with_a_warning(tmp_path):
    model = from_trees([(j, 0.0, -1, 1) for j in range(2001)], [f"x{j}" for j in range(2001)])
    with pytest.warns(CertboostWarning, match="2,000 columns"):
        query_of(model, tmp_path)
