"""What an explanation's outputs are, and how they follow from the engine's functions."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gramian._engine.types import Doubles


@dataclass(frozen=True)
class Outputs:
    """The quantities that the values add up to. This class is for those that are not classes."""

    meaning: str  # Whole sentences, for the printout.
    names: list[str] | None = None  # None for one output, which has no axis.
    sign: float = 1.0
    order: Sequence[int] | None = None  # The engine's place of each output.

    def arrange(self, by_function: Doubles) -> Doubles:
        """Takes an array whose last axis is the engine's functions. It may change that array."""
        if self.names is None:
            by_function = by_function[..., 0]
        elif self.order is not None:
            by_function = by_function[..., self.order]
        if self.sign < 0:
            np.subtract(0.0, by_function, out=by_function)  # Negating would turn 0 into -0.
        return by_function

    def lead(self, totals: Doubles) -> tuple[int, str]:
        """Of several outputs, the one to print for a row with these totals, and why that one."""
        assert self.names is not None
        return 0, f"This is the first output, {self.names[0]!r}."


class ClassOutputs(Outputs):
    """A score for each class."""

    def lead(self, totals: Doubles) -> tuple[int, str]:
        assert self.names is not None
        best = int(np.argmax(totals))
        return best, f"The leading class is {self.names[best]!r}, and these are its values."


@dataclass(frozen=True)
class PairOutputs(Outputs):
    """A score for each pair of classes, which is positive for the first."""

    classes: Sequence[str] = ()

    def lead(self, totals: Doubles) -> tuple[int, str]:
        assert self.names is not None
        pairs = np.array(list(itertools.combinations(range(len(self.classes)), 2)))
        best = int(np.bincount(np.where(totals > 0, pairs[:, 0], pairs[:, 1])).argmax())
        own = np.flatnonzero((pairs == best).any(axis=1))
        margins = np.where(pairs[own, 0] == best, totals[own], -totals[own])
        weakest = int(own[margins.argmin()])
        return weakest, (
            f"The leading class is {self.classes[best]!r}. "
            f"These are the values of its weakest pair, {self.names[weakest]!r}."
        )


def of_anomalies(sign: float) -> Outputs:
    """The sign must make an anomaly's score negative, as it is in scikit-learn."""
    return Outputs("A negative value speaks for an anomaly, and a positive one against.", sign=sign)


def of_target(name: str = "", names: list[str] | None = None) -> Outputs:
    """The prediction of a regression."""
    return Outputs(f"The values are in the units of {repr(name) if name else 'the target'}.", names)


def of_classes(
    labels: Iterable[object], unit: str, sign: float = 1.0, order: Sequence[int] | None = None
) -> Outputs:
    """One score for two classes, which takes the sign, or else one for each class."""
    names = [str(label) for label in labels]
    meaning = f"The values are in {unit}. A positive value speaks for "
    if len(names) == 2:
        return Outputs(f"{meaning}{names[1]!r}, and a negative one for {names[0]!r}.", sign=sign)
    return ClassOutputs(f"{meaning}its class.", names, order=order)


def of_pairs(labels: Iterable[object]) -> Outputs:
    """The scores of a support vector classifier of more than two classes."""
    classes = [str(label) for label in labels]
    return PairOutputs(
        'The outputs are the pairs of classes, as with decision_function_shape="ovo".\n'
        "A positive value speaks for the first class of its pair.",
        [f"{one} vs {other}" for one, other in itertools.combinations(classes, 2)],
        classes=classes,
    )
