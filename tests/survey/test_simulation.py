import numpy as np
import pytest

import fastloc


def test_it_has_the_size_asked_for():
    survey, test = fastloc.simulate(50, 7, floors=2, per_point=8, test_points=9, per_test_point=3)
    assert (len(survey), survey.places.size, len(survey.aps)) == (400, 50, 7)
    assert (len(test), test.places.size, test.aps) == (27, 9, survey.aps)
    assert set(survey.floor) == {0, 1}
    assert set(survey.heading) == {0, 90, 180, 270}
    assert "simulated" in survey.notes[0]


def test_a_flat_has_three_rooms_and_no_headings_if_asked():
    survey, test = fastloc.simulate(12, 5, rooms=3, headings=0)
    assert set(survey.zone) == set(test.zone) == {"room 1", "room 2", "room 3"}
    assert (survey.heading, survey.floor) == (None, None)


def test_the_seed_alone_fixes_the_building_and_its_test_scans():
    small, large, other = fastloc.simulate(20), fastloc.simulate(90), fastloc.simulate(20, seed=1)
    np.testing.assert_array_equal(small.test.rss, large.test.rss)
    assert not np.array_equal(small.test.rss, other.test.rss, equal_nan=True)


def test_near_points_sound_more_alike_than_far_ones():
    survey, _ = fastloc.simulate(300, 6, per_point=1)
    levels = np.nan_to_num(survey.rss, nan=-100)
    apart = np.linalg.norm(survey.position[:, None] - survey.position, axis=2)
    unlike = np.linalg.norm(levels[:, None] - levels, axis=2)
    assert np.median(unlike[(apart > 0) & (apart < 2)]) < np.median(unlike[apart > 10]) / 2


def test_the_body_blocks_and_readings_go_missing():
    survey, _ = fastloc.simulate(1, 1, rooms=1, per_point=4000, headings=8)
    by_heading = np.nanmean(survey.rss.reshape(8, -1), axis=1)
    assert np.ptp(by_heading) == pytest.approx(6, abs=0.8)
    assert np.isnan(survey.rss).mean() == pytest.approx(0.05, abs=0.02)


def test_a_large_site_stays_sparse():
    survey, _ = fastloc.simulate(2000, 2000, per_point=1)
    assert 10 < survey.readings.lengths.mean() < 40


@pytest.mark.parametrize("size", [{"points": 0}, {"rooms": 1, "floors": 2}, {"points": 10**9}])
def test_impossible_sizes_are_refused(size):
    with pytest.raises(fastloc.InputError):
        fastloc.simulate(**size)
