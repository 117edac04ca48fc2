"""The source folders are layers: each includes only itself and those before it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# The layers of each library, from the bottom up.
LIBRARIES = {
    "core": (
        "os base data kernel gram solver linalg model evaluate analysis learn tune compress cluster"
    ),
    "files": "io/stream io/libsvm store",
    "tables": "table/cells table/read table/encode table/fit table/explain report export",
}
LAYERS = " ".join(LIBRARIES.values()).split()
# A public header counts as a part of the lowest layer that may include it. The others are open to
# every layer.
PUBLIC_LAYERS = {
    "train.h": "learn",
    "incremental.h": "learn",
    "compress.h": "compress",
    "front/cluster.h": "cluster",
    "front/files.h": "io/stream",
    "front/text.h": "io/stream",
    "front/libsvm.h": "io/libsvm",
    "front/scaling.h": "io/libsvm",
    "libsvm_format.h": "io/libsvm",
    "front/sections.h": "store",
    "front/stream_sections.h": "store",
    "model_file.h": "store",
    "text_cells.h": "table/cells",
    "table_reader.h": "table/cells",
    "table.h": "table/cells",
    "front/fit_request.h": "table/fit",
    "front/pictures.h": "report",
    "front/report.h": "report",
    "export.h": "export",
    "front/export.h": "export",
    "gramian.h": "export",
}
# The first layer that may use each of the libraries that the core does without.
OUTSIDE_LIBRARIES = {
    "archive": "io/stream",
    "zlib": "io/stream",
    "utf8proc.h": "table/cells",
    "nlohmann/": "export",
    "protozero/": "export",
}


def includes(folder):
    """Pairs of a file under the folder, and a name that it includes."""
    pattern = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)
    files = [path for path in folder.rglob("*") if path.suffix in (".h", ".cpp", ".cu", ".cuh")]
    assert files
    return [
        (path.relative_to(ROOT), name)
        for path in files
        for name in pattern.findall(path.read_text())
    ]


def layer_of(name):
    if name.startswith("gramian/"):
        return PUBLIC_LAYERS.get(name.removeprefix("gramian/"))
    starts = OUTSIDE_LIBRARIES | {f"{layer}/": layer for layer in LAYERS}
    return next((layer for start, layer in starts.items() if name.startswith(start)), None)


def test_every_source_is_in_a_layer():
    sources = [path.relative_to(ROOT / "src") for path in ROOT.glob("src/*/**/*.*")]
    assert [path for path in sources if layer_of(path.as_posix()) is None] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_below_it(layer):
    above = LAYERS[LAYERS.index(layer) + 1 :]
    found = includes(ROOT / "src" / layer)
    assert [(path, name) for path, name in found if ".." in name or layer_of(name) in above] == []


@pytest.mark.parametrize("folder", ["include", "cli", "compat", "python/bindings", "examples"])
def test_public_headers_and_front_ends_include_nothing_private(folder):
    found = includes(ROOT / folder)
    assert [
        (path, name) for path, name in found if ".." in name or (ROOT / "src" / name).exists()
    ] == []


@pytest.mark.parametrize("folder", ["include", "src", "cli", "compat", "python/bindings"])
def test_only_one_folder_calls_the_operating_system(folder):
    of_system = re.compile(
        r"(sys|linux|mach)/|(unistd|fcntl|dlfcn|pthread|sched|poll|iconv|windows|io)\.h$|csignal$"
    )
    found = [(path, name) for path, name in includes(ROOT / folder) if of_system.match(name)]
    assert [(path, name) for path, name in found if not path.is_relative_to("src/os")] == []


def test_the_everyday_headers_do_not_include_those_for_front_ends():
    found = includes(ROOT / "include")
    assert [path for path, name in found if "front/" in name and "front" not in path.parts] == []


@pytest.mark.parametrize("layer", ["evaluate", "tune"])
def test_folds_and_searches_know_a_machine_only_as_a_learner(layer):
    found = includes(ROOT / "src" / layer)
    assert [(path, name) for path, name in found if re.match(r"learn/\w+/", name)] == []
