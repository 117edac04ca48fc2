"""Checks the estimators' parameters. A name means the same in every estimator that has it."""

import math
from collections.abc import Callable, Container, Iterable
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np

from gramian import _core


class InvalidParameterError(ValueError, TypeError):
    """It is both a ValueError and a TypeError, as scikit-learn's error of this name is."""


def _is_real(value: object) -> bool:
    return isinstance(value, (float, int, Real))


def _is_int(value: object) -> bool:
    return isinstance(value, (int, Integral))


def _is_bool(value: object) -> bool:
    return isinstance(value, (bool, np.bool_))


def _is_one_of(value: object, *names: str) -> bool:
    return isinstance(value, str) and value in names


def _is_finite_non_negative(value: Any) -> bool:
    return _is_real(value) and bool(0 <= value < math.inf)


def _is_random_state(value: Any) -> bool:
    is_seed = _is_int(value) and 0 <= value < 2**32
    return value is None or is_seed or isinstance(value, np.random.RandomState)


def approximation_text(approximate: bool | str) -> str:
    """The engine's name for a value of the parameter ``approximate``."""
    if isinstance(approximate, str):
        return approximate
    return "auto" if approximate else "none"


def _is_approximation(value: object) -> bool:
    if not isinstance(value, str):
        return _is_bool(value)
    try:
        _core.Options().approximate = value
    except (TypeError, ValueError):
        return False
    return value not in ("none", "auto")  # Python spells these False and True.


_FLAGS = (
    "break_ties copy_X fit_intercept fit_inverse_transform remove_zero_eig shrinking shuffle "
    "warm_start"
)
# For each parameter, the words that an error uses for what is allowed, and the test of a value.
_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    **dict.fromkeys(_FLAGS.split(), ("a bool", _is_bool)),
    "C": ("a float in the range (0, inf]", lambda v: _is_real(v) and v > 0),
    "nu": ("a float in the range (0, 1]", lambda v: _is_real(v) and 0 < v <= 1),
    "epsilon": ("a float in the range [0, inf)", _is_finite_non_negative),
    "kernel": ("text, a Kernel or a callable", lambda v: isinstance(v, str) or callable(v)),
    "degree": (
        "a whole number in the range [0, 2**31)",
        lambda v: _is_real(v) and 0 <= v < 2**31 and v == math.floor(v),
    ),
    "gamma": (
        "'scale', 'auto' or a float in the range [0, inf)",
        lambda v: _is_one_of(v, "scale", "auto") or _is_finite_non_negative(v),
    ),
    "coef0": ("a finite float", lambda v: _is_real(v) and math.isfinite(v)),
    "tol": ("a float in the range (0, inf)", lambda v: _is_finite_non_negative(v) and v > 0),
    # "deprecated" is what get_params() of scikit-learn's own SVC gives for False.
    "probability": ("a bool", lambda v: _is_bool(v) or _is_one_of(v, "deprecated")),
    "cache_size": (
        "None or a float in the range (0, inf)",
        lambda v: v is None or (_is_finite_non_negative(v) and v > 0),
    ),
    "class_weight": (
        "None, 'balanced' or a dict",
        lambda v: v is None or isinstance(v, dict) or _is_one_of(v, "balanced"),
    ),
    "verbose": ("a bool or an int >= 0", lambda v: _is_bool(v) or (_is_int(v) and v >= 0)),
    "max_iter": ("an int in the range [-1, 2**63)", lambda v: _is_int(v) and -1 <= v < 2**63),
    "dual": ("'auto' or a bool", lambda v: _is_bool(v) or _is_one_of(v, "auto")),
    "intercept_scaling": (
        "a float in the range (0, inf)",
        lambda v: _is_finite_non_negative(v) and v > 0,
    ),
    "decision_function_shape": ("'ovr' or 'ovo'", lambda v: _is_one_of(v, "ovr", "ovo")),
    "alpha": (
        "a float in the range [0, inf), or one for each target",
        lambda v: all(map(_is_finite_non_negative, np.asarray(v, dtype=object).flat)),
    ),
    "n_components": (
        "None or an int in the range [1, 2**31)",
        lambda v: v is None or (_is_int(v) and 1 <= v < 2**31),
    ),
    "eigen_solver": (
        "'auto', 'dense', 'arpack' or 'randomized'",
        lambda v: _is_one_of(v, "auto", "dense", "arpack", "randomized"),
    ),
    "iterated_power": (
        "'auto' or an int >= 0",
        lambda v: _is_one_of(v, "auto") or (_is_int(v) and v >= 0),
    ),
    "random_state": ("None, an int in the range [0, 2**32) or a RandomState", _is_random_state),
    "approximate": (
        "a bool, 'cells' or 'low_rank', where a size may follow the name, as in 'cells:16000' (at "
        "least 50 rows) or 'low_rank:4000' (at most 8192 landmarks)",
        _is_approximation,
    ),
    "n_jobs": ("None or an int other than 0", lambda v: v is None or (_is_int(v) and v != 0)),
    "device": ("'cpu' or 'cuda'", lambda v: _is_one_of(v, "cpu", "cuda")),
}


def check_parameters(estimator: object, names: Iterable[str], or_none: Container[str] = ()) -> None:
    """Raises for the first bad value. The parameters named in `or_none` may also be None."""
    for name in names:
        allowed, is_valid = _RULES[name]
        value = getattr(estimator, name)
        if not ((value is None and name in or_none) or is_valid(value)):
            refuse(estimator, name, allowed)


def refuse(estimator: object, name: str, allowed: str) -> NoReturn:
    raise InvalidParameterError(
        f"The {name!r} parameter of {type(estimator).__name__} must be {allowed}. "
        f"Got {getattr(estimator, name)!r} instead."
    )
