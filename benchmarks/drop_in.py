"""compat.AdaBoostClassifier beside scikit-learn's: do they agree, and how long do they take?

python benchmarks/drop_in.py --data FOLDER
"""

import argparse
import time
from functools import partial

import numpy as np
from datasets import TARGETS, load, one_hot
from sklearn import ensemble
from sklearn.model_selection import train_test_split

from certboost import BoostClassifier, compat

N_ROUNDS = 200


def seconds(job, n_runs):
    times = []
    for _ in range(n_runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(X, y):
    X, X_test, y, _ = train_test_split(X, y, test_size=0.3, random_state=0)
    theirs = ensemble.AdaBoostClassifier(n_estimators=N_ROUNDS, random_state=0)
    ours = compat.AdaBoostClassifier(n_estimators=N_ROUNDS, random_state=0)
    runs = [(theirs, 1), (ours, 5), (BoostClassifier(n_estimators=N_ROUNDS), 5)]
    fits = [seconds(partial(model.fit, X, y), n_runs) for model, n_runs in runs]
    predictions = [seconds(partial(model.predict, X_test), n_runs) for model, n_runs in runs]
    return [
        f"{np.sum(ours.predict(X_test) != theirs.predict(X_test))} of {len(X_test):,}",
        f"{np.abs(ours.estimator_weights_ - theirs.estimator_weights_).max():.0e}",
        " / ".join(f"{1000 * each:,.0f}" for each in fits),
        " / ".join(f"{1000 * each:.1f}" for each in predictions),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", required=True, help="the folder of CSV files")
    folder = parser.parse_args().data
    print("Times are for scikit-learn / the drop-in / BoostClassifier.\n")
    print("| Data | Test labels that differ | Largest gap in a weight | Fit, ms | Predict, ms |")
    print("|---|---|---|---|---|")
    for name in TARGETS:
        frame, y = load(folder, name)
        X = one_hot(frame.fillna(frame.median(numeric_only=True)))
        print(f"| {name} | {' | '.join(compare(X, y))} |", flush=True)


if __name__ == "__main__":
    main()
