"""gramian.explain for table models, against every coalition of the original columns."""

import json
import pickle
import subprocess
import sys
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.datasets import dump_svmlight_file

import gramian
from built import PROGRAM
from coalitions import shapley_values
from gramian import TableAnomalyDetector, TableClassifier, TableRegressor, explain
from model_file import class_scores

GOLDEN = Path(__file__).parents[1] / "golden"
SVM = {"machine": "svm", "C": 1, "gamma": 0.2}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def houses(rows=90):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": random.normal(50, 10, rows).round(2),
            "colour": random.choice(["red", "green", "blue"], rows),
            "rooms": random.integers(1, 6, rows),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
        }
    )
    y = X["size"] + 3 * X["rooms"] * (X["colour"] == "red") + random.normal(0, 4, rows)
    X.loc[::7, "size"] = np.nan
    return X, y.to_numpy()


def by_coalitions(function, rows, background):
    def on_cells(cells):
        return function(pd.DataFrame(cells, columns=rows.columns).astype(rows.dtypes))

    return shapley_values(on_cells, rows.to_numpy(object), background.to_numpy(object))


def total(explanation):
    return explanation.base_values + explanation.values.sum(axis=1)


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (TableRegressor(machine="learned"), "predict"),
        (TableRegressor(epsilon=1, **SVM), "predict"),
        (TableRegressor(machine="ridge", kernel="matern", C=1), "predict"),
        (TableAnomalyDetector(gamma=0.2), "decision_function"),
        (TableClassifier(machine="learned"), "decision_function"),
        (TableClassifier(machine="learned", threshold=0.3, pos_label=10), "decision_function"),
    ],
)
def test_the_original_columns_match_all_coalitions(model, method):
    X, y = houses()
    model.fit(X, np.where(y > 55, 10, 9) if isinstance(model, TableClassifier) else y)
    function = getattr(model, method)
    found = explain(model, X[:3], X[2:8])
    assert found.exact
    assert found.feature_names == list(X)
    assert_allclose(found.values, by_coalitions(function, X[:3], X[2:8]), atol=1e-8)
    assert_allclose(found.base_values, function(X[2:8]).mean(), atol=1e-8)
    assert np.ptp(explain(model, X[:30]).base_values) == 0  # shap's force plot insists on it.


@pytest.mark.parametrize("machine", ["svm", "ridge", "perceptron", "logistic"])
@pytest.mark.parametrize("labels", [["b", "B"], ["9", "10"], ["9", "10", "100"], list("dcba")])
def test_classes_match_all_coalitions_of_their_mean_log_odds(machine, labels, tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(90, 3))
    y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(0, 0.5, 90)
    y = np.array(labels)[np.argsort(np.argsort(y)) * len(labels) // len(y)]
    model = TableClassifier(machine=machine, gamma=0.2, C=None if machine == "perceptron" else 1)
    gramian.save(model.fit(X, y), tmp_path / "model")
    in_file_order = class_scores(tmp_path / "model", 0.2)
    # The file sorts labels that spell numbers by their value.
    in_file = labels if labels[0] == "9" else sorted(labels)
    order = [in_file.index(label) for label in sorted(labels)]

    def scores(rows):
        own = in_file_order(rows)
        return own[:, order] if len(labels) > 2 else own if order == [0, 1] else -own

    rows, background = X[:20], X[20:26]
    found = explain(model, rows, background)
    assert found.output_names == (sorted(labels) if len(labels) > 2 else None)
    assert_allclose(found.values, shapley_values(scores, rows, background), atol=1e-8)
    # A base is the mean score of the background, plus what the step to probabilities adds.
    step = model.decision_function(rows) - scores(rows)
    assert_allclose(found.base_values, scores(background).mean(axis=0) + step, atol=1e-7)
    if machine == "logistic" or len(labels) == 2:
        assert np.median(abs(step)) < 1e-9
        assert len(np.unique(found.base_values[abs(step) < 1e-9])) <= len(labels)
    if len(labels) > 2:
        assert_allclose(softmax(total(found), axis=1), model.predict_proba(rows), atol=1e-7)


@pytest.mark.parametrize("width", [4, 9])
def test_a_model_of_the_square_root_is_explained_in_the_targets_units(width, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(300, width))).add_prefix("c")
    y = np.exp(X["c0"] + X.sum(axis=1) / 4 + random.normal(0, 0.1, 300))
    model = TableRegressor(machine="learned").fit(X, y)
    gramian.save(model, tmp_path / "model")
    assert b"table.target_squaring" in (tmp_path / "model").read_bytes()
    found = explain(model, X[:3], X[3:8])
    assert found.exact == (width == 4)
    assert_allclose(found.base_values, model.predict(X[3:8]).mean())
    gaps = abs(found.values - by_coalitions(model.predict, X[:3], X[3:8]))
    assert (gaps <= 4 * found.standard_errors + 1e-9).all()
    assert found.standard_errors.max() < 0.02 * abs(found.values).max()


