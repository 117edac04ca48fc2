"""KernelRidge and KernelPCA at the sizes where they choose among several methods."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import KernelCenterer

from gramian import KernelPCA, KernelRidge
from interrupts import stopped_by_ctrl_c

RANDOM = np.random.default_rng(0)
# More rows than ridge regression always factorises.
X = RANDOM.normal(size=(2100, 8))
TARGETS = np.sin(X @ RANDOM.normal(size=(8, 70)) / 3) + 0.1 * RANDOM.normal(size=(2100, 70))
WEIGHTS = RANDOM.integers(0, 4, size=2100).astype(float)
# Half of the matrix takes 19.5 MB in double.
ROOM_FOR_ALL, ROOM_FOR_DOUBLES, ROOM_FOR_FLOATS, NO_ROOM = 100, 21, 18, 6


def ridge_residual(model, gram, targets, weights):
    """The largest residual of the weighted system, as a share of its right side."""
    errors = targets - gram @ model.dual_coef_
    counted = weights > 0
    assert not model.dual_coef_[~counted].any()
    roots = np.sqrt(weights[counted, None])
    residuals = roots * errors[counted] - model.alpha * model.dual_coef_[counted] / roots
    return max(linalg.norm(residuals, axis=0) / linalg.norm(roots * targets[counted], axis=0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kernel", "alpha", "targets", "cache_size"),
    [
        pytest.param("rbf", 10, 1, ROOM_FOR_ALL, id="iterates on kept floats"),
        pytest.param("rbf", 10, 3, NO_ROOM, id="iterates on fresh floats"),
        pytest.param("rbf", 1e-3, 1, ROOM_FOR_ALL, id="factorises in float"),
        pytest.param("rbf", 1e-3, 2, ROOM_FOR_FLOATS, id="has room for only a float factor"),
        pytest.param("rbf", 1e-7, 1, ROOM_FOR_ALL, id="factorises in double"),
        pytest.param("rbf", 1e-7, 1, ROOM_FOR_DOUBLES, id="has room for only a double factor"),
        pytest.param("rbf", 1, 70, ROOM_FOR_ALL, id="many targets"),
        pytest.param("poly", 1e-4, 1, ROOM_FOR_ALL, id="low rank"),
        pytest.param("linear", 1e-3, 3, ROOM_FOR_ALL, id="sums of rows"),
    ],
)
def test_ridge_reaches_its_tolerance_alike_on_any_threads(kernel, alpha, targets, cache_size):
    y = TARGETS[:, :targets]
    one, three = (
        KernelRidge(alpha, kernel=kernel, cache_size=cache_size, n_jobs=n).fit(X, y, WEIGHTS)
        for n in (1, 3)
    )
    assert_array_equal(one.dual_coef_, three.dual_coef_)
    assert ridge_residual(one, pairwise_kernels(X, metric=kernel), y, WEIGHTS) <= one.tol


@pytest.mark.filterwarnings("error")
def test_ridge_takes_an_alpha_for_each_target():
    alpha = np.array([10, 1e-7, 1e-3, 30])
    model = KernelRidge(alpha, kernel="rbf").fit(X, TARGETS[:, :4])
    gram = pairwise_kernels(X, metric="rbf")
    assert ridge_residual(model, gram, TARGETS[:, :4], np.ones(len(X))) <= model.tol


@pytest.mark.filterwarnings("ignore:the kernel is not positive")
def test_ridge_iterates_where_there_is_no_factor():
    gram = pairwise_kernels(X, metric="sigmoid")
    model = KernelRidge(1, kernel="sigmoid").fit(X, TARGETS[:, :1])
    assert linalg.eigvalsh(gram[:400, :400])[0] < -model.alpha
    assert ridge_residual(model, gram, TARGETS[:, :1], np.ones(len(X))) <= model.tol


def test_ridge_falls_back_on_least_squares():
    with pytest.warns(UserWarning, match="least-squares"):
        model = KernelRidge(0).fit(X, TARGETS[:, 0])
    assert_allclose(model.predict(X[:9]), X[:9] @ linalg.lstsq(X, TARGETS[:, 0])[0], atol=1e-9)


def test_ridge_warns_where_double_cannot_reach_the_tolerance():
    with pytest.warns(ConvergenceWarning, match="short of the tolerance"):
        model = KernelRidge(1e-12, kernel="rbf").fit(X[:, :1], TARGETS[:, 0])
    assert np.isfinite(model.dual_coef_).all()


def assert_leading_pairs(model, gram, tolerance=1e-9):
    centred = KernelCenterer().fit_transform(gram)
    values, vectors = model.eigenvalues_, model.eigenvectors_
    expected = linalg.eigvalsh(centred)[::-1]
    assert_allclose(values, expected[: len(values)], rtol=0, atol=tolerance * expected[0])
    residuals = linalg.norm(centred @ vectors - vectors * values, axis=0)
    assert residuals.max() <= tolerance * abs(expected).max()
    assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-12)


GRID = np.stack(np.meshgrid(*[np.arange(3.0)] * 6), axis=-1).reshape(-1, 6)
PCA_CASES = {
    "falling": (X[:700], "rbf", None),
    "flat": (RANDOM.normal(size=(700, 150)), "rbf", None),
    "repeated": (GRID, "rbf", None),
    "nearly all equal": (X[:700], "rbf", 30),
    "low rank": (X[:700, :2], "poly", None),
    "mostly constant": (X[:700], "rbf", 1e-4),
    "indefinite": (X[:700], "sigmoid", 0.5),
}


@pytest.mark.filterwarnings("error", "ignore:the kernel is not positive")
@pytest.mark.parametrize("cache_size", [None, 1], ids=["kept", "fresh"])
@pytest.mark.parametrize("case", PCA_CASES)
def test_pca_reaches_its_tolerance(case, cache_size):
    rows, kernel, gamma = PCA_CASES[case]
    model = KernelPCA(12, kernel=kernel, gamma=gamma, cache_size=cache_size).fit(rows)
    assert_leading_pairs(model, pairwise_kernels(rows, metric=kernel, gamma=gamma))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cache_size", [ROOM_FOR_FLOATS + 4, NO_ROOM])
def test_pca_in_float_is_alike_on_any_threads(cache_size):
    one, three = (
        KernelPCA(3, kernel="rbf", cache_size=cache_size, n_jobs=n).fit(X) for n in (1, 3)
    )
    assert_array_equal(one.eigenvectors_, three.eigenvectors_)
    assert_allclose(
        one.transform(X[:9]), KernelPCA(3, kernel="rbf").fit_transform(X)[:9], atol=1e-7
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("components", [100, None])
@pytest.mark.parametrize("case", ["falling", "repeated"])
def test_pca_factorises_for_many_components(case, components):
    rows = PCA_CASES[case][0]
    model = KernelPCA(components, kernel="rbf").fit(rows)
    assert model.n_iter_ == 1
    assert_leading_pairs(model, pairwise_kernels(rows, metric="rbf"), 1e-13)


def test_pca_iterates_on_a_matrix_whose_squares_underflow():
    gram = pairwise_kernels(X[:400], metric="rbf")
    plain, tiny = (KernelPCA(3, kernel="precomputed").fit(gram * scale) for scale in (1, 1e-200))
    assert_allclose(tiny.eigenvalues_ * 1e200, plain.eigenvalues_)


def test_ctrl_c_stops_a_factorisation():
    rows = np.random.default_rng(1).normal(size=(6000, 3))
    with stopped_by_ctrl_c():
        KernelPCA(kernel="laplacian", cache_size=2000, n_jobs=1).fit(rows)
