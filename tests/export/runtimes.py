"""Run an exported model as its users would."""

import csv
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd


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
        return cells.fillna("").astype(str).to_numpy(object)[:, None]
    if cells.dtype.kind == "M":
        cells = (cells.dt.as_unit("us").astype("int64") / 86_400_000_000).where(cells.notna())
    return cells.to_numpy(np.float64)[:, None]
