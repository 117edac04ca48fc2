"""What an approximate model shows, how it is stored, and what it refuses."""

import json
import pickle
import struct
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import estimator_checks

import gramian
from gramian import SVC, SVR, KernelLogisticRegression, KernelRidge, NuSVC, NuSVR, OneClassSVM
from large_problems import in_classes, outputs, smooth, targets_for
from model_file import read_sections

GOLDEN = Path(__file__).parents[1] / "golden"
X, VALUES = smooth(300)
LABELS = in_classes(VALUES, 3)
MACHINES = [SVC, NuSVC, SVR, NuSVR, OneClassSVM, KernelRidge, KernelLogisticRegression]

both_methods = pytest.mark.parametrize("method", ["cells:100", "low_rank:32"])
each_machine = pytest.mark.parametrize("machine", MACHINES)


def fitted(machine, method, classes=3, rows=X, **parameters):
    model = machine(**{"kernel": "rbf", "gamma": 0.3, "approximate": method} | parameters)
    return model.fit(rows, targets_for(model, VALUES, classes))


def write_sections(path, sections):
    """Replaces the sections of a model file, and gives it the right checksum."""
    content = path.read_bytes()[:16] + struct.pack("<I", len(sections))
    for name, values in sections.items():
        kinds = ["<f8", "<f4", "<i8", "<i4"]
        kind = 0 if isinstance(values, bytes) else 1 + kinds.index(values.dtype.str)
        content += struct.pack("<I", len(name)) + name.encode()
        content += struct.pack("<BQ", kind, len(values)) + bytes(values)
    path.write_bytes(content + struct.pack("<I", zlib.crc32(content)))


@both_methods
@each_machine
def test_what_only_an_exact_model_has_is_absent_for_a_reason(machine, method):
    model = fitted(machine, method, 2, kernel="linear", **{"nu": 0.9} if machine is NuSVC else {})
    names = ["kkt_gap_", "dual_gap_", "support_", "n_support_", "margin_"]
    if method.startswith("cells"):
        names += ["dual_coef_", "intercept_", "coef_"]
    for name in (name for name in names if hasattr(machine, name)):
        with pytest.raises(AttributeError, match=f"{name} is not available.*is approximate"):
            getattr(model, name)
    centres = model.X_fit_ if hasattr(machine, "X_fit_") else model.support_vectors_
    assert (cdist(centres, X).min(axis=1) == 0).all()
    assert np.size(model.n_iter_) == 1
    with pytest.raises(NotFittedError):
        _ = clone(model).approximation_


@each_machine
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("method", ["low_rank:32", True])
def test_the_attributes_of_low_rank_or_one_cell_give_its_functions(machine, classes, method):
    shape = {"decision_function_shape": "ovo"} if machine in (SVC, NuSVC) else {}
    model = pickle.loads(pickle.dumps(fitted(machine, method, classes, **shape)))
    centres = model.X_fit_ if hasattr(machine, "X_fit_") else model.support_vectors_
    values = np.exp(-0.3 * cdist(X, centres, "sqeuclidean")) @ model.dual_coef_.T
    values = np.squeeze(values + getattr(model, "intercept_", 0))
    np.testing.assert_allclose(values, outputs(model, X), atol=1e-3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["low_rank", True])
def test_a_linear_model_of_low_rank_or_one_cell_has_weights(classes, form, method):
    model = fitted(SVC, method, classes, form(X), kernel="linear")
    values = np.squeeze(X @ model.coef_.T + model.intercept_)
    model.set_params(decision_function_shape="ovo")
    np.testing.assert_allclose(values, model.decision_function(X), atol=1e-3)


@both_methods
def test_votes_ties_and_slack_follow_the_decision_function(method):
    model = fitted(SVC, method, classes=4, break_ties=True)
    assert (model.predict(X) == model.decision_function(X).argmax(axis=1)).all()
    model.set_params(break_ties=False, decision_function_shape="ovo")
    winners = np.where(model.decision_function(X) > 0, *np.triu_indices(4, 1))
    assert model.predict(X).tolist() == [np.bincount(row).argmax() for row in winners]
    model, y = fitted(SVC, method, classes=2), in_classes(VALUES, 2)
    expected = np.maximum(0, 1 - (2 * y - 1) * model.decision_function(X))
    np.testing.assert_allclose(model.slack(X, y), expected)


