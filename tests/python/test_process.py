"""Signals, threads, forks and progress."""

import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gramian import SVC, OneClassSVM
from interrupts import stopped_by_ctrl_c

DEADLINE = 30

PREAMBLE = """
import os, signal, sys, threading
import numpy as np
from gramian import SVC, OneClassSVM
random = np.random.default_rng(0)
def noise(rows, columns):
    return random.normal(size=(rows, columns)), random.integers(2, size=rows)
"""


def noise(rows, columns, classes=2):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, columns)), random.integers(classes, size=rows)


def run_script(script):
    command = [sys.executable, "-c", PREAMBLE + script]
    result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_ctrl_c_stops_a_fit_on_several_threads():
    X, y = noise(200_000, 20)
    with stopped_by_ctrl_c():
        SVC(C=1000, n_jobs=2, cache_size=100).fit(X, y)
    assert SVC().fit([[0], [1]], [0, 1]).predict([[1]]) == [1]


def test_ctrl_c_stops_a_prediction():
    model = OneClassSVM(nu=0.99, n_jobs=1, tol=1e3).fit(noise(20_000, 1)[0])
    X = noise(10_000_000, 1)[0]
    with stopped_by_ctrl_c():
        model.predict(X)


@pytest.mark.linux
def test_a_forked_child_can_fit_and_predict():
    run_script(f"""
X, y = noise(1500, 20)
model = SVC(n_jobs=2).fit(X, y)
expected = model.decision_function(X)
if os.fork() == 0:
    signal.alarm({DEADLINE})
    results = [fitted.decision_function(X) for fitted in (model, SVC(n_jobs=2).fit(X, y))]
    os._exit(0 if all((result == expected).all() for result in results) else 1)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
""")


@pytest.mark.parametrize("estimator", ["SVC", "KernelRidge"])
@pytest.mark.linux
def test_a_child_forked_during_the_first_prediction_can_predict(estimator):
    # The kernel function holds a thread up while the model is being made ready.
    run_script(f"""
from gramian import KernelRidge
fitted, entered, forked = threading.Event(), threading.Event(), threading.Event()
def kernel(X, Z):
    if fitted.is_set() and not entered.is_set():
        entered.set()
        forked.wait()
    return X @ Z.T
X, y = noise(60, 3)
model = {estimator}(kernel=kernel).fit(X, y)
fitted.set()
threading.Thread(target=model.predict, args=(X,)).start()
entered.wait()
if os.fork() == 0:
    signal.alarm({DEADLINE // 2})
    os._exit(0 if len(model.predict(X)) == 60 else 1)
forked.set()
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
""")


@pytest.mark.linux
def test_a_child_forked_while_a_whole_matrix_is_computed_can_predict():
    run_script(f"""
fitted, entered, forked = threading.Event(), threading.Event(), threading.Event()
def kernel(X, Z):
    if fitted.is_set() and not entered.is_set():
        entered.set()
        forked.wait()
    return X @ Z.T / Z.var()
X, y = noise(60, 3)
model = SVC(kernel=kernel).fit(X, y)
fitted.set()
threading.Thread(target=model.predict, args=(X,)).start()
entered.wait()
if os.fork() == 0:
    signal.alarm({DEADLINE // 2})
    os._exit(0 if len(model.predict(X)) == 60 else 1)
forked.set()
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
""")


@pytest.mark.linux
def test_a_child_can_read_an_attribute_that_another_thread_was_computing():
    run_script(f"""
model = SVC().fit(*noise(50, 2))
compute, started = SVC.support_vectors_.func, threading.Event()
SVC.support_vectors_.func = lambda self: (started.set(), threading.Event().wait())
threading.Thread(target=lambda: model.support_vectors_, daemon=True).start()
started.wait()
if os.fork() == 0:
    signal.alarm({DEADLINE})
    SVC.support_vectors_.func = compute
    os._exit(0 if len(model.support_vectors_) == len(model.support_) else 1)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
""")


@pytest.mark.linux
def test_a_child_is_refused_the_gpu_that_its_parent_asked_for():
    output = run_script("""
def fit_on_gpu():
    try:
        SVC(device="cuda").fit(*noise(50, 2))
    except RuntimeError as error:
        return error
fit_on_gpu()
if os.fork() == 0:
    print(fit_on_gpu(), flush=True)
    os._exit(0)
os.wait()
""")
    assert "forked" in output


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_threads_and_n_jobs_do_not_change_probabilities():
    X, y = noise(600, 5, classes=3)
    X[:, 0] += y

    def probabilities(n_jobs):
        return SVC(probability=True, random_state=0, n_jobs=n_jobs).fit(X, y).predict_proba(X)

    expected = probabilities(1)
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(probabilities, [None, 1, 2, -1, -2, -1000]):
            assert_array_equal(result, expected)


def test_threads_can_share_a_fresh_model():
    X, y = noise(500, 5)
    expected = SVC().fit(X, y).decision_function(X)
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(SVC().fit(X, y).decision_function, np.split(X, 20))
        assert_array_equal(np.concatenate(list(parts)), expected)


def test_only_a_verbose_fit_prints(capsys):
    X, y = noise(50, 2)
    SVC().fit(X, y)
    assert capsys.readouterr().out == ""
    model = SVC(verbose=True).fit(X, y)
    assert f"done, {len(model.support_)} support vectors" in capsys.readouterr().out


def test_progress_is_printed_during_a_fit_by_the_calling_thread(monkeypatch):
    class FailingOutput:
        def write(self, text):
            raise BrokenPipeError(text, threading.current_thread())

    monkeypatch.setattr(sys, "stdout", FailingOutput())
    with pytest.raises(BrokenPipeError) as caught:
        SVC(C=1000, verbose=True, n_jobs=1, cache_size=100).fit(*noise(50_000, 10))
    text, thread = caught.value.args
    assert re.fullmatch(r"\[SVC .*s\] 0/1 problems, \d+ iterations, gap .*", text)
    assert thread is threading.current_thread()
