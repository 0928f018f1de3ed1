"""Add rows to histograms, a block of features at a time, so that each block stays in the cache.

`planes` has one row for each plane of each histogram. A job is a row of five numbers: the plane,
the range of `index` whose rows it adds, the row of `amounts` to add (or ONES), and whether to clear
the plane first. A difference is three planes: the first becomes the second less the third.
"""

import numpy as np

from certboost._base.arrays import Ints
from certboost._kernels.compile import inline, lean_kernel, subroutine
from certboost._kernels.machine import prefetch
from certboost._kernels.records import ROW_BITS

ONES = -1
WIDEST_BLOCK = 8
_AHEAD = 32
_MANY_BLOCKS = 32


@lean_kernel
def interleave(columns: Ints, blocks: Ints, first: int, last: int, codes: Ints) -> None:
    """Lay the columns out as `codes[block, row, feature within the block]`."""
    for block in range(first, last):
        own = columns[blocks[block] : blocks[block + 1]]
        for low in range(0, len(codes[block]), 512):
            target = codes[block, low : low + 512]
            for feature in range(len(own)):
                source = own[feature, low : low + 512]
                for row in range(len(source)):
                    target[row, feature] = source[row]


@lean_kernel
def list_by_row(
    rows: Ints,
    codes: Ints,
    starts: Ints,
    slot_starts: Ints,
    blocks: Ints,
    row_starts: Ints,
    slots: Ints,
) -> None:
    """Regroup each block's entries by row, as slots counted from the block's first."""
    for block in range(len(blocks) - 1):
        first, last, ends = blocks[block], blocks[block + 1], row_starts[block, 1:]
        for entry in range(starts[first], starts[last]):
            ends[rows[entry] & ROW_BITS] += 1
        row_starts[block, 0] = position = starts[first]
        for row in range(len(ends)):
            ends[row], position = position, position + ends[row]
        for feature in range(first, last):
            offset = slot_starts[feature] - slot_starts[first]
            for entry in range(starts[feature], starts[feature + 1]):
                row = rows[entry] & ROW_BITS
                slots[ends[row]] = offset + codes[entry]
                ends[row] += 1


@lean_kernel
def add_dense(
    codes: Ints,
    blocks: Ints,
    slot_starts: Ints,
    first: int,
    last: int,
    index: Ints,
    amounts: Ints,
    planes: Ints,
    jobs: Ints,
    differences: Ints,
) -> int:
    """The result only keeps the compiler from dropping the reads that warm the cache."""
    warmed = 0
    for block in range(first, last):
        bounds, own = slot_starts[blocks[block] : blocks[block + 1] + 1], codes[block]
        low, high = bounds[0], bounds[-1]
        for job in range(len(jobs)):
            plane, begin, end = planes[jobs[job, 0]], jobs[job, 1], jobs[job, 2]
            if jobs[job, 4]:
                _clear(plane[low:high])
            elif len(codes) > _MANY_BLOCKS:
                # The plane has left the cache. Reading it in order is faster than prefetching it.
                warmed += _sum(plane, low, high)
            added, ones = amounts[jobs[job, 3], begin:], jobs[job, 3] == ONES
            _add_rows(own, bounds, index[begin:end], added, ones, plane)
        _subtract(planes, differences, low, high)
    return warmed


@subroutine
def _add_rows(codes: Ints, bounds: Ints, rows: Ints, added: Ints, ones: bool, plane: Ints) -> None:
    """The innermost loop has a fixed length, so that it unrolls with its offsets in registers."""
    width, last = codes.shape[1], len(bounds) - 2
    low = bounds[0], bounds[min(1, last)], bounds[min(2, last)], bounds[min(3, last)]
    high = bounds[min(4, last)], bounds[min(5, last)], bounds[min(6, last)], bounds[last]
    offsets = low + high
    for position in range(len(rows)):
        prefetch(codes, rows[np.uint64(min(position + _AHEAD, len(rows) - 1))] * width)
        row, amount = codes[rows[position]], 1 if ones else added[position]
        for feature in range(WIDEST_BLOCK):
            plane[offsets[feature] + row[feature]] += amount
            if feature == last:
                break


@lean_kernel
def add_listed(
    slots: Ints,
    row_starts: Ints,
    blocks: Ints,
    usual_slots: Ints,
    slot_starts: Ints,
    first: int,
    last: int,
    index: Ints,
    amounts: Ints,
    planes: Ints,
    jobs: Ints,
    differences: Ints,
) -> None:
    """Add each row's listed slots, and give what is left of the total to the usual ones."""
    for block in range(first, last):
        bounds, starts = slot_starts[blocks[block] : blocks[block + 1] + 1], row_starts[block]
        low, high, usual = bounds[0], bounds[-1], usual_slots[blocks[block] :]
        for job in range(len(jobs)):
            plane, rows, source = (
                planes[jobs[job, 0]],
                index[jobs[job, 1] : jobs[job, 2]],
                jobs[job, 3],
            )
            added, own = amounts[source, jobs[job, 1] :], plane[low:high]
            if jobs[job, 4]:
                _clear(own)
            elif not len(rows):
                continue
            total = _sum(plane, low, bounds[1])
            for position in range(len(rows)):
                row, amount = rows[position], 1 if source == ONES else added[position]
                total += amount
                for entry in range(np.uint64(starts[row]), np.uint64(starts[row + np.uint32(1)])):
                    own[slots[entry]] += amount
            for feature in range(len(bounds) - 1):
                plane[usual[feature]] += total - _sum(plane, bounds[feature], bounds[feature + 1])
        _subtract(planes, differences, low, high)


@inline
def _clear(values: Ints) -> None:
    for slot in range(len(values)):
        values[slot] = 0


@inline
def _sum(values: Ints, low: int, high: int) -> int:
    total = 0
    for slot in range(np.uint64(low), np.uint64(high)):
        total += values[slot]
    return total


@inline
def _subtract(planes: Ints, differences: Ints, low: int, high: int) -> None:
    for row in range(len(differences)):
        target, part = planes[differences[row, 0], low:high], planes[differences[row, 2], low:high]
        if differences[row, 0] != differences[row, 1]:
            whole = planes[differences[row, 1], low:high]
            for slot in range(len(target)):
                target[slot] = whole[slot]
        for slot in range(len(target)):
            target[slot] -= part[slot]
