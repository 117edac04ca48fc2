"""Every sentence and figure of the report is true of the numbers."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import binomtest, bootstrap
from sklearn import metrics
from sklearn.exceptions import NotFittedError

import gramian
from drawings import Page, number
from gramian import TableAnomalyDetector, TableClassifier, TableRegressor

GOLDEN = Path(__file__).parents[1] / "golden"
QUICK = {"C": 3, "gamma": 0.1}


def features(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(rows, 4)).round(3), columns=list("abcd")), random


def noisy_classes(rows, seed=0):
    X, random = features(rows, seed)
    return X, np.where(3 * X.a - 1.5 * X.b + random.logistic(size=rows) > 1.6, "yes", "no")


def prices(rows, seed=0):
    X, random = features(rows, seed)
    X["a"] = 100 + 10 * X.a
    X["town"] = random.choice(["Ayr", "Ely"], rows)
    return X, (3 * X.a - 10 * X.b + 40 * (X.town == "Ely") + random.normal(0, 5, rows)).rename("p")


def page_of(model, X=None, y=None):
    return Page.of_text(model.report(X=X, y=y).html)


@pytest.fixture(scope="module")
def classifier():
    return TableClassifier(**QUICK).fit(*noisy_classes(600))


@pytest.fixture(scope="module")
def regressor():
    return TableRegressor(machine="ridge", kernel="linear", C=100).fit(*prices(600))


def rows_with(found, missed, false_alarms, others):
    """Rows far from the classifier's boundary, with these outcomes for "yes"."""
    counts = [found, missed, false_alarms, others]
    X = features(sum(counts))[0] / 10
    X["a"] += np.repeat([2, -2, 2, -2], counts)
    return X, np.repeat(["yes", "yes", "no", "no"], counts)


def test_a_rare_class_that_is_mostly_missed_comes_first(classifier):
    page = page_of(classifier, *rows_with(12, 38, 12, 1938))
    assert page.headline == "The model misses 38 of the 50 scored rows that are “yes”."
    assert "Of the 24 rows that it calls “yes”, 12 really are." in page.text
    low, high = binomtest(12, 50).proportion_ci(method="wilson")
    assert f"between {low:.0%} and {high:.0%}" in page.text
    assert not re.search(r"97\.5|0\.975|accuracy", page.one("cards").text)
    assert [card.text.split()[0] for card in page.all("card")][:2] == ["24%", "50%"]
    assert "Do not rely on it" in page.doubts


@pytest.mark.parametrize(
    ("outcomes", "headline", "doubt"),
    [
        ((45, 5, 5, 445), "finds 45 of the 50 scored rows that are “yes”, and misses 5.", None),
        ((9, 0, 5, 445), "finds 9 of the 9 scored rows that are “yes”, and misses none.", "Only 9"),
        ((0, 20, 0, 380), "misses all 20 scored rows that are “yes”.", "Do not rely"),
        ((445, 5, 38, 12), "misses 38 of the 50 scored rows that are “no”.", "find “no”"),
        ((160, 40, 20, 180), "is right for 85% of 400 scored rows.", None),
        ((30, 5, 5, 30), "is right for 86% of 70 scored rows.", "only 70 scored rows"),
        ((60, 40, 130, 170), "is right no more often than always giving", "at face value"),
        ((105, 95, 95, 105), "is not clearly better than always giving", "at face value"),
        ((0, 0, 5, 295), "is right no more often than always", "None of the 300 scored rows"),
    ],
)
def test_the_verdict_on_classes(classifier, outcomes, headline, doubt):
    page = page_of(classifier, *rows_with(*outcomes))
    assert page.headline.startswith(f"The model {headline}")
    if doubt:
        assert doubt in page.doubts
    else:
        assert not re.search("Do not rely|rough|guessing|None of|same answer", page.doubts)


def test_both_kinds_of_mistake_are_explained(classifier):
    X, y = rows_with(50, 10, 10, 50)
    X.loc[60:69, "a"] -= 1  # So the misses are all worse than the false alarms.
    examples = [example.text for example in page_of(classifier, X, y).all("example")]
    assert "It is “yes”, and the model says “no”" in examples[0]
    assert re.match("The worst mistake of the other kind: row 6. It is “no”", examples[2])


