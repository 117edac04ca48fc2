"""svm-train and svm-predict beside LIBSVM 3.37 (libsvm-official) and Debian's programs."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from libsvm import svm, svmutil

from libsvm_tools import original_tool

TRAINING_ROWS = 150
TEST_ROWS = 500
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
# The sigmoid's parameters keep its matrix close to definite, so that there is one optimum.
KERNELS = ["-t 0", "-t 1 -d 2 -r 1", "-t 2", "-t 3 -g 0.01 -r -0.5", "-t 4"]


@pytest.fixture
def problem(write_rows):
    """Writes `train` and `test` for a formulation."""

    def write(formulation, precomputed=False):
        random = np.random.default_rng(formulation)
        count = TRAINING_ROWS + TEST_ROWS
        classes = random.integers(3, size=count)
        rows = (random.normal(size=(count, 5)) + 2 * np.eye(5)[classes] + 0.5).round(4)
        rows[random.random(rows.shape) < 0.1] = 0
        labels = [
            np.array([7, -2, 3])[classes],
            np.array([7, -2, 3])[classes],
            np.ones(count),
            np.sin(rows[:, 0]) + rows[:, 1] / 2 + random.normal(size=count) / 5,
        ][min(formulation, 3)]
        if precomputed:
            rows = np.exp(-0.2 * ((rows[:, None] - rows[:TRAINING_ROWS]) ** 2).sum(axis=2))
        for name, part in ("train", slice(TRAINING_ROWS)), ("test", slice(TRAINING_ROWS, None)):
            write_rows(name, labels[part], rows[part])
            if precomputed:
                lines = Path(name).read_text().splitlines(keepends=True)
                with_serials = [s.replace(" ", f" 0:{i} ", 1) for i, s in enumerate(lines, 1)]
                Path(name).write_text("".join(with_serials))

    return write


def libsvm_train(options, path):
    labels, rows = svmutil.svm_read_problem("train")
    svmutil.svm_save_model(path, svmutil.svm_train(labels, rows, f"-q {options}"))


def libsvm_predict(path):
    # svmutil.svm_predict overruns its buffer for a nu-SVC of three classes, so C is called.
    model = svmutil.svm_load_model(path)
    _, rows = svmutil.svm_read_problem("test")
    precomputed = model.param.kernel_type == svm.kernel_names.PRECOMPUTED
    nodes = (svm.gen_svm_nodearray(row, isKernel=precomputed)[0] for row in rows)
    return np.array([svm.libsvm.svm_predict(model, row) for row in nodes])


def libsvm_probabilities(path):
    labels, rows = svmutil.svm_read_problem("test")
    predicted, _, table = svmutil.svm_predict(labels, rows, svmutil.svm_load_model(path), "-q -b 1")
    return np.array(predicted), np.array(table)


def debian(command):
    name, *arguments = command.split()
    done = subprocess.run(
        [original_tool(name), *arguments], capture_output=True, text=True, check=True
    )
    return done.stdout


def assert_agree(formulation, ours, theirs):
    if formulation >= 3:
        np.testing.assert_allclose(ours, theirs, atol=5e-3)
    else:
        assert np.sum(ours != theirs) <= 0.002 * TEST_ROWS


def header(path):
    return Path(path).read_text().split("SV\n")[0]


def wording(text):
    """The lines without their numbers and without LIBSVM's progress marks."""
    return [re.sub(NUMBER, "#", line) for line in text.splitlines() if line.strip(".*")]


def numbers_after(key, text):
    return [float(number) for number in re.findall(rf"\b{key} = ({NUMBER})", text)]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("formulation", range(5))
def test_predictions_agree_and_models_load_both_ways(tool, problem, formulation, kernel):
    problem(formulation, precomputed=kernel == "-t 4")
    options = f"-s {formulation} {kernel} -e 0.00001"
    tool(f"svm-train {options} train ours")
    libsvm_train(options, "theirs")
    expected = libsvm_predict("theirs")

    assert wording(header("ours")) == wording(header("theirs"))
    assert_agree(formulation, libsvm_predict("ours"), expected)
    for model in "ours", "theirs":
        tool(f"svm-predict test {model} out")
        assert_agree(formulation, np.loadtxt("out"), expected)


