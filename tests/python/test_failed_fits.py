"""A fit that fails leaves neither the earlier model nor any part of its own."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import gramian

X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=list("abc"))
Y = (X["a"] > 0).to_numpy(dtype=int)
ESTIMATORS = [
    gramian.SVC(),
    gramian.NuSVC(),
    gramian.SVR(),
    gramian.NuSVR(),
    gramian.OneClassSVM(),
    gramian.KernelRidge(),
    gramian.KernelPCA(2, fit_inverse_transform=True),
    gramian.KernelPerceptron(),
    gramian.KernelLogisticRegression(),
    gramian.Nystroem(),
    gramian.RandomFourierFeatures(),
    gramian.SpectrumRepair("rbf"),
    gramian.TunedSVC(C=[1, 2], gamma=1),
    gramian.TunedSVR(C=[1, 2], gamma=1, epsilon=0.1),
]


def assert_unfitted(model):
    assert vars(model).keys() == vars(clone(model)).keys()
    with pytest.raises(NotFittedError):
        model.predict(X) if hasattr(model, "predict") else model.transform(X)


@pytest.mark.parametrize(
    ("parameters", "rows", "message"),
    [
        ({"n_jobs": 0}, X, "n_jobs"),
        ({"kernel": "rbf +"}, X, "kernel"),
        ({}, X.where(X > -1), "NaN"),
        ({"kernel": "chi2"}, X, "chi2"),
    ],
    ids=["parameter", "kernel", "rows", "engine"],
)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_a_failed_refit_leaves_the_estimator_unfitted(estimator, parameters, rows, message):
    model = clone(estimator).fit(X, Y)
    with pytest.raises(ValueError, match=message):
        model.set_params(**parameters).fit(rows, Y)
    assert_unfitted(model)


@pytest.mark.parametrize("estimator", [gramian.SVC(), gramian.KernelRidge()], ids=repr)
def test_an_interrupted_refit_leaves_the_estimator_unfitted(estimator):
    def interrupted(left, right):
        raise KeyboardInterrupt

    model = clone(estimator).fit(X, Y)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(kernel=interrupted).fit(X, Y)
    assert_unfitted(model)


def test_a_warning_that_is_turned_into_an_error_fails_the_fit():
    model = gramian.SVC(max_iter=1)
    with warnings.catch_warnings(action="error"), pytest.raises(ConvergenceWarning):
        model.fit(X, Y)
    assert_unfitted(model)


def test_a_failed_partial_fit_keeps_what_the_earlier_ones_learnt():
    model = gramian.KernelPerceptron()
    with pytest.raises(ValueError, match="not among"):
        model.partial_fit(X, Y + 1, classes=[0, 1])
    assert_unfitted(model)
    scores = model.partial_fit(X, Y, classes=[0, 1]).decision_function(X)
    with pytest.raises(ValueError, match="not among"):
        model.partial_fit(X, Y + 1)
    assert (model.decision_function(X) == scores).all()
