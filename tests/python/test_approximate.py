"""Approximate models, against exact ones and against solutions in NumPy."""

import numpy as np
import pytest
from scipy import optimize, sparse, special
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning

import gramian
from coalitions import shapley_values
from gramian import SVC, SVR, KernelLogisticRegression, KernelRidge, NuSVC, NuSVR, OneClassSVM
from large_problems import chessboard, in_classes, outputs, smooth, targets_for

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.filterwarnings("ignore::gramian.ProbabilityMismatchWarning"),
]

GAMMA = 0.3
ALL_ROWS, ALL_VALUES = smooth(2200)
X, VALUES, NEW = ALL_ROWS[:1200], ALL_VALUES[:1200], ALL_ROWS[1200:]
SIGNS = in_classes(VALUES, 2)
SUPERVISED = [
    SVC(gamma=GAMMA),
    NuSVC(gamma=GAMMA, nu=0.4),
    SVR(gamma=GAMMA),
    NuSVR(gamma=GAMMA),
    KernelRidge(kernel="rbf", gamma=GAMMA),
    KernelLogisticRegression(gamma=GAMMA, C=3),
]
MACHINES = [*SUPERVISED, OneClassSVM(gamma=GAMMA, nu=0.1)]

both_methods = pytest.mark.parametrize("method", ["cells:300", "low_rank:96"])


def each(machines):
    return pytest.mark.parametrize("machine", machines, ids=lambda m: type(m).__name__)


def like(machine, approximate, **parameters):
    return clone(machine).set_params(approximate=approximate, **parameters)


def rbf(rows, centres):
    return np.exp(-GAMMA * cdist(rows, centres, "sqeuclidean"))


def features(rows, landmarks):
    """Coordinates in the span of the landmarks, in which a function's norm is its length."""
    return np.linalg.solve(np.linalg.cholesky(rbf(landmarks, landmarks)), rbf(landmarks, rows)).T


@each(MACHINES)
@pytest.mark.parametrize("method", [True, "cells"])
def test_one_cell_is_the_exact_model(machine, method):
    rows, y = X[:200], targets_for(machine, VALUES[:200])
    model, exact = like(machine, method).fit(rows, y), clone(machine).fit(rows, y)
    assert (model.approximation_, exact.approximation_) == ("cells", None)
    # The cells of one class divide their functions by their offsets.
    expected = outputs(exact, NEW) / getattr(exact, "offset_", 1)
    found = outputs(model, NEW)
    if isinstance(machine, KernelLogisticRegression):
        expected, found = exact.predict_proba(NEW), model.predict_proba(NEW)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_low_rank_ridge_is_the_least_squares_solution_on_its_landmarks():
    targets, alphas = np.c_[VALUES, 1000 * X[:, 1] ** 2], [0.5, 3]
    weights = np.random.default_rng(0).integers(4, size=len(X))
    model = KernelRidge(alphas, kernel="rbf", gamma=GAMMA, tol=1e-12, approximate="low_rank:40")
    model.fit(X, targets, weights)
    assert len(model.X_fit_) == 40
    assert (cdist(model.X_fit_, X[weights > 0]).min(axis=1) == 0).all()
    table = features(X, model.X_fit_)
    for target, alpha, found in zip(targets.T, alphas, model.predict(NEW).T, strict=True):
        square = table.T * weights @ table + alpha * np.eye(40)
        expected = features(NEW, model.X_fit_) @ np.linalg.solve(square, table.T * weights @ target)
        np.testing.assert_allclose(found, expected, atol=1e-3 * target.std())


@pytest.mark.parametrize("classes", [2, 4])
def test_low_rank_logistic_regression_minimises_the_log_loss_on_its_landmarks(classes):
    y, weights = in_classes(VALUES, classes), np.random.default_rng(0).uniform(size=len(X))
    model = KernelLogisticRegression(C=2, gamma=GAMMA, tol=1e-13, approximate="low_rank:24")
    model.fit(X, y, weights)
    table, new = (np.c_[features(rows, model.X_fit_), np.ones(len(rows))] for rows in (X, NEW))
    # Two classes have one function, which costs twice what its two halves would.
    penalties = np.r_[np.full(24, 2.0 if classes == 2 else 1.0), 0][:, None]
    truth = np.eye(classes)[y]

    def objective(flat):
        slopes = flat.reshape(25, classes)
        logs = special.log_softmax(table @ slopes, axis=1)
        value = (penalties * slopes**2).sum() / 2 - 2 * weights @ (logs * truth).sum(axis=1)
        return value, (penalties * slopes + 2 * table.T * weights @ (np.exp(logs) - truth)).ravel()

    start = np.zeros(25 * classes)
    best = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-12).x
    expected = special.softmax(new @ best.reshape(25, classes), axis=1)
    np.testing.assert_allclose(model.predict_proba(NEW), expected, atol=2e-3)


