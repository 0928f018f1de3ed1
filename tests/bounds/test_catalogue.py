"""Each bound against values that were computed elsewhere, in 40-digit arithmetic."""

import itertools
import math

import numpy as np
import pytest

from certboost import InputError, Refused, bounds
from certboost.bounds import Evidence, Votes
from certboost.bounds._rademacher import rademacher_complexity
from certboost.bounds._smoothed import THRESHOLDS, dirichlet_divergence
from certboost.bounds._voters import described_voters, log_choose, log_growth

Z = np.repeat([-0.2, 0.2, 0.6], [100, 400, 9500])
RHO = [0.4, 0.4, 0.2]


def votes(thresholds="any", **description):
    return Evidence(rows="training", predictors=Votes(**description), thresholds=thresholds)


def grid(size):
    return votes(cuts="declared", n_features=10, n_cuts=size // 2 - 1)


def anchored(n_features):
    return votes(cuts="anchored", n_features=n_features)


def listed(models, thresholds):
    return Evidence(rows="held-out", predictors=models, thresholds=thresholds)


def five_percent_low(n, rest):
    return np.repeat([-0.5, rest], [n // 20, n - n // 20])


def close(expected):
    return pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("n", "evidence", "options", "expected"),
    [
        (100, listed(1, 1), {"form": "hoeffding"}, 0.2023873415),
        (200, listed(100, 10), {"form": "hoeffding"}, 0.1973490352),
        (200, listed(100, 10), {"form": "kl"}, 0.1326993598),
        (200, listed(100, 10), {}, 0.1224270424),
        (200, listed(100, "any"), {"about": "error"}, 0.1071914901),
    ],
)
def test_finite_class(n, evidence, options, expected):
    assert bounds.finite_class(8, n, evidence, **options).value == close(expected)


def test_uniform_band_pays_for_the_models():
    assert bounds.uniform_band(8, 200, listed(100, "any")).value == close(0.1317872414)


@pytest.mark.parametrize(
    ("errors", "n", "weights", "evidence", "length", "expected"),
    [
        (12, 400, [3, 2, 1], grid(900), 26.39531241, 0.1378909298),
        (300, 4000, [16] + [1] * 9, grid(1002), 78.33798042, 0.1381132861),
        (300, 4000, [16] + [1] * 9, anchored(50), 138.2776362, 0.1638020612),
    ],
)
def test_occam(errors, n, weights, evidence, length, expected):
    bound = bounds.occam(errors, n, weights, evidence, distinct=True)
    assert (bound.details["price"], bound.value) == close((length, expected))


def test_occam_lengths_satisfy_kraft():
    """Over every vote of 6 voters with weights up to 3, the levels add up to less than δ."""
    total = 0.0
    for k in range(1, 7):
        for weights in itertools.combinations_with_replacement((1, 2, 3), k):
            price = bounds.occam(0, 9, weights, grid(6), distinct=True).details["price"]
            total += math.comb(6, k) * len(set(itertools.permutations(weights))) * math.exp(-price)
    assert 0.5 < total < 1


def test_dirichlet():
    assert dirichlet_divergence(256.0, np.array(RHO)) == close(3.743019356)
    for evidence, expected in (grid(1000), 0.02765921535), (anchored(10), 0.03086226507):
        bound = bounds.dirichlet(Z, RHO, evidence, at=(256, 1 / 8), distinct=True)
        assert bound.value == close(expected)


def test_dirichlet_search_finds_the_best_listed_pair():
    margins = np.random.default_rng(0).normal(0.2, 0.1, 600).clip(-1, 1)
    pairs = itertools.product(2.0 ** np.arange(3, 20), THRESHOLDS)
    vote = margins, np.arange(1, 11), grid(1000)
    best = min(bounds.dirichlet(*vote, at=pair).value for pair in pairs)
    assert best <= bounds.dirichlet(*vote).value < best * 1.01 < 1


@pytest.mark.parametrize(
    ("evidence", "at", "expected"),
    [
        (grid(1000), (25, 15), 0.1036441722),
        (grid(1000), (1, 0), 0.4636928862),
        (anchored(10), (25, 15), 0.1297126193),
        (grid(1000), (25, 25), 1.0),
    ],
)
def test_sampled_vote(evidence, at, expected):
    assert bounds.sampled_vote(Z, evidence, at=at).value == close(expected)
    assert bounds.sampled_vote(Z, evidence).value < expected


@pytest.mark.parametrize(
    ("n", "d", "sharp", "massart"),
    [
        (100, 1, 0.2034729449, 0.3255247261),
        (1000, 10, 0.09848020599, 0.1407308576),
        (10_000, 10, 0.03136904613, 0.04940846616),
    ],
)
def test_rademacher_complexity(n, d, sharp, massart):
    stumps = Votes(cuts="sample", n_features=d)
    assert rademacher_complexity(stumps, n) == close(sharp)
    assert math.sqrt(2 * log_growth(stumps, n) / n) == close(massart)


@pytest.mark.parametrize("n", [1, 2, 9, 12])
def test_stump_complexity_covers_the_true_one(n):
    signs = np.array(list(itertools.product([-1, 1], repeat=n)))
    stumps = np.where(np.arange(n)[:, None] < np.arange(n + 1), 1, -1)
    true = np.abs(signs @ stumps).max(axis=1).mean() / n
    assert true <= rademacher_complexity(Votes(cuts="sample", n_features=1), n) < 1.3 * true


def test_rademacher_pays_for_missing_sides_levels_and_depth():
    def complexity(**options):
        return rademacher_complexity(Votes(cuts="sample", n_features=5, **options), 1000)

    assert complexity(missing_side=True) == close(0.09848020599)
    assert complexity(levels=[20]) == close(math.sqrt(2 * math.log(10 * 999 + 2**20) / 1000))
    trees = 2 + 4995 * (2 + 4995 * 4) ** 2
    assert complexity(depth=2) == close(math.sqrt(2 * math.log(trees) / 1000))


def test_rademacher():
    def bound(thresholds):
        return bounds.rademacher(Z, votes(thresholds, cuts="sample", n_features=10), theta=0.5)

    assert bound(32).value == close(0.1774504274)
    uniform = 0.034 + 8 * 0.03136904613 + math.sqrt(math.log(2) / 1e4) + (math.log(40) / 2e4) ** 0.5
    assert bound("any").value == close(uniform)


@pytest.mark.parametrize(
    ("n", "theta", "schapire", "kth"),
    [(10**4, 0.5, 0.3048216956, 0.4571144728), (10**6, 0.2, 0.1194155308, 0.1360484903)],
)
def test_schapire_and_kth_margin(n, theta, schapire, kth):
    above = five_percent_low(n, theta + 0.1)
    assert bounds.schapire(above, grid(1000), theta=theta).value == close(schapire)
    assert bounds.schapire(above, grid(1000)).value < schapire
    assert bounds.kth_margin(five_percent_low(n, theta), grid(1000)).value == close(kth)


def test_kth_margin_needs_a_margin_above_its_floor():
    assert bounds.kth_margin(np.full(10**5, 0.5), grid(32)).vacuous
    assert not bounds.kth_margin(np.full(10**5, 0.51), grid(32)).vacuous


def test_moment_bounds():
    arguments = Z, RHO, grid(1000)
    assert bounds.first_order(*arguments).value == close(0.4685432297)
    assert bounds.tandem(*arguments).value == close(0.2509437589)
    assert bounds.chebyshev_cantelli(*arguments, mu=0.1).value == close(0.2184219533)
    tried = [bounds.chebyshev_cantelli(*arguments, mu=mu / 100).value for mu in range(50)]
    assert bounds.chebyshev_cantelli(*arguments).value <= min(tried)


def test_training_margin_product_is_never_a_bound():
    errors = [0.3, 0.2, 0.25]
    assert bounds.training_margin_product(errors) == close(0.6349803147)
    assert bounds.training_margin_product(errors, 0.1) == close(0.7500982691)
    assert bounds.training_margin_product([0.0], 0.5, steps=[2.0]) == close(math.exp(-1))
    with pytest.raises(Refused, match="training-margin product"):
        bounds.best_of(bounds.training_margin_product(errors))
    with pytest.raises(InputError, match="at most 1/2"):
        bounds.training_margin_product([0.6])


@pytest.mark.parametrize(
    ("description", "size", "rows_each"),
    [
        ({"cuts": "pilot", "n_cuts": 100}, 202, 0),
        ({"cuts": "declared", "n_cuts": 100, "missing_side": True}, 2 * 203 + 2, 0),
        ({"cuts": "pilot", "n_cuts": 100, "levels": [2, 5]}, 2 * (100 + 1 + 15) + 2, 0),
        ({"cuts": "anchored"}, 2 * 3 * 50 + 2, 1),
        ({"cuts": "midpoint"}, 3 * 50 * 49 + 2, 2),
        ({"cuts": "float32"}, 2 * 3 * 2**32 + 2, 0),
        ({"cuts": "pilot", "n_cuts": 100, "depth": 2}, 16_160_402, 0),
        ({"cuts": "pilot", "n_cuts": 100, "depth": 3}, math.exp(37.80131916), 0),
        ({"cuts": "anchored", "depth": 2}, 2 + 150 * 602**2, 3),
        ({"cuts": "anchored", "depth": 9, "max_leaves": 4}, 5 * 150**3 * 2**4, 3),
    ],
)
def test_the_price_of_cuts(description, size, rows_each):
    voters = described_voters(votes(n_features=3, **description), 50)
    assert (voters.log_size, voters.rows_each) == close((math.log(size), rows_each))


@pytest.mark.parametrize(
    ("a", "b"),
    [(1, 1), (6, 6), (900, 3), (5000, 4999), (26115859280160402, 10), (2**4000, 7)],
    ids=range(6),
)
def test_log_choose_is_just_above_the_truth(a, b):
    exact = math.log(math.comb(a, b))
    assert exact <= log_choose(math.log(a), b) < exact + 1e-8


def test_trees_are_never_priced_as_stumps():
    with pytest.raises(InputError, match="Give depth too"):
        Votes(cuts="pilot", n_features=5, n_cuts=50, max_leaves=8)
