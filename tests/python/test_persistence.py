"""Pickles, gramian's model files and LIBSVM's."""

import contextlib
import copy
import json
import pickle
import sys
import threading
from multiprocessing.connection import Listener
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

import gramian
from gramian import SVC, SVR, NuSVC, NuSVR, OneClassSVM, _core

pytestmark = pytest.mark.filterwarnings(
    "ignore::gramian.ProbabilityMismatchWarning", "ignore:.*Mercer's condition"
)

GOLDEN = Path(__file__).parents[1] / "golden"
RANDOM = np.random.default_rng(0)
Y = np.tile([2, 0, 3, 1], 20)
X = RANDOM.normal(size=(80, 3)) + Y[:, None] * [1, 0, 0]
METHODS = "predict decision_function predict_proba score_samples".split()
ATTRIBUTES = (
    "classes_ class_weight_ support_ support_vectors_ n_support_ dual_coef_ intercept_ coef_ "
    "offset_ probA_ probB_ n_iter_ kkt_gap_ fit_status_ shape_fit_ n_features_in_ feature_names_in_"
).split()

CASES = {
    "probabilities": (SVC(probability=True, random_state=0), X, Y),
    "float32": (SVC(kernel="poly", gamma=0.1, coef0=1 / 3), X.astype(np.float32), Y > 1),
    "sparse": (NuSVC(kernel="linear", nu=0.9), sparse.csr_array(X), Y.astype(np.uint8)),
    "frame": (SVC(), pd.DataFrame(X, columns=["a", "ß", "c"]), pd.Series(list("wxyž"))[Y]),
    "text labels": (SVC(class_weight={"x": 2}), X, np.array(list("wxyž"))[Y]),
    "precomputed": (SVC(kernel="precomputed"), X @ X.T, Y),
    "regression": (SVR(kernel="sigmoid", gamma=0.01), X, X[:, 1]),
    "no support vectors": (SVR(epsilon=100), X, X[:, 1]),
    "nu regression": (NuSVR(), X, X[:, 1]),
    "one class": (OneClassSVM(), X, None),
}


class LabelledSVC(SVC):
    def __init__(self, label="", C=1.0):
        super().__init__(C=C)
        self.label = label


def dot_products(left, right):
    return left @ right.T


def pickled(model):
    return pickle.loads(pickle.dumps(model))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def saved(model, path):
    gramian.save(model, path)
    return gramian.load(path)


def dense(value):
    return value.toarray() if sparse.issparse(value) else value


def assert_same(restored, model, rows):
    assert type(restored) is type(model)
    assert restored.get_params() == model.get_params()
    for name in METHODS + ATTRIBUTES:
        assert hasattr(restored, name) == hasattr(model, name)
        if hasattr(model, name):
            pair = [getattr(each, name) for each in (restored, model)]
            values = [part(rows) if name in METHODS else dense(part) for part in pair]
            assert_array_equal(*values, strict=True, err_msg=name)


@pytest.mark.parametrize(("model", "rows", "targets"), CASES.values(), ids=CASES)
def test_a_restored_model_is_the_same_bit_for_bit(model, rows, targets, path):
    assert pickled(model).get_params() == model.get_params()
    model.fit(rows, targets)
    for restored in (pickled(model), copy.deepcopy(model), saved(model, path)):
        assert_same(restored, model, rows)


def test_a_pickle_does_not_depend_on_what_was_looked_at():
    model = SVC().fit(X, Y)
    before = pickle.dumps(model)
    assert_same(model, model, X)
    assert pickle.dumps(model) == before


def test_a_file_keeps_the_types_of_parameters(path):
    model = SVC(class_weight={np.int64(2): np.float32(1.5), 0: 2}, degree=np.int8(2)).fit(X, Y)
    model.set_params(C=np.inf, random_state=np.random.RandomState(3))
    restored = saved(model, path)
    assert repr(restored.class_weight) == repr(model.class_weight)
    assert (restored.C, type(restored.degree)) == (np.inf, np.int8)
    assert restored.random_state.rand() == model.random_state.rand()


