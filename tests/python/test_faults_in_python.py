"""The cases in tests/faults, through the estimators, and through libsvm.so.4 for the locale."""

import os
import shutil
import signal
import subprocess
import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.exceptions import ConvergenceWarning

import gramian
from built import BUILD
from fault_cases import CASES, NOT_FOR_PYTHON, cases, covered_by, of_kind
from gramian import SVC, SVR, NuSVC, OneClassSVM, ProbabilityMismatchWarning
from interrupts import stopped_by_ctrl_c

pytestmark = pytest.mark.filterwarnings("error")

PARAMETERS = {
    "hang-poly-large-values": {"kernel": "poly", "degree": 2},
    "hang-linear-unscaled": {"kernel": "linear"},
    "hang-huge-c": {"kernel": "linear", "C": 1e10},
    "duplicate-rows": {"C": 10},
    "model-file-rounds-vectors": {"gamma": 524288},
}


def fit(case, sample_weight=None, **parameters):
    model = SVC(**{"gamma": 0.5} | PARAMETERS.get(case.name, {}) | parameters)
    return model.fit(*case.arrays(), sample_weight)


def test_every_case_has_a_test():
    assert covered_by(globals()) == CASES.keys() - NOT_FOR_PYTHON


@cases(*PARAMETERS, "control-clean", "file-clean", "rbf-offset-timestamp", "option-kernel-by-name")
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_decision_values(case, container, tmp_path):
    X, y = case.arrays()
    model = SVC(**{"gamma": 0.5} | PARAMETERS.get(case.name, {})).fit(container(X), y)
    assert model.kkt_gap_ <= model.tol
    gramian.save(model, tmp_path / "native")
    gramian.save_libsvm_model(model, tmp_path / "text")
    native, text = gramian.load(tmp_path / "native"), gramian.load_libsvm_model(tmp_path / "text")
    for each in (model, native, text):
        values = each.decision_function(container(X))
        case.check_decisions(values)
        assert_array_equal(each.predict(container(X)), np.sign(values))


@cases("max-iter-silent")
def test_stopping_early_warns(case):
    with pytest.warns(ConvergenceWarning, match="gap"):
        model = fit(case, max_iter=2)
    assert model.fit_status_ == 1
    assert model.kkt_gap_ > 2 * model.tol


@cases("one-class-tiny-nu")
def test_tiny_nu(case):
    X, _ = case.arrays()
    model = OneClassSVM(nu=1e-5, gamma=0.5).fit(X)
    assert model.offset_[0] == pytest.approx(1.02606e-4, rel=0.01)
    assert (model.predict(X) == 1).sum() >= 44


@cases("kernel-overflow")
def test_kernel_values_beyond_float(case):
    assert fit(case, kernel="poly", degree=12, gamma=1).score(*case.arrays()) == 1
    with pytest.raises(ValueError, match="overflow"):
        fit(case, kernel="poly", degree=120, gamma=1)


@cases("nu-svc-nu-one")
def test_nu_svc_at_a_nu_of_one(case):
    X, y = case.arrays()
    model = NuSVC(nu=1, gamma=0.5).fit(X, y)
    assert len(model.support_) == 20
    assert np.isfinite(model.decision_function(X)).all()


@cases("one-class-nu-one")
def test_one_class_at_a_nu_of_one(case):
    assert 8.365201 - 1e-5 <= OneClassSVM(nu=1, gamma=0.5).fit(case.arrays()[0]).offset_[0] < np.inf


@cases("svr-no-support-vectors")
def test_no_support_vectors(case):
    X, y = case.arrays()
    model = SVR(epsilon=0.1).fit(X, y)
    assert len(model.support_) == 0
    assert_allclose(model.predict(X), 0.50035)


REFUSALS = {
    "nu-svc-zero-margin": (NuSVC(gamma=0.5), "margin is zero"),
    "nu-infeasible": (NuSVC(nu=0.5), r"at most 0\.2$"),
    "one-class-only": (SVC(), "class"),
    "option-not-a-number": (SVC(gamma="0,25"), "'gamma'"),
    "file-nan-value": (SVC(), "NaN"),
    "file-nan-label": (SVC(), "NaN"),
}


@cases(*REFUSALS)
def test_training_is_refused(case):
    model, message = REFUSALS[case.name]
    with pytest.raises(ValueError, match=message):
        model.fit(*case.arrays())


