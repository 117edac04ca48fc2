"""Fits one SVM to a Dask collection, whose rows stay on the workers."""

import contextlib
import gc
from functools import partial

import dask
from dask.typing import DaskCollection

from gramian import _core
from gramian._base.parameters import check_parameters
from gramian._engine import inputs
from gramian._engine.types import Column
from gramian._estimators.svm import SupportVectorMachine
from gramian.dask.holds import Holds
from gramian.dask.partitions import Partitions
from gramian.dask.shards import Shards
from gramian.dask.summaries import PooledRows, built_in_kernel, require_targets
from gramian.dask.workers import MOST_LOSSES, Workers, resources_of


def fit(
    workers: Workers,
    estimator: SupportVectorMachine,
    X: DaskCollection,
    y: Column,
    sample_weight: Column,
) -> None:
    if not _core.has_shard_sockets:
        raise NotImplementedError(
            "An exact fit on a Dask collection needs the shard sockets, which only builds for "
            "Linux have. Pass arrays, or set approximate=True."
        )
    check_parameters(estimator, estimator._checked_parameters)
    expression = built_in_kernel(estimator)
    require_targets(estimator, y)
    with contextlib.closing(Holds(workers.client)) as holds:
        for _ in range(MOST_LOSSES):
            if _try_fit(workers, holds, estimator, expression, X, [y, sample_weight]):
                return
            gc.collect()  # This makes Dask forget everything that the failed attempt computed.
    raise RuntimeError(f"Workers were lost {MOST_LOSSES} times in a row while X was computed.")


def _try_fit(
    workers: Workers,
    holds: Holds,
    estimator: SupportVectorMachine,
    expression: _core.Kernel,
    X: DaskCollection,
    columns: list[Column],
) -> bool:
    holds.keep(workers.threads())
    partitions = Partitions(workers, X, columns)
    with contextlib.closing(Shards(workers, holds, partitions, resources_of(estimator))) as shards:
        table = PooledRows(shards.open())
        # If a worker was lost before the shards had checksums, its rows were computed again and
        # might no longer match their targets. The fit then starts over.
        if partitions.lost_a_worker() and any(map(dask.is_dask_collection, columns)):
            return False
        y, sample_weight = partitions.columns
        has_targets = estimator._has_targets()
        y = inputs.targets_of_objects(range(table.size), y) if has_targets else inputs.NO_VALUES
        train = partial(_core.train_sharded, shards.shard_of_row, shards)
        kernel = table.resolve_kernel(estimator, expression)
        estimator._finish_fit(train, kernel, (table.size, table.columns), y, sample_weight)
    return True
