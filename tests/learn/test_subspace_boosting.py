"""Boosting on sparse tables, against the dense C4.5 classifier, which is tested against Weka."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastloc import BoostedC45Classifier, C45Classifier
from fastloc.base.arrays import SparseRows
from fastloc.learn.c45 import binning
from fastloc.learn.subspace_boosting import boost_in_subspaces
from fastloc.trees import kernel


def sparse_problem(seed, rows=300, width=8, values=20):
    random = np.random.default_rng(seed)
    table = random.integers(values, size=(rows, width)) * (random.random((rows, width)) < 0.4)
    table[:, -1] = random.integers(3, size=rows)
    classes = (table[:, :4].argmax(axis=1) + table[:, -1] + (random.random(rows) < 0.2)) % 4
    return table.astype(float), classes


def boost(table, classes, subspaces, categories, min_gain_share=0.9):
    rows = SparseRows.from_dense(np.where(table > 0, table, np.nan))
    return boost_in_subspaces(
        rows, classes, subspaces, categories, min_leaf=2, min_gain_share=min_gain_share
    )


@given(st.integers(0, 2**32), st.sampled_from([0, 1 << 26]), st.sampled_from([20, 5000]))
def test_with_c45s_own_rule_it_grows_the_trees_of_the_dense_classifier(seed, dense_limit, values):
    table, classes = sparse_problem(seed, rows=900 if values > 256 else 200, values=values)
    subspace = np.array([1, 0, 1, 1, 0, 1, 1, 1], bool)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(binning, "MAX_DENSE_RANKS", dense_limit)
        ours = boost(table, classes, np.tile(subspace, (2, 1)), {7: 3}, min_gain_share=0)
    dense = BoostedC45Classifier(2, prune=False, categorical_features={7: 3})
    dense.fit(table * subspace, classes)
    np.testing.assert_allclose(ours.weights, dense.estimator_weights_)
    for tree, expected in zip(ours.trees, dense.ensemble_.trees, strict=True):
        for array, expected_array in zip(tree, expected, strict=True):
            np.testing.assert_array_equal(array, expected_array)


def test_a_split_of_high_gain_beats_one_of_high_gain_ratio():
    """Column 0 orders the classes, with some noise. The next four each mark one class.

    The other columns are weak, and so lower the average gain that C4.5 asks of a split.
    """
    classes = np.arange(3200) % 32
    random = np.random.default_rng(0)
    weak = (random.random((3200, 60)) < 0.5) + classes[:, None] % 2 * (
        random.random((3200, 60)) < 0.2
    )
    table = np.c_[classes + random.integers(1, 5, size=3200), np.eye(32)[classes][:, :4], weak]
    assert C45Classifier().fit(table, classes).ensemble_.trees[0].feature[0] != 0
    ours = boost(table, classes, np.ones((1, table.shape[1]), bool), {})
    assert ours.trees[0].feature[0] == 0


@pytest.mark.parametrize("is_separable", [True, False])
def test_boosting_goes_on_where_adaboost_would_stop(is_separable):
    classes = np.arange(60) % 3
    table = np.c_[classes * is_separable + 1.0]
    assert len(BoostedC45Classifier(5).fit(table, classes).estimators_) == 1
    ours = boost(table, classes, np.ones((5, 1), bool), {})
    assert len(ours.trees) == 5
    assert (ours.weights > 0).all()
    assert np.isfinite(ours.weights).all()
    assert (kernel.predict(ours, table) == classes * is_separable).all()
