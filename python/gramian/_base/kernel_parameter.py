"""Reads a ``kernel`` parameter, and fills in what it leaves out of gamma, coef0 and degree."""

import copy
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from sklearn.base import BaseEstimator

from gramian import _core, kernels
from gramian._base.parameters import InvalidParameterError
from gramian._core import Rows
from gramian._engine.sklearn_kernels import PairwiseFunction
from gramian._engine.types import KernelFunction

KernelParameter: TypeAlias = str | kernels.Kernel | KernelFunction
Gamma: TypeAlias = float | Literal["scale", "auto"]

KERNEL_NAMES = ("linear", "poly", "rbf", "sigmoid", "precomputed")


@dataclass(frozen=True)
class KernelSettings:
    """A kernel, and the gamma, coef0 and degree for the parts that do not give their own."""

    kernel: KernelParameter
    gamma: Gamma | None
    coef0: float
    degree: float

    @classmethod
    def of(cls, estimator: BaseEstimator) -> Self:
        return cls(estimator.kernel, estimator.gamma, estimator.coef0, estimator.degree)

    def fill_in(self, expression: _core.Kernel, rows: Rows) -> _core.Kernel:
        """The expression with these values wherever it leaves one out."""
        # gamma="scale" takes a pass over the data and may fail, so it is computed only if needed.
        gamma = _resolve_gamma(self.gamma, rows) if expression.leaves_gamma_out() else 1.0
        return expression.with_defaults(gamma, float(self.coef0), int(self.degree))


def as_kernel(kernel: KernelParameter) -> kernels.Kernel:
    if isinstance(kernel, kernels.Kernel):
        return kernel
    if not isinstance(kernel, str):
        return kernels.function(kernel)
    # scikit-learn knows these two names, but the engine's expressions do not.
    if kernel == "polynomial":
        return kernels.poly()
    if kernel == "additive_chi2":
        return kernels.function(PairwiseFunction(kernel), kernel)
    return kernels.parse(kernel)


def adjustable_copy(kernel: KernelParameter) -> KernelParameter:
    """A copy of the kernel whose ``set_params`` leaves the original as it is."""
    if isinstance(kernel, kernels.Kernel) or not hasattr(kernel, "set_params"):
        return copy.copy(as_kernel(kernel))
    return copy.deepcopy(kernel)  # A Gaussian-process kernel passes the changes on to its parts.


def is_precomputed(kernel: object) -> bool:
    """Takes any value, since an estimator's tags are read before its parameters are checked."""
    is_written = isinstance(kernel, (str, kernels.Kernel))
    return is_written and str(kernel).lower().strip("() \t\r\n") == "precomputed"


def kernel_parameters(kernel: _core.Kernel) -> dict[str, str | float]:
    """The values of an estimator's parameters that give this kernel."""
    if kernel.name not in KERNEL_NAMES or kernel.weights:
        return {"kernel": str(kernel)}
    parameters: dict[str, str | float] = {"kernel": kernel.name}
    for name, kind in (("degree", int), ("gamma", float), ("coef0", float)):
        if (value := kernel.parameter(name)) is not None:
            parameters[name] = kind(value)
    return parameters


def checked_kernel(
    estimator: BaseEstimator, settings: KernelSettings | None = None
) -> kernels.Kernel:
    """The estimator's kernel as an object. An error in its text names the estimator."""
    try:
        return as_kernel((settings or estimator).kernel)
    except ValueError as error:
        raise InvalidParameterError(
            f"The 'kernel' parameter of {type(estimator).__name__} must be a valid {error}"
        ) from None


def _resolve_gamma(gamma: Gamma | None, rows: Rows) -> float:
    if gamma is None or gamma == "auto":
        return 1 / max(rows.columns, 1)
    if gamma != "scale":
        return float(gamma)
    return _core.scale_gamma(rows.columns, 0 if rows.is_text else rows.moments()[1])
