import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastloc
from tests.compiler.engines import (
    assert_engines_agree,
    leaf,
    random_tree,
    staircase,
    vote_by_hand,
    voters,
)

THRESHOLDS = {
    "whole dBm": np.arange(-99.0, -30),
    "halves": np.arange(-99, -30) + 0.5,
    "awkward": [-67.3, -67.5, -0.0, 0.0, 0.1, 1e-320, 1e300, -1e300, 2.0**21, np.inf, -np.inf],
    "a grid's widest": [-127.0, 0.0, 127.0],
    "just too wide": [-127.0, 0.0, 128.0],
    "far from zero": 2.0**21 - np.arange(5),
    "more than a column holds": np.linspace(-1, 1, 3000),
}


def around(thresholds):
    """Each threshold, the doubles and floats next to it, and the values that have no order."""
    with np.errstate(over="ignore"):
        doubles, floats = np.float64(thresholds), np.float32(thresholds)
    steps = [np.nextafter(each, end) for each in (doubles, floats) for end in (-np.inf, np.inf)]
    return np.concatenate([doubles, *steps, [np.nan, np.inf, -np.inf, 1e18, -1e18]])


@pytest.mark.parametrize("kind", THRESHOLDS)
def test_values_beside_each_threshold_reach_the_same_leaf(kind):
    thresholds = np.unique(THRESHOLDS[kind])
    answers = np.arange(len(thresholds) + 1)
    ensemble = voters([staircase([0] * len(thresholds), thresholds, answers)], [1], 1, len(answers))
    values = around(thresholds)
    with np.errstate(over="ignore"):
        for column in (values, values.astype(np.float32)):
            expected = np.where(np.isnan(column), 0, thresholds.searchsorted(column.astype(float)))
            assert_engines_agree(ensemble, column[:, None], expected)


@given(st.lists(st.sampled_from([0, 1, 1, 2]), min_size=33, max_size=48), st.booleans())
def test_many_equal_votes_are_counted_to_the_end_unless_settled(answers, in_order):
    ensemble = voters(
        list(map(leaf, sorted(answers)[::-1] if in_order else answers)), [1] * len(answers), 1, 3
    )
    assert_engines_agree(ensemble, np.zeros((2, 1)), [np.bincount(answers).argmax()] * 2)


@given(
    st.integers(0, 2**32),
    st.sampled_from(list(THRESHOLDS)),
    st.sampled_from([1, 5, 9, 20, 70]),
    st.sampled_from([1, 3, 10, 33]),
    st.sampled_from([1, 3, 7, 48, 61, 300]),
)
def test_random_ensembles_vote_as_by_hand(seed, kind, features, trees, rows):
    rng, thresholds = np.random.default_rng(seed), THRESHOLDS[kind]
    grown = [random_tree(rng, rng.integers(150), features, 6, thresholds) for _ in range(trees)]
    ensemble = voters(grown, rng.choice([0.1, 0.2, 0.3, 1.0], trees), features, 6)
    table = rng.choice(around(thresholds), (rows, features))
    assert_engines_agree(ensemble, table, vote_by_hand(ensemble, table))


@pytest.mark.parametrize(
    ("answers", "weights", "winner"),
    [
        ([2, 1, 1], [0.5, 0.3, 0.3], 1),
        ([2, 1], [0.7, 0.7], 1),
        ([1, 2], [1.0, np.nextafter(1.0, 2)], 2),
        ([0, 2, 2], [0.3, 0.1, 0.2], 2),  # 0.1 + 0.2 > 0.3
        ([2] * 300 + [1] * 299, [1.0] * 599, 2),
    ],
)
def test_vote_arithmetic(answers, weights, winner):
    ensemble = voters(map(leaf, answers), weights, 1, 3)
    assert_engines_agree(ensemble, np.zeros((70, 1)), np.full(70, winner))


@pytest.mark.parametrize("count", [127, 128, 255, 256, 257, 32768, 65535, 65537])
def test_no_count_of_features_classes_or_levels_overflows(count):
    ensemble = voters(
        [staircase(range(count), [0] * count, range(count + 1))], [1], count, count + 1
    )
    expected = np.array([0, 126, count - 2, count - 1, count])
    rows = np.float32(np.arange(count) < expected[:, None])
    assert_engines_agree(ensemble, rows, expected)


def test_small_forests_take_four_bytes_a_node_or_fewer():
    rng = np.random.default_rng(0)
    trees = [random_tree(rng, 5000, 4, 6, np.arange(60)) for _ in range(4)]
    ensemble = voters(trees, [1] * 4, 4, 6)
    assert fastloc.compile(ensemble).size < 4 * ensemble.n_nodes
