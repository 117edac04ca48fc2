"""Describes each parameter and fitted attribute once, for the docstrings of all estimators."""

import inspect
import textwrap
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type[Any])

_PARAMETERS = {
    "C": (
        "float",
        "The cost of an error. The larger it is, the more closely the model follows the data.",
    ),
    "nu": (
        "float",
        "In (0, 1]. At most this share of the rows are margin errors, and at least this share are "
        "support vectors.",
    ),
    "epsilon": ("float", "An error of up to this size costs nothing."),
    "kernel": (
        "str, Kernel or callable",
        "A name such as 'rbf', an expression such as 'rbf(gamma=2) + poly', or an object from "
        "``gramian.kernels``. What it leaves out of gamma, coef0 and degree is the estimator's. "
        "With 'precomputed', X holds kernel values against the training rows. A callable takes "
        "two blocks of rows and returns their kernel matrix, as scikit-learn's Gaussian-process "
        "kernels do.",
    ),
    "degree": ("int", "The power of the 'poly' kernel, ``(gamma * x @ z + coef0) ** degree``."),
    "gamma": (
        "{'scale', 'auto'} or float",
        "The factor inside the 'poly', 'rbf' and 'sigmoid' kernels. 'scale' is "
        "``1 / (n_features * X.var())``, and 'auto' is ``1 / n_features``.",
    ),
    "coef0": ("float", "The constant inside the 'poly' and 'sigmoid' kernels."),
    "tol": ("float", "The KKT gap at which the solver stops."),
    "shrinking": ("bool", "Set settled rows aside for a while, which affects only the speed."),
    "probability": (
        "bool",
        "Also calibrate probabilities by cross-validation, for ``predict_proba``.",
    ),
    "cache_size": (
        "float or None",
        "Megabytes for caches and work space. None takes a share of the memory available.",
    ),
    "class_weight": (
        "dict, 'balanced' or None",
        "From class to a factor on the weights of its rows. 'balanced' is inversely proportional "
        "to the number of rows in the class.",
    ),
    "verbose": ("bool", "Print the progress of a fit to ``sys.stdout``."),
    "max_iter": ("int", "The most SMO steps for each decision function, or -1 for no limit."),
    "decision_function_shape": (
        "{'ovr', 'ovo'}",
        "With more than two classes, whether ``decision_function`` has a column for each class, "
        "or for each pair (0, 1), (0, 2), ..., positive for the pair's first class.",
    ),
    "break_ties": (
        "bool",
        "Give a tied vote to the class of the largest ``decision_function``, not to the first.",
    ),
    "random_state": (
        "int, RandomState or None",
        "Draws the folds that calibrate probabilities, and the samples of an approximate fit. With "
        "None, an approximate fit draws the same samples each time.",
    ),
    "warm_start": (
        "bool",
        "Start ``fit`` from the last solution. The optimum is the same, but is reached sooner if "
        "the rows and the parameters have changed little.",
    ),
    "approximate": (
        "bool or str",
        "Train in a time that grows about as the number of rows does, and prove no gap. 'cells' "
        "solves overlapping parts of the rows exactly, 'low_rank' fits all rows on landmarks, and "
        "True chooses between them on held-out rows, but keeps a linear model linear. A size may "
        "follow the name: the rows of a cell, as in 'cells:16000', or the number of landmarks, as "
        "in 'low_rank:4000'.",
    ),
    "n_jobs": (
        "int or None",
        "The number of threads, which never changes the result. None takes the cores this process "
        "may use, capped by OMP_NUM_THREADS; -1 takes all of them, -2 all but one.",
    ),
    "device": (
        "{'cpu', 'cuda'}",
        "Where kernel values are computed, in fitting and in prediction. It may be changed after a "
        "fit, and a model file does not record it.",
    ),
}

