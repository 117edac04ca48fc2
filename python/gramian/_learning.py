"""Learns a kernel from the data: a weight for each feature."""

from typing import Literal

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import column_or_1d

from gramian import _core
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Column, Data, Seed
from gramian.kernels import Kernel

_MOST_INTEGER_CLASSES = 50
_ROWS_FOR_AN_INTEGER_CLASS = 5


def learn_kernel(
    X: Data,
    y: Column,
    *,
    task: Literal["auto", "classification", "regression"] = "auto",
    sample_weight: Column = None,
    groups: Column = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Kernel:
    """Learn a Laplacian kernel with a weight for each feature.

    The weights are those with which each row is best predicted from the other rows.

    Parameters
    ----------
    X : {array-like, sparse matrix, frame} of shape (n_samples, n_features)
        Up to 10,000 features. They need no scaling.
    y : array-like of shape (n_samples,)
        Numbers, or the labels of up to 200 classes.
    task : {'auto', 'classification', 'regression'}, default='auto'
        With 'auto', strings and booleans are classes, and so are any two values. Integers are
        classes if at most 50 differ, and there are 5 rows or more for each. The rest are numbers.
    sample_weight : array-like of shape (n_samples,), default=None
        How much each row counts. With classes, it counts against the other rows of its class.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same label, such as those of one patient, never predict each other.
    random_state : int, RandomState or None, default=0
        Draws the batches of rows.
    n_jobs : int, default=None
        The number of threads, which does not change the result. None takes all cores.

    Returns
    -------
    kernel : Kernel
        ``a*laplacian(gamma=1, weights=[...])``. The weights are in the features' own units, so
        ``kernel.weights * X.std(axis=0)`` compares the features. The factor ``a`` is such that
        ``alpha=1`` suits ``KernelRidge``.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> kernel = learn_kernel(X, np.sin(2 * X[:, 2]))
    >>> int(kernel.weights.argmax())
    2
    """
    if task not in ("auto", "classification", "regression"):
        raise ValueError(f"task must be 'auto', 'classification' or 'regression', not {task!r}.")
    if y is None:
        raise ValueError("learn_kernel needs the targets y.")
    rows, targets = inputs.training_rows_and_targets(BaseEstimator(), X, y)
    classifies = _holds_classes(targets) if task == "auto" else task == "classification"
    expression = _core.learn_kernel(
        rows,
        inputs.doubles(_positions(targets, "y") if classifies else targets),
        inputs.row_weights(sample_weight, rows.size),
        classifies,
        _positions([] if groups is None else groups, "groups").astype(np.int32),
        inputs.draw_seed(random_state),
        calls.make_call(calls.Resources(n_jobs)),
    )
    return Kernel(expression, {})


def _holds_classes(y: Array) -> bool:
    if y.dtype == object:
        y = np.array(y.tolist())
    count = len(np.unique(y))
    if y.dtype.kind not in "iuf" or count <= 2:
        return True
    few = count <= min(_MOST_INTEGER_CLASSES, len(y) / _ROWS_FOR_AN_INTEGER_CLASS)
    return y.dtype.kind != "f" and few


def _positions(labels: Column, name: str) -> Array:
    """The position of each label among the sorted distinct labels."""
    try:
        positions: Array = np.unique(column_or_1d(labels), return_inverse=True)[1]
    except TypeError:
        raise ValueError(f"{name} must hold labels of one type, with none missing.") from None
    return positions
