"""The compiled core, built from cpp/. Arguments that do not fit together raise ValueError."""

from enum import Enum
from typing import Any, overload

from numpy.typing import NDArray

from certboost._base.arrays import Floats, Ints

class InstructionSet(Enum):
    portable = 0
    avx2 = 1
    avx512 = 2

def best_instruction_set() -> InstructionSet: ...
def use_instruction_set(instructions: InstructionSet, /) -> None:
    """For tests. Every set gives the same bits, and the best is in use from the start."""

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

# Training
