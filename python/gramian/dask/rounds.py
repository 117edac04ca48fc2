"""Answers the jobs of an approximate fit with Dask tasks, a round of them for each job."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby

import distributed
import numpy as np
from dask.sizeof import sizeof
from dask.task_spec import TaskRef
from dask.typing import Key
from sklearn.base import BaseEstimator

from gramian import _core
from gramian._engine import calls, inputs
from gramian._engine.types import Doubles, Matrix
from gramian.dask.allocator import reusing_memory
from gramian.dask.graphs import Graph
from gramian.dask.holds import Holds
from gramian.dask.shuffle import Message, Pieces, Sender, bundle, shuffle
from gramian.dask.teams import Seat, seats_for
from gramian.dask.workers import Workers, is_wanted, with_worker_resources

# One task merges at most so many answers.
_MOST_MERGED = 16
# A job travels within its tasks, which is quickest, unless its copies add up to more than this.
_MOST_BYTES_IN_TASKS = 2**21


class Part:
    """Adjacent rows as the engine takes them. Dask may move a part, or spill it to disk."""

    def __init__(self, rows: Matrix, targets: Doubles, weights: Doubles, first_row: int) -> None:
        self._arguments = (rows, targets, weights, first_row)
        self._partition: _core.Partition | None = None

    def partition(self) -> _core.Partition:
        if self._partition is None:
            matrix, targets, weights, first_row = self._arguments
            rows = inputs.training_rows(BaseEstimator(), matrix)
            self._partition = _core.Partition(
                rows, inputs.doubles(targets.ravel()), inputs.doubles(weights), first_row
            )
        return self._partition

    def __reduce__(self) -> tuple[object, ...]:
        return Part, self._arguments

    def __sizeof__(self) -> int:
        """The engine copies all but dense rows."""
        rows, targets, weights, _ = self._arguments
        copies = 2 if inputs.is_sparse(rows) else 1
        return int(copies * sizeof(rows) + 2 * (targets.nbytes + weights.nbytes))


@dataclass(frozen=True)
class Layout:
    """The parts of a table, in order. The client keeps their futures."""

    keys: list[Key]
    rows: list[range]
    size_in_bytes: int


class Rounds:
    """The engine's PartitionKeeper. It follows the workers as they come and go."""

    def __init__(
        self, workers: Workers, holds: Holds, layout: Layout, resources: calls.Resources
    ) -> None:
        self._workers, self._holds = workers, holds
        self._layout, self._resources = layout, resources
        self._parts = [distributed.Future(key, workers.client) for key in layout.keys]
        self._threads: dict[str, int] = {}
        self._seats: list[tuple[Seat, list[TaskRef]]] = []  # Those with parts, and their parts.

    def ask(self, job: bytes) -> bytes:
        graph, sent = self._start_round(job)
        answers = [
            (seat.address, graph.add(_answer, sent, self._resources, *parts, on=seat.address))
            for seat, parts in self._seats
        ]
        while len(answers) > _MOST_MERGED:
            batches = [answers[k : k + _MOST_MERGED] for k in range(0, len(answers), _MOST_MERGED)]
            answers = [
                (batch[0][0], graph.add(_merge, *(each for _, each in batch), on=batch[0][0]))
                for batch in batches
            ]
        return _merge(*graph.compute([answer for _, answer in answers]))

    def fit_cells(self, job: bytes, cells: int) -> list[Message]:
        graph, sent = self._start_round(job)
        count = min(cells, len(self._seats))
        places = [self._seats[group * len(self._seats) // count][0] for group in range(count)]
        splits: dict[Seat, list[TaskRef]] = {}
        for seat, parts in self._seats:
            split = graph.add(_split, sent, count, self._resources, *parts, on=seat.address)
            splits.setdefault(seat, []).append(split)
        senders = [Sender(seat.address, own) for seat, own in splits.items()]
        wanted = [list(groups) for _, groups in groupby(range(count), places.__getitem__)]
        fits = [
            graph.add(_fit_cells, sent, group, self._resources, *bundles, on=places[group].address)
            for groups, bundles in zip(wanted, shuffle(graph, senders, wanted), strict=True)
            for group in groups
        ]
        return graph.compute(fits)

    def share_out(self, job: bytes, most: int) -> list[Message]:
        """Each share goes to another worker, and has all that worker's threads."""
        graph, sent = self._start_round(job)
        addresses = list(dict.fromkeys(seat.address for seat, _ in self._seats))[:most]
        return graph.compute(
            [
                graph.add(_share, sent, share, len(addresses), self._resources, on=address)
                for share, address in enumerate(addresses)
            ]
        )

    def _start_round(self, job: bytes) -> tuple[Graph, object]:
        """An empty graph, and what stands for the job in its tasks."""
        client = self._workers.client
        if (threads := self._workers.threads()) != self._threads:
            self._threads = threads
            self._take_seats()
        if len(job) * len(self._seats) <= _MOST_BYTES_IN_TASKS:
            return Graph(client), job
        # The other workers fetch it from the leader. It is lost only if the leader is lost too.
        return Graph(client), client.scatter(job, hash=False)

    def _take_seats(self) -> None:
        layout = self._layout
        seats = seats_for(self._workers, layout.size_in_bytes, self._resources.n_jobs, self._parts)
        middles = [(rows.start + rows.stop) / 2 for rows in layout.rows]
        numbers = (np.array(middles) * len(seats) / layout.rows[-1].stop).astype(int)
        self._seats = [
            (seats[number], [TaskRef(layout.keys[part]) for part in parts])
            for number, parts in groupby(range(len(numbers)), lambda part: int(numbers[part]))
        ]
        # Dask sees only one short round at a time, and would retire workers between two of them.
        self._holds.keep({seat.address for seat, _ in self._seats})


def _cancellation_check() -> Callable[..., None]:
    """A function that raises once the current task has been cancelled."""
    worker = distributed.get_worker()
    key = worker.get_current_task()

    def check(*_: object) -> None:
        if not is_wanted(key, worker):
            # A worker that is closing must not fail the task, which another can run.
            raise distributed.Reschedule

    return check


def _one_thread(resources: calls.Resources, check: Callable[..., None] | None = None) -> _core.Call:
    """A call on this task's thread alone, with that thread's share of the worker's cache."""
    whole = with_worker_resources(resources)
    share = whole.cache_size and whole.cache_size / (whole.n_jobs or 1)
    return calls.make_call(replace(whole, n_jobs=1, cache_size=share), check)


def _answer(job: bytes, resources: calls.Resources, *parts: Part) -> bytes:
    call, check, answers = _one_thread(resources), _cancellation_check(), []
    for part in parts:
        check()
        answers.append(_core.answer_job(job, part.partition(), call))
    return _merge(*answers)


@reusing_memory()
def _share(job: bytes, share: int, shares: int, resources: calls.Resources) -> Message:
    call = calls.make_call(with_worker_resources(resources), _cancellation_check())
    return _core.answer_share(job, share, shares, call)


def _merge(*answers: bytes) -> bytes:
    return answers[0] if len(answers) == 1 else _core.merge_answers(list(answers))


@reusing_memory()
def _split(job: bytes, groups: int, resources: calls.Resources, *parts: Part) -> Pieces:
    call, check, by_part = _one_thread(resources), _cancellation_check(), []
    for part in parts:
        check()
        by_part.append(_core.split_for_cells(job, part.partition(), groups, call))
    return Pieces({group: [pieces[group] for pieces in by_part] for group in range(groups)})


@reusing_memory()
def _fit_cells(job: bytes, group: int, resources: calls.Resources, *bundles: Pieces) -> Message:
    pieces = bundle([group], *bundles).by_group[group]
    return _core.fit_cell_group(job, pieces, _one_thread(resources, _cancellation_check()))
