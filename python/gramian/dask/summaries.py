"""What the client checks and learns of a table whose rows it never sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from sklearn.base import BaseEstimator, is_outlier_detector

from gramian import _core
from gramian._base.kernel_estimator import KernelEstimator
from gramian._base.kernel_parameter import checked_kernel, is_precomputed


@dataclass(frozen=True)
class Summary:
    """What the client knows of some rows."""

    size: int
    columns: int
    names: tuple[str, ...]
    mean: float
    variance: float
    digest: bytes


class PooledRows:
    """Stands in for Rows where a kernel's parameters are resolved."""

    is_text = False

    def __init__(self, parts: Sequence[Summary]) -> None:
        if len({(part.columns, part.names) for part in parts}) > 1:
            raise ValueError("The partitions of X do not all have the same columns.")
        self._parts = parts
        self.size = sum(part.size for part in parts)
        self.columns, self.names = parts[0].columns, parts[0].names

    def moments(self) -> tuple[float, float]:
        sizes, means, variances = np.array([(p.size, p.mean, p.variance) for p in self._parts]).T
        with np.errstate(over="ignore", invalid="ignore"):
            mean = np.average(means, weights=sizes)
            return float(mean), float(np.average(variances + (means - mean) ** 2, weights=sizes))

    def resolve_kernel(
        self, estimator: KernelEstimator[Any], expression: _core.Kernel
    ) -> _core.Kernel:
        """Also records the number and the names of the features on the estimator."""
        estimator.n_features_in_ = self.columns
        if self.names:
            estimator.feature_names_in_ = np.array(self.names, dtype=object)
        return estimator._resolve_kernel(expression, cast(_core.Rows, self))


def built_in_kernel(estimator: BaseEstimator) -> _core.Kernel:
    kernel = checked_kernel(estimator)
    if kernel._functions or is_precomputed(kernel):
        raise ValueError(
            "Rows that are spread over workers need a built-in kernel on numbers. For a callable "
            "or a precomputed one, pass X in memory to an exact fit."
        )
    return kernel._expression


def require_targets(estimator: BaseEstimator, y: object) -> None:
    if y is None and not is_outlier_detector(estimator):
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but it is None.")
