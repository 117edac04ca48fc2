"""Trains on Fashion-MNIST with an installed wheel and with the build from source, by turns."""

import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from arguments import BUILD
from workloads import FASHION

# Two medians of the same build can differ by a few percent.
SLOWEST = 1.1

FIT = """
import gzip, sys, time
import numpy as np
from gramian import SVC

def read(name, header):
    content = gzip.open(f"{sys.argv[1]}/train-{name}-ubyte.gz").read()
    return np.frombuffer(content, np.uint8, offset=header)

X, y = read("images-idx3", 16).reshape(-1, 784) / np.float32(255), read("labels-idx1", 8)
start = time.perf_counter()
model = SVC(C=10, gamma=0.02).fit(X, y)
print(time.perf_counter() - start, len(model.support_))
"""


def fit(python: Path, package_folder: str, images: Path) -> tuple[float, int]:
    """The seconds of a fit in a new process, and its support vectors."""
    environment = os.environ | {"PYTHONPATH": package_folder}
    output = subprocess.check_output([python, "-c", FIT, images], env=environment, text=True)
    seconds, vectors = output.split()
    return float(seconds), int(vectors)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="a Python that has the wheel installed")
    parser.add_argument("--build", type=Path, default=BUILD, help="the build from source")
    parser.add_argument("--fashion", type=Path, default=FASHION, help="folder of the idx files")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()

    sides = (arguments.python, ""), (Path(sys.executable), str(arguments.build / "python"))
    turns = [
        [fit(python, package_folder, arguments.fashion) for python, package_folder in sides]
        for _ in range(arguments.repeats)
    ]
    times = []
    for name, runs in zip(("wheel", "source build"), zip(*turns, strict=True), strict=True):
        times.append(median(seconds for seconds, _ in runs))
        print(f"{name}: {times[-1]:.2f} s, {runs[0][1]} support vectors")
    print(f"The wheel takes {times[0] / times[1]:.2f} times as long.")
    if times[0] > SLOWEST * times[1]:
        sys.exit("The wheel is slower than the build from source.")


if __name__ == "__main__":
    main()
