"""scikit-learn's conformance suite, on the table estimators."""

import pytest
from sklearn.utils import estimator_checks

from gramian import TableAnomalyDetector, TableClassifier, TableRegressor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# With these there is nothing to search, so the many fits are quick.
QUICK = {"C": 10, "gamma": 0.1, "folds": 2}


def expected_failures(estimator):
    reason = "the encoding and the splits count rows, and weights are scaled to a mean of 1"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@estimator_checks.parametrize_with_checks(
    [TableClassifier(**QUICK), TableRegressor(**QUICK, epsilon=0.1), TableAnomalyDetector()],
    expected_failed_checks=expected_failures,
)
def test_check(estimator, check):
    check(estimator)
