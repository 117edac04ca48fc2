#!/usr/bin/env python3
"""Times KernelRidge and KernelPCA on a large LIBSVM data file, each in a process of its own."""

import sys
import time
from argparse import ArgumentParser
from pathlib import Path

from sklearn.datasets import load_svmlight_file

from gramian import KernelPCA, KernelRidge
from measure import RunFailed, run_process
from report import markdown_table

MACHINES: dict[str, KernelRidge | KernelPCA] = {
    "ridge": KernelRidge(kernel="rbf", gamma=2),
    "pca": KernelPCA(10, kernel="rbf", gamma=2),
}


def fit(name: str, path: Path, rows: int) -> None:
    """Prints the rows, the seconds of the fit alone, and its passes over the Gram matrix."""
    X, y = load_svmlight_file(str(path))
    X, y = X[:rows], y[:rows]
    start = time.perf_counter()
    model = MACHINES[name].fit(X, y)
    print(f"{len(y):,} {time.perf_counter() - start:.1f} {model.n_iter_}")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="such as ijcnn1's training file")
    parser.add_argument("--rows", type=int, default=50_000, help="at most so many; default: 50000")
    parser.add_argument("--only", choices=MACHINES, help="fit just this one, in this process")
    arguments = parser.parse_args()
    if arguments.only:
        fit(arguments.only, arguments.file, arguments.rows)
        return
    print(markdown_table(["Machine", "Rows", "Seconds", "Passes", "Peak MB"], []), flush=True)
    for name in MACHINES:
        cost, output = run_process([sys.executable, __file__, *sys.argv[1:], f"--only={name}"])
        print(f"| {' | '.join([name, *output.split()])} | {cost.peak_megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (RunFailed, OSError) as error:
        sys.exit(str(error))
