"""After `import gramian.onnx`, skl2onnx converts pipelines that hold gramian's estimators."""

import numpy as np
import onnx
import pandas as pd
import pytest
from sklearn import svm
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gramian
from export_cases import MODELS, blobs, classifier, table, wavy
from exported import assert_close, onnx_feed, onnx_session

# skl2onnx 1.20 cannot be imported beside scikit-learn 1.10.
to_onnx = pytest.importorskip("skl2onnx", exc_type=ImportError).to_onnx
import gramian.onnx  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")

X, y = blobs(3)
NEW = blobs(3, 200, seed=2)[0].astype(np.float32)


def run(model, rows=NEW, **arguments):
    converted = to_onnx(model, rows[:1], **arguments)
    onnx.checker.check_model(converted, full_check=True)
    session = onnx_session(converted.SerializeToString())
    feed = {"X": rows} if isinstance(rows, np.ndarray) else onnx_feed(session, rows)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


@pytest.mark.parametrize(
    ("name", "arguments", "target"),
    [
        ("SVC", {"probability": False}, y),
        ("SVC", {"probability": False}, y == 1),
        ("SVC", {"probability": True}, np.array(["b", "c", "a"])[y]),
        ("LinearSVC", {}, y % 2),
        ("SVR", {}, wavy(X, y)),
        ("OneClassSVM", {}, None),
    ],
)
def test_the_outputs_are_those_of_scikit_learns_own_estimator(name, arguments, target):
    own, theirs = (
        run(getattr(module, name)(**arguments).fit(X, target)) for module in (gramian, svm)
    )
    assert list(own) == list(theirs)
    for found, expected in zip(own.values(), theirs.values(), strict=True):
        if isinstance(expected, list):
            assert [list(row) for row in found] == [list(row) for row in expected]
            continue
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    first, expected = (next(iter(outputs.values())) for outputs in (own, theirs))
    if name == "SVR":
        np.testing.assert_allclose(first, expected, atol=0.01)
    else:
        assert np.mean(first == expected) > 0.98


@pytest.mark.parametrize(
    "name", ["twenty_classes", "cells", "logistic", "tuned_svc", "perceptron", "compressed_six"]
)
@pytest.mark.parametrize("opset", [13, None])
def test_a_classifier_gives_probabilities_or_else_scores(name, opset):
    model, rows = MODELS[name]()
    found = run(model, rows.astype(np.float32), options={"zipmap": False}, target_opset=opset)
    np.testing.assert_array_equal(found["label"], model.predict(rows))
    method = getattr(model, "predict_proba", model.decision_function)
    assert_close(found["probabilities"], method(rows))


def test_the_options_for_scores_and_dicts_are_followed():
    model = gramian.KernelLogisticRegression().fit(X, y + 5)
    found = run(model, options={"zipmap": False, "raw_scores": True})
    assert_close(found["probabilities"], model.decision_function(NEW))
    dicts = run(model)["output_probability"]
    assert_close(np.array([[row[c] for c in (5, 6, 7)] for row in dicts]), model.predict_proba(NEW))


@pytest.mark.parametrize(
    "step",
    [
        gramian.KernelPCA(3, kernel="rbf"),
        gramian.Nystroem(n_components=10, random_state=0),
        gramian.RandomFourierFeatures(n_components=10, random_state=0),
    ],
)
def test_transformers_convert_within_a_pipeline(step):
    model = make_pipeline(clone(step), gramian.KernelRidge(kernel="rbf")).fit(X, X[:, :2])
    assert_close(run(model)["variable"], model.predict(NEW))


def test_doubles_stay_doubles():
    model = gramian.KernelRidge(kernel="rbf").fit(X, y)
    np.testing.assert_allclose(run(model, X)["variable"].ravel(), model.predict(X), atol=1e-12)


def test_searches_and_ensembles_convert():
    search = GridSearchCV(gramian.KernelLogisticRegression(), {"C": [1, 2]}, cv=2)
    members = [("a", gramian.SVC(probability=True)), ("b", gramian.KernelLogisticRegression())]
    for model in search, VotingClassifier(members, voting="soft", flatten_transform=False):
        _, probabilities = run(model.fit(X, y), options={"zipmap": False}).values()
        assert_close(probabilities, model.predict_proba(NEW))


def test_a_table_estimator_takes_a_frame_or_an_array():
    frame, score = table(120, 0)
    frame = frame.drop(columns="day").rename(columns={"label": "weight"})
    frame = frame.astype({"colour": object})
    model = classifier().fit(frame, score > 1)
    found = run(model, frame.fillna({"colour": ""}), options={"zipmap": False})
    assert_close(found["probabilities"], model.predict_proba(frame))
    with pytest.raises(ValueError, match="target_opset of at least 19"):
        run(model, frame, target_opset=15)
    model = make_pipeline(StandardScaler(), classifier()).fit(X, y)
    assert_close(run(model, options={"zipmap": False})["probabilities"], model.predict_proba(NEW))


def test_what_cannot_be_converted_is_refused():
    with pytest.raises(ValueError, match="callable kernel"):
        run(gramian.SVC(kernel=lambda A, B: A @ B.T).fit(X, y))
    with pytest.raises(ValueError, match="takes 5 features, but is given 4"):
        run(gramian.SVC().fit(X, y), NEW[:, :4])


def test_a_tables_columns_are_matched_by_name():
    frame = pd.DataFrame(X[:, :3], columns=["a b", "2nd", "c"]).astype(np.float32)
    model = classifier().fit(frame, y)
    swapped = frame.iloc[:, ::-1]
    for rows in swapped, swapped.set_axis(["c", "_2nd", "a_b"], axis=1), frame.add_prefix("other"):
        converted = to_onnx(model, rows[:1], options={"zipmap": False})
        session = onnx_session(converted.SerializeToString())
        feed = {
            wanted.name: rows[[name]].to_numpy()
            for wanted, name in zip(session.get_inputs(), rows, strict=True)
        }
        assert_close(session.run(None, feed)[1], model.predict_proba(frame))
    with pytest.raises(ValueError, match="No input is named after the column 'c'"):
        to_onnx(model, swapped.rename(columns={"c": "d"})[:1])
    with pytest.raises(ValueError, match="which is the column 'a b'"):
        to_onnx(model, frame.set_axis(["a_b", "2nd", "ab"], axis=1)[:1])
