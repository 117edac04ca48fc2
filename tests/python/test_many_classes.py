"""Many classes are trained and predicted by methods of their own."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel

import gramian
from gramian import SVC

pytestmark = pytest.mark.filterwarnings("ignore::gramian.ProbabilityMismatchWarning")


def clusters(sizes, spread=0.7, width=6):
    random = np.random.default_rng(0)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = random.normal(size=(len(sizes), width))[y] + spread * random.normal(size=(len(y), width))
    return X, y


def coefficients_by_pair(model, rows):
    """A row for each class pair, and a column for each training row."""
    owners = np.repeat(np.arange(len(model.classes_)), model.n_support_)
    pairs = list(itertools.combinations(range(len(model.classes_)), 2))
    matrix = np.zeros((len(pairs), rows))
    for function, (first, second) in enumerate(pairs):
        for owner, row in ((first, second - 1), (second, first)):
            own = owners == owner
            matrix[function, model.support_[own]] = model.dual_coef_[row, own]
    return pairs, matrix


def largest_gap(model, gram, y):
    """`gram` has a row for each row that is predicted, and a column for each support vector."""
    pairs, matrix = coefficients_by_pair(model, len(y))
    gaps = []
    for (first, second), beta, sums in zip(pairs, matrix, matrix @ gram.T, strict=True):
        signs = (y == first).astype(float) - (y == second)
        assert abs(beta.sum()) < 1e-9
        assert (beta * signs >= 0).all()
        gradient = signs - sums
        can_rise = (signs != 0) & (beta < np.maximum(signs, 0) * model.C)
        can_fall = (signs != 0) & (beta > np.minimum(signs, 0) * model.C)
        gaps.append(gradient[can_rise].max() - gradient[can_fall].min())
    return max(gaps)


# The first has more rows than are packed at once, and classes on both sides of the limit of small.
@pytest.mark.parametrize("sizes", [[150, 128, 1, 129, 2, *[90] * 11], [3] * 40])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_every_pair_is_solved_on_any_number_of_threads(sizes, kernel):
    X, y = clusters(sizes)
    X[1], X[2] = X[0], X[0]
    one, many = (
        SVC(kernel=kernel, gamma=0.2, C=3, n_jobs=jobs, cache_size=size).fit(X, y)
        for jobs, size in ((1, None), (3, 1))
    )
    assert_array_equal(one.dual_coef_, many.dual_coef_)
    assert_array_equal(one.intercept_, many.intercept_)
    gram = pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.2)
    assert largest_gap(one, gram, y) <= one.kkt_gap_ + 1e-12 <= one.tol


def test_a_nearly_symmetric_matrix_is_solved_as_prediction_reads_it():
    X, y = clusters([7] * 20)
    gram = rbf_kernel(X) + np.random.default_rng(1).uniform(0, 1e-5, (len(y), len(y)))
    model = SVC(kernel="precomputed", C=100, tol=1e-7).fit(gram, y)
    assert largest_gap(model, gram, y) <= 1e-7


@pytest.mark.parametrize(
    ("name", "form", "kernel"),
    [
        ("SVC", np.asarray, "poly"),
        ("SVC", np.asarray, rbf_kernel),
        ("SVC", sparse.csr_matrix, "rbf"),
        ("NuSVC", np.asarray, "rbf"),
    ],
)
def test_the_model_is_that_of_scikit_learn(name, form, kernel):
    X, y = clusters([8, 12] * 10)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    settings = {"kernel": kernel, "tol": 1e-8, "decision_function_shape": "ovo"}
    settings |= {"class_weight": {3: 2.5}} if name == "SVC" else {}
    ours, theirs = (
        getattr(module, name)(**settings).fit(form(X), y, weights) for module in (gramian, svm)
    )
    test = form(X[:50] + 0.3)
    assert_allclose(ours.decision_function(test), theirs.decision_function(test), atol=1e-4)
    assert_array_equal(ours.predict(test), theirs.predict(test))


@pytest.mark.parametrize(
    ("sizes", "C"), [([4] * 60, 1), ([4] * 20, 1e7), ([36] * 64, 0.3), ([45] * 17, 0.7)]
)
def test_a_label_is_that_of_a_full_count_of_votes(sizes, C):
    X, y = clusters(sizes, spread=3)  # The classes overlap, so that many votes are tied.
    model = SVC(C=C, gamma=1e-4 if C > 1 else 0.02, decision_function_shape="ovo").fit(X, y)
    test = 3 * np.random.default_rng(1).normal(size=(203, X.shape[1]))
    pairs, matrix = coefficients_by_pair(model, len(y))
    values = rbf_kernel(test, X, gamma=model.gamma) @ matrix.T + model.intercept_
    winners = np.where(values > 0, *np.transpose(pairs))
    assert_array_equal(model.predict(test), [np.bincount(row).argmax() for row in winners])
    together = model.decision_function(test)
    assert_allclose(together, values, atol=model.tol / 2)
    assert_array_equal(model.decision_function(test[5:6]), together[5:6])


def test_a_close_vote_is_counted_in_full():
    X, y = clusters([2] * 70)
    model = SVC(kernel="precomputed", decision_function_shape="ovo").fit(rbf_kernel(X), y)
    # Values that come from no kernel rank the classes in no clear order.
    test = np.random.default_rng(1).normal(size=(50, len(y))) ** 3
    pairs, matrix = coefficients_by_pair(model, len(y))
    winners = np.where(test @ matrix.T + model.intercept_ > 0, *np.transpose(pairs))
    assert_array_equal(model.predict(test), [np.bincount(row).argmax() for row in winners])


@pytest.mark.parametrize("method", ["predict", "decision_function"])
def test_an_overflow_names_its_row(method):
    X, y = clusters([3] * 20)
    model = SVC(kernel="poly").fit(X, y)
    X[7] *= 1e200
    with pytest.raises(ValueError, match=r"overflow.*row 7 "):
        getattr(model, method)(X)


@pytest.mark.filterwarnings("ignore:in cross-validation")
def test_probabilities_solve_the_coupling_problem():
    classes = 120
    X, y = clusters([5] * classes)
    model = SVC(probability=True, decision_function_shape="ovo", random_state=0).fit(X, y)
    for row, values, found in zip(
        X, model.decision_function(X[:5]), model.predict_proba(X[:5]), strict=False
    ):
        wins = np.zeros((classes, classes))
        upper = np.triu_indices(classes, 1)
        wins[upper] = np.clip(
            1 / (1 + np.exp(model.probA_ * values + model.probB_)), 1e-7, 1 - 1e-7
        )
        wins.T[upper] = 1 - wins[upper]
        quadratic = np.diag((wins**2).sum(axis=0)) - wins * wins.T
        expected = np.linalg.solve(quadratic, np.ones(classes))
        assert_allclose(found, expected / expected.sum(), atol=1e-11)
        assert_array_equal(model.predict_proba([row])[0], found)


PEAK_OF_A_FIT = """
import re
import numpy as np
from gramian import SVC

def megabytes(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024

random = np.random.default_rng(0)
y = np.repeat(np.arange(600), 3)
X = random.normal(size=(600, 5))[y] + random.normal(size=(len(y), 5))
before = megabytes("VmRSS")
SVC(cache_size=1).fit(X, y).predict(X[:10])
print(megabytes("VmHWM") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The peak is read from /proc.")
def test_a_fit_takes_little_more_memory_than_its_model():
    classes, rows = 600, 1800
    model_megabytes = (8 * (classes - 1) * rows + 136 * classes * (classes - 1) / 2) / 2**20
    output = subprocess.check_output([sys.executable, "-c", PEAK_OF_A_FIT], text=True)
    assert float(output) < model_megabytes + 25
