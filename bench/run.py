#!/usr/bin/env python3
"""Times gramian's svm-train and svm-predict beside LIBSVM's (if --libsvm is given) and oneDAL.

The tools are timed as whole processes, and oneDAL with its data in memory. The exit status is 1
if gramian misses a reference objective or score, or disagrees with LIBSVM.
"""

import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from arguments import common_parser
from measure import Effort, RunFailed
from onedal_peer import run_onedal
from report import LIBSVM, ONEDAL, OURS, Result, judge, misses, to_json, to_markdown
from svm_tools import gramian_tools, libsvm_tools
from workloads import Workload, prepare, read_targets, read_workloads


def parse_arguments(names: list[str]) -> Namespace:
    parser = common_parser(__doc__, needs_libsvm=False)
    parser.add_argument(
        "--only",
        type=lambda text: text.split(","),
        default=names,
        metavar="NAMES",
        help=f"comma-separated, from {', '.join(names)}",
    )
    parser.add_argument(
        "--repeats",
        type=int,
        default=3,
        metavar="N",
        help="runs to take the median of (default: 3)",
    )
    parser.add_argument(
        "--peer-enough",
        type=float,
        default=20,
        metavar="SECONDS",
        help="repeat a peer's step no further once it has taken this long in all (default: 20)",
    )
    parser.add_argument(
        "--peer-limit",
        type=float,
        default=0,
        metavar="SECONDS",
        help="stop a peer's run after this long, which makes its ratio a lower bound; "
        "a stopped LIBSVM has its prediction timed on gramian's model",
    )
    parser.add_argument("--no-onedal", action="store_true", help="leave oneDAL out")
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="every figure (default: WORK/results.json)"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - set(names):
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")
    return arguments


def run_workload(workload: Workload, arguments: Namespace) -> Result:
    def announce(name: str) -> None:
        print(f"{workload.name}: {name}", file=sys.stderr)

    files = prepare(workload.name, arguments.data, arguments.work)
    peer_effort = Effort(arguments.repeats, arguments.peer_enough, arguments.peer_limit)
    with tempfile.TemporaryDirectory(dir=arguments.work) as scratch:
        announce(OURS)
        ours = gramian_tools(arguments.gramian, Path(scratch))
        outcomes = {OURS: ours.run(workload.options, files, Effort(arguments.repeats))}
        if arguments.libsvm:
            announce(LIBSVM)
            libsvm = libsvm_tools(arguments.libsvm, Path(scratch))
            outcomes[LIBSVM] = libsvm.run(workload.options, files, peer_effort, ours.model)
    if not arguments.no_onedal:
        announce(ONEDAL)
        outcomes[ONEDAL] = run_onedal(workload, files, arguments.work, peer_effort)
    return judge(workload, outcomes, read_targets(files.test))


def main() -> int:
    workloads = read_workloads()
    arguments = parse_arguments(list(workloads))
    arguments.work.mkdir(parents=True, exist_ok=True)
    results: list[Result] = []
    try:
        for name in dict.fromkeys(arguments.only):
            results.append(run_workload(workloads[name], arguments))
            (arguments.json or arguments.work / "results.json").write_text(to_json(results))
    finally:
        # A run takes long, so what has been measured is shown even if the rest fails.
        if results:
            print(to_markdown(results))
    return int(any(misses(result.workload, result.figures[OURS]) for result in results))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RunFailed, OSError) as error:
        sys.exit(str(error))
