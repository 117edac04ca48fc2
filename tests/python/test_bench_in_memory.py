"""The in-memory benchmark's arithmetic and plumbing, on which the published figures rest."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import svm
from sklearn.datasets import make_classification

from contest import against_the_faster
from estimator_runs import Job, Problem, run_job
from in_memory import serial_share
from measure import Cost, Effort
from optimality import Solution, optimality
from report import LIBSVM, OURS, Ratio
from workloads import Arrays


def data(classes):
    return make_classification(120, n_informative=5, n_classes=classes, random_state=0)


def solution_of(model):
    return Solution(model.support_, model.n_support_, model.dual_coef_, model.intercept_)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
@pytest.mark.parametrize(
    ("name", "classes"), [("SVC", 2), ("SVC", 4), ("NuSVC", 3), ("SVR", 4), ("OneClassSVM", 2)]
)
def test_the_gap_tells_a_tight_solution_from_a_loose_one(name, classes, kernel, layout):
    rows, targets = data(classes)
    parameters = {"kernel": kernel, "gamma": 0.05, "coef0": 1}

    def gap(tol):
        model = getattr(svm, name)(tol=tol, **parameters).fit(rows + 0.5, targets)
        return optimality(name, parameters, layout(rows + 0.5), targets, solution_of(model)).kkt_gap

    assert gap(1e-7) < 1e-4 and gap(0.3) > 0.01


@pytest.mark.parametrize(("name", "expected"), [("SVC", -2 - 2 - 0.5), ("SVR", -(0.9**2) / 2)])
def test_the_objective_of_three_points_on_a_line(name, expected):
    rows, targets = np.array([[1.0], [2], [3]]), np.array([1.0, 2, 3])
    parameters = {"kernel": "linear", "C": 10}
    solution = solution_of(getattr(svm, name)(**parameters).fit(rows, targets))
    assert optimality(name, parameters, rows, targets, solution).objective == pytest.approx(
        expected
    )


@pytest.mark.parametrize("as_csr", [False, True])
@pytest.mark.parametrize(("name", "classes"), [("SVC", 2), ("SVC", 4), ("SVR", 4)])
def test_a_stopped_libsvm_can_predict_with_our_solution(name, classes, as_csr):
    problem = Problem("toy", name, {"gamma": 0.05}, Arrays(*data(classes), *data(classes)))
    job = Job(OURS, problem, 1, as_csr, Effort(), Effort())
    ours = run_job(job)
    peer = replace(job, implementation=LIBSVM, fit=Effort(limit_seconds=1e-6))
    assert run_job(peer).outcome.train.stopped
    adopted = run_job(replace(peer, solution=ours.solution)).outcome
    assert adopted.train.stopped
    assert_allclose(adopted.predictions, ours.outcome.predictions, atol=1e-3)


def test_the_faster_peer_counts_and_is_a_bound_only_if_it_was_stopped():
    stopped = Cost(8, 0, stopped=True)
    assert against_the_faster(Cost(2, 0), [stopped, Cost(8, 0), Cost(20, 0)]) == Ratio(4, False)
    assert against_the_faster(Cost(2, 0), [stopped, Cost(9, 0)]) == Ratio(4, True)
    assert against_the_faster(Cost(2, 0), [stopped, None]) is None


def test_the_serial_share():
    assert serial_share(1 / (0.2 + 0.8 / 4), threads=4) == pytest.approx(0.2)