def test_a_subclass_and_its_attributes_pickle_but_do_not_save(path):
    model = LabelledSVC(label="mine", C=2).fit(X, Y)
    model.note_ = {1, 2}
    restored = pickled(model)
    assert_same(restored, model, X)
    assert restored.note_ == {1, 2}
    with pytest.raises(TypeError, match="not a LabelledSVC"):
        gramian.save(model, path)


def test_a_callable_kernel_pickles_but_does_not_save(path):
    model = SVC(kernel=dot_products).fit(X, Y)
    assert_same(pickled(model), model, X)
    for write in (gramian.save, gramian.save_libsvm_model):
        with pytest.raises(TypeError, match=r"callable kernel.*pickle"):
            write(model, path)
    assert not path.exists()


def test_an_unfitted_estimator_does_not_save(path):
    for write in (gramian.save, gramian.save_libsvm_model):
        with pytest.raises(NotFittedError):
            write(SVC(), path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-9], "incomplete"),
        (lambda data: data.replace(b"c_svc", b"c_svd"), "checksum"),
        (lambda data: data[:12] + b"\x63" + data[13:], "format version 99"),
        (lambda data: b"", "not a gramian model"),
    ],
)
def test_a_damaged_file_is_refused(path, damage, message):
    gramian.save(SVC().fit(X, Y), path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        gramian.load(path)


@pytest.mark.parametrize(
    ("section", "text", "message"),
    [
        ("python.class", "Forest", "no estimator 'Forest'"),
        ("python.class", "NuSVC", "Invalid parameter 'C'"),
        ("python.parameters", "[]", "malformed"),
        ("python.attributes", "{}", "class labels"),
    ],
)
def test_sections_that_make_no_sense_are_refused(path, section, text, message):
    gramian.save(SVC().fit(X, Y), path)
    sections = _core.Sections.load(path)
    sections.put_text(section, text)
    sections.save(path)
    with pytest.raises(ValueError, match=message):
        gramian.load(path)


def test_a_file_that_cannot_be_opened_is_an_os_error(path):
    with pytest.raises(OSError, match="model"):
        gramian.load(path)
    with pytest.raises(OSError, match="model"):
        gramian.save(SVC().fit(X, Y), path / "absent" / "file")


def test_a_file_without_python_sections_loads(path):
    model = NuSVC(gamma=0.25).fit(X, Y * 10)
    sections = _core.Sections()
    sections.put_model(model._model)
    sections.save(path)
    restored = gramian.load(path)
    assert (type(restored), restored.gamma, restored.n_features_in_) == (NuSVC, 0.25, 3)
    assert_array_equal(restored.predict(X), model.predict(X), strict=True)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("format-1.gramian", gramian.load),
        ("format-1.pickle", lambda p: pickle.loads(p.read_bytes())),
    ],
)
def test_models_of_the_first_release_still_load(name, read):
    recorded = json.loads((GOLDEN / "format-1.json").read_text())
    model = read(GOLDEN / name)
    rows = pd.DataFrame(recorded["rows"], columns=["width", "height"])
    assert (model.C, model.class_weight) == (2.5, {"bee": 2.0})
    assert model.predict(rows).tolist() == recorded["predict"]
    for method in ("decision_function", "predict_proba"):
        assert_allclose(getattr(model, method)(rows), recorded[method], atol=1e-9)


@pytest.fixture
def svmutil():
    """LIBSVM's own wrapper, which cannot be installed on macOS."""
    return pytest.importorskip("libsvm.svmutil")


def libsvm_predict(svmutil, model, rows, options=""):
    labels, _, values = svmutil.svm_predict([], rows, model, f"-q {options}")
    return np.array(labels), np.array(values)


def as_libsvm_kernel(matrix):
    return [dict(enumerate([number, *row])) for number, row in enumerate(matrix.tolist(), 1)]


