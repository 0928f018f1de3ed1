"""What a local Dask cluster holds, and what a round costs on it beside one machine.

python benchmarks/cluster.py capacity    # more rows than a worker can hold
python benchmarks/cluster.py rounds
"""

import argparse
import logging
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from certboost._base.progress import listening

N_FEATURES = 20
ROWS_IN_A_PARTITION = 100_000


@contextmanager
def local_cluster(n_workers, memory_limit=None):
    cluster = LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        memory_limit=memory_limit,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    )
    with cluster, Client(cluster) as client:
        yield client


def make_rows(n_rows):
    """Nested spheres with noise. The workers make each partition again whenever it is read."""
    shape, chunks = (n_rows, N_FEATURES + 1), (ROWS_IN_A_PARTITION, -1)
    cells = da.random.default_rng(0).random(shape, chunks=chunks)
    return cells[:, 1:], ((cells[:, :11] - 0.5) ** 2).sum(axis=1) > 11 / 12


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def fit_within_limit(n_rows, n_workers, limit):
    from certboost import BoostClassifier
    from certboost.dask import DaskCertifiedClassifier

    with local_cluster(n_workers, f"{limit}MB") as client:
        model = DaskCertifiedClassifier(BoostClassifier(n_estimators=100), random_state=0)
        started = time.perf_counter()
        bound = model.fit(*make_rows(n_rows)).certificate_.error_bound
        seconds = time.perf_counter() - started
        return max(client.run(peak_megabytes).values()), peak_megabytes(), seconds, bound


def capacity(sizes, n_workers, limit):
    print(f"{n_workers} workers limited to {limit:,} MB each. 100 stumps, certified.\n")
    print("| Rows | As floats | Fullest worker | Driver and scheduler | Time | Error bound |")
    print("|--:|--:|--:|--:|--:|--:|")
    for n_rows in sizes:
        # A new driver for each size, so that its peak is that size's alone.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            result = pool.submit(fit_within_limit, n_rows, n_workers, limit).result()
        worker, driver, seconds, bound = result
        print(
            f"| {n_rows:,} | {n_rows * N_FEATURES * 8 / 1e6:,.0f} MB | {worker:,.0f} MB | "
            f"{driver:,.0f} MB | {seconds:,.0f} s | {bound:.1%} |",
            flush=True,
        )


def time_fit(model, X, y):
    """The seconds before the first round, and a round's mean milliseconds after it."""
    times, started = [], time.perf_counter()

    def listen(task, done, total):
        if task == "Training":
            times.append(time.perf_counter())

    with listening(listen):
        model.fit(X, y)
    return times[0] - started, 1e3 * np.diff(times).mean()


def rounds(sizes, n_workers):
    from certboost import BoostClassifier
    from certboost.dask import DaskBoostClassifier

    print(f"{n_workers} workers of one thread, beside one machine with {n_workers} threads.\n")
    print("| Rows | Learner | Round, one machine | Round, cluster | Start, one | Start, cluster |")
    print("|--:|---|--:|--:|--:|--:|")
    with local_cluster(n_workers):
        for at, n_rows in enumerate([sizes[0], *sizes]):  # The first run only warms up.
            lazy = make_rows(n_rows)
            eager = da.compute(*lazy, scheduler="synchronous")
            for name, depth, n_rounds in ("stumps", 1, 100), ("trees of depth 4", 4, 20):
                settings = {"max_depth": depth, "n_estimators": n_rounds, "max_bins": 255}
                one = time_fit(BoostClassifier(n_jobs=n_workers, **settings), *eager)
                many = time_fit(DaskBoostClassifier(**settings), *lazy)
                if at:
                    print(
                        f"| {n_rows:,} | {name} | {one[1]:,.1f} ms | {many[1]:,.1f} ms | "
                        f"{one[0]:.1f} s | {many[0]:.1f} s |",
                        flush=True,
                    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["capacity", "rounds"])
    parser.add_argument("--rows", type=int, nargs="+")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--limit", type=int, default=700, help="each worker's memory, in MB")
    given = parser.parse_args()
    if given.what == "capacity":
        capacity(given.rows or [1_000_000, 3_000_000, 10_000_000], given.workers or 4, given.limit)
    else:
        rounds(given.rows or [10_000, 300_000, 3_000_000], given.workers or 2)


if __name__ == "__main__":
    main()