_ATTRIBUTES = {
    "classes_": (
        "ndarray of shape (n_classes,)",
        "The sorted labels, without any class whose weight is zero.",
    ),
    "class_weight_": ("ndarray of shape (n_classes,)", "The factor that each class was given."),
    "kernel_": (
        "Kernel",
        "The kernel as used: with defaults filled in, columns by position and learnt weights.",
    ),
    "kernel_weights_": (
        "ndarray",
        "The weight of each multiple in ``kernel_``, learnt or given, from left to right.",
    ),
    "approximation_": (
        "{'cells', 'low_rank'} or None",
        "The method that trained the model, or None if it is exact.",
    ),
    "margin_": (
        "float",
        "The margin's width in feature space, 2/‖w‖. Only for an exact model of two classes.",
    ),
    "support_": (
        "ndarray of shape (n_SV,)",
        "The training row of each support vector. Only for an exact model.",
    ),
    "support_vectors_": (
        "{ndarray, sparse matrix} of shape (n_SV, n_features)",
        "Grouped by class. Empty with a precomputed kernel or a function of your own. An "
        "approximate model gives its centres: its landmarks, or the support vectors of each cell.",
    ),
    "n_support_": (
        "ndarray",
        "The number of support vectors; a classifier's for each class. Only for an exact model.",
    ),
    "dual_coef_": (
        "{ndarray, sparse matrix} of shape (max(n_classes - 1, 1), n_SV)",
        "Each support vector's coefficient against each other class, or in the only function. A "
        "low-rank model has a row for each decision function. A model of cells has none.",
    ),
    "intercept_": (
        "ndarray of shape (n_functions,)",
        "The constant of each decision function. A model of cells has none.",
    ),
    "coef_": (
        "{ndarray, sparse matrix} of shape (n_functions, n_features)",
        "The weights of the features. Only with the linear kernel, and not with cells.",
    ),
    "offset_": ("ndarray of shape (1,)", "The ``score_samples`` of the region's boundary."),
    "probA_": ("ndarray", "The slope of each pair's sigmoid. Empty without probabilities."),
    "probB_": ("ndarray", "The constant of each pair's sigmoid. Empty without probabilities."),
    "n_iter_": (
        "int or ndarray",
        "The SMO steps taken; a classifier's for each pair. An approximate model has one total: "
        "the SMO steps of all its cells, or the steps of its low-rank solver.",
    ),
    "kkt_gap_": (
        "float",
        "A proved upper bound on the KKT gap of every decision function. Only for an exact model.",
    ),
    "fit_status_": ("int", "0, or 1 if the solver stopped short of ``tol``."),
    "shape_fit_": ("tuple of int", "The shape of the training data."),
    "n_features_in_": ("int", "The number of features in training."),
    "feature_names_in_": ("ndarray", "Their names, if X had columns named by strings."),
}


def documented(cls: _Class) -> _Class:
    """Adds the sections Parameters and Attributes before the docstring's Examples.

    A class's ``_descriptions`` add to the descriptions in this module, or replace them.
    """
    if cls.__doc__ is None:  # Python runs with -OO.
        return cls
    known = _PARAMETERS | _ATTRIBUTES | getattr(cls, "_descriptions", {})
    parameters = [
        _entry(name, f"{known[name][0]}, default={value.default!r}", known[name][1])
        for name, value in inspect.signature(cls).parameters.items()
    ]
    stored = (*cls._plain_attributes, *cls._machine_attributes)
    attributes = [
        _entry(name, *description)
        for name, description in known.items()
        if name.endswith("_") and (name in stored or hasattr(cls, name))
    ]
    summary, heading, examples = inspect.cleandoc(cls.__doc__).partition("Examples\n")
    sections = ["Parameters\n----------\n", *parameters, "Attributes\n----------\n", *attributes]
    cls.__doc__ = "".join([summary, *sections, heading, examples])
    return cls


def _entry(name: str, kind: str, text: str) -> str:
    return f"{name} : {kind}\n{textwrap.indent(textwrap.fill(text, 80), '    ')}\n\n"
