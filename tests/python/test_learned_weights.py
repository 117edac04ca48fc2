"""Weights written as ?, on data whose useful columns are known."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel

from gramian import SVC, SVR, OneClassSVM
from gramian.kernels import columns, learned, linear, normalize, rbf

X = np.random.default_rng(0).normal(size=(300, 12))
RING = np.hypot(X[:, 0], X[:, 1]) > 1.2
SIGNAL = learned(columns(rbf(0.5), [0, 1]))
EACH_COLUMN = learned(columns(linear(), [0])) + learned(columns(linear(), [1]))


@pytest.mark.parametrize("noise", [rbf(0.001), rbf(0.1), rbf(1), rbf(100), 1e-6 * linear()])
def test_noise_gets_no_weight(noise):
    model = SVC(kernel=SIGNAL + learned(columns(noise, range(2, 12)))).fit(X, RING)
    assert model.kernel_weights_[1] < 0.05
    assert model.kernel_weights_[:2].sum() == pytest.approx(1)


def test_the_weights_are_near_those_of_plain_least_squares():
    y = np.sin(2 * X[:, 0]) + 0.8 * np.sin(2 * X[:, 1]) + 100
    kernel = learned(columns(rbf(1), [0])) + learned(columns(3 * rbf(1), [1]))
    centring = np.eye(len(X)) - 1 / len(X)
    grams = [rbf_kernel(X[:, [0]], gamma=1), 3 * rbf_kernel(X[:, [1]], gamma=1)]
    design = np.transpose([(centring @ gram @ centring).ravel() for gram in grams])
    expected = np.linalg.lstsq(design, np.outer(y - y.mean(), y - y.mean()).ravel())[0]
    weights = SVR(kernel=kernel).fit(X, y).kernel_weights_[:2]
    assert_allclose(weights, expected / expected.sum(), atol=0.01)


def test_classes_have_no_order():
    y = np.digitize(X[:, 0] + X[:, 1], [-1, 1])
    first, second = (SVC(kernel=EACH_COLUMN).fit(X, z) for z in (y, np.array([5, 90, 7])[y]))
    assert_allclose(first.kernel_weights_, second.kernel_weights_)
    assert first.kernel_weights_.min() > 0.2


def test_a_row_weight_counts_as_copies():
    y = X[:, 0] + 0.7 * X[:, 1] > 0
    copies = np.random.default_rng(1).integers(0, 4, len(X))
    weighted = SVC(kernel=EACH_COLUMN).fit(X, y, sample_weight=copies)
    repeated = SVC(kernel=EACH_COLUMN).fit(X.repeat(copies, axis=0), y.repeat(copies))
    assert_allclose(weighted.kernel_weights_, repeated.kernel_weights_)
    assert not np.allclose(
        weighted.kernel_weights_, SVC(kernel=EACH_COLUMN).fit(X, y).kernel_weights_
    )


def test_weights_inside_other_operations():
    kernel = columns(normalize(EACH_COLUMN + 1), [7, 4])
    assert SVC(kernel=kernel).fit(X, X[:, 4] > 0).kernel_weights_.tolist() == [0, 1]


def test_the_model_is_that_of_its_fitted_kernel():
    model = pickle.loads(pickle.dumps(SVC(kernel="?*rbf + ?*poly(degree=2)").fit(X, RING)))
    assert "?" not in str(model.kernel_)
    again = SVC(kernel=model.kernel_).fit(X, RING)
    assert_array_equal(model.decision_function(X), again.decision_function(X))


def test_with_nothing_to_learn_from():
    with pytest.raises(ValueError, match="learnt from targets"):
        OneClassSVM(kernel=EACH_COLUMN).fit(X)
    with pytest.warns(UserWarning, match="equal weights"):
        model = SVR(kernel=EACH_COLUMN).fit(X, np.ones(len(X)))
    assert model.kernel_weights_.tolist() == [0.5, 0.5]
