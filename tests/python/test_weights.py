"""A weight of k is k copies of the row, and 0 is its absence."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gramian import SVR, NuSVR, OneClassSVM
from random_problems import ESTIMATORS, KERNELS

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*Mercer's condition")


@pytest.mark.parametrize("choices", [(1, 2, 5), (0, 1), (0, 1, 3)], ids=str)
@pytest.mark.parametrize("kernel", [*KERNELS, "precomputed"])
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_weights_equal_copies(estimator, kernel, choices):
    random = np.random.default_rng(0)
    classes = np.arange(90) % 3
    X = random.normal(size=(90, 4)) + 2.5 * np.eye(4)[classes]
    y = np.sin(X[:, 0]) + X[:, 1] / 2 if estimator in (SVR, NuSVR) else classes
    weights = random.choice(choices, size=90)
    copies = random.permutation(np.repeat(np.arange(90), weights))
    copied_X, test_X = X[copies], X
    if kernel == "precomputed":
        X = np.exp(-0.2 * np.abs(X[:, None] - X).sum(axis=2))
        copied_X, test_X = X[np.ix_(copies, copies)], X[:, copies]

    def fit(*data):
        gamma = 0.02 if kernel == "sigmoid" else 0.2
        return estimator(kernel=kernel, gamma=gamma, degree=2, coef0=0.1, tol=1e-7).fit(*data)

    def outputs(model, rows):
        if estimator in (SVR, NuSVR):
            return model.predict(rows)
        if estimator is not OneClassSVM:
            model.set_params(decision_function_shape="ovo")
        return model.decision_function(rows)

    weighted = fit(X, y, weights)
    assert_allclose(outputs(weighted, X), outputs(fit(copied_X, y[copies]), test_X), atol=1e-4)
    assert (weights[weighted.support_] > 0).all()
    if kernel != "precomputed":
        assert_array_equal(X[weighted.support_], weighted.support_vectors_)
