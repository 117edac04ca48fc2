"""gramian.dask, on two worker processes on loopback."""

import asyncio
import copy
import itertools
import os
import pickle
import signal
import ssl
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gramian
import gramian.dask
from gramian import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TunedSVC, TunedSVR
from gramian.dask import build, link, tuned_fit
from gramian.dask.partitions import share_out
from sharded_fits import (
    ROWS,
    assert_like_plain_fit,
    at_update,
    chunked,
    objective,
    pause_before_cells,
    paused_leader,
    resume_leader,
    shard_threads,
    start_cluster,
    table,
    wait_until,
)

pytestmark = pytest.mark.shard_sockets


@pytest.fixture(scope="module")
def cluster():
    # Dask sets OMP_NUM_THREADS and more in this process too.
    environment = mock.patch.dict(os.environ)
    # Otherwise a worker that is killed twice within that time is not replaced.
    patience = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with environment, patience, start_cluster() as client:
        yield client


@pytest.fixture
def client(cluster):
    """A nanny replaces each worker that a test has killed."""
    cluster.wait_for_workers(2, timeout=120)
    return cluster


def kill_workers(client, count=1):
    pids = client.run(os.getpid)
    for pid in list(pids.values())[:count]:
        os.kill(pid, signal.SIGKILL)
    return list(pids)[:count]


def test_a_sharded_fit_reaches_the_objective_of_libsvm(client):
    X, y = table()
    model = SVC(C=10, gamma=0.5)
    assert gramian.dask.fit(model, chunked(X), da.from_array(y, 700), client) is model
    assert objective(model, 0.5) == pytest.approx(
        objective(svm.SVC(C=10, gamma=0.5).fit(X, y), 0.5), rel=1e-5
    )
    np.testing.assert_array_equal(model.support_vectors_, X[model.support_])
    assert (model.shape_fit_, model.n_features_in_) == ((ROWS, 4), 4)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (NuSVC(nu=0.3), 2),
        (SVC(class_weight="balanced", kernel="0.7*rbf + 0.3*poly(degree=2)"), 3),
        (SVC(kernel="linear", C=0.1), 2),
        (SVC(kernel="laplacian(gamma=0.3, weights=[1, 0.5, 0, 2])"), 2),
        (SVR(), 0),
        (NuSVR(nu=0.2), 0),
        (OneClassSVM(nu=0.05), 0),
    ],
    ids=repr,
)
def test_every_formulation_with_weights(client, model, classes):
    X, y = table(7000, classes)
    weights = np.random.default_rng(1).integers(0, 3, len(X)).astype(float)
    gramian.dask.fit(model, chunked(X), y, client, sample_weight=da.from_array(weights))
    assert_like_plain_fit(model, X, y, weights)


def test_probabilities_and_learnt_weights(client):
    X, y = table()
    model = SVC(kernel="?*rbf(gamma=1) + ?*linear", probability=True, random_state=0)
    gramian.dask.fit(model, chunked(X), y, client)
    plain = clone(model).set_params(kernel=model.kernel_).fit(X, y)
    with warnings.catch_warnings(action="ignore", category=gramian.ProbabilityMismatchWarning):
        np.testing.assert_allclose(model.predict_proba(X), plain.predict_proba(X), atol=0.03)
    np.testing.assert_allclose(
        model.kernel_weights_, clone(model).fit(X, y).kernel_weights_, atol=0.1
    )


