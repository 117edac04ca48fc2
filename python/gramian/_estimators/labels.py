"""Class labels: finding them, weighing them, coding them for the engine and scoring them."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from gramian import _core
from gramian._engine.inputs import without_negatives
from gramian._engine.types import Array, Doubles

ClassWeight: TypeAlias = dict[Any, float] | Literal["balanced"] | None


def fit_in_doubles(classes: Array) -> bool:
    """Whether the labels are numbers that doubles hold exactly."""
    return classes.dtype.kind in "biuf" and classes.astype(np.float64).tolist() == classes.tolist()


def engine_codes(classes: Array) -> Doubles:
    """The number that stands for each class in the engine's model.

    It is the label itself where possible, so that C++ and LIBSVM predict the same labels from a
    saved model. Otherwise it is the position of the class.
    """
    return (classes if fit_in_doubles(classes) else np.arange(len(classes))).astype(np.float64)


def classes_of_codes(codes: Doubles) -> Array:
    """The labels of a model that was not saved from Python: integers if all are whole."""
    whole = (codes == codes.round()).all() and np.abs(codes).max() < 2**63
    return codes.astype(np.int64 if whole else np.float64)


def find_classes(y: Array) -> tuple[Array, NDArray[np.intp]]:
    """The sorted classes, and the position of each label among them."""
    # scikit-learn's check is slow. It objects to integers and strings only if most of them are
    # distinct, so for those it runs only in that case.
    plainly_discrete = y.dtype.kind in "biuU"
    if not plainly_discrete:
        check_classification_targets(y)
    classes = np.unique(y)
    if plainly_discrete and 2 * len(classes) > len(y):
        check_classification_targets(y)
    # Asking np.unique for the positions would take five times their memory.
    return classes, np.searchsorted(classes, y)


def positions_among(y: Array, classes: Array) -> NDArray[np.intp]:
    """The position of each label among the sorted classes, which must include it."""
    if len(unknown := y[~np.isin(y, classes)]):
        raise ValueError(f"y has the labels {np.unique(unknown)}, which are not among {classes}.")
    return np.searchsorted(classes, y)


def require_same_classes(given: Array | None, earlier: Array) -> None:
    if given is not None and not np.array_equal(given, earlier):
        raise ValueError(f"classes is {given}, but was {earlier} in the earlier calls.")


def require_two_classes(present: NDArray[np.bool_]) -> None:
    """`present` says for each class whether it has any weight."""
    if (count := np.count_nonzero(present)) >= 2:
        return
    message = f"The number of classes has to be greater than one; got {count} class"
    if not present.all():
        message += " with a weight other than zero"
    if count == 1 and not present.all():
        message += ". Invalid input - all samples with positive weights belong to the same class."
    raise ValueError(message)


def balancing_factors(masses: Array) -> Doubles:
    """Factors that give each class the same mass. A class that has none gets the factor 1."""
    even = masses.sum() / np.count_nonzero(masses)
    factors: Doubles = even / np.where(masses > 0, masses, even)
    return factors


def weights_of_classes(class_weight: ClassWeight, classes: Array, y: Array) -> Doubles:
    if class_weight is None:
        return np.ones(len(classes))
    weights = compute_class_weight(class_weight, classes=classes, y=y)
    return without_negatives(weights, "class_weight")


def decision_scores(pairwise: Doubles, classes: int, shape: str) -> Doubles:
    """Turns the engine's value for each pair of classes into what ``decision_function`` gives."""
    if classes == 2:
        return -pairwise.ravel()  # scikit-learn's function is positive for the second class.
    return _core.one_against_rest(pairwise, classes) if shape == "ovr" else pairwise
