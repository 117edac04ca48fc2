import subprocess
from pathlib import Path

import numpy as np
import pytest

from libsvm_tools import original_tool


def debian_scale(arguments):
    command = [original_tool("svm-scale"), *arguments.split()]
    return subprocess.run(command, capture_output=True, text=True, check=True)


@pytest.fixture
def tables(write_rows):
    random = np.random.default_rng(0)
    for name, count, columns in ("train", 9000, 12), ("test", 50, 14):
        rows = random.normal(size=(count, columns)) * 10.0 ** np.arange(-6, columns - 6)
        rows[:, 1] = np.abs(rows[:, 1])
        rows[:, 2] = random.integers(3, size=count)
        rows[random.random(rows.shape) < 0.3] = 0
        rows[:, 4] = 5
        rows[:, 6] = 0
        write_rows(name, random.normal(size=count).round(3), rows)


# The widths are powers of two, because Debian builds with flags that reorder the arithmetic.
@pytest.mark.parametrize("options", ["", "-l 0", "-l -4.5 -u -0.5", "-y -1 2"])
def test_output_ranges_and_warnings_match_libsvm_byte_for_byte(tool, tables, options):
    ours = tool(f"svm-scale {options} -s ours train")
    theirs = debian_scale(f"{options} -s theirs train")
    assert ours.stdout.split("\n") == theirs.stdout.split("\n")
    assert ours.stderr == theirs.stderr
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()

    restored = tool("svm-scale -r theirs test")
    assert restored.stdout == debian_scale("-r ours test").stdout
    assert "feature index 14 appeared in file test" in restored.stderr


def test_index_zero_and_a_huge_index_are_features_like_any_other(tool):
    Path("data").write_text("1 0:4\n2 2000000000:8\n3 0:1 2000000000:4\n")
    expected = "1 0:1 \n2 2000000000:1 \n3 0:0.25 2000000000:0.5 \n"
    assert tool("svm-scale -l 0 -s ranges data").stdout == expected
    assert tool("svm-scale -r ranges data").stdout == expected


def test_a_pipe_is_read_once(tool):
    assert tool("svm-scale /dev/stdin", input="1 1:2\n2 1:4\n").stdout == "1 1:-1 \n2 1:1 \n"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("1 1:1\n-1 1:?\n", "data, line 2"), ("1 1:1e308\n1 1:-1e308\n1 1:0\n", "overflows")],
)
def test_bad_data_gives_no_output(tool, rows, cause):
    Path("data").write_text(rows)
    done = tool("svm-scale -s ranges data", status=1)
    assert cause in done.stderr
    assert done.stdout == ""
    assert not Path("ranges").exists()


@pytest.mark.parametrize(
    ("ranges", "cause"),
    [
        ("", "incomplete"),
        ("y\n0 1\n", "incomplete"),
        ("1 1:1\n", "line 1: expected the line 'x'"),
        ("x\n-1 1\n1 0\n", "line 3: expected an index"),
        ("x\n-1 1\n1 0 0,5\n", "line 3: '0,5'"),
        ("x\n-1 1\n1 2 1\n", "line 3: the lower end"),
        ("x\n-1 1\n1 0 1\n1 0 2\n", "line 4: index 1 is repeated"),
        ("y\n0 1\n5 5\nx\n-1 1\n", "scaling the labels"),
    ],
)
def test_bad_range_files_are_refused(tool, two_classes, ranges, cause):
    Path("ranges").write_text(ranges)
    done = tool("svm-scale -r ranges train", status=1)
    assert cause in done.stderr
    assert done.stdout == ""


def test_a_failed_write_is_an_error(tool, two_classes):
    with Path("/dev/full").open("w") as full:
        assert "No space left" in tool("svm-scale train", status=1, stdout=full).stderr
