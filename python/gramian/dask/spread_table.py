"""Turns X, y and the weights into blocks on the workers. The client gets a Survey of each."""

import contextlib
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from itertools import accumulate
from typing import Any

import numpy as np
from dask import is_dask_collection
from dask.sizeof import sizeof
from dask.task_spec import TaskRef
from distributed import Future

from gramian._engine import inputs
from gramian._engine.types import Column, Data, Matrix
from gramian.dask.blocks import Block, RowsChangedError, Survey, TargetKind
from gramian.dask.graphs import Graph, release
from gramian.dask.partitions import Computation, cut_rows, reporting_lost_rows, stacked
from gramian.dask.summaries import PooledRows
from gramian.dask.teams import equal_shares, overlaps, seats_for
from gramian.dask.workers import MOST_LOSSES, Workers

_COLUMN_NAMES = ("y", "sample_weight", "groups")
# Rows from memory are sent in partitions of about this size, or smaller.
_BYTES_TO_SEND = 2**27


def fit_on_table(
    workers: Workers,
    kind: TargetKind,
    n_jobs: int | None,
    X: Any,
    columns: Sequence[Any],
    fit: Callable[["SpreadTable"], object],
) -> None:
    """Calls `fit`, and starts over if rows are lost. `columns` are y, weights and groups."""
    with reporting_lost_rows():
        for attempts_left in reversed(range(MOST_LOSSES)):
            try:
                with contextlib.closing(SpreadTable(workers, n_jobs)) as table:
                    table.load(kind, X, columns)
                    fit(table)
                return
            except (RowsChangedError, CancelledError) as error:
                # Rows from memory can be sent again, but those that the caller scattered cannot.
                if not attempts_left or (
                    isinstance(error, CancelledError) and is_dask_collection(X)
                ):
                    raise


