"""Finds where the rows of a Dask collection lie, and groups them into one shard for each worker."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from dask import is_dask_collection
from dask.delayed import Delayed
from dask.typing import DaskCollection
from distributed import Client, Future
from numpy.typing import NDArray
from scipy import sparse

from gramian._engine import inputs
from gramian._engine.types import Column, Data, Matrix
from gramian.dask.workers import Workers

# A worker keeps all the rows it holds unless they exceed its share by more than this factor.
_TOLERATED_LOAD = 1.1
_WORKER_EVENTS = "all"  # The topic under which the scheduler logs workers that come and go.


@dataclass(frozen=True)
class Piece:
    """Rows that follow each other in one partition."""

    partition: int
    rows: range  # Their positions in the partition.
    first: int  # The position of the first of them in the whole table.


def by_rows(X: Any) -> DaskCollection:
    """The collection, rechunked if need be so that no row is split between partitions."""
    if not hasattr(type(X), "to_delayed") or not hasattr(X, "ndim"):
        raise TypeError(f"A Dask array or data frame is needed here, not {type(X).__name__}.")
    has_column_chunks = X.ndim == 2 and getattr(X, "numblocks", (1, 1))[1] > 1
    return X.rechunk({1: -1}) if has_column_chunks else X


def delayed_partitions(X: DaskCollection, *, optimized: bool) -> list[Delayed]:
    delayed = X.to_delayed(optimize_graph=optimized)
    return list(delayed.ravel() if isinstance(delayed, np.ndarray) else delayed)


@contextmanager
def reporting_lost_rows() -> Iterator[None]:
    try:
        yield
    except CancelledError as error:
        raise RuntimeError(
            "Some rows were lost with a worker, and Dask cannot compute them again, as happens "
            "with scattered data. Build them from files or functions, or replicate them."
        ) from error


class Computation:
    """Computes collections that belong together. Whatever is not a collection gets no futures."""

    def __init__(self, client: Client, collections: Sequence[object]) -> None:
        self._client = client
        self._start = {"action": "gramian-compute", "id": uuid.uuid4().hex}
        client.log_event(_WORKER_EVENTS, self._start)
        # They are computed in one graph that is not optimised, so that the steps they share run
        # only once. Their rows then match even if the source has no fixed order.
        lazy = [
            delayed_partitions(by_rows(each), optimized=False) if is_dask_collection(each) else []
            for each in collections
        ]
        flat = [partition for each in lazy for partition in each]
        futures = iter(client.compute(flat, optimize_graph=False))
        self.futures: list[list[Future]] = [[next(futures) for _ in each] for each in lazy]

    def lost_a_worker(self) -> bool:
        """Whether a loss may have made Dask compute some partitions a second time.

        The workers' addresses would not show it. A worker may restart at the same address, and
        another may both join and die in the meantime.
        """
        for _, event in reversed(self._client.get_events(_WORKER_EVENTS)):
            if event == self._start:
                return False
            if isinstance(event, dict) and event.get("action") == "remove-worker":
                # A worker that Dask retires hands its results to others first.
                is_harmless = event.get("expected") and not event.get("lost-computed-tasks", True)
                if not is_harmless:
                    return True
        return True  # The log has a limited length, and no longer reaches back to the start.


class Partitions(Computation):
    """A table's partitions, computed and held on the workers, and the columns that go with it."""

    def __init__(
        self, workers: Workers, X: DaskCollection, columns: list[Column | DaskCollection]
    ) -> None:
        super().__init__(workers.client, [X, *columns])
        self._workers = workers
        self._futures, *others = self.futures
        with reporting_lost_rows():
            self.columns: list[Column] = [
                stacked(self._client.gather(parts)) if parts else column
                for column, parts in zip(columns, others, strict=True)
            ]
            self._sizes = self._client.gather(self._client.map(inputs.count_rows, self._futures))

    def plan(self) -> dict[str, list[Piece]]:
        """Maps each worker that gets any rows to its pieces, in the table's order."""
        # An adaptive cluster may have grown while the partitions were computed.
        threads, holders = self._workers.threads(), self._client.who_has(self._futures)
        return share_out(self._sizes, [holders.get(f.key, ()) for f in self._futures], threads)

    def rows(self, piece: Piece) -> Future:
        """The piece's rows. They are cut out on the worker that holds them, so no others travel."""
        whole = self._futures[piece.partition]
        if len(piece.rows) == self._sizes[piece.partition]:
            return whole
        return self._client.submit(cut_rows, whole, piece.rows)


def share_out(
    sizes: list[int], holders: list[Iterable[str]], threads: dict[str, int]
) -> dict[str, list[Piece]]:
    """Gives each worker rows in proportion to its threads, and by preference those it holds."""
    shares = {a: -(-sum(sizes) * count // sum(threads.values())) for a, count in threads.items()}
    pieces: dict[str, list[Piece]] = {address: [] for address in threads}
    loads = dict.fromkeys(threads, 0)

    def give(address: str, piece: Piece, limit: float) -> Piece:
        """Returns what is left of the piece."""
        fits = loads[address] + len(piece.rows) <= limit
        count = len(piece.rows) if fits else max(shares[address] - loads[address], 0)
        if count > 0:
            pieces[address].append(Piece(piece.partition, piece.rows[:count], piece.first))
            loads[address] += count
        return Piece(piece.partition, piece.rows[count:], piece.first + count)

    surplus, first = [], 0
    for partition, (size, addresses) in enumerate(zip(sizes, holders, strict=True)):
        piece = Piece(partition, range(size), first)
        for address in sorted(threads.keys() & set(addresses)):
            piece = give(address, piece, _TOLERATED_LOAD * shares[address])
        surplus.append(piece)
        first += size
    for piece in surplus:
        while piece.rows:
            address = max(threads, key=lambda a: shares[a] - loads[a])
            piece = give(address, piece, shares[address])
    return {a: sorted(own, key=lambda p: p.first) for a, own in pieces.items() if own}


def shard_of_row(shards: list[list[Piece]]) -> NDArray[np.int32]:
    owners = np.empty(sum(len(piece.rows) for shard in shards for piece in shard), np.int32)
    for number, shard in enumerate(shards):
        for piece in shard:
            owners[piece.first : piece.first + len(piece.rows)] = number
    return owners


def stacked(blocks: list[Matrix]) -> Matrix:
    if len(blocks) == 1:
        return blocks[0]
    if hasattr(blocks[0], "iloc"):
        import pandas

        return pandas.concat(blocks)
    if any(map(sparse.issparse, blocks)):
        return sparse.vstack(blocks, format="csr")
    return np.concatenate(blocks)


def cut_rows(block: Matrix, rows: range) -> Data:
    block = block.tocsr() if inputs.is_sparse(block) else getattr(block, "iloc", block)
    return block[rows.start : rows.stop]
