"""The Python module and libsvm.so.4 keep their oneTBB to themselves."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from built import BUILD

ROOT = Path(__file__).parents[1]
LIBSVM = BUILD / "lib" / "libsvm.so.4"

PREAMBLE = """
import ctypes, os, sys
import numpy as np
X = np.random.default_rng(0).normal(size=(1500, 20))
y = np.sign(X[:, 0])
# Whatever a library then exports is seen by all that is loaded later.
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
"""

# Each trains on several threads, and prints the accuracy.
TRAIN = {
    "module": """
import gramian
print(gramian.SVC(C=100, n_jobs=2).fit(X, y).score(X, y))
""",
    "libsvm": """
import scipy.sparse, unittest.mock
ours = ctypes.CDLL("./libsvm.so.4", os.RTLD_GLOBAL)
with unittest.mock.patch("ctypes.CDLL", return_value=ours):
    from libsvm import svmutil
assert svmutil.libsvm is ours
model = svmutil.svm_train(y, X, "-q -c 100")
print(np.mean(svmutil.svm_predict(y, X, model, "-q")[0] == y))
""",
}

# dlopen gives a later user of oneTBB any library of that name that is loaded already.
LIST_VISIBLE = """
for name in "libtbb.so.12", "libtbbmalloc.so.2":
    try:
        print(ctypes.CDLL(name, os.RTLD_NOLOAD))
    except OSError:
        pass
print(hasattr(ctypes.CDLL(None), "TBB_runtime_version"))
"""


def run(script, folder, **variables):
    if not (folder / LIBSVM.name).exists():
        (folder / LIBSVM.name).symlink_to(LIBSVM)
    paths = os.pathsep.join(str(Path(path).resolve()) for path in sys.path)
    done = subprocess.run(
        [sys.executable, "-c", PREAMBLE + script],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": paths} | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


@pytest.mark.parametrize("library", TRAIN)
def test_a_later_user_of_tbb_sees_nothing_of_ours(library, tmp_path):
    assert run(TRAIN[library] + LIST_VISIBLE, tmp_path) == ("1.0\nFalse\n", "")


@pytest.mark.parametrize("library", TRAIN)
@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_another_tbb_may_be_loaded_first(library, mode, tmp_path):
    load = f"ctypes.CDLL('libtbb.so.12', os.{mode})"
    assert run(load + TRAIN[library], tmp_path) == ("1.0\n", "")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core needs no threads")
def test_a_library_copied_without_its_threads_warns_once_and_trains(tmp_path):
    shutil.copy(LIBSVM, tmp_path)
    output, warnings = run(
        TRAIN["libsvm"] + 'svmutil.svm_train(y, X, "-q")', tmp_path, OMP_NUM_THREADS="2"
    )
    assert output == "1.0\n"
    assert warnings.count("one thread, because it cannot load gramian-threads/pool.so") == 1


def test_the_build_stops_if_the_copy_keeps_its_name(tmp_path):
    copy = tmp_path / "libtbb000.so"
    settings = [f"-DORIGINAL={LIBSVM}", f"-DCOPY={copy}", "-DREADELF=readelf"]
    command = ["cmake", *settings, "-P", ROOT / "cmake" / "rename_tbb.cmake"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    assert "Cannot rename" in done.stderr
    assert not copy.exists()
