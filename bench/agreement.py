#!/usr/bin/env python3
"""Compares gramian's predictions with LIBSVM's, for five formulations and five kernels.

The exit status is 1 if they agree on fewer than 99.8% of the test rows. The sigmoid kernel is
exempt: where it is indefinite, two right solvers can stop at different stationary points.
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics.pairwise import laplacian_kernel

from arguments import common_parser
from measure import Effort, RunFailed
from outcome import REGRESSION_TOLERANCE, agreement
from report import LEAST_AGREEMENT, markdown_table
from svm_tools import SvmTools, gramian_tools, libsvm_tools
from workloads import Files, load_arrays, prepare_subset, read_targets

TRAIN_ROWS, TEST_ROWS = 4000, 4000
# A precomputed kernel's files grow with the square of the rows.
PRECOMPUTED_TRAIN_ROWS, PRECOMPUTED_TEST_ROWS = 1000, 2000
KERNELS = {
    "linear": "-t 0",
    "polynomial": "-t 1 -d 3 -r 1",
    "rbf": "-t 2",
    "sigmoid": "-t 3 -r -0.5",
    "precomputed": "-t 4",
}


@dataclass(frozen=True)
class Case:
    formulation: str
    data: str
    options: str
    is_regression: bool = False


CASES = [
    Case("C-SVC", "a9a", "-s 0 -c 1"),
    Case("C-SVC", "letter", "-s 0 -c 8"),
    Case("ν-SVC", "dna", "-s 1 -n 0.3"),
    Case("one-class", "a9a", "-s 2 -n 0.2"),
    Case("ε-SVR", "cadata", "-s 3 -c 2 -p 0.1", is_regression=True),
    Case("ν-SVR", "cadata", "-s 4 -c 2 -n 0.5", is_regression=True),
]


def precompute(files: Files, work: Path, scratch: Path) -> Files:
    """The rows as values of the Laplacian kernel, which neither svm-train has built in."""
    data = load_arrays(files, work)
    result = Files(scratch / "kernel.train", scratch / "kernel.test")
    line = "%.17g 0:%d " + " ".join(f"{j + 1}:%.8g" for j in range(len(data.train_targets)))
    for path, rows, targets in [
        (result.train, data.train_rows, data.train_targets),
        (result.test, data.test_rows, data.test_targets),
    ]:
        serials = np.arange(1, len(targets) + 1)
        table = np.column_stack([targets, serials, laplacian_kernel(rows, data.train_rows)])
        np.savetxt(path, table, fmt=line)
    return result


def compare(case: Case, kernel: str, files: Files, ours: SvmTools, libsvm: SvmTools) -> float:
    options = f"{case.options} {KERNELS[kernel]}".split()
    first, second = (tools.run(options, files, Effort()).predictions for tools in (ours, libsvm))
    assert first is not None and second is not None  # No limit was set, so neither was stopped.
    return agreement(first, second, read_targets(files.test), case.is_regression)


def main() -> int:
    arguments = common_parser(__doc__, needs_libsvm=True).parse_args()
    folders = arguments.data, arguments.work
    rows = []
    all_agree = True
    with tempfile.TemporaryDirectory() as scratch:
        ours = gramian_tools(arguments.gramian, Path(scratch))
        libsvm = libsvm_tools(arguments.libsvm, Path(scratch))
        for case in CASES:
            print(f"{case.formulation} on {case.data}", file=sys.stderr)
            row = [case.formulation, case.data]
            for kernel in KERNELS:
                if kernel == "precomputed":
                    sizes = PRECOMPUTED_TRAIN_ROWS, PRECOMPUTED_TEST_ROWS
                    features = prepare_subset(case.data, *sizes, *folders)
                    files = precompute(features, arguments.work, Path(scratch))
                else:
                    files = prepare_subset(case.data, TRAIN_ROWS, TEST_ROWS, *folders)
                share = compare(case, kernel, files, ours, libsvm)
                row.append(f"{share:.2%}" if share >= LEAST_AGREEMENT else f"**{share:.2%}**")
                all_agree &= share >= LEAST_AGREEMENT or kernel == "sigmoid"
            rows.append(row)
    print(markdown_table(["Formulation", "Data", *KERNELS], rows))
    print(
        f"\nUp to {TRAIN_ROWS} training and {TEST_ROWS} test rows ({PRECOMPUTED_TRAIN_ROWS} and "
        f"{PRECOMPUTED_TEST_ROWS} when precomputed). Regression values agree if they differ by at "
        f"most {REGRESSION_TOLERANCE:.0%} of the targets' standard deviation."
    )
    return 0 if all_agree else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RunFailed, OSError) as error:
        sys.exit(str(error))
