"""Run an exported model as its users would."""

import csv
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from tests.export import postgresql


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _result(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def run_sqlite(query, rows, table="data"):
    """`rows` is a frame, or the path of a CSV file, which is loaded as text as `.import` does."""
    with closing(sqlite3.connect(":memory:")) as database:
        if isinstance(rows, pd.DataFrame):
            rows.to_sql(table, database, index=False)
        else:
            with open(rows, newline="", encoding="utf-8") as file:
                names, *cells = csv.reader(file)
            columns = ", ".join(f"{quoted(name)} TEXT" for name in names)
            database.execute(f"CREATE TABLE {quoted(table)} ({columns})")
            marks = ", ".join("?" * len(names))
            database.executemany(f"INSERT INTO {quoted(table)} VALUES ({marks})", cells)
        return _result(database.execute(query))


def run_duckdb(query, rows, table="data"):
    with duckdb.connect(config={"threads": 2}) as database:
        is_frame = isinstance(rows, pd.DataFrame)
        (database.from_df(rows) if is_frame else database.read_csv(str(rows))).create("loaded")
        database.execute(f"ALTER TABLE loaded RENAME TO {quoted(table)}")
        return _result(database.execute(query))


def run_postgresql(query, rows, table="data"):
    """A frame's columns get the types that pandas would give them, and a file's are text."""
    if postgresql.find_programs() is None:
        pytest.skip("PostgreSQL is not installed")
    if not isinstance(rows, pd.DataFrame):
        rows = pd.read_csv(rows, dtype=str, keep_default_na=False)
    columns = ", ".join(f"{quoted(name)} {_column_type(rows[name])}" for name in rows)
    database = postgresql.connection()
    with database.transaction(force_rollback=True), database.cursor() as cursor:
        cursor.execute("CREATE SCHEMA main; SET LOCAL search_path = main")
        cursor.execute(f"CREATE TABLE {quoted(table)} ({columns})")
        with cursor.copy(f"COPY {quoted(table)} FROM STDIN") as copy:
            for row in rows.astype(object).where(rows.notna(), None).to_numpy().tolist():
                copy.write_row(row)
        return _result(cursor.execute(query))


def _column_type(cells):
    if cells.dtype == np.float32:
        return "REAL"
    if getattr(cells.dtype, "tz", None):
        return "TIMESTAMPTZ"
    types = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE PRECISION", "M": "TIMESTAMP"}
    return types.get(cells.dtype.kind, "TEXT")


DATABASES = {"sqlite": run_sqlite, "duckdb": run_duckdb, "postgresql": run_postgresql}


def run_onnx(path, rows):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    inputs = session.get_inputs()
    if [found.name for found in inputs] == ["X"]:
        feed = {"X": np.asarray(rows, dtype=np.float64)}
    else:
        feed = {
            found.name: _onnx_column(rows[name], found.type)
            for found, name in zip(inputs, rows, strict=True)
        }
    names = [found.name for found in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def _onnx_column(cells, kind):
    if kind == "tensor(string)":
        return cells.astype(object).fillna("").astype(str).to_numpy(object)[:, None]
    if cells.dtype.kind == "M":
        cells = (cells.dt.as_unit("us").astype("int64") / 86_400_000_000).where(cells.notna())
    return cells.to_numpy(np.float64)[:, None]
