"""Runs jobs on a cluster's workers, each of which gives all its threads to one job at a time."""

import copy
import time
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import dask
import distributed
from dask.typing import Key
from distributed import Client, Future, Worker, as_completed, get_worker
from distributed.worker import WORKER_ANY_RUNNING
from sklearn.base import BaseEstimator

from gramian._engine.calls import HasResources, Resources, remote_warn
from gramian.dask import build
from gramian.dask.allocator import reusing_memory

_T = TypeVar("_T")
_Owner = TypeVar("_Owner", bound=HasResources)

# When the same work is lost this many times in a row, it is taken to be what kills the workers.
MOST_LOSSES = 4


class Workers:
    """The workers of one client, for the length of one fit."""

    def __init__(self, client: Client) -> None:
        if client.asynchronous:
            raise TypeError("gramian.dask.fit needs a synchronous client.")
        self.client = client
        self._sent: dict[int, tuple[object, Future]] = {}  # The keys are the values' ids.

    def threads(self) -> dict[str, int]:
        """Each worker's number of threads, by address. It waits while there is no worker."""
        while not (threads := self.client.nthreads()):
            # An adaptive cluster starts a worker only when a task waits for one.
            self.client.submit(int, pure=False).result()
        return dict(sorted(threads.items()))

    def in_memory(self, value: Any) -> Any:
        return self.client.compute(value).result() if dask.is_dask_collection(value) else value

    def submit(self, address: str, function: Callable[..., object], *arguments: object) -> Future:
        """Runs the function on the worker at this address, or on another if that one is gone."""
        return self.client.submit(
            run_if_same_version,
            build.version(),
            function,
            *arguments,
            key=f"gramian{function.__name__}-{uuid.uuid4().hex}",
            workers=[address],
            allow_other_workers=True,
        )

    def map(
        self, function: Callable[..., _T], shared: Sequence[object], jobs: Sequence[object]
    ) -> list[_T]:
        """``function(*shared, job)`` for each job. Each shared value is sent once in a fit."""
        results: list[Any] = [None] * len(jobs)
        losses = [0] * len(jobs)
        waiting, running = deque(range(len(jobs))), dict[Future, tuple[str, int]]()
        try:
            while waiting or running:
                busy = {address for address, _ in running.values()}
                for address in [a for a in self.threads() if a not in busy][: len(waiting)]:
                    number = waiting.popleft()
                    parcels = [*map(self._send, shared), _Parcel(jobs[number])]
                    future = self.submit(address, _unpack_and_call, function, *parcels)
                    running[future] = (address, number)
                future = next(iter(as_completed(running, loop=self.client.loop)))
                _, number = running.pop(future)
                try:
                    results[number] = future.result()
                except CancelledError:  # The only worker that held a shared value is gone.
                    losses[number] += 1
                    if losses[number] == MOST_LOSSES:
                        raise
                    waiting.appendleft(number)
        finally:
            for future in running:
                future.release()
        return results

    def _send(self, value: object) -> Future:
        """Sends the value to one worker, from which the others fetch it."""
        losses = 0
        while id(value) not in self._sent or self._sent[id(value)][1].status != "finished":
            try:
                self._sent[id(value)] = (value, self.client.scatter(_Parcel(value), hash=False))
            except OSError:
                if (losses := losses + 1) == MOST_LOSSES:
                    raise
                time.sleep(losses)  # The scheduler needs time to learn that the worker is gone.
        return self._sent[id(value)][1]


def run_if_same_version(version: str, function: Callable[..., _T], *arguments: object) -> _T:
    """Runs as a task. The function's warning of a long fit is passed on to the clients."""
    if version != build.version():
        raise RuntimeError(
            f"The client has gramian {version}, but the worker at {get_worker().address} has "
            f"{build.version()}. Install both from the same sources, and restart them."
        )
    token = remote_warn.set(distributed.warn)
    try:
        return function(*arguments)
    finally:
        remote_warn.reset(token)


def is_wanted(key: Key, dask_worker: Worker) -> bool:
    """Whether a task that was started on this worker is still running, or its result is kept.

    Dask cannot stop a thread. It only marks a released task as cancelled, and later forgets it.
    """
    task = dask_worker.state.tasks.get(key)
    return (
        dask_worker.status in WORKER_ANY_RUNNING
        and task is not None
        and task.state in ("executing", "long-running", "memory")
    )


class _Parcel:
    """Keeps Dask from taking a list for many values, or a tuple for a task."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __sizeof__(self) -> int:
        return int(dask.sizeof.sizeof(self.value))


@reusing_memory()
def _unpack_and_call(function: Callable[..., _T], *parcels: _Parcel) -> _T:
    return function(*(parcel.value for parcel in parcels))


def with_worker_resources(estimator: _Owner) -> _Owner:
    """A copy that keeps to this worker's threads and, if ``cache_size`` is None, to its memory."""
    worker, placed = get_worker(), copy.copy(estimator)
    if placed.n_jobs is None or not 0 < placed.n_jobs < worker.state.nthreads:
        placed.n_jobs = worker.state.nthreads
    if placed.cache_size is None and worker.memory_manager.memory_limit:
        placed.cache_size = worker.memory_manager.memory_limit / 3 / 2**20
    return placed


def resources_of(estimator: BaseEstimator) -> Resources:
    """What a worker needs of the estimator in order to call the engine."""
    return Resources(estimator.n_jobs, estimator.cache_size, estimator.device)