def reviews():
    random = np.random.default_rng(0)
    filler = [first + second for first in "bcdfghklmnprst" for second in ("ane", "ise", "out")]
    good = random.random(120) < 0.5
    texts = [
        " ".join([*random.choice(filler, 5), "splendid" if is_good else "dreadful"])
        for is_good in good
    ]
    return pd.DataFrame({"length": random.normal(size=120), "review": texts}), good


@pytest.mark.parametrize("kernel", ["linear", "rbf", "cosine"])
def test_the_words_that_mattered_are_named(kernel):
    X, good = reviews()
    model = TableClassifier(kernel=kernel, C=1, column_types={"review": "text"}).fit(X, good)
    found, given = explain(model, X[:6]), explain(model, X[:6], X[6:12])
    assert found.exact == (kernel != "cosine") == (found.word_standard_errors is None)
    base = model.decision_function(X[6:12]).mean()
    assert_allclose(given.base_values, base, atol=1e-7)
    assert_allclose(given.values.sum(axis=1), model.decision_function(X[:6]) - base, atol=1e-7)
    for row, text, is_good in zip(found, X["review"], good, strict=False):
        words = row.words["review"]
        assert set(words) == {*text.split(), "(absent words)"}
        assert sum(words.values()) == pytest.approx(row.values[1])
        leader = next(iter(words))
        assert leader == ("splendid" if is_good else "dreadful")
        assert (words[leader] > 0) == is_good
        assert f"{leader} {words[leader]:+.3g}, " in str(row).partition("Top words of review:")[2]
        assert "log odds. A positive value speaks for 'True'" in str(row)


def test_the_kmers_of_a_sequence_are_its_words():
    random = np.random.default_rng(0)
    letters = random.choice(list("ACGT"), (120, 12))
    X = pd.DataFrame({"dna": ["".join(row) for row in letters]})
    y = letters[:, 4] == "G"
    model = TableClassifier(kernel="linear", C=10, column_types={"dna": "sequence"}).fit(X, y)
    assert next(iter(explain(model, X[y][:1]).words[0]["dna"])) == "5:G"


def test_the_stored_background_stands_for_the_weighted_rows_and_is_saved(tmp_path):
    X, y = houses(400)
    weights = np.where(y > 60, 10, 1)
    model = TableRegressor(epsilon=1, **SVM).fit(X, y, sample_weight=weights)
    found = explain(model, X[:2])
    weighted = np.average(model.predict(X), weights=weights)
    assert abs(found.base_values[0] - weighted) < 0.2 * abs(model.predict(X).mean() - weighted)
    gramian.save(model, tmp_path / "model")
    for copy in gramian.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(explain(copy, X[:2]).values, found.values)


def test_shap_gets_numbers_to_plot_and_cells_to_show(monkeypatch):
    X, y = houses()
    X["rooms"] = X["rooms"].astype("Int64")
    X.loc[:2, "colour"] = ["red", None, "blue"]
    X.loc[1, "rooms"] = pd.NA
    found = explain(TableRegressor(epsilon=1, **SVM).fit(X, y), X[:3])
    monkeypatch.setitem(sys.modules, "shap", SimpleNamespace(Explanation=lambda _, **rest: rest))
    data, shown = (found.to_shap()[name] for name in ("data", "display_data"))
    assert data.dtype == np.float64
    assert (data[:, 1].tolist(), shown[:, 1].tolist()) == ([2, 0, 1], ["red", "(missing)", "blue"])
    numbers = X[["size", "rooms"]][:3]
    assert_array_equal(data[:, [0, 2]], numbers.to_numpy(float, na_value=np.nan))
    assert found[2].to_shap()["display_data"].tolist() == shown[2].tolist()
    model = TableRegressor(epsilon=1, **SVM).fit(X[["size", "rooms"]], y)
    assert_array_equal(explain(model, numbers).data, data[:, [0, 2]])


