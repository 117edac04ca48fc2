"""Exported models answer as the library does, under onnxruntime, gcc and clang."""

import json
import re
import subprocess
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import onnx
import pandas as pd
import pytest
from sklearn import svm
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import gramian
from export_cases import HOSTILE, MODELS, blobs, classifier, fitted, on_table, table
from exported import (
    CModel,
    assert_agree,
    compile_c,
    library_answers,
    onnx_answers,
    onnx_feed,
    onnx_session,
)
from gramian import kernels as k

# Each group is one test, so that its models are fitted once and compiled together.
GROUPS = {
    "kernels": [name for name in MODELS if name.startswith("kernel_")],
    "tables": [name for name in MODELS if name.startswith("table")],
    "machines": [name for name in MODELS if not name.startswith(("kernel_", "table"))],
}
# The code takes the form that suits the model. These patterns must occur in it.
FORMS = {
    "two_classes": "typedef float real",
    "large_c": "typedef double real",
    "small_c": "typedef double real",
    "far_from_zero": "typedef double real",
    "tied_offsets": "typedef double real",
    "zero_offsets": "typedef double real",
    "linear_pairs": r"centres\[140\]",  # 28 pairs of 5 weights.
    "sparse_and_wide": "entry_features",
    "cells": "cell_of",
    "table": r"(?s)cycles\[.*const float \*features",
    "table_times": r"(?s)cycles\[.*const double \*features",
    "table_squared": "(?s)warp.*square root of the target",
}
assert FORMS.keys() <= MODELS.keys()


def export_case(name, folder):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model, X = MODELS[name]()
        expected = library_answers(model, X)
    source, graph = folder / f"{name}.c", folder / f"{name}.onnx"
    gramian.export(model, source)
    gramian.export(model, graph)
    return SimpleNamespace(model=model, X=X, expected=expected, source=source, graph=graph)


@pytest.mark.parametrize("group", GROUPS)
def test_exports_agree_with_the_library(group, tmp_path, subtests):
    cases = {name: export_case(name, tmp_path) for name in GROUPS[group]}
    for name, case in cases.items():
        with subtests.test(name, run_by="onnxruntime"):
            assert_agree(onnx_answers(case.graph, case.X), case.expected)
        if name in FORMS:
            with subtests.test(name, form=FORMS[name]):
                assert re.search(FORMS[name], case.source.read_text())
    for compiler in "gcc", "clang":
        library = compile_c(compiler, [case.source for case in cases.values()], tmp_path)
        for name, case in cases.items():
            with subtests.test(name, run_by=compiler):
                compiled = CModel(library, case.source)
                classes = getattr(case.model, "classes_", None)
                assert_agree(compiled.answers(case.X, classes), case.expected)
                assert compiled.function("self_test")() == 0
                if classes is not None and classes.dtype.kind in "iUO":
                    assert compiled.texts("classes", len(classes)) == [str(c) for c in classes]


def test_each_support_vector_has_a_coefficient_only_for_its_own_pairs(tmp_path):
    case = export_case("twenty_classes", tmp_path)
    assert f"coefficients[{case.model.dual_coef_.size}]" in case.source.read_text()
    assert case.graph.stat().st_size < 190 * len(case.model.support_) * 8 / 3


@pytest.mark.parametrize("name", ["twenty_classes", "large_cells", "table_of_three"])
def test_onnx_takes_any_number_of_rows(name, tmp_path):
    case = export_case(name, tmp_path)
    session = onnx_session(case.graph)
    feed = onnx_feed(session, case.X)
    whole = session.run(None, feed)
    for count in 0, 1, 6001:
        rows = np.arange(count) % len(case.X)
        answers = session.run(None, {key: values[rows] for key, values in feed.items()})
        np.testing.assert_array_equal(answers[0], whole[0][rows])
        np.testing.assert_allclose(answers[-1], whole[-1][rows], atol=1e-6)


