"""Repeated looks: the monitor and anytime bounds, each beside a test that is made for one look.

    python benchmarks/monitor.py

The limit is 10% and δ is 0.05. A healthy model errs at exactly the limit, which is the hardest case
for false alarms. The repeated test alarms when any one batch is beyond chance: at δ each, or at
δ/1,000 each, which is valid for 1,000 batches and no more.

The second table is about labelling 100 rows at a time, up to 5,000, until an error of at most 10%
is certified. False passes are counted at 10% itself, which is the limit of errors just above it.
"""

import math

import numpy as np
from scipy.stats import binom

from certboost._monitoring.evidence import bet, log_evidence
from certboost.bounds._anytime import anytime_upper
from certboost.bounds._binomial import binomial_upper

LIMIT, DELTA = 0.1, 0.05
N_ROWS, N_BATCHES = 500, 1000
METHODS = "Monitor", "Each batch at δ", "Each batch at δ/1,000"


def first_alarms(errors):
    """For each method and run, the first batch with an alarm, from 1; infinity if there is none."""
    wealth, raised = (), np.zeros(errors.shape, bool)
    for number, batch in enumerate(errors, 1):
        wealth = bet(wealth, number, batch, N_ROWS, LIMIT)
        raised[number - 1] = log_evidence(wealth, number) >= -math.log(DELTA)
    tests = [errors > binom.isf(level, N_ROWS, LIMIT) for level in (DELTA, DELTA / N_BATCHES)]
    return [np.where(flags.any(0), flags.argmax(0) + 1, np.inf) for flags in [raised, *tests]]


def draw(rng, error, n_batches, n_runs):
    return rng.binomial(N_ROWS, error, (n_batches, n_runs))


def false_alarms(rng, n_runs=10_000):
    for error in LIMIT, 0.09:
        shares = [
            np.isfinite(first).mean() for first in first_alarms(draw(rng, error, N_BATCHES, n_runs))
        ]
        show(f"False alarms in {N_BATCHES:,} batches at {error:.0%}", map("{:.1%}".format, shares))


def delays(rng, n_runs=2000):
    """Batches from the rise to the alarm, in the runs that had none before it."""
    for error in 0.12, 0.15:
        for n_healthy in 10, N_BATCHES:
            errors = np.vstack(
                [draw(rng, LIMIT, n_healthy, n_runs), draw(rng, error, 1000, n_runs)]
            )
            cells = [
                spell_delay(first[first > n_healthy] - n_healthy) for first in first_alarms(errors)
            ]
            show(f"Delay when it rises to {error:.0%} after {n_healthy:,} batches", cells)


def spell_delay(delay):
    if not len(delay):
        return "always too early"
    median, late = np.quantile(delay, [0.5, 0.9], method="higher")
    return f"{median:,.0f} ({late:,.0f})"


def labelling(rng, n_runs=10_000):
    sizes = np.arange(1, 51) * 100
    # The most errors that pass at each size.
    allowed = [
        [np.count_nonzero(upper(np.arange(n // 10), n, DELTA) <= LIMIT) - 1 for n in sizes]
        for upper in (anytime_upper, binomial_upper)
    ]
    for error in LIMIT, 0.07, 0.05:
        errors = rng.binomial(100, error, (n_runs, len(sizes))).cumsum(axis=1)
        passes = [errors <= most for most in allowed]
        if error == LIMIT:
            show("False passes at 10%", [f"{each.any(axis=1).mean():.1%}" for each in passes])
        else:
            rows = [np.where(each.any(1), sizes[each.argmax(1)], np.inf) for each in passes]
            show(f"Rows until it passes at {error:.0%}", map(spell_delay, rows))


def show(name, cells):
    print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print(f"Batches of {N_ROWS} rows. A delay is a median (and 90th percentile), in batches.\n")
    show("", METHODS)
    print("|---" * (len(METHODS) + 1) + "|")
    false_alarms(rng)
    delays(rng)
    print("\n| | Anytime bound | One look's bound, again and again |\n|---|---|---|")
    labelling(rng)
