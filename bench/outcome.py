"""What one implementation did on one workload, and how its answers are judged."""

from dataclasses import dataclass

import numpy as np

from measure import Cost
from workloads import Vector

# Two regression values agree if they differ by at most this share of the targets' deviation.
REGRESSION_TOLERANCE = 0.01


@dataclass
class Outcome:
    """A part is None if the implementation does not report it or was stopped before it."""

    train: Cost
    predict: Cost | None = None
    objective: float | None = None
    support_vectors: int | None = None
    predictions: Vector | None = None


def score(predictions: Vector, targets: Vector, is_regression: bool) -> float:
    """The mean squared error, or the accuracy."""
    return float(np.mean((predictions - targets) ** 2 if is_regression else predictions == targets))


def agreement(first: Vector, second: Vector, targets: Vector, is_regression: bool) -> float:
    """The share of rows on which two sets of predictions agree."""
    tolerance = REGRESSION_TOLERANCE * targets.std() if is_regression else 0
    return float(np.mean(np.abs(first - second) <= tolerance))
