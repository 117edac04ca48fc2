"""The parameter ``approximate`` of the table estimators."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gramian import TableAnomalyDetector, TableClassifier, TableRegressor


def surface(rows, seed=0):
    X = np.random.default_rng(seed).uniform(-2, 2, (rows, 2))
    return X, X[:, 1] - np.sin(2 * X[:, 0])


@pytest.mark.parametrize("method", ["cells:150", "low_rank:64"])
def test_a_regressor_is_near_the_truth_and_survives_a_pickle(method):
    model = TableRegressor(machine="ridge", C=100, gamma=0.5, approximate=method).fit(*surface(700))
    assert model.approximation_ == method.split(":")[0]
    X, y = surface(300, seed=1)
    assert model.score(X, y) > 0.98
    copy = pickle.loads(pickle.dumps(model))
    assert copy.approximation_ == model.approximation_
    assert_array_equal(copy.predict(X), model.predict(X))


@pytest.mark.parametrize(("approximate", "method"), [(False, None), (None, None), (True, "cells")])
def test_a_small_table_is_approximate_only_when_asked(approximate, method):
    X, y = surface(100)
    classifier = TableClassifier(C=1, gamma=1, approximate=approximate).fit(X, y > 0)
    detector = TableAnomalyDetector(gamma=0.3, approximate=approximate).fit(X)
    assert classifier.approximation_ == detector.approximation_ == method


def test_only_none_lets_the_fit_decide():
    X, y = surface(20001)
    model = TableClassifier(C=1, gamma=1, time_limit=1e-9)
    with pytest.warns(UserWarning, match="time limit cut short"):
        assert model.fit(X, y > 0).approximation_ is None
    with pytest.warns(UserWarning, match="time limit") as caught:
        assert model.set_params(approximate=None).fit(X, y > 0).approximation_ == "cells"
    assert any("approximate=False forbids that" in str(each.message) for each in caught)


@pytest.mark.parametrize("approximate", ["fast", "cells:3", 1])
def test_a_wrong_value_is_refused(approximate):
    with pytest.raises(ValueError, match="'approximate' parameter"):
        TableRegressor(approximate=approximate).fit(*surface(20))
