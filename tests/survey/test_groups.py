import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import fastloc
from fastloc.survey import groups
from tests import cases

SURVEY = fastloc.simulate(40, 8, per_point=10, headings=0).survey


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1)), min_size=1, max_size=30))
def test_a_repeat_has_the_scan_and_the_place_of_an_earlier_row(rows):
    scan, zone = np.array(rows).T
    survey = fastloc.Survey(-40.0 - np.arange(24).reshape(4, 6)[scan], zone=zone)
    assert groups.originals(survey).tolist() == [rows.index(row) for row in rows]


def test_scans_of_few_aps_repeat_only_their_predecessor():
    survey = fastloc.Survey([[-50], [-50], [-51], [-50]], zone=["hall"] * 4)
    assert groups.originals(survey).tolist() == [0, 0, 2, 3]


def test_a_visit_ends_at_another_place_or_a_long_pause():
    survey = SURVEY[:6].replace(position=None, zone=list("aabbba"), time=[0, 2, 4, 6, 9000, 9002])
    assert groups.visits(survey).tolist() == [0, 0, 1, 1, 2, 3]


def test_intervals_resample_devices_if_there_are_enough():
    for devices, expected in ((2, 40), (8, 8)):
        survey = SURVEY.replace(device=np.arange(400) % devices)
        assert len(set(groups.independent_groups(survey))) == expected


def test_intervals_resample_the_visits_to_a_zone():
    survey = SURVEY[:40].replace(position=None, time=None, zone=np.repeat(list("abab"), 10))
    assert len(set(groups.independent_groups(survey))) == 4


def test_the_interval_of_a_walk_holds_the_mean_of_many_walks():
    rng = np.random.default_rng(0)
    model = fastloc.train(cases.walk(rng), "knn")
    reports = [fastloc.evaluate(model, cases.walk(rng)) for _ in range(40)]
    mean = np.mean([report.mean for report in reports])
    low, high = np.array([report.intervals["mean"] for report in reports]).T
    assert np.mean((low <= mean) & (mean <= high)) >= 0.8
