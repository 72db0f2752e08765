import runpy
from pathlib import Path

import numpy as np
import pytest

import fastloc
from fastloc import InputError, UnsuitableError
from fastloc.survey.metrics import position_errors

SURVEY, TEST = fastloc.simulate(45, 6, rooms=5, per_point=8, test_points=40)
FINE = ["room 2", "room 4"]
QUICK = {"classifier": "naive-bayes", "regressor": "regression-tree"}


def with_points_in(survey, zones):
    in_zones = np.isin(survey.zone, zones)
    return survey.replace(position=np.where(in_zones[:, None], survey.position, np.nan))


MIXED = with_points_in(SURVEY, FINE)


@pytest.mark.parametrize("strategy", ["per-zone", "meta"])
@pytest.mark.parametrize(
    ("classifier", "regressor"),
    [("boosted-c45", "boosted-c45"), ("bayes-net", "knn"), ("mlp", "mlp"), ("c45", "horus")],
)
def test_a_fix_has_coordinates_exactly_in_the_fine_zones(strategy, classifier, regressor):
    parts = {"strategy": strategy, "classifier": classifier, "regressor": regressor}
    model = fastloc.train(MIXED, "hybrid", **parts)
    for scans in (TEST, TEST.replace(heading=None)):
        fixes = model.locate_many(scans)
        assert (np.isin(fixes.zone, FINE) == ~np.isnan(fixes.x)).all()
        assert (fixes.zone == TEST.zone).mean() > 0.6
        assert np.nanmean(position_errors(TEST, fixes.position)) < 3.5
    assert model.note["fine_zones"] == FINE
    assert set(model.labels) == set(SURVEY.zone)


def test_the_first_strategy_is_a_classifier_and_each_zones_regressor():
    fixes = fastloc.train(MIXED, "hybrid", classifier_settings={"trees": 20}).locate_many(TEST)
    classifier = fastloc.train(SURVEY, "random-forest", trees=20, target="zone")
    assert (fixes.zone == classifier.locate_many(TEST).zone).all()
    for zone in FINE:
        regressor = fastloc.train(SURVEY[SURVEY.zone == zone].replace(zone=None), "mlp")
        here = fixes.zone == zone
        assert np.allclose(
            fixes.position[here], regressor.locate_many(TEST[here]).position, 0, 1e-3
        )


def test_the_second_strategy_is_its_three_models():
    def locate(survey, method):
        return fastloc.train(survey, method).locate_many(TEST)

    zones, in_fine = SURVEY.replace(position=None), MIXED.has_position
    is_fine = locate(zones.replace(zone=in_fine.astype(int)), "naive-bayes").zone == 1
    fine, coarse = (
        locate(SURVEY[in_fine], "regression-tree"),
        locate(zones[~in_fine], "naive-bayes"),
    )
    fixes = fastloc.train(MIXED, "hybrid", strategy="meta", **QUICK).locate_many(TEST)
    assert (fixes.zone == np.where(is_fine, fine.zone, coarse.zone)).all()
    assert np.allclose(fixes.x, np.where(is_fine, fine.x, np.nan), 0, 1e-3, equal_nan=True)


@pytest.mark.parametrize("listed", [FINE, set(FINE), "room 2, room 4"])
def test_listing_the_fine_zones_is_the_same_as_surveying_only_them(listed):
    chosen = fastloc.train(SURVEY, "hybrid", fine=listed, **QUICK).locate_many(TEST)
    surveyed = fastloc.train(MIXED, "hybrid", **QUICK).locate_many(TEST)
    assert np.allclose(chosen.position, surveyed.position, 0, 1e-3, equal_nan=True)


@pytest.mark.parametrize(("name", "listed"), [(7, 7), (7, "7"), ("7", 7), ("a, b", "a, b")])
def test_a_fine_zone_is_matched_as_it_is_typed(name, listed):
    zone = [name if zone == "room 2" else zone for zone in SURVEY.zone]
    model = fastloc.train(SURVEY.replace(zone=zone), "hybrid", fine=listed, **QUICK)
    assert model.note["fine_zones"] == [str(name)]


@pytest.mark.parametrize("strategy", ["per-zone", "meta"])
def test_points_outside_any_zone_are_fine(strategy):
    survey = MIXED.replace(zone=np.where(MIXED.has_position, None, MIXED.zone))
    fixes = fastloc.train(survey, "hybrid", strategy=strategy, **QUICK).locate_many(TEST)
    assert (np.equal(fixes.zone, None) == ~np.isnan(fixes.x)).all()
    assert 0.2 < np.isnan(fixes.x).mean() < 0.8


@pytest.mark.parametrize(("zone", "fault"), [("attic", "not in the survey"), ("room 1", "no scan")])
def test_a_fine_zone_needs_coordinates(zone, fault):
    with pytest.raises(UnsuitableError, match=f"{fault}.*room 2, room 4"):
        fastloc.train(MIXED, "hybrid", fine=[zone])


@pytest.mark.parametrize("settings", [{"trees": 5}, {"seed": 1}, "hidden=5"])
def test_a_parts_settings_are_checked(settings):
    with pytest.raises(InputError, match="hidden, epochs"):
        fastloc.train(MIXED, "hybrid", regressor_settings=settings)


def test_the_guides_example_deploys_a_model(tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "zones_at_home.py"))
    example["main"](tmp_path / "home.floc")
    *_, fine, coarse = capsys.readouterr().out.splitlines()
    assert fine.startswith("room 1, at (")
    assert coarse == "room 3"
    assert fastloc.load(tmp_path / "home.floc").note["fine_zones"] == example["FINE_ROOMS"]


def test_on_miskolc_fine_rooms_beat_one_regressor_for_the_building(data):
    survey, test = (fastloc.read(data / "miskolc" / name) for name in ("train.csv", "test.csv"))
    rooms = ["Lab 103", "Lecture Hall XXVI", "Lecture Hall 205"]
    fixes = fastloc.train(with_points_in(survey, rooms), "hybrid").locate_many(test)
    whole = fastloc.train(survey, "mlp").locate_many(test)
    scored = np.isin(test.zone, rooms) & ~np.isnan(fixes.x)
    errors = [position_errors(test, each.position)[scored].mean() for each in (fixes, whole)]
    assert (fixes.zone == test.zone).mean() >= 0.9
    assert errors[0] < errors[1]
