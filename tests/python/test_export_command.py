"""`gramian export` takes every kind of model file, and writes what Python's export writes."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

import gramian
from built import BINARIES
from export_cases import MODELS, blobs, table
from exported import CModel, assert_agree, compile_c, library_answers, onnx_answers

ROOT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    name, *arguments = command.split()
    done = subprocess.run([BINARIES / name, *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr


def assert_exports_agree(model, X, flags=""):
    run(f"gramian export my.model -o model.c {flags}")
    run(f"gramian export my.model -o model.onnx {flags}")
    expected = library_answers(model, X)
    compiled = CModel(compile_c("gcc", [Path("model.c")], Path.cwd()), "model.c")
    assert_agree(compiled.answers(X, getattr(model, "classes_", None)), expected)
    assert compiled.function("self_test")() == 0
    assert_agree(onnx_answers("model.onnx", X), expected)


@pytest.mark.parametrize(
    "name",
    "hostile_labels pairs broken_ties tuned_svc linear_svc_of_four ridge_of_a_column perceptron "
    "table_threshold table_anomalies".split(),
)
def test_a_saved_estimator_exports_as_it_does_in_python(name):
    model, _ = MODELS[name]()
    gramian.save(model, "my.model")
    gramian.export(model, "model.onnx")
    run("gramian export my.model --output copy.onnx")
    assert Path("copy.onnx").read_bytes() == Path("model.onnx").read_bytes()


@pytest.mark.parametrize("name", ["tuned_svc", "two_classes", "pairs"])
def test_a_model_that_the_program_has_compressed_keeps_its_labels(name):
    model, X = MODELS[name]()
    gramian.save(model, "large.model")
    np.savetxt("rows.csv", X, delimiter=",", header="a,b,c,d,e", comments="")
    run("gramian compress large.model rows.csv --vectors 5 -o my.model")
    small = gramian.load("my.model")
    assert small.classes_.tolist() == model.classes_.tolist()
    assert_exports_agree(small, X)


@pytest.mark.parametrize(("classes", "zero_based"), [(2, False), (7, True)])
@pytest.mark.source_build
def test_a_libsvm_model_keeps_its_votes_though_its_labels_are_sorted(classes, zero_based):
    X, y = blobs(classes, 140)
    labels = np.array([4, 1, 6, 0, 5, 3, 2])[y]
    dump_svmlight_file(X, labels, "train", zero_based=zero_based)
    run("svm-train -q -b 1 train my.model")
    model = gramian.load_libsvm_model("my.model", zero_based=zero_based)
    # Training never saw the last feature, but it adds to the distances.
    new = np.column_stack([blobs(classes, 400, seed=2)[0], np.full(400, 0.5)])
    assert_exports_agree(model, new, "--features 6" + " --zero-based" * zero_based)
    assert "said to have 4 features" in run(
        "gramian export my.model -o a.c --features 4" + " --zero-based" * zero_based, 1
    )


@pytest.mark.parametrize("task", ["--target kind", "--task anomaly --ignore kind"])
def test_a_model_from_fit_takes_the_columns_of_its_table(task):
    frame, score = table(100, 0)
    frame.assign(kind=np.where(score > 1, 10, 9)).to_csv("my.csv", index=False)
    run(f"gramian fit my.csv {task} --gamma 0.3 --folds 2 --output my.model")
    assert_exports_agree(gramian.load("my.model"), table(100, 1)[0])


@pytest.mark.parametrize("features", [5, 3000])
def test_a_model_of_libsvm_text_takes_its_features_in_order(features):
    random = np.random.default_rng(0)
    X = random.integers(1, 5, (160, features)) * (random.random((160, features)) < 4 / features)
    X[:, 1], X[::2, -1] = 0, 2
    dump_svmlight_file(X[:120], X[:120, ::2].sum(axis=1) > 6, "train", zero_based=False)
    run("gramian fit train -C 1 --gamma 0.3 --folds 2 --output my.model")
    assert_exports_agree(gramian.load("my.model"), X[120:])


@pytest.mark.parametrize("name", ["ridge-1", "logistic-1", "cells-2", "linear-svc-1"])
def test_the_files_of_earlier_releases_export(name):
    Path("my.model").write_bytes((ROOT / f"tests/golden/{name}.gramian").read_bytes())
    model = gramian.load("my.model")
    X = np.random.default_rng(0).normal(size=(50, model.n_features_in_)).astype(np.float32)
    assert_exports_agree(model, X.astype(float))


def test_mistakes_are_refused_and_nothing_is_written():
    gramian.save(MODELS["svr"]()[0], "model.h")
    before = Path("model.h").read_bytes()
    assert "model.h" in run("gramian export model.h -o model.c", 1)
    assert ".onnx" in run("gramian export model.h -o model.txt", 1)
    assert "--output" in run("gramian export model.h", 2)
    assert "LIBSVM" in run("gramian export model.h -o a.c --features 9", 2)
    assert "absent" in run("gramian export absent -o a.c", 1)
    assert list(Path().iterdir()) == [Path("model.h")]
    assert Path("model.h").read_bytes() == before


def test_it_says_what_it_wrote():
    gramian.save(MODELS["svr"]()[0], "my.model")
    command = [BINARIES / "gramian", "export", "my.model", "-o", "a.c"]
    said = subprocess.check_output(command, text=True)
    source, header = Path("a.c").read_text(), Path("a.h").read_text()
    real = "float" if "typedef float real;" in source else "double"
    assert said == (
        f"Wrote a.c ({len(source)} bytes) and a.h ({len(header)} bytes); "
        f"the kernel is computed in {real}\n"
    )