@each(SUPERVISED[:4])
def test_a_low_rank_svm_follows_the_exact_function(machine):
    y = targets_for(machine, VALUES, classes=2)
    exact = outputs(clone(machine).fit(X, y), NEW)
    found = outputs(like(machine, "low_rank:128").fit(X, y), NEW)
    assert np.abs(found - exact).mean() < 0.15 * exact.std()


# A cell of 300 rows has little to go on. Under strong regularisation it would lean to its majority.
@each([SVC(gamma=GAMMA, C=3), NuSVC(gamma=GAMMA, nu=0.25), *SUPERVISED[2:]])
def test_both_methods_score_nearly_as_the_exact_model_does(machine):
    y, truth = np.split(targets_for(machine, ALL_VALUES), [len(X)])
    exact = clone(machine).fit(X, y).score(NEW, truth)
    assert exact > 0.75
    for method in ("cells:300", "low_rank:96"):
        model = like(machine, method).fit(X, y)
        assert model.approximation_ == method.partition(":")[0]
        assert model.score(NEW, truth) > exact - 0.04


@both_methods
@pytest.mark.parametrize("nu", [0.05, 0.3])
def test_one_class_flags_about_nu_and_the_same_rows_as_the_exact_model(method, nu):
    model = OneClassSVM(gamma=0.1, nu=nu, approximate=method).fit(X)
    assert (model.predict(X) == -1).mean() == pytest.approx(nu, rel=0.3)
    exact = OneClassSVM(gamma=0.1, nu=nu).fit(X)
    # Each cell draws a boundary of its own, which also flags some rows near its walls.
    cells_agreement = {0.05: 0.93, 0.3: 0.78}[nu]
    agreement = (model.predict(NEW) == exact.predict(NEW)).mean()
    assert agreement > (cells_agreement if method.startswith("cells") else 0.98)
    assert (model.predict(10 * np.r_[np.eye(3), -np.eye(3)]) == -1).all()
    scores = model.score_samples(NEW)
    np.testing.assert_allclose(scores - model.offset_, model.decision_function(NEW), atol=1e-9)


@both_methods
@each([SUPERVISED[0], SUPERVISED[2], *SUPERVISED[4:]])
def test_heavy_rows_prevail_and_rows_without_weight_are_absent(machine, method):
    """Each row is there three times, and only the heaviest copy has the right target."""
    y = targets_for(machine, VALUES[:400], classes=2)
    wrong = 1 - y if is_classifier(machine) else y + 3
    rows, weights = np.tile(X[:400], (3, 1)), np.repeat([0.02, 1, 0], 400)
    model = like(machine, method).fit(rows, np.r_[wrong, y, wrong + 5], weights)
    assert model.score(X[:400], y) > 0.8
    assert list(getattr(model, "classes_", [0, 1])) == [0, 1]


@both_methods
@each([SUPERVISED[0], SUPERVISED[5]])
def test_class_weights_move_the_boundary_as_they_move_the_exact_one(machine, method):
    y = (np.quantile(VALUES, 0.93) < VALUES).astype(int)
    plain = like(machine, method).fit(X, y).predict(NEW).mean()
    for class_weight in ("balanced", {1: 8}):
        exact = like(machine, False, class_weight=class_weight).fit(X, y).predict(NEW).mean()
        found = like(machine, method, class_weight=class_weight).fit(X, y).predict(NEW).mean()
        assert abs(found - exact) < 0.4 * (exact - plain)


@pytest.mark.parametrize("method", ["cells:100", "low_rank:40"])
@each([SVC(gamma=GAMMA, C=10, probability=True), KernelLogisticRegression(gamma=GAMMA, C=30)])
def test_a_rare_class_and_classes_that_most_cells_lack(machine, method):
    places = np.array([[0, 0], [8, 0], [0, 8], [8, 8], [16, 16]])
    y = np.repeat(np.arange(5), [100, 100, 100, 100, 6])
    rows = places[y] + np.random.default_rng(0).normal(size=(len(y), 2)) * 0.7
    model = like(machine, method).fit(rows, np.array(list("edcba"))[y])
    assert "".join(model.predict(places)) == "edcba"
    probabilities = model.predict_proba(places)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (probabilities[:, ::-1].diagonal() > 0.6).all()


@both_methods
@each([SVC(gamma=0.1, probability=True), KernelLogisticRegression(gamma=0.1, C=5)])
def test_probabilities_are_near_the_true_ones(machine, method):
    def truth(rows):
        return special.expit(2 * rows[:, 0] - 1)

    y = np.random.default_rng(0).uniform(size=len(X)) < truth(X)
    found = like(machine, method).fit(X, y).predict_proba(NEW)[:, 1]
    assert np.abs(found - truth(NEW)).mean() < 0.1
    for third in np.array_split(found.argsort(), 3):
        assert found[third].mean() == pytest.approx(truth(NEW[third]).mean(), abs=0.07)


