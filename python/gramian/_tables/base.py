"""What the three table estimators share: the fit, the matching of columns, and the storing."""

import contextlib
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from numbers import Integral
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gramian import _core, kernels
from gramian._base.caching import cached_property
from gramian._base.persistence import StoredEstimator
from gramian._engine import calls
from gramian._engine.types import Column, Data, Doubles
from gramian._tables.compression import Compressible
from gramian._tables.frames import Columns, Frame, matching_table, used_columns
from gramian._tables.messages import Messages
from gramian._tables.parameters import search_request
from gramian._tables.training import TrainingTable
from gramian._tables.uncertainty import Uncertainty

TableData: TypeAlias = Frame | Data
ColumnTypes: TypeAlias = Mapping[Any, str] | None
Key: TypeAlias = Hashable | None


class TableEstimator(Compressible, Uncertainty, StoredEstimator):
    """An estimator that the engine's ``fit_table`` fits."""

    _machine_attributes = ("_model", "_fit_record")
    _plain_attributes: ClassVar[tuple[str, ...]] = (
        *StoredEstimator._plain_attributes,
        "column_types_",
        "_names",  # The engine's name for each column of X, in the order of training.
        "_numbered",  # Whether those are 1, 2, ... for the caller's 0, 1, ...
    )

    _model: _core.TableModel
    column_types: ColumnTypes
    n_jobs: int | None
    cache_size: float | None

    @cached_property
    def machine_(self) -> str:
        return "compressed" if hasattr(self, "compression_") else self._model.machine

    @cached_property
    def approximation_(self) -> str | None:
        method = self._model.approximation
        return None if method == "none" else method

    @cached_property
    def kernel_(self) -> kernels.Kernel:
        return kernels.Kernel(self._model.kernel(), {})

    @cached_property
    def best_params_(self) -> dict[str, float]:
        return dict(self._model.parameters)

    @cached_property
    def calibration_(self) -> dict[str, Any] | None:
        return self._model.calibration()

    @abstractmethod
    def _run_fit(
        self, training: TrainingTable, y: Column, sample_weight: Column, groups: Column
    ) -> _core.TableFit:
        """Adds the target to the table, and fits it."""

    def _keep_results(self, fit: _core.TableFit, training: TrainingTable) -> None:
        """Sets the attributes that only some tasks have."""

    def _fit(self, X: TableData, y: Column, sample_weight: Column, groups: Column) -> Self:
        with self._fresh_fit():
            training = TrainingTable(self, X, search_request(self, self._task))
            fit = self._run_fit(training, y, sample_weight, groups)
            self._keep_model(
                fit.model(),
                [training.columns.keys[place] for place in training.places],
                [training.names[place] for place in training.places],
                training.numbered,
            )
            self._keep_results(fit, training)
            self._fit_record = _core.Report.of_fit(training.table, fit)
        return self

    def _keep_model(
        self, model: _core.TableModel, keys: list[Any], names: list[str], numbered: bool
    ) -> None:
        self._model, self._names, self._numbered = model, names, numbered
        self.n_features_in_ = len(names)
        if all(isinstance(key, str) for key in keys):
            self.feature_names_in_ = np.array([str(key) for key in keys], dtype=object)
        types = dict(model.columns())
        self.column_types_ = {
            key: types.get(name, "ignored") for key, name in zip(keys, names, strict=True)
        }

    def _take_model(self, model: _core.TableModel) -> Self:
        """Becomes fitted, with a model that the program fitted."""
        names = [name for name, _ in model.columns()]
        all_names = {*names, model.target} - {""}
        numbered = all_names == {str(k + 1) for k in range(len(all_names))}
        keys = {name: int(name) - 1 if numbered else name for name in names}
        self._keep_model(model, list(keys.values()), names, numbered)
        # A clone has only the parameters, and must not make features of the other columns.
        self.column_types = dict(self.column_types_)
        if self._task == "anomaly":
            # Naming a detector's dates would make later rows anomalies.
            self.column_types = {k: kind for k, kind in self.column_types.items() if kind != "date"}
        self.approximate: bool | str | None = self.approximation_ or False
        facts = dict(model.facts)
        for role in "group", "time", "weight":
            setattr(self, f"{role}_column", keys.get(facts.get(f"{role} column", "")))
        return self

    def _evaluate(self, X: TableData) -> tuple[Doubles, Doubles, Doubles]:
        """The predicted values, the probabilities and the anomaly scores, in the engine's terms."""
        with self._as_table(X) as (table, messages):
            values, probabilities, scores, raised = self._model.predict(
                table, calls.make_call(self)
            )
            messages.add(raised)
        return values, probabilities, scores

    @contextlib.contextmanager
    def _as_table(self, X: TableData) -> Iterator[tuple[_core.Table, Messages]]:
        """Encloses a call into the engine about these rows, and respells its messages."""
        if not self.__sklearn_is_fitted__():  # The check is slow, so it only raises the error.
            check_is_fitted(self)
        columns = Columns(X, self)
        names = self._names_for(columns)
        messages = Messages(self._numbered)
        with messages:
            yield matching_table(columns, names, used_columns(self._model)), messages

    def _names_for(self, columns: Columns) -> list[str]:
        """A frame's columns match by key. They match by position where one side has no keys."""
        if columns.is_frame and (not self._numbered or columns.have_keys_of(Integral)):
            return columns.names(self._numbered)
        owner = type(self).__name__
        if len(columns.keys) != self.n_features_in_:
            raise ValueError(
                f"X has {len(columns.keys)} features, but {owner} is expecting "
                f"{self.n_features_in_} features as input."
            )
        # These two are scikit-learn's words, so that a filter on them works.
        if columns.is_frame:
            calls.warn(f"X has feature names, but {owner} was fitted without feature names")
        elif hasattr(self, "feature_names_in_"):
            calls.warn(
                f"X does not have valid feature names, but {owner} was fitted with feature names"
            )
        return self._names

    def _takes_kernel_matrix(self) -> bool:
        return False

    def _put_machine(self, sections: _core.Sections) -> None:
        self._model.put(sections)

    def _get_machine(self, sections: _core.Sections) -> None:
        self._model = _core.TableModel.get(sections)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
