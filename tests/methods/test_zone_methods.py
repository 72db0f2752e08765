"""What every method of the hybrid and cascade papers must do, whatever the survey's labels."""

import numpy as np
import pytest

import fastloc
from fastloc import InputError, Survey, UnsuitableError

SURVEY, TEST = fastloc.simulate(36, 8, rooms=4, floors=2, per_point=8, headings=0, test_points=30)
IS_FINE = np.isin(SURVEY.zone, ["room 1", "room 3"])
EVERY_TENTH = np.arange(len(SURVEY)) % 10 == 0
VARIANTS = {
    "random-forest": ("random-forest", {"trees": 15}),
    "naive-bayes": ("naive-bayes", {}),
    "bayes-net": ("bayes-net", {}),
    "bagged": ("bayes-net", {"ensemble": "bagged", "members": 3}),
    "boosted": ("bayes-net", {"ensemble": "boosted", "members": 3}),
    "mlp": ("mlp", {"epochs": 80}),
    "mlp-places": ("mlp", {"epochs": 80, "target": "place", "hidden": "24, 16"}),
    "per-zone": ("hybrid", {"classifier_settings": {"trees": 15}}),
    "meta": ("hybrid", {"classifier_settings": {"trees": 15}, "strategy": "meta"}),
    "cascade": ("cascade", {}),
    "cascade-bayes": ("cascade", {"classifier": "naive-bayes", "per_cluster": True, "aps": 8}),
    "regression-tree": ("regression-tree", {}),
}
CLASSIFYING = [name for name in VARIANTS if name != "regression-tree"]

pytestmark = pytest.mark.filterwarnings("error")


def train(survey, variant):
    method, settings = VARIANTS[variant]
    return fastloc.train(survey, method, **settings)


def without_positions(survey, rows):
    return survey.replace(position=np.where(rows[:, None], np.nan, survey.position))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("gaps", [False, True])
def test_a_labelled_survey_gives_every_field(variant, gaps):
    survey = SURVEY
    if gaps:
        survey = without_positions(survey, EVERY_TENTH)
        survey = survey.replace(zone=np.where(np.roll(EVERY_TENTH, 1), None, survey.zone))
    report = fastloc.evaluate(train(survey, variant), TEST)
    assert report.mean < 3.5
    assert report.zone_hit_rate > 0.65
    assert report.floor_hit_rate > 0.9


@pytest.mark.parametrize("variant", VARIANTS)
def test_coordinates_alone_work_in_degrees(variant):
    def in_degrees(survey):
        position = survey.position[:, :2] / 1e5 + (8, 49)
        return survey.replace(position=position, degrees=True, zone=None, floor=None)

    model = train(in_degrees(SURVEY), variant)
    assert fastloc.evaluate(model, in_degrees(TEST)).mean < 3.5
    assert model.locate(TEST.scan(0)).zone is None


@pytest.mark.parametrize("variant", CLASSIFYING)
def test_zones_alone_work(variant):
    model = train(SURVEY.replace(position=None), variant)
    assert fastloc.evaluate(model, TEST).zone_hit_rate > 0.7
    assert model.locate(TEST.scan(0)).x is None


@pytest.mark.parametrize("variant", CLASSIFYING)
def test_a_mixed_survey_gives_coordinates_only_where_it_has_them(variant):
    model = train(without_positions(SURVEY, ~IS_FINE), variant)
    fixes = model.locate_many(TEST)
    assert (fixes.zone == TEST.zone).mean() > 0.7
    assert (np.isin(fixes.zone, SURVEY.zone[IS_FINE]) == ~np.isnan(fixes.x)).mean() > 0.97
    assert set(model.places.zone) == set(SURVEY.zone)
    assert np.isfinite(fastloc.evaluate(model, TEST).mean)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("scans", [1, 2])
def test_the_smallest_surveys_work(variant, scans):
    survey = Survey([[-40, np.nan], [-80, -50]], position=[[1, 2], [5, 2]], zone=["a", "b"])[:scans]
    fix = train(survey, variant).locate(survey.scan(0))
    assert fix.zone in survey.zone
    assert abs(fix.x - 1) < 4 * (scans - 1) + 0.01


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_zone_of_one_scan_does_no_harm_and_training_repeats(variant):
    survey = SURVEY.replace(zone=np.append(SURVEY.zone[:-1], "cupboard"))
    model = train(survey, variant)
    assert fastloc.evaluate(model, TEST).zone_hit_rate > 0.7
    assert model.to_bytes() == train(survey, variant).to_bytes()


@pytest.mark.parametrize(
    ("rows", "cure"), [(~IS_FINE, "hybrid"), (IS_FINE | True, "random-forest")]
)
def test_a_regression_tree_says_why_it_cannot_name_zones(rows, cure):
    with pytest.raises(UnsuitableError, match=cure):
        fastloc.train(without_positions(SURVEY, rows), "regression-tree")


@pytest.mark.parametrize("method", ["random-forest", "bayes-net", "naive-bayes", "mlp", "cascade"])
def test_the_target_can_be_the_zone_alone(method):
    fix = fastloc.train(SURVEY, method, target="zone").locate(SURVEY.scan(0))
    assert (fix.zone, fix.x) == (SURVEY.zone[0], None)
    with pytest.raises(UnsuitableError, match="no scan has a zone"):
        fastloc.train(SURVEY.replace(zone=None), method, target="zone")


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        ("mlp", "hidden", 0),
        ("mlp", "hidden", []),
        ("mlp", "hidden", "wide"),
        ("mlp", "hidden", [20, 1.5]),
        ("mlp", "hidden", 10**6),
        ("mlp", "epochs", 0),
        ("random-forest", "trees", 0),
        ("random-forest", "target", "room"),
        ("bayes-net", "ensemble", "stacked"),
        ("bayes-net", "parents", -1),
        ("cascade", "clusters", 0),
        ("cascade", "aps", 2.5),
        ("cascade", "classifier", "knn"),
        ("hybrid", "strategy", 3),
        ("hybrid", "regressor", "hybrid"),
        ("knn", "best_aps", 0),
        ("knn", "best_aps", "all"),
    ],
)
def test_a_wrong_setting_is_named(method, name, value):
    with pytest.raises(InputError, match=f"^{name} is"):
        fastloc.train(SURVEY, method, **{name: value})


def test_uci_rooms_are_98_percent_right(data):
    rooms = fastloc.read(data / "uci-rooms" / "wifi_localization.txt")
    is_late = np.arange(len(rooms)) % 500 >= 350
    model = fastloc.train(rooms[~is_late], "random-forest")
    assert fastloc.evaluate(model, rooms[is_late]).zone_hit_rate >= 0.98


def test_a_regression_tree_tells_floors_that_lie_over_one_another():
    assert fastloc.evaluate(fastloc.train(SURVEY, "regression-tree"), TEST).floor_hit_rate > 0.9
