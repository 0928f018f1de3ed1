"""The engine alone: distance from the floor, threads, growth with the rows, and memory.

    python benchmarks/engine.py [--data FOLDER] [--huge]

The floor of a fit is its histogram additions times the cost of one, which is measured on
histograms that fit the fastest cache. `--huge` adds 10,000,000 rows, and needs about 8 GB.
"""

import argparse
import time
import timeit
from unittest.mock import patch

import numpy as np
from certboost._kernels import histograms
from certboost._training.histograms import Histograms
from speed import DATA_SETS, SYNTHETIC, alone, make_data, memory, start_peak, timed

from certboost import BoostClassifier

MODES = {"exact": "auto", "255 bins": 255}


def cost_of_an_addition():
    rng, n, width = np.random.default_rng(0), 2000, histograms.WIDEST_BLOCK
    codes = rng.integers(255, size=(1, n, width), dtype=np.uint8)
    rows = np.arange(n, dtype=np.uint32), np.ones((1, n), np.int64)
    work = np.zeros((1, 264 * width), np.int64), np.tile([0, 0, n, 0, 0], (100, 1))
    starts, nothing = 264 * np.arange(width + 1, dtype=np.uint32), np.zeros((0, 3), np.int64)
    arguments = codes, np.array([0, width]), starts, 0, 1, *rows, *work, nothing
    # The least of many times: a floor measured at a slow moment would flatter the engine.
    times = timeit.repeat(lambda: histograms.add_dense(*arguments), number=1, repeat=3000)
    return min(times) / (100 * n * width)


def count_additions(model, X, y):
    """All additions, and the share of the rows that an average round touches."""
    counts, run = [], Histograms._run

    def counting(self, forest, jobs, *rest):
        n_rows = (jobs[:, 2] - jobs[:, 1]).sum()
        counts.append((n_rows * self._layout.cells_per_row, n_rows / len(y)))
        run(self, forest, jobs, *rest)

    with patch.object(Histograms, "_run", counting):
        model.fit(X, y)
    return np.sum(counts, axis=0)[0], np.mean(counts, axis=0)[1]


def floors(folder):
    cost = cost_of_an_addition()
    print(f"One addition costs {cost * 1e9:.2f} ns.\n")
    print("| Data | Rows touched | Floor (s) | Exact, over the floor | 255 bins, over the floor |")
    print("|---|---|---|---|---|")
    for name in DATA_SETS if folder else SYNTHETIC:
        X, _, y, _ = make_data(name, folder)
        ratios = []
        for max_bins in MODES.values():
            model = BoostClassifier(n_estimators=500, max_bins=max_bins, n_jobs=1)
            additions, share = count_additions(model, X, y)
            ratios.append(f"{timed(model.fit, X, y)[0] / (additions * cost):.1f}×")
        print(
            f"| {name} | {share:.0%} | {additions * cost:.3f} | {' | '.join(ratios)} |", flush=True
        )


def noisy_rows(n):
    """28 Gaussian columns, and labels that depend on 14 of them. Made without large temporaries."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, 28))
    signal = X[:, :12] @ np.linspace(-1, 1, 12) + X[:, 12] ** 2 - np.abs(X[:, 13])
    return X, signal + rng.logistic(size=n) > 0


def fit_once(n, max_bins, threads):
    X, y = noisy_rows(n)
    model = BoostClassifier(n_estimators=500, max_bins=max_bins, n_jobs=threads)
    model.fit(X[:210_000], y[:210_000])
    before, start = start_peak(), time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start, (memory("VmHWM") - before) * 2**20 / X.nbytes


def growth(sizes):
    print("\n| Rows × 28 | Splits | One thread (s) | Two (s) | Gain | Extra memory over input |")
    print("|---|---|---|---|---|---|")
    for n in sizes:
        for name, max_bins in MODES.items():
            # One and two threads take turns, so that a slow spell falls on both.
            turns = range(1 if n > 10**6 else 5)
            runs = np.array([[alone(fit_once, n, max_bins, t) for t in (1, 2)] for _ in turns])
            one, two = np.median(runs[..., 0], axis=0)
            figures = f"{one:.2f} | {two:.2f} | {one / two:.2f}× | {runs[..., 1].max():.2f}"
            print(f"| {n:,} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder with spambase.csv, magic.csv and adult.csv")
    parser.add_argument("--huge", action="store_true")
    options = parser.parse_args()
    floors(options.data)
    growth([10**5, 10**6] + [10**7] * options.huge)
