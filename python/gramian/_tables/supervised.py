"""TableClassifier and TableRegressor."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self, TypeAlias

import numpy as np
from scipy.special import logit
from sklearn.base import ClassifierMixin, RegressorMixin

from gramian import _core, kernels
from gramian._base.docstrings import documented
from gramian._base.parameters import InvalidParameterError
from gramian._engine.inputs import without_negatives
from gramian._engine.types import Array, Column, Doubles, Seed
from gramian._estimators.labels import ClassWeight
from gramian._tables.base import ColumnTypes, Key, TableData, TableEstimator
from gramian._tables.classes import Labels, typed_labels
from gramian._tables.columns import add_column
from gramian._tables.descriptions import DESCRIPTIONS
from gramian._tables.training import TrainingTable
from gramian._tuning.estimators import Numbers

Kernels: TypeAlias = str | kernels.Kernel | Sequence[str | kernels.Kernel] | None


def _key(name: str) -> str:
    """The name as the program's JSON has it."""
    return name.replace(" ", "_")


class SupervisedTableEstimator(TableEstimator):
    _plain_attributes: ClassVar[tuple[str, ...]] = (
        *TableEstimator._plain_attributes,
        "choice_",
        "held_out_scores_",
        "baselines_",
    )
    _descriptions: ClassVar = DESCRIPTIONS

    def fit(
        self, X: TableData, y: Column, sample_weight: Column = None, groups: Column = None
    ) -> Self:
        """Choose a machine, score it on held-out rows, and train it on all rows.

        Ctrl-C stops the fit. A fit that fails leaves the estimator unfitted.

        Parameters
        ----------
        X : data frame, array or list of shape (n_samples, n_features)
            Numbers, strings, categories, booleans and times, any of which may be missing.
        y : array-like of shape (n_samples,), or str
            The target, or the name of the column of X that holds it. Rows without a target are
            left out, with a warning.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts, in the fit and in the scores.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group, such as a patient, stay on one side of every split.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit(X, y, sample_weight, groups)

    def _keep_results(self, fit: _core.TableFit, training: TrainingTable) -> None:
        winner, reason, metric, scores, rows = fit.choice()
        self.choice_ = {
            "winner": winner,
            "reason": training.messages.respell(reason),
            "metric": _key(metric),
            "scores": {_key(name): score for name, score in scores},
            "rows": rows,
        }
        self.held_out_scores_ = {_key(name): score for name, score in fit.held_out_scores()}
        self.baselines_ = dict(fit.baselines())


@documented
class TableClassifier(ClassifierMixin, SupervisedTableEstimator):  # type: ignore[misc]
    """Classifies the rows of a table as it comes. It runs the code of ``gramian fit``.

    It infers each column's type, encodes the columns, and chooses and tunes a kernel machine.

    Examples
    --------
    >>> from gramian import TableClassifier
    >>> X = [[size / 7, colour] for size in range(20) for colour in ("red", "blue")]
    >>> y = ["large" if size > 1.4 else "small" for size, _ in X]
    >>> TableClassifier().fit(X, y).predict([[0.2, "red"], [2.5, "blue"]]).tolist()
    ['small', 'large']
    """

    _task = "classification"
    # `_class_order` has the engine's place for each member of `classes_`.
    _plain_attributes = (*SupervisedTableEstimator._plain_attributes, "classes_", "_class_order")

    def __init__(
        self,
        *,
        machine: str = "auto",
        kernel: Kernels = None,
        C: Numbers | None = None,
        gamma: Numbers | None = None,
        nu: Numbers | None = None,
        metric: str | None = None,
        class_weight: ClassWeight = None,
        threshold: float | None = None,
        pos_label: object = None,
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
        self.machine = machine
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.nu = nu
        self.metric = metric
        self.class_weight = class_weight
        self.threshold = threshold
        self.pos_label = pos_label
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

    def predict(self, X: TableData) -> Array:
        """Predict the most probable class or, with a threshold, the class that it selects.

        Parameters
        ----------
        X : data frame, array or list
            A frame's columns match by name, and those of no use are passed over.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            Members of ``classes_``.
        """
        places = self._evaluate(X)[0].astype(np.intp)
        labels: Array = self.classes_[np.argsort(self._class_order)[places]]
        return labels

    def predict_proba(self, X: TableData) -> Doubles:
        """Estimate the probability of each class.

        Parameters
        ----------
        X : data frame, array or list
            As for ``predict``.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``.
        """
        probabilities: Doubles = self._evaluate(X)[1][:, self._class_order]
        return probabilities

    def predict_log_proba(self, X: TableData) -> Doubles:
        """Give the logarithms of ``predict_proba``. They are finite, even for a probability of 0.

        Parameters
        ----------
        X : data frame, array or list
            As for ``predict``.

        Returns
        -------
        logarithms : ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``.
        """
        logarithms: Doubles = np.log(np.maximum(self.predict_proba(X), np.finfo(float).tiny))
        return logarithms

    def decision_function(self, X: TableData) -> Doubles:
        """Give the probabilities as log odds, whichever machine won.

        Parameters
        ----------
        X : data frame, array or list
            As for ``predict``.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes, the log odds of ``classes_[1]`` less those of the threshold, so that a
            positive score predicts that class. For more, each class's mean log odds against all
            the classes, whose softmax is ``predict_proba``.
        """
        logarithms = self.predict_log_proba(X)
        if len(self.classes_) > 2:
            logarithms -= logarithms.mean(axis=1, keepdims=True)
            return logarithms
        positive, threshold = self._model.threshold() or (1, 0.5)
        sign = 1 if positive == self._class_order[1] else -1
        scores: Doubles = logarithms[:, 1] - logarithms[:, 0] - sign * logit(threshold)
        return scores

    def _run_fit(
        self, training: TrainingTable, y: Column, sample_weight: Column, groups: Column
    ) -> _core.TableFit:
        labels, request = Labels(training.take_target(y)), training.request
        training.table.add_cells(request.target, labels.cells())
        if not labels.are_numbers:
            request.add_literal(request.target)  # Or NA would be missing, and Cat would be cat.
        request.balance_classes = self.class_weight == "balanced"
        if self.threshold is not None:
            request.threshold = float(self.threshold)
            # The engine's order of the classes may differ, so the class is always named.
            positive = -1 if self.pos_label is None else labels.place_of(self.pos_label)
            request.positive_class = labels.spellings[positive] if labels.spellings else ""
        elif self.pos_label is not None:
            raise InvalidParameterError("pos_label has no effect without a threshold.")
        for spelling, factor in self._class_factors(labels).items():
            request.set_class_factor(spelling, factor)
        fit = training.fit(sample_weight, groups)
        places = {spelling: place for place, spelling in enumerate(fit.model().classes)}
        self.classes_ = labels.classes[[spelling in places for spelling in labels.spellings]]
        self._class_order = [places[each] for each in labels.spellings if each in places]
        return fit

    def _class_factors(self, labels: Labels) -> dict[str, float]:
        if not isinstance(self.class_weight, dict):
            return {}
        classes = labels.classes.tolist()
        # As in scikit-learn, a class that y lacks is a mistake only if another has no weight given.
        unknown = [label for label in self.class_weight if label not in classes]
        if unknown and any(label not in self.class_weight for label in classes):
            raise ValueError(f"class_weight names {unknown}, but y has the classes {classes}.")
        factors = np.array([self.class_weight.get(label, 1) for label in classes], dtype=float)
        if not np.isfinite(factors).all():
            raise ValueError("class_weight has values that are NaN or infinite.")
        return dict(
            zip(labels.spellings, without_negatives(factors, "class_weight").tolist(), strict=True)
        )

    def _take_model(self, model: _core.TableModel) -> Self:
        labels = typed_labels(model.classes)
        self._class_order = np.argsort(labels).tolist()
        self.classes_ = labels[self._class_order]
        if (threshold := model.threshold()) is not None:
            self.pos_label, self.threshold = labels.tolist()[threshold[0]], threshold[1]
        if dict(model.facts).get("class weight") == "balanced":
            self.class_weight = "balanced"
        return super()._take_model(model)


@documented
class TableRegressor(RegressorMixin, SupervisedTableEstimator):  # type: ignore[misc]
    """Predicts a number from the rows of a table as it comes. It runs the code of ``gramian fit``.

    It infers each column's type, encodes the columns, and chooses and tunes a kernel machine.

    Examples
    --------
    >>> from gramian import TableRegressor
    >>> X = [[area / 3, town] for area in range(20) for town in ("Ayr", "Ely")]
    >>> y = [area + 10 * (town == "Ely") for area, town in X]
    >>> TableRegressor().fit(X, y).predict([[3, "Ayr"], [3, "Ely"]]).round().tolist()
    [3.0, 13.0]
    """

    _task = "regression"

    def __init__(
        self,
        *,
        machine: str = "auto",
        kernel: Kernels = None,
        C: Numbers | None = None,
        gamma: Numbers | None = None,
        epsilon: Numbers | None = None,
        nu: Numbers | None = None,
        metric: str | None = None,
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
        self.machine = machine
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.epsilon = epsilon
        self.nu = nu
        self.metric = metric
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

    def predict(self, X: TableData) -> Doubles:
        """Predict the target.

        Parameters
        ----------
        X : data frame, array or list
            A frame's columns match by name, and those of no use are passed over.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            In the target's units.
        """
        return self._evaluate(X)[0]

    def _run_fit(
        self, training: TrainingTable, y: Column, sample_weight: Column, groups: Column
    ) -> _core.TableFit:
        target = training.take_target(y)
        add_column(training.table, training.request.target, target, "number")
        return training.fit(sample_weight, groups)
