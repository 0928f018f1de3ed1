"""Peak memory of `predict` on 1 and on 10 million rows, in each format that it streams.

    python benchmarks/streaming.py

The table has an ID, four numbers, a category and a date. It needs about 3 GB of temporary space.
Exits with 1 if ten times the rows take more than 1.5 times the memory.
"""

import argparse
import multiprocessing
import sys
import tempfile
from pathlib import Path

from scaling import FIXED, measure

FORMATS = {"csv": "CSV", "parquet": "Parquet", "ndjson": "JSON Lines"}
MOST_GROWTH = 1.5


def write_table(path, n_rows):
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(n_rows)
    numbers = rng.normal(size=(4, n_rows)).round(4)
    town = rng.integers(0, 3, n_rows)
    columns = {"id": np.arange(n_rows)} | {f"x{j}": values for j, values in enumerate(numbers)}
    columns["town"] = pl.Series(["Lyon", "São Paulo", "Oslo"]).gather(town)
    columns["joined"] = pl.Series(rng.integers(18_000, 20_000, n_rows)).cast(pl.Date)
    columns["label"] = (numbers[0] + town + rng.normal(size=n_rows) > 1).astype(int)
    getattr(pl.DataFrame(columns), f"write_{path.suffix[1:]}")(path)


def write_apart(path, n_rows):
    """Write in another process, because a child starts with this one's peak memory."""
    writer = multiprocessing.get_context("spawn").Process(target=write_table, args=(path, n_rows))
    writer.start()
    writer.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10**6, help="in the shorter table")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    options = parser.parse_args()
    sizes, growths = (options.rows, 10 * options.rows), []
    titles = " | ".join(f"{n:,} rows" for n in sizes)
    print(f"| Format | {titles} | Growth of memory |\n|---|{'---:|' * 3}")
    with tempfile.TemporaryDirectory() as folder:
        training, model, scored = (Path(folder, name) for name in ("t.csv", "m.json", "p.csv"))
        write_apart(training, 5000)
        measure("fit", training, "--target", "label", "-o", model, *FIXED)
        measure("predict", model, training, "-o", scored)
        for suffix in options.formats:
            data, runs = Path(folder, f"d.{suffix}"), []
            for n_rows in sizes:
                write_apart(data, n_rows)
                runs.append(measure("predict", model, data, "--keep", "id", "-o", scored))
            data.unlink()
            growths.append(runs[1][1] / runs[0][1])
            cells = " | ".join(
                f"{megabytes:.0f} MB, {seconds:.0f} s" for seconds, megabytes in runs
            )
            print(f"| {FORMATS[suffix]} | {cells} | {growths[-1]:.2f} |", flush=True)
    sys.exit(max(growths) > MOST_GROWTH)


if __name__ == "__main__":
    main()
