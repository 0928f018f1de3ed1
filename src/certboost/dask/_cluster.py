"""Every wait for a cluster. Dask waits for workers without limit, so each wait here is watched."""

import asyncio
import concurrent.futures
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any

from distributed import Client, KilledWorker, get_client

from certboost._base.errors import InputError

# In seconds. The grace gives a killed worker's supervisor the time to start another.
_POLL, _GRACE, _LONGEST_PAUSE = 0.25, 15.0, 120.0
_MORE_MEMORY = "Add workers or memory, or make the partitions smaller."


class ClusterError(ConnectionError):
    """The cluster cannot finish the work: it has lost its workers, its scheduler or the rows."""


class WorkerLost(Exception):
    """A worker that held rows has gone. The others may be able to go on."""


class Cluster:
    """A `crew` is the addresses of workers that the caller cannot do without."""

    def __init__(self, client: Client | None) -> None:
        try:
            self.client = get_client() if client is None else client
        except ValueError:
            raise InputError(
                "There is no Dask client. Start one with distributed.Client(...), or pass client=."
            ) from None
        if not isinstance(self.client, Client) or self.client.asynchronous:
            raise InputError(f"client is {client!r}. Pass a distributed.Client that is not async.")

    def workers(self) -> dict[str, int]:
        """The number of threads at each worker's address."""

        async def some() -> Any:
            while not (found := await self.client.nthreads()):
                await asyncio.sleep(_POLL)
            return found

        return dict(self._wait(some))

    def gather(self, futures: Sequence[Any], crew: Collection[str] = ()) -> list[Any]:
        return list(self._wait(lambda: asyncio.gather(*futures), crew, futures))

    def ask(self, crew: Sequence[str], function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Each worker's reply. It is no task, and takes a fraction of a task's time."""
        replies = self._wait(
            lambda: self.client.run(function, *arguments, workers=list(crew), on_error="return"),
            crew,
        )
        for reply in replies.values():
            if isinstance(reply, OSError):
                raise WorkerLost from reply
            if isinstance(reply, Exception):
                raise reply
        return [replies[address] for address in crew]

    def _wait(
        self,
        start: Callable[[], Awaitable[Any]],
        crew: Collection[str] = (),
        futures: Sequence[Any] = (),
    ) -> Any:
        async def watched() -> Any:
            call = asyncio.ensure_future(start())
            watch = asyncio.ensure_future(self._watch(crew, futures))
            try:
                await asyncio.wait([call, watch], return_when=asyncio.FIRST_COMPLETED)
                return (call if call.done() else watch).result()
            finally:
                call.cancel()
                watch.cancel()

        self._check_scheduler()
        try:
            return self.client.sync(watched)
        except KilledWorker as error:
            raise ClusterError(
                "One partition ended every worker that took it, most likely by filling its "
                f"memory. {_MORE_MEMORY}"
            ) from error
        except concurrent.futures.CancelledError as error:
            self._check_scheduler()
            raise ClusterError(
                "The cluster has lost some rows and cannot make them again, as happens to "
                "scattered data when its worker dies. Read them from files instead."
            ) from error
        except OSError:
            self._check_scheduler()
            raise

    async def _watch(self, crew: Collection[str], futures: Sequence[Any]) -> None:
        """Raise as soon as waiting has become pointless."""
        since, n_done = time.monotonic(), 0
        while True:
            await asyncio.sleep(_POLL)
            self._check_scheduler()
            alive = await self.client.nthreads()
            if any(address not in alive for address in crew):
                raise WorkerLost
            # A worker pauses when its memory is nearly full, and then starts no task.
            scheduler: Any = self.client.scheduler
            running = await scheduler.ncores_running() if futures else alive
            n_done, n_before = sum(future.done() for future in futures), n_done
            if n_done > n_before or 0 < len(running) >= len(alive):
                since = time.monotonic()
            elif time.monotonic() - since > (_LONGEST_PAUSE if running else _GRACE):
                raise ClusterError(
                    f"The workers have paused because their memory is full. {_MORE_MEMORY}"
                    if alive
                    else f"No worker is left, and none came in {_GRACE:g} s. Start some, and run "
                    "this again."
                )

    def _check_scheduler(self) -> None:
        if self.client.status != "running":
            raise ClusterError("The scheduler is gone. Connect to one, and run this again.")
