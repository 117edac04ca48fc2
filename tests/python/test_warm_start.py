"""warm_start=True reaches the optimum of a cold fit, and in fewer steps after a small change."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

import gramian
from gramian import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from kkt import kkt_gap

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 3))
SIGNAL = np.sin(2 * X[:, 0]) + X[:, 1] + RANDOM.normal(0, 0.3, len(X))
SIGNS = np.where(SIGNAL > 0, 1, -1)
ORDER = RANDOM.permutation(len(X))
WEIGHTS = RANDOM.integers(0, 4, len(X))
MACHINES = [SVC, NuSVC, SVR, NuSVR, OneClassSVM]
ALL = slice(None)


def warm(machine, **parameters):
    return machine(**{"gamma": 0.5, "tol": 1e-6, "warm_start": True} | parameters)


def targets_for(machine):
    return SIGNAL if machine in (SVR, NuSVR) else SIGNS


def values(model, rows=X):
    return getattr(model, "decision_function", model.predict)(rows)


def steps(model):
    return np.sum(model.n_iter_)


def assert_as_cold(model, *data, rows=X):
    """Refits the model, and returns the cold fit that it agrees with."""
    cold = clone(model).fit(*data)
    assert_allclose(values(model.fit(*data), rows), values(cold, rows), atol=1e-3)
    assert model.kkt_gap_ <= model.tol
    return cold


@pytest.mark.parametrize(
    ("before", "after"),
    [(slice(250), ALL), (ALL, slice(100, None)), (slice(200), ORDER[:200])],
    ids=["added", "removed", "mixed"],
)
@pytest.mark.parametrize("machine", MACHINES)
def test_other_rows(machine, before, after):
    y = targets_for(machine)
    model = warm(machine).fit(X[before], y[before])
    assert_as_cold(model, X[after], y[after])
    assert kkt_gap(model, X[after], y[after]) <= model.tol


@pytest.mark.parametrize("machine", MACHINES)
def test_other_parameters_and_weights(machine):
    y = targets_for(machine)
    model = warm(machine).fit(X, y)
    changes = {"C": [3, 100, 0.05, 1], "nu": [0.7, 0.3], "epsilon": [0.5, 0], "gamma": [0.6, 3]}
    for name in [name for name in changes if name in model.get_params()]:
        for value in changes[name]:
            assert_as_cold(model.set_params(**{name: value}), X, y)
            assert kkt_gap(model, X, y) <= model.tol
    assert_as_cold(model, X, y, WEIGHTS)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("machine", MACHINES)
def test_reordered_rows_with_copies_need_hardly_a_step(machine, form):
    rows, y = X.round(), targets_for(machine)  # Many rows are now equal, with other targets.
    model = pickle.loads(pickle.dumps(warm(machine).fit(rows, y))).set_params(tol=1e-4)
    cold = clone(model).fit(rows, y)
    model.fit(form(rows[ORDER]), y[ORDER])
    assert steps(model) <= steps(cold) / 10
    assert_allclose(values(model), values(cold), atol=0.01)


@pytest.mark.parametrize("machine", [SVC, SVR])
def test_a_small_change_takes_fewer_steps(machine):
    y = targets_for(machine)
    model = warm(machine, tol=1e-2).fit(X[:-2], y[:-2])
    assert steps(model.fit(X, y)) < steps(clone(model).fit(X, y))
    model.set_params(C=1.05)
    assert steps(model.fit(X, y)) < steps(clone(model).fit(X, y))


@pytest.mark.parametrize("machine", [SVC, NuSVC])
def test_a_new_class_leaves_the_other_pairs_solved(machine):
    names = np.array(["a", "b", "c", "d"])[np.digitize(SIGNAL, [-0.8, 0, 0.8])]
    model = warm(machine).fit(X[names != "a"], names[names != "a"])
    cold = assert_as_cold(model.set_params(tol=1e-5), X, names)
    assert model.n_iter_[3:].sum() <= cold.n_iter_[3:].sum() / 10


def test_precomputed_and_callable_kernels_go_by_position():
    gram = rbf_kernel(X)
    model = warm(SVC, kernel="precomputed").fit(gram, SIGNS).set_params(tol=1e-5)
    assert steps(model.fit(gram, SIGNS)) == 0
    assert_as_cold(model, gram[:100, :100], SIGNS[:100], rows=gram[:, :100])
    assert_as_cold(model, gram[np.ix_(ORDER, ORDER)], SIGNS[ORDER], rows=gram[:, ORDER])
    model = warm(SVC, kernel=rbf_kernel).fit(X, SIGNS).set_params(tol=1e-5)
    assert steps(model.fit(X, SIGNS)) == 0
    assert_as_cold(model, X[ORDER], SIGNS[ORDER])


def test_a_start_that_does_not_suit_is_ignored():
    model = warm(SVC).fit(X, SIGNS)
    cold = assert_as_cold(model, X[:, :2], SIGNS, rows=X[:, :2])
    assert_array_equal(model.dual_coef_, cold.dual_coef_)
    words = ["abab", "abba", "cdcd", "cddc"]
    assert_as_cold(model.set_params(kernel="spectrum(k=2)"), words, [0, 0, 1, 1], rows=words)
    assert_as_cold(model.set_params(kernel="rbf"), X, -SIGNS)


def test_a_huge_start_does_not_make_separable_classes_look_inseparable():
    rows, y = X[:40] * 1e-9, np.sign(X[:40, 0])
    model = warm(SVC, kernel="linear", C=np.inf, tol=1e-3).fit(rows, y)
    assert np.abs(model.dual_coef_).max() > 1e17
    model.set_params(kernel="rbf", gamma=1e18, tol=1e-6)
    assert_as_cold(model, rows, y, rows=rows)


def test_calls_with_max_iter_carry_a_fit_on():
    model = warm(SVC, C=10, max_iter=100, tol=1e-3)
    with pytest.warns(ConvergenceWarning):
        for _ in range(100):
            model.fit(X, SIGNS)
    assert model.fit_status_ == 0
    assert kkt_gap(model, X, SIGNS) <= model.tol


def test_it_is_off_by_default_and_checked():
    model = SVC().fit(X, SIGNS)
    first = steps(model)
    assert steps(model.fit(X, SIGNS)) == first > 0
    with pytest.raises(ValueError, match="'warm_start' parameter of SVC must be a bool"):
        model.set_params(warm_start="yes").fit(X, SIGNS)


def test_files_keep_it_and_old_ones_take_the_default(tmp_path):
    gramian.save(warm(SVC).fit(X, SIGNS), tmp_path / "model")
    assert steps(gramian.load(tmp_path / "model").set_params(tol=1e-5).fit(X, SIGNS)) == 0
    old = gramian.load(Path(__file__).parents[1] / "golden" / "format-1.gramian")
    assert clone(old).get_params()["warm_start"] is False
