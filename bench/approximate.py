"""Measures approximate=True: against LightGBM, on ten million rows, and against exact models."""

import json
import os
import sys
import time
from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from statistics import median

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

import gramian
from arguments import add_folders
from measure import run_process
from workloads import Arrays, load_arrays, prepare, read_workloads

PARTS = ("boosting", "growth", "accuracy")
FEATURES = 16
WRONG_LABELS = 0.1
EXACT_ROWS = 50_000
TEST_ROWS = 200_000
MEGABYTE = 2**20


def smooth_problem(rows: int, seed: int) -> tuple[NDArray[np.float64], NDArray[np.int8]]:
    """Normal features. The label is the sign of a fixed sum of waves, and is then often flipped."""
    waves = np.random.default_rng(0).normal(size=(FEATURES, 8)) / np.sqrt(FEATURES)
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(rows, FEATURES)), np.empty(rows, np.int8)
    # Working in blocks keeps the peak memory at that of the data itself.
    for first in range(0, rows, 100_000):
        block = X[first : first + 100_000]
        truth = np.sin(block @ waves + np.arange(8)).sum(axis=1) > 0
        y[first : first + 100_000] = truth ^ (random.random(len(block)) < WRONG_LABELS)
    return X, y


def seconds_to_fit(model: BaseEstimator, data: Arrays) -> float:
    start = time.perf_counter()
    model.fit(data.train_rows, data.train_targets)
    return time.perf_counter() - start


def score_of(model: BaseEstimator, data: Arrays) -> float:
    return 100 * float(model.score(data.test_rows, data.test_targets))


def compare_with_boosting(arguments: Namespace) -> None:
    from lightgbm import LGBMClassifier  # The other parts run without it.

    data = load_arrays(prepare("covtype", arguments.data, arguments.work), arguments.work)
    parameters = read_workloads()["covtype100k"].estimator_arguments()
    models = {
        "LightGBM's defaults": LGBMClassifier(n_jobs=arguments.threads, verbose=-1),
        "`approximate=True`": gramian.SVC(**parameters, approximate=True, n_jobs=arguments.threads),
    }
    # The two take turns, so that a change in the machine's load falls on both.
    turns = [[seconds_to_fit(m, data) for m in models.values()] for _ in range(arguments.repeats)]
    seconds = [median(side) for side in zip(*turns, strict=True)]
    print("| covtype | Seconds | Over LightGBM's | Accuracy, % |\n|---|--:|--:|--:|")
    for (name, model), own in zip(models.items(), seconds, strict=True):
        print(f"| {name} | {own:.1f} | {own / seconds[0]:.2f} | {score_of(model, data):.2f} |")


def fit_generated(rows: int, threads: int) -> None:
    """Runs in a process of its own, so that its peak memory is that of this fit."""
    X, y = smooth_problem(rows, seed=1)
    model = gramian.SVC(approximate=rows > EXACT_ROWS, n_jobs=threads)
    start = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - start
    score = 100 * model.score(*smooth_problem(TEST_ROWS, seed=2))
    print(json.dumps([model.approximation_ or "exact", seconds, score]))


def measure_growth(arguments: Namespace) -> None:
    print("| Rows | Method | Seconds | Data, MB | Peak, MB | Accuracy, % |")
    print("|--:|---|--:|--:|--:|--:|")
    for rows in (EXACT_ROWS, *arguments.rows):
        command = [sys.executable, __file__, ".", f"--fit={rows}", f"--threads={arguments.threads}"]
        runs = [run_process(command) for _ in range(arguments.repeats)]
        methods, seconds, scores = zip(*(json.loads(output) for _, output in runs), strict=True)
        peak = max(cost.peak_megabytes for cost, _ in runs)
        print(
            f"| {rows:,} | {methods[0]} | {median(seconds):.1f} "
            f"| {rows * FEATURES * 8 / MEGABYTE:,.0f} | {peak:,.0f} | {scores[0]:.2f} |",
            flush=True,
        )


def compare_with_exact(arguments: Namespace) -> None:
    print("| Workload | Rows | Exact | Cells | Low rank | `True` takes | Its time over the exact |")
    print("|---|--:|--:|--:|--:|---|--:|")
    for name in arguments.workloads:
        workload = read_workloads()[name]
        data = load_arrays(prepare(name, arguments.data, arguments.work), arguments.work)
        machine = gramian.SVR if workload.is_regression else gramian.SVC
        base = machine(**workload.estimator_arguments(), n_jobs=arguments.threads)
        models = [clone(base).set_params(approximate=a) for a in (False, "cells", "low_rank", True)]
        seconds = [seconds_to_fit(model, data) for model in models]
        scores = " | ".join(f"{score_of(model, data):.2f}" for model in models[:3])
        print(
            f"| {name} | {len(data.train_targets):,} | {scores} | {models[3].approximation_} "
            f"| {seconds[3] / seconds[0]:.1f} |",
            flush=True,
        )


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add_folders(parser)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument(
        "--workloads",
        nargs="+",
        choices=read_workloads(),
        default=["a9a", "ijcnn1", "cod-rna", "letter", "shuttle", "cadata", "covtype100k"],
    )
    parser.add_argument("--repeats", type=int, default=3, help="(default: 3)")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--fit", type=int, help=SUPPRESS)
    arguments = parser.parse_args()
    if arguments.fit:
        fit_generated(arguments.fit, arguments.threads)
        return
    runners = (compare_with_boosting, measure_growth, compare_with_exact)
    for name, run in zip(PARTS, runners, strict=True):
        if name in arguments.parts:
            run(arguments)
            print()


if __name__ == "__main__":
    main()
