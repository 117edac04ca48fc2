#!/usr/bin/env python3
"""Measures how often intervals and sets hold the truth, and how many normal rows are flagged.

DATA is the folder that boosting.py takes. Its tables are fitted by the program. The other parts
generate their data, and need the Python package.
"""

import json
import sys
import tempfile
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.random import Generator

from arguments import add_folders, add_tools
from boosting import Case, read_cases
from gramian import TableAnomalyDetector, TableRegressor
from measure import RunFailed, run_process
from report import markdown_table
from workloads import prepare_file

LEVEL = 0.9
NEW_ROWS = 10_000
NOISY_ROWS = 3000
DETECTOR_ROWS = (200, 2000, 20_000)
RATES = (0.01, 0.05)

# The features, the target, and whether each row is in the noisy half.
Noisy: TypeAlias = tuple[pd.DataFrame, Any, Any]


def percent(share: float, digits: int = 1) -> str:
    return f"{100 * share:.{digits}f}%"


def measure_table(case: Case, arguments: Namespace) -> tuple[int, dict[str, float]]:
    """How many rows calibrated the model, and what `gramian eval` finds on the test rows."""
    train, test = (
        prepare_file(f"{case.name}.{part}.csv", arguments.data, arguments.work / "tables")
        for part in ("train", "test")
    )
    program = arguments.gramian / "gramian"
    task = "regression" if case.task == "regression" else "classification"
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        _, fit = run_process(
            [program, "fit", train, "-t", case.target, "--task", task, "-o", model, "--json"]
        )
        _, scores = run_process([program, "eval", model, test, f"--confidence={LEVEL}", "--json"])
    return json.loads(fit)["calibration"]["rows"], json.loads(scores)["confidence"]


def real_tables(arguments: Namespace) -> str:
    rows, coverages = [], []
    for case in read_cases(arguments.data):
        count, found = measure_table(case, arguments)
        coverages.append(found["coverage"])
        size = found["mean_width" if case.task == "regression" else "mean_set_size"]
        rows.append([case.name, case.task, str(count), percent(coverages[-1]), f"{size:,.2f}"])
    rows.append(["Mean", "", "", percent(float(np.mean(coverages))), ""])
    header = ["Table", "Task", "Calibration rows", "Coverage", "Mean width or set size"]
    return markdown_table(header, rows)


def wave(random: Generator, rows: int) -> tuple[pd.DataFrame, Any]:
    """Six columns, of which the first two make the mean."""
    frame = pd.DataFrame(random.uniform(-2, 2, (rows, 6)), columns=list("abcdef"))
    return frame, 2 * np.sin(2 * frame.a) + frame.b


def step_in_idle_column(random: Generator, rows: int) -> Noisy:
    frame, mean = wave(random, rows)
    return frame, mean + random.normal(0, np.where(frame.c > 0, 1, 0.1)), frame.c > 0


def slope_in_used_column(random: Generator, rows: int) -> Noisy:
    frame, mean = wave(random, rows)
    return frame, mean + random.normal(0, 0.55 + 0.25 * frame.a), frame.a > 0


def by_category(random: Generator, rows: int) -> Noisy:
    frame, mean = wave(random, rows)
    frame["site"] = random.choice(list("pqrs"), rows)
    noisy = frame.site > "q"
    return frame, mean + random.normal(0, np.where(noisy, 1, 0.25)), noisy


def skewed_with_prediction(random: Generator, rows: int) -> Noisy:
    frame, mean = wave(random, rows)
    return frame, np.exp(mean / 2) * random.gamma(4, 0.25, rows), mean > 0


def heavy_tails_in_two_columns(random: Generator, rows: int) -> Noisy:
    frame, mean = wave(random, rows)
    tilt = frame.c + frame.d
    return frame, mean + 0.3 * np.exp(tilt / 2) * random.standard_t(3, rows), tilt > 0


def by_word(random: Generator, rows: int) -> Noisy:
    words = random.choice([f"word{k}" for k in range(60)], (rows, 6))
    large, noisy = random.random((2, rows)) < 0.5
    notes = [
        " ".join([*own, "large" if is_large else "small", "guessed" if is_noisy else "weighed"])
        for own, is_large, is_noisy in zip(words, large, noisy, strict=True)
    ]
    noise = random.normal(0, np.where(noisy, 1, 0.25))
    return pd.DataFrame({"note": notes}), 3 * large + noise, noisy


