"""Python functions as kernels."""

import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel

import gramian
from gramian import SVC
from gramian import kernels as k

X = np.random.default_rng(0).normal(size=(3000, 3))
Y = (X**2).sum(axis=1) > 2.4

alone_and_composed = pytest.mark.parametrize(
    "compose", [lambda f: f, lambda f: f + k.rbf()], ids=["alone", "composed"]
)


def shared_members(left, right):
    return [[len(a & b) for b in right] for a in left]


@alone_and_composed
def test_the_function_never_sees_the_whole_matrix(compose):
    sizes = []

    def recorded(left, right):
        sizes.append(len(left) * len(right))
        return rbf_kernel(left, right)

    model = SVC(kernel=compose(recorded), n_jobs=2).fit(X, Y)
    assert model.score(X, Y) > 0.98
    assert max(sizes) < len(X) ** 2 / 8


@pytest.mark.parametrize("rows", [1000, 3000])
def test_the_function_is_called_on_few_blocks(rows):
    heights = []

    def recorded(left, right):
        heights.append(len(left))
        return np.exp(left @ right.T / 8)

    model = SVC(kernel=recorded, n_jobs=1).fit(X[:rows], Y[:rows])
    assert len(heights) < len(model.support_) / 4
    heights.clear()
    model.predict(X)
    assert len(heights) <= 1 + len(X) / 90


@alone_and_composed
def test_the_budget_changes_no_result(compose):
    def nearness(left, right):  # It uses no matrix product, whose rounding depends on the block.
        return 1 / (1 + (left[:, :1] - right[:, 0]) ** 2 + (left[:, 1:2] - right[:, 1]) ** 2)

    settings = {"kernel": compose(nearness), "probability": True, "random_state": 0}
    labels = np.digitize(X[:500, 0] + X[:500, 2], [-0.5, 0.5])
    roomy, tight = (SVC(**settings, cache_size=size).fit(X[:500], labels) for size in (100, 1))
    assert_array_equal(roomy.dual_coef_, tight.dual_coef_)
    assert_array_equal(roomy.probA_, tight.probA_)


@pytest.mark.filterwarnings("ignore:.*whole tables")
@alone_and_composed
@pytest.mark.parametrize("rows", [30, 3000])
def test_its_exception_reaches_the_caller(compose, rows):
    raised = KeyError("mine")

    def failing(left, right):
        raise raised

    model = SVC(kernel=compose(failing), n_jobs=2)
    with pytest.raises(KeyError) as caught:
        model.fit(X[:rows], Y[:rows])
    assert caught.value is raised


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda left, right: left[:, 0], "@?lambda.*shape"),
        (lambda left, right: left @ right.T * np.nan, "NaN"),
        (lambda left, right: left @ right.T * 1j, "real numbers"),
    ],
)
def test_a_bad_result_is_explained(function, message):
    with pytest.raises(ValueError, match=message):
        SVC(kernel=function).fit(X[:30], Y[:30])


def test_alone_it_gets_the_items_as_they_were_given():
    table = rbf_kernel(X[:200])
    numbers = np.arange(200)[:, None]

    def look_up(left, right):
        return table[np.ix_(left[:, 0], right[:, 0])]

    ours = SVC(kernel=look_up, tol=1e-7).fit(numbers[:150], Y[:150])
    theirs = svm.SVC(kernel="precomputed", tol=1e-7).fit(table[:150, :150], Y[:150])
    expected = theirs.decision_function(table[150:, :150])
    assert_allclose(ours.decision_function(numbers[150:]), expected, atol=1e-4)
    assert_array_equal(ours.support_, theirs.support_)


def test_a_frame_stays_a_frame():
    frame = pd.DataFrame({"town": list("abab"), "size": [1, 2, 3, None]}, index=[7, 5, 3, 1])
    same_town = k.function(lambda x, z: x["town"].to_numpy()[:, None] == z["town"].to_numpy())
    assert_array_equal((2 * same_town)(frame, frame[:1]), [[2], [0], [2], [0]])


