"""Time and peak memory of `fit` and `predict` as a CSV file grows tenfold.

    python benchmarks/scaling.py --data FOLDER

FOLDER holds adult.csv, the UCI Adult data with the target `income`. The longer table repeats its
rows with a new `fnlwgt`; the wider one adds shuffled copies of its columns.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

UNITS = "CPU seconds", "peak MB"
FIXED = ["--algorithm", "discrete", "--depth", "1", "--rounds", "200"]


def write_table(path, header, rows, *, longer=1, wider=1):
    """Write row by row, because a child process starts with this one's peak memory."""
    draw, weight = random.Random(0), header.index("fnlwgt")
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header + [f"{name}_{k}" for k in range(1, wider) for name in header[:-1]])
        for copy in range(longer):
            for row in rows:
                cells = row + [cell for _ in range(1, wider) for cell in draw.choice(rows)[:-1]]
                if copy:
                    cells[weight] = int(row[weight]) + draw.randrange(1, 10_000)
                writer.writerow(cells)


def measure(*arguments):
    """CPU seconds and peak megabytes of one whole command."""
    command = [sys.executable, "-m", "certboost", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            log.seek(0)
            sys.exit(log.read())
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--tune", action="store_true", help="use fit's default tuning")
    options = parser.parse_args()
    with (options.data / "adult.csv").open(newline="") as file:
        header, *rows = ([*map(sys.intern, row)] for row in csv.reader(file))
    tables = {
        "1,000 rows": (rows[:1000], {}),
        "Adult": (rows, {}),
        "10 times the rows": (rows, {"longer": 10}),
        "10 times the columns": (rows, {"wider": 10}),
    }
    titles = (f"`{name}` {unit}" for name in ("fit", "predict") for unit in UNITS)
    print(f"| Table | File MB | {' | '.join(titles)} |\n|---|{'---:|' * 5}")
    with tempfile.TemporaryDirectory() as folder:
        data, model, scored = (Path(folder, name) for name in ("d.csv", "m.json", "p.csv"))
        settings = [] if options.tune else FIXED
        commands = (
            ["fit", data, "--target", "income", "-o", model, *settings],
            ["predict", model, data, "-o", scored],
        )
        for number, (name, (some_rows, growth)) in enumerate(tables.items()):
            write_table(data, header, some_rows, **growth)
            cells = [name, f"{data.stat().st_size / 1e6:.1f}"]
            for arguments in commands:
                if number == 0:
                    measure(*arguments)  # Warms the file cache.
                seconds, megabytes = measure(*arguments)
                cells += [f"{seconds:.1f}", f"{megabytes:.0f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
