#!/usr/bin/env python3
"""Times the prediction of one row, on one thread, beside scikit-learn and its ONNX export."""

import io
import subprocess
import sys
import tempfile
import time
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

import numpy as np
import onnxruntime
from skl2onnx import to_onnx
from sklearn import svm
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import gramian
from arguments import add_folders, add_tools
from measure import RunFailed, run_process
from report import OURS, markdown_table
from table_peer import preprocessing_for
from tables import CASES, Case, splits
from workloads import Workload, load_arrays, prepare_file, prepare_subset, read_workloads

WORKLOADS = ("a9a", "ijcnn1", "cod-rna", "letter")
TABLES = ("penguins", "titanic", "sms_spam", "housing", "adult")
PARTS = ("onnx", "c", "compressed")
TIMED_ROWS = 200
# An export that agrees less with its model is broken, and its time means nothing.
LEAST_AGREEMENT = 0.98

# Predicts every row by itself, and gives the predictions and the seconds that each took.
Pass: TypeAlias = Callable[[], tuple[Sequence[Any], Sequence[float]]]


def in_python(predict: Callable[[Any], Any], X: Any) -> Pass:
    rows = [X[k : k + 1].copy() for k in range(len(X))]

    def run() -> tuple[list[Any], list[float]]:
        predictions, seconds = [], []
        for row in rows:
            start = time.perf_counter()
            predicted = predict(row)
            seconds.append(time.perf_counter() - start)
            predictions.append(predicted[0])
        return predictions, seconds

    return run


def in_onnx_runtime(model: bytes, X: Any) -> Pass:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    features, labels = session.get_inputs()[0].name, [session.get_outputs()[0].name]
    return in_python(lambda row: session.run(labels, {features: row})[0], X.astype(np.float32))


def as_onnx(model: Any, X: Any, folder: Path) -> Pass:
    gramian.export(model, folder / "m.onnx")
    return in_onnx_runtime((folder / "m.onnx").read_bytes(), X)


def as_c(model: Any, X: Any, folder: Path) -> Pass:
    gramian.export(model, folder / "m.c")
    loop, program = Path(__file__).with_name("latency_loop.c"), folder / "latency_loop"
    run_process(["cc", "-O2", "-I", folder, loop, folder / "m.c", "-lm", "-o", program])

    def run() -> tuple[list[Any], list[float]]:
        command, rows = [str(program), *map(str, X.shape)], X.astype(np.float32).tobytes()
        printed = subprocess.run(command, input=rows, capture_output=True, check=True).stdout
        places, seconds = np.loadtxt(io.BytesIO(printed), ndmin=2).T
        return model.classes_[places.astype(int)].tolist(), seconds.tolist()

    return run


def checked(export: Pass, model: Any, X: Any) -> Pass:
    agreement = np.mean(export()[0] == model.predict(X))
    if agreement < LEAST_AGREEMENT:
        raise RunFailed(f"An export agrees with its model on only {agreement:.1%} of the rows.")
    return export


def median_times(passes: dict[str, Pass], rounds: int) -> dict[str, str]:
    seconds: dict[str, list[float]] = {name: [] for name in passes}
    # They take turns, so that a busy spell on the machine slows them all.
    with threadpool_limits(1):
        for _ in range(rounds):
            for name, run in passes.items():
                seconds[name] += run()[1]
    return {f"{name}, µs": f"{1e6 * median(each):.1f}" for name, each in seconds.items()}


