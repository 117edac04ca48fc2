"""Checks a table estimator's parameters, and turns those about the search into a request."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from gramian import _core, kernels
from gramian._base.kernel_parameter import as_kernel
from gramian._base.parameters import (
    InvalidParameterError,
    approximation_text,
    check_parameters,
    refuse,
)
from gramian._engine.inputs import draw_seed

_MACHINES = ("auto", "learned", "svm", "logistic", "ridge", "perceptron")
_COLUMN_TYPES = ("number", "category", "literal", "text", "sequence", "date", "ignored")
# These mean what they mean in the other estimators.
_COMMON = ("class_weight", "random_state", "cache_size", "verbose", "n_jobs", "device")


def as_list(value: object) -> list[Any]:
    """The values of a parameter that takes one, several or None."""
    if isinstance(value, np.ndarray):
        return list(value.ravel())
    if isinstance(value, Sequence | set) and not isinstance(value, str | bytes):
        return list(value)
    return [] if value is None else [value]


def _is_one_of(*names: str) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, str) and value in names


def _is_number(is_in_range: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, Real) and is_in_range(value)


def _is_none_or(is_valid: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: value is None or is_valid(value)


def _is_none_or_some(is_valid: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return _is_none_or(lambda value: bool(as_list(value)) and all(map(is_valid, as_list(value))))


def _is_kernel(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, kernels.Kernel) and not value._functions)


def _are_column_types(value: object) -> bool:
    return isinstance(value, Mapping) and all(map(_is_one_of(*_COLUMN_TYPES), value.values()))


# For each parameter, the words that an error uses for what is allowed, and the test of a value.
_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "machine": (f"one of {_MACHINES}", _is_one_of(*_MACHINES)),
    "kernel": (
        "None, or one or more kernels that call no Python function",
        _is_none_or_some(_is_kernel),
    ),
    "C": (
        "None, or one or more floats in the range (0, inf]",
        _is_none_or_some(_is_number(lambda v: v > 0)),
    ),
    "gamma": (
        "None, or one or more floats in the range (0, inf)",
        _is_none_or_some(_is_number(lambda v: 0 < v < math.inf)),
    ),
    "epsilon": (
        "None, or one or more floats in the range [0, inf)",
        _is_none_or_some(_is_number(lambda v: 0 <= v < math.inf)),
    ),
    "nu": (
        "None, or one or more floats in the range (0, 1]",
        _is_none_or_some(_is_number(lambda v: 0 < v <= 1)),
    ),
    "metric": ("None or a str", _is_none_or(lambda v: isinstance(v, str))),
    "folds": ("an int >= 2", lambda v: isinstance(v, Integral) and 2 <= int(v) < 2**31),
    "threshold": (
        "None or a float in the range (0, 1)",
        _is_none_or(_is_number(lambda v: 0 < v < 1)),
    ),
    "time_limit": (
        "None or a float in the range (0, inf)",
        _is_none_or(_is_number(lambda v: 0 < v < math.inf)),
    ),
    "column_types": (
        f"None or a dict whose values are among {_COLUMN_TYPES}",
        _is_none_or(_are_column_types),
    ),
    "date_order": ("None, 'dmy' or 'mdy'", _is_none_or(_is_one_of("dmy", "mdy"))),
}


def search_request(estimator: BaseEstimator, task: str) -> _core.FitRequest:
    """Checks all the parameters. The request lacks those that depend on the columns or classes."""
    given = estimator.get_params(deep=False)
    check_parameters(estimator, [name for name in _COMMON if name in given])
    for name, (allowed, is_valid) in _RULES.items():
        if name in given and not is_valid(given[name]):
            refuse(estimator, name, allowed)
    request = _core.FitRequest()
    request.set_task(task)
    machine = given.get("machine", "auto")
    request.learn_kernel = machine == "learned"
    if machine not in ("auto", "learned"):
        request.set_machine(machine)
    request.space = _search_space(estimator, given)
    request.metric = given.get("metric") or ""
    if given.get("time_limit") is not None:
        request.time_limit = float(given["time_limit"])
    if given["approximate"] is not None:
        check_parameters(estimator, ["approximate"])
        request.set_approximation(approximation_text(given["approximate"]))
    # A number is the seed itself, so that the model is the one that --seed gives.
    seed = given["random_state"]
    request.seed = int(seed) if isinstance(seed, Integral) else draw_seed(seed)
    return request


def _search_space(estimator: BaseEstimator, given: dict[str, Any]) -> _core.SearchSpace:
    space = _core.SearchSpace()
    try:
        space.kernels = [as_kernel(kernel)._expression for kernel in as_list(given["kernel"])]
    except ValueError as error:
        raise InvalidParameterError(
            f"The 'kernel' parameter of {type(estimator).__name__} must be a valid {error}"
        ) from None
    for name in "C", "gamma", "epsilon", "nu":
        setattr(space, name.lower(), [float(value) for value in as_list(given.get(name))])
    space.folds = int(given["folds"])
    return space
