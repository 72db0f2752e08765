"""A site across longitude 180° behaves as the same site does anywhere else."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

import fastloc
from fastloc.methods import METHODS
from fastloc.methods.preparation.cells import Cells
from fastloc.study.report.descriptions import model_facts, survey_facts
from tests.export.tools import make

FLAT = fastloc.simulate(36, 6, rooms=4, per_point=8, test_points=20, per_test_point=4)


def around(longitude):
    """The simulated survey and test scans, with their middle near this longitude on Fiji."""
    moved = []
    for part in FLAT:
        x, y = (part.position - (5.5, 6)).T
        position = np.c_[(longitude + x / 106_600 + 180) % 360 - 180, -16.8 + y / 110_660]
        moved.append(part.replace(position=position, degrees=True))
    return moved


SURVEY, TEST = around(180)
PLAIN_SURVEY, PLAIN_TEST = around(170)


@pytest.mark.parametrize("method", METHODS)
def test_fixes_are_as_good_and_within_range(method):
    model, plain = fastloc.train(SURVEY, method), fastloc.train(PLAIN_SURVEY, method)
    for longitudes in (model.locate_many(TEST).x, model.places.position[:, 0]):
        assert np.nanmin(longitudes) < 0 < np.nanmax(longitudes)
        assert 179.999 < np.nanmin(abs(longitudes)) <= np.nanmax(abs(longitudes)) <= 180
    # Places are numbered in another order, which changes ties and random draws.
    expected = fastloc.evaluate(plain, PLAIN_TEST).mean
    assert fastloc.evaluate(model, TEST).mean < 1.5 * expected


def test_every_figure_is_the_same():
    rss = TEST.rss
    rss[:8] = np.nan  # scored as random guesses
    report, plain = (
        fastloc.evaluate(fastloc.train(survey, "rice"), test.replace(rss=rss))
        for survey, test in (around(180), around(170))
    )
    assert report.errors == pytest.approx(plain.errors, abs=1e-3)
    assert sorted(report.error_map["x"]) == pytest.approx(sorted(plain.error_map["x"]), abs=1e-3)
    assert report.drift["offset_db"] == pytest.approx(plain.drift["offset_db"], abs=1)


def test_the_extent_is_that_of_the_building():
    expected = pytest.approx(np.ptp(FLAT.survey.position, axis=0), rel=0.01)
    assert survey_facts(SURVEY)["extent_metres"] == expected
    assert model_facts(fastloc.train(SURVEY, "knn"))["extent_metres"] == expected


def test_merged_places_stay_in_the_building():
    places = Cells.of(SURVEY.replace(zone=None), most=2).places
    assert abs(SURVEY.frame.to_metres(places.position)).max() < 6


def test_an_estimator_learns_it():
    [row] = fastloc.compare(SURVEY, TEST, KNeighborsRegressor(), seconds=0.001)
    assert row.accuracy.mean < 3


def test_a_track_crosses_it():
    def longitudes(survey, test):
        tracker = fastloc.Tracker(fastloc.train(survey, "rice"))
        return np.r_[[tracker.update(row).x for row in test.rss], tracker.smooth(test.rss).x]

    expected = (longitudes(PLAIN_SURVEY, PLAIN_TEST) + 190) % 360 - 180
    assert longitudes(SURVEY, TEST) == pytest.approx(expected, abs=1e-8)


def test_c_gives_the_same_fixes(tmp_path):
    fastloc.export_c(fastloc.train(SURVEY, "knn"), tmp_path)
    assert "48 of 48" in make(tmp_path, "check")
