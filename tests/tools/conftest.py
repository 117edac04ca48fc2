import csv
import subprocess
from pathlib import Path

import numpy as np
import pytest

from built import BUILD


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def binaries():
    return BUILD / "bin"


@pytest.fixture(scope="session")
def tool(binaries):
    """Runs a command line of one of gramian's tools and checks its exit status."""

    def run(command, status=0, **options):
        name, *arguments = command.split()
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        done = subprocess.run([binaries / name, *arguments], timeout=120, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def write_rows():
    """Writes labels and a matrix as a LIBSVM file, leaving out the zeros."""

    def write(path, labels, rows):
        lines = (
            f"{label:.17g}" + "".join(f" {j}:{v:.17g}" for j, v in enumerate(row, 1) if v) + "\n"
            for label, row in zip(labels, rows, strict=True)
        )
        Path(path).write_text("".join(lines))

    return write


@pytest.fixture
def two_classes(write_rows):
    """The file `train`: 80 rows of two overlapping classes."""
    random = np.random.default_rng(0)
    labels = np.resize([1, -1], 80)
    write_rows("train", labels, (random.normal(size=(80, 3)) + labels[:, None] / 2).round(3))
    return Path("train")


@pytest.fixture(scope="session")
def gramian(binaries):
    """Runs the gramian program and checks its exit status."""

    def run(*arguments, status=0, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        done = subprocess.run([binaries / "gramian", *map(str, arguments)], timeout=120, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def write_csv():
    """Writes columns, given by name, as a CSV file."""

    def write(path, columns, **dialect):
        with Path(path).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows([columns, *zip(*columns.values(), strict=True)])

    return write
