"""Tells the engine what it needs to draw an estimator of one or two features."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier, is_outlier_detector
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.validation import check_is_fitted

from gramian import _core
from gramian._engine import inputs
from gramian._engine.types import Array, Column, Data, Doubles, Matrix


def corners_of(rows: Matrix) -> Doubles:
    """Two rows: the least and the greatest value of each feature."""
    columns = _dense(rows).T
    return np.array([[own.min() for own in columns], [own.max() for own in columns]])


def draw_estimator(estimator: Any, X: Data | None, y: Column) -> str:
    """The SVG. Without X, the rows are those that the model has kept."""
    _check_drawable(estimator, X)
    machine = getattr(estimator, "best_estimator_", estimator)
    drawn = _describe(estimator, machine)
    if X is not None:
        rows = _dense(check_array(X, accept_sparse=True, input_name="X"))
        _check_width(rows.shape[1])
    elif y is not None:
        raise ValueError("y was given without X.")
    else:
        rows, y = _kept_rows(machine, drawn)
    names = getattr(X, "columns", getattr(estimator, "feature_names_in_", None))
    if names is None:
        names = [f"feature {place}" for place in range(rows.shape[1])]

    def ask(method: Callable[[Any], Any], points: Doubles) -> Array:
        # An estimator that was fitted on a frame may need one, and checks its columns.
        frame: Any = type(X)
        given = frame(dict(zip(names, points.T, strict=True))) if hasattr(X, "columns") else points
        return np.asarray(method(given))

    def predict(points: Doubles) -> Doubles:
        return _places(estimator, ask(estimator.predict, points))

    def decide(points: Doubles) -> Doubles:
        if drawn.decides_by_pairs:
            values = ask(machine._decision_values, points)
        elif hasattr(estimator, "decision_function"):
            values = ask(estimator.decision_function, points)
        else:
            values = ask(estimator.predict_proba, points)
            values = values[:, 1] - values[:, 0] if values.shape[1] == 2 else values
        # scikit-learn's score is negative for an anomaly, which is the engine's second class.
        sign = -1 if is_outlier_detector(estimator) else 1
        return inputs.doubles(sign * values.reshape(len(points), -1))

    targets = inputs.NO_VALUES if y is None else _places(estimator, column_or_1d(y))
    if isinstance(name := getattr(y, "name", None), str) and name:
        drawn.target = _utf8(name)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        return drawn.draw(predict, decide, list(map(_utf8, names)), _core.Rows.view(rows), targets)


def _check_drawable(estimator: Any, X: Data | None) -> None:
    name = type(estimator).__name__
    if not hasattr(estimator, "predict"):
        raise TypeError(f"A {name} predicts nothing, so it has no boundary or curve to draw.")
    check_is_fitted(estimator)
    if estimator.__sklearn_tags__().input_tags.pairwise:
        raise ValueError("A model with a precomputed kernel has no features to draw it over.")
    if hasattr(estimator, "n_features_in_"):
        _check_width(estimator.n_features_in_)
    elif X is None:
        raise ValueError(f"This {name} does not know how many features it has, so X is needed.")


def _check_width(features: int) -> None:
    if features > 2:
        raise ValueError(f"A picture needs one or two features, but there are {features}.")


def _describe(estimator: Any, machine: Any) -> _core.DrawnModel:
    if is_classifier(estimator):
        drawn = _core.DrawnModel("classification")
        drawn.target, drawn.classes = "class", [_utf8(label) for label in estimator.classes_]
    elif is_outlier_detector(estimator):
        drawn = _core.DrawnModel("anomaly")
        drawn.target, drawn.classes = "class", ["normal", "anomaly"]
    else:
        drawn = _core.DrawnModel("regression")
        drawn.target = "y"
    drawn.description = _utf8(" ".join(repr(machine).split()))
    if not hasattr(machine, "support_vectors_") or hasattr(machine, "compression_"):
        drawn.has_margins = len(drawn.classes) == 2 and "hinge" in str(getattr(machine, "loss", ""))
        return drawn
    if is_classifier(estimator):
        drawn.decides_by_pairs = hasattr(machine, "_decision_values")
        drawn.has_margins = drawn.decides_by_pairs or len(drawn.classes) == 2
    else:
        drawn.epsilon, drawn.tolerance = float(getattr(machine, "epsilon", 0)), float(machine.tol)
    # The centres of an approximate model are not its support vectors, so they are not marked.
    if _is_approximate(machine) or not (vectors := _dense(machine.support_vectors_)).size:
        return drawn
    if is_classifier(estimator):
        sides = np.repeat(np.arange(len(drawn.classes)), machine.n_support_)
    else:
        sides = np.sign(_dense(machine.dual_coef_)[0])
    drawn.set_support(_core.Rows.view(vectors), inputs.doubles(sides))
    return drawn


def _is_approximate(machine: Any) -> bool:
    return getattr(machine, "approximation_", None) is not None


def _kept_rows(machine: Any, drawn: _core.DrawnModel) -> tuple[Doubles, Array | None]:
    """What the model has kept of its training rows, with their classes where it knows them."""
    if hasattr(machine, "_corners"):
        drawn.shows_rows = False
        return machine._corners, None
    has_vectors = hasattr(machine, "support_vectors_")
    is_svm = has_vectors and not hasattr(machine, "compression_")
    kept = machine.support_vectors_ if has_vectors else getattr(machine, "_centres", list)()
    if 0 in np.shape(kept):
        raise ValueError(f"This {type(machine).__name__} has kept no rows to draw, so X is needed.")
    drawn.description = f"only those that the model has kept · {drawn.description}"
    knows_classes = is_svm and is_classifier(machine) and not _is_approximate(machine)
    return _dense(kept), np.repeat(machine.classes_, machine.n_support_) if knows_classes else None


def _places(estimator: Any, labels: Array) -> Doubles:
    """Labels in the engine's terms: a place among the classes, or -1 if there is none."""
    if labels.size != len(labels):
        raise ValueError(f"A picture needs one target, but there are {labels.shape[1]}.")
    if is_classifier(estimator):
        places = {label: place for place, label in enumerate(estimator.classes_.tolist())}
        return np.array([places.get(label, -1) for label in labels.tolist()], dtype=np.float64)
    return inputs.doubles(labels == -1 if is_outlier_detector(estimator) else labels.ravel())


def _dense(rows: Any) -> Doubles:
    return inputs.doubles(rows.toarray() if sparse.issparse(rows) else rows)


def _utf8(item: object) -> str:
    """A lone surrogate could not be passed on."""
    return str(item).encode(errors="replace").decode()
