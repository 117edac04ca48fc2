"""KernelLogisticRegression. test_machines.py has what it shares with the other machines."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils import estimator_checks

import gramian
from gramian import KernelLogisticRegression

# scikit-learn 1.10 would rather have `alpha` than `C`, but the older ones lack it.
CONVERGES = pytest.mark.filterwarnings("error", "ignore:'C' was deprecated:FutureWarning")
GOLDEN = Path(__file__).parents[1] / "golden"
RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(400, 5)), RANDOM.normal(size=(30, 5))
NOISY = np.sin(2 * X) + 0.4 * RANDOM.normal(size=X.shape)
LABELS = {2: (NOISY[:, 0] > 1).astype(int), 3: NOISY[:, :3].argmax(axis=1), 5: NOISY.argmax(axis=1)}
WEIGHTS = RANDOM.integers(0, 4, size=400)
GRAM = np.exp(-0.2 * cdist(X, X, "cityblock"))
LAPLACIAN = "laplacian(gamma=0.2)"
SMALL_BUDGET = 0.15  # Megabytes, which the Gram matrix exceeds even in float.
WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]


def expected_failures(estimator):
    if estimator.kernel == "precomputed":
        return {"check_decision_proba_consistency": "it passes rows, and no kernel matrix"}
    return dict.fromkeys(WEIGHT_CHECKS, "gamma='scale' does not depend on the weights")


@pytest.mark.filterwarnings("ignore::UserWarning")
@estimator_checks.parametrize_with_checks(
    [KernelLogisticRegression(), KernelLogisticRegression(kernel="precomputed")],
    expected_failed_checks=expected_failures,
)
def test_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize("check", WEIGHT_CHECKS)
def test_weights_equal_repeats_once_gamma_is_fixed(check):
    getattr(estimator_checks, check)(
        "KernelLogisticRegression", KernelLogisticRegression(gamma=0.5)
    )


def exact_linear_model(**parameters):
    return LogisticRegression(solver="newton-cholesky", tol=1e-12, **parameters)


@CONVERGES
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0}], ids=str)
@pytest.mark.parametrize("classes", LABELS)
def test_the_linear_kernel_matches_sklearn(classes, class_weight, form):
    shared = {"C": 2.0, "class_weight": class_weight}
    theirs = exact_linear_model(**shared)
    if class_weight == "balanced":
        # scikit-learn 1.6 would balance the counts of rows. Later ones balance their weights.
        totals = np.bincount(LABELS[classes], WEIGHTS)
        theirs.set_params(class_weight=dict(enumerate(totals.mean() / totals)))
    theirs.fit(X, LABELS[classes], WEIGHTS)
    ours = KernelLogisticRegression(kernel="linear", tol=1e-14, **shared)
    ours.fit(form(X), LABELS[classes], WEIGHTS)
    assert_allclose(ours.predict_proba(NEW), theirs.predict_proba(NEW), atol=1e-6)
    assert_allclose(ours.predict_log_proba(NEW), theirs.predict_log_proba(NEW), atol=1e-5)
    assert_allclose(ours.decision_function(NEW), theirs.decision_function(NEW), atol=1e-5)
    assert_array_equal(ours.predict(NEW), theirs.predict(NEW))
    assert ours.dual_coef_.shape == (len(theirs.coef_), np.count_nonzero(WEIGHTS))


def objective(squared_norm, scores, labels, c):
    scores = scores if scores.ndim == 2 else np.c_[np.zeros(len(scores)), scores]
    return squared_norm / 2 - c * log_softmax(scores, axis=1)[np.arange(len(labels)), labels].sum()


@CONVERGES
@pytest.mark.parametrize(("classes", "c"), [(2, 1.0), (2, 1000.0), (3, 100.0)])
def test_the_gap_bounds_the_distance_from_the_optimum(classes, c):
    rows, labels, gram = X[:200], LABELS[classes][:200], GRAM[:200, :200]
    features = np.linalg.cholesky(gram)
    best = exact_linear_model(C=c).fit(features, labels)
    least = objective((best.coef_**2).sum(), best.decision_function(features), labels, c)
    for tol, cache_size in [(0.1, None), (1e-4, SMALL_BUDGET), (1e-9, None)]:
        model = KernelLogisticRegression(C=c, kernel=LAPLACIAN, tol=tol, cache_size=cache_size)
        coefficients = model.fit(rows, labels).dual_coef_
        squared_norm = (coefficients @ gram * coefficients).sum()
        reached = objective(squared_norm, model.decision_function(rows), labels, c)
        assert -1e-12 < 1 - least / reached <= model.dual_gap_ + 1e-12
        assert model.dual_gap_ <= tol


@CONVERGES
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("c", [1e-12, 1e9])
def test_extreme_c_meets_the_conditions_of_the_optimum(c, classes):
    labels = LABELS[classes][:100]
    model = KernelLogisticRegression(C=c, kernel=LAPLACIAN, tol=1e-12).fit(X[:100], labels)
    errors = (np.eye(classes)[labels] - model.predict_proba(X[:100]))[:, -len(model.intercept_) :]
    assert_allclose(model.dual_coef_.T / c, errors, atol=1e-4 * np.abs(errors).max())


def test_far_rows_have_finite_log_probabilities():
    model = KernelLogisticRegression(kernel="linear").fit(X, LABELS[3])
    scores = model.decision_function(1e6 * NEW)
    assert_allclose(model.predict_log_proba(1e6 * NEW), log_softmax(scores, axis=1))
    assert_array_equal(model.predict_proba(1e6 * NEW), np.eye(3)[scores.argmax(axis=1)])


@CONVERGES
def test_equal_rows_give_the_shares_of_the_classes():
    for rows in (np.zeros((400, 2)), np.ones((400, 2))):
        model = KernelLogisticRegression(kernel="linear").fit(rows, LABELS[3])
        assert_allclose(model.predict_proba(rows[:1])[0], np.bincount(LABELS[3]) / 400)


def test_rows_and_classes_without_weight_are_absent():
    names = np.array(["a", "b", "c"])[LABELS[3]]
    weights = WEIGHTS * (names != "b")
    kept = weights > 0
    model = KernelLogisticRegression(kernel="precomputed").fit(GRAM, names, weights)
    expected = KernelLogisticRegression(kernel=LAPLACIAN).fit(X[kept], names[kept], weights[kept])
    assert model.classes_.tolist() == ["a", "c"]
    assert_allclose(model.predict_proba(GRAM), expected.predict_proba(X), atol=1e-5)
    assert_array_equal(model.predict(GRAM), expected.predict(X))


@pytest.mark.parametrize(
    ("parameters", "labels", "message"),
    [
        ({}, np.zeros(400), "got 1 class"),
        ({"class_weight": {0: 0}}, LABELS[2], "got 1 class with a weight"),
        ({"C": np.inf}, LABELS[2], "C must be finite"),
        ({"C": 1e308}, LABELS[2], "overflow"),
        ({"max_iter": 0}, LABELS[2], "at least 1"),
    ],
)
def test_a_problem_without_a_model_is_refused(parameters, labels, message):
    with pytest.raises(ValueError, match=message):
        KernelLogisticRegression(**parameters).fit(X, labels)


@pytest.mark.parametrize(
    ("parameters", "advice"),
    [({"max_iter": 1}, "limit on iterations"), ({"tol": 1e-300}, "double precision")],
)
def test_stopping_short_warns(parameters, advice):
    with pytest.warns(ConvergenceWarning, match=f"short of the tolerance.*{advice}"):
        model = KernelLogisticRegression(C=100, **parameters).fit(X, LABELS[3])
    assert model.dual_gap_ > model.tol


@pytest.mark.filterwarnings("ignore:.*Mercer")
@pytest.mark.parametrize("classes", [2, 3])
def test_an_indefinite_kernel_claims_no_optimum(classes):
    with pytest.warns(ConvergenceWarning, match="no optimum"):
        model = KernelLogisticRegression(C=100, kernel="sigmoid", gamma=1).fit(X, LABELS[classes])
    assert model.dual_gap_ == np.inf
    assert np.isfinite(model.predict_log_proba(X)).all()


def test_the_first_saved_model_still_loads():
    recorded = json.loads((GOLDEN / "logistic-1.json").read_text())
    model = gramian.load(GOLDEN / "logistic-1.gramian")
    assert model.predict(recorded["rows"]).tolist() == recorded["labels"]
    assert_allclose(model.predict_proba(recorded["rows"]), recorded["probabilities"], atol=1e-9)
