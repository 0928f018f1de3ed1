"""The public data sets that the benchmarks use, read from a folder of CSV files with headers.

They come from the UCI Machine Learning Repository, which credits each one's donors.
"""

from pathlib import Path

import numpy as np
import pandas as pd

TARGETS = {
    "adult": "income",
    "breast_cancer_wisconsin": "Class",
    "crx": "class",
    "german_credit": "class",
    "ionosphere": "Class",
    "letter": "lettr",
    "magic": "class",
    "mushroom": "class",
    "phishing": "Result",
    "spambase": "class",
    "splice": "Class",
    "tic_tac_toe": "Class",
}


def load(folder, name):
    """A frame whose text columns are categories, and each row's class index."""
    frame = pd.read_csv(Path(folder) / f"{name}.csv", na_values="?")
    y = np.unique(frame.pop(TARGETS[name]), return_inverse=True)[1]
    text = frame.select_dtypes(exclude="number").columns
    return frame.astype(dict.fromkeys(text, "category")), y


def one_hot(frame):
    return np.ascontiguousarray(pd.get_dummies(frame).to_numpy(np.float64))
