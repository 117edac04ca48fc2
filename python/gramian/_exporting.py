"""``gramian.export``, which hands a fitted model to the engine's writers of C and ONNX."""

import os
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gramian import _core
from gramian._base import json_values
from gramian._base.persistence import StoredEstimator
from gramian._engine.types import Array
from gramian._tables.messages import Messages
from gramian._tables.model import TableModel
from gramian._tuning.machine import TunedMachine

# These are all that the engine reads. The others need not be values that a file can hold.
_PARAMETERS = ("decision_function_shape", "break_ties")
_ATTRIBUTES = ("n_features_in_", "_class_order", "_has_flat_target", "_numbered")


def export(model: StoredEstimator | TableModel, path: str | os.PathLike[str]) -> None:
    """Write a fitted model as C99 or as ONNX, so that it predicts without gramian.

    The exported model gives what ``predict``, ``decision_function`` and ``predict_proba`` give, or
    for a transformer what ``transform`` gives. A table model includes the encoding of its columns.

    Parameters
    ----------
    model : fitted estimator of gramian, or a result of ``gramian.load``
        For a pipeline, ``import gramian.onnx`` and call ``skl2onnx.to_onnx``.
    path : str or path-like
        ``NAME.onnx`` writes ONNX. ``NAME.c`` writes C, and ``NAME.h`` beside it, with functions
        such as ``NAME_predict``. Each file is replaced whole or not at all.

    Raises
    ------
    TypeError
        If the model is not one of gramian's.
    ValueError
        For another suffix, for a string, callable or precomputed kernel, and for a column of text
        or of sequences.
    OSError
        If a file cannot be written, or if the other file of C exists and gramian did not write it.
    """
    sections = sections_to_export(model)
    with engine_messages(model):
        _core.export_sections(sections, path)


def engine_messages(model: object) -> Messages:
    """Encloses an export, so that its errors name Python's parameters and not flags."""
    return Messages(getattr(model, "_numbered", False))


def sections_to_export(model: object) -> _core.Sections:
    """The machine and its conventions, as the model's file would hold them."""
    if isinstance(model, TableModel):
        return model._to_table_sections()
    if isinstance(model, TunedMachine):
        model = model._best()
    if not isinstance(model, StoredEstimator):
        raise TypeError(_why_not_exported(model))
    check_is_fitted(model)
    _refuse_callable_kernel(model)
    known = vars(model)
    attributes: dict[str, Any] = {name: known[name] for name in _ATTRIBUTES if name in known}
    if "classes_" in known:
        attributes["classes_"] = _plain_labels(known["classes_"])
    sections = model._to_sections(attributes)
    sections.put_text("python.class", type(model).__name__)
    parameters = {name: known[name] for name in _PARAMETERS if name in known}
    sections.put_text("python.parameters", json_values.dumps(parameters))
    return sections


def _why_not_exported(model: object) -> str:
    if isinstance(model, str | bytes | os.PathLike):
        return (
            "gramian.export takes the model first, and then the path to write. For a saved model, "
            "call gramian.export(gramian.load(saved), path)."
        )
    if isinstance(model, type):
        return f"gramian.export takes a fitted model, and not the class {model.__name__}."
    package = type(model).__module__.partition(".")[0]
    refusal = f"gramian.export takes gramian's own models, not {package}'s {type(model).__name__}."
    if any(hasattr(model, name) for name in ("steps", "estimator", "estimators")):
        return (
            f"{refusal} To convert a pipeline, a search or an ensemble that holds one, import "
            "gramian.onnx and call skl2onnx.to_onnx."
        )
    return f"{refusal} Fit one of those, such as gramian.SVC."


def _refuse_callable_kernel(model: StoredEstimator) -> None:
    if "_kernel_functions" in vars(model):
        kernel = vars(model)["kernel"]
        raise ValueError(
            f"The callable kernel {getattr(kernel, '__name__', kernel)} cannot be exported, since "
            "it is code and not a formula. scikit-learn's kernel objects, 'additive_chi2' and a "
            "fractional degree count as such. Compose the kernel from gramian.kernels instead."
        )


def _plain_labels(classes: Array) -> Array:
    """Labels that are no numbers or strings, such as dates, are exported as their text."""
    if classes.dtype.kind == "f":
        return classes.astype(np.float64)
    if classes.dtype.kind in "biuUS":
        return classes
    if all(isinstance(label, int | float | np.number | np.bool_) for label in classes):
        return np.array(classes.tolist())
    return np.array([str(label) for label in classes], dtype=object)
