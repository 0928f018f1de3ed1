"""Trees while they grow, and their conversion into an `Ensemble`."""

from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._kernels import records
from certboost._model.ensemble import Ensemble
from certboost._training.bins import Bins


class Forest:
    """The nodes of consecutive trees. A searched node has children even if it stays a leaf.

    `tables` holds, for each split on levels, the side of each of its feature's slots. `used` counts
    the nodes and the table entries in use.
    """

    def __init__(self, bins: Bins) -> None:
        self._bins = bins
        self._table_size = int(bins.n_levels.max()) + 1
        self.nodes = np.zeros(256, records.NODE)
        self.tables: Ints = np.zeros(256, np.uint8)
        self.used: Ints = np.zeros(2, np.int64)
        self.root = 0
        self._room = 0
        self._trees: list[tuple[int, int, float, int]] = []

    @property
    def nodes(self) -> records.Records:
        return self._nodes

    @nodes.setter
    def nodes(self, nodes: records.Records) -> None:
        """`field` has a view of each field, which reads one node much faster than NumPy."""
        self._nodes = nodes
        self.field = SimpleNamespace(**{name: nodes[name].data for name in nodes.dtype.names})

    def new_root(self, n_rows: int) -> int:
        self.reserve(2)
        self.root = root = self.used.item(0)
        self.used[0] = root + 1
        self.field.n_rows[root] = n_rows
        return root

    def reserve(self, n_splits: int) -> None:
        """Make room for this many more splits."""
        self._room -= n_splits
        if self._room < 0:
            self._room = 64 + n_splits + min(len(self._nodes) // 16, 2**20 // self._table_size)
            self.nodes = _with_length(self.nodes, self.used[0] + 4 * self._room)
            self.tables = _with_length(
                self.tables, self.used[1] + 2 * self._room * self._table_size
            )

    def keep(self, step: float, output: int) -> None:
        """Keep the newest tree, with its leaves multiplied by `step`."""
        self._trees.append((self.root, self.used.item(0), step, output))

    def drop_last(self, n_trees: int) -> None:
        del self._trees[len(self._trees) - n_trees :]

    def harvest(
        self, n_classes: int, trees_per_round: int, thresholds: Callable[[records.Records], Floats]
    ) -> Ensemble:
        """The trees that were kept."""
        roots, ends, steps, outputs = np.array(self._trees).reshape(-1, 4).T
        roots = roots.astype(np.int64)
        everything = self.nodes[: int(ends.max(initial=0))]
        is_kept = np.zeros(len(everything), np.bool_)
        lefts = everything["left"][everything["divided"]]
        is_kept[roots] = is_kept[lefts] = is_kept[lefts + 1] = True
        number = np.cumsum(is_kept) - 1
        nodes = everything[is_kept]
        tree_start = np.append(number[roots], len(nodes))
        tree = np.repeat(np.arange(len(roots)), np.diff(tree_start))
        divided = nodes["divided"]
        numeric, threshold = divided & (nodes["table"] < 0), np.zeros(len(nodes))
        threshold[numeric] = thresholds(nodes[numeric])
        level_counts, levels = self._listed_levels(nodes, divided & ~numeric)
        votes_for_a_class = n_classes > 2 and trees_per_round == 1
        return Ensemble(
            n_outputs=n_classes if n_classes > 2 else 1,
            trees_per_round=trees_per_round,
            tree_start=tree_start,
            feature=np.where(divided, nodes["feature"], -1),
            threshold=threshold,
            missing_left=numeric & nodes["missing_left"],
            left=np.where(divided, number[nodes["left"] * divided], -1),
            level_start=np.append(0, np.cumsum(level_counts)),
            levels=levels,
            value=np.where(divided, 0.0, nodes["value"] * steps[tree]),
            output=nodes["vote"] * ~divided if votes_for_a_class else outputs[tree],
            cover=nodes["n_rows"] / nodes["n_rows"][tree_start[tree]],
            gain=nodes["gain"] * divided / nodes["weight"][tree_start[tree]],
        )

    def _listed_levels(self, nodes: records.Records, on_levels: np.ndarray) -> tuple[Ints, Ints]:
        sizes = self._bins.n_levels[nodes["feature"]] * on_levels
        owner = np.repeat(np.arange(len(nodes)), sizes)
        level = np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
        goes_left = self.tables[nodes["table"][owner] + level] == 0
        return np.bincount(owner[goes_left], minlength=len(nodes)), level[goes_left]


def _with_length(array: records.Records, length: int) -> records.Records:
    if len(array) >= length:
        return array
    longer = np.zeros(2 * length, array.dtype)
    longer.view(np.uint8)[: array.nbytes] = array.view(np.uint8)
    return longer
