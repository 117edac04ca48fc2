"""Models of every kernel, machine and kind of table, each with new rows to try it on."""

import numpy as np
import pandas as pd
from scipy import sparse

import gramian
from gramian import kernels as k
from kernel_formulas import CASES, random_case

# Each of these would break a comment, a string or a name in C, if it were written as it is.
HOSTILE = ['a"b', "*/ #error /*", "??/", "line\nbreak", "é€😀", "a b", "a_b", "%s@name@\\", "int"]


def blobs(classes=2, rows=90, features=5, seed=0):
    """Overlapping classes of non-negative rows, which floats hold exactly."""
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    means = np.random.default_rng(1).uniform(0, 1.5, (classes, features))
    X = np.abs(means[y] + 0.6 * random.normal(size=(rows, features)))
    return X.astype(np.float32).astype(float), y


def fitted(model, classes=2, labels=None, rows=90, move=lambda X: X):
    X, y = blobs(classes, rows)
    new = blobs(classes, 200, seed=2)[0]
    new[0] = 0
    X, new = (move(part).astype(np.float32).astype(float) for part in (X, new))
    if labels is not None:
        y = labels(X, y) if callable(labels) else np.asarray(labels)[y]
    return model.fit(X, y), new


def with_far_rows(case):
    model, X = case
    return model, (1.5 * X).astype(np.float32).astype(float)


def on_corners(model):
    """Each corner of a square is a class, so the offsets are 0."""
    new = np.random.default_rng(0).uniform(-3, 4, (500, 2)).astype(np.float32).astype(float)
    return model.fit([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 1, 2, 3]), new


def wavy(X, _):
    return np.sin(2 * X[:, 0]) + X[:, 1]


