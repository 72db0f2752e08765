import numpy as np
import pytest

import fastloc
from fastloc.methods.preparation.cleaning import clean
from fastloc.study.report.descriptions import describe_survey, survey_facts
from tests import cases

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("aps", [8, 16])
@pytest.mark.parametrize("layout", range(3))
def test_a_hotspot_is_found_and_no_fixed_ap_is(aps, layout):
    survey = cases.house(RNG, 15, aps, layout)
    assert clean(survey).hotspots == []
    visited = cases.with_loud_aps(RNG, survey, "hall")
    assert clean(visited).hotspots == ["hall phone"]
    assert clean(visited[RNG.permutation(90)].replace(time=None)).hotspots == ["hall phone"]


def test_inspect_names_a_hotspot():
    survey = cases.with_loud_aps(RNG, cases.house(RNG, 15), "hall")
    assert "hall phone" in describe_survey(survey_facts(survey)).partition("Passing hotspots")[2]


def test_only_the_methods_that_follow_no_paper_clean_their_survey():
    survey = cases.with_loud_aps(RNG, cases.house(RNG, 5), "hall")
    assert "hotspots left out" in fastloc.train(survey, "forest", trees=1).note
    assert "hotspots left out" not in fastloc.train(survey, "boosted-c45", augment=False).note


def test_a_beacon_in_every_room_is_kept():
    assert clean(cases.with_loud_aps(RNG, cases.house(RNG, 15), *cases.ROOMS)).hotspots == []


def test_an_ap_that_is_still_there_on_the_next_visit_is_kept():
    survey = fastloc.Survey.concatenate([cases.house(RNG, 15), cases.house(RNG, 15)])
    assert clean(cases.with_loud_aps(RNG, survey.replace(time=range(180)), "hall")).hotspots == []


def test_the_router_of_a_distant_place_is_kept():
    office = cases.house(RNG, [0, 15, 0, 0, 0, 0], layout=1)
    office = office.replace(aps=[f"office {ap}" for ap in office.aps], zone=["office"] * 15)
    office = cases.with_loud_aps(RNG, office.replace(time=office.time + 9000), "office")
    assert clean(fastloc.Survey.concatenate([cases.house(RNG, 15), office])).hotspots == []


def test_a_crowded_place_is_thinned_evenly():
    thinned = clean(cases.house(RNG, [600, 20, 20, 20, 20, 25])).survey
    assert np.bincount(thinned.place_index).tolist() == [20, 20, 20, 30, 25, 20]
    assert set(np.diff(thinned.time[thinned.zone == "kitchen"])) == {40}
