"""A table model gives a row by itself what it gives that row in a batch."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gramian import TableClassifier, TableRegressor
from gramian._tables.columns import spell
from gramian._tables.frames import Columns

ROWS = 60
GROUPS = np.arange(ROWS) % 3


def columns():
    """For each case, the column's type and its values, which all tell the groups apart."""
    random = np.random.default_rng(0)
    numbers = GROUPS + random.normal(0, 0.3, ROWS)
    colours = np.array(["red", "green", "blé"])[GROUPS]
    # There are many more words than a row has, so a row searches for them and a batch hashes them.
    texts = [" ".join(f"w{word}" for word in random.integers(0, 80, 5) + 80 * g) for g in GROUPS]
    sequences = ["".join(random.choice([*"ACGT", *"ACG"[g] * 3], 12)) for g in GROUPS]
    days = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta((300 * numbers).round(), "D"))
    return {
        "floats": ("number", pd.Series(numbers)),
        "short floats": ("number", pd.Series(numbers, dtype="float32")),
        "nullable integers": ("number", pd.Series(GROUPS, dtype="Int64")),
        "spelled numbers": ("number", pd.Series(numbers.round(2).astype(str))),
        "durations": ("number", days - days.min()),
        "strings": ("category", pd.Series(colours, dtype="string")),
        "objects": ("category", pd.Series(colours, dtype=object)),
        "categorical": ("category", pd.Series(colours, dtype="category")),
        "codes": ("category", pd.Series(GROUPS / 10, dtype="float32")),
        "booleans": ("category", pd.Series(GROUPS == 0, dtype="boolean")),
        "literal": ("literal", pd.Series(np.array(["NA", "na", "EU"])[GROUPS])),
        "text": ("text", pd.Series(texts)),
        "aligned sequences": ("sequence", pd.Series(sequences)),
        "sequences": ("sequence", pd.Series([s[k % 4 :] for k, s in enumerate(sequences)])),
        "dates": ("date", days),
        "zoned times": ("date", days.dt.tz_localize("UTC")),
        "spelled dates": ("date", days.dt.strftime("%Y-%m-%d")),
    }


COLUMNS = columns()


def frame_of(case):
    """The rows 1 and 4 lack a value."""
    values = COLUMNS[case][1]
    return pd.DataFrame({"x": values.mask(values.index.isin([1, 4]))})


def fitted(estimator, X, kind):
    model = estimator(machine="svm", kernel="rbf", C=1, gamma=0.5, folds=2, n_jobs=1)
    with warnings.catch_warnings(action="ignore"):
        return model.set_params(column_types={"x": kind}).fit(X, GROUPS)


def one_by_one(predict, X):
    return np.concatenate([predict(X[row : row + 1]) for row in range(len(X))])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", COLUMNS)
def test_each_type_of_column(case):
    X = frame_of(case)
    model = fitted(TableClassifier, X, COLUMNS[case][0])
    probabilities = model.predict_proba(X)
    assert np.ptp(probabilities, axis=0).max() > 0.2
    assert_allclose(one_by_one(model.predict_proba, X), probabilities, atol=1e-6)
    assert_array_equal(one_by_one(model.predict, X), model.predict(X))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("form", ["polars", "array", "list"])
@pytest.mark.parametrize("case", ["floats", "objects", "text"])
def test_each_form_of_row(case, form):
    X = frame_of(case)
    model = fitted(TableRegressor, X, COLUMNS[case][0])
    rows = X.astype(object).where(X.notna(), None).to_numpy().tolist()
    forms = {"polars": pl.DataFrame(rows, ["x"], orient="row"), "array": X.to_numpy(), "list": rows}
    assert_allclose(one_by_one(model.predict, forms[form]), model.predict(X), atol=1e-6)


@pytest.mark.parametrize(
    ("label", "warning"),
    [("RED", None), ("A", "'A' in the column 'x' is taken for 'a'"), ("z", "'z' .* is unseen")],
)
def test_a_category_that_is_spelled_otherwise(label, warning):
    X = pd.DataFrame({"x": np.array(["red", "a", "b"])[GROUPS]})
    model = fitted(TableRegressor, X, "category")
    batch = pd.DataFrame({"x": [*X.x, label]})
    with pytest.warns(match=warning) if warning else warnings.catch_warnings(action="error"):
        alone = model.predict(batch[-1:])
    with warnings.catch_warnings(action="ignore"):
        among_others = model.predict(batch)
    assert alone[0] == pytest.approx(among_others[-1])
    if label != "z":
        assert alone[0] == pytest.approx(among_others[list(X.x).index(label.lower())])


@pytest.mark.parametrize("case", COLUMNS)
def test_the_short_cut_to_a_column_of_pandas_gives_what_its_series_gives(case):
    X = frame_of(case).assign(first=1.5)[["first", "x"]][::-2]
    values = Columns(X).values(1)
    assert list(map(spell, values.to_list())) == list(map(spell, X.x.to_list()))
    assert values.to_numpy().dtype == X.x.to_numpy().dtype
    assert list(map(spell, values.to_numpy())) == list(map(spell, X.x.to_numpy()))
