"""Three common errors and their repairs, on populations whose true values are known."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from certboost._base.arrays import Bools, Floats
from certboost.bounds._bands import equal_level_band
from certboost.bounds._binomial import binomial_upper


@dataclass(frozen=True)
class Outcome:
    """How often one way of making a claim was wrong. `valid` says whether a theorem covers it."""

    claim: str
    valid: bool
    failures: int


@dataclass(frozen=True)
class Experiment:
    """`error` is the name that `audit` uses. `exact_rate` is the first outcome's, if known."""

    error: str
    title: str
    setting: str
    outcomes: tuple[Outcome, ...]
    exact_rate: float | None = None


def demonstrate(runs: int, delta: float, seed: int) -> Iterator[Experiment]:
    experiments = _threshold_selection, _class_complexity, _memorised_rows, _two_points
    for experiment, rng in zip(experiments, np.random.default_rng(seed).spawn(4), strict=True):
        yield experiment(rng, runs, delta)


def allowed_failures(runs: int, delta: float) -> int:
    """The 99.9% quantile of Binomial(runs, delta): more failures than this are not bad luck."""
    return int(np.argmax(scipy.special.bdtr(np.arange(runs + 1), runs, delta) >= 0.999))


def _outcome(claim: str, valid: bool, failed: Bools) -> Outcome:
    return Outcome(claim, valid, int(failed.sum()))


def _threshold_selection(rng: np.random.Generator, runs: int, delta: float) -> Experiment:
    n, error = 100, 0.1
    margins = np.sort(rng.uniform(-error, 1 - error, (runs, n)), axis=1)

    def report(limits: Floats) -> tuple[Floats, Floats]:
        """The truth and the bound at the best-looking θ. Just under margins[c], c are counted."""
        counts = np.where(margins > 0, margins - limits, -np.inf).argmax(axis=1)
        return margins[np.arange(runs), counts] + error, limits[counts]

    truth, unpaid = report(binomial_upper(np.arange(n), n, delta))
    band_truth, band = report(equal_level_band(np.arange(n), n, delta))
    return Experiment(
        "threshold-selection",
        "Treating a threshold picked from the data as fixed",
        f"One fixed score has margins uniform on [-0.1, 0.9]. From {n} rows, the analyst reports "
        "the θ ≥ 0 that looks best: the one that most exceeds its own bound.",
        (
            _outcome("P(yF ≤ θ), as if θ had been fixed", False, truth > unpaid),
            _outcome("P(yF ≤ θ), from a band for all θ", True, band_truth > band),
            _outcome("The error, for which choosing θ is free", True, error > unpaid),
        ),
    )


def _class_complexity(rng: np.random.Generator, runs: int, delta: float) -> Experiment:
    n, n_models, error = 200, 100, 0.2
    fewest = rng.binomial(n, error, (runs, n_models)).min(axis=1)
    unpaid, paid = (binomial_upper(fewest, n, delta, np.log(m)) for m in (1, n_models))
    return Experiment(
        "class-complexity",
        "Leaving out the class that the predictor was picked from",
        f"Each of {n_models} models errs on {error:.0%} of the population, independently of the "
        f"others. The analyst reports the one with the fewest errors on {n} rows.",
        (
            _outcome("The error, as if there had been one model", False, error > unpaid),
            _outcome(f"The error, paying ln {n_models}", True, error > paid),
        ),
    )


def _memorised_rows(rng: np.random.Generator, runs: int, delta: float) -> Experiment:
    n, n_cells, positive = 100, 50, 0.7
    shares = np.repeat([positive, 1 - positive], n_cells) / n_cells
    training, held_out = rng.multinomial(n, shares, (2, runs))
    scores = training[:, :n_cells] - training[:, n_cells:]
    wrong = np.hstack([scores, -scores]) <= 0
    error = wrong @ shares
    own, fresh = (binomial_upper((wrong * r).sum(axis=1), n, delta) for r in (training, held_out))
    return Experiment(
        "training-margins",
        "Reading training margins as a guarantee",
        f"X takes {n_cells} values, and Y is +1 with chance {positive} whatever X is. The score "
        f"at each value is the sum of its labels in {n} training rows.",
        (
            _outcome("The error, from the training margins", False, error > own),
            _outcome(f"The error, from {n} held-out rows", True, error > fresh),
        ),
    )


def _two_points(rng: np.random.Generator, runs: int, delta: float) -> Experiment:
    n, rare = 20, 0.1
    n_rare = rng.binomial(n, rare, runs)
    picks_u = np.where(n_rare > 0, -1.0, 0.9) > 0.5
    error, n_errors = np.where(picks_u, rare, 0.0), np.where(picks_u, n_rare, 0)
    paid = binomial_upper(n_errors, n, delta, np.log(2))
    return Experiment(
        "training-margins",
        "Larger training margins, worse error",
        "Y is always +1, and X is a with chance 0.9, else b. U scores 0.9 at a and -1 at b, so it "
        f"errs 10% of the time. V scores 0.5 at both, and never errs. When all {n} rows are a, "
        f"with chance 0.9^{n} = {(1 - rare) ** n:.4f}, every training margin of U is the larger.",
        (
            _outcome("The score with larger margins is no worse", False, error > 0),
            _outcome("That score's error, paying ln 2", True, error > paid),
        ),
        exact_rate=(1 - rare) ** n,
    )
