"""Approximate fits and searches of Dask collections, on clusters in this process."""

import contextlib
import os
import pickle
import signal
import threading
from types import SimpleNamespace
from unittest import mock

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GroupKFold, KFold

import gramian.dask
from gramian import (
    SVC,
    SVR,
    KernelLogisticRegression,
    KernelRidge,
    LongFitWarning,
    NuSVC,
    NuSVR,
    OneClassSVM,
    TunedSVC,
    TunedSVR,
    _core,
)
from gramian._engine.calls import warn_of_long_fit
from gramian.dask import (
    allocator,
    build,
    jobs,
    leading,
    rounds,
    shuffle,
    spread_table,
    teams,
    tuned_fit,
)
from gramian.dask.rounds import Rounds
from sharded_fits import chunked, start_cluster, table, values, wait_until

CELLS, LOW_RANK = "cells:200", "low_rank:16"


def start_quick_cluster():
    with dask.config.set({"distributed.worker.profile.enabled": False}):
        return start_cluster(processes=False, protocol="tcp")


@pytest.fixture(scope="module")
def client():
    with start_quick_cluster() as client:
        yield client


def assert_like_local_fit(model, X, y, sample_weight=None):
    local = clone(model).fit(X, y, sample_weight)
    assert model.approximation_ == local.approximation_ is not None
    # Sums in another order move gamma="scale" a little, and so the step at which a solver stops.
    tolerance = 0.02 * np.std(values(local, X)) if model.approximation_ == "low_rank" else 5e-3
    np.testing.assert_allclose(values(model, X), values(local, X), atol=tolerance)
    for name in ("classes_", "class_weight_", "shape_fit_", "n_features_in_", "feature_names_in_"):
        np.testing.assert_equal(getattr(model, name, None), getattr(local, name, None))
    return local


@contextlib.contextmanager
def before_cells(action):
    """Calls `action` in the leading task, the first time that it is about to fit cells."""
    fit_cells, calls = Rounds.fit_cells, []

    def watched(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            action()
        return fit_cells(*arguments)

    with mock.patch.object(Rounds, "fit_cells", watched):
        yield calls


def lose(client, address):
    client.sync(client.cluster.scheduler.remove_worker, address, stimulus_id="test")


@pytest.mark.parametrize("method", [CELLS, LOW_RANK])
@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (SVC(class_weight="balanced"), 3),
        (NuSVC(nu=0.4), 2),
        (SVR(), 0),
        (NuSVR(), 0),
        (OneClassSVM(nu=0.2), 0),
        (KernelRidge([1, 3], kernel="rbf"), 0),
        (KernelLogisticRegression(class_weight="balanced"), 3),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.filterwarnings("ignore:the kernel is too narrow")
def test_every_machine_agrees_with_one_process(client, model, classes, method):
    X, y = table(700, classes)
    order = np.argsort(y, kind="stable")[:600]  # The classes are then sorted, and of unequal sizes.
    X, y = X[order], y[order]
    if is_classifier(model):
        y = np.array(["c", "a", "b"])[y]
    elif isinstance(model, KernelRidge):
        y = np.c_[y, X[:, 2]]
    weights = np.random.default_rng(1).integers(0, 3, len(X)).astype(float)
    model = clone(model).set_params(approximate=method)
    lazy = chunked(X, 300), y
    assert gramian.dask.fit(model, *lazy, client, sample_weight=weights) is model
    assert_like_local_fit(model, X, y, weights)
    np.testing.assert_array_equal(values(pickle.loads(pickle.dumps(model)), X), values(model, X))


@pytest.mark.parametrize("gamma", [0.3, 30], ids=["in double", "in float"])
@pytest.mark.filterwarnings("ignore:the kernel is too narrow")
def test_the_workers_share_a_large_hessian(client, gamma):
    X, y = table(2600, 0)
    model = KernelRidge(kernel="rbf", gamma=gamma, approximate="low_rank:1280")
    with mock.patch.object(_core, "answer_share", wraps=_core.answer_share) as answer_share:
        gramian.dask.fit(model, chunked(X), y, client)
    assert {call.args[1:3] for call in answer_share.call_args_list} == {(0, 2), (1, 2)}
    local = assert_like_local_fit(model, X, y)
    # A wrong Hessian would lead to the same model, but in more steps.
    assert model.n_iter_ <= local.n_iter_ + 1


def test_the_last_task_restores_the_workers_malloc_settings(monkeypatch):
    monkeypatch.setattr(allocator, "_libc", libc := mock.Mock())
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "70000")

    def settings():
        return dict(call.args for call in libc.mallopt.call_args_list)

    with contextlib.suppress(KeyError), allocator.reusing_memory():
        with allocator.reusing_memory():
            pass
        assert min(settings().values()) > 2**20
        raise KeyError
    assert settings() == {-1: 65536, -3: 70000}
    libc.malloc_trim.assert_called_once()


