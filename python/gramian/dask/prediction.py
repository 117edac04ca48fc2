"""Lazy prediction by partitions."""

import copy
import math

import dask
import dask.array
import numpy as np
from dask.typing import DaskCollection
from sklearn.base import BaseEstimator, is_outlier_detector
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from gramian._engine import inputs
from gramian._engine.types import Array, Data
from gramian._estimators.ridge import KernelRidge
from gramian.dask.partitions import by_rows, delayed_partitions

_METHODS = ("predict", "decision_function", "predict_proba")


def predict(model: BaseEstimator, X: DaskCollection, method: str) -> dask.array.Array:
    if method not in _METHODS:
        raise ValueError(f"method must be one of {_METHODS}, but is {method!r}.")
    getattr(model, method)  # A missing method is to fail now, and not on a worker.
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    X = by_rows(X)
    empty = _empty_result(_last_step(model), method)
    # The model is copied, so that a later fit does not change what is yet to be computed.
    sent = dask.delayed(copy.deepcopy(model), traverse=False)
    partitions = delayed_partitions(X, optimized=True)
    sizes = X.chunks[0] if isinstance(X, dask.array.Array) else [math.nan] * len(partitions)
    chunks = [
        dask.array.from_delayed(
            dask.delayed(_predict_block)(sent, method, block, empty),
            (size, *empty.shape[1:]),
            meta=empty,
        )
        for block, size in zip(partitions, sizes, strict=True)
    ]
    return dask.array.concatenate(chunks)


def _last_step(model: BaseEstimator) -> BaseEstimator:
    """The estimator that makes the predictions of a pipeline or a search."""
    inner = model[-1] if isinstance(model, Pipeline) else getattr(model, "best_estimator_", None)
    return model if inner is None else _last_step(inner)


def _empty_result(model: BaseEstimator, method: str) -> Array:
    """An array without rows that has the dtype and the columns of the method's results."""
    classes = getattr(model, "classes_", None)
    if classes is None:
        if method == "predict" and isinstance(model, BaseEstimator) and is_outlier_detector(model):
            return np.empty(0, np.intp)
        if isinstance(model, KernelRidge):
            return model._like_targets(np.empty((0, len(model._expansion().offsets()))))
        return np.empty(0)
    count = len(classes)
    if method == "predict":
        return np.empty(0, classes.dtype)
    if method == "decision_function" and count == 2:
        return np.empty(0)
    by_pairs = getattr(model, "decision_function_shape", None) == "ovo"
    return np.empty((0, math.comb(count, 2) if by_pairs and method != "predict_proba" else count))


def _predict_block(model: BaseEstimator, method: str, block: Data, empty: Array) -> Array:
    if inputs.count_rows(block) == 0:
        return empty
    result: Array = np.asarray(getattr(model, method)(block))
    if result.shape[1:] != empty.shape[1:]:
        raise ValueError(f"{method} gave rows of shape {result.shape[1:]}, not {empty.shape[1:]}.")
    return result
