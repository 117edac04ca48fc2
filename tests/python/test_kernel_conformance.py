"""What every leaf and every combinator must do."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm

import gramian
from gramian import kernels
from kernel_formulas import CASES, block_dot, random_case

COLUMNS = 5
ALL = [*CASES, *(random_case(np.random.default_rng(seed), COLUMNS, 3) for seed in range(20))]
NUMERIC = [case for case in ALL if case.data in ("signed", "non-negative")]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: str(case.kernel)[:60])


def draw(case, count, seed=0):
    random = np.random.default_rng(seed)
    if case.data == "dna":
        return ["".join(random.choice(list("ACGT"), 12)) for _ in range(count)]
    if case.data == "words":
        return ["".join(random.choice(list("abABéÉ語\x01"), row % 15)) for row in range(count)]
    rows = random.normal(size=(count, COLUMNS)) * (random.random((count, COLUMNS)) < 0.7)
    rows[1] = 0
    return np.abs(rows) if case.data == "non-negative" else rows


def labels(count):
    return np.random.default_rng(5).integers(2, size=count)


def assert_close(actual, expected, tolerance=1e-10):
    assert_allclose(actual, expected, rtol=0, atol=tolerance * max(np.abs(expected).max(), 1))


@each(ALL)
def test_the_closed_form(case):
    X, Z = draw(case, 11), draw(case, 7, seed=1)
    assert_close(case.kernel(X, Z), case.matrix(X, Z))
    assert_close(case.kernel(Z), case.matrix(Z, Z))


@each(ALL)
def test_symmetry_and_semi_definiteness(case):
    matrix = case.kernel(draw(case, 70))
    assert_close(matrix, matrix.T, 1e-13)
    eigenvalues = np.linalg.eigvalsh(matrix)
    assert (eigenvalues[0] > -1e-10 * eigenvalues[-1]) == case.semi_definite


@each(NUMERIC)
def test_sparse_rows_give_what_dense_ones_do(case):
    X, Z = draw(case, 40), draw(case, 9, seed=1)
    expected = case.kernel(X, Z)
    left, right = sparse.csr_array(X), sparse.csr_array(Z)
    for pair in ((left, right), (left, Z), (X, right)):
        assert_close(case.kernel(*pair), expected)


@each([case for case in NUMERIC if not re.search("columns|weights", str(case.kernel))])
def test_wide_sparse_rows(case):
    random = np.random.default_rng(2)
    narrow = np.abs(random.normal(size=(30, 200))) * (random.random((30, 200)) < 0.02)
    wide = sparse.csr_array(narrow)
    wide = sparse.csr_array((wide.data, wide.indices * 5000, wide.indptr), shape=(30, 10**6))
    assert_close(case.kernel(wide[:20], wide[15:]), case.kernel(narrow[:20], narrow[15:]))


@each(ALL)
def test_text_and_pickles_give_the_kernel_back(case):
    X = draw(case, 6)
    parsed = kernels.parse(str(case.kernel), {"block_dot": block_dot})
    for copy in (parsed, pickle.loads(pickle.dumps(case.kernel))):
        assert copy == case.kernel
        assert_array_equal(copy(X), case.kernel(X))


@each(ALL)
@pytest.mark.filterwarnings("ignore:.*semi-definite")
def test_a_stored_model_predicts_the_same(case, tmp_path):
    X, Z = draw(case, 40), draw(case, 9, seed=1)
    model = gramian.SVC(kernel=case.kernel, C=0.1).fit(X, labels(40))
    copies = [pickle.loads(pickle.dumps(model))]
    if "@" not in str(case.kernel):
        gramian.save(model, tmp_path / "model")
        copies.append(gramian.load(tmp_path / "model"))
    for copy in copies:
        assert (copy.kernel, copy.kernel_) == (case.kernel, model.kernel_)
        assert_array_equal(copy.decision_function(Z), model.decision_function(Z))


def assert_same_model(kernel, X, Z, layout=lambda rows: rows):
    matrix = kernel(X)
    # A target that the kernel can follow keeps both solvers quick.
    y = matrix @ np.random.default_rng(3).normal(size=len(matrix))
    y /= y.std()
    options = {"C": 1 / matrix.diagonal().mean(), "epsilon": 0.05, "tol": 1e-5}
    ours = gramian.SVR(kernel=kernel, **options).fit(layout(X), y)
    theirs = svm.SVR(kernel="precomputed", **options).fit(matrix, y)
    assert_close(ours.predict(layout(Z)), theirs.predict(kernel(Z, X)), 1e-3)


@each([case for case in ALL if case.semi_definite])
def test_the_model_is_that_of_the_precomputed_matrix(case):
    assert_same_model(case.kernel, draw(case, 60), draw(case, 20, seed=1))


@each([case for case in CASES if case.semi_definite])
def test_so_it_is_on_rows_enough_for_single_precision_tiles(case):
    assert_same_model(case.kernel, draw(case, 1600), draw(case, 50, seed=1))


@each([case for case in CASES if case.semi_definite and case in NUMERIC])
def test_so_it_is_on_sparse_rows(case):
    assert_same_model(case.kernel, draw(case, 200), draw(case, 20, seed=1), sparse.csr_array)
