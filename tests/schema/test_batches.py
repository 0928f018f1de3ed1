"""A cell means the same in every batch and dtype."""

import datetime as dt
import os
import signal
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from certboost import BoostClassifier, CertboostWarning, InputError, load
from certboost._schema import TextTable, learn_schema, take_rows
from certboost._schema.column import Origin
from certboost._schema.notation import Notation

EPOCH = dt.date(1970, 1, 1)
SWAP = str.maketrans(".,", ",.")
NUMBERS = {
    "plain": lambda x: f"{x:.3f}",
    "thousands": lambda x: f"{x:,.3f}".removesuffix(".000"),
    "decimal comma": lambda x: f"{x:.3f}".translate(SWAP),
    "thousands with points": lambda x: f"{x:,.3f}".removesuffix(".000").translate(SWAP),
    "euros": lambda x: f"{x:,.3f} €".translate(SWAP),
}
DATES = "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%y", "%m.%d.%Y", "%y-%m-%d"
CONTAINERS = (
    pl.DataFrame,
    pd.DataFrame,
    lambda cells: pd.DataFrame(cells, dtype=object),
    lambda cells: pd.DataFrame(cells, dtype="category"),
    lambda cells: [list(row) for row in zip(*cells.values(), strict=True)],
)


def as_file(cells, **notation):
    rows = np.arange(len(next(iter(cells.values()))))
    series = {name: pl.Series(column, dtype=pl.String) for name, column in cells.items()}
    return TextTable(series, tuple(cells), rows, Origin(rows + 2, "line"), Notation(**notation))


def learn(**cells):
    table = as_file(cells)
    return learn_schema(table, np.arange(len(table)) % 2)


def days(year, month, day):
    return (dt.date(year, month, day) - EPOCH).days


@pytest.mark.parametrize("seed", range(35))
def test_a_cell_is_encoded_alike_in_any_batch_and_dtype(seed):
    rng = np.random.default_rng(seed)
    write, form = list(NUMBERS.values())[seed % 5], DATES[seed % 7]
    amounts = rng.choice([1, 1000, 250_000, 1_250_000], 60) * rng.integers(1, 999, 60) / 1000
    offsets = rng.integers(days(1975, 1, 1), days(2030, 1, 1), 60)
    codes = 617700169958293503 + rng.integers(0, 3, 60)
    typed = {"amount": amounts.tolist(), "day": [EPOCH + dt.timedelta(int(d)) for d in offsets]}
    text = {"amount": list(map(write, amounts)), "day": [d.strftime(form) for d in typed["day"]]}
    typed["code"], text["code"] = codes.tolist(), list(map(str, codes))
    expected = np.column_stack([amounts, offsets, codes - codes.min()])
    for j, name in enumerate(typed):
        row = rng.integers(60)
        typed[name][row], text[name][row], expected[row, j] = None, "NA", np.nan
    schema = learn_schema(as_file(text), np.arange(60) % 2, categorical=["code"])
    for size in 1, 1, 2, 60:
        rows = rng.permutation(60)[:size]
        batch = {name: [cells[row] for row in rows] for name, cells in text.items()}
        for container in as_file, *CONTAINERS:
            assert_array_equal(schema.encode(container(batch)), expected[rows])
        for container in CONTAINERS[0], CONTAINERS[2], CONTAINERS[4]:
            assert_array_equal(schema.encode(take_rows(container(typed), rows)), expected[rows])


def test_a_saved_model_keeps_the_notation_of_its_prices(tmp_path):
    X = pd.DataFrame({"price": ["1.250.000", "250.000", "900", "40"], "rate": ["0.5", "1"] * 2})
    BoostClassifier().fit(X, [1, 1, 0, 0]).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.predict(pd.DataFrame({"price": ["250.000"], "rate": ["0.5"]})).tolist() == [1]
    assert model.predict(pd.DataFrame({"price": [250.0], "rate": [0.5]})).tolist() == [0]


