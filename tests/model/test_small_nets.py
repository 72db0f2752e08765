"""A dense batch runs small nets with a scan in each lane. It must give the bits of the steps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastloc
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import ClassifierNet, CoordinateNet, Decide, DenseLayer, Features, TopK
from fastloc.methods.baselines.mlp import LEVELS
from fastloc_ext.native import PATHS

MARKER = -110.0


def random_layers(random, widths, activation):
    activations = [activation] * (len(widths) - 2) + ["linear"]
    return [
        DenseLayer(random.normal(size=(inputs, outputs)), random.normal(size=outputs), kind)
        for inputs, outputs, kind in zip(widths, widths[1:], activations, strict=False)
    ]


def random_models(random, aps, hidden=(20,), activation="sigmoid", zones=0):
    """The same model on each CPU path: a net for any zones, then one for coordinates."""
    places = max(zones, 2)
    survey = fastloc.Survey(
        np.full((places, aps), -50.0),
        position=random.uniform(0, 50, (places, 3)),
        zone=np.arange(places),
        unheard=MARKER,
    )
    steps = [Features(aps, [LEVELS])]
    if zones:
        layers = random_layers(random, [aps, *hidden, zones], activation)
        steps += [ClassifierNet(layers, TopK(survey.places)), Decide()]
    steps += [CoordinateNet(random_layers(random, [aps, *hidden, 3], activation)), Decide()]
    return [fastloc.Model(assemble(steps, survey, {}), cpu_path=path) for path in PATHS]


@given(
    st.integers(0, 2**32),
    st.sampled_from([1, 7, 32, 64, 65, 200, 1024, 1100]),
    st.lists(st.sampled_from([1, 5, 20, 33, 64, 65]), min_size=1, max_size=2),
    st.sampled_from(["sigmoid", "relu"]),
    st.sampled_from([0, 2, 21]),
    st.sampled_from([np.nan, 100, MARKER]),
)
def test_a_dense_batch_gives_the_fixes_of_single_calls(
    seed, aps, hidden, activation, zones, unheard
):
    random = np.random.default_rng(seed)
    rows = random.uniform(-120, 30, (random.integers(16, 120), aps)).astype(np.float32)
    rows[random.random(rows.shape) < random.random()] = unheard
    rows[random.integers(len(rows))] = unheard
    models = random_models(random, aps, hidden, activation, zones)
    expected = [models[-1].locate(row) for row in rows]
    for model in models:
        assert list(model.locate_many(rows)) == expected


@pytest.mark.parametrize("aps", [32, 200])
@pytest.mark.parametrize("level", [-151, 31, np.inf, -np.inf])
def test_an_impossible_level_is_refused(aps, level):
    rows = np.full((64, aps), -60, np.float32)
    rows[20, 9] = level
    for model in random_models(np.random.default_rng(0), aps):
        with pytest.raises(fastloc.InputError, match=model.aps[9]):
            model.locate_many(rows)
