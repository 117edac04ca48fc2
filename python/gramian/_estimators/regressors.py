"""SVR and NuSVR."""

from sklearn.base import RegressorMixin

from gramian import _core
from gramian._base.docstrings import documented
from gramian._base.kernel_parameter import Gamma, KernelParameter
from gramian._engine.types import Data, Doubles
from gramian._estimators.approximation import Approximate
from gramian._estimators.streaming import StreamingMachine
from gramian._estimators.svm import SHARED_PARAMETERS


class SupportVectorRegressor(RegressorMixin, StreamingMachine):  # type: ignore[misc]
    def predict(self, X: Data) -> Doubles:
        """Estimate the target.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        targets : ndarray of shape (n_samples,)
            The value of the fitted function.
        """
        return self._predict_values(X)


@documented
class SVR(SupportVectorRegressor):
    """Support vector regression, which ignores errors of up to epsilon.

    Examples
    --------
    >>> from gramian import SVR
    >>> model = SVR(kernel="linear", C=10).fit([[0.0], [1.0], [2.0]], [0.0, 2.0, 4.0])
    >>> model.predict([[1.0]]).round(2).tolist()
    [2.0]
    """

    _formulation = _core.Formulation.epsilon_svr
    _checked_parameters = ("C", "epsilon", *SHARED_PARAMETERS)

    def __init__(
        self,
        *,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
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
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.approximate = approximate
        self.n_jobs = n_jobs
        self.device = device


@documented
class NuSVR(SupportVectorRegressor):
    """Support vector regression, in which nu sets the share of support vectors.

    Examples
    --------
    >>> from gramian import NuSVR
    >>> model = NuSVR(kernel="linear", C=10).fit([[0.0], [1.0], [2.0]], [0.0, 2.0, 4.0])
    >>> model.predict([[3.0]]).round(2).tolist()
    [6.0]
    """

    _formulation = _core.Formulation.nu_svr
    _checked_parameters = ("C", "nu", *SHARED_PARAMETERS)

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        warm_start: bool = False,
        approximate: Approximate = False,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.approximate = approximate
        self.n_jobs = n_jobs
        self.device = device
