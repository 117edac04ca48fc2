"""Compares the estimate of the time left with the time that was really left.

Each figure is the estimate over the truth, after that share of the fit. So 1 is right, and 2 is
twice too long. A dash means that there was no estimate yet.
"""

import os
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterator
from unittest.mock import patch

import numpy as np
from sklearn.base import BaseEstimator

import gramian
from arguments import add_folders
from gramian._core import Call, Progress
from gramian._engine import calls
from workloads import Arrays, load_arrays, prepare, read_workloads

SHARES = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9)


def noisy_rows(count: int) -> Arrays:
    """A smooth boundary in 16 features, with a tenth of the labels flipped."""
    random = np.random.default_rng(0)
    X = random.normal(size=(count, 16))
    y = (np.sin(X[:, 0]) + X[:, 1] * X[:, 2] > 0) != (random.random(count) < 0.1)
    return Arrays(X, y.astype(float), None, np.empty(0))


def ratios(model: BaseEstimator, data: Arrays) -> tuple[float, list[str]]:
    """The seconds that the fit took, and a figure for each of SHARES."""
    reports: list[tuple[float, float | None]] = []

    def note(progress: Progress) -> None:
        reports.append((time.perf_counter() - start, progress.seconds_left))

    def watched_call(owner: calls.HasResources, *_: object) -> Call:
        return calls.make_call(owner, note)

    start = time.perf_counter()
    with patch.object(calls, "make_fit_call", watched_call):
        model.fit(data.train_rows, data.train_targets)
    whole = time.perf_counter() - start
    figures = []
    for share in SHARES:
        # A user sees the last estimate, however old it is.
        shown = [left for seconds, left in reports if seconds <= share * whole]
        left = shown[-1] if shown else None
        figures.append("-" if left is None else f"{left / ((1 - share) * whole):.2f}")
    return whole, figures


def fits(load: Callable[[str], Arrays], rows: int) -> Iterator[tuple[str, BaseEstimator, Arrays]]:
    covtype, arguments = load("covtype100k"), read_workloads()["covtype100k"].estimator_arguments()
    yield "covtype100k", gramian.SVC().set_params(**arguments), covtype
    yield (
        "covtype100k, probabilities",
        gramian.SVC(probability=True).set_params(**arguments),
        covtype,
    )
    noisy = noisy_rows(rows)
    yield "noisy", gramian.SVC(), noisy
    yield "noisy, SVR", gramian.SVR(), noisy
    yield "noisy, one class", gramian.OneClassSVM(), noisy
    yield "noisy / 4, C = 30", gramian.SVC(C=30), noisy_rows(rows // 4)
    yield "noisy / 4, ridge", gramian.KernelRidge(kernel="rbf"), noisy_rows(rows // 4)
    yield "noisy / 4, logistic", gramian.KernelLogisticRegression(), noisy_rows(rows // 4)
    for method in ("cells", "low_rank"):
        yield f"noisy × 5, {method}", gramian.SVC(approximate=method), noisy_rows(5 * rows)


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add_folders(parser)
    parser.add_argument("--rows", type=int, default=200_000, help="noisy rows (default: 200000)")
    parser.add_argument("--only", default="", help="run the fits whose names hold this text")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()

    def load(name: str) -> Arrays:
        return load_arrays(prepare(name, options.data, options.work), options.work)

    print(f"| Fit | Seconds | {' | '.join(f'{share:.0%}' for share in SHARES)} |")
    print("|---|--:|" + "--:|" * len(SHARES))
    for name, model, data in fits(load, options.rows):
        if options.only in name:
            whole, figures = ratios(model.set_params(n_jobs=options.threads), data)
            print(f"| {name} | {whole:.1f} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
