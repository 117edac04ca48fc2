"""Each kernel beside its definition, written out for one pair of rows."""

import itertools
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.gaussian_process.kernels import Matern

from gramian import kernels as k


@dataclass(frozen=True)
class Case:
    kernel: k.Kernel
    formula: Callable
    data: str = "signed"  # Or "non-negative", "dna" (of one length) or "words".
    semi_definite: bool = True

    def matrix(self, X, Z):
        return np.array([[self.formula(x, z) for z in Z] for x in X], dtype=float)


def dot(x, z):
    return x @ z


def gaussian(gamma, weights=1):
    return lambda x, z: math.exp(-gamma * np.sum(weights * (x - z) ** 2))


def polynomial(degree, gamma, coef0):
    return lambda x, z: (gamma * (x @ z) + coef0) ** degree


def manhattan(gamma, weights=1):
    return lambda x, z: math.exp(-gamma * np.sum(weights * np.abs(x - z)))


def matern(scale, nu):
    return lambda x, z: Matern(scale, nu=nu)([x], [z])[0, 0]


def chi2(x, z):
    return math.exp(-0.3 * sum((a - b) ** 2 / (a + b) for a, b in zip(x, z, strict=True) if a + b))


def normalized(formula):
    def value(x, z):
        scale = math.sqrt(formula(x, x) * formula(z, z))
        return formula(x, z) / scale if scale else 0

    return value


def on(formula, columns):
    return lambda x, z: formula(x[columns], z[columns])


def mers(text, length):
    return [text[i : i + length] for i in range(len(text) - length + 1)]


def opposite_strand(text):
    return text[::-1].translate(str.maketrans("ACGT", "TGCA"))


def counted(features, prepare=lambda text: [text]):
    """The dot product of the counts of features, over the strings that `prepare` gives."""

    def value(x, z):
        left, right = (Counter(f for s in prepare(t) for f in features(s)) for t in (x, z))
        return sum(count * right[feature] for feature, count in left.items())

    return value


def spectrum(length):
    return lambda text: mers(text, length)


def neighbours(length, m, alphabet="ACGT"):
    words = list(itertools.product(alphabet, repeat=length))
    return lambda text: [
        word for mer in mers(text, length) for word in words if sum(map(str.__ne__, mer, word)) <= m
    ]


def weighted_degree(d):
    def value(x, z):
        agreements = [sum(map(str.__eq__, mers(x, n), mers(z, n))) for n in range(1, d + 1)]
        return sum(2 * (d - i) / (d * (d + 1)) * count for i, count in enumerate(agreements))

    return value


def both_strands(text):
    return [text, opposite_strand(text)]


def folded(text):
    return [text.encode().lower().decode()]


def block_dot(X, Z):
    return X @ Z.T


RBF = Case(k.rbf(0.3), gaussian(0.3))
POLY = Case(k.poly(2, 0.25, 0.5), polynomial(2, 0.25, 0.5))
LAPLACIAN = Case(k.laplacian(0.2), manhattan(0.2))
rbf, poly, laplacian = RBF.formula, POLY.formula, LAPLACIAN.formula
WEIGHTS = np.array([0.5, 0, 2.25, 0.1, 1 / 3])

NUMERIC_LEAVES = [
    RBF,
    POLY,
    LAPLACIAN,
    Case(k.linear(), dot),
    Case(k.rbf(sigma=2), gaussian(1 / 8)),
    Case(k.cosine(), normalized(dot)),
    *(Case(k.matern(1.7, nu), matern(1.7, nu)) for nu in (0.5, 1.5, 2.5)),
    Case(k.chi2(0.3), chi2, "non-negative"),
    Case(k.intersection(), lambda x, z: np.minimum(x, z).sum(), "non-negative"),
    Case(k.function(block_dot), dot),
]

