"""Shares out the class pairs and the candidates of data that is in memory."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gramian import _core
from gramian._engine import calls
from gramian._engine.types import Array, Column, Data, Doubles
from gramian._estimators.svm import COSTS, SupportVectorMachine
from gramian._tuning.batch import Parameters, Split, Task, Trial, score_batch
from gramian.dask.workers import Workers, resources_of, with_worker_resources
from gramian.kernels import Kernel

# On a table that is longer and narrower than this, the engine stores no Gram matrix, and a kernel
# value is about as quick to compute as to look up.
_MANY_ROWS, _FEW_FEATURES = 4096, 30
_SMALL_BATCHES_PER_WORKER = 6


@dataclass(frozen=True)
class _Part:
    number: int
    count: int
    kernel: Kernel
    options: dict[str, object]
    resources: calls.Resources


def all_but_kernel(options: object) -> dict[str, object]:
    """The values of the engine's options, which cannot be pickled as they are."""
    names = [name for name in dir(options) if name[0] != "_" and name != "kernel"]
    return {name: getattr(options, name) for name in names}


def fit_by_pairs(
    workers: Workers, estimator: SupportVectorMachine, X: Data, y: Column, sample_weight: Column
) -> None:
    def train(
        rows: _core.Rows,
        targets: Doubles,
        weights: Doubles,
        options: _core.Options,
        call: _core.Call,
    ) -> _core.Model:
        # The pairs in one part share their kernel values, so each worker gets only one part.
        count = min(len(workers.threads()), max(math.comb(len(options.class_weights), 2), 1))
        kernel = estimator._kernel_object(options.kernel)
        others = all_but_kernel(options)
        parts = [_Part(k, count, kernel, others, resources_of(estimator)) for k in range(count)]
        fitted = workers.map(_train_part, [X, targets, weights], parts)
        return _core.join_parts(_core.Dataset(rows, targets, weights), options, fitted, call)

    estimator._fit(X, y, sample_weight, train)


def _train_part(X: Data, targets: Doubles, weights: Doubles, part: _Part) -> bytes:
    options = _core.Options()
    options.kernel, (rows,) = part.kernel._bind(X)
    for name, value in part.options.items():
        setattr(options, name, value)
    call = calls.make_call(with_worker_resources(part.resources))
    data = _core.Dataset(rows, targets, weights)
    return _core.train_part(data, options, part.number, part.count, call)


@dataclass(frozen=True)
class _Batch:
    task: Task  # Its data is taken out, and is sent to the workers only once.
    candidates: list[Parameters]
    splits: range


def score_candidates(
    workers: Workers, task: Task, candidates: Sequence[Parameters], splits: list[Split]
) -> list[Trial]:
    """Runs score_batch on the workers. Candidates of one kernel stay together, for warm starts."""
    by_kernel: dict[Hashable, list[int]] = {}
    for position, candidate in enumerate(candidates):
        setting = {name: value for name, value in candidate.items() if name not in COSTS}
        by_kernel.setdefault(tuple(map(_identity, setting.items())), []).append(position)
    wanted = len(workers.threads()) * _batches_per_worker(task.X)
    cuts = min(len(splits), math.ceil(wanted / len(by_kernel)))
    shares = [range(k * len(splits) // cuts, (k + 1) * len(splits) // cuts) for k in range(cuts)]
    bare = replace(task, X=None, y=np.empty(0), sample_weight=None)
    # The last gamma is usually the largest and slowest, so it must not be left to the end.
    plan = [(positions, share) for positions in reversed(by_kernel.values()) for share in shares]
    batches = [_Batch(bare, [candidates[p] for p in positions], share) for positions, share in plan]
    results = workers.map(_score_batch, [task.X, task.y, task.sample_weight, splits], batches)

    trials = [Trial.unscored(len(splits)) for _ in candidates]
    for (positions, share), found in zip(plan, results, strict=True):
        for position, part in zip(positions, found, strict=True):
            trials[position].merge(part, share)
    return trials


def _batches_per_worker(X: Data) -> int:
    """Small batches keep all workers busy, but splits in one batch share their kernel values."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    is_long_and_narrow = len(shape) == 2 and shape[0] > _MANY_ROWS and shape[1] < _FEW_FEATURES
    return _SMALL_BATCHES_PER_WORKER if is_long_and_narrow else 1


def _identity(parameter: tuple[str, object]) -> Hashable:
    name, value = parameter
    return name, value if isinstance(value, (str, float)) else ("object", id(value))


def _score_batch(
    X: Data, y: Array, weights: Doubles | None, splits: list[Split], batch: _Batch
) -> list[Trial]:
    machine = with_worker_resources(batch.task.machine)
    task = replace(batch.task, machine=machine, X=X, y=y, sample_weight=weights)
    return score_batch(task, batch.candidates, [splits[k] for k in batch.splits])
