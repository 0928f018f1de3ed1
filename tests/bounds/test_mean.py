import math

import mpmath
import numpy as np
import pytest
from scipy.optimize import brentq, minimize_scalar

from certboost.bounds._binomial import binomial_upper, kl_lower, kl_upper
from certboost.bounds._mean import GRID_STEPS, mean_lower, mean_upper, round_to_grid
from tests.simulation import assert_breaks_delta, assert_keeps_delta, simulate

pytestmark = pytest.mark.filterwarnings("error")


def best_fortune(m, z, counts, v):
    """The definition, with a general optimiser."""

    def loss(stake):
        return -np.sum(counts * np.log1p(stake * v * (m - z) / (1 - m)))

    top = 1 - 1e-13
    found = minimize_scalar(loss, bounds=(0, top), method="bounded", options={"xatol": 1e-12})
    return -min(found.fun, loss(top))


@pytest.mark.parametrize(
    ("losses", "counts", "weights", "expected"),
    [
        ([1, 0], [8, 92], 1, 0.1628512879),
        (0.1, 50, 1, 0.1523395712),
        ([0, 0.25, 1], [70, 25, 5], 1, 0.1830156208),
        ([1, 0.1, 0], [20, 45, 935], 1, 0.03734111047),
        ([1, 0, 1, 0], [5, 95, 40, 360], [1, 1, 0.25, 0.25], 0.1147642014),
    ],
)
def test_reference_values(losses, counts, weights, expected):
    assert mean_upper(losses, counts, 0.05, weights=weights) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_it_equals_the_slow_twin(seed):
    rng = np.random.default_rng(seed)
    size, price = rng.integers(2, 30), rng.choice([0, 4])
    z = rng.beta(0.3, rng.choice([0.3, 5]), size).round(rng.choice([1, 9]))
    counts = rng.integers(1, rng.choice([5, 1000]), size)
    v = rng.uniform(0.05, 1, size) if seed % 2 else 1.0
    cost = math.log(20) + price
    twin = brentq(lambda m: best_fortune(m, z, counts, v) - cost, 0, 1 - 1e-15, xtol=1e-14)
    assert mean_upper(z, counts, 0.05, price, weights=v) == pytest.approx(twin, rel=1e-8)
    assert mean_lower(1 - z, counts, 0.05, price, weights=v) == pytest.approx(1 - twin, abs=1e-9)


@pytest.mark.parametrize("n", [1, 7, 1000, 10**9, 10**14])
@pytest.mark.parametrize("share", [0, 0.001, 0.3, 0.9, 1])
@pytest.mark.parametrize("price", [0, 60])
def test_on_zeros_and_ones_it_is_chernoffs_limit_rounded_outwards(n, share, price):
    ones = round(share * n)
    for ours, theirs in (mean_upper, kl_upper), (mean_lower, kl_lower):
        limit = ours([1, 0], [ones, n - ones], 0.05, price)
        assert limit == pytest.approx(theirs(ones / n, n, 0.05, price), rel=1e-8, abs=1e-13)
        if 0 < limit < 1:
            with mpmath.workdps(60):
                sides = (ones, mpmath.mpf(limit)), (n - ones, 1 - mpmath.mpf(limit))
                divergence = sum(k * mpmath.log(k / (n * p)) for k, p in sides if k)
                assert divergence >= mpmath.log(20) + price


@pytest.mark.parametrize(
    ("losses", "counts", "weights"),
    [([], [], 1), ([0.5], [0], 1), ([0.5], [9], 0), (0.5, 9, 1e-300)],
)
def test_no_weight_says_nothing(losses, counts, weights):
    assert mean_upper(losses, counts, 0.05, weights=weights) == 1
    assert mean_lower(losses, counts, 0.05, weights=weights) == 0


def test_rounding_to_the_grid_goes_against_the_claim():
    z = np.array([0, 1e-300, 0.25, 1 / 3, 1 - 1e-16, 1])
    down, up = round_to_grid(z, up=False), round_to_grid(z, up=True)
    assert np.all((down <= z) & (z <= up))
    assert ((up - down) * GRID_STEPS).tolist() == [0, 1, 0, 1, 1, 0]


def test_it_keeps_delta_on_skewed_losses_where_the_normal_limit_does_not():
    losses, chances = np.array([0, 0.05, 1]), np.array([0.49, 0.49, 0.02])
    mean = losses @ chances

    def trial(rng):
        counts = rng.multinomial(60, chances)
        z = np.repeat(losses, counts)
        normal = z.mean() + 1.645 * z.std(ddof=1) / math.sqrt(60)
        return mean_upper(losses, counts, 0.05) < mean, normal < mean

    ours, shortcut = simulate(trial).T
    assert_keeps_delta(ours)
    assert_breaks_delta(shortcut)


def test_it_keeps_delta_on_weights_where_an_effective_sample_size_does_not():
    z, v, chances = np.array([0, 1, 1]), np.array([0.02, 0.02, 1]), np.array([0.94, 0.05, 0.01])
    mean = (v * z) @ chances / (v @ chances)

    def trial(rng):
        counts = rng.multinomial(100, chances)
        size = (v @ counts) ** 2 / (v**2 @ counts)
        errors = math.ceil((v * z) @ counts / (v @ counts) * size)
        return mean_upper(z, counts, 0.05, weights=v) < mean, errors, int(size)

    ours, errors, sizes = simulate(trial).T
    assert_keeps_delta(ours)
    assert_breaks_delta(binomial_upper(errors, sizes, 0.05) < mean)
