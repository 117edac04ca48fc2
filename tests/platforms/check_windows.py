"""What the programs must do differently on Windows. scripts/check-windows runs these under Wine."""

import bz2
import gzip
import json
import lzma
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

# No code page of Windows has all these letters.
FOREIGN = "Zoë 表 данные 🐧"
QUICK = "--target", "kind", "--kernel", "rbf(gamma=0.2)", "-C", "4"


@pytest.fixture
def expected(ours, table):
    """What Linux predicts for t.csv with the file t.model."""
    ours("gramian", "fit", "t.csv", *QUICK, "--output", "t.model")
    return ours("gramian", "predict", "t.model", "t.csv").stdout


def test_paths_and_arguments_may_hold_any_letter(other, table):
    folder = Path(FOREIGN)
    folder.mkdir()
    table.rename(columns={"kind": FOREIGN}).to_csv(folder / f"{FOREIGN}.csv", index=False)
    stem = f"{FOREIGN}\\{FOREIGN}"
    flags = "--target", FOREIGN, *QUICK[2:], "--report", f"{stem}.html"
    other("gramian", "fit", f"{stem}.csv", *flags, "--output", f"{stem}.model")
    answers = other("gramian", "predict", f"{stem}.model", f"{stem}.csv").stdout.decode()
    assert set(answers.splitlines()[1:]) == set(table["kind"])
    assert sorted(file.name for file in folder.iterdir()) == [
        f"{FOREIGN}.{ending}" for ending in ("csv", "html", "model")
    ]
    facts = json.loads(other("gramian", "info", f"{stem}.model", "--json").stdout)
    assert FOREIGN in json.dumps(facts, ensure_ascii=False)
    message = other("gramian", "info", f"{stem}.absent", status=1).stderr.decode()
    assert f"cannot open {stem}.absent: No such file" in message


@pytest.mark.usefixtures("libsvm_rows")
def test_libsvms_tools_take_such_paths_and_crlf(ours, other):
    ours("svm-train", "rows.txt", "expected")
    Path(FOREIGN).write_bytes(Path("rows.txt").read_bytes().replace(b"\n", b"\r\n"))
    other("svm-train", FOREIGN)
    model = Path(f"{FOREIGN}.model")
    assert model.read_bytes() == Path("expected").read_bytes()

    model.write_bytes(model.read_bytes().replace(b"\n", b"\r\n"))
    ours("svm-predict", "rows.txt", "expected", "answers")
    other("svm-predict", FOREIGN, model, f"{FOREIGN}.out")
    assert Path(f"{FOREIGN}.out").read_bytes() == Path("answers").read_bytes()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_crlf_and_compressed_bytes_are_read_from_a_file_or_a_pipe(other, expected, pack):
    packed = pack(Path("t.csv").read_bytes().replace(b"\n", b"\r\n"))
    Path("packed").write_bytes(packed)
    assert other("gramian", "predict", "t.model", "packed").stdout == expected
    assert other("gramian", "predict", "t.model", "-", input=packed).stdout == expected


@pytest.mark.parametrize(
    "encoding", ["UTF-8", "UTF-16", "UTF-16LE", "utf-16be", "windows-1252", "cp850", "ISO-8859-15"]
)
def test_encodings_are_read_across_blocks(other, expected, encoding):
    header, rows = Path("t.csv").read_text(encoding="utf-8").split("\n", 1)
    Path("coded").write_bytes(f"{header}\n{rows * 12}".encode(encoding))
    names, answers = expected.split(b"\n", 1)
    done = other("gramian", "predict", "t.model", "coded", "--encoding", encoding)
    assert done.stdout == names + b"\n" + answers * 12


