"""The net and route steps, against NumPy. The map and table steps are tested by their methods."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

import fastloc
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import (
    ClassifierNet,
    CoordinateNet,
    Decide,
    DenseLayer,
    DistanceMap,
    Features,
    LevelFeatures,
    Route,
    TopK,
)
from fastloc.methods.fitting import features_of
from fastloc_ext.native import PATHS

SURVEY = fastloc.simulate(points=40, aps=21, per_point=4, headings=4)[0]
FEATURES = Features(21, [LevelFeatures(origin=-100, scale=0.02)])
INPUTS = np.nan_to_num((SURVEY.rss.astype(float) + 100) * 0.02)
ACTIVATIONS = {"linear": lambda x: x, "relu": lambda x: np.maximum(x, 0), "sigmoid": expit}
widths = st.lists(st.sampled_from([1, 16, 17, 100, 260]), min_size=1, max_size=3)


def positions(steps):
    """Which must be the same to the bit on every CPU path."""
    image = assemble([FEATURES, *steps, Decide()], SURVEY, {})
    first, *others = (fastloc.Model(image, cpu_path=p).locate_many(SURVEY).position for p in PATHS)
    for other in others:
        np.testing.assert_array_equal(other, first)
    return first


def random_net(seed, hidden, activation, outputs, int8):
    rng, layers, values = np.random.default_rng(seed), [], INPUTS
    for width, kind in [*((width, activation) for width in hidden), (outputs, "linear")]:
        steps = rng.integers(-127, 128, (values.shape[1], width))
        steps[0] = 127  # so that int8 holds these weights exactly
        weights, biases = steps / 64 / len(steps) ** 0.5, rng.normal(size=width)
        layers.append(DenseLayer(weights, biases, kind, int8))
        values = ACTIVATIONS[kind](values @ weights + biases)
    return layers, values


@given(st.integers(0, 999), widths, st.sampled_from(list(ACTIVATIONS)), st.booleans())
def test_a_net_gives_coordinates(seed, hidden, activation, int8):
    layers, expected = random_net(seed, hidden, activation, SURVEY.position.shape[1], int8)
    np.testing.assert_allclose(positions([CoordinateNet(layers)]), expected, atol=1e-4)


@given(st.integers(0, 999), widths, st.booleans())
def test_a_net_weighs_places_by_softmax(seed, hidden, int8):
    places = SURVEY.places
    layers, scores = random_net(seed, hidden, "relu", places.size, int8)
    net = ClassifierNet(layers, TopK(places, places.size, "softmax", sharpness=0.5))
    np.testing.assert_allclose(
        positions([net]), softmax(scores / 2, 1) @ places.position, atol=1e-3
    )


def answer(place):
    """A step that always proposes this place."""
    one = features_of(SURVEY[:1], FEATURES)
    return DistanceMap(one, "euclidean", TopK(SURVEY.places.take(np.array([place]))))


@pytest.mark.parametrize("by", ["sector", "strongest"])
def test_routes_nest_and_rejoin(by):
    key = SURVEY.heading // 45 if by == "sector" else np.nanargmax(SURVEY.rss, axis=1)
    first, second = (int(value) for value in np.unique(key)[:2])
    inner = Route(by, {second: [answer(1)]}, [answer(2)])
    found = positions([Route(by, {first: [answer(0)]}, [inner]), answer(3)])
    branch = np.select([key == first, key == second], [0, 1], 2)
    np.testing.assert_allclose(
        found, SURVEY.places.position[[3]] / 2 + SURVEY.places.position[branch] / 2, atol=1e-4
    )


@pytest.mark.parametrize(
    "route", [Route("sector", {0: [Decide()]}), Route("sector", {0: []}, [Decide()])]
)
def test_no_route_carries_candidates_past_a_decision(route):
    net = ClassifierNet([DenseLayer(np.zeros((21, 40)), np.zeros(40))], TopK(SURVEY.places, 40))
    assemble([FEATURES, route, net, Decide("median")], SURVEY, {})
    with pytest.raises(fastloc.UnsuitableError):
        assemble([FEATURES, net, route, Decide("median")], SURVEY, {})
