"""The driver's side of training: rows that lie elsewhere, as the training loop sees them."""

from collections.abc import Callable
from math import log
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._kernels.records import FRESH_TOTAL, LEAST_WEIGHT, Records
from certboost._training.bins import Bins
from certboost._training.forest import Forest
from certboost._training.searcher import Planes, Searcher
from certboost._training.settings import Settings
from certboost.dask._shards import Reply, Request

# A round trip costs far more than a miss in the cache, so batches are larger than one machine's.
_BATCH_BYTES = 2**23


class ClusterRows:
    """`ask` sends a request to every shard, and returns the sum of their replies.

    A stump takes one round trip, and a tree one for each level: a division whose children are not
    searched waits for the next request, and adding a tree also opens the next.
    """

    def __init__(
        self,
        ask: Callable[[Request], Reply],
        bins: Bins,
        settings: Settings,
        n_classes: int,
        n_rows: int,
        n_counted: float,
    ) -> None:
        self.bins, self.n_rows, self.n_classes, self.n_counted = bins, n_rows, n_classes, n_counted
        n_bytes = 8 * Planes(settings, n_classes).count * int(bins.slot_starts[-1])
        self.batch_size = max(_BATCH_BYTES // n_bytes, 1)
        self._ask, self._searcher = ask, Searcher(bins, settings, n_classes, n_counted)
        self._divisions: list[list[int]] = []
        self._first_table = 0
        self._opened = ask(Request("open"))

    def open(self, forest: Forest, output: int) -> None:
        self._divisions, self._first_table = [], int(forest.used[1])
        self._search(forest, [forest.root], self._opened)

    def divide(self, forest: Forest, parents: list[int]) -> list[int]:
        self._divisions.append([parent - forest.root for parent in parents])
        lefts = forest.nodes["left"][parents].tolist()
        children = [child for left in lefts for child in (left, left + 1)]
        searched = [child for child in children if forest.nodes[child]["open"]]
        if searched:
            self._search(forest, searched, self._send(forest, "wait", []))
        return searched

    def search_again(self, forest: Forest, nodes: list[int], criterion: int) -> None:
        tasks = np.array([(node, self._places[node]) for node in nodes])
        self._searcher.prepare(forest, len(nodes))
        self._searcher.run(forest, *self._histograms, self._opened.mass, tasks, criterion)

    def error(self, forest: Forest, leaves: list[int]) -> float:
        reply = self._send(forest, "error", leaves)
        return reply.wrong / reply.mass

    def add(self, forest: Forest, leaves: list[int], step: float, output: int) -> None:
        self._opened = self._send(forest, "add", leaves, step=step, output=output)

    def log_loss(self) -> float:
        return self._opened.log_loss - log(self.n_rows)

    def least_score(self) -> float:
        return self._opened.least_score

    def thresholds(self, splits: Records) -> Floats:
        return self.bins.upper_edges(splits["feature"], splits["bin"])

    def _send(self, forest: Forest, then: Any, leaves: list[int], **rest: Any) -> Reply:
        tree = slice(forest.root, forest.used[0])
        nodes, tables = forest.nodes[tree].copy(), forest.tables[self._first_table : forest.used[1]]
        nodes["left"] -= forest.root
        nodes["table"][nodes["table"] >= 0] -= self._first_table
        divisions, self._divisions = self._divisions, []
        leaves = [leaf - forest.root for leaf in leaves]
        reply = self._ask(Request(then, nodes, tables, divisions, leaves, **rest))
        forest.nodes["n_rows"][tree] = reply.counts
        return reply

    def _search(self, forest: Forest, nodes: list[int], reply: Reply) -> None:
        self._places = {node: place for place, node in enumerate(nodes)}
        self._histograms = _in_units(reply.sums, reply.n_weighted, int(self.bins.sizes[0]))
        self.search_again(forest, nodes, self._searcher.criterion)


def _in_units(sums: Floats, n_weighted: int, first_feature: int) -> tuple[Ints, Floats]:
    """Whole numbers and each plane's scale. Only a slot with no rows is 0."""
    totals = sums[:, :, :first_feature].sum(axis=2).max(axis=0)
    scales = np.maximum(totals, LEAST_WEIGHT) / FRESH_TOTAL
    scales[n_weighted:] = 1.0
    return np.maximum(np.rint(sums / scales[:, None]), sums > 0).astype(np.int64), scales
