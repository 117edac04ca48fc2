"""The wheel's `gramian` command.

The program lies inside the compiled module, so that the wheel holds the engine only once. That
module is loaded without its package, which takes a second to import.
"""

import importlib.machinery
import importlib.util
import os
import signal
import sys


def main() -> int:
    package = importlib.util.find_spec("gramian")
    folders = package.submodule_search_locations if package else None
    spec = importlib.machinery.PathFinder.find_spec("gramian._core", folders or [])
    if spec is None or spec.loader is None:
        raise SystemExit("gramian: its compiled module is missing; install the package again")
    core = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(core)

    # Python has changed what these two signals do.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return int(core.run_program([b"gramian", *map(os.fsencode, sys.argv[1:])]))
