"""``gramian.compress``, which finds out what kind of model it was given."""

import copy
import math
import os
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_outlier_detector
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import check_is_fitted

from gramian import _core
from gramian._base.parameters import approximation_text
from gramian._engine import calls, inputs
from gramian._engine.types import Column, Data, Doubles, Seed
from gramian._estimators.compressed import CompressedMachine, compressed_estimator
from gramian._estimators.linear import LinearMachine
from gramian._estimators.logistic import KernelLogisticRegression
from gramian._estimators.perceptron import KernelPerceptron
from gramian._estimators.ridge import KernelRidge
from gramian._estimators.svm import SupportVectorMachine
from gramian._tables.base import TableData, TableEstimator
from gramian._tables.model import TableModel
from gramian._tuning.machine import TunedMachine

_MACHINES = (
    SupportVectorMachine,
    KernelRidge,
    KernelLogisticRegression,
    KernelPerceptron,
    CompressedMachine,
)
# These attributes of a table estimator are about the original's fit.
_ABOUT_THE_FIT = ("choice_", "held_out_scores_", "baselines_")


def compress(
    model: Any,
    X: TableData,
    y: Column = None,
    n_vectors: int | None = None,
    max_loss: float | None = None,
    *,
    sample_weight: Column = None,
    groups: Column = None,
    random_state: Seed = 0,
) -> Any:
    """Make a smaller and faster model of fewer vectors, which answers nearly as this one does.

    With neither ``n_vectors`` nor ``max_loss``, a tenth of the vectors is kept. With both, the
    result is the smallest within the loss, or else has ``n_vectors``. Ctrl-C stops the work.

    Parameters
    ----------
    model : fitted estimator of gramian, or a result of ``gramian.load``
        It is not changed. Its ``n_jobs`` sets the threads.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        At least 10 rows like those to be predicted, such as the training rows. A fifth is held
        out for the scores.
    y : array-like of shape (n_samples,) or (n_samples, n_targets), default=None
        The targets. Without them, the score is the agreement with the original. A table model
        also finds its target among the columns of X, and needs it for its intervals and sets.
    n_vectors : int, default=None
        The most vectors to keep, over all classes.
    max_loss : float, default=None
        How far the held-out accuracy or R² may fall, such as 0.005 for half a point.
    sample_weight : array-like of shape (n_samples,), default=None
        The rows' weights, as ``fit`` was given them.
    groups : array-like of shape (n_samples,), default=None
        The rows' groups, for a table estimator whose ``fit`` was given groups.
    random_state : int, RandomState or None, default=0
        Draws the held-out rows and the samples. An int is the program's ``--seed``.

    Returns
    -------
    compressed : estimator
        It is fitted, and has ``support_vectors_``. Its ``compression_`` has the size, the speed and
        the held-out score before and after. A table model gives another of its own class.

    Raises
    ------
    TypeError
        If the model is not one of gramian's kernel machines that predict.
    ValueError
        If its kernel is precomputed or calls a Python function.

    Warns
    -----
    UserWarning
        If ``max_loss`` cannot be kept to, or a table model cannot be calibrated again.

    Examples
    --------
    >>> import gramian
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(300, noise=0.2, random_state=0)
    >>> small = gramian.compress(gramian.SVC().fit(X, y), X, y, n_vectors=8)
    >>> small.support_vectors_.shape, small.score(X, y) > 0.9
    ((8, 2), True)
    """
    options = _options(n_vectors, max_loss, random_state)
    names_a_column = isinstance(y, str) and isinstance(model, TableEstimator | TableModel)
    if y is not None and not names_a_column and np.ndim(y) == 0:
        raise ValueError(
            f"y must have a target for each row, but is {y!r}. Give a size by its name, as in "
            "n_vectors=50 or max_loss=0.005."
        )
    if isinstance(model, TunedMachine):
        model = model._best()
    if isinstance(model, TableEstimator | TableModel):
        roles = {"weight": sample_weight, "group": groups}
        return _like_table_model(model, model._compressed_sections(X, y, roles, options))
    if not isinstance(model, _MACHINES):
        package = type(model).__module__.partition(".")[0]
        raise TypeError(
            f"gramian.compress cannot compress {package}'s {type(model).__name__}. {_advice(model)}"
        )
    if groups is not None:
        raise ValueError("groups is only for a table estimator that was fitted with groups.")
    return _compress_machine(model, X, y, sample_weight, options)


def _options(n_vectors: Any, max_loss: Any, random_state: Any) -> _core.CompressOptions:
    options = _core.CompressOptions()
    if n_vectors is not None:
        if isinstance(n_vectors, bool) or not isinstance(n_vectors, Integral) or n_vectors < 1:
            raise ValueError(f"n_vectors must be an int of at least 1, not {n_vectors!r}.")
        options.vectors = min(int(n_vectors), 2**63)
    if max_loss is not None:
        if not isinstance(max_loss, Real) or not 0 <= float(max_loss) < 1:
            raise ValueError(
                "max_loss must be a share from 0 to below 1, such as 0.005 for half a point, not "
                f"{max_loss!r}."
            )
        options.max_loss = float(max_loss)
    is_seed = isinstance(random_state, Integral) and 0 <= int(random_state) < 2**63
    options.seed = int(random_state) if is_seed else inputs.draw_seed(random_state)
    return options