def test_a_sound_model_raises_no_false_doubt(classifier):
    doubts = page_of(classifier, *noisy_classes(1000, seed=1)).one("doubts").texts("li")
    assert doubts == ["If the model was trained on any of these rows, the scores flatter it."]


def test_the_verdict_of_a_fit_has_its_scores_and_baselines(classifier):
    page = page_of(classifier)
    accuracy, baselines = classifier.held_out_scores_["accuracy"], classifier.baselines_
    assert page.headline == f"The model is right for {accuracy:.0%} of 120 held-out rows."
    assert f"{baselines['constant']:.0%}, and a linear model for {baselines['linear']:.0%}" in (
        page.text
    )
    assert "linear model" in page.doubts  # The truth is linear.


def test_a_model_that_beats_the_linear_one_is_not_doubted_for_that():
    X, _ = features(300)
    page = page_of(TableClassifier(C=10, gamma=0.3).fit(X, X.a * X.b > 0))
    assert not re.search("linear|leak", page.doubts)
    assert re.search("y by (a and b|b and a) .* held at typical values", page.text)


def test_a_leak_is_named_and_a_model_of_many_columns_has_no_picture():
    X, random = features(200)
    y = X.sum(axis=1) + random.normal(size=200)
    model = TableRegressor(machine="ridge", kernel="linear", C=100)
    honest = page_of(model.fit(X, y))
    assert "leak" not in honest.doubts
    assert "one picture" not in honest.text
    assert "“paid” has far more influence" in page_of(model.fit(X.assign(paid=2 * y), y)).doubts


def test_a_useless_regression_says_so_first_and_dates_are_doubted():
    X, random = features(250)
    X["day"] = pd.date_range("2024-01-01", periods=250)
    y = random.normal(size=250)
    with pytest.warns(UserWarning, match="no better than a constant"):
        page = page_of(TableRegressor(machine="ridge", **QUICK).fit(X, y))
    assert page.headline == "The model is no better than always predicting the mean."
    assert "time_column='day' gives a fairer score" in page.doubts
    assert "Warning: on held-out rows" in page.doubts
    timed = TableRegressor(machine="ridge", time_column="day", **QUICK).fit(
        X, y / 9 + X.a.to_numpy()
    )
    assert "latest by “day”" in page_of(timed).doubts


def test_the_figures_for_two_classes_are_those_of_scikit_learn(classifier):
    X, y = noisy_classes(1000, seed=2)
    page, chance = page_of(classifier, X, y), classifier.predict_proba(X)[:, 1]
    truth = y == "yes"
    assert page.one("roc").one("keys").text == f"yes: {metrics.roc_auc_score(truth, chance):.3f}"
    average = metrics.average_precision_score(truth, chance)
    assert page.one("precision-recall").one("keys").text == f"yes: {average:.3f}"
    precision, recall, _ = metrics.precision_recall_curve(truth, chance)
    for kind, expected in [
        ("roc", np.c_[metrics.roc_curve(truth, chance, drop_intermediate=False)[:2]]),
        ("precision-recall", np.r_[np.c_[recall, precision], np.c_[recall[1:], precision[:-1]]]),
    ]:
        picture = page.one(kind).picture
        drawn = picture.units(picture.vertices("curve"))
        assert len(drawn) > 30
        assert abs(drawn[:, None] - expected).max(axis=2).min(axis=1).max() < 0.002

    table = page.table("thresholds")
    assert len(table) == 7
    for threshold, cells in table.items():
        flagged = chance >= float(threshold.removesuffix(" (now)"))
        (_, false_alarms), (missed, found) = metrics.confusion_matrix(truth, flagged)
        shares = [metrics.recall_score(truth, flagged), metrics.precision_score(truth, flagged)]
        assert list(map(number, cells)) == pytest.approx(
            [found, missed, false_alarms, *shares], abs=0.0051
        )
    lower = list(table)[list(table).index("0.5 (now)") + 1]
    assert page.texts("pre") == [f"model.predict_proba(X)[:, 1] >= {lower}"]

    picture = page.one("calibration").picture
    tenths = pd.DataFrame({"p": chance, "true": truth}).groupby((10 * chance).astype(int))
    assert tenths.size().min() >= 12
    np.testing.assert_allclose(picture.units(picture.circles("bins")), tenths.mean(), atol=0.002)


