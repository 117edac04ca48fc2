"""Compresses a table model, and tells of the result."""

from typing import Any

import numpy as np

from gramian import _core
from gramian._base.caching import cached_property
from gramian._base.compression import Compression
from gramian._engine import calls, inputs
from gramian._engine.types import Column, Matrix
from gramian._tables.columns import ArrayColumn, add_column
from gramian._tables.frames import Columns
from gramian._tables.reports import Reports
from gramian._tables.training import group_cells


class Compressible(Reports):
    """Gives a table model its vectors, and the figures of its compression."""

    @cached_property
    def compression_(self) -> Compression:
        if (figures := _core.table_compression(self._model)) is None:
            raise AttributeError("compression_ is only available after gramian.compress")
        return Compression(figures)

    @cached_property
    def support_vectors_(self) -> Matrix:
        centres = _core.table_centres(self._model)
        return inputs.from_rows(centres, centres.columns)

    def _compressed_sections(
        self, X: Any, y: Column, roles: dict[str, Column], options: _core.CompressOptions
    ) -> _core.Sections:
        """`roles` has the caller's "weight" and "group" of each row, or None for either."""
        with self._as_table(X) as (table, messages):
            if self._model.target:
                self._add_target(table, X, y)
            self._add_roles(table, X, roles)
            model, raised = _core.compress_table(self._model, table, options, calls.make_call(self))
            messages.add(raised)
        sections = _core.Sections()
        model.put(sections)
        return sections

    def _add_roles(self, table: _core.Table, X: Any, roles: dict[str, Column]) -> None:
        """The engine looks for weights, groups and times under the names they had in the fit."""
        facts = dict(self._model.facts)
        present = {name for name, kind in self._model.columns() if kind != "ignored"}
        for role, kind in ("weight", "number"), ("time", None), ("group", "category"):
            name, given = facts.get(f"{role} column"), roles.get(role)
            if given is not None and name is None:
                raise ValueError(f"The model was fitted without {role}s, so it takes none here.")
            if name is None or name in present:
                continue
            present.add(name)
            if given is not None:
                values = _role_values(role, given, inputs.count_rows(X))
                add_column(table, name, ArrayColumn(values), kind)
            elif self._model.first_index() is None:
                columns = Columns(X)
                names = columns.names(columns.are_numbered)
                if not columns.is_frame:
                    names = vars(self).get("_names", names)
                if name in names:
                    add_column(table, name, columns[names.index(name)], kind)


def _role_values(role: str, given: Any, rows: int) -> Any:
    if role == "weight":
        return inputs.row_weights(given, rows)
    groups = np.asarray(given, dtype=object)
    if groups.shape != (rows,):
        raise ValueError(f"groups has shape {groups.shape}, but X has {rows} rows.")
    return np.array(group_cells(groups.tolist()), dtype=object)
