"""Explains table models by their original columns."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from gramian import _core
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Doubles, Matrix
from gramian._explaining.background import reading_background
from gramian._explaining.explanation import ABSENT_WORDS, Explanation, RowWords, from_engine
from gramian._explaining.outputs import Outputs, of_anomalies, of_classes, of_target
from gramian._tables.base import TableEstimator
from gramian._tables.columns import is_missing
from gramian._tables.frames import Columns
from gramian._tables.model import TableModel


def explain_table_estimator(model: TableEstimator, X: Any, background: Any) -> Explanation:
    """Has a feature for every column of training. Those that the model ignores get 0."""
    found = _run_engine(model, X, background)
    columns = Columns(X, model)
    names = model._names_for(columns)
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
    found = _run_engine(model, X, background)
    first = model._model.first_index()
    names = found.feature_names
    if first is None:
        columns = Columns(X)
        data = _cells(columns, columns.names(columns.are_numbered), names)
    else:
        data = _indexed_values(X, [index - first for index in found.feature_indices])
    return _with_words(found, _outputs(model, None), data, names)


def _run_engine(model: TableEstimator | TableModel, X: Any, background: Any) -> _core.Explanation:
    with model._as_table(X) as (table, messages):
        others = None if background is None else _background_table(model, background)
        found = _core.explain_table(model._model, table, others, calls.make_call(model))
        messages.add(found.warnings())
    return found


def _background_table(model: TableEstimator | TableModel, background: Any) -> _core.Table:
    with reading_background(), model._as_table(background) as (table, _):
        return table


def _outputs(model: Any, class_order: list[int] | None) -> Outputs:
    if model._model.task == "anomaly":
        return of_anomalies(sign=-1.0)  # The engine's score is positive for an anomaly.
    if model._model.task == "regression":
        return of_target(model._model.target)
    unit = "log odds" if model._model.threshold() is None else "log odds, from the threshold"
    return of_classes(model.classes_, unit, -1.0 if class_order == [1, 0] else 1.0, class_order)


def _cells(columns: Columns, names: list[str], wanted: list[str]) -> Array:
    """The wanted columns of X, as floats if they are all numbers. One that X lacks is NaN."""
    cells = np.full((columns.rows, len(wanted)), np.nan, dtype=object)
    for k, name in enumerate(wanted):
        try:
            place = _core.Table.find_column(names, name)
        except ValueError:
            continue
        cells[:, k] = np.fromiter(columns[place].to_list(), dtype=object, count=columns.rows)
    if not all(isinstance(cell, int | float) or is_missing(cell) for cell in cells.flat):
        return cells
    numbers = [np.nan if is_missing(cell) else cell for cell in cells.flat]
    return np.array(numbers, dtype=np.float64).reshape(cells.shape)


def _indexed_values(X: Any, columns: list[int]) -> Matrix:
    """These columns of X, which stay sparse if X is. One that X lacks is 0."""
    matrix = sparse.csr_array(check_array(X, accept_sparse="csr", dtype=np.float64))
    width = max(matrix.shape[1], max(columns, default=0) + 1)
    widened = inputs.to_csr((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], width))
    values: Matrix = widened[:, columns] if inputs.is_sparse(X) else widened[:, columns].toarray()
    return values


def _with_words(
    found: _core.Explanation, outputs: Outputs, data: Matrix, names: list[str]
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
