"""The problems of the sweep. Each is drawn at random from a seed and its own number."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

_T = TypeVar("_T")

# A choice that is listed twice is drawn twice as often.
MACHINES = ("SVC", "SVC", "SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")
KERNELS = ("rbf", "rbf", "rbf", "linear", "poly", "sigmoid", "precomputed", "callable")
ROWS = (12, 40, 150, 500, 1500, 3000, 6000, 12_000, 25_000)
WIDTHS = (2, 10, 50, 300, 2000)
CLASSES = (2, 2, 2, 3, 10, 40, 300)
DENSE_FORMS = ("float64", "float64", "float32", "fortran", "integers", "frame", "list")
SPARSE_FORMS = ("csr", "csr", "csc", "mostly zeros")
SPARSE_WIDTHS = (100, 3000, 100_000)
VALUES_IN_A_SPARSE_ROW = (5, 40)
SEPARATIONS = (1.0, 3.0, 8.0)  # The distance between two classes, in standard deviations.
TEST_ROWS = (1, 30, 1000)

# These keep scikit-learn's fit to some seconds, and a precomputed matrix to 300 MB.
MOST_DENSE_VALUES = 1_000_000
MOST_ROWS_OF_A_MATRIX = 6000


@dataclass(frozen=True)
class Problem:
    rows: Any
    targets: Any
    weights: Any
    test_rows: Any


@dataclass(frozen=True)
class Case:
    seed: tuple[int, int]
    machine: str
    kernel: str
    rows: int
    width: int
    values_in_row: int
    form: str
    classes: int  # Without class labels, this is the number of clusters.
    separation: float
    test_rows: int
    weighted: bool
    options: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        words = [self.machine, self.kernel, f"{self.rows} x {self.width} {self.form}"]
        if self.form in SPARSE_FORMS:
            words.append(f"{self.values_in_row} values a row")
        if self.machine.endswith("SVC"):
            words.append(f"{self.classes} classes")
        words.append(f"{self.separation:g} apart")
        words += ["weighted"] * self.weighted
        return ", ".join([*words, *(f"{name}={value}" for name, value in self.options.items())])

    def parameters(self) -> dict[str, Any]:
        """The same for both libraries."""
        return {
            "kernel": self._function if self.kernel == "callable" else self.kernel
        } | self.options

    def problem(self) -> Problem:
        random = np.random.default_rng([*self.seed, 1])
        labels = random.permutation(np.arange(self.rows) % self.classes)
        every_label = np.r_[labels, random.integers(self.classes, size=self.test_rows)]
        draw = self._sparse_rows if self.form in SPARSE_FORMS else self._dense_rows
        table = draw(every_label, random)
        train, test = table[: self.rows], table[self.rows :]
        if self.kernel == "precomputed":
            train, test = self._function(train, train), self._function(test, train)
        noise = random.normal(size=self.rows) / self.separation
        return Problem(
            self._in_form(train),
            labels + noise if self.machine.endswith("SVR") else labels,
            random.uniform(0.5, 2, self.rows) if self.weighted else None,
            self._in_form(test),
        )

    def _function(self, left: Any, right: Any) -> Any:
        return rbf_kernel(left, right, gamma=0.5)

    # Both kinds of row have a length near 1, which suits every kernel.
    def _dense_rows(self, labels: Any, random: np.random.Generator) -> Any:
        centres = random.normal(size=(self.classes, self.width))
        centres *= self.separation / np.sqrt(2 * self.width)
        rows = centres[labels] + random.normal(size=(len(labels), self.width))
        return rows / np.sqrt(self.width + self.separation**2 / 2)

    def _sparse_rows(self, labels: Any, random: np.random.Generator) -> Any:
        """As in text, a few columns are common, and each class has some of its own."""
        shape = (len(labels), self.values_in_row)
        columns = (self.width ** random.random(shape)).astype(np.int64) - 1
        shifts = random.integers(self.width, size=self.classes)[labels, None]
        is_own = random.random(shape) < self.separation / 10
        columns = np.where(is_own, (columns + shifts) % self.width, columns)
        values = random.uniform(0.5, 1.5, columns.size) / np.sqrt(self.values_in_row)
        row_numbers = np.repeat(np.arange(len(labels)), self.values_in_row)
        return sparse.csr_matrix((values, (row_numbers, columns.ravel())), (shape[0], self.width))

    def _in_form(self, table: Any) -> Any:
        match self.form:
            case "float32":
                return table.astype(np.float32)
            case "fortran":
                return np.asfortranarray(table)
            case "integers":
                return np.rint(4 * np.sqrt(self.width) * table).astype(np.int64)
            case "frame":
                return pd.DataFrame(table).add_prefix("x")
            case "list":
                return table.tolist()
            case "csc":
                return table.tocsc()
            case "mostly zeros":
                return table.toarray()
        return table


def draw_case(seed: int, number: int, most_rows: int) -> Case:
    random = np.random.default_rng([seed, number])

    def pick(choices: Sequence[_T]) -> _T:
        return choices[int(random.integers(len(choices)))]

    machine, kernel = pick(MACHINES), pick(KERNELS)
    takes_matrix = kernel in ("precomputed", "callable")
    if takes_matrix:
        most_rows = min(most_rows, MOST_ROWS_OF_A_MATRIX)
    rows = pick([count for count in ROWS if count <= most_rows] or [most_rows])
    form = pick(DENSE_FORMS[:4] if takes_matrix else DENSE_FORMS + SPARSE_FORMS)
    if form == "integers" and kernel == "linear":
        form = "float64"  # On unscaled rows scikit-learn's linear fit can take hours.
    widths: Sequence[int] = SPARSE_WIDTHS if form in SPARSE_FORMS else WIDTHS
    test_rows = pick(TEST_ROWS)
    if form not in ("csr", "csc"):
        fits = [width for width in widths if width * max(rows, test_rows) <= MOST_DENSE_VALUES]
        widths = fits or widths[:1]
    width = pick(widths)
    is_classifier = machine.endswith("SVC")
    classes = pick([count for count in CLASSES if 4 * count <= rows] or [2]) if is_classifier else 2

    options: dict[str, Any] = {}
    if machine in ("SVC", "SVR", "NuSVR"):
        options["C"] = pick((0.1, 1.0, 10.0) if kernel == "linear" else (0.1, 1.0, 1.0, 30.0))
    if machine not in ("SVC", "SVR"):
        options["nu"] = pick((0.05, 0.5))
    rare: dict[str, Any] = {"tol": 1e-6, "shrinking": False, "cache_size": 10}
    if is_classifier:
        rare |= {"probability": True, "class_weight": "balanced"}
    options |= {name: value for name, value in rare.items() if random.random() < 0.15}
    return Case(
        seed=(seed, number),
        machine=machine,
        kernel=kernel,
        rows=rows,
        width=width,
        values_in_row=pick(VALUES_IN_A_SPARSE_ROW),
        form=form,
        classes=classes,
        separation=pick(SEPARATIONS),
        test_rows=test_rows,
        weighted=random.random() < 0.15,
        options=options,
    )
