import json

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import fastloc

NAN = np.nan
SURVEY, TEST = fastloc.simulate(100, 10, rooms=16, floors=2, per_point=8)


@pytest.fixture(scope="module")
def model():
    return fastloc.train(SURVEY, "knn")


@pytest.mark.parametrize("window", [1, 4])
def test_figures_match_a_plain_loop(model, window):
    firsts = [row for row in range(len(TEST)) if row % 10 <= 10 - window]
    fixes = [model.locate([TEST.scan(row + at) for at in range(window)]) for row in firsts]
    truth = TEST[firsts]
    errors = np.hypot(*(np.array([(fix.x, fix.y) for fix in fixes]) - truth.position).T)
    floors_off = abs([fix.floor for fix in fixes] - truth.floor)

    report = fastloc.evaluate(model, TEST, window=window)
    assert report.fixes == len(firsts)
    assert report.errors == pytest.approx(errors)
    assert [report.mean, report.std, report.median, report.p95, report.max] == pytest.approx(
        [errors.mean(), errors.std(), np.median(errors), np.quantile(errors, 0.95), errors.max()]
    )
    assert report.cdf[75] == report.p75 == pytest.approx(np.quantile(errors, 0.75))
    assert report.ipin_score == pytest.approx(np.quantile(errors + 15 * floors_off, 0.75))
    assert report.floor_hit_rate == np.mean(floors_off == 0)
    assert report.intervals["mean"][0] < report.mean < report.intervals["mean"][1]

    zones = sorted(set(SURVEY.zone))
    matrix = confusion_matrix(truth.zone, [fix.zone for fix in fixes], labels=zones)
    assert {(c["truth"], c["answer"]): c["count"] for c in report.confusion["zone"]} == {
        (zones[true], zones[given]): matrix[true, given] for true, given in np.argwhere(matrix)
    }
    assert report.zone_hit_rate == matrix.trace() / matrix.sum()


def test_giving_up_on_the_hardest_scans_makes_every_figure_worse(model):
    whole = fastloc.evaluate(model, TEST)
    rss = TEST.rss
    rss[np.argsort(whole.errors)[-60:]] = NAN
    report = fastloc.evaluate(model, TEST.replace(rss=rss))
    assert report.no_fix_share == 0.1
    assert report.mean > whole.mean > report.mean_of_fixed
    assert report.zone_hit_rate <= whole.zone_hit_rate
    assert "random guess" in str(report)
    json.dumps(report.as_dict(), allow_nan=False)


def test_exact_points():
    model = fastloc.train(SURVEY, "knn", k=1)
    assert fastloc.evaluate(model, SURVEY).point_hit_rate > 0.99
    assert fastloc.evaluate(model, TEST).point_hit_rate == 0


def test_the_share_inside_the_radius():
    model = fastloc.train(SURVEY[::2])
    report = fastloc.evaluate(model, TEST)
    assert report.inside_radius == np.mean(report.errors <= model.locate_many(TEST).radius)


def test_zones_alone_in_another_spelling_and_partly_unlabelled():
    model = fastloc.train(fastloc.Survey([[-40], [-80]], zone=["kitchen", 7]), "knn", k=1)
    test = fastloc.Survey([[-41], [-79], [-45], [-50]], zone=["Kitchen", "7", "7", None])
    report = fastloc.evaluate(model, test)
    assert (report.mean, report.zone_hit_rate) == (None, 2 / 3)
    assert "7 taken for kitchen (1)" in str(report)


def test_a_hybrid_is_scored_on_positions_only_where_it_offers_them():
    model = fastloc.train(SURVEY, "hybrid", fine=["room 1"])
    report, fixes = fastloc.evaluate(model, TEST), model.locate_many(TEST)
    assert report.scored_positions == np.sum((TEST.zone == "room 1") | ~np.isnan(fixes.x))
    assert "have a position to score" in str(report)


def test_degrees_score_as_their_metres(model):
    def in_degrees(survey):
        return survey.replace(position=survey.position / (55_800, 111_412) + (10, 60), degrees=True)

    report = fastloc.evaluate(fastloc.train(in_degrees(SURVEY), "knn"), in_degrees(TEST))
    assert report.mean == pytest.approx(fastloc.evaluate(model, TEST).mean, rel=1e-3)


