"""Time to pick and certify one of 1,000 candidates at 100 margin thresholds on 100,000 rows.

python benchmarks/selection.py
"""

import time
import tracemalloc

import numpy as np

from certboost import certify_predictions, certify_scores

N_ROWS, N_CANDIDATES, N_THRESHOLDS = 100_000, 1000, 100


def main():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=N_ROWS)
    scores = rng.standard_normal((N_ROWS, N_CANDIDATES))
    scores += (2 * y - 1)[:, None]
    predictions, thresholds = scores > 0, np.linspace(0, 1, N_THRESHOLDS)
    jobs = {
        "100 thresholds": lambda: certify_scores(scores, y, margin_thresholds=thresholds),
        "all thresholds": lambda: certify_scores(scores, y, margin_thresholds="all"),
        "classes and abstention": lambda: certify_scores(
            scores, y, per_class=True, max_answer_error=0.05
        ),
        "predicted labels": lambda: certify_predictions(predictions, y),
    }
    print("| Claims | Wall, s | CPU, s | Extra memory, MB | Bound |\n|---|---|---|---|---|")
    for name, job in jobs.items():
        wall, cpu = time.perf_counter(), time.process_time()
        bound = job().error_bound
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        tracemalloc.start()
        job()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"| {name} | {wall:.2f} | {cpu:.2f} | {peak:.0f} | {bound:.4f} |")


if __name__ == "__main__":
    main()
