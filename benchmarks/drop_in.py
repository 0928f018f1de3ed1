"""compat.AdaBoostClassifier beside scikit-learn's: do they agree, and how long do they take?

    python benchmarks/drop_in.py --data FOLDER [--rounds 50] [--only magic spambase]

Both run on one thread, and times are processor seconds: scikit-learn's one fit, and the mean of
ours just before and just after it.
"""

import argparse
import os
import time

import numpy as np
from datasets import TARGETS, load, one_hot
from sklearn import ensemble
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from certboost import compat

TREES = {
    "Stumps": {"max_depth": 1},
    "Depth 1, entropy": {"max_depth": 1, "criterion": "entropy"},
    "Depth 3": {"max_depth": 3},
    "Depth 6": {"max_depth": 6},
}
DATA_SETS = ["spambase", "splice", "phishing", "magic", "letter", "adult"]


def fitted(cls, options, n_rounds, X, y, seed=0):
    model = cls(DecisionTreeClassifier(**options), n_estimators=n_rounds, random_state=seed)
    start = time.process_time()
    return model.fit(X, y), time.process_time() - start


def compare(options, n_rounds, X, X_test, y):
    """How many times as fast ours is, and how many test labels differ from scikit-learn's.

    If any do, the same count for scikit-learn with another seed shows how much ties matter.
    """
    classes = compat.AdaBoostClassifier, ensemble.AdaBoostClassifier, compat.AdaBoostClassifier
    (ours, before), (theirs, seconds), (_, after) = (
        fitted(cls, options, n_rounds, X, y) for cls in classes
    )
    labels = theirs.predict(X_test)
    differing = np.sum(ours.predict(X_test) != labels)
    if differing:
        other, _ = fitted(ensemble.AdaBoostClassifier, options, n_rounds, X, y, seed=1)
        differing = f"{differing} / {np.sum(other.predict(X_test) != labels)}"
    return 2 * seconds / (before + after), differing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="a folder with the data sets as CSV")
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=DATA_SETS)
    options, ratios = parser.parse_args(), []
    os.environ["OMP_NUM_THREADS"] = "1"
    for tree in TREES.values():
        fitted(compat.AdaBoostClassifier, tree, 2, np.eye(4), [0, 0, 0, 1])
    print("Times as fast as scikit-learn, and in brackets the test labels that differ:")
    print("ours from scikit-learn's / its own between two seeds.\n")
    print("| Data | Test rows |", " | ".join(TREES), "|\n" + "|---" * (len(TREES) + 2) + "|")
    for name in options.only:
        frame, y = load(options.data, name)
        X = one_hot(frame.fillna(frame.median(numeric_only=True)))
        *rows, y_test = train_test_split(X, y, test_size=0.3, random_state=0)
        found = [compare(tree, options.rounds, *rows) for tree in TREES.values()]
        ratios.append([ratio for ratio, _ in found])
        cells = " | ".join(f"{ratio:.0f} ({differing})" for ratio, differing in found)
        print(f"| {name} | {len(y_test):,} | {cells} |", flush=True)
    means = np.exp(np.log(ratios).mean(axis=0))
    print("| Geometric mean | |", " | ".join(f"{mean:.0f}" for mean in means), "|")


if __name__ == "__main__":
    main()
