import mpmath
import numpy as np
import pytest

from certboost.bounds._anytime import anytime_lower, anytime_upper
from certboost.bounds._binomial import binomial_upper
from tests.simulation import RUNS, assert_breaks_delta, assert_keeps_delta

pytestmark = pytest.mark.filterwarnings("error")


def test_reference_values():
    assert anytime_lower(100, 1000, 0.05) == pytest.approx(0.06878042063, rel=1e-9)
    assert anytime_upper(100, 1000, 0.05) == pytest.approx(0.1383668024, rel=1e-9)
    assert anytime_upper(0, 100, 0.05) == pytest.approx(0.0732843734, rel=1e-9)


def test_the_ends_of_the_range():
    assert anytime_lower([0, 0], [0, 9], 0.05).tolist() == [0, 0]
    assert anytime_upper([0, 9], [0, 9], 0.05).tolist() == [1, 1]


@pytest.mark.parametrize("n", [1, 2, 17, 1000, 10**9])
@pytest.mark.parametrize("share", [0, 0.001, 0.3, 0.9, 1])
@pytest.mark.parametrize("price", [0, 9])
def test_each_end_lies_just_outside_the_exact_interval(n, share, price):
    e = round(share * n)

    def inside(m):
        with mpmath.workdps(60):
            m = mpmath.mpf(m)
            mass = mpmath.binomial(n, e) * m**e * (1 - m) ** (n - e)
            return (n + 1) * mass > mpmath.exp(-price) / 20

    low, high = anytime_lower(e, n, 0.05, price), anytime_upper(e, n, 0.05, price)
    assert e == 0 or (not inside(low) and inside(low * (1 + 1e-10)))
    assert e == n or (not inside(high) and inside(high * (1 - 1e-10)))


def test_it_keeps_delta_over_many_looks_where_the_limit_for_one_look_does_not():
    n = np.arange(1, 41) * 50
    errors = np.random.default_rng(0).binomial(50, 0.2, (RUNS, len(n))).cumsum(axis=1)
    missed = (anytime_lower(errors, n, 0.05) > 0.2) | (anytime_upper(errors, n, 0.05) < 0.2)
    assert_keeps_delta(missed.any(axis=1))
    most_passing = [np.sum(binomial_upper(np.arange(k // 5), k, 0.05) < 0.2) - 1 for k in n]
    assert_breaks_delta((errors <= most_passing).any(axis=1))
