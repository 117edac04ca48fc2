"""A weight for each feature in rbf and laplacian.

The usual yardstick is the plain kernel on features that were scaled beforehand.
"""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel

import gramian
from gramian.kernels import columns, laplacian, linear, parse, rbf

WEIGHTS = np.array([0.5, 0, 2.25, 0.1])
each_leaf = pytest.mark.parametrize("leaf", [laplacian, rbf])


def scales(leaf, weights=WEIGHTS):
    return np.sqrt(weights) if leaf is rbf else weights


def closed_form(leaf, gamma, weights, X, Z):
    apart = np.abs(X[:, None] - Z[None])
    return np.exp(-gamma * (apart**2 if leaf is rbf else apart) @ weights)


def problem(count=80, seed=0):
    X = np.random.default_rng(seed).normal(size=(count, 4))
    return X, (np.sin(2 * X[:, 2]) + X[:, 0] > 0).astype(int)


@each_leaf
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("levels", [5, 60, 700])
def test_numbers_beside_one_hot_columns(leaf, layout, levels):
    random = np.random.default_rng(0)
    one_hot = np.eye(levels)[random.integers(levels, size=(90, 4))].reshape(90, -1)
    X = np.hstack([random.normal(size=(90, 6)), one_hot])
    weights = random.exponential(size=X.shape[1]) * (random.random(X.shape[1]) < 0.8)
    found = leaf(0.1, weights=weights)(layout(X[:20]), layout(X[10:]))
    assert_allclose(found, closed_form(leaf, 0.1, weights, X[:20], X[10:]), rtol=1e-13)


@each_leaf
@pytest.mark.parametrize("far_rows", [1, 30, 80])
def test_rows_far_from_the_origin(leaf, far_rows):
    X, y = problem()
    X[:far_rows] += 1e9
    expected = closed_form(leaf, 0.3, WEIGHTS, X, X)
    assert_allclose(leaf(0.3, weights=WEIGHTS)(X), expected, rtol=0, atol=1e-14)
    ours = gramian.SVC(kernel=leaf(0.3, weights=WEIGHTS), tol=1e-7).fit(X, y)
    exact = gramian.SVC(kernel="precomputed", tol=1e-7).fit(expected, y)
    assert_allclose(ours.decision_function(X), exact.decision_function(expected), atol=1e-5)


@each_leaf
def test_a_zero_weight_drops_its_feature(leaf):
    X, _ = problem()
    wild = X * [1, 1e300, 1, 1]
    assert_array_equal(leaf(weights=WEIGHTS)(wild), leaf(weights=WEIGHTS)(X))
    assert_array_equal(leaf(weights=[0, 0, 0, 0])(X), 1)


def test_pixels_are_weighted_too():
    random = np.random.default_rng(0)
    X, weights = random.integers(256, size=(300, 70)) / 255, random.random(70)
    y = X[:, 0] + X[:, 1]
    ours = gramian.SVR(kernel=rbf(0.1, weights=weights), tol=1e-5).fit(X, y)
    plain = gramian.SVR(gamma=0.1, tol=1e-5).fit(X * np.sqrt(weights), y)
    assert_allclose(ours.predict(X), plain.predict(X * np.sqrt(weights)), atol=1e-3)


def test_a_narrow_kernel_skips_tiles_by_the_weighted_distance():
    X = np.random.default_rng(0).normal(size=(4200, 2)) * [1, 100]
    y, weights = np.sin(3 * X[:, 0]), np.array([1, 1e-4])
    model = gramian.SVR(kernel=rbf(40, weights=weights), epsilon=0.3).fit(X, y)
    matrix = closed_form(rbf, 40, weights, X[:200], model.support_vectors_)
    expected = matrix @ model.dual_coef_[0] + model.intercept_
    assert_allclose(model.predict(X[:200]), expected, atol=1e-3)
    assert np.abs(expected - y[:200])[model.support_[model.support_ < 200]].min() > 0.29


@each_leaf
@pytest.mark.parametrize(
    ("make", "method"),
    [
        (lambda k: gramian.SVC(kernel=k, tol=1e-7), "decision_function"),
        (lambda k: gramian.NuSVC(kernel=k, tol=1e-7), "decision_function"),
        (lambda k: gramian.SVR(kernel=k, tol=1e-7), "predict"),
        (lambda k: gramian.NuSVR(kernel=k, tol=1e-7), "predict"),
        (lambda k: gramian.OneClassSVM(kernel=k, tol=1e-7), "decision_function"),
        (lambda k: gramian.KernelRidge(kernel=k), "predict"),
        (lambda k: gramian.KernelLogisticRegression(kernel=k, tol=1e-7), "decision_function"),
        (lambda k: gramian.KernelPerceptron(kernel=k, random_state=0), "decision_function"),
        (lambda k: gramian.KernelPCA(3, kernel=k), "transform"),
        (lambda k: gramian.Nystroem(k, n_components=9, random_state=0), "transform"),
        (lambda k: gramian.SpectrumRepair(kernel=k), "transform"),
        (lambda k: gramian.RandomFourierFeatures(kernel=k, random_state=0), "transform"),
    ],
)
def test_every_estimator_sees_scaled_features(leaf, make, method, tmp_path):
    (X, y), (Z, _) = problem(), problem(10, seed=1)
    ours = clone(make(leaf(2, weights=WEIGHTS))).fit(X, y)
    plain = make(leaf(2)).fit(X * scales(leaf), y)
    found = getattr(ours, method)(Z)
    assert_allclose(found, getattr(plain, method)(Z * scales(leaf)), atol=1e-5)
    gramian.save(ours, tmp_path / "model")
    assert_array_equal(getattr(gramian.load(tmp_path / "model"), method)(Z), found)


