import math
import multiprocessing
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import load_iris

from fastloc import InputError
from fastloc.learn.c45 import C45Classifier
from fastloc.learn.c45.arithmetic import xlogx
from fastloc.learn.c45.pruning import pessimistic_errors
from fastloc.learn.c45.state import TreeSettings
from fastloc.trees.kernel import leaves
from fastloc.trees.nodes import LEAF


@st.composite
def tables(draw):
    height = draw(st.integers(1, 80))
    X = draw(arrays(float, (height, 3), elements=st.integers(0, 6), fill=st.nothing()))
    noise = draw(arrays(int, height, elements=st.integers(0, 1)))
    return X, (X[:, 0] + X[:, 1]).astype(int) // 3 + noise


def noisy_table(height, width=6):
    random = np.random.default_rng(0)
    X = random.normal(size=(height, width))
    return X, (X[:, 0] * 3 + X[:, 1] + random.normal(size=height)).astype(int)


def nodes(model):
    return [array.tolist() for array in model.ensemble_.trees[0]]


def test_iris_gives_the_well_known_tree():
    model = C45Classifier().fit(*load_iris(return_X_y=True))
    tree = model.ensemble_.trees[0]
    tests = tree.feature != LEAF
    assert tree.feature[tests].tolist() == [3, 3, 2, 3]
    assert tree.threshold[tests].tolist() == [0.6, 1.7, 4.9, 1.5]
    assert model.get_n_leaves() == 5
    np.testing.assert_allclose(model.predict_proba([[6, 3, 6, 2]]), [[0, 1 / 46, 45 / 46]])


@pytest.mark.parametrize(
    ("weight", "errors", "expected"),
    [
        (0, 0, 0),
        (6, 0, 1.237797),
        (2, 1, 1.791493),
        (100, 10, 12.749611),
        (4, 0.5, 1.671782),
        (1.4, 1, 1.4),
        (0.8, 0.3, 0.761005),
    ],
)
def test_pessimistic_errors(weight, errors, expected):
    settings = TreeSettings(2, True, math.log(0.25), 0.6744897501960817)
    assert pessimistic_errors.py_func(weight, errors, settings) == pytest.approx(expected, abs=1e-6)


@given(st.floats(1e-6, 1e100))
def test_the_logarithm_agrees_with_libm(x):
    assert xlogx.py_func(x) / x == pytest.approx(math.log2(x), abs=2e-13)


@given(tables(), st.randoms(use_true_random=True))
def test_the_order_of_rows_does_not_matter(table, random):
    X, y = table
    order = random.sample(range(len(y)), len(y))
    assert nodes(C45Classifier().fit(X[order], y[order])) == nodes(C45Classifier().fit(X, y))


@given(tables())
def test_a_row_without_weight_is_absent(table):
    X, y = table
    padded = C45Classifier().fit(np.r_[X, X + 0.25], np.r_[y, y[::-1]], np.repeat([1, 0], len(y)))
    assert nodes(padded) == nodes(C45Classifier().fit(X, y))


@given(tables(), st.sampled_from([None, [0, 2]]))
def test_nan_ranks_below_every_value(table, nominal):
    X, y = table
    X[0] = 0
    holed = np.where(X == 0, np.nan, X - 1)
    with_nan = C45Classifier(categorical_features=nominal).fit(holed, y)
    filled = C45Classifier(categorical_features=nominal).fit(X, y)
    assert np.array_equal(with_nan.predict_proba(holed), filled.predict_proba(X))


@given(tables(), st.sampled_from([None, [0], {0: 9, 1: 7}]))
def test_a_leaf_answers_with_the_rows_that_reach_it(table, nominal):
    X, y = table
    model = C45Classifier(categorical_features=nominal).fit(X, y)
    reached = leaves(model.ensemble_.trees[0], X)
    counts = (reached[:, None] == reached).astype(int) @ (y[:, None] == model.classes_)
    np.testing.assert_allclose(model.predict_proba(X), counts / counts.sum(axis=1, keepdims=True))
    assert np.array_equal(model.predict(X), model.classes_[counts.argmax(axis=1)])


