"""Some of the claims keep their δ where a shortcut does not. The benchmark runs all the trials."""

import pytest

from tests.claim_trials import TRIALS
from tests.simulation import assert_breaks_delta, assert_keeps_delta, simulate


@pytest.mark.parametrize("name", ["difference", "prevalence", "weights", "min_recall"])
def test_a_claim_keeps_delta(name):
    paid, shortcut = simulate(TRIALS[name]).T
    assert_keeps_delta(paid)
    assert_breaks_delta(shortcut)