def _advice(model: object) -> str:
    if isinstance(model, str | os.PathLike):
        return "Read a saved model with gramian.load first."
    if isinstance(model, LinearMachine):
        return "It has only a weight for each feature, and no vectors."
    if hasattr(model, "steps"):
        return (
            "Compress its last step on the transformed rows: "
            "gramian.compress(pipeline[-1], pipeline[:-1].transform(X), y)."
        )
    if hasattr(model, "best_estimator_") or hasattr(model, "refit"):
        return "Compress the best_estimator_ of the fitted search."
    return (
        "It takes gramian's own kernel machines that predict, such as gramian.SVC, and its tables."
    )


def _like_table_model(original: TableEstimator | TableModel, sections: _core.Sections) -> Any:
    if isinstance(original, TableModel):
        result = TableModel(sections)
        result.n_jobs, result.cache_size = original.n_jobs, original.cache_size
        result.device = original.device
        return result
    kept = {n: v for n, v in original._fitted_attributes().items() if n not in _ABOUT_THE_FIT}
    return clone(original)._restore(copy.deepcopy(kept), sections)


def _compress_machine(
    model: Any, X: Data, y: Column, sample_weight: Column, options: _core.CompressOptions
) -> CompressedMachine:
    check_is_fitted(model)
    if model._kernel_functions is not None:
        raise ValueError(
            "A model whose kernel calls a Python function cannot be compressed. scikit-learn's "
            "kernel objects, 'additive_chi2' and a fractional degree count as such. Write the "
            "kernel with gramian.kernels instead."
        )
    if model._expansion().kernel().name == "precomputed":
        raise ValueError("A model with a precomputed kernel has no vectors to compress.")
    is_svm = isinstance(model, SupportVectorMachine)
    rows = model._prediction_input(X)[0] if is_svm else model._prediction_rows(X)
    machine = model._sorted_model if is_svm else model._model
    weights = inputs.row_weights(sample_weight, rows.size)
    targets = inputs.NO_VALUES
    if y is not None and not is_outlier_detector(model):
        if (count := inputs.count_rows(np.asarray(y))) != rows.size:
            raise ValueError(f"y has {count} targets, but X has {rows.size} rows.")
        targets = _class_codes(model, machine, y) if is_classifier(model) else _numbers(y)
        options.training = _training_options(model, machine, targets, weights)
    made = _core.compress(machine, rows, targets, weights, options, calls.make_call(model))
    known = copy.deepcopy(model._fitted_attributes())
    if is_outlier_detector(model):
        known["offset_"] = np.array(model._model.rho() if is_svm else model.offset_)
    result = compressed_estimator(made, known)
    result.set_params(**{name: getattr(model, name) for name in result.get_params()})
    calls.emit_warnings(made.warnings())
    return result


def _numbers(y: Column) -> Doubles:
    return inputs.doubles(check_array(y, ensure_2d=False, dtype=np.float64, input_name="y").ravel())


def _class_codes(model: Any, machine: Any, y: Column) -> Doubles:
    """The engine's number for each label. Labels that the model lacks get one that no class has."""
    codes = machine.classes()
    known = dict(zip(model.classes_.tolist(), codes.tolist(), strict=True))
    labels = column_or_1d(y, warn=True).tolist()
    if not any(label in known for label in labels):
        raise ValueError(f"No label of y is among the model's classes, {model.classes_}.")
    other = 2 * np.abs(codes).max() + 1
    return np.array([known.get(label, other) for label in labels], dtype=np.float64)


def _training_options(
    model: Any, machine: Any, targets: Doubles, weights: Doubles
) -> _core.Options | None:
    """How the model was trained, or None if that is not known or cannot be said."""
    options = _core.Options()
    if isinstance(model, SupportVectorMachine):
        if "shape_fit_" not in vars(model):  # It is from LIBSVM or C++, and has default parameters.
            return None
        options = model._options(options.kernel)
    elif isinstance(model, KernelRidge):
        alpha = np.ravel(model.alpha)
        if "_has_flat_target" not in vars(model) or len(alpha) != 1:
            return None
        options.c = 1 / float(alpha[0]) if alpha[0] > 0 else math.inf
    elif isinstance(model, KernelLogisticRegression):
        if not model._knows_its_training:
            return None
        options.c = float(model.C)
    elif isinstance(model, CompressedMachine):
        return None
    if (method := getattr(model, "approximation_", None)) is not None:
        # True would let the stand-in choose another method than the model took.
        asked = approximation_text(getattr(model, "approximate", method))
        options.approximate = asked if asked.startswith(method) else method
    if is_classifier(model):
        options.class_weights = _class_weights(model, machine.classes(), targets, weights)
    return options


def _class_weights(
    model: Any, codes: Doubles, targets: Doubles, weights: Doubles
) -> dict[float, float]:
    factors = vars(model).get("class_weight_", np.ones(len(codes)))
    is_known = np.isin(targets, codes)
    if isinstance(model, KernelLogisticRegression) and model.class_weight is not None:
        places = codes.searchsorted(targets[is_known])
        totals = np.bincount(places, weights[is_known] if len(weights) else None, len(codes))
        factors = model._class_factors(model.classes_, model.classes_, totals)
    # A class that the model lacks must not be learnt by its stand-in.
    unknown = dict.fromkeys(targets[~is_known][:1].tolist(), 0.0)
    return dict(zip(codes.tolist(), factors.tolist(), strict=True)) | unknown
