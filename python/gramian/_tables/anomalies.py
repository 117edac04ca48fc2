"""TableAnomalyDetector."""

from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from gramian import _core, kernels
from gramian._base.caching import cached_property
from gramian._base.docstrings import documented
from gramian._engine.types import Column, Doubles, Seed
from gramian._tables.base import ColumnTypes, Key, TableData, TableEstimator
from gramian._tables.descriptions import DESCRIPTIONS
from gramian._tables.training import TrainingTable


@documented
class TableAnomalyDetector(OutlierMixin, TableEstimator):  # type: ignore[misc]
    """Flags unusual rows of a table as it comes. It runs the code of ``gramian fit``.

    It infers each column's type, encodes the columns, and fits a one-class support vector machine.

    Examples
    --------
    >>> import numpy as np
    >>> from gramian import TableAnomalyDetector
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> TableAnomalyDetector().fit(X).predict([[0, 0], [4, -4]]).tolist()
    [1, -1]
    """

    _task = "anomaly"
    _descriptions: ClassVar = DESCRIPTIONS | {
        "nu": ("float", "The false-alarm rate: about this share of new normal rows is flagged."),
        "kernel": (
            "str, Kernel or None",
            "The kernel on the encoded columns. None is the RBF kernel.",
        ),
        "gamma": (
            "float or None",
            "For a kernel that leaves gamma out, on the scaled columns. None chooses it.",
        ),
        "offset_": ("float", "0, so that ``decision_function`` equals ``score_samples``."),
    }

    def __init__(
        self,
        *,
        nu: float = 0.05,
        kernel: str | kernels.Kernel | None = None,
        gamma: float | None = None,
        time_limit: float | None = None,
        approximate: bool | str | None = False,
        folds: int = 5,
        group_column: Key = None,
        time_column: Key = None,
        weight_column: Key = None,
        column_types: ColumnTypes = None,
        missing_values: object = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        random_state: Seed = 0,
        cache_size: float | None = None,
        verbose: bool | int = False,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.gamma = gamma
        self.time_limit = time_limit
        self.approximate = approximate
        self.folds = folds
        self.group_column = group_column
        self.time_column = time_column
        self.weight_column = weight_column
        self.column_types = column_types
        self.missing_values = missing_values
        self.date_order = date_order
        self.random_state = random_state
        self.cache_size = cache_size
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.device = device

    @cached_property
    def offset_(self) -> float:
        check_is_fitted(self)
        return 0.0

    def fit(
        self, X: TableData, y: object = None, sample_weight: Column = None, groups: Column = None
    ) -> Self:
        """Learn what normal rows look like.

        Ctrl-C stops the fit. A fit that fails leaves the estimator unfitted.

        Parameters
        ----------
        X : data frame, array or list of shape (n_samples, n_features)
            Numbers, strings, categories, booleans and times, any of which may be missing.
        y : object, default=None
            Not used.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay on one side of the splits that choose gamma and set the boundary.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit(X, None, sample_weight, groups)

    def predict(self, X: TableData) -> NDArray[np.intp]:
        """Tell normal rows from anomalies.

        Parameters
        ----------
        X : data frame, array or list
            A frame's columns match by name, and those of no use are passed over.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            1 for a normal row, and -1 for an anomaly.
        """
        return np.where(self._evaluate(X)[0] == 0, 1, -1)

    def decision_function(self, X: TableData) -> Doubles:
        """Give the machine's value, which is negative for an anomaly.

        Parameters
        ----------
        X : data frame, array or list
            As for ``predict``.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            The lower a score is, the more unusual the row.
        """
        return -self._evaluate(X)[2]

    def score_samples(self, X: TableData) -> Doubles:
        """Give the same scores as ``decision_function``.

        Parameters
        ----------
        X : data frame, array or list
            As for ``predict``.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            The lower a score is, the more unusual the row.
        """
        return self.decision_function(X)

    def _run_fit(
        self, training: TrainingTable, y: Column, sample_weight: Column, groups: Column
    ) -> _core.TableFit:
        return training.fit(sample_weight, groups)
