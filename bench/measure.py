"""The time and peak memory of a child process, and medians over repeated runs."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

SIGALRM = 14  # Windows has no such name, and its tests import this module too.
# What GNU time exits with when `timeout`, or an alarm that the child set itself, ended the child.
STOPPED = (124, 128 + SIGALRM)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_megabytes: float
    stopped: bool = False  # The run hit its limit, so `seconds` is a lower bound.
    runs: int = 1


@dataclass(frozen=True)
class Effort:
    """How often, and for how long, to run one thing."""

    repeats: int = 1
    enough_seconds: float = float("inf")  # No further repeat starts after this much in all.
    limit_seconds: float = 0  # For each run; 0 is no limit.


class RunFailed(Exception):
    pass


def run_process(
    command: Sequence[str | Path], limit_seconds: float = 0, expected_error: str = ""
) -> tuple[Cost, str]:
    """Runs a command, and returns its cost and its standard output.

    The command may fail only with a message that holds `expected_error`, if that is given.
    """
    # A child inherits its parent's peak memory, so the small GNU time stands between the two.
    with tempfile.NamedTemporaryFile("r") as usage:
        wrappers = ["time", "--quiet", "--format=%M", f"--output={usage.name}"]
        wrappers += ["timeout", "--foreground", str(limit_seconds)]
        start = time.perf_counter()
        child = subprocess.run([*wrappers, *command], capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        megabytes = int(usage.read()) / 1024
    if child.returncode in STOPPED:
        return Cost(seconds, megabytes, stopped=True), child.stdout
    if child.returncode != 0 and not (expected_error and expected_error in child.stderr):
        words = " ".join(map(str, command))
        raise RunFailed(f"{words} exited with {child.returncode}:\n{child.stderr}")
    return Cost(seconds, megabytes), child.stdout


def repeat(run: Callable[[], Cost], effort: Effort) -> Cost:
    costs = [run()]
    while (
        len(costs) < effort.repeats
        and not costs[-1].stopped
        and sum(cost.seconds for cost in costs) < effort.enough_seconds
    ):
        costs.append(run())
    return summarise(costs)


def summarise(costs: Sequence[Cost]) -> Cost:
    """The median time and the highest peak."""
    return Cost(
        median(cost.seconds for cost in costs),
        max(cost.peak_megabytes for cost in costs),
        any(cost.stopped for cost in costs),
        len(costs),
    )
