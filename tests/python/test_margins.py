"""The margin's width and the slack, against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel

import gramian
from gramian import SVC, NuSVC

X = np.random.default_rng(0).normal(size=(120, 3))
Y = np.where(X[:, 0] + X[:, 1] * X[:, 2] > 0, 7, 3)
GRAM = rbf_kernel(X, gamma=0.5)


def test_a_gap_on_a_line():
    model = SVC(kernel="linear", C=np.inf).fit([[-2], [0], [3], [4]], ["a", "a", "b", "b"])
    assert model.margin_ == pytest.approx(3)
    assert_allclose(model.slack([[-1], [1.5], [0]], ["a", "a", "b"]), [0, 1, 2], atol=1e-6)


@pytest.mark.parametrize(("kernel", "rows"), [("rbf", X), ("precomputed", GRAM)])
@pytest.mark.parametrize(("ours", "theirs"), [(SVC, svm.SVC), (NuSVC, svm.NuSVC)])
def test_against_scikit_learn(ours, theirs, kernel, rows, tmp_path):
    reference = theirs(gamma=0.5, tol=1e-8).fit(X, Y)
    coefficients, support = reference.dual_coef_[0], reference.support_
    width = 2 / np.sqrt(coefficients @ GRAM[np.ix_(support, support)] @ coefficients)
    slack = (1 - np.where(Y == 7, 1, -1) * reference.decision_function(X)).clip(0)
    model = ours(kernel=kernel, gamma=0.5, tol=1e-8).fit(rows, Y)
    gramian.save(model, tmp_path / "model")
    models = [model, gramian.load(tmp_path / "model")]
    if kernel == "rbf":
        gramian.save_libsvm_model(model, tmp_path / "text")
        models.append(gramian.load_libsvm_model(tmp_path / "text"))
    for each in models:
        assert each.margin_ == pytest.approx(width, rel=1e-5)
        assert_allclose(each.slack(rows, Y), slack, atol=1e-4)


def test_a_refit_with_a_larger_c_narrows_the_margin():
    model = SVC(C=0.5)
    wide = model.fit(X, Y).margin_
    assert model.set_params(C=50).fit(X, Y).margin_ < wide


def test_what_has_no_margin():
    assert not hasattr(SVC(), "margin_")
    three = SVC().fit(X, np.arange(len(X)) % 3)
    assert not hasattr(three, "margin_")
    with pytest.raises(ValueError, match="two classes"):
        three.slack(X, Y)
    with pytest.raises(ValueError, match="label of row 1"):
        SVC().fit(X, Y).slack(X[:2], [3, 4])
