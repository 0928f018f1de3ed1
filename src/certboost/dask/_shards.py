"""A worker's side of training: partitions as binned rows that follow the driver's trees.

A shard is the `LocalRows` of one partition. It builds histograms as one machine does, and hands
them over unsearched.
"""

from dataclasses import dataclass, field, replace
from math import exp, log
from typing import Any, Literal

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.threads import Threads
from certboost._kernels.records import LEAST_WEIGHT, Records
from certboost._training.bins import Bins
from certboost._training.forest import Forest
from certboost._training.rows import LocalRows
from certboost._training.searcher import Planes, Searcher
from certboost._training.settings import Settings
from certboost._training.table import Table


@dataclass(frozen=True, eq=False)
class Request:
    """The growing tree, numbered from its root, and what to do with it.

    First each list of nodes in `divisions` is divided. Then "add" adds `step` times the `leaves` to
    the score of `output` and opens the next tree, "open" only opens one, "error" sums the weight of
    the rows that the `leaves` get wrong, and "wait" does nothing more.
    """

    then: Literal["open", "wait", "error", "add"]
    nodes: Records = None
    tables: Ints | None = None
    divisions: list[list[int]] = field(default_factory=list)
    leaves: list[int] = field(default_factory=list)
    step: float = 0.0
    output: int = 0


@dataclass(frozen=True, eq=False)
class Reply:
    """Sums over some rows. The weights in `mass`, `wrong` and `sums` are in units of e^log_unit.

    `counts` has the rows in each node of the request's tree. `sums` has a histogram for each node
    that is now to be searched; its planes from `n_weighted` on count rows.
    """

    log_unit: float
    mass: float
    wrong: float
    log_loss: float
    least_score: float
    counts: Ints
    sums: Floats
    n_weighted: int

    def __add__(self, other: "Reply") -> "Reply":
        high, low = (self, other) if self.log_unit >= other.log_unit else (other, self)
        factor = exp(low.log_unit - high.log_unit)
        sums, weighted = high.sums + low.sums, np.s_[:, : self.n_weighted]
        if factor < 1:
            # However light its rows, a slot that has some must not look empty.
            lighter = np.maximum(
                low.sums[weighted] * factor, (low.sums[weighted] > 0) * LEAST_WEIGHT
            )
            sums[weighted] = high.sums[weighted] + lighter
        return replace(
            high,
            mass=high.mass + factor * low.mass,
            wrong=high.wrong + factor * low.wrong,
            log_loss=float(np.logaddexp(self.log_loss, other.log_loss)),
            least_score=min(self.least_score, other.least_score),
            counts=self.counts + other.counts,
            sums=sums,
        )


class _Collector(Searcher):
    """Keeps the histograms that it is asked to search."""

    in_parts = False
    sums: Any = None

    def prepare(self, forest: Forest, n_tasks: int) -> None:
        pass

    def run(
        self, forest: Forest, histograms: Ints, scales: Floats, mass: float, tasks: Ints, *_: Any
    ) -> None:
        self.sums = histograms[tasks[:, 1]] * np.maximum(scales, LEAST_WEIGHT)[:, None]


class Shard:
    """The `rows` of `X`, at least one. Over all shards, `weights` have a mean of 1."""

    def __init__(
        self,
        X: Matrix,
        y: Ints,
        rows: Ints,
        n_classes: int,
        bins: Bins,
        settings: Settings,
        weights: Floats | None = None,
        scores: Floats | None = None,
    ) -> None:
        source = rows[np.argsort(y[rows].astype(np.uint16), kind="stable")]
        sizes = np.bincount(y[rows], minlength=n_classes)
        table = Table(X, source, bins.n_levels, None, Threads(), bins)
        weights, scores = (None if own is None else own[source] for own in (weights, scores))
        starts = np.append(0, sizes.cumsum())
        self._collector = _Collector(bins, settings, n_classes, 1.0)
        self._rows = LocalRows(table, starts, settings, Threads(), weights, scores, self._collector)
        self._rule, self._planes = settings.rule, Planes(settings, n_classes)
        self._n_trees = self._rule.trees_per_round(n_classes)
        self._absent = np.flatnonzero((sizes == 0) & (self._planes.n_classes == n_classes))
        self._forest, self._n_slots = Forest(bins), int(bins.slot_starts[-1])

    def answer(self, request: Request) -> Reply:
        rows, forest, wrong = self._rows, self._forest, 0.0
        n_nodes = 0 if request.nodes is None else self._follow(request)
        for parents in request.divisions:
            rows.divide(forest, parents)
        counts = forest.nodes["n_rows"][:n_nodes].copy()
        if request.then == "error":
            wrong = rows.error(forest, request.leaves) * rows.weighting.mass
        if request.then == "add":
            rows.add(forest, request.leaves, request.step, request.output)
            # No row keeps the scale of an absent class in bounds, and in time it would overflow.
            rows.weighting.scales[self._absent] = 1.0
        if request.then in ("add", "open"):
            self._forest = forest = Forest(rows.bins)
            forest.new_root(rows.n_rows)
            rows.open(forest, (request.output + (request.then == "add")) % self._n_trees)
        sums, self._collector.sums = self._collector.sums, None
        is_new_round = request.then == "open" or (
            request.then == "add" and request.output == self._n_trees - 1
        )
        return Reply(
            log_unit=rows.weighting.log_unit,
            mass=rows.weighting.mass,
            wrong=wrong,
            log_loss=rows.log_loss() + log(rows.n_rows) if is_new_round else 0.0,
            least_score=rows.least_score() if is_new_round and self._rule.needs_margin else 0.0,
            counts=counts,
            sums=np.zeros((0, self._planes.count, self._n_slots)) if sums is None else sums,
            n_weighted=self._planes.n_sums,
        )

    def _follow(self, request: Request) -> int:
        """Take over the driver's tree, but keep this shard's own counts of rows."""
        nodes, known = request.nodes.copy(), self._forest.nodes["n_rows"][: len(request.nodes)]
        nodes["n_rows"] = 0
        nodes["n_rows"][: len(known)] = known
        assert request.tables is not None
        self._forest.nodes, self._forest.tables = nodes, request.tables.copy()
        return len(nodes)
