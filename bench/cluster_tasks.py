#!/usr/bin/env python3
"""Times approximate fits and a search on one-thread Dask workers, beside one process.

That process has as many threads as there are workers. The workers are processes on loopback, which
hold the rows and have imported gramian before the clock starts, as that process has. They share its
cores with the client and the scheduler. No cluster runs during a plain fit. The times are medians.

The bytes and the task times of the last run give an estimate for a larger cluster. The exit status
is 1 if a model from the cluster scores over 0.1 points away from that of one process.
"""

import math
import os
import sys
import time
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, wraps
from statistics import median
from typing import Any

import distributed
from sklearn.base import clone

import gramian
import gramian.dask
from approximate import smooth_problem
from arguments import add_folders
from cluster import GRID, on_workers, seconds_of, start_cluster
from gramian.dask import rounds
from gramian.dask.graphs import Graph
from report import markdown_table
from workloads import Arrays, load_arrays, prepare, read_workloads

PARTS = ("cells", "low_rank", "search")
ROUND_TASKS = ("answer", "merge", "split", "bundle", "fit_cells", "share")
SCORE_TOLERANCE = 1e-3
TEST_ROWS = 20_000
LARGE_CLUSTER = 100
LINK_BYTES_PER_SECOND = 1.25e9  # 10 Gbit/s.


@dataclass
class Round:
    """One job of the leading task."""

    seconds: float
    job_bytes: int
    answer_bytes: int
    method: str  # That of Rounds.
    most_workers: int  # Those that could share it, or 0 if all could.
    work: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # By worker.
    shuffled_bytes: int = 0

    @property
    def delay(self) -> float:
        """The time in which even its busiest worker was not at work."""
        return self.seconds - max(self.work.values(), default=0)

    def seconds_on(self, workers: int, delay: float, seconds_per_task: float) -> float:
        """The parts are added up as if none overlapped, and the leader sends every job itself."""
        sharing = min(workers, self.most_workers or workers)
        # Answers are merged in two steps. Rows for cells are split, bundled twice and then fitted.
        tasks, steps = workers + math.ceil(workers / 16), 2
        moved = workers * self.job_bytes + self.answer_bytes + 2 * self.shuffled_bytes / sharing
        if self.method == "share_out":  # Each share's answer is a whole matrix.
            tasks, moved = sharing, sharing * (self.job_bytes + self.answer_bytes / len(self.work))
        if self.method == "fit_cells":
            tasks, steps = workers + sharing + round(2 * sharing * math.sqrt(workers)), 4
        work = sum(self.work.values()) / sharing
        return work + steps * delay + tasks * seconds_per_task + moved / LINK_BYTES_PER_SECOND


