import bz2
import gzip
import lzma
import os
import resource
import stat
from pathlib import Path

import numpy as np
import pytest

COMPRESSORS = pytest.mark.parametrize("codec", [gzip, bz2, lzma], ids=lambda codec: codec.__name__)


@pytest.fixture
def model(tool, two_classes):
    tool("svm-train train model")
    return Path("model").read_text()


@COMPRESSORS
def test_compressed_files_and_pipes_are_known_by_their_content(tool, two_classes, model, codec):
    text = two_classes.read_bytes()
    # Two streams in one file, as parallel compressors write them.
    packed = codec.compress(text[:100]) + codec.compress(text[100:])
    Path("packed").write_bytes(packed)
    tool("svm-train packed from_file")
    tool("svm-train /dev/stdin from_pipe", input=packed, text=False)
    assert Path("from_file").read_text() == Path("from_pipe").read_text() == model

    Path("packed_model").write_bytes(codec.compress(model.encode()))
    plain = tool("svm-predict train model /dev/stdout").stdout
    assert tool("svm-predict packed packed_model /dev/stdout").stdout == plain


@COMPRESSORS
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.999999])
def test_a_truncated_archive_is_refused(tool, codec, kept):
    values = np.random.default_rng(0).integers(100, size=100_000)
    packed = codec.compress("".join(f"1 1:{value}\n" for value in values).encode())
    Path("packed").write_bytes(packed[: int(kept * len(packed))])
    done = tool("svm-scale packed", status=1)
    assert "packed, which is incomplete" in done.stderr
    assert done.stdout == ""


def test_a_messy_file_gives_the_same_model(tool, two_classes, model):
    rows = (line.split() for line in two_classes.read_text().splitlines())
    lines = ["\t".join([row[0], "qid:1", *reversed(row[1:]), "# note\r\n"]) for row in rows]
    Path("messy").write_bytes(("\ufeff# title\r\n" + "\r\n".join(lines)).encode())
    tool("svm-train messy messy_model")
    assert Path("messy_model").read_text() == model


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1 1:1\n-1 1:nan\n", "bad, line 2: at index 1, the value 'nan'"),
        (b"", "bad has no rows"),
        (gzip.compress(b"", mtime=0), "bad has no rows"),
        ("1 1:1\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_data_leaves_the_old_output_alone(tool, model, content, cause):
    Path("bad").write_bytes(content)
    Path("out").write_text("old")
    for command in "svm-train bad out", "svm-predict bad model out":
        done = tool(command, status=1)
        assert cause in done.stderr
        assert done.stdout == ""
        assert Path("out").read_text() == "old"


def test_an_endless_line_is_refused(tool):
    assert "line 1: the line is longer" in tool("svm-train /dev/zero model", status=1).stderr


def test_a_truncated_model_is_refused(tool, model):
    Path("model").write_text(model[:-4])
    assert "incomplete" in tool("svm-predict train model out", status=1).stderr
    assert not Path("out").exists()


def test_a_short_precomputed_row_is_refused_by_its_line(tool):
    Path("train").write_text("1 0:1 1:1 2:0\n-1 0:2 1:0 2:1\n")
    tool("svm-train -t 4 train model")
    Path("short").write_text("# title\n1 0:2 1:1 2:0\n-1 0:1 1:0\n")
    for command in "svm-predict short model out", "svm-train -t 4 short out":
        assert "short, line 3: the row is too short" in tool(command, status=1).stderr


@pytest.mark.parametrize("command", ["svm-train train out", "svm-predict train model out"])
def test_a_failed_write_leaves_no_file(tool, model, command):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))

    assert "cannot write out" in tool(command, status=1, preexec_fn=limit_file_size).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["model", "train"]


def test_output_can_go_to_a_redirected_standard_output(tool, model):
    score = tool("svm-predict train model out").stdout
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        tool("svm-predict train model /dev/stdout", stdout=log)
    assert Path("log").read_text() == "earlier\n" + Path("out").read_text() + score


def test_output_can_go_to_a_fifo_or_a_device(tool, model):
    os.mkfifo("fifo")
    with os.fdopen(os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)) as fifo:
        tool("svm-train train fifo")
        assert fifo.read() == model
    assert stat.S_ISFIFO(Path("fifo").stat().st_mode)
    assert tool("svm-predict train model /dev/null").stdout.startswith("Accuracy = ")
