"""Intervals, sets and p-values, set against new rows from the same generator."""

import io
import json
import pickle
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import gramian
from built import PROGRAM
from gramian import OneClassSVM, TableAnomalyDetector, TableClassifier, TableRegressor
from uncertainty import (
    NORMAL_ROWS,
    by_category,
    by_word,
    skewed_with_prediction,
    step_in_idle_column,
)

ROOT = Path(__file__).parents[2]
GOLDEN = ROOT / "tests" / "golden"
# With these there is nothing to search.
RIDGE = {"machine": "ridge", "C": 10, "gamma": 0.2, "folds": 2}
LOGISTIC = RIDGE | {"machine": "logistic"}

pytestmark = pytest.mark.filterwarnings("ignore:.*(far outside|is unseen)")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        done = subprocess.run([PROGRAM, *command.split()], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def inside(intervals, truth):
    return (intervals[:, 0] <= truth) & (truth <= intervals[:, 1])


def members(sets, truth):
    return np.array([label in own for label, own in zip(truth, sets, strict=True)])


def line(random, rows):
    X = random.normal(size=(rows, 2))
    return X, X[:, 0] + random.normal(0, 0.3, rows)


def blobs(random, rows, names=("a", "b", "c"), apart=1.5):
    places = random.integers(0, len(names), rows)
    X = random.normal(size=(rows, len(names))) + apart * np.eye(len(names))[places]
    return X, np.array(names)[places]


@pytest.mark.parametrize(
    ("generate", "parameters"),
    [
        (step_in_idle_column, {"machine": "learned"}),
        (by_category, RIDGE | {"kernel": "columns(rbf(gamma=1), ['a', 'b'])", "gamma": None}),
        (skewed_with_prediction, RIDGE | {"kernel": "laplacian"}),
        (by_word, {"C": 1, "gamma": 0.5, "epsilon": 0.1, "folds": 2}),
    ],
)
def test_the_quiet_and_the_noisy_half_are_both_covered(random, generate, parameters):
    model = TableRegressor(**parameters).fit(*generate(random, 2500)[:2])
    X, y, noisy = generate(random, 3000)
    intervals = model.predict_interval(X)
    for half in noisy, ~noisy:
        assert 0.85 < inside(intervals, y)[half].mean() < 0.95
    widths = intervals[:, 1] - intervals[:, 0]
    assert widths[noisy].mean() > 2 * widths[~noisy].mean()
    assert inside(intervals, model.predict(X)).all()


def test_even_noise_gets_the_gaussian_width_at_each_level(random):
    model = TableRegressor(**RIDGE).fit(*line(random, 1000))
    X, _ = line(random, 500)
    for level, deviations in (0.5, 0.674), (0.9, 1.645), (0.95, 1.960):
        widths = np.diff(model.predict_interval(X, confidence_level=level))
        assert_allclose(np.quantile(widths, [0.1, 0.9]), 2 * 0.3 * deviations, rtol=0.12)


def test_a_row_far_from_all_others_gets_a_wide_interval(random):
    X, y = line(random, 300)
    near, far = TableRegressor(**RIDGE).fit(X, y).predict_interval([[0, 0], [30, 0]])
    assert np.ptp(near) < 1.3
    assert far[0] < np.quantile(y, 0.05) < np.quantile(y, 0.95) < far[1]


def test_a_skewed_amount_reaches_further_up_and_never_below_zero(random):
    X = random.uniform(0, 1, (600, 1))
    model = TableRegressor(**RIDGE).fit(X, (1 + X[:, 0]) * random.exponential(1, 600))
    lower, upper = model.predict_interval(X, 0.95).T
    assert lower.min() >= 0
    lower, upper = model.predict_interval(X, 0.5).T
    assert np.all(upper - model.predict(X) > 1.2 * (model.predict(X) - lower))


@pytest.mark.parametrize(
    "parameters",
    [
        LOGISTIC,
        LOGISTIC | {"class_weight": {"a": 9, "b": 1, "c": 1}},
        {"C": 1, "gamma": 0.2, "folds": 2},
    ],
)
@pytest.mark.parametrize("apart", [1.5, 4])
def test_sets_cover_at_their_level(random, parameters, apart):
    model = TableClassifier(**parameters).fit(*blobs(random, 1000, apart=apart))
    X, y = blobs(random, 3000, apart=apart)
    sets = model.predict_set(X)
    assert members(sets, y).mean() == pytest.approx(0.9, abs=0.035)
    # Where the best class is right more often than the level, the least sure rows get no class.
    assert ([] in sets) == (apart == 4)
    surer = model.predict_set(X, confidence_level=0.99)
    assert all(set(own) <= set(larger) for own, larger in zip(sets, surer, strict=True))


def test_sets_have_the_callers_labels_and_ignore_the_threshold(random):
    X, y = blobs(random, 200, names=(10, 9), apart=1)
    sets = TableClassifier(**LOGISTIC).fit(X, y).predict_set(X)
    assert {tuple(own) for own in sets} == {(9,), (10,), (9, 10)}
    assert members(sets, y).mean() >= 0.9
    assert TableClassifier(**LOGISTIC, threshold=0.1).fit(X, y).predict_set(X) == sets


def test_coverage_counts_rows_by_their_weights(random):
    X, y = line(random, 1000)
    # No column tells the heavy rows from the others.
    heavy = np.arange(1000) % 2 == 0
    y = y + heavy * random.normal(0, 2, 1000)
    model = TableRegressor(**RIDGE).fit(X, y, sample_weight=np.where(heavy, 100, 1))
    X, y = line(random, 3000)
    covered = inside(model.predict_interval(X), y + random.normal(0, 2, 3000))
    assert covered.mean() == pytest.approx(0.9, abs=0.035)
    assert model.calibration_["effective_rows"] == pytest.approx(510, abs=2)


def test_groups_count_once_and_new_groups_are_covered(random):
    def visits(patients):
        X, y = line(random, patients)
        return np.repeat(X, 10, axis=0) + random.normal(0, 0.01, (10 * patients, 2)), y.repeat(10)

    model = TableRegressor(**RIDGE | {"gamma": 3}).fit(*visits(40), groups=np.arange(400) // 10)
    X, y = visits(300)
    assert inside(model.predict_interval(X), y).mean() > 0.85
    with pytest.raises(ValueError, match=r"needs 99.* 400 held-out rows, which count as 40"):
        model.predict_interval(X, 0.99)


@pytest.mark.filterwarnings("ignore:.*no better than")
def test_sets_cover_new_groups(random):
    def visits(patients):
        X, y = blobs(random, patients)
        return X.repeat(4, axis=0) + random.normal(0, 0.01, (4 * patients, 3)), y.repeat(4)

    model = TableClassifier(**LOGISTIC | {"gamma": 3, "C": 1000})
    model.fit(*visits(150), groups=np.arange(600) // 4)
    X, y = visits(600)
    assert 0.84 < members(model.predict_set(X), y).mean() < 0.97
    assert model.calibration_["effective_rows"] == 150


@pytest.mark.parametrize(("late_apart", "low", "high"), [(3, 0.8, 0.98), (0, 0, 0.5)])
@pytest.mark.filterwarnings("ignore:.*no better than")
def test_the_coverage_of_sets_is_measured_over_time(random, late_apart, low, high):
    (X, y), (late_X, late_y) = blobs(random, 480, apart=3), blobs(random, 120, apart=late_apart)
    frame = pd.DataFrame(np.vstack([X, late_X]), columns=list("pqr")).assign(day=range(600))
    model = TableClassifier(**LOGISTIC, time_column="day", column_types={"day": "ignored"})
    measured = model.fit(frame, np.concatenate([y, late_y])).calibration_["measured"]
    assert measured["rows"] == 120
    assert low < measured["coverage"] < high


def test_copies_count_once_unless_their_targets_differ(random):
    X, y = line(random, 40)
    model = TableRegressor(**RIDGE).fit(X.repeat(10, axis=0), y.repeat(10))
    with pytest.raises(ValueError, match="400 held-out rows, which count as 40"):
        model.predict_interval(X, 0.99)
    # These lack some combinations, so equal rows stay together in the splits.
    kinds = pd.DataFrame({name: random.choice(list("pqrst"), 40) for name in "ab"})
    kinds = kinds.loc[kinds.index.repeat(10)]
    model = TableRegressor(**RIDGE).fit(kinds, (kinds.a > "q").to_numpy() + random.normal(size=400))
    assert model.calibration_["effective_rows"] == 400


def test_a_small_table_calibrates_on_all_its_rows(random):
    model = TableRegressor(machine="learned").fit(*line(random, 300))
    assert model.calibration_["rows"] == 300


def test_a_fit_with_no_time_says_that_its_calibration_was_cut(random):
    X, y = line(random, 1500)
    with pytest.warns(UserWarning, match="time limit cut short .*the calibration"):
        model = TableRegressor(**RIDGE, time_limit=1e-9).fit(X, y)
    assert model.calibration_["rows"] == 300
    X, y = line(random, 2000)
    assert inside(model.predict_interval(X), y).mean() == pytest.approx(0.9, abs=0.06)
    with (
        pytest.warns(UserWarning, match="time limit cut short .*the calibration"),
        pytest.warns(UserWarning, match="no time to hold any out"),
    ):
        detector = TableAnomalyDetector(time_limit=1e-9).fit(X)
    with pytest.raises(ValueError, match="too little time"):
        detector.p_values(X)


@pytest.mark.parametrize(("late_noise", "low", "high"), [(0, 0.8, 0.97), (3, 0, 0.5)])
def test_with_times_the_coverage_is_measured(random, run, late_noise, low, high):
    X, y = line(random, 600)
    y[480:] += random.normal(0, late_noise, 120)
    pd.DataFrame({"day": range(600), "a": X[:, 0], "y": y}).to_csv("train.csv", index=False)
    text = run("fit train.csv -t y --time day --ignore day --machine ridge -C 10 --gamma 0.2 -o m")
    calibration = json.loads(run("info m --json"))["calibration"]
    assert calibration == gramian.load("m").calibration_
    measured = calibration["measured"]
    assert (measured["rows"], measured["level"]) == (120, 0.9)
    assert low < measured["coverage"] < high
    for told in text, run("info m"):
        assert f"not guaranteed over time; measured as {measured['coverage']:.1%}" in told


def test_levels_that_cannot_be_given_are_refused(random):
    X, y = line(random, 40)
    model = TableRegressor(**RIDGE).fit(X, y)
    with pytest.raises(ValueError, match=r"too few rows .* needs 99.* 40 held-out .* is 0\.975"):
        model.predict_interval(X, 0.99)
    assert model.predict_interval(X, model.calibration_["highest_level"]).shape == (40, 2)
    for level in 90, 1, 0, -0.5, np.nan, "0.9", None:
        with pytest.raises(ValueError, match="between 0 and 1"):
            model.predict_interval(X, level)
    with pytest.warns(UserWarning, match="too few rows"):
        model.fit(X[:10], y[:10])
    with pytest.raises(ValueError, match="too few rows"):
        model.predict_interval(X)


@pytest.mark.parametrize("name", ["svm", "ridge", "anomaly"])
def test_an_older_model_asks_for_a_refit(name):
    model = gramian.load(GOLDEN / f"table-{name}-1.gramian")
    asks = [getattr(model, way, None) for way in ("predict_set", "predict_interval", "p_values")]
    (ask,) = filter(None, asks)
    assert model.calibration_ is None
    with pytest.raises(ValueError, match=r"older release.*refit"):
        ask(pd.DataFrame({column: [None] for column in model.feature_names_in_}))


@pytest.mark.parametrize("task", ["regression", "anomaly"])
def test_a_stored_calibration_keeps_its_answers(task):
    recorded = json.loads((GOLDEN / "table-calibrated-2.json").read_text())
    model = gramian.load(GOLDEN / f"table-calibrated-{task}-2.gramian")
    for own in model, pickle.loads(pickle.dumps(model)), model.as_estimator():
        ask = own.p_values if task == "anomaly" else own.predict_interval
        assert_allclose(ask(pd.DataFrame(recorded["rows"])), recorded[task], rtol=1e-4)


def test_the_program_writes_and_measures_the_same_intervals(random, run):
    X, y, _ = by_category(random, 200)
    X.assign(y=y).to_csv("rows.csv", index=False)
    model = TableRegressor(**RIDGE).fit(X, y.rename("y"))
    gramian.save(model, "m")
    expected = model.predict_interval(X, 0.8)
    for copy in gramian.load("m"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.predict_interval(X, 0.8), expected)
    written = pd.read_csv(io.StringIO(run("predict m rows.csv --confidence 0.8 --keep site")))
    assert list(written) == ["prediction", "lower", "upper", "site"]
    assert_allclose(written[["lower", "upper"]], expected)
    rows = json.loads(run("predict m rows.csv --confidence 0.8 --json"))
    assert_allclose([[row["lower"], row["upper"]] for row in rows], expected)
    assert json.loads(run("eval m rows.csv --confidence 0.8 --json"))[
        "confidence"
    ] == pytest.approx(
        {
            "level": 0.8,
            "coverage": inside(expected, y).mean(),
            "mean_width": np.diff(expected).mean(),
        }
    )
    assert "between 0 and 1" in run("predict m rows.csv --confidence 90", status=2)
    assert "highest level" in run("predict m rows.csv --confidence 0.999", status=1)
    assert "for anomalies" in run("predict m rows.csv --p-values", status=1)


def test_the_program_writes_sets_of_any_class_names(random, run):
    X, y = blobs(random, 150, names=('=1+1, "x"', "b|c;d", "[]"))
    frame = pd.DataFrame(X, columns=["p", "q", "set"])
    frame.assign(y=y).to_csv("rows.csv", index=False)
    run("fit rows.csv -t y --machine logistic -C 1 --gamma 0.2 -o m")
    expected = gramian.load("m").predict_set(frame)
    written = pd.read_csv(io.StringIO(run("predict m rows.csv --confidence 0.9 --proba")))
    assert [json.loads(cell) for cell in written["set"]] == expected
    rows = json.loads(run("predict m rows.csv --confidence 0.9 --proba --json"))
    assert [row["set"] for row in rows] == expected
    found = json.loads(run("eval m rows.csv --confidence 0.9 --json"))["confidence"]
    assert found["coverage"] == pytest.approx(members(expected, y).mean())
    assert found["mean_set_size"] == pytest.approx(np.mean([len(own) for own in expected]))
    by_class = {name: members(expected, y)[y == name].mean() for name in y.tolist()}
    assert found["class_coverage"] == pytest.approx(by_class)
    told = run("eval m rows.csv --confidence 0.9")
    for name, share in by_class.items():
        assert re.search(rf"coverage of {re.escape(name)} +{share:.4f}", told)
    assert "cannot copy" in run("predict m rows.csv --confidence 0.9 --keep set", status=1)


@pytest.mark.parametrize("nu", [0.01, 0.05])
@pytest.mark.parametrize("shape", NORMAL_ROWS)
def test_nu_is_the_false_alarm_rate(random, shape, nu):
    model = TableAnomalyDetector(nu=nu).fit(NORMAL_ROWS[shape](random, 1500))
    X = NORMAL_ROWS[shape](random, 6000)
    flagged, p_values = model.predict(X) == -1, model.p_values(X)
    for share in nu, 0.2, 0.5, 0.8:
        error = np.sqrt(share * (1 - share) * (1 / 1500 + 1 / 6000))
        assert np.mean(p_values <= share) == pytest.approx(share, abs=3 * error)
    assert_array_equal(flagged, p_values <= nu)
    assert_array_equal(flagged, model.decision_function(X) < 0)


def test_the_detector_ranks_rows_as_its_machine_does(random):
    X = random.normal(size=(400, 5))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    new = np.vstack([random.normal(size=(300, 5)), random.normal(0, 2, (300, 5))])
    ours = TableAnomalyDetector(gamma=0.1).fit(X).decision_function(new)
    machine = OneClassSVM(nu=0.05, gamma=0.1).fit(X).decision_function(new)
    is_normal = np.arange(600) < 300
    assert roc_auc_score(is_normal, ours) == pytest.approx(roc_auc_score(is_normal, machine), 1e-3)


def test_marked_anomalies_do_not_use_up_the_rate(random, run):
    X = np.vstack([random.normal(size=(1500, 3)), random.normal(0, 6, (60, 3))])
    frame = pd.DataFrame(X, columns=list("abc"))
    frame.assign(y=["normal"] * 1500 + ["bad"] * 60).to_csv("rows.csv", index=False)
    pd.DataFrame(random.normal(size=(4000, 3)), columns=list("abc")).to_csv("new.csv", index=False)
    run("fit rows.csv -t y --task anomaly --nu 0.05 -o m")
    written = pd.read_csv(io.StringIO(run("predict m new.csv --p-values --proba")))
    flagged = written.prediction == "anomaly"
    assert flagged.mean() == pytest.approx(0.05, abs=0.02)
    assert_array_equal(flagged, written.p_value <= 0.05)
    assert_array_equal(flagged, written.probability_anomaly > 0.5)
    assert "gives p-values" in run("predict m new.csv --confidence 0.9", status=1)


@pytest.mark.filterwarnings("ignore:only 9 of")
def test_rows_that_are_all_common_are_not_flagged(random):
    frame = pd.DataFrame({name: random.choice(list("xyz"), 600) for name in "ab"})
    assert np.all(TableAnomalyDetector().fit(frame).predict(frame) == 1)


def test_an_unseen_category_is_an_anomaly_unless_new_ones_are_usual(random):
    frame = pd.DataFrame({"size": random.normal(size=400), "kind": random.choice(list("pqr"), 400)})
    new = pd.DataFrame({"size": 0, "kind": ["p", "unseen"]})
    assert TableAnomalyDetector().fit(frame).predict(new).tolist() == [1, -1]
    frame.loc[:99, "kind"] = [f"once {k}" for k in range(100)]
    model = TableAnomalyDetector(column_types={"kind": "category"}).fit(frame)
    assert model.predict(new).tolist() == [1, 1]


def test_an_unseen_category_does_not_look_more_normal_to_a_linear_kernel(random):
    frame = pd.DataFrame({"size": random.normal(size=400), "kind": random.choice(list("pqr"), 400)})
    new = pd.DataFrame({"size": 0, "kind": ["p", "unseen"]})
    for kernel in "linear", "poly(degree=2) + rbf":
        seen, unseen = TableAnomalyDetector(kernel=kernel).fit(frame).decision_function(new)
        assert unseen < seen


def log(random, first, days):
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(first, first + days), "D")
    return pd.DataFrame(
        {"day": dates, "u": random.normal(size=days), "v": random.normal(size=days)}
    )


@pytest.mark.parametrize("time_column", [None, "day"])
@pytest.mark.parametrize("days", [40, 1000])
def test_being_later_is_no_anomaly(random, days, time_column):
    model = TableAnomalyDetector(nu=0.1, time_column=time_column).fit(log(random, 0, days))
    later = log(random, days, 3000)
    flagged = model.predict(later) == -1
    assert flagged.mean() == pytest.approx(0.1, abs=0.04 if days == 1000 else 0.15)
    assert model.column_types_["day"] == ("date" if days == 1000 else "ignored")
    assert_array_equal(pickle.loads(pickle.dumps(model)).p_values(later), model.p_values(later))


def test_a_detector_keeps_a_dates_cycles_and_a_given_type(random, run):
    frame = log(random, 0, 700)
    weekdays = frame[frame.day.dt.day_of_week < 5]
    weekdays.to_csv("rows.csv", index=False)
    assert "only its cycles count" in run("fit rows.csv --task anomaly -o m")
    assert Path("m").read_bytes()[12] == 2
    wednesday_and_sunday = log(random, 7002, 5).iloc[[0, 4]].assign(u=0, v=0)
    loaded = gramian.load("m")
    for model in loaded, clone(loaded.as_estimator()).fit(weekdays):
        wednesday, sunday = model.p_values(wednesday_and_sunday)
        assert wednesday > max(sunday, 0.2)
    given = TableAnomalyDetector(column_types={"day": "date"}).fit(weekdays)
    assert given.predict(wednesday_and_sunday).tolist() == [-1, -1]
    counted = TableAnomalyDetector(time_column="day").fit(frame.assign(day=np.arange(700) / 2))
    assert counted.column_types_["day"] == "ignored"


def test_a_stored_detector_keeps_to_its_cycles():
    rows = pd.DataFrame({"day": ["2024-01-03", "2030-01-02", "2030-01-06"], "size": 0})
    model = gramian.load(GOLDEN / "table-cycles-2.gramian")
    assert_allclose(model.decision_function(rows), [0.11563, 0.11563, 0.04565], atol=1e-4)


def test_nu_holds_for_new_groups(random):
    def visits(patients):
        return random.normal(size=(patients, 3)).repeat(4, 0) + random.normal(
            0, 0.05, (4 * patients, 3)
        )

    model = TableAnomalyDetector(nu=0.1).fit(visits(300), groups=np.arange(1200) // 4)
    assert np.mean(model.predict(visits(1500)) == -1) == pytest.approx(0.1, abs=0.045)
    assert model.calibration_["effective_rows"] == 300
    assert 0.098 < model.calibration_["false_alarm_rate"] <= 0.1


def test_few_groups_are_warned_of_and_all_calibrate(random):
    X = random.normal(size=(26000, 2))
    with pytest.warns(UserWarning, match=r"at most 0\.05, but may be far lower.* count as 20 "):
        model = TableAnomalyDetector(gamma=0.1).fit(X, groups=np.arange(26000) % 20)
    assert model.calibration_["rows"] == 26000


def test_nu_is_a_share_of_the_weight(random):
    wide = np.arange(2000) % 2 == 0
    X = random.normal(size=(2000, 2)) * np.where(wide, 3, 1)[:, None]
    model = TableAnomalyDetector(nu=0.1).fit(X, sample_weight=np.where(wide, 100, 1))
    assert np.mean(model.predict(random.normal(0, 3, (4000, 2))) == -1) == pytest.approx(
        0.1, abs=0.03
    )


def test_heavy_tails_do_not_blind_the_detector(random):
    for _ in range(5):
        model = TableAnomalyDetector(nu=0.01).fit(random.standard_t(2, (300, 3)))
        assert model.predict([[0, 0, 0], [1e4, 0, 0]]).tolist() == [1, -1]


def test_a_rate_that_cannot_be_met_is_warned_of(random):
    X = random.normal(size=(49, 2))
    with pytest.warns(UserWarning, match=r"too few rows .* 0\.01, which needs 99.* at most 0\.02"):
        model = TableAnomalyDetector(nu=0.01).fit(X)
    assert model.predict([[0, 0], [9, 9]]).tolist() == [1, -1]
    assert model.calibration_["false_alarm_rate"] == pytest.approx(1 / 50)
    with pytest.warns(UserWarning, match="may flag no row"):
        TableAnomalyDetector(gamma=1000).fit(X)
    with pytest.warns(UserWarning, match="no p-values"):
        TableAnomalyDetector().fit(X[:10])