@pytest.mark.parametrize("layout", ["uneven", "sparse", "frame", "memory"])
@pytest.mark.filterwarnings("ignore:the kernel is too narrow")
def test_layouts(client, layout):
    X, y = table(600)
    X[np.abs(X) < 0.3] = 0
    model = SVC(approximate=CELLS)
    if layout == "frame":
        X, y = pd.DataFrame(X, columns=list("abcd")), pd.Series(np.array(["no", "yes"])[y])
        frame = dd.from_pandas(X.assign(label=y), npartitions=3)
        lazy = frame[list("abcd")], frame["label"]
        model.set_params(kernel='columns(rbf, ["a", "b"])')
    elif layout == "uneven":
        model.set_params(approximate=LOW_RANK)
        lazy = chunked(X, (0, 350, 1, 0, 249)), da.from_array(y, 250)
    else:
        X = sparse.csr_array(X) if layout == "sparse" else X.astype(np.float32)
        lazy = chunked(X, 250) if layout == "sparse" else X, y
    assert_like_local_fit(gramian.dask.fit(model, *lazy, client), X, y)


@pytest.mark.filterwarnings("ignore::gramian.ProbabilityMismatchWarning")
def test_probabilities_by_the_ways_of_a_large_cluster_with_tight_memory(client, monkeypatch):
    monkeypatch.setattr(teams, "_MEMORY_SHARE", 1e-6)
    monkeypatch.setattr(rounds, "_MOST_MERGED", 2)
    monkeypatch.setattr(shuffle, "MOST_DIRECT_TEAMS", 1)
    monkeypatch.setattr(rounds, "_MOST_BYTES_IN_TASKS", 0)
    for worker in client.cluster.scheduler.workers.values():
        monkeypatch.setattr(worker, "memory_limit", 8 * 10**9)
    X, y = table(600)
    model = SVC(approximate=CELLS, probability=True, random_state=3)
    with before_cells(lambda: None) as calls:
        gramian.dask.fit(model, chunked(X, 250), y, client)
    assert len(calls[0][0]._seats) == 4
    local = assert_like_local_fit(model, X, y)
    np.testing.assert_allclose(model.predict_proba(X), local.predict_proba(X), atol=1e-3)


def test_without_shard_sockets_only_an_exact_fit_of_a_collection_is_refused(client, monkeypatch):
    monkeypatch.setattr(_core, "has_shard_sockets", False)
    X, y = table(300, 3)
    with pytest.raises(NotImplementedError, match="Pass arrays, or set approximate=True"):
        gramian.dask.fit(SVC(), chunked(X, 100), y, client)
    model = gramian.dask.fit(SVC(), X, y, client)
    found = gramian.dask.predict(model, chunked(X, 100)).compute()
    np.testing.assert_array_equal(found, SVC().fit(X, y).predict(X))