def record_rounds(dask_worker: Any) -> None:
    """Runs on each worker."""
    dask_worker.rounds = []

    def recording(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def recorded(keeper: rounds.Rounds, job: bytes, *most: int) -> Any:
            start = time.time()
            answer = method(keeper, job, *most)
            size = sum(map(len, answer)) if most else len(answer)
            seconds = time.time() - start
            dask_worker.rounds.append((seconds, len(job), size, method.__name__, sum(most)))
            return answer

        return recorded

    for name in ("ask", "fit_cells", "share_out"):
        setattr(rounds.Rounds, name, recording(getattr(rounds.Rounds, name)))


def measured_rounds(client: Any, tasks: list[dict[str, Any]]) -> list[Round]:
    recorded = client.run(lambda dask_worker: dask_worker.rounds)
    found = [Round(*each) for own in recorded.values() for each in own]
    # The tasks of one round have the same suffix in their keys, and each round has another.
    by_round: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for task in tasks:
        name, _, suffix = str(task["key"][0]).partition("-")
        if name.removeprefix("gramian_") in ROUND_TASKS:
            by_round[suffix].append(task)
    for each, own in zip(found, by_round.values(), strict=True):
        for task in own:
            spans = [span for span in task["startstops"] if span["action"] == "compute"]
            each.work[task["worker"]] += sum(span["stop"] - span["start"] for span in spans)
            if task["key"][0].startswith("gramian_bundle"):
                each.shuffled_bytes += task["nbytes"]
    return found


def seconds_per_task(client: Any, count: int = 500) -> float:
    """The CPU time that the client and the scheduler, both in this process, spend on a task."""
    graph, addresses = Graph(client), list(client.nthreads())
    tasks = [graph.add(int, on=addresses[k % len(addresses)]) for k in range(count)]
    start = time.process_time()
    graph.compute(tasks)
    return (time.process_time() - start) / count


def estimate(found: list[Round], seconds: float, per_task: float) -> list[str]:
    in_rounds = sum(each.seconds for each in found)
    delay = median(each.delay for each in found)
    serial = seconds - in_rounds
    large = serial + sum(each.seconds_on(LARGE_CLUSTER, delay, per_task) for each in found)
    figures = [
        median(each.job_bytes for each in found) / 1e3,
        median(each.answer_bytes for each in found) / 1e3,
        sum(each.answer_bytes for each in found) / 1e6,
        sum(each.shuffled_bytes for each in found) / 1e6,
        sum(sum(each.work.values()) for each in found),
        serial,
        1e3 * delay,
        1e3 * per_task,
        large,
    ]
    return [
        str(len(found)),
        *(f"{figure:,.3g}" if figure < 1e3 else f"{figure:,.0f}" for figure in figures),
    ]


def compare(model: Any, data: Arrays, arguments: Namespace) -> tuple[list[str], list[str], bool]:
    """The cells of the two tables, and whether the models agree."""
    plain, spread = (clone(model).set_params(n_jobs=arguments.workers) for _ in range(2))
    times = []
    for _ in range(arguments.repeats):
        alone = seconds_of(partial(plain.fit, data.train_rows, data.train_targets))
        with start_cluster(arguments.workers) as client:
            X, y = on_workers(client, data.train_rows), on_workers(client, data.train_targets)
            client.run(record_rounds)
            with distributed.get_task_stream(client) as stream:
                times.append((alone, seconds_of(partial(gramian.dask.fit, spread, X, y, client))))
            found, per_task = measured_rounds(client, stream.data), seconds_per_task(client)
    alone, together = map(median, zip(*times, strict=True))
    test = data.test_rows[:TEST_ROWS], data.test_targets[:TEST_ROWS]
    scores = [each.score(*test) for each in (plain, spread)]
    cells = [f"{len(data.train_targets):,}", f"{alone:.3g}", f"{together:.3g}"]
    cells += [f"{together / alone:.2f}×", *(f"{100 * score:.2f}" for score in scores)]
    details = estimate(found, times[-1][1], per_task) if found else []
    return cells, details, abs(scores[0] - scores[1]) <= SCORE_TOLERANCE


def problem(part: str, arguments: Namespace) -> tuple[Any, Arrays]:
    if part == "low_rank":
        X, y = smooth_problem(arguments.rows or 2_000_000, seed=1)
        data: Any = (X, y, *smooth_problem(TEST_ROWS, seed=2))
        return gramian.SVC(approximate="low_rank"), Arrays(*data)
    name = "covtype" if part == "cells" else "ijcnn1"
    data = load_arrays(prepare(name, arguments.data, arguments.work), arguments.work)
    rows = slice(arguments.rows)
    data = Arrays(
        data.train_rows[rows], data.train_targets[rows], data.test_rows, data.test_targets
    )
    if part == "search":
        return gramian.TunedSVC(**GRID), data
    parameters: dict[str, Any] = read_workloads()["covtype100k"].estimator_arguments()
    return gramian.SVC(**parameters, approximate="cells"), data


def main() -> int:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add_folders(parser)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--rows",
        type=int,
        metavar="N",
        help="default: covtype for cells, 2,000,000 generated for low_rank, ijcnn1 for the search",
    )
    parser.add_argument("--workers", type=int, default=2, metavar="N", help="default: 2")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="default: 3")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.workers])

    results = {part: compare(*problem(part, arguments), arguments) for part in arguments.parts}
    header = ["Work", "Rows", "One process, s", "Workers, s", "Ratio", "Accuracy", "On workers"]
    print(markdown_table(header, [[part, *cells] for part, (cells, _, _) in results.items()]))
    header = ["Work", "Rounds", "Median job, kB", "Median answer, kB", "All answers, MB"]
    header += [
        "Shuffled, MB",
        "Tasks, s",
        "Serial, s",
        "Delay of a round, ms",
        "Scheduler, ms a task",
    ]
    header += [f"Estimate for {LARGE_CLUSTER} workers, s"]
    details = [[part, *cells] for part, (_, cells, _) in results.items() if cells]
    print("\n" + markdown_table(header, details))
    return int(not all(agrees for _, _, agrees in results.values()))


if __name__ == "__main__":
    sys.exit(main())
