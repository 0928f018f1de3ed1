"""Time the commands that a new user runs first, starting with nothing cached."""

import os
import statistics
import subprocess
import sys
import tempfile
import time


def run(arguments, folder):
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "certboost", *arguments.split()],
        cwd=folder,
        env=os.environ | {"MPLCONFIGDIR": folder},
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(f"| first `demo` | {run('demo', folder):.1f} s |")
        for arguments in "demo", "--help", "bound --count 8 --n 100":
            seconds = statistics.median(run(arguments, folder) for _ in range(5))
            print(f"| `{arguments}` | {seconds:.2f} s |")
