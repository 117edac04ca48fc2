"""The wheel's `gramian` command. It lies outside the package, which takes a second to import."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).parent / "gramian" / "gramian"
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["gramian", *sys.argv[1:]])
