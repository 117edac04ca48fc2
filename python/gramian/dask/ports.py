"""Chooses where a shard listens, and where the client is told to find it."""

import errno
import socket
import time

import dask
from distributed import Worker
from distributed.comm import get_address_host
from distributed.utils import parse_ports

_SETTING = "gramian.shard-ports"
VARIABLE = "DASK_GRAMIAN__SHARD_PORTS"  # Dask reads the setting from this environment variable.

_LOOPBACK = "127.0.0.1"
_RETRY_SECONDS = 0.05


def listen(worker: Worker, seconds: float) -> tuple[socket.socket, str]:
    """A listening socket, and the host to announce. It waits that long for a port to come free."""
    if worker.address.startswith("inproc:"):
        # Such an address names the machine's network interface, but its client is in this process.
        bound = announced = _LOOPBACK
    else:
        # These differ behind NAT, where the announced address belongs to another machine.
        bound, announced = map(get_address_host, (worker.listen_address, worker.address))
    family = socket.AF_INET6 if ":" in bound else socket.AF_INET
    ports, deadline = _allowed_ports(worker), time.monotonic() + seconds
    while True:
        for port in ports:
            try:
                return socket.create_server((bound, port), family=family), announced
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    error.add_note(f"The worker at {worker.address} cannot listen on port {port}.")
                    raise
        if time.monotonic() >= deadline:
            raise RuntimeError(
                f"The worker at {worker.address} has no free port among "
                f"{dask.config.get(_SETTING, None)}. Start it with a wider range in {VARIABLE}."
            )
        # Another shard may have the port, and gives it up as soon as its client has connected.
        time.sleep(_RETRY_SECONDS)


def _allowed_ports(worker: Worker) -> list[int]:
    """Port 0 stands for any free port."""
    setting = dask.config.get(_SETTING, None)
    try:
        ports = [port or 0 for port in parse_ports(setting)]
    except (TypeError, ValueError):
        ports = []
    if not ports or not all(0 <= port < 2**16 for port in ports):
        raise ValueError(
            f"{_SETTING} ({VARIABLE}) must be a port, or a range such as 9000:9009, but the worker "
            f"at {worker.address} has {setting!r}."
        )
    return ports
