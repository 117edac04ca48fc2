"""CatBoost, LightGBM and XGBoost, with their defaults and their own handling of categories."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import pandas as pd

# Makes an estimator from whether it is for regression, the columns of categories, and the threads.
Peer = Callable[[bool, list[str], int], Any]


def catboost(regression: bool, categories: list[str], threads: int) -> Any:
    module = import_module("catboost")  # Here, so that only the chosen peers need be installed.
    return (module.CatBoostRegressor if regression else module.CatBoostClassifier)(
        cat_features=categories, thread_count=threads, verbose=False, allow_writing_files=False
    )


def lightgbm(regression: bool, categories: list[str], threads: int) -> Any:
    module = import_module("lightgbm")
    machine = module.LGBMRegressor if regression else module.LGBMClassifier
    return machine(n_jobs=threads, verbose=-1)


def xgboost(regression: bool, categories: list[str], threads: int) -> Any:
    module = import_module("xgboost")
    machine = module.XGBRegressor if regression else module.XGBClassifier
    return machine(n_jobs=threads, enable_categorical=True)


PEERS: dict[str, Peer] = {"CatBoost": catboost, "LightGBM": lightgbm, "XGBoost": xgboost}


def category_levels(train: pd.DataFrame) -> dict[str, list[str]]:
    """The training values of each column that does not hold numbers. "" stands for missing."""
    return {
        name: sorted({"", *_as_text(column)})
        for name, column in train.items()
        if not pd.api.types.is_numeric_dtype(column)
    }


def peer_frame(frame: pd.DataFrame, levels: dict[str, list[str]]) -> pd.DataFrame:
    """The frame in a form that all three peers take.

    CatBoost refuses a missing category and XGBoost an unseen one, so both become "". LightGBM and
    XGBoost refuse some characters in names, so the columns are named by their places.
    """
    columns = {}
    for place, (name, column) in enumerate(frame.items()):
        if name in levels:
            text = _as_text(column)
            column = pd.Categorical(text.where(text.isin(levels[name]), ""), levels[name])
        columns[f"column{place}"] = column
    return pd.DataFrame(columns)


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype("string").fillna("").astype(object)