def test_the_figures_for_many_classes_are_those_of_scikit_learn():
    X, random = features(900)
    y = np.digitize(X.a + random.normal(0, 0.4, 900), [-1, 0, 0.25, 1])
    model = TableClassifier(**QUICK).fit(X[:400], y[:400])
    X, y = X[400:], y[400:]
    page, chances = page_of(model, X, y), model.predict_proba(X)
    precision, recall, _, rows = metrics.precision_recall_fscore_support(
        y, model.predict(X), zero_division=np.nan
    )
    sets = np.array([[c in labels for c in range(5)] for labels in model.predict_set(X)])
    for c, cells in enumerate(page.table("classes").values()):
        shown = [np.nan if cell == "–" else number(cell) for cell in cells]
        expected = [rows[c], rows[c] * recall[c], recall[c], precision[c], sets[y == c, c].mean()]
        np.testing.assert_allclose(shown, expected, atol=0.0051)
        assert f"{c}: {metrics.roc_auc_score(y == c, chances[:, c]):.3f}" in page.one("roc").text
    assert f"misses all {rows[2]} scored rows that are “2”" in page.doubts
    worst = chances[np.arange(500), y].argmin()
    example = page.figure(f"The worst mistake: row {worst}")
    assert f"pushes towards “{y[worst]}”" in example.text
    assert next(iter(example.bars().items()))[0] == f"a = {X.a.iloc[worst]}"
    assert next(iter(example.bars().values())) > 0


def test_the_figures_for_numbers(regressor):
    X, y = prices(500, seed=1)
    page, errors = page_of(regressor, X, y), abs(y - regressor.predict(X)).to_numpy()
    assert page.headline.endswith(f"“p” are off by {errors.mean():.3g} on average.")
    low, high = regressor.predict_interval(X).T
    expected = [500, errors.mean(), (high - low).mean(), ((low <= y) & (y <= high)).mean()]
    assert list(map(number, page.table("errors")["all"])) == pytest.approx(expected, rel=0.006)
    picture = page.one("actual").picture
    outside = picture.units(picture.circles("outside"))[:, 1]
    np.testing.assert_allclose(outside, y[(y < low) | (y > high)], atol=0.2)
    example = page.figure(f"The worst mistake: row {errors.argmax()}")
    start = float(re.search(r"start from ([\d.]+)\.", example.text)[1])
    total = start + sum(example.bars().values())
    assert total == pytest.approx(regressor.predict(X)[errors.argmax()], abs=1.5)


def test_the_margins_of_error_agree_with_the_bootstrap(regressor):
    X, y = prices(500, seed=1)
    y = y.to_numpy() + np.random.default_rng(2).normal(0, 25, 500)
    page, errors = page_of(regressor, X, y), y - regressor.predict(X)
    margin = float(re.search(r"that figure is ([\d.]+)\.", page.text)[1])
    low, high = map(float, re.search(r"between (0\.\d+) and (0\.\d+)", page.text).groups())
    for shown, score in [
        (margin, lambda _, e, axis: abs(e).mean(axis)),
        ((high - low) / 2, lambda t, e, axis: 1 - (e**2).mean(axis) / t.var(axis)),
    ]:
        spread = bootstrap((y, errors), score, paired=True, method="basic", random_state=0)
        assert shown == pytest.approx(1.96 * spread.standard_error, rel=0.08)
    assert "intervals hold the truth for only" in page.doubts


def test_effects_are_in_the_users_units(regressor):
    page = page_of(regressor)
    assert list(page.one("ranking").bars())[:3] == ["a", "town", "b"]
    for name, slope, way in [("a", 3, "up"), ("b", -10, "down")]:
        picture = page.figure(name).picture
        for points in picture.circles("rows"), picture.vertices("trend"):
            assert np.polyfit(*picture.units(points).T, 1)[0] == pytest.approx(slope, rel=0.03)
        assert f"higher values push the answer {way}" in page.figure(name).text
    towns = {label[:3]: value for label, value in page.figure("town").bars().items()}
    assert towns["Ely"] - towns["Ayr"] == pytest.approx(40, abs=2)


def test_effects_point_to_the_class_that_is_looked_for():
    X, y = noisy_classes(300)
    X.loc[::10, "a"] = np.nan
    page = page_of(TableClassifier(**QUICK).fit(X, np.where(y == "yes", "ill", "well")))
    assert "higher values push the answer towards “ill”" in page.figure("a").text
    assert "Where it is missing (30 rows)" in page.figure("a").text
    assert "higher values push the answer towards “well”" in page.figure("b").text
    assert page.texts("pre")[0].startswith("model.predict_proba(X)[:, 0] >= 0.")


