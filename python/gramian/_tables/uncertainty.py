"""The intervals, sets and p-values that the table estimators and loaded models share."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from numbers import Real
from typing import Any, TypeAlias

from sklearn.utils.metaestimators import available_if

from gramian import _core
from gramian._engine.calls import make_call
from gramian._engine.types import Array, Doubles
from gramian._tables.messages import Messages

Answer: TypeAlias = tuple[Doubles, list[_core.EngineWarning]]
Question: TypeAlias = Callable[[_core.TableModel, _core.Table, _core.Call], Answer]


def _at_level(confidence_level: object) -> Question:
    """Asks for the intervals, or for a 1 or a 0 for each class."""
    if not isinstance(confidence_level, Real):
        raise ValueError(
            f"confidence_level must be a number between 0 and 1, not {confidence_level!r}."
        )
    level = float(confidence_level)
    return lambda model, table, call: model.predict_with_confidence(table, level, call)


class Uncertainty:
    """Gives a table model the one of these methods that suits its task."""

    _task: str
    _model: _core.TableModel
    classes_: Array
    n_jobs: int | None
    cache_size: float | None

    @abstractmethod
    def _as_table(self, X: Any) -> AbstractContextManager[tuple[_core.Table, Messages]]: ...

    @available_if(lambda self: self._task == "regression")  # type: ignore[untyped-decorator]
    def predict_interval(self, X: Any, confidence_level: float = 0.9) -> Doubles:
        """Give each row an interval. About this share of new rows have their target in theirs.

        Parameters
        ----------
        X : data frame, array or list
            As for ``predict``.
        confidence_level : float, default=0.9
            Between 0 and 1.

        Returns
        -------
        intervals : ndarray of shape (n_samples, 2)
            The lower and the upper end. They are further apart where the model is less sure.

        Raises
        ------
        ValueError
            If the model was calibrated on too few rows for this level, or not at all.
        """
        return self._ask(_at_level(confidence_level), X)

    @available_if(lambda self: self._task == "classification")  # type: ignore[untyped-decorator]
    def predict_set(self, X: Any, confidence_level: float = 0.9) -> list[list[Any]]:
        """Give each row a set of classes. About this share of new rows have their class in theirs.

        Parameters
        ----------
        X : data frame, array or list
            As for ``predict``.
        confidence_level : float, default=0.9
            Between 0 and 1.

        Returns
        -------
        sets : list of n_samples lists
            Members of ``classes_``, in its order. A list is empty if no class is probable enough,
            so both an empty list and a long one mark a row that the model is unsure of.

        Raises
        ------
        ValueError
            If the model was calibrated on too few rows for this level, or not at all.
        """
        members = self._ask(_at_level(confidence_level), X) > 0
        # An estimator's classes may be in another order than the engine's.
        order = vars(self).get("_class_order", slice(None))
        return [self.classes_[row].tolist() for row in members[:, order]]

    @available_if(lambda self: self._task == "anomaly")  # type: ignore[untyped-decorator]
    def p_values(self, X: Any) -> Doubles:
        """Give the share of normal rows that look at least as unusual as each row.

        Parameters
        ----------
        X : data frame, array or list
            As for ``predict``.

        Returns
        -------
        p_values : ndarray of shape (n_samples,)
            A row is flagged if its value is at most ``nu``.

        Raises
        ------
        ValueError
            If the model was not calibrated.
        """
        return self._ask(_core.TableModel.p_values, X)

    def _ask(self, question: Question, X: Any) -> Doubles:
        with self._as_table(X) as (table, messages):
            answer, raised = question(self._model, table, make_call(self))
            messages.add(raised)
        return answer
