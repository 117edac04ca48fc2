"""Turns one column of a data frame or an array into the engine's numbers or cells."""

import datetime
import numbers
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gramian._core import Table
from gramian._engine.types import Array

# The engine reads a time of day as hours, so durations have that unit too.
_HOUR = datetime.timedelta(hours=1)
_NUMPY_HOUR = np.timedelta64(1, "h")
_MINUTE = datetime.timedelta(minutes=1)


class Series(Protocol):
    """A column of a data frame from pandas or polars."""

    def to_numpy(self) -> ArrayLike: ...
    def to_list(self) -> Sequence[object]: ...


class ArrayColumn:
    """Makes a Series of a flat array."""

    def __init__(self, values: Array) -> None:
        self._values = values

    def to_numpy(self) -> Array:
        return self._values

    def to_list(self) -> Sequence[object]:
        # NumPy would turn a time in nanoseconds into a plain integer.
        return list(self._values) if self._values.dtype.kind in "mM" else self._values.tolist()


class ExtensionColumn:
    """Makes a Series of an extension array of pandas, which holds strings or times, for example."""

    def __init__(self, values: Any) -> None:
        self._values = values

    def to_numpy(self) -> ArrayLike:
        values: ArrayLike = self._values.to_numpy()
        return values

    def to_list(self) -> Sequence[object]:
        items: Sequence[object] = self._values.tolist()
        return items


def add_column(table: Table, name: str, series: Series, kind: str | None) -> None:
    """`kind` is the column's type, or None if the engine is to infer it."""
    if kind in ("number", None):
        values = np.asarray(series.to_numpy())
        if values.dtype.kind == "m":
            values, kind = values / _NUMPY_HOUR, "number"
        if _are_numbers(values, kind):
            table.add_numbers(name, values.astype(np.float64))
            return
    items = _items_of(series)
    try:
        table.add_cells(name, [spell(item, kind) for item in items])
    except TypeError as error:
        raise TypeError(f"The column {name!r} cannot be used: {error}.") from None


def type_from_dtype(series: Series) -> str | None:
    """The column type that the dtype states, where the values alone would not show it."""
    dtype = str(getattr(series, "dtype", "")).lower()
    if not dtype.startswith(("categor", "enum", "dictionary")):
        return None
    # A categorical has its own missing value, so NA among its words is a word.
    return "literal" if any(isinstance(item, str) for item in series.to_list()) else "category"


def is_missing(item: object) -> bool:
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(item, numbers.Number | np.generic) and bool(item != item)


def spell(item: object, kind: str | None = None) -> str:
    """The item as a CSV file would spell it, with all its digits."""
    if isinstance(item, str):
        return item.strip()
    if type(item) in (int, float):  # These are common, and the checks below are slow.
        return str(item) if item == item else ""
    if is_missing(item):
        return ""
    if isinstance(item, bool | np.bool_):
        return str(int(item) if kind == "number" else item)
    if isinstance(item, datetime.datetime | np.datetime64):
        return _spell_time(item)
    if isinstance(item, datetime.timedelta | np.timedelta64) and kind in ("number", None):
        return str(item / (_HOUR if isinstance(item, datetime.timedelta) else _NUMPY_HOUR))
    if isinstance(item, list | dict | set | np.ndarray | complex) and kind != "ignored":
        raise TypeError(
            f"it holds a {type(item).__name__}, and a cell must be a string, a real number, a "
            "boolean or a time"
        )
    return item.decode().strip() if isinstance(item, bytes) else str(item)


def _items_of(series: Series) -> Iterable[object]:
    items = series.to_list()
    if items and isinstance(items[0], str):
        return items
    # A float32 gains digits when it becomes a Python float. A long integer loses digits when NumPy
    # turns its column into float64, which it does if the column has a null.
    values = np.asarray(series.to_numpy())
    return values if values.dtype.kind == "f" and values.dtype != np.float64 else items


def _are_numbers(values: Array, kind: str | None) -> bool:
    if values.ndim != 1 or values.dtype.kind not in "biuf":
        return False
    if kind is not None:
        return kind == "number"
    # Booleans, and one number beside missing cells, become categories. Prediction spells those as
    # cells, so training must spell them in the same way.
    present = values[values == values]
    is_tick_box = 0 < len(present) < len(values) and present.min() == present.max()
    return values.dtype.kind != "b" and not is_tick_box


def _spell_time(time: datetime.datetime | np.datetime64) -> str:
    if isinstance(time, np.datetime64):
        is_coarse = np.datetime_data(time.dtype)[0] in ("Y", "h")
        return str(time.astype("datetime64[s]") if is_coarse else time)
    # The engine's zones are whole minutes. The local mean times of old dates are not.
    offset = time.utcoffset()
    return (time.astimezone(datetime.UTC) if offset and offset % _MINUTE else time).isoformat()
