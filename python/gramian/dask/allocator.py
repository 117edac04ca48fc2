"""Lets the engine reuse the memory that it frees on a worker.

Dask starts its workers with MALLOC_TRIM_THRESHOLD_ set low. The C library then takes fresh pages
from the system for nearly every array, and a solver spends much of its time on page faults.
"""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Iterator

# These are the numbers of mallopt()'s parameters in glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_USUAL_MMAP_BYTES = 2**17
# Left to itself, glibc raises the mmap threshold up to this, and the trim threshold to twice this.
_MOST_MMAP_BYTES = 2**25

_libc = ctypes.CDLL(None if sys.platform != "win32" else "ucrtbase")
_lock = threading.Lock()
_users: list[None] = []  # An entry for each task that is within reusing_memory().


@contextlib.contextmanager
def reusing_memory() -> Iterator[None]:
    """The last task to leave restores the worker's settings, and gives back the free memory."""
    trim = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    mmap = os.environ.get("MALLOC_MMAP_THRESHOLD_", str(_USUAL_MMAP_BYTES))
    is_low = trim.isdecimal() and mmap.isdecimal() and int(trim) < _MOST_MMAP_BYTES
    if not (is_low and hasattr(_libc, "malloc_trim")):
        yield
        return
    with _lock:
        _users.append(None)
        _set_thresholds(2 * _MOST_MMAP_BYTES, _MOST_MMAP_BYTES)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _set_thresholds(int(trim), int(mmap))
                _libc.malloc_trim(0)


def _set_thresholds(trim: int, mmap: int) -> None:
    _libc.mallopt(_TRIM_THRESHOLD, trim)
    _libc.mallopt(_MMAP_THRESHOLD, mmap)
