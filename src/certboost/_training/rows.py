"""The interface through which the training loop reaches its rows, and the rows of one machine."""

from math import exp, log
from typing import Protocol

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.threads import Threads
from certboost._kernels import records
from certboost._kernels import rows as kernels
from certboost._training.bins import Bins
from certboost._training.forest import Forest
from certboost._training.histograms import Histograms
from certboost._training.searcher import Planes, Searcher, describe_features
from certboost._training.settings import Settings
from certboost._training.table import Table
from certboost._training.weighting import CarriedWeights, OddsWeights, vote_factors


class Rows(Protocol):
    """Rows with weights. To search a node is to write its best split and that split's children."""

    bins: Bins
    n_rows: int
    n_classes: int
    # The number of rows that smoothing refers to: more than `n_rows` if weights are frequencies.
    n_counted: float
    # The most nodes to divide at once.
    batch_size: int

    def open(self, forest: Forest, output: int) -> None:
        """Search the newest root, for a tree that will change this output's score."""

    def divide(self, forest: Forest, parents: list[int]) -> list[int]:
        """Take these nodes' splits, count their children's rows, and search the open children."""

    def search_again(self, forest: Forest, nodes: list[int], criterion: int) -> None:
        """Search some of the nodes that were searched last, by another criterion."""

    def error(self, forest: Forest, leaves: list[int]) -> float:
        """The weighted error of the newest tree's votes, to full precision however small."""

    def add(self, forest: Forest, leaves: list[int], step: float, output: int) -> None:
        """Add `step` times the newest tree to the scores."""

    def log_loss(self) -> float:
        """The log of the mean loss."""

    def least_score(self) -> float:
        """The least y·f, for two classes."""

    def thresholds(self, splits: records.Records) -> Floats:
        """The raw thresholds of numeric splits."""


class LocalRows:
    """The rows of `table`, of which those from `class_starts[k]` up to the next are of class k.

    `weights` have a mean of 1, and `scores` are those of the rounds so far. A `searcher`, if one is
    given, gets the histograms in place of the usual one.
    """

    def __init__(
        self,
        table: Table,
        class_starts: Ints,
        settings: Settings,
        threads: Threads,
        weights: Floats | None = None,
        scores: Floats | None = None,
        searcher: Searcher | None = None,
    ) -> None:
        self.bins, self.n_rows, self.n_classes = table.bins, table.n_rows, len(class_starts) - 1
        self.n_counted = _count_repeats(weights) or float(self.n_rows)
        self.thresholds = table.thresholds
        self._table, self._threads, self._votes = table, threads, settings.rule.votes
        self._stumps = settings.depth == 1
        planes = Planes(settings, self.n_classes)
        two_factors = self._stumps and self.n_classes == 2 and not settings.rule.logistic
        weighting = CarriedWeights if self._votes or two_factors else OddsWeights
        self.weighting = weighting(class_starts, planes, weights, scores)
        inside = (
            table.spans,
            table.order,
            self.weighting.weights,
            self.weighting.row_planes,
            int(class_starts[1]),
        )
        counted = self.n_counted or 1.0
        searcher = searcher or Searcher(self.bins, settings, self.n_classes, counted, inside)
        self.histograms = Histograms(table, planes, self.weighting, searcher, threads)
        self.batch_size = self.histograms.batch_size
        self._features = describe_features(self.bins, None, table.spans[:0])
        self._sides = np.zeros(self.n_rows + 64 - self.n_rows % 64, np.uint8)
        self._spare = np.empty(0 if self._stumps else self.n_rows + 1, np.uint32)
        self._begin: dict[int, int] = {}

    def open(self, forest: Forest, output: int) -> None:
        if isinstance(self.weighting, OddsWeights):
            self.weighting.focus(output)
        self.histograms.open(forest)
        if not self._stumps:
            self.histograms.reset_index()
            self._begin = {forest.root: 0}

    def divide(self, forest: Forest, parents: list[int]) -> list[int]:
        field, table, begin = forest.field, self._table, self._begin
        where = forest.tables, self._features
        if self._stumps:
            columns, (row,) = table.columns([field.feature[forest.root]])
            inside = table.spans, table.order, self._sides
            kernels.mark_sides(columns[row], forest.nodes, forest.root, *where, *inside)
            return []
        columns, rows = table.columns([field.feature[parent] for parent in parents])
        plan = np.array([(node, row, begin[node]) for node, row in zip(parents, rows, strict=True)])
        kernels.partition(columns, plan, forest.nodes, *where, self.histograms.index, self._spare)
        for parent in parents:
            left = field.left[parent]
            begin[left], begin[left + 1] = begin[parent], begin[parent] + field.n_rows[left]
        return self.histograms.divide(forest, parents, self._begin)

    def search_again(self, forest: Forest, nodes: list[int], criterion: int) -> None:
        self.histograms.search_again(forest, nodes, criterion)

    def error(self, forest: Forest, leaves: list[int]) -> float:
        assert isinstance(self.weighting, CarriedWeights)
        wrong = self._wrong(forest, leaves)
        return float(self.weighting.true_weights()[wrong].sum() / (self.weighting.mass or 1))

    def add(self, forest: Forest, leaves: list[int], step: float, output: int) -> None:
        weighting, values = self.weighting, forest.field.value
        if isinstance(weighting, OddsWeights):
            factors = [exp(weighting.power * step * values[leaf]) for leaf in leaves]
            weighting.shift(output, self._by_row(forest, leaves, np.array(factors)))
            self.histograms.discard()
            return
        if self._stumps and self.n_classes == 2:
            left, right = exp(step * values[leaves[0]]), exp(step * values[leaves[-1]])
            factors = [left, right, 1 / left, 1 / right]
        else:
            self._sides[: self.n_rows] = self._wrong(forest, leaves)
            factors = [*vote_factors(step, self.n_classes)] * 2
        work = self.histograms.index, self.histograms.amounts, self._threads
        if weighting.reweigh(self._sides, factors, *work):
            self.histograms.correct(weighting.jobs)
        else:
            self.histograms.discard()

    def log_loss(self) -> float:
        return self.weighting.log_loss - log(self.n_rows)

    def least_score(self) -> float:
        assert isinstance(self.weighting, CarriedWeights)
        return self.weighting.least_score()

    def _wrong(self, forest: Forest, leaves: list[int]) -> np.ndarray:
        votes = self._by_row(forest, leaves, forest.nodes["vote"][leaves].astype(np.uint16))
        return np.asarray(votes != self.weighting.row_planes)

    def _by_row(self, forest: Forest, leaves: list[int], per_leaf: np.ndarray) -> np.ndarray:
        if self._stumps:
            right = self._sides[: self.n_rows].view(np.bool_)
            return np.asarray(np.where(right, per_leaf[-1], per_leaf[0]))
        per_row: np.ndarray = np.empty(self.n_rows, per_leaf.dtype)
        ranges = np.array([(leaf, self._begin[leaf]) for leaf in leaves])
        kernels.spread(ranges, forest.nodes, per_leaf, self.histograms.index, per_row)
        return per_row


def _count_repeats(weights: Floats | None) -> float:
    """If the weights are whole multiples of the least, the rows that they stand for. Else 0."""
    if weights is None or not len(weights):
        return 0.0
    repeats = weights / weights.min()
    whole = np.rint(repeats)
    return float(whole.sum()) if whole.max() < 1e6 and np.allclose(repeats, whole, 0, 1e-6) else 0.0
