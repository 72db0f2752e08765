import numpy as np

import fastloc
from fastloc.study.accuracy.diagnosis import diagnose

SURVEY = fastloc.simulate(144, 12, per_point=10).survey


def rooms(**levels_and_counts):
    random = np.random.default_rng(0)
    rss = [random.normal(levels, 2, (count, 3)) for levels, count in levels_and_counts.values()]
    zone = [name for name, (_, count) in levels_and_counts.items() for _ in range(count)]
    return fastloc.Survey(np.concatenate(rss), zone=zone)


def test_a_sound_survey_has_no_findings():
    assert diagnose(SURVEY) == ([], [], [])


def test_thin_alike_and_mislabelled_zones():
    survey = rooms(
        kitchen=((-40, -70, -70), 50),
        hall=((-70, -40, -70), 50),
        stairs=((-70, -41, -70), 50),
        study=((-70, -70, -40), 50),
        attic=((-80, -80, -80), 3),
    )
    zone = survey.zone.copy()
    zone[10:14] = "study"
    thin, alike, mislabels = diagnose(survey.replace(zone=zone))
    assert thin == [{"place": "attic", "scans": 3}]
    assert [pair["places"] for pair in alike] == [["hall", "stairs"]]
    assert mislabels == [{"labelled": "study", "looks_like": "kitchen", "scans": [11, 12, 13, 14]}]


def test_a_point_with_mistyped_coordinates():
    position = SURVEY.position.copy()
    position[:10] = (34, 35)
    (found,) = diagnose(SURVEY.replace(position=position, zone=None)).likely_mislabels
    assert found["labelled"] == "(34, 35)"
    assert set(found["scans"]) <= set(range(1, 11))


def test_a_scan_filed_under_a_far_point():
    rss = SURVEY.rss
    rss[3] = rss[700]
    found = diagnose(SURVEY.replace(rss=rss, zone=None)).likely_mislabels
    assert [(label["labelled"], label["scans"]) for label in found] == [("(1.5, 1.5)", [4])]


def test_far_points_with_one_fingerprint():
    rss = SURVEY.rss
    rss[-10:] = rss[:10] + np.random.default_rng(0).normal(0, 1, (10, 12))
    alike = diagnose(SURVEY.replace(rss=rss, zone=None)).alike_places
    assert [pair["places"] for pair in alike] == [["(1.5, 1.5)", "(34.5, 34.5)"]]


def test_unlabelled_scans_have_no_findings():
    assert diagnose(fastloc.Survey(SURVEY.rss)) == ([], [], [])
