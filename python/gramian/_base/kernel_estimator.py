"""What every estimator with one kernel and one model of the engine shares."""

from typing import ClassVar, Generic, Self, TypeVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from gramian import _core, kernels
from gramian._base.kernel_parameter import (
    KernelParameter,
    KernelSettings,
    checked_kernel,
    is_precomputed,
    kernel_parameters,
)
from gramian._base.persistence import StoredEstimator
from gramian._engine import expressions, inputs
from gramian._engine.kernel_functions import BlockFunction, KernelFunctions
from gramian._engine.types import Array, Column, Data, Doubles, Matrix

_Model = TypeVar("_Model")

# Marks a fit without targets. None cannot, since a caller who passes y=None must get an error.
_NO_TARGETS = np.empty(0)


def takes_more_rows(estimator: BaseEstimator) -> bool:
    """Tells ``available_if`` whether the estimator has ``partial_fit``."""
    if is_precomputed(estimator.kernel):
        raise AttributeError("partial_fit is not available with a precomputed kernel")
    return True


class KernelEstimator(StoredEstimator, Generic[_Model]):
    """Turns the ``kernel`` parameter and the caller's data into the engine's kernel and rows.

    A fit calls _fit_input, and a prediction calls _prediction_rows. If the kernel has Python
    functions, the fit leaves them in ``_kernel_functions``, which is pickled with the estimator.
    """

    _machine_attributes: ClassVar[tuple[str, ...]] = ("_model",)

    kernel: KernelParameter
    _model: _Model
    _kernel_functions: KernelFunctions | None = None

    def _fit_input(
        self,
        X: Data,
        y: Column = _NO_TARGETS,
        *,
        settings: KernelSettings | None = None,
        allow_items: bool = True,
    ) -> tuple[_core.Kernel, _core.Rows, Array]:
        """The resolved kernel, the rows and, if y is given, one checked target for each row.

        `settings` take the place of the estimator's parameters of the same names. Without
        `allow_items`, the engine holds the rows even for a callable, so they must be numbers or
        strings.
        """
        kernel = checked_kernel(self, settings)
        expression = kernel._expression
        if expression.name == "precomputed" and sparse.issparse(X):
            raise TypeError("Sparse precomputed kernels are not supported; pass a dense matrix.")
        self.__dict__.pop("_kernel_functions", None)
        if kernel._functions:
            self._kernel_functions = KernelFunctions(expression, kernel._functions)
            self._kernel_functions.takes_items &= allow_items and self._allows_items()
            expression = self._kernel_functions.bind(expression)
        if self._takes_items():
            y = inputs.NO_VALUES if y is _NO_TARGETS else inputs.targets_of_objects(X, y)
            rows = self._prediction_rows(X, keep=True)  # Items need no checks of their own.
        elif y is _NO_TARGETS:
            rows, y = inputs.training_rows(self, X), inputs.NO_VALUES
        else:
            rows, y = inputs.training_rows_and_targets(self, X, y)
        if self._kernel_functions is not None and not self._takes_items():
            self._kernel_functions.warn_of_dependence(expression, rows)
        return self._resolve_kernel(expression, rows, settings), rows, y

    def _resolve_kernel(
        self, expression: _core.Kernel, rows: _core.Rows, settings: KernelSettings | None = None
    ) -> _core.Kernel:
        """The expression with all of its parameters, and with its columns given by position."""
        expression = (settings or KernelSettings.of(self)).fill_in(expression, rows)
        return expressions.with_columns(expression, vars(self).get("feature_names_in_", ()), rows)

    def _prediction_rows(self, X: Data, *, keep: bool = False) -> _core.Rows:
        """Rows like those of training. With `keep` they may join the model, as in a partial fit."""
        functions = self._kernel_functions
        if functions is None or not functions.takes_items:
            return inputs.prediction_rows(self, X)
        functions.cache_size = self.cache_size  # It may have been changed since the fit.
        return functions.keep(X) if keep else functions.lend(X)

    def _allows_items(self) -> bool:
        """Whether a fit can do without the numbers of its rows."""
        return True

    def _takes_items(self) -> bool:
        """Whether the engine's rows hold no data, but only point to the caller's items."""
        return self._kernel_functions is not None and self._kernel_functions.takes_items

    def _takes_kernel_matrix(self) -> bool:
        return is_precomputed(self.kernel)

    def _engine_functions(self) -> dict[str, BlockFunction]:
        """The functions that the engine needs in order to read the stored kernel back."""
        return self._kernel_functions.for_engine() if self._kernel_functions else {}

    def _kernel_object(self, expression: _core.Kernel) -> kernels.Kernel:
        """The value of ``kernel_``, given the kernel of the engine's model."""
        functions = self._kernel_functions.by_name if self._kernel_functions else None
        return kernels.parse(str(expression), functions)

    def _fitted_model(self) -> _Model:
        if "_model" not in vars(self):  # scikit-learn's check is slow, so it only gives the error.
            check_is_fitted(self)
        return self._model


class KernelMachine(KernelEstimator[_Model]):
    """An estimator whose model keeps some of the training rows, and which has ``kernel_``."""

    @property
    def kernel_weights_(self) -> Doubles:
        parts = expressions.parts(self.kernel_._expression)
        weights = [part.parameter("weight") for part in parts if part.name == "scale"]
        return np.array(weights, dtype=np.float64)

    def _copy_of_rows(self, kernel: _core.Kernel, rows: _core.Rows, columns: int) -> Matrix:
        """The model's rows as the caller knows them, or an empty array if they hold no data."""
        if kernel.name == "precomputed" or self._takes_items():
            return np.empty((0, 0))
        return inputs.from_rows(rows, columns)

    def _take_parameters_from(self, kernel: _core.Kernel, rows: _core.Rows) -> Self:
        """Sets what can be told from the kernel and the rows of a model not saved from Python."""
        if not (rows.is_sparse or rows.is_text or kernel.name == "precomputed"):
            self.n_features_in_ = rows.columns
        self.__dict__.update(kernel_parameters(kernel))
        return self