def test_a_rows_bars_lead_from_the_start_to_its_probability():
    X, y = noisy_classes(300)
    model = TableClassifier(threshold=0.7, pos_label="no", **QUICK).fit(X, y)
    for example in page_of(model, X, y).all("example")[:3]:
        start = number(re.search(r"start from (\S+) for “no”", example.text)[1])
        chance = model.predict_proba(X)[int(re.search(r"row (\d+)", example.text)[1]), 0]
        assert logit(start) + sum(example.bars().values()) == pytest.approx(logit(chance), abs=0.15)


def test_a_text_is_explained_by_its_words():
    random = np.random.default_rng(0)
    filler = [f"w{k}" for k in range(30)]
    spam = np.arange(160) % 2 == 1
    texts = [" ".join([*random.choice(filler, 5), "prize" if s else "lunch"]) for s in spam]
    model = TableClassifier(column_types={"note": "text"}, kernel="linear", C=1)
    page = page_of(model.fit(pd.DataFrame({"note": texts}), spam))
    words = list(page.figure("note").bars())
    assert (words[0], words[-1]) == ("prize (80)", "lunch (80)")
    for example in page.all("example"):
        bars = example.bars()
        assert bars.get("“prize”", 0) - bars.get("“lunch”", 0) > 1


def test_a_held_out_mistake_is_explained_by_the_model_that_made_it():
    X = pd.DataFrame({"x": np.linspace(0, 10, 100)})
    y = np.sin(X.x.to_numpy())
    y[37] = 9  # The final model follows this row, and the one that was scored has not seen it.
    with pytest.warns(UserWarning, match="no better than a constant"):
        model = TableRegressor(machine="ridge", C=1e4, gamma=300).fit(X, y)
    assert model.predict(X)[37] > 5
    example = next(e for e in page_of(model).all("example") if "row 37" in e.text)
    assert abs(next(iter(example.bars().values()))) < 2


def test_anomalies_are_counted_and_explained():
    X, _ = features(400)
    model = TableAnomalyDetector(gamma=0.1).fit(X)
    flagged = (model.predict(X) == -1).sum()
    assert page_of(model).headline.startswith(f"The model flags {flagged} of the 400 rows")
    X.loc[123, "c"] = 6
    page = page_of(model, X)
    assert next(iter(page.figure("The most unusual row: row 123").bars())) == "c = 6"
    assert number(page.table("rates")["10%"][0]) == (model.p_values(X) <= 0.1).sum()
    with pytest.raises(ValueError, match="no row has a value"):
        model.report(X=X * np.nan)


def test_the_columns_of_an_array_are_counted_from_0():
    X, _ = features(100)
    page = page_of(TableRegressor(machine="ridge", **QUICK).fit(X.to_numpy(), X.c))
    assert next(iter(page.one("ranking").bars())) == "column 2"


def test_the_page_is_the_same_on_any_threads_and_suits_a_notebook(classifier, tmp_path):
    report = classifier.report(tmp_path / "report.html")
    alone = TableClassifier(n_jobs=1, **QUICK).fit(*noisy_classes(600))
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == alone.report().html
    style, body = report._repr_html_().removeprefix("<style>").split("</style>")
    assert body.strip() in report.html
    assert " id=" not in body
    selectors = ",".join(re.findall(r"([^{}]+)\{", style)).split(",")
    assert all(s.strip().startswith(("div.gramian-report", "@container")) for s in selectors)


def test_a_stored_model_has_no_rows_and_reports_on_those_it_is_given(classifier, tmp_path):
    X, y = noisy_classes(100, seed=3)
    expected = classifier.report(X=X, y=y).html
    gramian.save(classifier, tmp_path / "model")
    sections = gramian._core.Sections.load(tmp_path / "model")
    as_the_programs = gramian._tables.model.TableModel(sections)
    for model in pickle.loads(pickle.dumps(classifier)), gramian.load(tmp_path / "model"):
        assert "_fit_record" not in vars(model)
        assert model.report(X=X.assign(label=y), y="label").html == expected
    assert as_the_programs.report(X=X.assign(y=y)).html == expected
    for model in gramian.load(tmp_path / "model"), as_the_programs:
        with pytest.raises(ValueError, match=r"loaded.*report\(path, X, y\)"):
            model.report()
        with pytest.raises(ValueError, match="no column 'y' and y is not given"):
            model.report(X=X)


