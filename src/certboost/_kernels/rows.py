"""Send rows down splits, and keep their weights. Rows are numbered class by class."""

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._kernels.compile import inline, lean_kernel
from certboost._kernels.histograms import ONES
from certboost._kernels.machine import trailing_zeros
from certboost._kernels.records import (
    LEAST_TOTAL,
    LEAST_WEIGHT,
    MOST_TOTAL,
    ROW_BITS,
    Records,
    units,
)

_LOW_BITS, _GATHER_BITS = np.uint64(0x0101010101010101), np.uint64(0x0102040810204080)


@lean_kernel
def mark_sides(
    codes: Ints,
    nodes: Records,
    at: int,
    tables: Ints,
    features: Records,
    spans: Ints,
    order: Ints,
    sides: Ints,
) -> None:
    """Set `sides` to 1 for each row that node `at` sends to the right, and count its children."""
    node, n_right = nodes[at], np.uint32(0)
    feature = features[node.feature]
    if feature.categorical:
        table = tables[node.table :]
        for row in range(len(codes)):
            sides[row] = table[codes[row]]
    else:
        last = np.uint16(node.bin)
        excepted = np.uint16(feature.size - 1 if node.missing_left else 0)
        for row in range(len(codes)):
            sides[row] = (codes[row] > last) & (codes[row] != excepted)
    if node.entry >= 0:
        for entry in range(node.entry + 1, spans[feature.start + node.bin, 1]):
            sides[order[entry] & ROW_BITS] = 1
    for row in range(len(codes)):
        n_right = np.uint32(n_right + sides[row])
    nodes[node.left].n_rows, nodes[node.left + 1].n_rows = len(codes) - n_right, n_right


@lean_kernel
def partition(
    columns: Ints,
    plan: Ints,
    nodes: Records,
    tables: Ints,
    features: Records,
    index: Ints,
    spare: Ints,
) -> None:
    """Put each node's left rows before its right ones, keeping their order.

    A row of `plan` holds a node, its row of `columns`, and where its rows begin in `index`.
    """
    for task in range(len(plan)):
        node, codes, begin = nodes[plan[task, 0]], columns[plan[task, 1]], plan[task, 2]
        rows, right = index[begin : begin + node.n_rows], spare[begin:]
        categorical, table = node.table >= 0, tables[max(node.table, 0) :]
        last, excepted = node.bin, features[node.feature].size - 1 if node.missing_left else 0
        n_right = np.uint64(0)
        for position in range(len(rows)):
            row = rows[position]
            code = codes[row]
            rows[np.uint64(position) - n_right] = right[n_right] = row
            n_right += np.uint64(table[code] if categorical else (code > last) & (code != excepted))
        n_left = len(rows) - np.int64(n_right)
        moved = rows[n_left:]
        for position in range(len(moved)):
            moved[position] = right[position]
        nodes[node.left].n_rows, nodes[node.left + 1].n_rows = n_left, n_right


@lean_kernel
def plan_additions(
    ranges: Ints,
    index: Ints,
    weights: Floats,
    row_planes: Ints,
    n_classes: int,
    n_planes: int,
    amounts: Ints,
    jobs: Ints,
) -> int:
    """Write the jobs and amounts that build histograms afresh, and return the number of jobs.

    A row of `ranges` holds a histogram's first plane, and the range of `index` that it sums.
    """
    n_jobs = 0
    for task in range(len(ranges)):
        base, begin, end = ranges[task, 0], ranges[task, 1], ranges[task, 2]
        rows = index[begin:end]
        for source in range(len(weights)):
            own, added = weights[source], amounts[source, begin:end]
            for position in range(len(rows)):
                added[position] = units(own[rows[position]])
        cleared = n_jobs
        for plane in range(n_planes):
            source = plane - n_classes + 1 if plane - n_classes + 1 < len(weights) else ONES
            _write_job(
                jobs, n_jobs, base + plane, begin, end if plane >= n_classes else begin, source, 1
            )
            n_jobs += 1
        run = 0
        for position in range(1, len(rows) + 1):
            plane = row_planes[rows[np.uint64(run)]]
            if position < len(rows) and row_planes[rows[position]] == plane:
                continue
            is_first = jobs[cleared + plane, 1] == jobs[cleared + plane, 2]
            job = cleared + plane if is_first else n_jobs
            _write_job(jobs, job, base + plane, begin + run, begin + position, 0, is_first)
            n_jobs, run = n_jobs + (not is_first), position
    return n_jobs


