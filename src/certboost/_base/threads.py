"""Run the parts of a job side by side.

The pool lives only as long as its job: a global one hangs in a forked child, and Numba's own
threading layers either kill forked children or abort when several threads use them.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from numbers import Integral
from typing import Self, TypeVar

from certboost._base.errors import InputError

Part = TypeVar("Part")
Result = TypeVar("Result")

# Below about this many simple operations, handing work to a thread costs more than it saves.
WORTH_SHARING = 300_000


def count_threads(n_jobs: int | None) -> int:
    """`n_jobs` as in scikit-learn: None is one thread, -1 is all cores, -2 all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs is {n_jobs!r}. Use a number of threads, or -1 for all cores.")
    if n_jobs > 0:
        return int(n_jobs)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max((cores or 1) + 1 + n_jobs, 1)


def even_ranges(length: int, n_parts: int) -> list[tuple[int, int]]:
    n_parts = max(min(n_parts, length), 1)
    return list(pairwise(length * part // n_parts for part in range(n_parts + 1)))


class Threads:
    def __init__(self, n_jobs: int | None = 1) -> None:
        self.count = count_threads(n_jobs)
        self._pool = ThreadPoolExecutor(self.count - 1) if self.count > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()

    def shares(self, work: float) -> bool:
        return self.count > 1 and work >= WORTH_SHARING

    def map(self, function: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
        """The results for all parts, in order. The calling thread takes a share."""
        if self._pool is None or len(parts) < 2:
            return [function(part) for part in parts]

        def run(share: tuple[int, int]) -> list[Result]:
            return [function(part) for part in parts[share[0] : share[1]]]

        own, *others = even_ranges(len(parts), self.count)
        futures = [self._pool.submit(run, share) for share in others]
        results = run(own)
        for future in futures:
            results += future.result()
        return results
