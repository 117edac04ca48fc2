"""Seeded training problems, from well scaled to past what double precision can resolve."""

from dataclasses import dataclass

import numpy as np

from gramian import SVC, SVR, NuSVC, NuSVR, OneClassSVM

ESTIMATORS = (SVC, NuSVC, OneClassSVM, SVR, NuSVR)
KERNELS = ("linear", "poly", "rbf", "sigmoid")


@dataclass(frozen=True)
class Problem:
    model: object
    X: np.ndarray
    y: np.ndarray


def random_problem(seed, *, standardised, rows=None):
    """Any 20 seeds in a row give each formulation with each kernel."""
    random = np.random.default_rng([seed, standardised])

    def log_uniform(low, high, size=None):
        return np.exp(random.uniform(np.log(low), np.log(high), size))

    estimator, kernel = ESTIMATORS[seed % 5], KERNELS[seed // 5 % 4]
    rows, columns = rows or int(log_uniform(20, 400)), int(log_uniform(2, 13))
    X = random.normal(size=(rows, columns))
    if random.random() < 0.3:
        X[: rows // 3] = X[random.integers(rows // 3, rows, size=rows // 3)]
    y = X @ random.normal(size=columns) / np.sqrt(columns) + np.sin(2 * X[:, 0]) / 2
    y += log_uniform(0.01, 1) * random.normal(size=rows)
    if estimator not in (SVR, NuSVR):
        y = np.where(y > np.quantile(y, random.uniform(0.3, 0.7)), 1.0, -1.0)

    X = (X - X.mean(axis=0)) / X.std(axis=0)
    if not standardised:
        scales = log_uniform(1e-6, 1e6, columns if random.random() < 0.5 else None)
        if random.random() < 0.3:
            X += log_uniform(10, 1e6, columns) * (random.random(columns) < 0.5)
        X *= scales
        if estimator in (SVR, NuSVR) and random.random() < 0.3:
            y *= log_uniform(1e-6, 1e6)

    # Half of the users leave gamma as it would be for standardised data.
    variance = X.var() if random.random() < 0.5 else 1
    most_nu = 2 * min((y > 0).mean(), (y < 0).mean()) if estimator is NuSVC else 1
    parameters = {
        "kernel": kernel,
        "gamma": float(log_uniform(0.1, 3) / (columns * variance)),
        "degree": int(random.integers(2, 4)),
        "coef0": float(random.integers(2)),
        "C": float(log_uniform(0.01, 1e4 if standardised else 1e8)),
        "nu": float(random.uniform(0.05, 0.95) * most_nu),
        "epsilon": float(log_uniform(0.01, 0.5) * y.std()),
    }
    taken = estimator().get_params()
    return Problem(estimator(**{k: v for k, v in parameters.items() if k in taken}), X, y)
