"""Exact and approximate feature maps, against kernels in closed form."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

import gramian
from gramian import Nystroem, RandomFourierFeatures, SpectrumRepair
from gramian.kernels import columns, linear, parse, poly, rbf

X = np.random.default_rng(0).uniform(-1, 1, size=(200, 3))
DOT = X @ X.T


def error(features, gram):
    return np.sqrt(np.mean((features @ features.T - gram) ** 2))


def test_the_textbook_quadratic_map():
    features = poly(degree=2).feature_map([[1, 2], [3, 4]])
    root = np.sqrt(2)
    assert features.names == ["1", "x0", "x1", "x0^2", "x1^2", "x0 x1"]
    assert_allclose(features[0], [1, root, 2 * root, 1, 4, 2 * root])
    assert features[0] @ features[1] == pytest.approx(144)
    assert type(features @ features.T) is np.ndarray
    assert pickle.loads(pickle.dumps(features)).names == features.names


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("kernel", "gram"),
    [
        (linear(), DOT),
        (poly(4, 0.5, 2), (0.5 * DOT + 2) ** 4),
        (poly(2, 1, 0), DOT**2),
        ((3 * linear() + 2) ** 2 * poly(2) + linear(), (3 * DOT + 2) ** 2 * (DOT + 1) ** 2 + DOT),
        (columns(columns(linear(), [1]), [2, 0]) * linear(), np.outer(X[:, 0], X[:, 0]) * DOT),
    ],
)
def test_exact_maps(kernel, gram, form):
    features = kernel.feature_map(form(X))
    assert_allclose(features @ features.T, gram, atol=1e-10)
    assert len(set(features.names)) == features.shape[1]


def test_a_frame_names_the_features():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    assert columns(poly(2, 1, 0), ["c", "a"]).feature_map(frame).names == ["a^2", "c^2", "a c"]


def test_the_series_of_rbf_converges():
    kernel = rbf(0.5) + columns(rbf(0.2), [1])
    gram = rbf_kernel(X, gamma=0.5) + rbf_kernel(X[:, [1]], gamma=0.2)
    errors = [error(kernel.feature_map(X, order=order), gram) for order in (0, 2, 4, 8, 16)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1e-9


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("rbf", "order"),
        ("linear + sigmoid", "sigmoid"),
        ("poly(coef0=-1)", "negative coef0"),
        ("poly(degree=1000000)", "limit of degree"),
        ("poly(degree=2)", "limit of 100000 features"),
    ],
)
def test_maps_that_are_refused(kernel, message):
    with pytest.raises(ValueError, match=message):
        parse(kernel).feature_map(np.ones((1, 500)))


@pytest.mark.parametrize(
    ("kernel", "gram"),
    [
        ("rbf(gamma=2)", rbf_kernel(X, gamma=2)),
        ("laplacian(gamma=0.5)", laplacian_kernel(X, gamma=0.5)),
        *[(f"matern(length_scale=2, nu={nu})", Matern(2, nu=nu)(X)) for nu in (0.5, 1.5, 2.5)],
        (
            0.5 * rbf(1) ** 2 * parse("laplacian(gamma=1)") + 0.3 * columns(rbf(3), [2]) + 0.2,
            0.5 * rbf_kernel(X, gamma=2) * laplacian_kernel(X, gamma=1)
            + 0.3 * rbf_kernel(X[:, [2]], gamma=3)
            + 0.2,
        ),
    ],
)
@pytest.mark.parametrize(
    ("cls", "sizes", "last_error"),
    [(Nystroem, (5, 40, 200), 1e-7), (RandomFourierFeatures, (10, 400, 16000), 0.015)],
)
def test_the_error_falls_with_the_size(cls, sizes, last_error, kernel, gram):
    maps = [cls(kernel, n_components=size, random_state=0) for size in sizes]
    errors = [error(each.fit_transform(X), gram) for each in maps]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < last_error


def test_nystroem_maps_new_rows_of_any_kind():
    exact = Nystroem("linear", n_components=10, random_state=0).fit(X[:100])
    assert error(exact.transform(X), DOT) < 1e-10
    given = Nystroem("precomputed", n_components=10, random_state=0).fit(DOT[:100, :100])
    assert error(given.transform(DOT[:, :100]), DOT) < 1e-10
    features = Nystroem("spectrum(k=2)").fit(["abab", "ab"]).transform(["ba", "aba"])
    assert_allclose(features @ features.T, [[1, 1], [1, 2]])


def test_a_callable_kernel_pickles():
    fitted = Nystroem(laplacian_kernel, n_components=9).fit(X)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(X), fitted.transform(X))


def test_transformers_that_are_refused():
    with pytest.raises(ValueError, match="no Fourier features for poly"):
        RandomFourierFeatures("rbf + poly").fit(X)
    with pytest.raises(ValueError, match="learnt from targets"):
        Nystroem("?*rbf + ?*poly").fit(X)
    with pytest.raises(ValueError, match="n_components"):
        Nystroem(n_components=0).fit(X)
    with pytest.raises(ValueError, match="memory budget"):
        SpectrumRepair("sigmoid", cache_size=10).fit(np.ones((3000, 1)))


@pytest.mark.parametrize("cls", [Nystroem, RandomFourierFeatures, SpectrumRepair])
def test_a_saved_transformer_gives_the_same_bits(cls, tmp_path):
    fitted = cls(rbf(2) + parse("matern")).fit(X)
    gramian.save(fitted, tmp_path / "map")
    assert_array_equal(gramian.load(tmp_path / "map").transform(X), fitted.transform(X))


@parametrize_with_checks(
    [Nystroem(), RandomFourierFeatures(), SpectrumRepair(), SpectrumRepair("sigmoid")]
)
def test_check(estimator, check):
    check(estimator)
