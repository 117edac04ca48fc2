import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import numpy as np
import pytest


@pytest.mark.parametrize("name", ["svm-train", "svm-predict", "svm-scale"])
def test_no_arguments_give_the_usage(tool, name):
    assert tool(name, status=1).stdout.startswith(f"Usage: {name} [options]")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("svm-train -g 0,25 train", "option -g: '0,25'"),
        ("svm-train -t rbf train", "option -t: 'rbf'"),
        ("svm-train -s 5 train", "option -s: '5'"),
        ("svm-train -d 2.5 train", "option -d"),
        ("svm-train -c nan train", "option -c"),
        ("svm-train -m 0 train", "option -m"),
        ("svm-train -h 2 train", "option -h"),
        ("svm-train -v 1 train", "option -v"),
        ("svm-train -w 1 2 train", "option -w"),
        ("svm-train -wcat 2 train", "option -wcat"),
        ("svm-train -gamma 1 train", "option -gamma: there is no such option"),
        ("svm-train -c", "option -c: a value is missing"),
        ("svm-train -q", "the training file is missing"),
        ("svm-train train -c 10", "option -c must come before"),
        ("svm-train train model extra", "'extra'"),
        ("svm-train -g -1 absent", "gamma"),
        ("svm-train absent", "cannot open absent: No such file"),
        ("svm-train absent nowhere/model", "cannot write nowhere/model"),
        ("svm-predict -b yes train model out", "option -b"),
        ("svm-predict train model", "the output file is missing"),
        ("svm-predict train train out", "train, line 1: '1' is not a key"),
        ("svm-scale -l 1 train", "lower limit"),
        ("svm-scale -y 1 train", "option -y"),
        ("svm-scale -y 1 0 train", "option -y"),
        ("svm-scale -s a -r b train", "-r and -s"),
    ],
)
def test_a_wrong_command_names_its_fault_and_writes_nothing(tool, two_classes, command, cause):
    done = tool(command, status=1)
    assert cause in done.stderr
    assert done.stdout == ""
    assert list(Path().iterdir()) == [two_classes]


def test_the_default_model_goes_to_the_current_folder(tool, two_classes):
    Path("elsewhere").mkdir()
    tool("svm-train ../train", cwd="elsewhere")
    assert Path("elsewhere/train.model").exists()


def test_quiet_keeps_only_the_warnings(tool):
    Path("train").write_text("4 1:1\n4 1:2\n")
    done = tool("svm-train -q train model")
    assert done.stdout == ""
    assert done.stderr.startswith("WARNING: ")
    assert tool("svm-predict -q train model out").stdout == ""
    assert Path("out").read_text() == "4\n4\n"


def test_an_only_class_has_probability_one(tool):
    Path("train").write_text("4 1:1\n4 1:2\n")
    tool("svm-train -b 1 train model")
    tool("svm-predict -b 1 train model out")
    assert Path("out").read_text() == "labels 4\n4 1\n4 1\n"


@pytest.mark.parametrize("labels", [("1.25", "1.75"), ("3000000001", "3000000002")])
@pytest.mark.parametrize("flag", "01")
def test_labels_are_never_truncated(tool, labels, flag):
    Path("train").write_text("".join(f"{labels[i % 2]} 1:{i % 2 + i / 400}\n" for i in range(40)))
    tool(f"svm-train -b {flag} train model")
    assert "Accuracy = 100%" in tool(f"svm-predict -b {flag} train model out").stdout
    last_lines = Path("out").read_text().splitlines()[-2:]
    assert tuple(line.split()[0] for line in last_lines) == labels


def test_probabilities_need_a_model_that_has_them(tool, two_classes):
    tool("svm-train train model")
    assert "-b 1" in tool("svm-predict -b 1 train model out", status=1).stderr
    assert not Path("out").exists()


def test_rows_whose_most_probable_class_is_not_the_voted_one_are_counted(tool):
    Path("model").write_text(
        "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 2\nrho 0\nlabel 1 -1\n"
        "probA -1\nprobB 2\nnr_sv 1 1\nSV\n0.5 1:1\n-0.5 1:-1\n"
    )
    Path("test").write_text("1 1:3\n1 1:1\n-1 1:-1\n")
    assert "on 1 of 3 rows" in tool("svm-predict -b 1 test model out").stderr
    assert list(np.loadtxt("out", skiprows=1)[:, 0]) == [1, -1, -1]


def test_a_constant_prediction_scores_without_nan(tool, two_classes):
    tool("svm-train -s 3 -p 5 train model")
    assert "coefficient = 0 (regression)" in tool("svm-predict train model out").stdout


@pytest.fixture
def terminal():
    """The two ends of a terminal 40 columns wide."""
    screen, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 40, 0, 0))
    yield screen, device
    os.close(screen)
    os.close(device)


def read_waiting(screen):
    shown = b""
    while select.select([screen], [], [], 0.1)[0]:
        shown += os.read(screen, 4096)
    return shown.decode()


def run_slowly(command, errors):
    """Lets the process run only in short bursts, so that it lasts seconds on any machine."""
    env = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=env) as process:
        for _ in range(6):
            time.sleep(0.02)
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.3)
            process.send_signal(signal.SIGCONT)
        shown = process.communicate(timeout=120)[1]
    assert process.returncode == 0
    return shown


@pytest.mark.long_fit
def test_a_long_run_shows_progress_only_on_a_terminal(binaries, write_rows, terminal):
    random = np.random.default_rng(0)
    write_rows("train", random.integers(2, size=4000), random.normal(size=(4000, 8)).round(2))
    command = [binaries / "svm-train", "-c", "30", "-v", "4", "train"]
    screen, device = terminal
    run_slowly(command, device)
    first, *lines, last = read_waiting(screen).split("\r")
    assert (first, last) == ("", "\x1b[K")
    assert lines
    for line in lines:
        assert line.startswith("training: ")
        assert len(line.removesuffix("\x1b[K")) < 40
    assert run_slowly(command, subprocess.PIPE) == b""


def test_a_missing_gpu_is_a_clear_error_and_leaves_no_file(tool, two_classes):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    tool("svm-train --device cpu train model")
    for command in (
        "svm-train --device cuda train out",
        "svm-predict --device cuda train model out",
    ):
        assert "cannot use the GPU: " in tool(command, status=1, env=hidden).stderr
        assert not Path("out").exists()
    assert "cpu or cuda" in tool("svm-train --device gpu train", status=1).stderr
