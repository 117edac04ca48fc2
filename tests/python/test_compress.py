"""gramian.compress on the estimators that take a matrix."""

import gc
import json
import pickle
import subprocess
import weakref
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import svm
from sklearn.base import is_classifier, is_outlier_detector, is_regressor
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer, r2_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import gramian
from built import PROGRAM
from interrupts import stopped_by_ctrl_c
from model_file import read_sections

ROOT = Path(__file__).resolve().parents[2]
GOLDEN = ROOT / "tests" / "golden"
pytestmark = pytest.mark.filterwarnings("ignore::gramian.ProbabilityMismatchWarning")

METHODS = ("predict", "decision_function", "predict_proba", "score_samples")


def moons(rows, seed):
    X, y = make_moons(rows, noise=0.25, random_state=seed)
    return X, np.array(["upper", "lower"])[y]


def blobs(rows, seed):
    X, y = make_blobs(rows, centers=[[0, 0], [3, 0], [0, 3]], random_state=seed)
    return X, 10 * y - 5


def wave(rows, seed):
    random = np.random.default_rng(seed)
    X = random.uniform(-2, 2, size=(rows, 2))
    return X, np.sin(X[:, 0]) + X[:, 1] ** 2 / 4 + random.normal(0, 0.15, rows)


def two_waves(rows, seed):
    X, y = wave(rows, seed)
    return X, np.column_stack([y, np.cos(X[:, 1])])


