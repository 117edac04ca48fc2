"""What the estimators take as data and as parameters, and what they refuse."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.preprocessing import StandardScaler

from gramian import SVC, SVR, NuSVC, OneClassSVM, ProbabilityMismatchWarning

# Small integers, which every dtype holds exactly.
RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 5, size=(60, 4)).astype(np.float64)
Y = np.digitize(X[:, 0] + X[:, 1] + RANDOM.normal(size=60), [3, 5])


def fit(rows=X, labels=Y, sample_weight=None, **parameters):
    return SVC(tol=1e-8, decision_function_shape="ovo", **parameters).fit(
        rows, labels, sample_weight
    )


def read_only(rows):
    rows = rows.copy()
    rows.flags.writeable = False
    return rows


def unaligned(rows):
    return np.frombuffer(b"\0" + rows.tobytes(), offset=1).reshape(rows.shape)


def with_long_indices(rows):
    matrix = sparse.csr_array(rows)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def unsorted_with_duplicates(rows, dtype=np.float64):
    """Every value is given as two parts, and the columns fall."""
    size, columns = rows.shape
    values = np.hstack([rows[:, ::-1] - 1, np.ones_like(rows)]).astype(dtype).ravel()
    indices = np.tile(np.arange(columns)[::-1], 2 * size)
    return sparse.csr_matrix((values, indices, np.arange(size + 1) * 2 * columns), rows.shape)


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
    "float32": lambda rows: rows.astype(np.float32),
    "float16": lambda rows: rows.astype(np.float16),
    "big-endian": lambda rows: rows.astype(">f8"),
    "uint8": lambda rows: rows.astype(np.uint8),
    "object": lambda rows: rows.astype(object),
    "list": lambda rows: rows.tolist(),
    "read-only": read_only,
    "unaligned": unaligned,
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "coo float32": lambda rows: sparse.coo_array(rows.astype(np.float32)),
    "64-bit indices": with_long_indices,
    "duplicates": unsorted_with_duplicates,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_form_of_the_rows_does_not_change_the_model(form):
    plain = fit()
    expected = plain.decision_function(X)
    assert_allclose(fit(form(X)).decision_function(X), expected, atol=1e-6)
    assert_allclose(plain.decision_function(form(X)), expected, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_a_sparse_matrix_is_left_as_it_was(dtype):
    matrix = unsorted_with_duplicates(X, dtype)
    before = matrix.copy()
    fit(matrix).predict(matrix)
    for part in ("data", "indices", "indptr"):
        assert_array_equal(getattr(matrix, part), getattr(before, part), strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_mapped_array_is_not_copied_in_python(tmp_path, dtype):
    rows = np.random.default_rng(1).normal(size=(60, 20_000)).astype(dtype)
    np.save(tmp_path / "rows.npy", rows)
    for given in (rows, np.load(tmp_path / "rows.npy", mmap_mode="r")):
        tracemalloc.start()
        SVC().fit(given, Y).predict(given)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < rows.nbytes / 8


def test_a_model_keeps_no_view_of_its_training_rows():
    rows = X.copy()
    model = fit(rows)
    rows[:] = 0
    assert_array_equal(model.decision_function(X), fit().decision_function(X))


def test_gamma_scale_survives_a_large_offset():
    expected = fit(gamma=1 / (4 * X.var())).decision_function(X)
    assert_allclose(fit(X + 1.7e9).decision_function(X + 1.7e9), expected, atol=1e-6)


@pytest.mark.parametrize("frame_type", [pd.DataFrame, pl.DataFrame])
def test_column_names_are_recorded_and_checked(frame_type):
    frame = frame_type(dict(zip("abcd", X.T, strict=True)))
    if not hasattr(StandardScaler().fit(frame), "feature_names_in_"):
        pytest.skip("scikit-learn 1.6 cannot read the names of a frame from Polars 2.")
    model = fit(frame)
    assert model.feature_names_in_.tolist() == list("abcd")
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("bacd")])
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(X)
    assert not hasattr(model.fit(X, Y), "feature_names_in_")


@pytest.mark.parametrize(
    "classes",
    [
        np.array(["ant", "bee", "cow"]),
        np.array(["ant", "bee", "cow"], dtype=object),
        np.array([-7, 0, 3], dtype=np.int8),
        np.array([-7.0, 0.0, 3.0]),
        np.array([2**60, 2**60 + 1, 2**60 + 2]),
    ],
    ids=str,
)
def test_labels_come_back_as_given(classes):
    expected = classes[fit(class_weight={1: 3}).predict(X)]
    model = fit(X, classes[Y], class_weight={classes.tolist()[1]: 3})
    assert_array_equal(model.predict(X), expected, strict=True)


def test_a_callable_kernel_takes_any_objects():
    def shared_letters(left, right):
        return [[len(set(a) & set(b)) for b in right] for a in left]

    model = SVC(kernel=shared_letters).fit(["abc", "abd", "xyz", "xyw"], [0, 0, 1, 1])
    assert model.predict(["ab", "zy"]).tolist() == [0, 1]
    with pytest.raises(ValueError, match="must return an array of shape"):
        fit(kernel=lambda left, right: left)


BAD_ROWS = {
    "nan": np.where(X == 4, np.nan, X),
    "inf": np.where(X == 4, np.inf, X),
    "one dimension": X[:, 0].copy(),
    "no rows": X[:0],
    "no columns": X[:, :0],
    "complex": X + 1j,
}


def outcome(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            action()
        except ValueError as error:
            return str(error)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize("rows", [*BAD_ROWS.values(), X[:, :3].copy()], ids=[*BAD_ROWS, "narrow"])
def test_bad_rows_meet_the_errors_of_scikit_learn(rows):
    expected = outcome(lambda: svm.SVC().fit(X, Y).predict(rows))
    assert expected
    assert outcome(lambda: SVC().fit(X, Y).predict(rows)) == expected
    assert outcome(lambda: SVC().fit(rows, Y)) == outcome(lambda: svm.SVC().fit(rows, Y))


@pytest.mark.parametrize(
    "labels",
    [Y[1:], Y + 0.5, Y[:, None], np.where(Y == 0, np.nan, Y), np.arange(60), np.zeros(60, int)],
    ids=["short", "fractional", "column", "nan", "all distinct", "one class"],
)
def test_bad_labels_meet_the_errors_and_warnings_of_scikit_learn(labels):
    assert outcome(lambda: SVC().fit(X, labels)) == outcome(lambda: svm.SVC().fit(X, labels))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("C", 0),
        ("C", np.nan),
        ("kernel", "gauss"),
        ("degree", 2.5),
        ("gamma", -1),
        ("tol", 0),
        ("cache_size", 0),
        ("max_iter", -2),
        ("probability", "yes"),
        ("n_jobs", 0),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"The '{name}' parameter of SVC must be"):
        SVC(**{name: value}).fit(X, Y)


def test_the_parameters_of_a_scikit_learn_estimator_are_accepted():
    model = SVC(**svm.SVC().get_params()).fit(X, Y)
    assert not hasattr(model, "predict_proba")


def test_a_class_of_no_weight_is_absent():
    model = fit(X, Y, Y != 0, gamma=0.5)
    assert model.classes_.tolist() == [1, 2]
    assert_array_equal(X[model.support_], model.support_vectors_)
    without = fit(X[Y != 0], Y[Y != 0], gamma=0.5)
    assert_allclose(model.decision_function(X), without.decision_function(X), atol=1e-6)
    with pytest.raises(ValueError, match="got 1 class with a weight"):
        fit(X, Y, Y == 0)


@pytest.mark.parametrize(
    "weights", [np.where(Y == 0, -np.inf, 1), np.full(60, np.nan), np.zeros(60), np.ones(59), []]
)
@pytest.mark.parametrize("kind", [SVC, SVR, OneClassSVM])
def test_bad_weights_are_refused(kind, weights):
    with pytest.raises(ValueError, match="weight"):
        kind().fit(X, Y, weights)


def test_a_failed_fit_leaves_nothing_of_the_last():
    model = NuSVC(nu=0.3).fit(X, Y)
    assert len(model.support_) > 0
    with pytest.raises(ValueError, match="infeasible"):
        model.set_params(nu=1).fit(X, Y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert not hasattr(model, "support_")


def test_stopping_early_warns_at_the_caller():
    with pytest.warns(ConvergenceWarning) as caught:
        model = SVC(max_iter=2).fit(X, Y)
    assert caught[0].filename == __file__
    assert model.fit_status_ == 1
    assert model.kkt_gap_ > model.tol


def test_a_decision_of_zero_goes_to_the_second_class():
    model = SVC(kernel="linear").fit([[-1.0], [1.0]], ["a", "b"])
    assert model.decision_function([[0.0]]) == 0
    assert model.predict([[0.0]]) == "b"


def test_probabilities_warn_only_where_they_contradict_predict():
    labels = Y == 2
    model = SVC(probability=True, class_weight={1: 20}, random_state=0).fit(X, labels)
    with pytest.warns(ProbabilityMismatchWarning) as caught:
        agree = model.predict_proba(X).argmax(axis=1) == model.predict(X)
    assert len(caught) == 1
    assert not agree.all()
    assert outcome(lambda: model.predict_proba(X[agree])) == []
