"""Times oneDAL on float32 data in memory, in a child process that runs this file."""

import logging
import pickle
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path

import numpy as np

from measure import Cost, Effort, repeat, run_process
from outcome import Outcome
from svm_tools import PEER_CACHE_MEGABYTES
from workloads import Files, Workload, load_arrays


def run_onedal(workload: Workload, files: Files, work: Path, effort: Effort) -> Outcome:
    """The peak memory is the child's, so it includes Python and the data."""
    load_arrays(files, work)  # Parsed here, to keep the parser's memory out of the child's peak.
    with tempfile.TemporaryDirectory() as folder:
        job, result = Path(folder, "job"), Path(folder, "result")
        job.write_bytes(pickle.dumps((workload, files, work, effort, result)))
        child, _ = run_process([sys.executable, __file__, job])
        outcome: Outcome = pickle.loads(result.read_bytes())
    train = outcome.train
    outcome.train = Cost(train.seconds, child.peak_megabytes, train.stopped, train.runs)
    return outcome


@contextmanager
def accelerated() -> Iterator[None]:
    """Raises unless oneDAL did the work: sklearnex otherwise falls back without a word."""
    logger = logging.getLogger("sklearnex")
    handler = BufferingHandler(capacity=sys.maxsize)
    handlers, level = logger.handlers, logger.level
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.handlers = handlers
        logger.setLevel(level)
    messages = [record.getMessage() for record in handler.buffer]
    if not any("running accelerated" in m for m in messages) or any(
        "fallback" in m for m in messages
    ):
        raise RuntimeError(f"scikit-learn-intelex did not use oneDAL: {messages}")


def _timed(call: Callable[[], object], effort: Effort) -> Cost:
    def run() -> Cost:
        # Native code cannot be interrupted, so the alarm ends the process.
        signal.setitimer(signal.ITIMER_REAL, effort.limit_seconds)
        with accelerated():
            start = time.perf_counter()
            call()
            seconds = time.perf_counter() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        return Cost(seconds, peak_megabytes=0)

    return repeat(run, effort)


def _child(workload: Workload, files: Files, work: Path, effort: Effort, result: Path) -> None:
    from sklearnex.svm import SVC, SVR  # Here, so that the parent runs without it.

    data = load_arrays(files, work)
    rows, test = data.train_rows.astype(np.float32), data.test_rows.astype(np.float32)
    targets = data.train_targets.astype(np.float32)
    del data
    estimator = (SVR if workload.is_regression else SVC)(
        cache_size=PEER_CACHE_MEGABYTES, **workload.estimator_arguments()
    )
    estimator.fit(rows[:50], np.arange(50) % 2).predict(test[:50])  # Loads and starts oneDAL.

    # Each step first records what holds if the alarm ends it.
    stopped = Cost(effort.limit_seconds, peak_megabytes=0, stopped=True)
    outcome = Outcome(train=stopped)
    result.write_bytes(pickle.dumps(outcome))
    outcome.train = _timed(lambda: estimator.fit(rows, targets), effort)
    outcome.support_vectors = len(estimator.support_)
    outcome.predict = stopped
    result.write_bytes(pickle.dumps(outcome))

    def predict() -> None:
        outcome.predictions = estimator.predict(test)

    outcome.predict = _timed(predict, effort)
    result.write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _child(*pickle.loads(Path(sys.argv[1]).read_bytes()))