def wide(model, features, rows=60):
    def draw(count, seed):
        X = np.zeros((count, features), dtype=np.float32)
        random = np.random.default_rng(seed)
        for row in X:
            row[random.choice(12, 4) * (features // 12)] = random.uniform(0.1, 1, 4)
        return X.astype(float)

    X = draw(rows, 0)
    return model.fit(sparse.csr_matrix(X), X[:, : features // 2].sum(axis=1) > 1), draw(20, 1)


def table(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": random.lognormal(size=rows).astype(np.float32),
            "label": random.normal(size=rows).astype(np.float32),
            "colour": random.choice(["red", "green", "blue"], rows),
            "constant": 1.0,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
        }
    )
    score = np.log(frame["size"]) + frame["label"] ** 2 / 2 + (frame["colour"] == "red")
    frame.loc[::7, "size"] = np.nan
    frame.loc[::11, "colour"] = None
    return frame, (score + random.normal(size=rows) / 3).to_numpy()


def on_table(model, target=lambda score: score > 1, rows=120, change=lambda frame: frame):
    X, score = table(rows, 0)
    new = table(100, 1)[0]
    new.loc[1:4, "colour"] = "unseen"
    new.loc[5:6, "label"] = np.nan
    new.loc[7:8, "day"] = pd.NaT
    new.loc[9, "size"] = 1e9
    return model.fit(change(X), target(score)), change(new)


def three(labels):
    return lambda score: np.asarray(labels)[np.digitize(score, [0.3, 1.5])]


def hostile_table(frame):
    cells = np.resize(HOSTILE, len(frame))
    columns = {name: np.roll(frame["label"].to_numpy(), n) for n, name in enumerate(HOSTILE[:6])}
    return pd.DataFrame(columns | {"a-b": cells, "x" * 5000: frame["colour"]})


def with_times(frame):
    hours = pd.to_timedelta(np.arange(len(frame)) * 7 % 24, "h")
    return frame.assign(day=frame["day"] + hours, stamp=1.7e9 + frame["label"].astype(float))


def with_code_for_missing(frame):
    return frame.assign(size=frame["size"].fillna(-999))


def kernel_cases():
    random = np.random.default_rng(0)
    cases = [c for c in CASES if c.data in ("signed", "non-negative")]
    cases += [random_case(random, 5, 3) for _ in range(8)]
    kernels = [case.kernel for case in cases if not case.kernel._functions]
    kernels += [
        k.normalize(k.columns(k.normalize(k.poly(2, 1, 1)) + k.laplacian(1, [1, 0]), [3, 1])),
        k.rbf(1, weights=[0] * 5) + k.linear(),
        k.poly(0, 1, 1) + k.rbf(1),
        k.parse("2"),
    ]
    return {
        f"kernel_{n}": lambda kernel=kernel: fitted(gramian.SVC(kernel=kernel), 3, rows=45)
        for n, kernel in enumerate(kernels)
    }


def compressed(case, vectors=6):
    model, X = case
    return gramian.compress(model, X, n_vectors=vectors), X


def classifier(**parameters):
    return gramian.TableClassifier(**{"C": 1, "gamma": 0.3, "folds": 2} | parameters)


SVC, Ridge, Logistic = gramian.SVC, gramian.KernelRidge, gramian.KernelLogisticRegression
MIXED = k.rbf(1) + k.laplacian(1) * k.cosine() + k.chi2(1) + k.columns(k.intersection(), [0, 1])
MODELS = kernel_cases() | {
    "two_classes": lambda: fitted(SVC(probability=True, random_state=0), labels=["yes", "no"]),
    "six_classes": lambda: fitted(SVC(probability=True, random_state=0), 6, [5, -3, 9, 0, 2, 7]),
    "twenty_classes": lambda: fitted(SVC(probability=True, random_state=0), 20, rows=300),
    "pairs": lambda: fitted(SVC(decision_function_shape="ovo"), 5, [4.0, 2.0, 3.0, 1.0, 0.0]),
    "broken_ties": lambda: fitted(SVC(break_ties=True, kernel="linear"), 8),
    "linear_pairs": lambda: fitted(SVC(kernel="linear"), 8),
    "hostile_labels": lambda: fitted(SVC(), len(HOSTILE), HOSTILE),
    "truths": lambda: fitted(gramian.NuSVC(), labels=[True, False]),
    "large_c": lambda: fitted(SVC(C=1e6, gamma=0.02), rows=150),
    "small_c": lambda: fitted(SVC(C=1e-6), 3, [0, 0, 1]),
    "far_from_zero": lambda: fitted(SVC(gamma=1), move=lambda X: X + 1e5),
    "far_apart": lambda: fitted(SVC(gamma=1), move=lambda X: X + [1e7, 0, 0, 0, 0] * (X > 1)),
    "svr": lambda: fitted(gramian.SVR(), labels=wavy),
    "nu_svr": lambda: fitted(gramian.NuSVR(kernel="linear"), labels=wavy),
    "no_support_vectors": lambda: fitted(gramian.SVR(epsilon=100), labels=wavy),
    "one_class": lambda: fitted(gramian.OneClassSVM(nu=0.2)),
    "linear_svc": lambda: fitted(gramian.LinearSVC(fit_intercept=False)),
    "linear_svc_of_four": lambda: fitted(gramian.LinearSVC(), 4, list("dbca")),
    "linear_svr": lambda: fitted(gramian.LinearSVR(), labels=wavy),
    "ridge": lambda: fitted(Ridge(kernel="rbf", alpha=1e-7), labels=wavy),
    "ridge_of_two": lambda: fitted(Ridge(kernel="poly"), labels=lambda X, _: X[:, :2] ** 2),
    "ridge_of_a_column": lambda: fitted(Ridge(), labels=lambda X, _: X[:, :1]),
    "logistic": lambda: fitted(Logistic()),
    "logistic_of_four": lambda: fitted(Logistic(C=100), 4),
    "perceptron": lambda: fitted(gramian.KernelPerceptron(random_state=0), 3),
    "tied_offsets": lambda: with_far_rows(
        fitted(gramian.KernelPerceptron(gamma=10, random_state=0), 3)
    ),
    "zero_offsets": lambda: on_corners(SVC(gamma=10)),
    "tuned_svc": lambda: fitted(gramian.TunedSVC(C=[1, 4], gamma=[1], cv=2), 3, list("bca")),
    "tuned_svr": lambda: fitted(gramian.TunedSVR(C=[1], gamma=[1], cv=2), labels=wavy),
    "low_rank": lambda: fitted(SVC(approximate="low_rank:20", probability=True), 3, rows=300),
    "cells": lambda: fitted(SVC(approximate="cells:60", probability=True), 4, rows=500),
    "large_cells": lambda: fitted(SVC(approximate="cells:150", kernel=MIXED), rows=500),
    "linear_cells": lambda: fitted(SVC(approximate="cells:60", kernel="linear"), rows=300),
    "ridge_cells": lambda: fitted(Ridge(kernel="rbf", approximate="cells:50"), 2, wavy, 300),
    "logistic_cells": lambda: fitted(Logistic(approximate="cells:60"), 3, rows=300),
    "compressed_two": lambda: compressed(MODELS["two_classes"]()),
    "compressed_six": lambda: compressed(MODELS["six_classes"]()),
    "compressed_pairs": lambda: compressed(MODELS["pairs"]()),
    "compressed_and_kept": lambda: compressed(MODELS["pairs"](), 1000),
    "compressed_ridge": lambda: compressed(MODELS["ridge_of_two"]()),
    "compressed_one_class": lambda: compressed(MODELS["one_class"]()),
    "table_compressed": lambda: compressed(MODELS["table_of_three"]()),
    "table_compressed_threshold": lambda: compressed(MODELS["table_threshold"]()),
    "sparse": lambda: wide(SVC(kernel=MIXED), 60),
    "sparse_and_wide": lambda: wide(Logistic(kernel=MIXED), 72_000),
    "sparse_cells": lambda: wide(Logistic(gamma=1, approximate="cells:50"), 48_000, 110),
    "sparse_weights": lambda: wide(SVC(kernel="linear"), 600),
    "pca": lambda: fitted(gramian.KernelPCA(3, kernel="rbf")),
    "nystroem": lambda: fitted(gramian.Nystroem(n_components=10, random_state=0)),
    "fourier": lambda: fitted(gramian.RandomFourierFeatures(n_components=10, random_state=0)),
    "table": lambda: on_table(classifier()),
    "table_of_three": lambda: on_table(classifier(), three(["b", "C", "a"])),
    "table_ridge": lambda: on_table(classifier(machine="ridge"), three(["10", "9", "8"])),
    "table_perceptron": lambda: on_table(classifier(machine="perceptron", C=None)),
    "table_threshold": lambda: on_table(
        classifier(threshold=0.3, pos_label="10"), lambda score: np.where(score > 1, "10", "9")
    ),
    "table_logistic": lambda: on_table(classifier(machine="logistic", threshold=0.7)),
    "table_learned": lambda: on_table(gramian.TableClassifier(machine="learned"), three([3, 1, 2])),
    "table_regression": lambda: on_table(
        gramian.TableRegressor(C=1, gamma=0.3, epsilon=5, folds=2), lambda score: 1e3 * score
    ),
    "table_squared": lambda: on_table(
        gramian.TableRegressor(machine="learned"), lambda score: np.exp(score), 200
    ),
    "table_cells": lambda: on_table(classifier(approximate="cells:50"), rows=300),
    "table_anomalies": lambda: on_table(gramian.TableAnomalyDetector(nu=0.2, gamma=0.3, folds=2)),
    "table_hostile": lambda: on_table(classifier(), three(HOSTILE), change=hostile_table),
    "table_times": lambda: on_table(classifier(), change=with_times),
    "table_missing_code": lambda: on_table(
        classifier(missing_values=[-999]), change=with_code_for_missing
    ),
}
