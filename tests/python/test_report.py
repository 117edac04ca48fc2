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
        ((45, 5, 5, 445), "finds 45 of the 50 scored rows that are “yes”, and misses 5.", ""),
        ((9, 0, 5, 445), "finds 9 of the 9 scored rows that are “yes”, and misses none.", "Only 9"),
        ((0, 20, 0, 380), "misses all 20 scored rows that are “yes”.", "Do not rely"),
        ((445, 5, 38, 12), "misses 38 of the 50 scored rows that are “no”.", "find “no”"),
        ((160, 40, 20, 180), "is right for 85% of 400 scored rows.", ""),
        ((30, 5, 5, 30), "is right for 86% of 70 scored rows.", "only 70 scored rows"),
        ((60, 40, 130, 170), "is right no more often than always giving", "at face value"),
        ((105, 95, 95, 105), "is not clearly better than always giving", "at face value"),
        ((0, 0, 5, 295), "is right no more often than always", "None of the 300 scored rows"),
    ],
)
def test_the_verdict_on_classes(classifier, outcomes, headline, doubt):
    page = page_of(classifier, *rows_with(*outcomes))
    assert page.headline.startswith(f"The model {headline}")
    assert doubt in page.doubts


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
    assert len(table) > 5
    for threshold, cells in table.items():
        flagged = chance >= float(threshold.removesuffix(" (now)"))
        (_, false_alarms), (missed, found) = metrics.confusion_matrix(truth, flagged)
        shares = [metrics.recall_score(truth, flagged), metrics.precision_score(truth, flagged)]
        assert list(map(number, cells)) == pytest.approx(
            [found, missed, false_alarms, *shares], abs=0.0051
        )
    assert page.texts("pre") == ["model.predict_proba(X)[:, 1] >= 0.3"]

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
    for c, cells in enumerate(page.table("classes").values()):
        shown = [np.nan if cell == "–" else number(cell) for cell in cells]
        expected = [rows[c], rows[c] * recall[c], recall[c], precision[c]]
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
    for pattern, score in [
        (r"that figure is ([\d.]+)\.", lambda _, e, axis: abs(e).mean(axis)),
        (r"± ([\d.]+)", lambda t, e, axis: 1 - (e**2).mean(axis) / t.var(axis)),
    ]:
        spread = bootstrap((y, errors), score, paired=True, method="basic", random_state=0)
        margin = float(re.search(pattern, page.text)[1])
        assert margin == pytest.approx(1.96 * spread.standard_error, rel=0.08)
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
    assert page.texts("pre") == ["model.predict_proba(X)[:, 0] >= 0.3"]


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
    X, _ = noisy_classes(1)
    page = page_of(classifier, X, ["maybe"])
    assert "not explained here: one row has no others" in page.text
    assert "a class that training did not see" in page.doubts