def test_another_notation_needs_evidence_or_an_option():
    schema = learn(a=["1.250.000", "7"], d=["31/01/2024", "01/02/2024"])
    unclear = {"a": ["2.500"], "d": ["03/04/2020"]}
    assert_array_equal(schema.encode(as_file(unclear)), [[2500, days(2020, 4, 3)]])
    other = [2.5, days(2020, 3, 4)]
    assert_array_equal(schema.encode(as_file(unclear, decimal=".", date_order="mdy")), [other])
    with pytest.warns(CertboostWarning, match="unlike in training") as caught:
        read = schema.encode(as_file({"a": ["2.500", "0.5"], "d": ["03/04/2020", "12/31/2020"]}))
    assert_array_equal(read[0], other)
    assert len(caught) == 2


def test_a_column_that_changed_its_notation_speaks_for_its_like():
    schema = learn(a=["0,5", "7"], b=["1.250,5", "8"], whole=["1", "1"])
    same = as_file({"a": ["0,5"], "b": ["2.500"], "whole": ["1.000"]})
    assert_array_equal(schema.encode(same), [[0.5, 2500, 1000]])
    with pytest.warns(CertboostWarning, match="'b' with the decimal point"):
        other = schema.encode(as_file({"a": ["0.5"], "b": ["2.500"], "whole": ["1"]}))
    assert_array_equal(other, [[0.5, 2.5, 1]])


def test_a_stored_number_among_text_with_decimal_commas_is_not_guessed():
    schema = learn(a=["1.250,5", "7"])
    with pytest.raises(InputError, match="two ways"):
        schema.encode([[1.234], ["NA"]])


def test_points_put_the_day_first_for_a_model_of_slashes():
    schema = learn(d=["12/31/2020", "01/02/2020"])
    assert schema.encode(as_file({"d": ["03.04.2020"]}))[0, 0] == days(2020, 4, 3)


@pytest.mark.parametrize("cell", ["23-01-05", "23/01/05"])
def test_a_short_year_that_may_come_first_needs_the_option(cell):
    with pytest.raises(InputError, match=r"day first or year first.*--dates dmy or --dates ymd"):
        learn(d=[cell, "24-12-30"])
    table = as_file({"d": [cell, "24-12-30"], "long": ["31/01/2024"] * 2}, date_order="ymd")
    schema = learn_schema(table, [0, 1])
    later = as_file({"d": [cell], "long": ["03/04/2020"]})
    assert_array_equal(schema.encode(later), [[days(2023, 1, 5), days(2020, 4, 3)]])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [(["12%", "0", "0"], [0.12, 0, 0]), (["true", "0", "1"], [1, 0, 1])],
)
def test_a_few_rows_of_a_column_that_reads_read_too(cells, numbers):
    assert_array_equal(learn(a=["1", "2"]).encode(as_file({"a": cells})).ravel(), numbers)


def encode_in_batches(schema, *batches):
    passes = []

    def tables():
        passes.append(1)
        return (as_file({"a": cells}) for cells in batches)

    whole = schema.whole_file(tables)
    return [schema.encode(whole.place(table))[0, 0] for table in tables()], len(passes)


def test_a_later_batch_settles_an_earlier_one_and_only_that_takes_a_second_pass():
    schema = learn_schema(pl.DataFrame({"a": [1.0, 2.0]}), [0, 1])
    assert encode_in_batches(schema, ["1,234"], ["7"], ["0,5"]) == ([1.234, 7, 0.5], 2)
    assert encode_in_batches(schema, ["0,5"], ["7"], ["1.234"]) == ([0.5, 7, 1234], 1)
    with pytest.raises(InputError, match="'0,5' is not a number"):
        encode_in_batches(schema, ["0.5"], ["0,5"])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("container", CONTAINERS[:3])
def test_a_forked_process_predicts_from_text(container):
    cells = {
        "town": ["Lyon", "Oslo", None, "Oslo"],
        "plain": ["1.5", "NA", "3", "4"],
        "price": ["1.250,5", "7", "?", "2.000"],
        "day": ["31/01/2024", None, "01/02/2024", "02/02/2024"],
    }
    X = container(cells)
    model = BoostClassifier(n_estimators=3).fit(X, [0, 1, 0, 1])
    expected = model.predict_proba(X)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python warns of forking with threads.
        child = os.fork()
    if not child:
        same = False
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            same = np.array_equal(model.predict_proba(container(cells)), expected)
            model.contributions(X)
        finally:
            os._exit(0 if same else 1)
    assert os.waitpid(child, 0)[1] == 0
