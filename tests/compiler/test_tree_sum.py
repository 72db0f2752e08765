"""The tree sum's kernels, on random trees, against a walk in plain Python."""

import math

import numpy as np
import pytest

import fastloc
from fastloc.trees.links import Link
from fastloc.trees.nodes import LEAF
from fastloc.trees.sums import CategorySplit, LinkedTree, TreeSum, for_single_precision
from tests.compiler.engines import engines_for, random_tree, staircase


def linked(tree, rng, width=1, output=0):
    values = rng.normal(size=(len(tree.feature), width))
    children = tree.child, tree.child + 1
    return LinkedTree(tree.feature, tree.threshold, *children, tree.nan_goes_right, values, output)


def add_by_hand(model, row):
    scores = model.base.copy()
    for tree in model.trees:
        node = 0
        while tree.feature[node] != LEAF:
            value, split = row[tree.feature[node]], tree.category_splits.get(node)
            if math.isnan(value) or (not split and model.missing[0] <= value <= model.missing[1]):
                right = tree.nan_goes_right[node]
            elif split:
                right = any((split.low <= value) & (value <= split.high)) == split.go_right
            else:
                right = value > tree.threshold[node]
            node = tree.right[node] if right else tree.left[node]
        scores[tree.output : tree.output + tree.values.shape[1]] += tree.values[node]
    return scores


def assert_adds_up(model, rows):
    expected = np.array([add_by_hand(model, row) for row in rows.tolist()]).squeeze()
    for engine in engines_for(model):
        for size in (len(rows), 256, 193, 129, 64, 33, 31, 2):
            np.testing.assert_array_equal(engine.predict(rows[:size]), expected[:size])
        np.testing.assert_array_equal(engine.predict_one(rows[0]), expected[0])


def rows_near(thresholds, rng, features):
    with np.errstate(over="ignore"):
        near = [thresholds, thresholds.astype("f4"), [np.nan, np.inf, -np.inf, -0.0] * 5]
    near += [np.nextafter(thresholds, way) for way in (np.inf, -np.inf)]
    return rng.choice(np.concatenate(near), (300, features))


@pytest.mark.parametrize("seed", range(24))
def test_random_sums(seed):
    rng = np.random.default_rng(seed)
    features, width = rng.choice([1, 3, 4, 7, 70]), rng.choice([1, 1, 2])
    thresholds = rng.normal(size=rng.choice([1, 9, 40, 200, 900])) * 10.0 ** rng.choice(
        [0, 40, -50]
    )
    most_splits, groups = rng.choice([1, 15, 31, 63, 255, 300]), rng.integers(1, 4)
    trees = []
    for _ in range(rng.choice([1, 9, 30, 150 if most_splits < 99 else 5])):
        splits = rng.choice([most_splits, rng.integers(most_splits)])
        tree = random_tree(rng, splits, features, 1, thresholds)
        trees.append(linked(tree, rng, width, width * rng.integers(groups)))
    missing = (np.inf, -np.inf) if seed % 4 else tuple(np.sort(rng.choice(thresholds, 2)))
    model = TreeSum(trees, rng.normal(size=width * groups), features, Link(), missing=missing)
    assert_adds_up(model, rows_near(thresholds, rng, features))


@pytest.mark.parametrize("splits", [254, 255, 256])
@pytest.mark.parametrize("shape", ["chain", "full"])
def test_every_leaf_on_each_side_of_the_shallow_limit(splits, shape):
    rng = np.random.default_rng(0)
    tree = linked(staircase([0] * splits, np.arange(splits), np.zeros(splits + 1)), rng)
    if shape == "full":
        node = np.arange(2 * splits + 1)
        feature = np.where(node < splits, np.log2(node + 1).astype(int), LEAF)
        tree = tree._replace(
            feature=feature, threshold=0.0 * node, left=2 * node + 1, right=2 * node + 2
        )
    rows = (
        np.arange(512.0)[:, None]
        if shape == "chain"
        else np.arange(512)[:, None] >> np.arange(9) & 1
    )
    assert_adds_up(TreeSum([tree], np.zeros(1), rows.shape[1], Link()), rows.astype(float))


@pytest.mark.parametrize("features", [4_096, 4_097, 32_768, 32_769])
def test_each_side_of_the_limit_on_columns(features):
    rng = np.random.default_rng(0)
    chains = np.array_split(np.arange(features), 300)
    trees = [linked(staircase(each, 0 * each, np.zeros(len(each) + 1)), rng) for each in chains]
    model, rows = TreeSum(trees, np.zeros(1), features, Link()), np.ones((130, features), "f4")
    rows[1, -1] = 0
    found = fastloc.compile(model).predict(rows)
    assert found[:2].tolist() == [add_by_hand(model, row)[0] for row in rows[:2].tolist()]


@pytest.mark.parametrize("background", [-105, -70, 100, np.nan])
@pytest.mark.parametrize("missing", [(np.inf, -np.inf), (-105, -105), (-105.1, -99.3)])
def test_wide_rows_with_few_readings(background, missing):
    rng, thresholds = np.random.default_rng(0), np.arange(-100, -30, 0.7)
    trees = [linked(random_tree(rng, 12, 301, 1, thresholds), rng) for _ in range(70)]
    rows = rows_near(thresholds, rng, 301)
    rows[rng.random(rows.shape) < 0.9] = background
    model = TreeSum(trees, np.zeros(1), 301, Link(), missing=missing)
    assert_adds_up(model, rows)
    assert_adds_up(model, rows.astype("f4"))


def test_many_splits_on_categories():
    rng, trees = np.random.default_rng(0), []
    for _ in range(12):
        tree, splits = linked(random_tree(rng, 20, 3, 1, [5.0, 9.0]), rng), {}
        for node in np.flatnonzero(tree.feature > 0):
            members = np.flatnonzero(rng.random(300) < 0.5).astype(float)
            splits[node] = CategorySplit(members, members + 0.5, rng.random() < 0.5)
        trees.append(tree._replace(category_splits=splits))
    assert_adds_up(
        TreeSum(trees, np.zeros(1), 3, Link()), rows_near(np.arange(-4, 610) / 2, rng, 3)
    )


@pytest.mark.parametrize("kind", ["exp", "sigmoid", "softmax", "signed-square", "step"])
def test_links_agree_with_numpy_over_the_whole_range(kind):
    rng, size = np.random.default_rng(0), 200
    tree = linked(staircase([0] * size, np.arange(size), np.zeros(size + 1)), rng, width=3)
    tree = tree._replace(
        values=tree.values.clip(-3, 3) * np.geomspace(1e-9, 200, 2 * size + 1)[:, None]
    )
    reference, *natives = engines_for(TreeSum([tree], np.zeros(3), 1, Link(kind)))
    rows = np.arange(size + 1.0)[:, None]
    for engine in natives:
        np.testing.assert_allclose(engine.predict(rows), reference.predict(rows), 2e-13, 1e-300)


def test_thresholds_move_to_the_edge_of_float32_rounding():
    rng, top = np.random.default_rng(0), float(np.finfo("f4").max)
    given = np.r_[rng.normal(size=999) * 10.0 ** rng.integers(-47, 40, 999), 0, top, -top, -np.inf]
    moved = for_single_precision(given)
    with np.errstate(over="ignore"):
        assert (moved.astype("f4") <= given).all()
        assert (np.nextafter(moved, np.inf).astype("f4") > given).all()
