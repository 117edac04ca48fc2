"""Fits an approximate model with ordinary Dask tasks. The client gets only the finished model."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, TypeAlias, cast

import numpy as np
from distributed import Future
from sklearn.base import is_classifier, is_outlier_detector

from gramian import _core, kernels
from gramian._base.parameters import check_parameters
from gramian._engine import calls, inputs
from gramian._engine.types import Column, Doubles
from gramian._estimators.labels import balancing_factors
from gramian._estimators.logistic import KernelLogisticRegression
from gramian._estimators.ridge import KernelRidge
from gramian._estimators.svm import SupportVectorMachine
from gramian.dask.allocator import reusing_memory
from gramian.dask.blocks import Block, TargetKind
from gramian.dask.graphs import Graph, release
from gramian.dask.holds import Holds
from gramian.dask.jobs import all_but_kernel
from gramian.dask.leading import lead
from gramian.dask.rounds import Layout, Part, Rounds
from gramian.dask.shuffle import Message
from gramian.dask.spread_table import SpreadTable, fit_on_table
from gramian.dask.summaries import built_in_kernel, require_targets
from gramian.dask.teams import equal_shares, overlaps, seats_for
from gramian.dask.workers import Workers, resources_of, with_worker_resources

Machine: TypeAlias = SupportVectorMachine | KernelRidge | KernelLogisticRegression
_Options: TypeAlias = _core.Options | _core.RidgeOptions | _core.LogisticOptions


def fit(workers: Workers, estimator: Machine, X: Any, y: Column, sample_weight: Column) -> None:
    if isinstance(estimator, SupportVectorMachine):
        check_parameters(estimator, estimator._checked_parameters)
    else:
        estimator._check_parameters()
        check_parameters(estimator, ["degree"])  # A fractional one would need a Python function.
    built_in_kernel(estimator)
    require_targets(estimator, y)
    kind = _target_kind(estimator)
    columns = [None if kind == "none" else y, sample_weight, None]
    fit_on_table(workers, kind, estimator.n_jobs, X, columns, partial(fit_table, estimator))


def _target_kind(estimator: Machine) -> TargetKind:
    if is_classifier(estimator):
        return "classes"
    if is_outlier_detector(estimator):
        return "none"
    return "table" if isinstance(estimator, KernelRidge) else "numbers"


def fit_table(estimator: Machine, table: SpreadTable) -> None:
    """Fits the estimator in place. It releases the table's blocks once it has cut them up."""
    kernel = table.rows.resolve_kernel(estimator, built_in_kernel(estimator))
    # The estimator reads y only for its classes and their weights, so two rows can stand for each
    # class. With one for each, scikit-learn would warn that y looks like a numeric target.
    y, weights = np.repeat(table.classes, 2), np.repeat(table.masses / 2, 2)
    if not is_classifier(estimator):
        y = np.zeros((len(y), *table.surveys[0].target_shape))
    train = partial(_train, table, resources_of(estimator))
    with _balancing_by_counts(estimator, table):
        estimator._finish_fit(train, kernel, (len(y), table.rows.columns), y, weights)
    if isinstance(estimator, SupportVectorMachine):
        estimator.shape_fit_ = (table.rows.size, table.rows.columns)


@contextlib.contextmanager
def _balancing_by_counts(estimator: Machine, table: SpreadTable) -> Iterator[None]:
    """An SVM balances its classes by their numbers of rows, which the stand-in rows do not show."""
    is_svm = isinstance(estimator, SupportVectorMachine)
    if not (is_svm and getattr(estimator, "class_weight", None) == "balanced"):
        yield
        return
    estimator.class_weight = dict(zip(table.classes, balancing_factors(table.counts), strict=True))
    try:
        yield
    finally:
        estimator.class_weight = "balanced"


@dataclass(frozen=True)
class _Problem:
    options_type: type[_Options]
    kernel: str
    options: dict[str, object]
    target_columns: int
    resources: calls.Resources


@dataclass(frozen=True)
class _Warning:
    """An EngineWarning that can be pickled."""

    message: str
    about_convergence: bool


