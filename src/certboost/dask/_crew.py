"""The workers that hold the shards of one fit.

Shards change in every round, so they cannot be task results, which Dask copies and spills to disk.
Each worker keeps them in an actor instead. Dask frees an actor when its driver lets go or dies.
"""

import asyncio
import operator
import uuid
from collections.abc import Iterable
from functools import reduce
from typing import Any, Self
from weakref import WeakValueDictionary

from distributed import get_worker

from certboost._base.threads import Threads, even_ranges
from certboost.dask._cluster import Cluster
from certboost.dask._shards import Reply, Request, Shard

_STORES: "WeakValueDictionary[tuple[str, str], _Store]" = WeakValueDictionary()


class _Store:
    def __init__(self, token: str) -> None:
        self.offered: dict[int, Shard] = {}
        self.shards: list[Shard] = []
        _STORES[token, get_worker().address] = self

    def answer(self, request: Request, n_threads: int) -> Reply:
        def answer_range(part: tuple[int, int]) -> Reply:
            return add_replies(shard.answer(request) for shard in self.shards[slice(*part)])

        with Threads(n_threads) as threads:
            return add_replies(threads.map(answer_range, even_ranges(len(self.shards), n_threads)))


class Crew:
    """All the workers of the moment. Tasks `offer` them shards, which the driver `claim`s."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self.token = cluster, uuid.uuid4().hex
        self.addresses = sorted(cluster.workers())
        self._stores = [
            cluster.client.submit(_Store, self.token, actor=True, workers=[address], pure=False)
            for address in self.addresses
        ]

    def __enter__(self) -> Self:
        self._cluster.gather(self._stores, self.addresses)
        return self

    def __exit__(self, *_: object) -> None:
        for store in self._stores:
            store.release()

    def claim(self, owners: dict[int, str]) -> None:
        """Dask may have run a task twice, and each partition must count once."""
        self._cluster.ask(self.addresses, _claim, self.token, owners)
        self.addresses = sorted(set(owners.values()))

    def ask(self, request: Request) -> Reply:
        return add_replies(self._cluster.ask(self.addresses, _answer, self.token, request))


def add_replies(replies: Iterable[Reply]) -> Reply:
    return reduce(operator.add, replies)


def offer(token: str, index: int, shard: Shard) -> str:
    """Leave a shard with the worker that runs this task, and return its address."""
    address: str = get_worker().address
    # After a loss the driver starts afresh, while tasks of the old crew may still be running.
    if (store := _STORES.get((token, address))) is not None:
        store.offered[index] = shard
    return address


def _claim(token: str, owners: dict[int, str], dask_worker: Any) -> None:
    store = _store(token, dask_worker)
    store.shards = [store.offered[at] for at in sorted(owners) if owners[at] == dask_worker.address]
    store.offered = {}


async def _answer(token: str, request: Request, dask_worker: Any) -> Reply:
    # On a thread, so that the worker goes on telling the scheduler that it is alive.
    answer = _store(token, dask_worker).answer
    return await asyncio.to_thread(answer, request, dask_worker.state.nthreads)


def _store(token: str, worker: Any) -> _Store:
    if (store := _STORES.get((token, worker.address))) is None:
        raise ConnectionResetError("another worker has taken the place of the one with the rows")
    return store
