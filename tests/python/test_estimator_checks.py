"""scikit-learn's own conformance suite."""

import pytest
from sklearn.base import clone
from sklearn.utils import estimator_checks

from gramian import SVC, SVR, NuSVC, NuSVR, OneClassSVM

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]


def expected_failures(estimator):
    """scikit-learn's estimator with the same parameters fails each of these too."""
    failures = dict.fromkeys(WEIGHT_CHECKS, "gamma='scale' does not depend on the weights")
    if isinstance(estimator, NuSVC):
        infeasible = [*WEIGHT_CHECKS, "check_class_weight_classifiers"]
        failures = dict.fromkeys(infeasible, "its weights make the default nu infeasible")
        if estimator.probability:
            failures["check_classifiers_train"] = "the most probable class can lose the vote"
    return failures


@estimator_checks.parametrize_with_checks(
    [
        SVC(),
        NuSVC(),
        SVR(),
        NuSVR(),
        OneClassSVM(),
        SVC(kernel="precomputed"),
        SVR(kernel="precomputed"),
        SVC(probability=True),
        NuSVC(probability=True),
    ],
    expected_failed_checks=expected_failures,
)
def test_check(estimator, check):
    check(estimator)


# Not OneClassSVM: the check predicts rows that lie on its boundary, where rounding sets the sign.
@pytest.mark.parametrize("check", WEIGHT_CHECKS)
@pytest.mark.parametrize("estimator", [SVC(), NuSVC(nu=0.2), SVR(), NuSVR()], ids=repr)
def test_weights_equal_repeats_once_gamma_is_fixed(estimator, check):
    estimator = clone(estimator).set_params(gamma=0.5, tol=1e-11)
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)
