"""Keeps a table's shards alive on the workers, and connects the engine to them."""

import hashlib
import socket
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from sklearn.base import BaseEstimator

from gramian import _calls, _core, _dask_link, _inputs
from gramian._dask_link import Contact, Service
from gramian._dask_partitions import Partitions, Piece, shard_of_row, stacked
from gramian._dask_workers import MOST_LOSSES, Resources, Workers, with_worker_resources

_POLL_SECONDS = 0.005
_NOT_RECOVERABLE = (
    "Some rows of X were lost with a worker, and Dask cannot compute them again, as happens with "
    "scattered data. Build X from files or functions, or replicate it."
)


@dataclass(frozen=True)
class Summary:
    """What the client knows of a shard's rows."""

    size: int
    columns: int
    names: tuple[str, ...]
    mean: float
    variance: float
    digest: bytes


class ShardActor:
    """As an actor it is never copied or spilled, and lives as long as the client's future."""

    def __init__(self, resources: Resources, *blocks: Any) -> None:
        record = BaseEstimator()
        rows = _inputs.training_rows(record, stacked(list(blocks)))
        if rows.is_text:
            raise ValueError("Rows that are spread over workers must be numbers, but are strings.")
        names = tuple(vars(record).get("feature_names_in_", ()))
        self._summary = Summary(rows.size, rows.columns, names, *rows.moments(), _digest(rows))
        shard = _core.Shard(rows, _calls.make_call(with_worker_resources(resources)))
        self._service = Service(shard)

    def introduction(self) -> tuple[Summary, Contact]:
        return self._summary, self._service.contact


def _introduction(actor: Any) -> Any:
    """A task, so that the scheduler sees to a worker that is lost meanwhile."""
    return actor.introduction().result()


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
    actor: Any = None
    introduction: Any = None  # A future, until `contact` is known.
    contact: Contact | None = None
    summary: Summary | None = None
    connection: socket.socket | None = None

    def give_up(self) -> None:
        if self.connection is not None:
            self.connection.close()
        self.actor = self.introduction = self.contact = self.connection = None

    def describe(self) -> str:
        spans = [f"{piece.first} to {piece.first + len(piece.rows) - 1}" for piece in self.pieces]
        return f"rows {', '.join(spans[:4])}{', ...' if len(spans) > 4 else ''}"


class Shards:
    """The engine's ShardKeeper. A lost shard is built again from its partitions."""

    def __init__(self, workers: Workers, X: Any, resources: Resources) -> None:
        self._workers, self._resources = workers, resources
        self._partitions = Partitions(workers, X)
        self._shards = [_Shard(own, worker) for worker, own in self._partitions.plan().items()]
        if not self._shards:
            raise ValueError("X has no rows to train on.")
        self.shard_of_row = shard_of_row([shard.pieces for shard in self._shards])
        for shard in self._shards:
            self._build(shard)

    def close(self) -> None:
        for shard in self._shards:
            shard.give_up()

    def summaries(self) -> list[Summary]:
        for shard in self._shards:
            self._contact(shard, lambda: None)
        return [shard.summary for shard in self._shards if shard.summary is not None]

    def connect(self, number: int, losses: int, check_stop: Callable[[], None]) -> int:
        shard, cause = self._shards[number], "the connection broke"
        for attempt in range(losses, MOST_LOSSES):
            if attempt > 0:
                self._move(shard)
            contact = self._contact(shard, check_stop)
            try:
                shard.connection = _dask_link.connect(self._workers.client, contact)
                return shard.connection.fileno()
            except OSError as error:
                cause = str(error)
        raise RuntimeError(
            f"The worker with {shard.describe()} was lost {MOST_LOSSES} times in a row, last at "
            f"{shard.worker}: {cause}. The client must be able to connect to any port of the "
            "workers, and each must have memory for its rows."
        )

    def is_alive(self, number: int) -> bool:
        return self._shards[number].worker in self._workers.client.nthreads()

    def describe(self, number: int) -> str:
        return f"Among {self._shards[number].describe()}, counted from 0"

    def _build(self, shard: _Shard) -> None:
        submit, blocks = self._workers.submit, map(self._partitions.rows, shard.pieces)
        shard.actor = submit(shard.worker, ShardActor, self._resources, *blocks, actor=True)
        shard.introduction = submit(shard.worker, _introduction, shard.actor)

    def _contact(self, shard: _Shard, check_stop: Callable[[], None]) -> Contact:
        """Waits for a shard that is being built, and checks that it has the rows it had."""
        if shard.contact is not None:
            return shard.contact
        while not shard.introduction.done():
            check_stop()
            time.sleep(_POLL_SECONDS)
        if shard.introduction.cancelled():
            raise RuntimeError(_NOT_RECOVERABLE)
        summary, contact = cast(tuple[Summary, Contact], shard.introduction.result())
        if shard.summary is not None and shard.summary.digest != summary.digest:
            raise RuntimeError(
                f"A worker was lost, and {shard.describe()} came out differently when they were "
                "computed again. Make X reproducible, or write it to storage and read it back."
            )
        shard.summary, shard.contact, shard.worker = summary, contact, contact.worker
        shard.introduction = None
        return contact

    def _move(self, shard: _Shard) -> None:
        lost = shard.worker
        shard.give_up()
        threads = self._workers.client.nthreads()
        hosts = Counter(other.worker for other in self._shards)
        # The scheduler may not know of the loss yet.
        shard.worker = min(
            threads, key=lambda a: (a == lost, (hosts[a] + 1) / threads[a]), default=lost
        )
        self._build(shard)
