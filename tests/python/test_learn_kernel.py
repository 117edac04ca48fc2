"""learn_kernel, and the learned kernel of a table, on data whose structure is known."""

import json
import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge as TheirRidge
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import laplacian_kernel

import gramian
from gramian import TableClassifier, TableRegressor, learn_kernel

GOLDEN = Path(__file__).parents[1] / "golden"


def problem(count=200, seed=0):
    """Only features 1 and 4 matter."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 8))
    return X, np.sin(2 * X[:, 1]) + X[:, 4] + random.normal(0, 0.1, count)


def leading(kernel, count=2):
    return sorted(np.argsort(kernel.weights)[-count:].tolist())


@pytest.mark.parametrize("count", [200, 1000])  # The larger is learnt from neighbourhoods.
@pytest.mark.parametrize(
    "target",
    [
        lambda y: y,
        lambda y: y > 0,
        lambda y: np.where(y > 1.7, "rare", "usual"),
        lambda y: np.digitize(y, [-1, 0, 1]),
    ],
)
def test_the_features_that_matter_get_the_greatest_weights(target, count):
    X, y = problem(count)
    assert leading(learn_kernel(X, target(y))) == [1, 4]


def test_it_beats_every_plain_laplacian_kernel():
    X, _ = problem(700)
    y = np.sin(X[:, 1] + X[:, 4])
    train, test = slice(200), slice(200, None)
    ours = gramian.KernelRidge(kernel=learn_kernel(X[train], y[train])).fit(X[train], y[train])
    plain = max(
        TheirRidge(alpha=alpha, kernel="laplacian", gamma=gamma)
        .fit(X[train], y[train])
        .score(X[test], y[test])
        for gamma in [0.003, 0.03, 0.3]
        for alpha in [1e-3, 1e-1]
    )
    assert 1 - ours.score(X[test], y[test]) < 0.6 * (1 - plain)


def test_it_is_an_ordinary_kernel(tmp_path):
    X, y = problem()
    kernel = learn_kernel(X, y)
    gram = kernel(X)
    assert_allclose(gram, gram[0, 0] * laplacian_kernel(X * kernel.weights, gamma=1), rtol=1e-12)
    assert gramian.kernels.parse(str(kernel)) == kernel == pickle.loads(pickle.dumps(kernel))
    assert gramian.check_kernel(kernel, X).verdict == "proved"
    model = gramian.SVC(kernel=kernel).fit(X, y > 0)
    gramian.save(model, tmp_path / "model")
    assert_array_equal(
        gramian.load(tmp_path / "model").decision_function(X), model.decision_function(X)
    )


def test_the_units_of_the_features_and_the_target_do_not_matter():
    X, y = problem()
    units = 2.0 ** np.arange(-40, 40, 10)
    moved = learn_kernel(X * units, 1024 * y)
    assert_allclose(moved.weights * units, learn_kernel(X, y).weights, rtol=1e-6)


def test_threads_and_sparse_rows_change_nothing():
    X, y = problem(850)
    X[abs(X) < 0.5] = 0
    assert learn_kernel(X, y, n_jobs=1) == learn_kernel(sparse.csr_array(X), y, n_jobs=3)


def test_rows_of_weight_zero_are_absent_and_light_rows_count_little():
    X, y = problem(300)
    y[150:] = 3 * X[150:, 7]
    weights = np.repeat([1.0, 0], 150)
    assert learn_kernel(X, y, sample_weight=weights) == learn_kernel(X[:150], y[:150])
    assert leading(learn_kernel(X, y, sample_weight=weights + 1e-4)) == [1, 4]
    assert 7 in leading(learn_kernel(X, y))


def test_a_wild_cell_does_not_erase_its_feature():
    X, y = problem(500)
    X[:3, 4] = 999999
    model = gramian.KernelRidge(kernel=learn_kernel(X[:300], y[:300])).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.95


def test_rows_that_are_sorted_by_class_teach_what_shuffled_ones_do():
    random = np.random.default_rng(0)
    X = random.integers(2, size=(3000, 3))
    y = random.random(3000) < 0.3 + 0.4 * X[:, 0]
    order = np.argsort(y)
    weights = learn_kernel(X[order], y[order]).weights
    assert weights[0] > 4 * weights[1:].max()


def test_a_feature_that_varies_in_one_row_of_very_many_has_a_weight():
    X = np.c_[np.zeros(60_000), np.ones(60_000), np.zeros(60_000)]
    X[777, :2] = 1, 0
    kernel = learn_kernel(X, np.random.default_rng(0).normal(size=60_000))
    assert (kernel.weights > 0).tolist() == [True, True, False]


def test_groups_keep_it_from_recognising_the_subject():
    random = np.random.default_rng(0)
    subject = np.repeat(np.arange(40), 6)
    X = np.c_[random.normal(size=40)[subject], random.normal(size=240)]
    y = 2 * random.normal(size=40)[subject] + np.sin(2 * X[:, 1])
    assert leading(learn_kernel(X, y), 1) == [0]
    assert leading(learn_kernel(X, y, groups=[f"s{k}" for k in subject]), 1) == [1]


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (np.arange(60) % 3, "classification"),
        (np.arange(60) % 2 + 0.5, "classification"),
        (np.arange(60) % 3 + 0.0, "regression"),
        (np.arange(60) // 2, "regression"),
    ],
)
def test_the_task_follows_the_target(y, task):
    X, _ = problem(60)
    assert learn_kernel(X, y) == learn_kernel(X, y, task=task)


@pytest.mark.parametrize("X", [[[0], [1]], [[5, 5], [5, 5]], [[0], [1e-200]], [[-1e150], [1e150]]])
def test_two_rows_give_a_usable_kernel(X):
    assert np.isfinite(learn_kernel(X, [0, 1])(X)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.ones(210)}, "all the same"),
        ({"y": np.arange(210), "task": "classification"}, "up to 200 classes"),
        ({"y": np.full(210, np.nan)}, "NaN"),
        ({"groups": np.zeros(210)}, "one group"),
        ({"groups": [1, 2]}, "210 rows but 2 groups"),
        ({"groups": ["a", None] * 105}, "groups must hold labels"),
        ({"task": "ranking"}, "task must be"),
        ({"X": ["acgt"] * 210}, "rows of numbers"),
        ({"X": sparse.eye_array(210, 10001)}, "10000 features"),
    ],
)
def test_what_is_refused(arguments, message):
    X, y = problem(210)
    with pytest.raises(ValueError, match=message):
        learn_kernel(**{"X": X, "y": y, **arguments})


def mixed_table(count, seed):
    """The score adds a step in a skewed number, a category's effect and a missing cell's."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "size": random.lognormal(0, 2, count),
            "town": random.choice(list("abcdef"), count),
            "age": np.where(random.random(count) < 0.3, np.nan, random.integers(3, size=count)),
            "noise": random.normal(size=count),
        }
    )
    score = 2.0 * (table["size"] > 1) + table.town.isin(["a", "d"]) - 2 * table.age.isna()
    return table, score.to_numpy()


