"""A sum of trees on two classes, seen as a weighted vote of distinct trees whose leaves are ±1.

A tree whose leaves lie in [-a, a] is exactly such a vote: for u uniform on that range, let each
leaf say +1 if its value exceeds u. These voters have the tree's splits, and their mean is its value
over a. Values are whole numbers of some small unit, so that opposite voters cancel exactly.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from certboost._base.arrays import Floats, Ints

# Weights that add up to more than this, in lowest terms, are real numbers that were rounded.
_MOST_POINTS = 2**30

# The voter that a subtree is for each range of u, as pairs of the range's top and the voter's
# number. The constant +1 is number 1, and a voter's negation has the negative number.
_Voters = list[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root, and children come after their parent. A leaf's `left` is negative.

    Two `splits` are equal only if they ask the same question of every possible row.
    """

    left: Ints
    right: Ints
    splits: Sequence[Hashable]
    values: Ints

    @property
    def leaf_values(self) -> Ints:
        return self.values[self.left < 0]

    @property
    def reach(self) -> int:
        return int(np.abs(self.leaf_values).max())

    @property
    def depth(self) -> int:
        depth, parents = 0, np.array([0])
        while len(parents := parents[self.left[parents] >= 0]):
            depth, parents = depth + 1, np.append(self.left[parents], self.right[parents])
        return depth


@dataclass(frozen=True, eq=False)
class Vote:
    """`agreements` holds y times the sum of the `trees`, for each of some rows."""

    trees: Sequence[Tree]
    agreements: Ints
    n_errors: int

    def unmerged_margins(self) -> Floats:
        return self.agreements / float(sum(tree.reach for tree in self.trees) or 1)

    def merged(self) -> tuple[Floats, Floats]:
        """The margins and the weights, once repeats are merged and opposites cancelled.

        Voters are merged by their splits and leaves, never because they agree on the rows.
        """
        numbers: dict[Hashable, int] = {}
        ranges: Counter[int] = Counter()
        for tree in self.trees:
            bottom = -tree.reach
            for top, voter in _voters(tree, numbers):
                ranges[abs(voter)] += top - bottom if voter > 0 else bottom - top
                bottom = top
        weights = [abs(weight) for weight in ranges.values() if weight]
        total, step = sum(weights) or 1, math.gcd(*weights) or 1
        divisor = step if total // step <= _MOST_POINTS else total
        return 2 * self.agreements / float(total), np.array([w / divisor for w in weights])


def _voters(tree: Tree, numbers: dict[Hashable, int]) -> _Voters:
    """`numbers` holds the voters met so far, and gains the new ones."""
    reach, below = tree.reach, {}
    for node in reversed(range(len(tree.left))):
        if tree.left[node] < 0:
            value = int(tree.values[node])
            below[node] = [(value, 1)] * (value > -reach) + [(reach, -1)] * (value < reach)
        else:
            sides = below.pop(tree.left[node]), below.pop(tree.right[node])
            below[node] = _joined(tree.splits[node], *sides, numbers)
    return below[0]


def _joined(
    split: Hashable, left: _Voters, right: _Voters, numbers: dict[Hashable, int]
) -> _Voters:
    joined, i, j = [], 0, 0
    while i < len(left):
        (left_top, a), (right_top, b) = left[i], right[j]
        top, sign = min(left_top, right_top), 1 if a > 0 else -1
        # A split with the same voter on both sides changes nothing.
        voter = (
            a if a == b else sign * numbers.setdefault((split, abs(a), sign * b), len(numbers) + 2)
        )
        joined.append((top, voter))
        i, j = i + (left_top == top), j + (right_top == top)
    return joined
