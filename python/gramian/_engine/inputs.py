"""Turns what the caller passes into the engine's rows and arrays.

scikit-learn's validation takes longer than a small prediction, so it is skipped for input that is
plainly valid. All other input goes through it, so that the errors and warnings are scikit-learn's.
"""

from collections.abc import Sequence
from typing import Any, TypeGuard

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils import (
    assert_all_finite,
    check_consistent_length,
    check_random_state,
    column_or_1d,
)
from sklearn.utils.validation import validate_data

from gramian._core import Rows
from gramian._engine import calls
from gramian._engine.types import Array, Column, Data, Doubles, Matrix, Seed, Sparse

NO_VALUES: Doubles = np.empty(0)
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_LAYOUT = {"accept_sparse": "csr", "dtype": _FLOATS, "order": "C"}
_MAX_COLUMNS = 2**31
_PLAIN_SPARSE = (sparse.csr_array, sparse.csr_matrix, sparse.csc_array, sparse.csc_matrix)


def training_rows(estimator: BaseEstimator, X: Data) -> Rows:
    """The rows of X. It records the number and the names of the features on the estimator."""
    rows = _plain_rows(X)
    if rows is None:
        return _text_rows(X) if is_text(X) else _to_rows(validate_data(estimator, X, **_LAYOUT))
    estimator.n_features_in_ = rows.columns
    return rows


def training_rows_and_targets(estimator: BaseEstimator, X: Data, y: Column) -> tuple[Rows, Array]:
    """Does what training_rows does, and also checks that y has one target for each row."""
    if _is_plain_target(y) and (rows := _plain_rows(X)) is not None and rows.size == len(y):
        estimator.n_features_in_ = rows.columns
        return rows, y
    if is_text(X):
        return _text_rows(X), targets_of_objects(X, y)
    matrix, targets = validate_data(estimator, X, y, **_LAYOUT)
    return _to_rows(matrix), targets


def targets_of_objects(X: Data, y: Column) -> Array:
    """Checks that y has one target for each item of X. The items may be of any type."""
    check_consistent_length(X, y)
    targets: Array = column_or_1d(y, warn=True)
    assert_all_finite(targets, input_name="y")
    return targets


def prediction_rows(estimator: BaseEstimator, X: Data) -> Rows:
    """The rows of X, whose features must match those of training in number and in name."""
    fitted = vars(estimator)
    rows = None if "feature_names_in_" in fitted else _plain_rows(X)
    if rows is None and "n_features_in_" not in fitted and is_text(X):
        return _text_rows(X)
    if rows is None or rows.columns != fitted.get("n_features_in_", rows.columns):
        return _to_rows(validate_data(estimator, X, reset=False, **_LAYOUT))
    return rows


def comparable_rows(tables: Sequence[Data]) -> tuple[list[Rows], list[str]]:
    """The rows of tables that must have the same columns, and the names of those, if any."""
    records = [BaseEstimator() for _ in tables]
    rows = [training_rows(record, table) for record, table in zip(records, tables, strict=True)]
    widths = [part.columns for part in rows if not part.is_text]
    if len(set(widths)) > 1:
        raise ValueError(f"The tables must have the same number of features, but have {widths}.")
    names = {tuple(vars(record).get("feature_names_in_", ())) for record in records} - {()}
    if len(names) > 1:
        raise ValueError("The frames must have the same column names, in the same order.")
    return rows, list(next(iter(names), ()))


def is_sparse(X: object) -> TypeGuard[Sparse]:
    """As ``sparse.issparse``, but a type checker learns from it."""
    return bool(sparse.issparse(X))


def is_text(X: Data) -> bool:
    """Whether X is a flat sequence that starts with a string."""
    is_flat = isinstance(X, (list, tuple)) or len(getattr(X, "shape", ())) == 1
    return is_flat and not sparse.issparse(X) and isinstance(next(iter(X), None), str)


def row_weights(sample_weight: Column, rows: int, *, needs_any: bool = True) -> Doubles:
    """A weight for each row, or an empty array for None. The engine checks that all are finite."""
    if sample_weight is None:
        return NO_VALUES
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    weights = without_negatives(weights, "sample_weight")
    if needs_any and not weights.any():
        raise ValueError("Invalid input - all samples have zero or negative weights.")
    return doubles(weights)


