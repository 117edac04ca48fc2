"""How a sharded fit holds its workers and connects to them, on clusters in this process."""

import mmap
import re
import socket
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import dask
import distributed
import numpy as np
import pytest
from distributed.comm import inproc
from distributed.scheduler import NoValidWorkerError, NoWorkerError

import gramian.dask
from gramian import SVC
from gramian.dask import build, link, ports
from gramian.dask.holds import Holds
from gramian.dask.partitions import Partitions
from gramian.dask.workers import Workers
from sharded_fits import (
    assert_like_plain_fit,
    at_update,
    chunked,
    shard_threads,
    start_cluster,
    table,
    wait_until,
)

pytestmark = pytest.mark.shard_sockets


@pytest.fixture
def client():
    with start_cluster(processes=False, protocol="tcp") as client:
        yield client


def fit_small_table(client):
    X, y = table(200)
    assert_like_plain_fit(gramian.dask.fit(SVC(), chunked(X, 100), y, client), X, y)


def wait_until_hung_up(workers):
    """A shard answers until it hears that its worker is gone. A short fit may be over by then."""
    wait_until(lambda: all(worker not in workers for _, worker in link._served.copy().values()))


def held_workers(client):
    return {w.address for w in client.cluster.workers.values() if w.state.long_running}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def watching_contacts(watch):
    connect = link.connect
    return mock.patch.object(link, "connect", lambda client, c: watch(c) or connect(client, c))


def test_a_fit_is_not_taken_for_idleness_and_lets_other_tasks_run(client):
    X, y = table()
    scheduler, workers, seen = client.cluster.scheduler, set(client.nthreads()), {}

    def stall():
        seen["tasks"] = [client.submit(str, w, workers=[w]).result(30) for w in sorted(workers)]
        adaptive = client.cluster.adapt(minimum=0, maximum=2, interval="20ms", wait_count=1)
        scheduler.idle_timeout = 0.01
        time.sleep(0.8)  # The scheduler looks for idleness four times a second.
        seen["to close"] = client.sync(client.scheduler.workers_to_close, n=2)
        seen["workers"], seen["idle since"] = set(scheduler.workers), scheduler.idle_since
        scheduler.idle_timeout = None
        adaptive.stop()

    with at_update(3, stall):
        model = gramian.dask.fit(SVC(), chunked(X), y, client)
    assert not seen.pop("to close")
    assert seen == {"tasks": sorted(workers), "workers": workers, "idle since": None}
    assert_like_plain_fit(model, X, y)
    wait_until(lambda: not held_workers(client) and scheduler.idle_since)


def test_an_adaptive_cluster_without_workers_starts_one(client):
    client.cluster.scale(0)
    wait_until(lambda: not client.nthreads() and not client.cluster.workers)
    client.cluster.adapt(minimum=0, maximum=1, interval="20ms", wait_count=1000)
    fit_small_table(client)


def test_the_holds_of_a_client_that_is_gone_end(client):
    with distributed.Client(client.scheduler.address, set_as_default=False) as other:
        holds = Holds(other)
        holds.keep(client.nthreads())
        wait_until(lambda: len(held_workers(client)) == 2)
    wait_until(lambda: not held_workers(client))


def test_a_port_that_cannot_be_reached_is_named_and_nothing_is_left(client):
    before, tried = shard_threads(), []

    def refuse(contact):
        tried.append(contact)
        raise ConnectionRefusedError("no way")

    with watching_contacts(refuse), pytest.raises(RuntimeError) as caught:
        fit_small_table(client)
    (contact,) = tried
    caught.match(rf"{re.escape(contact.worker)} .* port {contact.port} .*no way.*SHARD_PORTS")
    caught.match("approximate=True")
    wait_until(lambda: shard_threads() <= before and not held_workers(client))


def test_a_fit_under_way_leaves_a_worker_that_it_can_no_longer_reach(client, caplog):
    X, y = table()
    contacts, holds = [], mock.patch.object(Holds, "keep", autospec=True, side_effect=Holds.keep)

    def refuse_the_other_worker_from_now_on(contact):
        contacts.append(contact)
        if len(contacts) > 2 and contact.worker == contacts[1].worker:
            raise TimeoutError("timed out")

    def break_a_connection():
        link.hang_up(keep.call_args.args[0].fit_id, contacts[0].worker)

    with (
        holds as keep,
        watching_contacts(refuse_the_other_worker_from_now_on),
        at_update(3, break_a_connection),
        at_update(9, break_a_connection),  # The other worker is not tried a second time.
    ):
        assert_like_plain_fit(gramian.dask.fit(SVC(), chunked(X), y, client), X, y)
    first, other = (contact.worker for contact in contacts[:2])
    assert [contact.worker for contact in contacts[2:]] == [other, first, first]
    assert f"Lost the worker at {first} (the connection broke" in caplog.text
    assert f"Lost the worker at {other} (port {contacts[2].port}" in caplog.text


