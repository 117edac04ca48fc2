"""The estimate of the time left, and the warning of a long exact fit. No test here is timed."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gramian
from gramian import LongFitWarning
from gramian._engine import calls

LONG_FIT = SimpleNamespace(
    problems_done=0, problems=1, iterations=7, gap=2.0, seconds=12.0, seconds_left=1500.0
)


def noise(rows, columns=4):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, columns)), random.integers(2, size=rows)


def test_the_verbose_line_gives_the_time_left_once_there_is_an_estimate(capsys):
    calls.ProgressPrinter("SVC")(SimpleNamespace(**vars(LONG_FIT) | {"seconds_left": None}))
    calls.ProgressPrinter("SVC")(LONG_FIT)
    first, second = capsys.readouterr().out.splitlines()
    assert first.endswith("] 0/1 problems, 7 iterations, gap 2")
    assert second.endswith("] 0/1 problems, 7 iterations, gap 2, about 25 min left")


@pytest.fixture
def every_fit_is_long(monkeypatch):
    """Each call that listens for a long fit hears of one at once."""
    real_call = calls.Call

    def call(*arguments):
        if (on_long_fit := arguments[-1]) is not None:
            on_long_fit(LONG_FIT)
        return real_call(*arguments)

    monkeypatch.setattr(calls, "Call", call)


@pytest.mark.usefixtures("every_fit_is_long")
@pytest.mark.parametrize(
    ("model", "name"),
    [
        *((getattr(gramian, name)(), name) for name in "SVC NuSVC SVR NuSVR OneClassSVM".split()),
        (gramian.KernelRidge(), "KernelRidge"),
        (gramian.KernelLogisticRegression(), "KernelLogisticRegression"),
        (gramian.TunedSVC(), "SVC"),
        (gramian.TunedSVR(), "SVR"),
    ],
)
def test_each_long_fit_warns_once_and_names_what_can_be_done(model, name):
    X, y = noise(40)
    for _ in range(2):
        with pytest.warns(LongFitWarning) as caught:
            model.fit(X, y).predict(X)
        (warning,) = (one for one in caught if one.category is LongFitWarning)
        assert f"about 25 min more. {name}(approximate=True) is" in str(warning.message)
        assert warning.filename == __file__
    getattr(gramian, name)(approximate=True)


@pytest.mark.usefixtures("every_fit_is_long")
@pytest.mark.parametrize("model", [gramian.KernelPerceptron, gramian.KernelPCA, gramian.LinearSVC])
def test_machines_without_an_approximation_do_not_suggest_one(model):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model().fit(*noise(40))
    assert LongFitWarning not in [warning.category for warning in caught]


@pytest.mark.usefixtures("every_fit_is_long")
@pytest.mark.parametrize(("form", "suggests"), [(list, True), (set, False)])
def test_a_callable_suggests_an_approximation_only_on_numbers(form, suggests):
    def shared_values(left, right):
        return [[len(set(one) & set(other)) for other in right] for one in left]

    items = [form((k, k + 1)) for k in range(12)]
    with warnings.catch_warnings(record=True, action="always") as caught:
        gramian.SVC(kernel=shared_values).fit(items, np.arange(12) % 2)
    assert (LongFitWarning in [warning.category for warning in caught]) == suggests


class EstimateSeenError(Exception):
    pass


@pytest.mark.parametrize(
    "model",
    [
        gramian.SVC(C=100),
        gramian.OneClassSVM(),
        gramian.KernelRidge(kernel="rbf", cache_size=20),
        gramian.KernelLogisticRegression(cache_size=20),
    ],
)
def test_a_long_fit_gives_an_estimate_to_the_thread_that_called(model, monkeypatch):
    def stop_at_an_estimate(progress):
        if progress.seconds_left is not None:
            raise EstimateSeenError(progress, threading.current_thread())

    def fit():
        with pytest.raises(EstimateSeenError) as caught:
            model.set_params(n_jobs=1).fit(*noise(150_000, 10))
        return *caught.value.args, threading.current_thread()

    monkeypatch.setattr(
        calls, "make_fit_call", lambda owner, *_: calls.make_call(owner, stop_at_an_estimate)
    )
    with ThreadPoolExecutor(1) as pool:
        progress, told, calling = pool.submit(fit).result()
    assert told is calling
    assert progress.seconds > 0
    assert 1 <= progress.seconds_left < np.inf


def test_watching_a_fit_does_not_change_its_model(monkeypatch):
    X, y = noise(8000)
    watched = gramian.SVC().fit(X, y)
    monkeypatch.setattr(calls, "make_fit_call", calls.make_call)
    assert_array_equal(gramian.SVC().fit(X, y).dual_coef_, watched.dual_coef_)