def _train(
    table: SpreadTable,
    resources: calls.Resources,
    targets: Doubles,
    weights: Doubles,
    options: _Options,
    call: _core.Call,
) -> Any:
    """The estimator's Trainer. `targets` are the stand-in rows', and give each class's code."""
    columns = targets.size // len(targets)
    problem = _Problem(
        type(options), str(options.kernel), all_but_kernel(options), columns, resources
    )
    parts, layout = _lay_out(table, targets[::2], resources.n_jobs)
    try:
        for part in parts:
            part.exception()  # This waits. Any error comes up in the first round.
        table.close()
        encoded, warnings = lead(table.workers, _train_on_worker, problem, layout)
    finally:
        release(parts)
    sections = _core.from_message(encoded)
    if isinstance(options, _core.Options):
        return sections.get_model()
    # An SVM's sections keep its warnings, but those of the other machines do not.
    calls.emit_warnings(cast(list[_core.EngineWarning], warnings))
    is_ridge = isinstance(options, _core.RidgeOptions)
    return (_core.RidgeModel if is_ridge else _core.LogisticModel).get(sections, {})


def _lay_out(table: SpreadTable, codes: Doubles, n_jobs: int | None) -> tuple[list[Future], Layout]:
    """Cuts the blocks where one thread's share ends, and takes each part to its worker."""
    size = sum(survey.size_in_bytes for survey in table.surveys)
    ends = list(accumulate(survey.summary.size for survey in table.surveys))
    seats = seats_for(table.workers, size, n_jobs, table.blocks)
    graph, parts, spans = Graph(table.workers.client), [], []
    for seat, share in zip(seats, equal_shares(ends[-1], len(seats)), strict=True):
        first = share.start
        for block, rows in overlaps(share, ends):
            digest = table.surveys[block].summary.digest
            own_codes = codes[table.class_places[block]]
            # A part is cut out beside its block, so that no other rows travel with it.
            part = graph.add(_cut_part, table.blocks[block], digest, own_codes, rows, first)
            parts.append(graph.add(_keep_part, part, on=seat.address))
            spans.append(range(first, first + len(rows)))
            first += len(rows)
    futures = graph.submit(parts)
    return futures, Layout([future.key for future in futures], spans, size)


def _cut_part(block: Block, digest: bytes, codes: Doubles, rows: range, first_row: int) -> Part:
    block.check(digest)
    targets = block.targets if block.classes is None else codes[block.targets]
    weights = inputs.NO_VALUES if block.weights is None else block.weights
    if len(rows) == block.size:
        return Part(block.rows, targets, weights, first_row)
    # A view would keep the whole block in memory, unknown to Dask.
    matrix, targets, weights = (
        each[rows.start : rows.stop].copy() for each in (block.rows, targets, weights)
    )
    return Part(matrix, targets, weights, first_row)


def _keep_part(part: Part) -> Part:
    """Running this on a worker brings the part there, and converts it for the engine."""
    part.partition()
    return part


@reusing_memory()
def _train_on_worker(
    workers: Workers, problem: _Problem, layout: Layout
) -> tuple[Message, list[_Warning]]:
    options: Any = problem.options_type()
    options.kernel = kernels.parse(problem.kernel)._expression
    for name, value in problem.options.items():
        setattr(options, name, value)
    # No round is under way while the engine works here, so it may use all the worker's threads.
    call = calls.make_call(with_worker_resources(problem.resources))
    with contextlib.closing(Holds(workers.client)) as holds:
        rounds = Rounds(workers, holds, layout, problem.resources)
        model: _core.Model | _core.RidgeModel | _core.LogisticModel
        if isinstance(options, _core.RidgeOptions):
            model = _core.train_partitioned(rounds, options, problem.target_columns, call)
        else:
            model = _core.train_partitioned(rounds, options, call)
    sections = _core.Sections()
    if isinstance(model, _core.Model):
        sections.put_model(model)
    else:
        model.put(sections)
    warnings = [_Warning(w.message, w.about_convergence) for w in model.warnings()]
    return _core.to_message(sections), warnings
