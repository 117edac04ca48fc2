"""Small versions of the problems that approximate fits are for."""

import numpy as np


def smooth(rows, seed=0, columns=3):
    """Rows, and a smooth function of them with noise."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    return X, np.sin(1.5 * X[:, 0]) + X[:, 1] * X[:, 2] / 2 + 0.2 * random.normal(size=rows)


def in_classes(values, count):
    """Labels 0, 1, ... of equal shares."""
    return np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)


def chessboard(rows, squares, seed=0):
    X = np.random.default_rng(seed).uniform(size=(rows, 2))
    return X, (X * squares).astype(int).sum(axis=1) % 2


def targets_for(estimator, values, classes=3):
    """What this kind of estimator learns from the values."""
    kind = estimator.__sklearn_tags__().estimator_type
    return {"classifier": in_classes(values, classes), "regressor": values}.get(kind)


def outputs(model, X):
    """The values of the model's functions."""
    return getattr(model, "decision_function", model.predict)(X)
