"""What the perceptron, ridge and logistic regression and PCA share."""

from typing import ClassVar, Self, TypeVar

from gramian import _core
from gramian._base.caching import cached_property
from gramian._base.kernel_estimator import KernelMachine
from gramian._engine import calls
from gramian._engine.types import Data, Doubles, Matrix
from gramian.kernels import Kernel

_Model = TypeVar(
    "_Model", _core.PerceptronModel, _core.RidgeModel, _core.PcaModel, _core.LogisticModel
)

SHARED_PARAMETERS = ("kernel", "gamma", "coef0", "cache_size", "n_jobs", "device")
# The descriptions that KernelRidge and KernelPCA have in common, for their docstrings.
SHARED_DESCRIPTIONS = {
    "gamma": (
        "{'scale', 'auto'}, float or None",
        "The gamma of each part of the kernel that leaves it out. None and 'auto' are "
        "``1 / n_features``, and 'scale' is ``1 / (n_features * X.var())``.",
    ),
    "degree": (
        "float",
        "The power of the 'poly' kernel, ``(gamma * x @ z + coef0) ** degree``. It must be whole "
        "if that kernel is part of an expression.",
    ),
    "kernel_params": ("dict or None", "Keyword arguments for a callable kernel. Others ignore it."),
    "max_iter": ("int or None", "The most passes over the Gram matrix. None is 1000."),
    "X_fit_": (
        "{ndarray, sparse matrix} of shape (n_samples, n_features)",
        "A copy of the training rows. Empty with a precomputed kernel or a function of blocks.",
    ),
    "n_iter_": ("int", "The passes over the Gram matrix; 1 if factorising it was enough."),
}


class ExpansionMachine(KernelMachine[_Model]):
    """An estimator whose functions are weighted sums of kernel values against training rows."""

    _machine_name: ClassVar[str]
    _model_type: type[_Model]

    def _expansion(self) -> _core.Expansion:
        return self._fitted_model().expansion()

    def _evaluate(self, X: Data) -> Doubles:
        return self._expansion()(self._prediction_rows(X), calls.make_call(self))

    def _centres(self) -> Matrix:
        kernel, centres = self._expansion().kernel(), self._expansion().centres()
        return self._copy_of_rows(kernel, centres, centres.columns)

    @cached_property
    def kernel_(self) -> Kernel:
        return self._kernel_object(self._expansion().kernel())

    @classmethod
    def _from_sections(cls, sections: _core.Sections) -> Self:
        """An estimator for a model that was not saved from Python."""
        estimator = cls()
        estimator._get_machine(sections)
        expansion = estimator._expansion()
        return estimator._take_parameters_from(expansion.kernel(), expansion.centres())

    def _put_machine(self, sections: _core.Sections) -> None:
        self._model.put(sections)

    def _get_machine(self, sections: _core.Sections) -> None:
        self._model = self._model_type.get(sections, self._engine_functions())
