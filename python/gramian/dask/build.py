"""Tells builds of gramian apart. The engine's messages may differ between any two of them."""

import hashlib
import uuid
from pathlib import Path

from gramian import _core


def fingerprint(module: Path, package: Path) -> str:
    """A checksum of the compiled module and of the package's Python files, wherever they lie."""
    maps = Path("/proc/self/maps")
    if maps.exists() and bytes(module.resolve()) + b" (deleted)" in maps.read_bytes():
        # The file says nothing about the code that is running, so this must match no other process.
        return f"{uuid.uuid4().hex[:12]}, which was replaced on disk after it was loaded"
    digest = hashlib.sha256()
    for path in (module, *sorted(package.rglob("*.py"))):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:12]


_FINGERPRINT = fingerprint(Path(_core.__file__), Path(__file__).parents[1])


def version() -> str:
    return f"{_core.version} (build {_FINGERPRINT})"
