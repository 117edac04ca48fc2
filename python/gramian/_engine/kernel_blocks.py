"""Checks the blocks of the Gram matrix that a kernel function returns."""

import numpy as np
from sklearn.utils import _safe_indexing

from gramian._engine.inputs import count_rows, is_sparse
from gramian._engine.sklearn_kernels import dense
from gramian._engine.types import Array, Data, Doubles, KernelFunction


def indexable(X: Data) -> Data:
    return X.tocsr() if is_sparse(X) else X


def items_at(table: Data, positions: Array) -> Data:
    # scikit-learn's function takes any table, but its checks take longer than a small block does.
    return table[positions] if type(table) is np.ndarray else _safe_indexing(table, positions)


def checked_block(name: str, function: KernelFunction, X: Data, Z: Data) -> Doubles:
    values, shape = np.asarray(dense(function(X, Z))), (count_rows(X), count_rows(Z))
    if values.shape != shape:
        raise ValueError(
            f"The kernel function {name} was given {shape[0]} and {shape[1]} rows, so it must "
            f"return an array of shape {shape}, not {values.shape}."
        )
    if values.dtype.kind not in "biufO":
        raise ValueError(
            f"The kernel function {name} must return real numbers, not {values.dtype}."
        )
    numbers = values.astype(np.float64, copy=False)
    if not np.isfinite(numbers).all():
        raise ValueError(f"The kernel function {name} returned NaN or infinity.")
    return numbers


def works_on_blocks(function: KernelFunction, X: Data) -> bool | None:
    """Whether a small block of X's Gram matrix comes out the same when computed in four parts.

    It is None if the function fails on such blocks.

    The shape alone would not tell. ``x @ z.T / (norm(x) * norm(z))`` is meant for single rows, and
    ``rbf_kernel(X, Z, gamma=1 / Z.var())`` for whole tables. Both give a block of the right shape.
    """

    def block(rows: Array, columns: Array) -> Doubles:
        return checked_block("", function, *(items_at(table, i) for i in (rows, columns)))

    try:
        table = indexable(X)
        left, right = np.split(np.linspace(0, count_rows(X) - 1, 9).astype(np.intp), [4])
        whole = block(left, right)
        parted = np.block([[block(i, j) for j in np.split(right, [2])] for i in np.split(left, 2)])
    except Exception:  # If no other way of calling it works, the fit raises the error itself.
        return None
    # The tolerance allows for a function that computes in single precision.
    return bool(np.allclose(whole, parted, rtol=1e-4, atol=1e-4 * np.abs(parted).max()))