def test_aps_are_matched_by_name(model):
    shuffled = TEST.with_aps([name.upper() for name in reversed(TEST.aps)])
    assert fastloc.evaluate(model, shuffled) == fastloc.evaluate(model, TEST)


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (TEST.replace(aps=list("abcdefghij")), "shares no AP"),
        (fastloc.Survey(TEST.rss, TEST.aps), "label them"),
        (TEST.replace(degrees=True), "degrees"),
        (TEST[:0], "no scans"),
        ("test.csv", "fastloc.read"),
    ],
)
def test_unusable_test_scans_are_refused(model, test, message):
    with pytest.raises(fastloc.InputError, match=message):
        fastloc.evaluate(model, test)


class TestDrift:
    def test_an_unchanged_site_has_none(self, model):
        drift = fastloc.evaluate(model, TEST).drift
        assert (drift["vanished_aps"], drift["new_aps"], drift["shifted_aps"]) == ([], [], {})

    def test_a_replaced_ap_and_a_louder_one_are_told_from_a_new_phone(self, model):
        rss = TEST.rss + 4
        rss[:, 5] += 12
        aps = ["new", *TEST.aps[1:]]
        report = fastloc.evaluate(model, TEST.replace(rss=rss, aps=aps))
        assert (report.drift["vanished_aps"], report.drift["new_aps"]) == ([TEST.aps[0]], ["new"])
        assert report.drift["shifted_aps"] == {TEST.aps[5]: pytest.approx(12, abs=3)}
        assert report.drift["offset_db"] == pytest.approx(4, abs=1.5)
        assert "Vanished APs" in str(report)

    def test_aps_of_a_wing_that_was_not_visited_have_not_vanished(self):
        survey, test = fastloc.simulate(600, 100, per_point=2, test_points=300)
        wing = test[test.position[:, 0] < 25]
        drift = fastloc.evaluate(fastloc.train(survey, "knn"), wing).drift
        assert (drift["vanished_aps"], drift["shifted_aps"]) == ([], {})

    def test_a_lingering_tester_shifts_no_ap(self):
        survey, test = fastloc.simulate(600, 100, per_point=2, test_points=300, per_test_point=1)
        lingering = test[np.r_[: len(test), np.arange(0, len(test), 30).repeat(100)]]
        drift = fastloc.evaluate(fastloc.train(survey, "knn"), lingering).drift
        assert drift["offset_db"] is not None
        assert drift["shifted_aps"] == {}


def test_windows_cut_short_are_owned_up_to(model):
    report = fastloc.evaluate(model, TEST, window=50)
    assert report.scans_per_fix == 10
    assert "10.0 scans on average" in str(report)
    assert "on average" not in str(fastloc.evaluate(model, TEST, window=10))


def test_no_miss_shows_no_interval():
    report = fastloc.evaluate(fastloc.train(SURVEY, "knn", k=1), SURVEY)
    assert report.floor_hit_rate == 1
    assert "100.0% to 100.0%" not in str(report)


def in_buildings(survey, building):
    return survey.replace(building=np.broadcast_to(building, len(survey)), zone=None, floor=None)


def test_a_wrong_building_with_its_own_origin_is_no_small_error():
    model = fastloc.train(in_buildings(SURVEY, "A"), "knn")
    right, wrong = (fastloc.evaluate(model, in_buildings(TEST, name)) for name in "aB")
    assert (right.building_hit_rate, wrong.building_hit_rate) == (1, 0)
    assert right.ipin_score == right.p75 < 10
    assert wrong.ipin_score == pytest.approx(right.ipin_score + 50)
    assert wrong.mean == wrong.median == wrong.horizontal_mean == 50


def test_buildings_that_share_coordinates_keep_their_true_distances():
    middle = np.median(SURVEY.position[:, 0])
    survey, test = (
        in_buildings(each, np.where(each.position[:, 0] < middle, "west", "east"))
        for each in (SURVEY, TEST)
    )
    model = fastloc.train(survey, "knn")
    fixes, report = model.locate_many(test), fastloc.evaluate(model, test)
    distances, wrong = (
        np.hypot(*(fixes.position - test.position).T),
        fixes.building != test.building,
    )
    assert wrong.any()
    assert report.errors == pytest.approx(distances)
    assert report.ipin_score == pytest.approx(np.quantile(distances + 50 * wrong, 0.75))


@pytest.mark.parametrize(("buildings", "penalty"), [("AA", 0), ("AB", 50)])
def test_no_fix_is_a_wrong_building_if_there_is_another(buildings, penalty):
    survey = fastloc.Survey([[-40], [-80]], position=[[0, 0], [9, 0]], building=[*buildings])
    test = fastloc.Survey([[NAN]], position=[[0, 0]], building=["A"])
    report = fastloc.evaluate(fastloc.train(survey, "knn"), test)
    assert report.ipin_score == pytest.approx(report.mean + penalty)
