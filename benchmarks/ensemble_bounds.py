"""How often `margin_bounds` is false, beside the shortcut of counting only the voters used.

Usage: python benchmarks/ensemble_bounds.py [--runs N]

Rows are drawn from a finite population, so each model's true error is known exactly.
"""

import argparse
import warnings

import numpy as np
from scipy.stats import binom
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from certboost import BoostClassifier, CertboostWarning, bounds, margin_bounds

DELTA = 0.05
POPULATION = 20_000


def models(depth, n):
    tree = DecisionTreeClassifier(max_depth=depth)
    return {
        "BoostClassifier": BoostClassifier(max_depth=depth, n_estimators=n, n_jobs=1),
        "AdaBoost": AdaBoostClassifier(tree, n_estimators=n),
        "Bagging": BaggingClassifier(tree, n, bootstrap=False, max_features=0.7),
        "Forest": RandomForestClassifier(n, max_depth=depth, bootstrap=False),
    }


def settings(rng):
    """The name, the population, the rows to draw, and the models."""
    X = rng.normal(size=(POPULATION, 20))
    yield "Random labels", X, rng.integers(2, size=POPULATION), 100, models(4, 1)
    signal = ((X[:, :3] > 0).sum(axis=1) >= 2) ^ (rng.random(POPULATION) < 0.1)
    yield "A noisy majority", X[:, :4], signal, 2000, models(1, 3)


def trial(model, X, y, rows):
    """The true error, the least of the bounds, and the shortcut's bound."""
    found = margin_bounds(model.fit(X[rows], y[rows]), X[rows], y[rows], delta=DELTA)
    least = min(bound.value for bound in found.values() if isinstance(bound, bounds.Bound))
    used = bounds.Evidence(rows="training", predictors=bounds.Votes(size=2 * len(found.weights)))
    shortcut = bounds.dirichlet(found.margins, found.weights, used, delta=DELTA, distinct=True)
    return 1 - model.score(X, y), least, shortcut.value


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=300)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    warnings.simplefilter("ignore", CertboostWarning)
    print("| Labels | Model | Error | Least bound | Any is false | The shortcut is false |")
    print("|---" * 6 + "|")
    most_failures = 0
    for labels, X, y, n, blanks in settings(rng):
        for name, blank in blanks.items():
            seeded = (clone(blank).set_params(random_state=seed) for seed in range(runs))
            trials = [trial(model, X, y, rng.integers(len(y), size=n)) for model in seeded]
            error, least, shortcut = np.transpose(trials)
            means = (f"{np.mean(x):.1%}" for x in (error, least, least < error, shortcut < error))
            print(f"| {labels} | {name} | {' | '.join(means)} |", flush=True)
            most_failures = max(most_failures, np.sum(least < error))
    return int(most_failures > binom.ppf(0.999, runs, DELTA))


if __name__ == "__main__":
    raise SystemExit(main())
