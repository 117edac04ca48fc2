"""The plumbing of bench/tables.py."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from table_peer import peer_score
from tables import stored_in


def test_the_peer_scores_as_a_grid_search_and_is_remembered(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(160, 2)) * [1, 100], columns=["a", "b"])
    table = X.assign(y=X.a * X.b + random.normal(0, 30, 160) > 0)
    train, test = table[:80], table[80:]
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SVC()),
        {"svc__C": [1, 10, 100], "svc__gamma": [0.15, 0.5, 1.5]},
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
    )
    expected = search.fit(X[:80], train.y).score(X[80:], test.y)
    remember = stored_in(tmp_path / "scores.json")
    assert peer_score(train, test, "y", False, remember) == pytest.approx(expected)
    assert peer_score(train, test.assign(y=~test.y), "y", False, remember) == pytest.approx(
        expected
    )
