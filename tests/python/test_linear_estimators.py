"""LinearSVC and LinearSVR reach scikit-learn's objectives, and bound how far off they are."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import estimator_checks

import gramian
from gramian import LinearSVC, LinearSVR

GOLDEN = Path(__file__).parents[1] / "golden"
KINDS = {
    "squared": LinearSVC(),
    "hinge": LinearSVC(loss="hinge"),
    "l1": LinearSVC(penalty="l1"),
    "crammer-singer": LinearSVC(multi_class="crammer_singer"),
    "svr": LinearSVR(epsilon=0.1),
    "squared-svr": LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.1),
}
# Rows, features and the share of values that are not zero. Between them they take every method.
SHAPES = [(150, 4, 1), (300, 20, 0.1), (40, 300, 1), (80, 2500, 0.01), (200, 90, 0.6)]
each_kind = pytest.mark.parametrize("kind", KINDS)


def make_data(model, rows, features, density=1, classes=3, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features)) * (random.random((rows, features)) < density)
    X /= np.sqrt(features * density)
    values = X @ random.normal(size=(features, classes)) + 0.5 * random.normal(size=(rows, classes))
    return X, values.argmax(axis=1) if isinstance(model, LinearSVC) else values[:, 0] + 1


def objectives(model, X, y, weights=1.0):
    """The objective of each function, from the definition."""
    coef = np.atleast_2d(model.coef_)
    scaled = np.zeros(len(coef)) + model.intercept_ / model.intercept_scaling
    full = np.column_stack([coef, scaled])
    values = X @ coef.T + model.intercept_
    penalties = (full**2).sum(axis=1) / 2
    costs = (model.C * weights * np.ones(len(y)))[:, None]
    power = 2 if "squared" in model.loss else 1
    if not hasattr(model, "classes_"):
        losses = np.maximum(abs(y[:, None] - values) - model.epsilon, 0) ** power
        return penalties + (costs * losses).sum(axis=0)
    own = y[:, None] == model.classes_[-len(coef) :]
    factors = np.array([(model.class_weight or {}).get(label, 1) for label in y])[:, None]
    if model.multi_class == "crammer_singer":
        if len(coef) == 1:  # The two functions are each half of their difference.
            values, own = np.hstack([-values, values]) / 2, np.hstack([~own, own])
            penalties /= 2
        losses = (values + ~own).max(axis=1) - values[own]
        return np.array([penalties.sum() + (costs * factors)[:, 0] @ losses])
    if model.penalty == "l1":
        penalties = abs(full).sum(axis=1)
    losses = np.maximum(1 - np.where(own, values, -values), 0) ** power
    return penalties + (costs * np.where(own | (len(coef) == 1), factors, 1) * losses).sum(axis=0)


def quiet_fit(model, *data):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(*data)


def peer_of(model, **changes):
    parameters = model.get_params() | changes
    del parameters["n_jobs"]
    return getattr(svm, type(model).__name__)(**parameters)


def outputs(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@each_kind
@pytest.mark.parametrize("seed", range(10))
def test_the_objective_is_scikit_learns_and_the_gap_bounds_its_excess(kind, seed):
    random = np.random.default_rng(seed)
    model = clone(KINDS[kind]).set_params(
        C=10 ** random.uniform(-1, 0.5),
        fit_intercept=random.random() < 0.8,
        intercept_scaling=random.choice([0.5, 1, 2]),
        random_state=seed,
    )
    if isinstance(model, LinearSVC) and seed % 3 == 0:
        model.class_weight = {0: 2.0, 1: 0.5}
    X, y = make_data(model, *SHAPES[seed % 5], classes=2 + seed % 2, seed=seed)
    X = X.astype(np.float32) if seed % 4 == 1 else X
    weights = random.uniform(0.2, 2, len(y))
    given = sparse.csr_array(X) if seed >= 5 else X
    peer = quiet_fit(peer_of(model, tol=1e-7, max_iter=20_000), X, y, weights)
    best = objectives(peer, X, y, weights)

    model.fit(given, y, weights)
    assert model.duality_gap_ <= model.tol
    assert_allclose(objectives(model, X, y, weights), best, rtol=model.tol)
    assert model.coef_.shape == peer.coef_.shape
    assert np.shape(model.intercept_) == np.shape(peer.intercept_)
    for changes in ({}, {"tol": 0.5}, {"max_iter": 1}, {"max_iter": 3}):
        early = quiet_fit(clone(model).set_params(**changes), given, y, weights)
        floor = objectives(early, X, y, weights) * (1 - early.duality_gap_)
        assert (floor <= best * (1 + 1e-12)).all()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "crammer-singer"])
@pytest.mark.parametrize("shape", [(1000, 10), (60, 200)])
def test_unscaled_features_converge(kind, shape):
    model = clone(KINDS[kind])
    X, y = make_data(model, *shape)
    X = (X + 1) * np.geomspace(1, 1000, shape[1])
    assert model.fit(X, y).duality_gap_ <= model.tol
    peer = quiet_fit(peer_of(model, max_iter=100), X, y)
    assert (objectives(model, X, y) <= objectives(peer, X, y) * (1 + model.tol)).all()


@each_kind
def test_a_fit_that_is_cut_short_warns(kind):
    model = clone(KINDS[kind]).set_params(max_iter=1, C=100)
    with pytest.warns(ConvergenceWarning, match="limit on iterations"):
        model.fit(*make_data(model, 200, 5))
    assert model.n_iter_ == 1
    assert model.duality_gap_ > model.tol


def test_a_tolerance_beyond_double_warns_before_the_limit():
    model = LinearSVR(tol=1e-300)
    with pytest.warns(ConvergenceWarning, match="double precision"):
        model.fit(*make_data(model, 200, 5))
    assert model.n_iter_ < model.max_iter


@each_kind
@pytest.mark.parametrize("shape", [(12_000, 60, 1), (600, 300, 1), (600, 3000, 0.02)])
def test_threads_do_not_change_the_result(kind, shape):
    model = clone(KINDS[kind]).set_params(max_iter=5, C=10)
    X, y = make_data(model, *shape)
    one, three = (quiet_fit(clone(model).set_params(n_jobs=n), X, y) for n in (1, 3))
    assert_array_equal(one.coef_, three.coef_)
    assert_array_equal(one.intercept_, three.intercept_)


def test_balanced_classes_follow_the_weights_of_their_rows():
    model = LinearSVC(class_weight="balanced", tol=1e-10)
    X, y = make_data(model, 100, 3)
    copies = np.where(y == 0, 3, np.arange(100) % 2)
    peer = peer_of(model).fit(X.repeat(copies, axis=0), y.repeat(copies))
    assert_allclose(model.fit(X, y, copies).coef_, peer.coef_, atol=1e-5)


def test_the_l1_penalty_leaves_exact_zeros():
    model = LinearSVC(penalty="l1", C=0.3, tol=1e-8)
    X, y = make_data(model, 200, 30, classes=2)
    zeros = model.fit(X, y).coef_ == 0
    assert 0 < zeros.sum() < 30
    assert_array_equal(zeros, quiet_fit(peer_of(model), X, y).coef_ == 0)


@each_kind
def test_rows_of_zeros_get_just_an_intercept(kind):
    y = np.arange(30) % 3 // 2 + np.arange(30) % 2
    for X in (np.zeros((30, 4)), sparse.csr_array((30, 4))):
        assert not clone(KINDS[kind]).fit(X, y).coef_.any()
        assert not clone(KINDS[kind]).set_params(fit_intercept=False).fit(X, y).coef_.any()


@each_kind
def test_overflow_is_an_error(kind):
    model = clone(KINDS[kind])
    X, y = make_data(model, 30, 3)
    with pytest.raises(ValueError, match="overflow"):
        model.fit(X * 1e200, y)
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize(
    "model",
    [
        LinearSVC(penalty="l1", loss="hinge"),
        LinearSVC(penalty="l3"),
        LinearSVC(loss="crammer_singer"),
        LinearSVC(multi_class="ovo"),
        LinearSVC(dual="yes"),
        LinearSVC(C=np.inf),
        LinearSVC(max_iter=-1),
        LinearSVR(intercept_scaling=0),
        LinearSVR(loss="hinge"),
        LinearSVR(epsilon=-1),
    ],
    ids=repr,
)
def test_bad_parameters_are_refused(model):
    with pytest.raises(ValueError, match=r"parameter of|not supported"):
        model.fit([[0.0], [1.0]], [0, 1])


@pytest.mark.parametrize("sparsified", [False, True])
@pytest.mark.parametrize(
    "model", [LinearSVC(penalty="l1"), LinearSVC(fit_intercept=False), LinearSVR()], ids=repr
)
def test_files_and_pickles_keep_the_model(model, sparsified, tmp_path):
    X, y = make_data(model, 60, 5)
    model = clone(model).fit(X, np.array(["a", "b", "c"])[y] if isinstance(model, LinearSVC) else y)
    dense = model.coef_
    if sparsified:
        before = outputs(model, X)
        assert_allclose(outputs(model.sparsify(), sparse.csr_array(X)), before)
    gramian.save(model, tmp_path / "model")
    for copy in (gramian.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.get_params() == model.get_params()
        assert (copy.n_iter_, copy.duality_gap_) == (model.n_iter_, model.duality_gap_)
        assert sparse.issparse(copy.coef_) == sparsified
        assert_array_equal(outputs(copy, X), outputs(model, X))
        assert_array_equal(copy.predict(X), model.predict(X))
        assert_array_equal(copy.densify().coef_, dense, strict=True)


@pytest.mark.parametrize("name", ["linear-svc", "linear-svr"])
def test_files_of_the_first_format_still_load(name):
    """The regression file is one as C++ writes it, without the sections from Python."""
    recorded = json.loads((GOLDEN / "linear-1.json").read_text())
    model = gramian.load(GOLDEN / f"{name}-1.gramian")
    assert_allclose(outputs(model, recorded["rows"]), recorded[name], atol=1e-12)


def test_verbose_prints_the_gap(capsys):
    LinearSVC(verbose=1).fit([[0.0], [1.0]], [0, 1])
    assert "gap" in capsys.readouterr().out


# The checks compare weighted rows with repeated ones to seven digits, which takes a tight fit.
@estimator_checks.parametrize_with_checks([LinearSVC(tol=1e-16), LinearSVR(tol=1e-12)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
