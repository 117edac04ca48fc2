"""Runs the part of a fit that would be the client's as a task, so that no rows reach the client."""

import contextlib
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import distributed

from gramian.dask.workers import Workers, is_wanted

_T = TypeVar("_T")
_POLL_SECONDS = 0.1


def lead(workers: Workers, function: Callable[..., _T], *arguments: object) -> _T:
    """Calls ``function(workers, *arguments)`` on a worker, with a client of that worker's own.

    If the worker is lost, Dask calls it again on another. Ctrl-C stops it and all its tasks.
    """
    # Dask would search the arguments for futures, and bring all their results to that one worker.
    sealed = partial(_with_workers_first, function, arguments)
    future = workers.submit(min(workers.threads()), _lead, sealed)
    try:
        return cast(_T, future.result())
    finally:
        future.release()


def _with_workers_first(
    function: Callable[..., _T], arguments: tuple[object, ...], workers: Workers
) -> _T:
    return function(workers, *arguments)


def _lead(function: Callable[[Workers], _T]) -> _T:
    worker = distributed.get_worker()
    key, done, stopped = worker.get_current_task(), threading.Event(), threading.Event()
    distributed.secede()  # Its tasks may need the thread that this one would block.
    # Dask's worker_client is shared by all tasks, and would become the default client of a program
    # whose workers are threads. Closing a client of its own cancels just this task's work.
    client = distributed.Client(
        worker.scheduler.address,
        loop=worker.loop,
        security=worker.security,
        name="worker",  # With this name Dask uses the worker's TLS certificate, not a client's.
        set_as_default=False,
        direct_to_workers=True,
    )

    def close_when_unwanted() -> None:
        while not done.wait(_POLL_SECONDS):
            if not is_wanted(key, worker):
                stopped.set()
                break
        with contextlib.suppress(OSError, RuntimeError):  # The worker may be shutting down.
            client.close()

    watcher = threading.Thread(target=close_when_unwanted, name="gramian-lead", daemon=True)
    watcher.start()
    try:
        return function(Workers(client))
    except Exception as error:
        if stopped.is_set():  # A worker that is closing must not fail a fit that another can lead.
            raise distributed.Reschedule from error
        raise
    finally:
        done.set()
        watcher.join()
