"""The monitor's false alarms and delays, beside an exact binomial test of each batch.

    python benchmarks/monitor.py

The limit is 10% and δ is 0.05. A healthy model errs at exactly the limit, which is the hardest case
for false alarms. The repeated test alarms when any one batch is beyond chance: at δ each, or at
δ/1,000 each, which is valid for 1,000 batches and no more.
"""

import math

import numpy as np
from scipy.stats import binom

from certboost._monitoring.evidence import bet, log_evidence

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
    return f"{median:.0f} ({late:.0f})"


def show(name, cells):
    print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print(f"Batches of {N_ROWS} rows. A delay is a median (and 90th percentile), in batches.\n")
    show("", METHODS)
    print("|---" * (len(METHODS) + 1) + "|")
    false_alarms(rng)
    delays(rng)
