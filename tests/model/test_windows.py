"""Reading a window, on every CPU path: sorted or not, with repeats, markers and unknown APs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastloc
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import Features, LevelFeatures
from fastloc_ext.native import PATHS

MARKER = -110.0


def models_of(aps):
    survey = fastloc.Survey(np.full((1, aps), -50.0), position=[[0, 0]], unheard=(MARKER,))
    image = assemble([Features(aps, [LevelFeatures()])], survey, {})
    return [fastloc.Model(image, cpu_path=path) for path in PATHS]


@given(st.integers(0, 2**32), st.sampled_from([1, 15, 16, 33, 128, 150]), st.integers(1, 2))
def test_a_window_keeps_the_mean_of_each_known_ap_that_it_heard(seed, aps, scans):
    random, models = np.random.default_rng(seed), models_of(aps)
    table = random.integers(-100, 31, (scans, aps + 20)).astype(float)
    table[random.random(table.shape) < random.choice([0, 0.05])] = random.choice([MARKER, 100])
    table[random.random(table.shape) < random.random()] = np.nan
    names = [*models[0].aps, *(f"new {at}" for at in range(20))]
    is_sorted = random.random() < 0.7
    order = np.argsort([*(np.arange(aps) if is_sorted else random.permutation(aps)),
                        *random.uniform(0, aps, 20)])  # fmt: skip
    window = [{names[ap]: row[ap] for ap in order if not np.isnan(row[ap])} for row in table]
    heard = np.ma.masked_where(np.isnan(table) | np.isin(table, [MARKER, 100]), table)
    means = heard[:, :aps].mean(axis=0)
    expected = {ap: means[ap] for ap in np.flatnonzero(heard[:, :aps].count(axis=0))}
    for model in models:
        fix, levels, _ = model._locate_with_details(window, None)
        assert list(levels.items()) == list(expected.items())
        assert (fix.matched_aps, fix.unknown_aps) == (len(expected), heard[:, aps:].count())
        assert model._locate_with_details(table[:, :aps], None)[1] == expected


@pytest.mark.parametrize("level", [-150.01, 30.01, np.inf, -np.inf])
@pytest.mark.parametrize("ap", [0, 15, 16, 149])
def test_an_impossible_level_is_refused_in_any_lane(level, ap):
    row = np.resize([-150.0, 30.0, 0.0, -0.0], 150)
    for model in models_of(150):
        assert model.locate(row).matched_aps == 150
        with pytest.raises(fastloc.InputError, match=model.aps[ap]):
            model.locate(np.where(np.arange(150) == ap, level, row))