@each_leaf
def test_the_search_starts_at_the_scale_of_the_weighted_distance(leaf):
    X, y = problem()
    weights = WEIGHTS * 1e6
    ours = gramian.TunedSVC(kernel=leaf(weights=weights), random_state=0).fit(X, y)
    plain = gramian.TunedSVC(kernel=leaf(), random_state=0).fit(X * scales(leaf, weights), y)
    assert ours.best_params_ == plain.best_params_
    assert_array_equal(ours.best_estimator_.kernel_.weights, weights)


def test_the_search_keeps_apart_kernels_that_differ_only_in_weights():
    X = np.random.default_rng(0).normal(size=(150, 300))
    y = X[:, 0] > 0
    right = np.r_[1, np.full(299, 1e-6)]
    kernels = [laplacian(1, right[::-1]), laplacian(1, right)]
    search = gramian.TunedSVC(kernel=kernels, C=[1, 10], random_state=0).fit(X, y)
    scores = np.sort(search.cv_results_["mean_test_score"])
    assert scores[1] < 0.7
    assert scores[2] > 0.9


def test_pre_images_do_not_weigh_the_components():
    X, _ = problem()
    pca = gramian.KernelPCA(2, kernel=rbf(0.3, weights=WEIGHTS), fit_inverse_transform=True)
    components = pca.fit_transform(X)
    matrix = rbf_kernel(components, gamma=0.3)
    expected = matrix @ np.linalg.solve(matrix + np.eye(len(X)), X)
    assert_allclose(pca.inverse_transform(components), expected, atol=1e-6)


def test_the_feature_map():
    X = problem(6)[0] / 4
    features = rbf(0.3, weights=WEIGHTS).feature_map(X, order=8)
    assert_allclose(features @ features.T, closed_form(rbf, 0.3, WEIGHTS, X, X), atol=1e-8)
    assert features.names[0] == "exp(-0.3|sqrt(0.5)*x0,sqrt(2.25)*x2,sqrt(0.1)*x3|^2)"


def test_mercers_rules_prove_it():
    report = gramian.check_kernel(2 * laplacian(1, WEIGHTS) + rbf(weights=WEIGHTS), problem()[0])
    assert report.verdict == "proved"


def test_text_is_exact():
    assert str(laplacian(2, [1, 0, 0.25])) == "laplacian(gamma=2, weights=[1, 0, 0.25])"
    assert parse("rbf(weights=[1, 2,], sigma=3)") == rbf(sigma=3, weights=[1, 2])
    assert parse("rbf(weights=[1, 2], columns=[3, 0])") == columns(rbf(weights=[1, 2]), [3, 0])
    weights = np.random.default_rng(0).lognormal(sigma=30, size=5000)
    kernel = 2 * laplacian(1, weights) + rbf(weights=weights**2)
    for copy in (parse(str(kernel)), pickle.loads(pickle.dumps(kernel))):
        assert copy == kernel
        assert_array_equal(copy.weights, weights)


def test_parameters():
    assert (rbf() + linear()).weights is None
    kernel = rbf(sigma=2).set_params(weights=[1, 2])
    assert kernel.get_params() == {"gamma": None, "sigma": 2, "weights": [1, 2]}
    assert kernel.set_params(gamma=3) == rbf(3, weights=[1, 2])
    assert kernel.set_params(weights=None) == rbf(3)
    model = gramian.SVC(kernel=2 * laplacian(1, [1, 2]))
    assert model.get_params()["kernel__laplacian__weights"] == [1, 2]
    assert model.set_params(kernel__weight=3).kernel == 3 * laplacian(1, [1, 2])
    assert model.set_params(kernel__weights=np.array([4, 5])).kernel == 3 * laplacian(1, [4, 5])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rbf(weights=[1, -2]), r"weights\[1\] is -2, but must not be negative"),
        (lambda: rbf(weights=[np.nan]), "must be finite"),
        (lambda: parse("laplacian(weights=[inf])"), "must be finite"),
        (lambda: rbf(weights=[]), "one number for each feature"),
        (lambda: rbf(weights=2), "one number for each feature"),
        (lambda: rbf(weights=["a"]), "must be numbers"),
        (lambda: parse("rbf(weights=[])"), "expected a finite number"),
        (lambda: parse("rbf(weights=[1], weights=[1])"), "given twice"),
        (lambda: parse("chi2(weights=[1])"), "chi2 takes only gamma"),
    ],
)
def test_bad_weights_are_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "kernel",
    [laplacian(1, [1] * 3), laplacian(1, [1] * 5), columns(laplacian(1, WEIGHTS), [0, 1])],
    ids=str,
)
def test_a_wrong_count_is_refused(kernel, layout):
    X, y = problem()
    for use in (
        lambda X, y: kernel(X),
        gramian.SVC(kernel=kernel).fit,
        gramian.TunedSVC(kernel=kernel).fit,
        gramian.RandomFourierFeatures(kernel=kernel).fit,
    ):
        with pytest.raises(ValueError, match="laplacian needs one weight for each feature"):
            use(layout(X), y)


def test_a_libsvm_file_cannot_hold_weights(tmp_path):
    model = gramian.SVC(kernel=rbf(1, weights=WEIGHTS)).fit(*problem())
    with pytest.raises(ValueError, match="cannot hold the weights"):
        gramian.save_libsvm_model(model, tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_weights_of_one_change_nothing():
    X, _ = problem()
    assert_allclose(laplacian(0.3, np.ones(4))(X), laplacian_kernel(X, gamma=0.3), rtol=1e-13)