UNEVEN_NOISE: list[tuple[str, Callable[[Generator, int], Noisy], str]] = [
    ("A column that does not move the mean", step_in_idle_column, "auto"),
    ("The same, with `--machine svm`", step_in_idle_column, "svm"),
    ("A column that moves the mean", slope_in_used_column, "auto"),
    ("A category", by_category, "auto"),
    ("The prediction, with skew", skewed_with_prediction, "auto"),
    ("Two columns, with heavy tails", heavy_tails_in_two_columns, "auto"),
    ("A word of a text", by_word, "auto"),
]


def uneven_noise(arguments: Namespace) -> str:
    rows = []
    for name, generate, machine in UNEVEN_NOISE:
        halves = []
        for seed in range(arguments.runs):
            random = np.random.default_rng(seed)
            model = TableRegressor(machine=machine).fit(*generate(random, NOISY_ROWS)[:2])
            frame, truth, noisy = generate(random, NEW_ROWS)
            lower, upper = model.predict_interval(frame, LEVEL).T
            covered = (lower <= truth) & (truth <= upper)
            halves.append([covered[~noisy].mean(), covered[noisy].mean()])
        ranges = [f"{percent(min(own))} to {percent(max(own))}" for own in np.transpose(halves)]
        rows.append([name, *ranges])
    return markdown_table(["The noise depends on", "Quiet half", "Noisy half"], rows)


def clusters_with_categories(random: Generator, rows: int) -> pd.DataFrame:
    kinds = random.choice(4, rows, p=[0.5, 0.3, 0.15, 0.05])
    numbers = 3 * np.eye(4)[kinds] + random.normal(0, 0.5, (rows, 4))
    frame = pd.DataFrame(numbers, columns=list("abcd"))
    return frame.assign(kind=np.array(list("pqrs"))[kinds], shift=random.choice(["x", "y"], rows))


NORMAL_ROWS: dict[str, Callable[[Generator, int], Any]] = {
    "Gaussian, 2 columns": lambda random, rows: random.normal(size=(rows, 2)),
    "Gaussian, 30 columns": lambda random, rows: random.normal(size=(rows, 30)),
    "Heavy tails, 3 columns": lambda random, rows: random.standard_t(2, (rows, 3)),
    "Clusters with categories": clusters_with_categories,
}


def false_alarm_rate(shape: str, count: int, rate: float, seed: int) -> float:
    random = np.random.default_rng(seed)
    detector = TableAnomalyDetector(nu=rate).fit(NORMAL_ROWS[shape](random, count))
    return float(np.mean(detector.predict(NORMAL_ROWS[shape](random, NEW_ROWS)) == -1))


def false_alarms(arguments: Namespace) -> str:
    """After each mean comes the standard error that a perfect method would have."""
    rows = []
    for shape in NORMAL_ROWS:
        for count in DETECTOR_ROWS:
            # Small tables vary most, and are quick.
            runs = arguments.runs * max(1, 1000 // count)
            rows.append([shape, f"{count:,}"])
            for rate in RATES:
                found = np.mean([false_alarm_rate(shape, count, rate, k) for k in range(runs)])
                error = np.sqrt(rate * (1 - rate) * (1 / count + 1 / NEW_ROWS) / runs)
                rows[-1].append(f"{percent(float(found), 2)} ± {100 * error:.2f}")
    return markdown_table(["Normal rows", "Rows", *(f"ν = {rate}" for rate in RATES)], rows)


PARTS = {"tables": real_tables, "noise": uneven_noise, "alarms": false_alarms}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_folders(parser, "folder of tables.tsv and the tables")
    add_tools(parser)
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument(
        "--runs", type=int, default=3, help="seeds for each kind of generated data (default: 3)"
    )
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    # Some of so many new rows are always outside the range of training.
    warnings.filterwarnings("ignore", ".*far outside its range")
    for part in arguments.only:
        print(PARTS[part](arguments), end="\n\n", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (RunFailed, OSError) as error:
        sys.exit(str(error))