class SpreadTable:
    """A block for each partition of X that has rows."""

    def __init__(self, workers: Workers, n_jobs: int | None) -> None:
        self.workers, self._n_jobs = workers, n_jobs
        self.blocks: list[Future] = []
        self.surveys: list[Survey] = []
        self._sources: list[Future] = []

    def load(self, kind: TargetKind, X: Any, columns: Sequence[Any]) -> None:
        client = self.workers.client
        # Waiting for this reply lets the client release the futures of an earlier attempt first.
        self.workers.threads()
        computation = Computation(client, [X, *columns])
        partitions = computation.futures
        self._sources += [future for each in partitions for future in each]
        if not is_dask_collection(X):
            partitions[0] = self._sent_rows(X)
        sizes = iter(self._compute_each(inputs.count_rows, [f for p in partitions for f in p]))
        ends = [list(accumulate(next(sizes) for _ in each)) for each in partitions]
        if not ends[0] or ends[0][-1] == 0:
            raise ValueError("X has no rows to train on.")
        for number, column in enumerate(columns, 1):
            name = _COLUMN_NAMES[number - 1]
            if partitions[number]:
                _require_same_length(name, ends[number][-1], ends[0][-1])
            elif column is not None:
                partitions[number], ends[number] = self._sent_column(name, column, ends[0]), ends[0]

        graph, blocks = Graph(client), []
        for partition, rows in zip(partitions[0], map(range, [0, *ends[0]], ends[0]), strict=True):
            if rows:
                own = [
                    _aligned(graph, rows, *c) for c in zip(partitions[1:], ends[1:], strict=True)
                ]
                blocks.append(graph.add(_block, kind, rows, partition, *own))
        self.blocks = graph.submit(blocks)
        self.surveys = self._compute_each(Block.survey, self.blocks)
        # Rows that were computed again before they had checksums might not match their targets.
        if any(map(is_dask_collection, columns)) and computation.lost_a_worker():
            raise RowsChangedError("A worker was lost each time that X was computed.")
        release(self._sources)
        self._pool_surveys()

    def close(self) -> None:
        release([*self._sources, *self.blocks])

    def _pool_surveys(self) -> None:
        surveys = self.surveys
        self.rows = PooledRows([survey.summary for survey in surveys])
        if len({survey.target_shape for survey in surveys}) > 1:
            raise ValueError("The partitions of y do not all have the same columns.")
        self.classes = np.unique(np.concatenate([survey.classes for survey in surveys]))
        # Where each block's classes are among those of the whole table.
        self.class_places = [self.classes.searchsorted(survey.classes) for survey in surveys]
        places = np.concatenate(self.class_places)
        counts = np.bincount(places, np.concatenate([survey.counts for survey in surveys]))
        self.counts = counts.astype(np.int64)
        self.masses = np.bincount(places, np.concatenate([survey.masses for survey in surveys]))
        # This gives the warning of a plain fit.
        inputs.without_negatives(np.array([s.least_weight for s in surveys]), "sample_weight")

    def _compute_each(self, function: Callable[..., object], futures: list[Future]) -> list[Any]:
        graph = Graph(self.workers.client)
        return graph.compute([graph.add(function, future) for future in futures])

    def _sent_rows(self, X: Any) -> list[Future]:
        X = X.tocsr() if inputs.is_sparse(X) else X if hasattr(X, "iloc") else np.asarray(X)
        if not X.shape:
            raise ValueError("X must be a table of numbers, but is a single value.")
        seats = seats_for(self.workers, sizeof(X), self._n_jobs)
        per_seat = math.ceil(sizeof(X) / len(seats) / _BYTES_TO_SEND)
        first = len(self._sources)
        for number, rows in enumerate(equal_shares(X.shape[0], per_seat * len(seats))):
            address = seats[number // per_seat].address
            try:
                self._sources += self.workers.client.scatter(
                    [cut_rows(X, rows)], workers=[address], hash=False
                )
            except (OSError, KeyError) as error:  # The KeyError is for a worker that has left.
                time.sleep(1)  # The scheduler needs time to learn that the worker is gone.
                raise RowsChangedError(f"Rows could not be sent to {address}.") from error
        return self._sources[first:]

    def _sent_column(self, name: str, column: Column, ends: list[int]) -> list[Future]:
        """The values become part of the graph, so that Dask can replace those that it loses."""
        values = np.asarray(column)
        if values.ndim == 0 and name == "sample_weight":
            values = np.broadcast_to(values, ends[-1])
        _require_same_length(name, len(np.atleast_1d(values)), ends[-1])
        submit, pieces = self.workers.client.submit, np.split(values, ends[:-1])
        self._sources += (sent := [submit(np.asarray, piece, pure=False) for piece in pieces])
        return sent


def _require_same_length(name: str, length: int, rows: int) -> None:
    if length != rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {rows} rows, but {name} has {length}."
        )


def _aligned(
    graph: Graph, rows: range, partitions: list[Future], ends: list[int]
) -> TaskRef | None:
    """A column's values for these rows. They are cut out where they lie, so no others travel."""
    pieces = []
    for partition, own in overlaps(rows, ends):
        is_whole = len(own) == ends[partition] - (ends[partition - 1] if partition else 0)
        whole = TaskRef(partitions[partition].key)
        pieces.append(whole if is_whole else graph.add(cut_rows, whole, own))
    return graph.add(_joined, *pieces) if len(pieces) > 1 else next(iter(pieces), None)


def _joined(*pieces: Matrix) -> Matrix:
    return stacked(list(pieces))


def _block(kind: TargetKind, rows: range, X: Data, *columns: Any) -> Block:
    if any(each is not None and inputs.count_rows(each) != len(rows) for each in (X, *columns)):
        raise RowsChangedError("A partition had another length when it was computed again.")
    try:
        return Block(kind, X, *columns)
    except ValueError as error:
        error.add_note(f"This was among rows {rows.start} to {rows.stop - 1}, counted from 0.")
        raise
