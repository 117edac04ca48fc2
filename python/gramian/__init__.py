"""Support vector machines with scikit-learn's interface, on all cores."""

import importlib
from types import ModuleType

from gramian import _core, _old_modules, kernels  # noqa: F401 (_old_modules registers itself)
from gramian._compressing import compress
from gramian._engine.calls import LongFitWarning
from gramian._estimators.classifiers import SVC, NuSVC, ProbabilityMismatchWarning
from gramian._estimators.linear import LinearSVC, LinearSVR
from gramian._estimators.logistic import KernelLogisticRegression
from gramian._estimators.one_class import OneClassSVM
from gramian._estimators.pca import KernelPCA
from gramian._estimators.perceptron import KernelPerceptron
from gramian._estimators.regressors import SVR, NuSVR
from gramian._estimators.ridge import KernelRidge
from gramian._estimators.transformers import Nystroem, RandomFourierFeatures, SpectrumRepair
from gramian._explaining.explanation import Explanation
from gramian._explaining.models import explain
from gramian._exporting import export
from gramian._files import load, load_libsvm_model, save, save_libsvm_model
from gramian._learning import learn_kernel
from gramian._mercer import MercerReport, check_kernel
from gramian._plotting import plot
from gramian._tables.anomalies import TableAnomalyDetector
from gramian._tables.supervised import TableClassifier, TableRegressor
from gramian._tuning.estimators import TunedSVC, TunedSVR

__version__ = _core.version

__all__ = [
    "SVC",
    "SVR",
    "Explanation",
    "KernelLogisticRegression",
    "KernelPCA",
    "KernelPerceptron",
    "KernelRidge",
    "LinearSVC",
    "LinearSVR",
    "LongFitWarning",
    "MercerReport",
    "NuSVC",
    "NuSVR",
    "Nystroem",
    "OneClassSVM",
    "ProbabilityMismatchWarning",
    "RandomFourierFeatures",
    "SpectrumRepair",
    "TableAnomalyDetector",
    "TableClassifier",
    "TableRegressor",
    "TunedSVC",
    "TunedSVR",
    "check_kernel",
    "compress",
    "explain",
    "export",
    "kernels",
    "learn_kernel",
    "load",
    "load_libsvm_model",
    "plot",
    "save",
    "save_libsvm_model",
]


def __getattr__(name: str) -> ModuleType:
    # Dask and skl2onnx are optional, and slow to import.
    if name in ("dask", "onnx"):
        return importlib.import_module(f"gramian.{name}")
    raise AttributeError(f"module 'gramian' has no attribute {name!r}")