@both_methods
def test_a_frame_names_the_columns_of_a_kernel(method):
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    named = fitted(SVR, method, rows=frame, kernel='columns(rbf, ["a", "c"])')
    assert named.feature_names_in_.tolist() == ["a", "b", "c"]
    assert (
        named.predict(frame) == fitted(SVR, method, kernel="columns(rbf, [0, 2])").predict(X)
    ).all()


@pytest.mark.parametrize("machine", [SVC, SVR, KernelRidge, KernelLogisticRegression])
def test_python_makes_no_copy_of_the_rows(machine):
    rows, values = smooth(4000, columns=64)
    model = machine(kernel="linear", approximate="low_rank:2")
    rows, y = rows.astype(np.float32), targets_for(model, values, classes=2)
    tracemalloc.start()
    try:
        with pytest.warns(UserWarning, match="do not span the features"):
            model.fit(rows, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < rows.nbytes / 5


@both_methods
def test_verbose_names_the_method_and_no_gap(method, capsys):
    fitted(SVC, method, verbose=True)
    printed = capsys.readouterr().out
    *earlier, last = printed.splitlines()
    assert all("] training approximately" in line for line in earlier)
    assert f"approximate by {method.partition(':')[0]}" in last
    assert last.endswith("iterations over all cells" if "cells" in method else "Newton steps")
    assert "gap" not in printed and "problems" not in printed


@both_methods
def test_a_warm_start_to_or_from_an_approximate_model_is_a_cold_fit(method):
    model = fitted(SVC, False, warm_start=True)
    for approximate in (method, method, False):
        model.set_params(approximate=approximate).fit(X, LABELS)
        assert (outputs(model, X) == outputs(fitted(SVC, approximate), X)).all()
    assert model.kkt_gap_ <= model.tol


@both_methods
@pytest.mark.parametrize("machine", [SVC, SVR])
def test_a_picture_marks_no_support_vectors(machine, method):
    model = fitted(machine, method, rows=X[:, : 1 if machine is SVR else 2])
    svg = gramian.plot(model).svg
    assert method in svg and "support vector" not in svg


@pytest.mark.filterwarnings("ignore::gramian.ProbabilityMismatchWarning")
@both_methods
@each_machine
def test_files_and_pickles_give_the_same_model(machine, method, tmp_path):
    model = fitted(machine, method, **{"probability": True} if machine is SVC else {})
    path = tmp_path / "model.gramian"
    gramian.save(model, path)
    copies = [gramian.load(path), pickle.loads(pickle.dumps(model))]
    assert all(copy.get_params() == model.get_params() for copy in copies)
    # C++ writes the same sections, but for Python's.
    write_sections(path, {n: v for n, v in read_sections(path).items() if "python" not in n})
    copies.append(gramian.load(path))
    assert copies[-1].approximate == model.approximation_
    for copy in copies:
        assert type(copy) is machine and copy.approximation_ == model.approximation_
        assert not hasattr(copy, "kkt_gap_") and not hasattr(copy, "dual_gap_")
        assert (outputs(copy, X) == outputs(model, X)).all()
        if hasattr(model, "predict_proba"):
            assert (copy.predict_proba(X) == model.predict_proba(X)).all()


@both_methods
@pytest.mark.parametrize("machine", [SVC, KernelRidge])
def test_a_callable_gets_numbers_and_is_pickled(machine, method):
    model = pickle.loads(pickle.dumps(fitted(machine, method, 2, kernel=rbf_kernel)))
    built_in = fitted(machine, method, 2, gamma=1 / 3)
    np.testing.assert_allclose(outputs(model, X), outputs(built_in, X), atol=0.02)


@each_machine
def test_the_file_of_an_exact_model_does_not_name_the_parameter(machine, tmp_path):
    gramian.save(fitted(machine, False), tmp_path / "model.gramian")
    assert b"approximat" not in (tmp_path / "model.gramian").read_bytes()


def test_older_pickles_and_subclasses_are_exact():
    class Older(KernelRidge):
        def __init__(self, alpha=1):
            super().__init__(alpha)
            del self.approximate

    old = pickle.loads((GOLDEN / "format-1.pickle").read_bytes())
    assert clone(old).approximate is False
    assert old.approximation_ is Older().fit(X, VALUES).approximation_ is None


@pytest.mark.parametrize("name", ["cells", "low-rank"])
def test_stored_models_keep_their_predictions(name):
    recorded = json.loads((GOLDEN / "approximate-2.json").read_text())
    model = gramian.load(GOLDEN / f"{name}-2.gramian")
    assert model.approximation_ == name.replace("-", "_")
    np.testing.assert_allclose(outputs(model, recorded["rows"]), recorded[name], atol=1e-3)


@both_methods
def test_damaged_sections_are_refused(method, tmp_path):
    path = tmp_path / "model.gramian"
    gramian.save(fitted(SVC, method), path)
    sections = read_sections(path)
    names = [name for name in sections if name.startswith("svm.functions")]
    assert len(names) >= 5
    for name in names:
        values = sections[name]
        damaged = [values[:-1]]
        if not isinstance(values, bytes):
            wild = np.nan if values.dtype.kind == "f" else -(2**30)
            damaged.append(np.r_[np.full(1, wild, values.dtype), values[1:]])
        for bad in damaged:
            write_sections(path, sections | {name: bad})
            with pytest.raises(ValueError, match=r"model\.gramian"):
                gramian.load(path)


@pytest.mark.parametrize("machine", [SVC, KernelRidge, KernelLogisticRegression])
def test_bad_values_of_the_parameter(machine):
    for value in (None, 1, "", "none", "Cells", "cells:", "cells:49", "low_rank:8193", "\ud800"):
        with pytest.raises(ValueError, match=f"'approximate' parameter of {machine.__name__}"):
            fitted(machine, value)


@pytest.mark.parametrize("machine", [SVC, KernelRidge, KernelLogisticRegression])
def test_strings_and_kernel_matrices_are_refused(machine):
    for kernel, rows in (("precomputed", np.eye(4)), ("spectrum(k=1)", ["a", "b", "ab", "bb"])):
        with pytest.raises(ValueError, match="needs rows of numbers"):
            machine(kernel=kernel, approximate=True).fit(rows, [0, 1, 0, 1])


def test_problems_beyond_the_limits_are_refused():
    with pytest.raises(ValueError, match="more than 256 distinct labels"):
        SVC(approximate=True).fit(np.tile(X, (2, 1)), np.arange(600) % 257)
    with pytest.raises(ValueError, match="needs a finite C"):
        fitted(SVC, "low_rank", C=np.inf)
    with pytest.raises(ValueError, match="nu is infeasible"):
        NuSVC(nu=0.9, approximate="cells:100").fit(X, VALUES > 1)


@both_methods
def test_streams_and_libsvm_files_are_refused(method, tmp_path):
    model = fitted(SVC, method)
    with pytest.raises(AttributeError) as refusal:
        model.partial_fit(X, LABELS)
    assert "approximate=False" in str(refusal.value.__cause__)
    with pytest.raises(ValueError, match="an approximate one"):
        model.set_params(approximate=False).partial_fit(X, LABELS)
    with pytest.raises(ValueError, match="this model is approximate"):
        gramian.save_libsvm_model(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def expected_failures(estimator):
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(names, "neither gamma='scale' nor the samples depend on the weights")


@pytest.mark.filterwarnings("ignore::UserWarning")
@estimator_checks.parametrize_with_checks(
    [SVC(approximate=True), OneClassSVM(approximate=True), KernelRidge(approximate="low_rank")],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
