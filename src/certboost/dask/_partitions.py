"""Rows that lie in partitions, and passes over them."""

import uuid
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from dask.delayed import delayed

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.errors import InputError, Refused, warn
from certboost._base.progress import report_progress
from certboost._schema import Schema, TextTable, count_rows, take_rows
from certboost._schema.fingerprints import label_hashes
from certboost._schema.label_marks import LabelTally
from certboost._schema.notation import Notation
from certboost._schema.rows import open_source
from certboost._schema.spelling import quote
from certboost._schema.targets import check_parts
from certboost.dask._cluster import Cluster

Result = TypeVar("Result")

# Results are fetched this many at a time, so that the driver never holds them all.
_AT_ONCE = 8
_MOST_WARNINGS = 10


@dataclass(frozen=True, eq=False)
class Part:
    """One partition, number `index`, whose first row is row `start` of them all."""

    X: Any
    y: Any = None
    weights: Floats | None = None
    tally: LabelTally = field(default_factory=LabelTally)
    index: int = 0
    start: int = 0

    def __len__(self) -> int:
        return count_rows(self.X)

    def take(self, rows: Ints) -> Any:
        return self.X if len(rows) == len(self) else take_rows(self.X, rows)

    def encode(self, schema: Schema, rows: Ints) -> Matrix:
        try:
            return schema.encode(self.take(rows))
        except InputError:
            schema.encode(self.X)  # Name the faulty row by its place in the whole partition.
            raise


@dataclass
class _Notes:
    """What reading some files warned of, the way taken for each column, and their labels."""

    warnings: set[str] = field(default_factory=set)
    taken: set[tuple[str, str]] = field(default_factory=set)
    tally: LabelTally = field(default_factory=LabelTally)

    def absorb(self, other: "_Notes") -> None:
        self.warnings.update(other.warnings if len(self.warnings) < _MOST_WARNINGS else ())
        self.tally += other.tally
        self.taken |= other.taken
        for name, n_ways in Counter(name for name, _ in self.taken).items():
            if n_ways > 1:
                raise InputError(
                    f"The parts of column {quote(name)} would be read in different notations. Give "
                    "its decimal mark with --decimal, or its order of dates with --dates."
                )


@dataclass(frozen=True, eq=False)
class Partitions:
    """`pieces` are delayed `Part`s, and `names` say where each is from.

    A census adds their `lengths` and `checksums`. Later passes leave out the empty ones, and refuse
    any that has changed.
    """

    cluster: Cluster
    pieces: Sequence[Any]
    names: Sequence[str]
    target: str | None = None
    notation: Notation = field(default_factory=Notation)
    lengths: tuple[int, ...] = ()
    checksums: tuple[int, ...] = ()
    n_unlabelled: int = 0

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    def census(self) -> "Partitions":
        lengths, checksums, unlabelled = zip(*self.map(_count, "Counting rows"), strict=True)
        if not any(lengths):
            raise InputError("There are no labelled rows to learn from.")
        return replace(self, lengths=lengths, checksums=checksums, n_unlabelled=sum(unlabelled))

    def map(
        self, job: Callable[[Part], Result], task: str, crew: Collection[str] = ()
    ) -> Iterator[Result]:
        """The results of `job` in order. With a `crew`, it runs on those workers alone."""
        starts = np.cumsum([0, *self.lengths]).tolist() if self.lengths else [0] * len(self.pieces)
        checksums = self.checksums or [None] * len(self.pieces)
        # The job may hold a model, which should cross the network once and not for each partition.
        shared = delayed(partial(_visit, job), f"certboost-job-{uuid.uuid4().hex}", traverse=False)
        visits = [
            delayed(_call)(shared, self.pieces[at], self.names[at], at, starts[at], checksums[at])
            for at in range(len(self.pieces))
            if not self.lengths or self.lengths[at]
        ]
        report_progress(task, 0, len(visits))
        futures = self.cluster.client.compute(visits, workers=list(crew) or None)
        notes = _Notes()
        try:
            while futures:
                for result, own in self.cluster.gather(futures[:_AT_ONCE], crew):
                    notes.absorb(own)
                    yield result
                del futures[:_AT_ONCE]
                report_progress(task, len(visits) - len(futures), len(visits))
        finally:
            for future in futures:
                future.release()
        if not self.lengths:  # Later passes would only say the same again.
            check_parts(notes.tally, self.target or "", self.notation)
            self._warn(sorted(notes.warnings), notes.tally)

    def _warn(self, messages: list[str], tally: LabelTally) -> None:
        if tally.n_unlabelled:
            messages.append(
                f"Left out {tally.n_unlabelled:,} rows that have no label in {quote(self.target)}."
                f"{tally.describe_marks()} The result speaks for labelled rows only."
            )
        for message in messages:
            warn(message)


def _call(visit: Callable[..., Result], *arguments: Any) -> Result:
    return visit(*arguments)


def _visit(
    job: Callable[[Part], Result],
    part: Part | InputError,
    name: str,
    index: int,
    start: int,
    checksum: int | None,
) -> tuple[Result, _Notes]:
    """The job's result, and what came of reading the part."""
    try:
        if isinstance(part, InputError):
            raise part
        if checksum is not None and checksum_of(part) != checksum:
            # Rows are sealed by position, so a held-out row could now be among the training rows.
            raise Refused(
                f"{name} changed between two readings, in its rows or in their order, as can "
                "happen after a shuffle, a merge or an unseeded draw. Write the rows to Parquet, "
                "and read them from there."
            )
        result = job(replace(part, index=index, start=start))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not isinstance(part.X, TextTable):
        return result, _Notes()
    return result, _Notes(part.X.origin.warned, part.X.origin.taken, part.tally)


def _count(part: Part) -> tuple[int, int, int]:
    return len(part), checksum_of(part), part.tally.n_unlabelled


def checksum_of(part: Part) -> int:
    """Of the values in their order. A text column's type and dictionary play no part."""
    if not len(part):
        return 0
    source = open_source(part.X)
    if isinstance(source.matrix, np.ndarray):
        blocks: Any = [source.matrix]
    else:
        blocks = (
            column.cells[column.rows] for column in map(source.column, range(source.shape[1]))
        )
    checksum = zlib.crc32(label_hashes(part.y).tobytes())
    for block in blocks:
        checksum = _add_to(checksum, block)
    return checksum if part.weights is None else _add_to(checksum, part.weights)


def _add_to(checksum: int, cells: Any) -> int:
    numbers = cells if isinstance(cells, np.ndarray) else cells.hash().to_numpy()
    return zlib.crc32(np.ascontiguousarray(numbers).reshape(-1).view(np.uint8).data, checksum)
