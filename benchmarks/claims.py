"""How long it takes to certify a million rows with every metric and 50 slices.

Usage: python benchmarks/claims.py [--rows N]
"""

import argparse
import time

import numpy as np
from scipy.special import expit

from certboost import BoostClassifier, certify, certify_scores

WITH_WEIGHTS = ["recall", "specificity", "precision", "npv", "f1", "balanced_error", "brier"]
WITH_WEIGHTS += ["error_gap", "recall_gap"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    n, rng = parser.parse_args().rows, np.random.default_rng(0)
    X = rng.normal(size=(n + 20_000, 10))
    chances = expit(2 * X[:, 0] + X[:, 1] - 2)
    y = 1 * (rng.random(len(X)) < chances)
    model = BoostClassifier(n_estimators=100).fit(X[n:], y[n:])
    X, y, chances = X[:n], y[:n], chances[:n]
    by = np.array([f"region {code}" for code in range(50)])[rng.integers(50, size=n)]
    every = {"metrics": [*WITH_WEIGHTS, "auc"], "costs": {1: 5}, "by": by}
    weighted = every | {"metrics": WITH_WEIGHTS, "weights": rng.uniform(1, 5, n), "max_weight": 5}
    jobs = {
        "Scores": lambda: certify_scores(chances, y, cutoff=0.5, **every),
        "A model of 100 stumps": lambda: certify(model, X, y, **every),
        "Scores with weights, and so no AUC": lambda: certify_scores(
            chances, y, cutoff=0.5, **weighted
        ),
    }
    print("| Certifying | Claims | Seconds |\n|---|---|---|")
    for name, job in jobs.items():
        start = time.perf_counter()
        n_claims = len(job().claims)
        print(f"| {name} | {n_claims} | {time.perf_counter() - start:.1f} |", flush=True)


if __name__ == "__main__":
    main()
