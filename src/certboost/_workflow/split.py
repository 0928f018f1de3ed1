"""Seal rows at random, knowing only how many there are and which belong together.

`verify` draws a saved model's split again, so a change to any rule here breaks old certificates.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost._arrays import Ints
from certboost._certification.independence import group_codes
from certboost._errors import InputError

N_FOLDS = 3
# Without a stream of its own, seed 0 would sort the rows of data that were made with seed 0.
_STREAM = int.from_bytes(b"seal", "little")


@dataclass(frozen=True, eq=False)
class Split:
    """Positions of rows, ascending."""

    training: Ints
    held_out: Ints


def shuffled(n: int, seed: int) -> Ints:
    """A random order. NumPy keeps a generator's raw bits across releases, but not its shuffles."""
    bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=[_STREAM]))
    return np.argsort(bits.random_raw(n), kind="stable")


def number_groups(groups: Any, n_rows: int) -> Ints | None:
    """Each row's group, numbered by first appearance, so that 9 and "9" get the same split."""
    if groups is None:
        return None
    _, first, which = np.unique(group_codes(groups, n_rows), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[which]


def draw_splits(
    method: str, n_rows: int, groups: Ints | None, holdout: float, seed: int
) -> list[Split]:
    """One split for "holdout", and one for each of the disjoint folds for "folds"."""
    units = np.arange(n_rows) if groups is None else groups
    n_units = int(units.max(initial=-1)) + 1
    if method == "folds":
        edges = [n_units * fold // N_FOLDS for fold in range(N_FOLDS + 1)]
    else:
        edges = [0, max(math.ceil(round(holdout * n_units, 6)), 1)]
    if not 0 < edges[1] < n_units:
        noun = "sample" if groups is None else "group"
        parts = f"{N_FOLDS} folds" if method == "folds" else f"a holdout of {holdout:g}"
        raise InputError(
            f"Found {n_units:,} {noun}{'s' * (n_units != 1)}: too few for {parts} with some left "
            f"to train on. Add {noun}s{'' if method == 'folds' else ', or lower the holdout'}."
        )
    fold_of_unit = np.empty(n_units, np.intp)
    fold_of_unit[shuffled(n_units, seed)] = np.searchsorted(edges[1:], np.arange(n_units), "right")
    folds = fold_of_unit[units]
    return [
        Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in range(len(edges) - 1)
    ]