def test_functions_of_one_name_stay_apart():
    kernel = k.function(lambda x, z: x @ z.T) + k.function(lambda x, z: (x @ z.T) ** 2) * 3
    products = X[:5] @ X[:5].T
    assert_allclose(kernel(X[:5]), products + 3 * products**2)


def test_a_model_of_objects_pickles_but_does_not_save(tmp_path):
    sets = [{1, 2}, {1, 3}, {7, 8}, {8, 9}]
    model = SVC(kernel=k.normalize(shared_members)).fit(sets, [0, 0, 1, 1])
    with pytest.raises(TypeError, match="never code"):
        gramian.save(model, tmp_path / "model")
    copy = pickle.loads(pickle.dumps(model))
    del model
    assert copy.predict([{8}, {1, 5}]).tolist() == [1, 0]


def test_a_model_whose_function_leads_back_to_it_is_freed():
    class Owner:
        def kernel(self, left, right):
            return left @ right.T

    owner, test = Owner(), X[30:40].copy()
    owner.model = SVC(kernel=owner.kernel).fit(X[:30], Y[:30])
    owner.model.predict(test)
    references = [weakref.ref(owner), weakref.ref(test)]
    del owner, test
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def scaled_to_the_training_rows(left, right):
    return rbf_kernel(left, right, gamma=1 / np.var(right))


def by_looking_up(left, right):
    """It ignores the values that it is given, as many functions written for scikit-learn do."""
    return rbf_kernel(X[:200] if len(left) == 200 else X[200:230], X[:200])


@pytest.mark.filterwarnings("ignore:.*whole tables")
@pytest.mark.parametrize("function", [scaled_to_the_training_rows, by_looking_up])
@pytest.mark.parametrize("name", ["SVC", "SVR"])
def test_a_function_that_needs_whole_tables_gives_the_model_of_scikit_learn(name, function):
    ours, theirs = (
        getattr(module, name)(kernel=function, tol=1e-7).fit(X[:200], Y[:200])
        for module in (gramian, svm)
    )
    method = "decision_function" if name == "SVC" else "predict"
    expected = getattr(theirs, method)(X[200:230])
    for model in (ours, pickle.loads(pickle.dumps(ours))):
        assert_allclose(getattr(model, method)(X[200:230]), expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*whole tables")
def test_a_whole_matrix_beyond_the_memory_budget_is_refused():
    model = SVC(kernel=scaled_to_the_training_rows, cache_size=1)
    with pytest.raises(MemoryError, match=r"1000 x 1000 matrix needs 7\.6 MB.*cache_size"):
        model.fit(X[:1000], Y[:1000])
    model.fit(X[:200], Y[:200])
    with pytest.raises(MemoryError, match="1000 x 200"):
        model.predict(X[:1000])
    assert len(model.set_params(cache_size=2).predict(X[:1000])) == 1000


def test_a_function_that_needs_whole_tables_is_reported_beside_a_built_in_kernel():
    with pytest.warns(UserWarning, match="depend on the other rows of its block"):
        SVC(kernel=gramian.kernels.rbf() + scaled_to_the_training_rows).fit(X[:200], Y[:200])


@pytest.mark.filterwarnings("error")
def test_a_function_in_float_passes_for_symmetric_beside_a_built_in_kernel():
    def in_float(left, right):
        return (left.astype(np.float32) * np.float32(0.1)) @ right.astype(np.float32).T

    SVC(kernel=gramian.kernels.rbf() + in_float).fit(X[:200], Y[:200])


def test_a_whole_matrix_is_computed_once_and_not_kept():
    matrices = []

    def recorded(left, right):
        matrix = scaled_to_the_training_rows(left, right)
        if len(right) == 1000:
            matrices.append(weakref.ref(matrix))
        return matrix

    with pytest.warns(UserWarning, match="recorded .* whole kernel matrix"):
        model = SVC(kernel=recorded, n_jobs=2).fit(X[:1000], Y[:1000])
    assert [matrix() for matrix in matrices] == [None]
    assert model.score(X[1000:], Y[1000:]) > 0.95
    assert all(matrix() is None for matrix in matrices)
