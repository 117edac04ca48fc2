"""Resolves an estimator's ``kernel``, ``gamma``, ``degree`` and ``coef0`` for the engine."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from gramian import _inputs
from gramian._core import Kernel, Rows

KernelFunction: TypeAlias = Callable[[Any, Any], Any]
KernelParameter: TypeAlias = str | KernelFunction
Gamma: TypeAlias = float | Literal["scale", "auto"]

KERNEL_NAMES = ("linear", "poly", "rbf", "sigmoid", "precomputed")


def resolve_kernel(estimator: Any, rows: Rows) -> Kernel:
    """The kernel to train on `rows` with. A callable's rows hold its values already."""
    match estimator.kernel:
        case "linear":
            return Kernel.linear()
        case "poly":
            gamma = _resolve_gamma(estimator.gamma, rows)
            return Kernel.poly(int(estimator.degree), gamma, float(estimator.coef0))
        case "rbf":
            return Kernel.rbf(_resolve_gamma(estimator.gamma, rows))
        case "sigmoid":
            return Kernel.sigmoid(_resolve_gamma(estimator.gamma, rows), float(estimator.coef0))
        case _:
            return Kernel.precomputed()


def kernel_parameters(kernel: Kernel) -> dict[str, Any]:
    """The estimator parameters that say this kernel."""
    if kernel.name not in KERNEL_NAMES:
        return {"kernel": str(kernel)}
    parameters: dict[str, Any] = {"kernel": kernel.name}
    for name, kind in (("degree", int), ("gamma", float), ("coef0", float)):
        if (value := kernel.parameter(name)) is not None:
            parameters[name] = kind(value)
    return parameters


def evaluate_function(function: KernelFunction, X: Any, training_items: Any) -> Rows:
    """The rows that a precomputed kernel needs for X."""
    values = function(X, training_items)
    return _inputs.kernel_values(
        values, (_inputs.count_rows(X), _inputs.count_rows(training_items))
    )


def _resolve_gamma(gamma: Gamma, rows: Rows) -> float:
    if gamma == "auto":
        return 1 / rows.columns
    if gamma != "scale":
        return float(gamma)
    variance = rows.variance()
    if not variance < float("inf"):
        raise ValueError('gamma="scale" needs the variance of X, which overflows; scale X down.')
    return 1 / (rows.columns * variance) if variance > 0 else 1.0