@pytest.mark.parametrize(
    ("formulation", "first_line"),
    [(0, "labels {}"), (1, "labels {}"), (2, "label normal outlier")],
)
def test_probabilities_agree_on_either_model(tool, problem, formulation, first_line):
    problem(formulation)
    tool(f"svm-train -s {formulation} -b 1 train ours")
    libsvm_train(f"-s {formulation} -b 1", "theirs")
    assert wording(header("ours")) == wording(header("theirs"))
    for model in "ours", "theirs":
        labels, probabilities = libsvm_probabilities(model)
        tool(f"svm-predict -b 1 test {model} out")
        classes = " ".join(map(str, svmutil.svm_load_model(model).get_labels()))
        assert Path("out").read_text().splitlines()[0] == first_line.format(classes)
        table = np.loadtxt("out", skiprows=1)
        assert_agree(formulation, table[:, 0], labels)
        # One-class probabilities move in steps, and LIBSVM's coupling stops early.
        assert np.mean(np.abs(table[:, 1:] - probabilities) < 0.01) >= 0.998


@pytest.mark.parametrize("formulation", range(5))
def test_the_printed_lines_are_libsvms(tool, problem, formulation):
    problem(formulation)
    options = f"-s {formulation} -e 0.00001"
    ours = tool(f"svm-train {options} train").stdout
    theirs = debian(f"svm-train {options} train theirs")
    assert wording(ours) == wording(theirs)
    for key in "obj", "rho", "nu", "C", "epsilon":
        assert numbers_after(key, ours) == pytest.approx(numbers_after(key, theirs), 1e-3, 1e-3)
    for key in "nSV", "nBSV":
        assert numbers_after(key, ours) == pytest.approx(numbers_after(key, theirs), abs=1)

    ours = tool("svm-predict test train.model out").stdout
    theirs = debian("svm-predict test train.model out")
    assert wording(ours) == wording(theirs)
    assert list(map(float, re.findall(NUMBER, ours))) == pytest.approx(
        list(map(float, re.findall(NUMBER, theirs))), rel=1e-3
    )

    for flags in "-v 3", "-q -v 3":
        command = f"svm-train {options} {flags} train"
        assert wording(tool(command).stdout) == wording(debian(command))


@pytest.mark.parametrize("formulation", [0, 3])
def test_leave_one_out_gives_libsvms_score(tool, two_classes, formulation):
    command = f"svm-train -q -s {formulation} -e 0.00001 -v 80 train"
    ours, theirs = (re.findall(NUMBER, text) for text in (tool(command).stdout, debian(command)))
    assert list(map(float, ours)) == pytest.approx(list(map(float, theirs)), rel=1e-3)
    assert not Path("train.model").exists()


def test_regression_with_probabilities_prints_the_laplace_scale(tool, problem):
    problem(3)
    assert re.search(r"sigma= [\d.]+\n$", tool("svm-train -s 3 -b 1 train model").stdout)
    for flag in "01":
        command = f"svm-predict -b {flag} test model out"
        assert tool(command).stdout.splitlines()[:-2] == debian(command).splitlines()[:-2]


@pytest.mark.parametrize(
    "options", ["-w7 5 -w-2 0.2", "-w7 2 -w7 3", "-c 20 -g 0 -h 0 -m 0.5", "-s 1 -n 0.25"]
)
def test_options_mean_what_they_mean_to_libsvm(tool, problem, options):
    problem(0)
    command = f"svm-train {options} -e 0.00001 train model"
    expected = numbers_after("obj", debian(command))
    assert numbers_after("obj", tool(command).stdout) == pytest.approx(expected, rel=1e-4)


def test_a_shuffled_subset_of_precomputed_rows(tool, problem):
    problem(0, precomputed=True)
    lines = Path("train").read_text().splitlines(keepends=True)
    Path("train").write_text("".join(np.random.default_rng(0).permutation(lines)[:90]))
    tool("svm-train -t 4 -e 0.00001 train ours")
    debian("svm-train -t 4 -e 0.00001 train theirs")
    tool("svm-predict test ours out")
    assert_agree(0, np.loadtxt("out"), libsvm_predict("theirs"))


def test_svm_grid_drives_svm_train(tool, binaries, two_classes):
    grid = f"-svmtrain {binaries / 'svm-train'} -gnuplot null -log2c -1,3,2 -log2g -3,1,2 train"
    cost, gamma, rate = debian(f"svm-grid {grid}").splitlines()[-1].split()
    assert len(Path("train.out").read_text().splitlines()) == 9
    score = tool(f"svm-train -q -c {cost} -g {gamma} -v 5 train").stdout
    assert numbers_after("Accuracy", score) == [float(rate)]
