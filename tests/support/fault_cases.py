"""The cases in tests/faults, and which of them a test module covers."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from reference import read_lines, to_dense

FOLDER = Path(__file__).parents[1] / "faults"


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    options: str

    def path(self, file="train.txt"):
        return FOLDER / self.name / file

    @property
    def flags(self):
        """The options without their remarks, for a case that gives svm-train's."""
        return self.options.partition(";")[0].partition(" (")[0]

    @property
    def test_file(self):
        return "test.txt" if self.path("test.txt").exists() else "train.txt"

    def arrays(self, file="train.txt"):
        labels, rows = read_lines(self.path(file))
        return to_dense(rows)[0], labels

    def weights(self):
        return np.loadtxt(self.path("weights.txt"))

    def check_decisions(self, values):
        expected = np.loadtxt(self.path("expected_decision.txt"))
        np.testing.assert_allclose(values, expected, rtol=0, atol=0.01)


with (FOLDER / "cases.tsv").open() as table:
    CASES = {
        row["case"]: Case(row["case"], row["kind"], row["options"])
        for row in csv.DictReader(table, delimiter="\t")
    }


def of_kind(*kinds):
    return {name for name, case in CASES.items() if case.kind in kinds}


# The tools take no row weights, no limit on the iterations and no arrays, and load no libsvm.so.4.
NOT_FOR_TOOLS = (of_kind("weights") - {"nu-svc-class-weight-ignored"}) | {
    "max-iter-silent",
    "fork-after-fit",
    "locale-decimal-comma",
}
# The package reads no data files, so of these only what survives in an array applies.
NOT_FOR_PYTHON = of_kind("messy-file", "invalid-file") - {
    "file-huge-index",
    "file-nan-value",
    "file-nan-label",
    "file-empty",
    "file-empty-test",
}


def cases(*names):
    """Runs a test once for each named case, as its argument `case`."""
    return pytest.mark.parametrize("case", [CASES[name] for name in names], ids=names)


def covered_by(namespace):
    """The names of the cases that the tests in a module's namespace take."""
    return {
        case.name
        for name, test in namespace.items()
        if name.startswith("test_")
        for mark in getattr(test, "pytestmark", [])
        if mark.args[:1] == ("case",)
        for case in mark.args[1]
    }
