"""What TunedSVC and TunedSVR share."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Generic, Protocol, Self, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import indexable
from sklearn.utils.validation import check_is_fitted

from gramian import _core
from gramian._base import json_values
from gramian._base.caching import cached_property
from gramian._base.kernel_parameter import is_precomputed
from gramian._base.persistence import StoredEstimator
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Column, Data, Doubles
from gramian._estimators.approximation import Approximate
from gramian._estimators.labels import find_classes, require_two_classes
from gramian._estimators.svm import SupportVectorMachine
from gramian._tuning.batch import Parameters, Split, Task, Trial, score_batch
from gramian._tuning.results import Search, cv_results, report_problems, to_table
from gramian._tuning.scoring import apply_scorer, checked_scorer, response_method, takes_weights
from gramian._tuning.search import Evaluate, Space, run_search
from gramian._tuning.space import kernels_of, machine_and_space

# As in SVC, these take effect without a new fit.
_PREDICTION_PARAMETERS = ("n_jobs", "cache_size", "device", "break_ties", "decision_function_shape")

_Svm = TypeVar("_Svm", bound=SupportVectorMachine)

# Fits an SVM in place to X, y and the weights. On a cluster, the workers share that fit.
Refit: TypeAlias = Callable[[SupportVectorMachine, Data, Array, Doubles | None], object]


class Splitter(Protocol):
    def split(self, X: Data, y: Array, groups: Any, /) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


CrossValidation: TypeAlias = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]] | None


class OfBestEstimator:
    """A fitted attribute that is read from ``best_estimator_``, under the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, tuned: "TunedMachine[Any] | None", owner: type) -> Any:
        return self if tuned is None else getattr(tuned._best(), self._name)


