"""The model that ``gramian fit`` writes."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from gramian import _core
from gramian._engine.calls import emit_warnings, make_call
from gramian._engine.types import Array, Data, Doubles
from gramian._tables.anomalies import TableAnomalyDetector
from gramian._tables.base import TableEstimator
from gramian._tables.classes import typed_labels
from gramian._tables.compression import Compressible
from gramian._tables.frames import Frame, frame_table, indexed_table, used_columns
from gramian._tables.messages import Messages
from gramian._tables.supervised import TableClassifier, TableRegressor
from gramian._tables.uncertainty import Uncertainty

_ESTIMATORS = {cls._task: cls for cls in (TableClassifier, TableRegressor, TableAnomalyDetector)}


class TableModel(Compressible, Uncertainty):
    """What ``gramian.load`` gives for a file from ``gramian fit``: its encoding and its machine.

    Attributes
    ----------
    task_ : {"classification", "regression", "anomaly"}
        What the model does.
    target_ : str
        The name of the column that it predicts.
    classes_ : ndarray
        Integers, floats or booleans if all the labels spell such plainly, and otherwise strings,
        as ``01`` and ``02`` are. Absent for regression.
    feature_names_in_ : ndarray of str
        The columns that it needs. Absent if it was fitted on LIBSVM text.
    best_params_ : dict
        The parameters that were chosen or given.
    calibration_ : dict or None
        What its intervals, sets or p-values rest on, as for ``TableRegressor``.
    support_vectors_, compression_
        As for ``TableRegressor``.
    n_jobs, cache_size, device
        May be set, as for ``SVC``. They are not stored.
    """

    n_jobs: int | None = None
    cache_size: float | None = None
    device = "cpu"
    _numbered = False

    def __init__(self, sections: _core.Sections) -> None:
        self._model = model = _core.TableModel.get(sections)
        self._columns = used_columns(model)
        self.task_ = self._task = model.task
        self.target_ = model.target
        self.best_params_ = dict(model.parameters)
        self.calibration_ = model.calibration()
        if model.classes:
            self.classes_ = typed_labels(model.classes)
        if self._columns:
            self.feature_names_in_ = np.array(list(self._columns), dtype=object)

    def predict(self, X: Frame | Data) -> Array:
        """Predict the target.

        Parameters
        ----------
        X : data frame
            From pandas or polars. Columns match by name, and those of no use are passed over. A
            model of LIBSVM text takes an array or a sparse matrix instead.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            One of ``classes_``, or a value in the target's units.
        """
        values, _ = self._evaluate(X)
        return values if self.task_ == "regression" else self.classes_[values.astype(np.intp)]

    @available_if(lambda self: self.task_ != "regression")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Frame | Data) -> Doubles:
        """Estimate the probability of each class. Those of anomalies only rank the rows.

        Parameters
        ----------
        X : data frame
            As for ``predict``.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``.
        """
        return self._evaluate(X)[1]

    def as_estimator(self) -> TableEstimator:
        """Give the same model as a fitted estimator, for scikit-learn's tools.

        Returns
        -------
        estimator : TableClassifier, TableRegressor or TableAnomalyDetector
            Its parameters have the model's column types, group, time and weight columns, class
            weight, threshold and method of approximation. The others are the defaults. It lacks
            ``choice_``, ``held_out_scores_`` and ``baselines_``, of which ``gramian info`` gives a
            summary.

        Raises
        ------
        ValueError
            If the model was fitted on LIBSVM text.
        """
        if self._model.first_index() is not None:
            raise ValueError("A model of LIBSVM text has no columns, so it is no table estimator.")
        estimator: TableEstimator = _ESTIMATORS[self.task_]()
        return estimator._take_model(self._model)

    def __repr__(self) -> str:
        return f"<gramian table model: {self.task_}{self.target_ and f' of {self.target_!r}'}>"

    def __getstate__(self) -> dict[str, bytes]:
        return {"_gramian_sections": self._to_table_sections().encode()}

    def __setstate__(self, state: dict[str, bytes]) -> None:
        sections = _core.Sections.decode(state["_gramian_sections"], "the pickled model")
        TableModel.__init__(self, sections)

    def _to_table_sections(self) -> _core.Sections:
        sections = _core.Sections()
        self._model.put(sections)
        return sections

    def _evaluate(self, X: Any) -> tuple[Doubles, Doubles]:
        values, probabilities, _, raised = self._model.predict(self._table_of(X), make_call(self))
        emit_warnings(raised)
        return values, probabilities

    @contextlib.contextmanager
    def _as_table(self, X: Any) -> Iterator[tuple[_core.Table, Messages]]:
        messages = Messages(self._numbered)
        with messages:
            yield self._table_of(X), messages

    def _table_of(self, X: Any) -> _core.Table:
        first = self._model.first_index()
        return frame_table(X, self._columns) if first is None else indexed_table(X, first)
