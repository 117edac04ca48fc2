"""The result of ``gramian.explain``."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from gramian import _core
from gramian._engine.inputs import is_sparse
from gramian._engine.types import Array, Doubles, Matrix
from gramian._explaining.outputs import Outputs
from gramian._tables.columns import is_missing

# For one row: from a column of text, to each of its words, to a number or one for each output.
RowWords: TypeAlias = dict[str, dict[str, float | Doubles]]

ABSENT_WORDS = "(absent words)"
_FEATURES_SHOWN = 10
_WORDS_SHOWN = 5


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
    data : ndarray or sparse matrix of shape (n_samples, n_features)
        The rows that were explained. Sparse rows stay sparse, but a single row is dense.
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
    data: Matrix
    feature_names: list[str]
    output_names: list[str] | None
    standard_errors: Doubles
    exact: bool
    _outputs: Outputs
    words: list[RowWords] | RowWords | None = None
    word_standard_errors: list[RowWords] | RowWords | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of ``values``."""
        return self.values.shape

    def to_shap(self) -> Any:
        """Give the same values as a ``shap.Explanation``, for shap's plots. It imports shap.

        Its ``data`` is dense and all numbers. A column of other cells is numbered in sorted order,
        and ``display_data`` has the cells themselves.
        """
        shap = importlib.import_module("shap")
        data = dense(self.data)
        shown = None
        if data.dtype == object:
            shown = np.apply_along_axis(_sortable, 0, np.atleast_2d(data))
            data = np.apply_along_axis(_as_numbers, 0, shown).reshape(data.shape)
            shown = shown.reshape(data.shape)
        return shap.Explanation(
            self.values,
            base_values=self.base_values,
            data=data,
            display_data=shown,
            feature_names=self.feature_names,
            output_names=self.output_names,
            error_std=None if self.exact else self.standard_errors,
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: int | slice | Sequence[int] | Array) -> "Explanation":
        if isinstance(rows, tuple | str) or self._is_one_row:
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
            data=self.data[rows] if places.ndim else dense(self.data[[int(places)]])[0],
            standard_errors=self.standard_errors[rows],
            words=pick(self.words),
            word_standard_errors=pick(self.word_standard_errors),
        )

    def __repr__(self) -> str:
        rows = 1 if self._is_one_row else len(self)
        counts = [_count(rows, "row"), _count(len(self.feature_names), "feature")]
        if self.output_names is not None:
            counts.append(_count(len(self.output_names), "output"))
        how = "exact" if self.exact else "sampled"
        if not self.exact:
            how += f", standard errors up to {self.standard_errors.max(initial=0):.2g}"
        heading = f"Explanation of {', '.join(counts)} ({how})"
        if self.values.size == 0:
            return heading
        lines = self._row_lines() if self._is_one_row else self._summary_lines()
        return "\n".join([heading, self._outputs.meaning, *lines])

    @property
    def _is_one_row(self) -> bool:
        return self.values.ndim == (1 if self.output_names is None else 2)

    def _summary_lines(self) -> list[str]:
        sizes = np.abs(self.values).reshape(len(self), len(self.feature_names), -1)
        return ["Mean absolute values:", *self._feature_lines(sizes.mean(axis=(0, 2)), "")]

    def _row_lines(self) -> list[str]:
        values = self.values.reshape(len(self.feature_names), -1)
        bases = np.atleast_1d(self.base_values)
        totals = bases + values.sum(axis=0)
        output, lines = 0, []
        if len(totals) > 1:
            output, reason = self._outputs.lead(totals)
            lines.append(reason)
        lines.append(f"From a base of {bases[output]:.6g} to a total of {totals[output]:.6g}, by:")
        lines += self._feature_lines(values[:, output], "+")
        for column, words in self.words.items() if isinstance(self.words, dict) else ():
            shares = [(word, np.atleast_1d(share)[output]) for word, share in words.items()]
            shares.sort(key=lambda pair: -abs(pair[1]))
            leading = ", ".join(f"{word} {share:+.3g}" for word, share in shares[:_WORDS_SHOWN])
            lines.append(f"Top words of {column}: {leading}")
        return lines

    def _feature_lines(self, numbers: Doubles, sign: str) -> list[str]:
        leading = np.argsort(-np.abs(numbers), kind="stable")[:_FEATURES_SHOWN]
        width = max(len(self.feature_names[k]) for k in leading)
        lines = [f"  {self.feature_names[k]:<{width}}  {numbers[k]:{sign}.4g}" for k in leading]
        if len(numbers) > len(leading):
            rest = np.delete(numbers, leading).sum()
            lines.append(f"  and {len(numbers) - len(leading)} more, together {rest:{sign}.4g}")
        return lines


def from_engine(
    found: _core.Explanation, outputs: Outputs, data: Matrix, feature_names: list[str]
) -> Explanation:
    """The engine's result in shap's shapes, without its words. It takes the values out of it."""
    values = outputs.arrange(np.moveaxis(found.take_values(), 0, -1))
    errors = np.zeros(values.shape)
    if not found.is_exact:
        errors = np.abs(outputs.arrange(np.moveaxis(found.take_standard_errors(), 0, -1)))
    base = np.tile(found.base_values(), (len(values), 1))
    if (adjustments := found.adjustments()).size:
        base += adjustments
    base = outputs.arrange(base)
    return Explanation(
        values, base, data, feature_names, outputs.names, errors, found.is_exact, outputs
    )


def dense(matrix: Any) -> Array:
    """The same numbers as an array, which is not copied if it is one."""
    return np.asarray(matrix.toarray() if is_sparse(matrix) else matrix)


def _sortable(cells: Array) -> Array:
    """shap's plots sort and colour a column, so it must be all numbers or all text."""
    if all(is_missing(cell) or isinstance(cell, Real | np.bool_) for cell in cells):
        return np.array([np.nan if is_missing(cell) else float(cell) for cell in cells], object)
    return np.array(["(missing)" if is_missing(cell) else str(cell) for cell in cells], object)


def _as_numbers(cells: Array) -> Doubles:
    """Some of shap's plots take only numbers, so a text becomes its place in the sorted texts."""
    if len(cells) and isinstance(cells[0], str):
        cells = np.unique(cells, return_inverse=True)[1]
    return cells.astype(np.float64)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