def without_negatives(weights: Doubles, name: str) -> Doubles:
    """A negative weight counts as 0, as in scikit-learn's SVMs, but here it gives a warning."""
    negative = np.isfinite(weights) & (weights < 0)
    if not negative.any():
        return weights
    calls.warn(f"{name} has negative values, such as {weights.min():g}. They count as 0.")
    return np.where(negative, 0.0, weights)


def draw_seed(random_state: Seed) -> int:
    """The engine's seed for a ``random_state`` parameter."""
    return int(check_random_state(random_state).randint(2**31 - 1))


def doubles(values: Array) -> Doubles:
    return _contiguous(values, np.float64)


def count_rows(X: Data) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def to_csr(parts: tuple[Array, Array, Array], shape: tuple[int, int]) -> Sparse:
    """A sparse array or a sparse matrix, whichever scikit-learn is configured to return."""
    wants_array = get_config().get("sparse_interface") == "sparray"
    return (sparse.csr_array if wants_array else sparse.csr_matrix)(parts, shape=shape)


def from_rows(rows: Rows, columns: int) -> Matrix:
    """Copies the engine's rows as float64, or as strings. Sparse rows are widened to `columns`."""
    if rows.is_text:
        return np.array([rows.text(row) for row in range(rows.size)], dtype=object)
    if rows.is_sparse:
        return to_csr((rows.values(), rows.indices(), rows.offsets()), (rows.size, columns))
    return rows.values().reshape(rows.size, columns)


def _contiguous(values: Array, dtype: type[np.number[Any]]) -> Array:
    return np.require(values, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def _plain_rows(X: Data) -> Rows | None:
    """The rows of a plain table of finite numbers, or None if X needs scikit-learn's validation."""
    try:
        if type(X) is list and X and type(X[0]) is list:
            X = np.array(X)
        if type(X) is np.ndarray and _is_table_of_numbers(X):
            return _view(X if X.dtype in _FLOATS else X.astype(np.float64, order="C"))
        if not (type(X) in _PLAIN_SPARSE and is_sparse(X) and _is_table_of_numbers(X)):
            return None
        by_row = X.tocsr()
        is_plain = by_row.indices.dtype == np.int32 and len(by_row.indptr) == X.shape[0] + 1
        return _sparse_rows(by_row) if is_plain else None
    except ValueError:  # The slow way reports the fault, or adds up the entries that repeat.
        return None


def _is_table_of_numbers(X: Matrix) -> bool:
    return X.ndim == 2 and 0 not in X.shape and X.dtype.kind in "biuf" and X.dtype.itemsize <= 8


def _text_rows(X: Data) -> Rows:
    encoded = []
    for row, item in enumerate(X):
        if not isinstance(item, str):
            raise ValueError(f"X holds strings, but its row {row} is {item!r}.")
        encoded.append(item.encode())
    return Rows.strings(encoded)


def _is_plain_target(y: object) -> TypeGuard[Array]:
    if type(y) is not np.ndarray or y.ndim != 1:
        return False
    return y.dtype.kind in "biuU" or (y.dtype.kind == "f" and bool(np.isfinite(y).all()))


def _view(X: Array) -> Rows:
    flags = X.flags
    return Rows.view(X if flags.c_contiguous and flags.aligned else X.copy(order="C"))


def _to_rows(X: Matrix) -> Rows:
    if not is_sparse(X):
        return _view(X)
    if X.shape[1] > _MAX_COLUMNS:
        raise ValueError(f"X has {X.shape[1]} features, but the limit is {_MAX_COLUMNS}.")
    # A matrix remembers that it was canonical even after its arrays are edited. A new one checks.
    X = sparse.csr_array((X.data, X.indices, X.indptr), shape=X.shape)
    if not X.has_canonical_format:
        X = X.astype(np.float64, copy=False).copy()
        X.sum_duplicates()
    return _sparse_rows(X)


def _sparse_rows(X: Sparse) -> Rows:
    offsets, indices = _contiguous(X.indptr, np.int64), _contiguous(X.indices, np.int32)
    return Rows.sparse(offsets, indices, doubles(X.data), X.shape[1])
