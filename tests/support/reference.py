"""Kernels and LIBSVM files in plain NumPy, sharing no code with gramian."""

from pathlib import Path

import numpy as np


def kernel_matrix(X, Z, kernel="rbf", gamma=1.0, degree=3, coef0=0.0):
    """In extended precision, with distances from direct differences."""
    X, Z = np.asarray(X, np.longdouble), np.asarray(Z, np.longdouble)
    if kernel == "rbf":
        squares = ((x[:, None] - z) ** 2 for x, z in zip(X.T, Z.T, strict=True))
        return np.exp(-gamma * sum(squares))
    products = X @ Z.T
    if kernel == "linear":
        return products
    if kernel == "sigmoid":
        return np.tanh(gamma * products + coef0)
    return np.prod([gamma * products + coef0] * degree, axis=0)


def parse_lines(lines):
    """The leading number of each line, and its {index: value}."""
    leading, rows = [], []
    for line in lines:
        if words := line.partition("#")[0].split():
            pairs = (word.split(":") for word in words[1:] if not word.startswith("qid:"))
            leading.append(float(words[0]))
            rows.append({int(index): float(value) for index, value in pairs})
    return np.array(leading), rows


def read_lines(path):
    return parse_lines(Path(path).read_text(encoding="utf-8-sig").splitlines())


def to_dense(*tables):
    """An array for each list of rows, with a column for each index that any of them uses."""
    indices = sorted({index for rows in tables for row in rows for index in row})
    return [
        np.array([[row.get(i, 0.0) for i in indices] for row in rows]).reshape(-1, len(indices))
        for rows in tables
    ]


class ModelFile:
    """A LIBSVM model with one decision function."""

    def __init__(self, path):
        header, _, body = Path(path).read_text().partition("\nSV\n")
        self.header = dict(line.split(maxsplit=1) for line in header.splitlines())
        self.coefficients, self.vectors = parse_lines(body.splitlines())
        self.rho = float(self.header["rho"])
        self.labels = [float(label) for label in self.header.get("label", "").split()]

    def decision_values(self, rows):
        """Positive for the larger label."""
        values = self._kernel(rows) @ self.coefficients - self.rho
        return (values if self.labels[:1] >= self.labels[1:] else -values).astype(float)

    def squared_norm(self):
        return float(self.coefficients @ self._kernel(self.vectors) @ self.coefficients)

    def _kernel(self, rows):
        return kernel_matrix(
            *to_dense(rows, self.vectors),
            kernel=self.header["kernel_type"].replace("polynomial", "poly"),
            gamma=float(self.header.get("gamma", 0)),
            degree=int(self.header.get("degree", 0)),
            coef0=float(self.header.get("coef0", 0)),
        )
