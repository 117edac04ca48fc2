"""Models move between this machine's build and another, and both fit and predict alike.

GRAMIAN_BUILD names the first, and OTHER_PROGRAMS the folder of the second's programs.
"""

import io
from pathlib import Path

import pandas as pd
import pytest

FITS = [
    ["--target", "kind"],
    ["--target", "price"],
    ["--target", "kind", "--machine", "logistic"],
    ["--target", "price", "--machine", "ridge"],
]


def predictions(programs, model):
    return pd.read_csv(io.BytesIO(programs("gramian", "predict", model, "t.csv").stdout))


@pytest.mark.parametrize("flags", FITS, ids=" ".join)
def test_a_table_is_fitted_and_predicted_alike(ours, other, table, flags):
    ours("gramian", "fit", "t.csv", *flags, "--output", "ours.model")
    other("gramian", "fit", "t.csv", *flags, "--output", "other.model")
    expected = predictions(ours, "ours.model")
    assert len(expected) == len(table)

    # The systems' exp() and log() may differ in the last digit.
    moved_there = predictions(other, "ours.model")
    pd.testing.assert_frame_equal(moved_there, expected, rtol=1e-6, atol=1e-9)
    fitted_there = predictions(other, "other.model")
    moved_here = predictions(ours, "other.model")
    pd.testing.assert_frame_equal(moved_here, fitted_there, rtol=1e-6, atol=1e-9)
    pd.testing.assert_frame_equal(fitted_there, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.usefixtures("libsvm_rows")
@pytest.mark.parametrize("flags", ["-c 8", "-s 3 -t 1", "-s 2 -n 0.2"])
def test_libsvms_tools_write_the_same_bytes(ours, other, flags):
    def outputs(programs):
        scaled = programs("svm-scale", "-s", "ranges", "rows.txt").stdout
        Path("scaled").write_bytes(scaled)
        log = programs("svm-train", *flags.split(), "scaled", "model").stdout
        score = programs("svm-predict", "scaled", "model", "answers").stdout
        files = [Path(name) for name in ("ranges", "model", "answers")]
        written = [file.read_bytes() for file in files]
        for file in files:
            file.unlink()
        return scaled, log, score, *written

    assert outputs(other) == outputs(ours)
