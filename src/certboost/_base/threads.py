"""Run the parts of a job side by side.

The pool lives only as long as its job, since a global one hangs in a forked child.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from numbers import Integral
from typing import Self, TypeVar

from certboost._base.errors import InputError

Part = TypeVar("Part")
Result = TypeVar("Result")


def count_threads(n_jobs: int | None) -> int:
    """`n_jobs` as in scikit-learn: None is one thread, -1 is all cores, -2 all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs is {n_jobs!r}. Use a number of threads, or -1 for all cores.")
    if n_jobs > 0:
        return int(n_jobs)
    return max(_usable_cores() + 1 + int(n_jobs), 1)


def _usable_cores() -> int:
    """Those that a container allows. joblib gives each worker its share in OMP_NUM_THREADS."""
    from joblib import cpu_count

    share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(min(cpu_count(), int(share)) if share.isdecimal() and int(share) else cpu_count())


@contextmanager
def at_most_threads(count: int) -> Iterator[None]:
    """Limit what "all cores" means, for certboost and for libraries that have yet to load."""
    before = {name: os.environ.get(name) for name in ("OMP_NUM_THREADS", "POLARS_MAX_THREADS")}
    os.environ.update(dict.fromkeys(before, str(count)))
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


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