@pytest.mark.filterwarnings("ignore:.*far outside its range")
def test_a_table_model_finds_steps_categories_and_missing_cells():
    (train, score), (test, truth) = mixed_table(600, 0), mixed_table(1000, 1)
    model = TableRegressor(machine="learned").fit(train, score)
    assert model.score(test, truth) > 0.9


@pytest.mark.filterwarnings("ignore:.*far outside its range")
@pytest.mark.parametrize("offset", [0, -5])  # Even classes, and a rare one.
def test_its_probabilities_are_near_the_true_ones(offset):
    (train, score), (test, truth) = mixed_table(1000, 0), mixed_table(3000, 1)
    random = np.random.default_rng(2)
    chance, true_chance = (1 / (1 + np.exp(-1.5 * s - offset)) for s in (score, truth))
    seen = random.random(1000) < chance
    model = TableClassifier(machine="learned").fit(train, seen)
    labels, predicted = random.random(3000) < true_chance, model.predict_proba(test)[:, 1]
    assert predicted.mean() == pytest.approx(seen.mean(), rel=0.15)
    assert log_loss(labels, predicted) < 1.15 * log_loss(labels, true_chance)


def test_a_number_that_was_seldom_missing_does_not_hide_the_other_columns():
    random = np.random.default_rng(0)
    y = np.arange(300) % 3
    X = 3 * y[:, None] + random.normal(size=(300, 4))
    X[:2] = np.nan
    model = TableClassifier(machine="learned").fit(X, y)
    X[:, 0] = np.nan
    assert model.score(X[2:], y[2:]) > 0.9


def test_without_a_signal_it_predicts_the_shares_of_the_classes():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(500, 5)), random.random(500) < 0.2
    model = TableClassifier(machine="learned").fit(X, y)
    chances = model.predict_proba(random.normal(size=(500, 5)))[:, 1]
    assert chances.mean() == pytest.approx(y.mean(), abs=0.02)


def test_threads_do_not_change_a_table_model_with_groups():
    table, score = mixed_table(300, 0)
    one, three = (
        TableClassifier(machine="learned", n_jobs=n).fit(table, score > 0, groups=table.index // 5)
        for n in (1, 3)
    )
    assert_array_equal(one.predict_proba(table), three.predict_proba(table))


def test_a_squared_target_is_predicted_in_its_own_units(tmp_path):
    random = np.random.default_rng(0)
    X = random.uniform(size=(1300, 6))
    truth = 100 * X.sum(axis=1) ** 4
    y = truth * random.lognormal(-0.005, 0.1, 1300)
    model = TableRegressor(machine="learned").fit(X[:300], y[:300])
    gramian.save(model, tmp_path / "model")
    assert b"table.target_squaring" in (tmp_path / "model").read_bytes()
    predicted = model.predict(X[300:])
    assert predicted.mean() == pytest.approx(truth[300:].mean(), rel=0.02)
    assert np.sqrt(np.mean((predicted - truth[300:]) ** 2)) < 0.1 * truth.std()


def test_the_stored_learned_model_still_opens():
    stored = json.loads((GOLDEN / "table-learned-2.json").read_text())
    path = GOLDEN / "table-learned-2.gramian"
    for section in [b"encoder.warps.counts", b"encoder.flags_missing", b"table.target_squaring"]:
        assert section in path.read_bytes()
    predicted = gramian.load(path).predict(pd.DataFrame(stored["rows"]))
    assert_allclose(predicted, stored["predictions"], rtol=1e-4)


def test_a_warp_that_does_not_rise_is_refused(tmp_path):
    content = bytearray((GOLDEN / "table-learned-2.gramian").read_bytes()[:-4])
    name = b"encoder.warps.numbers"
    first_knot = content.index(name) + len(name) + 1 + 8 + 2 * 8  # Type, count, centre and scale.
    struct.pack_into("<d", content, first_knot, 100)
    (tmp_path / "model").write_bytes(content + struct.pack("<I", zlib.crc32(content)))
    with pytest.raises(ValueError, match="warps are malformed"):
        gramian.load(tmp_path / "model")
