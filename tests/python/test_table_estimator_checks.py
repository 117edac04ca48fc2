"""scikit-learn's conformance suite, on the table estimators."""

import pytest
from sklearn.utils import estimator_checks

from gramian import TableAnomalyDetector, TableClassifier, TableRegressor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# The search is left out, since it would take minutes.
QUICK = {"C": 10, "gamma": 0.1, "folds": 2}


def expected_failures(estimator):
    return {}


@estimator_checks.parametrize_with_checks(
    [TableClassifier(**QUICK), TableRegressor(**QUICK, epsilon=0.1), TableAnomalyDetector()],
    expected_failed_checks=expected_failures,
)
def test_check(estimator, check):
    check(estimator)
