"""gramian.compress on table models, which are calibrated again."""

import pickle

import numpy as np
import pandas as pd
import pytest

import gramian

SVM = {"machine": "svm", "C": 3, "gamma": 0.3}


def houses(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 2)), columns=["area", "age"])
    table["town"] = random.choice(["Ayr", "Ely", "Rye"], rows)
    worth = np.sin(2 * table.area) + table.age / 2 + (table.town == "Ely")
    return table, (500 + 100 * (worth + random.normal(0, 0.3, rows))).rename("price")


def coverage(model, X, y):
    lower, upper = model.predict_interval(X, 0.9).T
    return ((lower <= y) & (y <= upper)).mean()


@pytest.fixture(scope="module")
def regressor():
    return gramian.TableRegressor(**SVM, epsilon=10).fit(*houses(600, 0))


@pytest.mark.parametrize("seed", [0, 5], ids=["training rows", "other rows"])
def test_intervals_still_cover_new_rows(regressor, seed):
    # So few vectors make errors that the original's intervals would be too narrow for.
    small = gramian.compress(regressor, *houses(600, seed), n_vectors=2)
    X, y = houses(4000, 1)
    assert small.score(X, y) < regressor.score(X, y) - 0.05
    # With 120 rows to calibrate on, the coverage has a standard deviation of 0.03.
    assert coverage(small, X, y) == pytest.approx(0.9, abs=0.08)
    assert small.compression_["score_before"] == pytest.approx(regressor.score(X, y), abs=0.06)
    assert small.compression_["score_after"] == pytest.approx(small.score(X, y), abs=0.12)


def test_it_is_an_ordinary_table_model_without_the_scores_of_the_original(regressor, tmp_path):
    X, y = houses(600, 0)
    small = gramian.compress(regressor, X.assign(price=y), n_vectors=15)
    assert type(small) is type(regressor)
    assert (small.machine_, small.best_params_, len(small.support_vectors_)) == (
        "compressed",
        {},
        15,
    )
    assert not hasattr(small, "held_out_scores_")
    assert not hasattr(regressor, "compression_")
    gramian.save(small, tmp_path / "small")
    for again in gramian.load(tmp_path / "small"), pickle.loads(pickle.dumps(small)):
        assert again.compression_ == small.compression_
        np.testing.assert_array_equal(again.predict_interval(X), small.predict_interval(X))
    found = gramian.explain(small, X[:5])
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base_values, small.predict(X[:5]))
    assert "compressed model" in small.report(X=X[:60], y=y[:60]).html
    with pytest.warns(UserWarning, match="trained on these rows") as raised:
        assert gramian.compress(small, X, y, n_vectors=5).calibration_ is None
    assert "not calibrated" in str(raised[-1].message)


def test_without_the_target_there_are_no_intervals(regressor):
    X, _ = houses(200, 2)
    with pytest.warns(UserWarning, match="no values of the target.*no intervals"):
        small = gramian.compress(regressor, X, n_vectors=10)
    assert small.compression_["metric"] == "agreement"
    with pytest.raises(ValueError, match="compressed on rows that could not calibrate"):
        small.predict_interval(X)


def test_a_model_that_keeps_its_functions_keeps_its_calibration():
    X, y = houses(200, 0)
    model = gramian.TableRegressor(kernel="linear", C=1, epsilon=10).fit(X, y)
    small = gramian.compress(model, X)
    assert len(small.support_vectors_) == 1
    assert small.calibration_ == model.calibration_
    np.testing.assert_allclose(small.predict(X), model.predict(X), rtol=1e-3)


@pytest.mark.parametrize(
    ("parameters", "edges"),
    [
        (SVM | {"threshold": 0.2}, [560]),
        (SVM | {"class_weight": "balanced"}, [480, 600]),
        ({"machine": "learned"}, [480, 600]),
    ],
)
def test_a_classifier_keeps_its_decisions_and_its_sets_cover(parameters, edges):
    def sized(rows, seed):
        X, y = houses(rows, seed)
        return X, np.array([10, 9, 200])[np.digitize(y, edges)]

    model = gramian.TableClassifier(**parameters).fit(*sized(520, 0))
    small = gramian.compress(model, *sized(520, 0), n_vectors=20)
    X, y = sized(3000, 1)
    assert small.score(X, model.predict(X)) > 0.92
    assert np.abs(small.predict_proba(X) - model.predict_proba(X)).mean() < 0.05
    sets = small.predict_set(X, 0.9)
    assert np.mean([label in own for label, own in zip(y, sets, strict=True)]) > 0.82


def test_a_detector_keeps_its_false_alarm_rate():
    X, _ = houses(1000, 0)
    model = gramian.TableAnomalyDetector(nu=0.1, gamma=0.3).fit(X)
    small = gramian.compress(model, X, n_vectors=10)
    new, _ = houses(4000, 1)
    assert (small.predict(new) == -1).mean() == pytest.approx(0.1, abs=0.05)
    assert (small.p_values(new) <= 0.3).mean() == pytest.approx(0.3, abs=0.08)
    assert small.calibration_["false_alarm_rate"] <= 0.1
    with pytest.warns(UserWarning, match="outside"):
        assert (small.predict(new[:20].assign(area=30.0)) == -1).all()


def test_a_detector_of_few_rows_warns_and_puts_its_boundary_beyond_the_other_rows_too():
    X, _ = houses(150, 0)
    model = gramian.TableAnomalyDetector(nu=0.01, gamma=0.3).fit(X)
    for seed in range(3):
        with pytest.warns(UserWarning, match="too few rows for a false-alarm rate of 0.01"):
            small = gramian.compress(model, X, n_vectors=6, random_state=seed)
        assert (small.predict(X) == 1).all()


def test_groups_and_weights_are_those_of_the_fit(regressor):
    X, y = houses(300, 0)
    groups, weights = np.arange(300) // 3, np.resize([1, 2], 300)
    model = gramian.TableRegressor(**SVM, epsilon=10).fit(X, y, weights, groups)
    small = gramian.compress(model, X, y, 8, sample_weight=weights, groups=groups)
    assert small.calibration_["effective_rows"] <= small.calibration_["rows"] / 3
    with pytest.warns(UserWarning, match="lacks the fit's column of groups"):
        assert gramian.compress(model, X, y, 8, sample_weight=weights).calibration_ is None
    with pytest.raises(ValueError, match="fitted without groups"):
        gramian.compress(regressor, X, y, groups=groups)


def test_with_times_the_latest_rows_are_held_out():
    X, y = houses(300, 0)
    X["day"] = pd.date_range("2024-01-01", periods=300)
    model = gramian.TableRegressor(**SVM, epsilon=10, time_column="day").fit(X, y)
    assert gramian.compress(model, X, y, n_vectors=8).calibration_["by_time"]
    # Only the held-out rows can bring the score down.
    y[-40:] += 1000
    assert gramian.compress(model, X, y, n_vectors=8).compression_["score_before"] < 0
