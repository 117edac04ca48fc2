"""The wheels for Linux are small, self-contained and honestly labelled, and share a process well.

scripts/check-wheel runs these in an environment that has the wheel, PyTorch and sklearnex.
"""

import email
import itertools
import os
import platform
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

WHEELS = [Path(name) for name in os.environ["WHEELS"].split()]
WORK = Path(os.environ["WHEEL_BUILD"])
TOOLS = Path(sys.executable).parent
each_wheel = pytest.mark.parametrize("wheel", WHEELS, ids=lambda wheel: wheel.name.split("-")[3])

# By the folder that holds the text of the licence.
LICENCES = {
    "CLI11": ["BSD-3-Clause"],
    "Eigen3": ["MPL-2.0", "BSD-3-Clause", "Apache-2.0"],
    "LibArchive": ["BSD-2-Clause"],
    "TBB": ["Apache-2.0"],
    "ZLIB": ["Zlib"],
    "bzip2": ["bzip2-1.0.6"],
    "fmt": ["MIT"],
    "gcc": ["GPL-3.0-or-later WITH GCC-exception-3.1"],
    "hwy": ["Apache-2.0", "BSD-3-Clause"],
    "nanobind": ["BSD-3-Clause"],
    "nlohmann_json": ["MIT"],
    "protozero": ["BSD-2-Clause", "Apache-2.0"],
    "robin_map": ["MIT"],
    "utf8proc": ["MIT", "Unicode-DFS-2015"],
    "xz": ["0BSD"],
}

TRAIN = """
import numpy as np
X = np.random.default_rng(0).normal(size=(1500, 20))
y = np.sign(X[:, 0])
"""
# Each starts the threads of its library, and throws a C++ exception.
USES = {
    "gramian": """
import gramian
assert gramian.SVC(C=100, n_jobs=2).fit(X, y).score(X, y) == 1
try:
    gramian.SVC(kernel="rbf(").fit(X, y)
except ValueError:
    print("gramian")
""",
    "sklearnex": """
import sklearnex.svm
model = sklearnex.svm.SVC(C=100).fit(X, y)
assert model.score(X, y) == 1 and hasattr(model, "_onedal_estimator")
print("sklearnex")
""",
    "torch": """
import torch
rows = torch.from_numpy(X)
assert np.allclose(rows @ rows.T, X @ X.T)
try:
    rows @ rows
except RuntimeError:
    print("torch")
""",
}


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@each_wheel
def test_it_is_small_and_needs_only_glibc_2_28(wheel):
    assert wheel.stat().st_size <= 7_000_000
    report = " ".join(run(TOOLS / "auditwheel", "show", wheel).split())
    tag = report.split('consistent with the following platform tag: "manylinux_2_')[1]
    assert int(tag.split("_")[0]) <= 28
    assert "-manylinux_2_28_" in wheel.name


def test_the_later_wheel_keeps_to_the_stable_abi():
    assert "-cp312-abi3-" in WHEELS[1].name
    run(TOOLS / "abi3audit", "--strict", WHEELS[1])


@each_wheel
def test_it_holds_one_library_which_shows_none_of_those_within_it(wheel):
    with zipfile.ZipFile(wheel) as files:
        (module,) = (name for name in files.namelist() if ".so" in name)
        files.extract(module)
    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", module).split()
    assert symbols == ["PyInit__core"]


@each_wheel
def test_the_metadata_names_the_licence_of_all_that_it_holds(wheel):
    (folder,) = (path for path in zipfile.Path(wheel).iterdir() if path.suffix == ".dist-info")
    bundled = list((folder / "licenses" / "bundled").iterdir())
    assert {library.name for library in bundled} == set(LICENCES)
    assert all(len(text.read_bytes()) > 200 for library in bundled for text in library.iterdir())
    expression = email.message_from_bytes((folder / "METADATA").read_bytes())["License-Expression"]
    assert set(itertools.chain(*LICENCES.values())) <= set(expression.split(" AND "))


@pytest.mark.parametrize("neighbour", ["sklearnex", "torch"])
@pytest.mark.parametrize("step", [1, -1], ids=["gramian first", "gramian second"])
def test_it_works_beside_another_library(neighbour, step):
    names = ["gramian", neighbour][::step] * 2
    assert run(sys.executable, "-c", TRAIN + "".join(USES[name] for name in names)).split() == names


@pytest.mark.parametrize("environment", ["oldest", "newest"])
def test_it_runs_on_glibc_2_28(environment):
    libraries = WORK / "tools" / f"{platform.machine()}-conda-linux-gnu" / "sysroot" / "lib64"
    python = WORK / environment / "bin" / "python"
    script = TRAIN + USES["gramian"] + "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    # NumPy needs a C++ library, and this machine's needs a later glibc.
    folders = f"{libraries}:{WORK / 'tools' / 'lib'}"
    output = run(libraries / "ld-2.28.so", "--library-path", folders, python, "-c", script)
    assert output.splitlines() == ["gramian", "glibc 2.28"]


def test_the_command_starts_without_the_package():
    script = "import sys, _gramian_program as p; p.main(); print('sklearn' in sys.modules)"
    assert run(sys.executable, "-c", script, "--version").splitlines()[1:] == ["False"]


def test_ctrl_c_ends_the_command(table):
    command = [TOOLS / "gramian", "fit", "-", "--target", "kind"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as program:
        # A pipe holds far less than this, so the program has started once it is written.
        program.stdin.write(Path("t.csv").read_bytes())
        program.stdin.write(table.to_csv(index=False, header=False).encode() * 40)
        program.send_signal(signal.SIGINT)
        assert program.wait(timeout=60) == -signal.SIGINT
