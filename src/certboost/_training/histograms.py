"""The histograms of the tree that is growing, each built and searched by the same threads."""

import numpy as np

from certboost._base import threads as _threads
from certboost._base.arrays import Ints
from certboost._base.threads import Threads, even_ranges
from certboost._kernels import rows as kernels
from certboost._kernels.search import CHOOSE, RANK, REFINE
from certboost._training.forest import Forest
from certboost._training.searcher import Planes, Searcher
from certboost._training.table import Table
from certboost._training.weighting import Weighting

# Nodes are divided in batches whose histograms fit the cache, deepest first.
_BATCH_BYTES = 2**22
_PART_BYTES = 2**19
_NO_JOBS, _NO_DIFFERENCES = np.zeros((0, 5), np.int64), np.zeros((0, 3), np.int64)


class Histograms:
    """`pool[0]` is the root's, carried from round to round. `index` lists each node's rows."""

    def __init__(
        self,
        table: Table,
        planes: Planes,
        weighting: Weighting,
        searcher: Searcher,
        threads: Threads,
    ) -> None:
        self._layout, self._exact = table.layout, table.exact
        self._planes, self._weighting = planes, weighting
        self._searcher, self._threads = searcher, threads
        self._allocate(np.zeros((1, planes.count, table.bins.slot_starts[-1]), np.int64))
        self.batch_size = max(_BATCH_BYTES // self.pool.nbytes, 1)
        # Each part of a wide histogram is searched while its additions are still in the cache.
        n_parts = threads.count * (1 + self.pool.nbytes // (_PART_BYTES * threads.count))
        self._parts = even_ranges(len(self._layout.blocks) - 1, n_parts if searcher.in_parts else 1)
        self.index = np.empty(table.n_rows, np.uint32)
        self.amounts = np.empty(weighting.weights.shape, np.int64)
        self._each_plane = np.arange(planes.count)[:, None]
        self._root_task = np.zeros((1, 2), np.int64)
        self._corrections: Ints | None = None
        self._place: dict[int, int] = {}
        self._free: list[int] = []
        self._searched: list[int] = []

    def _allocate(self, pool: Ints) -> None:
        self.pool, self._flat = pool, pool.reshape(-1, pool.shape[2])

    def reset_index(self) -> None:
        self.index[:] = np.arange(len(self.index), dtype=np.uint32)

    def correct(self, jobs: Ints) -> None:
        """The root's histogram is out of date, and these jobs on `index` and `amounts` mend it."""
        self._corrections = jobs

    def discard(self) -> None:
        self._corrections = None

    def open(self, forest: Forest) -> None:
        jobs, n_rows = self._corrections, len(self.index) // 8
        if jobs is None:
            self.reset_index()
            jobs, n_rows = self._plan([(0, 0, len(self.index))]), len(self.index)
        self._place, self._searched = {forest.root: 0}, []
        self._free = [*range(len(self.pool) - 1, 0, -1)]
        self._root_task[0, 0] = forest.root
        self._run(forest, jobs, _NO_DIFFERENCES, self._root_task, n_rows, self._searcher.criterion)

    def divide(self, forest: Forest, parents: list[int], begin: dict[int, int]) -> list[int]:
        """Build the smaller children's histograms, subtract for the larger, and search the open."""
        field, place, n_planes = forest.field, self._place, self._planes.count
        self._free += [place[node] for node in self._searched if field.feature[node] < 0]
        ranges, differences, n_rows, self._searched = [], [], 0, []
        for parent in parents:
            whole, left = place[parent], field.left[parent]
            if not field.open[left] and not field.open[left + 1]:
                self._free += [whole] if whole else []
                continue
            flipped = field.n_rows[left + 1] < field.n_rows[left]
            small, large = left + flipped, left + 1 - flipped
            place[small], place[large] = self._take(), whole or self._take()
            ranges.append(
                (place[small] * n_planes, begin[small], begin[small] + field.n_rows[small])
            )
            differences.append((place[large] * n_planes, whole * n_planes, place[small] * n_planes))
            n_rows += field.n_rows[small]
            self._searched += left, left + 1
        if not ranges:
            return []
        searched = [node for node in self._searched if field.open[node]]
        by_plane = (np.array(differences)[:, None] + self._each_plane).reshape(-1, 3)
        self._run(
            forest,
            self._plan(ranges),
            by_plane,
            self._tasks(searched),
            n_rows,
            self._searcher.criterion,
        )
        return searched

    def search_again(self, forest: Forest, nodes: list[int], criterion: int) -> None:
        self._run(forest, _NO_JOBS, _NO_DIFFERENCES, self._tasks(nodes), 0, criterion)

    def _tasks(self, nodes: list[int]) -> Ints:
        return np.array([(node, self._place[node]) for node in nodes])

    def _take(self) -> int:
        if not self._free:
            old = self.pool
            self._allocate(np.empty((len(old) + len(old) // 2 + 2, *old.shape[1:]), np.int64))
            self.pool[: len(old)] = old
            self._free = list(range(len(self.pool) - 1, len(old) - 1, -1))
        return self._free.pop()

    def _plan(self, ranges: list[tuple[int, int, int]]) -> Ints:
        planes, weighting = self._planes, self._weighting
        jobs = np.empty((len(ranges) * (planes.count + 1), 5), np.int64)
        rows = self.index, weighting.weights, weighting.row_planes
        shape = planes.n_classes, planes.count
        return jobs[: kernels.plan_additions(np.array(ranges), *rows, *shape, self.amounts, jobs)]

    def _run(
        self,
        forest: Forest,
        jobs: Ints,
        differences: Ints,
        tasks: Ints,
        n_rows: int,
        criterion: int,
    ) -> None:
        layout, search, weighting = self._layout, self._searcher.run, self._weighting
        self._searcher.prepare(forest, len(tasks))
        adding = self.index, self.amounts, self._flat, jobs, differences
        searching = forest, self.pool, weighting.scales, weighting.mass, tasks, criterion
        work = n_rows * layout.cells_per_row + 2 * len(tasks) * self._flat.shape[1]
        if len(self._parts) == 1 or work < _threads.WORTH_SHARING:
            layout.add(0, len(layout.blocks) - 1, *adding)
            search(*searching)
            return

        def rank(part: tuple[int, int]) -> None:
            layout.add(*part, *adding)
            search(*searching, RANK, layout.blocks[part[0]], layout.blocks[part[1]])

        def refine(part: tuple[int, int]) -> None:
            search(*searching, REFINE, layout.blocks[part[0]], layout.blocks[part[1]])

        self._threads.map(rank, self._parts)
        if self._exact and self._threads.shares(len(self.index) * layout.cells_per_row / 20):
            self._threads.map(refine, even_ranges(len(layout.blocks) - 1, self._threads.count))
            search(*searching, CHOOSE)
        else:
            search(*searching, REFINE | CHOOSE)
