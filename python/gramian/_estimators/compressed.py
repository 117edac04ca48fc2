"""The estimators that ``gramian.compress`` makes of a machine."""

from typing import Any, ClassVar, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, MultiOutputMixin, OutlierMixin, RegressorMixin
from sklearn.metrics import accuracy_score

from gramian import _core
from gramian._base import compression, json_values
from gramian._base.caching import cached_property
from gramian._base.docstrings import documented
from gramian._base.kernel_estimator import KernelMachine
from gramian._engine import calls
from gramian._engine.types import Array, Data, Doubles, Matrix
from gramian._estimators.classifiers import ProbabilityMixin
from gramian._estimators.labels import classes_of_codes
from gramian.kernels import Kernel


class CompressedMachine(KernelMachine[_core.CompressedModel]):
    """It is made fitted, and has no parameters but its resources."""

    _descriptions: ClassVar = {
        "compression_": compression.DESCRIPTION,
        "kernel_": ("Kernel", "It may be wider or narrower than the original's."),
        "support_vectors_": (
            "{ndarray, sparse matrix} of shape (n_vectors, n_features)",
            "The vectors, which all classes share. They are in general no training rows.",
        ),
    }

    def __init__(
        self, *, cache_size: float | None = None, n_jobs: int | None = None, device: str = "cpu"
    ) -> None:
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Data, y: ArrayLike | None = None) -> NoReturn:
        """Refuse, since only ``gramian.compress`` makes this estimator.

        Parameters
        ----------
        X : object
            Not used.
        y : object, default=None
            Not used.

        Raises
        ------
        TypeError
            Always. The estimator stays as it is.
        """
        raise TypeError(
            "A compressed model cannot be fitted. Fit the original, and call gramian.compress "
            "again. In a tool that calls fit, sklearn.frozen.FrozenEstimator keeps it as it is."
        )

    @cached_property
    def compression_(self) -> compression.Compression:
        return compression.Compression(self._fitted_model().figures())

    @cached_property
    def kernel_(self) -> Kernel:
        return self._kernel_object(self._expansion().kernel())

    @cached_property
    def support_vectors_(self) -> Matrix:
        kernel, centres = self._expansion().kernel(), self._expansion().centres()
        width = vars(self).get("n_features_in_", 0) if centres.is_sparse else 0
        return self._copy_of_rows(kernel, centres, max(width, centres.columns))

    def _expansion(self) -> _core.Expansion:
        return self._fitted_model().expansion()

    def _prediction_input(self, X: Data) -> tuple[_core.Rows, _core.Call]:
        return self._prediction_rows(X), calls.make_call(self)

    def _takes_kernel_matrix(self) -> bool:
        return False

    def _put_machine(self, sections: _core.Sections) -> None:
        self._model.put(sections)

    def _get_machine(self, sections: _core.Sections) -> None:
        model = _core.CompressedModel.get(sections)
        if not isinstance(self, _class_for(model)):
            raise ValueError(f"{type(self).__name__} cannot hold this kind of compressed model")
        self._set_model(model)

    def _set_model(self, model: _core.CompressedModel) -> None:
        """Also gives a value to each attribute that the original has not supplied."""
        self._model = model
        centres = model.expansion().centres()
        if not (centres.is_sparse or centres.is_text):
            self.__dict__.setdefault("n_features_in_", centres.columns)


@documented
class CompressedClassifier(ClassifierMixin, ProbabilityMixin, CompressedMachine):  # type: ignore[misc]
    """A classifier of few vectors that imitates another. ``gramian.compress`` makes it.

    Examples
    --------
    >>> import gramian
    >>> X, y = [[x] for x in range(40)], ["low"] * 20 + ["high"] * 20
    >>> gramian.compress(gramian.SVC().fit(X, y), X, y, n_vectors=2).predict([[3]]).tolist()
    ['low']
    """

    _plain_attributes = (*CompressedMachine._plain_attributes, "classes_")

    classes_: Array

    def predict(self, X: Data) -> Array:
        """Classify.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, as the original takes them.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Members of ``classes_``.
        """
        model = self._fitted_model()
        codes = model.predict(*self._prediction_input(X))
        labels: Array = self.classes_[model.classes().searchsorted(codes)]
        return labels

    def decision_function(self, X: Data) -> Doubles:
        """Give the scores behind ``predict``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, as the original takes them.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, positive for the second. With more, the largest wins.
        """
        scores = self._fitted_model().decision_values(*self._prediction_input(X))
        return scores.ravel() if scores.shape[1] == 1 else scores

    def _offers_probabilities(self) -> bool:
        if not self._fitted_model().has_probabilities:
            raise AttributeError("predict_proba is not available, since the original had none")
        return True

    def _probabilities(self, X: Data) -> Doubles:
        return self._model.probabilities(*self._prediction_input(X))

    def _set_model(self, model: _core.CompressedModel) -> None:
        super()._set_model(model)
        codes = model.classes()
        self.__dict__.setdefault("classes_", classes_of_codes(codes))
        if np.shape(self.classes_) != codes.shape:
            raise ValueError("the stored class labels do not match the model's classes")


