"""Finds where the rows of a Dask collection lie, and groups them into one shard for each worker."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gramian import _inputs
from gramian._dask_workers import Workers

# Rows move to another worker only from one that holds more than so many times its share.
_TOLERATED_LOAD = 1.1


@dataclass(frozen=True)
class Piece:
    """Rows that follow each other in one partition."""

    partition: int
    rows: range  # In the partition.
    first: int  # In the table.


def by_rows(X: Any) -> Any:
    """The collection, with each row in one partition."""
    if not hasattr(type(X), "to_delayed") or not hasattr(X, "ndim"):
        raise TypeError(f"X must be a Dask array or data frame, but is a {type(X).__name__}.")
    has_column_chunks = X.ndim == 2 and getattr(X, "numblocks", (1, 1))[1] > 1
    return X.rechunk({1: -1}) if has_column_chunks else X


def delayed_partitions(X: Any) -> list[Any]:
    delayed = X.to_delayed()
    return list(delayed.ravel() if isinstance(delayed, np.ndarray) else delayed)


class Partitions:
    """A table's partitions, computed and held on the workers."""

    def __init__(self, workers: Workers, X: Any) -> None:
        self._client = workers.client
        self._threads = workers.threads()
        self._futures = self._client.compute(delayed_partitions(X))

    def plan(self) -> dict[str, list[Piece]]:
        """For each worker that gets any, its rows, in the table's order."""
        client = self._client
        sizes = client.gather(client.map(_inputs.count_rows, self._futures))
        holders = client.who_has(self._futures)
        return share_out(sizes, [holders.get(f.key, ()) for f in self._futures], self._threads)

    def rows(self, piece: Piece) -> Any:
        """A future. The rows are cut out where they lie, so no others travel."""
        return self._client.submit(_cut, self._futures[piece.partition], piece.rows)


def share_out(
    sizes: list[int], holders: list[Any], threads: dict[str, int]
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


def stacked(blocks: list[Any]) -> Any:
    if len(blocks) == 1:
        return blocks[0]
    if hasattr(blocks[0], "iloc"):
        import pandas

        return pandas.concat(blocks)
    if any(map(sparse.issparse, blocks)):
        return sparse.vstack(blocks, format="csr")
    return np.concatenate(blocks)


def _cut(block: Any, rows: range) -> Any:
    if len(rows) == _inputs.count_rows(block):
        return block
    block = block.tocsr() if sparse.issparse(block) else getattr(block, "iloc", block)
    return block[rows.start : rows.stop]
