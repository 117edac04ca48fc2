"""The program's report, on small tables of every kind. tests/python checks its figures."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from drawings import Page, Picture

QUICK = ["-C", "10", "--gamma", "0.2"]


def mixed(rows=80):
    random = np.random.default_rng(0)
    size, noise = random.normal(size=(2, rows))
    return {
        "size": np.where(np.arange(rows) % 20 == 0, "", size.round(3).astype(str)),
        "noise": noise.round(3),
        "town": random.choice(["Ayr", "Ely"], rows),
        "day": np.datetime64("2024-01-01") + random.integers(0, 300, rows),
        "side": np.where(size > 0, "large", "small"),
        "price": (10 * size + noise).round(2),
    }


@pytest.mark.parametrize(
    ("flags", "present", "absent"),
    [
        (
            "-t side --ignore price -C 1,10 --gamma 0.1",
            ["Tuning", "Confusion matrix", "Calibration", "constant", "Choosing a threshold"],
            "Residuals",
        ),
        (
            "-t price --ignore side -C 1,10 -k rbf,linear --gamma 0.1 --epsilon 1",
            ["Residuals", "R²", "Kernels", "90% intervals", "held at typical values"],
            "Calibration",
        ),
        (
            "--task anomaly --ignore side,town,day,price --gamma 0.5",
            ["Anomalies by size and noise", "The most unusual row: line", "p-value"],
            "Tuning",
        ),
    ],
)
def test_the_report_is_one_page_that_loads_nothing(gramian, write_csv, flags, present, absent):
    write_csv("train.csv", mixed())
    done = gramian("fit", "train.csv", *flags.split(), "--report", "report.html", "--json")
    page = Page.of_file("report.html")
    for words in [*present, "What drives the model", "What was inferred", "support vector"]:
        assert words in page.text
    assert absent not in page.text
    assert not re.search(r"src=|href=|url\(|<script|\b(nan|inf)\b", Path("report.html").read_text())
    if held_out := json.loads(done.stdout)["held_out"]:
        assert f"{abs(next(iter(held_out['scores'].values()))):.3f}" in page.text


def test_eval_reports_on_its_rows_and_names_their_lines(gramian, write_csv):
    write_csv("train.csv", data := mixed())
    gramian("fit", "train.csv", "-t", "price", "--ignore", "side", "-o", "model", *QUICK)
    data["price"] = data["price"].astype(object)
    data["price"][[3, 41]] = "", 500
    write_csv("test.csv", data | {"weight": np.arange(80) % 7})
    gramian("eval", "model", "test.csv", "--weight", "weight", "--report", "report.html")
    page = Page.of_file("report.html")
    assert "67 scored rows" in page.text
    assert "It is 500," in page.figure("The worst mistake: line 43").text
    assert "flatter" in page.doubts
    assert "need" in gramian("eval", "model", "test.csv", "--report", "-", status=2).stderr


def test_eval_prints_its_scores_even_if_the_report_fails(gramian, write_csv):
    write_csv("train.csv", data := mixed())
    gramian("fit", "train.csv", "-t", "side", "--ignore", "price", "-o", "model", *QUICK)
    write_csv("test.csv", data | {"side": np.arange(80) % 2})
    done = gramian("eval", "model", "test.csv", "--report", "report.html", status=1)
    assert "accuracy" in done.stdout
    assert "is one of the model's classes" in done.stderr


def test_a_detector_has_a_report_with_and_without_a_target(gramian, write_csv):
    x, z = np.random.default_rng(0).normal(size=(2, 120))
    is_odd = np.arange(120) % 20 == 0
    rows = {"x": x + 9 * is_odd, "z": z}
    write_csv("rows.csv", rows)
    write_csv("train.csv", rows | {"odd": is_odd.astype(int)})
    gramian("fit", "train.csv", "--task", "anomaly", "-t", "odd", "--gamma", "0.5", "-o", "model")
    gramian("eval", "model", "train.csv", "--report", "report.html")
    page = Page.of_file("report.html")
    flagged = np.array(
        [
            "anomaly" in line
            for line in gramian("predict", "model", "rows.csv").stdout.splitlines()[1:]
        ]
    )
    assert page.table("classes")["anomaly"][:2] == ["6", str((flagged & is_odd).sum())]
    assert "6 scored rows that are “anomaly”" in page.headline
    assert "no scores" in gramian("eval", "model", "rows.csv", "--report", "report.html").stdout
    assert Page.of_file("report.html").headline.startswith(f"The model flags {flagged.sum()} of")


def test_the_command_that_applies_a_threshold_runs(gramian, write_csv):
    data = mixed()
    write_csv("DATA", {"x": data["price"], "y": np.where(data["price"] > 5, "it's $high", "low")})
    gramian("fit", "DATA", "-t", "y", "-o", "MODEL", "--report", "report.html", *QUICK)
    [command] = Page.of_file("report.html").texts("pre")
    assert "it's $high" in gramian(*shlex.split(command)[1:]).stdout


def test_many_classes_of_libsvm_text_have_a_report(gramian, write_rows):
    labels = np.arange(126) % 14
    rows = np.random.default_rng(0).normal(size=(126, 3)) + np.outer(labels, [2, 0, 0])
    write_rows("train", labels, rows.round(2))
    gramian("fit", "train", "--task", "classification", "--machine", "ridge", *QUICK, "-o", "model")
    gramian("eval", "model", "train", "--report", "report.html")
    page = Page.of_file("report.html")
    assert len(page.table("classes")) == 14
    assert next(iter(page.one("ranking").bars())) == "feature 1"


def test_a_model_that_is_too_large_to_explain_still_has_a_page(gramian):
    # 101 classes and 20,200 features would have too many effects to keep.
    entries = (" ".join(f"{200 * row + k + 1}:1" for k in range(200)) for row in range(101))
    Path("train").write_text("".join(f"{row} {text}\n" for row, text in enumerate(entries)))
    flags = ["--task", "classification", "--machine", "ridge", *QUICK]
    gramian("fit", "train", *flags, "--report", "report.html")
    page = Page.of_file("report.html")
    assert "not explained here: it is so large" in page.text


def test_users_text_stays_text(gramian, write_csv):
    data = mixed()
    labels = np.where(data["side"] == "large", "<script>a&b</script>", '"><img src=x>\x01\uffff')
    name = "<u>\udcff.csv"
    columns = {"<i>{}</i>": data["size"], "]]>&amp;": np.where(data["town"] == "Ayr", "<s>", "<q>")}
    columns["<a>"] = [f"<tt>{side}</tt> and {k % 5}" for k, side in enumerate(data["side"])]
    write_csv(name, columns | {"<em>": labels})
    gramian("fit", name, "-t", "<em>", "--text", "<a>", "--report", "report.html", "--json", *QUICK)
    gramian("fit", name, "-t", "<em>", "--ignore", "<a>", "-o", "model", "--json", *QUICK)
    gramian("plot", "model", name, "-o", "picture.svg")
    page = Page.of_file("report.html")
    tags = {node.tag for node in page.root.iter()}
    assert not tags & {"script", "img", "i", "em", "u", "s", "q", "a", "tt"}
    assert "<tt>" in page.text
    assert "<u>" in page.text
    for text in [page.text, Picture.of_file("picture.svg").text]:
        for words in ["<script>a&b</script>", "<i>{}</i>", "]]>&amp;", "<em>"]:
            assert words in text
