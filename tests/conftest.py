import signal
import sys

import pytest

from built import IS_INSTALLED


def pytest_runtest_setup(item):
    """Skips a test whose mark names something that this build lacks. pytest.ini lists the marks."""
    if item.get_closest_marker("linux") and sys.platform != "linux":
        pytest.skip("It needs Linux.")
    if item.get_closest_marker("source_build") and IS_INSTALLED:
        pytest.skip("It needs more than a wheel holds.")
    if item.get_closest_marker("shard_sockets"):
        from gramian._core import has_shard_sockets

        if not has_shard_sockets:
            pytest.skip("This build has no shard sockets.")


@pytest.fixture(scope="session", autouse=True)
def reference_on_one_thread():
    """PyPI's LIBSVM spins at OpenMP barriers, which on a busy machine makes each call crawl."""
    if sys.platform == "linux":
        from libsvm.svm import libsvm

        libsvm.omp_set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_heard():
    """A shell starts a background job with SIGINT ignored, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
