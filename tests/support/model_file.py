"""Reads a model file as docs/reference/model-format.md describes it, without gramian's reader."""

import io
import itertools
import struct

import numpy as np
from scipy.spatial.distance import cdist


def read_sections(path):
    file = io.BytesIO(path.read_bytes()[16:])
    sections = {}
    for _ in range(*struct.unpack("<I", file.read(4))):
        name = file.read(*struct.unpack("<I", file.read(4))).decode()
        kind, count = struct.unpack("<BQ", file.read(9))
        dtype = np.dtype(["u1", "<f8", "<f4", "<i8", "<i4"][kind])
        content = file.read(count * dtype.itemsize)
        sections[name] = np.frombuffer(content, dtype) if kind else content
    return sections


def class_scores(path, gamma):
    """The function that explanations of a table classifier are about, in plain NumPy.

    It is for columns of numbers and an RBF kernel. Its classes are in the file's order.
    """
    sections = read_sections(path)
    machine = sections["table.machine"].decode()
    count = len(sections["table.classes.lengths"])
    centre, scale = sections["encoder.numbers"].reshape(-1, 5)[:, :2].T
    centre, scale = (each[sections["encoder.columns"][::7] != 0] for each in (centre, scale))
    name = "svm.support_vectors" if machine == "svm" else f"{machine}.centres"
    centres = sections[f"{name}.values"].reshape(-1, len(centre))

    def odds_of_second(kernel, number, first, second):
        if machine == "svm":
            owner = np.repeat(np.arange(count), sections["svm.support_counts"])
            table = sections["svm.coefficients.values"].reshape(count - 1, -1)
            own = table[second - 1] * (owner == first) + table[first] * (owner == second)
            value = kernel @ own - sections["svm.rho"][number]
            a, b = sections["svm.probability_a"][number], sections["svm.probability_b"][number]
            return a * value + b
        table = sections[f"{machine}.coefficients"].reshape(len(centres), -1)
        values = kernel @ table + sections[f"{machine}.offsets"]
        value = -values[:, 0] if count == 2 else values[:, first] - values[:, second]
        if machine == "logistic":
            return -value
        a, b = sections["table.sigmoids"].reshape(-1, 2)[number]
        return a * value + b

    def scores(rows):
        kernel = np.exp(-gamma * cdist((rows - centre) / scale, centres, "sqeuclidean"))
        odds = np.zeros((len(rows), count, count))
        for number, (first, second) in enumerate(itertools.combinations(range(count), 2)):
            odds[:, second, first] = odds_of_second(kernel, number, first, second)
            odds[:, first, second] = -odds[:, second, first]
        return odds[:, 1, 0] if count == 2 else odds.mean(axis=2)

    return scores
