"""The parameter ``approximate``, for the support vector machines, ridge and logistic regression."""

from abc import abstractmethod
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np

from gramian import _core
from gramian._base.kernel_estimator import KernelMachine
from gramian._base.parameters import approximation_text
from gramian._engine import inputs

Approximate: TypeAlias = bool | str

_Model = TypeVar("_Model")
_Options: TypeAlias = _core.Options | _core.RidgeOptions | _core.LogisticOptions


class ApproximableMachine(KernelMachine[_Model]):
    """A machine that can be trained by cells or on landmarks, as well as exactly."""

    approximate: Approximate = False  # A subclass that is older than this parameter may not set it.

    @abstractmethod
    def _expansion(self) -> _core.Expansion: ...

    @property
    def approximation_(self) -> str | None:
        method = self._expansion().approximation()
        return None if method == "none" else method

    def _approximates(self) -> bool:
        """Whether the next fit is approximate. The parameter need not have been checked."""
        return not isinstance(self.approximate, (bool, np.bool_)) or bool(self.approximate)

    def _allows_items(self) -> bool:
        # Cells are laid out by the rows' numbers, so the engine must hold them.
        return not self._approximates()

    def _add_approximation(self, options: _Options) -> None:
        options.approximate = approximation_text(self.approximate)
        # Without a random_state the seed stays 0, so that a fit can be repeated.
        if self._approximates() and (seed := getattr(self, "random_state", None)) is not None:
            options.seed = inputs.draw_seed(seed)

    def _require_exact(self, attribute: str, reason: str) -> None:
        if self.approximation_ is not None:
            raise AttributeError(
                f"{attribute} is not available: this model is approximate, and {reason}."
            )

    def _take_parameters_from(self, kernel: _core.Kernel, rows: _core.Rows) -> Self:
        self.approximate = self.approximation_ or False
        return super()._take_parameters_from(kernel, rows)

    def _stored_parameters(self) -> dict[str, Any]:
        """approximate is left out unless it is set, so that releases without it open the file."""
        parameters = super()._stored_parameters()
        if not self._approximates():
            parameters.pop("approximate", None)
        return parameters


def without_cells(expansion: _core.Expansion, attribute: str) -> _core.Expansion:
    """The expansion, if it has the one set of coefficients and offsets that `attribute` needs."""
    if expansion.has_several_cells():
        raise AttributeError(
            f"{attribute} is not available: this model is approximate, and each of its cells has "
            "functions of its own."
        )
    return expansion
