"""Names for the array types that cross module borders."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

# Encoded rows: a C-ordered float64 array or a SciPy CSR array. A category is its level's index,
# a missing value or unseen level is NaN, and nothing is infinite.
Matrix: TypeAlias = Any
