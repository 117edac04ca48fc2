"""Tells Dask that a fit is using its workers.

A sharded fit's requests bypass the scheduler, and an approximate fit has no tasks between its
rounds. Without a running task, the scheduler would take the workers for idle, and would retire
them or shut the cluster down.
"""

import threading
import time
import uuid
from collections.abc import Collection

import distributed

from gramian.dask import link
from gramian.dask.workers import is_wanted

_POLL_SECONDS = 0.1
_PRIORITY = 10**6  # A hold gives its thread back at once, so it can go before all other tasks.

_running: list[tuple[str, str]] = []  # The fit and the worker of each hold in this process.
_running_lock = threading.Lock()


class Holds:
    """A long-running task on each worker of one fit."""

    def __init__(self, client: distributed.Client) -> None:
        self.fit_id = uuid.uuid4().hex
        self._client = client
        self._futures: dict[str, distributed.Future] = {}

    def keep(self, addresses: Collection[str]) -> None:
        """Holds these workers, and lets go of all others.

        The hold of a lost worker would wait to run again, and adaptive scaling counts that as work.
        """
        for address in self._futures.keys() - addresses:
            self._futures.pop(address).release()
        for address in addresses:
            if address not in self._futures or self._futures[address].done():
                key = f"gramian_hold-{uuid.uuid4().hex}"
                self._futures[address] = self._client.submit(
                    _hold, self.fit_id, key=key, workers=[address], priority=_PRIORITY
                )

    def close(self) -> None:
        self.keep(())


def _hold(fit_id: str) -> None:
    """Runs until its future is released, which the scheduler does for a client that has died."""
    worker = distributed.get_worker()
    key = worker.get_current_task()
    place = (fit_id, worker.address)
    with _running_lock:
        _running.append(place)
    # This frees the thread for other tasks. Adaptive scaling spares a worker with a seceded task.
    distributed.secede()
    while is_wanted(key, worker):
        time.sleep(_POLL_SECONDS)
    with _running_lock:
        _running.remove(place)
        # The fit may have come back to this worker since, with a new hold and a new shard.
        if place not in _running:
            link.hang_up(*place)
