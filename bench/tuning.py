#!/usr/bin/env python3
"""Times TunedSVC on LIBSVM's usual grid beside GridSearchCV over scikit-learn's SVC and oneDAL's.

All get the same folds, tolerance and cores, and refit the best candidate. GridSearchCV runs one
process on each core. oneDAL, on float32, also runs as one process with a thread on each core. A
trial on every eleventh candidate orders the three, and each is stopped once it is slower than
another. Starting processes and loading libraries is not timed.
The exit status is 1 if a candidate's mean score is more than 0.003 from the fastest peer's.
"""

import multiprocessing
import os
import signal
import sys
import time
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from multiprocessing.connection import Connection
from statistics import geometric_mean
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.model_selection import GridSearchCV, ParameterGrid, StratifiedKFold
from sklearn.preprocessing import minmax_scale

from arguments import add_folders
from estimator_runs import MODULES, WARM_UP_ROWS
from measure import Cost, RunFailed, summarise
from onedal_peer import accelerated
from report import LIBSVM, MISSING, ONEDAL, OURS, format_seconds, markdown_table
from svm_tools import PEER_CACHE_MEGABYTES
from workloads import Vector, load_arrays, prepare

GRID = {
    "C": [2.0**power for power in range(-5, 16, 2)],
    "gamma": [2.0**power for power in range(-15, 4, 2)],
}
FOLDS = 5
TOLERANCE = 1e-3
SCORE_TOLERANCE = 0.003
TRIAL_STRIDE = 11
IS_SCALED = {"svmguide1": True, "dna": False}


@dataclass(frozen=True)
class Search:
    rows: Any
    labels: Vector
    grid: Any


@dataclass(frozen=True)
class Entrant:
    implementation: str
    processes: int
    threads: int

    def __str__(self) -> str:
        return f"{self.implementation}, {self.processes} × {self.threads} threads"


@dataclass(frozen=True)
class Finish:
    cost: Cost
    scores: Vector | None = None  # Each candidate's mean, unless the run was stopped.


