"""Fits on separate hosts. `make check-cluster` runs these, and a plain pytest does not."""

import os
import pickle
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from sklearn import svm

from namespaces import Network, why_unavailable
from sharded_fits import (
    assert_like_plain_fit,
    objective,
    paused_leader,
    resume_leader,
    table,
    wait_until,
)

HERE = Path(__file__).parent
TIMEOUT = 11  # The shortest that Dask takes for distributed.comm.timeouts.tcp.
PATIENCE = 180  # Far less than the quarter of an hour after which Linux itself gives up.
WORKER_PORT, SHARD_PORT = 8000, 9000


class Cluster:
    """A scheduler, a client and workers, each on a host of its own."""

    def __init__(self, network, folder):
        self.network, self._folder = network, folder
        self.workers = {}  # The host and the process of each, by address.
        self.client_host, self._scheduler_host = network.add_host(), network.add_host()
        self._address = f"tcp://{self._scheduler_host.address}:8786"
        flags = ("--host", self._scheduler_host.address, "--no-dashboard")
        self._start(
            "scheduler", self._scheduler_host, "-m", "distributed.cli.dask_scheduler", *flags
        )

    def add_worker(self, host=None, public=None):
        host = host or self.network.add_host()
        address = f"tcp://{(public or host).address}:{WORKER_PORT}"
        process = self._start(
            f"worker-{len(self.workers)}",
            host,
            *("-m", "distributed.cli.dask_worker", self._address),
            *("--no-nanny", "--no-dashboard", "--nthreads", 1, "--contact-address", address),
            *("--listen-address", f"tcp://{'0.0.0.0' if public else host.address}:{WORKER_PORT}"),
        )
        self.workers[address] = (host, process)
        return address, host, process

    def start_fit(self, pause="never"):
        arguments = (self._address, len(self.workers), pause, self._folder / "result")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self.client = self._start(
            "client", self.client_host, HERE / "client.py", *arguments, **pipes
        )
        if pause not in ("never", "cells"):
            self._expect(b"paused\n")

    def resume(self):
        self.client.stdin.write(b"\n")

    def result(self):
        self._expect(b"done\n")
        return pickle.loads((self._folder / "result").read_bytes())

    def log(self, name):
        return (self._folder / f"{name}.log").read_text()

    def lost_workers(self):
        return set(re.findall(r"Lost the worker at (\S+)", self.log("client")))

    def _expect(self, line):
        assert select.select([self.client.stdout], [], [], PATIENCE)[0], self.log("client")
        assert self.client.stdout.readline() == line, self.log("client")

    def _start(self, name, host, *arguments, **options):
        folders = [*sys.path, HERE.parent / "support", HERE.parents[1] / "bench"]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, folders)),
            "DASK_TEMPORARY_DIRECTORY": str(self._folder),
            "DASK_DISTRIBUTED__COMM__TIMEOUTS__TCP": f"{TIMEOUT}s",
            "DASK_GRAMIAN__SHARD_PORTS": f"{SHARD_PORT}:{SHARD_PORT + 1}",
        }
        with (self._folder / f"{name}.log").open("w") as log:
            return self.network.start(
                host, sys.executable, *arguments, env=environment, stderr=log, **options
            )


@pytest.fixture(scope="module", autouse=True)
def namespaces_can_be_made():
    if reason := why_unavailable():
        pytest.skip(reason)


@pytest.fixture
def cluster(tmp_path):
    with Network() as network:
        yield Cluster(network, tmp_path)


def assert_right_model(model):
    assert not isinstance(model, str), model
    X, y = table()
    assert_like_plain_fit(model, X, y)
    reference = svm.SVC(C=10, gamma=0.5).fit(X, y)
    assert objective(model, 0.5) == pytest.approx(objective(reference, 0.5), rel=1e-5)


def block_shard_ports(host, verdict):
    host.add_rule("filter", "input", f"tcp dport {SHARD_PORT}-{SHARD_PORT + 1} {verdict}")


def has_a_shard(process):
    """Whether the worker still has a socket on a shard's port."""
    lines = Path(f"/proc/{process.pid}/net/tcp").read_text().splitlines()[1:]
    # A socket that its process has closed stays in this list for a while, with inode 0.
    ports = {int(row[1].split(":")[1], 16) for row in map(str.split, lines) if row[9] != "0"}
    return bool(ports & {SHARD_PORT, SHARD_PORT + 1})


def test_a_fit_across_hosts_equals_the_local_fit(cluster):
    cluster.add_worker()
    cluster.add_worker()
    cluster.start_fit()
    assert_right_model(cluster.result())
    assert not cluster.lost_workers()


