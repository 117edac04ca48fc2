"""`gramian fit --approximate`, and the other commands on its models."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

SVM = ["-C", "3", "--gamma", "0.5"]
METHODS = ["cells:150", "low_rank:48"]


def wave(rows, seed=0):
    """Columns, with the height of each row above a wave."""
    a, b = np.random.default_rng(seed).uniform(-2, 2, (2, rows)).round(5)
    return {"a": a, "b": b}, b - np.sin(2 * a)


def sides(rows, seed=0):
    columns, height = wave(rows, seed)
    return columns | {"y": np.where(height > 0, "above", "below")}


@pytest.fixture
def fit(gramian, write_csv):
    """Fits `model`, with the flags before the file's name, and gives the JSON."""

    def run(columns, *flags):
        write_csv("train.csv", columns)
        return json.loads(gramian("fit", "-o", "model", "--json", *flags, "train.csv").stdout)

    return run


@pytest.fixture
def answers(gramian, write_csv):
    """Gives the columns that a command writes for these ones."""

    def run(command, columns, *flags):
        write_csv("new.csv", columns)
        header, *rows = csv.reader(io.StringIO(gramian(command, "model", "new.csv", *flags).stdout))
        return dict(zip(header, np.array(rows).T, strict=True))

    return run


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("machine", ["svm", "ridge", "logistic"])
def test_each_machine_is_trained_by_the_named_method(fit, answers, machine, method):
    result = fit(sides(700), "-t", "y", "--machine", machine, *SVM, f"--approximate={method}")
    assert result["approximate"] == method.split(":")[0]
    assert result["facts"]["training_rows"] == "700"
    assert "approximate_because" not in result["facts"]
    new = sides(400, seed=1)
    predicted = answers("predict", new, "--proba")
    accuracy = np.mean(predicted["prediction"] == new["y"])
    assert accuracy > 0.9
    assert result["held_out"]["scores"]["accuracy"] == pytest.approx(accuracy, abs=0.07)
    assert (
        np.mean((predicted["probability_above"].astype(float) - (new["y"] == "above")) ** 2) < 0.08
    )


