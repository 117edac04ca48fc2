#!/usr/bin/env python3
"""Times `gramian fit` on CSV files, and scores it beside a scikit-learn pipeline."""

import json
import statistics
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import train_test_split

from arguments import add_folders, add_tools
from measure import RunFailed, run_process
from report import markdown_table
from table_peer import LARGE_ROWS, Remember, peer_score
from workloads import prepare, prepare_file, read_targets

SCORE_MARGIN = 0.01
SMALL_ROWS = 2000  # Smaller tables are split five times.
LEAST_SVMGUIDE1_ACCURACY = 0.965


@dataclass(frozen=True)
class Case:
    name: str
    target: str
    regression: bool = False
    separator: str = ","
    limit_seconds: float = 60


CASES = (
    Case("penguins", "species", limit_seconds=1),
    Case("titanic", "Survived"),
    Case("winequality-red", "quality", separator=";"),
    Case("sms_spam", "type"),
    Case("housing", "median_house_value", regression=True),
    Case("adult", "income"),
)


def splits(path: Path, case: Case) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    table = pd.read_csv(path, sep=case.separator, skipinitialspace=True, na_values="?")
    for seed in range(5 if len(table) < SMALL_ROWS else 1):
        classes = None if case.regression else table[case.target]
        yield train_test_split(table, test_size=0.2, random_state=seed, stratify=classes)


def stored_in(path: Path) -> Remember:
    """Keeps each of the peer's scores, so that an interrupted run goes on where it was."""

    def remember(key: str, step: Callable[[], float]) -> float:
        scores: dict[str, float] = json.loads(path.read_text()) if path.exists() else {}
        if key not in scores:
            scores[key] = step()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".partial").write_text(json.dumps(scores))
            path.with_suffix(".partial").replace(path)
        return scores[key]

    return remember


def their_score(path: Path, case: Case, work: Path) -> float:
    return statistics.mean(
        peer_score(*split, case.target, case.regression, stored_in(work / f"{case.name}-{k}.json"))
        for k, split in enumerate(splits(path, case))
    )


def predict(program: Path, model: Path, data: Path) -> pd.Series:
    with tempfile.TemporaryFile() as output:
        subprocess.run([program, "predict", model, data], stdout=output, check=True)
        output.seek(0)
        return pd.read_csv(output)["prediction"]


def our_score(path: Path, case: Case, program: Path, folder: Path) -> float:
    train_file, test_file, model = folder / "train.csv", folder / "test.csv", folder / "model"
    scores = []
    for train, test in splits(path, case):
        train.to_csv(train_file, index=False)
        test.drop(columns=case.target).to_csv(test_file, index=False)
        run_process([program, "fit", train_file, "--target", case.target, "-o", model])
        metric = r2_score if case.regression else accuracy_score
        scores.append(float(metric(test[case.target], predict(program, model, test_file))))
    return statistics.mean(scores)


def print_row(cells: list[str], misses: dict[str, bool]) -> bool:
    missed = [name for name, is_missed in misses.items() if is_missed]
    print(f"| {' | '.join([*cells, ', '.join(missed) or 'none'])} |", flush=True)
    return not missed


def run_case(case: Case, arguments: Namespace, folder: Path) -> bool:
    path = prepare_file(f"{case.name}.csv", arguments.data, arguments.work)
    theirs = their_score(path, case, arguments.work / "table-peer")
    if arguments.peer_only:
        return print_row([case.name, "", "", f"{theirs:.4f}"], {})
    program = arguments.gramian / "gramian"
    command = [program, "fit", path, "--target", case.target, "-o", folder / "model"]
    seconds = statistics.median(run_process(command)[0].seconds for _ in range(arguments.runs))
    ours = our_score(path, case, program, folder)
    return print_row(
        [case.name, f"{seconds:.2f}", f"{ours:.4f}", f"{theirs:.4f}"],
        {"time": seconds >= case.limit_seconds, "score": not ours >= theirs - SCORE_MARGIN},
    )


def run_svmguide1(arguments: Namespace, folder: Path) -> bool:
    files = prepare("svmguide1", arguments.data, arguments.work)
    program, model = arguments.gramian / "gramian", folder / "model"
    command = [program, "fit", files.train, "-o", model]
    seconds = statistics.median(run_process(command)[0].seconds for _ in range(arguments.runs))
    score = accuracy_score(read_targets(files.test), predict(program, model, files.test))
    cells = ["svmguide1, unscaled", f"{seconds:.2f}", f"{score:.4f}", ""]
    return print_row(cells, {"score": score < LEAST_SVMGUIDE1_ACCURACY})


def main() -> None:
    names = [*(case.name for case in CASES), "svmguide1"]
    parser = ArgumentParser(description=__doc__)
    add_folders(parser)
    add_tools(parser)
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME")
    parser.add_argument("--runs", type=int, default=3, help="timed fits of each file (default: 3)")
    parser.add_argument("--peer-only", action="store_true", help="just store the peer's scores")
    arguments = parser.parse_args()
    print(markdown_table(["Table", "Seconds", "gramian", "scikit-learn", "Missed"], []), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        met = [run_case(c, arguments, Path(folder)) for c in CASES if c.name in arguments.only]
        if "svmguide1" in arguments.only and not arguments.peer_only:
            met.append(run_svmguide1(arguments, Path(folder)))
    print(
        "\nSeconds are for the whole file. Scores are accuracy or R² on a fifth of the rows, "
        f"averaged over five splits under {SMALL_ROWS:,} rows. From {LARGE_ROWS:,} rows the peer "
        "uses scikit-learn-intelex's SVC or SVR, and is given the best test score of its nine "
        "candidates, which no search among them can beat."
    )
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    try:
        main()
    except (RunFailed, OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