@pytest.mark.linux
def test_a_large_batch_takes_little_memory_in_onnx(tmp_path):
    X, y = blobs(rows=400, features=50)
    gramian.export(gramian.KernelRidge(kernel="laplacian").fit(X, y), tmp_path / "model.onnx")
    # All the differences at once would take 800 MB.
    script = """
import re, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession("model.onnx", options)
session.run(None, {"features": numpy.ones((5000, 50), "f4")})
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    kilobytes = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert int(kilobytes) < 300_000


def test_onnx_has_named_inputs_and_outputs_and_only_standard_operators(tmp_path):
    model = onnx.load(export_case("table", tmp_path).graph)
    assert [opset.domain for opset in model.opset_import] == [""]
    assert [value.name for value in model.graph.input] == ["size", "label", "colour", "day"]
    # A column has the usual name of the first output.
    assert [value.name for value in model.graph.output] == [
        "label_",
        "decision_values",
        "probabilities",
    ]


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (np.array([3, -2], dtype=np.int8), "i"),
        (np.array([2**62 + 1, 2**62], dtype=">i8"), "i"),
        (np.array([1, 2], dtype=np.float32), "f"),
        (np.array([2.0**40 + 1, 1]), "f"),
        (np.array(["é😀", ""]), "O"),
        (np.array(["b", "a"], dtype=object), "O"),
    ],
)
def test_onnx_gives_the_labels_themselves(labels, kind, tmp_path):
    model, X = fitted(gramian.SVC(), labels=labels)
    gramian.export(model, tmp_path / "model.onnx")
    found = onnx_answers(tmp_path / "model.onnx", X).predictions
    assert found.dtype.kind == kind
    assert found.tolist() == model.predict(X).tolist()


@pytest.mark.linux
def test_cpp_can_use_the_header_and_its_constants(tmp_path):
    case = export_case("table_hostile", tmp_path)
    assert list(case.X)[5:7] == ["a b", "a-b"]
    (tmp_path / "main.cpp").write_text("""