CASES = {
    "SVC": (gramian.SVC(class_weight="balanced"), moons),
    "probabilities": (gramian.SVC(probability=True, random_state=0), moons),
    "three classes": (gramian.NuSVC(nu=0.3, probability=True, random_state=0), blobs),
    "linear": (gramian.SVC(kernel="linear"), blobs),
    "SVR": (gramian.SVR(), wave),
    "NuSVR": (gramian.NuSVR(), wave),
    "one class": (gramian.OneClassSVM(nu=0.2), blobs),
    "ridge": (gramian.KernelRidge(0.1, kernel="rbf"), wave),
    "logistic": (gramian.KernelLogisticRegression(class_weight="balanced"), blobs),
    "perceptron": (gramian.KernelPerceptron(random_state=0), moons),
    "cells": (gramian.SVC(approximate="cells:100"), moons),
    "low rank": (gramian.SVR(approximate="low_rank:60"), wave),
    "tuned": (gramian.TunedSVC(C=[1, 3], gamma=1), moons),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    """The original, its compression, and new rows with their targets."""
    model, make = CASES[request.param]
    X, y = make(300, 0)
    before = pickle.dumps(model.fit(X, y))
    small = gramian.compress(model, X, y, n_vectors=12)
    assert pickle.dumps(model) == before
    return model, small, *make(1000, 1)


def assert_same_answers(one, other, X):
    for name in METHODS:
        assert hasattr(one, name) == hasattr(other, name)
        if hasattr(one, name):
            np.testing.assert_array_equal(getattr(one, name)(X), getattr(other, name)(X))


def test_few_vectors_answer_new_rows_as_the_original_does(case):
    model, small, X, y = case
    assert small.support_vectors_.shape[0] == small.compression_["vectors_after"] <= 12
    assert small.support_vectors_.shape[1] == small.n_features_in_ == 2
    assert small.predict(X).dtype == model.predict(X).dtype
    assert small.score(X, model.predict(X)) > 0.94
    if not is_outlier_detector(model):
        assert small.score(X, y) > model.score(X, y) - 0.03
    if hasattr(model, "predict_proba"):
        assert np.abs(small.predict_proba(X) - model.predict_proba(X)).mean() < 0.04


def test_it_has_the_methods_and_the_tags_of_the_original(case):
    model, small, X, _ = case
    for is_of_kind in is_classifier, is_regressor, is_outlier_detector:
        assert is_of_kind(small) == is_of_kind(model)
    for name in METHODS:
        assert hasattr(small, name) == hasattr(model, name)
        if hasattr(model, name):
            assert getattr(small, name)(X).shape == getattr(model, name)(X).shape
    if is_classifier(model):
        scores = small.decision_function(X)
        places = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        assert (model.classes_[places] == small.predict(X)).mean() > 0.99


def test_it_is_saved_pickled_explained_and_drawn(case, tmp_path):
    model, small, X, _ = case
    gramian.save(small, tmp_path / "small")
    for again in gramian.load(tmp_path / "small"), pickle.loads(pickle.dumps(small)):
        assert type(again) is type(small)
        assert again.compression_ == small.compression_
        assert_same_answers(again, small, X)
    found = gramian.explain(small, X[:5], background=X[:20])
    totals = found.values.sum(axis=1) + found.base_values
    wanted = getattr(small, "decision_function", small.predict)(X[:5])
    if small.kernel_ == gramian.kernels.linear():  # It keeps the original's pairs of classes.
        wanted = X[:5] @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(totals, wanted, atol=1e-6)
    assert gramian.plot(small).svg.startswith("<svg")


def test_the_file_holds_the_function_that_predicts(tmp_path):
    X, y = wave(200, 0)
    small = gramian.compress(gramian.SVR().fit(X, y), X, y, n_vectors=6)
    gramian.save(small, tmp_path / "small")
    file = read_sections(tmp_path / "small")
    assert (file["machine"], file["compressed.machine"]) == (b"compressed", b"ridge")
    gamma = float(file["kernel"].decode().removeprefix("rbf(gamma=").removesuffix(")"))
    kernel = np.exp(-gamma * cdist(X, small.support_vectors_, "sqeuclidean"))
    wanted = kernel @ file["ridge.coefficients"] + file["ridge.offsets"]
    np.testing.assert_allclose(small.predict(X), wanted, atol=1e-9)


def test_training_rows_give_the_score_of_new_rows():
    # This model is right on nearly all its training rows, and on far fewer new ones.
    X, y = make_moons(500, noise=0.5, random_state=0)
    model = gramian.SVC(C=1000, gamma=100).fit(X, y)
    figures = gramian.compress(model, X, y, n_vectors=10).compression_
    on_new_rows = model.score(*make_moons(2000, noise=0.5, random_state=1))
    assert model.score(X, y) > on_new_rows + 0.2
    assert figures["score_before"] == pytest.approx(on_new_rows, abs=0.1)
    assert (figures["metric"], figures["held_out_rows"]) == ("accuracy", 100)
    assert figures["vectors_before"] == len(model.support_vectors_)
    assert f"{figures['score_after']:.4f}  (accuracy)" in repr(figures)


def test_far_more_rows_than_the_fit_had_give_no_stand_in():
    # A stand-in that learnt from them would score far above the original.
    X, y = wave(600, 0)
    model = gramian.KernelRidge(kernel="rbf").fit(X[:30], y[:30])
    with pytest.warns(UserWarning, match="trained on some of these rows"):
        figures = gramian.compress(model, X, y, n_vectors=10).compression_
    assert figures["score_before"] == pytest.approx(model.score(*wave(2000, 1)), abs=0.06)


def test_a_logistic_model_from_cpp_gets_no_stand_in_with_the_default_c(tmp_path):
    X, y = make_moons(100, noise=0.3, random_state=0)
    sections = gramian._core.Sections()
    gramian.KernelLogisticRegression(C=1000).fit(X, y)._model.put(sections)
    sections.save(tmp_path / "model")
    model = gramian.load(tmp_path / "model")
    for each in model, pickle.loads(pickle.dumps(model)):
        with pytest.warns(UserWarning, match="trained on some of these rows"):
            gramian.compress(each, X, y, n_vectors=5)


def test_a_loss_can_be_given_and_the_result_compressed_again():
    X, y = moons(300, 0)
    small = gramian.compress(gramian.SVC().fit(X, y), X, max_loss=0.02)
    assert small.compression_["metric"] == "agreement"
    assert small.compression_["score_after"] >= 0.98
    smaller = gramian.compress(small, X, n_vectors=1)
    assert smaller.compression_["vectors_before"] == len(small.support_vectors_)
    assert len(smaller.support_vectors_) == 1
    assert smaller.classes_.tolist() == ["lower", "upper"]


@pytest.mark.parametrize("make", [moons, blobs])
def test_a_small_model_is_kept_as_it_is(make):
    X, y = make(100, 0)
    model = gramian.SVC().fit(X, y)
    with pytest.warns(UserWarning, match="kept as it is"):
        same = gramian.compress(model, X, y, n_vectors=100)
    np.testing.assert_allclose(same.decision_function(X), model.decision_function(X), atol=1e-3)
    found, wanted = (gramian.explain(each, X[:3], background=X) for each in (same, model))
    np.testing.assert_allclose(found.values, wanted.values, atol=1e-9)


def test_several_targets():
    model = gramian.KernelRidge([0.1, 0.2], kernel="rbf").fit(*two_waves(200, 0))
    X, y = two_waves(200, 1)
    small = gramian.compress(model, X, y, n_vectors=15)
    assert r2_score(model.predict(X), small.predict(X)) > 0.98


def test_sparse_rows_and_strings():
    X, y = moons(200, 0)
    X = sparse.csr_matrix(np.column_stack([X, np.zeros(200)]))
    model = gramian.SVC().fit(X, y)
    small = gramian.compress(model, X, y, n_vectors=10)
    assert small.support_vectors_.shape == (10, 3)
    assert small.score(X, model.predict(X)) > 0.94

    random = np.random.default_rng(0)
    shares = [[0.4, 0.4, 0.1, 0.1], [0.1, 0.1, 0.4, 0.4]] * 60
    texts = ["".join(random.choice(list("ACGT"), 20, p=p)) for p in shares]
    model = gramian.SVC(kernel="spectrum(k=2)", C=0.01).fit(texts, [0, 1] * 60)
    small = pickle.loads(pickle.dumps(gramian.compress(model, texts, n_vectors=8)))
    assert len(small.support_vectors_) <= 8
    assert small.score(texts, model.predict(texts)) > 0.94


def test_it_ends_a_fitted_pipeline_and_forgets_the_original():
    X, y = moons(200, 0)
    X = pd.DataFrame(X, columns=["east", "north"])
    scaler = StandardScaler().set_output(transform="pandas").fit(X)
    model = gramian.SVC(n_jobs=1).fit(scaler.transform(X), y)
    small = gramian.compress(model, scaler.transform(X), y, n_vectors=8)
    original = weakref.ref(model)
    del model
    gc.collect()
    assert original() is None
    assert (small.feature_names_in_.tolist(), small.n_jobs) == (["east", "north"], 1)
    pipeline = Pipeline([("scale", scaler), ("svm", small)])
    assert get_scorer("roc_auc")(pipeline, X, y) > 0.95
    with pytest.raises(TypeError, match="cannot be fitted"):
        small.fit(X, y)
    with pytest.raises(ValueError, match="feature names"):
        small.predict(X[["north", "east"]])


def test_a_class_of_no_weight_stays_out():
    X, y = blobs(300, 0)
    model = gramian.SVC(class_weight={15: 0}).fit(X, y)
    assert gramian.compress(model, X, y, n_vectors=5).classes_.tolist() == [-5, 5]


X40, Y40 = make_moons(40, noise=0.2, random_state=0)


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (gramian.LinearSVC(), TypeError, "no vectors"),
        (gramian.KernelPCA(), TypeError, "machines that predict"),
        (svm.SVC(), TypeError, "sklearn's SVC"),
        (make_pipeline(StandardScaler(), gramian.SVC()), TypeError, "last step"),
        (gramian.SVC(kernel=lambda A, B: A @ B.T), ValueError, "Python function"),
        (gramian.SVC(kernel="precomputed"), ValueError, "precomputed"),
    ],
)
def test_what_has_no_vectors_is_refused(model, error, message):
    X = X40 @ X40.T if getattr(model, "kernel", "") == "precomputed" else X40
    with pytest.raises(error, match=message):
        gramian.compress(model.fit(X, Y40), X, Y40)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_vectors": 0}, "n_vectors must be"),
        ({"n_vectors": 0.1}, "n_vectors must be"),
        ({"max_loss": 5}, "max_loss must be"),
        ({"y": Y40[:30]}, "30 targets"),
        ({"y": 50}, "n_vectors=50"),
        ({"y": Y40 + 7}, "No label"),
        ({"X": X40[:5]}, "at least 10 rows"),
        ({"X": X40[:, :1]}, "1 features"),
        ({"groups": Y40}, "only for a table"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        gramian.compress(gramian.SVC().fit(X40, Y40), **{"X": X40} | arguments)


def test_an_unfitted_model_is_refused():
    for model in gramian.SVC(), gramian.TunedSVC(), gramian.TableClassifier():
        with pytest.raises(NotFittedError):
            gramian.compress(model, X40)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (np.array([-5.0, 5, 15]), np.array([5.0, -5, 15]), "classes are not"),
        (np.array([-5.0, 5, 15]), np.array([-5.0, 5, np.nan]), "classes are not"),
        (np.frombuffer(b"accuracy", "u1"), np.frombuffer(b"accurate", "u1"), "compression.metric"),
    ],
)
def test_a_wrong_file_is_refused_even_under_a_right_checksum(tmp_path, old, new, message):
    X, y = blobs(60, 0)
    path = tmp_path / "small"
    gramian.save(gramian.compress(gramian.SVC().fit(X, y), X, y), path)
    content = path.read_bytes()[:-4].replace(old.tobytes(), new.tobytes())
    path.write_bytes(content + zlib.crc32(content).to_bytes(4, "little"))
    with pytest.raises(ValueError, match=message):
        gramian.load(path)