def test_true_takes_cells_for_a_fine_pattern():
    model = SVC(gamma=2000, C=10, approximate=True).fit(*chessboard(32_000, 24))
    assert model.approximation_ == "cells"
    assert model.score(*chessboard(1000, 24, seed=1)) > 0.8


def test_true_takes_low_rank_for_a_smooth_and_noisy_problem():
    rows, values = smooth(6000, columns=8)
    noisy = values + np.random.default_rng(1).normal(size=len(rows))
    model = KernelRidge(kernel="rbf", gamma=0.03, approximate=True).fit(rows, noisy)
    assert model.approximation_ == "low_rank"


@both_methods
@each([SVC(gamma=GAMMA, probability=True), NuSVR(gamma=GAMMA), *MACHINES[4:]])
def test_the_model_is_the_same_on_one_thread_and_on_two(machine, method):
    y = targets_for(machine, VALUES[:700])
    one, two = (like(machine, method, n_jobs=n).fit(X[:700], y) for n in (1, 2))
    np.testing.assert_array_equal(outputs(one, NEW), outputs(two, NEW))
    if hasattr(machine, "predict_proba"):
        np.testing.assert_array_equal(one.predict_proba(NEW), two.predict_proba(NEW))


def test_random_state_draws_the_landmarks():
    def landmarks(seed):
        return SVC(approximate="low_rank:16", random_state=seed).fit(X, SIGNS).support_vectors_

    assert np.array_equal(landmarks(1), landmarks(1))
    assert np.array_equal(landmarks(None), landmarks(None))
    assert not np.array_equal(landmarks(1), landmarks(2))


@both_methods
@pytest.mark.parametrize("form", [sparse.csr_array, np.float32, np.asfortranarray])
def test_other_forms_of_the_same_rows_give_the_same_model(method, form):
    rows = np.where(np.abs(X) < 0.5, 0, X).astype(np.float32).astype(np.float64)
    machine = SVC(gamma=GAMMA, tol=1e-5, approximate=method)
    dense, other = (clone(machine).fit(each, SIGNS) for each in (rows, form(rows)))
    for given in (rows, form(rows)):
        np.testing.assert_allclose(outputs(other, given), outputs(dense, rows), atol=0.01)


def gaussian(left, right):
    return rbf(left, right)


@both_methods
@pytest.mark.parametrize(
    "kernel",
    [
        "linear",
        "poly(degree=3, gamma=0.3, coef0=1)",
        "laplacian(gamma=0.2)",
        "0.5*rbf(gamma=0.5) + linear",
        "rbf(gamma=0.1) * poly(degree=2, gamma=0.3, coef0=1)",
        "rbf(gamma=0.5, columns=[0]) + rbf(gamma=0.2, columns=[1, 2])",
        "?*rbf(gamma=0.3) + ?*linear",
        gaussian,
    ],
)
def test_any_kernel_on_numbers(kernel, method):
    y, truth = np.split(in_classes(ALL_VALUES, 2), [len(X)])
    exact = SVC(kernel=kernel).fit(X, y).score(NEW, truth)
    assert SVC(kernel=kernel, approximate=method).fit(X, y).score(NEW, truth) > exact - 0.04


AWKWARD = {
    "sorted": lambda rows, y: (rows[y.argsort()], np.sort(y)),
    "repeated": lambda rows, y: (np.tile(rows[:40], (30, 1)), np.tile(y[:40], 30)),
    "constant column": lambda rows, y: (np.c_[rows, np.full(len(y), 2.0)], y),
    "two values a column": lambda rows, y: (np.sign(rows), y),
    "huge": lambda rows, y: (rows * 1e8, y),
    "tiny": lambda rows, y: (rows * 1e-8, y),
    "far from zero": lambda rows, y: (rows + 1e6, y),
}


@pytest.mark.parametrize("change", AWKWARD)
@each([SVC(), KernelRidge(kernel="rbf", gamma="scale")])
def test_awkward_rows(machine, change):
    rows, y = AWKWARD[change](X, targets_for(machine, VALUES))
    exact = clone(machine).fit(rows, y).score(rows, y)
    for method in ("cells:300", "low_rank:96"):
        assert like(machine, method).fit(rows, y).score(rows, y) > exact - 0.04


@both_methods
def test_equal_rows_and_equal_targets(method):
    equal = np.ones((700, 2))
    assert SVC(approximate=method).fit(equal, np.arange(700) % 3 > 0).predict(equal).all()
    found = SVR(approximate=method).fit(X, np.full(len(X), 7.0)).predict(NEW)
    np.testing.assert_allclose(found, 7, atol=0.1)