def test_a_model_of_an_older_release_has_a_report_without_intervals():
    model = gramian.load(GOLDEN / "table-ridge-1.gramian")
    rows = pd.DataFrame(json.loads((GOLDEN / "table-1.json").read_text())["rows"])
    page = page_of(model, rows, model.predict(rows) + 1)
    assert "are off by 1 on average" in page.text
    assert "The model has no 90% intervals" in page.text
    assert page.one("ranking").bars()


def test_wrong_arguments_are_refused(classifier, tmp_path):
    X, y = noisy_classes(10)
    with pytest.raises(NotFittedError):
        TableClassifier().report()
    with pytest.raises(TypeError, match="first argument is a file"):
        classifier.report(X, y)
    with pytest.raises(ValueError, match="X has 10 rows"):
        classifier.report(X=X, y=y[:5])
    with pytest.raises(OSError, match="absent"):
        classifier.report(tmp_path / "absent" / "report.html")


def test_one_row_and_an_unknown_class_still_have_a_page(classifier):
    X, _ = noisy_classes(2)
    assert "not explained here: one row has no others" in page_of(classifier, X[:1], ["no"]).text
    assert "a class that training did not see" in page_of(classifier, X, ["no", "maybe"]).doubts
    with pytest.raises(ValueError, match=r"no value of .* is one of the model's classes"):
        classifier.report(X=X, y=[0, 1])


def test_the_bars_add_up_with_balanced_classes():
    X, random = features(500)
    y = np.where(2 * X.a + random.logistic(size=500) > 3.5, "yes", "no")
    model = TableClassifier(class_weight="balanced", **QUICK).fit(X, y)
    examples = page_of(model, X, y).all("example")
    assert any("adjustment" in example.bars() for example in examples)
    for example in examples:
        start = number(re.search(r"start from (\S+) for “yes”", example.text)[1])
        chance = model.predict_proba(X)[int(re.search(r"row (\d+)", example.text)[1]), 1]
        assert logit(start) + sum(example.bars().values()) == pytest.approx(logit(chance), abs=0.2)


def test_a_useless_model_of_a_rare_class_is_doubted_and_so_are_its_sets(classifier):
    page = page_of(classifier, *rows_with(2, 48, 38, 912))
    assert "better than guessing at telling “yes”" in page.doubts
    assert "threshold" not in page.doubts
    assert (
        "sets of classes hold the truth for 4% of the 50 scored rows that are “yes”" in page.doubts
    )


def test_threshold_advice_helps_the_class_that_is_missed():
    X, y = noisy_classes(400)
    model = TableClassifier(threshold=0.97, pos_label="yes", **QUICK).fit(X, y)
    other = TableClassifier(threshold=0.03, pos_label="no", **QUICK).fit(X, y)
    for fitted, advice, sign in (
        (model, "lower threshold for “yes”", -1),
        (other, "higher threshold for “no”", 1),
    ):
        page = page_of(fitted, X, y)
        assert f"find “yes” as it is. A {advice}" in page.doubts
        assert np.sign(float(page.texts("pre")[0].split()[-1]) - fitted.threshold) == sign


def test_many_classes_are_cut_short_and_absent_ones_are_counted_apart():
    X, random = features(680)
    y = np.arange(680) % 34
    X["a"], X["b"] = y // 6 + random.normal(0, 0.3, 680), y % 6 + random.normal(0, 0.3, 680)
    model = TableClassifier(machine="ridge", C=10, gamma=1).fit(X[["a", "b"]], y)
    page = page_of(model, X[y > 1], y[y > 1])
    for words in "The other 24 classes", "The 32 of 34", "The 8 of 34", "29 other classes":
        assert words in page.text
    assert "one picture" not in page.text
    assert "2 of the 34 classes are in none of the 640" in page.doubts
    assert "32 of the 34 classes have only 1 to 29" in page.doubts
    few = page_of(model, X[:30], y[:30]).doubts
    assert "4 of the 34 classes are in none of the 30" in few
    assert "classes have" not in few


