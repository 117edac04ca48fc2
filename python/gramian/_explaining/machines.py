"""Explains the estimators that take a matrix of numbers."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from gramian import _core
from gramian._base.kernel_estimator import KernelMachine
from gramian._engine import calls, inputs
from gramian._engine.kernel_functions import KernelFunctions
from gramian._engine.types import Data
from gramian._estimators.compressed import CompressedClassifier, CompressedRegressor
from gramian._estimators.linear import LinearMachine
from gramian._estimators.pca import KernelPCA
from gramian._estimators.ridge import KernelRidge
from gramian._estimators.svm import SupportVectorMachine
from gramian._explaining import outputs
from gramian._explaining.background import reading_background
from gramian._explaining.explanation import Explanation, dense, from_engine

_NOT_NUMBERS = (
    "This model's kernel function does not work on plain blocks of numbers, so its features "
    "cannot be replaced one by one, as an explanation needs."
)


def explain_machine(
    model: KernelMachine[Any] | LinearMachine, X: Data, background: Data | None
) -> Explanation:
    """Does what ``gramian.explain`` does."""
    check_is_fitted(model)
    functions: _core.Expansion | _core.LinearModel
    if isinstance(model, LinearMachine):
        call = calls.make_call(calls.Resources(model.n_jobs))
        functions = _linear_functions(model)
        count = len(functions.intercepts())
    else:
        call = calls.make_call(model)
        functions = _expansion(model, X, call)
        count = len(functions.offsets())
    rows = _rows(model, X)
    with reading_background():
        others = None if background is None else _rows(model, background)
    found = _core.explain(functions, rows, others, call)
    calls.emit_warnings(found.warnings())
    # A model from a LIBSVM file does not know its width, so X may be narrower than its centres.
    width = rows.columns if "n_features_in_" in vars(model) else found.features
    data = inputs.from_rows(rows, width if rows.is_sparse else rows.columns)
    if data.shape[1] < width:
        data = np.pad(data, ((0, 0), (0, width - rows.columns)))
    names = getattr(model, "feature_names_in_", None)
    names = [f"x{k}" for k in range(width)] if names is None else list(names)
    return from_engine(found, _outputs(model, count), data, names)


def _rows(model: KernelMachine[Any] | LinearMachine, X: Data) -> _core.Rows:
    if isinstance(model, SupportVectorMachine) and not model._takes_items():
        return model._prediction_input(X)[0]
    return inputs.prediction_rows(model, X)


def _linear_functions(model: LinearMachine) -> _core.LinearModel:
    """It goes by the attributes, since ``decision_function`` does, and they may have been set."""
    weights = inputs.doubles(np.atleast_2d(dense(model.coef_)))
    intercepts = inputs.doubles(np.zeros(len(weights)) + model.intercept_)
    return _core.LinearModel(weights, intercepts, inputs.NO_VALUES, 0, 0.0)


def _expansion(model: Any, X: Data, call: _core.Call) -> _core.Expansion:
    expansion: _core.Expansion = model._expansion()
    if not model._takes_items():
        return expansion
    # The engine knows only where such a kernel's items are, so it must be given their numbers.
    try:
        items = model._kernel_functions.kept_items(expansion.centres())
        (centres, rows), _ = inputs.comparable_rows([items, X])
    except (TypeError, ValueError) as error:
        raise ValueError(_NOT_NUMBERS) from error
    if rows.is_text:
        raise ValueError(_NOT_NUMBERS)
    functions = KernelFunctions(expansion.kernel(), model._kernel_functions.by_name)
    functions.takes_items = False
    on_numbers = expansion.with_parts(functions.bind(expansion.kernel(), owned=False), centres)
    if not np.allclose(
        on_numbers(rows, call), expansion(model._prediction_rows(X), call), atol=1e-5
    ):
        raise ValueError(_NOT_NUMBERS)
    return on_numbers


def _outputs(model: Any, count: int) -> outputs.Outputs:
    if isinstance(model, KernelPCA):
        names = model.get_feature_names_out().tolist()
        return outputs.Outputs("The values are in the units of transform.", names)
    if isinstance(model, KernelRidge | CompressedRegressor) and (
        count > 1 or not model._has_flat_target
    ):
        return outputs.of_target(names=[f"y{k}" for k in range(count)])
    if is_regressor(model):
        return outputs.of_target()
    is_svm = isinstance(model, SupportVectorMachine)
    sign = model._sign if is_svm else 1.0
    if isinstance(model, CompressedClassifier) and model._model.decides_by_pairs:
        is_svm, sign = True, -1.0
    if not is_classifier(model):
        return outputs.of_anomalies(sign)
    if is_svm and count > 1:
        return outputs.of_pairs(model.classes_)
    return outputs.of_classes(model.classes_, "the units of decision_function", sign)
