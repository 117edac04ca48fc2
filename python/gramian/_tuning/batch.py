"""Cross-validates a batch of candidates.

The arguments and the result of score_batch are plain values that pickle, so a batch can run in
another process. Candidates that differ only in C, nu or epsilon share most of their work, so they
belong in the same batch.
"""

import copy
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import _safe_indexing

from gramian import _core
from gramian._base.kernel_parameter import KernelParameter, as_kernel, is_precomputed
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Data, Doubles
from gramian._estimators.labels import ClassWeight, find_classes, weights_of_classes
from gramian._estimators.svm import SupportVectorMachine
from gramian._tuning import scoring
from gramian.kernels import Kernel

Parameters: TypeAlias = dict[str, Any]
Positions: TypeAlias = NDArray[np.int32]
Split: TypeAlias = tuple[Positions, Positions]


@dataclass(frozen=True)
class Task:
    """What all batches of one search have in common."""

    machine: SupportVectorMachine  # An unfitted SVM, whose parameters a candidate overrides.
    X: Data
    y: Array
    sample_weight: Doubles | None = None
    scorer: scoring.Scorer | None = None  # None stands for the machine's own score method.
    weighs_scores: bool = False

    def machine_for(self, candidate: Parameters) -> SupportVectorMachine:
        return copy.copy(self.machine).set_params(**candidate)


@dataclass
class Trial:
    """One candidate's figures on each split. A score is NaN if its fit or its scorer failed."""

    scores: Doubles
    fit_seconds: Doubles
    score_seconds: Doubles
    # The keys are split numbers. A warning is its message and whether it is about convergence.
    errors: dict[int, str] = field(default_factory=dict)
    warnings: dict[int, list[tuple[str, bool]]] = field(default_factory=dict)

    @classmethod
    def unscored(cls, splits: int) -> Self:
        return cls(np.full(splits, np.nan), np.zeros(splits), np.zeros(splits))

    def merge(self, part: Self, splits: range) -> None:
        """Copies in the figures of `part`, a trial that was run on only these splits."""
        for name in ("scores", "fit_seconds", "score_seconds"):
            getattr(self, name)[splits] = getattr(part, name)
        self.errors |= {splits[k]: error for k, error in part.errors.items()}
        self.warnings |= {splits[k]: raised for k, raised in part.warnings.items()}


def score_batch(task: Task, candidates: Sequence[Parameters], splits: list[Split]) -> list[Trial]:
    trials = [Trial.unscored(len(splits)) for _ in candidates]
    machines = [task.machine_for(candidate) for candidate in candidates]
    if scoring.response_method(task.scorer) in ("predict", "decision_function"):
        for group in groups_by_input(machines):
            _score_together(task, [machines[i] for i in group], splits, [trials[i] for i in group])
    else:
        for machine, trial in zip(machines, trials, strict=True):
            _score_real_fits(task, machine, splits, trial)
    return trials


def groups_by_input(machines: Sequence[SupportVectorMachine]) -> list[list[int]]:
    """Groups the positions of the machines that can share an EngineInput.

    All kernels without Python functions form one group. Any other is grouped with its equals.
    """
    # Each candidate has its own copy of a kernel object, and such objects cannot be hashed.
    keys: list[Kernel | None] = []
    groups: list[list[int]] = []
    for position, machine in enumerate(machines):
        kernel = as_kernel(machine.kernel)
        key = kernel if kernel._functions else None
        if key not in keys:
            keys.append(key)
            groups.append([])
        groups[keys.index(key)].append(position)
    return groups


