"""`known`, the radius and the held-out score, for every method that gives them."""

import numpy as np
import pytest

import fastloc
from fastloc.study.problem import Design, Problem
from tests import cases

# `forest` has the trainer of `boosted-c45`, with other settings.
pytestmark = pytest.mark.parametrize("method", ["auto", "boosted-c45"])


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def promised_error(model):
    return float(model.note["held-out error"].removesuffix(" m"))


def hit_rates(model, test):
    right = model.locate_many(test).zone == test.zone
    return np.array([right[test.zone == zone].mean() for zone in dict.fromkeys(test.zone)])


def assert_same_fixes(first, second):
    for name in ("position", "zone", "known", "confidence", "radius"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)


def test_there_is_no_score_when_nothing_was_held_out(method, rng):
    model = fastloc.train(cases.house(rng, 1), method)
    assert [key for key in model.note if key.startswith("held")] == ["held out"]
    assert model.note["held out"].startswith("nothing")
    assert model.locate_many(cases.house(rng, 30)).known.mean() > 0.5


def test_scans_stay_known_when_most_aps_are_replaced(method, rng):
    survey, before, after = cases.replaced_aps(rng)
    model = fastloc.train(survey, method)
    assert model.locate_many(before).known.mean() > 0.95
    assert model.locate_many(after).known.mean() > 0.9


def test_scans_of_a_weak_phone_stay_known(method):
    survey, test = fastloc.simulate(points=120, aps=8, per_point=6, headings=0)
    weak = test.replace(rss=test.rss - 8)
    assert fastloc.train(survey, method).locate_many(weak).known.mean() > 0.85


def test_never_heard_columns_and_unlabelled_rows_change_nothing(method, rng):
    survey, _, after = cases.replaced_aps(rng)
    expected = fastloc.train(survey, method).locate_many(after)
    columns = ["unused", *survey.aps[:5], *after.aps[12:], *survey.aps[5:]]
    unlabelled = fastloc.Survey.concatenate([after[:50].replace(position=None), survey])
    for padded in (survey.with_aps(columns), unlabelled.with_aps(columns)):
        model = fastloc.train(padded, method)
        assert model.aps == tuple(columns)  # arrays keep their columns
        assert_same_fixes(model.locate_many(after), expected)
        assert_same_fixes(model.locate_many(after.with_aps(columns).rss), expected)

    scan = {"unused": -50, "a1": -60, "a7": -70}
    explanation = model.explain(scan)
    assert (explanation.matched, explanation.new) == ({"a1": -60, "a7": -70}, ("unused",))
    assert (explanation.fix.matched_aps, explanation.fix.unknown_aps) == (2, 1)
    nowhere = model.locate({"unused": -50})
    assert (nowhere.x, nowhere.known) == (None, False)


def test_a_walk_without_times_gets_a_fair_promise_and_radius(method, rng):
    survey = cases.walk(rng)
    model = fastloc.train(survey, method)
    later = fastloc.Survey.concatenate([cases.walk(rng) for _ in range(4)])
    report = fastloc.evaluate(model, later)
    assert 0.7 < promised_error(model) / report.mean < 1.5
    assert report.inside_radius > 0.8
    assert model.locate_many(later).radius.mean() < 2.4 * report.mean


def test_the_radius_of_a_lone_point_covers_its_surroundings(method, rng):
    survey = fastloc.Survey(rng.normal(-60, 3, (40, 6)), position=np.ones((40, 2)))
    assert 1 < fastloc.train(survey, method).locate(survey.scan(0)).radius < 5


def test_a_survey_of_few_points_also_gives_the_error_between_them(method, rng):
    spots = rng.uniform(-5, 25, (12, 2))

    def scans(points):
        rss = cases.levels(points, spots) + rng.normal(0, 2, (len(points), 12))
        return fastloc.Survey(rss, position=points)

    model = fastloc.train(scans(np.mgrid[2:20:4, 2:3].reshape(2, -1).T.repeat(25, 0)), method)
    real = fastloc.evaluate(model, scans(rng.uniform(0, [20, 4], (200, 2)))).mean
    assert promised_error(model) < 0.5 * real
    assert 0.7 < float(model.note["error between points"].split()[1]) / real < 1.6


def test_train_and_evaluate_agree(method):
    survey = fastloc.simulate(60, 12, per_point=4, headings=0).survey
    pairs = Problem.of("site", survey, None, Design(), seed=0).pairs()  # as the command splits it
    errors = [fastloc.evaluate(fastloc.train(part, method), test).errors for part, test in pairs]
    mean = np.concatenate(errors).mean()
    model = fastloc.train(survey, method)
    assert promised_error(model) == pytest.approx(mean, rel=0.05)
    assert "error between points" not in model.note


def test_more_scans_of_one_room_do_no_harm(method, rng):
    even, test = cases.rooms_in_a_row(rng, 25), cases.rooms_in_a_row(rng, 300)
    lopsided = fastloc.Survey.concatenate([even, cases.rooms_in_a_row(rng, [0, 575, 0, 0])])
    before, after = (hit_rates(fastloc.train(each, method), test) for each in (even, lopsided))
    assert after.mean() > before.mean() - 0.02
    assert (after > before - 0.12).all()


def test_more_scans_of_one_room_leave_the_others_known(method, rng):
    model = fastloc.train(cases.house(rng, [1500, 15, 15, 15, 15, 15]), method)
    assert model.locate_many(cases.house(rng, [0, *[100] * 5])).known.mean() > 0.9


def test_repeated_scans_change_nothing(method, rng):
    survey, test = cases.house(rng, 4), cases.house(rng, 100)
    cached = survey[np.arange(24).repeat(15)].replace(time=2 * np.arange(360))
    expected = fastloc.train(survey, method).locate_many(test)
    assert_same_fixes(fastloc.train(cached, method).locate_many(test), expected)
    assert expected.known.mean() > 0.9


def test_a_floor_that_was_never_surveyed_is_mostly_unknown(method, rng):
    model = fastloc.train(cases.two_rooms(rng, 120, height=4), method)
    assert model.locate_many(cases.two_rooms(rng, 300, height=4)).known.mean() > 0.9
    assert model.locate_many(cases.two_rooms(rng, 300, height=1)).known.mean() < 0.45


def test_a_passing_hotspot_changes_nothing(method, rng):
    survey, test = cases.house(rng, 15), cases.house(rng, 50)
    model = fastloc.train(cases.with_loud_aps(rng, survey, "hall"), method)
    assert model.note["hotspots left out"] == ["hall phone"]
    expected = fastloc.train(survey, method).locate_many(test)
    assert_same_fixes(model.locate_many(test), expected)
    assert_same_fixes(model.locate_many(cases.with_loud_aps(rng, test, "bath")), expected)


def test_scans_past_the_edge_of_the_survey_are_unknown(method):
    survey, test = fastloc.simulate(points=300, aps=30, rooms=12, per_point=3, headings=0)
    edge = np.quantile(survey.position[:, 0], 0.4)
    model = fastloc.train(survey[survey.position[:, 0] <= edge], method)
    known, x = model.locate_many(test).known, test.position[:, 0]
    assert known[x <= edge].mean() > 0.9
    assert known[x > edge + 10].mean() < 0.1
