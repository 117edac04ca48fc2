"""Runs calls into the engine: their resources, their progress and their warnings."""

import math
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from joblib import cpu_count
from sklearn.exceptions import ConvergenceWarning

from gramian._core import Call, EngineWarning, Model, Progress, rough_duration

_MAX_THREADS = 2**31 - 1
# None unless a fit of several calls is running. Then it tells whether that fit has warned.
_has_warned: ContextVar[bool | None] = ContextVar("has_warned", default=None)
# A task on a cluster sets this to a function that gives a warning in the caller's process too.
remote_warn: ContextVar[Callable[[str, type[Warning]], None]] = ContextVar("remote_warn")


class LongFitWarning(UserWarning):
    """An exact fit looks like taking over ten minutes. It goes on, but could be approximate."""


class HasResources(Protocol):
    """An estimator, or Resources in its place. Without a ``device`` it runs on the CPU."""

    n_jobs: int | None
    cache_size: float | None


@dataclass
class Resources:
    """The resources for a call that has no estimator at hand."""

    n_jobs: int | None = None
    cache_size: float | None = None
    device: str = "cpu"


def make_call(
    owner: HasResources,
    on_progress: Callable[[Progress], None] | None = None,
    on_long_fit: Callable[[Progress], None] | None = None,
) -> Call:
    """A call that keeps within the owner's ``n_jobs`` and ``cache_size``, on its ``device``."""
    megabytes = owner.cache_size
    budget = 0 if megabytes is None else math.ceil(min(float(megabytes) * 2**20, sys.maxsize))
    handles_signals = threading.current_thread() is threading.main_thread()
    device = getattr(owner, "device", "cpu")
    return Call(
        _count_threads(owner.n_jobs), budget, handles_signals, on_progress, device, on_long_fit
    )


def make_fit_call(
    estimator: HasResources, on_progress: Callable[[Progress], None] | None = None
) -> Call:
    """A call that warns of a long exact fit. The estimator must take ``approximate``."""
    return make_call(estimator, on_progress, partial(warn_of_long_fit, estimator))


def warn_of_long_fit(estimator: HasResources, progress: Progress) -> None:
    if _has_warned.get() or progress.seconds_left is None:
        return
    # The engine sees only where a callable's items are, and cannot tell whether they are numbers.
    functions = getattr(estimator, "_kernel_functions", None)
    if functions is not None and not functions.could_take_numbers():
        return
    if _has_warned.get() is not None:
        _has_warned.set(True)
    name = type(estimator).__name__
    remote_warn.get(warn)(
        f"This exact fit looks like taking {rough_duration(progress.seconds_left)} more. "
        f"{name}(approximate=True) is usually much faster, and nearly as accurate.",
        LongFitWarning,
    )


@contextmanager
def one_long_fit_warning() -> Iterator[None]:
    """Encloses a fit that makes several calls, so that only the first long one warns."""
    token = _has_warned.set(False)
    try:
        yield
    finally:
        _has_warned.reset(token)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Gives a warning that points to the nearest line on the stack that is outside gramian."""
    frame, stacklevel = sys._getframe(), 1
    while frame.f_back and str(frame.f_globals.get("__package__")).partition(".")[0] == "gramian":
        frame, stacklevel = frame.f_back, stacklevel + 1
    warnings.warn(message, category, stacklevel=stacklevel)


def emit_warnings(raised: list[EngineWarning], preface: str = "") -> None:
    """Gives the engine's warnings. `preface` goes in front of those about convergence."""
    for warning in raised:
        if warning.about_convergence:
            warn(preface + warning.message, ConvergenceWarning)
        else:
            warn(warning.message)


class ProgressPrinter:
    """Prints whole lines, at most one a second, which suits a terminal, a log and a notebook."""

    def __init__(self, name: str, *, approximates: bool = False) -> None:
        self._name = name
        self._approximates = approximates
        self._start = time.monotonic()
        self._last_line = -math.inf

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() - self._last_line >= 1:
            if self._approximates:
                # Its counts mix the trial with the fit, and the steps of two different solvers.
                text = "training approximately"
            else:
                problems = f"{progress.problems_done}/{progress.problems} problems"
                text = f"{problems}, {progress.iterations} iterations, gap {progress.gap:.3g}"
            if progress.seconds_left is not None:
                text += f", {rough_duration(progress.seconds_left)} left"
            self.write(text)

    def finish(self, model: Model) -> None:
        reports = model.reports()
        iterations = sum(report.iterations for report in reports)
        gap = max(report.kkt_gap for report in reports)
        vectors = model.support_vectors().size
        self.write(f"done, {vectors} support vectors, {iterations} iterations, gap {gap:.3g}")

    def write(self, text: str) -> None:
        self._last_line = time.monotonic()
        print(f"[{self._name} {self._last_line - self._start:.1f}s] {text}", flush=True)


def _count_threads(n_jobs: int | None) -> int:
    """The number of threads for ``n_jobs``. The result 0 leaves the choice to the engine."""
    if n_jobs is None:
        return 0
    return int(min(n_jobs, _MAX_THREADS) if n_jobs >= 0 else max(cpu_count() + 1 + n_jobs, 1))