def test_weights_count_in_every_score_and_groups_are_doubted():
    X, y = prices(300)
    X["w"], X["shop"] = np.where(X.b > 0, 9.0, 1), np.arange(300) // 3
    y += 8 * (X.b > 0) * np.random.default_rng(1).normal(size=300)
    model = TableRegressor(
        machine="ridge", kernel="linear", C=100, weight_column="w", group_column="shop"
    )
    page = page_of(model.fit(X, y))
    assert "rows of a group are alike" in page.doubts
    assert "linear model" not in page.doubts
    assert "The fit used kernel ridge, because that was asked for." in page.text
    errors = abs(y - model.predict(X))
    for shown, error, ending in [
        (page, model.held_out_scores_["MAE"], ", by weight."),
        (page_of(model, X, y), np.average(errors, weights=X.w), ", by weight."),
        (page_of(model, X.drop(columns="w"), y), errors.mean(), "."),
    ]:
        assert shown.headline.endswith(f"off by {error:.3g} on average{ending}")
        assert shown.table("errors")["all"][1] == f"{error:.3g}"


def test_a_weighted_page_has_one_roc_auc():
    X, y = noisy_classes(300)
    X["w"] = np.where(abs(X.a) < 0.7, 9.0, 1)
    model = TableClassifier(weight_column="w", **QUICK).fit(X, y)
    area = metrics.roc_auc_score(y, model.predict_proba(X)[:, 1], sample_weight=X.w)
    page = page_of(model, X, y)
    assert page.one("roc").one("keys").text == f"yes: {area:.3f}"
    assert f"{area:.3f} ROC AUC" in page.one("cards").text


def test_large_targets_keep_their_errors_and_long_names_their_ends():
    X, random = features(200)
    y = 1e6 + 900 * X.a + random.normal(0, 30, 200)
    X.columns = [
        f"customer_average_monthly_spend_in_the_last_{k}_months_eur" for k in (3, 6, 12, 24)
    ]
    model = TableRegressor(machine="ridge", kernel="linear", C=100).fit(X, y)
    example = page_of(model, X, y).all("example")[0]
    row = int(re.search(r"row (\d+)", example.text)[1])
    shown = re.search(r"predicts (\S+), with the interval (\S+) to (\S+)\.", example.text).groups()
    expected = [model.predict(X)[row], *model.predict_interval(X)[row]]
    assert list(map(number, shown)) == pytest.approx(expected, abs=0.51)
    assert {label.split(" = ")[0] for label in example.bars()} == set(X.columns)


def test_the_range_of_r2_stays_below_1(regressor):
    X, y = prices(6, seed=1)
    text = page_of(regressor, X, y + np.array([40, 0, 0, 0, 0, 0])).text
    assert float(re.search(r"likely to be between \S+ and (\d\.\d+)", text)[1]) < 1


def test_a_text_has_no_typical_value_for_the_picture():
    X, random = features(150)
    X["note"] = [" ".join(random.choice(["red", "old", "big", "new"], 5)) for _ in range(150)]
    model = TableRegressor(machine="ridge", kernel="linear", C=100, column_types={"note": "text"})
    assert "one picture" not in page_of(model.fit(X, X.a + X.b)).text


def test_a_detector_states_its_real_rate_and_doubts_later_rows():
    X, _ = features(40)
    with pytest.warns(UserWarning, match="the rate is at most 0.024"):
        model = TableAnomalyDetector(nu=0.001, gamma=0.1).fit(X)
    assert "set to flag about 2.4% of new rows" in page_of(model).text
    assert "too few rows to set it to 0.1%" in page_of(model).text
    X = features(300)[0].assign(day=pd.date_range("2024-01-01", periods=300))
    timed = TableAnomalyDetector(gamma=0.1, time_column="day").fit(X)
    assert "the false-alarm rate is not guaranteed" in page_of(timed).doubts


def test_a_large_model_explains_fewer_rows_and_has_no_picture():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 400))
    X[:, 2:] = np.outer(np.arange(400) == 0, np.ones(398)) * X[0, 2:]
    model = TableRegressor(machine="ridge", kernel="linear", C=100).fit(X, X[:, 0] + X[:, 1])
    page = page_of(model)
    rows, usual = map(int, re.search(r"effects in (\d+) rows, against (\d+)", page.text).groups())
    assert rows * usual * 400 * 400 <= 2e8
    assert list(page.one("ranking").bars())[:2] in (
        ["column 0", "column 1"],
        ["column 1", "column 0"],
    )
    assert "one picture" not in page.text
