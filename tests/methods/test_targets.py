import numpy as np

import fastloc
from fastloc.methods.targets import validation_mask


def walk(scans_a_place):
    x = np.repeat(np.arange(200) * 0.5, scans_a_place)
    rss = np.random.default_rng(0).normal(-60, 5, (len(x), 4))
    return fastloc.Survey(rss, position=np.c_[x, 0 * x])


def test_a_classifier_keeps_every_place_of_a_walk_in_training():
    survey = walk(5)
    held_out = validation_mask(survey, 0, whole_points=False)
    assert held_out.tolist() == [False, False, False, False, True] * 200
    assert not validation_mask(walk(1), 0, whole_points=False).any()


def test_a_regressor_is_validated_at_other_points():
    survey = walk(5)
    held_out = validation_mask(survey, 0, whole_points=True)
    assert 0.1 < held_out.mean() < 0.3
    assert not {*survey.place_index[held_out]} & {*survey.place_index[~held_out]}
