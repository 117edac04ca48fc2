"""Fits one SVM to a Dask collection, whose rows stay on the workers."""

import contextlib
from functools import partial
from typing import Any, cast

import dask
import numpy as np

from gramian import _core, _inputs
from gramian._dask_partitions import by_rows
from gramian._dask_shards import Shards, Summary
from gramian._dask_workers import Resources, Workers
from gramian._kernel_parameter import _checked_kernel, _resolved, is_precomputed


def fit(workers: Workers, estimator: Any, X: Any, y: Any, sample_weight: Any) -> None:
    estimator._begin_fit()
    kernel = _checked_kernel(estimator)
    if kernel._functions or is_precomputed(kernel):
        raise ValueError(
            "A Dask collection needs a built-in kernel on numbers. For a callable or a "
            "precomputed one, pass X in memory."
        )
    if y is None and estimator._has_targets():
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but it is None.")
    X, y, sample_weight = _persisted_together(workers, [by_rows(X), y, sample_weight])
    with contextlib.closing(Shards(workers, X, Resources(estimator))) as shards:
        table = _Table(shards.summaries())
        targets = _inputs.NO_VALUES
        if estimator._has_targets():
            targets = _inputs.targets_of_objects(range(table.size), workers.in_memory(y))
        estimator.n_features_in_ = table.columns
        if table.names:
            estimator.feature_names_in_ = np.array(table.names, dtype=object)
        estimator._finish_fit(
            partial(_core.train_sharded, shards.shard_of_row, shards),
            _resolved(kernel._expression, estimator, cast(_core.Rows, table)),
            (table.size, table.columns),
            targets,
            workers.in_memory(sample_weight),
        )


def _persisted_together(workers: Workers, values: list[Any]) -> list[Any]:
    """What they have in common is computed once, so their rows match even if it is random."""
    lazy = [value for value in values if dask.is_dask_collection(value)]
    persisted = iter(workers.client.persist(lazy))
    return [next(persisted) if dask.is_dask_collection(value) else value for value in values]


class _Table:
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
