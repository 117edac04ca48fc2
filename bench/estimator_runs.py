"""Times one estimator's fit and predict on data in memory, in a child process of its own.

Only the child imports gramian or oneDAL, so no run inherits another's threads, caches or oneTBB.
"""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from scipy import sparse

from measure import Cost, Effort, RunFailed, repeat
from onedal_peer import accelerated
from optimality import Solution
from outcome import Outcome
from report import LIBSVM, ONEDAL, OURS
from svm_tools import PEER_CACHE_MEGABYTES
from workloads import Arrays, Vector

MODULES = {OURS: "gramian", ONEDAL: "sklearnex.svm", LIBSVM: "sklearn.svm"}
WARM_UP_ROWS = 50


@dataclass(frozen=True)
class Problem:
    name: str
    estimator: str
    parameters: dict[str, Any]
    data: Arrays = field(repr=False)


@dataclass(frozen=True)
class Job:
    implementation: str
    problem: Problem
    threads: int
    as_csr: bool
    fit: Effort
    predict: Effort | None = None
    solution: Solution | None = None  # LIBSVM only: predict with this instead of fitting.


@dataclass
class Run:
    outcome: Outcome
    solution: Solution | None = None


def run_job(job: Job) -> Run:
    context = multiprocessing.get_context("fork")  # The child shares the data.
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(job, sender))
    child.start()
    sender.close()
    # The child reports before each step what holds if the alarm ends it there.
    run = Run(Outcome(_stopped(job.fit)))
    with receiver, suppress(EOFError):
        while True:
            run = receiver.recv()
    child.join()
    if child.exitcode not in (0, -signal.SIGALRM):
        raise RunFailed(f"{job.implementation} on {job.problem.name} exited with {child.exitcode}")
    return run


def _stopped(effort: Effort) -> Cost:
    return Cost(effort.limit_seconds, peak_megabytes=0, stopped=True)


def _child(job: Job, parent: Connection) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: job.threads])
    data = job.problem.data
    dtype = np.float32 if job.implementation == ONEDAL else np.float64
    rows, test = (_laid_out(part, job.as_csr, dtype) for part in (data.train_rows, data.test_rows))
    targets: Vector = np.asarray(data.train_targets, dtype)

    def make(**parameters: Any) -> Any:
        kind = getattr(import_module(MODULES[job.implementation]), job.problem.estimator)
        if job.implementation != OURS:
            parameters["cache_size"] = PEER_CACHE_MEGABYTES
        if job.implementation != LIBSVM:
            parameters["n_jobs"] = job.threads
        return kind(**parameters)

    def timed(call: Callable[[], object], effort: Effort) -> Cost:
        def once() -> Cost:
            # The peers cannot be interrupted, so the alarm ends the process.
            signal.setitimer(signal.ITIMER_REAL, effort.limit_seconds)
            with accelerated() if job.implementation == ONEDAL else nullcontext():
                start = time.perf_counter()
                call()
                seconds = time.perf_counter() - start
            signal.setitimer(signal.ITIMER_REAL, 0)
            return Cost(seconds, peak_megabytes=0)

        return repeat(once, effort)

    sample = rows[:WARM_UP_ROWS]
    make().fit(sample, np.arange(sample.shape[0]) % 2).predict(sample)  # Loads it, starts threads.
    estimator = make(**job.problem.parameters)
    run = Run(Outcome(_stopped(job.fit)))
    if job.solution:
        _adopt(estimator, job.solution, rows, targets)
    else:
        run.outcome.train = timed(lambda: estimator.fit(rows, targets), job.fit)
        run.outcome.support_vectors = len(estimator.support_)
    if job.implementation == OURS:
        coefficients = _laid_out(estimator.dual_coef_, False, np.float64)
        run.solution = Solution(
            estimator.support_, estimator.n_support_, coefficients, estimator.intercept_
        )
    if job.predict:
        run.outcome.predict = _stopped(job.predict)
        parent.send(run)

        def predict() -> None:
            run.outcome.predictions = estimator.predict(test)

        run.outcome.predict = timed(predict, job.predict)
    parent.send(run)


def _laid_out(rows: Any, as_csr: bool, dtype: type) -> Any:
    rows = rows.astype(dtype, copy=False)
    if as_csr:
        return sparse.csr_matrix(rows)
    return rows.toarray() if sparse.issparse(rows) else rows


def _adopt(estimator: Any, solution: Solution, rows: Any, targets: Vector) -> None:
    """Gives a scikit-learn estimator a finished solution, to time a predict whose fit is too slow.

    It has no public way in. The test score shows whether these private attributes still serve.
    """
    is_classifier = hasattr(estimator, "decision_function_shape")
    few = np.unique(targets, return_index=True)[1] if is_classifier else np.arange(WARM_UP_ROWS)
    estimator.fit(rows[few], targets[few])
    sign = -1 if is_classifier and len(few) == 2 else 1
    estimator.support_, estimator.support_vectors_ = solution.support, rows[solution.support]
    estimator._n_support = np.resize(solution.counts, len(estimator._n_support)).astype(np.int32)
    estimator._intercept_ = sign * solution.intercepts
    coefficients = np.ascontiguousarray(sign * solution.coefficients)
    estimator._dual_coef_ = coefficients
    if sparse.issparse(rows):  # It reads the stored values as a full table, so zeros are stored.
        estimator._dual_coef_ = sparse.csr_matrix(np.ones_like(coefficients))
        estimator._dual_coef_.data = coefficients.ravel()
