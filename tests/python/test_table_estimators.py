"""TableClassifier, TableRegressor and TableAnomalyDetector, set against the program."""

import io
import json
import pickle
import subprocess
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.metrics import fbeta_score, make_scorer, recall_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    TunedThresholdClassifierCV,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import OneClassSVM

import gramian
from built import PROGRAM
from gramian import TableAnomalyDetector, TableClassifier, TableRegressor
from interrupts import stopped_by_ctrl_c

ROWS = 80
# With these there is nothing to search, so a fit is quick.
QUICK = {"C": 10, "gamma": 0.1, "folds": 2}
QUICK_FLAGS = ["-C", "10", "--gamma", "0.1", "--folds", "2"]

pytestmark = pytest.mark.filterwarnings("error")


def run(*arguments):
    return subprocess.run([PROGRAM, *arguments], check=True, capture_output=True, text=True).stdout


def printed_predictions(model, data, *flags):
    """Python reads the numbers, since some versions of pandas round their last digit."""
    return pd.read_csv(io.StringIO(run("predict", model, data, *flags)), dtype=object).map(
        lambda cell: cell if cell.isalpha() else float(cell)
    )


def houses():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": random.normal(50, 10, ROWS),
            "colour": random.choice(["red", "green", "blue"], ROWS),
            "garden": random.random(ROWS) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 90, ROWS), "D"),
        }
    )
    price = (X["size"] + 10 * (X.colour == "red") + random.normal(0, 2, ROWS)).rename("y")
    X.loc[3, "size"] = np.nan
    X.loc[5, "colour"] = None
    return X, price


X, PRICE = houses()
DEAR = PRICE.gt(56).map({True: "dear", False: "cheap"})
WEIGHTS = np.random.default_rng(1).uniform(0.2, 5, ROWS)
OWNERS = np.random.default_rng(2).choice([f"owner {k}" for k in range(25)], ROWS)
TASKS = {
    "classification": (TableClassifier, DEAR),
    "regression": (TableRegressor, PRICE),
    "anomaly": (TableAnomalyDetector, None),
}


def fit_with_program(folder, table, task, *flags):
    table.to_csv(folder / "train.csv", index=False)
    flags += () if task == "anomaly" else ("--target", "y")
    command = ["fit", folder / "train.csv", "--task", task, "-o", folder / "theirs", "--json"]
    return json.loads(run(*command, *flags))