@pytest.mark.parametrize("encoding", ["Shift_JIS", "GBK", "UTF-16LE", "UTF-8"])
def test_a_character_may_lie_across_two_blocks(ours, other, encoding):
    names = ["東京" * 40, "京都" * 41 + ("🐧" * 30 if "UTF" in encoding else "")]
    rows = "".join(f"{k % 2}.{k},{names[k % 2]}\n" for k in range(2500))
    Path("coded").write_bytes(f"x,town\n{rows}".encode(encoding))
    flags = "coded", "--encoding", encoding
    ours("gramian", "fit", *flags, "--target", "town", *QUICK[2:], "--output", "m")
    scores = [programs("gramian", "eval", "m", *flags).stdout for programs in (ours, other)]
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    ("encoding", "bad"),
    [
        ("UTF-8", b"\xe9,1\n"),
        ("UTF-8", b"\xe6\x9d"),
        ("ASCII", b"\xe9,1\n"),
        ("UTF-16LE", b"\x00\xdc,\x00"),
        ("UTF-16LE", b"x"),
    ],
)
def test_bytes_outside_the_encoding_are_refused_with_their_line(ours, other, encoding, bad):
    Path("coded").write_bytes("a,b\n1,2\n".encode(encoding) + bad)
    command = "gramian", "fit", "coded", "--encoding", encoding, "--target", "b"
    message = other(*command, status=1).stderr
    assert b"line 3" in message
    assert message == ours(*command, status=1).stderr


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize("name", ["klingon", "cp0", "cp99999", "iso-8859-x"])
def test_an_unknown_encoding_is_refused(other, name):
    done = other("gramian", "fit", "t.csv", "--encoding", name, status=1)
    assert b"is not a known encoding" in done.stderr


@pytest.mark.usefixtures("expected")
def test_an_input_is_never_overwritten(other):
    data = Path("t.csv").read_bytes()
    done = other("gramian", "fit", "t.csv", *QUICK, "--output", "T.CSV", status=1)
    assert b"it is also the data file" in done.stderr
    # Only a file that was opened within Wine can be recognised there.
    shutil.copy(other.folder / "gramian.exe", ".")
    command = "wine", "cmd", "/c", "gramian predict t.model t.csv >> t.csv"
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    assert b"it is also the data file" in done.stderr
    assert Path("t.csv").read_bytes() == data


@pytest.mark.usefixtures("libsvm_rows")
def test_an_output_is_replaced_and_devices_are_written_in_place(ours, other):
    ours("svm-train", "rows.txt", "model")
    command = "svm-predict", "-q", "rows.txt", "model"
    expected = ours(*command, "/dev/stdout").stdout
    Path("out").write_text("old")
    other(*command, "out")
    assert Path("out").read_bytes() == expected
    assert other(*command, "NUL").stdout == b""
    assert other(*command, "/dev/stdout").stdout == expected
    assert b"No such file" in other(*command, "absent\\out", status=1).stderr
    assert sorted(file.name for file in Path().iterdir()) == ["model", "out", "rows.txt"]


def press_ctrl_c(program):
    """Wine turns SIGINT into Ctrl-C. Unlike Windows, it then gives the exit status 0."""
    program.send_signal(signal.SIGINT)
    program.wait(timeout=60)


def test_ctrl_c_during_a_write_leaves_only_the_old_file(ours, other):
    # Twenty probabilities for each of these rows take long enough to write.
    rows = "".join(f"{k % 20} 1:{k % 20}\n" for k in range(200))
    Path("rows.txt").write_text(rows)
    ours("svm-train", "-b", "1", "rows.txt", "model")
    Path("rows.txt").write_text(rows * 2500)
    Path("out").write_text("old")
    command = other.command("svm-predict", "-b", "1", "rows.txt", "model", "out")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as program:
        while not list(Path().glob(".gramian-*")):
            assert program.poll() is None
            time.sleep(0.001)
        press_ctrl_c(program)
    assert Path("out").stat().st_size == len("old")
    assert sorted(file.name for file in Path().iterdir()) == ["model", "out", "rows.txt"]


def test_ctrl_c_stops_a_fit_that_waits_for_its_rows(other, table):
    Path("m").write_text("old")
    command = other.command("gramian", "fit", "-", *QUICK, "--output", "m")
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as program:
        # A pipe holds far less than this, so the program has started once it is written.
        program.stdin.write(Path("t.csv").read_bytes())
        program.stdin.write(table.to_csv(index=False, header=False).encode() * 40)
        press_ctrl_c(program)
    assert Path("m").read_text() == "old"
