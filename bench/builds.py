#!/usr/bin/env python3
"""Times this build of gramian beside another, such as that of an earlier commit."""

import json
import os
import subprocess
import sys
import time
from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path
from statistics import geometric_mean, median

import gramian
from arguments import BUILD, add_folders
from report import markdown_table
from workloads import load_arrays, prepare, read_workloads

LEAST_SECONDS = 1.5


def time_here(name: str, arguments: Namespace) -> list[float]:
    """The median seconds of a fit and of a prediction, by the build that was imported."""
    # All of covtype is too large for the peers, so it is no workload of its own.
    workload = read_workloads()["covtype100k" if name == "covtype" else name]
    data = load_arrays(prepare(name, arguments.data, arguments.work), arguments.work)
    machine = gramian.SVR if workload.is_regression else gramian.SVC
    model = machine(n_jobs=arguments.threads).set_params(**workload.estimator_arguments())
    # A single short run mostly measures how quickly the system hands out fresh memory.
    runs: list[tuple[float, float]] = []
    while sum(map(sum, runs)) < LEAST_SECONDS:
        start = time.perf_counter()
        model.fit(data.train_rows, data.train_targets)
        fitted = time.perf_counter()
        model.predict(data.test_rows)
        runs.append((fitted - start, time.perf_counter() - fitted))
    return [median(step) for step in zip(*runs, strict=True)]


def time_in(build: Path, name: str) -> list[float]:
    # A process can import only one build.
    command = [sys.executable, *sys.argv, "--child", name]
    environment = os.environ | {"PYTHONPATH": str(build / "python")}
    seconds: list[float] = json.loads(subprocess.check_output(command, env=environment))
    return seconds


def compare(name: str, arguments: Namespace) -> list[tuple[float, float]]:
    """This build's median and the other's, for training and then for prediction."""
    # The two take turns, so that a busy spell on the machine slows both.
    runs = [
        (time_in(arguments.build, name), time_in(arguments.other, name))
        for _ in range(arguments.repeats)
    ]
    return [
        (median(ours[step] for ours, _ in runs), median(other[step] for _, other in runs))
        for step in (0, 1)
    ]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_folders(parser)
    parser.add_argument("other", type=Path, help="the other build folder, after `make python`")
    parser.add_argument("--build", type=Path, default=BUILD, help="this one (default: build)")
    parser.add_argument("--workloads", nargs="+", default=list(read_workloads()), metavar="NAME")
    parser.add_argument("--threads", type=int, default=2, help="(default: 2)")
    parser.add_argument("--repeats", type=int, default=5, help="runs to a median (default: 5)")
    parser.add_argument("--child", help=SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        print(json.dumps(time_here(arguments.child, arguments)))
        return

    times = {name: compare(name, arguments) for name in arguments.workloads}
    table = [
        [name, *(cell for a, b in steps for cell in (f"{a:.3f}", f"{b:.3f}", f"{a / b:.2f}"))]
        for name, steps in times.items()
    ]
    fit, predict = (
        geometric_mean(a / b for a, b in step) for step in zip(*times.values(), strict=True)
    )
    table.append(["Geometric mean", "", "", f"{fit:.2f}", "", "", f"{predict:.2f}"])
    print(
        markdown_table(["Workload", "Train", "Other", "Ratio", "Predict", "Other", "Ratio"], table)
    )


if __name__ == "__main__":
    main()