def test_columns_match_by_name_and_an_ignored_one_gets_nothing():
    X, y = houses()
    model = TableRegressor(epsilon=1, column_types={"colour": "ignored"}, **SVM).fit(X, y)
    found = explain(model, X[1:4])
    assert found.values.shape == (3, 4)
    assert not found.values[:, 1].any()
    assert found.data[0].tolist() == X.iloc[1].tolist()
    shuffled = pl.DataFrame({name: X[name][1:4].tolist() for name in ("day", "rooms", "size")})
    assert_array_equal(explain(model, shuffled).values, found.values)
    with pytest.raises(ValueError, match="background has no column 'rooms'"):
        explain(model, X, X.drop(columns="rooms"))
    with pytest.raises(ValueError, match=r"^background, row 0: .*size"):
        explain(model, X, X.assign(size="large"))
    with pytest.raises(ValueError, match="background has no rows"):
        explain(model, X, X[:0])


@pytest.mark.parametrize("name", ["svm", "ridge", "perceptron", "anomaly"])
def test_a_model_of_the_first_release_compares_with_its_centres(name):
    model = gramian.load(GOLDEN / f"table-{name}-1.gramian")
    X = pd.DataFrame(json.loads((GOLDEN / "table-1.json").read_text())["rows"])[:3]
    found, estimator = explain(model, X), model.as_estimator()
    assert found.feature_names == model.feature_names_in_.tolist()
    assert found.values.any()
    function = getattr(estimator, "decision_function", estimator.predict)
    own = explain(estimator, X)
    assert_allclose(np.sort(abs(own.values).ravel())[-3:], np.sort(abs(found.values).ravel())[-3:])
    if own.output_names is None:
        # Differences between rows leave out the base, which could hide wrong values.
        assert_allclose(np.diff(own.values.sum(axis=1)), np.diff(function(X)), atol=1e-7)


def test_a_stored_background_keeps_loading_and_a_damaged_one_is_refused(tmp_path):
    path = GOLDEN / "table-background-2.gramian"
    # It was fitted on y = 3a - b, with a = 0 ... 19 and b = a modulo 4.
    found = explain(gramian.load(path), pd.DataFrame({"a": [10.5], "b": [3.5]}))
    assert_allclose([*found.base_values, *found.values[0]], [27, 3, -2], atol=1e-3)
    body = path.read_bytes()[:-4].replace(b"table.background.shape", b"table.background.shapf")
    (tmp_path / "model").write_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
    with pytest.raises(ValueError, match=r"table\.background\.shape"):
        gramian.load(tmp_path / "model")


def test_a_model_of_libsvm_text_takes_a_matrix(tmp_path):
    X = np.random.default_rng(0).normal(size=(30, 4)) * [1, 0, 1, 1]
    dump_svmlight_file(X, X[:, 0] * X[:, 2], str(tmp_path / "train"), zero_based=False)
    flags = ["--machine", "ridge", "-C", "1", "--gamma", "0.3", "-o", tmp_path / "model"]
    subprocess.run([PROGRAM, "fit", tmp_path / "train", *flags], check=True, capture_output=True)
    model = gramian.load(tmp_path / "model")
    found = explain(model, X[:2], X[2:6])
    used = [int(name.removeprefix("feature ")) - 1 for name in found.feature_names]
    assert_array_equal(found.data, X[:2, used])
    narrow = explain(model, sparse.csr_array(X[:2, :3])).data
    assert_array_equal(narrow.toarray(), (X[:2] * [1, 1, 1, 0])[:, used])
    assert_allclose(found.values, shapley_values(model.predict, X[:2], X[2:6])[:, used], atol=1e-9)
