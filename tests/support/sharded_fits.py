"""Tables, clusters and checks for the tests of gramian.dask."""

import contextlib
import itertools
import threading
import time

import dask.array as da
import distributed
import numpy as np
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel

from gramian.dask.rounds import Rounds
from traffic import SUMS, tapped

# More than are ever computed on the client alone.
ROWS = 6000


def start_cluster(**options):
    return distributed.Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        set_as_default=False,
        silence_logs=50,
        **options,
    )


def table(rows=ROWS, classes=2, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    smooth = np.sin(2 * X[:, 0]) + X[:, 1] / 2 + random.normal(0, 0.1, rows)
    if not classes:
        return X, smooth
    return X, np.digitize(smooth, np.quantile(smooth, np.arange(1, classes) / classes))


def chunked(X, rows=1100):
    return da.from_array(X, chunks=(rows, -1), asarray=False)


def objective(model, gamma):
    beta = model.dual_coef_[0]
    return beta @ rbf_kernel(model.support_vectors_, gamma=gamma) @ beta / 2 - np.abs(beta).sum()


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X[:500])


def assert_like_plain_fit(model, X, y, sample_weight=None, atol=0.02):
    plain = clone(model).fit(X, y, sample_weight)
    assert model.fit_status_ == 0
    np.testing.assert_allclose(values(model, X), values(plain, X), atol=atol)
    return plain


@contextlib.contextmanager
def at_update(number, action):
    """Calls `action` just before a shard gets that request for an update of the gradients."""
    counter, updates = itertools.count(1), []

    def watch(message, is_request):
        if is_request and message.startswith(SUMS):
            updates.append(count := next(counter))
            if count == number:
                action()

    with tapped(watch):
        yield updates


def pause_before_cells(folder):
    """Run this on each worker. The first to lead a fit of cells waits for resume_leader."""
    fit_cells = Rounds.fit_cells

    def paused(*arguments):
        Rounds.fit_cells = fit_cells
        if not (folder / "leader").exists():
            (folder / "address").write_text(distributed.get_worker().address)
            (folder / "address").rename(folder / "leader")
            wait_until((folder / "resumed").exists, 180)
        return fit_cells(*arguments)

    Rounds.fit_cells = paused


def paused_leader(folder):
    wait_until((folder / "leader").exists, 180)
    return (folder / "leader").read_text()


def resume_leader(folder):
    (folder / "resumed").touch()


def shard_threads():
    return {thread.native_id for thread in threading.enumerate() if thread.name == "gramian-shard"}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
