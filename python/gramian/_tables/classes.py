"""Spells the caller's class labels for the engine, and gives the engine's labels a type."""

import re
import unicodedata
from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets

from gramian._engine.types import Array
from gramian._tables.columns import Series, is_missing, spell

# Labels such as 01, +1 and 1.10 stay strings, since a number would lose their spelling.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.0|\.[0-9]*[1-9])?(e[-+][0-9]+)?")


class Labels:
    """The classes of y in their sorted order, and for each row its class or -1 if it has none."""

    def __init__(self, y: Series) -> None:
        items = y.to_list()
        present = np.array([not is_missing(item) for item in items])
        labels = np.asarray(y.to_numpy())[present]
        if labels.dtype == object or not present.all():
            # A missing value makes floats of integers and objects of booleans, but not in a list.
            labels = _with_own_type([item for item in items if not is_missing(item)])
        if labels.dtype.kind in "fc":
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        self.classes, places = np.unique(labels, return_inverse=True)
        self.places: NDArray[np.intp] = np.full(len(items), -1)
        self.places[present] = places
        self.spellings = _distinct_spellings(self.classes)

    @property
    def are_numbers(self) -> bool:
        return self.classes.dtype.kind in "biuf"

    def cells(self) -> list[str]:
        cells: list[str] = np.array([*self.spellings, ""], dtype=object)[self.places].tolist()
        return cells

    def place_of(self, pos_label: object) -> int:
        for place, own in enumerate(self.classes):
            if own == pos_label:
                return place
        raise ValueError(
            f"pos_label is {pos_label!r}, but y has the classes {self.classes.tolist()}."
        )


def typed_labels(labels: list[str]) -> Array:
    """The labels in the type that pandas would give them, unless two would then be equal."""
    typed = np.array(labels, dtype=object)
    if {label.lower() for label in labels} == {"false", "true"}:
        typed = np.array([label.lower() == "true" for label in labels])
    elif all(_INTEGER.fullmatch(label) for label in labels):
        typed = np.array([int(label) for label in labels], dtype=np.int64)
    elif all(_DECIMAL.fullmatch(label) for label in labels):
        typed = np.array([float(label) for label in labels])
    return typed if len(set(typed.tolist())) == len(labels) else np.array(labels, dtype=object)


def _with_own_type(items: Sequence[object]) -> Array:
    if all(isinstance(item, Real | np.bool_) for item in items):
        numbers = np.array(items)
        # NumPy makes floats of integers that no one integer type holds.
        if numbers.dtype.kind != "f" or not all(isinstance(item, Integral) for item in items):
            return numbers
    labels = np.fromiter(items, dtype=object, count=len(items))
    try:
        sorted(set(items))  # type: ignore[type-var]
    except TypeError:
        kinds = ", ".join(sorted({type(item).__name__ for item in items}))
        raise ValueError(f"Unknown label type: the labels of y ({kinds}) have no order.") from None
    return labels


def _distinct_spellings(classes: Array) -> list[str]:
    """The labels as a file would spell them, unless a class would then be lost."""
    spellings = [unicodedata.normalize("NFC", spell(label)) for label in classes]
    if all(spellings) and len(set(spellings)) == len(spellings):
        return spellings
    return [ascii(label) for label in classes.tolist()]