def test_a_lost_worker_leaves_no_task_waiting_for_it(client):
    X, y = table()
    scheduler, waiting = client.cluster.scheduler, []

    def lose_a_worker():
        lost = min(scheduler.workers)
        client.sync(scheduler.remove_worker, lost, stimulus_id="test")
        wait_until_hung_up({lost})

    def look(*arguments):
        wait_until(lambda: not scheduler.unrunnable, 20)
        waiting.append(len(scheduler.workers))
        return close(*arguments)

    close = Holds.close
    with at_update(3, lose_a_worker), mock.patch.object(Holds, "close", look):
        assert_like_plain_fit(gramian.dask.fit(SVC(), chunked(X), y, client), X, y)
    assert waiting == [1]


def test_dask_limits_the_wait_for_a_new_worker(client):
    X, y = table()
    client.cluster.scheduler.no_workers_timeout = 0.1

    def lose_all_workers():
        lost = set(client.cluster.scheduler.workers)
        client.cluster.scale(0)
        wait_until_hung_up(lost)

    with at_update(3, lose_all_workers), pytest.raises((NoWorkerError, NoValidWorkerError)):
        gramian.dask.fit(SVC(), chunked(X), y, client)


def start_worker(client, **options):
    async def start():
        local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        return await distributed.Worker(client.scheduler.address, nthreads=1, **local, **options)

    return client.sync(start)


def stop_worker(client, worker):
    client.sync(worker.close)
    wait_until(lambda: worker.address not in client.nthreads())


@pytest.mark.parametrize("fate", ["restarts", "joins and dies", "retires", "log overflows"])
def test_a_loss_is_seen_although_the_addresses_are_the_same(client, fate):
    port = free_port()
    worker = start_worker(client, port=port) if fate == "restarts" else None
    before = client.nthreads()
    partitions = Partitions(Workers(client), chunked(np.ones((4, 2)), 2), [])
    worker = worker or start_worker(client)
    result = client.submit(int, workers=[worker.address], allow_other_workers=True)
    result.result()
    assert not partitions.lost_a_worker()
    if fate in ("retires", "log overflows"):
        client.retire_workers([worker.address])
    stop_worker(client, worker)
    if fate == "restarts":
        worker = start_worker(client, port=port)
    if fate == "log overflows":
        for _ in range(dask.config.get("distributed.admin.low-level-log-length")):
            client.cluster.scheduler.log_event("all", "something else")
    after, is_lost = client.nthreads(), partitions.lost_a_worker()
    stop_worker(client, worker)
    assert after == before
    assert is_lost == (fate != "retires")


@pytest.mark.parametrize("is_slow", [True, False], ids=["a slow worker", "a silent program"])
def test_a_late_welcome_is_awaited_until_the_worker_is_known_to_be_awake(is_slow):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        contact, accepted = link.Contact("tcp://worker", *listener.getsockname(), b"word"), []

        def ask_the_worker(*_, **__):
            if is_slow and client.run.call_count == 3:
                accepted.append(link._admit(listener, contact, None))
            return {} if is_slow else {contact.worker: 0}

        client = mock.Mock(nthreads=lambda: {contact.worker: 1})
        client.run.side_effect = ask_the_worker
        with (
            dask.config.set({"distributed.comm.timeouts.connect": "20ms"}),
            mock.patch.object(link, "_attempt_seconds", lambda: 60),
        ):
            if is_slow:
                with link.connect(client, contact) as made, accepted[0] as served:
                    assert made.getsockname() == served.getpeername()
            else:
                with pytest.raises(ConnectionError, match="accepted, but no shard answers"):
                    link.connect(client, contact)
            client.nthreads = dict  # The scheduler no longer lists the worker.
            with pytest.raises(TimeoutError):
                link.connect(client, contact)


def test_an_attempt_to_connect_gets_six_seconds_by_default():
    with (
        mock.patch.object(socket, "create_connection", side_effect=TimeoutError) as attempt,
        pytest.raises(TimeoutError),
    ):
        link.connect(None, link.Contact("tcp://worker", "127.0.0.1", 1, b""))
    attempt.assert_called_once_with(("127.0.0.1", 1), 6)


