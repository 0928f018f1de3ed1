"""What one candidate did on the counted rows, row by row, and the ways to count that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints
from certboost._certificate.claim import Label
from certboost._certificate.shares import Counted, Mean, Share
from certboost.bounds._mean import round_to_grid


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcomes:
    """`y` and `predicted` hold positions in `classes`. The rest is there if a claim needs it.

    -1 in `y` is a class that the model lacks. -1 in `predicted` is a tie that may be decided either
    way, and counts against every claim. `open_classes` were read off these very rows.
    """

    classes: tuple[Label, ...]
    y: Ints
    predicted: Ints
    open_classes: bool = False
    positive: int = 1
    # How far each prediction is ahead, and how far above that a cut-off must lie to be clear of it.
    leads: Floats | None = None
    gaps: Floats | None = None
    margins: Floats | None = None
    # Rising towards the positive class.
    scores: Floats | None = None
    probabilities: Floats | None = None
    # Codes from 0 up; weights in [0, 1]; positions in `slice_names`.
    groups: Ints | None = None
    weights: Floats | None = None
    slices: Ints | None = None
    slice_names: tuple[Label, ...] = ()
    reference_wrong: Bools | None = None
    # Fixed without these rows: cut-offs for answering, decision thresholds, the slices to report.
    cutoffs: tuple[float, ...] = ()
    thresholds: tuple[float, ...] = ()
    listed_slices: tuple[int, ...] | None = None
    # For a slice, the classes that occur among the labels of all the rows.
    labelled: tuple[int, ...] | None = None
    # A bound on the error that a theorem about training rows has given.
    proved: float | None = None

    @cached_property
    def wrong(self) -> Bools:
        return np.asarray((self.predicted != self.y) | (self.y < 0))

    @property
    def surely_wrong(self) -> Bools:
        """Wrong however a tie is decided."""
        return self.wrong & (self.predicted >= 0)

    def with_ties_right(self) -> Self:
        return replace(self, predicted=np.where(self.predicted < 0, self.y, self.predicted))

    def flagged_from(self, threshold: float) -> Self:
        """The outcomes if a row is positive where its score is at least `threshold`."""
        assert self.scores is not None
        flagged = self.scores >= threshold
        return replace(self, predicted=np.where(flagged, self.positive, 1 - self.positive))

    def error_within(self, k: int) -> Counted:
        return self.share(self.wrong, self.y == k)

    def said(self, k: int) -> Bools:
        """The rows predicted as class `k`, with the ties that would be wrong if they were."""
        return np.asarray((self.predicted == k) | ((self.predicted < 0) & (self.y != k)))

    def denied(self, k: int) -> Bools:
        """The rows predicted as another class, with the ties that would be wrong if they were."""
        return np.asarray(np.where(self.predicted < 0, self.y == k, self.predicted != k))

    def share(self, hit: Bools, among: Bools | None = None) -> Counted:
        """The share of the rows `among` that are a `hit`."""
        if self.groups is not None or self.weights is not None:
            return self.mean(hit.astype(np.float64), among)
        if among is None:
            return Share(int(np.count_nonzero(hit)), len(hit))
        return Share(int(np.count_nonzero(hit & among)), int(np.count_nonzero(among)))

    def shares_at_most(self, values: Floats, thresholds: Sequence[float]) -> list[Counted]:
        if self.groups is not None or self.weights is not None:
            return [self.share(values <= threshold) for threshold in thresholds]
        counts = np.searchsorted(np.sort(values), thresholds, side="right")
        return [Share(count, len(values)) for count in counts.tolist()]

    def mean(self, losses: Floats, among: Bools | None = None, *, on_grid: bool = False) -> Mean:
        """With groups, the mean of each group's own mean, over the groups that have such rows.

        `on_grid` rounds the losses up, so that a million different ones stay few and add up.
        """
        rows = slice(None) if among is None else among
        losses = losses[rows]
        if self.weights is not None:
            weights = self.weights[rows]
            return Mean(losses, np.ones(len(losses), np.int64), float(weights @ losses), weights)
        if self.groups is not None:
            sizes = np.bincount(self.groups[rows])
            losses = np.bincount(self.groups[rows], losses)[sizes > 0] / sizes[sizes > 0]
            losses = np.minimum(losses, 1.0)
        return Mean.of(round_to_grid(losses, up=True) if on_grid else losses, float(losses.sum()))

    def labelled_classes(self) -> tuple[int, ...]:
        return self.labelled or tuple(np.unique(self.y).tolist())

    def class_shares(self) -> Floats:
        """How much of the rows' weight each class has, after a first entry for unknown classes."""
        weights = self.weights if self.groups is None else 1 / np.bincount(self.groups)[self.groups]
        return np.asarray(np.bincount(self.y + 1, weights, len(self.classes) + 1), np.float64)

    def split(self, cells: Ints, wanted: Sequence[int]) -> Iterator[Self]:
        """The outcomes of the rows in each wanted cell, such as a class or a slice."""
        order = np.argsort(cells, kind="stable")
        starts, ends = (np.searchsorted(cells[order], wanted, side) for side in ("left", "right"))
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        columns = {name: c for name, c in columns.items() if isinstance(c, np.ndarray)}
        whole = replace(self, labelled=self.labelled_classes()) if self.open_classes else self
        for start, end in zip(starts, ends, strict=True):
            yield replace(whole, **{name: c[order[start:end]] for name, c in columns.items()})
