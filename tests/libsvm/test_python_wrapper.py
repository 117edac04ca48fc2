"""LIBSVM's own Python wrapper on gramian's libsvm.so.4, against the same wrapper on LIBSVM."""

import ctypes
import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import libsvm.svmutil as theirs
import numpy as np
import pytest

from built import BUILD

LIBRARY = (BUILD / "lib" / "libsvm.so.4").resolve()
C_SVC, NU_SVC, ONE_CLASS, EPSILON_SVR, NU_SVR = FORMULATIONS = range(5)
LINEAR, POLY, RBF, SIGMOID, PRECOMPUTED = KERNELS = range(5)
KERNEL_OPTIONS = ["", "-d 2 -g 0.3 -r 1", "-g 0.4", "-g 0.02 -r -0.3", ""]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    """The unchanged wrapper in LIBSVM's source layout, where it loads ../../libsvm.so.4."""
    root = tmp_path_factory.mktemp("wrapper")
    (root / "libsvm.so.4").symlink_to(LIBRARY)
    shutil.copytree(
        Path(theirs.__file__).parent,
        root / "python" / "libsvm_on_gramian",
        ignore=shutil.ignore_patterns("clib*", "__pycache__"),
    )
    sys.path.insert(0, str(root / "python"))
    yield importlib.import_module("libsvm_on_gramian.svmutil")
    sys.path.remove(str(root / "python"))


def make_data(formulation, kernel=RBF):
    """Training targets, training rows and test rows."""
    random = np.random.default_rng(formulation)
    # nu-SVC's wrapper has room for only one decision value.
    labels = np.array([5, -2, 3] if formulation == C_SVC else [-1, 1])
    classes = np.arange(240) % len(labels)
    x = random.normal(size=(240, 5)) + 1.5 * np.eye(5)[classes] + 0.5
    x[random.random(x.shape) < 0.15] = 0
    y = labels[classes].astype(float)
    if formulation >= EPSILON_SVR:
        y = np.sin(x[:, 0]) + x[:, 1] / 2 + random.normal(size=240) / 5
    if kernel == PRECOMPUTED:
        serials = random.permutation(180)
        gram = np.empty((240, 180))
        gram[:, serials] = np.exp(-0.2 * np.abs(x[:, None] - x[:180]).sum(axis=2))
        x = np.column_stack([np.r_[serials + 1, np.zeros(60)], gram])
    return y[:180], x[:180], x[180:]


def options(formulation, kernel=RBF):
    return f"-q -s {formulation} -t {kernel} {KERNEL_OPTIONS[kernel]} -c 2 -n 0.6 -e 0.00001"


def predict(wrapper, model, x, flags=""):
    labels, _, values = wrapper.svm_predict([], x, model, f"-q {flags}")
    return np.array(labels), np.array(values)


def assert_same_predictions(actual, expected, formulation, tolerance):
    np.testing.assert_allclose(actual[1], expected[1], atol=tolerance)
    if formulation >= EPSILON_SVR:
        np.testing.assert_allclose(actual[0], expected[0], atol=tolerance)
    else:
        decided = np.abs(expected[1]).min(axis=1) > tolerance
        assert decided.mean() > 0.8
        np.testing.assert_array_equal(actual[0][decided], expected[0][decided])


def file_holding(function):
    address = ctypes.cast(function, ctypes.c_void_p).value
    for line in Path("/proc/self/maps").read_text().splitlines():
        fields = line.split(maxsplit=5)
        start, end = (int(bound, 16) for bound in fields[0].split("-"))
        if start <= address < end:
            return Path(fields[5])


def test_each_wrapper_runs_its_own_library(ours):
    assert file_holding(ours.libsvm.svm_train) == LIBRARY
    assert file_holding(theirs.libsvm.svm_train).name.startswith("clib")


