"""Keeps a table's shards alive on the workers, and connects the engine to them."""

import hashlib
import logging
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from distributed import Future

from gramian import _core
from gramian._engine import calls, inputs
from gramian._engine.types import Matrix
from gramian.dask import link, ports
from gramian.dask.holds import Holds
from gramian.dask.link import Contact
from gramian.dask.partitions import Partitions, Piece, reporting_lost_rows, shard_of_row, stacked
from gramian.dask.summaries import Summary
from gramian.dask.workers import MOST_LOSSES, Workers, is_wanted, with_worker_resources

_POLL_SECONDS = 0.005
_SECONDS_TO_NOTICE_A_DEATH = 0.5
_logger = logging.getLogger("gramian.dask")


def _open_shard(
    fit_id: str, resources: calls.Resources, *blocks: Matrix
) -> tuple[Summary, Contact]:
    (rows,), names = inputs.comparable_rows([stacked(list(blocks))])
    if rows.is_text:
        raise ValueError("Rows that are spread over workers must be numbers, but are strings.")
    summary = Summary(rows.size, rows.columns, tuple(names), *rows.moments(), _digest(rows))
    shard = _core.Shard(rows, calls.make_call(with_worker_resources(resources)))
    return summary, link.offer(shard, fit_id)


def _digest(rows: _core.Rows) -> bytes:
    digest, numbers = hashlib.sha256(), np.arange(rows.size, dtype=np.int32)
    for first in range(0, rows.size, step := 2048):
        some = _core.select_rows(rows, numbers[first : first + step])
        for part in (some.offsets(), some.indices(), some.values()):
            digest.update(part.data)
    return digest.digest()


@dataclass
class _Shard:
    pieces: list[Piece]
    worker: str
    opening: Future | None = None  # A future of _open_shard, until there is a connection.
    connection: socket.socket | None = None
    summary: Summary | None = None
    losses: int = 0  # How many times in a row its worker was lost.

    def disconnect(self) -> None:
        if self.connection is not None:
            self.connection.close()
        if self.opening is not None:
            self.opening.release()  # The worker then stops listening, and drops the shard.
        self.opening = self.connection = None

    def describe(self) -> str:
        spans = [f"{piece.first} to {piece.first + len(piece.rows) - 1}" for piece in self.pieces]
        return f"rows {', '.join(spans[:4])}{', ...' if len(spans) > 4 else ''}"


