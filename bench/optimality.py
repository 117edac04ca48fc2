"""The KKT gap and dual objective of a fitted machine, from its data and coefficients alone.

Everything is recomputed here in double precision, so the figures owe nothing to the solver's own.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from workloads import Vector

BLOCK_ROWS = 512
BOUND_SLACK = 1e-12  # Relative: a coefficient this near a bound is on it.


@dataclass(frozen=True)
class Solution:
    """An estimator's support_, n_support_, dual_coef_ (dense) and intercept_."""

    support: NDArray[np.int32]
    counts: NDArray[np.int32]
    coefficients: Vector
    intercepts: Vector


@dataclass(frozen=True)
class Optimality:
    kkt_gap: float  # The largest over the class pairs.
    objective: float | None  # Their sum. None for ν-SVC, whose coefficients are rescaled.


def optimality(
    estimator: str, parameters: Mapping[str, Any], rows: Any, targets: Vector, solution: Solution
) -> Optimality:
    """For an unweighted SVC, NuSVC, SVR or OneClassSVM, with the kernel's parameters numeric."""
    sums = _KernelSums(parameters, rows[solution.support])
    if estimator in ("SVC", "NuSVC"):
        cost = parameters.get("C", 1.0) if estimator == "SVC" else None
        return _classifier(cost, sums, rows, targets, solution)
    outputs = sums(rows, solution.coefficients.T)[:, 0]
    beta = np.zeros(len(outputs))
    beta[solution.support] = solution.coefficients[0]
    if estimator == "OneClassSVM":
        gap = _gap(outputs[beta < 1 - BOUND_SLACK], outputs[beta > 0])
        return Optimality(gap, float(beta @ outputs / 2))
    epsilon, bound = parameters.get("epsilon", 0.1), parameters.get("C", 1.0) * (1 - BOUND_SLACK)
    rising = outputs - targets + np.where(beta >= 0, epsilon, -epsilon)
    falling = outputs - targets + np.where(beta > 0, epsilon, -epsilon)
    objective = beta @ (outputs / 2 - targets) + epsilon * np.abs(beta).sum()
    return Optimality(_gap(rising[beta < bound], falling[beta > -bound]), float(objective))


class _KernelSums:
    """K(rows, support vectors) @ weights, a block of rows at a time."""

    def __init__(self, parameters: Mapping[str, Any], vectors: Any) -> None:
        self.kernel = parameters.get("kernel", "rbf")
        self.gamma = 1.0 if self.kernel == "linear" else parameters["gamma"]
        self.coef0, self.degree = parameters.get("coef0", 0.0), parameters.get("degree", 3)
        if self.kernel == "rbf":  # Two more columns make the product -|x - z|².
            squares = row_norms(vectors, squared=True)
            vectors = _with_columns(2 * vectors, -np.ones_like(squares), -squares)
        columns = (self.gamma * vectors).T
        self.columns = columns.tocsr() if sparse.issparse(columns) else columns

    def __call__(self, rows: Any, weights: Vector) -> Vector:
        starts = range(0, rows.shape[0], BLOCK_ROWS)
        return np.vstack([self._values(rows[i : i + BLOCK_ROWS]) @ weights for i in starts])

    def _values(self, rows: Any) -> Any:
        if self.kernel == "rbf":
            squares = row_norms(rows, squared=True)
            rows = _with_columns(rows, squares, np.ones_like(squares))
        values = safe_sparse_dot(rows, self.columns, dense_output=True)
        if self.kernel == "rbf":
            return np.exp(values, out=values)
        return {"linear": lambda: values, "poly": lambda: (values + self.coef0) ** self.degree}[
            self.kernel
        ]()


def _with_columns(rows: Any, *columns: Vector) -> Any:
    parts = [rows, np.column_stack(columns)]
    return sparse.hstack(parts, format="csr") if sparse.issparse(rows) else np.hstack(parts)


def _gap(rising: Vector, falling: Vector) -> float:
    """From the objective's slopes in the coefficients that can rise, and in those that can fall."""
    return float(np.maximum(0, falling.max(initial=-np.inf) - rising.min(initial=np.inf)))


def _classifier(
    cost: float | None, sums: _KernelSums, rows: Any, targets: Vector, solution: Solution
) -> Optimality:
    labels = np.unique(targets, return_inverse=True)[1]
    classes = int(labels.max()) + 1
    owners = labels[solution.support]
    # Positive for the first class of a pair; scikit-learn reverses that when there are only two.
    packed = -solution.coefficients if classes == 2 else solution.coefficients
    against = np.zeros((len(owners), classes))
    against[np.arange(classes) != owners[:, None]] = packed.T.ravel()
    beta = np.zeros((len(labels), classes))
    beta[solution.support] = against

    # One pass over a row's kernel values gives its output in every pair that it is part of.
    members = [np.flatnonzero(labels == own) for own in range(classes)]
    outputs = np.zeros_like(beta)
    for own in range(classes):
        weights = np.where((owners == own)[:, None], against, 0)
        weights[np.arange(len(owners)), owners] = against[:, own]
        outputs[members[own]] = sums(rows[members[own]], weights)

    gaps, objective = [], 0.0
    for first, second in combinations(range(classes), 2):
        b, f = (
            np.concatenate([table[members[first], second], table[members[second], first]])
            for table in (beta, outputs)
        )
        signs = np.repeat([1.0, -1.0], [len(members[first]), len(members[second])])
        below = b * signs < (cost or np.abs(b).max()) * (1 - BOUND_SLACK)
        rises, falls = np.where(signs > 0, below, b < 0), np.where(signs > 0, b > 0, below)
        slopes = f - signs
        # ν-SVC fixes the sum of each class's coefficients, so each class has its own gap.
        for group in [signs != 0] if cost else [signs > 0, signs < 0]:
            gaps.append(_gap(slopes[rises & group], slopes[falls & group]))
        objective += b @ (f / 2 - signs)
    return Optimality(float(np.max(gaps)), float(objective) if cost else None)
