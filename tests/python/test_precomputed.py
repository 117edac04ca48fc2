"""A precomputed matrix is checked in one pass over square pieces, which must miss no entry."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from gramian import SVC
from kkt import dual_variables, spread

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


@pytest.mark.parametrize(("asymmetry", "C"), [(1e-7, 1), (9e-5, 1), (9e-5, 100)])
def test_a_large_rough_matrix_is_solved_as_prediction_reads_it(asymmetry, C):
    random = np.random.default_rng(1)
    rows = random.normal(size=(700, 8))  # Enough for the solver to start in float.
    signs = np.sign(rows[:, 0] + random.normal(size=700))
    matrix = rbf_kernel(rows) + np.triu(random.uniform(0, asymmetry, (700, 700)), 1)
    model = SVC(kernel="precomputed", C=C, tol=1e-5).fit(matrix, signs)
    beta = dual_variables(model, 700)
    can_rise, can_fall = beta < np.maximum(signs, 0) * C, beta > np.minimum(signs, 0) * C
    assert spread(signs - matrix @ beta, can_rise, can_fall) <= model.kkt_gap_ <= model.tol


@in_both_precisions
def test_one_asymmetric_entry_is_found_anywhere(dtype):
    for row, column, matrix in spoiled_matrices(dtype, -0.001):
        if row == column:
            continue
        place = f"row {max(row, column)} .*column {min(row, column)}"
        with pytest.raises(ValueError, match=f"not symmetric.*{place}"):
            SVC(kernel="precomputed").fit(matrix, Y)
