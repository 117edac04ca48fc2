"""Models from `gramian fit`, opened in Python."""

import datetime
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import gramian
from built import PROGRAM

ROOT = Path(__file__).parents[2]
GOLDEN = ROOT / "tests" / "golden"
RECORDED = json.loads((GOLDEN / "table-1.json").read_text())

pytestmark = pytest.mark.filterwarnings("error")


def run(*arguments):
    return subprocess.run([PROGRAM, *arguments], check=True, capture_output=True, text=True).stdout


def fit(folder, table, *flags, target="y", header=True):
    table.to_csv(folder / "train.csv", index=False, header=header)
    run("fit", folder / "train.csv", "--target", target, "-o", folder / "model", *flags)
    return gramian.load(folder / "model")


def features():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "size": random.normal(50, 10, 60).round(2),
            "colour": random.choice(["red", "green", "blue"], 60),
            "rooms": random.integers(1, 6, 60),
            "garden": random.random(60) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, 60), "D"),
        }
    )
    table.loc[3, "size"] = np.nan
    table.loc[5, "colour"] = None
    return table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("table")


@pytest.fixture(scope="module")
def model(folder):
    X = features()
    return fit(folder, X.assign(y=np.where((X["size"] > 50) | (X.colour == "red"), "yes", "no")))


READERS = {
    "pandas": pd.read_csv,
    "nullable": lambda path: pd.read_csv(path, dtype_backend="numpy_nullable"),
    "categorical": lambda path: pd.read_csv(path).astype("category"),
    "objects": lambda path: features().astype(object).where(features().notna(), None),
    "strings": lambda path: pd.read_csv(path, dtype=str),
    "dates": lambda path: pd.read_csv(path, parse_dates=["day"]),
    "reordered": lambda path: pd.read_csv(path).iloc[:, ::-1].assign(other=[[1]] * 60),
    "renamed": lambda path: pd.read_csv(path).rename(columns=str.upper),
    "polars": lambda path: pl.read_csv(path, try_parse_dates=True),
    "polars categorical": lambda path: pl.read_csv(path).cast({"colour": pl.Categorical}),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_frame_is_predicted_as_the_program_predicts_its_file(model, folder, reader):
    printed = pd.read_csv(
        io.StringIO(run("predict", folder / "model", folder / "train.csv", "--proba"))
    )
    X = READERS[reader](folder / "train.csv")
    assert_array_equal(model.predict(X), printed["prediction"])
    assert_allclose(model.predict_proba(X), printed.iloc[:, 1:], atol=1e-4)
    assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], model.predict(X))


@pytest.mark.parametrize("labels", [(-1, 10), (0.5, 2.0), (False, True), ("1st", "é")])
def test_labels_are_of_the_columns_kind(tmp_path, labels):
    X = features().dropna()[["size"]]
    y = np.where(X["size"] > 50, labels[1], labels[0])
    model = fit(tmp_path, X.assign(y=y))
    assert [(type(c), c) for c in model.classes_.tolist()] == [(type(c), c) for c in labels]
    assert np.mean(model.predict(X) == y) > 0.9


@pytest.mark.parametrize("labels", [("01", "02"), ("-1", "+1"), ("1.10", "2.5")])
def test_labels_that_a_number_would_respell_stay_strings(tmp_path, labels):
    X = features().dropna()[["size"]]
    y = np.where(X["size"] > 50, labels[1], labels[0])
    model = fit(tmp_path, X.assign(y=y))
    assert model.classes_.tolist() == list(labels)
    assert np.mean(model.predict(X) == y) > 0.9


def test_no_column_stands_in_for_one_in_another_case(tmp_path):
    X = features().dropna().rename(columns={"size": "T", "rooms": "t"})[["T", "t"]]
    model = fit(tmp_path, X.assign(y=X["T"] > 50))
    with pytest.raises(ValueError, match="no column 'T'"):
        model.predict(X[["t"]])


def test_a_frame_is_read_by_the_rules_of_training(tmp_path):
    X = features().dropna()[["size", "garden"]]
    X["start"] = [datetime.time(int(size) % 24, 30) for size in X["size"]]
    X.loc[X.index[:4], "size"] = -9999
    model = fit(tmp_path, X.assign(y=X.garden), "--missing", "-9999")
    expected = model.predict_proba(X.astype(str))
    assert_array_equal(model.predict_proba(X), expected)
    assert_array_equal(model.predict_proba(X.replace(-9999, np.nan)), expected)
    assert_array_equal(model.predict_proba(X.astype({"garden": int})), expected)