class Shards:
    """The engine's ShardKeeper. A lost shard is built again from its partitions."""

    def __init__(
        self, workers: Workers, holds: Holds, partitions: Partitions, resources: calls.Resources
    ) -> None:
        self._workers, self._partitions, self._resources = workers, partitions, resources
        self._holds = holds
        self._unreachable: set[str] = set()  # Live workers whose ports the client cannot reach.
        self._shards = [_Shard(own, worker) for worker, own in partitions.plan().items()]
        if not self._shards:
            raise ValueError("X has no rows to train on.")
        self.shard_of_row = shard_of_row([shard.pieces for shard in self._shards])

    def open(self) -> list[Summary]:
        for shard in self._shards:
            self._build(shard)
        self._connect_all(lambda: None)
        return [shard.summary for shard in self._shards if shard.summary is not None]

    def close(self) -> None:
        for shard in self._shards:
            shard.disconnect()

    def connect(self, number: int, losses: int, check_stop: Callable[[], None]) -> int:
        shard = self._shards[number]
        if losses > 0:
            shard.losses = losses - 1
            with _noting(f"This followed the loss of the worker at {shard.worker}."):
                self._let_scheduler_notice(shard.worker)
                self._replace(shard, "the connection broke or timed out")
                self._connect_all(check_stop)
        assert shard.connection is not None
        return shard.connection.fileno()

    def is_alive(self, number: int) -> bool:
        worker = self._shards[number].worker
        with _noting(f"The client lost the scheduler while it waited for the worker at {worker}."):
            return worker in self._workers.client.nthreads()

    def describe(self, number: int) -> str:
        return f"Among {self._shards[number].describe()}, counted from 0"

    def _hold_workers(self) -> None:
        self._holds.keep({shard.worker for shard in self._shards})

    def _build(self, shard: _Shard) -> None:
        blocks = map(self._partitions.rows, shard.pieces)
        self._hold_workers()
        shard.opening = self._workers.submit(
            shard.worker, _open_shard, self._holds.fit_id, self._resources, *blocks
        )

    def _connect_all(self, check_stop: Callable[[], None]) -> None:
        while opening := [shard for shard in self._shards if shard.connection is None]:
            check_stop()
            time.sleep(_POLL_SECONDS)
            for shard in opening:
                if shard.opening is not None and shard.opening.done():
                    self._connect_to(shard, shard.opening)

    def _connect_to(self, shard: _Shard, opening: Future) -> None:
        with reporting_lost_rows():
            summary, contact = opening.result()
        shard.worker = contact.worker  # Dask may have chosen another worker than was asked for.
        self._hold_workers()
        try:
            shard.connection = link.connect(self._workers.client, contact)
        except OSError as error:
            if self._still_listens(contact, opening):
                self._unreachable.add(contact.worker)
                # A fit that is under way is worth an attempt on another worker.
                is_under_way = shard.summary is not None
                if not is_under_way or self._unreachable.issuperset(self._workers.threads()):
                    raise RuntimeError(_cannot_reach(contact, error)) from error
            self._replace(shard, f"port {contact.port}: {error}")
            return
        if shard.summary is not None and shard.summary.digest != summary.digest:
            raise RuntimeError(
                f"A worker was lost, and {shard.describe()} came out differently when they were "
                "computed again. Make X reproducible, or write it to storage and read it back."
            )
        shard.summary, shard.opening = summary, None

    def _still_listens(self, contact: Contact, opening: Future) -> bool:
        """Tells a blocked port from a lost worker, by asking the worker through the scheduler."""
        client = self._workers.client
        if contact.worker not in client.nthreads():
            return False
        answers = client.run(is_wanted, opening.key, workers=[contact.worker], on_error="ignore")
        return bool(answers.get(contact.worker))

    def _let_scheduler_notice(self, lost: str) -> None:
        """A worker that is told to fetch rows from a dead one tries for Dask's whole time-out."""
        deadline = time.monotonic() + _SECONDS_TO_NOTICE_A_DEATH
        while lost in self._workers.client.nthreads() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)

    def _replace(self, shard: _Shard, cause: str) -> None:
        lost = shard.worker
        shard.disconnect()
        shard.losses += 1
        if shard.losses == MOST_LOSSES:
            raise RuntimeError(
                f"The worker with {shard.describe()} was lost {MOST_LOSSES} times in a row, last "
                f"at {lost} ({cause}). Each worker must have memory for its rows, and a steady "
                "connection to the client."
            )
        _logger.warning(
            "Lost the worker at %s (%s). The fit goes on when a worker has rebuilt %s.",
            lost,
            cause,
            shard.describe(),
        )
        threads = self._workers.client.nthreads()
        hosts = Counter(other.worker for other in self._shards)
        # The scheduler may not know of the loss yet.
        shard.worker = min(
            threads,
            key=lambda a: (a in self._unreachable, a == lost, (hosts[a] + 1) / threads[a]),
            default=lost,
        )
        self._build(shard)


def _cannot_reach(contact: Contact, error: OSError) -> str:
    return (
        f"The worker at {contact.worker} is running, but the client cannot reach its port "
        f"{contact.port} on {contact.host} ({error}). An exact fit of a Dask collection connects "
        "to each worker directly. Start the workers with a range of ports, as in "
        f"{ports.VARIABLE}=9000:9009, and open or forward those ports. Or set approximate=True, "
        "or pass X in memory. Neither needs such a port."
    )


@contextmanager
def _noting(note: str) -> Iterator[None]:
    """Adds the note to any error, as Dask's own errors do not say which worker was lost."""
    try:
        yield
    except Exception as error:
        error.add_note(note)
        raise
