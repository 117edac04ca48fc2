"""gramian compress."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

GOLDEN = Path(__file__).parents[1] / "golden"


def write_csv(path, header, rows):
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def ring(rows, seed):
    points = np.random.default_rng(seed).normal(size=(rows, 2)).round(3)
    return points, (np.hypot(*points.T) > 1.2).astype(int)


@pytest.fixture
def table_model(gramian):
    points, outside = ring(300, 0)
    rows = [[*p, ["in", "out"][side]] for p, side in zip(points, outside, strict=True)]
    write_csv("my.csv", ["a", "b", "side"], rows)
    gramian("fit", "my.csv", "-t", "side", "-C", 1, "--gamma", 0.5, "-o", "big")


@pytest.mark.usefixtures("table_model")
def test_a_table_model_is_compressed_and_used_as_any_other(gramian):
    done = gramian("compress", "big", "my.csv", "--vectors", 6, "-o", "small", "--json")
    result, original = json.loads(done.stdout), json.loads(gramian("info", "big", "--json").stdout)
    figures = result["compression"]
    assert (figures["vectors_before"], figures["vectors_after"]) == (original["support_vectors"], 6)
    assert (result["output"], result["warnings"], done.stderr) == ("small", [], "")
    assert Path("small").stat().st_size < Path("big").stat().st_size
    info = json.loads(gramian("info", "small", "--json").stdout)
    assert (info["machine"], info["compression"]) == ("compressed", figures)
    assert info["facts"] == {"training_rows": "300", "compressed_from": "svm"}
    scored = json.loads(gramian("eval", "small", "my.csv", "--confidence", 0.9, "--json").stdout)
    assert scored["scores"]["accuracy"] > 0.94
    assert scored["confidence"]["coverage"] > 0.85
    assert "compressed model" in gramian("plot", "small", "my.csv", "-o", "-").stdout


@pytest.mark.usefixtures("table_model")
def test_nothing_is_written_unasked(gramian):
    before = Path("big").read_bytes()
    text = gramian("compress", "big", input=Path("my.csv").read_text()).stdout
    for words in "before", "vectors", "microseconds a row", "accuracy", "not saved":
        assert words in text
    gramian("compress", "big", "my.csv", "-o", "big", status=1)
    gramian("compress", "big", "my.csv", "-o", "-", status=2)
    for flags in ["--vectors", 0], ["--max-loss", 1], ["--target", "a"]:
        gramian("compress", "big", "my.csv", *flags, "-o", "small", status=2)
    for name in "small.onnx", "small.c", "small.h":
        assert "gramian export" in gramian("compress", "big", "my.csv", "-o", name, status=2).stderr
    assert Path("big").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["big", "my.csv"]


@pytest.mark.usefixtures("table_model")
def test_a_level_beyond_the_new_calibration_asks_for_more_rows_to_compress_on(gramian):
    gramian("compress", "big", "my.csv", "-t", "side", "--n-vectors", 6, "-o", "small")
    done = gramian("predict", "small", "my.csv", "--confidence", 0.995, status=1)
    assert "compress the original on more rows" in done.stderr


def test_a_libsvm_model_takes_libsvm_text_or_columns_of_numbers(gramian, tool, write_rows):
    points, outside = ring(200, 0)
    write_rows("train", outside, points)
    tool("svm-train -q train big")
    points, outside = ring(200, 1)
    write_rows("new", outside, points)
    write_csv("new.csv", ["y", "a", "b"], np.column_stack([outside, points]))
    for data in ["new"], ["new.csv", "--target", "y"]:
        done = gramian("compress", "big", *data, "--vectors", 6, "-o", "small", "--json")
        figures = json.loads(done.stdout)["compression"]
        assert figures["metric"] == "accuracy"
        assert min(figures["score_before"], figures["score_after"]) >= 0.9
    info = json.loads(gramian("info", "small", "--json").stdout)
    assert (info["machine"], info["centres"], info["classes"]) == ("compressed", 6, ["0", "1"])
    assert "--target names" in gramian("compress", "small", "new.csv", status=1).stderr
    write_csv("words.csv", ["a", "b"], [[1, 2], [3, "four"]])
    assert "line 3" in gramian("compress", "small", "words.csv", status=1).stderr


@pytest.mark.parametrize(("name", "machine"), [("pca-1", "pca"), ("linear-svc-1", "linear")])
def test_other_models_are_refused_by_name(gramian, two_classes, name, machine):
    done = gramian("compress", GOLDEN / f"{name}.gramian", two_classes, status=1)
    assert f"this model ({machine}) cannot be compressed" in done.stderr
