"""Tunes an SVM on a Dask collection: a search on a sample, and then a fit to all the rows."""

import copy
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask.array
import numpy as np
from dask.task_spec import Task, TaskRef
from dask.typing import DaskCollection, Key
from sklearn.base import is_classifier
from sklearn.model_selection import PredefinedSplit

from gramian._engine import inputs
from gramian._engine.types import Array, Column, Data, Matrix
from gramian._estimators.svm import SupportVectorMachine
from gramian._tuning.machine import TunedMachine
from gramian._tuning.results import Search
from gramian._tuning.scoring import checked_scorer, takes_weights
from gramian._tuning.space import kernels_of
from gramian.dask import approximate_fit, jobs, sharded_fit
from gramian.dask.blocks import Block, TargetKind
from gramian.dask.graphs import Graph
from gramian.dask.leading import lead
from gramian.dask.partitions import stacked
from gramian.dask.spread_table import SpreadTable, fit_on_table
from gramian.dask.summaries import built_in_kernel, require_targets
from gramian.dask.workers import Workers

# A longer table is sampled down to about so many rows, which each worker then holds.
MOST_SEARCH_ROWS = 50_000
# A rare class gets more than its share of the sample, so that each fold has some of it.
_FEWEST_ROWS_OF_A_CLASS = 20


@dataclass(frozen=True)
class _Draw:
    """The rows to take from one block."""

    key: Key
    digest: bytes
    counts: Array  # For each class of the block.


def fit(
    workers: Workers,
    estimator: TunedMachine[Any],
    X: DaskCollection,
    y: Column,
    sample_weight: Column,
    groups: Column,
) -> None:
    require_built_in_kernels(estimator)
    require_targets(estimator, y)
    if sample_weight is not None:
        takes_weights(checked_scorer(estimator))  # The search's own warning stays on its worker.
    searcher = copy.copy(estimator)
    if hasattr(estimator.cv, "__iter__") and not hasattr(estimator.cv, "split"):
        searcher.cv = list(estimator.cv)  # A generator cannot be sent.

    def fit_table(table: SpreadTable) -> None:
        is_sampled = table.rows.size > MOST_SEARCH_ROWS
        if is_sampled and isinstance(searcher.cv, (list, PredefinedSplit)):
            raise ValueError(
                f"X has {table.rows.size} rows, so the search runs on a sample, which a cv that "
                "lists rows does not suit. Give cv as a number of folds, or as a splitter."
            )
        search = lead(workers, _search, searcher, _draws(table, MOST_SEARCH_ROWS))
        estimator._refit(search, partial(_refit, table, is_sampled, sample_weight is not None))

    kind: TargetKind = "classes" if is_classifier(estimator) else "numbers"
    fit_on_table(workers, kind, estimator.n_jobs, X, [y, sample_weight, groups], fit_table)


def require_built_in_kernels(estimator: TunedMachine[Any]) -> None:
    """The last fit may need one, and should not refuse the kernel only after the search."""
    machine, _ = estimator._machine_and_space()
    for kernel in kernels_of(estimator):
        built_in_kernel(machine.set_params(kernel=kernel))


def _draws(table: SpreadTable, size: int) -> list[_Draw]:
    """Each class gives its share of the sample, and each block its share of that."""
    counts = table.counts
    quotas = np.clip(counts * size // table.rows.size, _FEWEST_ROWS_OF_A_CLASS, None)
    quotas, passed, draws = np.minimum(quotas, counts), np.zeros_like(counts), []
    for block, survey, places in zip(table.blocks, table.surveys, table.class_places, strict=True):
        before = passed[places] * quotas[places] // counts[places]
        passed[places] += survey.counts
        after = passed[places] * quotas[places] // counts[places]
        draws.append(_Draw(block.key, survey.summary.digest, after - before))
    return draws


def _gathered(workers: Workers, draws: list[_Draw]) -> list[Any]:
    """X, y, the weights and the groups of the sample, whose rows keep their order."""
    graph = Graph(workers.client)
    samples = graph.compute(
        [
            graph.add(_sample, TaskRef(draw.key), draw, seed)
            for seed, draw in enumerate(draws)
            if draw.counts.any()
        ]
    )
    return [None if each[0] is None else stacked(list(each)) for each in zip(*samples, strict=True)]


def _sample(block: Block, draw: _Draw, seed: int) -> list[object]:
    block.check(draw.digest)
    random, positions = np.random.default_rng(seed), block.class_positions()
    by_class = [
        random.choice(np.flatnonzero(positions == position), count, replace=False)
        for position, count in enumerate(draw.counts)
    ]
    rows = np.sort(np.concatenate(by_class))
    columns = [None if c is None else c[rows] for c in (block.y(), block.weights, block.groups)]
    return [_with_names(block.rows[rows], block.names), *columns]


def _with_names(rows: Matrix, names: tuple[str, ...]) -> Data:
    if not names or inputs.is_sparse(rows):
        return rows
    import pandas

    return pandas.DataFrame(rows, columns=list(names), copy=False)


def _search(workers: Workers, estimator: TunedMachine[Any], draws: list[_Draw]) -> Search:
    X, y, weights, groups = _gathered(workers, draws)
    return estimator._search(X, y, weights, groups, partial(jobs.score_candidates, workers))[1]


def _refit(
    table: SpreadTable, is_sampled: bool, has_weights: bool, best: SupportVectorMachine
) -> None:
    if best._approximates():
        approximate_fit.fit_table(best, table)
        return
    # An exact solver keeps some numbers for each row, so it too runs on a worker.
    draws = _draws(table, table.rows.size)
    if is_sampled:
        fitted = lead(table.workers, _fit_by_shards, best, draws, has_weights)
    else:
        fitted = lead(table.workers, _fit_by_pairs, best, draws)
    best.__dict__.update(vars(fitted))
    best._report_training(best._model, None)


def _fit_by_pairs(
    workers: Workers, machine: SupportVectorMachine, draws: list[_Draw]
) -> SupportVectorMachine:
    X, y, weights, _ = _gathered(workers, draws)
    jobs.fit_by_pairs(workers, machine, X, y, weights)
    return machine


def _fit_by_shards(
    workers: Workers, machine: SupportVectorMachine, draws: list[_Draw], has_weights: bool
) -> SupportVectorMachine:
    X = _collection(draws, _rows_of)
    weights = _collection(draws, _weights_of) if has_weights else None
    sharded_fit.fit(workers, machine, X, _collection(draws, Block.y), weights)
    return machine


def _collection(draws: list[_Draw], member: Callable[[Block], object]) -> Any:
    """A collection with that member of each block as a partition. It is never used as an array."""
    name = f"gramian_member-{uuid.uuid4().hex}"
    tasks = {
        (name, k): Task((name, k), _checked_member, TaskRef(draw.key), draw.digest, member)
        for k, draw in enumerate(draws)
    }
    sizes = tuple(int(draw.counts.sum()) for draw in draws)
    return dask.array.Array(tasks, name, (sizes,), meta=np.empty(0))


def _checked_member(block: Block, digest: bytes, member: Callable[[Block], object]) -> object:
    block.check(digest)
    return member(block)


def _rows_of(block: Block) -> Data:
    return _with_names(block.rows, block.names)


def _weights_of(block: Block) -> Column:
    return block.weights
