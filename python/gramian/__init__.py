"""Support vector machines with scikit-learn's interface, on all cores."""

from gramian._classifiers import SVC, NuSVC, ProbabilityMismatchWarning
from gramian._files import load, load_libsvm_model, save, save_libsvm_model
from gramian._one_class import OneClassSVM
from gramian._regressors import SVR, NuSVR

__all__ = [
    "SVC",
    "SVR",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "ProbabilityMismatchWarning",
    "load",
    "load_libsvm_model",
    "save",
    "save_libsvm_model",
]