@cases("file-empty", "file-empty-test")
def test_no_rows_are_refused(case):
    model = fit(CASES["file-clean"])
    X, y = load_svmlight_file(case.path(case.test_file), n_features=3)
    with pytest.raises(ValueError, match="0 sample"):
        model.fit(X, y) if case.name == "file-empty" else model.predict(X)


@cases("zero-weight-support-indices", "weight-vs-repeat-svc")
def test_row_weights(case):
    X, _ = case.arrays()
    model = fit(case, case.weights())
    case.check_decisions(model.decision_function(X))
    assert_array_equal(X[model.support_], model.support_vectors_)
    assert (case.weights()[model.support_] > 0).all()


@cases("zero-weight-whole-class")
def test_a_class_without_weight(case):
    X, y = case.arrays()
    model = fit(case, case.weights())
    assert_array_equal(model.classes_, [1, 2])
    assert_array_equal(model.predict(X[y > 0]), y[y > 0])


@cases("negative-weight")
def test_a_negative_weight_counts_as_zero(case):
    with pytest.warns(UserWarning, match="negative"):
        model = fit(case, case.weights())
    case.check_decisions(model.decision_function(case.arrays()[0]))


@cases("weight-vs-repeat-nu-svc")
def test_nu_svc_weighs_rows(case):
    X, y = case.arrays()
    weighted = NuSVC(gamma=0.5, tol=1e-6).fit(X, y, case.weights())
    repeated = NuSVC(gamma=0.5, tol=1e-6).fit(*case.arrays("train_repeated.txt"))
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-4)


@cases("nu-svc-class-weight-ignored")
def test_nu_svc_weighs_classes(case):
    X, y = case.arrays()

    def decisions(class_weight=None, sample_weight=None):
        model = NuSVC(nu=0.3, gamma=0.5, class_weight=class_weight)
        return model.fit(X, y, sample_weight).decision_function(X)

    assert_allclose(decisions({1: 3}), decisions(None, np.where(y == 1, 3, 1)), atol=0.01)
    assert np.abs(decisions({1: 3}) - decisions()).max() == pytest.approx(0.742, abs=0.01)


@cases("proba-inverted-tiny")
def test_probabilities_are_not_inverted(case):
    X, y = case.arrays()
    with pytest.warns(UserWarning, match="too few rows"):
        model = fit(case, probability=True, random_state=0)
    assert (model.predict_proba(X)[y[:, None] == model.classes_] >= 0.5).all()


@cases("proba-disagrees-with-predict", "proba-class-weight-labels")
def test_probabilities_that_disagree_with_predict_warn(case):
    X, y = case.arrays()
    model = fit(case, probability=True, random_state=0, class_weight={1: 4, int(y.min()): 1})
    with pytest.warns(ProbabilityMismatchWarning):
        values = model.predict_proba(X)
    assert_array_equal(model.classes_, np.unique(y))
    assert_allclose(values.sum(axis=1), 1)
    assert (model.classes_[values.argmax(axis=1)] != model.predict(X)).any()


@cases("proba-threads-not-reproducible")
def test_probabilities_are_reproducible(case):
    warnings.simplefilter("ignore", UserWarning)  # The labels are noise, and the fit says so.
    X, _ = case.arrays()
    models = [fit(case, C=100, probability=True, random_state=0, n_jobs=2) for _ in range(10)]
    assert len({model.predict_proba(X).tobytes() for model in models}) == 1


@cases("label-beyond-int32")
def test_large_labels_are_kept_whole(case):
    X, y = case.arrays()
    assert (fit(case).predict(X) == y).sum() == 56


@cases("label-fractional")
def test_fractional_labels_are_refused(case):
    with pytest.raises(ValueError, match="label type: continuous"):
        fit(case)


@cases("test-has-more-features")
def test_more_features_than_in_training_are_refused(case):
    with pytest.raises(ValueError, match="X has 3 features"):
        fit(case).predict(case.arrays("test.txt")[0])


@cases("precomputed-short-test-row")
def test_short_precomputed_rows_are_refused(case):
    X, y = case.arrays()
    model = SVC(kernel="precomputed").fit(X[:, 1:], y)
    with pytest.raises(ValueError, match=r"\b5\b.*\b20\b"):
        model.predict(case.arrays("test.txt")[0][:, 1:])


@cases("loader-output-rejected", "file-huge-index")
def test_the_output_of_load_svmlight_file(case):
    X, y = load_svmlight_file(case.path())
    case.check_decisions(SVC(gamma=0.5).fit(X, y).decision_function(X))


