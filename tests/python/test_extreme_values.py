"""One extreme row, weight or setting must not spoil the rest of a problem."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from gramian import SVC, SVR, NuSVC, OneClassSVM, kernels


def separable(rows=60):
    X = np.random.default_rng(0).normal(size=(rows, 3))
    y = np.where(X[:, 0] > 0, 1, -1)
    X[:, 0] += 0.1 * y
    return X, y


@pytest.mark.parametrize(
    "model",
    [
        SVC(kernel="linear", C=np.inf, tol=1e-8),
        NuSVC(kernel="linear", nu=0.1, tol=1e-8),
        OneClassSVM(kernel="poly", degree=2, gamma=1, nu=0.01, tol=1e-8),
    ],
)
def test_a_huge_row_of_no_weight_is_absent(model):
    X, y = separable()
    expected = model.fit(X[1:], y[1:]).decision_function(X[1:])
    X[0] = 1e9
    model.fit(X, y, sample_weight=np.arange(len(y)) > 0)
    assert_allclose(model.decision_function(X[1:]), expected, atol=1e-5)


def test_a_fill_value_leaves_the_other_laplacian_values_alone():
    X, _ = separable()
    X[0, 1] = 1e20
    assert_allclose(kernels.laplacian(gamma=1)(X), np.exp(-cdist(X, X, "cityblock")), atol=1e-12)


def test_equal_rows_of_very_unequal_weights_keep_the_sum():
    model = SVC(kernel="linear").fit([[0], [0], [3]], [0, 0, 1], sample_weight=[1, 1e13, 1])
    assert_allclose(model.decision_function([[0], [3]]), [-1, 1], atol=1e-9)


def test_a_loose_tolerance_still_finds_the_margin():
    X, y = separable(300)
    assert NuSVC(nu=0.05, tol=0.9).fit(X, y).score(X, y) > 0.97


def test_tiny_targets_are_predicted_to_their_own_scale():
    X, _ = separable(2000)
    y = 1e-6 * np.random.default_rng(1).normal(size=len(X))
    model = SVR(gamma=0.5, epsilon=1e-8, C=1e-2).fit(X, y)
    gram = np.exp(-0.5 * cdist(X[:200], model.support_vectors_, "sqeuclidean"))
    assert_allclose(
        model.predict(X[:200]), gram @ model.dual_coef_[0] + model.intercept_, atol=1e-8
    )