CASES = [
    *NUMERIC_LEAVES,
    Case(k.sigmoid(0.2, -0.5), lambda x, z: math.tanh(0.2 * (x @ z) - 0.5), semi_definite=False),
    Case(k.poly(3, 0.2, -1), polynomial(3, 0.2, -1), semi_definite=False),
    Case(k.spectrum(2), counted(spectrum(2)), "words"),
    Case(k.spectrum(2, fold_case=True), counted(spectrum(2), folded), "words"),
    Case(k.spectrum(3, reverse_complement=True), counted(spectrum(3), both_strands), "dna"),
    Case(k.mismatch(3, 1), counted(neighbours(3, 1)), "dna"),
    Case(k.mismatch(3, 2, alphabet=5), counted(neighbours(3, 2, "ACGTN")), "dna"),
    Case(k.mismatch(2, 1, reverse_complement=True), counted(neighbours(2, 1), both_strands), "dna"),
    Case(k.weighted_degree(4), weighted_degree(4), "dna"),
    Case(
        k.normalize(k.spectrum(2)) + 0.5 * k.weighted_degree(2) ** 2,
        lambda x, z: normalized(counted(spectrum(2)))(x, z) + 0.5 * weighted_degree(2)(x, z) ** 2,
        "dna",
    ),
    Case(RBF.kernel + POLY.kernel, lambda x, z: rbf(x, z) + poly(x, z)),
    Case(LAPLACIAN.kernel * POLY.kernel, lambda x, z: laplacian(x, z) * poly(x, z)),
    Case(2.5 * RBF.kernel, lambda x, z: 2.5 * rbf(x, z)),
    Case(RBF.kernel + 1.5, lambda x, z: rbf(x, z) + 1.5),
    Case((RBF.kernel + k.linear()) ** 3, lambda x, z: (rbf(x, z) + x @ z) ** 3),
    Case(k.exp(0.1 * k.linear()), lambda x, z: math.exp(0.1 * (x @ z))),
    Case(k.normalize(POLY.kernel), normalized(poly)),
    Case(k.normalize(k.linear()), normalized(dot)),
    Case(k.columns(RBF.kernel, [3, 0]), on(rbf, [3, 0])),
    Case(k.columns(k.columns(POLY.kernel, [0, 2]), [4, 1, 2]), on(poly, [4, 2])),
    Case(k.laplacian(0.2, WEIGHTS), manhattan(0.2, WEIGHTS)),
    Case(
        k.rbf(0.3, weights=WEIGHTS) + POLY.kernel + RBF.kernel,
        lambda x, z: gaussian(0.3, WEIGHTS)(x, z) + poly(x, z) + rbf(x, z),
    ),
    Case(
        k.columns(k.laplacian(1, WEIGHTS[:3]), [4, 1, 0]), on(manhattan(1, WEIGHTS[:3]), [4, 1, 0])
    ),
    Case(RBF.kernel + block_dot, lambda x, z: rbf(x, z) + x @ z),
    Case(k.normalize(k.columns(block_dot, [1, 2])), normalized(on(dot, [1, 2]))),
]


def random_case(random, columns, depth):
    """An expression on non-negative rows of so many columns."""
    if depth == 0:
        leaf = NUMERIC_LEAVES[random.integers(len(NUMERIC_LEAVES))]
        return Case(leaf.kernel, leaf.formula, "non-negative")
    subset = random.permutation(columns)[: max(columns - 1, 1)]
    a, b = (random_case(random, columns, random.integers(low, depth)) for low in (depth - 1, 0))
    narrow = random_case(random, len(subset), depth - 1)
    f, g, weight = a.formula, b.formula, random.uniform(0.1, 2)
    choices = [
        (a.kernel + b.kernel, lambda x, z: f(x, z) + g(x, z)),
        (b.kernel + a.kernel, lambda x, z: f(x, z) + g(x, z)),
        (b.kernel * a.kernel, lambda x, z: f(x, z) * g(x, z)),
        (a.kernel * weight, lambda x, z: weight * f(x, z)),
        (weight + a.kernel, lambda x, z: weight + f(x, z)),
        (a.kernel**2, lambda x, z: f(x, z) ** 2),
        (k.exp(k.normalize(a.kernel)), lambda x, z: math.exp(normalized(f)(x, z))),
        (k.columns(narrow.kernel, subset), on(narrow.formula, subset)),
    ]
    return Case(*choices[random.integers(len(choices))], "non-negative")