@inline
def _write_job(
    jobs: Ints, job: int, plane: int, begin: int, end: int, source: int, clear: int
) -> None:
    jobs[job, 0], jobs[job, 1], jobs[job, 2] = plane, begin, end
    jobs[job, 3], jobs[job, 4] = source, clear


@lean_kernel
def spread(leaves: Ints, nodes: Records, per_leaf: Floats, index: Ints, per_row: Floats) -> None:
    """Give each row its leaf's figure. A row of `leaves` holds a node and where its rows begin."""
    for leaf in range(len(leaves)):
        rows, figure = index[leaves[leaf, 1] :], per_leaf[leaf]
        for position in range(nodes[leaves[leaf, 0]].n_rows):
            per_row[rows[position]] = figure


@lean_kernel
def reweigh(
    sides: Ints,
    words: Ints,
    class_starts: Ints,
    all_weights: Floats,
    totals: Floats,
    scales: Floats,
    index: Ints,
    amounts: Ints,
    jobs: Ints,
    factors: tuple[float, float, float, float],
    first: int,
    last: int,
) -> float:
    """Multiply the weights on each side by a factor, and write the jobs that correct the histogram.

    The first two factors are for class 0, and the others for every other class. The factor of a
    class's larger side goes into its scale, so only the smaller side is touched. `words` is
    `sides`, eight rows at a time. Returns these classes' weight, or NaN if they need new units.
    """
    mass, weights = 0.0, all_weights[0]
    for label in range(first, last):
        begin, end = class_starts[label], class_starts[label + 1]
        own, n_right = sides[begin:end], np.uint32(0)
        for row in range(len(own)):
            n_right = np.uint32(n_right + own[row])
        kept, moved = (factors[2], factors[3]) if label else (factors[0], factors[1])
        flipped = bool(2 * n_right > len(own))
        if flipped:
            kept, moved = moved, kept
        rows = index[begin : begin if kept == moved else _select(words, begin, end, flipped, index)]
        ratio, change, added = moved / kept, 0.0, amounts[0, begin:]
        for position in range(len(rows)):
            old = weights[rows[position]]
            weights[rows[position]] = new = max(old * ratio, LEAST_WEIGHT)
            added[position] = units(new) - units(old)
            change += new - old
        _write_job(jobs, label, label, begin, begin + len(rows), 0, 0)
        totals[label] += change
        scales[label] *= kept
        in_range = LEAST_TOTAL <= totals[label] < MOST_TOTAL or begin == end
        mass += totals[label] * scales[label] if in_range else np.nan
    return mass


@inline
def _select(words: Ints, begin: int, end: int, flipped: bool, index: Ints) -> int:
    """List the rows whose side is 1, or 0 if `flipped`, from `index[begin]`. Return their end."""
    at, everything = np.uint64(begin), ~np.uint64(0)
    for base in range(begin & -64, end, 64):
        bits = np.uint64(0)
        for word in range(8):
            packed = (words[np.uint64((base >> 3) + word)] & _LOW_BITS) * _GATHER_BITS
            bits |= packed >> np.uint64(56) << np.uint64(8 * word)
        bits = ~bits if flipped else bits
        bits &= everything << np.uint64(max(begin - base, 0))
        bits &= everything >> np.uint64(max(base + 64 - end, 0))
        while bits:
            index[at] = base + trailing_zeros(bits)
            at, bits = at + np.uint64(1), bits & (bits - np.uint64(1))
    return int(at)
