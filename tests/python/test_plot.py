"""gramian.plot, read back from the SVG, and the picture in an estimator's notebook display."""

import base64
import pickle
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gramian
from built import PROGRAM
from drawings import Picture

X, y = make_moons(80, noise=0.2, random_state=0)


def drawn(*arguments):
    return Picture.of_text(gramian.plot(*arguments)._repr_svg_())


def inner_vertices(picture, name, rows):
    """Outlines also run round the picture, out of sight."""
    points = picture.units(picture.vertices(name))
    points = points[((points > rows.min(axis=0)) & (points < rows.max(axis=0))).all(axis=1)]
    assert len(points) > 5
    return points


@pytest.mark.parametrize(
    "model",
    [
        gramian.SVC(C=10),
        gramian.TunedSVC(C=[1, 10], gamma=[1]),
        gramian.KernelLogisticRegression(C=10),
        gramian.OneClassSVM(nu=0.3),
        make_pipeline(StandardScaler(), gramian.NuSVC()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_boundary_is_where_the_decision_is_zero(model):
    picture = drawn(model.fit(X, y), X, y)
    largest = abs(model.decision_function(X)).max()
    assert abs(model.decision_function(inner_vertices(picture, "boundary", X))).max() < largest / 50
    assert len(picture.circles("rows")) == 80


@pytest.mark.parametrize("rows", [X, None, sparse.csr_array(X)], ids=["dense", "none", "sparse"])
def test_support_vectors_and_margins_are_marked(rows):
    model = gramian.SVC(C=10).fit(X if rows is None else rows, y)
    picture = drawn(model, rows)
    circled = picture.units(picture.circles("support-vectors"))
    vectors = X[model.support_]
    np.testing.assert_allclose(np.sort(circled, axis=0), np.sort(vectors, axis=0), atol=0.002)
    margins = model.decision_function(inner_vertices(picture, "margin", vectors))
    np.testing.assert_allclose(abs(margins), 1, atol=0.03)


def test_many_classes_and_the_names_of_a_frame():
    rows, labels = make_blobs(80, centers=4, random_state=0)
    frame, names = pd.DataFrame(rows, columns=["<u>", "v"]), pd.Series(labels, name="kind")
    for model in gramian.SVC(), gramian.LinearSVC(), KNeighborsClassifier():
        picture = drawn(model.fit(frame, names), frame, names)
        assert "kind by <u> and v" in picture.text
        assert len(picture.all("region")) == 4
    with pytest.raises(ValueError, match="same order"):
        gramian.plot(gramian.SVC().fit(frame, names), frame[["v", "<u>"]])


@pytest.mark.parametrize("model", [gramian.SVR(), gramian.KernelRidge(), gramian.LinearSVR()])
def test_the_curve_is_the_prediction(model):
    x, heights = X[:, :1], np.sin(2 * X[:, 0])
    for picture in drawn(model.fit(x, heights), x, heights), drawn(model):
        curve = picture.units(picture.vertices("curve"))
        np.testing.assert_allclose(curve[:, 1], model.predict(curve[:, :1]), atol=0.005)
        assert np.ptp(curve[:, 0]) > np.ptp(x)
        assert len(picture.circles("support-vectors")) == len(getattr(model, "support_", ()))


def test_a_table_model_is_drawn_as_the_program_draws_it(tmp_path):
    frame = pd.DataFrame({"u": X[:, 0].round(3), "v": X[:, 1].round(3), "side": y})
    model = gramian.TableClassifier(C=10, gamma=1).fit(frame, "side")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    gramian.save(model, tmp_path / "model")
    command = [PROGRAM, "plot", "model", "rows.csv", "-o", "-"]
    expected = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    gramian.plot(model, frame).save(tmp_path / "picture.svg")
    assert (tmp_path / "picture.svg").read_bytes() == expected
    assert gramian.plot(model).svg == expected.decode() == picture_in_display(model)
    with pytest.raises(ValueError, match=r"unpickled.*gramian.plot\(model, X\)"):
        gramian.plot(pickle.loads(pickle.dumps(model)))


def picture_in_display(model):
    pattern = r'alt="A picture of the model".*?base64,(.*?)"'
    found = re.findall(pattern, model._repr_mimebundle_()["text/html"])
    assert found == re.findall(pattern, model._repr_html_())
    return base64.b64decode(found[0]).decode() if found else None


def test_the_display_has_the_picture_only_where_there_is_one():
    for model in gramian.SVC().fit(X, y), gramian.LinearSVC().fit(X, y):
        assert picture_in_display(model) == gramian.plot(model).svg
    for other in [
        gramian.SVC(),
        gramian.TableClassifier(),
        gramian.SVC().fit(np.c_[X, X], y),
        gramian.SVC(kernel=lambda a, b: a @ b.T).fit(X, y),
        gramian.SVC(kernel="precomputed").fit(np.eye(2), [0, 1]),
        gramian.KernelRidge().fit(X, X),
        gramian.KernelPCA().fit(X),
    ]:
        assert picture_in_display(other) is None
    with config_context(display="text"):
        assert list(model._repr_mimebundle_()) == ["text/plain"]


def test_what_cannot_be_drawn_is_refused(tmp_path):
    model = gramian.SVC().fit(X, y)
    for arguments, error, words in [
        ([gramian.SVC()], NotFittedError, "not fitted"),
        ([gramian.SVC().fit(np.c_[X, X], y)], ValueError, "one or two features, but there are 4"),
        ([gramian.KernelPCA().fit(X)], TypeError, "predicts nothing"),
        ([gramian.KernelRidge().fit(X, X)], ValueError, "one target"),
        ([KNeighborsClassifier().fit(X, y)], ValueError, "X is needed"),
        ([model, X, y[:5]], ValueError, "80 rows but 5 targets"),
        ([model, X[:, :1]], ValueError, "1 features"),
        ([model, None, y], ValueError, "without X"),
    ]:
        with pytest.raises(error, match=words):
            gramian.plot(*arguments)
    with pytest.raises(ValueError, match=r"should end in \.svg"):
        gramian.plot(model).save(tmp_path / "picture.png")