@pytest.mark.parametrize("method", METHODS)
def test_every_command_takes_the_model(fit, answers, gramian, method):
    columns, height = wave(600)
    table = columns | {"y": height}
    name = method.split(":")[0]
    fit(table, "-t", "y", *SVM, "--epsilon", "0.1", f"--approximate={method}", "--report", "r.html")
    assert f"(approximate, {name})" in Path("r.html").read_text()
    for command in ["info", "model"], ["eval", "model", "train.csv"]:
        assert ["approximate", name] in map(str.split, gramian(*command).stdout.splitlines())
        assert json.loads(gramian(*command, "--json").stdout)["approximate"] == name
    assert f"(approximate, {name})" in gramian("plot", "model", "train.csv", "-o", "-").stdout
    few = {key: values[:5] for key, values in table.items()}
    explained = answers("explain", few)
    parts = sum(explained[key].astype(float) for key in ("base", "a", "b"))
    assert parts == pytest.approx(answers("predict", few)["prediction"].astype(float), abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_a_detector_keeps_its_false_alarm_rate(fit, answers, method):
    def normal(rows, seed):
        return dict(zip("ab", np.random.default_rng(seed).normal(size=(2, rows)), strict=True))

    flags = ["--task", "anomaly", "--nu", "0.1", "--gamma", "0.3", f"--approximate={method}"]
    assert fit(normal(800, 0), *flags)["approximate"] == method.split(":")[0]
    assert 0.04 < np.mean(answers("predict", normal(2000, 1))["prediction"] == "anomaly") < 0.14
    assert answers("predict", {"a": [6], "b": [-6]})["prediction"] == ["anomaly"]


def test_the_learned_kernel_is_trained_approximately(fit):
    result = fit(sides(200), "-t", "y", "--machine", "learned", "--approximate=low_rank:48")
    assert (result["choice"]["winner"], result["approximate"]) == ("learned kernel", "low_rank")
    assert result["centres"] <= 48
    assert result["held_out"]["scores"]["accuracy"] > 0.85


def test_the_bare_flag_leaves_the_name_of_the_file_alone(fit):
    assert fit(sides(100), "-t", "y", *SVM, "--approximate")["approximate"] == "cells"


def test_the_final_model_is_left_whole_as_the_scored_one_is(fit, answers):
    def probabilities(flag):
        fit(sides(4500), "-t", "y", *SVM, flag)
        return answers("predict", sides(200, seed=1), "--proba")["probability_above"].astype(float)

    one_cell = probabilities("--approximate=cells:9000")
    assert probabilities("--approximate") == pytest.approx(one_cell)


def test_a_small_table_is_exact_whatever_the_time(fit):
    flags = ["-t", "y", *SVM]
    exact = fit(sides(600), *flags, "--approximate=no")
    assert "approximate" not in exact
    assert fit(sides(600), *flags) == exact
    assert "approximate" not in fit(sides(600), *flags, "--time-limit", "1e-9")


def test_a_large_table_with_no_time_turns_to_it_and_says_so(fit):
    table, flags = sides(20001), ["-t", "y", *SVM, "--time-limit", "1e-9"]
    result = fit(table, *flags)
    assert result["facts"]["approximate_because"] == "the exact fit would miss the time limit"
    assert any("trained approximately, by the method cells" in text for text in result["warnings"])
    assert "approximate" not in fit(table, *flags, "--approximate=no")


@pytest.mark.long_fit
def test_a_larger_gamma_is_tried_on_more_rows_than_the_search_takes(fit, answers):
    def table(rows, seed):
        x = np.random.default_rng(seed).uniform(0, 1, rows)
        return {"x": x, "y": np.where(x > 0.4, "high", "low")}

    flags = ["-t", "y", "-C", "10", "--folds", "2", "--approximate=low_rank:16"]
    result = fit(table(26000, 0), *flags)
    assert result["facts"]["training_rows"] == "26000"
    trials = result["tuning"]["trials"]
    best = trials[result["tuning"]["best"]]
    assert (best["rows"], best["gamma"]) == (20800, result["parameters"]["gamma"])
    assert [trial["rows"] for trial in trials if trial["gamma"] == 2 * best["gamma"]] == [20800]
    new = table(500, 1)
    assert np.mean(answers("predict", new)["prediction"] == new["y"]) > 0.98


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--approximate=fast"], 2, "'fast' is not an approximation"),
        (["--approximate=cells:3"], 2, "a cell needs at least 50 rows"),
        (["--approximate", "--machine", "perceptron"], 2, "does not apply to the perceptron"),
        (["--approximate", "low_rank"], 2, "an equals sign: --approximate=low_rank"),
        (["--approximate", "cells:200"], 2, "an equals sign: --approximate=cells:200"),
    ],
)
def test_a_wrong_request_is_refused(gramian, write_csv, flags, status, message):
    write_csv("train.csv", sides(50))
    assert message in gramian("fit", "train.csv", "-t", "y", *flags, status=status).stderr


def test_a_value_after_a_space_is_taken_for_data_only_if_there_is_such_a_file(gramian, write_csv):
    flags = ["-t", "y", *SVM, "--approximate", "cells"]
    assert "--approximate=cells" in gramian("fit", *flags, status=2).stderr
    write_csv("cells", sides(50))
    assert json.loads(gramian("fit", "--json", *flags).stdout)["facts"]["training_rows"] == "50"


def test_a_linear_kernel_stays_linear_under_a_time_limit(fit, answers):
    columns, height = wave(6000)
    flags = ["--kernel", "linear", "-C", "0.1", "--epsilon", "0.5", "--time-limit", "1e6"]
    fit(columns | {"y": height}, "-t", "y", *flags, "--approximate")
    new, _ = wave(50, seed=1)
    predicted = answers("predict", new)["prediction"].astype(float)
    rows = np.c_[new["a"], new["b"], np.ones(50)]
    plane = rows @ np.linalg.lstsq(rows, predicted, rcond=None)[0]
    assert predicted == pytest.approx(plane, abs=0.01)


def test_too_many_classes_are_refused_before_the_search(gramian, write_csv):
    write_csv("train.csv", {"x": np.arange(514) / 7, "y": np.arange(514) // 2})
    flags = ["-t", "y", "--task", "classification", "--approximate"]
    error = gramian("fit", "train.csv", *flags, status=1).stderr
    assert "257 classes, and --approximate takes at most 256" in error