@documented
class CompressedRegressor(MultiOutputMixin, RegressorMixin, CompressedMachine):  # type: ignore[misc]
    """A regressor of few vectors that imitates another. ``gramian.compress`` makes it.

    Examples
    --------
    >>> import gramian
    >>> X, y = [[x] for x in range(40)], [2.0 * x for x in range(40)]
    >>> gramian.compress(gramian.KernelRidge().fit(X, y), X, y).predict([[3]]).round(1).tolist()
    [6.0]
    """

    _plain_attributes = (*CompressedMachine._plain_attributes, "_has_flat_target")
    _has_flat_target = True

    def predict(self, X: Data) -> Doubles:
        """Estimate the targets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, as the original takes them.

        Returns
        -------
        targets : ndarray of shape (n_samples,) or (n_samples, n_targets)
            In the shape that the original gives.
        """
        values = self._fitted_model().decision_values(*self._prediction_input(X))
        return values.ravel() if self._has_flat_target and values.shape[1] == 1 else values


@documented
class CompressedOutlierDetector(OutlierMixin, CompressedMachine):  # type: ignore[misc]
    """A machine of few vectors that imitates a ``OneClassSVM``. ``gramian.compress`` makes it.

    Examples
    --------
    >>> import gramian
    >>> X = [[x / 40] for x in range(40)]
    >>> gramian.compress(gramian.OneClassSVM().fit(X), X, n_vectors=4).predict([[0.0]]).tolist()
    [-1]
    """

    _plain_attributes = (*CompressedMachine._plain_attributes, "offset_")

    offset_: Doubles

    def predict(self, X: Data) -> NDArray[np.intp]:
        """Tell inliers from outliers.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, as the original takes them.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            1 for an inlier and -1 for an outlier.
        """
        return self._fitted_model().predict(*self._prediction_input(X)).astype(np.intp)

    def decision_function(self, X: Data) -> Doubles:
        """Give the scores behind ``predict``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, as the original takes them.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            Positive for an inlier.
        """
        return self._fitted_model().decision_values(*self._prediction_input(X)).ravel()

    def score_samples(self, X: Data) -> Doubles:
        """Give ``decision_function`` before ``offset_`` is subtracted.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, as the original takes them.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            The lower, the more unusual the row.
        """
        return self.decision_function(X) + self.offset_

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the share of rows that ``predict`` gets right.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, as the original takes them.
        y : array-like of shape (n_samples,)
            1 for an inlier and -1 for an outlier.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts.

        Returns
        -------
        score : float
            The accuracy.
        """
        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def _set_model(self, model: _core.CompressedModel) -> None:
        super()._set_model(model)
        self.__dict__.setdefault("offset_", -model.expansion().offsets())


COMPRESSED_ESTIMATORS = (CompressedClassifier, CompressedRegressor, CompressedOutlierDetector)


def _class_for(model: _core.CompressedModel) -> type[CompressedMachine]:
    if model.is_one_class:
        return CompressedOutlierDetector
    return CompressedClassifier if len(model.classes()) else CompressedRegressor


def compressed_estimator(model: _core.CompressedModel, known: dict[str, Any]) -> CompressedMachine:
    """`known` has the original's attributes. The estimator takes those that hold for it too."""
    estimator = _class_for(model)()
    estimator.__dict__.update({n: known[n] for n in estimator._plain_attributes if n in known})
    estimator._set_model(model)
    return estimator


def compressed_from_sections(sections: _core.Sections) -> CompressedMachine:
    """For a file from C++ or the program. That keeps what Python had stored of the original."""
    known: dict[str, Any] = {}
    if "python.attributes" in sections:
        known |= json_values.loads(sections.get_text("python.attributes"))
    if "python.best" in sections:
        known |= json_values.loads(sections.get_text("python.best")).get("attributes", {})
    return compressed_estimator(_core.CompressedModel.get(sections), known)
