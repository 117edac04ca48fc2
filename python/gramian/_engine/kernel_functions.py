"""Lets the engine call a kernel's Python functions on blocks of rows."""

import itertools
import os
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from gramian import _core
from gramian._engine import calls, inputs
from gramian._engine.expressions import parts
from gramian._engine.kernel_blocks import checked_block, indexable, items_at, works_on_blocks
from gramian._engine.sklearn_kernels import dense, needs_dense_numbers, needs_numbers
from gramian._engine.types import Data, Doubles, KernelFunction

BlockFunction: TypeAlias = Callable[[_core.Rows, _core.Rows], Doubles]

# The tables that are being predicted, each kept as long as the engine's rows point to it. Their
# keys are negative, which tells them from the training tables of a KernelFunctions.
_lent_tables: dict[int, Data] = {}
_lent_keys = itertools.count(-1, -1)


class _Selection(NamedTuple):
    """The rows of a block that all point into the same table of items."""

    places: NDArray[np.intp]  # Where they are in the block.
    table: int
    positions: NDArray[np.intp]  # Where their items are in the table.


class KernelFunctions:
    """The functions of one kernel, and the training items that they need. It can be pickled.

    If only functions look at the data, it can be any sequence. The engine then gets rows of two
    numbers, a table and a position in it, and the functions get the items found there.

    scikit-learn's SVMs call a function on whole tables, and some functions are right only then.
    Those are called the same way here, and the engine's blocks are cut from the result.
    """

    # The estimator's memory budget, which a whole matrix must not exceed.
    cache_size: float | None = None
    _need_whole_tables: frozenset[str] = frozenset()

    def __init__(self, expression: _core.Kernel, functions: Mapping[str, KernelFunction]) -> None:
        self.by_name = dict(functions)
        only_functions = bool(functions) and all(
            part.name in ("function", "constant") or (part.operands and not part.columns)
            for part in parts(expression)
        )
        self.takes_items = only_functions and not any(map(needs_numbers, functions.values()))
        self._tables: list[Data] = []
        self._whole_matrices = _WholeMatrices()

    def __call__(self, name: str, left: _core.Rows, right: _core.Rows) -> Doubles:
        function = self.by_name[name]
        if not self.takes_items:
            return checked_block(name, function, *(_data(rows, function) for rows in (left, right)))
        pairs = list(itertools.product(_selections(left), _selections(right)))
        if len(pairs) == 1:  # This is the usual case, and it needs no copy.
            return inputs.doubles(self._block(name, *pairs[0]))
        values = np.empty((left.size, right.size))
        for rows, columns in pairs:
            values[np.ix_(rows.places, columns.places)] = self._block(name, rows, columns)
        return values

    def for_engine(self, *, owned: bool = True) -> dict[str, BlockFunction]:
        """The functions as the engine calls them. With `owned`, they die with this object.

        The garbage collector cannot see into the engine, and a function often leads back to the
        estimator, so a strong reference from the engine would keep both alive for ever.
        """
        target: Callable[..., Doubles] = weakref.proxy(self) if owned else self
        return {name: partial(target, name) for name in self.by_name}

    def bind(self, expression: _core.Kernel, *, owned: bool = True) -> _core.Kernel:
        """The same expression, calling these functions."""
        return _core.Kernel.parse(str(expression), self.for_engine(owned=owned))

    def warn_of_dependence(self, expression: _core.Kernel, rows: _core.Rows) -> None:
        """Beside built-in kernels, a function is only called on blocks. So it must suit them."""
        # A function under `columns` would be given other columns here than in the fit.
        if rows.size == 0 or any(part.columns for part in parts(expression)):
            return
        sample = rows.select(np.linspace(0, rows.size - 1, 9).astype(np.int32))
        for name, function in sorted(self.by_name.items()):
            if works_on_blocks(function, _data(sample, function)) is False:
                calls.warn(
                    f"The values of the kernel function {name} depend on the other rows of its "
                    "block, so this model is not that of any one kernel. Fix its parameters "
                    "beforehand, or write the whole kernel as one function."
                )

    def keep(self, X: Data) -> _core.Rows:
        """Rows that point to the items of X, which are kept as long as this object lives."""
        if not self._tables:
            self._need_whole_tables = frozenset(
                name for name, function in self.by_name.items() if not works_on_blocks(function, X)
            )
            for name in sorted(self._need_whole_tables):
                calls.warn(
                    f"The kernel function {name} fails on a block of rows, or its values depend "
                    "on the other rows. So it is called on whole tables, and their whole kernel "
                    "matrix is held in memory."
                )
        self._tables.append(indexable(X))
        return _core.Rows.view(self._pointers(len(self._tables) - 1, X))

    def lend(self, X: Data) -> _core.Rows:
        """Rows that point to the items of X, which are kept only as long as those rows live."""
        key = next(_lent_keys)
        pointers = self._pointers(key, X)
        _lent_tables[key] = indexable(X)
        weakref.finalize(pointers, _lent_tables.pop, key)
        return _core.Rows.view(pointers)

    def kept_items(self, rows: _core.Rows) -> Data | None:
        """The items that the rows point to, or None unless they are all in one table."""
        selections = list(_selections(rows))
        return self._items(selections[0]) if len(selections) == 1 else None

    def could_take_numbers(self) -> bool:
        """Whether blocks of numbers would do for the kept items, as an approximate fit needs."""
        try:
            for table in self._tables:
                check_array(items_at(table, np.arange(1)), accept_sparse=True)
        except (TypeError, ValueError):
            return False
        return not self._need_whole_tables

    def _pointers(self, key: int, X: Data) -> Doubles:
        pointers = np.full((inputs.count_rows(X), 2), float(key))
        pointers[:, 1] = np.arange(len(pointers))
        if self._need_whole_tables:
            self._whole_matrices.forget_with(pointers)
        return pointers

    def _table(self, key: int) -> Data:
        return self._tables[key] if key >= 0 else _lent_tables[key]

    def _block(self, name: str, rows: _Selection, columns: _Selection) -> Doubles:
        if name not in self._need_whole_tables:
            return checked_block(name, self.by_name[name], self._items(rows), self._items(columns))
        matrix = self._whole_matrix(name, rows.table, columns.table)
        return matrix[np.ix_(rows.positions, columns.positions)]

    def _items(self, selection: _Selection) -> Data:
        return items_at(self._table(selection.table), selection.positions)

    def _whole_matrix(self, name: str, left: int, right: int) -> Doubles:
        if right < 0 <= left:  # scikit-learn passes the training rows second.
            return self._whole_matrix(name, right, left).T
        compute = partial(self._compute_whole, name, self._table(left), self._table(right))
        return self._whole_matrices.get((name, left, right), compute)

    def _compute_whole(self, name: str, X: Data, Z: Data) -> Doubles:
        rows, columns = inputs.count_rows(X), inputs.count_rows(Z)
        needed = rows * columns * np.dtype(np.float64).itemsize
        call = calls.make_call(calls.Resources(cache_size=self.cache_size))
        if needed > (budget := call.memory_budget()):
            raise MemoryError(
                f"The kernel function {name} works only on whole tables, and their {rows} x "
                f"{columns} matrix needs {needed / 2**20:.1f} MB, but the memory budget is "
                f"{budget / 2**20:.1f} MB. Raise cache_size, pass fewer rows, or make each of the "
                "function's values depend only on its own two rows."
            )
        return checked_block(name, self.by_name[name], X, Z)


