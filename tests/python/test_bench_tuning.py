"""The tuning benchmark's plumbing, on which the published figures rest."""

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import ParameterGrid

from report import LIBSVM, OURS
from tuning import GRID, Entrant, Search, compare_scores, run_search, trial_of

ROWS, LABELS = make_classification(100, random_state=0)


def test_the_entrants_get_the_same_folds_and_order():
    search = Search(ROWS, LABELS, {"C": [0.5, 8], "gamma": [0.01, 0.3]})
    ours, theirs = (run_search(Entrant(name, 1, 1), search).scores for name in (OURS, LIBSVM))
    assert compare_scores(ours, theirs) == ["0.0000", "0.0000", "0"]
    assert compare_scores(ours, np.array([np.nan, *theirs[1:]]))[2] == "1"


def test_a_stopped_peer_has_only_a_bound():
    finish = run_search(Entrant(LIBSVM, 1, 1), Search(ROWS, LABELS, GRID), limit_seconds=0.001)
    assert finish.cost.stopped
    assert finish.scores is None


def test_the_trial_samples_the_whole_grid():
    trial = list(ParameterGrid(trial_of(Search(ROWS, LABELS, GRID)).grid))
    assert len(ParameterGrid(GRID)) == 110
    assert [point["gamma"] for point in trial] == GRID["gamma"]
