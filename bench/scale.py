#!/usr/bin/env python3
"""Shows how svm-train's time and peak memory grow with the rows of covtype."""

import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from arguments import add_folders, add_tools
from measure import Effort, RunFailed
from outcome import score
from report import format_number, format_seconds, markdown_table
from svm_tools import gramian_tools
from workloads import prepare_subset, read_targets

OPTIONS = ["-c", "32", "-g", "32", "-m", "1000"]
ROWS = [46_481, 116_202, 232_405, 464_810]
TEST_ROWS = 20_000


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_folders(parser)
    add_tools(parser)
    parser.add_argument("--rows", type=int, nargs="+", default=ROWS, help=f"default: {ROWS}")
    arguments = parser.parse_args()
    header = ["Rows", "Seconds", "Peak MB", "Support vectors", "Objective", "Accuracy"]
    print(markdown_table(header, []), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        tools = gramian_tools(arguments.gramian, Path(scratch))
        for rows in arguments.rows:
            files = prepare_subset("covtype", rows, TEST_ROWS, arguments.data, arguments.work)
            outcome = tools.run(OPTIONS, files, Effort())
            assert outcome.predictions is not None  # No limit was set, so it was not stopped.
            accuracy = score(outcome.predictions, read_targets(files.test), is_regression=False)
            cells = [
                f"{rows:,}",
                format_seconds(outcome.train),
                f"{outcome.train.peak_megabytes:.0f}",
                format_number(outcome.support_vectors, ",d"),
                format_number(outcome.objective, ".2f"),
                f"{accuracy:.4f}",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (RunFailed, OSError) as error:
        sys.exit(str(error))
