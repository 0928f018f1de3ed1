"""Long simulations: how often each bound is false, beside the shortcut that leaves out its price.

Usage: python benchmarks/validity.py [--runs N] [--seed S] [PART ...]

The parts are fixed, votes and methods. The exit status is 1 if a valid bound fails more often than
the 99.9% quantile of Binomial(runs, δ) allows.
"""

import argparse
import itertools
import sys
import warnings
from collections import defaultdict

import numpy as np
from scipy.special import expit
from scipy.stats import binom

from certboost import BoostClassifier, CertboostWarning, CertifiedClassifier, bounds
from certboost._training.votes.stumps import vote_weights

DELTA = 0.05
ONE = bounds.Evidence(rows="held-out", predictors=1, thresholds=1)

# A population small enough to list, so that the error of any model is a finite sum.
POINTS = np.array(list(itertools.product(range(4), repeat=6)), dtype=float)
POPULATIONS = {
    "noise": np.full(len(POINTS), 0.5),
    "signal": expit(4 * (POINTS[:, 0] > 1) + 2 * (POINTS[:, 1] > 0) - 3.5),
}


def sample(rng, chances, n):
    rows = rng.integers(len(POINTS), size=n)
    return POINTS[rows], (rng.random(n) < chances[rows]).astype(int)


def true_error(model, chances):
    return np.where(model.predict(POINTS) == 1, 1 - chances, chances).mean()


def fixed(rng, runs):
    """Scores fixed in advance. These are cheap, so they get a hundred times the runs."""
    n, runs = 100, 100 * runs
    uniforms = np.sort(rng.random((runs, n)), axis=1)

    def limits(bound, evidence=ONE, **options):
        return np.array([bound(count, n, evidence, **options).value for count in range(n + 1)])

    def crosses(band):
        return (uniforms > band[:n]).any(axis=1)

    yield "any θ, as if fixed", False, crosses(limits(bounds.finite_class))
    for band in ("dkw", "ks", "equal-level"):
        yield f"any θ, {band} band", True, crosses(limits(bounds.uniform_band, band=band))
    for name, delta in (("each at δ", DELTA), ("each at δ/2", DELTA / 2)):
        both = [limits(bounds.uniform_band, band=b, delta=delta) for b in ("ks", "equal-level")]
        yield f"the smaller of two bands, {name}", delta < DELTA, crosses(np.minimum(*both))
    fewest = rng.binomial(n, 0.2, (runs, 50)).min(axis=1)
    yield "best of 50 models, as if one", False, limits(bounds.finite_class)[fewest] < 0.2
    fifty = bounds.Evidence(rows="held-out", predictors=50, thresholds=1)
    for form in ("hoeffding", "kl", "binomial"):
        paid = limits(bounds.finite_class, fifty, form=form)
        yield f"best of 50 models, {form}", True, paid[fewest] < 0.2


def votes(rng, runs):
    """Every bound on real-weight votes, from AdaBoost's own training margins."""
    n, chances, failed = 3000, POPULATIONS["signal"], defaultdict(list)
    # With all four values of each feature in the sample, the cuts are 0.5, 1.5 and 2.5.
    stumps = bounds.Votes(cuts="declared", n_features=6, n_cuts=18)
    evidence = bounds.Evidence(rows="training", predictors=stumps, thresholds="any")
    for _ in range(runs):
        X, y = sample(rng, chances, n)
        model = BoostClassifier(n_estimators=5, n_jobs=1, row_sketch=False).fit(X, y)
        weights, error = vote_weights(model.model_.ensemble), true_error(model, chances)
        margins = (2 * y - 1) * model.decision_function(X) / weights.sum()
        failed["training share of margins ≤ 0", False].append(np.mean(margins <= 0) < error)
        for name in ("sampled_vote", "rademacher", "schapire", "kth_margin"):
            failed[name, True].append(getattr(bounds, name)(margins, evidence).value < error)
        for name in ("dirichlet", "first_order", "tandem", "chebyshev_cantelli"):
            value = getattr(bounds, name)(margins, weights, evidence).value
            failed[name, True].append(value < error)
    return [(*key, flags) for key, flags in failed.items()]


def methods(rng, runs):
    """The whole of `CertifiedClassifier.fit`, on 200 rows."""
    for (population, chances), method in itertools.product(
        POPULATIONS.items(), ("holdout", "folds", "margin", "occam")
    ):
        failed = []
        for _ in range(runs):
            booster = BoostClassifier(n_estimators=10, n_jobs=1, row_sketch=False)
            model = CertifiedClassifier(booster, method=method, random_state=rng.integers(2**31))
            certificate = model.fit(*sample(rng, chances, 200)).certificate_
            unpaid = bounds.finite_class(certificate.n_errors, certificate.n, ONE).value
            failed.append(np.array([certificate.error_bound, unpaid]) < true_error(model, chances))
        paid, unpaid = np.transpose(failed)
        yield f"{method}, on {population}", True, paid
        if method != "holdout":
            yield f"{method}, on {population}, unpaid", False, unpaid


def main():
    parts = {part.__name__: part for part in (fixed, votes, methods)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if set(options.parts) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    warnings.simplefilter("ignore", CertboostWarning)
    print("| Claim | Valid | Runs | False | Allowed |\n|---|---|---|---|---|")
    broken = False
    for name in options.parts or parts:
        for claim, valid, failed in parts[name](np.random.default_rng(options.seed), options.runs):
            allowed = binom.ppf(0.999, len(failed), DELTA)
            broken |= valid and np.sum(failed) > allowed
            print(
                f"| {claim} | {'yes' if valid else 'no'} | {len(failed):,} | "
                f"{np.mean(failed):.2%} | {allowed / len(failed):.2%} |",
                flush=True,
            )
    return int(broken)


if __name__ == "__main__":
    sys.exit(main())
