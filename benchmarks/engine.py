"""The trainer alone: distance from the floor, threads, memory, crowding, and Ctrl-C.

    python benchmarks/engine.py [--data FOLDER] [--huge]

Peak memory is read from Linux's /proc, and is what a fit needs beyond its input. `--huge` adds
10,000,000 rows, and needs about 8 GB.
"""

import argparse
import ctypes
import multiprocessing
import os
import re
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from speed import DATA_SETS, GENTLE, SYNTHETIC, make_data, timed

from certboost import BoostClassifier

WORKS = {
    "500 exact stumps": {"n_estimators": 500},
    "500 stumps, 255 bins": {"n_estimators": 500, "max_bins": 255},
    "100 gentle trees of depth 6": {"n_estimators": 100, "max_depth": 6, **GENTLE},
}
# A core stores at most one number in a cycle, and each addition to a histogram is a store.
MEGAHERTZ = r"cpu MHz\s*: ([\d.]+)"


def least_additions(model, X, y):
    """Those of a run of stumps. A round moves the rarer of right and wrong in each class."""
    n_cells = np.sum([np.not_equal(X[:, j], commonest(X[:, j])) for j in range(X.shape[1])], axis=0)
    moved, before = np.ones(len(y)), 0
    for scores in model.staged_decision_function(X):
        says_one, before = scores > before, scores
        mostly_one = np.bincount(y, says_one) > np.bincount(y) / 2
        moved += says_one != mostly_one[y]
    return moved @ n_cells, (moved.mean() - 1) / model.n_estimators_


def commonest(column):
    values, counts = np.unique(column, return_counts=True)
    return values[counts.argmax()]


def floors(folder):
    cycle = 1e-6 / float(re.search(MEGAHERTZ, Path("/proc/cpuinfo").read_text())[1])
    print(f"A cycle takes {cycle * 1e9:.2f} ns.\n")
    print("| Data | Rows moved in a round | Floor, s | Fit, s | Over the floor |")
    print("|---|--:|--:|--:|--:|")
    for name in DATA_SETS if folder else SYNTHETIC:
        if "categories" not in name:
            X, _, y, _ = make_data(name, folder)
            seconds, model = timed(BoostClassifier(n_estimators=500, n_jobs=1).fit, X, y)
            additions, share = least_additions(model, X, y)
            floor = additions * cycle
            print(
                f"| {name} | {share:.0%} | {floor:.3f} | {seconds:.3f} | {seconds / floor:.1f}× |"
            )


def noisy_rows(n):
    """28 Gaussian columns, and labels that depend on 14 of them. Made without large temporaries."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, 28))
    lead = X[:, :12] @ np.linspace(-1, 1, 12) + X[:, 12] ** 2 - np.abs(X[:, 13])
    return X, lead + rng.logistic(size=n) > 0


def memory(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def fit_once(X, y, options, threads):
    """Seconds, and the peak memory as a share of the input."""
    ctypes.CDLL(None).malloc_trim(0)  # Memory that an earlier fit freed must not hide the peak.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = memory("VmRSS"), time.perf_counter()
    BoostClassifier(**options, n_jobs=threads).fit(X, y)
    return time.perf_counter() - start, (memory("VmHWM") - before) / X.nbytes


def growth(sizes):
    print("\n| Rows | Work | One thread, s | Two, s | Gain | Extra memory |")
    print("|--:|---|--:|--:|--:|--:|")
    for n in sizes:
        X, y = noisy_rows(n)
        for name, options in WORKS.items():
            # One and two threads take turns, so that a slow spell falls on both.
            turns = range(1 if n > 10**5 else 3)
            runs = np.array([[fit_once(X, y, options, t) for t in (1, 2)] for _ in turns])
            one, two = np.median(runs[..., 0], axis=0)
            figures = f"{one:.2f} | {two:.2f} | {one / two:.2f}× | {runs[..., 1].max():.2f}"
            print(f"| {n:,} | {name} | {figures} |", flush=True)


def fit_in_a_crowd(options, threads):
    BoostClassifier(**options, n_jobs=threads).fit(*noisy_rows(30_000))


def crowding():
    print("\nFour processes of four threads on two cores, over four of one thread:")
    cores = sorted(os.sched_getaffinity(0))[:2]
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(4, context, os.sched_setaffinity, (0, cores)) as pool:

        def run(options, threads):
            return list(pool.map(fit_in_a_crowd, [options] * 4, [threads] * 4))

        for name, options in WORKS.items():
            one, four = (timed(run, options, threads, budget=1.5)[0] for threads in (1, 4))
            print(f"{name}: {four / one:.2f}×")


def interrupting(n):
    X, y = noisy_rows(n)
    waits = []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    for options in WORKS.values():
        for delay in 0.05, 0.2, 0.5, 1.0, 1.5:
            due = time.perf_counter() + delay
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                BoostClassifier(**options | {"n_estimators": 10**6}).fit(X, y)
            except KeyboardInterrupt:
                waits.append(time.perf_counter() - due)
    print(f"\nCtrl-C stopped {len(waits)} fits of {n:,} rows within {max(waits):.2f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder with the CSV files of the real data sets")
    parser.add_argument("--huge", action="store_true")
    options = parser.parse_args()
    sizes = [10**5, 10**6] + [10**7] * options.huge
    floors(options.data)
    growth(sizes)
    crowding()
    interrupting(sizes[-1])
