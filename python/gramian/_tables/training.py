"""Gathers the arguments of ``fit`` into one table, as the program would read them from a file."""

import contextlib
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import column_or_1d

from gramian import _core
from gramian._engine import calls
from gramian._engine.inputs import row_weights
from gramian._engine.types import Column
from gramian._tables.columns import (
    ArrayColumn,
    Series,
    add_column,
    is_missing,
    spell,
    type_from_dtype,
)
from gramian._tables.frames import Columns
from gramian._tables.messages import Messages
from gramian._tables.parameters import as_list


class TrainingTable:
    """Fills the engine's table, and tells the request what each of its columns is for."""

    def __init__(self, estimator: BaseEstimator, X: Any, request: _core.FitRequest) -> None:
        self.table = _core.Table()
        self.request = request
        self.columns = Columns(X, estimator)
        self.numbered = self.columns.are_numbered
        self.names = self.columns.names(self.numbered)
        # The places of all the columns of X but the target.
        self.places = list(range(len(self.names)))
        self.messages = Messages(self.numbered)
        self._estimator = estimator
        self._added_names: list[str] = []
        if self.columns.rows < 2:
            raise ValueError(f"X has {self.columns.rows} sample(s), but a model needs at least 2.")

    def take_target(self, y: Column) -> Series:
        """The values of y, which may be the name of a column of X."""
        if y is None:
            raise ValueError(
                f"This {type(self._estimator).__name__} estimator requires y to be passed, but "
                "the target y is None."
            )
        if isinstance(y, str):
            place = self._place_of(y, "y")
            self.places.remove(place)
            self.request.target = self.names[place]
            return self.columns[place]
        name = getattr(y, "name", None)
        name = name.strip() if isinstance(name, str) else ""
        if name in self.names:
            calls.warn(
                f"X has a column {name!r}, which is also the name of y, and it is used as a "
                f"feature. If it is the target, drop it from X or call fit(X, {name!r})."
            )
        self.request.target = self._unused_name(name or "y")
        return self._one_for_each_row(y, "y")

    def fit(self, sample_weight: Column, groups: Column) -> _core.TableFit:
        """Completes the table and fits it."""
        self._add_features()
        self._add_weights(sample_weight)
        self._add_groups(groups)
        estimator = self._estimator
        printer = calls.ProgressPrinter(type(estimator).__name__)
        on_stage = printer.write if estimator.verbose else lambda _: None
        with self.messages:
            fit = _core.fit_table(
                self.table,
                self.request,
                self.messages.add,
                on_stage,
                calls.make_fit_call(estimator),
            )
            self.messages.add(fit.warnings())
        return fit

    def _add_features(self) -> None:
        estimator = self._estimator
        if not self.places:
            raise ValueError("X has no column to learn from.")
        given = {
            self._place_of(key, "column_types"): kind
            for key, kind in (estimator.column_types or {}).items()
        }
        if not given.keys() <= set(self.places):
            raise ValueError("column_types names the target, which takes no type.")
        roles = {
            role: self._place_of(key, role)
            for role in ("group_column", "time_column", "weight_column")
            if (key := getattr(estimator, role)) is not None
        }
        for role, place in roles.items():
            setattr(self.request, role, self.names[place])
        for place in self.places:
            name, series = self.names[place], self.columns[place]
            kind = given.get(place) or (
                None if place in roles.values() else type_from_dtype(series)
            )
            # Groups go as cells, since a double would merge long identifiers.
            holds_groups = place == roles.get("group_column")
            add_column(self.table, name, series, "category" if holds_groups else kind)
            if kind == "literal":
                self.request.add_literal(name)
            elif kind is not None:
                self.request.set_column_type(name, kind)
        if estimator.date_order is not None:
            self.table.set_day_first(estimator.date_order == "dmy")
        self._name_missing_values(estimator.missing_values)

    def _add_weights(self, sample_weight: Column) -> None:
        if sample_weight is None:
            return
        if self.request.weight_column:
            raise ValueError("Give weight_column or sample_weight, but not both.")
        weights = row_weights(sample_weight, self.columns.rows)
        if not np.isfinite(weights).all():
            raise ValueError("sample_weight has values that are NaN or infinite.")
        self.request.weight_column = name = self._unused_name("sample_weight")
        self.table.add_numbers(name, weights)

    def _add_groups(self, groups: Column) -> None:
        if groups is None:
            return
        if self.request.group_column:
            raise ValueError("Give group_column or groups, but not both.")
        if isinstance(groups, str):
            raise ValueError("groups takes a label for each row; group_column names a column.")
        cells = group_cells(self._one_for_each_row(groups, "groups").to_list())
        self.request.group_column = name = self._unused_name("groups")
        self.table.add_cells(name, cells)

    def _place_of(self, key: Hashable, parameter: str) -> int:
        """The column with this key or, for a string, the one that the program would take."""
        if key in self.columns.keys:
            return self.columns.keys.index(key)
        if isinstance(key, str) and not self.numbered:
            try:
                return _core.Table.find_column(self.names, key)
            except ValueError as error:
                raise ValueError(f"{parameter}: {error}") from None
        advice = f"; its columns are 0 to {len(self.names) - 1}" if self.numbered else ""
        raise ValueError(f"{parameter}: X has no column {key!r}{advice}")

    def _name_missing_values(self, missing: object) -> None:
        if not isinstance(missing, Mapping):
            missing = {None: missing}
        for key, values in missing.items():
            column = "" if key is None else f"{self.names[self._place_of(key, 'missing_values')]}="
            for cell in filter(None, map(spell, as_list(values))):
                self.request.add_missing(column + cell)

    def _one_for_each_row(self, values: Any, name: str) -> Series:
        series: Series = values
        if not hasattr(values, "to_list"):
            # NumPy would make the string "nan" of a NaN in a list of strings.
            array = np.asarray(values, dtype=object if _has_strings(values) else None)
            if array.ndim == 2 and array.shape[1] == 1 and name == "y":
                array = column_or_1d(array, warn=True)
            series = ArrayColumn(array)
        if (shape := np.shape(series.to_numpy())) != (self.columns.rows,):
            raise ValueError(
                f"{name} has shape {shape}, but X has {self.columns.rows} rows, and each needs one "
                "value."
            )
        return series

    def _unused_name(self, name: str) -> str:
        """A name that the engine cannot take for that of another column."""
        while _would_match(name, [*self.names, *self._added_names]):
            name += "+"
        self._added_names.append(name)
        return name


def group_cells(groups: Iterable[object]) -> list[str]:
    """Groups are told apart by equality, so each gets a name that no rule for cells can change."""
    codes: dict[object, int] = {}
    return [
        "" if is_missing(item) else f"group {codes.setdefault(item, len(codes))}" for item in groups
    ]


def _has_strings(values: object) -> bool:
    return isinstance(values, list | tuple) and any(isinstance(item, str) for item in values)


def _would_match(name: str, names: list[str]) -> bool:
    for other in names:
        with contextlib.suppress(ValueError):
            _core.Table.find_column([other], name)
            return True
    return False
