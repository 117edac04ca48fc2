"""The client of check_hosts.py. Usage: client.py SCHEDULER WORKERS PAUSE RESULT

At the moment that PAUSE names, it prints a line and waits for one. It pickles the fitted model, or
the text of the error, into the file RESULT. If PAUSE is "cells", the fit is approximate, and it is
the leading worker that waits, for a file beside RESULT.
"""

import contextlib
import pickle
import socket
import sys
import threading
import traceback
from pathlib import Path
from unittest import mock

import distributed

import gramian.dask
from gramian.dask import link
from gramian.dask.shards import Shards
from sharded_fits import at_update, chunked, pause_before_cells, table
from traffic import tapped

LARGE_MESSAGE = 20_000
_pausing, _resumed = threading.Lock(), threading.Event()


def shut_down_when_idle(dask_scheduler):
    """This is shorter than the stalls in the tests. It starts late, as imports may take longer."""
    dask_scheduler.idle_timeout = 10


def pause():
    """Every thread that comes here waits for the same line."""
    with _pausing:
        if not _resumed.is_set():
            distributed.get_client().run_on_scheduler(shut_down_when_idle)
            print("paused", flush=True)
            sys.stdin.readline()
            _resumed.set()


def pausing_before(owner, name, when):
    function = getattr(owner, name)

    def paused(*arguments):
        if when(*arguments):
            pause()
        return function(*arguments)

    return mock.patch.object(owner, name, paused)


def pausing(moment):
    stack = contextlib.ExitStack()
    if moment == "first request":  # Here nothing stands between the engine and the network.
        stack.enter_context(pausing_before(Shards, "connect", lambda *_: True))
    elif moment == "fifth update":
        stack.enter_context(at_update(5, pause))
    elif moment == "large reply":
        stack.enter_context(tapped(lambda *_: None))
        stack.enter_context(pausing_before(link, "_read", is_large_reply))
    else:
        assert moment in ("never", "cells")
    return stack


def is_large_reply(source, size):
    return size > LARGE_MESSAGE and source.family == socket.AF_INET


def main(scheduler, workers, moment, result):
    X, y = table()
    client = distributed.Client(scheduler, timeout=120)
    client.wait_for_workers(int(workers), timeout=120)
    model = gramian.SVC(C=10, gamma=0.5)
    if moment == "cells":
        model.set_params(approximate="cells:500")
        client.run(pause_before_cells, Path(result).parent)
    try:
        with pausing(moment):
            outcome = gramian.dask.fit(model, chunked(X), y, client)
    except Exception as error:
        traceback.print_exc()
        outcome = "".join(traceback.format_exception_only(error))
    Path(result).write_bytes(pickle.dumps(outcome))
    print("done", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
