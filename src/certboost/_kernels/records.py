"""The records and constants that the training kernels share.

Histograms hold whole numbers of units, not floats. Integer sums are exact, so a histogram can be
corrected for thousands of rounds without drifting, a bin can be found by subtraction, and no sum
depends on the order of its terms, and so on the number of threads.

A histogram has a plane for each class's weight, then one for the curvature if the rule has its own,
then one for the row count if leaves have a least size. A plane has a slot for each bin of each
feature. A feature's last slot is for its missing values.
"""

from typing import Any, TypeAlias

import numpy as np

from certboost._kernels.compile import inline

Records: TypeAlias = Any

# Split criteria.
ERROR, GINI, ROOT_PRODUCT, NEWTON = range(4)
# How a leaf's response becomes its value.
SIGN, ARCTANH, IDENTITY, HALF = range(4)
# Scores closer than this share of the best one are tied.
TIE = 1e-12

# A class's units are chosen so that its rows sum to FRESH_TOTAL, and chosen again before the sum
# loses digits or overflows.
LEAST_TOTAL, FRESH_TOTAL, MOST_TOTAL = 2.0**52, 2.0**57, 2.0**62
# No weight falls below this, so none vanishes or becomes a slow subnormal number.
LEAST_WEIGHT = 1e-200

# In a column's sorted rows, marks a row after which the column can be cut inside a bin.
CUT_FOLLOWS = np.uint32(1 << 31)
ROW_BITS = np.uint32((1 << 31) - 1)

FEATURE = np.dtype(
    [
        ("start", np.int64),  # its first slot
        ("size", np.int64),  # its number of slots
        ("categorical", np.bool_),
        ("has_inner_cuts", np.bool_),
        ("direction", np.int8),  # of its monotone constraint
    ],
    align=True,
)

NODE = np.dtype(
    [
        ("response", np.float64),  # (positive less negative weight) / curvature, within low, high
        ("low", np.float64),
        ("high", np.float64),
        ("value", np.float64),  # what it adds as a leaf, before the round's step
        ("weight", np.float64),
        ("wrong", np.float64),  # the weight of the classes that it does not vote for
        ("least_weight", np.float64),  # of each leaf below it
        ("gain", np.float64),
        ("n_rows", np.int64),
        ("entry", np.int64),  # of a cut inside a bin: the last sorted row to go left. Else -1.
        ("table", np.int64),  # of a split on levels: where its slots' sides are stored. Else -1.
        ("left", np.int64),  # the right child is the next node
        ("feature", np.int32),  # of the best split, or -1
        ("bin", np.int32),  # the last bin with rows that go left
        ("vote", np.int32),
        ("depth", np.int32),
        ("missing_left", np.bool_),
        ("open", np.bool_),  # whether a split is worth looking for
        ("divided", np.bool_),  # whether the best split was taken
    ],
    align=True,
)


@inline
def units(weight: float) -> int:
    """A weight as it stands in a histogram. No row is left out, however light."""
    return max(int(min(weight + 0.5, MOST_TOTAL)), 1)
