import math

import numpy as np
import pytest
from scipy.special import smirnovi
from scipy.stats import binom

from certboost.bounds import Evidence, any_cutoff, best_of, uniform_band
from certboost.bounds._bands import (
    BANDS,
    MAX_EXACT_EQUAL_LEVEL,
    crossing_chance,
    dkw_band,
    equal_level_band,
    equal_level_nats,
    ks_band,
)
from certboost.bounds._binomial import binomial_upper
from tests.simulation import assert_breaks_delta, assert_keeps_delta

ONE_SCORE = Evidence(rows="held-out", predictors=1, thresholds="any")


def slow_crossing_chance(limits):
    """Follow the number of uniforms below each limit, and add up the states that are too low."""
    n, states = len(limits), np.arange(len(limits) + 1)
    law, previous, lost = (states == 0).astype(float), 0.0, 0.0
    for c, limit in enumerate(limits):
        chance = (limit - previous) / (1 - previous) if previous < 1 else 1.0
        law = law @ binom.pmf(states - states[:, None], n - states[:, None], chance)
        lost, law[: c + 1], previous = lost + law[: c + 1].sum(), 0, limit
    return lost


@pytest.mark.parametrize(
    ("n", "dkw", "ks", "level", "u0", "u8"),
    [
        (10, 0.3870227560, 0.3686633326, 0.007943376718, 0.3834042656, 0.9862162388),
        (100, 0.1223873415, 0.1206656877, 0.002460934890, 0.05830340252, 0.1860113130),
    ],
)
def test_reference_values(n, dkw, ks, level, u0, u8):
    found = dkw_band(0, n, 0.05), ks_band(0, n, 0.05), *equal_level_band([0, 8], n, 0.05)
    assert found == pytest.approx((dkw, ks, u0, u8), rel=1e-9)
    assert math.exp(-equal_level_nats(n, math.log(20))) == pytest.approx(level, rel=1e-9)


@pytest.mark.parametrize("n", [1, 2, 7, 60])
@pytest.mark.parametrize("delta", [0.9, 0.05, 1e-6])
@pytest.mark.parametrize("band", ["equal-level", "ks"])
def test_exact_bands_fail_with_chance_just_under_delta(band, n, delta):
    limits = BANDS[band](np.arange(n), n, delta)
    chance = slow_crossing_chance(limits)
    assert delta * (1 - 1e-5) < chance <= delta
    assert crossing_chance(limits) == pytest.approx(chance, rel=1e-8)


def test_a_tiny_delta_keeps_its_digits():
    chance = slow_crossing_chance(equal_level_band(np.arange(60), 60, 1e-40))
    assert 0.999e-40 < chance <= 1e-40


def test_ks_agrees_with_scipy():
    assert ks_band(0, 3000, 0.01) == pytest.approx(smirnovi(3000, 0.01), rel=1e-8)


def test_large_samples_get_the_closed_forms():
    n = MAX_EXACT_EQUAL_LEVEL + 1
    assert equal_level_band(40, n, 0.05) == pytest.approx(binomial_upper(40, n, 0.05 / n))
    assert ks_band(40, 10**7, 0.05) == dkw_band(40, 10**7, 0.05)


@pytest.fixture(scope="module")
def order_statistics():
    return np.sort(np.random.default_rng(0).random((20_000, 100)), axis=1)


@pytest.mark.parametrize("band", BANDS)
def test_a_band_keeps_delta_at_every_threshold(band, order_statistics):
    limits = [uniform_band(c, 100, ONE_SCORE, band=band).value for c in range(100)]
    assert_keeps_delta((order_statistics > limits).any(axis=1))


def test_a_fixed_threshold_limit_does_not(order_statistics):
    assert_breaks_delta((order_statistics > binomial_upper(np.arange(100), 100, 0.05)).any(axis=1))


def test_the_smaller_of_two_bands_must_share_delta(order_statistics):
    def failed(delta):
        pairs = [
            [uniform_band(c, 100, ONE_SCORE, delta=delta, band=b) for b in ("ks", "equal-level")]
            for c in range(100)
        ]
        assert best_of(*pairs[0]).delta == 2 * delta
        return (order_statistics > [best_of(*pair).value for pair in pairs]).any(axis=1)

    assert_breaks_delta(failed(0.05))
    assert_keeps_delta(failed(0.025))


def test_a_decision_cutoff_picked_on_the_rows_is_paid_for():
    # The score is noise, so every cut-off errs on half of the population.
    n, rng = 200, np.random.default_rng(0)
    positive = rng.random((2000, n)) < 0.5
    missed = np.cumsum(positive, axis=1)
    false_alarms = (~positive).sum(axis=1, keepdims=True) - np.cumsum(~positive, axis=1)
    best = np.arange(2000), (missed + false_alarms).argmin(axis=1)
    pairs = zip(false_alarms[best], missed[best], strict=True)
    assert_keeps_delta([any_cutoff(*pair, n, ONE_SCORE).value < 0.5 for pair in pairs])
    assert_breaks_delta(binomial_upper((missed + false_alarms)[best], n, 0.05) < 0.5)
    each = dkw_band(0, n, 0.025)
    assert any_cutoff(6, 4, n, ONE_SCORE, band="dkw").value == pytest.approx(0.05 + 2 * each)
