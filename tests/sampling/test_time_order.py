import datetime as dt
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

from certboost import InputError, Refused
from certboost._sampling.latest import split_by_time
from certboost._sampling.times import read_times
from certboost._sampling.trends import chance_of_spread, cut_blocks, sign_of_trend

pytestmark = pytest.mark.filterwarnings("error")

DAYS = ["2024-03-01", "2023-12-31", "2024-01-15"]
DATES = [dt.date.fromisoformat(day) for day in DAYS]


def spelled(time):
    times = read_times(time, len(time))
    return [times.spell(value) for value in np.sort(times.values)]


@pytest.mark.parametrize(
    "time",
    [
        DAYS,
        DATES,
        ["01/03/2024", "31/12/2023", "15/01/2024"],
        ["1 March 2024", "Dec 31, 2023", "15-Jan-24"],
        np.array(DAYS, "datetime64[D]"),
        np.array(DAYS, "datetime64[ns]")[:, None],
        pd.Series(DAYS),
        pd.Series(DAYS, dtype="category"),
        pd.to_datetime(DAYS),
        pd.Series(pd.to_datetime(DAYS, utc=True).tz_convert("Asia/Tokyo")),
        pd.PeriodIndex(DAYS, freq="D"),
        pl.Series(DAYS),
        pl.Series(DATES),
        pl.Series(DATES).cast(pl.Datetime("ms", "UTC")),
    ],
)
def test_dates_in_any_form_go_by_the_calendar(time):
    assert spelled(time) == sorted(DAYS)


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        (["10", "9", "100"], ["9", "10", "100"]),
        (range(2), ["0", "1"]),
        ([2.5, -1], ["-1", "2.5"]),
        (["2024-01", "2023-12"], ["2023-12", "2024-01"]),
        (["2024-01-01 23:30-02:00", "2024-01-02 01:00Z"], ["2024-01-02T01:00", "2024-01-02T01:30"]),
    ],
)
def test_numbers_months_and_time_zones(time, expected):
    assert spelled(time) == expected


@pytest.mark.parametrize(
    ("time", "message"),
    [
        ([1, None, 3], "missing in 1 of 3 rows of 'time', first in row 1"),
        (pd.Series(pd.to_datetime([*DAYS[:2], None]), name="day"), "rows of 'day', first in row 2"),
        (["2024-01", None, "2024-02"], "missing in 1 of 3"),
        ([*DAYS[:2], "soon"], "'soon' is not a date. Times are"),
        (["May", "June", "July"], "Times are numbers, or dates"),
        (["01/02/2024", "03/04/2024", "05/06/2024"], "two ways"),
        ([1, 2, np.inf], "infinite"),
        ([1, 2], "3 rows and 2 times"),
        (np.ones((3, 2)), "each row's time"),
    ],
)
def test_times_that_cannot_be_ordered(time, message):
    with pytest.raises(InputError, match=message):
        read_times(time, 3)


@pytest.mark.parametrize("seed", range(10))
def test_the_latest_rows_are_held_out_and_no_time_is_divided(seed):
    time = np.random.default_rng(seed).integers(0, 3 + 5 * seed, 200)
    split = split_by_time(read_times(time, 200), None, 0.3)
    assert sorted([*split.training, *split.held_out]) == list(range(200))
    assert time[split.training].max() < time[split.held_out].min()
    assert np.all(np.diff(time[split.training]) >= 0)
    assert abs(len(split.held_out) - 60) == min(abs(sum(time >= t) - 60) for t in np.unique(time))


def test_groups_are_counted_whatever_their_sizes():
    groups = np.repeat(np.arange(10), [1] * 9 + [500])
    split = split_by_time(read_times(groups, 509), groups, 0.3)
    assert set(groups[split.held_out]) == {7, 8, 9}


def test_a_group_on_both_sides_of_the_cut_is_refused():
    groups = np.array([*range(10), 2])
    with pytest.raises(Refused, match="start at 7, but 1 of the earlier groups"):
        split_by_time(read_times(np.arange(11), 11), groups, 0.3)


def test_one_time_cannot_be_cut():
    with pytest.raises(InputError, match="Every row has the same time, 2024-03-01"):
        split_by_time(read_times(DAYS[:1] * 9, 9), None, 0.3)


def rows(n=3000, first=0.1, last=0.1):
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"x": rng.normal(size=n), "shop": rng.choice(["a", "b"], n)})
    return X, rng.integers(0, 2, n), rng.random(n) < np.linspace(first, last, n)


def test_errors_that_rise_along_the_table():
    (sign,) = sign_of_trend(*rows(last=0.25), None)
    assert re.search(r"changes along the table, between .*\(--time\)", sign)


@pytest.mark.parametrize("dtype", [pl.Date, pl.String])
def test_errors_that_rise_with_a_date_in_a_shuffled_table(dtype):
    X, y, wrong = rows(last=0.25)
    X = X.with_columns(day=(pl.int_range(pl.len()) // 10).cast(pl.Date).cast(dtype))
    order = np.random.default_rng(1).permutation(len(y))
    assert not sign_of_trend(X.drop("day")[order], y[order], wrong[order], None)
    (sign,) = sign_of_trend(X[order], y[order], wrong[order], None)
    assert re.search(r"changes with 'day'.*\(--time 'day'\)", sign)


def test_a_table_sorted_by_label_is_judged_within_each_class():
    X, y, wrong = rows(last=0.5)
    y.sort()
    assert not sign_of_trend(X, y, np.random.default_rng(1).random(len(y)) < 0.3 * y, None)
    (sign,) = sign_of_trend(X, y, wrong, None)
    assert re.search("within a class", sign)


@pytest.mark.parametrize("shuffle", [False, True])
def test_groups_that_share_their_luck_are_no_trend(shuffle):
    rng = np.random.default_rng(0)
    sizes = rng.choice([1, 40], 400)
    groups = np.repeat(np.arange(400), sizes)
    groups = rng.permutation(groups) if shuffle else groups
    wrong = (rng.random(400) < sizes / 100)[groups]
    X, y, _ = rows(len(groups))
    assert not sign_of_trend(X, y, wrong, groups)


@pytest.mark.parametrize(("n", "error"), [(30, 0.3), (200, 0.01), (200, 0.1), (1000, 0.5)])
def test_chance_alone_seldom_looks_like_a_trend(n, error):
    losses, blocks = np.random.default_rng(0).random((2000, n)) < error, cut_blocks(range(n), 10)
    chances = np.array([chance_of_spread([(1.0 * row, blocks)]) for row in losses])
    assert np.sum(chances < 0.001) <= 8  # The 99.9% quantile of Binomial(2000, 0.001).
