"""A pytest plugin that makes scikit-learn's own tests run on gramian's SVMs."""

from fnmatch import fnmatchcase

import pytest
from sklearn import svm

import gramian

PRIVATE = "It changes a private attribute of scikit-learn's"
WORDING = "The ValueError has other words"
ANY_DUAL = "No value of dual is refused"
# By a pattern of the test's name. docs/reference/python.md lists the same for users.
KNOWN_DIFFERENCES = {
    "test_tweak_params": PRIVATE,
    "test_svc_raises_error_internal_representation": PRIVATE,
    "test_negative_weights_svc_leave_just_one_label*NuSVC*": WORDING,
    "test_negative_sample_weights_mask_all_samples*NuSVC*": WORDING,
    "test_svc_nonfinite_params*": WORDING,
    "test_probability_raises_futurewarning*": "probability is not deprecated",
    "test_svc_nusvc_probA_probB_deprecated*": "probA_ and probB_ are not deprecated",
    "test_bad_input*": "A model of dense rows also predicts sparse ones",
    "test_svr_errors": "A kernel function of the wrong shape is refused by fit, not by predict",
    "test_svc_clone_with_callable_kernel": "Two forms of a kernel agree to tol, not to six digits",
    "test_linearsvc_parameters*-l1-hinge]": WORDING,
    "test_linearsvc_parameters*True-l1-squared_hinge]": ANY_DUAL,
    "test_linearsvc_parameters*False-l2-hinge]": ANY_DUAL,
    "test_linear_svm_convergence_warnings*": "Two of gramian's iterations solve its problem",
    "test_n_iter_libsvm*-4-NuSVC-*": "A NuSVC in which no pair has a margin is an error",
}


def pytest_configure() -> None:
    for name in ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "LinearSVC", "LinearSVR"):
        setattr(svm, name, getattr(gramian, name))


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        for pattern, reason in KNOWN_DIFFERENCES.items():
            if fnmatchcase(item.name, pattern):
                item.add_marker(pytest.mark.xfail(reason=reason))