@pytest.mark.parametrize(("gap", "n_leaves"), [(0.9e-5, 1), (1.1e-5, 2)])
def test_no_cut_parts_nearly_equal_values(gap, n_leaves):
    y = np.repeat([0, 1], 10)
    assert C45Classifier().fit(np.c_[y * gap], y).get_n_leaves() == n_leaves


def test_more_distinct_values_than_sixteen_bits_count():
    X = np.c_[np.arange(70_000.0)]
    y = X[:, 0] // 1000 % 33
    assert C45Classifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(("nominal", "n_leaves"), [([0], 4), ({0: 500}, 500)])
def test_an_unseen_category_gets_the_parents_answer(nominal, n_leaves):
    categories = np.repeat([0, 1, 3], [5, 9, 5])
    model = C45Classifier(categorical_features=nominal).fit(np.c_[categories], categories)
    assert model.predict([[0], [1], [2], [3], [4]]).tolist() == [0, 1, 1, 3, 1]
    assert model.get_n_leaves() == n_leaves


def test_a_very_deep_tree_needs_no_recursion():
    X = np.repeat(np.eye(1200, dtype=np.float32), 2, axis=0)
    y = X.argmax(axis=1)
    model = C45Classifier(prune=False).fit(X, y, np.full(len(y), 2))
    assert np.all(np.diff(model.ensemble_.trees[0].feature[1::2][:-1]) == 1)  # one chain
    assert model.score(X, y) == 1


def test_the_tree_is_the_same_for_any_count_of_threads():
    X, y = noisy_table(20_000)
    X[:, 5] = np.abs(y + X[:, 5]).round() % 5
    weights = np.random.default_rng(1).lognormal(size=len(y))
    first, *others = (
        nodes(C45Classifier(categorical_features=[5], n_jobs=n).fit(X, y, weights))
        for n in (1, 2, 7)
    )
    assert others == [first, first]


def test_a_forked_child_can_train():
    X, y = noisy_table(5000)
    threads = set(threading.enumerate())
    expected = C45Classifier(n_jobs=2).fit(X, y)
    assert set(threading.enumerate()) <= threads  # those of earlier tests may have ended
    with multiprocessing.get_context("fork").Pool(1) as pool:
        model = pool.apply_async(C45Classifier(n_jobs=2).fit, (X, y)).get(timeout=60)
    assert nodes(model) == nodes(expected)


@pytest.mark.filterwarnings("error")
def test_a_class_for_every_row_raises_no_warning():
    assert C45Classifier().fit(np.c_[:40], np.arange(40)).get_n_leaves() > 1


@pytest.mark.parametrize(
    ("settings", "value", "weight", "cause"),
    [
        ({"confidence": 0.6}, 0, 1, "confidence"),
        ({"confidence": "low"}, 0, 1, "confidence"),
        ({"min_samples_leaf": 0}, 0, 1, "min_samples_leaf"),
        ({"n_jobs": 0}, 0, 1, "n_jobs"),
        ({"prune": "no"}, 0, 1, "prune"),
        ({"categorical_features": 0}, 0, 1, "categorical_features"),
        ({"categorical_features": [1]}, 0, 1, "categorical_features"),
        ({"categorical_features": [False]}, 0, 1, "categorical_features"),
        ({"categorical_features": [0]}, 0.5, 1, "holds 0.5"),
        ({"categorical_features": [0]}, -1, 1, "holds -1"),
        ({"categorical_features": [0]}, 1e9, 1, "holds 1e"),
        ({"categorical_features": {0: 2}}, 2, 1, "holds 2"),
        ({}, np.inf, 1, "infinity"),
        ({}, 0, -1, "negative"),
        ({}, 0, np.nan, "NaN"),
    ],
)
def test_bad_input_is_refused_with_its_cause(settings, value, weight, cause):
    with pytest.raises(InputError, match=cause):
        C45Classifier(**settings).fit([[value], [1]], [0, 1], [weight, 3])