def test_the_library_exports_libsvms_interface_and_nothing_else():
    def exports(path):
        listing = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True)
        return {line.split()[-1] for line in listing.splitlines()}

    functions = {
        name for name in exports(file_holding(theirs.libsvm.svm_train)) if name.startswith("svm_")
    }
    assert len(functions) == 19
    assert exports(LIBRARY) == functions | {"libsvm_version"}
    assert "[libsvm.so.4]" in subprocess.check_output(["readelf", "-d", LIBRARY], text=True)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_training_gives_libsvms_model(ours, formulation, kernel):
    y, x, test = make_data(formulation, kernel)
    model = ours.svm_train(y, x, options(formulation, kernel))
    reference = theirs.svm_train(y, x, options(formulation, kernel))

    assert model.get_svm_type() == formulation
    assert model.get_nr_class() == reference.get_nr_class()
    assert model.get_labels() == reference.get_labels()
    assert not model.is_probability_model()
    assert len(set(model.get_sv_indices()) ^ set(reference.get_sv_indices())) <= 3
    actual = predict(ours, model, test)
    assert_same_predictions(actual, predict(theirs, reference, test), formulation, 5e-3)

    # LIBSVM predicting from our struct proves its layout and every field that prediction reads.
    borrowed = theirs.svm_model.from_address(ctypes.addressof(model))
    assert_same_predictions(actual, predict(theirs, borrowed, test), formulation, 1e-3)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_model_files_load_both_ways(ours, formulation, kernel, tmp_path):
    y, x, test = make_data(formulation, kernel)
    path = str(tmp_path / "model")
    for writer, reader in [(ours, theirs), (theirs, ours)]:
        model = writer.svm_train(y, x, options(formulation, kernel) + " -b 1")
        writer.svm_save_model(path, model)
        loaded = reader.svm_load_model(path)

        assert loaded.get_sv_coef() == model.get_sv_coef()
        assert loaded.get_SV() == writer.svm_load_model(path).get_SV()
        assert loaded.is_probability_model()
        expected = predict(writer, model, test)
        assert_same_predictions(predict(reader, loaded, test), expected, formulation, 1e-3)
        if formulation >= EPSILON_SVR:
            assert loaded.get_svr_probability() == model.get_svr_probability()
        else:
            np.testing.assert_allclose(
                predict(reader, loaded, test, "-b 1")[1],
                predict(writer, model, test, "-b 1")[1],
                atol=5e-3,
            )


@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_a_struct_filled_by_libsvm_predicts_alike(ours, formulation):
    y, x, test = make_data(formulation)
    reference = theirs.svm_train(y, x, options(formulation))
    borrowed = ours.svm_model.from_address(ctypes.addressof(reference))
    expected = predict(theirs, reference, test)
    assert_same_predictions(predict(ours, borrowed, test), expected, formulation, 1e-3)


@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_probabilities_are_close_to_libsvms(ours, formulation):
    y, x, test = make_data(formulation)
    ctypes.CDLL(None).srand(1)
    model = ours.svm_train(y, x, options(formulation) + " -b 1")
    reference = theirs.svm_train(y, x, options(formulation) + " -b 1")
    if formulation >= EPSILON_SVR:
        assert model.get_svr_probability() == pytest.approx(reference.get_svr_probability(), 0.2)
        return
    labels, probabilities = predict(ours, model, test, "-b 1")
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.abs(probabilities - predict(theirs, reference, test, "-b 1")[1]).mean() < 0.05
    if formulation != ONE_CLASS:
        assert list(labels) == [model.get_labels()[i] for i in probabilities.argmax(axis=1)]


@pytest.mark.parametrize("kernel", [RBF, PRECOMPUTED])
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_leave_one_out_scores_as_libsvm(ours, formulation, kernel):
    """With a fold for each row, the draw of the folds does not matter."""
    y, x, _ = make_data(formulation, kernel)
    flags = options(formulation, kernel) + " -v 40"
    expected = theirs.svm_train(y[:40], x[:40], flags)
    assert ours.svm_train(y[:40], x[:40], flags) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("formulation", "flags"),
    [(C_SVC, "-w5 4 -w3 0.2"), (C_SVC, "-w5 4 -w5 0.1"), (NU_SVC, "-w1 5")],
)
def test_class_weights_act_as_in_libsvm(ours, formulation, flags):
    y, x, test = make_data(formulation)
    actual, expected = (
        predict(wrapper, wrapper.svm_train(y, x, f"{options(formulation)} {flags}"), test)
        for wrapper in (ours, theirs)
    )
    assert_same_predictions(actual, expected, formulation, 5e-3)


@pytest.mark.parametrize(
    "flags",
    [
        *["-g -1", "-t 1 -d -1", "-m 0", "-e 0", "-c 0", "-s 2 -n 1.5", "-s 3 -p -1"],
        *["-h 2", "-b 2", "-s 1 -n 0.6"],
    ],
)
def test_bad_parameters_get_libsvms_message(ours, flags):
    messages = []
    for wrapper in (ours, theirs):
        with pytest.raises(ValueError, match="Error: ") as error:
            wrapper.svm_train([1, 1, 1, 2], [[1], [2], [3], [4]], f"-q {flags}")
        messages.append(str(error.value))
    assert messages[0] == messages[1]


@pytest.mark.parametrize(
    ("y", "x", "message"),
    [
        ([1, 1.5], [[1], [2]], "must fit an int"),
        ([1, 3e9], [[1], [2]], "must fit an int"),
        ([1, np.nan], [[1], [2]], "finite"),
        ([1, 2], [[1], [np.inf]], "finite"),
        ([], [], "no training rows"),
    ],
)
def test_bad_data_is_refused_before_training(ours, y, x, message):
    with pytest.raises(ValueError, match=message):
        ours.svm_train(y, x, "-q")


def test_the_log_goes_to_standard_output_unless_quiet(ours, capfd):
    y, x, _ = make_data(C_SVC)
    model = ours.svm_train(y, x, "")
    assert f"Total nSV = {model.get_nr_sv()}\n" in capfd.readouterr().out
    ours.svm_train(y, x, "-q")
    assert capfd.readouterr().out == ""
