"""Where the programs under test are: in a build folder, or beside an installed wheel."""

import importlib.util
import os
import sysconfig
from pathlib import Path

_package = importlib.util.find_spec("gramian")
IS_INSTALLED = _package is not None and Path(_package.origin).parents[1].name == "site-packages"
BUILD = Path(__file__).resolve().parents[2] / os.environ.get("GRAMIAN_BUILD", "build")
BINARIES = Path(sysconfig.get_path("scripts")) if IS_INSTALLED else BUILD / "bin"
PROGRAM = BINARIES / "gramian"
