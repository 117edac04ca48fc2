"""Fits one SVM to a Dask collection, whose rows stay on the workers."""

import contextlib
import gc
from functools import partial
from typing import cast

import dask
import numpy as np
from dask.typing import DaskCollection

from gramian import _core
from gramian._base.kernel_parameter import checked_kernel, is_precomputed
from gramian._base.parameters import check_parameters
from gramian._engine import inputs
from gramian._engine.types import Column
from gramian._estimators.svm import SupportVectorMachine
from gramian.dask.holds import Holds
from gramian.dask.partitions import Partitions
from gramian.dask.shards import Shards, Summary
from gramian.dask.workers import MOST_LOSSES, Workers, resources_of


def fit(
    workers: Workers,
    estimator: SupportVectorMachine,
    X: DaskCollection,
    y: Column,
    sample_weight: Column,
) -> None:
    check_parameters(estimator, estimator._checked_parameters)
    kernel = checked_kernel(estimator)
    if kernel._functions or is_precomputed(kernel):
        raise ValueError(
            "A Dask collection needs a built-in kernel on numbers. For a callable or a "
            "precomputed one, pass X in memory."
        )
    if y is None and estimator._has_targets():
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but it is None.")
    with contextlib.closing(Holds(workers.client)) as holds:
        for _ in range(MOST_LOSSES):
            if _try_fit(workers, holds, estimator, kernel._expression, X, [y, sample_weight]):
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
        table = _ShardedRows(shards.open())
        # If a worker was lost before the shards had checksums, its rows were computed again and
        # might no longer match their targets. The fit then starts over.
        if partitions.lost_a_worker() and any(map(dask.is_dask_collection, columns)):
            return False
        y, sample_weight = partitions.columns
        has_targets = estimator._has_targets()
        y = inputs.targets_of_objects(range(table.size), y) if has_targets else inputs.NO_VALUES
        estimator.n_features_in_ = table.columns
        if table.names:
            estimator.feature_names_in_ = np.array(table.names, dtype=object)
        train = partial(_core.train_sharded, shards.shard_of_row, shards)
        kernel = estimator._resolve_kernel(expression, cast(_core.Rows, table))
        estimator._finish_fit(train, kernel, (table.size, table.columns), y, sample_weight)
    return True


class _ShardedRows:
    """Stands in for Rows where a kernel's parameters are resolved."""

    is_text = False

    def __init__(self, shards: list[Summary]) -> None:
        if len({(shard.columns, shard.names) for shard in shards}) > 1:
            raise ValueError("The partitions of X do not all have the same columns.")
        self._shards = shards
        self.size = sum(shard.size for shard in shards)
        self.columns, self.names = shards[0].columns, shards[0].names

    def moments(self) -> tuple[float, float]:
        sizes, means, variances = np.array([(s.size, s.mean, s.variance) for s in self._shards]).T
        with np.errstate(over="ignore", invalid="ignore"):
            mean = np.average(means, weights=sizes)
            return float(mean), float(np.average(variances + (means - mean) ** 2, weights=sizes))
