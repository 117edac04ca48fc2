"""Measures composed and string kernels.

entry    what an entry of rbf + poly costs against one of rbf, on Fashion-MNIST
memory   the time and the peak memory of training rbf + poly on ijcnn1
strings  the accuracy of two string kernels on splice_str
"""

import resource
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

from arguments import add_folders
from gramian import SVC, SVR
from workloads import Files, load_arrays, prepare

FASHION_RBF = "rbf(gamma=0.02)"
FASHION_SUM = f"{FASHION_RBF} + poly(degree=3, gamma=0.005, coef0=1)"
IJCNN_SUM = "0.7*rbf(gamma=2) + 0.3*poly(degree=3, gamma=1, coef0=1)"
STRING_KERNELS = ("normalize(spectrum(k=5))", "weighted_degree(degree=8)")


def compare_entries(files: Files, work: Path, rows: int, repeats: int) -> None:
    data = load_arrays(files, work)
    train, test = data.train_rows[:rows], data.test_rows[:rows]
    # No row can be fitted at so small a C, so both models keep them all as support vectors.
    targets = [row % 2 for row in range(len(train))]
    models = [
        SVR(kernel=kernel, C=1e-9, epsilon=0).fit(train, targets)
        for kernel in (FASHION_RBF, FASHION_SUM)
    ]
    # The two take turns, so that a change in the machine's load falls on both.
    turns = [[_nanoseconds_per_entry(model, test) for model in models] for _ in range(repeats)]
    lone, composed = map(median, zip(*turns, strict=True))
    vectors = " and ".join(str(len(model.support_)) for model in models)
    print(
        f"fashion, {len(test)} rows against {vectors} support vectors: rbf {lone:.2f} ns an entry, "
        f"rbf + poly {composed:.2f} ns, ratio {composed / lone:.2f}"
    )


def train_composed(files: Files, work: Path) -> str:
    data = load_arrays(files, work)
    start = time.perf_counter()
    model = SVC(kernel=IJCNN_SUM, C=32).fit(data.train_rows, data.train_targets)
    seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"ijcnn1, {IJCNN_SUM}, C 32: {seconds:.1f} s, peak {megabytes:.0f} MB, "
        f"{len(model.support_)} support vectors, "
        f"accuracy {model.score(data.test_rows, data.test_targets):.4f}"
    )


def score_strings(files: Files) -> None:
    train, test = _read_strings(files.train), _read_strings(files.test)
    for kernel in STRING_KERNELS:
        start = time.perf_counter()
        model = SVC(kernel=kernel, C=1).fit(*train)
        seconds = time.perf_counter() - start
        print(f"splice_str, {kernel}, C 1: {seconds:.2f} s, accuracy {model.score(*test):.3f}")


def _nanoseconds_per_entry(model: SVR, rows: Any) -> float:
    start = time.perf_counter()
    model.predict(rows)
    return 1e9 * (time.perf_counter() - start) / (len(rows) * len(model.support_))


def _read_strings(path: Path) -> tuple[list[str], list[str]]:
    lines = [line.split("\t") for line in path.read_text().splitlines()]
    return [text for _, text in lines], [label for label, _ in lines]


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add_folders(parser)
    parts = ["memory", "strings", "entry"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rows", type=int, default=10_000, help="for entry (default: 10000)")
    parser.add_argument("--repeats", type=int, default=5, help="for entry (default: 5)")
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    if "memory" in arguments.only:
        # First and in a process of its own, so that no other data counts towards its peak.
        with ProcessPoolExecutor(1, get_context("spawn")) as child:
            print(child.submit(train_composed, prepare("ijcnn1", data, work), work).result())
    if "strings" in arguments.only:
        score_strings(prepare("splice_str", data, work))
    if "entry" in arguments.only:
        compare_entries(prepare("fashion", data, work), work, arguments.rows, arguments.repeats)


if __name__ == "__main__":
    main()
