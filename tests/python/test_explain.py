"""gramian.explain for the estimators that take a matrix, against every coalition."""

import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import gramian
from coalitions import shapley_values
from gramian import explain
from gramian.kernels import columns, laplacian, learned, linear, poly, rbf


def problem(features, rows=45):
    """A third of the values are 0, so that rows agree in some columns."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, features)) * (random.random((rows, features)) < 0.67)
    return X, X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + X[:, 3]


def classes(y, count):
    return np.array(["c", "a", "d", "b"])[np.argsort(np.argsort(y)) * count // len(y)]


def assert_exact(explanation, function, rows, background):
    assert explanation.exact
    assert not explanation.standard_errors.any()
    assert_allclose(explanation.values, shapley_values(function, rows, background), atol=1e-10)
    mean = function(background).mean(axis=0)
    assert_allclose(explanation.base_values, [mean] * len(rows), atol=1e-10)


def product_kernels(features):
    weights = np.arange(features) / features
    return {
        "linear": linear(),
        "rbf": rbf(0.2),
        "laplacian": laplacian(0.2),
        "weights": 2 * laplacian(0.5, weights) + 0.5 * rbf(0.3, weights=weights[::-1]),
        "constant": (rbf(0.1) + 2) * (laplacian(0.1) + 0.5) + 3 * linear(),
        "learned": learned(rbf(0.2)) + learned(linear()),
        "linear times rbf": linear() * rbf(0.1),
        "poly": poly(3, 0.2, 0.5),
        "poly of degree 1": poly(1, 0.2, 0.5) + poly(0),
        "power of a sum": (0.1 * linear() + laplacian(0.1) + 1) ** 3,
        "columns": columns(rbf(0.3), [5, 0, 1]) * columns(linear(), [1, 2, 7])
        + columns(columns(poly(2, 0.5, 1), [0, 2]) * laplacian(1, [1, 0, 2]), [6, 4, 3]),
        "two dots": poly(2, 0.1, 1) * columns(linear(), [0, 1, 2]) * rbf(0.05),
    }


# On 11 features only the formula is exact, since the coalitions are no longer enumerated.
# On few features, a background of more than a few rows is pooled.
@pytest.mark.parametrize(("features", "others"), [(8, 3), (11, 3), (8, 9), (9, 8)])
@pytest.mark.parametrize("name", product_kernels(8))
def test_product_kernels_match_all_coalitions(name, features, others):
    X, y = problem(features)
    background = X[1 : 1 + others]
    kernel = product_kernels(features)[name]
    model = gramian.KernelRidge(kernel=kernel).fit(X, y)
    explanation = explain(model, X[:2], background)
    assert_exact(explanation, model.predict, X[:2], background)
    on_sparse = gramian.KernelRidge(kernel=kernel).fit(sparse.csr_array(X), y)
    for fitted, form in (
        (on_sparse, sparse.csr_array),
        (on_sparse, np.array),
        (model, sparse.csr_array),
    ):
        assert_allclose(
            explain(fitted, form(X[:2]), background).values, explanation.values, atol=1e-6
        )


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "kernel",
    [
        "matern",
        "cosine",
        "normalize(poly)",
        "chi2 + intersection",
        "poly(64, 0.001, 1)",
        rbf_kernel,
    ],
)
def test_other_kernels_are_exact_on_few_features(kernel, form):
    X, y = problem(8)
    X = abs(X)
    model = gramian.KernelRidge(kernel=kernel).fit(form(X), y)
    assert_exact(explain(model, form(X[:2]), form(X[1:4])), model.predict, X[:2], X[1:4])


@pytest.mark.parametrize(
    ("model", "count", "method", "names"),
    [
        (gramian.SVC(), 2, "decision_function", None),
        (gramian.NuSVC(kernel="linear"), 2, "decision_function", None),
        (gramian.SVC(kernel=rbf_kernel), 2, "decision_function", None),
        (
            gramian.SVC(decision_function_shape="ovo"),
            3,
            "decision_function",
            ["a vs c", "a vs d", "c vs d"],
        ),
        (gramian.TunedSVC(C=[1, 2], gamma=[0.1]), 2, "decision_function", None),
        (gramian.OneClassSVM(), 0, "decision_function", None),
        (gramian.SVR(), 0, "predict", None),
        (gramian.SVR(epsilon=100), 0, "predict", None),
        (gramian.NuSVR(kernel="laplacian"), 0, "predict", None),
        (gramian.TunedSVR(C=[1, 2], gamma=[0.1]), 0, "predict", None),
        (gramian.LinearSVC(), 2, "decision_function", None),
        (gramian.LinearSVC(), 3, "decision_function", ["a", "c", "d"]),
        (gramian.LinearSVR(), 0, "predict", None),
        (gramian.KernelLogisticRegression(), 2, "decision_function", None),
        (gramian.KernelLogisticRegression(), 4, "decision_function", ["a", "b", "c", "d"]),
        (gramian.KernelPerceptron(), 3, "decision_function", ["a", "c", "d"]),
        (gramian.KernelPCA(2, kernel="rbf"), 0, "transform", ["kernelpca0", "kernelpca1"]),
    ],
)
def test_every_machine_matches_all_coalitions(model, count, method, names):
    X, y = problem(8)
    model.fit(X, classes(y, count) if count else y)
    explanation = explain(model, X[:2], X[1:4])
    assert_exact(explanation, getattr(model, method), X[:2], X[1:4])
    assert explanation.output_names == names


@pytest.mark.parametrize("targets", [1, 3])
def test_ridge_has_an_output_for_each_column_of_targets(targets):
    X, _ = problem(8)
    model = gramian.KernelRidge(kernel="rbf").fit(X, X[:, :targets] ** 2)
    assert_exact(explain(model, X[:2], X[2:4]), model.predict, X[:2], X[2:4])


def test_a_libsvm_model_has_the_signs_of_its_decision_function(tmp_path):
    path = tmp_path / "model"
    path.write_text(
        "svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 2\nrho 0.25\n"
        "label 1 -1\nnr_sv 1 1\nSV\n1 1:1 3:2\n-1 2:1\n"
    )
    model = gramian.load_libsvm_model(path)
    X, _ = problem(4)
    assert_exact(explain(model, X[:2], X[2:5]), model.decision_function, X[:2], X[2:5])
    narrow = sparse.csr_array(X[:2, :2])
    found = explain(model, narrow)
    assert found.values.shape == found.data.shape == (2, 3)
    assert_allclose(found.base_values + found.values.sum(axis=1), model.decision_function(narrow))


def by_full_quadrature(model, gamma, row, background):
    """The formula for the RBF kernel, with as many nodes as make it exact."""
    places, weights = np.polynomial.legendre.leggauss(len(row) // 2 + 1)
    t = (places[:, None, None] + 1) / 2
    present = np.exp(-gamma * (model.X_fit_ - row) ** 2)
    values = 0
    for other in background:
        absent = np.exp(-gamma * (model.X_fit_ - other) ** 2)
        blend = t * present + (1 - t) * absent
        integrals = np.tensordot(weights / 2, blend.prod(axis=2, keepdims=True) / blend, 1)
        values = values + model.dual_coef_ @ ((present - absent) * integrals)
    return values / len(background)


@pytest.mark.parametrize("gamma", [1e-4, 0.005, 0.05, 1])
def test_fewer_nodes_lose_nothing_on_many_features(gamma):
    X, y = problem(200)
    model = gramian.KernelRidge(kernel=rbf(gamma)).fit(X, y)
    expected = by_full_quadrature(model, gamma, X[0], X[1:3])
    assert_allclose(explain(model, X[:1], X[1:3]).values[0], expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_factors_that_underflow_and_a_huge_offset_do_no_harm(form):
    X, y = problem(11)
    X[:, 0] *= 1000
    X[:, 1] += 1e9
    model = gramian.KernelRidge(kernel=rbf(0.1)).fit(form(X), y)

    def function(rows):
        distances = ((rows[:, None] - X) ** 2).sum(axis=2)
        return np.exp(-0.1 * distances) @ model.dual_coef_

    expected = shapley_values(function, X[:2], X[1:3])
    assert_allclose(explain(model, form(X[:2]), form(X[1:3])).values, expected, atol=1e-10)


def test_a_row_on_a_centre_is_explained_against_a_far_one_on_many_features():
    X = np.array([[0.0], [100.0]]) * np.ones(1200)
    model = gramian.KernelRidge(kernel=rbf(1), alpha=1).fit(X, [2, 6])
    assert_allclose(explain(model, X[:1], X[1:]).values, (1 - 3) / 1200, rtol=1e-8)


def test_wide_sparse_rows_have_values_only_where_they_differ():
    X, y = problem(11)
    places = np.arange(11) * 20_000
    wide = sparse.lil_array((len(X), 200_001))
    wide[:, places] = X
    wide = wide.tocsr()
    found = explain(gramian.SVR(gamma=0.1).fit(wide, y), wide[:2], wide[1:4])
    model = gramian.SVR(gamma=0.1).fit(X, y)
    assert_allclose(found.values[:, places], explain(model, X[:2], X[1:4]).values, atol=1e-6)
    assert not np.delete(found.values, places, axis=1).any()
    assert (found.data != wide[:2]).nnz == (found[1:].data != wide[1:2]).nnz == 0
    assert_array_equal(found[-1].data[places], X[1])


@pytest.mark.parametrize("features", [4, 11])
def test_a_long_background_is_used_whole(features):
    X, y = problem(features, rows=300)
    model = gramian.KernelRidge(kernel="laplacian").fit(X, y)
    parts = [explain(model, X[:2], part).values for part in np.split(X, 50)]
    assert_allclose(explain(model, X[:2], X).values, np.mean(parts, axis=0), atol=1e-12)


@pytest.mark.filterwarnings("ignore:.*sampled")
@pytest.mark.parametrize("kernel", ["rbf + poly", "matern"])
@pytest.mark.parametrize("features", [5, 14])
def test_a_row_depends_neither_on_its_companions_nor_on_the_threads(kernel, features):
    X, y = problem(features, rows=300)
    model = gramian.KernelRidge(kernel=kernel, n_jobs=1).fit(X, y)
    together = explain(model, X[:20])
    assert_allclose(together.base_values + together.values.sum(axis=1), model.predict(X[:20]))
    assert_array_equal(explain(model, X[17:18]).values[0], together.values[17])
    assert_array_equal(explain(model.set_params(n_jobs=3), X[:20]).values, together.values)


@pytest.mark.parametrize("others", [1, 60])
def test_sampled_values_say_so_and_have_honest_errors(others):
    X, y = problem(11, rows=160)
    X += np.random.default_rng(1).normal(0, 0.1, X.shape)
    rows, background = X[:100], X[100 : 100 + others]
    # It is the same function, but the engine cannot see that it is a product.
    hidden = gramian.KernelRidge(kernel="normalize(rbf(gamma=0.1))").fit(X[::5], y[::5])
    with pytest.warns(UserWarning, match="sampled"):
        found = explain(hidden, rows, background)
    truth = explain(gramian.KernelRidge(kernel=rbf(0.1)).fit(X[::5], y[::5]), rows, background)
    assert not found.exact
    assert "sampled" in repr(found)
    assert_allclose(found.values.sum(axis=1), truth.values.sum(axis=1), atol=1e-9)
    scores = (found.values - truth.values) / found.standard_errors
    assert 0.85 < scores.std() < 1.2
    assert 0.91 < np.mean(abs(scores) < 2) < 0.98
    assert found.standard_errors.mean() < 0.05 * abs(truth.values).mean()


def test_a_linear_model_compares_with_the_rows_themselves():
    X, y = problem(5)
    model = gramian.LinearSVR().fit(X, y).sparsify()
    assert_allclose(explain(model, X).values, model.coef_.toarray() * (X - X.mean(axis=0)))
    with pytest.raises(ValueError, match="give a background"):
        explain(model, X[:1])
    with pytest.warns(UserWarning, match="these 3 rows are compared only with each other"):
        explain(model, X[:3])


def test_a_printed_row_says_what_its_values_speak_for():
    X, y = problem(4)

    def printed(model, target, row=0):
        return str(explain(model.fit(X, target), X)[row])

    assert "positive value speaks for 'c'" in printed(gramian.SVC(), classes(y, 2))
    assert "negative value speaks for an anomaly" in printed(gramian.OneClassSVM(), None)
    ridge = gramian.KernelRidge(kernel="rbf")
    assert "units of the target" in printed(ridge, y)
    assert f"total of {ridge.predict(X)[0]:.6g}," in printed(ridge, y)
    for row in range(0, 45, 9):
        model = gramian.KernelLogisticRegression()
        text = printed(model, classes(y, 3), row)
        scores = model.decision_function(X)[row]
        assert f"leading class is '{model.predict(X)[row]}'" in text
        assert f"total of {scores.max():.6g}," in text
        assert f"x3  {explain(model, X).values[row, 3, scores.argmax()]:+.4g}" in text
        model = gramian.SVC(decision_function_shape="ovo")
        text = printed(model, classes(y, 3), row)
        leader = model.predict(X)[row]
        assert 'decision_function_shape="ovo"' in text
        assert f"leading class is '{leader}'" in text
        scores = dict(
            zip(["a vs c", "a vs d", "c vs d"], model.decision_function(X)[row], strict=True)
        )
        margins = {
            pair: s if pair[0] == leader else -s for pair, s in scores.items() if leader in pair
        }
        assert f"weakest pair, '{min(margins, key=margins.get)}'" in text


def test_the_result_is_shaped_named_and_indexed_as_in_shap(monkeypatch):
    X, y = problem(4)
    frame = pd.DataFrame(X, columns=["a", "b", "c", "long"])
    found = explain(gramian.SVC().fit(frame, classes(y, 3)), frame[:5])
    assert (found.shape, found.base_values.shape, len(found)) == ((5, 4, 3), (5, 3), 5)
    assert found.feature_names == ["a", "b", "c", "long"]
    assert_array_equal(found.data, X[:5])
    assert_array_equal(found[-1].values, found.values[4])
    assert_array_equal(found[[3, 1]].base_values, found.base_values[[3, 1]])
    assert repr(found[1:3]).startswith("Explanation of 2 rows, 4 features, 3 outputs (exact)")
    with pytest.raises(TypeError, match="only by rows"):
        found[:, 0]
    one = explain(gramian.SVR().fit(X, y), X[:3])[0]
    assert f"x3  {one.values[3]:+.4g}" in repr(one)
    stand_in = SimpleNamespace(Explanation=lambda values, **rest: rest | {"values": values})
    monkeypatch.setitem(sys.modules, "shap", stand_in)
    assert all(found.to_shap()[name] is getattr(found, name) for name in ("values", "data"))


def test_what_cannot_be_explained_is_refused_with_advice():
    X, y = problem(4)
    model = gramian.SVR().fit(X, y)
    with pytest.raises(TypeError, match=r"pipeline\[-1\]"):
        explain(make_pipeline(StandardScaler(), model), X)
    with pytest.raises(TypeError, match="best_estimator_"):
        explain(GridSearchCV(model, {}), X)
    with pytest.raises(TypeError, match=r"cannot explain sklearn's SVC.* gramian\.SVC"):
        explain(SVC(), X)
    with pytest.raises(NotFittedError):
        explain(gramian.SVC(), X)
    with pytest.raises(ValueError, match="background has 3 features"):
        explain(model, X, X[:, :3])
    with pytest.raises(ValueError, match=r"in the background: .*0 sample"):
        explain(model, X, X[:0])
    with pytest.raises(ValueError, match="precomputed kernel does not show"):
        explain(gramian.SVR(kernel="precomputed").fit(X @ X.T, y), X @ X.T)
    with pytest.raises(ValueError, match="in the background: chi2"):
        explain(gramian.SVR(kernel="chi2").fit(abs(X), y), abs(X), X)
    strings = ["ACGT", "AAGT", "TTGA", "TTCA"]
    with pytest.raises(ValueError, match="strings have no columns"):
        explain(gramian.SVC(kernel="spectrum(k=2)").fit(strings, [0, 0, 1, 1]), strings)

    def same_start(left, right):
        return np.array([[float(a[0] == b[0]) for b in right] for a in left])

    with pytest.raises(ValueError, match="blocks of numbers"):
        explain(gramian.SVC(kernel=same_start).fit(strings, [0, 0, 1, 1]), strings)
