import pytest
from libsvm.svm import libsvm


@pytest.fixture(scope="session", autouse=True)
def reference_on_one_thread():
    """PyPI's LIBSVM spins at OpenMP barriers, which on a busy machine makes each call crawl."""
    libsvm.omp_set_num_threads(1)
