#!/usr/bin/env python3
"""Times LinearSVC and LinearSVR beside scikit-learn's, one thread each, and compares objectives."""

import time
import warnings
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import svm
from sklearn.preprocessing import normalize

import gramian
from arguments import BUILD
from report import OURS, markdown_table
from workloads import Vector, load_arrays, prepare, read_workloads

Problem = tuple[Any, Vector]

CLASSIFIERS: dict[str, dict[str, Any]] = {
    "squared": {},
    "hinge": {"loss": "hinge"},
    "l1": {"penalty": "l1"},
    "crammer-singer": {"multi_class": "crammer_singer"},
}
REGRESSORS: dict[str, dict[str, Any]] = {
    "svr": {},
    "squared-svr": {"loss": "squared_epsilon_insensitive", "epsilon": 0.1},
}
# No further repeat starts once a comparison has taken this many seconds.
ENOUGH_SECONDS = 3


def dense_rows(rows: int, features: int) -> Any:
    return np.random.default_rng(0).normal(size=(rows, features))


def unscaled_rows(rows: int, features: int) -> Any:
    """The features are off centre, and their scales span a factor of 1,000."""
    return (dense_rows(rows, features) + 2) * np.geomspace(1, 1000, features)


def text_rows(rows: int, words: int, length: int) -> Any:
    """Rows of unit length, whose words are about as unevenly frequent as those of real text."""
    columns = (words ** np.random.default_rng(0).random(rows * length)).astype(np.int32) - 1
    offsets = np.arange(0, rows * length + 1, length, dtype=np.int32)
    matrix = sparse.csr_matrix((np.log(columns + 2.0), columns, offsets), shape=(rows, words))
    matrix.sum_duplicates()
    return normalize(matrix)


def with_targets(X: Any, classes: int) -> Problem:
    """Noisy linear targets. With no classes they are numbers."""
    random = np.random.default_rng(1)
    values = X @ random.normal(size=(X.shape[1], max(classes, 1)))
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    values += 0.5 * random.normal(size=values.shape)
    return X, values.argmax(axis=1) if classes else values[:, 0]


MADE_UP: dict[str, Callable[[], Problem]] = {
    "tall": lambda: with_targets(dense_rows(50_000, 20), 2),
    "medium": lambda: with_targets(dense_rows(6000, 200), 2),
    "wide": lambda: with_targets(dense_rows(1000, 4000), 2),
    "unscaled": lambda: with_targets(unscaled_rows(5000, 30), 2),
    "text": lambda: with_targets(text_rows(20_000, 50_000, 80), 2),
    "classes": lambda: with_targets(dense_rows(5000, 50), 20),
    "tall-numbers": lambda: with_targets(dense_rows(20_000, 50), 0),
    "text-numbers": lambda: with_targets(text_rows(20_000, 50_000, 80), 0),
}


def objective(model: Any, X: Any, y: Vector) -> float:
    """What both libraries minimise, summed over the functions."""
    weights = np.append(model.coef_, model.intercept_)
    penalty = weights @ weights / 2
    if not hasattr(model, "classes_"):
        losses = np.maximum(np.abs(y - model.predict(X)) - model.epsilon, 0)
        return float(penalty + model.C * np.sum(losses ** (2 if "squared" in model.loss else 1)))
    values = model.decision_function(X).reshape(len(y), -1)
    own = y[:, None] == model.classes_[-values.shape[1] :]
    if model.multi_class == "crammer_singer":
        return float(penalty + model.C * np.sum((values + ~own).max(axis=1) - values[own]))
    if model.penalty == "l1":
        penalty = np.abs(weights).sum()
    losses = np.maximum(1 - np.where(own, values, -values), 0)
    return float(penalty + model.C * np.sum(losses ** (2 if "squared" in model.loss else 1)))


def timed_fit(model: Any, problem: Problem) -> tuple[float, bool]:
    """The CPU seconds of a fit, and whether it warned."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = time.process_time()
        model.fit(*problem)
        return time.process_time() - start, bool(caught)


def compare(problem: Problem, kind: str, c: float, repeats: int) -> tuple[float, list[str]]:
    """How many times as fast gramian is, and the cells that report the comparison."""
    name = "LinearSVC" if kind in CLASSIFIERS else "LinearSVR"
    options = {**(CLASSIFIERS | REGRESSORS)[kind], "C": c, "random_state": 0}
    models = [getattr(gramian, name)(n_jobs=1, **options), getattr(svm, name)(**options)]
    # The two take turns, so that a busy spell on the machine slows both.
    runs: list[list[tuple[float, bool]]] = []
    while len(runs) < repeats and sum(fit[0] for run in runs for fit in run) < ENOUGH_SECONDS:
        runs.append([timed_fit(model, problem) for model in models])
    seconds = [median(run[which][0] for run in runs) for which in (0, 1)]
    times = [f"{seconds[which]:.3f}{'*' if runs[0][which][1] else ''}" for which in (0, 1)]
    ours, theirs = (objective(model, *problem) for model in models)
    speed = seconds[1] / seconds[0]
    return speed, [*times, f"{speed:.1f}×", f"{ours / theirs - 1:+.0e}"]


def kinds_for(y: Vector, wanted: list[str]) -> list[str]:
    classes = len(np.unique(y)) if np.array_equal(y, np.round(y)) else 0
    kinds = CLASSIFIERS if classes else REGRESSORS
    # With two classes, Crammer and Singer's loss is the hinge.
    return [kind for kind in wanted if kind in kinds and (kind != "crammer-singer" or classes > 2)]


def main() -> None:
    workloads = read_workloads()
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="folder of NAME.train and NAME.test")
    parser.add_argument("--work", type=Path, default=BUILD / "bench", help="for prepared data")
    parser.add_argument("--only", nargs="+", choices=[*MADE_UP, *workloads], help="these data")
    kinds = [*CLASSIFIERS, *REGRESSORS]
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds, help="these objectives")
    parser.add_argument("-C", type=float, default=1, help="default: 1")
    parser.add_argument("--repeats", type=int, default=5, help="fits to a median (default: 5)")
    arguments = parser.parse_args()
    # scikit-learn takes many minutes on Fashion-MNIST, so that runs only if it is named.
    real = [name for name in workloads if name != "fashion"] if arguments.data else []
    names = arguments.only or [*MADE_UP, *real]
    if not arguments.data and not set(names) <= set(MADE_UP):
        parser.error("real data needs its folder")

    heads = ["Data", "Objective", f"{OURS}, s", "scikit-learn, s", "Speed", "Excess objective"]
    print(markdown_table(heads, []), flush=True)
    speeds = []
    for name in names:
        if name in MADE_UP:
            problem = MADE_UP[name]()
        else:
            arrays = load_arrays(prepare(name, arguments.data, arguments.work), arguments.work)
            problem = arrays.train_rows, arrays.train_targets
        for kind in kinds_for(problem[1], arguments.kinds):
            speed, cells = compare(problem, kind, arguments.C, arguments.repeats)
            speeds.append(speed)
            print(f"| {' | '.join([name, kind, *cells])} |", flush=True)
    print("\nA * marks a fit that warned. The excess is a share of scikit-learn's objective.")
    if speeds:
        print(
            f"Speed: {geometric_mean(speeds):.1f}× in geometric mean, {min(speeds):.1f}× at least."
        )


if __name__ == "__main__":
    main()