class TunedMachine(StoredEstimator, Generic[_Svm]):
    """Chooses an SVM's parameters by cross-validation, and then predicts with the best SVM."""

    _plain_attributes = (
        *StoredEstimator._plain_attributes,
        *"best_params_ best_score_ best_index_ refit_time_ _trials".split(),
        *"n_splits_ n_search_rows_".split(),
    )
    _machine_attributes = ("best_estimator_",)
    _machine_types: tuple[type[_Svm], type[_Svm]]  # The SVM without nu, then the one with it.

    approximate: Approximate = False  # A subclass older than this parameter may not set it.

    best_estimator_: _Svm
    approximation_ = OfBestEstimator()
    kernel_ = OfBestEstimator()
    kernel_weights_ = OfBestEstimator()
    support_ = OfBestEstimator()
    support_vectors_ = OfBestEstimator()
    n_support_ = OfBestEstimator()
    dual_coef_ = OfBestEstimator()
    intercept_ = OfBestEstimator()
    coef_ = OfBestEstimator()
    kkt_gap_ = OfBestEstimator()
    fit_status_ = OfBestEstimator()
    shape_fit_ = OfBestEstimator()

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Search, and train the best candidate on all of X. A failure leaves this unfitted.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, in any form that SVC takes with these kernels.
        y : array-like of shape (n_samples,)
            Class labels or regression targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Weighs the rows in each fit and in each score.
        groups : array-like of shape (n_samples,), default=None
            For a splitter such as GroupKFold.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._fresh_fit(), calls.one_long_fit_warning():
            return self._fit(X, y, sample_weight, groups, score_batch, SupportVectorMachine.fit)

    def _fit(
        self,
        X: Data,
        y: Column,
        sample_weight: Column,
        groups: Column,
        evaluate: Evaluate,
        refit: Refit,
    ) -> Self:
        task, search = self._search(X, y, sample_weight, groups, evaluate)
        return self._refit(search, lambda best: refit(best, task.X, task.y, task.sample_weight))

    def _machine_and_space(self) -> tuple[SupportVectorMachine, Space]:
        machine, space = machine_and_space(self, *self._machine_types)
        if is_classifier(self):
            machine.probability = machine.probability or self._scores_probabilities()
        return machine, space

    def _search(
        self, X: Data, y: Column, sample_weight: Column, groups: Column, evaluate: Evaluate
    ) -> tuple[Task, Search]:
        machine, space = self._machine_and_space()
        scorer = checked_scorer(self)
        first = {name: values[0] for name, values in space.lists.items()}
        reader = clone(machine).set_params(**first)
        _, rows, targets = reader._fit_input(X, y)
        weights = None if sample_weight is None else inputs.row_weights(sample_weight, rows.size)
        if is_classifier(self):
            _, positions = find_classes(targets)
            require_two_classes(np.bincount(positions, weights) != 0)
        weighs_scores = weights is not None and takes_weights(scorer)
        table, groups = indexable(X, groups)
        task = Task(machine, table, targets, weights, scorer, weighs_scores)
        splits = self._splits(table, targets, groups)

        entries = run_search(task, space, splits, partial(self._announced, evaluate))
        return task, Search(entries, len(splits), rows.size)

    def predict(self, X: Data) -> Array:
        """Predict with ``best_estimator_``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        predictions : ndarray of shape (n_samples,)
            Class labels or regression targets.
        """
        return cast(Array, self._best().predict(X))

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Score ``best_estimator_`` by ``scoring``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.
        y : array-like of shape (n_samples,)
            Their labels or targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Their weights.

        Returns
        -------
        score : float
            Greater is better.
        """
        scorer = checked_scorer(self)
        return apply_scorer(scorer, self._best(), X, y, sample_weight)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those that bear on prediction also reach ``best_estimator_``.

        Parameters
        ----------
        **params : dict
            From name to value.

        Returns
        -------
        self : object
            This estimator.
        """
        super().set_params(**params)
        if self.__sklearn_is_fitted__():
            self._best().set_params(**{n: params[n] for n in _PREDICTION_PARAMETERS if n in params})
        return self

    @cached_property
    def cv_results_(self) -> dict[str, Any]:
        check_is_fitted(self)
        return cv_results(self._trials)

    @property
    def n_iter_(self) -> int:
        return cast(int, np.max(self._best().n_iter_))

    def _announced(
        self, evaluate: Evaluate, task: Task, candidates: Sequence[Parameters], splits: list[Split]
    ) -> list[Trial]:
        rows = max(len(train) for train, _ in splits)
        self._say(f"{len(candidates)} candidates, {len(splits)} splits, {rows} training rows")
        return evaluate(task, candidates, splits)

    def _splits(self, X: Data, y: Array, groups: Column) -> list[Split]:
        splitter = check_cv(self.cv, y, classifier=is_classifier(self))
        # Indexing also takes masks and negative positions, and refuses those out of range.
        rows = np.arange(len(y), dtype=np.int32)
        splits = list(splitter.split(X, y, groups))
        if not splits or not all(len(train) and len(test) for train, test in splits):
            raise ValueError("cv must give at least one split, each with training and test rows.")
        return [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splits]

    def _refit(self, search: Search, fit: Callable[[SupportVectorMachine], object]) -> Self:
        report_problems([entry.trial for entry in search.entries])
        trials = to_table(search.entries)
        results = cv_results(trials)
        index = int(results["rank_test_score"].argmin())
        parameters, score = results["params"][index], float(results["mean_test_score"][index])
        self._say(f"the best score is {score:.4g}, with {parameters}")
        best = clone(self._machine_and_space()[0]).set_params(**clone(parameters, safe=False))
        start = time.perf_counter()
        fit(best)
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - start
        self.best_index_, self.best_params_, self.best_score_ = index, parameters, score
        self._trials, self.n_splits_, self.n_search_rows_ = trials, search.splits, search.rows
        for name in set(StoredEstimator._plain_attributes).intersection(vars(best)):
            setattr(self, name, getattr(best, name))
        return self

    def _say(self, text: str) -> None:
        if self.verbose:
            print(f"[{type(self).__name__}] {text}", flush=True)

    def _scores_probabilities(self) -> bool:
        method = response_method(checked_scorer(self))
        return method in ("predict_proba", "predict_log_proba")

    def _best(self) -> _Svm:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self.best_estimator_

    def _check_savable(self) -> None:
        self._best()._check_savable()

    def _stored_parameters(self) -> dict[str, Any]:
        """approximate is left out unless it is set, so that releases without it open the file."""
        parameters = super()._stored_parameters()
        if not self.approximate:
            parameters.pop("approximate", None)
        return parameters

    def _put_machine(self, sections: _core.Sections) -> None:
        best = self._best()
        best._put_machine(sections)
        stored = {"parameters": best._stored_parameters(), "attributes": best._fitted_attributes()}
        sections.put_text("python.best", json_values.dumps({"class": type(best).__name__} | stored))

    def _get_machine(self, sections: _core.Sections) -> None:
        stored = json_values.loads(sections.get_text("python.best"))
        try:
            best = {cls.__name__: cls for cls in self._machine_types}[stored["class"]]()
            best.set_params(**stored["parameters"])
            self.best_estimator_ = best._restore(stored["attributes"], sections)
        except (KeyError, TypeError) as error:
            raise ValueError(f"the stored best estimator is malformed: {error}") from error

    def __getstate__(self) -> dict[str, Any]:
        # best_estimator_ pickles itself in the model format. The other attributes are plain values.
        state = dict(BaseEstimator.__getstate__(self))
        state.pop("cv_results_", None)
        return state

    def _takes_kernel_matrix(self) -> bool:
        return any(map(is_precomputed, kernels_of(self)))
