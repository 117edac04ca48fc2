"""Model files, in gramian's format and in LIBSVM's."""

import operator
import os
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gramian import _core
from gramian._base import persistence
from gramian._base.persistence import StoredEstimator
from gramian._estimators.classifiers import SVC, NuSVC, SupportVectorClassifier
from gramian._estimators.compressed import COMPRESSED_ESTIMATORS, compressed_from_sections
from gramian._estimators.linear import LinearSVC, LinearSVR, linear_from_sections
from gramian._estimators.logistic import KernelLogisticRegression
from gramian._estimators.one_class import OneClassSVM
from gramian._estimators.pca import KernelPCA
from gramian._estimators.perceptron import KernelPerceptron
from gramian._estimators.regressors import SVR, NuSVR
from gramian._estimators.ridge import KernelRidge
from gramian._estimators.svm import SupportVectorMachine
from gramian._estimators.transformers import Nystroem, RandomFourierFeatures, SpectrumRepair
from gramian._tables.anomalies import TableAnomalyDetector
from gramian._tables.model import TableModel
from gramian._tables.supervised import TableClassifier, TableRegressor
from gramian._tuning.estimators import TunedSVC, TunedSVR

_Path: TypeAlias = str | os.PathLike[str]

_SVMS = (SVC, NuSVC, OneClassSVM, SVR, NuSVR)
_OTHER_MACHINES = (KernelPerceptron, KernelRidge, KernelPCA, KernelLogisticRegression)
_OTHERS = (Nystroem, RandomFourierFeatures, SpectrumRepair, TunedSVC, TunedSVR)
_LINEAR = (LinearSVC, LinearSVR)
_TABLES = (TableClassifier, TableRegressor, TableAnomalyDetector)
_ESTIMATORS = {
    cls.__name__: cls
    for cls in (*_SVMS, *_LINEAR, *_OTHER_MACHINES, *_OTHERS, *_TABLES, *COMPRESSED_ESTIMATORS)
}


def save(estimator: StoredEstimator | TableModel, path: _Path) -> None:
    """Write a fitted estimator in gramian's format, which later releases and C++ can read.

    Parameters
    ----------
    estimator : estimator
        One of gramian's own, or a table model from ``load``. The ``gramian`` program predicts from
        the file of a table model or a table estimator.
    path : str or path-like
        The file, which is replaced whole or not at all.

    Raises
    ------
    TypeError
        If the estimator depends on code, such as a subclass or a callable kernel. Pickle those.
    """
    if isinstance(estimator, TableModel):
        estimator._to_table_sections().save(path)
        return
    if type(estimator) not in _ESTIMATORS.values():
        raise TypeError(
            f"save takes one of gramian's own estimators ({', '.join(_ESTIMATORS)}), not a "
            f"{type(estimator).__name__}. Use pickle instead."
        )
    check_is_fitted(estimator)
    persistence.to_file_sections(estimator).save(path)


def load(path: _Path) -> Any:
    """Read a file written by ``save``, ``gramian fit`` or C++'s ``save_model``. It runs no code.

    Parameters
    ----------
    path : str or path-like
        The file.

    Returns
    -------
    estimator : estimator
        Fitted, and predicting bit for bit as the one that was saved. A file from ``gramian fit``
        gives a table model, whose ``predict`` and ``predict_proba`` take a data frame.

    Raises
    ------
    ValueError
        If the file is damaged or of a newer format.
    """
    sections = _core.Sections.load(path)
    try:
        if "python.class" in sections:
            return persistence.from_file_sections(sections, _ESTIMATORS)
        if sections.get_text("machine") == b"table":
            return TableModel(sections)
        if sections.get_text("machine") == b"linear":
            return linear_from_sections(sections)
        if sections.get_text("machine") == b"compressed":
            return compressed_from_sections(sections)
        for cls in _OTHER_MACHINES:
            if sections.get_text("machine") == cls._machine_name.encode():
                return cls._from_sections(sections)
        return _to_estimator(sections.get_model())
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from error


def save_libsvm_model(
    estimator: SupportVectorMachine, path: _Path, *, zero_based: bool = False
) -> None:
    """Write a fitted estimator as a model file for LIBSVM.

    Parameters
    ----------
    estimator : SVC, NuSVC, SVR, NuSVR or OneClassSVM
        A classifier's labels must be numbers.
    path : str or path-like
        The file, which is replaced whole or not at all.
    zero_based : bool, default=False
        Whether the data files to be predicted give the first feature the index 0, and not 1.
    """
    if not isinstance(estimator, SupportVectorMachine):
        raise TypeError(f"A LIBSVM model file cannot hold a {type(estimator).__name__}.")
    model = estimator._fitted_model()
    estimator._check_savable()
    if isinstance(estimator, SupportVectorClassifier):
        labels = estimator.classes_.tolist()
        if labels != np.sort(model.classes()).tolist():
            raise ValueError(
                f"A LIBSVM model file cannot hold the class labels {labels}. Fit on small "
                "integers instead, as LabelEncoder gives them."
            )
    _core.save_libsvm_model(model, path, bool(zero_based))


def load_libsvm_model(
    path: _Path, *, n_features: int | None = None, zero_based: bool = False
) -> SupportVectorMachine:
    """Read a LIBSVM model file as a fitted estimator.

    The file does not record the training, so ``C``, ``nu`` and ``epsilon`` keep their defaults,
    and attributes such as ``support_`` and ``n_iter_`` are absent.

    Parameters
    ----------
    path : str or path-like
        The file.
    n_features : int, default=None
        The number of features that X must have, which the file does not record either. With
        None, X may have more than the support vectors use.
    zero_based : bool, default=False
        Whether the training file gave the first feature the index 0, and not 1.

    Returns
    -------
    estimator : SVC, NuSVC, SVR, NuSVR or OneClassSVM
        It predicts as LIBSVM does. ``classes_`` is sorted, and the columns and the signs of
        its results follow that order.
    """
    estimator = _to_estimator(_core.load_libsvm_model(path, bool(zero_based)))
    if n_features is not None:
        used = estimator._fitted_model().support_vectors().columns
        if n_features < used:
            raise ValueError(f"n_features is {n_features}, but the model uses {used} features.")
        estimator.n_features_in_ = operator.index(n_features)
    return estimator


def _to_estimator(model: _core.Model) -> SupportVectorMachine:
    cls = next(cls for cls in _SVMS if cls._formulation == model.formulation())
    return cls._from_model(model)
