"""Connects the engine to its shards.

A fit makes thousands of round trips, and Dask's own take many times as long as a socket's. So each
shard listens on a port of its own, at its worker's address and with its cluster's TLS, and the
engine then talks on the socket without Python.
"""

import contextlib
import hmac
import secrets
import socket
import ssl
import struct
import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import dask
import distributed
from dask.utils import parse_timedelta

from gramian import _core
from gramian.dask import ports
from gramian.dask.workers import is_wanted

_T = TypeVar("_T")

_HEADER = struct.Struct("<QQ")  # The engine's MessageHeader.
_WELCOME = b"gramian"  # A shard's answer to the right password.
_POLL_SECONDS = 0.1
_LONGEST_PROBE_SECONDS = 32767  # Linux takes no longer time between keep-alive probes.

# The connections that this process serves, each with its fit's id and its worker's address.
_served: dict[socket.socket, tuple[str, str]] = {}


class Contact(NamedTuple):
    worker: str
    host: str
    port: int
    password: bytes


def offer(shard: _core.Shard, fit_id: str) -> Contact:
    """Runs in a task. It serves the shard to one client, or drops it if the task is released."""
    worker = distributed.get_worker()
    listener, host = ports.listen(worker, _dask_timeout("connect"))
    contact = Contact(worker.address, host, listener.getsockname()[1], secrets.token_bytes())
    tls = worker.security.get_listen_args("worker")["ssl_context"]
    is_awaited = partial(is_wanted, worker.get_current_task(), worker)
    _in_thread(_serve, shard, fit_id, listener, contact, tls, is_awaited)
    return contact


def connect(client: distributed.Client, contact: Contact) -> socket.socket:
    """A socket for the engine. Raises OSError if the shard cannot be reached."""
    with contextlib.ExitStack() as on_failure:
        connection = socket.create_connection((contact.host, contact.port), _attempt_seconds())
        on_failure.enter_context(connection)
        _set_socket_options(connection, limit_sending=True)
        # The worker's kernel accepted the connection. Its Python may be busy, and gets more time.
        connection.settimeout(_dask_timeout("connect"))
        if _is_secure(contact):
            tls = client.connection_args["ssl_context"]
            secured = tls.wrap_socket(connection, do_handshake_on_connect=False)
            connection = on_failure.enter_context(secured)
            _wait_for(secured.do_handshake, client, contact.worker)
        connection.sendall(contact.password)
        if _wait_for(partial(_read, connection, len(_WELCOME)), client, contact.worker) != _WELCOME:
            raise ConnectionError("another program answers there")
        connection.settimeout(None)
        on_failure.pop_all()
    if not _is_secure(contact):
        return connection
    inner, outer = socket.socketpair()
    _in_thread(relay, outer, connection)
    return inner


def hang_up(fit_id: str, worker: str) -> None:
    """Ends a fit's connections on this worker, which frees its shards."""
    for connection, owner in _served.copy().items():
        if owner == (fit_id, worker):
            with contextlib.suppress(OSError):
                # A TLS socket's own shutdown() first turns off encryption, while it is in use.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)


def relay(
    asking: socket.socket, answering: socket.socket, watch: Callable[[bytes], object] = len
) -> None:
    """Forwards requests and replies in turn between two sockets, as the engine has no TLS."""
    with asking, answering, contextlib.suppress(OSError):
        while True:
            for source, target in ((asking, answering), (answering, asking)):
                header = _read(source, _HEADER.size)
                watch(body := _read(source, _HEADER.unpack(header)[0]))
                target.sendall(header + body)


def _wait_for(receive: Callable[[], _T], client: distributed.Client, worker: str) -> _T:
    """Repeats ``receive`` while the worker is merely slow.

    A new connection would not do, as the shard takes the first one that sent its password.
    """
    is_awake = False
    while True:
        try:
            return receive()
        except TimeoutError as error:
            # With an error number, it is the kernel that has given up on a silent host.
            if error.errno is not None or worker not in client.nthreads():
                raise
            if is_awake:
                raise ConnectionError("the connection is accepted, but no shard answers") from error
        is_awake = bool(client.run(int, workers=[worker], on_error="ignore"))


def _serve(
    shard: _core.Shard,
    fit_id: str,
    listener: socket.socket,
    contact: Contact,
    tls: ssl.SSLContext,
    is_awaited: Callable[[], bool],
) -> None:
    with listener:
        listener.settimeout(_POLL_SECONDS)
        while (connection := _admit(listener, contact, tls)) is None:
            if not is_awaited():
                return
    _served[connection] = (fit_id, contact.worker)
    plain = connection
    if _is_secure(contact):
        plain, outer = socket.socketpair()
        _in_thread(relay, connection, outer)
    with plain:
        try:
            shard.serve(plain.fileno())
        finally:
            del _served[connection]


def _admit(listener: socket.socket, contact: Contact, tls: ssl.SSLContext) -> socket.socket | None:
    """The next connection, if one comes soon and sends the password."""
    with contextlib.suppress(OSError), contextlib.ExitStack() as on_failure:
        connection = on_failure.enter_context(listener.accept()[0])
        connection.settimeout(_attempt_seconds())
        if _is_secure(contact):
            connection = on_failure.enter_context(tls.wrap_socket(connection, server_side=True))
        if hmac.compare_digest(_read(connection, len(contact.password)), contact.password):
            connection.sendall(_WELCOME)
            # The client leaves a reply unread for as long as it waits for a slower shard, and Linux
            # would count that against a limit on sending. Here hang_up() ends a stuck reply.
            _set_socket_options(connection, limit_sending=False)
            on_failure.pop_all()
            return connection
    return None


def _is_secure(contact: Contact) -> bool:
    return contact.worker.startswith(("tls:", "wss:"))


def _dask_timeout(name: str) -> float:
    return float(parse_timedelta(dask.config.get(f"distributed.comm.timeouts.{name}")))


def _attempt_seconds() -> float:
    """Dask gives its own first attempt to connect a fifth of its time-out."""
    return _dask_timeout("connect") / 5


def _set_socket_options(connection: socket.socket, *, limit_sending: bool) -> None:
    """Makes the connection break when the other host is silent for as long as Dask allows.

    That host's kernel answers the keep-alive probes, so a long computation is not silence.
    """
    seconds = _dask_timeout("tcp")
    interval = min(max(int(seconds / 10), 1), _LONGEST_PROBE_SECONDS)
    options = {
        socket.TCP_NODELAY: 1,
        socket.TCP_KEEPIDLE: interval,
        socket.TCP_KEEPINTVL: interval,
        socket.TCP_KEEPCNT: max(int(seconds / interval) - 1, 1),
        # No probes are sent while data is on its way, so that case needs a limit of its own.
        socket.TCP_USER_TIMEOUT: int(1000 * seconds) if limit_sending else 0,
    }
    connection.settimeout(None)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    for option, value in options.items():
        connection.setsockopt(socket.IPPROTO_TCP, option, value)


def _in_thread(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, name="gramian-shard", daemon=True).start()


def _read(connection: socket.socket, size: int) -> bytes:
    received = bytearray()
    while len(received) < size:
        if not (part := connection.recv(size - len(received))):
            raise ConnectionError("the other end has closed the connection")
        received += part
    return bytes(received)
