"""Finds LIBSVM's own tools. The PATH will not do, since it may hold gramian's."""

import sys
from pathlib import Path


def original_tool(name):
    # In the environment of `make conda`, they lie beside Python.
    beside_python = Path(sys.base_prefix) / "bin" / name
    is_conda = (Path(sys.base_prefix) / "conda-meta").exists()
    return beside_python if is_conda and beside_python.exists() else Path("/usr/bin") / name