def answers(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


@pytest.mark.parametrize("task", TASKS)
def test_the_default_model_is_the_programs_and_opens_on_both_sides(tmp_path, task):
    cls, y = TASKS[task]
    told = fit_with_program(tmp_path, X if y is None else X.assign(y=y), task)
    ours = cls().fit(X, y)
    gramian.save(ours, tmp_path / "ours")
    flags = [] if task == "regression" else ["--proba"]
    printed = printed_predictions(tmp_path / "ours", tmp_path / "train.csv", *flags)
    assert printed.equals(printed_predictions(tmp_path / "theirs", tmp_path / "train.csv", *flags))
    expected = printed.prediction
    expected = expected.map({"normal": 1, "anomaly": -1}) if y is None else expected
    opened = gramian.load(tmp_path / "theirs").as_estimator()
    for model in ours, opened, gramian.load(tmp_path / "ours"), pickle.loads(pickle.dumps(ours)):
        assert type(model) is cls
        assert_array_equal(model.predict(X), expected)
        if task == "classification":
            assert_array_equal(model.predict_proba(X), printed.iloc[:, 1:])
        assert list(model.feature_names_in_) == list(X)
        assert model.column_types_ == {each["name"]: each["type"] for each in told["columns"]}
        assert model.best_params_ == told["parameters"]
    if y is not None:
        assert ours.held_out_scores_ == pytest.approx(told["held_out"]["scores"])
        assert ours.baselines_ == pytest.approx(told["baselines"])
        assert ours.choice_ == told["choice"]
        assert gramian.load(tmp_path / "ours").choice_ == ours.choice_


OPTIONS = [
    ("classification", {"machine": "ridge"}, ["--machine", "ridge"]),
    ("classification", {"machine": "logistic"}, ["--machine", "logistic"]),
    ("classification", {"random_state": 7}, ["--seed", "7"]),
    ("classification", {"class_weight": "balanced"}, ["--class-weight", "balanced"]),
    ("classification", {"threshold": 0.1}, ["--threshold", "0.1"]),
    ("classification", {"column_types": {"Garden": "ignored"}}, ["--ignore", "garden"]),
    ("classification", {"missing_values": {"colour": "red"}}, ["--missing", "colour=red"]),
    ("classification", {"time_column": "day"}, ["--time", "day"]),
    ("regression", {"epsilon": [3, 4], "metric": "mae"}, ["--epsilon", "3,4", "--metric", "mae"]),
    ("regression", {"nu": 0.5}, ["--nu", "0.5"]),
    ("regression", {"kernel": "columns(rbf, ['size'])"}, ["-k", "columns(rbf, ['size'])"]),
]


@pytest.mark.parametrize(("task", "parameters", "flags"), OPTIONS, ids=str)
def test_a_parameter_does_what_its_flag_does(tmp_path, task, parameters, flags):
    cls, y = TASKS[task]
    told = fit_with_program(tmp_path, X.assign(y=y), task, *QUICK_FLAGS, *flags)
    ours, theirs = cls(**QUICK, **parameters).fit(X, y), gramian.load(tmp_path / "theirs")
    assert_array_equal(answers(ours, X), answers(theirs, X))
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert ours.held_out_scores_ == pytest.approx(told["held_out"]["scores"])
    assert ours.held_out_scores_ != cls(**QUICK).fit(X, y).held_out_scores_


@pytest.mark.parametrize(
    ("argument", "parameter", "flag", "values"),
    [
        ("sample_weight", "weight_column", "--weight", WEIGHTS),
        ("groups", "group_column", "--group", OWNERS),
    ],
    ids=["weights", "groups"],
)
def test_weights_and_groups_are_an_argument_or_a_column(
    tmp_path, argument, parameter, flag, values
):
    wide = X.assign(extra=values)
    told = fit_with_program(
        tmp_path, wide.assign(y=DEAR), "classification", *QUICK_FLAGS, flag, "extra"
    )
    by_argument = TableClassifier(**QUICK).fit(X, DEAR, **{argument: values})
    by_column = TableClassifier(**QUICK, **{parameter: "extra"}).fit(wide, DEAR)
    for model in by_argument, by_column:
        assert_array_equal(
            model.predict_proba(X), gramian.load(tmp_path / "theirs").predict_proba(X)
        )
        assert model.held_out_scores_ == pytest.approx(told["held_out"]["scores"])
    assert by_argument.held_out_scores_ != TableClassifier(**QUICK).fit(X, DEAR).held_out_scores_
    assert by_argument.n_features_in_ == 4
    with pytest.raises(ValueError, match="but not both"):
        by_column.fit(wide, DEAR, **{argument: values})


def test_weights_of_classes_multiply_those_of_rows():
    by_class = TableClassifier(**QUICK, class_weight={"dear": 3}).fit(X, DEAR, WEIGHTS)
    by_row = TableClassifier(**QUICK).fit(X, DEAR, WEIGHTS * np.where(DEAR == "dear", 3, 1))
    assert_allclose(by_class.predict_proba(X), by_row.predict_proba(X), atol=1e-3)


def test_class_factors_stay_out_of_the_scores():
    model = TableClassifier(**QUICK, class_weight={"dear": 3}).fit(X, DEAR)
    assert model.baselines_["constant"] == pytest.approx((DEAR == "cheap").mean())


def test_a_class_of_no_weight_is_left_out():
    y = DEAR.where(np.arange(ROWS) >= 10, "odd")
    with pytest.warns(UserWarning, match="10 of 80"):
        model = TableClassifier(**QUICK, class_weight={"odd": 0}).fit(X, y)
    without = TableClassifier(**QUICK).fit(X[10:], y[10:])
    assert_allclose(model.predict_proba(X[10:]), without.predict_proba(X[10:]), atol=1e-3)


def test_a_clone_of_the_programs_model_keeps_the_roles_of_the_columns(tmp_path):
    table = X.assign(owner=OWNERS, share=WEIGHTS, leak=PRICE)
    flags = "--group owner --weight share --time day --ignore leak --class-weight balanced"
    fit_with_program(tmp_path, table.assign(y=DEAR), "classification", *QUICK_FLAGS, *flags.split())
    opened = gramian.load(tmp_path / "theirs").as_estimator()
    assert (opened.group_column, opened.time_column) == ("owner", "day")
    with warnings.catch_warnings(action="ignore"):
        again = clone(opened).set_params(**QUICK).fit(table, DEAR)
    assert again.column_types_["leak"] == "ignored"
    assert_allclose(again.predict_proba(table), opened.predict_proba(table))


@pytest.fixture(scope="module")
def regressor():
    return TableRegressor(**QUICK, epsilon=1).fit(X, PRICE)


ZONED = X.day.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata")
FORMS = {
    "nullable": X.convert_dtypes(),
    "arrow": X.convert_dtypes(dtype_backend="pyarrow"),
    "objects": X.astype(object).where(X.notna(), None),
    "categorical": X.astype({"colour": "category", "garden": "category"}),
    "zoned": X.assign(day=ZONED),
    "dates": X.assign(day=X.day.dt.date),
    "any index": X.set_axis(["same"] * ROWS),
    "integer keys": X.set_axis([3, 1, 0, 2], axis=1),
    "tuple keys": X.set_axis(pd.MultiIndex.from_product([["a", "b"], [1, 2]]), axis=1),
    "numbered": X.set_axis(range(4), axis=1),
    "polars": pl.from_pandas(X),
    "polars, typed": pl.from_pandas(X.assign(day=ZONED)).cast({"colour": pl.Categorical}),
    "array": X.to_numpy(),
    "lists": X.to_numpy().tolist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_model(regressor, form):
    data = FORMS[form]
    model = clone(regressor).fit(data, PRICE)
    assert_array_equal(model.predict(data), regressor.predict(X))
    assert list(model.column_types_.values()) == ["number", "category", "category", "date"]
    if isinstance(data, pd.DataFrame):
        assert_array_equal(model.predict(data.iloc[:, ::-1]), regressor.predict(X))


def test_the_target_may_be_a_column(regressor):
    model = clone(regressor).fit(X.assign(price=PRICE), "price")
    assert_array_equal(model.predict(X), regressor.predict(X))
    assert list(model.feature_names_in_) == list(X)
    with pytest.warns(UserWarning, match="also the name of y"):
        assert clone(regressor).fit(X.assign(y=PRICE), PRICE).n_features_in_ == 5


STEPS = np.random.default_rng(0).permutation(ROWS)
FINE_COLUMNS = {
    "doubles": pd.Series(1 + STEPS * 2.0**-45),
    "objects": pd.Series(1 + STEPS * 2.0**-45, dtype=object),
    "milliseconds": pd.Series(pd.Timestamp("2024-05-01") + pd.to_timedelta(STEPS, "ms")),
    "durations": pd.Series(pd.to_timedelta(STEPS, "ms")),
    "long codes": pd.Series([None, *(2**60 + STEPS[1:] // 8)], dtype="Int64").astype("category"),
}


@pytest.mark.parametrize("name", FINE_COLUMNS)
def test_no_digits_are_lost(name):
    frame = pd.DataFrame({"x": FINE_COLUMNS[name], "noise": WEIGHTS})
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*as in a time series")
        model = TableRegressor(**QUICK, epsilon=1).fit(frame, STEPS)
    assert model.score(frame, STEPS) > 0.9


def test_a_categorical_is_categories_whatever_it_holds():
    frame = pd.DataFrame({"code": STEPS % 4, "land": np.where(STEPS % 3, "NA", None), "x": WEIGHTS})
    typed = frame.astype({"code": "category", "land": "category"})
    model = TableRegressor(**QUICK, epsilon=0.01).fit(typed, frame.code % 2 + frame.land.isna())
    assert model.column_types_ == {"code": "category", "land": "category", "x": "number"}
    assert model.score(frame, frame.code % 2 + frame.land.isna()) > 0.95


def test_a_tick_box_of_short_floats_is_known_in_prediction():
    frame = pd.DataFrame({"tick": np.where(STEPS % 2, 0.1, np.nan), "x": WEIGHTS}, dtype=np.float32)
    assert TableClassifier(**QUICK).fit(frame, STEPS % 2).score(frame, STEPS % 2) == 1


@pytest.mark.parametrize(
    "labels",
    [
        [-1, 2, 10],
        [1.0, 2.0, 10.0],
        [2**60, 2**60 + 1, 2**60 + 2],
        [False, True],
        ["10", "2", "9"],
        ["Cat", "NA", "cat"],
        ["", " a", "a"],
        [np.datetime64(day) for day in ("2020-01-01", "2021-01-01")],
    ],
    ids=str,
)
def test_classes_keep_their_type_and_are_sorted(tmp_path, labels):
    codes = STEPS % len(labels)
    rows, y = (codes + WEIGHTS / 20)[:, None], np.array(labels)[codes]
    gramian.save(TableClassifier(**QUICK).fit(rows, y), tmp_path / "model")
    model = gramian.load(tmp_path / "model")
    assert_array_equal(model.classes_, labels, strict=True)
    assert_array_equal(model.predict(rows), y, strict=True)
    assert_array_equal(model.predict_proba(rows).argmax(axis=1), codes)


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "category", "string"])
def test_rows_without_a_label_are_left_out(dtype):
    y = pd.Series((DEAR == "dear") * 1).astype(dtype)
    labels = sorted(y.unique().tolist())
    y[:3] = None
    with pytest.warns(UserWarning, match="3 of 80 rows are left out"):
        model = TableClassifier(**QUICK).fit(X, y)
    assert list(map(repr, model.classes_.tolist())) == list(map(repr, labels))
    expected = TableClassifier(**QUICK).fit(X[3:], y[3:])
    assert_array_equal(model.predict_proba(X[3:]), expected.predict_proba(X[3:]))


@pytest.mark.parametrize(("pos_label", "column"), [(None, 1), ("10", 0), ("9", 1)])
def test_a_threshold_is_for_the_second_of_the_sorted_classes_by_default(pos_label, column):
    y = DEAR.map({"dear": "9", "cheap": "10"})  # The engine puts these in the other order.
    model = TableClassifier(**QUICK, threshold=0.2, pos_label=pos_label).fit(X, y)
    positive = model.predict(X) == model.classes_[column]
    assert_array_equal(positive, model.predict_proba(X)[:, column] >= 0.2)
    assert_array_equal(model.decision_function(X) > 0, model.predict(X) == "9")
    assert positive.sum() > np.sum(model.predict_proba(X)[:, column] >= 0.5)


@pytest.mark.filterwarnings("ignore:.*far outside")
def test_the_detector_is_a_one_class_machine_on_the_scaled_columns():
    rows = np.random.default_rng(0).normal(size=(200, 2))
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    new = np.linspace([0, 0], [5, 5], 30)
    model = TableAnomalyDetector(nu=0.1, gamma=0.2).fit(rows * [1, 1000])
    expected = OneClassSVM(nu=0.1, gamma=0.2).fit(rows).decision_function(new)
    scores = model.decision_function(new * [1, 1000])
    # Only the boundary has moved, to where the false-alarm rate is nu.
    assert_allclose(scores - scores[0], expected - expected[0], atol=0.02)
    assert np.all(np.diff(scores[10:]) < 0)
    assert_array_equal(model.predict(new * [1, 1000]), np.where(scores < 0, -1, 1))


def test_scikit_learns_tools_take_the_frame():
    model = TableClassifier(**QUICK)
    assert (
        cross_val_score(model, pl.from_pandas(X[6:]), DEAR[6:], cv=2, scoring="roc_auc").min()
        > 0.85
    )
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame.drop(columns="day")), model)
    grid = {"tableclassifier__column_types": [{"size": "ignored"}, None]}
    with pytest.warns(UserWarning):
        search = GridSearchCV(pipeline, grid, cv=2).fit(X, DEAR)
    assert search.best_index_ == 1
    importances = permutation_importance(model.fit(X, DEAR), X, DEAR, n_repeats=2, random_state=0)
    assert list(np.argsort(-importances.importances_mean)[:2]) == [0, 1]


def test_thresholds_can_be_tuned():
    model = TableClassifier(**QUICK)
    fixed = FixedThresholdClassifier(model, threshold=0.1).fit(X, DEAR)
    assert_array_equal(
        fixed.predict(X), clone(model).set_params(threshold=0.1).fit(X, DEAR).predict(X)
    )
    costly = make_scorer(fbeta_score, beta=5, pos_label="dear")
    tuned = TunedThresholdClassifierCV(model, scoring=costly, thresholds=10, cv=2).fit(
        X[6:], DEAR[6:]
    )
    assert tuned.best_threshold_ < 0.5
    assert recall_score(DEAR[6:], tuned.predict(X[6:]), pos_label="dear") == 1


def test_weights_and_groups_are_routed(regressor):
    rows, y, given = X[6:], PRICE[6:], {"groups": OWNERS[6:], "sample_weight": WEIGHTS[6:]}
    with sklearn.config_context(enable_metadata_routing=True):
        model = clone(regressor).set_fit_request(groups=True, sample_weight=True)
        model.set_score_request(sample_weight=False)
        result = cross_validate(
            model,
            rows,
            y,
            cv=GroupKFold(2),
            params=given,
            return_estimator=True,
            return_indices=True,
        )
    train = result["indices"]["train"][0]
    own = {name: values[train] for name, values in given.items()}
    expected = clone(regressor).fit(rows.iloc[train], y.iloc[train], **own)
    assert result["estimator"][0].held_out_scores_ == expected.held_out_scores_


def test_columns_match_by_position_if_one_side_has_no_names(regressor):
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert_array_equal(regressor.predict(X.to_numpy()), regressor.predict(X))
    unnamed = clone(regressor).fit(X.to_numpy(), PRICE)
    with pytest.warns(UserWarning, match="fitted without feature names"):
        assert_array_equal(unnamed.predict(X), regressor.predict(X))
    with pytest.raises(ValueError, match="no column 'size'"):
        regressor.predict(X.drop(columns="size"))


def test_the_program_takes_an_arrays_model_for_a_file_without_a_header(tmp_path, regressor):
    rows = np.c_[WEIGHTS, PRICE]
    gramian.save(model := clone(regressor).fit(rows, PRICE), tmp_path / "model")
    np.savetxt(tmp_path / "new.csv", rows, delimiter=",")
    printed = printed_predictions(tmp_path / "model", tmp_path / "new.csv")
    assert_array_equal(printed.prediction, model.predict(rows))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (STEPS, r"; column_types={'--x': 'number'} uses it"),
        ([-9999, -9999, *WEIGHTS[2:]], r"column '--x' .* missing_values={'--x': '-9999'}$"),
        (["Cat", "cat", "dog", "dog"] * 20, r"; column_types={'--x': 'literal'} keeps"),
    ],
    ids=["identifier", "placeholder", "spellings"],
)
def test_warnings_name_parameters_and_point_to_the_caller(regressor, column, message):
    with pytest.warns(UserWarning, match=message) as raised:
        clone(regressor).fit(X.assign(**{"--x": column}), PRICE)
    assert [warning.filename for warning in raised] == [__file__]


