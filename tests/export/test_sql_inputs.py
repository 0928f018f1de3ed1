"""Tables that a user has loaded into a database from the CSV file."""

import sqlite3
import unicodedata

import duckdb
import pandas as pd
import pytest

from certboost import CertboostWarning, InputError
from certboost._schema import Feature
from tests.export.models import fitted, from_trees, hard_rows
from tests.export.runtimes import run_duckdb, run_sqlite

pytestmark = pytest.mark.filterwarnings("ignore::certboost.CertboostWarning")
databases = pytest.mark.parametrize("run", [run_sqlite, run_duckdb])


def query_of(model, folder, **options):
    model.export(folder / "model.sql", "sql", **options)
    return (folder / "model.sql").read_text("utf-8")


def scores_from_file(run, model, cells, folder):
    rows = pd.DataFrame({"id": range(len(cells)), "x": cells})
    rows.to_csv(folder / "rows.csv", index=False)
    return run(query_of(model, folder), folder / "rows.csv")["score"]


def model_of(kind, tests):
    """A model whose score differs for each level or range."""
    levels = tuple(tests) if kind == "category" else ()
    splits = [[at] for at in range(len(levels))] or tests
    trees = [(0, split, 2**at, 0) for at, split in enumerate(splits)]
    return from_trees(trees, [Feature("x", kind, levels)], missing=("-999", "Unknown"))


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
    "numerals among words": ("category", ["01", "2", "3+"], ["1", "2.0", "4"]),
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
        ("number", ["1", "1,234", "12%", "$5", "abc", "inf", "1e999"]),
        ("date", ["1970-01-01", "31/01/1970", "01-02-1970", "1970-01-01 10:00-05:00", "1970-1-1"]),
    ],
)
def test_a_cell_that_sql_cannot_read_gives_null_and_never_a_guess(kind, cells, run, tmp_path):
    scores = scores_from_file(run, model_of(kind, [0.5]), cells, tmp_path)
    assert scores.isna().tolist() == [False] + [True] * (len(cells) - 1)
    result = run(query_of(model_of(kind, [0.5]), tmp_path), tmp_path / "rows.csv")
    assert result[1:].isna().all(axis=None)


def test_digits_that_are_no_number_are_not_read_in_part(tmp_path):
    model = model_of("number", [0.5])
    assert scores_from_file(run_sqlite, model, ["1-2", "1.2.3"], tmp_path).isna().all()
    with pytest.raises(duckdb.ConversionException):
        scores_from_file(run_duckdb, model, ["1-2"], tmp_path)


@databases
def test_a_whole_table_from_its_file(run, tmp_path):
    model = fitted("real", 4, 4)
    X = hard_rows(model).round({'the "x"': 6, "it's gappy": 6})
    X.to_csv(tmp_path / "rows.csv", index=False, na_rep="?")
    result = run(query_of(model, tmp_path), tmp_path / "rows.csv")
    assert result["prediction"].tolist() == model.predict(X).tolist()


@databases
@pytest.mark.parametrize("table", ['my "rows"; DROP TABLE x; --', "inputs", "Totals", "select"])
def test_any_table_name_and_kept_columns(table, run, tmp_path):
    query = query_of(model_of("number", [0.5]), tmp_path, table=table, keep=["it's id", "x"])
    result = run(query, pd.DataFrame({"x": [0, 1], "it's id": ["a", "b"]}), table)
    assert list(result) == ["it's id", "x", "prediction", "p_0", "p_1", "score"]
    assert result.iloc[:, :3].to_numpy().tolist() == [["a", 0, 1], ["b", 1, 0]]


@databases
def test_a_table_in_a_schema_and_the_query_as_a_subquery(run, tmp_path):
    query = query_of(model_of("number", [0.5]), tmp_path, table="main.data")
    result = run(f"SELECT sum(prediction) FROM ({query})", pd.DataFrame({"x": [0, 0, 1]}))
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
