"""KernelPerceptron."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from gramian import _core
from gramian._base.caching import cached_property
from gramian._base.docstrings import documented
from gramian._base.kernel_estimator import takes_more_rows
from gramian._base.kernel_parameter import Gamma, KernelParameter
from gramian._base.parameters import check_parameters
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Data, Seed
from gramian._estimators.expansion import SHARED_PARAMETERS, ExpansionMachine
from gramian._estimators.expansion_classifier import ExpansionClassifier
from gramian._estimators.labels import (
    engine_codes,
    find_classes,
    positions_among,
    require_same_classes,
)

_CHECKED_PARAMETERS = (
    *"degree max_iter fit_intercept shuffle random_state".split(),
    *SHARED_PARAMETERS,
)


@documented
class KernelPerceptron(ClassifierMixin, ExpansionClassifier[_core.PerceptronModel]):  # type: ignore[misc]
    """The averaged perceptron, for any number of classes. It keeps only the rows it got wrong.

    ``decision_function`` gives the averaged functions.

    Examples
    --------
    >>> from gramian import KernelPerceptron
    >>> model = KernelPerceptron().fit([[-2.0], [0.0], [2.0]], ["out", "in", "out"])
    >>> model.predict([[0.1], [1.9]]).tolist()
    ['in', 'out']
    """

    _machine_name = "perceptron"
    _model_type = _core.PerceptronModel
    _plain_attributes = (*ExpansionMachine._plain_attributes, "classes_")
    _descriptions: ClassVar = {
        "max_iter": ("int", "The epochs that ``fit`` averages over."),
        "fit_intercept": ("bool", "Also learn a constant for each function."),
        "shuffle": ("bool", "Visit the rows in a new order in each epoch."),
        "random_state": ("int, RandomState or None", "Draws those orders."),
        "classes_": ("ndarray of shape (n_classes,)", "The sorted labels."),
        "support_vectors_": (
            "{ndarray, sparse matrix} of shape (n_SV, n_features)",
            "The rows with a mistake. Empty with a precomputed kernel or a function of your own.",
        ),
        "dual_coef_": (
            "ndarray of shape (n_functions, n_SV)",
            "The averaged coefficients of each class's function. Two classes have one function.",
        ),
        "n_iter_": ("int", "The epochs of the last call, up to the first without a mistake."),
        "n_mistakes_": ("int", "The mistakes in the last of those."),
    }

    def __init__(
        self,
        *,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        max_iter: int = 20,
        fit_intercept: bool = True,
        shuffle: bool = True,
        random_state: Seed = 0,
        cache_size: float | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept
        self.shuffle = shuffle
        self.random_state = random_state
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: Data, y: ArrayLike) -> Self:
        """Train afresh. Ctrl-C stops the fit; a fit that fails leaves the estimator unfitted.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, their square kernel matrix, or whatever else the kernel takes.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._fresh_fit():
            check_parameters(self, _CHECKED_PARAMETERS)
            return self._start(X, y, None, self._options(int(self.max_iter)))

    @available_if(takes_more_rows)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Data, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Train for one more epoch, on these rows. The first call fixes the kernel.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or whatever else the kernel takes.
        y : array-like of shape (n_samples,)
            Class labels.
        classes : array-like of shape (n_classes,), default=None
            Every label that any call will have. The first call requires it.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        check_parameters(self, _CHECKED_PARAMETERS)
        known = None if classes is None else np.unique(classes)
        if not self.__sklearn_is_fitted__():
            if known is None:
                raise ValueError("classes must be passed on the first call to partial_fit.")
            with self._fresh_fit():
                return self._start(X, y, known, self._options(1))
        require_same_classes(known, self.classes_)
        rows = self._prediction_rows(X, keep=True)
        positions = positions_among(inputs.targets_of_objects(X, y), self.classes_)
        labels = self._model.classes()[positions]
        self._model = self._model.continued(rows, labels, self._options(1), calls.make_call(self))
        self._forget_derived()
        return self

    def _options(self, epochs: int) -> _core.PerceptronOptions:
        options = _core.PerceptronOptions()
        options.epochs = epochs
        options.fit_intercept, options.shuffle = bool(self.fit_intercept), bool(self.shuffle)
        if self.shuffle:
            options.seed = inputs.draw_seed(self.random_state)
        return options

    def _start(
        self, X: Data, y: ArrayLike, classes: Array | None, options: _core.PerceptronOptions
    ) -> Self:
        options.kernel, rows, y = self._fit_input(X, y)
        classes, positions = (
            find_classes(y) if classes is None else (classes, positions_among(y, classes))
        )
        codes = engine_codes(classes)
        options.classes = codes.tolist()
        self._model = _core.train_perceptron(rows, codes[positions], options, calls.make_call(self))
        self.classes_ = classes
        calls.emit_warnings(self._model.warnings())
        return self

    support_vectors_ = cached_property(ExpansionMachine._centres)

    @cached_property
    def n_iter_(self) -> int:
        return self._fitted_model().epochs

    @cached_property
    def n_mistakes_(self) -> int:
        return self._fitted_model().mistakes
