"""`boosted-c45` with its default settings, which `forest` shares."""

import numpy as np
import pytest

import fastloc
from benchmarks.accuracy import mean_error, nearest_neighbours, tuned_error
from fastloc.base import arrays
from fastloc.learn.c45 import binning
from fastloc.methods.augmented_trees import DEFAULTS, fit_augmented_trees

SURVEY, TEST = fastloc.simulate(points=30, aps=12, rooms=4, per_point=8, headings=4, test_points=40)
WIDE, WIDE_TEST = (
    each.replace(zone=None)
    for each in fastloc.simulate(points=300, aps=40, per_point=1, test_points=100)
)


def test_it_beats_the_papers_method_on_a_sparse_survey_and_says_how_sure_it_is():
    model, paper = (fastloc.train(WIDE, "boosted-c45", augment=each) for each in (True, False))
    assert mean_error(model, WIDE_TEST) < 0.6 * mean_error(paper, WIDE_TEST)
    assert mean_error(model, WIDE_TEST) < 1.2 * tuned_error(nearest_neighbours(WIDE), WIDE_TEST)
    fixes = model.locate_many(WIDE_TEST)
    assert fixes.known.mean() > 0.9
    assert ((fixes.confidence >= 0) & (fixes.confidence <= 1)).all()
    assert fastloc.evaluate(model, WIDE_TEST).inside_radius > 0.8
    assert paper.locate_many(WIDE_TEST).radius is None
    assert (model.note["trees"], paper.note["trees"] <= 10) == (16, True)


def test_it_needs_no_dense_table(monkeypatch):
    expected = fastloc.train(WIDE, "boosted-c45", trees=2).to_bytes()
    monkeypatch.setattr(arrays, "MAX_DENSE_CELLS", 0)
    monkeypatch.setattr(binning, "MAX_DENSE_RANKS", 0)
    assert fastloc.train(WIDE, "boosted-c45", trees=2).to_bytes() == expected


def test_many_places_are_clustered():
    fitted = fit_augmented_trees(WIDE, trees=1, seed=0, settings=DEFAULTS._replace(classes=100))
    assert fitted.facts["classes"] == 100


@pytest.mark.parametrize(
    ("estimator", "heading"),
    [
        (None, "nominal"),
        (None, "none"),
        ("nearest-orientation", "numeric"),
        ("centre-of-mass", "nominal"),
        ("nearest-vertices", "numeric"),
    ],
)
def test_the_papers_settings_work_with_augmentation(estimator, heading):
    model = fastloc.train(SURVEY, "boosted-c45", trees=4, estimator=estimator, heading=heading)
    guess = np.linalg.norm(TEST.position - SURVEY.position.mean(axis=0), axis=1).mean()
    assert mean_error(model, TEST) < 0.7 * guess
    assert mean_error(model, TEST.replace(heading=None)) < 0.7 * guess
    facing = [model.locate_many(TEST, heading=degrees).position for degrees in (0, 180)]
    assert np.array_equal(*facing, equal_nan=True) == (heading == "none")
    if estimator == "nearest-orientation":
        gaps = np.linalg.norm(facing[0][:, None] - SURVEY.places.position, axis=2)
        assert np.nanmax(gaps.min(axis=1)) < 1e-3


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("boosted-c45", {"augment": "no"}, "augment"),
        ("boosted-c45", {"trees": 2.5}, "whole number"),
        ("boosted-c45", {"trees": 0}, "whole number"),
        ("boosted-c45", {"estimator": "mean"}, "weighted-median"),
        ("boosted-c45", {"heading": "polar"}, "nominal"),
        (
            "hybrid",
            {"classifier": "boosted-c45", "classifier_settings": {"augment": True}},
            "cannot augment",
        ),
    ],
)
def test_a_wrong_setting_is_named(method, settings, message):
    with pytest.raises(fastloc.InputError, match=message):
        fastloc.train(SURVEY, method, **settings)
