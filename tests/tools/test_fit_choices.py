"""How `gramian fit` chooses a machine, splits the rows and weighs them."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

SVM = ["-C", "10", "--gamma", "0.3"]


@pytest.fixture
def fit(gramian, write_csv):
    """Fits `model` to the target `y` of these columns, and gives the JSON."""

    def run(columns, *flags):
        write_csv("train.csv", columns)
        done = gramian("fit", "train.csv", "-t", "y", "-o", "model", "--json", *flags)
        return json.loads(done.stdout)

    return run


@pytest.fixture
def predict(gramian, write_csv):
    """Gives the columns that `predict` writes for these ones."""

    def run(columns, *flags):
        write_csv("new.csv", columns)
        output = gramian("predict", "model", "new.csv", *flags).stdout
        header, *rows = csv.reader(io.StringIO(output, newline=""))
        return dict(zip(header, np.array(rows).T, strict=True))

    return run


def warnings_of(result):
    return "\n".join(result["warnings"])


def named(matrix):
    return {f"x{k}": column.round(4) for k, column in enumerate(matrix.T)}


def without(columns, *names):
    return {name: column for name, column in columns.items() if name not in names}


def steps(rows=260):
    """One column of eight matters, and in steps, which suits the learned kernel."""
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (rows, 8))
    return named(x) | {"y": np.floor(x[:, 0]) % 2 + random.normal(0, 0.05, rows)}


def patients(count=40, visits=6):
    """The label belongs to the patient, and nothing in the columns tells it for a new one."""
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(count), visits)
    x = random.normal(size=(count, 5))[who] + random.normal(0, 0.05, (who.size, 5))
    return {"patient": [f"p{k}" for k in who], **named(x), "y": np.array(["ill", "well"])[who % 2]}


def series(days=300):
    """A random walk, whose later days cannot be known."""
    walk = np.random.default_rng(0).normal(size=days).cumsum()
    return {"day": np.datetime64("2023-01-01") + np.arange(days), "y": walk.round(3)}


def rare(rows=800, seed=0):
    """About 5% of the rows are `yes`, and it is hardly anywhere the likelier class."""
    random = np.random.default_rng(seed)
    x = random.uniform(-1.7, 1.7, (rows, 2))
    chance = 1 / (1 + np.exp(3.8 - 1.5 * x[:, 0]))
    return named(x) | {"y": np.where(random.random(rows) < chance, "yes", "no")}


@pytest.mark.long_fit
def test_the_learned_kernel_wins_where_few_columns_matter(fit, gramian):
    result = fit(steps(), "--report", "report.html")
    choice = result["choice"]
    assert (choice["winner"], choice["metric"]) == ("learned kernel", "RMSE")
    assert choice["scores"]["learned_kernel"] < choice["scores"]["svm"]
    assert choice["rows"] == result["rows_used"] - result["held_out"]["rows"]
    assert result["held_out"]["scores"]["R2"] > 0.7
    assert result["support_vectors"] == result["centres"] > 0
    assert result["parameters"]["C"] > 0
    assert result["tuning"]["trials"][result["tuning"]["best"]]["C"] > 0
    shown = gramian("info", "model").stdout
    assert choice["reason"] in shown
    assert "... 5 more]" in shown
    assert "..." not in result["kernel"]
    assert choice["reason"] in Path("report.html").read_text()


def test_the_svm_wins_where_wild_targets_spoil_squared_error(fit):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (260, 2))
    wild = np.where(random.random(260) < 0.1, 20, 0)
    result = fit(named(x) | {"y": np.sin(2 * x.sum(axis=1)) + wild}, "--metric", "mae")
    assert result["choice"]["winner"] == result["machine"] == "svm"
    assert result["choice"]["scores"]["svm"] < result["choice"]["scores"]["learned_kernel"]
    assert "by over a standard error" in result["choice"]["reason"]


@pytest.mark.parametrize(
    ("flags", "winner"), [(SVM, "svm"), (["--machine", "learned"], "learned kernel")]
)
def test_a_flag_that_names_a_machine_skips_the_contest(fit, flags, winner):
    choice = fit(steps(210), *flags)["choice"]
    assert (choice["winner"], choice["scores"]) == (winner, {})


def test_text_gets_the_svm(fit, gramian):
    random = np.random.default_rng(0)
    words = [f"word{k}" for k in range(30)]
    labels = ["good", "bad"] * 20
    texts = [" ".join([label, *random.choice(words, 4)]) for label in labels]
    result = fit({"review": texts, "y": labels})
    assert (result["machine"], result["choice"]["scores"]) == ("svm", {})
    assert result["held_out"]["scores"]["accuracy"] > 0.9
    refusal = gramian("fit", "train.csv", "-t", "y", "--machine", "learned", status=1).stderr
    assert "--machine svm" in refusal


def test_repeated_patients_are_scored_as_new_ones(fit, predict):
    table = patients()
    flattered = fit(table, "--ignore", "patient", *SVM)
    assert flattered["held_out"]["scores"]["accuracy"] > 0.95
    assert "--group 'patient'" in warnings_of(flattered)

    honest = fit(table, "--group", "patient", "-C", "10", "--gamma", "0.3,3")
    assert honest["held_out"]["scores"]["accuracy"] < 0.7
    assert max(trial["score"] for trial in honest["tuning"]["trials"]) < 0.3
    assert honest["features"] == 5
    assert "--group" not in warnings_of(honest)
    assert "no better than a constant" in warnings_of(honest)
    # Calibration on known patients would make the model sure of itself.
    chances = predict(without(table, "patient"), "--proba")["probability_ill"].astype(float)
    assert np.abs(chances - 0.5).max() < 0.35


def test_groups_shape_the_contest(fit):
    scores = fit(patients(90), "--group", "patient")["choice"]["scores"]
    assert min(scores.values()) > 0.6  # Tossing a coin has a log loss of 0.69.


def test_repeated_subjects_are_noticed_under_any_name(fit):
    table = patients()
    table["code"] = table.pop("patient")
    assert "--group 'code'" in warnings_of(fit(table, *SVM))


def test_a_numeric_identifier_is_noticed_but_a_measurement_is_not(fit):
    table = patients()
    table["mrn"] = [1000 + 7 * int(name[1:]) for name in table.pop("patient")]
    assert "--group 'mrn'" in warnings_of(fit(table, *SVM))
    random = np.random.default_rng(0)
    age = random.integers(20, 60, 240)
    table = named(age[:, None] + random.normal(size=(240, 4))) | {"age": age}
    assert fit(table | {"y": age + random.normal(size=240)}, *SVM)["warnings"] == []


def test_copies_in_other_groups_are_counted_and_warned_of(fit):
    table = {name: np.r_[column, column[:30]] for name, column in steps(100).items()}
    result = fit(table | {"site": np.arange(130) // 10}, "--group", "site", *SVM)
    assert result["facts"]["repeated_rows"] == "30"
    assert "30 of 130 rows repeat a row of another group" in warnings_of(result)
    result = fit(table | {"site": np.arange(130) % 10}, "--group", "site", *SVM)
    assert "another group" not in warnings_of(result)


def test_a_plain_category_and_an_idle_date_give_no_warning(fit):
    random = np.random.default_rng(0)
    town = random.integers(30, size=300)
    table = {"town": [f"town {k}" for k in town], "day": series()["day"]}
    table |= named(random.normal(size=(300, 3))) | {"y": town + random.normal(size=300)}
    assert fit(table, *SVM)["warnings"] == []


def test_a_dated_series_is_scored_on_later_days(fit, gramian):
    table = series()
    flags = ["-C", "10", "--gamma", "30"]
    flattered = fit(table, *flags)
    assert flattered["held_out"]["scores"]["R2"] > 0.7
    assert "--time 'day'" in warnings_of(flattered)

    order = np.random.default_rng(1).permutation(300)
    honest = fit({name: column[order] for name, column in table.items()}, "--time", "day", *flags)
    assert honest["held_out"]["rows"] == 60
    assert honest["held_out"]["scores"]["R2"] < 0
    assert "--time" not in warnings_of(honest)
    earlier, later = table["y"][:240], table["y"][240:]
    constant = metrics.r2_score(later, np.full(60, earlier.mean()))
    assert honest["baselines"]["constant"] == pytest.approx(constant)


def test_a_class_that_comes_only_later_counts_as_errors(fit):
    labels = ["a", "b"] * 45 + ["late"] * 10
    x = np.random.default_rng(0).normal(size=100) + 9 * np.unique(labels, return_inverse=True)[1]
    result = fit({"t": range(100), "x": x, "y": labels}, "--time", "t", *SVM)
    assert result["classes"] == ["a", "b", "late"]
    assert result["held_out"]["scores"]["accuracy"] == 0.5
    assert [row[2] for row in result["held_out"]["confusion"]] == [0, 0, 0]


def test_a_rare_class_of_the_earlier_rows_does_not_weigh_on_other_classes(fit, predict):
    table = rare(400) | {"t": np.arange(400)}
    table["y"][-40:], table["x0"][-40:] = "a", table["x0"][-40:] - 9
    fit(table, "--time", "t", "--ignore", "t", "--machine", "svm", "--gamma", "0.5")
    made = predict(table, "--proba")
    for name in "a", "no", "yes":
        chances = made[f"probability_{name}"].astype(float)
        assert chances.mean() == pytest.approx(np.mean(table["y"] == name), abs=0.03)
    assert np.mean(made["prediction"] == table["y"]) > 0.9


@pytest.mark.parametrize("flags", [[], ["--machine", "svm"]])
@pytest.mark.long_fit
def test_rare_positives_are_ranked(fit, predict, flags):
    result = fit(rare(), *flags)
    new = rare(2000, seed=1)
    chances = predict(new, "--proba")["probability_yes"].astype(float)
    assert metrics.roc_auc_score(new["y"], chances) > 0.72
    assert chances.mean() == pytest.approx(0.05, abs=0.015)
    assert "no better than a constant" not in warnings_of(result)
    assert "--threshold or --class-weight" in warnings_of(result)


def test_balanced_classes_find_the_rare_one(fit, predict):
    result = fit(rare(), "--class-weight", "balanced", "-C", "1", "--gamma", "0.1")
    assert result["warnings"] == []
    new = rare(2000, seed=1)
    assert metrics.balanced_accuracy_score(new["y"], predict(new)["prediction"]) > 0.7


def test_a_threshold_is_stored_and_can_be_replaced(fit, predict, gramian):
    table = rare()
    result = fit(table, "--machine", "learned", "--threshold", "0.1")
    assert result["threshold"] == {"class": "yes", "probability": 0.1}
    assert result["held_out"]["confusion"][1][1] > 0
    chances = predict(table, "--proba")["probability_yes"].astype(float)
    for flags, is_yes in [
        ([], chances >= 0.1),
        (["--threshold", "0.05"], chances >= 0.05),
        (["--threshold", "no=0.97"], chances > 0.03),
    ]:
        assert 0 < is_yes.mean() < 1
        np.testing.assert_array_equal(predict(table, *flags)["prediction"] == "yes", is_yes)
        scores = json.loads(gramian("eval", "model", "new.csv", "--json", *flags).stdout)["scores"]
        assert scores["accuracy"] == pytest.approx(np.mean(is_yes == (table["y"] == "yes")))


def test_the_class_of_a_bare_threshold_is_named(gramian, write_csv):
    write_csv("train.csv", {"x": np.arange(40) / 7, "y": ["fraud"] * 10 + ["ok"] * 30})
    for command in [
        ["fit", "train.csv", "-t", "y", "-o", "model", *SVM],
        ["predict", "model", "train.csv"],
        ["eval", "model", "train.csv"],
    ]:
        assert "threshold" not in gramian(*command, "--threshold", "fraud=0.2").stderr
        assert "class 'ok', not 'fraud'" in gramian(*command, "--threshold", "0.2").stderr


def key_paths(value, path=()):
    """Each path into the JSON, with its type. The members of an array share a path."""
    yield path, float if type(value) is int else type(value)
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else (("", v) for v in value):
            yield from key_paths(member, (*path, key))


@pytest.mark.parametrize("classifies", [False, True])
@pytest.mark.long_fit
def test_the_learned_kernel_gives_every_key_that_the_svm_does(fit, gramian, classifies):
    table = steps(510 if classifies else 210)  # Just too many rows to be fitted five times over.
    if classifies:
        table["y"] = np.where(table["y"] > 0.5, "odd", "even")

    def results(*flags):
        return {
            "fit": fit(table, *flags),
            "eval": json.loads(gramian("eval", "model", "train.csv", "--json").stdout),
            "info": json.loads(gramian("info", "model", "--json").stdout),
        }

    svm = results("--machine", "svm", "--folds", "2")
    assert svm["fit"]["tuning"]["score_name"] == ("log_loss_skill" if classifies else "R2")
    wanted = {entry for entry in key_paths(svm) if entry[0][-2:] != ("warnings", "")}
    for flags in [], ["--machine", "learned"]:
        learned = results(*flags)
        assert learned["fit"]["choice"]["winner"] == "learned kernel"
        assert wanted - set(key_paths(learned)) == set()
        assert learned["info"]["parameters"]["gamma"] == 1
        assert learned["info"]["parameters"].get("epsilon") == (None if classifies else 0)
    assert learned["info"]["kernel"].count("gamma=1,") == 2
    assert "\ngamma" not in gramian("info", "model").stdout


@pytest.mark.long_fit
def test_given_folds_reach_the_search_of_the_contest(fit):
    usual, three, five = (fit(steps(210), *f) for f in ([], ["--folds", "3"], ["--folds", "5"]))
    assert five["choice"]["winner"] == "learned kernel"
    assert usual["tuning"] == three["tuning"] != five["tuning"]


def test_the_constant_for_absolute_error_is_the_weighted_median(fit):
    # The heavy rows have the target 10, and no column tells them from the many light ones.
    heavy = np.arange(240) % 4 == 0
    table = without(steps(240), "y") | {"w": np.where(heavy, 9, 1), "y": np.where(heavy, 10, 0)}
    result = fit(table, "--task", "regression", "--weight", "w", "--metric", "mae", "-C", "1e-6")
    assert max(trial["score"] for trial in result["tuning"]["trials"]) < 0.1
    assert "no better than a constant" in warnings_of(result)


def test_the_linear_baseline_parts_classes_that_lie_in_a_row(fit):
    random = np.random.default_rng(0)
    place = np.arange(600) % 5
    table = {"x": place + random.normal(0, 0.1, 600), "y": np.array(list("abcde"))[place]}
    assert fit(table, *SVM)["baselines"]["linear"] > 0.9


def test_very_many_rows_get_the_svm_if_they_must_be_fitted_exactly(fit):
    side = np.arange(60001) % 2
    x = side + np.random.default_rng(0).uniform(0, 0.01, side.size)
    choice = fit({"x": x, "y": side}, "--folds", "2", "--approximate=no")["choice"]
    assert (choice["winner"], choice["scores"]) == ("svm", {})
    assert "over 60000 rows" in choice["reason"]


def test_the_metric_decides_the_search(fit):
    flags = ["-C", "0.001,1", "--gamma", "0.5"]
    table = rare(600) | {"y": np.where(rare(600)["x0"] > 1, "yes", "no")}
    by_recall = fit(table, *flags, "--metric", "balanced-accuracy")
    assert by_recall["choice"]["metric"] == "balanced_accuracy"
    assert [t["score"] for t in by_recall["tuning"]["trials"]] == pytest.approx([0.5, 1], abs=0.04)
    by_rank = fit(table, *flags, "--metric", "auc")
    assert [t["score"] for t in by_rank["tuning"]["trials"]] == pytest.approx([1, 1], abs=0.1)


@pytest.mark.parametrize("flags", [SVM, ["--machine", "learned"]])
def test_weights_count_in_the_fit_and_in_the_scores(fit, predict, flags):
    x = np.random.default_rng(0).uniform(-1, 1, 240)
    heavy = np.arange(240) % 2 == 0
    table = {"x": x, "w": np.where(heavy, 500, 1), "y": np.where(heavy, x, -x)}
    result = fit(table, "--weight", "w", *flags)
    assert result["features"] == 1
    assert result["held_out"]["scores"]["R2"] > 0.9
    assert metrics.r2_score(x, predict({"x": x})["prediction"].astype(float)) > 0.9


def test_rows_of_no_weight_are_as_if_absent(fit, predict):
    table = rare(100) | {"w": np.r_[np.full(80, 7.0), np.zeros(20)]}
    table["y"][90:] = "odd"
    assert "20 of 100" in warnings_of(fit(table, "--weight", "w", *SVM))
    weighted = predict(table, "--proba")
    fit({name: column[:80] for name, column in without(table, "w").items()}, *SVM)
    np.testing.assert_equal(predict(table, "--proba"), weighted)


def test_weighted_scores_are_those_of_scikit_learn(fit, predict, gramian):
    table = rare(300) | {"w": np.random.default_rng(0).integers(0, 5, 300)}
    fit(without(table, "w"), "--class-weight", "balanced", *SVM)
    made = predict(table, "--proba")
    truth, labels, chances = table["y"], made["prediction"], made["probability_yes"].astype(float)
    weights = {"sample_weight": table["w"]}
    result = json.loads(gramian("eval", "model", "new.csv", "--weight", "w", "--json").stdout)
    assert result["scores"] == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, labels, **weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, labels, **weights),
            "macro_F1": metrics.f1_score(truth, labels, average="macro", **weights),
            "log_loss": metrics.log_loss(truth, chances, **weights),
            "ROC_AUC": metrics.roc_auc_score(truth, chances, **weights),
        }
    )


@pytest.mark.parametrize("flags", [[], ["--machine", "svm"]])
def test_no_time_still_gives_a_model_and_says_what_was_cut(fit, predict, flags):
    table = steps(900)
    result = fit(table, "--time-limit", "1e-9", "--report", "r.html", *flags)
    assert "the time limit cut short" in warnings_of(result)
    assert "500 of 900 rows" in result["facts"]["cut_by_the_time_limit"]
    assert result["facts"]["training_rows"] == "500"
    assert ". The model was trained on 500 of 900 rows" in warnings_of(result)
    assert "Fitted by gramian on 500 of the 900 rows" in Path("r.html").read_text()
    assert result["held_out"]["rows"] == 180
    assert np.corrcoef(predict(table)["prediction"].astype(float), table["y"])[0, 1] > 0.3


def test_ample_time_changes_nothing(fit):
    flags = ["-C", "0.1,1,10", "--gamma", "0.1,1"]
    assert fit(rare(), *flags, "--time-limit", "1e6") == fit(rare(), *flags)


def test_kept_columns_stay_text(fit, predict, gramian):
    fit(rare(100), *SVM)
    cells = ["007", "1e3", 'a,"b"', "", "NA", "=1+1"]
    table = {"id": cells} | without(rare(6), "y")
    made = predict(table, "--keep", "id", "--keep", "x1", "--proba")
    assert list(made) == ["prediction", "probability_no", "probability_yes", "id", "x1"]
    assert list(made["id"]) == [*cells[:-1], "'=1+1"]
    assert list(predict(table, "--keep", "id", "--verbatim")["id"]) == cells
    done = gramian("predict", "model", "new.csv", "--keep", "id", "--proba", "--json")
    assert [record["id"] for record in json.loads(done.stdout)] == cells
    done = gramian("predict", "model", "new.csv", "--keep", "name", status=1)
    assert "'name'" in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-t y --metric mae", "for classification must be log-loss"),
        ("-t x --metric auc", "for regression must be rmse"),
        ("-t three --metric auc", "needs two classes"),
        ("-t three --threshold 0.3", "needs two classes"),
        ("-t y --threshold maybe=0.3", "the classes are 'no' and 'yes'"),
        ("-t x --class-weight balanced", "only to --task classification"),
        ("-t y --weight signed", "line 2: the weight 'signed' is -3"),
        ("-t y --weight gaps", "line 3: the weight 'gaps' is missing"),
        ("-t y --time gaps", "line 3: the time 'gaps' is missing"),
        ("-t y --time three", "--time needs dates or numbers"),
        ("-t y --group y", "is the target"),
        ("-t y --group same", "at least two groups"),
        ("-t y --group three --category three", "is no feature"),
    ],
)
def test_a_request_that_does_not_suit_the_table_is_refused(gramian, write_csv, flags, cause):
    table = {"x": np.arange(30) / 7, "y": ["no", "yes"] * 15, "three": ["a", "b", "c"] * 10}
    table |= {"signed": range(-3, 27), "gaps": [1, ""] * 15, "same": [1] * 30}
    write_csv("train.csv", table)
    assert cause in gramian("fit", "train.csv", *flags.split(), status=1).stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-t y --machine learned -C 1", "give none of them"),
        ("-t y --machine learned --folds 5", "--folds has no effect"),
        ("-t y --machine perceptron --weight x", "takes no weights"),
        ("--task anomaly --metric auc", "takes no --metric"),
    ],
)
def test_flags_that_contradict_each_other_are_refused_before_the_reading(gramian, flags, cause):
    assert cause in gramian("fit", "absent.csv", *flags.split(), status=2).stderr


@pytest.mark.parametrize("metric", ["balanced-accuracy", "f1"])
def test_a_metric_that_minds_a_rare_class_gets_it_predicted(fit, metric):
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 2))
    y = np.where(x[:, 0] + random.normal(size=600) > 2, "rare", "usual")
    scores = fit(named(x) | {"y": y}, "--metric", metric, "--machine", "logistic", *SVM)["held_out"]
    assert scores["scores"]["balanced_accuracy"] > 0.65


def test_wild_targets_are_named_and_do_not_rule_the_absolute_error(fit, predict):
    x = np.random.default_rng(0).uniform(-2, 2, (220, 1))
    y = 3 * x[:, 0]
    y[[5, 50]] = 1e6
    assert "in 2 of 220 rows (first at train.csv, line 7)" in warnings_of(
        fit(named(x) | {"y": y}, *SVM)
    )
    assert "usual range" not in warnings_of(fit(named(x) | {"y": y}, "--metric", "mae"))
    assert np.abs(predict(named(x[100:]))["prediction"].astype(float) - y[100:]).mean() < 0.5


def test_many_blank_rows_do_not_go_to_one_side_together(fit):
    x = np.random.default_rng(0).normal(size=(300, 2))
    y = x[:, 0].copy()
    x[:90] = np.nan
    assert fit(named(x) | {"y": y}, *SVM)["held_out"]["rows"] == 60


def test_counts_with_rare_values_are_pointed_to_regression(fit):
    y = np.r_[np.arange(90) % 3, 3]
    assert "use --task regression" in warnings_of(fit({"x": y + np.sin(range(91)), "y": y}, *SVM))
