import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastloc.base.arrays import SparseRows
from fastloc.learn.random_trees import grow_tree
from fastloc.trees.kernel import leaves
from fastloc.trees.nodes import LEAF


def grow(rows, classes, points, leaf=1, seed=0):
    tree = grow_tree(SparseRows.from_dense(rows), classes, points, shared=1, leaf=leaf, seed=seed)
    return tree, leaves(tree, np.nan_to_num(rows))


@given(st.integers(0, 999), st.integers(1, 300), st.integers(1, 20))
def test_each_leaf_has_rows_and_answers_the_class_nearest_their_middle(seed, count, leaf):
    rng = np.random.default_rng(seed)
    rows = rng.uniform(1, 255, (count, 12)).astype(np.float32)
    rows[:, 2:][rng.random((count, 10)) < 0.7] = np.nan
    classes, points = rng.integers(9, size=count), rng.normal(size=(9, 3))
    tree, reached = grow(rows, classes, points, leaf, seed)

    assert set(reached) == set(np.flatnonzero(tree.feature == LEAF))
    for node in set(reached):
        own = points[classes[reached == node]]
        middle = own.mean(axis=0)
        least = np.linalg.norm(own - middle, axis=1).min()
        assert np.linalg.norm(points[tree.child[node]] - middle) <= least + 1e-5


def test_absence_alone_can_tell_classes_apart():
    classes = np.arange(400) % 20
    rows = np.full((400, 21), np.nan)
    rows[:, 0], rows[np.arange(400), classes + 1] = 7, 50
    tree, reached = grow(rows, classes, np.arange(20.0)[:, None])
    np.testing.assert_array_equal(tree.child[reached], classes)
    assert len(tree.feature) == 2 * 20 - 1


def test_far_classes_are_parted_first():
    classes = np.arange(400) % 4
    rows = np.column_stack([np.full(400, 7), 10 + 40 * (classes % 2), 10 + 40 * (classes // 2)])
    tree, _ = grow(rows.astype(float), classes, np.array([[0.0], [1], [100], [101]]))
    assert tree.feature[0] == 2
