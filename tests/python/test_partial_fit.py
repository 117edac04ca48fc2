"""partial_fit of the support vector machines."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

import gramian
from gramian import SVC, SVR, NuSVC, NuSVR, OneClassSVM, _core
from interrupts import stopped_by_ctrl_c

pytestmark = pytest.mark.filterwarnings(
    "ignore:the support vectors have outgrown", "ignore::gramian.ProbabilityMismatchWarning"
)

MACHINES = [SVC, NuSVC, SVR, NuSVR, OneClassSVM]
CACHE_SIZE = 0.04
RANDOM = np.random.default_rng(0)


def signal(rows):
    return np.sin(2 * rows[:, 0]) + rows[:, 1]


# The long stream is ten times CACHE_SIZE. Only two of its features matter.
LONG, TEST = (RANDOM.normal(size=(size, 4)) * [1, 1, 0.2, 0.2] for size in (13200, 2000))
X = LONG[:240]
NOISE = RANDOM.normal(0, 0.2, len(LONG))
FLIPS = RANDOM.random(len(LONG)) < 0.15


def targets_for(machine, rows=X):
    noisy = signal(rows) + NOISE[: len(rows)]
    return noisy if machine in (SVR, NuSVR) else (noisy > 0).astype(int)


def thirds(rows):
    return np.array(["a", "b", "c"])[np.digitize(signal(rows), [-0.5, 0.5])]


def values(model, rows=TEST):
    return getattr(model, "decision_function", model.predict)(rows)


def stream(model, rows, y, chunks, classes=None, budget=None):
    """Feeds the chunks. With a budget, it also checks what is kept after each."""
    for part in np.array_split(np.arange(len(y)), chunks):
        model.partial_fit(rows[part], y[part], classes)
        assert budget is None or len(pickle.dumps(model)) <= budget * 2**20
    return model


def long_stream(model, y, order=slice(None), classes=None):
    assert LONG.nbytes >= 10 * CACHE_SIZE * 2**20
    model.set_params(cache_size=CACHE_SIZE)
    stream(model, LONG[order], y[order], 12, classes, CACHE_SIZE)
    assert_array_equal(model.support_vectors_, LONG[order][model.support_])
    assert model.shape_fit_ == LONG.shape
    assert not hasattr(model, "kkt_gap_")
    return model


@pytest.mark.parametrize("machine", MACHINES)
def test_with_room_for_all_rows_it_is_scikit_learns_batch_model(machine):
    y, weights = targets_for(machine), 1 + np.arange(len(X)) % 3
    model = machine(gamma=0.5, tol=1e-6)
    for number, part in enumerate(np.split(np.arange(len(X)), 4)):
        form = sparse.csr_array if number == 2 else np.asarray
        model.partial_fit(form(X[part]), y[part], sample_weight=weights[part])
    copies = np.repeat(np.arange(len(X)), weights)
    theirs = getattr(svm, machine.__name__)(gamma=0.5, tol=1e-6).fit(X[copies], y[copies])
    assert_allclose(values(model), values(theirs), atol=2e-3)
    assert model.kkt_gap_ <= model.tol
    assert_array_equal(model.support_vectors_.toarray(), X[model.support_])


def test_a_long_stream_whose_support_vectors_fit_is_nearly_the_batch_model():
    y = signal(LONG) > 0
    with warnings.catch_warnings(action="error"):
        model = long_stream(SVC(C=300, gamma=0.5), y)
    batch = SVC(C=300, gamma=0.5).fit(LONG, y)
    assert (model.predict(TEST) == batch.predict(TEST)).mean() > 0.997


@pytest.mark.parametrize("model", [SVC(gamma=0.5), NuSVC(gamma=0.5)], ids=repr)
def test_noisy_labels_outgrow_the_budget_but_keep_the_boundary(model):
    with pytest.warns(UserWarning, match="outgrown the memory budget of 0.04 MB") as caught:
        model = long_stream(clone(model), (signal(LONG) > 0) ^ FLIPS)
    assert len(caught) == 1
    assert model.score(TEST, signal(TEST) > 0) > 0.93


@pytest.mark.parametrize("machine", [SVR, NuSVR])
def test_a_long_stream_of_numbers(machine):
    model = long_stream(machine(gamma=0.5), targets_for(machine, LONG))
    assert model.score(TEST, signal(TEST)) > 0.97


def test_nu_keeps_its_meaning_in_a_long_stream_and_after_a_fit():
    model = long_stream(OneClassSVM(nu=0.1, gamma=0.2), np.zeros(len(LONG)))
    assert model.dual_coef_.sum() == pytest.approx(0.1 * len(LONG))
    assert (model.predict(TEST) < 0).mean() == pytest.approx(0.1, abs=0.03)
    model.set_params(cache_size=None).fit(LONG[:1000]).partial_fit(LONG[1000:1200])
    assert model.dual_coef_.sum() == pytest.approx(0.1 * 1200)
    assert (model.predict(TEST) < 0).mean() == pytest.approx(0.1, abs=0.03)


@pytest.mark.filterwarnings("ignore:nu = 0.1 is infeasible")
@pytest.mark.parametrize("key", [thirds(LONG), LONG[:, 0]], ids=["by class", "drifting"])
@pytest.mark.parametrize("model", [SVC(C=10, gamma=0.5), NuSVC(nu=0.1, gamma=0.5)], ids=repr)
def test_a_sorted_stream(model, key):
    order = np.argsort(key, kind="stable")
    model = long_stream(clone(model), thirds(LONG), order, ["a", "b", "c"])
    assert model.score(TEST, thirds(TEST)) > 0.95


def test_classes_that_have_not_arrived_are_never_predicted():
    y = thirds(X)
    model = SVC(gamma=0.5, tol=1e-6, probability=True, random_state=0, class_weight={"b": 2})
    with warnings.catch_warnings(action="error"):
        model.partial_fit(X[y == "c"], y[y == "c"], classes=["c", "b", "a"])
    assert set(model.predict(TEST)) == {"c"}
    assert_allclose(model.predict_proba(X), [[0, 0, 1]] * len(X), atol=1e-5)
    model.partial_fit(X[y == "a"], y[y == "a"])
    two = SVC(gamma=0.5, tol=1e-6).fit(X[y != "b"], y[y != "b"])
    assert_array_equal(model.predict(X), two.predict(X))
    assert_array_equal(model.classes_[model.decision_function(X).argmax(axis=1)], two.predict(X))
    assert model.predict_proba(X)[:, 1].max() < 1e-4
    assert model.n_support_[1] == 0
    model.partial_fit(X[y == "b"], y[y == "b"])
    assert_allclose(values(model), values(clone(model).fit(X, y)), atol=1e-3)


def test_probabilities_follow_the_noise_of_a_long_stream():
    model = SVC(gamma=0.5, probability=True, random_state=0)
    long_stream(model, (signal(LONG) > 0) ^ FLIPS)
    clear = TEST[np.abs(signal(TEST)) > 0.7]
    assert model.predict_proba(clear).max(axis=1).mean() == pytest.approx(0.85, abs=0.07)


@pytest.mark.parametrize("machine", MACHINES)
def test_it_goes_on_from_a_fit_and_a_fit_starts_afresh(machine):
    rows, y = LONG[:600], targets_for(machine, LONG[:600])
    model = machine(gamma=0.5, tol=1e-6).fit(rows[:500], y[:500])
    before = values(model)
    # A row of next to no weight shows that what was kept has the same solution.
    model.partial_fit(rows[:1], y[:1], sample_weight=1e-9)
    assert_allclose(values(model), before, atol=1e-3)
    model.partial_fit(rows[500:], y[500:])
    batch = values(clone(model).fit(rows, y))
    assert np.abs(values(model) - batch).mean() < 0.8 * np.abs(before - batch).mean()
    assert model.shape_fit_ == (601, 4)
    assert not hasattr(model, "kkt_gap_")
    assert_array_equal(values(model.fit(rows[:500], y[:500])), before)
    assert model.kkt_gap_ <= model.tol


@pytest.mark.parametrize(("new_c", "one_class"), [(1, True), (10, False)])
def test_a_few_rows_after_a_fit_on_noisy_labels_do_not_turn_the_model_over(new_c, one_class):
    rows, truth = make_moons(4000, noise=0.2, random_state=0)
    y = truth ^ (np.random.default_rng(0).random(len(truth)) < 0.2)
    later = 2000 + (np.flatnonzero(y[2000:])[:100] if one_class else np.arange(10))
    model = SVC(gamma=2).fit(rows[:2000], y[:2000])
    model.set_params(C=new_c).partial_fit(rows[later], y[later])
    assert model.score(rows[3000:], truth[3000:]) > 0.93


def test_what_a_stream_cannot_honour_gives_a_warning():
    y = targets_for(SVC)
    with pytest.warns(UserWarning, match="first chunk, which has only 1 row"):
        model = SVC().partial_fit(X[:1], y[:1], classes={0, 1})
    for changed in (model, SVC().fit(X, y)):
        with pytest.warns(UserWarning, match="keeps the kernel that it began with"):
            changed.set_params(kernel="linear").partial_fit(X, y)
    with pytest.warns(UserWarning, match="probabilities are not to be trusted"):
        SVC(probability=True).fit(X, y).partial_fit(X[:10], y[:10])
    with pytest.warns(UserWarning, match="infeasible"):
        reweighted = NuSVC().partial_fit(X, np.arange(len(X)) < 10)
    assert not hasattr(reweighted, "kkt_gap_")


def test_a_chunk_without_weight_changes_nothing_but_the_count():
    y = targets_for(SVC)
    model = SVC(tol=1e-6).partial_fit(X, y)
    before = values(model)
    model.partial_fit(X[:3], 1 - y[:3], sample_weight=[0, 0, 0])
    assert_allclose(values(model), before, atol=1e-5)
    assert model.shape_fit_ == (len(X) + 3, 4)


def test_a_stored_stream_goes_on_to_the_batch_model():
    rows = np.column_stack([np.arange(40) % 7, np.arange(40) % 5]) / 3
    y = rows.sum(axis=1) > 1.5
    model = gramian.load(Path(__file__).parents[1] / "golden" / "stream-1.gramian")
    model.partial_fit(rows[20:], y[20:])
    batch = svm.SVC(C=10, gamma=0.5, tol=1e-6).fit(rows, y)
    assert_allclose(values(model, rows), values(batch, rows), atol=1e-3)


@pytest.mark.parametrize("start", ["fit", "partial_fit"])
def test_a_copy_goes_on_alike_on_any_number_of_threads(start, tmp_path):
    y = targets_for(SVR, LONG)
    model = getattr(SVR(cache_size=CACHE_SIZE, n_jobs=1), start)(LONG[:1000], y[:1000])
    gramian.save(model, tmp_path / "model")
    copies = [pickle.loads(pickle.dumps(model)), gramian.load(tmp_path / "model")]
    for each in [model, *(copy.set_params(n_jobs=2) for copy in copies)]:
        each.partial_fit(LONG[1000:2000], y[1000:2000])
        assert_array_equal(each.support_, model.support_)
        assert_array_equal(each.dual_coef_, model.dual_coef_)


def test_the_first_chunk_fixes_the_kernel_and_is_copied():
    y, buffer = targets_for(SVC), X[:100].copy()
    model = SVC(tol=1e-6).partial_fit(buffer, y[:100])
    buffer[:] = 0
    model.partial_fit(X[100:], y[100:])
    batch = SVC(gamma=1 / (4 * X[:100].var()), tol=1e-6).fit(X, y)
    assert_allclose(values(model), values(batch), atol=1e-3)


def test_strings_and_callables_keep_within_the_budget():
    y = signal(LONG[:1500]) > 0
    model = stream(SVC(kernel=rbf_kernel, cache_size=0.02), LONG[:1500], y, 3, budget=0.02)
    assert model.score(TEST, signal(TEST) > 0) > 0.9
    words = np.array(["".join(word) for word in RANDOM.choice(list("abc"), (1000, 8))])
    y = np.char.count(words, "ab") > 0
    model = stream(SVC(kernel="spectrum(k=2)", C=10, cache_size=0.02), words, y, 4, budget=0.02)
    assert model.score(words, y) > 0.98
    with pytest.raises(ValueError, match="the chunk has 4 columns"):
        model.partial_fit(X, y[: len(X)])


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, {"y": np.full(len(X), 7)}, r"labels \[7\], which are not among"),
        ({}, {"y": None}, "requires y"),
        ({}, {"classes": [0, 1, 2]}, "earlier calls"),
        ({}, {"X": X[:, :3]}, "has 3 features"),
        ({}, {"sample_weight": np.r_[1, np.inf, np.ones(len(X) - 2)]}, "weight of row 1 is"),
        ({"class_weight": "balanced"}, {}, "'balanced' is not supported for partial_fit"),
        ({"cache_size": 0.001}, {}, "too small"),
        ({"max_iter": 1}, {}, "terminated early"),
    ],
)
def test_a_failed_call_leaves_the_earlier_model(parameters, arguments, message):
    y = targets_for(SVC)
    model = SVC().partial_fit(X[:100], y[:100])
    before = pickle.dumps(model.set_params(**parameters))
    errors = (ValueError, ConvergenceWarning)
    with warnings.catch_warnings(action="error"), pytest.raises(errors, match=message):
        model.partial_fit(**{"X": X, "y": y} | arguments)
    assert pickle.dumps(model) == before


def test_ctrl_c_leaves_the_earlier_model():
    model = SVC(C=1e6, gamma=0.5).partial_fit(X[:20], FLIPS[:20], classes=[False, True])
    before = pickle.dumps(model)
    rows = np.random.default_rng(1).normal(size=(200_000, 4))
    with stopped_by_ctrl_c():
        model.partial_fit(rows, np.arange(len(rows)) % 2 == 0)
    assert pickle.dumps(model) == before


def test_what_cannot_be_streamed_is_refused():
    model = SVC()
    with pytest.raises(ValueError, match="as classes on the first call"):
        model.partial_fit(X, np.zeros(len(X)))
    assert vars(model) == vars(SVC())
    with pytest.raises(ValueError, match="SVR has no classes"):
        SVR().partial_fit(X, signal(X), np.ones(len(X)))
    assert not hasattr(SVC(kernel="precomputed"), "partial_fit")
    old = gramian.load(Path(__file__).parents[1] / "golden" / "format-1.gramian")
    for model in (old, SVC(kernel=rbf_kernel).fit(X, thirds(X))):
        with pytest.raises(ValueError, match="cannot go on from this model"):
            model.partial_fit(X, thirds(X))


@pytest.mark.parametrize("name", ["state", "dilution", "weights", "positions", "rows.shape"])
def test_a_damaged_stream_is_refused(name, tmp_path):
    gramian.save(SVC().partial_fit(X, thirds(X)), tmp_path / "model")
    sections = _core.Sections.load(tmp_path / "model")
    sections.put_text(f"stream.{name}", "damage")
    sections.save(tmp_path / "model")
    with pytest.raises(ValueError, match=f"stream.{name}"):
        gramian.load(tmp_path / "model")
