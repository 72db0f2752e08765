"""The features, decide and trust steps, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

import fastloc
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import (
    Calibration,
    CentroidFeatures,
    ClassifierNet,
    Decide,
    DenseLayer,
    Features,
    HeadingFeatures,
    LevelFeatures,
    LogLinear,
    Term,
    TopK,
)
from fastloc.methods.fitting import features_of, trace
from fastloc.survey.places import Places
from fastloc_ext.native import PATHS

SURVEY = fastloc.simulate(points=30, aps=21, per_point=4, headings=4)[0]
seeds = st.integers(0, 999)
curves = st.builds(
    LevelFeatures,
    origin=st.sampled_from([-110, -70]),
    minimum=st.just(1.0),
    scale=st.sampled_from([1, 0.02]),
    power=st.sampled_from([1, 3, np.e]),
    offset_compensation=st.sampled_from([0, 0.4, 1]),
    normalisation_exponent=st.sampled_from([0, 0.4, 1]),
)


def curve_by_hand(levels):
    rss = SURVEY.rss.astype(float)
    strength = (np.nanmean(rss, axis=1) + np.nanmax(rss, axis=1))[:, None] / 2
    above = np.maximum(rss - levels.offset_compensation * strength - levels.origin, levels.minimum)
    return (above * levels.scale) ** levels.power


@given(curves)
def test_levels_follow_the_strength_and_are_evened_out(levels):
    expected = curve_by_hand(levels)
    expected /= np.nansum(expected, axis=1, keepdims=True) ** levels.normalisation_exponent
    found = features_of(SURVEY, Features(21, [levels])).to_dense()
    np.testing.assert_allclose(found, expected, rtol=1e-4)


@given(seeds, st.sampled_from([0, 0.5]))
def test_a_centroid_leaves_the_other_rules_in_place(seed, follow):
    points = np.random.default_rng(seed).uniform(1, 250, (21, 4))
    levels = LevelFeatures(-110, 1.0, 0.02, offset_compensation=follow)
    weights = np.nan_to_num(curve_by_hand(levels) ** 8)
    centroids = weights @ points / weights.sum(axis=1, keepdims=True)
    found = features_of(
        SURVEY, Features(21, [HeadingFeatures(), CentroidFeatures(points, levels), LevelFeatures()])
    )
    expected = np.column_stack([SURVEY.heading // 45, centroids, SURVEY.rss])
    np.testing.assert_allclose(found.to_dense(), expected, rtol=1e-4)


def decide_among(places, weights, *after):
    """The trace of one scan whose candidates are these, the same on every CPU path."""
    layer = DenseLayer(np.zeros((21, len(weights))), np.log(weights))
    net = ClassifierNet([layer], TopK(places, len(weights), "softmax"))
    image = assemble([Features(21, [LevelFeatures()]), net, Decide("median"), *after], SURVEY, {})
    first, *others = (trace(fastloc.Model(image, cpu_path=path), SURVEY[:1]) for path in PATHS)
    assert all(other.fixes[0] == first.fixes[0] for other in others)
    return first.fixes[0], first.evidence[0]


@given(seeds, st.sampled_from([2, 15, 16, 17, 40]))
def test_the_median_nearly_minimises_the_total_distance(seed, count):
    rng = np.random.default_rng(seed)
    position, weights = rng.normal(0, 4, (count, 2)), rng.dirichlet(np.ones(count))

    def total(centre):
        return weights @ np.sqrt(((position - centre) ** 2).sum(axis=1) + 1)

    fix, evidence = decide_among(Places(position), weights)
    assert total([fix.x, fix.y]) <= total(weights @ position) + 1e-5
    assert total([fix.x, fix.y]) == pytest.approx(minimize(total, [0, 0]).fun, rel=0.05)
    spread = np.sqrt(weights @ ((position - [fix.x, fix.y]) ** 2).sum(axis=1))
    assert evidence[Term.SPREAD] == pytest.approx(spread, rel=0.1)


def test_a_stray_candidate_barely_moves_the_median():
    fix, _ = decide_among(Places(np.array([[0.0, 0], [2, 0], [100, 0]])), [0.45, 0.45, 0.1])
    assert 1 < fix.x < 2  # the mean is 10.9


@pytest.mark.parametrize(("placed", "expected"), [(0.6, 3.0), (0.4, None)])
def test_coordinates_need_half_of_the_weight(placed, expected):
    places = Places(np.array([[3, 4], [np.nan, np.nan]]), np.array(["hall", "attic"], object))
    fix, _ = decide_among(places, [placed, 1 - placed], Calibration())
    assert fix.x == pytest.approx(expected)
    assert (fix.radius is None) == (expected is None)


@given(seeds)
def test_trust_weighs_the_evidence(seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(0, 0.5, (3, len(Term) + 1))
    formulas = [LogLinear(bias, tuple(weights)) for bias, *weights in table.tolist()]
    places = Places(np.array([[-3.0, 0], [3, 0], [0, 0]]), np.array(["a", "a", "b"], object))
    fix, terms = decide_among(places, [0.4, 0.4, 0.2], Calibration(*formulas, min_spread=0.5))

    costs = -np.log([0.4, 0.4, 0.2])
    logged = 7.2**0.5 + 0.5, 0.81 / 0.21, SURVEY.readings.lengths[0], 2
    expected = [*np.log2(logged), costs.min(), costs.mean()]
    np.testing.assert_allclose(terms, expected, rtol=1e-4)
    radius, right, familiar = 2 ** (table @ [1, *expected])
    assert fix.radius == pytest.approx(radius, rel=1e-3)
    assert fix.known == (familiar >= 1)
    assert fix.confidence == pytest.approx(right / (1 + right) * familiar / (1 + familiar), 1e-3)
