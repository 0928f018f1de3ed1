"""A vote is priced as it was declared, and refused if its margins contradict that."""

import math
from functools import cache

import numpy as np
import pytest

from certboost import InputError, Refused, bounds
from certboost.bounds import Evidence, Votes
from certboost.bounds._catalogue import ON_MARGINS, ON_VOTES, vote_bounds
from certboost.bounds._sample import as_margins
from tests.simulation import assert_breaks_delta, assert_keeps_delta, simulate

Z = np.repeat([-0.2, 0.2, 0.6], [100, 400, 9500])
ON_WEIGHTS = ["dirichlet", "first_order", "tandem", "chebyshev_cantelli"]


def trained(**description):
    return Evidence(rows="training", predictors=Votes(**description), thresholds="any")


def apply(name, margins, weights, evidence, distinct=False):
    return vote_bounds(as_margins(margins), 100, weights, evidence, distinct=distinct)[name]()


@pytest.mark.parametrize("name", ON_WEIGHTS)
def test_more_margins_than_the_voters_can_give_are_refused(name):
    evidence = trained(size=1000)
    for margins in np.linspace(0.1, 1, 1000), np.full(1000, 0.5):
        with pytest.raises(Refused, match="only the margins -1 and 1"):
            apply(name, margins, [1], evidence)
    with pytest.raises(Refused, match="at most 8 distinct margins, and these take 9"):
        apply(name, np.repeat(np.linspace(0.1, 1, 9), 100), [4, 2, 1], evidence)


@pytest.mark.parametrize("name", ON_MARGINS)
def test_more_margins_than_the_whole_class_can_give_are_refused(name):
    with pytest.raises(Refused, match="at most 16 distinct margins"):
        apply(name, np.linspace(0.1, 1, 1000), [], trained(size=4))


@pytest.mark.parametrize("name", ON_WEIGHTS)
def test_rounding_does_not_make_margins_distinct(name):
    rng = np.random.default_rng(0)
    weights = np.array([0.5, 0.3, 0.2])
    margins = rng.choice([-1, 1], (5000, 3), p=[0.03, 0.97]) @ weights
    noisy = margins * (1 - rng.uniform(0, 2e-7, 5000))
    exact, rounded = (apply(name, m, weights, trained(size=10)).value for m in (margins, noisy))
    assert rounded == pytest.approx(exact, rel=1e-3)
    assert exact < 0.5


@pytest.mark.parametrize("name", ["occam", "dirichlet"])
def test_voters_that_may_repeat_are_priced_as_a_multiset(name):
    options = {"at": (256, 0.125)} if name == "dirichlet" else {}
    counted = (Z,) if name == "dirichlet" else (100, len(Z))
    as_multiset, as_set = (
        getattr(bounds, name)(*counted, [1] * 60, trained(size=100), **options, **said)
        for said in ({}, {"distinct": True})
    )
    extra = math.log(math.comb(159, 60) / math.comb(100, 60))
    assert as_multiset.details["price"] - as_set.details["price"] == pytest.approx(extra)


@pytest.mark.parametrize("name", ["first_order", "tandem", "chebyshev_cantelli"])
def test_repeating_a_voter_does_not_lower_a_moment_bound(name):
    margins, evidence = np.repeat([-1.0, 1.0], [10, 990]), trained(size=1000)
    merged = apply(name, margins, [1], evidence, distinct=True).value
    assert apply(name, margins, [1] * 1000, evidence).value == pytest.approx(merged)
    assert apply(name, margins, [1] * 1000, evidence, distinct=True).value < 0.9 * merged


def test_unmerged_rounds_keep_delta_on_random_labels():
    """100 rounds, each adding one of 50 coin features or its negation. Every error is 1/2."""

    @cache
    def false(errors):
        vote = errors, 100, [1] * 100, trained(size=100)
        return bounds.occam(*vote).value < 0.5, bounds.occam(*vote, distinct=True).value < 0.5

    def trial(rng):
        right = rng.choice([-1.0, 1.0], (50, 100))
        right, margins = np.vstack([right, -right]), np.zeros(100)
        for _ in range(100):
            margins += right[(right @ np.exp(-0.3 * margins)).argmax()]
        return false(int(np.sum(margins <= 0)))

    as_multiset, as_set = simulate(trial).T
    assert_keeps_delta(as_multiset)
    assert_breaks_delta(as_set)


@pytest.mark.parametrize("name", sorted(set(ON_VOTES) - {"rademacher"}))
def test_a_size_is_priced_as_a_grid_of_that_size(name):
    grid = trained(cuts="declared", n_features=10, n_cuts=499)
    assert apply(name, Z, [2, 2, 1], trained(size=1000)).value == pytest.approx(
        apply(name, Z, [2, 2, 1], grid).value, rel=1e-12
    )
    with pytest.raises(Refused, match="Use rademacher, or give the size"):
        apply(name, Z, [2, 2, 1], trained(vc_dimension=5))


@pytest.mark.parametrize(
    ("description", "log_labellings"),
    [
        ({"size": 1000}, math.log(1000)),
        ({"size": 10**400}, 400 * math.log(10)),
        ({"vc_dimension": 5}, 5 * math.log(math.e * 10_000 / 5)),
        ({"vc_dimension": 10**6}, 10_000 * math.log(2)),
    ],
)
def test_rademacher_takes_a_size_or_a_vc_dimension(description, log_labellings):
    """Mohri et al. 2018, Theorem 3.7 and Corollary 3.18."""
    evidence = Evidence(rows="training", predictors=Votes(**description), thresholds=1)
    complexity = math.sqrt(2 * log_labellings / 10_000)
    expected = 0.034 + 4 * complexity + math.sqrt(math.log(20) / 20_000)
    assert bounds.rademacher(Z, evidence, theta=0.5).value == pytest.approx(min(expected, 1))


@pytest.mark.parametrize("name", ON_VOTES)
def test_a_class_of_one_voter_is_finite(name):
    assert 0.01 < apply(name, np.repeat([-1, 1], [100, 9900]), [1], trained(size=1)).value <= 1


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ({}, "exactly one of"),
        ({"size": 10, "vc_dimension": 3}, "size and vc_dimension"),
        ({"size": 10, "depth": 3}, "depth would not be paid for"),
        ({"vc_dimension": 3, "levels": [4]}, "levels would not be paid for"),
        ({"size": 0}, "size must be"),
        ({"vc_dimension": 2.5}, "vc_dimension must be"),
    ],
)
def test_a_class_is_declared_in_one_way(description, cause):
    with pytest.raises(InputError, match=cause):
        Votes(**description)