def run_search(entrant: Entrant, search: Search, limit_seconds: float | None = None) -> Finish:
    """In a process of its own, so that no run inherits another's threads or oneTBB."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(entrant, search, sender))
    child.start()
    sender.close()
    try:
        receiver.recv()  # It has warmed up.
        if not receiver.poll(limit_seconds):
            return Finish(Cost(limit_seconds or 0, peak_megabytes=0, stopped=True))
        finish: Finish = receiver.recv()
        child.join()
        return finish
    except EOFError:
        raise RunFailed(f"{entrant} failed") from None
    finally:
        if child.pid and child.exitcode is None:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGTERM)  # The child and its workers.
        child.join()


def _child(entrant: Entrant, search: Search, parent: Connection) -> None:
    os.setpgid(0, 0)
    # joblib clears up after a process that ends as this one does, and need not say so.
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
    cores = sorted(os.sched_getaffinity(0))[: entrant.processes * entrant.threads]
    os.sched_setaffinity(0, cores)
    is_onedal = entrant.implementation == ONEDAL
    rows = search.rows.astype(np.float32 if is_onedal else np.float64)
    few = np.arange(WARM_UP_ROWS)
    for _ in range(2):  # Until every worker has had a task.
        _searcher(entrant, {"C": [1, 2, 3, 4], "gamma": [1]}).fit(rows[few], few % 2)
    searcher = _searcher(entrant, search.grid)
    parent.send(None)
    with accelerated() if is_onedal else nullcontext():
        start = time.perf_counter()
        searcher.fit(rows, search.labels)
        seconds = time.perf_counter() - start
    parent.send(Finish(Cost(seconds, peak_megabytes=0), searcher.cv_results_["mean_test_score"]))
    if entrant.processes > 1:
        get_reusable_executor().shutdown()


def _searcher(entrant: Entrant, grid: Any) -> Any:
    module = import_module(MODULES[entrant.implementation])
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    threads = {} if entrant.implementation == LIBSVM else {"n_jobs": entrant.threads}
    if entrant.implementation == OURS:
        return module.TunedSVC(**grid, cv=folds, tol=TOLERANCE, **threads)
    machine = module.SVC(tol=TOLERANCE, cache_size=PEER_CACHE_MEGABYTES, **threads)
    return GridSearchCV(machine, grid, cv=folds, n_jobs=entrant.processes, error_score="raise")


def race(entrants: list[Entrant], search: Search, exact: bool = False) -> dict[Entrant, Finish]:
    """Runs them in turn, each for no longer than the fastest so far. That one comes first.

    With `exact`, LIBSVM runs to the end, for scores from rows that were not rounded to float32.
    """
    finishes: dict[Entrant, Finish] = {}
    for entrant in entrants:
        limit = min((finish.cost.seconds for finish in finishes.values()), default=None)
        is_reference = exact and entrant.implementation == LIBSVM
        finishes[entrant] = run_search(entrant, search, None if is_reference else limit)
        print(f"  {entrant}: {format_seconds(finishes[entrant].cost)} s", file=sys.stderr)
    return dict(sorted(finishes.items(), key=lambda f: (f[1].cost.stopped, f[1].cost.seconds)))


def load_search(name: str, arguments: Namespace) -> Search:
    data = load_arrays(prepare(name, arguments.data, arguments.work), arguments.work)
    rows = minmax_scale(data.train_rows, (-1, 1)) if IS_SCALED[name] else data.train_rows
    chosen = np.sort(np.random.default_rng(0).permutation(len(rows))[: arguments.rows])
    return Search(rows[chosen], data.train_targets[chosen], GRID)


def trial_of(search: Search) -> Search:
    points = list(ParameterGrid(search.grid))[::TRIAL_STRIDE]
    return replace(search, grid=[{key: [value] for key, value in p.items()} for p in points])


def compare_scores(ours: Vector, theirs: Vector) -> list[str]:
    gaps = np.abs(ours - theirs)
    apart = np.count_nonzero(~(gaps <= SCORE_TOLERANCE))
    return [f"{abs(ours.max() - theirs.max()):.4f}", f"{gaps.max():.4f}", str(apart)]


def parse_arguments() -> Namespace:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add = parser.add_argument
    add_folders(parser)
    add("--only", choices=list(IS_SCALED), help="one data set")
    add("--rows", type=int, metavar="N", help="a sample of the rows, for a quick look")
    add("--threads", type=int, default=2, metavar="N", help="default: 2")
    add("--repeats", type=int, default=3, metavar="N", help="gramian's runs (default: 3)")
    add("--finish-libsvm", action="store_true", help="compare with its scores, however slow it is")
    add("--no-peers", action="store_true", help="time gramian alone")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    cores = arguments.threads
    peers = [Entrant(ONEDAL, cores, 1), Entrant(LIBSVM, cores, 1), Entrant(ONEDAL, 1, cores)]
    peers = [] if arguments.no_peers else list(dict.fromkeys(peers))
    table, agreements, ratios, differences = [], [], [], []
    for name in [arguments.only] if arguments.only else IS_SCALED:
        search = load_search(name, arguments)
        runs = [run_search(Entrant(OURS, 1, cores), search) for _ in range(arguments.repeats)]
        ours, scores = summarise([run.cost for run in runs]), runs[0].scores
        assert scores is not None
        row = [name, f"{scores.max():.4f}", format_seconds(ours)]
        if not peers:
            table.append([*row, MISSING])
            continue
        print(f"{name}: a trial, then the whole grid", file=sys.stderr)
        finishes = race(list(race(peers, trial_of(search))), search, arguments.finish_libsvm)
        fastest = next(iter(finishes.values()))
        assert fastest.scores is not None
        ratios.append(fastest.cost.seconds / ours.seconds)
        differences.append(np.abs(scores - fastest.scores).max())
        for peer, finish in finishes.items():
            if finish.scores is not None:
                agreements.append([name, str(peer), *compare_scores(scores, finish.scores)])
        row += [format_seconds(finishes[peer].cost) for peer in peers]
        table.append([*row, f"{ratios[-1]:.1f}×"])
    header = ["Data", "Best score", f"{OURS}, s", *(f"{peer}, s" for peer in peers)]
    print(markdown_table([*header, "Ratio"], table))
    if ratios:
        print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.1f}×\n")
        header = ["Data", "Peer", "Difference in best score", "Largest difference"]
        print(markdown_table([*header, f"Candidates over {SCORE_TOLERANCE}"], agreements))
    return int(not all(difference <= SCORE_TOLERANCE for difference in differences))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RunFailed, OSError) as error:
        sys.exit(str(error))
