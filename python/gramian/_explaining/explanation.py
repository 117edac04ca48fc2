"""The result of ``gramian.explain``."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from gramian import _core
from gramian._engine.types import Array, Doubles
from gramian._tables.columns import is_missing

# For one row: from a column of text, to each of its words, to a number or one for each output.
RowWords: TypeAlias = dict[str, dict[str, float | Doubles]]

ABSENT_WORDS = "(absent words)"
_FEATURES_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Shapley values, in the shapes that shap gives them.

    For each row, ``base_values + values.sum(axis=1)`` is the model's output. Indexing picks rows:
    ``explanation[0]`` is one row, without the first axis, and ``explanation[:10]`` is ten.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_outputs)
        How far each feature moves the output.
    base_values : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        The mean output over the background. For a ``TableClassifier`` it also holds what the step
        from scores to probabilities adds, and so may differ between rows.
    data : ndarray of shape (n_samples, n_features)
        The rows that were explained.
    feature_names : list of str
        The names of the columns, or x0, x1, ... if they have none.
    output_names : list of str or None
        The classes, pairs of classes, targets or components. None for a single output.
    standard_errors : ndarray
        Shaped as ``values``, and all 0 if those are exact.
    exact : bool
        False if the values were sampled.
    words : list of dict, or None
        For a table model with texts or sequences: ``words[row][column][word]`` is that word's share
        in the column's value. The largest come first. The last key, "(absent words)", stands for
        all the words that the row lacks.
    word_standard_errors : list of dict, or None
        Shaped as ``words``, if those were sampled.
    """

    values: Doubles
    base_values: Doubles
    data: Array
    feature_names: list[str]
    output_names: list[str] | None
    standard_errors: Doubles
    exact: bool
    words: list[RowWords] | RowWords | None = None
    word_standard_errors: list[RowWords] | RowWords | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of ``values``."""
        return self.values.shape

    def to_shap(self) -> Any:
        """Give the same values as a ``shap.Explanation``, for shap's plots. It imports shap."""
        shap = importlib.import_module("shap")
        data = self.data
        if data.dtype == object:
            data = np.apply_along_axis(_sortable, 0, np.atleast_2d(data)).reshape(data.shape)
        return shap.Explanation(
            self.values,
            base_values=self.base_values,
            data=data,
            feature_names=self.feature_names,
            output_names=self.output_names,
            error_std=None if self.exact else self.standard_errors,
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: int | slice | Sequence[int] | Array) -> "Explanation":
        if isinstance(rows, tuple | str) or self.data.ndim == 1:
            raise TypeError(
                "An Explanation is indexed only by rows. For features and outputs, index its "
                "values, or the result of its to_shap()."
            )
        places = np.arange(len(self))[rows]

        def pick(words: Any) -> Any:
            if words is None:
                return None
            return words[places] if places.ndim == 0 else [words[place] for place in places]

        return replace(
            self,
            values=self.values[rows],
            base_values=self.base_values[rows],
            data=self.data[rows],
            standard_errors=self.standard_errors[rows],
            words=pick(self.words),
            word_standard_errors=pick(self.word_standard_errors),
        )

    def __repr__(self) -> str:
        is_one_row = self.data.ndim == 1
        rows = 1 if is_one_row else len(self)
        counts = [_count(rows, "row"), _count(len(self.feature_names), "feature")]
        if self.output_names is not None:
            counts.append(_count(len(self.output_names), "output"))
        how = "exact" if self.exact else "sampled"
        if not self.exact:
            how += f", standard errors up to {self.standard_errors.max(initial=0):.2g}"
        heading = f"Explanation of {', '.join(counts)} ({how})"
        if self.values.size == 0:
            return heading
        if is_one_row and self.output_names is None:
            total = self.base_values + self.values.sum()
            title, shown = f"From {self.base_values:.4g} to {total:.4g}, by:", self.values
        else:
            sizes = np.abs(self.values).reshape(rows, len(self.feature_names), -1)
            title, shown = "Mean absolute values:", sizes.mean(axis=(0, 2))
        leading = np.argsort(-np.abs(shown), kind="stable")[:_FEATURES_SHOWN]
        width = max(len(self.feature_names[k]) for k in leading)
        lines = [f"  {self.feature_names[k]:<{width}}  {shown[k]: .4g}" for k in leading]
        if len(shown) > len(leading):
            lines.append(f"  and {len(shown) - len(leading)} more")
        return "\n".join([heading, title, *lines])


@dataclass(frozen=True)
class Outputs:
    """How an estimator's outputs follow from the engine's functions."""

    names: list[str] | None = None  # None for one output, which has no axis.
    sign: float = 1.0
    order: Sequence[int] | None = None  # The engine's place of each output.

    def arrange(self, by_function: Doubles) -> Doubles:
        """Takes an array whose last axis is the engine's functions."""
        if self.names is None:
            by_function = by_function[..., 0]
        elif self.order is not None:
            by_function = by_function[..., self.order]
        return np.ascontiguousarray(by_function) if self.sign > 0 else 0.0 - by_function


def from_engine(
    found: _core.Explanation, outputs: Outputs, data: Array, feature_names: list[str]
) -> Explanation:
    """The engine's result in shap's shapes, without its words."""
    values = outputs.arrange(np.moveaxis(found.values(), 0, -1))
    errors = np.zeros(values.shape)
    if not found.is_exact:
        errors = np.abs(outputs.arrange(np.moveaxis(found.standard_errors(), 0, -1)))
    base = np.tile(found.base_values(), (len(values), 1))
    if (adjustments := found.adjustments()).size:
        base += adjustments
    return Explanation(
        values, outputs.arrange(base), data, feature_names, outputs.names, errors, found.is_exact
    )


def _sortable(cells: Array) -> Array:
    """shap's plots sort and colour a column, so it must be all numbers or all text."""
    if all(isinstance(cell, Real | None) for cell in cells):
        return cells.astype(np.float64).astype(object)
    return np.array(["(missing)" if is_missing(cell) else str(cell) for cell in cells], object)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
