"""The source folders are layers: each includes only itself and those before it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = "base data kernel gram solver model learn tune table io plot".split()
FOLDERS = sorted({path.relative_to(ROOT).parts[1] for path in ROOT.glob("src/*/**/*.*")})


def includes_outside(folder, allowed):
    """The includes under a folder that climb out of it or name a layer that is not allowed."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    return [
        f"{path.relative_to(ROOT)} includes {name}"
        for path in files
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE)
        if ".." in name or name.split("/")[0] in set(LAYERS) - set(allowed)
    ]


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_includes_only_earlier_layers(name):
    assert name in LAYERS
    assert includes_outside(ROOT / "src" / name, LAYERS[: LAYERS.index(name) + 1]) == []


def test_public_headers_include_no_private_ones():
    assert includes_outside(ROOT / "include" / "gramian", []) == []
