"""OneClassSVM."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OutlierMixin

from gramian import _core
from gramian._base.caching import cached_property
from gramian._base.docstrings import documented
from gramian._base.kernel_parameter import Gamma, KernelParameter
from gramian._engine.types import Data, Doubles
from gramian._estimators.approximation import Approximate
from gramian._estimators.streaming import StreamingMachine
from gramian._estimators.svm import SHARED_PARAMETERS


@documented
class OneClassSVM(OutlierMixin, StreamingMachine):  # type: ignore[misc]
    """Finds a region that holds most of the rows, and calls the rest outliers.

    Examples
    --------
    >>> from gramian import OneClassSVM
    >>> OneClassSVM().fit([[0.0], [0.1], [0.2], [0.3]]).predict([[9.0]]).tolist()
    [-1]
    """

    _formulation = _core.Formulation.one_class
    _checked_parameters = ("nu", *SHARED_PARAMETERS)

    def __init__(
        self,
        *,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        warm_start: bool = False,
        approximate: Approximate = False,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.approximate = approximate
        self.n_jobs = n_jobs
        self.device = device

    def fit(
        self, X: Data, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the region of X.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their square kernel matrix with ``kernel="precomputed"``.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of k counts as k copies of the row, and 0 as its absence. A negative weight
            counts as 0, with a warning.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit(X, None, sample_weight)

    def predict(self, X: Data) -> NDArray[np.intp]:
        """Tell inliers from outliers.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            1 for an inlier and -1 for an outlier.
        """
        return self._predict_values(X).astype(np.intp)

    def decision_function(self, X: Data) -> Doubles:
        """Give the scores behind ``predict``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            Positive for an inlier.
        """
        return self._decision_values(X).ravel()

    def score_samples(self, X: Data) -> Doubles:
        """Give ``decision_function`` before ``offset_`` is subtracted.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            The lower, the more unusual the row.
        """
        return self.decision_function(X) + self._model.rho()

    @cached_property
    def offset_(self) -> Doubles:
        return self._fitted_model().rho()
