"""The estimators give what scikit-learn's give, in the same shapes, signs and order."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import laplacian_kernel

import gramian

CLASSIFIERS = ["SVC", "NuSVC"]
NAMES = [*CLASSIFIERS, "SVR", "NuSVR", "OneClassSVM"]
MACHINES = [(name, k) for name in NAMES for k in ([2, 4] if name in CLASSIFIERS else [0])]
KERNELS = {
    "rbf": {},
    "rbf-auto": {"gamma": "auto"},
    "linear": {"kernel": "linear"},
    "poly": {"kernel": "poly", "degree": 2, "gamma": 0.2, "coef0": 1},
    # So flat that it is nearly linear, and the two solvers cannot stop at different local optima.
    "sigmoid": {"kernel": "sigmoid", "gamma": 0.01, "coef0": -0.5},
}
LABELS = np.array([7, -2, 30, 4])  # Neither sorted nor consecutive.
ROWS = 80
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, ROWS)

each_machine = pytest.mark.parametrize(("name", "classes"), MACHINES)
each_layout = pytest.mark.parametrize(
    "layout", [np.asarray, sparse.csr_matrix], ids=["dense", "csr"]
)


def problem(classes):
    """Training rows, their targets (real numbers if there are no classes), and test rows."""
    rng = np.random.default_rng(classes)
    groups = np.arange(ROWS + 30) % max(classes, 1)
    rows = rng.normal(size=(ROWS + 30, 6)) + 2 * np.eye(6)[groups] + 0.5
    rows[:, 4:] *= rng.random((len(rows), 2)) < 0.5
    values = np.sin(rows[:, 0]) + 0.3 * rows[:, 1] + rng.normal(0, 0.2, len(rows))
    return rows[:ROWS], (LABELS[groups] if classes else values)[:ROWS], rows[ROWS:]


def fit_both(name, rows, targets, weights=None, **parameters):
    if name == "NuSVR":
        # Where nu * rows / 2 is whole, a side may have no free variable, and any intercept in a
        # range is optimal.
        parameters.setdefault("nu", 0.47)
    return [
        getattr(module, name)(tol=1e-6, **parameters).fit(rows, targets, sample_weight=weights)
        for module in (gramian, svm)
    ]


def dense(values):
    return values.toarray() if sparse.issparse(values) else np.asarray(values)


def assert_same(ours, theirs, what="", atol=1e-3):
    assert sparse.issparse(ours) == sparse.issparse(theirs), what
    assert_allclose(dense(ours), dense(theirs), rtol=0, atol=atol, strict=True, err_msg=what)


def assert_same_decisions(ours, theirs, test):
    if not hasattr(theirs, "decision_function"):
        assert_same(ours.predict(test), theirs.predict(test))
        return
    assert_same(ours.decision_function(test), theirs.decision_function(test))
    assert_array_equal(ours.predict(test), theirs.predict(test), strict=True)


@each_machine
@each_layout
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_decision_values(name, classes, layout, kernel, weights):
    rows, targets, test = problem(classes)
    parameters = KERNELS[kernel] | ({"decision_function_shape": "ovo"} if classes else {})
    ours, theirs = fit_both(name, layout(rows), targets, weights, **parameters)
    assert_same_decisions(ours, theirs, layout(test))


@each_machine
def test_precomputed_and_callable_kernels(name, classes):
    rows, targets, test = problem(classes)
    ours, theirs = fit_both(name, laplacian_kernel(rows), targets, kernel="precomputed")
    assert_same_decisions(ours, theirs, laplacian_kernel(test, rows))
    for attribute in ("support_", "support_vectors_", "dual_coef_", "shape_fit_"):
        assert_same(getattr(ours, attribute), getattr(theirs, attribute), attribute)
    assert_same_decisions(*fit_both(name, rows, targets, kernel=laplacian_kernel), test)


@each_layout
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("class_weight", ["balanced", {7: 3, -2: 0.5}], ids=["balanced", "given"])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_class_weights(layout, classes, class_weight, weights):
    rows, targets, test = problem(classes)
    targets[:15] = 7
    ours, theirs = fit_both("SVC", layout(rows), targets, weights, class_weight=class_weight)
    assert_same(ours.class_weight_, theirs.class_weight_)
    assert_same_decisions(ours, theirs, layout(test))


def test_nu_svc_heeds_the_class_weights_that_sklearn_ignores():
    rows, targets, test = problem(2)
    ours = gramian.NuSVC(nu=0.3, tol=1e-6, class_weight={7: 2}).fit(rows, targets)
    theirs = svm.NuSVC(nu=0.3, tol=1e-6).fit(rows, targets, sample_weight=1 + (targets == 7))
    assert_same_decisions(ours, theirs, test)


@each_machine
@each_layout
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_fitted_attributes(name, classes, layout, weights):
    rows, targets, _ = problem(classes)
    # The RBF kernel is positive definite, so the coefficients are unique.
    ours, theirs = fit_both(name, layout(rows), targets, weights, gamma=0.3)
    attributes = {each for each in dir(theirs) if each.endswith("_") and not each.startswith("_")}
    for attribute in attributes - {"n_iter_", "coef_", "probA_", "probB_"}:
        assert_same(getattr(ours, attribute), getattr(theirs, attribute), attribute)
    assert type(ours.n_iter_) is type(theirs.n_iter_)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    assert not hasattr(ours, "coef_")


@each_machine
@each_layout
def test_linear_coefficients(name, classes, layout):
    rows, targets, _ = problem(classes)
    ours, theirs = fit_both(name, layout(rows), targets, kernel="linear")
    assert_same(ours.coef_, theirs.coef_)
    assert_same(ours.intercept_, theirs.intercept_)


def test_one_class_scores_and_fit_predict():
    rows, _, test = problem(0)
    ours, theirs = fit_both("OneClassSVM", rows, None, nu=0.2)
    assert_same(ours.score_samples(test), theirs.score_samples(test))
    off_the_boundary = np.abs(theirs.decision_function(rows)) > 1e-3
    first, second = (each.fit_predict(rows)[off_the_boundary] for each in (ours, theirs))
    assert_array_equal(first, second, strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_parameters_and_their_defaults(name):
    ours, theirs = (getattr(module, name)().get_params() for module in (gramian, svm))
    assert ours.keys() == theirs.keys() | {"n_jobs", "device", "warm_start", "approximate"}
    assert ours.get("probability", False) is False
    for key in theirs.keys() - {"cache_size", "probability"}:
        assert ours[key] == theirs[key], key


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_one_vs_rest_scores_and_breaking_ties(name):
    rows, targets, _ = problem(4)
    test = np.random.default_rng(2).normal(
        1, 0.5, (300, 6)
    )  # Between the classes, where votes tie.
    predictions = []
    for break_ties in (False, True):
        ours, theirs = fit_both(name, rows, targets, kernel="linear", break_ties=break_ties)
        assert_same_decisions(ours, theirs, test)
        predictions.append(ours.predict(test))
    assert np.any(predictions[0] != predictions[1])
    with pytest.raises(ValueError, match="break_ties"):
        ours.set_params(decision_function_shape="ovo").predict(test)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities(name, classes):
    rows, targets, test = problem(classes)
    ours, theirs = fit_both(name, rows, targets, probability=True, random_state=0)
    probabilities = ours.predict_proba(test)
    # The two draw different folds.
    assert np.abs(probabilities - theirs.predict_proba(test)).mean() < 0.05
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(ours.predict_log_proba(test), np.log(probabilities))
    assert_same(np.sign(ours.probA_), np.sign(theirs.probA_))
    assert ours.probB_.shape == theirs.probB_.shape


@each_machine
def test_max_iter_counts_steps_and_warns(name, classes):
    rows, targets, _ = problem(classes)
    kind = getattr(gramian, name)
    with pytest.warns(ConvergenceWarning):
        stopped = kind(max_iter=3).fit(rows, targets)
    assert np.all(stopped.n_iter_ == 3)
    assert stopped.fit_status_ == 1
    finished = kind().fit(rows, targets)
    assert np.all(finished.n_iter_ > 3)
    assert finished.fit_status_ == 0
