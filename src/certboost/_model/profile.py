"""Counts over a model's certified rows, which new rows are compared with."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._model.margins import leads
from certboost._model.model import Model

_QUANTILES = np.arange(1, 20) / 20


@dataclass(frozen=True, kw_only=True)
class Profile:
    """Counts over the `n_rows` certified rows, to compare new rows with.

    `missing` and `unseen` map a feature's position to its count, where that is not 0. `predicted`
    has a count for each class. `score_counts[i]` rows score at most `score_cuts[i]`; with more than
    two classes, a row's score is its lead. `group_size` is the size of the average row's group.
    """

    n_rows: int
    missing: dict[int, int]
    unseen: dict[int, int]
    predicted: tuple[int, ...]
    score_cuts: tuple[float, ...]
    score_counts: tuple[int, ...]
    group_size: float = 1.0

    def __add__(self, other: "Profile") -> "Profile":
        """The profile of both sets of rows, which share their cuts and share no group."""
        if self.score_cuts != other.score_cuts:
            raise ValueError("Profiles add up only if they were counted at the same score cuts.")
        n_rows = self.n_rows + other.n_rows
        group_rows = self.group_size * self.n_rows + other.group_size * other.n_rows
        return Profile(
            n_rows=n_rows,
            missing=_add_by_feature(self.missing, other.missing),
            unseen=_add_by_feature(self.unseen, other.unseen),
            predicted=tuple(np.add(self.predicted, other.predicted).tolist()),
            score_cuts=self.score_cuts,
            score_counts=tuple(np.add(self.score_counts, other.score_counts).tolist()),
            group_size=group_rows / n_rows if n_rows else 1.0,
        )


def profile_cuts(scores: Floats) -> tuple[float, ...]:
    """Where a profile counts scores: at twentieths of these."""
    return tuple(np.unique(np.quantile(_positions(scores), _QUANTILES, method="lower")).tolist())


def profile_rows(
    model: Model,
    X: Any,
    encoded: Matrix,
    scores: Floats,
    *,
    groups: Ints | None = None,
    cuts: tuple[float, ...] | None = None,
) -> Profile:
    """Count what `find_drift` compares. `cuts` defaults to quantiles of these rows' scores."""
    unseen = np.asarray(model.schema.unseen(X))
    positions = np.sort(_positions(scores))
    if cuts is None:
        cuts = profile_cuts(scores)
    predicted = np.bincount(model.predicted(scores), minlength=len(model.schema.classes))
    return Profile(
        n_rows=len(scores),
        missing=_nonzero(_count_nans(encoded) - unseen),
        unseen=_nonzero(unseen),
        predicted=tuple(predicted.tolist()),
        score_cuts=cuts,
        score_counts=tuple(np.searchsorted(positions, cuts, side="right").tolist()),
        group_size=1.0 if groups is None else float(np.bincount(groups)[groups].mean()),
    )


def _positions(scores: Floats) -> Floats:
    return scores[:, 0] if scores.shape[1] == 1 else leads(scores)


def _add_by_feature(one: dict[int, int], other: dict[int, int]) -> dict[int, int]:
    return dict(sorted((Counter(one) + Counter(other)).items()))


def _count_nans(encoded: Matrix) -> Ints:
    if isinstance(encoded, np.ndarray):
        return np.asarray(np.isnan(encoded).sum(axis=0))
    return np.bincount(encoded.indices[np.isnan(encoded.data)], minlength=encoded.shape[1])


def _nonzero(counts: Ints) -> dict[int, int]:
    return {int(j): int(counts[j]) for j in np.flatnonzero(counts)}