@pytest.mark.parametrize("labels", [Y, np.where(Y > 1, 1, -1)], ids=["four classes", "two"])
def test_a_libsvm_classifier_loads_with_sorted_classes(svmutil, path, labels):
    trained = svmutil.svm_train(labels, X.tolist(), "-q -t 0 -e 1e-9 -b 1")
    svmutil.svm_save_model(str(path), trained)
    original = svmutil.svm_load_model(str(path))
    assert original.get_labels() != sorted(original.get_labels())
    model = gramian.load_libsvm_model(path).set_params(decision_function_shape="ovo")
    assert_array_equal(model.predict(X), libsvm_predict(svmutil, original, X.tolist())[0])
    probabilities = libsvm_predict(svmutil, original, X.tolist(), "-b 1")[1]
    order = np.argsort(original.get_labels())
    # LIBSVM stops coupling the pairs' probabilities at about this error.
    assert_allclose(model.predict_proba(X), probabilities[:, order], atol=5e-3)
    if len(order) == 2:
        first = 1 / (1 + np.exp(model.probB_ - model.probA_ * model.decision_function(X)))
        assert_allclose(model.predict_proba(X)[:, 0], first, atol=1e-6)

    own = SVC(kernel="linear", tol=1e-9, decision_function_shape="ovo").fit(X, labels)
    assert_allclose(model.decision_function(X), own.decision_function(X), atol=1e-3)
    for name in ("classes_", "coef_", "intercept_"):
        assert_allclose(dense(getattr(model, name)), getattr(own, name), atol=1e-3)
    assert not hasattr(model, "support_")
    assert_same(saved(model, path), model, X)


def test_a_libsvm_model_with_a_precomputed_kernel_loads(svmutil, path):
    rows = as_libsvm_kernel(X @ X.T)
    original = svmutil.svm_train(svmutil.svm_problem(Y, rows, isKernel=True), "-q -t 4")
    svmutil.svm_save_model(str(path), original)
    model = gramian.load_libsvm_model(path)
    assert_array_equal(model.predict(X @ X.T), libsvm_predict(svmutil, original, rows)[0])
    assert sorted(model.support_ + 1) == sorted(original.get_sv_indices())


def test_the_width_of_a_libsvm_model_can_be_stated(path):
    model = SVR().fit(X, Y)
    gramian.save_libsvm_model(model, path, zero_based=True)
    loaded = gramian.load_libsvm_model(path, zero_based=True)
    assert_allclose(loaded.predict(X), model.predict(X), atol=1e-9)
    with pytest.raises(ValueError, match="at least 3 features"):
        loaded.predict(X[:, :2])
    with pytest.raises(ValueError, match="expecting 5 features"):
        gramian.load_libsvm_model(path, n_features=5, zero_based=True).predict(X)
    with pytest.raises(ValueError, match="uses 3 features"):
        gramian.load_libsvm_model(path, n_features=2, zero_based=True)


@pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_libsvm_predicts_from_an_exported_model(svmutil, path, kind, kernel):
    rows, unseen = (X, X + 0.1) if kernel == "rbf" else (X @ X.T, (X + 0.1) @ X.T)
    # LIBSVM's Python wrapper overruns a buffer on a NuSVC of more than two classes.
    targets = Y // 2 if kind is NuSVC else Y
    model = kind(kernel=kernel).fit(rows, targets * 5 - 1)
    gramian.save_libsvm_model(model, path)
    given = unseen.tolist() if kernel == "rbf" else as_libsvm_kernel(unseen)
    predicted = libsvm_predict(svmutil, svmutil.svm_load_model(str(path)), given)[0]
    assert_allclose(predicted, model.predict(unseen), atol=1e-6)
    assert type(gramian.load_libsvm_model(path)) is kind


def test_libsvm_cannot_hold_text_labels(path):
    with pytest.raises(ValueError, match="class labels"):
        gramian.save_libsvm_model(SVC().fit(X, Y.astype(str)), path)


@pytest.mark.skipif(sys.platform != "win32", reason="It needs Windows.")
def test_a_model_is_saved_into_a_named_pipe(path):
    model = SVC().fit(X, Y)
    gramian.save(model, path)
    pieces = []

    def receive():
        with listener.accept() as pipe, contextlib.suppress(EOFError):
            while True:
                pieces.append(pipe.recv_bytes())

    with Listener(family="AF_PIPE") as listener:
        reader = threading.Thread(target=receive, daemon=True)
        reader.start()
        gramian.save(model, listener.address)
        reader.join(60)
    assert b"".join(pieces) == path.read_bytes()
