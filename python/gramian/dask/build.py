"""Tells apart builds of gramian from different sources, whose messages may differ."""

import hashlib
import uuid
from pathlib import Path

from gramian import _core


def fingerprint(module: Path, package: Path) -> str:
    """A checksum of the compiled module's sources and of the package's Python files."""
    maps = Path("/proc/self/maps")
    if maps.exists() and bytes(module.resolve()) + b" (deleted)" in maps.read_bytes():
        # The files say nothing about the code that is running, so this must match no other process.
        return f"{uuid.uuid4().hex[:12]}, which was replaced on disk after it was loaded"
    digest = hashlib.sha256()
    # cmake/source_digest.cmake writes the first of these when the module is linked.
    for path in (module.with_name("_core.digest"), *sorted(package.rglob("*.py"))):
        digest.update(hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()[:12]


_FINGERPRINT = fingerprint(Path(_core.__file__), Path(__file__).parents[1])


def version() -> str:
    return f"{_core.version} (build {_FINGERPRINT})"
