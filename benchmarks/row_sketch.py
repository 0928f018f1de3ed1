"""How often the row sketch refuses fresh rows, and rows that hold training rows.

python benchmarks/row_sketch.py --data FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
from datasets import load

from certboost._model.overlap import Hashed
from certboost._model.sketch import hash_rows, sketch_rows
from certboost._schema import learn_schema

DATA_SETS = ("adult", "spambase", "phishing", "breast_cancer_wisconsin")
N_SPLITS = 200
SAMPLES = {
    "Fresh": lambda old, new: new,
    "A tenth of the training rows": lambda old, new: old[: len(old) // 10],
    "2% leaked": lambda old, new: np.r_[new, old[: len(new) // 49]],
    "10% leaked": lambda old, new: np.r_[new, old[: len(new) // 9]],
    "25% leaked": lambda old, new: np.r_[new, old[: len(new) // 3]],
}


def measure(table, labels):
    schema = learn_schema(table, labels)
    X, y = schema.encode(table), schema.encode_labels(labels)
    hashes, rng = hash_rows(X, y), np.random.default_rng(0)
    repeats, refusals = [], []
    for _ in range(N_SPLITS):
        old, new = np.split(rng.permutation(len(y)), [len(y) * 7 // 10])
        sketch = sketch_rows(X[old], y[old])
        samples = [sample(old, new) for sample in SAMPLES.values()]
        repeats.append(np.isin(hashes[new], hashes[old]).mean())
        overlaps = (Hashed.of(sketch, X[rows], y[rows]).overlap() for rows in samples)
        refusals.append([overlap.significant for overlap in overlaps])
    return np.mean(repeats), np.sum(refusals, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    folder = parser.parse_args().data
    print(f"Refusals in {N_SPLITS} random splits, with 70% of the rows for training\n")
    print(f"| Data | Fresh rows equal to a training row | {' | '.join(SAMPLES)} |\n{'|---' * 7}|")
    for name in DATA_SETS:
        repeats, refusals = measure(*load(folder, name))
        print(f"| {name} | {repeats:.1%} | {' | '.join(map(str, refusals))} |")


if __name__ == "__main__":
    main()
