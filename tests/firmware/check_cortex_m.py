"""Exported models pass their self-tests on emulated Cortex-M processors: `make check-firmware`."""

import re
import subprocess
from pathlib import Path

import pytest

import gramian
from export_cases import MODELS
from exported import STRICT_C

HERE = Path(__file__).parent
# From each of qemu's boards to the flags for its processor. Only the second has an FPU.
BOARDS = {
    "microbit": "-mcpu=cortex-m0",
    "mps2-an386": "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
}


def passes_self_test(source, board):
    program = source.with_suffix(".elf")
    flags = f"{BOARDS[board]} -mthumb -Os -DMODEL_SELF_TEST -nostartfiles --specs=nano.specs"
    files = ["-I", source.parent, "-T", HERE / "memory.ld", HERE / "start.c", source]
    compiler = ["arm-none-eabi-gcc", *STRICT_C, *flags.split(), "-Wl,--gc-sections"]
    subprocess.run([*compiler, *files, "-lm", "-o", program], check=True)
    emulator = ["qemu-system-arm", "-machine", board, "-nographic", "-semihosting", "-kernel"]
    done = subprocess.run([*emulator, program], stdin=subprocess.DEVNULL, timeout=60)
    return done.returncode == 0


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize(
    "name", ["six_classes", "large_c", "one_class", "svr", "sparse", "table", "compressed_six"]
)
def test_a_model_passes_its_self_test_in_32_kb(name, board, tmp_path):
    gramian.export(MODELS[name]()[0], tmp_path / "model.c")
    assert passes_self_test(tmp_path / "model.c", board)


@pytest.mark.parametrize("board", BOARDS)
def test_a_changed_model_fails(board, tmp_path):
    source = tmp_path / "model.c"
    gramian.export(MODELS["svr"]()[0], source)
    source.write_text(re.sub(r"(offsets\[1\] = \{\s*)", r"\g<1>0.01f + ", source.read_text()))
    assert not passes_self_test(source, board)
