"""The Python package is made of layers: each imports only from itself and those before it."""

import ast
import graphlib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "python" / "gramian"
# "gramian" stands for the package's own __init__.py, which gathers the public names.
LAYERS = (
    "_core _engine kernels _base _estimators _tuning _tables _plotting _mercer _learning "
    "_compressing _files _old_modules _explaining _exporting gramian dask onnx"
).split()


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


TREES = {module_name(path): ast.parse(path.read_text()) for path in sorted(PACKAGE.rglob("*.py"))}
MODULES = {*TREES, "gramian._core"}


def layer(module):
    return LAYERS.index(module.removeprefix("gramian.").partition(".")[0])


def own_imports(tree):
    """Each module of gramian that is imported under this node, with the name taken from it."""
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [(alias.name, "") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "A relative import would escape these tests."
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                found.append((whole, "") if whole in MODULES else (node.module, alias.name))
    return [(module, name) for module, name in found if module.partition(".")[0] == "gramian"]


@pytest.mark.parametrize("module", TREES)
def test_a_module_imports_only_from_its_own_layer_and_earlier_ones(module):
    assert [other for other, _ in own_imports(TREES[module]) if layer(other) > layer(module)] == []


def test_the_imports_form_no_circle():
    graph = {module: {other for other, _ in own_imports(tree)} for module, tree in TREES.items()}
    assert "gramian._engine.inputs" in graph["gramian.kernels"]
    graphlib.TopologicalSorter(graph).prepare()  # Raises CycleError, which lists the circle.


def test_no_function_imports_a_module_of_gramian():
    assert [
        f"{module}.{node.name}"
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and own_imports(node)
    ] == []


def test_no_module_imports_a_private_name_of_another():
    assert [
        f"{module} imports {other}.{name}"
        for module, tree in TREES.items()
        for other, name in own_imports(tree)
        if name.startswith("_")
    ] == []
