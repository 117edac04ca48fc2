#!/usr/bin/env python3
"""Sets `gramian fit` against CatBoost, LightGBM and XGBoost with their defaults, on real tables.

DATA holds NAME.train.csv and NAME.test.csv, plain or .xz, for each table. It also holds tables.tsv,
with the columns name, target and task. A task is binary, multiclass or regression.
"""

import csv
import io
import os
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from math import nan
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from arguments import add_folders, add_tools
from boosting_peers import PEERS, Peer, category_levels, peer_frame
from measure import RunFailed, run_process
from report import markdown_table
from workloads import Files, prepare_file

OURS = "gramian"
ERROR_NAMES = {"binary": "1 − AUC", "multiclass": "error rate", "regression": "RMSE"}


@dataclass(frozen=True)
class Case:
    name: str
    target: str
    task: str


@dataclass(frozen=True)
class Result:
    error: float
    fit_seconds: float
    predict_seconds: float

    @property
    def seconds(self) -> float:
        return self.fit_seconds + self.predict_seconds


Results = dict[Case, dict[str, Result]]


def read_cases(data: Path) -> list[Case]:
    with (data / "tables.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [Case(row["name"], row["target"], row["task"]) for row in rows]


def read_frame(path: Path, case: Case) -> tuple[pd.DataFrame, Any]:
    """The features and the target. Classes keep their spelling, as they do in `gramian predict`."""
    frame = pd.read_csv(path, dtype={case.target: float if case.task == "regression" else str})
    return frame, frame.pop(case.target).to_numpy()


def error_of(case: Case, truth: Any, answers: ArrayLike) -> float:
    """For two classes, `answers` are the probabilities of the class that sorts last."""
    if case.task == "binary":
        return 1 - float(roc_auc_score(truth == max(truth), answers))
    if case.task == "multiclass":
        return float(np.mean(truth != np.asarray(answers)))
    return float(root_mean_squared_error(truth, answers))


def run_ours(program: Path, case: Case, files: Files, threads: int) -> Result:
    task = "regression" if case.task == "regression" else "classification"
    with tempfile.TemporaryDirectory() as folder:
        model, limit = Path(folder, "model"), f"--threads={threads}"
        fit, _ = run_process(
            [program, "fit", files.train, "-t", case.target, "--task", task, "-o", model, limit]
        )
        flags = ["--proba"] if case.task == "binary" else []
        predict, text = run_process(
            [program, "predict", model, files.test, "--verbatim", limit, *flags]
        )
    # The program writes every digit of a double, and Python's float() reads them all.
    written = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    _, truth = read_frame(files.test, case)
    column = written[f"probability_{max(truth)}" if case.task == "binary" else "prediction"]
    answers = list(column if case.task == "multiclass" else map(float, column))
    return Result(error_of(case, truth, answers), fit.seconds, predict.seconds)


def run_peer(peer: Peer, case: Case, files: Files, threads: int) -> Result:
    regression = case.task == "regression"
    peer(regression, [], threads)  # This imports the library, which is not timed.
    start = time.perf_counter()
    train, targets = read_frame(files.train, case)
    if not regression:
        classes, targets = np.unique(targets, return_inverse=True)
    levels = category_levels(train)
    features = peer_frame(train, levels)
    machine = peer(regression, list(features.select_dtypes("category")), threads)
    machine.fit(features, targets)
    fitted = time.perf_counter()
    test, truth = read_frame(files.test, case)
    features = peer_frame(test[train.columns], levels)
    if case.task == "binary":
        answers = machine.predict_proba(features)[:, 1]
    else:
        answers = machine.predict(features).ravel()
        answers = answers if regression else classes[answers]
    end = time.perf_counter()
    return Result(error_of(case, truth, answers), fitted - start, end - fitted)


def run_case(case: Case, arguments: Namespace) -> dict[str, Result]:
    """The medians of the repeats. The programs take turns, so that a busy spell slows them all."""
    work = arguments.work / "tables"
    train, test = (
        prepare_file(f"{case.name}.{part}.csv", arguments.data, work) for part in ("train", "test")
    )
    runners: dict[str, Callable[[Case, Files, int], Result]] = {
        OURS: partial(run_ours, arguments.gramian / "gramian"),
        **{name: partial(run_peer, PEERS[name]) for name in arguments.peers},
    }
    runs: dict[str, list[Result]] = {name: [] for name in runners}
    for _ in range(arguments.runs):
        for name, runner in runners.items():
            run = runner(case, Files(train, test), arguments.threads)
            print(f"{case.name}, {name}: {run.error:.6g} in {run.seconds:.2f} s", file=sys.stderr)
            runs[name].append(run)
    return {
        name: Result(
            median(run.error for run in own),
            median(run.fit_seconds for run in own),
            median(run.predict_seconds for run in own),
        )
        for name, own in runs.items()
    }


def error_table(results: Results, names: Sequence[str], reference: str | None) -> str:
    """Each one's errors and, if there is a reference, their ratios to its errors."""
    rows = [
        [case.name, ERROR_NAMES[case.task], *(f"{own[name].error:.5g}" for name in names)]
        for case, own in results.items()
    ]
    header = ["Table", "Error", *names]
    if reference is None:
        return markdown_table(header, rows)
    others = [name for name in names if name != reference]
    ratios = np.array(
        [
            [own[name].error / (own[reference].error or nan) for name in others]
            for own in results.values()
        ]
    )
    rows += [[title, "", *[""] * len(names)] for title in ("Geometric mean", "Worst")]
    summaries = np.prod(ratios, axis=0) ** (1 / len(ratios)), ratios.max(axis=0)
    for row, values in zip(rows, [*ratios, *summaries], strict=True):
        row += [f"{value:.3f}" for value in values]
    return markdown_table(header + [f"{name} / {reference}" for name in others], rows)


def time_table(results: Results, names: Sequence[str], left_out: Iterable[str]) -> str:
    def total(title: str, cases: Sequence[Case]) -> list[str]:
        return [title, *(f"{sum(results[c][name].seconds for c in cases):.1f}" for name in names)]

    rows = [
        [case.name, *(f"{own[n].fit_seconds:.2f} + {own[n].predict_seconds:.2f}" for n in names)]
        for case, own in results.items()
    ]
    rows.append(total("Total", list(results)))
    if dropped := [case.name for case in results if case.name in left_out]:
        kept = [case for case in results if case.name not in dropped]
        rows.append(total(f"Total without {', '.join(dropped)}", kept))
    return markdown_table(["Seconds to fit + to predict", *names], rows)


def parse_arguments() -> tuple[Namespace, list[Case]]:
    parser = ArgumentParser(description=__doc__)
    add_folders(parser, "folder of tables.tsv and the tables")
    add_tools(parser)
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="tables to run")
    parser.add_argument(
        "--total-without",
        nargs="+",
        default=[],
        metavar="NAME",
        help="also give the total time without these tables",
    )
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=list(PEERS),
        default=list(PEERS),
        help="errors are divided by those of the first (default: all three, CatBoost first)",
    )
    parser.add_argument("--runs", type=int, default=1, help="runs of each program (default: 1)")
    parser.add_argument(
        "--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: every core"
    )
    arguments = parser.parse_args()
    cases = read_cases(arguments.data)
    if unknown := {*arguments.only, *arguments.total_without} - {case.name for case in cases}:
        parser.error(f"tables.tsv does not list {', '.join(sorted(unknown))}")
    if unknown := {case.task for case in cases} - set(ERROR_NAMES):
        parser.error(f"tables.tsv has the unknown task {min(unknown)}")
    if min(arguments.runs, arguments.threads) < 1:
        parser.error("--runs and --threads must be at least 1")
    return arguments, [case for case in cases if case.name in arguments.only or not arguments.only]


def main() -> None:
    arguments, cases = parse_arguments()
    results = {case: run_case(case, arguments) for case in cases}
    names = [OURS, *arguments.peers]
    print(error_table(results, names, next(iter(arguments.peers), None)), end="\n\n")
    print(time_table(results, names, arguments.total_without), end="\n\n")
    print(
        f"Threads: {arguments.threads}. Runs of each program: {arguments.runs}. Times include "
        "reading the CSV file. Those of gramian also include starting the program, and saving or "
        "loading the model."
    )


if __name__ == "__main__":
    try:
        main()
    except (RunFailed, OSError) as error:
        sys.exit(str(error))
