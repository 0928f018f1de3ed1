import datetime as dt

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from certboost import InputError
from certboost._schema.column import Column, Origin
from certboost._schema.notation import Notation

NAN = np.nan


def read(kind, cells, **notation):
    origin = Origin(np.arange(len(cells)) + 2, "line")
    return Column("c", pl.Series(cells), notation=Notation(**notation), origin=origin).read(kind)


def days(*parts):
    return (dt.datetime(*parts) - dt.datetime(1970, 1, 1)) / dt.timedelta(days=1)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", "-2.5", "+3e2", ".5", "007", " 8 "], [1, -2.5, 300, 0.5, 7, 8]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,234.5", "1,234", "12"], [1234.5, 1234, 12]),
        (["1,234,567", "1,234", "12,34,567"], [1234567, 1234, 1234567]),
        (["1.234,5", "1.234", "0,125"], [1234.5, 1234, 0.125]),
        (["12,5", "1,234", "1,5E-3"], [12.5, 1.234, 0.0015]),
        (["1\u00a0234,5", "2\u202f000", "3 000"], [1234.5, 2000, 3000]),
        (["1'234.5"], [1234.5]),
        (["−1.5", "(2.5)", "3.5-", "１２"], [-1.5, -2.5, -3.5, 12]),
        (["$1,234.50", "-$2", "($3)"], [1234.5, -2, -3]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12%", "0.7 %", "0"], [0.12, 0.007, 0]),
        (["TRUE", "false", "?"], [1, 0, NAN]),
        (["1", "?", "NA", "n/a", "", None, "NaN", "None", "-"], [1] + [NAN] * 8),
    ],
)
def test_numbers(cells, numbers):
    assert_array_equal(read("number", cells), numbers)


def test_every_digit_of_a_float_survives():
    values = np.random.default_rng(0).normal(size=500) * np.logspace(-200, 200, 500)
    text = list(map(repr, values.tolist()))
    assert_array_equal(read("number", text), values)
    assert_array_equal(read("number", [cell.replace(".", ",") for cell in text]), values)


@pytest.mark.parametrize("cell", ["14.6 9", "about 3", "1,5", "1.2.3", "12%", "#DIV/0!", "true"])
def test_a_stray_cell_is_named_with_its_line(cell):
    with pytest.raises(InputError, match=r"line 4: .* is not a number") as error:
        read("number", ["1.5", "2.5", cell])
    assert repr(cell) in str(error.value)


def test_two_currencies_are_not_one_scale():
    with pytest.raises(InputError, match="is not a number"):
        read("number", ["$1", "€2"])


def test_an_unclear_comma_needs_the_option():
    with pytest.raises(InputError, match=r"line 3: '1,234' could be 1234 or 1\.234.*--decimal"):
        read("number", ["7", "1,234"])
    assert_array_equal(read("number", ["7", "1,234"], decimal="."), [7, 1234])
    assert_array_equal(read("number", ["7", "1,234"], decimal=","), [7, 1.234])


def test_extra_missing_values():
    cells = ["1", "Unknown", "-999.0", "inf"]
    assert_array_equal(read("number", cells, missing=("unknown", "-999", "inf")), [1] + [NAN] * 3)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "1/31/24", "31.01.2024"),
        *("31.01.24", "31 Jan 2024", "31-JAN-24", "31JAN2024", "January 31, 2024"),
        *("Wed, 31st January 2024", "2024-01-31 00:00:00", "2024-01-31T01:30:00+01:30"),
        *("2024-01-30T19:00-0500", "1/31/2024 12:00 AM", "2024-01-31T00:00:00.000Z"),
    ],
)
def test_dates(cell):
    assert_array_equal(read("date", [cell, "NA"]), [days(2024, 1, 31), NAN])


def test_times_of_day():
    cells = ["2024-01-31 15:04:05.25", "31 Jan 2024 12:30 pm"]
    expected = [days(2024, 1, 31, 15, 4, 5, 250_000), days(2024, 1, 31, 12, 30)]
    assert_array_equal(read("date", cells), expected)


def test_an_unclear_date_is_settled_by_its_column_or_by_the_option():
    march, april = days(2020, 3, 4), days(2020, 4, 3)
    with pytest.raises(InputError, match=r"'03/04/2020' could be day first .* --dates dmy"):
        read("date", ["01/01/2020", "03/04/2020"])
    assert read("date", ["03/04/2020"], date_order="mdy")[0] == march
    assert read("date", ["03/04/2020"], date_order="dmy")[0] == april
    assert read("date", ["03/04/2020", "12/31/2020"])[0] == march
    assert read("date", ["03/04/2020", "31/12/2020"])[0] == april
    assert read("date", ["03.04.2020"])[0] == april


@pytest.mark.parametrize("cell", ["30/02/2020", "12/31/2020", "soon", "43831"])
def test_a_cell_that_is_no_date_in_its_column_is_named(cell):
    with pytest.raises(InputError, match=f"line 4: '{cell}' is not a date"):
        read("date", ["31/12/2020", "30/12/2020", cell])