def test_warnings_reach_the_caller(client):
    X, y = table(300)
    model = KernelLogisticRegression(approximate=CELLS, max_iter=1)
    with pytest.warns(ConvergenceWarning), pytest.warns(UserWarning, match="such as -2"):
        gramian.dask.fit(model, chunked(X), y, client, sample_weight=np.r_[-2, np.ones(299)])


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({}, lambda X, y: (X, y[1:]), "X has 200 rows, but y has 199"),
        ({}, lambda X, y: (X, None), "requires y"),
        ({}, lambda X, y: (X[:0], y[:0]), "no rows"),
        ({}, lambda X, y: (X, 0 * y), "got 1 class"),
        ({}, lambda X, y: (da.concatenate([X, X * np.nan])[:250], np.r_[y, y[:50]]), "rows 200 to"),
        ({"kernel": "chi2"}, None, "non-negative"),
        ({"kernel": rbf_kernel}, None, "built-in kernel"),
        ({"approximate": "cell"}, None, "'approximate' parameter"),
    ],
)
def test_refusals(client, options, change, message):
    X, y = table(200)
    model = SVC(approximate=True).set_params(**options)
    with pytest.raises(ValueError, match=message):
        gramian.dask.fit(model, *(change or (lambda *both: both))(chunked(X, 100), y), client)
    assert not model.__sklearn_is_fitted__()


def test_each_round_checks_the_build(client, monkeypatch):
    X, y = table(300)
    answer = rounds.Graph.submit

    def after_a_change(graph, wanted):
        if wanted[0].key[0].startswith("gramian_answer"):
            monkeypatch.setattr(build, "_FINGERPRINT", "other")
        return answer(graph, wanted)

    monkeypatch.setattr(rounds.Graph, "submit", after_a_change)
    with pytest.raises(RuntimeError, match=r"but the worker at .* has .*other"):
        gramian.dask.fit(SVC(approximate=CELLS), chunked(X), y, client)