class EngineInput:
    """A task's data as the engine takes it, for one of the groups from groups_by_input."""

    def __init__(self, task: Task, machine: SupportVectorMachine) -> None:
        self._reader = copy.copy(machine)  # It keeps the column names and the functions.
        _, self.rows, self._y = self._reader._fit_input(task.X, task.y)
        # Each expression is bound only once, because the engine would take two bindings of one
        # function for different kernels, and share no values between them.
        self._expressions: dict[str, _core.Kernel] = {}
        targets = self._y
        if is_classifier(machine):
            self.classes, targets = find_classes(self._y)
        weights = inputs.row_weights(task.sample_weight, self.rows.size)
        self.data = _core.Dataset(self.rows, inputs.doubles(targets), weights)

    def expression(self, kernel: KernelParameter) -> _core.Kernel:
        """The kernel's expression, with its functions and column names bound."""
        expression = as_kernel(kernel)._expression
        if (text := str(expression)) not in self._expressions:
            if functions := self._reader._kernel_functions:
                expression = functions.bind(expression)
            names = list(vars(self._reader).get("feature_names_in_", ()))
            self._expressions[text] = expression.with_column_names(names)
        return self._expressions[text]

    def options(
        self, machine: SupportVectorMachine, splits: Sequence[Split] = ()
    ) -> list[_core.Options]:
        """One Options for all splits, or one each if gamma or class weights depend on the rows."""
        expression = self.expression(machine.kernel)
        is_scaled = machine.gamma == "scale" and expression.leaves_gamma_out()
        class_weight = getattr(machine, "class_weight", None)
        varies = splits and (is_scaled or class_weight is not None)
        by_split = []
        for train in [train for train, _ in splits] if varies else [None]:
            rows = self.rows
            if is_scaled and train is not None:
                rows = _core.select_rows(rows, train)
            options = machine._options(machine._resolve_kernel(expression, rows))
            if class_weight is not None:
                options.class_weights = self._class_weights(class_weight, train)
            by_split.append(options)
        return by_split

    def _class_weights(
        self, class_weight: ClassWeight, train: Positions | None
    ) -> dict[float, float]:
        y = self._y if train is None else self._y[train]
        present = np.unique(y)
        labels = self.classes.searchsorted(present)
        if class_weight == "balanced":
            weights = weights_of_classes(class_weight, present, y)
        else:
            weights = weights_of_classes(class_weight, self.classes, self._y)[labels]
        return dict(zip(map(float, labels), weights.tolist(), strict=True))


def _score_together(
    task: Task, machines: list[SupportVectorMachine], splits: list[Split], trials: list[Trial]
) -> None:
    engine_input = EngineInput(task, machines[0])
    classifies = is_classifier(task.machine)

    def receive(candidate: int, split: int, result: _core.HeldOut) -> None:
        trial, test = trials[candidate], splits[split][1]
        trial.fit_seconds[split] = result.seconds
        if result.error or (classifies and len(result.classes()) < 2):
            trial.errors[split] = result.error or "the training rows have only 1 class"
            return
        trial.warnings[split] = [(w.message, w.about_convergence) for w in result.warnings()]
        stand_in = (
            scoring.HeldOutClassifier(result, engine_input.classes, task.machine)
            if classifies
            else scoring.HeldOutRegressor(result)
        )
        _record_score(task, stand_in, test, test, trial, split)

    printer = None
    if task.machine.verbose:
        approximates = any(machine._approximates() for machine in machines)
        printer = calls.ProgressPrinter("search", approximates=approximates)
    options = [engine_input.options(machine, splits) for machine in machines]
    call = calls.make_fit_call(task.machine, printer)
    _core.fit_candidates(engine_input.data, options, splits, receive, call)


def _score_real_fits(
    task: Task, machine: SupportVectorMachine, splits: list[Split], trial: Trial
) -> None:
    for split, (train, test) in enumerate(splits):
        fitted = copy.copy(machine).set_params(verbose=False)
        seen, unseen = _safe_indexing(task.X, train), _safe_indexing(task.X, test)
        if is_precomputed(machine.kernel):
            seen, unseen = np.asarray(seen)[:, train], np.asarray(unseen)[:, train]
        weights = None if task.sample_weight is None else task.sample_weight[train]
        start = time.perf_counter()
        try:
            fitted.fit(seen, task.y[train], weights)
        except ValueError as error:
            trial.errors[split] = str(error)
        trial.fit_seconds[split] = time.perf_counter() - start
        if split not in trial.errors:
            _record_score(task, fitted, unseen, test, trial, split)


def _record_score(
    task: Task, estimator: BaseEstimator, X: Data, test: Positions, trial: Trial, split: int
) -> None:
    weights = task.sample_weight
    weights = weights[test] if weights is not None and task.weighs_scores else None
    start = time.perf_counter()
    try:
        trial.scores[split] = scoring.apply_scorer(task.scorer, estimator, X, task.y[test], weights)
    except (ValueError, ArithmeticError) as error:
        trial.errors[split] = f"scoring failed: {error}"
    trial.score_seconds[split] = time.perf_counter() - start
