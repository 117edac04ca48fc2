"""The intervals, sets and p-values that the table estimators and loaded models share."""

from collections.abc import Callable
from numbers import Real
from typing import Any, TypeAlias

from gramian import _core
from gramian._engine.types import Array, Doubles

Answer: TypeAlias = tuple[Doubles, list[_core.EngineWarning]]
Question: TypeAlias = Callable[[_core.TableModel, _core.Table, _core.Call], Answer]


def at_level(confidence_level: object) -> Question:
    """Asks for the intervals, or for a 1 or a 0 for each class."""
    if not isinstance(confidence_level, Real):
        raise ValueError(
            f"confidence_level must be a number between 0 and 1, not {confidence_level!r}."
        )
    level = float(confidence_level)
    return lambda model, table, call: model.predict_with_confidence(table, level, call)


def class_sets(members: Doubles, classes: Array) -> list[list[Any]]:
    return [classes[row].tolist() for row in members > 0]