#include "table_hostile.h"
int main() {
  const int column = TABLE_HOSTILE_COLUMN_A_B_3;
  const bool right = TABLE_HOSTILE_COLUMN_A_B_2 == 5 && column == 6 &&
                     table_hostile_category_code(column, "int") == TABLE_HOSTILE_CODE_A_B_3_INT &&
                     table_hostile_category_code(column, "in") == -1 &&
                     table_hostile_category_code(column, " int\\r\\n") ==
                         TABLE_HOSTILE_CODE_A_B_3_INT &&
                     table_hostile_category_code(column, "int x") == -1 &&
                     table_hostile_category_code(99, "int") == -1;
  return right ? 0 : 1;
}""")
    command = "gcc -Wall -Wextra -Wpedantic -Werror main.cpp table_hostile.c -lm && ./a.out"
    subprocess.run(command, shell=True, cwd=tmp_path, check=True)
    assert case.source.read_bytes().isascii()
    assert set(case.model.classes_) == set(HOSTILE[:3])


def test_the_self_test_notices_a_changed_model(tmp_path):
    source = export_case("svr", tmp_path).source
    source.write_text(re.sub(r"(offsets\[1\] = \{\s*)", r"\g<1>0.01f + ", source.read_text()))
    assert CModel(compile_c("gcc", [source], tmp_path), source).function("self_test")() > 0


def test_any_stem_gives_names_that_c_takes(tmp_path):
    model, _ = on_table(classifier(approximate="cells:50"), rows=150)
    names = {"my-model.v2": "my_model_v2", "2nd try": "model_2nd_try", "é": "model", "int": "int"}
    names["normal"] = "normal"  # The arrays of the cells start with this word too.
    for stem in names:
        gramian.export(model, tmp_path / f"{stem}.h")
    library = compile_c("gcc", [tmp_path / f"{stem}.c" for stem in names], tmp_path)
    assert [getattr(library, f"{name}_self_test")() for name in names.values()] == [0] * 5


def test_a_table_of_unnamed_columns_has_inputs_by_position(tmp_path):
    X, y = blobs()
    model = classifier().fit(X, y)
    gramian.export(model, tmp_path / "model.onnx")
    named = pd.DataFrame(X).add_prefix("x")
    assert_agree(onnx_answers(tmp_path / "model.onnx", named), library_answers(model, X))


def my_kernel(X, Z):
    return X @ Z.T


def with_notes():
    X, score = table(60, 0)
    X["notes"] = [f"the {a} one of number {n}" for n, a in enumerate(X["colour"])]
    return classifier(column_types={"notes": "text"}).fit(X, score > 1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["model.c", "model.onnx"])
@pytest.mark.parametrize(
    ("fit", "cause"),
    [
        (lambda: gramian.SVC(kernel=k.spectrum(2)).fit(["abc", "cde"], [0, 1]), "spectrum"),
        (lambda: gramian.SVC(kernel="precomputed").fit(np.eye(2), [0, 1]), "precomputed"),
        (lambda: gramian.SVC(kernel=my_kernel).fit(*blobs()), "callable kernel my_kernel"),
        (lambda: gramian.SVC(kernel=k.rbf(1) + my_kernel).fit(*blobs()), "my_kernel"),
        (with_notes, "text column .notes."),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(fit, cause, name, tmp_path):
    with pytest.raises(ValueError, match=f"{cause}.* cannot be exported"):
        gramian.export(fit(), tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.filterwarnings("ignore")
def test_wrong_arguments_are_refused(tmp_path):
    model, _ = fitted(gramian.SVC())
    with pytest.raises(ValueError, match=r"\.c for C99 or with \.onnx"):
        gramian.export(model, tmp_path / "model.json")
    with pytest.raises(ValueError, match="C cannot include"):
        gramian.export(model, tmp_path / 'a"b.c')
    with pytest.raises(NotFittedError):
        gramian.export(gramian.SVC(), tmp_path / "model.c")
    with pytest.raises(TypeError, match=r"skl2onnx\.to_onnx"):
        gramian.export(make_pipeline(model), tmp_path / "model.c")
    with pytest.raises(TypeError, match=r"sklearn's SVC\. Fit one"):
        gramian.export(svm.SVC(), tmp_path / "model.c")
    for second in model, tmp_path / "model.c":
        with pytest.raises(TypeError, match=r"model first.*gramian\.load"):
            gramian.export("svc.model", second)
    with pytest.raises(ValueError, match=r"again with column_types=\{'notes': 'ignored'\}"):
        gramian.export(with_notes(), tmp_path / "model.c")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("kept", "blocked"), [("model.c", "model.h"), ("model.h", "model.c")])
def test_neither_file_is_replaced_if_one_cannot_be(kept, blocked, tmp_path):
    (tmp_path / kept).write_text(old := "/* A model exported by gramian, long ago. */")
    (tmp_path / blocked).mkdir()
    with pytest.raises(OSError, match=blocked):
        gramian.export(fitted(gramian.SVC())[0], tmp_path / "model.c")
    assert (tmp_path / kept).read_text() == old
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.c", "model.h"]


@pytest.mark.parametrize(("named", "other"), [("keep.c", "keep.h"), ("keep.h", "keep.c")])
def test_the_file_that_was_not_named_is_replaced_only_if_gramian_wrote_it(named, other, tmp_path):
    model, _ = fitted(gramian.SVC())
    for _ in range(2):
        gramian.export(model, tmp_path / named)
    (tmp_path / other).write_text("int mine;")
    with pytest.raises(OSError, match=f"{other}., which gramian did not write"):
        gramian.export(model, tmp_path / named)
    assert (tmp_path / other).read_text() == "int mine;"


@pytest.mark.linux
def test_flags_that_would_change_the_answers_stop_the_compiler(tmp_path):
    def errors(name, flag):
        command = ["gcc", "-E", flag, name]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr

    gramian.export(fitted(gramian.SVC())[0], tmp_path / "plain.c")
    gramian.export(classifier().fit(*blobs()), tmp_path / "table.c")
    assert "-fno-fast-math" in errors("plain.c", "-Ofast")
    assert "-fno-finite-math-only" in errors("table.c", "-ffinite-math-only")
    assert errors("plain.c", "-ffinite-math-only") == ""


@pytest.mark.filterwarnings("ignore")
def test_onnx_metadata_has_the_classes_and_the_categories(tmp_path):
    X = pd.DataFrame({"grade": [" B ", 'A"', "é"] * 20, "size": np.arange(60.0) % 7})
    model = classifier().fit(X, ["yes", "no"] * 30)
    gramian.export(model, tmp_path / "model.onnx")
    metadata = onnx_session(tmp_path / "model.onnx").get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == ["no", "yes"]
    categories = json.loads(metadata["categories"])
    assert {name: set(texts) for name, texts in categories.items()} == {"grade": {"B", 'A"', "é"}}
