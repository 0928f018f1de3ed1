"""Time whole calls of `predict` beside the other libraries, on one thread.

    python benchmarks/prediction.py --data FOLDER [--only magic wide]

Models are trained on at most 5,000 rows, and applied to the whole table. The libraries take turns,
and each time is the least of five, in processor seconds.
"""

import argparse
import time
from functools import partial

import numpy as np
from datasets import load, one_hot
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from xgboost import XGBClassifier

from certboost import BoostClassifier, compat

DATA_SETS = ["spambase", "magic", "adult", "letter", "wide"]
WORK = {"500 stumps": (1, 500), "200 trees of depth 3": (3, 200), "200 trees of depth 6": (6, 200)}


def make_data(name, folder):
    if name == "wide":
        X, y = make_classification(2000, 5000, n_informative=25, random_state=0)
    else:
        frame, y = load(folder, name)
        X = one_hot(frame)
    few = np.random.default_rng(0).permutation(len(y))[: min(5000, 500_000 // X.shape[1])]
    return X, X[few], y[few]


def least_times(calls, n_runs=5):
    def seconds(call):
        start = time.process_time()
        call()
        return time.process_time() - start

    return np.min([[seconds(call) for call in calls] for _ in range(n_runs)], axis=0)


def models(depth, n_trees, n_classes):
    """With many classes, each round of a gradient booster is a tree for each."""
    size = {"max_depth": depth, "n_estimators": n_trees // (n_classes if n_classes > 2 else 1)}
    ours = BoostClassifier(algorithm="gentle", learning_rate=0.1, min_samples_leaf=20, **size)
    return [
        ours.set_params(n_jobs=1),
        LGBMClassifier(**size, num_leaves=2**depth, n_jobs=1, verbose=-1),
        XGBClassifier(**size, n_jobs=1),
    ]


def compare(X, X_train, y_train):
    n_classes = len(set(y_train))
    for work, (depth, n_trees) in WORK.items():
        fitted = [model.fit(X_train, y_train) for model in models(depth, n_trees, n_classes)]
        ours, *peers = least_times([partial(model.predict, X) for model in fitted])
        yield work, ours, min(peers)


def one_row(X, X_train, y_train):
    """Microseconds with 200 stumps, 200 trees of depth 6, and the drop-in's 200 stumps."""

    def one_by_one(model):
        for at in range(200):
            model.predict(X[at : at + 1])

    trees = BoostClassifier(algorithm="gentle", max_depth=6, learning_rate=0.1)
    for model in BoostClassifier(), trees, compat.AdaBoostClassifier(n_estimators=200):
        yield least_times([partial(one_by_one, model.fit(X_train, y_train))], 20)[0] / 200 * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder with spambase, magic, adult and letter as CSV")
    parser.add_argument("--only", nargs="+", choices=DATA_SETS, default=DATA_SETS)
    options, ratios = parser.parse_args(), {}
    print("| Data | Model | certboost, ms | Faster of LightGBM and XGBoost, ms | Ratio |")
    print("|---|---|---|---|---|")
    for name in options.only:
        data = make_data(name, options.data)
        for work, ours, peer in compare(*data):
            ratios.setdefault(work, []).append(peer / ours)
            print(
                f"| {name} | {work} | {ours * 1e3:.1f} | {peer * 1e3:.1f} | {peer / ours:.1f} |",
                flush=True,
            )
    for work, each in ratios.items():
        print(f"{work}: geometric mean {np.exp(np.mean(np.log(each))):.1f}, least {min(each):.1f}")
    stumps, trees, drop_in = one_row(*make_data(options.only[0], options.data))
    print(f"One row, µs: stumps {stumps:.0f}, trees {trees:.0f}, the drop-in {drop_in:.0f}")


if __name__ == "__main__":
    main()