def test_regression_is_in_the_targets_units(tmp_path):
    X = features().dropna()[["size"]]
    model = fit(tmp_path, X.assign(y=1e6 + 1000 * X["size"]))
    assert_allclose(model.predict(X), 1e6 + 1000 * X["size"], atol=2000)
    assert not hasattr(model, "predict_proba")
    assert not hasattr(model, "classes_")


def test_unnamed_columns_count_from_zero_in_pandas(tmp_path):
    X = features().dropna()[["rooms", "size"]]
    model = fit(tmp_path, X.assign(y=1 * (X["size"] > 50)), target="3", header=False)
    unnamed = pd.read_csv(tmp_path / "train.csv", header=None)
    assert np.mean(model.predict(unnamed) == unnamed[2]) > 0.9


@pytest.mark.parametrize("zero_based", [False, True])
def test_a_model_of_libsvm_text_takes_arrays(tmp_path, zero_based):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = np.where(X[:, 1] > 0, 1, -1)
    dump_svmlight_file(X, y, str(tmp_path / "train"), zero_based=zero_based)
    run("fit", tmp_path / "train", "-o", tmp_path / "model")
    model = gramian.load(tmp_path / "model")
    assert np.mean(model.predict(X) == y) > 0.9
    assert_array_equal(model.predict(load_svmlight_file(tmp_path / "train")[0]), model.predict(X))


def test_doubts_become_warnings_at_the_callers_line(model):
    with pytest.warns(UserWarning, match="purple") as raised:
        model.predict(features().assign(colour="purple"))
    assert raised[0].filename == __file__
    with pytest.warns(UserWarning, match="size"):
        model.predict(features().assign(size=5e4))


def test_bad_frames_are_refused(model):
    with pytest.raises(ValueError, match="no column 'size'"):
        model.predict(features().drop(columns="size"))
    with pytest.raises(ValueError, match="two columns"):
        model.predict(pd.concat([features(), features()[["size"]]], axis=1))
    with pytest.raises(ValueError, match="not a finite number"):
        model.predict(features().assign(size=np.inf))
    with pytest.raises(TypeError, match="data frame"):
        model.predict(features().to_numpy())


def test_an_empty_frame_has_no_predictions(model):
    assert model.predict(features()[:0]).shape == (0,)
    assert model.predict_proba(features()[:0]).shape == (0, 2)


def test_saving_and_pickling_keep_the_file(model, folder, tmp_path):
    gramian.save(pickle.loads(pickle.dumps(model)), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (folder / "model").read_bytes()


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_keeps_its_rules_for_cells_when_saved_again(tmp_path, version):
    path = GOLDEN / f"cell-rules-{version}.gramian"
    recorded = json.loads(path.with_suffix(".json").read_text())
    gramian.save(model := gramian.load(path), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()
    with pytest.warns(UserWarning, match="the column"):
        probabilities = model.predict_proba(pd.DataFrame(recorded["columns"]))
    assert_allclose(probabilities, recorded["probabilities"], atol=1e-3)


def test_pandas_is_not_needed():
    script = (
        "import sys; sys.modules['pandas'] = None; import gramian, polars;"
        "X = polars.DataFrame({'size': [50], 'colour': ['red']});"
        "print(gramian.load(sys.argv[1]).predict(X))"
    )
    command = [sys.executable, "-c", script, GOLDEN / "table-anomaly-1.gramian"]
    assert subprocess.check_output(command, text=True) == "['normal']\n"


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("table-*-1.*")), ids=lambda path: path.name)
def test_files_of_the_first_release_predict_as_they_did(path):
    model = pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else gramian.load(path)
    recorded, X = RECORDED["models"][path.name.split("-")[1]], pd.DataFrame(RECORDED["rows"])
    assert model.predict(X).tolist() == pytest.approx(recorded["predictions"])
    if model.task_ != "regression":
        assert_allclose(model.predict_proba(X), recorded["probabilities"], atol=1e-3)
