"""Lets the engine call a kernel's Python functions on blocks of rows."""

import itertools
import weakref
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from gramian import _core, _inputs
from gramian._inputs import Doubles

KernelFunction: TypeAlias = Callable[[Any, Any], Any]
BlockFunction: TypeAlias = Callable[[_core.Rows, _core.Rows], Doubles]

# The tables of items that some rows point to for now. Their keys are negative.
_lent_tables: dict[int, Any] = {}
_lent_keys = itertools.count(-1, -1)


def parts(expression: _core.Kernel) -> Iterator[_core.Kernel]:
    """Every node, each before its operands."""
    yield expression
    for operand in expression.operands:
        yield from parts(operand)


class KernelFunctions:
    """The functions of one kernel, and the training items they need. It pickles.

    If only functions look at the data, it can be any sequence. The engine then gets rows of two
    numbers, a table and a position in it, and the functions get the items found there.
    """

    def __init__(self, expression: _core.Kernel, functions: Mapping[str, KernelFunction]) -> None:
        self.by_name = dict(functions)
        self.takes_items = bool(functions) and all(
            part.name in ("function", "constant") or (part.operands and not part.columns)
            for part in parts(expression)
        )
        self._tables: list[Any] = []

    def __call__(self, name: str, left: _core.Rows, right: _core.Rows) -> Doubles:
        values = np.empty((left.size, right.size))
        for (rows, X), (columns, Z) in itertools.product(self._blocks(left), self._blocks(right)):
            shape = (len(rows), len(columns))
            values[np.ix_(rows, columns)] = _checked(name, self.by_name[name](X, Z), shape)
        return values

    def for_engine(self, *, owned: bool = True) -> dict[str, BlockFunction]:
        """Those of an `owned` object work only while Python holds it.

        The garbage collector cannot see into the engine, and a function often leads back to the
        estimator, so a strong reference from there would keep both for ever.
        """
        target: Any = weakref.proxy(self) if owned else self
        return {name: partial(target, name) for name in self.by_name}

    def bind(self, expression: _core.Kernel, *, owned: bool = True) -> _core.Kernel:
        """The same expression, calling these functions."""
        return _core.Kernel.parse(str(expression), self.for_engine(owned=owned))

    def keep(self, X: Any) -> _core.Rows:
        """Rows for items that are needed as long as this object."""
        self._tables.append(_indexable(X))
        return _core.Rows.view(_pointers(len(self._tables) - 1, X))

    @staticmethod
    def lend(X: Any) -> _core.Rows:
        """Rows for items that are needed only as long as those rows."""
        key = next(_lent_keys)
        pointers = _pointers(key, X)
        _lent_tables[key] = _indexable(X)
        weakref.finalize(pointers, _lent_tables.pop, key)
        return _core.Rows.view(pointers)

    def _blocks(self, rows: _core.Rows) -> Iterator[tuple[Any, Any]]:
        """Positions among the rows, and what a function is given for them."""
        if not self.takes_items:
            data = rows.texts() if rows.is_text else _inputs.from_rows(rows, rows.columns)
            yield np.arange(rows.size), data
            return
        keys, positions = rows.values().reshape(-1, 2).astype(np.intp).T
        for key in np.unique(keys).tolist():
            table = self._tables[key] if key >= 0 else _lent_tables[key]
            here = np.flatnonzero(keys == key)
            yield here, _safe_indexing(table, positions[here])


def _indexable(X: Any) -> Any:
    return X.tocsr() if sparse.issparse(X) else X


def _pointers(key: int, X: Any) -> Doubles:
    pointers = np.full((_inputs.count_rows(X), 2), float(key))
    pointers[:, 1] = np.arange(len(pointers))
    return pointers


def _checked(name: str, result: Any, shape: tuple[int, int]) -> Any:
    values = result.toarray() if sparse.issparse(result) else np.asarray(result)
    if values.shape != shape:
        raise ValueError(
            f"The kernel function {name} was given {shape[0]} and {shape[1]} rows, so it must "
            f"return an array of shape {shape}, not {values.shape}."
        )
    if values.dtype.kind not in "biufO":
        raise ValueError(
            f"The kernel function {name} must return real numbers, not {values.dtype}."
        )
    values = values.astype(np.float64, copy=False)
    if not np.isfinite(values).all():
        raise ValueError(f"The kernel function {name} returned NaN or infinity.")
    return values
