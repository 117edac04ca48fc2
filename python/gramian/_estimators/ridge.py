"""KernelRidge."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array

from gramian import _core
from gramian._base.caching import cached_property
from gramian._base.docstrings import documented
from gramian._base.kernel_parameter import Gamma, KernelParameter
from gramian._base.pairwise_input import pairwise_fit_input
from gramian._base.parameters import check_parameters
from gramian._engine import calls, inputs
from gramian._engine.types import Column, Data, Doubles
from gramian._estimators.approximation import ApproximableMachine, Approximate, without_cells
from gramian._estimators.expansion import SHARED_DESCRIPTIONS, SHARED_PARAMETERS, ExpansionMachine

# Trains a model on rows that are already bound to it, given their table of targets and weights.
Trainer: TypeAlias = Callable[[Doubles, Doubles, _core.RidgeOptions, _core.Call], _core.RidgeModel]


@documented
class KernelRidge(
    MultiOutputMixin,  # type: ignore[misc]
    RegressorMixin,  # type: ignore[misc]
    ExpansionMachine[_core.RidgeModel],
    ApproximableMachine[_core.RidgeModel],
):
    """Least squares with a penalty on the function's norm. Large problems need no Gram matrix.

    Examples
    --------
    >>> from gramian import KernelRidge
    >>> model = KernelRidge(alpha=1e-6).fit([[0.0], [1.0], [2.0]], [0.0, 2.0, 4.0])
    >>> model.predict([[3.0]]).round(2).tolist()
    [6.0]
    """

    _machine_name = "ridge"
    _model_type = _core.RidgeModel
    _plain_attributes = (*ExpansionMachine._plain_attributes, "_has_flat_target")
    _descriptions: ClassVar = SHARED_DESCRIPTIONS | {
        "alpha": ("float or array-like", "The weight of the penalty, for all targets or for each."),
        "tol": ("float", "Iteration stops at a residual of this share of the target's norm."),
        "dual_coef_": (
            "ndarray of shape (n_samples,) or (n_samples, n_targets)",
            "The coefficient of each row of ``X_fit_``. A model of cells has none.",
        ),
        "X_fit_": (
            "{ndarray, sparse matrix} of shape (n_centres, n_features)",
            "A copy of the training rows, or the centres of an approximate model. Empty with a "
            "precomputed kernel or a function of blocks.",
        ),
    }
    _has_flat_target = True

    def __init__(
        self,
        alpha: ArrayLike = 1,
        *,
        kernel: KernelParameter = "linear",
        gamma: Gamma | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        tol: float = 1e-6,
        max_iter: int | None = None,
        cache_size: float | None = None,
        approximate: Approximate = False,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.approximate = approximate
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on X. Ctrl-C stops the fit; a fit that fails leaves the estimator unfitted.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, their square kernel matrix, or whatever else the kernel takes.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of k counts as k copies of the row, and 0 as its absence. A negative weight
            counts as 0, with a warning.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._fresh_fit():
            self._check_parameters()
            if y is None:
                raise ValueError("KernelRidge requires y to be passed, but the target y is None.")
            kernel, rows = pairwise_fit_input(self, X)
            shape = (rows.size, rows.columns)
            return self._finish_fit(
                partial(_core.train_ridge, rows), kernel, shape, y, sample_weight
            )

    def _check_parameters(self) -> None:
        names = ("alpha", "tol", "max_iter", "approximate", *SHARED_PARAMETERS)
        check_parameters(self, names, or_none=("gamma", "max_iter"))

    def _finish_fit(
        self,
        train: Trainer,
        kernel: _core.Kernel,
        shape: tuple[int, ...],
        y: Column,
        sample_weight: Column,
    ) -> Self:
        targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        table = inputs.doubles(targets.reshape(len(targets), -1))
        weights = inputs.row_weights(sample_weight, shape[0])
        self._model = train(table, weights, self._options(kernel), calls.make_fit_call(self))
        self._has_flat_target = targets.ndim == 1
        calls.emit_warnings(self._model.warnings())
        return self

    def _options(self, kernel: _core.Kernel) -> _core.RidgeOptions:
        options = _core.RidgeOptions()
        options.kernel = kernel
        options.alpha = np.asarray(self.alpha, dtype=np.float64).ravel().tolist()
        options.tolerance = float(self.tol)
        if self.max_iter not in (None, -1):
            options.max_iterations = int(self.max_iter)
        self._add_approximation(options)
        return options

    def predict(self, X: Data) -> Doubles:
        """Estimate the targets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        targets : ndarray of shape (n_samples,) or (n_samples, n_targets)
            The values of the fitted functions.
        """
        return self._like_targets(self._evaluate(X))

    def _like_targets(self, values: Doubles) -> Doubles:
        return values.ravel() if self._has_flat_target and values.shape[1] == 1 else values

    @cached_property
    def dual_coef_(self) -> Doubles:
        return self._like_targets(without_cells(self._expansion(), "dual_coef_").coefficients())

    X_fit_ = cached_property(ExpansionMachine._centres)

    @cached_property
    def n_iter_(self) -> int:
        return max(self._fitted_model().iterations, 1)