def test_the_program_keeps_the_labels_of_a_file_from_python(tmp_path):
    X, y = moons(100, 0)
    model = gramian.TunedSVC(C=[1], gamma=1).fit(pd.DataFrame(X, columns=["east", "north"]), y)
    gramian.save(model, tmp_path / "big")
    pd.DataFrame(X, columns=["east", "north"]).to_csv(tmp_path / "rows.csv", index=False)
    command = [PROGRAM, "compress", "big", "rows.csv", "--vectors", "8", "-o", "small"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120)
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert gramian.load(tmp_path / "small").score(rows, model.predict(rows)) > 0.94


def test_ctrl_c_stops_it():
    random = np.random.default_rng(0)
    X = random.normal(size=(100_000, 30))
    model = gramian.SVC().fit(X[:3000], random.integers(5, size=3000))
    with stopped_by_ctrl_c():
        gramian.compress(model, X, n_vectors=2500)


@pytest.mark.parametrize("name", ["compressed-1", "table-compressed-2"])
def test_a_golden_file_predicts_as_it_did(name):
    recorded = json.loads((GOLDEN / "compressed.json").read_text())
    model = gramian.load(GOLDEN / f"{name}.gramian")
    found = model.predict_proba(pd.DataFrame(recorded["rows"]))
    np.testing.assert_allclose(found, recorded[name]["probabilities"], atol=1e-9)
    assert model.compression_ == recorded[name]["compression"]
