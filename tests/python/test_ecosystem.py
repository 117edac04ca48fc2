"""Inside scikit-learn's meta-estimators and displays, the estimators act as its own do."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import BaggingClassifier
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import gramian

RAW, LABELS = load_wine(return_X_y=True)
ROWS = scale(RAW)


def both(name, **parameters):
    return [getattr(module, name)(tol=1e-6, **parameters) for module in (gramian, svm)]


def test_pipeline():
    rows, targets = load_diabetes(return_X_y=True)
    ours, theirs = (
        make_pipeline(StandardScaler(), each).fit(rows, scale(targets)) for each in both("SVR")
    )
    assert list(ours.named_steps) == list(theirs.named_steps)
    assert_allclose(ours.predict(rows), theirs.predict(rows), atol=1e-3)


def test_grid_search_in_worker_processes():
    grid = {"C": [0.05, 1], "gamma": [0.02, 0.5]}
    ours, theirs = (
        GridSearchCV(each, grid, cv=3, n_jobs=2, error_score="raise").fit(ROWS, LABELS)
        for each in both("SVC")
    )
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert ours.best_params_ == theirs.best_params_


def test_cross_validation_slices_a_precomputed_kernel():
    kernel = rbf_kernel(ROWS)
    ours, theirs = (
        cross_val_predict(each, kernel, LABELS) for each in both("SVC", kernel="precomputed")
    )
    assert_array_equal(ours, theirs)


@pytest.mark.parametrize("name", ["SVC", "NuSVC"])
@pytest.mark.parametrize(
    ("wrapper", "method"),
    [(CalibratedClassifierCV, "predict_proba"), (OneVsRestClassifier, "decision_function")],
)
def test_wrappers(name, wrapper, method):
    ours, theirs = (getattr(wrapper(each).fit(ROWS, LABELS), method)(ROWS) for each in both(name))
    assert_allclose(ours, theirs, atol=1e-3)


def test_bagging_which_draws_rows_by_weight():
    ours, theirs = (
        BaggingClassifier(each, n_estimators=5, random_state=0).fit(ROWS, LABELS)
        for each in both("SVC", gamma=0.1)
    )
    assert_allclose(ours.decision_function(ROWS), theirs.decision_function(ROWS), atol=1e-3)


@pytest.mark.parametrize("name", ["SVC", "OneClassSVM"])
def test_decision_boundary_display(name):
    rows = ROWS[:, :2]
    ours, theirs = (
        DecisionBoundaryDisplay.from_estimator(
            each.fit(rows, LABELS == 1), rows, grid_resolution=20, ax=Figure().subplots()
        )
        for each in both(name)
    )
    assert_allclose(ours.response, theirs.response, atol=1e-3)


@pytest.mark.source_build
def test_the_version_is_that_of_the_project():
    project = (Path(__file__).parents[2] / "CMakeLists.txt").read_text()
    assert f"project(gramian VERSION {gramian.__version__} " in project


@pytest.mark.source_build
def test_the_wheels_command_runs_the_program_within_the_module(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "cli" / "_gramian_program.py", tmp_path)
    # pip writes such a script for the command.
    script = "import sys; from _gramian_program import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "check"]
    done = subprocess.run(command, input=b"1,2\n2,1\n", capture_output=True, cwd=tmp_path)
    assert done.returncode == 3
    assert b"refuted" in done.stdout