def _data(rows: _core.Rows, function: KernelFunction) -> Data:
    if rows.is_text:
        return [rows.text(row) for row in range(rows.size)]
    numbers = inputs.from_rows(rows, rows.columns)
    return dense(numbers) if rows.is_sparse and needs_dense_numbers(function) else numbers


def _selections(rows: _core.Rows) -> Iterator[_Selection]:
    keys, positions = rows.values().reshape(-1, 2).astype(np.intp).T
    for key in sorted(set(keys.tolist())):
        places = np.flatnonzero(keys == key)
        yield _Selection(places, key, positions[places])


class _WholeMatrices:
    """Remembers a function's matrices for pairs of whole tables. A copy of it starts empty."""

    def __init__(self) -> None:
        self._matrices: dict[Hashable, Doubles] = {}
        # Each process has its own lock. A forked child may inherit a lock that is held by a thread
        # of its parent, and nothing would ever release it.
        self._locks: dict[int, threading.Lock] = {}

    def get(self, key: Hashable, compute: Callable[[], Doubles]) -> Doubles:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if (matrix := self._matrices.get(key)) is None:
                matrix = self._matrices[key] = compute()
            return matrix

    def forget_with(self, owner: object) -> None:
        weakref.finalize(owner, self._matrices.clear)

    def __reduce__(self) -> tuple[object, ...]:
        return _WholeMatrices, ()