@pytest.mark.parametrize(
    "model",
    [KernelRidge(kernel="rbf", approximate=LOW_RANK), TunedSVR(C=1, gamma=0.1, epsilon=0.1, cv=2)],
    ids=["fit", "search"],
)
def test_the_bytes_that_reach_the_client_do_not_grow_with_the_rows(client, monkeypatch, model):
    monkeypatch.setattr(tuned_fit, "MOST_SEARCH_ROWS", 200)
    gather, received = client._gather, []

    async def counted(*arguments, **options):
        results = await gather(*arguments, **options)
        received[-1] += len(pickle.dumps(results))
        return results

    monkeypatch.setattr(client, "_gather", counted)
    for rows in (1000, 20_000):
        received.append(0)
        X = da.random.default_rng(0).normal(size=(rows, 4), chunks=(rows // 2, 4))
        model.set_params(approximate=LOW_RANK)
        gramian.dask.fit(model, X, X[:, 0], client, sample_weight=1 + X[:, 1] ** 2)
    assert 0 < received[1] < received[0] + 200 < 20_000


def test_a_fit_opens_no_port_keeps_its_workers_and_leaves_nothing_behind(client):
    def listening():
        sockets = psutil.Process().net_connections()
        return {socket.laddr for socket in sockets if socket.status == psutil.CONN_LISTEN}

    def look():
        wait_until(lambda: all(w.long_running for w in scheduler.workers.values()))
        seen.update(ports=listening(), to_close=scheduler.workers_to_close(n=2))
        seen["idle"] = scheduler.check_idle()

    X, y = table(300)
    scheduler, before, seen = client.cluster.scheduler, listening(), {}
    with before_cells(look), mock.patch.object(gramian._core, "Shard") as shard:
        gramian.dask.fit(SVC(approximate=CELLS), chunked(X, 100), y, client)
    assert seen == {"ports": before, "to_close": [], "idle": None} and not shard.called
    wait_until(lambda: not scheduler.tasks)


@pytest.mark.linux
def test_ctrl_c_stops_the_leading_task(client):
    X, y = table(300)
    model, leaders = SVC(approximate=CELLS), []

    def interrupt():
        leaders.append(calls[0][0]._workers.client)
        os.kill(os.getpid(), signal.SIGINT)
        wait_until(lambda: leaders[0].status == "closed")

    with before_cells(interrupt) as calls, pytest.raises(KeyboardInterrupt) as caught:
        gramian.dask.fit(model, chunked(X, 100), y, client)
    wait_until(lambda: not client.cluster.scheduler.tasks)
    wait_until(lambda: "gramian-lead" not in {thread.name for thread in threading.enumerate()})
    assert caught.traceback and not model.__sklearn_is_fitted__()


def test_a_leader_whose_worker_is_closing_hands_the_fit_back(client):
    def seem_to_close():
        with mock.patch.object(leading, "is_wanted", return_value=False):
            wait_until(lambda: calls[0][0]._workers.client.status == "closed")

    X, y = table(300)
    with before_cells(seem_to_close) as calls:
        model = gramian.dask.fit(SVC(approximate=CELLS), chunked(X, 100), y, client)
    assert calls[0][0] is not calls[-1][0]
    assert_like_local_fit(model, X, y)


def test_rows_in_memory_are_sent_again_if_a_worker_left_before_its_turn(client, monkeypatch):
    stale = [[teams.Seat("tcp://127.0.0.1:1", 0)]]  # The scheduler has no such worker.
    monkeypatch.setattr(
        spread_table, "seats_for", lambda *given: stale.pop() if stale else teams.seats_for(*given)
    )
    X, y = table(300)
    assert_like_local_fit(gramian.dask.fit(SVC(approximate=CELLS), X, y, client), X, y)
    assert not stale


@pytest.mark.parametrize("source", ["memory", "no fixed order"])
def test_a_fit_starts_over_if_lost_rows_cannot_be_had_again(source):
    X, y = table(600)
    X, model = pd.DataFrame(X, columns=list("abcd")), SVC(approximate="cells:1000")
    frame = dd.from_pandas(X.assign(y=y), npartitions=4).map_partitions(lambda p: p.sample(frac=1))
    data = (X, y) if source == "memory" else (frame[list("abcd")], frame["y"])
    with (
        start_quick_cluster() as client,
        before_cells(lambda: lose(client, max(client.nthreads()))) as calls,
    ):
        gramian.dask.fit(model, *data, client)
    assert calls[0][0] is not calls[-1][0]
    np.testing.assert_allclose(values(model, X), values(SVC().fit(X, y), X), atol=0.01)


def test_an_adaptive_cluster_starts_a_worker_and_one_that_joins_gets_work():
    X, y = table(600)

    def grow():
        adaptive.stop()
        client.cluster.scale(2)
        wait_until(lambda: len(client.nthreads()) == 2)

    with start_quick_cluster() as client, before_cells(grow) as calls:
        client.cluster.scale(0)
        wait_until(lambda: not client.nthreads() and not client.cluster.workers)
        adaptive = client.cluster.adapt(minimum=0, maximum=1, interval="20ms", wait_count=1000)
        model = gramian.dask.fit(SVC(approximate=CELLS), chunked(X, 150), y, client)
    assert len({seat.address for seat, _ in calls[0][0]._seats}) == 2
    assert_like_local_fit(model, X, y)


@pytest.mark.parametrize(
    ("search", "classes"),
    [
        (TunedSVC(C=[1, 10], gamma=[0.1, "scale"], cv=GroupKFold(2), class_weight="balanced"), 3),
        (TunedSVR(C=[0.1, 1], gamma=0.3, epsilon=0.1, cv=2, approximate="cells:100"), 0),
    ],
    ids=["exact", "approximate"],
)
def test_a_search_of_a_small_collection_gives_the_result_in_memory(client, search, classes):
    X, y = table(300, classes)
    X = pd.DataFrame(X, columns=list("abcd"))
    extras = {"sample_weight": 1.0 + np.arange(300) % 2}
    if classes:
        extras["groups"] = np.arange(300) % 7
    local = clone(search).fit(X, y, **extras)
    lazy = {name: da.from_array(column, 80) for name, column in extras.items()}
    gramian.dask.fit(search, dd.from_pandas(X, npartitions=3), y, client, **lazy)
    assert (search.best_params_, search.n_search_rows_) == (local.best_params_, 300)
    assert search.approximation_ == local.approximation_ == (None if classes else "cells")
    assert list(search.feature_names_in_) == list("abcd")
    scores = (each.cv_results_["mean_test_score"] for each in (search, local))
    np.testing.assert_allclose(*scores, atol=1e-9)
    np.testing.assert_allclose(values(search, X), values(local, X), atol=1e-9)


@pytest.mark.parametrize(
    "approximate", [pytest.param(False, marks=pytest.mark.shard_sockets), CELLS]
)
def test_a_large_collection_is_searched_on_a_stratified_sample(client, monkeypatch, approximate):
    monkeypatch.setattr(tuned_fit, "MOST_SEARCH_ROWS", 200)
    X, y = table(1000)
    y[-10:] = 2
    search = TunedSVC(C=[0.001, 10], gamma=0.3, cv=2, approximate=approximate)
    with mock.patch.object(TunedSVC, "_splits", autospec=True, side_effect=TunedSVC._splits) as spy:
        gramian.dask.fit(search, chunked(X, 300), y, client)
    _, sample, labels, _ = spy.call_args.args
    rows = np.flatnonzero(np.isin(X[:, 0], sample[:, 0]))
    np.testing.assert_array_equal(y[rows], labels)
    assert np.bincount(labels).tolist() == [*(np.bincount(y)[:2] // 5), 10]
    assert abs(np.mean(rows) - 500) < 60
    assert (search.best_params_, search.n_search_rows_) == ({"C": 10}, len(rows))
    whole = SVC(C=10, gamma=0.3, approximate=approximate).fit(X, y)
    np.testing.assert_allclose(values(search, X), values(whole, X), atol=0.02)
    with pytest.raises(ValueError, match="runs on a sample"):
        gramian.dask.fit(search.set_params(cv=KFold(2).split(X)), chunked(X, 300), y, client)


def test_the_warning_of_a_long_last_fit_reaches_the_client(client):
    def long_fit(*arguments):
        warn_of_long_fit("SVC", SimpleNamespace(seconds_left=1500.0))
        return fit_by_pairs(*arguments)

    X, y = table(100)
    fit_by_pairs = jobs.fit_by_pairs
    with mock.patch.object(jobs, "fit_by_pairs", long_fit), pytest.warns(LongFitWarning) as caught:
        gramian.dask.fit(TunedSVC(C=1, gamma=0.3, cv=2), chunked(X, 50), y, client)
        # The workers share this process, so their own warning is caught too.
        wait_until(lambda: any(each.filename == distributed.client.__file__ for each in caught))


def test_an_approximate_search_refuses_a_callable_kernel_before_it_starts(client):
    search = TunedSVC(C=1, gamma=0.3, kernel=["rbf", rbf_kernel], approximate=True)
    with mock.patch.object(jobs, "score_batch") as batch, pytest.raises(ValueError, match="built"):
        gramian.dask.fit(search, *table(100), client)
    assert not batch.called


def test_the_folds_of_a_long_and_narrow_table_are_shared_out_singly(client, monkeypatch):
    monkeypatch.setattr(jobs, "_MANY_ROWS", 100)
    X, y = table(200)
    search = TunedSVC(C=[1, 10], gamma=[0.1, 1], cv=3)
    with mock.patch.object(jobs, "score_batch", wraps=jobs.score_batch) as batch:
        gramian.dask.fit(search, X, y, client)
    assert [len(call.args[2]) for call in batch.call_args_list] == 6 * [1]
    local = clone(search).fit(X, y)
    for name in ("split0_test_score", "split2_test_score"):
        np.testing.assert_array_equal(search.cv_results_[name], local.cv_results_[name])


def test_a_search_stores_approximate_only_if_it_is_set(tmp_path):
    X, y = table(300)
    for approximate in (False, "cells:100"):
        search = TunedSVC(C=1, gamma=0.3, cv=2, approximate=approximate).fit(X, y)
        gramian.save(search, path := tmp_path / "search.gramian")
        stored = gramian._core.Sections.load(path).get_text("python.parameters")
        assert (b"approximate" in stored) == bool(approximate)
        loaded = gramian.load(path)
        assert (loaded.approximate, loaded.n_search_rows_) == (approximate, 300)
        np.testing.assert_array_equal(values(loaded, X), values(search, X))
