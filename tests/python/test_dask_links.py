"""How a sharded fit holds its workers and connects to them, on clusters in this process."""

import mmap
import re
import socket
import threading
import time
from types import SimpleNamespace
from unittest import mock

import dask
import distributed
import pytest
from distributed.comm import inproc

import gramian.dask
from gramian import SVC
from gramian.dask import build, link, ports
from gramian.dask.holds import Holds
from sharded_fits import assert_like_plain_fit, at_update, chunked, start_cluster, table, wait_until


@pytest.fixture
def client():
    with start_cluster(processes=False, protocol="tcp") as client:
        yield client


def fit_small_table(client):
    X, y = table(200)
    assert_like_plain_fit(gramian.dask.fit(SVC(), chunked(X, 100), y, client), X, y)


def held_workers(client):
    return {w.address for w in client.cluster.workers.values() if w.state.long_running}


def shard_threads():
    return {thread for thread in threading.enumerate() if thread.name == "gramian-shard"}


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
        for address in client.nthreads():
            holds.add(address)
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
    wait_until(lambda: shard_threads() <= before and not held_workers(client))


def test_a_fit_under_way_leaves_a_worker_that_it_can_no_longer_reach(client, caplog):
    X, y = table()
    contacts, holds = [], mock.patch.object(Holds, "add", autospec=True, side_effect=Holds.add)

    def refuse_the_first_replacement(contact):
        contacts.append(contact)
        if len(contacts) == 3:
            raise TimeoutError("timed out")

    def break_a_connection():
        link.hang_up(add.call_args.args[0].fit_id, contacts[0].worker)

    with (
        holds as add,
        watching_contacts(refuse_the_first_replacement),
        at_update(3, break_a_connection),
    ):
        assert_like_plain_fit(gramian.dask.fit(SVC(), chunked(X), y, client), X, y)
    assert len(contacts) == 4
    assert f"Lost the worker at {contacts[0].worker} (the connection broke" in caplog.text
    assert f"Lost the worker at {contacts[2].worker} (port {contacts[2].port}" in caplog.text


def test_two_workers_share_one_chosen_port_and_sockets_follow_the_time_out_of_dask(client):
    port, connect, found = free_port(), link.connect, []
    names = (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT, socket.TCP_USER_TIMEOUT)

    def inspected(client, contact):
        made = connect(client, contact)
        idle, interval, count, limit = (made.getsockopt(socket.IPPROTO_TCP, n) for n in names)
        probes = made.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        found.append((made.getpeername()[1], probes, idle + interval * count, limit))
        return made

    settings = {"gramian.shard-ports": port, "distributed.comm.timeouts.tcp": "40s"}
    with dask.config.set(settings), mock.patch.object(link, "connect", inspected):
        fit_small_table(client)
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


def test_the_fingerprint_follows_the_contents_of_the_files_and_not_their_place(tmp_path):
    def fingerprint(folder, compiled, source):
        (package := tmp_path / folder / "inner").mkdir(parents=True)
        (module := package.parent / "core.so").write_text(compiled)
        (package / "source.py").write_text(source)
        return build.fingerprint(module, package.parent)

    first = fingerprint("first", "a", "b")
    assert fingerprint("elsewhere", "a", "b") == first
    assert first not in (fingerprint("compiled", "c", "b"), fingerprint("edited", "a", "c"))


def test_a_module_that_was_replaced_after_it_was_loaded_matches_nothing(tmp_path):
    (module := tmp_path / "core.so").write_text("the same")
    before = build.fingerprint(module, tmp_path)
    with module.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ):
        assert build.fingerprint(module, tmp_path) == before
        module.unlink()
        module.write_text("the same")
        assert "replaced on disk" in build.fingerprint(module, tmp_path)
