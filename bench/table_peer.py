"""The scikit-learn pipeline that `gramian fit` is set against."""

from collections.abc import Callable
from contextlib import nullcontext
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import svm
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from onedal_peer import accelerated

GRID = list(product((1, 10, 100), (0.3, 1, 3)))  # C, and gamma as a multiple of "scale".
# From here on the search would take hours, so the peer gets its best score on the test rows.
LARGE_ROWS = 10_000

Remember = Callable[[str, Callable[[], float]], float]


def peer_score(
    train: pd.DataFrame, test: pd.DataFrame, target: str, regression: bool, remember: Remember
) -> float:
    """Accuracy or R² on `test`. `remember` gives a step's stored result, or else runs the step."""

    def score(part: str, fitted: pd.DataFrame, scored: pd.DataFrame, point: Any) -> float:
        return remember(
            f"{part} {point}", lambda: _fit_and_score(fitted, scored, target, regression, *point)
        )

    if len(train) >= LARGE_ROWS:
        return max(score("test", train, test, point) for point in GRID)
    splitter = (KFold if regression else StratifiedKFold)(5, shuffle=True, random_state=0)
    folds = [(train.iloc[a], train.iloc[b]) for a, b in splitter.split(train, train[target])]
    best = max(GRID, key=lambda p: sum(score(str(k), *fold, p) for k, fold in enumerate(folds)))
    return score("test", train, test, best)


def preprocessing_for(table: pd.DataFrame) -> ColumnTransformer:
    """Columns of one type share a step, since each step adds to the time of every call."""
    numbers, categories, texts = [], [], []
    for name, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            if not (pd.api.types.is_integer_dtype(column) and column.is_unique):
                numbers.append(name)
        elif column.str.split().str.len().mean() >= 3 and column.nunique() > len(column) / 2:
            texts.append(name)
        else:
            categories.append(name)
    encode = OneHotEncoder(handle_unknown="ignore")
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), encode), categories),
        *((TfidfVectorizer(), name) for name in texts),
        sparse_threshold=0.05,
    )


def _fit_and_score(
    train: pd.DataFrame, test: pd.DataFrame, target: str, regression: bool, c: float, width: float
) -> float:
    preprocessing = preprocessing_for(train.drop(columns=target))
    X, X_test = preprocessing.fit_transform(train), preprocessing.transform(test)
    y, y_test = train[target].to_numpy(), test[target].to_numpy()
    if regression:
        y, y_test = (y - y.mean()) / y.std(), (y_test - y.mean()) / y.std()
    else:
        y, y_test = np.split(np.unique(np.r_[y, y_test], return_inverse=True)[1], [len(y)])
    variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
    machines, large = svm, len(train) >= LARGE_ROWS
    if large:
        machines = import_module("sklearnex.svm")  # Here, so that small tables run without it.
        X, X_test, y = (array.astype(np.float32) for array in (X, X_test, y))
    machine = (machines.SVR if regression else machines.SVC)(
        C=c, gamma=float(width / (X.shape[1] * variance)), cache_size=2000
    )
    with accelerated() if large else nullcontext():
        machine.fit(X, y)
    return float(machine.score(X_test, y_test))
