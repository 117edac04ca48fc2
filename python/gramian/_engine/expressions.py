"""Builds, walks and rewrites the engine's kernel expressions."""

import itertools
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real

import numpy as np

from gramian import _core
from gramian._engine.types import Doubles


def parts(expression: _core.Kernel) -> Iterator[_core.Kernel]:
    """Yields every node of the expression, each one before its operands."""
    yield expression
    for operand in expression.operands:
        yield from parts(operand)


def make(
    name: str,
    parameters: Mapping[str, object],
    operands: Iterable[_core.Kernel] = (),
    columns: Iterable[int | str] = (),
) -> _core.Kernel:
    """One node of an expression. The parameters that are None are left out."""
    given, weights = {}, []
    for key, value in parameters.items():
        if key == "weights" and value is not None:
            weights = _weight_list(name, value)
        elif isinstance(value, (Real, np.bool_)):
            given[key] = float(value)
        elif value is not None:
            raise TypeError(f"{name}: {key} must be a number, not {value!r}")
    return _core.Kernel.make(name, given, list(operands), list(columns), weights)


def parameters_of(part: _core.Kernel) -> dict[str, object]:
    """What ``make`` takes to build this node again, with None for what is left out."""
    parameters: dict[str, object] = dict(part.given_parameters())
    if part.name in ("rbf", "laplacian"):
        parameters["weights"] = part.weights or None
    return parameters


def _weight_list(name: str, weights: object) -> list[float]:
    array = np.asarray(weights)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name}: weights must be numbers, not {reprlib.repr(weights)}")
    if array.ndim != 1 or array.size == 0:
        raise ValueError(
            f"{name}: weights must list one number for each feature, but has shape {array.shape}"
        )
    return [float(weight) for weight in array.tolist()]


def rebuilt(
    expression: _core.Kernel,
    changes: Mapping[int, Mapping[str, object]],
    new_names: Mapping[str, str],
) -> _core.Kernel:
    """A copy with some parameters changed and some functions renamed.

    The keys of `changes` are the positions of the nodes in ``parts(expression)``.
    """
    numbers = itertools.count()

    def rebuild(part: _core.Kernel) -> _core.Kernel:
        change = changes.get(next(numbers), {})
        if part.name == "function":
            name = new_names.get(part.function_name, part.function_name)
            return _core.Kernel.function(name, unbound)
        # An rbf's gamma takes the place of its sigma, and the reverse.
        parameters = parameters_of(part)
        if part.name == "rbf" and any(change.get(key) is not None for key in ("gamma", "sigma")):
            parameters |= {"gamma": None, "sigma": None}
        return make(part.name, {**parameters, **change}, map(rebuild, part.operands), part.columns)

    return rebuild(expression)


def unbound(left: _core.Rows, right: _core.Rows) -> Doubles:
    """Stands in for a Python function in an expression until the real one is bound."""
    raise RuntimeError("This kernel's functions have not been bound.")


def with_columns(expression: _core.Kernel, names: Iterable[str], rows: _core.Rows) -> _core.Kernel:
    """Turns column names into positions, and checks that the rows suit the columns and weights.

    The engine cannot make that check, because it treats sparse rows as having no last column.
    """
    expression = expression.with_column_names(list(names))
    pending = [expression]
    while pending:
        part = pending.pop()
        if (count := len(part.weights)) not in (0, rows.columns) and not rows.is_text:
            raise ValueError(
                f"{part.name} needs one weight for each feature, but has {count} for {rows.columns}"
            )
        if not part.columns:
            pending += part.operands
        elif (last := max(map(int, part.columns))) >= rows.columns:
            raise ValueError(f"columns: there is no column {last} among the rows' {rows.columns}")
    return expression
