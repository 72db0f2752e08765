"""`Model.check` on a simulated site whose changes are known."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import fastloc

SURVEY, TEST = fastloc.simulate(120, 30, per_point=4, test_points=150, per_test_point=2)
RECENT = fastloc.Survey(TEST.rss, TEST.aps)
APS = SURVEY.aps


@pytest.fixture(scope="module")
def model():
    return fastloc.train(SURVEY, "knn")


def changed(change, aps=APS):
    rss = RECENT.rss
    change(rss)
    return fastloc.Survey(rss, aps)


def test_an_unchanged_site_needs_nothing(model):
    health = model.check(RECENT)
    assert health.vanished_aps + health.new_aps + health.moved_aps + health.places_to_survey == []
    assert (health.shifted_aps, health.should_refresh) == ({}, False)
    assert health.inside_share > 0.95
    assert "no refresh is needed" in str(health)


@pytest.mark.parametrize("method", ["knn", "radar", "c45", "naive-bayes"])
def test_replaced_aps_are_named_for_any_method(method):
    aps = [*(f"new{n}" for n in range(8)), *APS[8:]]
    health = fastloc.train(SURVEY, method).check(RECENT.replace(aps=aps))
    assert (set(health.vanished_aps), set(health.new_aps)) == (set(APS[:8]), set(aps[:8]))
    assert health.should_refresh
    assert json.loads(json.dumps(health.as_dict()))["should_refresh"]


def test_a_moved_ap_is_told_from_a_louder_one(model):
    def change(rss):
        rss[:, [0, 15]] = rss[:, [15, 0]]
        rss[:, 7] += 12

    health = model.check(changed(change))
    assert set(health.moved_aps) == {APS[0], APS[15]}
    assert health.shifted_aps == {APS[7]: pytest.approx(12, abs=3)}


def test_each_device_gets_its_offset(model):
    device = np.where(np.arange(len(RECENT)) % 2, "low", "usual")
    rss = RECENT.rss - 8 * (device == "low")[:, None]
    health = model.check(fastloc.Survey(rss, APS, device=device))
    assert health.device_offsets_db == pytest.approx({"low": -8, "usual": 0}, abs=1.5)
    assert (health.moved_aps, health.shifted_aps) == ([], {})


def test_the_place_to_survey_is_where_the_lost_ap_was_loudest(model):
    loudest = SURVEY.position[np.nanargmax(SURVEY.rss[:, 3]), :2]
    worst = model.check(RECENT.with_aps(APS[:3] + APS[4:])).places_to_survey[0]
    assert np.hypot(*(loudest - (worst["x"], worst["y"]))) < 8


def test_scans_from_one_wing_say_nothing_of_the_others(model):
    health = model.check(RECENT[TEST.position[:, 0] < np.percentile(TEST.position[:, 0], 20)])
    assert (health.vanished_aps, health.moved_aps, health.should_refresh) == ([], [], False)
    assert health.coverage < 0.4


def test_scans_from_elsewhere_are_no_change(model):
    home = fastloc.Survey(np.full((len(RECENT), 2), -50), ["home", "neighbour"])
    mixed = model.check(fastloc.Survey.concatenate([RECENT, home]))
    assert (mixed.new_aps, mixed.inside_share) == ([], pytest.approx(0.5, abs=0.03))
    assert "from elsewhere" in str(model.check(home))
    assert model.check([]).scans == 0


def test_dicts_and_frames_give_what_a_survey_does(model):
    dicts = [RECENT.scan(row) for row in range(len(RECENT))]
    frame = pl.DataFrame(np.nan_to_num(RECENT.rss, nan=100), schema=list(APS))
    assert model.check(dicts) == model.check(frame) == model.check(RECENT)
    with pytest.raises(fastloc.InputError, match="a survey, a data frame or a list"):
        model.check("recent.csv")


def test_a_model_that_fills_its_budget_is_still_checked():
    size = len(fastloc.train(SURVEY, "radar")._metadata.arrays["area_map"].tobytes())
    budget = (fastloc.train(SURVEY, "radar").size - size + 100) / 1024
    tight = fastloc.train(SURVEY, "radar", max_kb=budget)
    assert not len(tight._metadata.arrays["area_map"])
    health = tight.check(fastloc.Survey(RECENT.rss - 6, ["new", *APS[1:]]))
    assert (health.vanished_aps, health.new_aps, health.shifted_aps) == ([APS[0]], ["new"], {})
    assert health.offset_db == pytest.approx(-6, abs=2)
    wing = tight.check(RECENT[TEST.position[:, 0] < np.percentile(TEST.position[:, 0], 20)])
    assert (wing.vanished_aps, wing.offset_db) == ([], None)


@pytest.mark.parametrize("file", ["auto", "compass", "hybrid", "radar-degrees"])
def test_a_model_of_format_1_can_be_checked(file):
    old = fastloc.load(Path(__file__).parents[1] / f"golden/models/1-{file}.floc")
    assert old.check([{old.aps[0]: -50, "new": -60}] * 20).new_aps == ["new"]


def test_a_hotspot_that_has_left_is_named_with_its_room():
    rooms, later = fastloc.simulate(rooms=6, per_point=1, headings=0)
    rss = np.column_stack([rooms.rss, np.where(rooms.zone == "room 1", -35, np.nan)])
    survey = fastloc.Survey(rss, [*rooms.aps, "phone"], zone=rooms.zone)
    health = fastloc.train(survey, "knn").check(later)
    assert (health.vanished_aps, health.should_refresh) == (["phone"], True)
    assert [place["zone"] for place in health.places_to_survey] == ["room 1"]
