"""The arithmetic and the plumbing of bench/boosting.py."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from boosting import Case, Result, error_of, error_table, run_peer, time_table
from boosting_peers import category_levels, peer_frame
from workloads import Files


@pytest.mark.parametrize(
    ("task", "truth", "answers", "expected"),
    [
        ("binary", ["a", "a", "b", "b"], [0.1, 0.6, 0.5, 0.9], 0.25),
        ("multiclass", ["a", "b", "c", "c"], ["a", "b", "c", "a"], 0.25),
        ("regression", [1, 2], [4, -1], 3),
    ],
)
def test_errors(task, truth, answers, expected):
    assert error_of(Case("t", "y", task), np.array(truth), answers) == pytest.approx(expected)


def test_the_summaries():
    results = {
        Case("one", "y", "binary"): {"us": Result(0.1, 1, 2), "them": Result(0.4, 10, 20)},
        Case("two", "y", "regression"): {"us": Result(8, 3, 4), "them": Result(2, 30, 40)},
    }
    errors = error_table(results, ["us", "them"], "them")
    assert "| one | 1 − AUC | 0.1 | 0.4 | 0.250 |" in errors
    assert errors.endswith("| Geometric mean |  |  |  | 1.000 |\n| Worst |  |  |  | 4.000 |")
    times = time_table(results, ["us", "them"], ["two"])
    assert times.endswith("| Total | 10.0 | 100.0 |\n| Total without two | 3.0 | 30.0 |")


def test_the_peers_get_the_categories_of_training():
    levels = category_levels(pd.DataFrame({"x": [1.0, 2.0], "c": ["b", "a"]}))
    frame = peer_frame(pd.DataFrame({"x": [1, np.nan, 3], "c": ["b", "new", None]}), levels)
    np.testing.assert_array_equal(frame.column0, [1, np.nan, 3])
    assert list(frame.column1.cat.codes) == [2, 0, 0]


def test_a_peer_is_scored_on_the_test_rows_by_label(tmp_path):
    files = Files(tmp_path / "train.csv", tmp_path / "test.csv")
    files.train.write_text("x,y\n1,1\n2,02\n3,02\n4,z\n")
    files.test.write_text("y,x\n02,1\nz,1\n1,1\n1,1\n")
    result = run_peer(lambda *_: DummyClassifier(), Case("t", "y", "multiclass"), files, 1)
    assert result.error == 0.75
