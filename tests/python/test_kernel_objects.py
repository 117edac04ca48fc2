"""Kernels as text, as objects and as parameters of estimators."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.datasets import make_circles
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score

import gramian
from gramian import SVC
from gramian import kernels as k

X, Y = make_circles(80, noise=0.1, factor=0.4, random_state=0)
FRAME = pd.DataFrame(X, columns=["age", 'say "hi"'])
WORDS = ["abab", "abba", "baab", "xyxy", "xyyx", "yxxy"]


@pytest.mark.parametrize(
    ("text", "kernel"),
    [
        ("0.7*rbf(gamma=2) + 0.3*poly(3, 1, 1)", 0.7 * k.rbf(2) + 0.3 * k.poly(3, 1, 1)),
        ("rbf + linear * cosine ^ 2", k.rbf() + k.linear() * k.cosine() ** 2),
        ("(linear + 1)**2", (k.linear() + 1) ** 2),
        ("2*rbf", np.float64(2) * k.rbf()),
        ("?*rbf + ?*chi2", k.learned(k.rbf()) + k.learned(k.chi2())),
        ('rbf(columns=[0, "age"])', k.columns(k.rbf(), [0, "age"])),
        ("spectrum(k=5, fold_case=true)", k.spectrum(5, fold_case=True)),
    ],
)
def test_text_and_objects_agree(text, kernel):
    assert k.parse(text) == kernel
    assert k.parse(text) != kernel + 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: k.parse("rbf(gamma=2) + * poly"), r"column 16.*\n.*\n {17}\^"),
        (lambda: k.parse("rbf + gauss"), "column 7: unknown kernel 'gauss'"),
        (lambda: k.parse("@mine"), "mine"),
        (lambda: k.parse("rbf - poly"), "semi-definite"),
        (lambda: -0.5 * k.rbf(), "negative.*semi-definite"),
        (lambda: k.rbf() - k.poly(), "negative.*semi-definite"),
        (lambda: k.rbf() + -1, "negative.*semi-definite"),
        (lambda: k.rbf() ** 0.5, "whole number"),
        (lambda: k.rbf(gamma=1, sigma=1), "not both"),
        (lambda: k.matern(nu=1), "0.5, 1.5 or 2.5"),
        (lambda: k.parse("exp(" * 32 + "rbf" + ")" * 32), "32 levels"),
        (lambda: k.parse("(" * 100_000), "32 levels"),
        (lambda: k.parse("+".join(["rbf"] * 1024)), "1024 terms"),
        (lambda: (k.rbf() + k.chi2())(X), "chi2"),
        (lambda: SVC(kernel="intersection").fit(np.abs(X), Y).predict(X), "intersection"),
        (lambda: k.spectrum()(X), "spectrum"),
        (lambda: SVC(kernel="laplacian").fit(WORDS, [0, 1] * 3), "laplacian"),
        (lambda: k.weighted_degree()(["AC", "ACG"]), "weighted_degree"),
        (lambda: k.spectrum()(["AC", None]), "row 1 is None"),
        (lambda: k.columns(k.rbf(), [2])(X), "column"),
        (lambda: k.columns(k.rbf(), [2])(sparse.csr_array(X)), "no column 2"),
        (lambda: k.columns(k.rbf(), ["age"])(X), "age"),
        (lambda: k.rbf()(X, X[:, :1]), "same number of features"),
        (lambda: k.rbf()(FRAME, FRAME.iloc[:, ::-1]), "same column names"),
        (lambda: (k.rbf() + k.poly()).set_params(gamma=1), "rbf__gamma"),
    ],
)
def test_errors_name_their_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_without_an_estimator_the_defaults_are_one_one_and_three():
    assert_allclose(k.parse("rbf + poly")(X), rbf_kernel(X, gamma=1) + (X @ X.T + 1) ** 3)


@pytest.mark.parametrize(
    "kernel", ["rbf(sigma=2) + poly", k.rbf(sigma=2) + k.poly()], ids=["text", "object"]
)
def test_what_is_left_out_comes_from_the_estimator(kernel):
    model = SVC(kernel=kernel, degree=2, coef0=0.5, tol=1e-7).fit(X, Y)
    scale = 1 / (2 * X.var())
    matrix = rbf_kernel(X, gamma=1 / 8) + polynomial_kernel(X, degree=2, gamma=scale, coef0=0.5)
    assert_allclose(model.kernel_(X), matrix)
    expected = svm.SVC(kernel="precomputed", tol=1e-7).fit(matrix, Y).decision_function(matrix)
    assert_allclose(model.decision_function(X), expected, atol=1e-4)


def test_columns_are_named_by_the_frame():
    kernel = k.columns(k.rbf(2), ['say "hi"']) + k.columns(k.linear(), ["age"])
    by_position = k.columns(k.rbf(2), [1]) + k.columns(k.linear(), [0])
    assert_array_equal(kernel(FRAME), by_position(X))
    assert SVC(kernel=str(kernel)).fit(FRAME, Y).kernel_ == by_position


@pytest.mark.parametrize(
    "form", [list, tuple, np.array, lambda words: pd.Series(words, index=range(9, 3, -1))]
)
def test_strings_come_in_any_flat_sequence(form):
    model = SVC(kernel="spectrum(k=2)").fit(form(WORDS), [0, 0, 0, 1, 1, 1])
    assert model.predict(form(WORDS[::-1])).tolist() == [1, 1, 1, 0, 0, 0]
    assert model.support_vectors_.tolist() == [WORDS[row] for row in model.support_]


def test_strings_cross_validate():
    scores = cross_val_score(SVC(kernel=k.spectrum(1)), WORDS, [0, 0, 0, 1, 1, 1], cv=3)
    assert scores.tolist() == [1, 1, 1]


def test_parameters_are_named_by_their_part():
    kernel = 2 * k.rbf(sigma=3) + 4 * k.linear() ** 5
    assert kernel.get_params() == {
        "scale_1__weight": 2,
        "rbf__gamma": None,
        "rbf__sigma": 3,
        "scale_2__weight": 4,
        "power__exponent": 5,
    }
    assert clone(kernel).set_params(**kernel.get_params()) == kernel
    assert kernel.set_params(gamma=7, scale_2__weight=1) == 2 * k.rbf(7) + 1 * k.linear() ** 5


def test_setting_a_parameter_leaves_a_shared_kernel_alone():
    shared = k.rbf(1)
    first, second, composed = SVC(kernel=shared), SVC(kernel=shared), shared + 1
    first.set_params(kernel__gamma=2)
    assert (first.get_params()["kernel__gamma"], second.kernel) == (2, k.rbf(1))
    shared.set_params(gamma=3)
    assert composed == k.rbf(1) + 1


@pytest.mark.parametrize(
    "kernel", ["rbf + 0.1*linear", k.rbf() + 0.1 * k.linear()], ids=["text", "object"]
)
def test_a_search_reaches_nested_parameters(kernel):
    search = GridSearchCV(SVC(kernel=kernel), {"kernel__rbf__gamma": [1e-4, 2, 1e4]}).fit(X, Y)
    assert search.best_estimator_.kernel_ == k.rbf(2) + 0.1 * k.linear()


def test_libsvm_files_refuse_an_expression(tmp_path):
    with pytest.raises(ValueError, match="LIBSVM"):
        gramian.save_libsvm_model(SVC(kernel="rbf + linear").fit(X, Y), tmp_path / "model")
