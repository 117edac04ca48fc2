"""What the perceptron and logistic regression share."""

from typing import TypeVar

import numpy as np

from gramian import _core
from gramian._base.caching import cached_property
from gramian._engine import calls
from gramian._engine.types import Array, Data, Doubles
from gramian._estimators.approximation import without_cells
from gramian._estimators.expansion import ExpansionMachine

_Model = TypeVar("_Model", _core.PerceptronModel, _core.LogisticModel)


class ExpansionClassifier(ExpansionMachine[_Model]):
    """A classifier with a function for each class, of which the largest wins. Two have only one."""

    classes_: Array

    def decision_function(self, X: Data) -> Doubles:
        """Evaluate the fitted functions.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, positive for the second.
        """
        scores = self._evaluate(X)
        return scores.ravel() if scores.shape[1] == 1 else scores

    def predict(self, X: Data) -> Array:
        """Classify.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The class of the highest score.
        """
        model = self._fitted_model()
        labels = model.predict(self._prediction_rows(X), calls.make_call(self))
        return self.classes_[np.searchsorted(model.classes(), labels)]

    @cached_property
    def dual_coef_(self) -> Doubles:
        return without_cells(self._expansion(), "dual_coef_").coefficients().T

    @cached_property
    def intercept_(self) -> Doubles:
        return without_cells(self._expansion(), "intercept_").offsets()

    def _get_machine(self, sections: _core.Sections) -> None:
        super()._get_machine(sections)
        self.__dict__.setdefault("classes_", self._model.classes())
