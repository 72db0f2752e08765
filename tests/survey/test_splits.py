import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastloc
from fastloc.survey.splits import SCHEMES, describe, folds, hold_out, validation_folds
from tests import cases

DAY = 86_400
SURVEY = fastloc.simulate(40, 4, per_point=10).survey
ROUND = np.arange(len(SURVEY)) % 5  # each round visits every point


def test_the_last_day_is_held_out_first():
    survey = SURVEY.replace(time=ROUND * DAY, device=ROUND[::-1])
    split = hold_out(survey)
    assert set(survey.time[split.test]) == {4 * DAY}
    assert str(split) == "held out whole days: 80 of 400 scans"


def test_then_devices():
    survey = SURVEY.replace(device=ROUND)
    split = hold_out(survey)
    assert split.by == "devices"
    assert set(survey.device[split.test]).isdisjoint(survey.device[split.train])


def test_days_that_each_map_another_wing_give_way_to_points():
    split = hold_out(SURVEY.replace(time=np.arange(400) // 80 * DAY))
    assert split.by == "points"
    assert set(SURVEY.place_index[split.test]).isdisjoint(SURVEY.place_index[split.train])


def test_zones_lose_their_latest_stretch():
    zone, time = np.tile(["a", "b"], 10), np.arange(20)[::-1]
    split = hold_out(fastloc.Survey(np.c_[-50 - time], zone=zone, time=time))
    assert (split.by, split.test.tolist()) == ("stretches", [0, 1, 2, 3])


def test_walks_lose_whole_stretches_rather_than_scattered_points():
    walk = SURVEY.replace(position=np.arange(800).reshape(-1, 2), time=2 * np.arange(400))
    split = hold_out(walk)
    assert split.by == "walks"
    assert np.mean(np.diff(split.test) == 1) > 0.75


def test_a_walk_is_recognised_without_times_and_even_out_of_order():
    walk = cases.walk(np.random.default_rng(0))
    assert hold_out(walk).by == "walks"
    assert hold_out(walk[np.random.default_rng(0).permutation(len(walk))]).by == "walks"


def test_points_on_lines_are_a_walk_out_of_order_and_a_grid_is_not():
    rng = np.random.default_rng(0)
    for lanes, scheme in ((4, "walks"), (1, "points")):
        points = np.mgrid[:40, : 10 * lanes : lanes].reshape(2, -1).T + rng.normal(0, 0.1, (400, 2))
        survey = fastloc.Survey(rng.normal(-70, 5, (400, 20)), position=rng.permutation(points))
        assert hold_out(survey).by == scheme


def test_cached_readings_show_a_walk_out_of_order():
    rng = np.random.default_rng(0)
    points, fresh = rng.uniform(0, 40, (200, 2)), rng.normal(-70, 5, (400, 30)).round()
    pairs = np.concatenate([points, points + rng.normal(0, 1.5, points.shape)])
    cached = fresh.copy()
    cached[200:, :15] = fresh[:200, :15]
    assert hold_out(fastloc.Survey(cached, position=pairs)).by == "walks"
    assert hold_out(fastloc.Survey(fresh, position=pairs)).by == "points"


def test_a_walk_ends_at_a_pause():
    steps = np.arange(400)
    walk = SURVEY.replace(position=np.c_[steps, 0 * steps], time=steps + steps // 7 * 60)
    for split in folds(walk):
        assert set(split.test // 7).isdisjoint(split.train // 7)


def test_rooms_that_were_visited_twice_lose_a_whole_visit():
    zone = np.repeat(list("abab"), [14, 14, 6, 10])
    split = hold_out(SURVEY[:44].replace(position=None, zone=zone, time=None))
    assert (split.by, split.test.tolist()) == ("visits", list(range(28, 44)))


def test_repeats_change_no_split():
    rooms = SURVEY.replace(position=None)
    source = np.repeat(np.arange(400), np.random.default_rng(0).integers(1, 9, 400))
    for plain, cached in zip(folds(rooms), folds(rooms[source]), strict=True):
        assert set(source[cached.test]) == set(plain.test)
        assert set(source[cached.train]) == set(plain.train)


def test_points_that_share_a_cached_scan_stay_together():
    scattered = np.random.default_rng(0).uniform(0, 500, (80, 2))
    survey = cases.walk(np.random.default_rng(0))[np.arange(80) // 2].replace(position=scattered)
    for split in folds(survey, by="points"):
        assert set(split.test // 2).isdisjoint(split.train // 2)


def test_a_small_survey_is_validated_on_more_folds():
    small, large = validation_folds(SURVEY), validation_folds(fastloc.simulate(400, 4).survey)
    assert describe(small) == "whole points: 240 of 400 scans, in 3 folds"
    assert small[0].test.tolist() == hold_out(SURVEY).test.tolist()
    assert len(large) == 1


def test_points_that_are_zones_of_their_own_are_not_held_out():
    assert hold_out(SURVEY.replace(zone=SURVEY.place_index)).by == "stretches"


@given(
    st.sampled_from(sorted({*SCHEMES, "auto"} - {"walks"})), st.integers(2, 12), st.integers(0, 99)
)
def test_folds_test_every_scan_once(by, count, seed):
    parts = folds(SURVEY.replace(time=ROUND * DAY, device=ROUND), count, by, seed)
    assert sorted(np.concatenate([part.test for part in parts])) == list(range(400))
    for train, test, _ in parts:
        assert sorted([*train, *test]) == list(range(400))
        assert min(len(train), len(test)) > 0


@pytest.mark.parametrize(
    ("survey", "by", "message"),
    [
        (SURVEY, "days", "too few days"),
        (SURVEY, "walks", "too few walks"),
        (SURVEY[:1], "auto", "too few scans"),
        (SURVEY, "moons", "choose from"),
    ],
)
def test_impossible_splits_are_refused(survey, by, message):
    with pytest.raises(fastloc.InputError, match=message):
        hold_out(survey, by=by)
