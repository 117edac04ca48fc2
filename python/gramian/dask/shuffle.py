"""Brings each group of cells its rows, with far fewer tasks than there are pairs of threads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from dask.task_spec import TaskRef
from numpy.typing import NDArray

from gramian.dask.graphs import Graph

# Large answers of the engine are arrays, which Dask sends without the copies that bytes would need.
Message: TypeAlias = NDArray[np.uint8]

# Among more teams than this, rows go by way of a third worker, which saves tasks.
MOST_DIRECT_TEAMS = 16


@dataclass(frozen=True)
class Pieces:
    """For some groups of cells, a piece from each of some adjacent parts, in the parts' order."""

    by_group: dict[int, list[Message]]

    def __sizeof__(self) -> int:
        return sum(len(piece) for pieces in self.by_group.values() for piece in pieces)


@dataclass(frozen=True)
class Sender:
    address: str
    pieces: list[TaskRef]


def shuffle(graph: Graph, senders: list[Sender], wanted: list[list[int]]) -> list[list[TaskRef]]:
    """For each list of groups in `wanted`, the tasks whose Pieces have just those groups."""

    def bundle_for(groups: list[int], pieces: list[TaskRef], address: str) -> TaskRef:
        return graph.add(bundle, groups, *pieces, on=address)

    if len(senders) * len(wanted) <= MOST_DIRECT_TEAMS**2:
        return [[bundle_for(groups, s.pieces, s.address) for s in senders] for groups in wanted]
    # Each band of receivers has a relay in each run of senders, which gathers that run's rows.
    width, bundles = math.isqrt(len(senders)), []
    for number, band in enumerate(wanted[k : k + width] for k in range(0, len(wanted), width)):
        groups_of_band, relays = [group for groups in band for group in groups], []
        for run in (senders[k : k + width] for k in range(0, len(senders), width)):
            pieces = [bundle_for(groups_of_band, s.pieces, s.address) for s in run]
            relays.append(Sender(run[number % len(run)].address, pieces))
        bundles += [[bundle_for(groups, r.pieces, r.address) for r in relays] for groups in band]
    return bundles


def bundle(groups: Sequence[int], *sources: Pieces) -> Pieces:
    return Pieces({g: [piece for each in sources for piece in each.by_group[g]] for g in groups})
