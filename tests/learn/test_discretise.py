import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from fastloc.base.arrays import SparseRows
from fastloc.learn.discretise import MAX_THRESHOLDS, bins_of, find_thresholds
from fastloc.learn.ranking import information_gain


def noisy_column(seed, rows=200):
    rng = np.random.default_rng(seed)
    classes = rng.integers(4, size=rows)
    values = rng.normal(classes * 3, 1.5).round()
    values[rng.random(rows) < 0.4 * (classes == 0)] = np.nan
    return values, classes, rng.uniform(0.2, 2, rows)


def textbook_thresholds(values, classes, weights, first=True):
    def describe(rows):
        counts = np.bincount(classes[rows], weights[rows])
        return counts.sum(), entropy(counts, base=2), np.count_nonzero(counts)

    def bits_left(cut):
        return sum(w * h for w, h, _ in (describe(values <= cut), describe(values > cut)))

    if len(np.unique(values)) < 2:
        return []
    cut = min(np.unique(values)[:-1], key=bits_left)
    sides = values <= cut, values > cut
    weight, bits, kinds = describe(slice(None))
    cost = math.log2(weight - 1) + math.log2(3**kinds - 2) - kinds * bits
    cost += sum(k * h for _, h, k in map(describe, sides))
    if weight * bits - bits_left(cut) <= (0 if first else max(cost, 1e-6)):
        return []
    below, above = (textbook_thresholds(values[s], classes[s], weights[s], False) for s in sides)
    return [*below, cut, *above]


def thresholds_of(values, classes, weights=None):
    weights = np.ones(len(values)) if weights is None else weights
    return find_thresholds(SparseRows.from_dense(np.c_[values]), np.asarray(classes), weights)[0]


@pytest.mark.parametrize("seed", range(10))
def test_thresholds_part_the_rows_as_the_textbook_does(seed):
    values, classes, weights = noisy_column(seed)
    filled = np.nan_to_num(values, nan=-np.inf)
    expected = np.searchsorted(textbook_thresholds(filled, classes, weights), filled)
    assert expected.max() >= 2
    assert (bins_of(filled, thresholds_of(values, classes, weights)) == expected).all()


@given(st.integers(0, 10_000))
def test_gain_is_the_mutual_information_with_absence_as_a_value(seed):
    values, classes, _ = noisy_column(seed)
    gain = information_gain(SparseRows.from_dense(np.c_[values]), classes)
    nats = mutual_info_score(classes, np.nan_to_num(values, nan=-99).astype(int))
    assert gain[0] == pytest.approx(nats / math.log(2))


@pytest.mark.parametrize("value", [7.0, np.nan])
def test_a_constant_feature_has_no_cut_and_no_gain(value):
    values, classes = np.full(6, value), np.arange(6) % 2
    assert len(thresholds_of(values, classes)) == 0
    assert information_gain(SparseRows.from_dense(np.c_[values]), classes) == 0


def test_presence_alone_can_be_the_cut():
    assert thresholds_of([np.nan, np.nan, -90, -40], [0, 0, 1, 1]).tolist() == [-np.inf]


def test_neighbouring_floats_are_parted():
    values = np.float32([1, 1, 1]) + np.spacing(np.float32(1)) * np.float32([1, 2, 2])
    assert bins_of(values, thresholds_of(values, [0, 1, 1])).tolist() == [0, 1, 1]


def test_bins_fit_in_a_byte():
    values = np.repeat(np.arange(300.0), 300)
    assert 200 < len(thresholds_of(values, values.astype(int))) <= MAX_THRESHOLDS


def test_classes_of_one_row_get_four_bins():
    assert thresholds_of(np.arange(64.0), np.arange(64)).tolist() == [15.5, 31.5, 47.5]
