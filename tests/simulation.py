"""The one test of a guarantee: count its failures in seeded runs on a known population."""

import numpy as np
from scipy.stats import binom

RUNS = 2000


def allowed_failures(runs=RUNS, delta=0.05):
    """The 99.9% quantile of Binomial(runs, delta)."""
    return int(binom.ppf(0.999, runs, delta))


def simulate(trial, runs=RUNS, seed=0):
    """What `trial(rng)` returns in each run: True for a failure, or a tuple of such flags."""
    rng = np.random.default_rng(seed)
    return np.array([trial(rng) for _ in range(runs)])


def assert_keeps_delta(failed, delta=0.05):
    """`failed` has one flag for each run."""
    failures, allowed = _tally(failed, delta)
    assert failures <= allowed, f"{failures} failures in {len(failed)} runs; {allowed} allowed"


def assert_breaks_delta(failed, delta=0.05):
    """For the invalid shortcut, which shows that the simulation can fail."""
    failures, allowed = _tally(failed, delta)
    assert failures > allowed, f"only {failures} failures in {len(failed)} runs; {allowed} allowed"


def _tally(failed, delta):
    assert np.ndim(failed) == 1
    assert len(failed) >= RUNS
    return int(np.sum(failed)), allowed_failures(len(failed), delta)
