"""Explains table models by their original columns."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from gramian import _core
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Doubles
from gramian._explaining.explanation import (
    ABSENT_WORDS,
    Explanation,
    Outputs,
    RowWords,
    from_engine,
)
from gramian._tables.base import TableEstimator
from gramian._tables.frames import Columns, frame_table, indexed_table, matching_table
from gramian._tables.messages import Messages
from gramian._tables.model import TableModel


def explain_table_estimator(model: TableEstimator, X: Any, background: Any) -> Explanation:
    """Has a feature for every column of training. Those that the model ignores get 0."""
    check_is_fitted(model)
    used = [(name, kind) for name, kind in model._model.columns() if kind != "ignored"]
    columns = Columns(X, model)
    names = model._names_for(columns)
    messages = Messages(model._numbered)
    with messages:
        others = None
        if background is not None:
            other_columns = Columns(background, model)
            others = matching_table(other_columns, model._names_for(other_columns), used)
        table = matching_table(columns, names, used)
        found = _core.explain_table(model._model, table, others, calls.make_call(model))
        messages.add(found.warnings())
    keys = [f"x{key}" if model._numbered else str(key) for key in model.column_types_]
    places = [model._names.index(name) for name in found.feature_names]
    outputs = _outputs(model, getattr(model, "_class_order", None))
    own = _with_words(
        found, outputs, _cells(columns, names, model._names), [keys[k] for k in places]
    )

    def widened(values: Doubles) -> Doubles:
        wide = np.zeros((len(values), len(keys), *values.shape[2:]))
        wide[:, places] = values
        return wide

    errors = widened(own.standard_errors)
    return replace(own, values=widened(own.values), standard_errors=errors, feature_names=keys)


def explain_table_model(model: TableModel, X: Any, background: Any) -> Explanation:
    """Has a feature for every column that the model needs."""
    first = model._model.first_index()

    def table_of(rows: Any) -> _core.Table:
        return frame_table(rows, model._columns) if first is None else indexed_table(rows, first)

    others = None if background is None else table_of(background)
    found = _core.explain_table(model._model, table_of(X), others, calls.make_call(model))
    calls.emit_warnings(found.warnings())
    names = found.feature_names
    if first is None:
        columns = Columns(X)
        data = _cells(columns, columns.names(columns.are_numbered), names)
    else:
        data = _indexed_values(X, [int(name.split()[-1]) - first for name in names])
    return _with_words(found, _outputs(model, None), data, names)


def _outputs(model: Any, class_order: list[int] | None) -> Outputs:
    if model._model.task == "anomaly":
        return Outputs(sign=-1.0)  # In Python, a score is negative for an anomaly.
    if len(model._model.classes) > 2:
        return Outputs([str(label) for label in model.classes_], order=class_order)
    return Outputs(sign=-1.0 if class_order == [1, 0] else 1.0)


def _cells(columns: Columns, names: list[str], wanted: list[str]) -> Array:
    """The wanted columns of X, as floats if they are all numbers. One that X lacks is NaN."""
    cells = np.full((columns.rows, len(wanted)), np.nan, dtype=object)
    for k, name in enumerate(wanted):
        try:
            place = _core.Table.find_column(names, name)
        except ValueError:
            continue
        cells[:, k] = np.fromiter(columns[place].to_list(), dtype=object, count=columns.rows)
    are_numbers = all(isinstance(cell, int | float | None) for cell in cells.flat)
    return cells.astype(np.float64) if are_numbers else cells


def _indexed_values(X: Any, columns: list[int]) -> Doubles:
    matrix = check_array(X, accept_sparse="csr")
    places = np.array(columns, dtype=np.intp)
    is_there = places < matrix.shape[1]
    present = matrix[:, places[is_there]]
    values = np.zeros((matrix.shape[0], len(places)))
    values[:, is_there] = present.toarray() if inputs.is_sparse(present) else present
    return values


def _with_words(
    found: _core.Explanation, outputs: Outputs, data: Array, names: list[str]
) -> Explanation:
    explanation = from_engine(found, outputs, data, names)
    rows = found.words()
    if not rows:
        return explanation

    def by_row(number_of: Callable[[_core.WordValue], Doubles]) -> list[RowWords]:
        result: list[RowWords] = [{} for _ in rows]
        for own, words in zip(result, rows, strict=True):
            for word in sorted(words, key=lambda word: not word.word):
                number = number_of(word)[0]
                column = own.setdefault(names[word.feature], {})
                column[word.word or ABSENT_WORDS] = number if number.ndim else float(number)
        return result

    words = by_row(lambda word: outputs.arrange(np.array([word.values])))
    if explanation.exact:
        return replace(explanation, words=words)
    errors = by_row(lambda word: np.abs(outputs.arrange(np.array([word.standard_errors]))))
    return replace(explanation, words=words, word_standard_errors=errors)
