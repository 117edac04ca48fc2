"""One partition of X with its targets and weights, as a worker checks and keeps it."""

import zlib
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from dask.sizeof import sizeof
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from gramian._engine import inputs
from gramian._engine.types import Array, Column, Data, Doubles, Matrix
from gramian._estimators.labels import find_classes
from gramian.dask.summaries import Summary

# What y holds: a class or a number for each row, any number of numbers, or nothing of use.
TargetKind: TypeAlias = Literal["classes", "numbers", "table", "none"]


class RowsChangedError(RuntimeError):
    """A worker was lost, and its rows cannot be had again as they were. The fit must start over."""


@dataclass(frozen=True)
class Survey:
    """What the client learns of a block. Without classes, all rows count as one class."""

    summary: Summary
    size_in_bytes: int
    classes: Array
    counts: NDArray[np.intp]  # The rows of each class.
    masses: Array  # The sum of their weights.
    least_weight: float  # Before negative weights were made 0.
    target_shape: tuple[int, ...]  # Of one row's targets.


class Block:
    def __init__(
        self, kind: TargetKind, X: Data, y: Column, sample_weight: Column, groups: Column
    ) -> None:
        record = BaseEstimator()
        self.rows: Matrix = validate_data(
            record, X, accept_sparse="csr", dtype=(np.float64, np.float32), order="C"
        )
        self.size = inputs.count_rows(self.rows)
        self.names = tuple(vars(record).get("feature_names_in_", ()))
        self.groups = None if groups is None else np.asarray(groups)

        self.classes: Array | None = None
        self.targets: Array = inputs.NO_VALUES  # For classes, their positions in self.classes.
        if kind == "classes":
            self.classes, self.targets = find_classes(inputs.targets_of_objects(self.rows, y))
        elif kind != "none":
            y = y if kind == "table" else inputs.targets_of_objects(self.rows, y)
            self.targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")

        self.weights: Doubles | None = None
        self.least_weight = 1.0
        if sample_weight is not None:
            given = np.asarray(sample_weight, dtype=np.float64)
            if given.ndim != 1:
                raise ValueError("sample_weight must have one number for each row.")
            if not np.isfinite(given).all():
                raise ValueError("sample_weight must be finite, but has NaN or infinity.")
            self.weights, self.least_weight = np.maximum(given, 0), float(given.min())
        self.digest = self._digest()

    def __sizeof__(self) -> int:
        return sum(map(sizeof, (self.rows, self.targets, self.weights, self.groups)))

    def check(self, digest: bytes) -> None:
        if digest != self.digest:
            raise RowsChangedError("Some rows came out differently when they were computed again.")

    def survey(self) -> Survey:
        rows = inputs.training_rows(BaseEstimator(), self.rows)
        summary = Summary(self.size, rows.columns, self.names, *rows.moments(), self.digest)
        positions = self.class_positions()
        return Survey(
            summary,
            self.__sizeof__(),
            np.zeros(1) if self.classes is None else self.classes,
            np.bincount(positions),
            np.bincount(positions, self.weights),
            self.least_weight,
            self.targets.shape[1:],
        )

    def class_positions(self) -> Array:
        return np.zeros(self.size, np.intp) if self.classes is None else self.targets

    def y(self) -> Array:
        return self.targets if self.classes is None else self.classes[self.targets]

    def _digest(self) -> bytes:
        """It need only notice an accident, so the fastest checksum will do."""
        rows, labels = self.rows, None if self.classes is None else self.classes.tolist()
        arrays = [rows.data, rows.indices, rows.indptr] if inputs.is_sparse(rows) else [rows]
        checksum = zlib.crc32(ascii(labels).encode())
        for array in (*arrays, self.targets, self.weights):
            if array is not None:
                checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
        return checksum.to_bytes(4)
