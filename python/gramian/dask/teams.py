"""Shares a table's rows among the workers' threads, each of which takes rows that are adjacent."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from distributed import Future

from gramian.dask.workers import Workers

# A task's rows take at most this share of its thread's memory. Cells overlap, and their rows are
# copied on their way to the solver, so a task that fits them needs several times as much.
_MEMORY_SHARE = 1 / 16


@dataclass(frozen=True)
class Seat:
    """The place of one task in each round. The seats of a team run at once on one worker."""

    address: str
    team: int


def seats_for(
    workers: Workers, size: int, n_jobs: int | None, partitions: Sequence[Future] = ()
) -> list[Seat]:
    """A seat for each thread, in the order of the rows, which the seats share equally.

    A worker has several teams if the table's `size`, in bytes, is large for its memory. Workers are
    ordered by the `partitions` that they hold, so that rows which are in order stay where they are.
    """
    while not (known := workers.client.scheduler_info(n_workers=-1)["workers"]):
        workers.threads()  # This waits for a worker.
    most = n_jobs if n_jobs is not None and n_jobs > 0 else math.inf
    threads = {address: int(min(about["nthreads"], most)) for address, about in known.items()}
    room = min((w["memory_limit"] or math.inf) / threads[a] for a, w in known.items())
    turns = max(math.ceil(size / sum(threads.values()) / (_MEMORY_SHARE * room)), 1)

    holders = workers.client.who_has(partitions) if partitions else {}
    counts, sums = Counter[str](), Counter[str]()
    for position, partition in enumerate(partitions):
        for address in holders.get(partition.key, ()):
            counts[address] += 1
            sums[address] += position
    order = sorted(threads, key=lambda a: (sums[a] / counts[a] if counts[a] else math.inf, a))
    teams = [address for address in order for _ in range(turns)]
    return [Seat(a, team) for team, a in enumerate(teams) for _ in range(threads[a])]


def equal_shares(rows: int, count: int) -> list[range]:
    return [range(k * rows // count, (k + 1) * rows // count) for k in range(count)]


def overlaps(rows: range, ends: Sequence[int]) -> list[tuple[int, range]]:
    """The partitions that have some of these rows, and the positions of those rows in each.

    `ends` has the number of rows up to the end of each partition.
    """
    found = []
    for partition in range(bisect_right(ends, rows.start), len(ends)):
        first = ends[partition - 1] if partition else 0
        if first >= rows.stop:
            break
        if own := range(max(rows.start, first) - first, min(rows.stop, ends[partition]) - first):
            found.append((partition, own))
    return found
