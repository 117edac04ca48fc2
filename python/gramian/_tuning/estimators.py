"""TunedSVC and TunedSVR."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, TypeAlias

from sklearn.base import ClassifierMixin, RegressorMixin

from gramian._base.docstrings import documented
from gramian._base.kernel_parameter import Gamma, KernelParameter
from gramian._engine.types import Array, Data, Doubles, Seed
from gramian._estimators.approximation import Approximate
from gramian._estimators.classifiers import SVC, NuSVC, ProbabilityMixin, wants_probabilities
from gramian._estimators.labels import ClassWeight
from gramian._estimators.regressors import SVR, NuSVR
from gramian._tuning.machine import CrossValidation, OfBestEstimator, TunedMachine
from gramian._tuning.scoring import Scorer

Numbers: TypeAlias = float | Sequence[float] | Array

_DESCRIPTIONS = {
    "C": ("float, list or None", "The costs of an error to try. None searches."),
    "gamma": (
        "{'scale', 'auto'}, float, list or None",
        "The values to try for each part of the kernel that leaves gamma out. None searches.",
    ),
    "epsilon": ("float, list or None", "The sizes of error that cost nothing. None searches."),
    "kernel": ("str, Kernel, callable or list", "The kernels to try, each as SVC takes it."),
    "degree": ("int or list", "The powers to try in the 'poly' kernel."),
    "coef0": ("float or list", "The constants to try in the 'poly' and 'sigmoid' kernels."),
    "class_weight": ("dict, 'balanced', None or list", "The class weights to try, as SVC's."),
    "param_grid": (
        "dict or None",
        "Further lists, named as for GridSearchCV, such as ``{'kernel__rbf__gamma': [1, 2]}``. "
        "They take the place of this estimator's parameters of the same names.",
    ),
    "cv": (
        "int, splitter or iterable",
        "The splits, as for GridSearchCV. A number gives folds that are not shuffled, and "
        "stratified for a classifier.",
    ),
    "scoring": (
        "str, callable or None",
        "One of scikit-learn's scorers, or ``scorer(estimator, X, y)``; greater is better. None is "
        "accuracy or R². A scorer of probabilities, or a function that ``make_scorer`` did not "
        "make, needs a separate fit for each candidate and split, which is slower.",
    ),
    "approximate": ("bool or str", "As in SVC, for each candidate and for ``best_estimator_``."),
    "best_estimator_": ("estimator", "The best candidate, fitted on all rows."),
    "best_params_": ("dict", "Its value of each parameter that was listed or searched."),
    "best_score_": ("float", "Its mean score over the splits."),
    "best_index_": ("int", "Its place in ``cv_results_``."),
    "cv_results_": (
        "dict",
        "A column for each key of GridSearchCV's. If anything was searched, also ``n_resources``: "
        "a candidate's training rows for each split, which are fewer if it was dropped early.",
    ),
    "n_iter_": ("int", "The most SMO steps that a function of ``best_estimator_`` took."),
    "n_search_rows_": (
        "int",
        "The number of rows that were split for the search. It is all of them, unless "
        "``gramian.dask.fit`` took a sample of a large collection.",
    ),
    "n_splits_": ("int", "The number of splits."),
    "refit_time_": ("float", "The seconds taken to fit ``best_estimator_``."),
}


@documented
class TunedSVC(ClassifierMixin, ProbabilityMixin, TunedMachine[SVC | NuSVC]):  # type: ignore[misc]
    """Support vector classifier that chooses its parameters by cross-validation.

    Every combination of the lists is scored, as by GridSearchCV but with the work shared. A
    parameter left as None is searched from the data's own scale.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from gramian import TunedSVC
    >>> TunedSVC(C=[0.01, 1], gamma=[0.1, 100]).fit(*load_iris(return_X_y=True)).best_params_
    {'C': 1, 'gamma': 0.1}
    """

    _machine_types = (SVC, NuSVC)
    _descriptions: ClassVar = _DESCRIPTIONS | {
        "nu": (
            "float, list, 'search' or None",
            "Anything but None tunes a NuSVC, which has no C.",
        ),
        "probability": (
            "bool",
            "Calibrate ``best_estimator_`` for ``predict_proba``. A scorer of probabilities "
            "implies it.",
        ),
    }

    def __init__(
        self,
        *,
        C: Numbers | None = None,
        gamma: Gamma | Sequence[Gamma] | Array | None = None,
        kernel: KernelParameter | Sequence[KernelParameter] = "rbf",
        nu: Numbers | Literal["search"] | None = None,
        degree: int | Sequence[int] | Array = 3,
        coef0: Numbers = 0.0,
        class_weight: ClassWeight | Sequence[ClassWeight] = None,
        param_grid: dict[str, Any] | None = None,
        cv: CrossValidation = 5,
        scoring: str | Scorer | None = None,
        probability: bool = False,
        tol: float = 1e-3,
        shrinking: bool = True,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: Seed = None,
        cache_size: float | None = None,
        verbose: bool | int = False,
        approximate: Approximate = False,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.kernel = kernel
        self.nu = nu
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.param_grid = param_grid
        self.cv = cv
        self.scoring = scoring
        self.probability = probability
        self.tol = tol
        self.shrinking = shrinking
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.cache_size = cache_size
        self.verbose = verbose
        self.approximate = approximate
        self.n_jobs = n_jobs
        self.device = device

    score = TunedMachine.score  # The mixin's method would always give the accuracy.

    classes_ = OfBestEstimator()
    class_weight_ = OfBestEstimator()
    margin_ = OfBestEstimator()
    probA_ = OfBestEstimator()
    probB_ = OfBestEstimator()

    def decision_function(self, X: Data) -> Doubles:
        """Give the scores behind ``predict``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        scores : ndarray
            As ``SVC.decision_function`` gives them.
        """
        return self._best().decision_function(X)

    def _offers_probabilities(self) -> bool:
        if self.__sklearn_is_fitted__():
            return hasattr(self.best_estimator_, "predict_proba")
        try:
            return wants_probabilities(self) or self._scores_probabilities()
        except ValueError:  # The scoring is not valid, and fit will report that.
            return False

    def _probabilities(self, X: Data) -> Doubles:
        return self._best()._probabilities(X)


@documented
class TunedSVR(RegressorMixin, TunedMachine[SVR | NuSVR]):  # type: ignore[misc]
    """Support vector regression that chooses its parameters by cross-validation.

    Every combination of the lists is scored, as by GridSearchCV but with the work shared. A
    parameter left as None is searched from the data's own scale.

    Examples
    --------
    >>> from gramian import TunedSVR
    >>> X, y = [[x] for x in range(10)], [2.0 * x for x in range(10)]
    >>> TunedSVR(kernel="linear", C=[0.001, 10], epsilon=[0.01, 5]).fit(X, y).best_params_
    {'C': 10, 'epsilon': 0.01}
    """

    _machine_types = (SVR, NuSVR)
    _descriptions: ClassVar = _DESCRIPTIONS | {
        "nu": (
            "float, list, 'search' or None",
            "Anything but None tunes a NuSVR, which has no epsilon.",
        ),
    }

    def __init__(
        self,
        *,
        C: Numbers | None = None,
        gamma: Gamma | Sequence[Gamma] | Array | None = None,
        epsilon: Numbers | None = None,
        kernel: KernelParameter | Sequence[KernelParameter] = "rbf",
        nu: Numbers | Literal["search"] | None = None,
        degree: int | Sequence[int] | Array = 3,
        coef0: Numbers = 0.0,
        param_grid: dict[str, Any] | None = None,
        cv: CrossValidation = 5,
        scoring: str | Scorer | None = None,
        tol: float = 1e-3,
        shrinking: bool = True,
        max_iter: int = -1,
        cache_size: float | None = None,
        verbose: bool | int = False,
        approximate: Approximate = False,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.epsilon = epsilon
        self.kernel = kernel
        self.nu = nu
        self.degree = degree
        self.coef0 = coef0
        self.param_grid = param_grid
        self.cv = cv
        self.scoring = scoring
        self.tol = tol
        self.shrinking = shrinking
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.verbose = verbose
        self.approximate = approximate
        self.n_jobs = n_jobs
        self.device = device

    score = TunedMachine.score  # The mixin's method would always give R².