def test_sorted_rows_far_from_each_other(client):
    X, y = table()
    order = np.argsort(y, kind="stable")
    X, y = X[order], y[order]
    X[ROWS // 4 :, 3] += 1e6
    X[ROWS // 2 + 900 :, 3] += 1e6
    assert_like_plain_fit(gramian.dask.fit(SVC(gamma=0.5), chunked(X), y, client), X, y)


def test_gamma_scale_pools_the_shards(client):
    X, y = table(300)
    X[150:] += 3
    model = gramian.dask.fit(SVC(), chunked(X, 70), y, client)
    assert model.kernel_.get_params()["gamma"] == pytest.approx(1 / (4 * X.var()), rel=1e-12)


@pytest.mark.parametrize("layout", ["sparse", "float32", "one chunk", "column chunks", "unknown"])
def test_layouts(client, layout):
    X, y = table()
    X[np.abs(X) < 0.3] = 0
    X = {"sparse": sparse.csr_array(X), "float32": X.astype(np.float32)}.get(layout, X)
    lazy = chunked(X, ROWS if layout == "one chunk" else 1100)
    if layout == "column chunks":
        lazy = lazy.rechunk({1: 3})
    if layout == "unknown":
        kept = np.arange(ROWS) // 1100 != 2  # One partition is left empty.
        lazy, X, y = lazy[da.from_array(kept, 1100)], X[kept], y[kept]
    model = gramian.dask.fit(SVC(), lazy, y, client)
    assert_like_plain_fit(model, X, y)
    assert sparse.issparse(model.support_vectors_) == (layout == "sparse")
    np.testing.assert_array_equal(
        client.compute(gramian.dask.predict(model, lazy)).result(), model.predict(X)
    )


def test_a_data_frame_with_names_and_string_labels(client):
    X, y = table()
    frame = pd.DataFrame(X, columns=list("abcd")).assign(label=np.array(["no", "yes"])[y])
    lazy, features = dd.from_pandas(frame, npartitions=5), list("abcd")
    model = SVC(kernel='columns(rbf, ["a", "b"])')
    gramian.dask.fit(model, lazy[features], lazy["label"], client)
    assert list(model.feature_names_in_) == features
    plain = assert_like_plain_fit(model, frame[features], frame["label"])
    assert list(model.classes_) == list(plain.classes_)
    predicted = client.compute(gramian.dask.predict(model, lazy[features])).result()
    np.testing.assert_array_equal(predicted, model.predict(frame[features]))


def in_any_order(X, y, weights):
    """A source, such as a database, that orders each partition's rows afresh when it is read."""
    frame = pd.DataFrame(X, columns=list("abcd")).assign(y=y, weight=weights)
    return dd.from_pandas(frame, npartitions=4).map_partitions(lambda part: part.sample(frac=1))


@pytest.mark.parametrize("as_arrays", list(itertools.product([False, True], repeat=3)), ids=str)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names", "error:.*mixed")
def test_rows_targets_and_weights_stay_together(client, as_arrays):
    X, y = table(400)
    weights = 1.0 + (X[:, 2] > 0)
    source = in_any_order(X, y, weights)
    if any(as_arrays):  # Each conversion would read the source anew.
        source = client.persist(source)
    parts = (source[list("abcd")], source["y"], source["weight"])
    lazy = [p.to_dask_array() if array else p for p, array in zip(parts, as_arrays, strict=True)]
    model = gramian.dask.fit(SVC(), lazy[0], lazy[1], client, sample_weight=lazy[2])
    assert_like_plain_fit(model, X, y, weights)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_worker_killed_before_its_shard_is_reached(client):
    X, y = table(400)
    source, connect, killed = in_any_order(X, y, 1), link.connect, []

    def after_a_loss(client, contact):
        if not killed:
            killed.append(client.run(os.getpid)[contact.worker])
            os.kill(killed[0], signal.SIGKILL)
            wait_until(lambda: contact.worker not in client.nthreads())
        return connect(client, contact)

    with mock.patch.object(link, "connect", after_a_loss):
        model = gramian.dask.fit(SVC(), source[list("abcd")], source["y"], client)
    assert_like_plain_fit(model, X, y)


@pytest.mark.parametrize(("owner", "name"), [(gramian._core, "version"), (build, "_FINGERPRINT")])
def test_a_worker_with_another_release_or_build_is_refused(client, monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, "other")
    X, y = table(100)
    for rows in (X, chunked(X)):
        with pytest.raises(RuntimeError, match=r"client has .*other.*, but the worker at tcp://"):
            gramian.dask.fit(SVC(), rows, y, client)


def test_data_whose_sending_fails_is_sent_again(client):
    X, y = table(100, 3)
    outcomes = itertools.chain([ConnectionResetError()], itertools.repeat(mock.DEFAULT))
    with mock.patch.object(client, "scatter", wraps=client.scatter, side_effect=outcomes):
        assert_like_plain_fit(gramian.dask.fit(SVC(), X, y, client), X, y, atol=0)


@pytest.mark.parametrize("count", [1, 2])
def test_workers_killed_in_a_sharded_fit(client, count):
    X, y = table()
    killed = []
    with at_update(5, lambda: killed.extend(kill_workers(client, count))) as updates:
        model = gramian.dask.fit(SVC(C=10, gamma=0.5), chunked(X), y, client)
    assert len(killed) == count and len(updates) > 8
    assert not set(killed) & set(client.nthreads())
    assert objective(model, 0.5) == pytest.approx(
        objective(svm.SVC(C=10, gamma=0.5).fit(X, y), 0.5), rel=1e-5
    )
    assert_like_plain_fit(model, X, y)


@pytest.mark.parametrize("victim", ["the leader", "another"])
def test_a_worker_killed_in_an_approximate_fit(client, tmp_path, victim):
    X, y = table(1000)
    model, pids = SVC(gamma=0.5, approximate="cells:200"), client.run(os.getpid)
    client.run(pause_before_cells, tmp_path)
    with ThreadPoolExecutor(1) as pool:
        fit = pool.submit(gramian.dask.fit, model, chunked(X, 300), y, client)
        leader = paused_leader(tmp_path)
        (other,) = pids.keys() - {leader}
        os.kill(pids[lost := leader if victim == "the leader" else other], signal.SIGKILL)
        wait_until(lambda: lost not in client.nthreads())
        resume_leader(tmp_path)
        fit.result(120)
    assert_like_plain_fit(model, X, y, atol=1e-6)


def test_rows_that_change_when_computed_again_are_noticed(client):
    X, y = table()
    fickle = chunked(X).map_blocks(lambda block: block + np.random.default_rng().normal(0, 1e-3))
    model = SVC()
    with (
        # A worker that was spared might have the first copy of the lost rows.
        at_update(5, lambda: kill_workers(client, 2)),
        pytest.raises(RuntimeError, match="came out differently"),
    ):
        gramian.dask.fit(model, fickle, y, client)
    assert not model.__sklearn_is_fitted__()


def test_scattered_rows_that_are_lost_give_an_error(client):
    X, y = table()
    halves = [
        client.scatter(h, workers=[w])
        for h, w in zip(np.split(X, 2), client.nthreads(), strict=True)
    ]
    lazy = da.concatenate([da.from_delayed(half, (ROWS // 2, 4), float) for half in halves])
    with (
        # Both are killed, as Dask may have copied a half from one to the other.
        at_update(5, lambda: kill_workers(client, 2)),
        pytest.raises(RuntimeError, match=r"(?s)cannot compute them again.*the worker at tcp://"),
    ):
        gramian.dask.fit(SVC(), lazy, y, client)


def test_ctrl_c_stops_a_fit_that_waits_for_a_frozen_worker(client):
    X, y = table()
    pid = next(iter(client.run(os.getpid).values()))

    def freeze():
        os.kill(pid, signal.SIGSTOP)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()

    try:
        with at_update(3, freeze), pytest.raises(KeyboardInterrupt):
            gramian.dask.fit(SVC(), chunked(X), y, client)
    finally:
        os.kill(pid, signal.SIGCONT)


def test_a_sharded_fit_works_in_an_event_loop_and_leaves_nothing_behind(client):
    X, y = table()

    async def as_in_a_notebook():
        return gramian.dask.fit(SVC(), chunked(X), y, client)

    before = client.run(shard_threads)
    assert_like_plain_fit(asyncio.run(as_in_a_notebook()), X, y)
    wait_until(lambda: all(ids <= before[w] for w, ids in client.run(shard_threads).items()))


@pytest.mark.parametrize(
    ("model", "change", "error", "message"),
    [
        (SVC(), lambda X, y: (X, y[1:]), ValueError, "inconsistent numbers of samples"),
        (SVC(), lambda X, y: (X, None), ValueError, "requires y"),
        (SVC(), lambda X, y: (X[:0], y[:0]), ValueError, "no rows"),
        (SVC(), lambda X, y: (da.where(X > 2, np.nan, X), y), ValueError, "NaN"),
        (SVC(), lambda X, y: (X[:, 0], y), ValueError, "2D array"),
        (SVC(), lambda X, y: (dask.delayed(X), y), TypeError, "Dask array or data frame"),
        (SVC(C=-1), None, ValueError, "'C' parameter"),
        (SVC(kernel="chi2"), None, ValueError, r"Among rows \d+ to \d+.*non-negative"),
        (SVC(kernel="spectrum"), None, ValueError, "kernel on strings"),
        (SVC(kernel="precomputed"), None, ValueError, "built-in kernel"),
        (SVC(kernel=rbf_kernel), None, ValueError, "built-in kernel"),
        (gramian.KernelRidge(), None, TypeError, "Set approximate=True"),
        (svm.SVC(), None, TypeError, "takes gramian's"),
    ],
)
def test_refusals(client, model, change, error, message):
    X, y = table(200)
    X, y = (change or (lambda *both: both))(chunked(X, 50), y)
    with pytest.raises(error, match=message):
        gramian.dask.fit(model, X, y, client)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 300), st.sets(st.sampled_from("abcz"))), max_size=8),
    st.dictionaries(st.sampled_from("abc"), st.integers(1, 8), min_size=1),
)
def test_every_row_is_in_one_shard_and_none_is_overloaded(partitions, threads):
    sizes = [size for size, _ in partitions]
    plan = share_out(sizes, [holders for _, holders in partitions], threads)
    found = []
    for address, pieces in plan.items():
        rows = [sum(sizes[: p.partition]) + row for p in pieces for row in p.rows]
        assert rows == sorted(rows) == [p.first + k for p in pieces for k in range(len(p.rows))]
        assert len(rows) <= 1.1 * (sum(sizes) * threads[address] / sum(threads.values()) + 1)
        found += rows
    assert sorted(found) == list(range(sum(sizes)))


def test_rows_stay_where_they_lie():
    plan = share_out([50, 50, 48, 45], [["b"], ["a"], ["b"], ["a"]], {"a": 1, "b": 1})
    assert {a: [p.partition for p in pieces] for a, pieces in plan.items()} == {
        "a": [1, 3],
        "b": [0, 2],
    }


def scattered_values(monkeypatch, client):
    scatter, sent = client.scatter, []
    monkeypatch.setattr(
        client, "scatter", lambda p, **how: sent.append(p.value) or scatter(p, **how)
    )
    return sent


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (SVC(probability=True, random_state=0, class_weight={0: 2}), 5),
        (NuSVC(nu=0.2, kernel=rbf_kernel), 3),
        (SVC(kernel="precomputed"), 3),
        (SVC(kernel="spectrum(k=2)"), 3),
        (SVR(), 0),
    ],
    ids=["SVC", "callable", "precomputed", "strings", "SVR"],
)
def test_class_pairs_give_the_very_model_of_one_process(client, model, classes):
    X, y = table(400, classes)
    if model.kernel == "precomputed":
        X = rbf_kernel(X)
    elif model.kernel == "spectrum(k=2)":
        X = ["".join("acgt"[int(3 * abs(value)) % 4] for value in row) for row in X]
    plain = clone(model).fit(X, y)
    gramian.dask.fit(model, X, y, client)
    for name in ("support_", "dual_coef_", "intercept_", *(["probA_"] if classes else [])):
        np.testing.assert_array_equal(getattr(model, name), getattr(plain, name))
    np.testing.assert_array_equal(model.predict(X), plain.predict(X))


