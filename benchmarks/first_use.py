"""Time what a new user runs first, each time in a fresh process.

python benchmarks/first_use.py [drop-in] [commands]
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time

SCRIPT = """
from sklearn.datasets import load_breast_cancer
from {} import AdaBoostClassifier

X, y = load_breast_cancer(return_X_y=True)
AdaBoostClassifier().fit(X, y).predict(X)
"""


def processor_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(arguments, folder, clock=time.perf_counter):
    start = clock()
    subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | {"MPLCONFIGDIR": folder},
        check=True,
        capture_output=True,
    )
    return clock() - start


def drop_in(folder):
    """Import, fit and predict on 569 rows. The two take turns, in processor seconds."""
    homes = "certboost.compat", "sklearn.ensemble"
    times = [
        [run(["-c", SCRIPT.format(home)], folder, processor_time) for home in homes]
        for _ in range(5)
    ]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    print(
        f"| the drop-in | {ours:.2f} s, {ours / theirs:.2f} times scikit-learn's {theirs:.2f} s |"
    )


def commands(folder):
    print(f"| first `demo` | {run(['-m', 'certboost', 'demo'], folder):.1f} s |")
    for line in "demo", "--help", "bound --count 8 --n 100":
        seconds = statistics.median(
            run(["-m", "certboost", *line.split()], folder) for _ in range(5)
        )
        print(f"| `{line}` | {seconds:.2f} s |")


if __name__ == "__main__":
    parts = {"drop-in": drop_in, "commands": commands}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](folder)
