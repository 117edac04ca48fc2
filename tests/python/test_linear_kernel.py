"""The linear kernel trains and predicts through weight vectors, to the same guarantees."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm

from gramian import SVC, SVR, KernelPCA, KernelRidge
from kkt import kkt_gap

# Rows, features and the share of values that are not zero.
SHAPES = [(2000, 5, 1), (1500, 60, 1), (2000, 80, 0.1), (1200, 2500, 0.004)]


def make_problem(seed):
    random = np.random.default_rng(seed)
    rows, features, density = SHAPES[seed % 4]
    X = random.normal(size=(rows, features)) * (random.random((rows, features)) < density)
    values = X @ random.normal(size=features)
    values = values / values.std() + 0.5 * random.normal(size=rows)
    if seed % 3 == 0 and density == 1:
        X = (X + 3) * np.geomspace(1, 100, features)
    C = 10 ** random.uniform(0.5, 1.5)
    if seed % 8 < 4:
        return SVC(kernel="linear", C=C), X, np.where(values > 0.3, 1, -1)
    return SVR(kernel="linear", C=C), X, values


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 5, 8, 9, 12])
def test_the_gap_is_proved_with_few_steps_of_smo(seed):
    model, X, y = make_problem(seed)
    model.fit(sparse.csr_array(X) if seed > 5 else X, y)
    if sparse.issparse(model.dual_coef_):
        model.dual_coef_ = model.dual_coef_.toarray()
    assert kkt_gap(model, X, y) <= model.kkt_gap_ <= model.tol
    # SMO alone would take more steps than there are support vectors.
    assert np.max(model.n_iter_) < len(model.support_) / 2


@pytest.mark.parametrize("seed", [3, 7])
def test_wide_sparse_rows_give_scikit_learns_function(seed):
    model, X, y = make_problem(seed)
    X = sparse.csr_array(X)
    weights = np.arange(len(y)) % 4
    model.set_params(C=0.3).fit(X, y, weights)
    peer = getattr(svm, type(model).__name__)(kernel="linear", C=0.3, tol=1e-5)
    peer.fit(X[weights > 0], y[weights > 0], weights[weights > 0])
    assert_allclose(model.coef_.toarray(), peer.coef_.toarray(), atol=0.01)
    assert_allclose(model.intercept_, peer.intercept_, atol=0.01)


@pytest.mark.parametrize("seed", [1, 3, 5])
def test_threads_do_not_change_the_fit(seed):
    model, X, y = make_problem(seed)
    one = model.set_params(n_jobs=1).fit(X, y).dual_coef_
    assert_array_equal(model.set_params(n_jobs=3).fit(X, y).dual_coef_, one)


def pairwise_expansion(model, rows):
    """Σ coefficient · K + intercept for each class pair, from the support vectors."""
    kernel = (sparse.csr_array(rows) @ sparse.csr_array(model.support_vectors_).T).toarray()
    coefficients = sparse.csr_array(model.dual_coef_).toarray()
    own = np.repeat(np.arange(len(model.classes_)), model.n_support_)
    sums = [
        kernel @ (coefficients[second - 1] * (own == first) + coefficients[first] * (own == second))
        for first, second in itertools.combinations(range(len(model.classes_)), 2)
    ]
    return np.column_stack(sums) + model.intercept_


# The weight vectors are dense, dense, sparse, and then twice too large to be made.
@pytest.mark.parametrize(
    ("classes", "features", "length"),
    [(3, 5, 5), (6, 37, 9), (4, 200_000, 30), (40, 20_000, 150), (40, 500, 500)],
)
def test_decision_values_are_those_of_the_expansion(classes, features, length):
    random = np.random.default_rng(classes)
    X = sparse.random_array(
        (150, features), density=length / features, format="csr", random_state=random
    )
    X, new = X[:120], X[100:]
    model = SVC(kernel="linear", decision_function_shape="ovo")
    model.fit(X.toarray() if length == features else X, np.arange(120) % classes)
    assert_allclose(
        model.decision_function(new), pairwise_expansion(model, new), atol=model.tol / 2
    )
    for kind in (np.float64, np.float32):
        dense = new[:5].toarray().astype(kind)
        expected = pairwise_expansion(model, dense)
        assert_allclose(model.decision_function(dense), expected, atol=model.tol / 2)


def test_the_other_machines_predict_in_double():
    random = np.random.default_rng(0)
    X, new = random.normal(size=(60, 11)), random.normal(size=(9, 11))
    ridge = KernelRidge(kernel="linear").fit(X, X[:, :5] ** 2)
    assert_allclose(ridge.predict(new), new @ X.T @ ridge.dual_coef_, atol=1e-12)
    pca = KernelPCA(3, kernel="linear").fit(X)
    axes = np.linalg.svd(X - X.mean(axis=0))[2][:3]
    assert_allclose(abs(pca.transform(new)), abs((new - X.mean(axis=0)) @ axes.T), atol=1e-9)


def test_overflow_names_its_row():
    model = SVC(kernel="linear", C=1000).fit([[0.0], [0.1]], [0, 1])
    with pytest.raises(ValueError, match=r"overflow.*row 1"):
        model.predict([[0.0], [1e308], [1e308]])
