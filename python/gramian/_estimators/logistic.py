"""KernelLogisticRegression."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from gramian import _core
from gramian._base.caching import cached_property
from gramian._base.docstrings import documented
from gramian._base.kernel_parameter import Gamma, KernelParameter
from gramian._base.parameters import check_parameters
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Column, Data, Doubles
from gramian._estimators.approximation import ApproximableMachine, Approximate
from gramian._estimators.expansion import SHARED_PARAMETERS, ExpansionMachine
from gramian._estimators.expansion_classifier import ExpansionClassifier
from gramian._estimators.labels import (
    ClassWeight,
    balancing_factors,
    engine_codes,
    find_classes,
    require_two_classes,
    weights_of_classes,
)

_CHECKED_PARAMETERS = (
    *"C degree tol class_weight max_iter approximate".split(),
    *SHARED_PARAMETERS,
)

# Trains a model on rows that are already bound to it, given their labels and weights.
Trainer: TypeAlias = Callable[
    [Doubles, Doubles, _core.LogisticOptions, _core.Call], _core.LogisticModel
]


@documented
class KernelLogisticRegression(
    ClassifierMixin,  # type: ignore[misc]
    ExpansionClassifier[_core.LogisticModel],
    ApproximableMachine[_core.LogisticModel],
):
    """Logistic regression with any kernel. It fits probabilities, for any number of classes.

    With two classes, ``decision_function`` gives the log odds of the second. With more, it gives
    scores whose softmax is the probabilities.

    Examples
    --------
    >>> from gramian import KernelLogisticRegression
    >>> model = KernelLogisticRegression(C=10).fit([[-2.0], [0.0], [2.0]], ["out", "in", "out"])
    >>> model.predict([[0.1], [1.9]]).tolist()
    ['in', 'out']
    """

    _machine_name = "logistic"
    _model_type = _core.LogisticModel
    _plain_attributes = (*ExpansionMachine._plain_attributes, "classes_")
    _descriptions: ClassVar = {
        "C": ("float", "The weight of the log loss against the penalty. It must be finite."),
        "tol": ("float", "The fit stops at a duality gap of this share of the objective."),
        "class_weight": (
            "dict, 'balanced' or None",
            "From class to a factor on the weights of its rows. 'balanced' gives every class the "
            "same total weight.",
        ),
        "max_iter": ("int", "The most Newton steps, or -1 for no limit."),
        "X_fit_": (
            "{ndarray, sparse matrix} of shape (n_centres, n_features)",
            "The training rows whose weight is above zero, or the centres of an approximate model. "
            "Empty with a precomputed kernel or a function of your own.",
        ),
        "dual_coef_": (
            "ndarray of shape (n_functions, n_centres)",
            "The coefficients of each class's function. Two classes have one function. A model of "
            "cells has none.",
        ),
        "n_iter_": ("int", "The Newton steps taken."),
        "dual_gap_": (
            "float",
            "The duality gap at the end, as a share of the objective. Only for an exact model.",
        ),
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-8,
        class_weight: ClassWeight = None,
        max_iter: int = 100,
        cache_size: float | None = None,
        approximate: Approximate = False,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.class_weight = class_weight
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
        y : array-like of shape (n_samples,)
            Class labels.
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
            kernel, rows, y = self._fit_input(X, y)
            shape = (rows.size, rows.columns)
            return self._finish_fit(
                partial(_core.train_logistic, rows), kernel, shape, y, sample_weight
            )

    def _check_parameters(self) -> None:
        check_parameters(self, _CHECKED_PARAMETERS)

    def _finish_fit(
        self,
        train: Trainer,
        kernel: _core.Kernel,
        shape: tuple[int, ...],
        y: Array,
        sample_weight: Column,
    ) -> Self:
        classes, positions = find_classes(y)
        weights = inputs.row_weights(sample_weight, shape[0])
        totals = np.bincount(positions, weights if len(weights) else None)
        factors = self._class_factors(classes, y, totals)
        require_two_classes((totals != 0) & (factors != 0))
        codes = engine_codes(classes)
        options = self._options(kernel)
        options.class_weights = dict(zip(codes.tolist(), factors.tolist(), strict=True))
        self._model = train(codes[positions], weights, options, calls.make_fit_call(self))
        self.classes_ = classes[np.isin(codes, self._model.classes())]
        calls.emit_warnings(self._model.warnings())
        return self

    def _options(self, kernel: _core.Kernel) -> _core.LogisticOptions:
        options = _core.LogisticOptions()
        options.kernel = kernel
        options.c, options.tolerance = float(self.C), float(self.tol)
        options.max_iterations = 2**63 - 1 if self.max_iter == -1 else int(self.max_iter)
        self._add_approximation(options)
        return options

    def _class_factors(self, classes: Array, y: Array, totals: Array) -> Doubles:
        # Balance goes by the rows' weights, as in LogisticRegression. The SVMs count the rows.
        if self.class_weight != "balanced" or not np.isfinite(totals).all():
            return weights_of_classes(self.class_weight, classes, y)
        return balancing_factors(totals)

    def predict_proba(self, X: Data) -> Doubles:
        """Estimate the probability of each class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``.
        """
        return self._fitted_model().probabilities(self._prediction_rows(X), calls.make_call(self))

    def predict_log_proba(self, X: Data) -> Doubles:
        """Estimate the logarithm of the probability of each class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        logarithms : ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``. They stay finite where a probability rounds to zero.
        """
        model = self._fitted_model()
        return model.log_probabilities(self._prediction_rows(X), calls.make_call(self))

    X_fit_ = cached_property(ExpansionMachine._centres)

    @cached_property
    def n_iter_(self) -> int:
        return self._fitted_model().iterations

    @cached_property
    def dual_gap_(self) -> float:
        self._require_exact("dual_gap_", "no gap is proved for it")
        return self._fitted_model().gap
