"""Sort, cut and bin columns.

Column `c` is the entries from `starts[c]` up to `starts[c + 1]`, each a value and its row. Every
row without an entry has the column's `usual` value.
"""

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints
from certboost._kernels.compile import inline, lean_kernel
from certboost._kernels.machine import prefetch
from certboost._kernels.records import CUT_FOLLOWS, ROW_BITS


@lean_kernel
def read_entries(
    X: Floats, source: Ints, first: int, usual: Floats, values: Floats, rows: Ints, starts: Ints
) -> None:
    """Read `len(usual)` columns of `X[source]`, which has room for every cell in `values`."""
    n = len(source)
    for column in range(len(usual)):
        starts[column + 1] = column * n
    for low in range(0, n, 128):
        block = source[low : low + 128]
        for row in source[low + 128 : low + 256]:
            for column in range(first, first + len(usual) + 7, 8):
                prefetch(X, row * X.shape[1] + min(column, first + len(usual) - 1))
        for column in range(len(usual)):
            end, skipped, at = (
                np.uint64(starts[column + 1]),
                usual[column],
                np.uint64(first + column),
            )
            for offset in range(len(block)):
                value = X[block[offset], at]
                values[end], rows[end] = value, low + offset
                end += np.uint64(value != skipped)
            starts[column + 1] = end
    for column in range(len(usual)):
        gap = column * n - starts[column]
        starts[column + 1] -= gap
        if gap:
            for entry in range(starts[column], starts[column + 1]):
                values[entry], rows[entry] = values[entry + gap], rows[entry + gap]


@lean_kernel
def pack_keys(bits: Ints, starts: Ints, index_mask: int, keys: Ints) -> None:
    """Keys that sort as the floats do, but for their last bits, which hold the entry's position.

    Sorting such keys is about three times as fast as an argsort of the floats.
    """
    magnitude, infinity = (1 << 63) - 1, 0x7FF << 52
    for column in range(len(starts) - 1):
        floats, packed = bits[starts[column] : starts[column + 1]], keys[starts[column] :]
        for entry in range(len(floats)):
            key = floats[entry] ^ ((floats[entry] >> 63) & magnitude)
            key = magnitude if floats[entry] & magnitude > infinity else key
            packed[entry] = key & ~index_mask | entry


@lean_kernel
def unpack_keys(
    keys: Ints,
    starts: Ints,
    index_mask: int,
    unsorted: tuple[Floats, Ints],
    values: Floats,
    rows: Ints,
    failed: Bools,
) -> None:
    """Order the entries by their keys, and finish the sort by insertion where that is quick."""
    for column in range(len(starts) - 1):
        low, high = starts[column], starts[column + 1]
        for entry in range(np.uint64(low), np.uint64(high)):
            source = np.uint64(low + (keys[entry] & index_mask))
            values[entry], rows[entry] = unsorted[0][source], unsorted[1][source]
        failed[column] = not _insertion_sort(values[low:high], rows[low:high])


@inline
def _insertion_sort(values: Floats, rows: Ints) -> bool:
    moves_left = 4 * len(values) + 1024
    for entry in range(1, len(values)):
        value, row, at = values[entry], rows[entry], entry
        if values[entry - 1] <= value or np.isnan(value):
            continue
        while at > 0 and not values[at - 1] <= value:
            values[at], rows[at] = values[at - 1], rows[at - 1]
            at -= 1
        values[at], rows[at] = value, row
        moves_left -= entry - at
        if moves_left < 0:
            return False
    return True


