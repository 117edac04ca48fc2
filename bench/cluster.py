#!/usr/bin/env python3
"""Times a sharded fit on one-thread Dask workers beside a plain fit with as many threads.

The workers are processes on loopback, which hold the rows before the clock starts. They share the
plain fit's cores with the client and the scheduler. No cluster runs during a plain fit.
The exit status is 1 if the objectives differ by more than 1e-4, or a search on the cluster picks
other parameters than a local one.
"""

import os
import sys
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import dask.array
import distributed
import numpy as np
from scipy import sparse

import gramian
import gramian.dask
from arguments import add_folders
from report import markdown_table
from traffic import SUMS, tapped
from workloads import Arrays, load_arrays, prepare, read_workloads

OBJECTIVE_TOLERANCE = 1e-4
GRID: dict[str, Any] = {"C": [0.5, 2, 8, 32], "gamma": [0.125, 0.5, 2, 8], "cv": 3}


def traffic_of(fit: Callable[[], Any], workers: int) -> list[str]:
    """The rounds, and for each round and worker the requests and the kilobytes either way."""
    messages: list[tuple[bool, bool, int]] = []
    with tapped(lambda body, asks: messages.append((asks, body.startswith(SUMS), len(body)))):
        fit()
    updates = sum(asks and is_update for asks, is_update, _ in messages)
    sent, received = (
        sum(size for asks, _, size in messages if asks == way) for way in (True, False)
    )
    counts = (len(messages) / 2, sent / 1e3, received / 1e3)
    return [f"{updates // workers:,}", *(f"{count / updates:.3g}" for count in counts)]


def seconds_of(fit: Callable[[], Any]) -> float:
    start = time.perf_counter()
    fit()
    return time.perf_counter() - start


def start_cluster(workers: int) -> Any:
    client = distributed.Client(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    client.run(lambda: gramian.dask.__name__)  # Loads it there.
    return client


def on_workers(client: Any, rows: Any) -> Any:
    blocks = zip(np.array_split(rows, len(client.nthreads())), client.nthreads(), strict=True)
    return dask.array.concatenate(
        [
            dask.array.from_delayed(client.scatter(b, workers=[w]), b.shape, b.dtype)
            for b, w in blocks
        ]
    )


def objective(model: Any, targets: Any) -> float:
    """Of a two-class RBF model, from its coefficients, by NumPy in double."""
    vectors, beta = model.support_vectors_, model.dual_coef_[0]
    norms, quadratic = (vectors**2).sum(axis=1), 0.0
    for part in np.array_split(np.arange(len(beta)), 1 + len(beta) // 512):
        distances = norms[part, None] + norms - 2 * vectors[part] @ vectors.T
        quadratic += beta[part] @ np.exp(-model.gamma * distances) @ beta
    signs = np.where(targets[model.support_] == model.classes_[1], 1, -1)
    return float(quadratic / 2 - beta @ signs)


def compare_fits(name: str, data: Arrays, workers: int, repeats: int) -> tuple[list[str], bool]:
    rows, targets = data.train_rows, data.train_targets
    rows = rows.toarray() if sparse.issparse(rows) else rows
    parameters: dict[str, Any] = read_workloads()[name].estimator_arguments()
    plain, sharded = (gramian.SVC(**parameters, n_jobs=workers) for _ in range(2))
    times = []
    for repeat in range(repeats):
        alone = seconds_of(partial(plain.fit, rows, targets))
        with start_cluster(workers) as client:
            fit = partial(gramian.dask.fit, sharded, on_workers(client, rows), targets, client)
            times.append((alone, seconds_of(fit)))
            if repeat == 0:
                traffic = traffic_of(fit, workers)
    alone, together = map(median, zip(*times, strict=True))
    difference = abs(objective(sharded, targets) / objective(plain, targets) - 1)
    cells = [name, f"{alone:.3g}", f"{together:.3g}", f"{together / alone:.2f}×"]
    return [*cells, f"{difference:.0e}", *traffic], difference <= OBJECTIVE_TOLERANCE


def compare_searches(data: Arrays, workers: int) -> bool:
    rows, targets = data.train_rows, data.train_targets
    local, spread = (gramian.TunedSVC(**GRID, n_jobs=workers) for _ in range(2))
    alone = seconds_of(partial(local.fit, rows, targets))
    with start_cluster(workers) as client:
        together = seconds_of(partial(gramian.dask.fit, spread, rows, targets, client))
    print(f"\nA search of ijcnn1 picks {local.best_params_} in {alone:.3g} s in one process,")
    print(f"and {spread.best_params_} in {together:.3g} s on the workers.")
    return bool(local.best_params_ == spread.best_params_)


def main() -> int:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add_folders(parser)
    parser.add_argument(
        "--only", nargs="+", default=["ijcnn1", "covtype100k"], help="of two classes"
    )
    parser.add_argument("--workers", type=int, default=2, metavar="N", help="default: 2")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="default: 5")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.workers])

    def load(name: str) -> Arrays:
        return load_arrays(prepare(name, arguments.data, arguments.work), arguments.work)

    results = [
        compare_fits(n, load(n), arguments.workers, arguments.repeats) for n in arguments.only
    ]
    header = ["Workload", "One process, s", "Sharded, s", "Ratio", "Objectives differ", "Rounds"]
    header += ["Requests", "kB to a worker", "kB back"]
    print(markdown_table(header, [cells for cells, _ in results]), flush=True)
    picks_alike = "ijcnn1" not in arguments.only or compare_searches(
        load("ijcnn1"), arguments.workers
    )
    return int(not (picks_alike and all(agrees for _, agrees in results)))


if __name__ == "__main__":
    sys.exit(main())
