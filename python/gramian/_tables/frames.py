"""Finds the columns of a data frame or an array, without importing pandas or polars."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from gramian._core import Table, TableModel
from gramian._engine.inputs import comparable_rows
from gramian._engine.types import Data
from gramian._tables.columns import ArrayColumn, ExtensionColumn, Series, add_column


class Frame(Protocol):
    """A data frame from pandas or polars."""

    @property
    def columns(self) -> Iterable[Any]: ...
    def __getitem__(self, key: Any, /) -> Series: ...


class Columns:
    """The columns of X by position, with the keys that the caller knows them by.

    The keys of an array or a list of rows are 0, 1, ...
    """

    def __init__(self, X: Any, owner: object = None) -> None:
        for member, cure in ("collect", "collect"), ("column_names", "to_pandas"):
            if hasattr(type(X), member):  # A lazy frame of polars, or a table of pyarrow.
                raise TypeError(f"X is a {type(X).__name__}; call its {cure}() to get a frame.")
        self.is_frame = hasattr(X, "columns")
        if not self.is_frame:
            if isinstance(X, list | tuple):
                X = np.array(X, dtype=object)  # Or NumPy would give all the columns one type.
            elif np.ma.is_masked(X):
                X = np.where(X.mask, np.array(None), X.data.astype(object))
            if not _is_plain_matrix(X):
                X = check_array(
                    X, dtype=None, ensure_all_finite=False, estimator=owner, input_name="X"
                )
        self._X = X
        keys = X.columns if self.is_frame else range(X.shape[1])
        # An index of pandas is slow to iterate over.
        self.keys: list[Any] = keys.to_list() if hasattr(keys, "to_list") else list(keys)

    @property
    def rows(self) -> int:
        return len(self._X)

    @property
    def are_numbered(self) -> bool:
        """Whether the keys are 0, 1, ..., as for a file without a header."""
        return self.have_keys_of(Integral) and self.keys == list(range(len(self.keys)))

    def have_keys_of(self, kind: type) -> bool:
        return all(isinstance(key, kind) for key in self.keys)

    def names(self, numbered: bool) -> list[str]:
        """The names that the program would give them. It numbers columns from 1, and not from 0."""
        if numbered:
            return [str(key + 1) for key in self.keys]
        return [str(key).strip() or f"Unnamed: {place}" for place, key in enumerate(self.keys)]

    def __getitem__(self, place: int) -> Series:
        if not self.is_frame:
            return ArrayColumn(self._X[:, place])
        if hasattr(self._X, "iloc"):  # Two columns of pandas may share a key.
            series: Series = self._X.iloc[:, place]
            return series
        # In polars, get_column is quicker than indexing.
        by_key: Callable[[Any], Series] = getattr(self._X, "get_column", self._X.__getitem__)
        return by_key(self.keys[place])

    def values(self, place: int) -> Series:
        """The column's values, which may lack its name and its dtype."""
        # pandas takes longer to make each column's Series than the engine takes to predict a row.
        # It has no public way round that, so this one is used only for as long as it exists.
        if not hasattr(type(self._X), "_get_column_array"):
            return self[place]
        values = self._X._get_column_array(place)
        return ArrayColumn(values) if isinstance(values, np.ndarray) else ExtensionColumn(values)


def _is_plain_matrix(X: object) -> bool:
    """Whether ``check_array``, which is slow, would give X back as it is."""
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind in "biufOU"


def used_columns(model: TableModel) -> dict[str, str]:
    """The type of each column that the model reads, by name."""
    return {name: kind for name, kind in model.columns() if kind != "ignored"}


def matching_table(columns: Columns, names: Sequence[str], wanted: Mapping[str, str]) -> Table:
    """A table of those columns whose `names` match the wanted names and types. No other is read."""
    table = Table()
    # Each column keeps its own name, so that the engine can tell when two of the model's columns
    # match the same one.
    places = Table.find_columns(list(names), list(wanted))
    for place, kind in dict(zip(places, wanted.values(), strict=True)).items():
        add_column(table, names[place], columns.values(place), kind)
    return table


def frame_table(X: Frame, wanted: Mapping[str, str]) -> Table:
    """A table of the frame's columns that have these names and types."""
    if not hasattr(X, "columns"):
        raise TypeError(
            "This model finds its columns by name, so X must be a pandas or polars data frame, "
            f"not a {type(X).__name__}."
        )
    columns = Columns(X)
    return matching_table(columns, columns.names(columns.are_numbered), wanted)


def indexed_table(X: Data, first_index: int) -> Table:
    """The features of an array or a sparse matrix, numbered as in LIBSVM text."""
    rows = sparse.csr_array(check_array(X, accept_sparse="csr"))
    table = Table()
    padding = sparse.csr_array((rows.shape[0], first_index))
    (features,), _ = comparable_rows([sparse.hstack([padding, rows], format="csr")])
    table.set_features(features)
    return table
