import math

import numpy as np
import pytest
from scipy.stats import beta, binom

from certboost import InputError, plan
from certboost.bounds._binomial import binomial_upper


@pytest.mark.parametrize(
    ("error", "target", "sizes"),
    [(0, 0.05, (59, 59)), (0.02, 0.05, (234, 286)), (0.10, 0.12, (1536, 1615))],
)
def test_reference_values(error, target, sizes):
    needed = plan(error, target)
    assert (needed.n, needed.n_stable) == sizes


@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_a_scan_of_every_size(seed):
    rng = np.random.default_rng(seed)
    error = rng.uniform(0, 0.7)
    target, delta, power = error + rng.uniform(0.08, 0.29), *rng.uniform(0.01, 0.99, 2) ** [3, 1]
    spread = math.sqrt(-math.log(delta)) + math.sqrt(-math.log(1 - power))
    sizes = np.arange(1, spread**2 / 2 / (target - error) ** 2 + 2)
    chances = binom.cdf(binom.ppf(delta, sizes, target) - 1, sizes, error)
    needed = plan(error, target, delta=delta, power=power)
    assert needed.n == sizes[chances >= power][0]
    assert needed.n_stable == sizes[chances < power].max(initial=0) + 1
    assert needed.chance == pytest.approx(chances[needed.n - 1])
    allowed, one_more = binomial_upper(needed.max_errors + np.arange(2), needed.n, delta)
    assert allowed <= target < one_more


def test_a_tiny_target_needs_no_scan():
    assert plan(0, 1e-9).n == math.ceil(math.log(0.05) / math.log1p(-1e-9))


@pytest.mark.parametrize(
    ("error", "target", "message"),
    [
        (0.1, 0.1, "No number of rows"),
        (2, 5, "such as 0.05 for 5%"),
        (0.1, 0.1 + 1e-9, "too many"),
        (0, 5e-324, "too many"),
    ],
)
def test_an_impossible_plan_says_why(error, target, message):
    with pytest.raises(InputError, match=message):
        plan(error, target)


def chance_of_passing(n_relevant, recall, target, delta):
    hits = np.arange(n_relevant + 1)
    passes = (hits > 0) & (beta.ppf(delta, hits, n_relevant - hits + 1) >= target)
    return binom.pmf(hits, n_relevant, recall) @ passes


@pytest.mark.parametrize(("metric", "share"), [("recall", "prevalence"), ("precision", "flagged")])
def test_a_rate_is_planned_at_half_of_delta_and_for_the_rows_in_all(metric, share):
    needed = plan(target=0.7, **{metric: 0.9, share: 0.2})
    chances = np.array([chance_of_passing(n, 0.9, 0.7, 0.025) for n in range(120)])
    assert needed.n == np.argmax(chances >= 0.8)
    fewer, enough = (
        binom.pmf(np.arange(120), n, 0.2) @ chances for n in (needed.n_rows - 1, needed.n_rows)
    )
    assert fewer < 0.8 <= enough
    assert f"a {metric} of at least 70%" in str(needed).replace("\n", " ")


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ({"recall": 0.7}, "Lower the target below the recall"),
        ({"recall": 0.9, "error": 0.1}, "one of error, recall and precision"),
        ({"precision": 0.9, "prevalence": 0.1}, "prevalence goes with recall"),
    ],
)
def test_a_rate_that_cannot_be_planned_says_why(figures, words):
    with pytest.raises(InputError, match=words):
        plan(target=0.8, **figures)
