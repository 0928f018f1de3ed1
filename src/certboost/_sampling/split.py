"""Seal rows at random, knowing only how many there are and which belong together.

`verify` draws a saved model's split again, so a change to any rule here breaks old certificates.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._sampling.independence import group_codes

N_FOLDS = 3
# Without a stream of its own, seed 0 would sort the rows of data that were made with seed 0.
_STREAM = int.from_bytes(b"seal", "little")


@dataclass(frozen=True, eq=False)
class Split:
    """Positions of rows. The held-out ones ascend."""

    training: Ints
    held_out: Ints


def random_bits(seed: int) -> np.random.PCG64:
    """NumPy keeps a generator's raw bits across releases, but not its shuffles."""
    return np.random.PCG64(np.random.SeedSequence(seed, spawn_key=[_STREAM]))


def seed_from(digest: int) -> int:
    """A seed from a table's 64-bit digest: one table gets one split, and another sample another."""
    return digest >> 33


def shuffled(n: int, seed: int) -> Ints:
    return np.argsort(random_bits(seed).random_raw(n), kind="stable")


def count_sealed(n_units: int, holdout: float, noun: str = "sample") -> int:
    n_sealed = max(math.ceil(round(holdout * n_units, 6)), 1)
    if n_sealed >= n_units:
        raise _too_few(n_units, noun, f"a holdout of {holdout:g}")
    return n_sealed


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
    noun = "sample" if groups is None else "group"
    if method != "folds":
        ends = [count_sealed(n_units, holdout, noun)]
    elif n_units >= N_FOLDS:
        ends = [n_units * fold // N_FOLDS for fold in range(1, N_FOLDS + 1)]
    else:
        raise _too_few(n_units, noun, f"{N_FOLDS} folds")
    fold_of_unit = np.empty(n_units, np.intp)
    fold_of_unit[shuffled(n_units, seed)] = np.searchsorted(ends, np.arange(n_units), "right")
    folds = fold_of_unit[units]
    return [
        Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in range(len(ends))
    ]


def _too_few(n_units: int, noun: str, purpose: str) -> InputError:
    return InputError(
        f"Found {n_units:,} {noun}{'s' * (n_units != 1)}: too few for {purpose} with some left to "
        f"train on. Add more {noun}s."
    )


def draw_pilot(labels: Any, seed: int) -> tuple[Ints, Ints]:
    """The pilot rows and the counted rows, each in random order.

    The pilot runs on until it holds two classes. That stopping rule reads pilot rows only, so the
    other rows stay independent of it, and the pair of labels is the pilot's choice too.
    """
    n = len(labels)
    order = shuffled(n, seed)
    second_class = int(np.argmax(labels[order] != labels[order[0]])) if n else 0
    size = max(min(math.isqrt(16 * n), n // 5), second_class + 1, 2)
    if size >= n:
        raise InputError(
            f"Of the {n:,} rows, none is left to count once the pilot rows hold both classes. "
            "Add rows, above all of the rarer class."
        )
    return order[:size], order[size:]