@both_methods
@each([SUPERVISED[0], *MACHINES[4:]])
def test_explanations_are_the_shapley_values(machine, method):
    model = like(machine, method).fit(X, targets_for(machine, VALUES, classes=2))
    found = gramian.explain(model, NEW[:3], background=X[:8])
    expected = shapley_values(lambda rows: outputs(model, rows), NEW[:3], X[:8])
    np.testing.assert_allclose(found.values, expected, atol=2e-3)


def test_many_features_are_sampled_for_cells_and_exact_for_low_rank():
    rows, values = smooth(600, columns=12)
    cells, low_rank = (
        SVR(gamma=0.02, approximate=m).fit(rows, values) for m in ("cells:200", "low_rank:64")
    )
    with pytest.warns(UserWarning, match="sampled"):
        sampled = gramian.explain(cells, rows[:2])
    for model, found in ((cells, sampled), (low_rank, gramian.explain(low_rank, rows[:2]))):
        totals = found.values.sum(axis=1) + found.base_values
        np.testing.assert_allclose(totals, model.predict(rows[:2]), atol=2e-3)


@each(
    [SVC(), SVR(), OneClassSVM(), KernelLogisticRegression(), SVC(kernel=gramian.kernels.linear())]
)
def test_one_cell_is_explained_exactly_on_many_features(machine):
    rows, values = smooth(200, columns=11)
    model = like(machine, True).fit(rows, targets_for(machine, values, classes=2))
    found = gramian.explain(model, rows[:1], background=rows[1:3])
    expected = shapley_values(lambda some: outputs(model, some), rows[:1], rows[1:3])
    assert found.exact
    np.testing.assert_allclose(found.values, expected, atol=2e-3)


@pytest.mark.parametrize("kernel", ["linear", "2*linear + 1", "poly(degree=1, gamma=1, coef0=1)"])
def test_true_keeps_a_linear_kernel_linear_where_cells_would_score_better(kernel):
    rows, values = smooth(4500)
    model = KernelRidge(kernel=kernel, approximate=True).fit(rows, values)
    assert model.approximation_ == "low_rank"
    with_ones = np.c_[rows, np.ones(len(rows))][:, : 3 if kernel == "linear" else 4]
    plane = with_ones @ np.linalg.lstsq(with_ones, values, rcond=None)[0]
    np.testing.assert_allclose(model.predict(rows), plane, atol=0.02)


def test_true_fits_a_linear_kernel_exactly_on_rows_that_are_too_wide_for_landmarks():
    random = np.random.default_rng(0)
    rows = sparse.random(2100, 900, density=0.01, format="csr", random_state=0)
    y = rows @ random.normal(size=900)
    weights = np.linalg.solve((rows.T @ rows).toarray() + np.eye(900), rows.T @ y)
    model = KernelRidge(approximate=True).fit(rows, y)
    np.testing.assert_allclose(model.X_fit_.T @ model.dual_coef_, weights, atol=1e-3)
    with pytest.warns(UserWarning, match="do not span the features.*LinearSVC") as caught:
        SVC(kernel="linear", approximate="low_rank:16").fit(rows, y > 0)
    assert not any("cells" in str(warning.message) for warning in caught)


@pytest.mark.parametrize("machine", [SVC, KernelLogisticRegression])
def test_low_rank_names_the_limit_on_iterations_as_it_was_given(machine):
    with pytest.warns(ConvergenceWarning, match="limit on iterations, which is 1;.*use cells"):
        machine(C=1e4, gamma=1, tol=1e-12, max_iter=1, approximate="low_rank:96").fit(X, SIGNS)


def test_cells_are_not_advised_after_they_have_lost_the_trial():
    rows, _ = smooth(2100)
    noise = np.random.default_rng(1).normal(size=len(rows))
    model = KernelLogisticRegression(C=1e4, gamma=2, tol=1e-14, max_iter=1, approximate=True)
    with pytest.warns(ConvergenceWarning, match="the low-rank fit stopped short") as caught:
        model.fit(rows, rows[:, 0] + noise > 0)
    assert not any("use cells" in str(warning.message) for warning in caught)


@both_methods
def test_a_fit_that_stops_short_says_so(method):
    with pytest.warns(ConvergenceWarning):
        model = SVC(C=100, max_iter=1, approximate=method).fit(X, SIGNS)
    assert model.fit_status_ == 1
    assert SVC(approximate=method).fit(X, SIGNS).fit_status_ == 0


def test_a_kernel_too_narrow_for_the_landmarks_gives_a_warning():
    with pytest.warns(UserWarning, match="too narrow for 16 landmarks"):
        SVC(gamma=100, approximate="low_rank:16").fit(X, SIGNS)