def test_messages_count_an_arrays_columns_from_zero(regressor):
    rows = np.c_[PRICE, [-9999, -9999, *WEIGHTS[2:]]]
    with pytest.warns(UserWarning, match=r"the column 1 .* missing_values={1: '-9999'}"):
        clone(regressor).fit(rows, PRICE)
    cured = clone(regressor).set_params(missing_values={1: "-9999"}).fit(rows, PRICE)
    masked = np.ma.masked_equal(rows, -9999)
    assert_array_equal(cured.predict(rows), clone(regressor).fit(masked, PRICE).predict(masked))


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"machine": "tree"}, {}, "'machine' parameter"),
        ({"C": []}, {}, "'C' parameter"),
        ({"kernel": "rbf +"}, {}, "'kernel' parameter"),
        ({"kernel": np.dot}, {}, "no Python function"),
        ({"metric": "luck"}, {}, "luck"),
        ({"machine": "ridge", "nu": 0.5}, {}, "only to machine='svm'"),
        ({"column_types": {"sise": "number"}}, {}, "column_types: X has no column 'sise'"),
        ({"column_types": {"size": "float"}}, {}, "'column_types' parameter"),
        ({"group_column": 7}, {}, "group_column: X has no column 7"),
        ({"class_weight": {"deer": 2}}, {}, "class_weight names"),
        ({"threshold": 0.3, "pos_label": "deer"}, {}, "pos_label is 'deer'"),
        ({"pos_label": "dear"}, {}, "without a threshold"),
        ({"threshold": 0.3}, {"y": STEPS % 3}, "^threshold needs two classes"),
        ({}, {"y": ["a"] * ROWS}, "TableAnomalyDetector learns"),
        ({}, {"y": ["a", 1] * 40}, "have no order"),
        ({}, {"y": PRICE}, "continuous"),
        ({}, {"y": DEAR[1:]}, "X has 80 rows"),
        ({}, {"groups": OWNERS[1:]}, "X has 80 rows"),
        ({}, {"sample_weight": WEIGHTS * np.nan}, "NaN or infinite"),
        ({}, {"X": pl.from_pandas(X).lazy()}, "call its collect"),
        ({}, {"X": X.assign(size=np.inf)}, "row 0: 'inf' in the column 'size'"),
        ({}, {"X": X.assign(size=[[1, 2]] * ROWS)}, "'size' cannot be used: it holds a list"),
        ({}, {"X": pd.concat([X, X["size"]], axis=1)}, "two columns named 'size'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_fit_is_refused_and_leaves_nothing(parameters, arguments, message):
    model = TableClassifier(C=1, gamma=1, folds=2).fit(X[["size"]][:40], DEAR[:40])
    with pytest.raises((ValueError, TypeError), match=message):
        model.set_params(**{"C": None, **parameters}).fit(**{"X": X, "y": DEAR, **arguments})
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert [name for name in vars(model) if name.endswith("_")] == []


def test_the_order_of_days_and_months_can_be_given(regressor):
    early = X.assign(day=[pd.Timestamp(2020, 1 + k % 12, 1 + k % 7) for k in STEPS])
    written = early.assign(day=early.day.dt.strftime("%d/%m/%Y"))
    with pytest.raises(ValueError, match="date_order='dmy'"):
        clone(regressor).fit(written, PRICE)
    model = clone(regressor).set_params(date_order="dmy").fit(written, PRICE)
    assert_array_equal(model.predict(written), clone(regressor).fit(early, PRICE).predict(early))


def test_stages_are_printed_on_request(regressor, capsys):
    clone(regressor).fit(X, PRICE)
    assert capsys.readouterr().out == ""
    clone(regressor).set_params(verbose=True).fit(X, PRICE)
    assert capsys.readouterr().out.startswith("[TableRegressor ")


def test_ctrl_c_stops_a_fit():
    rows = np.random.default_rng(0).normal(size=(30_000, 3))
    model = TableRegressor(C=[1e4, 1e5, 1e6], gamma=[1, 3])
    with stopped_by_ctrl_c():
        model.fit(rows[:, 1:], rows[:, 0])
    assert not hasattr(model, "n_features_in_")
