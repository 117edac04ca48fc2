"""KernelRidge, KernelPCA and KernelPerceptron, and what logistic regression shares with them."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import decomposition, kernel_ridge
from sklearn.base import clone
from sklearn.datasets import make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

import gramian
from gramian import KernelLogisticRegression, KernelPCA, KernelPerceptron, KernelRidge, _core

GOLDEN = Path(__file__).parents[1] / "golden"
RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(400, 5)), RANDOM.normal(size=(30, 5))
TARGETS = np.sin(X[:, :3]) + 0.1 * RANDOM.normal(size=(400, 3))
LABELS = TARGETS.argmax(axis=1)
WEIGHTS = RANDOM.integers(0, 4, size=400)
SMALL_BUDGET = 0.5  # Megabytes, which 400 by 400 doubles exceed.
KERNELS = ["linear", "rbf", "poly", "cosine"]
MACHINES = [KernelRidge(), KernelPCA(3), KernelPerceptron(), KernelLogisticRegression(tol=1e-18)]


def outputs(model, rows):
    method = next(m for m in ("decision_function", "transform", "predict") if hasattr(model, m))
    return getattr(model, method)(rows)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        KernelRidge(),
        KernelRidge(kernel="precomputed"),
        KernelPCA(),
        KernelPCA(2, kernel="rbf", fit_inverse_transform=True),
        KernelPerceptron(),
    ]
)
def test_check(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cache_size", [None, SMALL_BUDGET])
@pytest.mark.parametrize("kernel", KERNELS)
def test_ridge_matches_sklearn(kernel, cache_size):
    alpha = np.array([0.1, 2.0, 0.1])
    theirs = kernel_ridge.KernelRidge(alpha, kernel=kernel).fit(X, TARGETS, WEIGHTS)
    ours = KernelRidge(alpha, kernel=kernel, tol=1e-10, cache_size=cache_size)
    ours.fit(X, TARGETS, WEIGHTS)
    assert (ours.n_iter_ > 1) == (cache_size is not None)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-6)
    assert_allclose(ours.predict(NEW), theirs.predict(NEW), atol=1e-6)


def test_singular_ridge_takes_the_least_squares_solution():
    with pytest.warns(UserWarning, match="least-squares"):
        model = KernelRidge(alpha=0).fit(X[:50], TARGETS[:50])
    assert_allclose(model.predict(NEW), NEW @ np.linalg.pinv(X[:50]) @ TARGETS[:50], atol=1e-8)


def test_a_target_of_zeros_does_not_upset_iteration():
    model = KernelRidge(kernel="rbf", cache_size=SMALL_BUDGET).fit(X, TARGETS * [1, 0, 1e200])
    expected = kernel_ridge.KernelRidge(kernel="rbf").fit(X, TARGETS * [1, 0, 1]).predict(NEW)
    assert_allclose(model.predict(NEW) / [1, 1, 1e200], expected, atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("size", "cache_size"), [(100, None), (400, None), (400, SMALL_BUDGET)])
@pytest.mark.parametrize("kernel", KERNELS)
def test_pca_matches_sklearn(kernel, size, cache_size):
    shared = {"n_components": 4, "kernel": kernel, "fit_inverse_transform": True}
    theirs = decomposition.KernelPCA(**shared, eigen_solver="dense")
    ours = KernelPCA(**shared, cache_size=cache_size)
    assert_allclose(ours.fit_transform(X[:size]), theirs.fit_transform(X[:size]), atol=1e-6)
    assert (ours.n_iter_ > 1) == (size == 400)
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_)
    components = theirs.transform(NEW)
    assert_allclose(ours.transform(NEW), components, atol=1e-6)
    restored = theirs.inverse_transform(components)
    assert_allclose(ours.inverse_transform(components), restored, atol=1e-3)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


@pytest.mark.filterwarnings("error")
def test_pca_beyond_the_rank():
    assert KernelPCA().fit(X[:100]).transform(NEW).shape == (30, 5)
    assert KernelPCA(8, remove_zero_eig=True).fit(X + 100).transform(NEW).shape == (30, 5)
    assert not KernelPCA(8).fit(X).transform(NEW)[:, 5:].any()
    assert KernelPCA(2, remove_zero_eig=True).fit_transform(np.ones((300, 2))).shape == (300, 0)


def test_all_components_must_fit_the_budget():
    with pytest.raises(ValueError, match="fewer components"):
        KernelPCA(cache_size=SMALL_BUDGET).fit(X)


@pytest.mark.parametrize("machine", MACHINES[:2], ids=repr)
def test_stopping_short_warns(machine):
    with pytest.warns(ConvergenceWarning, match="short of the tolerance"):
        clone(machine).set_params(kernel="rbf", max_iter=2, cache_size=SMALL_BUDGET).fit(X, LABELS)


def textbook_perceptron(gram, labels, visits):
    """The mean coefficients of each class. The constant is one more feature."""
    classes = labels.max() + 1
    current, total = np.zeros((2, classes, len(labels)))
    for row in visits:
        scores = current @ (gram[row] + 1)
        rival = np.where(np.arange(classes) == labels[row], -np.inf, scores).argmax()
        if scores[rival] >= scores[labels[row]]:
            current[labels[row], row] += 1
            current[rival, row] -= 1
        total += current
    return total / len(visits)


@pytest.mark.parametrize("labels", [LABELS, LABELS % 2], ids=["three", "two"])
def test_perceptron_matches_the_textbook(labels):
    mean = textbook_perceptron(rbf_kernel(X, gamma=0.5), labels, list(range(400)) * 30)
    expected = (rbf_kernel(NEW, X, gamma=0.5) + 1) @ mean.T
    expected = expected[:, 1] if len(mean) == 2 else expected
    model = KernelPerceptron(gamma=0.5, max_iter=30, shuffle=False)
    assert_allclose(model.fit(X, labels).decision_function(NEW), expected, atol=1e-9)
    assert (model.n_iter_ < 30) == (len(mean) == 3)  # So both ways of stopping are compared.


@pytest.mark.parametrize("second_form", [np.asarray, sparse.csr_array])
def test_partial_fits_add_up_to_a_fit(second_form):
    names = np.array(["a", "b", "c"])[LABELS]
    whole = KernelPerceptron(gamma=0.5, max_iter=2, shuffle=False).fit(X, names)
    model = clone(whole)
    for _ in range(2):
        model.partial_fit(X[:1], names[:1], classes=["c", "b", "a"])
        assert model.dual_coef_.shape[1] == model.support_vectors_.shape[0]
        model = pickle.loads(pickle.dumps(model)).partial_fit(second_form(X[1:]), names[1:])
    assert_allclose(model.decision_function(NEW), whole.decision_function(NEW), atol=1e-9)
    with pytest.raises(ValueError, match="not among"):
        model.partial_fit(X[:1], ["d"])


def test_perceptron_separates_the_ring():
    points, inside = make_circles(300, factor=0.4, noise=0.05, random_state=0)
    assert KernelPerceptron().fit(points, inside).score(points, inside) == 1
    assert KernelPerceptron(kernel="linear").fit(points, inside).score(points, inside) < 0.75


def composed(left, right):
    return 0.7 * rbf_kernel(left, right, gamma=0.3) + polynomial_kernel(left, right, 2, 0.1, 1)


@pytest.mark.parametrize(
    "kernel", ["0.7*rbf(gamma=0.3) + poly(degree=2, gamma=0.1, coef0=1)", composed]
)
@pytest.mark.parametrize("machine", MACHINES, ids=repr)
def test_any_kernel_gives_the_model_of_its_matrix(machine, kernel):
    expected = clone(machine).set_params(kernel="precomputed").fit(composed(X, X), LABELS)
    model = pickle.loads(pickle.dumps(clone(machine).set_params(kernel=kernel).fit(X, LABELS)))
    assert_allclose(outputs(model, NEW), outputs(expected, composed(NEW, X)), atol=1e-6)


@pytest.mark.parametrize("machine", MACHINES, ids=repr)
def test_strings_give_the_model_of_their_counts(machine):
    letters = np.random.default_rng(1).choice(list("acgt"), size=(60, 12))
    strings = ["".join(row) for row in letters]
    counts = (letters[:, :, None] == np.array(list("acgt"))).sum(axis=1).astype(float)
    model = clone(machine).set_params(kernel="spectrum(k=1)").fit(strings[:50], LABELS[:50])
    expected = clone(machine).set_params(kernel="linear").fit(counts[:50], LABELS[:50])
    assert_allclose(outputs(model, strings[50:]), outputs(expected, counts[50:]), atol=1e-8)


@pytest.mark.parametrize("machine", MACHINES, ids=repr)
def test_threads_change_no_bit(machine):
    rows = np.random.default_rng(2).normal(size=(2200, 3))
    one, three = (
        outputs(clone(machine).set_params(kernel="rbf", n_jobs=n).fit(rows, rows[:, 0] > 0), rows)
        for n in (1, 3)
    )
    assert_array_equal(one, three)


@pytest.mark.parametrize("machine", [*MACHINES, KernelPCA(2, fit_inverse_transform=True)], ids=repr)
def test_a_stored_model_gives_the_same_bits(machine, tmp_path):
    model = clone(machine).set_params(kernel="rbf + linear").fit(X, LABELS)
    gramian.save(model, tmp_path / "python")
    loaded = gramian.load(tmp_path / "python")
    assert loaded.get_params() == model.get_params()
    assert_array_equal(outputs(loaded, NEW), outputs(model, NEW))
    if getattr(model, "fit_inverse_transform", False):
        assert_array_equal(loaded.inverse_transform(X[:, :2]), model.inverse_transform(X[:, :2]))
    as_from_cpp = _core.Sections()
    model._model.put(as_from_cpp)
    as_from_cpp.save(tmp_path / "cpp")
    assert_array_equal(outputs(gramian.load(tmp_path / "cpp"), NEW), outputs(model, NEW))


@pytest.mark.parametrize("name", ["ridge", "pca", "perceptron"])
def test_models_of_the_first_release_still_load(name):
    recorded = json.loads((GOLDEN / "machines-1.json").read_text())
    model = gramian.load(GOLDEN / f"{name}-1.gramian")
    assert_allclose(outputs(model, recorded["rows"]), recorded[name], atol=1e-9)