@lean_kernel
def find_cuts(
    values: Floats,
    starts: Ints,
    usual: Floats,
    n_levels: Ints,
    n_rows: int,
    max_bins: int,
    bin_size: int,
    below: Floats,
    above: Floats,
    cut_starts: Ints,
) -> None:
    """Write the values on both sides of each cut of the sorted numeric columns.

    With a `bin_size`, bins hold about that many rows, and the usual value is alone in its bin.
    Without, each value has its own bin if `max_bins` allows, or else bins are about equally full.
    """
    n_cuts = 0
    for column in range(len(usual)):
        entries = values[starts[column] : starts[column + 1]]
        has_usual = len(entries) < n_rows
        end = 0 if n_levels[column] else len(entries)
        while end and np.isnan(entries[end - 1]):
            end -= 1
        # The commonest value's rows are not shared out, whether or not they are entries.
        n_distinct, commonest, run = has_usual + (end > 0), max(n_rows - len(entries), 1), 1
        for entry in range(1, 0 if bin_size else end):
            is_new = entries[entry] != entries[entry - 1]
            n_distinct, run = n_distinct + is_new, run * (not is_new) + 1
            commonest = max(commonest, run)
        rows_left = end + n_rows - len(entries) - commonest
        bins_left = max_bins - 2 * (bin_size > 0)
        at, filled, previous, target = 0, 0, np.nan, 1.0
        while end and (at < end or has_usual):
            is_usual = has_usual and (at == end or usual[column] < entries[at])
            value, count = usual[column], n_rows - len(entries)
            if is_usual:
                has_usual = False
            else:
                value, count = entries[at], 1
                while at + count < end and entries[at + count] == value:
                    count += 1
            apart = bin_size > 0 and (is_usual or previous == usual[column])
            if filled and (apart or (bins_left > 1 and max(filled, count) >= target)):
                below[n_cuts], above[n_cuts] = previous, value
                n_cuts, bins_left, filled = n_cuts + 1, bins_left - (not apart), 0
            if not filled:
                target = bin_size or (1 if n_distinct <= bins_left else rows_left / bins_left)
            filled, previous, n_distinct = filled + count, value, n_distinct - 1
            at += 0 if is_usual else count
            rows_left, commonest = (
                (rows_left, 0) if count == commonest else (rows_left - count, commonest)
            )
        cut_starts[column + 1] = n_cuts


@lean_kernel
def find_bins(
    values: Floats,
    starts: Ints,
    is_sorted: bool,
    cuts: Floats,
    cut_starts: Ints,
    n_levels: Ints,
    guide: Ints,
    codes: Ints,
) -> None:
    """Each entry's slot within its feature: its level, or the number of cuts below it."""
    for column in range(len(n_levels)):
        own_cuts = cuts[cut_starts[column] : cut_starts[column + 1]]
        entries, own_codes = values[starts[column] : starts[column + 1]], codes[starts[column] :]
        missing = n_levels[column] or len(own_cuts) + 1
        if n_levels[column]:
            for entry in range(len(entries)):
                own_codes[entry] = int(entries[entry]) if entries[entry] >= 0 else 0
        elif is_sorted:
            code = 0
            for entry in range(len(entries)):
                while code < len(own_cuts) and own_cuts[code] < entries[entry]:
                    code += 1
                own_codes[entry] = code
        else:
            _look_up(own_cuts, entries, guide[: len(entries) // 8 + 2], own_codes)
        for entry in range(len(entries)):
            own_codes[entry] = missing if np.isnan(entries[entry]) else own_codes[entry]


@inline
def _look_up(cuts: Floats, values: Floats, guide: Ints, codes: Ints) -> None:
    """Count the cuts before each cell of an even grid, and then search only within a value's cell.

    A larger number never falls into a lower cell, so rounding cannot give a wrong bin.
    """
    last, origin, scale = len(guide) - 2.0, 0.0, 0.0
    if len(cuts) > 1:
        origin, scale = cuts[0], last / (cuts[-1] - cuts[0])
    n_below = 0
    for cell in range(len(guide)):
        while n_below < len(cuts) and _cell(cuts[n_below], origin, scale, last) < cell:
            n_below += 1
        guide[cell] = n_below
    for entry in range(len(values)):
        at = np.uint64(_cell(values[entry], origin, scale, last))
        low, high = guide[at], guide[at + np.uint64(1)]
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if cuts[middle] < values[entry] else (low, middle)
        codes[entry] = low


@inline
def _cell(value: float, origin: float, scale: float, last: float) -> int:
    return int(min(last, max(0.0, (value - origin) * scale)))


@lean_kernel
def mark_inner_cuts(
    values: Floats, starts: Ints, codes: Ints, slot_starts: Ints, rows: Ints, spans: Ints
) -> None:
    """Flag the cuts inside bins, and record the sorted entries of each bin that has one."""
    for column in range(len(starts) - 1):
        first, has_cut = starts[column], False
        for entry in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
            following = entry + np.uint64(1)
            if following < starts[column + 1] and codes[following] == codes[entry]:
                differs = values[entry] < values[following]
                rows[entry] |= CUT_FOLLOWS * np.uint32(differs)
                has_cut |= differs
                continue
            if has_cut:
                slot = slot_starts[column] + codes[entry]
                spans[slot, 0], spans[slot, 1] = first, following
            first, has_cut = np.int64(following), False


@lean_kernel
def expand_columns(
    rows: Ints, codes: Ints, starts: Ints, usual_codes: Ints, wanted: Ints, columns: Ints
) -> None:
    """Write the code of every row for each `wanted` column."""
    for position in range(len(wanted)):
        column, dense = wanted[position], columns[position]
        usual = usual_codes[column]
        for row in range(len(dense)):
            dense[row] = usual
        for entry in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
            dense[rows[entry] & ROW_BITS] = codes[entry]
