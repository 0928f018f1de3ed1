import math

import mpmath
import numpy as np
import pytest
from scipy.stats import beta, norm

from certboost.bounds._binomial import (
    binomial_log_tail,
    binomial_lower,
    binomial_upper,
    hoeffding_upper,
    kl_lower,
    kl_upper,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def _sixty_digits():
    with mpmath.workdps(60):
        yield


def exact_log_tail(count, n, p):
    p = mpmath.mpf(p)
    term = total = mpmath.mpf(1)
    for i in range(count, 0, -1):
        term *= i * (1 - p) / ((n - i + 1) * p)
        total += term
    return mpmath.log(mpmath.binomial(n, count) * p**count * total) + (n - count) * mpmath.log1p(-p)


def exact_kl(q, p):
    q, p = mpmath.mpf(q), mpmath.mpf(p)
    return sum(a * mpmath.log(a / b) for a, b in ((q, p), (1 - q, 1 - p)) if a)


@pytest.mark.parametrize(
    ("limit", "arguments", "expected"),
    [
        (binomial_upper, (8, 100, 0.05), 0.1397171192),
        (binomial_upper, (0, 100, 0.05), 0.02951304961),
        (binomial_upper, (500, 10_000, 1.0, 1000), 0.2060059136),
        (binomial_upper, (8, 100, 0.9), 0.05504675469),
        (binomial_upper, (12, 200, 0.05), 0.09540141773),
        (binomial_upper, (9, 200, 0.05, math.log(5)), 0.09163174502),
        (binomial_upper, (45, 920, 0.05, math.log(20)), 0.07229923268),
        (binomial_upper, (3, 600, 0.05, math.log(10)), 0.01817456600),
        (binomial_lower, (92, 100, 0.05), 0.8602828808),
        (binomial_lower, (600, 1000, 0.005), 0.5591895022),
        (kl_upper, (0.08, 100, 0.05), 0.1628512879),
        (kl_upper, (0, 100, 1.0, 1), 0.009950166251),
        (kl_upper, (0.04, 200, 0.05, math.log(1000)), 0.1326993598),
        (kl_upper, (0.1, 50, 0.05), 0.2337837375),
    ],
)
def test_reference_values(limit, arguments, expected):
    assert limit(*arguments) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("count", "n", "delta", "expected"),
    [
        (0, 20, 0.05, 0.139108340668265),
        (20, 20, 0.05, 1.0),
        (0, 2000, 1e-20, 0.0227627790441893),
        (3, 2000, 1e-20, 0.0278323650419026),
        (3, 2000, 1e-300, 0.298555129765498),
    ],
)
def test_no_errors_all_errors_and_tiny_levels(count, n, delta, expected):
    assert binomial_upper(count, n, delta) == pytest.approx(expected, rel=1e-12)


def test_log_tail_neither_underflows_nor_rebuilds_counts_from_rates():
    assert binomial_log_tail(10, 5000, 0.3) == pytest.approx(-1721.78450082577, rel=1e-13)
    assert math.exp(binomial_log_tail(7, 100, 0.13)) == pytest.approx(0.0430807590, rel=1e-8)
    assert math.exp(binomial_log_tail(3, 600, 0.02)) == pytest.approx(0.002135730056, rel=1e-9)
    assert binomial_log_tail([5, 9000], [5, 10_000], 0.1).tolist() == [0, 0]


@pytest.mark.parametrize("n", [1, 2, 5, 20, 100, 2000, 10**9, 10**18, 10**24])
@pytest.mark.parametrize(("delta", "price"), [(0.9, 0), (0.05, 0), (1e-300, 0), (0.05, 5000)])
def test_binomial_limits_are_just_on_the_safe_side(n, delta, price):
    level = mpmath.log(delta) - price
    for count in {c for c in (0, 1, 3, 16, 17, 200, n // 2, n - 1) if c < min(n, 2000)}:
        upper = binomial_upper(count, n, delta, price)
        assert upper == 1 or exact_log_tail(count, n, upper) <= level
        assert exact_log_tail(count, n, upper * (1 - 1e-10)) > level
        lower = binomial_lower(n - count, n, delta, price)
        assert lower < 1e-50 or exact_log_tail(count, n, 1 - mpmath.mpf(lower)) <= level


@pytest.mark.parametrize("share", [0, 1e-12, 0.03, 0.5, 0.999])
@pytest.mark.parametrize("n", [1, 50, 10**6, 10**15])
def test_kl_limits_are_just_on_the_safe_side(share, n):
    cost = -mpmath.log(0.05) / n
    upper, lower = kl_upper(share, n, 0.05), kl_lower(share, n, 0.05)
    assert upper == 1 or exact_kl(share, upper) >= cost
    assert exact_kl(share, upper * (1 - 1e-12)) < cost
    assert lower == 0 or exact_kl(share, lower) >= cost
    assert lower <= share


def test_arrays_agree_with_the_beta_quantile_and_the_forms_are_ordered():
    counts = np.arange(3000)
    exact = binomial_upper(counts, 3000, 0.01)
    assert exact == pytest.approx(beta.isf(0.01, counts + 1, 3000 - counts), rel=1e-11)
    assert np.all(np.diff(exact) > 0)
    chernoff = kl_upper(counts / 3000, 3000, 0.01)
    assert np.all(exact <= chernoff * (1 + 1e-14))
    assert np.all(chernoff <= hoeffding_upper(counts / 3000, 3000, 0.01))


@pytest.mark.parametrize("n", [10**12, 10**18])
def test_a_huge_sample_gives_the_normal_limit(n):
    z = (binomial_upper(n // 10, n, 0.05) - 0.1) / math.sqrt(0.09 / n)
    assert z == pytest.approx(norm.isf(0.05), rel=1e-5)


def test_no_rows_give_no_claim():
    assert [f(0, 0, 0.05) for f in (binomial_upper, kl_upper, hoeffding_upper)] == [1, 1, 1]
    assert [f(0, 0, 0.05) for f in (binomial_lower, kl_lower)] == [0, 0]
