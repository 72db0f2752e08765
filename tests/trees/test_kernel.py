import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastloc import InputError
from fastloc.trees.kernel import leaves, predict, weighted_vote
from fastloc.trees.nodes import LEAF, Ensemble, Tree


def stump(threshold, left=0, right=1, nan_goes_right=False):
    return Tree(
        np.array([0, LEAF, LEAF], np.int32),
        np.array([threshold, 0, 0], np.float64),
        np.array([1, left, right], np.int32),
        np.array([nan_goes_right, False, False]),
    )


@pytest.mark.parametrize("threshold", [-67.3, -67.5, -0.0])
def test_a_value_at_the_threshold_goes_left(threshold):
    values = [-np.inf, np.nextafter(threshold, -99), threshold, np.nextafter(threshold, 99), np.inf]
    assert leaves(stump(threshold), np.c_[values]).tolist() == [1, 1, 1, 2, 2]


@pytest.mark.parametrize("right", [False, True])
def test_nan_goes_where_the_node_says(right):
    assert leaves(stump(0, nan_goes_right=right), [[np.nan]]) == 1 + right


@pytest.mark.parametrize(("single", "label"), [(False, "low"), (True, "high")])
def test_single_precision_rounds_the_row_first(single, label):
    classes = np.array(["low", "high"])
    ensemble = Ensemble((stump(0.1),), np.ones(1), 1, classes=classes, single_precision=single)
    assert predict(ensemble, [[0.1]]) == label


@pytest.mark.parametrize(
    ("combine", "values", "expected"),
    [
        ("vote", None, [0, 2]),
        ("probability", [[0.6, 0.4], [0.0, 1.0], [0.9, 0.1]], [1, 0]),
        ("mean", [[3.0, 0.0], [6.0, 3.0], [0.0, 9.0]], [[4, 1], [1, 6]]),
        ("median", [[5.0], [7.0], [1.0]], [[5], [1]]),
    ],
)
def test_ways_of_combining(combine, values, expected):
    trees = (stump(0, 0, 2), stump(0, 0, 0), stump(0, 1, 2))
    values = values and np.array(values)
    ensemble = Ensemble(trees, np.array([0.25, 0.25, 0.5]), 1, combine, values=values)
    assert predict(ensemble, [[-1], [1]]).tolist() == expected
    assert len(predict(ensemble, np.empty((0, 1)))) == 0


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from([0, 0.1, 0.2, 0.3, 1])), min_size=1))
def test_the_vote_is_the_first_largest_sum(votes):
    classes, weights = np.array(votes).T.copy()
    classes = classes.astype(np.int32)
    assert weighted_vote(classes.reshape(-1, 1), weights) == np.bincount(classes, weights).argmax()


def test_memory_layout_does_not_matter():
    X = np.random.default_rng(0).integers(-3, 4, (20, 3))
    for table in (np.asfortranarray(X), X[::-2], X.astype(">f4"), np.broadcast_to(X[0], (5, 3))):
        assert np.array_equal(leaves(stump(0), table), 1 + (table[:, 0] > 0))


@pytest.mark.parametrize("X", [[1.0], [[1.0, 2.0]], [[]]])
def test_a_wrong_shape_is_refused(X):
    with pytest.raises(InputError):
        predict(Ensemble((stump(0),), np.ones(1), 1), X)