def test_a_worker_behind_nat(cluster):
    forwarded = f"{WORKER_PORT}, {SHARD_PORT}-{SHARD_PORT + 1}"
    router, host = cluster.network.add_host_behind_nat(forwarded)
    _, _, process = cluster.add_worker(host, public=router)
    cluster.add_worker()
    cluster.start_fit(pause="fifth update")
    assert has_a_shard(process)
    cluster.resume()
    assert_right_model(cluster.result())
    assert not cluster.lost_workers()


@pytest.mark.parametrize("verdict", ["drop", "reject with tcp reset"])
def test_a_blocked_port_is_named_after_one_attempt(cluster, verdict):
    cluster.add_worker()
    address, host, _ = cluster.add_worker()
    block_shard_ports(host, verdict)
    cluster.start_fit()
    error = cluster.result()
    assert f"{address} is running, but the client cannot reach its port {SHARD_PORT}" in error
    assert "DASK_GRAMIAN__SHARD_PORTS" in error and "approximate=True" in error
    assert not cluster.lost_workers()


@pytest.mark.parametrize("fault", ["killed", "cut off"])
def test_the_fit_goes_on_without_a_worker(cluster, fault):
    cluster.add_worker()
    address, host, process = cluster.add_worker()
    cluster.start_fit(pause="fifth update")
    if fault == "killed":
        process.kill()
    else:
        host.cut_off()
    cluster.resume()
    assert_right_model(cluster.result())
    assert cluster.lost_workers() == {address}


@pytest.mark.parametrize("victim", ["the leader", "another"])
@pytest.mark.parametrize("fault", ["killed", "cut off"])
def test_an_approximate_fit_goes_on_without_a_worker_or_any_shard_port(
    cluster, tmp_path, fault, victim
):
    for _ in range(2):
        block_shard_ports(cluster.add_worker()[1], "drop")
    cluster.start_fit(pause="cells")
    leader = paused_leader(tmp_path)
    (other,) = cluster.workers.keys() - {leader}
    host, process = cluster.workers[leader if victim == "the leader" else other]
    if fault == "killed":
        process.kill()
    else:
        host.cut_off()
    resume_leader(tmp_path)
    model = cluster.result()
    assert not isinstance(model, str), model
    assert model.approximation_ == "cells"
    assert_like_plain_fit(model, *table(), atol=1e-6)


@pytest.mark.parametrize("silence", ["while sending", "while waiting"])
def test_a_partition_that_dask_does_not_see_gives_an_error(cluster, silence):
    address, host, process = cluster.add_worker()
    cluster.start_fit(pause="first request")
    if silence == "while waiting":  # The request is delivered, so only the probes can find out.
        process.send_signal(signal.SIGSTOP)
        cluster.resume()
        time.sleep(2)
        block_shard_ports(host, "drop")
        host.add_rule("filter", "output", f"tcp sport {SHARD_PORT} drop")
        process.send_signal(signal.SIGCONT)
    else:
        block_shard_ports(host, "drop")
        cluster.resume()
    assert f"{address} is running, but the client cannot reach" in cluster.result()
    assert cluster.lost_workers() == {address}
    wait_until(lambda: not has_a_shard(process))


@pytest.mark.parametrize("fault", ["killed", "cut off"])
def test_the_workers_let_go_of_a_client_that_is_gone(cluster, fault):
    address, _, process = cluster.add_worker()
    cluster.client_host.set("ipv4/tcp_rmem", "4096 4096 4096")  # The reply gets stuck.
    cluster.start_fit(pause="large reply")
    assert has_a_shard(process)
    if fault == "killed":
        cluster.client.kill()
    else:
        cluster.client_host.cut_off()
        cluster.resume()
    wait_until(lambda: not has_a_shard(process), PATIENCE)
    assert process.poll() is None
    # This shows that the task that held the worker has ended.
    wait_until(lambda: "closing after being idle" in cluster.log("scheduler"), PATIENCE)
    if fault == "cut off":
        assert f"the worker at {address}" in cluster.result()


def test_a_worker_that_takes_longer_than_the_time_out_is_not_lost(cluster):
    _, _, process = cluster.add_worker()
    cluster.start_fit(pause="first request")
    process.send_signal(signal.SIGSTOP)
    cluster.resume()
    time.sleep(1.5 * TIMEOUT)
    process.send_signal(signal.SIGCONT)
    assert_right_model(cluster.result())
    assert not cluster.lost_workers()


def test_a_reply_may_lie_unread_for_longer_than_the_time_out(cluster):
    cluster.add_worker()
    cluster.client_host.set("ipv4/tcp_rmem", "4096 4096 4096")  # The reply does not fit in.
    cluster.start_fit(pause="large reply")
    time.sleep(2 * TIMEOUT)
    cluster.resume()
    assert_right_model(cluster.result())
    assert not cluster.lost_workers()
