"""The default model beside default LightGBM on the same splits: certified bound, log loss and time.

    python benchmarks/accuracy.py --data FOLDER [--sets NAME ...] [--threads N]

Each split holds out a random 30% of the rows. There are 20 splits below 2,000 rows, else 5.
LightGBM gets one-hot columns. Its time is one `fit`, and ours is all of `CertifiedClassifier.fit`.
With one thread, the default, times are CPU seconds; with more they are wall seconds.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import load, one_hot
from lightgbm import LGBMClassifier
from sklearn import datasets as bundled
from sklearn.metrics import log_loss

from certboost import BoostClassifierCV, CertboostWarning, CertifiedClassifier, certify
from certboost._sampling.split import draw_splits

NINE = [
    "german_credit",
    "ionosphere",
    "breast_cancer_wisconsin",
    "spambase",
    "splice",
    "phishing",
    "magic",
    "adult",
    "letter",
]
OTHER_FILES = ["crx", "tic_tac_toe", "mushroom"]
synthetic = partial(bundled.make_classification, flip_y=0.05, random_state=1)
MADE = {
    "wine": partial(bundled.load_wine, return_X_y=True),
    "digits": partial(bundled.load_digits, return_X_y=True),
    "nested_spheres": partial(bundled.make_hastie_10_2, 4000, random_state=1),
    "clusters": partial(synthetic, 5000, 30, n_informative=10, n_clusters_per_class=4),
    "rare_class": partial(synthetic, 8000, 20, n_informative=6, weights=[0.97]),
    "five_classes": partial(synthetic, 3000, 20, n_informative=8, n_classes=5),
}


def read(folder, name):
    if name not in MADE:
        return load(folder, name)
    X, y = MADE[name]()
    return pd.DataFrame(X).add_prefix("x"), y


def measure(frame, y, seed, threads):
    """The bound, the log loss and the seconds: a row for certboost, and one for LightGBM."""
    clock = time.process_time if threads == 1 else time.perf_counter
    (split,) = draw_splits("holdout", len(y), None, 0.3, seed)
    held, numbers = split.held_out, one_hot(frame)
    start = clock()
    ours = CertifiedClassifier(BoostClassifierCV(n_jobs=threads), random_state=seed).fit(frame, y)
    middle = clock()
    peer = LGBMClassifier(n_jobs=threads, verbose=-1).fit(
        numbers[split.training], y[split.training]
    )
    end = clock()
    assert ours.certificate_.n_errors == (ours.predict(frame.iloc[held]) != y[held]).sum()
    loss = partial(log_loss, y[held], labels=ours.classes_)
    peer_bound = certify(peer, numbers[held], y[held]).error_bound
    return [
        [ours.certificate_.error_bound, loss(ours.predict_proba(frame.iloc[held])), middle - start],
        [peer_bound, loss(peer.predict_proba(numbers[held])), end - middle],
    ]


def print_table(folder, names, threads):
    print("| Data | Rows | Bound | LightGBM | Ratio | Log loss | LightGBM | Fit, s | LightGBM |")
    print("|---" + "|---:" * 8 + "|")
    ratios = []
    for name in names:
        frame, y = read(folder, name)
        seeds = range(20 if len(y) < 2000 else 5)
        ours, peer = np.mean([measure(frame, y, seed, threads) for seed in seeds], axis=0)
        ratios.append(ours[0] / peer[0])
        print(
            f"| {name} | {len(y):,} | {ours[0]:.2%} | {peer[0]:.2%} | {ratios[-1]:.3f} "
            f"| {ours[1]:.4f} | {peer[1]:.4f} | {ours[2]:.1f} | {peer[2]:.2f} |",
            flush=True,
        )
    print(f"\nGeometric mean of the ratios: {np.exp(np.log(ratios).mean()):.3f}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--sets", nargs="+", choices=[*NINE, *OTHER_FILES, *MADE], metavar="NAME")
    parser.add_argument("--threads", type=int, default=1, metavar="N")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", CertboostWarning)  # Some of the files repeat rows.
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    measure(*read(None, "wine"), 0, arguments.threads)  # Warms up.
    for names in [arguments.sets] if arguments.sets else [NINE, [*OTHER_FILES, *MADE]]:
        print_table(arguments.data, names, arguments.threads)


if __name__ == "__main__":
    main()
