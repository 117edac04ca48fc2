"""Runs the examples of the manual, and compares what they print."""

import doctest
import lzma
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from built import BINARIES

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
NEEDS_A_GPU = "guide/gpu.md"
MARKS = {
    "guide/cluster.md": [pytest.mark.shard_sockets],
    "guide/libsvm.md": [pytest.mark.source_build],
}


def write_tables():
    random = np.random.default_rng(0)
    kinds = np.arange(60) % 2
    a, b = (random.normal(size=(2, 60)) + 3 * kinds).round(2)
    names = np.array(["low", "high"])[kinds]
    for name in "my.csv", "test.csv":
        pd.DataFrame({"a": a, "b": b, "label": names}).to_csv(name, index=False)
    pd.DataFrame({"a": a, "b": b}).to_csv("new.csv", index=False)
    pd.DataFrame({"area": a, "price": a + b}).to_csv("houses.csv", index=False)
    penguins = pd.DataFrame({"species": names, "island": "Dream", "length": a, "depth": b})
    penguins.to_csv("penguins.csv", index=False)
    visits = pd.DataFrame({"patient": np.arange(60) % 20, "a": a, "ill": kinds})
    visits.to_csv("visits.csv", index=False)
    sales = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60), "sold": a.cumsum()})
    sales.to_csv("sales.csv", index=False)
    payments = pd.DataFrame({"id": range(25), "a": a[:25], "kind": ["fraud", *["fine"] * 4] * 5})
    payments.to_csv("payments.csv", index=False)
    sensors = pd.DataFrame({"serial": range(60), "a": a, "b": b}).to_csv(index=False)
    Path("sensors.csv.xz").write_bytes(lzma.compress(sensors.encode()))


def write_libsvm_data():
    rows = np.random.default_rng(0).normal(size=(60, 2))
    for name in "train.txt", "test.txt":
        dump_svmlight_file(rows, np.sign(rows[:, 0]), name, zero_based=False)


# The pages whose shell commands are run, each with a function that writes the files they read.
SHELL_PAGES = {
    "guide/tables.md": write_tables,
    "guide/uncertainty.md": write_tables,
    "guide/compress.md": write_tables,
    "guide/export.md": write_tables,
    "guide/libsvm.md": write_libsvm_data,
}


def examples_of(name):
    """Pairs of a language and the code, for the blocks of a page that are run."""
    languages = {"pycon", "python", "sh"} if name in SHELL_PAGES else {"pycon", "python"}
    text = (DOCS / name).read_text(encoding="utf-8")
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", text, flags=re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in blocks if language in languages]


PAGES = sorted(page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md"))


def with_marks(name):
    marks = [*MARKS.get(name, []), *([pytest.mark.linux] if name in SHELL_PAGES else [])]
    return pytest.param(name, marks=marks)


@pytest.mark.parametrize(
    "name", [with_marks(name) for name in PAGES if name != NEEDS_A_GPU and examples_of(name)]
)
def test_the_examples_run_and_print_what_the_page_says(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(BINARIES), prepend=os.pathsep)
    if name in SHELL_PAGES:
        SHELL_PAGES[name]()
    variables = {"__name__": "example"}
    for language, code in examples_of(name):
        if "skl2onnx" in code:
            pytest.importorskip("skl2onnx", exc_type=ImportError)
        if language == "sh":
            subprocess.run(["bash", "-e", "-o", "pipefail", "-c", code], check=True, timeout=120)
        elif language == "python":
            exec(compile(code, name, "exec"), variables)
        else:
            examples = doctest.DocTestParser().get_doctest(code, variables, name, name, 0)
            result = doctest.DocTestRunner().run(examples, clear_globs=False)
            assert result.attempted > 0
            assert result.failed == 0
            variables = examples.globs