@cases("zero-based-test-shifted")
def test_a_zero_based_model_file(case, tmp_path):
    gramian.save_libsvm_model(fit(case), tmp_path / "model", zero_based=True)
    model = gramian.load_libsvm_model(tmp_path / "model", zero_based=True)
    X, _ = load_svmlight_file(case.path("test.txt"), n_features=3, zero_based=True)
    case.check_decisions(model.decision_function(X))


@cases("sparse-unsorted-indices")
def test_unsorted_sparse_indices(case):
    dense, y = case.arrays()
    flipped = sparse.csr_matrix(dense[:, ::-1])
    X = sparse.csr_matrix((flipped.data, 1 - flipped.indices, flipped.indptr), dense.shape)
    indices = X.indices.copy()
    assert not X.has_sorted_indices
    case.check_decisions(SVC(gamma=0.5).fit(X, y).decision_function(X))
    assert_array_equal(X.indices, indices)


@cases("cache-size-overflow")
@pytest.mark.parametrize("megabytes", [4096, 100000])
def test_a_huge_cache(case, megabytes):
    case.check_decisions(fit(case, cache_size=megabytes).decision_function(case.arrays()[0]))


@cases(*sorted(of_kind("model-file")))
def test_a_truncated_model_is_refused(case):
    with pytest.raises(ValueError, match="incomplete"):
        gramian.load_libsvm_model(case.path("truncated.model"))


@cases("output-write-failure")
@pytest.mark.parametrize("save", [gramian.save, gramian.save_libsvm_model])
def test_a_failed_write_leaves_no_file(case, save, tmp_path):
    resource = pytest.importorskip("resource")
    model = fit(case)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40, limits[1]))  # Python ignores SIGXFSZ.
    try:
        with pytest.raises(OSError, match="too large"):
            save(model, tmp_path / "model")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == []


@cases("ctrl-c-ignored")
def test_ctrl_c_stops_a_fit(case):
    # The case's own rows are solved before a signal can arrive. These would take minutes.
    random = np.random.default_rng(0)
    X, y = random.normal(size=(100_000, 10)), random.integers(2, size=100_000)
    model = SVC(C=1000, cache_size=100)
    with stopped_by_ctrl_c():
        model.fit(X, y)
    assert not hasattr(model, "support_")


@cases("fork-after-fit")
@pytest.mark.linux
def test_a_forked_child_can_fit(case):
    warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
    fit(case, n_jobs=2)
    if (child := os.fork()) == 0:
        try:
            signal.alarm(30)
            case.check_decisions(fit(case, n_jobs=2).decision_function(case.arrays()[0]))
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


GERMAN_CLIENT = """
import ctypes, locale, sys

class Node(ctypes.Structure):
    _fields_ = [("index", ctypes.c_int), ("value", ctypes.c_double)]

library = ctypes.CDLL(sys.argv[1])
library.svm_load_model.restype = ctypes.c_void_p
locale.setlocale(locale.LC_ALL, "de_DE")
model = ctypes.c_void_p(library.svm_load_model(b"model"))
assert model and library.svm_save_model(b"saved", model) == 0
assert locale.setlocale(locale.LC_ALL) == "de_DE" and locale.localeconv()["decimal_point"] == ","
labels, value = (ctypes.c_int * 2)(), ctypes.c_double()
library.svm_get_labels(model, labels)
for line in sys.stdin:
    first, second = map(float, line.split())
    row = (Node * 3)((1, first), (2, second), (-1, 0))
    library.svm_predict_values(model, row, ctypes.byref(value))
    print(labels[0] * value.value)
"""


@cases("locale-decimal-comma")
@pytest.mark.source_build
@pytest.mark.skipif(not shutil.which("localedef"), reason="It makes a locale with localedef.")
def test_libsvm_under_a_locale_with_a_decimal_comma(case, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    gramian.save_libsvm_model(fit(case), tmp_path / "model")
    done = subprocess.run(
        [sys.executable, "-c", GERMAN_CLIENT, (BUILD / "lib" / "libsvm.so.4").resolve()],
        input="".join(f"{first} {second}\n" for first, second in case.arrays()[0]),
        env=os.environ | {"LOCPATH": str(tmp_path)},
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        timeout=120,
        check=True,
    )
    case.check_decisions(np.array(done.stdout.split(), float))
    assert (tmp_path / "saved").read_text() == (tmp_path / "model").read_text()