def test_a_worker_s_warnings_and_errors_reach_the_caller(client):
    X, y = table(400, 3)
    with pytest.warns(ConvergenceWarning, match="limit of 3 iterations") as caught:
        gramian.dask.fit(SVC(max_iter=3), X, y, client)
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="not separable"):
        gramian.dask.fit(SVC(kernel="linear", C=np.inf), X, y, client)


@pytest.mark.parametrize(
    ("search", "classes"),
    [
        (TunedSVC(C=[0.1, 1, 10], gamma=[0.1, "scale", 3], kernel=["rbf", "laplacian"], cv=3), 3),
        (TunedSVC(C=[1, 10], gamma=1, cv=GroupKFold(3), scoring="roc_auc"), 2),
        (TunedSVR(cv=3), 0),
    ],
    ids=["grid", "one kernel", "automatic"],
)
def test_a_search_gives_the_local_results_and_sends_the_data_once(
    client, monkeypatch, search, classes
):
    X, y = table(300, classes)
    extras = {"sample_weight": 1.0 + np.arange(300) % 2}
    if isinstance(search.cv, GroupKFold):
        extras["groups"] = np.arange(300) % 7
    local, sent = clone(search).fit(X, y, **extras), scattered_values(monkeypatch, client)
    gramian.dask.fit(search, X, y, client, **extras)
    assert search.best_params_ == local.best_params_
    for name in ("split0_test_score", "split2_test_score"):
        np.testing.assert_allclose(search.cv_results_[name], local.cv_results_[name], atol=1e-9)
    np.testing.assert_array_equal(search.predict(X), local.predict(X))
    assert sum(value is X for value in sent) == 1


