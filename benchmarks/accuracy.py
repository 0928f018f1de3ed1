"""The default model beside default LightGBM and CatBoost: certified bound, log loss and time.

    python benchmarks/accuracy.py --data FOLDER [--sets NAME ...] [--threads N] [--cache FOLDER]

All three get the same random 30% holdouts, more of them on small sets, and the same exact bound.
LightGBM gets one-hot columns, and CatBoost is told which columns are categories. Both get a date as
a number. With one thread, the default, times are CPU seconds; with more they are wall seconds.
CatBoost takes most of the time, so `--cache` keeps the peers' results for the next run.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from catboost import CatBoostClassifier
from datasets import load, one_hot
from joblib import Memory
from lightgbm import LGBMClassifier
from sklearn.metrics import log_loss

from certboost import BoostClassifierCV, CertboostWarning, certify_predictions
from certboost._sampling.split import draw_splits

IN_VIEW = [
    *("glass", "ionosphere", "crx", "german_credit", "orange_juice", "british_vote", "cells"),
    *("job_length", "spambase", "churn", "caravan", "phishing", "magic", "letter"),
    "adult",
]
HELD_BACK = [
    *("pima", "attrition", "digits", "chile_vote", "email", "credit"),
    "police_stops",
]


def count_splits(n_rows):
    """More would be better, but CatBoost takes up to three minutes for one."""
    return 8 if n_rows < 1200 else 4 if n_rows < 3000 else 3 if n_rows < 15_000 else 1


def prepare(library, frame, seed, threads):
    """A default model, and the table in the form that it takes."""
    if library == "certboost":
        return BoostClassifierCV(n_jobs=threads, random_state=seed), frame
    dates = frame.select_dtypes("datetime")
    frame = frame.assign(**{name: dates[name].astype("int64") for name in dates})
    if library == "lightgbm":
        return LGBMClassifier(n_jobs=threads, verbose=-1), one_hot(frame)
    text = list(frame.select_dtypes("category"))
    model = CatBoostClassifier(
        cat_features=text, thread_count=threads, verbose=False, allow_writing_files=False
    )
    return model, frame.assign(**{name: frame[name].cat.codes for name in text})


def measure(library, frame, y, seed, threads):
    """The bound, the log loss and the seconds to fit, on one split."""
    clock = time.process_time if threads == 1 else time.perf_counter
    (split,) = draw_splits("holdout", len(y), None, 0.3, seed)
    model, X = prepare(library, frame, seed, threads)
    start = clock()
    model.fit(X.take(split.training, axis=0), y[split.training])
    seconds = clock() - start
    chances, truth = model.predict_proba(X.take(split.held_out, axis=0)), y[split.held_out]
    bound = certify_predictions(chances.argmax(axis=1), truth).error_bound
    return bound, log_loss(truth, chances, labels=model.classes_), seconds


def print_table(folder, names, threads, measure_peer):
    print(
        "| Data | Rows | Classes | Bound | ÷ LightGBM | ÷ CatBoost | Log loss | ÷ LightGBM "
        "| ÷ CatBoost | Fit, s | ÷ LightGBM | ÷ CatBoost |\n|---" + "|---:" * 11 + "|"
    )
    ratios = []
    for name in names:
        frame, y = load(folder, name)
        runs = [(frame, y, seed, threads) for seed in range(count_splits(len(y)))]
        ours = np.mean([measure("certboost", *run) for run in runs], axis=0)
        peers = [[measure_peer(peer, *run) for run in runs] for peer in ("lightgbm", "catboost")]
        ratios.append(ours / np.mean(peers, axis=1))
        own = f"{ours[0]:.2%}", f"{ours[1]:.4f}", f"{ours[2]:.1f}"
        print_row([name, f"{len(y):,}", str(y.max() + 1)], own, ratios[-1])
    print_row(["**Geometric mean**", "", ""], [""] * 3, np.exp(np.log(ratios).mean(axis=0)))
    print()


def print_row(cells, own, ratios):
    for figure, against_peers, digits in zip(own, ratios.T, (3, 3, 2), strict=True):
        cells = [*cells, figure, *(f"{ratio:.{digits}f}" for ratio in against_peers)]
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--sets", nargs="+", choices=IN_VIEW + HELD_BACK, metavar="NAME")
    parser.add_argument("--threads", type=int, default=1, metavar="N")
    parser.add_argument("--cache", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", CertboostWarning)  # Some of the sets repeat rows.
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    measure("certboost", *load(None, "glass"), 0, arguments.threads)  # Warms up.
    measure_peer = Memory(arguments.cache, verbose=0).cache(measure)
    for names in [arguments.sets] if arguments.sets else [IN_VIEW, HELD_BACK]:
        print_table(arguments.data, names, arguments.threads, measure_peer)


if __name__ == "__main__":
    main()
