"""Time whole fits and predictions beside the other libraries, at one thread and at two.

    python benchmarks/speed.py --data FOLDER [--only magic spambase] [--depths 1]

Each library runs warm in a process of its own, one at a time. Peak memory is read from Linux's
/proc, and is what the fit needs beyond its input.
"""

import argparse
import multiprocessing
import os
import pickle
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from learners import OURS, PEERS

ROUNDS = {1: 500, 3: 200, 6: 200}
SYNTHETIC = {
    "100,000 x 50": (100_000, 50),
    "1,000,000 x 28": (1_000_000, 28),
    "2,000 x 5,000": (2_000, 5_000),
}
DATA_SETS = ["spambase", "magic", "adult, one-hot", "adult, categories", *SYNTHETIC]
ADABOOSTS = ("scikit-learn", "mlpack")
# A peer that would take longer is timed on fewer rounds, and its time extrapolated.
PATIENCE = 12.0


@dataclass
class Result:
    fit: float
    predict: float
    error: float
    megabytes: float
    rounds: int
    extrapolated: bool


def make_data(name, folder):
    """Training rows of the full stated size for synthetic data, else a random 80%."""
    from datasets import load, one_hot
    from sklearn.datasets import make_classification
    from sklearn.model_selection import train_test_split

    if name in SYNTHETIC:
        n, p = SYNTHETIC[name]
        X, y = make_classification(n + n // 4, p, n_informative=min(p // 2, 25), random_state=0)
    else:
        X, y = load(folder, name.split(",")[0])
        if name.endswith("categories"):  # CatBoost takes no missing level.
            text = X.select_dtypes("category")
            X[text.columns] = text.astype(object).fillna("?").astype("category")
        else:
            X = one_hot(X)
    return train_test_split(X, y, test_size=0.2, random_state=0)


def timed(function, *arguments):
    """The median time of up to nine calls, as many as fit in about 1.5 seconds, and a result."""
    times = []
    while len(times) < 9 and sum(times) < 1.5:
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def memory(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def start_peak():
    import ctypes

    ctypes.CDLL(None).malloc_trim(0)  # Memory that the warm-up freed must not hide the peak.
    Path("/proc/self/clear_refs").write_text("5")
    return memory("VmRSS")


def measure(path, name, depth, threads):
    X, X_test, y, y_test = pickle.loads(path.read_bytes())
    learner, rounds = (OURS | PEERS)[name], ROUNDS[depth]
    few = min(len(y), 200_000 // X.shape[1] + 40)
    learner(X[:few], y[:few], depth, 2, threads)[0](X[:few])

    def once(n_rounds):
        start = time.perf_counter()
        result = learner(X, y, depth, n_rounds, threads)
        return time.perf_counter() - start, result

    if name in OURS:  # Large tables have wider codes, and so kernels of their own to load.
        once(1)
    before = start_peak()
    first, (predict, kept) = once(1)
    extrapolated = False
    trial = 2 if first > 1 and name in ADABOOSTS else 11
    if name in PEERS:
        seconds, (predict, kept) = once(trial)
        each = max(seconds - first, 1e-3) / (trial - 1)
        extrapolated = first + each * rounds > PATIENCE
    if extrapolated:
        if (more := int(PATIENCE / 3 / each)) > 2 * trial:
            seconds, (predict, kept) = once(trial := more)
        seconds = first + (seconds - first) / (trial - 1) * (rounds - 1)
    else:
        seconds, (predict, kept) = timed(learner, X, y, depth, rounds, threads)
    peak = memory("VmHWM") - before
    error = float(np.mean(predict(X_test) != y_test))
    predicting = timed(predict, X)[0] if depth == 1 and not extrapolated else np.nan
    return Result(seconds, predicting, error, peak, kept, extrapolated)


def measure_prediction(path, name, threads):
    """For a peer whose fit was cut short: all its stumps, trained on fewer rows."""
    X, _, y, _ = pickle.loads(path.read_bytes())
    few = min(len(y), 500_000 // X.shape[1] + 200)
    return timed(PEERS[name](X[:few], y[:few], 1, ROUNDS[1], threads)[0], X)[0]


def alone(function, *arguments):
    os.environ["OMP_NUM_THREADS"] = str(arguments[-1])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def compare(path, data_set, depth, results):
    names = ["certboost", "certboost, 255 bins" if depth == 1 else "certboost, gentle"]
    names += [
        name
        for name in PEERS
        if name not in ADABOOSTS or (depth == 1 and "categories" not in data_set)
    ]
    for name in names:
        for threads in 1, 2:
            if name == "scikit-learn" and threads == 2:  # It has only one.
                result = results[data_set, depth, 1][name]
            else:
                result = alone(measure, path, name, depth, threads)
            if depth == 1 and result.extrapolated and name not in ADABOOSTS:
                result.predict = alone(measure_prediction, path, name, threads)
            results.setdefault((data_set, depth, threads), {})[name] = result
            print(
                f"{data_set:18} {depth:5} {threads:7} {name:20} {result.fit:9.3f}"
                f"{'*' if result.extrapolated else ' '} {result.rounds:6} {result.error:7.2%} "
                f"{result.megabytes:7.0f} {result.predict:9.4f}",
                flush=True,
            )


def summarise(results, data_sets):
    print("\nHow many times as fast certboost is, at one thread / two threads\n")
    print("| Work | Geometric mean |", " | ".join(data_sets), "|")
    print("|---" * (len(data_sets) + 2) + "|")
    for work, depth, ours, rivals, field in [
        ("500 exact stumps, against scikit-learn", 1, "certboost", ["scikit-learn"], "fit"),
        ("500 exact stumps, against LightGBM", 1, "certboost", ["LightGBM"], "fit"),
        ("500 exact stumps, against the fastest", 1, "certboost", PEERS, "fit"),
        ("500 stumps, 255 bins", 1, "certboost, 255 bins", PEERS, "fit"),
        ("200 trees of depth 3", 3, "certboost", PEERS, "fit"),
        ("200 trees of depth 6", 6, "certboost", PEERS, "fit"),
        ("200 gentle trees of depth 3", 3, "certboost, gentle", PEERS, "fit"),
        ("200 gentle trees of depth 6", 6, "certboost, gentle", PEERS, "fit"),
        ("Predicting with 500 stumps", 1, "certboost", PEERS, "predict"),
    ]:
        if (data_sets[0], depth, 1) not in results:
            continue
        ratios = np.full((len(data_sets), 2), np.nan)
        for (row, column), _ in np.ndenumerate(ratios):
            found = results[data_sets[row], depth, column + 1]
            if times := [getattr(found[name], field) for name in rivals if name in found]:
                ratios[row, column] = np.nanmin(times) / getattr(found[ours], field)
        cells = [np.exp(np.nanmean(np.log(ratios), axis=0)), *ratios]
        print(f"| {work} |", " | ".join(" / ".join(map(short, cell)) for cell in cells), "|")


def short(ratio):
    return (
        "-"
        if np.isnan(ratio)
        else f"{ratio:,.0f}"
        if ratio >= 20
        else f"{ratio:.1f}"
        if ratio >= 2
        else f"{ratio:.2f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder with spambase.csv, magic.csv and adult.csv")
    parser.add_argument("--only", nargs="+", choices=DATA_SETS, metavar="NAME")
    parser.add_argument("--depths", nargs="+", type=int, choices=ROUNDS, default=list(ROUNDS))
    options = parser.parse_args()
    data_sets, results = options.only or (DATA_SETS if options.data else list(SYNTHETIC)), {}
    print(f"{'data':18} depth threads {'library':20}   fit (s)  rounds   error peak MB predict (s)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.pickle"
        for data_set in data_sets:
            path.write_bytes(pickle.dumps(make_data(data_set, options.data)))
            for depth in options.depths:
                compare(path, data_set, depth, results)
    print("\n* Extrapolated from the number of rounds shown, which the error also refers to.")
    summarise(results, data_sets)


if __name__ == "__main__":
    main()