def time_workload(workload: Workload, arguments: Namespace, folder: Path) -> dict[str, str]:
    files = prepare_subset(
        workload.name, arguments.rows, TIMED_ROWS, arguments.data, arguments.work
    )
    data = load_arrays(files, arguments.work)
    training, X = (data.train_rows, data.train_targets.astype(int)), data.test_rows
    parameters: dict[str, Any] = workload.estimator_arguments()
    # With "ovr", the export would spend time on scores that the labels do not need.
    theirs = svm.SVC(**parameters, decision_function_shape="ovo").fit(*training)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        converted = to_onnx(theirs, X[:1].astype(np.float32), options={"zipmap": False})
    their_export = converted.SerializeToString()
    passes = {
        "scikit-learn": in_python(theirs.predict, X),
        "scikit-learn as ONNX": checked(in_onnx_runtime(their_export, X), theirs, X),
    }
    ours = gramian.SVC(**parameters).fit(*training)
    vectors = len(ours.support_)
    models: dict[str, Any] = {OURS: ours}
    if "compressed" in arguments.parts:
        models["A tenth"] = gramian.compress(ours, *training, n_vectors=max(vectors // 10, 1))
    for name, model in models.items():
        model.n_jobs = 1
        passes[name] = in_python(model.predict, X)
        for form, export in ("ONNX", as_onnx), ("C", as_c):
            if form.lower() in arguments.parts:
                exported = export(model, X, Path(tempfile.mkdtemp(dir=folder)))
                passes[f"{name} as {form}"] = checked(exported, model, X)
    times = median_times(passes, arguments.rounds)
    return {"Workload": workload.name, "Support vectors": str(vectors), **times}


def time_table(case: Case, arguments: Namespace, folder: Path) -> dict[str, str]:
    path = prepare_file(f"{case.name}.csv", arguments.data, arguments.work)
    train, test = next(splits(path, case))
    train, X = train[: arguments.table_rows], test[:TIMED_ROWS].drop(columns=case.target)
    train_file, model_file = folder / "train.csv", folder / "model"
    train.to_csv(train_file, index=False)
    program = arguments.gramian / "gramian"
    run_process([program, "fit", train_file, "--target", case.target, "-o", model_file])
    loaded: Any = gramian.load(model_file)
    estimator = loaded.as_estimator()
    loaded.n_jobs = estimator.n_jobs = 1
    features, targets = train.drop(columns=case.target), train[case.target]
    machine = svm.SVR() if case.regression else svm.SVC()
    pipeline = make_pipeline(preprocessing_for(features), machine).fit(features, targets)
    passes = {
        "scikit-learn": in_python(pipeline.predict, X),
        "`gramian.load`": in_python(loaded.predict, X),
        "Table estimator": in_python(estimator.predict, X),
    }
    with warnings.catch_warnings(action="ignore"):  # Some rows have a category that is new.
        times = median_times(passes, arguments.rounds)
    return {"Table": case.name, "Columns": str(X.shape[1]), "Machine": estimator.machine_, **times}


def print_table(rows: Sequence[dict[str, str]]) -> None:
    if rows:
        print(markdown_table(list(rows[0]), (list(row.values()) for row in rows)), end="\n\n")
        sys.stdout.flush()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_folders(parser, "folder of NAME.train, NAME.test and NAME.csv, plain or .xz")
    add_tools(parser)
    names = [*WORKLOADS, *TABLES]
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME")
    parser.add_argument(
        "--parts",
        nargs="*",
        choices=PARTS,
        default=PARTS,
        help="which other forms of gramian's SVC to time (default: all)",
    )
    parser.add_argument("--rows", type=int, default=10_000, help="to train on (default: 10000)")
    parser.add_argument("--table-rows", type=int, default=2000, help="likewise (default: 2000)")
    parser.add_argument("--rounds", type=int, default=5, help="passes over the rows (default: 5)")
    arguments = parser.parse_args()
    workloads = [read_workloads()[name] for name in WORKLOADS if name in arguments.only]
    cases = [case for case in CASES if case.name in TABLES and case.name in arguments.only]
    with tempfile.TemporaryDirectory() as folder:
        print_table([time_workload(workload, arguments, Path(folder)) for workload in workloads])
        print_table([time_table(case, arguments, Path(folder)) for case in cases])
    print(
        f"Each time is the median over up to {TIMED_ROWS} test rows, which are predicted one by "
        "one. C is timed in a C loop, and all else from Python. A row of a table is a pandas frame."
    )


if __name__ == "__main__":
    try:
        main()
    except (RunFailed, OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
