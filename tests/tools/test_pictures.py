"""What the gramian program draws, read back from the SVG in the axes' own units."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from drawings import Picture, numbers_in

QUICK = ["-C", "10", "--gamma", "0.5"]


def disc(rows=200, seed=0):
    """The class is whether a row lies within an ellipse around (1000, 5)."""
    u, v = np.random.default_rng(seed).uniform(-2, 2, (2, rows))
    side = np.where(np.hypot(u, v) < 1.2, "in", "out")
    return {"mass": 1000 + 100 * u, "width": 5 + v / 10, "side": side}


def radius_of(points):
    return np.hypot((points[:, 0] - 1000) / 100, (points[:, 1] - 5) * 10)


@pytest.fixture
def plot(gramian, write_csv):
    def run(columns, *flags, shown=None):
        write_csv("train.csv", columns)
        gramian("fit", "train.csv", "-o", "model", *flags)
        write_csv("shown.csv", shown or columns)
        gramian("plot", "model", "shown.csv", "-o", "picture.svg")
        return Picture.of_file("picture.svg")

    return run


def test_two_features_are_drawn_in_their_own_units(gramian, write_csv, plot):
    picture = plot(data := disc(), "-t", "side", *QUICK)
    rows = picture.units(picture.circles("rows"))
    np.testing.assert_allclose(np.sort(rows[:, 0]), np.sort(data["mass"]), atol=0.2)
    np.testing.assert_allclose(np.sort(rows[:, 1]), np.sort(data["width"]), atol=2e-4)
    summary = json.loads(gramian("info", "model", "--json").stdout)
    assert len(picture.circles("support-vectors")) == summary["support_vectors"]
    assert len(picture.all("region")) == len(picture.all("margin")) == 2

    boundary = picture.units(picture.vertices("boundary"))
    boundary = boundary[radius_of(boundary) < 1.9]
    assert len(boundary) > 20
    for stretch, side in [(0.99, "in"), (1.01, "out")]:
        moved = [1000, 5] + stretch * (boundary - [1000, 5])
        write_csv("moved.csv", {"mass": moved[:, 0], "width": moved[:, 1]})
        assert set(gramian("predict", "model", "moved.csv").stdout.split()[1:]) == {side}


def test_the_margins_of_a_hard_linear_machine_touch_the_nearest_rows(plot):
    x = np.r_[np.linspace(10, 30, 10), np.linspace(50, 70, 10)]
    data = {"x": x + 0.5, "y": np.tile([0.5, 9.5], 10), "side": ["a"] * 10 + ["b"] * 10}
    mirrored = {name: [*values, *values] for name, values in data.items()}
    mirrored["y"][20:] = 10 - data["y"]
    picture = plot(mirrored, "-t", "side", "-k", "linear", "-C", "1000", "--number", "y")
    for name, expected in [("boundary", {40.5}), ("margin", {30.5, 50.5})]:
        x = picture.units(picture.vertices(name))[:, 0]
        x = x[(x > 12) & (x < 68)]
        assert set(x.round(1)) >= expected
        assert set((x - 0.5).round(-1) + 0.5) == expected


def test_new_rows_without_a_target_show_predictions_and_the_support_vectors(gramian, plot):
    new = disc(50, seed=1)
    del new["side"]
    picture = plot(disc(), "-t", "side", *QUICK, shown=new)
    assert "predicted side" in picture.text
    assert len(picture.circles("rows")) == 50
    support = picture.units(picture.circles("support-vectors"))
    assert len(support) == json.loads(gramian("info", "model", "--json").stdout)["support_vectors"]
    assert np.median(radius_of(support)) == pytest.approx(1.2, abs=0.15)


def test_a_large_table_is_sampled_and_says_so(plot):
    picture = plot(disc(), "-t", "side", *QUICK, shown=disc(4000))
    assert "sample of 1,500 of 4,000 rows" in picture.text
    assert len(picture.circles("rows")) == 1500


def test_more_features_are_drawn_by_kernel_pca(plot):
    side = np.arange(80) % 2
    points = np.random.default_rng(0).normal(size=(80, 4)) + np.outer(side, [4, 4, 3, 0])
    picture = plot(
        dict(zip("abcd", points.T, strict=True)) | {"side": side},
        "-t",
        "side",
        "-C",
        1,
        "--gamma",
        0.2,
    )
    scaled = (points - points.mean(axis=0)) / points.std(axis=0)
    gram = np.exp(-0.2 * ((scaled[:, None] - scaled) ** 2).sum(axis=2))
    centring = np.eye(80) - 1 / 80
    values, vectors = np.linalg.eigh(centring @ gram @ centring)
    expected = vectors[:, [-1, -2]] * np.sqrt(values[[-1, -2]])
    drawn = picture.units(picture.circles("rows"))
    np.testing.assert_allclose(
        np.sort(abs(drawn), axis=0), np.sort(abs(expected), axis=0), atol=2e-3
    )
    assert "principal component 1" in picture.text
    assert len(picture.all("region")) == 2


def test_a_projection_that_hides_the_decision_has_no_regions(plot):
    random = np.random.default_rng(0)
    u, v, deciding = random.normal(size=(3, 120))
    data = {
        f"{name}{i}": shared + random.normal(0, 0.1, 120)
        for name, shared in [("u", u), ("v", v)]
        for i in range(3)
    }
    picture = plot(
        data | {"w": deciding, "side": deciding > 0}, "-t", "side", "-k", "linear", "-C", 1
    )
    assert picture.all("region") == []
    assert "No regions" in picture.text


def test_one_feature_regression_has_a_curve_in_a_tube(plot):
    x = np.linspace(0.05, 6, 80)
    picture = plot(
        {"x": x, "y": 50 + 10 * np.sin(x)}, "-t", "y", "-C", 100, "--gamma", 1, "--epsilon", 0.5
    )
    curve, tube = (picture.units(picture.vertices(name)) for name in ["curve", "tube"])
    seen = curve[(curve[:, 0] > 0) & (curve[:, 0] < 6)]
    np.testing.assert_allclose(seen[:, 1], 50 + 10 * np.sin(seen[:, 0]), atol=0.6)
    np.testing.assert_allclose(abs(tube[:, 1] - np.interp(tube[:, 0], *curve.T)), 0.5, atol=0.03)


def test_of_rows_with_equal_features_only_the_support_vectors_are_circled(gramian, plot):
    x = np.arange(120) % 15 + 0.5
    y = x + np.random.default_rng(0).normal(0, 2, 120)
    picture = plot({"x": x, "y": y}, "-t", "y", "--epsilon", 2, *QUICK)
    residuals = y - np.array(gramian("predict", "model", "train.csv").stdout.split()[1:], float)
    circled = picture.units(picture.circles("support-vectors"))
    rows = np.abs(circled[:, None] - np.c_[x, y]).sum(axis=2).argmin(axis=1)
    assert set(np.flatnonzero(abs(residuals) > 2.05)) <= set(rows)
    assert abs(residuals[rows]).min() > 1.95


def test_two_feature_regression_has_bands_along_its_levels(plot):
    data = disc()
    data["side"] = (data["mass"] - 1000) / 100 + (data["width"] - 5) * 10
    picture = plot(data, "-t", "side", "--machine", "ridge", "-k", "linear", "-C", 1000)
    middle = picture.all("field")[8]
    points = picture.units(numbers_in(middle.get("d")).reshape(-1, 2))
    lowest = ((points[:, 0] - 1000) / 100 + (points[:, 1] - 5) * 10).min()
    assert lowest == pytest.approx((data["side"].min() + data["side"].max()) / 2, abs=0.06)


DAYS = np.datetime64("2023-11-01") + np.arange(120) * 5
SIGNS = np.arange(120) // 60
SHAPES = {
    "one number": ({"x": np.arange(120) / 7, "y": SIGNS}, "-t y", "region"),
    "a category": ({"x": np.arange(120) / 7, "k": list("abc") * 40, "y": SIGNS}, "-t y", "region"),
    "a date": ({"day": DAYS, "y": np.arange(120) / 7}, "-t y -C 1 --gamma 1", "curve"),
    "huge": (
        {"x": np.arange(120) * 1.1e300, "z": np.sin(range(120)) * 1e-300, "y": SIGNS},
        "-t y --number x",
        "region",
    ),
    "indefinite": (disc(), "-t mass -k sigmoid -C 1 --gamma 1", "rows"),
    "no support": (disc(), "-t mass --epsilon 1000 -C 1 --gamma 1", "rows"),
    "perceptron": (disc(), "-t side --machine perceptron --gamma 1", "region"),
    "ridge": (disc(), "-t side --machine ridge --gamma 1 -C 1", "region"),
    "anomalies": (disc(), "--task anomaly --ignore side", "region"),
    "projected regression": (disc(), "-t mass -C 1 --gamma 1", "support-vectors"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_kind_of_model_has_a_picture(plot, shape):
    columns, flags, part = SHAPES[shape]
    picture = plot(columns, *flags.split())
    assert picture.all(part)
    assert len(picture.circles("rows")) == len(next(iter(columns.values())))
    assert not re.search(r"\b(nan|inf)\b", Path("picture.svg").read_text())


def test_libsvm_text_and_single_rows_have_pictures(gramian, write_rows, two_classes):
    data = disc()
    write_rows("flat", data["side"] == "in", np.c_[data["mass"], data["width"]])
    for name, label in [("flat", "feature 2"), ("train", "component 2")]:
        gramian("fit", name, "-o", "model", *QUICK)
        for text in [Path(name).read_text(), Path(name).read_text().splitlines()[0]]:
            gramian("plot", "model", "-", "-o", "picture.svg", input=text)
            assert label in Picture.of_file("picture.svg").text
