"""Long codes, bands, periods, masks, and columns that are named by numbers."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from certboost import (
    BoostClassifier,
    InputError,
    bounds,
    certify,
    certify_predictions,
    certify_scores,
)
from certboost._sampling.independence import group_codes
from certboost._schema import learn_schema
from certboost._tables.table import Reading, read_table
from tests.samples import certified, loans
from tests.schema.test_batches import as_file

pytestmark = pytest.mark.filterwarnings("error::certboost.CertboostWarning")

NAN = np.nan
CARRIERS = {
    "Int64": lambda v: pd.DataFrame({"c": pd.array(v, "Int64")}),
    "UInt64": lambda v: pd.DataFrame({"c": pd.array(v, "UInt64")}),
    "arrow": lambda v: pd.DataFrame({"c": pd.array(v, pd.ArrowDtype(pa.int64()))}),
    "category": lambda v: pd.DataFrame({"c": pd.Categorical(pd.array(v, "Int64"))}),
    "objects": lambda v: pd.DataFrame({"c": v}, dtype=object),
    "polars": lambda v: pl.DataFrame({"c": v}),
    "decimal": lambda v: pl.DataFrame({"c": [x and Decimal(x) for x in v]}),
    "text": lambda v: pd.DataFrame({"c": [x and str(x) for x in v]}),
    "lists": lambda v: [[NAN if x is None else x] for x in v],
    "masked": lambda v: np.ma.masked_equal([[x or 0] for x in v], 0),
}


def categories(X):
    return learn_schema(X, np.arange(len(X)) % 2, categorical=[0])


@pytest.mark.parametrize("first", [617700169958031359, 2**53, 6177001699580313591])
@pytest.mark.parametrize("trained", CARRIERS)
def test_a_long_code_matches_whatever_carries_it(trained, first):
    schema = categories(CARRIERS[trained]([first, first + 2, None]))
    for carrier in CARRIERS.values():
        encoded = schema.encode(carrier([first + 2, None, first, first + 1]))
        assert_array_equal(encoded.ravel(), [1, NAN, 0, NAN])


def test_a_level_matches_the_float_that_it_rounds_to():
    codes = [617700169958031359, 617700169958293503]
    assert_array_equal(categories(np.c_[codes]).encode(np.c_[codes].astype(float)), [[0], [1]])
    single, double = np.float32([[0.1], [0.3]]), np.array([[0.1], [0.3]])
    assert_array_equal(categories(double).encode(single), [[0], [1]])
    assert_array_equal(categories(single).encode(double), [[0], [1]])
    assert_array_equal(categories(double).encode(double + 1e-10), [[NAN], [NAN]])


def test_a_date_is_one_level_in_every_type():
    dates = pd.to_datetime(["2024-01-31", "2024-02-01"])
    schema = categories(pd.DataFrame({"c": pd.Categorical(dates)}))
    for cells in dates, dates.date, dates.strftime("%Y-%m-%d"), dates.tz_localize("UTC"):
        assert_array_equal(schema.encode(pd.DataFrame({"c": cells})), [[0], [1]])


def test_a_mark_for_a_missing_value_holds_in_every_type():
    cells = {"a": ["-99.9", "1"], "d": ["1900-01-01", "1970-01-02"], "c": ["-9.0", "5"]}
    table = as_file(cells, missing=("-99.9", "1900-01-01", "-9"))
    schema = learn_schema(table, [0, 1], categorical=["c"])
    typed = pd.DataFrame(cells).astype({"a": "float32", "d": "M8[s]", "c": float})
    for X in table, typed:
        assert_array_equal(schema.encode(X), [[NAN] * 3, [1, 1, 0]])


def test_bands_are_levels_in_their_order():
    bands = pd.cut([150, 3, 20, NAN], [0, 5, 100, 1000])
    schema = learn_schema(pd.DataFrame({"c": bands}), [0, 1, 0, 1])
    assert len(schema.features[0].levels) == 3
    for cells in bands, bands.astype(object), ["(100.0, 1000.0]", "(0, 5]", "(5, 100]", None]:
        assert_array_equal(schema.encode(pd.DataFrame({"c": cells})).ravel(), [2, 0, 1, NAN])
    file = pd.DataFrame({"c": pd.arrays.IntervalArray(bands.astype(object))}).to_parquet()
    assert_array_equal(schema.encode(read_table(file, Reading())[0]).ravel(), [2, 0, 1, NAN])


def test_periods_are_times_durations_are_seconds_and_uuids_are_text():
    ids = [uuid.UUID(int=1), None, uuid.UUID(int=2)]
    X = pd.DataFrame(
        {
            "month": pd.PeriodIndex(["1970-02", None, "1970-01"], freq="M"),
            "wait": [dt.timedelta(minutes=1), None, dt.timedelta(0)],
            "key": ids,
        }
    )
    schema = learn_schema(X, [0, 1, 0])
    assert [feature.kind for feature in schema.features] == ["date", "number", "category"]
    assert schema.notation == (("wait", "duration"),)
    for rows in X, X.astype(object), X.assign(key=[key and str(key) for key in ids]):
        assert_array_equal(schema.encode(rows), [[31, 60, 0], [NAN] * 3, [0, 0, 1]])


@pytest.mark.parametrize("names", [[2020, 2021], [0, 1], [1, 0], [0.5, 1.5], [("a", 1), ("a", 2)]])
def test_columns_that_are_not_named_by_text_still_go_by_name(names):
    X = pd.DataFrame([[1.0, 2.0], [3.0, 4.0]], columns=names)
    schema = learn_schema(X, [0, 1])
    for rows in X, X.iloc[:, ::-1], X.to_numpy():
        assert_array_equal(schema.encode(rows), X.to_numpy())


def test_words_for_names_say_nothing_of_columns_that_had_numbers():
    X = pd.DataFrame(np.eye(2), columns=[1, 2])
    assert_array_equal(learn_schema(X, [0, 1]).encode(X.set_axis(["a", "b"], axis=1)), X)


def test_other_numbers_for_names_are_refused():
    X = pd.DataFrame(np.eye(2), columns=[2020, 2021])
    for names in [2021, 2022], [1990, 1991], ["1990", "1991"]:
        with pytest.raises(InputError, match="needs the column"):
            learn_schema(X, [0, 1]).encode(X.set_axis(names, axis=1))


@pytest.mark.parametrize(
    "cells", [[1, 2], ["a", "b"], [True, False], np.array(["2020-01-01", "2020-01-02"], "M8[D]")]
)
def test_a_masked_cell_is_missing(cells):
    X = np.ma.array(cells, mask=[False, True])[:, None]
    schema = learn_schema(X, [0, 1])
    for rows in X, list(X):
        assert np.isnan(schema.encode(rows)).ravel().tolist() == [False, True]


def test_a_mask_is_missing_in_all_that_goes_with_the_rows():
    X, y = np.arange(40.0)[:, None], np.arange(40) % 2
    model = BoostClassifier(row_sketch=False).fit(X, y)

    def masked(values):
        return np.ma.array(values, mask=np.arange(40) == 3)

    trained = bounds.Evidence(rows="training", predictors=bounds.Votes(size=10))
    calls = {
        "no label .* row 3": lambda: BoostClassifier().fit(X, masked(y)),
        "no label": lambda: certify(model, X, masked(y.astype(str))),
        "nan at position 3": lambda: BoostClassifier().fit(X, y, sample_weight=masked(y + 1)),
        "none missing. Give a row": lambda: certified().fit(X, y, groups=masked(np.arange(40))),
        "missing or infinite score": lambda: certify_scores(masked(y - 0.5), y),
        "a masked value": lambda: bounds.schapire(masked(y), trained),
        "none missing": lambda: certify_predictions(masked(y), y),
    }
    for message, call in calls.items():
        with pytest.raises(InputError, match=message):
            call()
    assert_array_equal(BoostClassifier().fit(X, np.ma.array(y)).predict(X), model.predict(X))


def test_dates_periods_and_uuids_are_groups():
    X, y = loans(120)
    numbers = np.arange(120) // 3
    dates = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(numbers, "D"))
    forms = [dates.to_numpy(), dates.dt.tz_localize("Asia/Tokyo"), list(dates.dt.date)]
    forms += [dates.dt.to_period("D"), pl.Series(dates), [uuid.UUID(int=int(n)) for n in numbers]]
    for groups in forms:
        assert_array_equal(group_codes(groups, 120), numbers)
    expected = certified().fit(X, y, groups=numbers).certificate_
    assert certified().fit(X, y, groups=dates).certificate_ == expected
    with pytest.raises(InputError, match="none missing"):
        group_codes(dates.where(numbers > 0), 120)
