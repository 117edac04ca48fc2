"""The `device` parameter. The tests that need a GPU run if GRAMIAN_TEST_CUDA is set."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

import gramian

needs_gpu = pytest.mark.skipif("GRAMIAN_TEST_CUDA" not in os.environ, reason="needs a GPU")
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(900, 6))
Y = np.digitize(X[:, 0] + X[:, 1] ** 2 + RANDOM.normal(size=900) / 3, [0.3, 1.5])
COMPOSED = "0.7*rbf(gamma=0.2) + 0.3*poly(degree=2, gamma=0.1, coef0=1)"
ESTIMATORS = [
    gramian.SVC(tol=1e-6, kernel=COMPOSED),
    gramian.NuSVC(tol=1e-6),
    gramian.OneClassSVM(tol=1e-6),
    gramian.SVR(tol=1e-6, kernel="laplacian"),
    gramian.NuSVR(tol=1e-6),
    gramian.KernelRidge(kernel="rbf"),
    gramian.KernelPCA(3, kernel="rbf"),
    gramian.KernelLogisticRegression(tol=1e-14),
]


def outputs(model, rows):
    method = next(m for m in ("decision_function", "transform", "predict") if hasattr(model, m))
    return getattr(model, method)(rows)


WITHOUT_A_GPU = """
import pickle, sys
from sklearn.base import clone

X, y, estimators = pickle.load(sys.stdin.buffer)
for estimator in estimators:
    fitted = clone(estimator).fit(X, y).set_params(device="cuda")
    apply = fitted.predict if hasattr(fitted, "predict") else fitted.transform
    for call in (lambda: apply(X), lambda: clone(fitted).fit(X, y)):
        try:
            call()
            print(estimator, "used the CPU")
        except RuntimeError as error:
            print(error)
"""


def test_every_estimator_asks_the_back_end_for_the_gpu_and_reports_its_absence():
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_A_GPU],
        input=pickle.dumps((X[:90], Y[:90], ESTIMATORS)),
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        check=True,
    )
    # A back end that was built but cannot be loaded must not pass for a missing GPU.
    is_built = Path(gramian._core.__file__).with_name("libgramian_cuda.so").is_symlink()
    cause = "found no CUDA device" if is_built else "the CUDA back end did not load"
    lines = done.stdout.decode().splitlines()
    assert len(lines) == 2 * len(ESTIMATORS)
    assert [line for line in lines if not line.startswith(f"cannot use the GPU: {cause}")] == []


def test_an_unknown_device_is_named():
    with pytest.raises(ValueError, match="must be 'cpu' or 'cuda'"):
        gramian.SVC(device="gpu").fit(X, Y)
    with pytest.raises(ValueError, match='cpu or cuda, not "gpu"'):
        gramian.SVC().fit(X, Y).set_params(device="gpu").predict(X)


def test_a_model_file_does_not_ask_for_a_gpu(tmp_path):
    model = gramian.SVC().fit(X, Y)
    expected = model.predict(X)
    gramian.save(model.set_params(device="cuda"), tmp_path / "model")
    np.testing.assert_array_equal(gramian.load(tmp_path / "model").predict(X), expected)


@needs_gpu
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_a_model_from_either_device_predicts_on_both(estimator, store):
    expected = outputs(clone(estimator).fit(X, Y), X)
    model = clone(estimator).set_params(device="cuda").fit(store(X), Y)
    for device in ("cuda", "cpu"):
        found = outputs(model.set_params(device=device), store(X))
        np.testing.assert_allclose(found, expected, atol=1e-3)


@needs_gpu
def test_a_search_on_the_gpu_scores_as_on_the_cpu():
    search = gramian.TunedSVC(C=[0.1, 1, 10], gamma=[0.03, 0.3], tol=1e-6, probability=True)
    expected = clone(search).set_params(random_state=0).fit(X, Y)
    found = search.set_params(device="cuda", random_state=0).fit(X, Y)
    scores = [model.cv_results_["mean_test_score"] for model in (found, expected)]
    np.testing.assert_allclose(*scores, atol=0.003)
    np.testing.assert_allclose(found.predict_proba(X), expected.predict_proba(X), atol=0.02)
