"""The report and the picture of a table model."""

import os
from abc import abstractmethod
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from gramian import _core
from gramian._base.pictures import MOST_CENTRES_UNASKED, Picture
from gramian._engine.calls import make_call
from gramian._engine.types import Array, Column
from gramian._tables.columns import ArrayColumn, Series, add_column, spell
from gramian._tables.frames import Columns
from gramian._tables.messages import Messages


class Report:
    """What a table model's ``report`` gives. A notebook shows it.

    Attributes
    ----------
    html : str
        The text of a page that loads nothing and runs no script.
    """

    def __init__(self, html: str, element: str) -> None:
        self.html = html
        self._element = element

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page.

        Parameters
        ----------
        path : str or path-like
            The file, which is replaced whole or not at all.
        """
        _core.save_text(path, self.html)

    def _repr_html_(self) -> str:
        return self._element

    def __repr__(self) -> str:
        return "<gramian report: a notebook shows it, and save(path) writes it as HTML>"


class Reports:
    """Gives a table model its report and its picture."""

    _model: _core.TableModel
    classes_: Array
    n_jobs: int | None
    cache_size: float | None
    # Whether the engine's columns 1, 2, ... are the caller's 0, 1, ...
    _numbered: bool
    # A fit leaves its scores and a sample of its rows here. They are never pickled or saved.
    _fit_record: _core.Report

    @abstractmethod
    def _as_table(self, X: Any) -> AbstractContextManager[tuple[_core.Table, Messages]]: ...

    def report(
        self, path: str | os.PathLike[str] | None = None, X: Any = None, y: Column = None
    ) -> Report:
        """Say how good the model is, what drives it and where it errs, on one page.

        Parameters
        ----------
        path : str or path-like, default=None
            An HTML file to write, which is replaced whole or not at all.
        X : data frame, array or list, default=None
            Rows to score the model on. Without them the report is about the fit and its held-out
            rows. A model that was loaded, copied or unpickled has no record of those, and needs X.
            If X has the fit's column of weights, the scores weigh its rows.
        y : array-like of shape (n_samples,), or str, default=None
            The targets of X, or the name of its column that holds them. By default that column
            has the name that the target had in training. Anomalies need none.

        Returns
        -------
        report : Report
            A notebook shows it, and ``report.html`` is the page's text.

        Raises
        ------
        ValueError
            If X is needed and not given, or has no targets, or none of its labels is a class.
        """
        if not isinstance(path, str | os.PathLike | None):
            raise TypeError(
                "The first argument is a file to write. Give rows as report(X=..., y=...)."
            )
        if X is None:
            record = self._record(y, "report(path, X, y), with rows that it was not trained on")
        else:
            with self._as_table(X) as (table, _):
                if not self._add_target(table, X, y) and self._model.task != "anomaly":
                    raise ValueError(
                        f"A report needs the targets of the rows, but X has no column "
                        f"{self._model.target!r} and y is not given."
                    )
                weight = self._add_weights(table, X)
                record = _core.Report.of_rows(self._model, table, weight, make_call(self))
        respell, names = Messages(self._numbered).respell, self._shown_names()
        report = Report(*record.write(respell, self._threshold_code, names, make_call(self)))
        if path is not None:
            report.save(path)
        return report

    def _picture(self, X: Any, y: Column) -> Picture:
        if X is None:
            record = self._record(y, "gramian.plot(model, X)")
            return Picture(record.picture(self._shown_names(), make_call(self)))
        with self._as_table(X) as (table, messages):
            self._add_target(table, X, y)
            svg, raised = _core.draw_table(self._model, table, self._shown_names(), make_call(self))
            messages.add(raised)
        return Picture(svg)

    def _is_quick_to_draw(self) -> bool:
        if "_fit_record" not in vars(self):
            return False
        kinds = [kind for _, kind in self._model.columns() if kind != "ignored"]
        is_flat = len(kinds) <= 2 and not {"text", "sequence"}.intersection(kinds)
        return is_flat and _core.count_centres(self._model) <= MOST_CENTRES_UNASKED

    def _record(self, y: Column, cure: str) -> _core.Report:
        if "_model" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.")
        if y is not None:
            raise ValueError("y was given without X.")
        if "_fit_record" not in vars(self):
            raise ValueError(
                "This model was loaded, copied or unpickled, so it has none of the rows of its "
                f"fit. Call {cure}."
            )
        return self._fit_record

    def _add_target(self, table: _core.Table, X: Any, y: Column) -> bool:
        """Whether there was one to add."""
        target, columns = self._model.target, Columns(X) if hasattr(X, "columns") else None
        if not target:
            if y is not None:
                raise ValueError("The model was fitted without a target, so it takes no y.")
            return False
        if y is None or isinstance(y, str):
            names = columns.names(columns.are_numbered) if columns else []
            try:
                place = _core.Table.find_column(names, target if y is None else y)
            except ValueError:
                if y is None:
                    return False
                raise
            series = Columns(X)[place]
        else:
            series = _series_of(y, np.shape(X)[0])
        if self._model.task == "regression":
            add_column(table, target, series, "number")
        else:
            # A label such as 1.0 is spelled as the model's class that it equals.
            own = dict(zip(self._engine_labels(), self._model.classes, strict=False))
            table.add_cells(target, [own.get(item) or spell(item) for item in series.to_list()])
        return True

    def _add_weights(self, table: _core.Table, X: Any) -> str:
        """The name of the fit's column of weights if X has it, and otherwise an empty one."""
        name = dict(self._model.facts).get("weight column", "")
        if not name:
            return ""
        columns = Columns(X)
        names = columns.names(columns.are_numbered)
        if not columns.is_frame and not self._numbered:
            names = [own for own, _ in self._model.columns()][: len(names)]
        try:
            place = _core.Table.find_column(names, name)
        except ValueError:
            return ""
        add_column(table, name, columns[place], "number")
        return name

    def _engine_labels(self) -> list[Any]:
        """The members of ``classes_``, in the order of the engine's classes."""
        if self._model.task != "classification":
            return []
        order = vars(self).get("_class_order", range(len(self.classes_)))
        labels: list[Any] = self.classes_[np.argsort(order)].tolist()
        return labels

    def _threshold_code(self, positive: int, probability: float) -> str:
        column = self.classes_.tolist().index(self._engine_labels()[positive])
        return f"model.predict_proba(X)[:, {column}] >= {probability}"

    def _shown_names(self) -> dict[str, str]:
        if not self._numbered:
            return {}
        names = [self._model.target, *(name for name, _ in self._model.columns())]
        return {name: f"column {int(name) - 1}" for name in names if name.isdecimal()}


def _series_of(y: Any, rows: int) -> Series:
    series: Series = y if hasattr(y, "to_list") else ArrayColumn(np.asarray(y, dtype=object))
    if (shape := np.shape(series.to_numpy())) != (rows,):
        raise ValueError(f"y has shape {shape}, but X has {rows} rows, and each needs one value.")
    return series