def test_two_workers_share_one_chosen_port_and_sockets_follow_the_time_out_of_dask(client):
    port, connect, found = free_port(), link.connect, []
    names = (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT, socket.TCP_USER_TIMEOUT)

    def inspected(client, contact):
        made = connect(client, contact)
        idle, interval, count, limit = (made.getsockopt(socket.IPPROTO_TCP, n) for n in names)
        probes = made.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        found.append((made.getpeername()[1], probes, idle + interval * count, limit))
        return made

    timeouts = {"distributed.comm.timeouts.tcp": "40s", "distributed.comm.timeouts.connect": "120s"}
    with (
        dask.config.set({"gramian.shard-ports": port, **timeouts}),
        mock.patch.object(link, "connect", inspected),
        mock.patch.object(ports, "listen", wraps=ports.listen) as listen,
    ):
        fit_small_table(client)
    assert [call.args[1] for call in listen.call_args_list] == [120, 120]
    assert found == 2 * [(port, 1, 40, 40_000)]


def test_a_cluster_without_sockets_opens_its_shards_on_loopback():
    listen, hosts = ports.listen, []

    def watched(*arguments):
        listener, announced = listen(*arguments)
        hosts.extend([listener.getsockname()[0], announced])
        return listener, announced

    local = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        # This stands in for the machine's address on its network.
        mock.patch.object(inproc.global_manager, "_ip", "127.0.0.2"),
        mock.patch.object(ports, "listen", watched),
        distributed.Client(processes=False, n_workers=1, set_as_default=False, **local) as client,
    ):
        assert all(address.startswith("inproc://127.0.0.2/") for address in client.nthreads())
        fit_small_table(client)
    assert hosts == ["127.0.0.1", "127.0.0.1"]


BEHIND_NAT = SimpleNamespace(address="tcp://public.invalid:80", listen_address="tcp://127.0.0.3:81")


def test_a_shard_binds_what_its_worker_listens_on_and_announces_the_contact_address():
    listener, announced = ports.listen(BEHIND_NAT, 0)
    with listener:
        assert (listener.getsockname()[0], announced) == ("127.0.0.3", "public.invalid")
        with (
            dask.config.set({"gramian.shard-ports": listener.getsockname()[1]}),
            pytest.raises(RuntimeError, match=r"public\.invalid:80 has no free port among \d+"),
        ):
            ports.listen(BEHIND_NAT, 0)


@pytest.mark.parametrize("setting", ["many", "9009:9000", "9000-9009", 70000, -1, 1.5, []])
def test_a_bad_choice_of_ports_is_refused(setting):
    with (
        dask.config.set({"gramian.shard-ports": setting}),
        pytest.raises(ValueError, match=r"must be a port, or a range.*public\.invalid:80"),
    ):
        ports.listen(BEHIND_NAT, 0)


@pytest.mark.source_build
def test_the_fingerprint_follows_the_sources_and_not_the_binary_or_the_line_endings(tmp_path):
    script = Path(__file__).parents[2] / "cmake" / "source_digest.cmake"
    sources = ("src/cluster/a.cpp", "include/gramian/a.h", "python/bindings/a.cpp", "dask/a.py")

    def fingerprint(folder, edited=None, newline="\n"):
        root = tmp_path / folder
        for name in sources:
            (root / name).parent.mkdir(parents=True)
            (root / name).write_text(f"a;\n{name == edited};\n", newline=newline)
        (module := root / "core.so").write_text(folder)
        output = f"-DOUTPUT={root / '_core.digest'}"
        subprocess.run(["cmake", f"-DROOT={root}", output, "-P", script], check=True)
        return build.fingerprint(module, root)

    first = fingerprint("first")
    assert fingerprint("elsewhere", newline="\r\n") == first
    assert first not in [fingerprint(str(number), name) for number, name in enumerate(sources)]


def test_a_module_that_was_replaced_after_it_was_loaded_matches_nothing(tmp_path):
    (module := tmp_path / "core.so").write_text("the same")
    (tmp_path / "_core.digest").write_text("of the sources")
    before = build.fingerprint(module, tmp_path)
    with module.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ):
        assert build.fingerprint(module, tmp_path) == before
        module.unlink()
        module.write_text("the same")
        assert "replaced on disk" in build.fingerprint(module, tmp_path)