def test_workers_killed_in_a_search(client, tmp_path):
    X, y = table(300, 3)
    here, mark = os.getpid(), tmp_path / "killed"

    def fatal_once(model, X, y):
        # The first to score dies, and takes the other along, so that the data is lost too.
        if os.getpid() != here and not mark.exists():
            mark.touch()
            for pid in sorted(pids, key=lambda pid: pid == os.getpid()):
                os.kill(pid, signal.SIGKILL)
        return model.score(X, y)

    pids = list(client.run(os.getpid).values())
    search = TunedSVC(C=[1, 10], gamma=[0.1, 1, 3], cv=3, scoring=fatal_once)
    gramian.dask.fit(search, X, y, client)
    assert mark.exists()
    local = clone(search).fit(X, y)
    np.testing.assert_array_equal(
        search.cv_results_["mean_test_score"], local.cv_results_["mean_test_score"]
    )


@pytest.mark.parametrize(
    ("model", "classes", "method"),
    [
        (SVC(), 2, "decision_function"),
        (SVC(), 4, "decision_function"),
        (SVC(decision_function_shape="ovo"), 4, "decision_function"),
        (SVC(probability=True, decision_function_shape="ovo"), 4, "predict_proba"),
        (TunedSVC(C=[1], gamma=[1]), 3, "predict"),
        (SVR(), 0, "predict"),
        (OneClassSVM(), 0, "predict"),
        (OneClassSVM(), 0, "decision_function"),
        (gramian.KernelRidge(), 0, "predict"),
        (gramian.KernelRidge(approximate="cells:50"), 0, "predict"),
        (
            make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo")),
            4,
            "decision_function",
        ),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore::gramian.ProbabilityMismatchWarning")
def test_prediction_is_lazy_and_by_partitions(model, classes, method):
    X, y = table(200, classes)
    y = np.c_[y, -y] if isinstance(model, gramian.KernelRidge) else y
    expected, seen = getattr(model.fit(X, y), method)(X), []
    watched = chunked(X, 60).map_blocks(lambda b: seen.append(len(b)) or b, meta=X[:0])
    lazy = gramian.dask.predict(model, watched, method=method)
    model.fit(-X, y)
    assert not seen
    assert (lazy.shape, lazy.dtype, lazy.chunks[0]) == (
        expected.shape,
        expected.dtype,
        (60, 60, 60, 20),
    )
    np.testing.assert_allclose(lazy.compute(scheduler="sync"), expected, atol=1e-9)
    assert sorted(seen) == [20, 60, 60, 60]


def test_a_client_in_the_place_of_y_is_refused(client):
    with pytest.raises(TypeError, match="client=client"):
        gramian.dask.fit(OneClassSVM(), table(50)[0], client)


def test_prediction_refuses_at_once():
    X, y = table(50)
    with pytest.raises(NotFittedError):
        gramian.dask.predict(SVC(), chunked(X))
    model = SVC().fit(X, y)
    with pytest.raises(TypeError, match="Dask array"):
        gramian.dask.predict(model, X)
    with pytest.raises(AttributeError, match="predict_proba"):
        gramian.dask.predict(model, chunked(X), method="predict_proba")
    with pytest.raises(ValueError, match="method must be"):
        gramian.dask.predict(model, chunked(X), method="fit")


def test_without_a_client_a_cluster_lasts_for_the_call_and_keeps_to_loopback():
    def listening():
        sockets = psutil.Process().net_connections()
        return {socket.laddr for socket in sockets if socket.status == psutil.CONN_LISTEN}

    X, y = table()
    before, during, hosts, connect = listening(), set(), set(), link.connect

    def watched(client, contact):
        during.update(listening() - before)
        hosts.add(contact.host)
        return connect(client, contact)

    with mock.patch.object(link, "connect", watched):
        assert_like_plain_fit(gramian.dask.fit(SVC(), chunked(X), y), X, y)
    assert {address.ip for address in during} == hosts == {"127.0.0.1"}
    assert listening() == before


def test_a_shard_admits_only_the_client_that_built_it(client):
    X, y = table(200)
    connect, refused = link.connect, []

    def after_a_wrong_password(client, contact):
        with pytest.raises(ConnectionError, match="has closed the connection"):
            connect(client, contact._replace(password=bytes(len(contact.password))))
        refused.append(contact)
        return connect(client, contact)

    with mock.patch.object(link, "connect", after_a_wrong_password):
        assert_like_plain_fit(gramian.dask.fit(SVC(), chunked(X, 100), y, client), X, y)
    assert len(refused) == 2


def test_a_cluster_with_tls():
    X, y = table()
    with (
        start_cluster(processes=False, protocol="tls", security=True) as client,
        mock.patch.object(link, "relay", wraps=link.relay) as relay,
    ):
        assert_like_plain_fit(gramian.dask.fit(SVC(), chunked(X), y, client), X, y)
    outer_ends = [[isinstance(end, ssl.SSLSocket) for end in c.args] for c in relay.call_args_list]
    assert sorted(outer_ends) == 2 * [[False, True]] + 2 * [[True, False]]


def test_a_leader_needs_only_its_workers_certificate(monkeypatch):
    monkeypatch.setattr(tuned_fit, "MOST_SEARCH_ROWS", 100)  # The last fit is then sharded.
    X, y = table(300)
    with start_cluster(processes=False, protocol="tls", security=True) as client:
        for worker in client.cluster.workers.values():
            worker.security = copy.copy(worker.security)
            worker.security.tls_client_cert = worker.security.tls_client_key = None
        search = gramian.dask.fit(TunedSVC(C=1, gamma=0.3, cv=2), chunked(X, 150), y, client)
    assert_like_plain_fit(search.best_estimator_, X, y)


def test_dask_is_optional():
    code = "import sys; sys.modules['dask'] = None; import gramian; gramian.SVC(); gramian.dask"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'gramian[dask]'" in result.stderr
