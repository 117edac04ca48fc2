"""What the five support vector estimators share."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gramian import _core
from gramian._base.caching import cached_property
from gramian._base.kernel_estimator import KernelMachine
from gramian._base.kernel_parameter import Gamma
from gramian._base.parameters import check_parameters
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Column, Data, Doubles, Matrix
from gramian._estimators.approximation import ApproximableMachine, without_cells
from gramian.kernels import Kernel

# Trains a model on rows that are already bound to it, given their targets and weights.
Trainer: TypeAlias = Callable[[Doubles, Doubles, _core.Options, _core.Call], _core.Model]

SHARED_PARAMETERS = (
    *"kernel degree gamma coef0 tol shrinking cache_size verbose max_iter".split(),
    *"warm_start approximate n_jobs device".split(),
)
# The parameters that set the cost of an error, by the estimators' names and by the engine's.
COSTS = {"C": "c", "epsilon": "epsilon", "nu": "nu"}


class SupportVectorMachine(ApproximableMachine[_core.Model]):
    """The fitted attributes are copies, made from the engine's model when first asked for."""

    _formulation: ClassVar[_core.Formulation]
    _checked_parameters: ClassVar[tuple[str, ...]]
    _plain_attributes = (*KernelMachine._plain_attributes, "shape_fit_", "_kernel_asked")
    _machine_attributes = ("_model", "_model_by_label", "_stream")

    degree: int
    gamma: Gamma
    coef0: float
    tol: float
    shrinking: bool
    cache_size: float | None
    verbose: bool | int
    max_iter: int
    warm_start: bool = False  # A subclass that is older than this parameter may not set it.
    n_jobs: int | None
    device: str

    shape_fit_: tuple[int, ...]
    # The same model with its classes sorted, as scikit-learn has them. A file may use any order.
    _model_by_label: _core.Model
    # What partial_fit goes on from. A model that does not hold its own rows has none.
    _stream: _core.SvmStream | None = None
    # The parameters that gave the stream its kernel, so that a later change can be noticed.
    _kernel_asked: str

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on X. Ctrl-C stops the fit; a fit that fails leaves the estimator unfitted.

        The model is that of X alone, also with ``warm_start=True`` or after ``partial_fit``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, their square kernel matrix; with a string
            kernel, a sequence of strings; with a callable kernel, any sequence that it accepts.
        y : array-like of shape (n_samples,)
            Class labels or regression targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of k counts as k copies of the row, and 0 as its absence. A negative weight
            counts as 0, with a warning.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit(X, y, sample_weight)

    def _fit(
        self,
        X: Data,
        y: Column,
        sample_weight: Column,
        train: Callable[..., _core.Model] | None = None,
    ) -> Self:
        """`train` is called with the rows, followed by the arguments of a Trainer."""
        train = train or self._local_training()
        with self._fresh_fit():
            check_parameters(self, self._checked_parameters)
            kernel, rows, y = self._fit_input(X, y) if self._has_targets() else self._fit_input(X)
            shape: tuple[int, ...] = (rows.size, rows.columns)
            if self._takes_items() or rows.is_text:
                shape = tuple(getattr(X, "shape", (rows.size,)))
            return self._finish_fit(partial(train, rows), kernel, shape, y, sample_weight)

    def _local_training(self) -> Callable[..., _core.Model]:
        # The parameters have not been checked yet, so warm_start may be anything.
        is_warm = isinstance(self.warm_start, (bool, np.bool_)) and self.warm_start
        if is_warm and self.__sklearn_is_fitted__():
            return partial(_core.train_from, self._model)
        return _core.train

    def _has_targets(self) -> bool:
        return self._formulation != _core.Formulation.one_class

    def _finish_fit(
        self,
        train: Trainer,
        kernel: _core.Kernel,
        shape: tuple[int, ...],
        y: Array,
        sample_weight: Column,
    ) -> Self:
        weights = inputs.row_weights(sample_weight, shape[0])
        options = self._options(kernel)
        targets = self._engine_targets(y, weights, options)
        printer = self._progress_printer()
        model = train(targets, weights, options, calls.make_fit_call(self, printer))
        self._set_model(model)
        if not (kernel.name == "precomputed" or self._takes_items() or self._approximates()):
            self._stream = _core.stream_after_training(model, shape[0], targets, weights, options)
            self._kernel_asked = self._kernel_parameters_text()
        self.shape_fit_ = shape
        self._report_training(model, printer)
        return self

    def _kernel_parameters_text(self) -> str:
        # The text of a function holds its address, which changes when it is unpickled.
        kernel = self.kernel if isinstance(self.kernel, (str, Kernel)) else "a callable"
        return f"kernel={kernel}, gamma={self.gamma}, degree={self.degree}, coef0={self.coef0}"

    def _progress_printer(self) -> calls.ProgressPrinter | None:
        if not self.verbose:
            return None
        return calls.ProgressPrinter(type(self).__name__, approximates=self._approximates())

    def _report_training(self, model: _core.Model, printer: calls.ProgressPrinter | None) -> None:
        method = model.expansion().approximation()
        if printer is not None and method == "none":
            printer.finish(model)
        elif printer is not None:
            centres, steps = model.support_vectors().size, model.reports()[0].iterations
            unit = "iterations over all cells" if method == "cells" else "Newton steps"
            printer.write(f"done, approximate by {method}, {centres} centres, {steps} {unit}")
        calls.emit_warnings(model.warnings(), preface=self._early_stop_text(model))

    def _early_stop_text(self, model: _core.Model) -> str:
        """scikit-learn's words for reaching max_iter. Programs filter the warning by them."""
        if self.max_iter < 0 or not any(
            not report.converged and report.iterations >= self.max_iter
            for report in model.reports()
        ):
            return ""
        return (
            f"Solver terminated early (max_iter={self.max_iter}).  Consider pre-processing your "
            "data with StandardScaler or MinMaxScaler. In detail: "
        )

    def _options(self, kernel: _core.Kernel) -> _core.Options:
        options = _core.Options()
        options.formulation = self._formulation
        options.kernel = kernel
        options.tolerance = float(self.tol)
        options.shrinking = bool(self.shrinking)
        options.max_iterations = int(self.max_iter)
        self._add_approximation(options)
        for name, engine_name in COSTS.items():
            if name in self._checked_parameters:
                setattr(options, engine_name, float(getattr(self, name)))
        return options

    def _engine_targets(self, y: Array, weights: Doubles, options: _core.Options) -> Doubles:
        """The targets as numbers. A classifier also adds what it finds in y to the options."""
        return inputs.doubles(y)

    def _set_model(self, model: _core.Model) -> None:
        self._model, self._model_by_label = model, model.with_sorted_classes()

    def _prediction_input(self, X: Data) -> tuple[_core.Rows, _core.Call]:
        rows = self._prediction_rows(X)
        is_dense = not (rows.is_sparse or rows.is_text)
        if "n_features_in_" not in vars(self) and is_dense and rows.columns < self._width:
            raise ValueError(
                f"X has {rows.columns} features, but {type(self).__name__} is expecting at least "
                f"{self._width} features as input."
            )
        return rows, calls.make_call(self)

    def _predict_values(self, X: Data) -> Doubles:
        return self._fitted_model().predict(*self._prediction_input(X))

    def _decision_values(self, X: Data) -> Doubles:
        return self._sorted_model.decision_values(*self._prediction_input(X))

    @property
    def _sorted_model(self) -> _core.Model:
        self._fitted_model()  # Raises if there has been no fit.
        return self._model_by_label

    def _expansion(self) -> _core.Expansion:
        return self._sorted_model.expansion()

    @property
    def _sign(self) -> float:
        """With two classes, scikit-learn's function is positive for the second."""
        return -1.0 if len(self._fitted_model().classes()) == 2 else 1.0

    @property
    def _width(self) -> int:
        return int(vars(self).get("n_features_in_", self._fitted_model().support_vectors().columns))

    def _reports(self) -> list[_core.FitReport]:
        if reports := self._sorted_model.reports():
            return reports
        raise AttributeError("This model does not record how it was trained.")

    @cached_property
    def kernel_(self) -> Kernel:
        return self._kernel_object(self._fitted_model().kernel())

    @property
    def _gamma(self) -> float:
        """It is private in scikit-learn too, but programs read it to learn the value of "scale"."""
        gamma = self._fitted_model().kernel().parameter("gamma")
        if gamma is None:
            raise AttributeError("The kernel has no single gamma; see kernel_.")
        return gamma

    @cached_property
    def support_(self) -> NDArray[np.int32]:
        self._require_exact("support_", "does not record the row numbers of its centres")
        model = self._sorted_model
        if model.kernel().name == "precomputed":
            return model.support_vectors().values().astype(np.int32)
        indices = model.support_indices()
        if len(indices) != model.support_vectors().size:
            raise AttributeError("This model does not record its support vectors' row numbers.")
        return indices

    @cached_property
    def support_vectors_(self) -> Matrix:
        model = self._sorted_model
        return self._copy_of_rows(model.kernel(), model.support_vectors(), self._width)

    @cached_property
    def n_support_(self) -> NDArray[np.int32]:
        self._require_exact("n_support_", "has centres, which support_vectors_ gives")
        model = self._sorted_model
        return np.array(model.support_counts() or [model.support_vectors().size], dtype=np.int32)

    @cached_property
    def dual_coef_(self) -> Matrix:
        if self.approximation_ is None:
            values = self._sign * self._sorted_model.coefficients()
        else:
            values = self._sign * without_cells(self._expansion(), "dual_coef_").coefficients().T
        if not self._sorted_model.support_vectors().is_sparse:
            return values
        # Zeros are stored too, so that .data can be reshaped as scikit-learn's can.
        rows, columns = values.shape
        parts = (values.ravel(), np.tile(np.arange(columns), rows), np.arange(rows + 1) * columns)
        return inputs.to_csr(parts, (rows, columns))

    @cached_property
    def intercept_(self) -> Doubles:
        return self._sign * without_cells(self._expansion(), "intercept_").offsets()

    @property
    def coef_(self) -> Matrix:
        if self._fitted_model().kernel().name != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        without_cells(self._expansion(), "coef_")
        weights = self._linear_weights()
        (weights.data if inputs.is_sparse(weights) else weights).flags.writeable = False
        return weights

    def _linear_weights(self) -> Matrix:
        return self.dual_coef_ @ self.support_vectors_

    @cached_property
    def n_iter_(self) -> int | Array:
        return self._reports()[0].iterations

    @cached_property
    def fit_status_(self) -> int:
        return int(not all(report.converged for report in self._fitted_model().reports()))

    @cached_property
    def kkt_gap_(self) -> float:
        self._require_exact("kkt_gap_", "no gap is proved for it")
        if self._stream is not None and not self._stream.is_exact:
            raise AttributeError(
                "kkt_gap_ is not available: partial_fit no longer has every row that it was given, "
                "so no gap is proved for them all."
            )
        return max(report.kkt_gap for report in self._reports())

    @classmethod
    def _from_model(cls, model: _core.Model) -> Self:
        """An estimator for a model that was not trained from Python."""
        estimator = cls(tol=model.tolerance())
        estimator._set_model(model)
        return estimator._take_parameters_from(model.kernel(), model.support_vectors())

    def _stored_parameters(self) -> dict[str, Any]:
        """warm_start is left out unless it is set, so that releases without it open the file."""
        parameters = super()._stored_parameters()
        if parameters.get("warm_start") is False:
            del parameters["warm_start"]
        return parameters

    def _put_machine(self, sections: _core.Sections) -> None:
        sections.put_model(self._model)
        if self._stream is not None:
            _core.put_stream(self._stream, sections)

    def _get_machine(self, sections: _core.Sections) -> None:
        model = sections.get_model(self._engine_functions())
        if model.formulation() != self._formulation:
            raise ValueError(
                f"{type(self).__name__} cannot hold a {model.formulation().name} model"
            )
        self._set_model(model)
        if (stream := _core.get_stream(sections, model)) is not None:
            self._stream = stream
