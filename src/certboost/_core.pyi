"""The compiled core, built from cpp/. Arguments that do not fit together raise ValueError."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, TypeAlias, overload

from numpy.typing import NDArray

from certboost._base.arrays import Floats, Ints

class InstructionSet(Enum):
    portable = 0
    avx2 = 1
    avx512 = 2

def best_instruction_set() -> InstructionSet: ...
def use_instruction_set(instructions: InstructionSet, /) -> None:
    """For tests. Every set gives the same bits, and the best is in use from the start."""

# scikit-learn's trees, for the drop-in

class CartOptions:
    def __init__(
        self,
        by_entropy: bool,
        max_depth: int,
        max_leaves: int,
        min_rows_in_leaf: int,
        min_rows_to_split: int,
        min_weight_share: float,
        min_gain: float,
    ) -> None: ...

class CartTable:
    """Sorted float32 columns: an array of shape (n_columns, n_rows), or a CSC matrix's arrays.

    The rows must be in order of class.
    """

    @overload
    def __init__(
        self, columns: NDArray[Any], y: Ints, n_classes: int, n_threads: int, /
    ) -> None: ...
    @overload
    def __init__(
        self,
        data: NDArray[Any],
        indices: Ints,
        indptr: Ints,
        y: Ints,
        n_classes: int,
        n_threads: int,
        /,
    ) -> None: ...
    def grow(
        self, weights: Floats, options: CartOptions, n_threads: int, /
    ) -> tuple[Ints, Floats, Ints, Ints, Floats, Ints]:
        """The fields of `compat._trees.Nodes`, and then the leaf of each row."""

# Prediction. Each result is added to, or written over, zeros in the C-ordered array `out`.

class Rows:
    """A view of float64 or float32 rows in any memory order, or of a CSR matrix's arrays."""

    @overload
    def __init__(self, X: NDArray[Any], /) -> None: ...
    @overload
    def __init__(self, data: Floats, indices: Ints, indptr: Ints, n_columns: int, /) -> None: ...
    def add_hashes(self, out: Ints, keys: Ints) -> None:
        """`out` has a uint64 for each row, and `keys` one for each column."""

class Trees:
    """A checked copy of the trees in any stretch of an `Ensemble`'s `tree_start`."""

    def __init__(
        self,
        n_outputs: int,
        tree_start: Ints,
        feature: Ints,
        threshold: Floats,
        missing_left: Ints,
        left: Ints,
        level_start: Ints,
        levels: Ints,
        points: Floats,
        output: Ints,
        cover: Floats,
        /,
    ) -> None: ...
    @property
    def depth(self) -> int: ...
    def score(self, rows: Rows, out: Floats, vet: bool) -> bool:
        """Shape (n, n_outputs). With `vet`, it stops and returns False at an infinite cell."""

    def score_rounds(self, rows: Rows, out: Floats) -> None:
        """What each round adds, shape (n_rounds, n, n_outputs)."""

    def find_leaves(self, rows: Rows, out: Ints) -> None:
        """Shape (n, n_trees), int32."""

    def add_shapley(self, rows: Rows, out: Floats, points: Floats, weights: Floats) -> None:
        """Shape (n_used_features, n_outputs, n), by a quadrature rule on [0, 1]."""

class Scorer:
    """The trees, prepared for many rows."""

    def __init__(self, trees: Trees, /) -> None: ...
    def score(self, rows: Rows, out: Floats, vet: bool, n_threads: int) -> bool:
        """As `Trees.score`."""

# Training. Rows are numbered class by class. An empty array of weights or scores stands for none.

class Matrix:
    """A view of the rows `source` of a float64 array in any memory order, or of a CSC matrix."""

    @overload
    def __init__(self, X: Floats, source: Ints, /) -> None: ...
    @overload
    def __init__(self, data: Floats, indices: Ints, indptr: Ints, n_rows: int, /) -> None: ...

class Table:
    """Rows binned at `cuts`, or else at cuts from `sample` or from all rows.

    Without `max_bins` or `cuts`, splits are exact, and trees must be stumps.
    """

    def __init__(
        self,
        matrix: Matrix,
        n_levels: Ints,
        max_bins: int | None,
        cuts: Sequence[Floats] | None,
        sample: Matrix | None,
        n_threads: int,
    ) -> None: ...
    def cuts(self) -> list[Floats]: ...

class Algorithm(Enum):
    discrete = 0
    real = 1
    gentle = 2
    logit = 3
    arc_gv = 4

class Settings:
    def __init__(
        self,
        algorithm: Algorithm,
        by_gini: bool,
        learning_rate: float,
        largest_step: float,
        max_depth: int,
        max_leaves: int,
        min_rows: int,
        min_weight_share: float,
        smoothing: float,
        directions: Sequence[int],
        row_share: float,
        feature_share: float,
        draws_cuts: bool,
        seed: int,
    ) -> None: ...

class Stop(Enum):
    none = 0
    perfect = 1
    no_edge = 2
    no_margin = 3
    no_loss = 4

# What a driver asks of its shards. Only the core reads it: see cpp/training/messages.hpp.
_Request: TypeAlias = tuple[int, Ints, Floats, Ints, Ints, float]

class Booster:
    """Smoothing refers to `n_counted` rows. `total_weight` is that of the votes so far."""

    @staticmethod
    def local(
        table: Table,
        class_starts: Ints,
        weights: Floats,
        scores: Floats,
        settings: Settings,
        n_counted: float,
        total_weight: float,
        n_before: int,
        n_threads: int,
        /,
    ) -> Booster: ...
    @staticmethod
    def remote(
        ask: Callable[[_Request], Any],
        cuts: Sequence[Floats],
        n_levels: Ints,
        n_classes: int,
        n_rows: int,
        settings: Settings,
        n_counted: float,
        total_weight: float,
        /,
    ) -> Booster:
        """`ask` returns the sum of the shards' answers, as a `dask._shards.Reply`."""

    def advance(
        self, n_rounds: int, n_threads: int, report: Callable[[int], None], /
    ) -> tuple[dict[str, Any], list[float], list[float], Stop]:
        """The new rounds' `Ensemble` arrays, errors and log losses. `report` hears how many exist.

        After an exception, such as Ctrl-C's, the booster cannot go on.
        """

class Shard:
    def __init__(
        self,
        table: Table,
        class_starts: Ints,
        weights: Floats,
        scores: Floats,
        settings: Settings,
        /,
    ) -> None: ...
    def answer(
        self, *request: *_Request
    ) -> tuple[float, float, float, float, float, Ints, Floats, int]:
        """The fields of a `dask._shards.Reply`."""

def share_everything(everything: bool, /) -> None:
    """For tests. Threads then share the smallest jobs too, which changes no result."""
