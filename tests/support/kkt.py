"""How near a fitted two-class, one-class or regression estimator is to its optimum.

Everything comes from the data and the fitted coefficients, in extended precision.
"""

import numpy as np
from scipy.optimize import lsq_linear

from reference import kernel_matrix

ROUNDING = np.finfo(float).eps
SLACK = 1e-9  # Relative: how well a constraint must hold.
ON_BOUND = 1 - 1e-12


def kernel_of(model, X, Z, **changes):
    parameters = {name: getattr(model, name) for name in ("kernel", "gamma", "degree", "coef0")}
    return kernel_matrix(X, Z, **parameters | changes)


def dual_variables(model, rows):
    """The signed variable of each row; NuSVC's before its division by the margin."""
    beta = np.zeros(rows, np.longdouble)
    beta[model.support_] = model.dual_coef_[0]
    if type(model).__name__ == "NuSVC":
        beta *= model.nu * rows / np.abs(beta).sum()
    return beta


def spread(gradient, can_rise, can_fall, offset=None):
    """The KKT gap of one equality constraint. A right offset does not widen it."""
    top, bottom = -np.inf, np.inf
    if offset is not None:
        top, bottom = offset + 4 * ROUNDING * abs(offset) * np.array([-1, 1])
    return float(gradient[can_rise].max(initial=top) - gradient[can_fall].min(initial=bottom))


def kkt_gap(model, X, y):
    """Asserts that the coefficients are feasible, and returns their gap. Classes are ±1."""
    gap = computed_gap(model, X, y)
    if np.finfo(np.longdouble).eps < ROUNDING:
        return gap
    # On Windows and on Apple's processors NumPy has no extended precision, so its own rounding
    # must not count against the model.
    return gap - 16 * rounding_error(model, X, y)


def computed_gap(model, X, y):
    kind, rows, offset = type(model).__name__, len(X), model.intercept_[0]
    beta = dual_variables(model, rows)
    if kind == "NuSVC":
        beta = np.abs(beta) * y  # An indefinite kernel can make the margin negative.
    size, mass = np.abs(beta), np.abs(beta).sum()
    bound = model.C if kind in ("SVC", "SVR", "NuSVR") else 1
    assert size.max() <= bound * (1 + SLACK)
    budget = model.C * model.nu * rows if kind == "NuSVR" else mass
    assert abs(beta.sum() - (model.nu * rows if kind == "OneClassSVM" else 0)) <= SLACK * budget
    outputs = kernel_of(model, X, X[model.support_]) @ beta[model.support_]
    below, positive, negative = size < bound * ON_BOUND, beta > 0, beta < 0

    if kind == "OneClassSVM":
        assert not negative.any()
        return spread(-outputs, below, positive, offset)
    if kind in ("SVC", "NuSVC"):
        assert (beta * y >= 0).all()
        rise, fall = np.where(y > 0, below, negative), np.where(y > 0, positive, below)
        if kind == "SVC":
            return spread(y - outputs, rise, fall, offset)
        return max(spread(-outputs, rise & side, fall & side) for side in (y > 0, y < 0))

    residuals, rise, fall = y - outputs, below | negative, below | positive
    if kind == "NuSVR":
        assert mass <= budget * (1 + SLACK)
        if mass >= budget * (1 - SLACK):
            return max(spread(residuals, rise, positive), spread(residuals, negative, fall))
    # With part of its budget unspent, ν-SVR is ε-SVR with a tube of no width.
    tube = model.epsilon if kind == "SVR" else 0
    gradients = np.r_[
        residuals - np.where(negative, -tube, tube), residuals + np.where(positive, -tube, tube)
    ]
    none = np.zeros(rows, bool)
    return spread(gradients, np.r_[rise, none], np.r_[none, fall], offset)


def rounding_error(model, X, y):
    """One rounding of the largest sum of terms in a gradient, which no solver can get below."""
    vectors = X[model.support_]
    if model.kernel in ("linear", "poly"):
        terms = kernel_of(model, np.abs(X), np.abs(vectors), coef0=abs(model.coef0))
    else:
        terms = np.abs(kernel_of(model, X, vectors))
    if model.kernel == "sigmoid":
        terms += (1 - terms**2) * model.gamma * (np.abs(X) @ np.abs(vectors).T)
    sums = terms @ np.abs(dual_variables(model, len(X))[model.support_])
    return float(ROUNDING * (sums + np.abs(y)).max())


def nu_svc_margin_is_nil(model, X, y):
    """Whether some feasible variables give a normal vector that vanishes beside its terms."""
    gram = kernel_of(model, X, X)
    gram /= np.abs(gram).max()
    values, vectors = np.linalg.eigh(gram.astype(float))
    kept = values > 1e-14 * values[-1]
    features = (vectors[:, kept] * np.sqrt(values[kept])).T * y
    sides, half = np.array([y > 0, y < 0], float), model.nu * len(y) / 2
    wanted = np.r_[np.zeros(len(features)), half, half]
    alpha = lsq_linear(np.vstack([features, sides]), wanted, (0, 1), "bvls", tol=1e-14).x
    beta = alpha * y / (2 * half)
    return np.allclose(sides @ alpha, half, rtol=1e-6) and beta @ gram @ beta < 1e-11
