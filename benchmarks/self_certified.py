"""How tight the certificates are that need no holdout, and how long they and the formulas take.

Usage: python benchmarks/self_certified.py [--data FOLDER] [--seeds N]
"""

import argparse
import time
import warnings

import numpy as np
from datasets import load

from certboost import BoostClassifier, CertboostWarning, CertifiedClassifier, bounds

DATA_SETS = "adult", "magic", "spambase", "mushroom", "tic_tac_toe"
METHODS = "holdout", "margin", "occam"


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def formulas():
    one = bounds.Evidence(rows="held-out", predictors=1, thresholds=1)
    bounds.finite_class(1, 2, one)
    print("| Work | CPU seconds |\n|---|---|")
    for n in (100, 10**9, 10**24):
        print(
            f"| finite_class, n = {n:.0e} | {timed(bounds.finite_class, n // 10, n, one)[1]:.4f} |"
        )
    for band, n in (("equal-level", 5000), ("equal-level", 10**9), ("ks", 10**5)):
        seconds = timed(bounds.uniform_band, n // 10, n, one, band=band)[1]
        print(f"| {band} band, n = {n:,} | {seconds:.4f} |")


def certificates(folder, n_seeds):
    """The bound at seed 0, its range over the seeds, and the slowest fit."""
    print("\n| Data | Method | Bound, % | Range | Rounds kept | CPU seconds |\n" + "|---" * 6 + "|")
    for name in DATA_SETS:
        X, y = load(folder, name)
        for method in METHODS:
            stumps = BoostClassifier() if method == "holdout" else None
            models = [
                CertifiedClassifier(stumps, method=method, random_state=seed)
                for seed in range(n_seeds)
            ]
            seconds = max(timed(model.fit, X, y)[1] for model in models)
            found = np.ceil([1e4 * model.certificate_.error_bound for model in models]) / 100
            rounds = len(models[0].estimator_.estimator_weights_)
            print(
                f"| {name} | {method} | {found[0]:.2f} | {found.min():.2f} to {found.max():.2f} "
                f"| {rounds} | {seconds:.1f} |",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", metavar="FOLDER", help="the CSV files that datasets.py names")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore", CertboostWarning)
    formulas()
    if options.data:
        certificates(options.data, options.seeds)


if __name__ == "__main__":
    main()
