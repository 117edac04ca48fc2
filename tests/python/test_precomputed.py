"""A precomputed matrix is checked in one pass over square pieces, which must miss no entry."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from gramian import SVC

SIDE = 131  # Two whole pieces, and an odd number of rows more.
EDGES = [0, 1, 63, 64, 127, 128, 129, 130]
X = np.random.default_rng(0).normal(size=(SIDE, 3))
Y = X[:, 0] > 0

in_both_precisions = pytest.mark.parametrize("dtype", [np.float64, np.float32])


def spoiled_matrices(dtype, value):
    for row in EDGES:
        for column in EDGES:
            matrix = rbf_kernel(X).astype(dtype)
            matrix[row, column] = value
            yield row, column, matrix


@in_both_precisions
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_is_found_anywhere(dtype, value):
    model = SVC(kernel="precomputed").fit(rbf_kernel(X), Y)
    for row, column, matrix in spoiled_matrices(dtype, value):
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            SVC(kernel="precomputed").fit(matrix, Y)
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            model.predict(matrix[row : row + 1])
        matrix[column, row] = value
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            SVC(kernel="precomputed").fit(matrix, Y)


@in_both_precisions
def test_one_asymmetric_entry_is_found_anywhere(dtype):
    for row, column, matrix in spoiled_matrices(dtype, -0.001):
        if row == column:
            continue
        place = f"row {max(row, column)} .*column {min(row, column)}"
        with pytest.raises(ValueError, match=f"not symmetric.*{place}"):
            SVC(kernel="precomputed").fit(matrix, Y)
