"""Maps on floor plans, results by device, tracking and the learning curve."""

import json

import numpy as np
import pytest
from PIL import Image

import fastloc
from fastloc.study.accuracy.outcomes import Outcomes
from fastloc.study.learning_curve import learning_curve
from fastloc.study.report import maps
from fastloc.study.report.floor_plan import FloorPlan, walk_plan_near
from tests.cli.running import run

SURVEY, TEST = fastloc.simulate(per_point=4, headings=0, per_test_point=5)


def knn(survey):
    return fastloc.train(survey, "knn")


@pytest.fixture(scope="module")
def model():
    return knn(SURVEY)


@pytest.fixture
def site(tmp_path, model):
    """A walk folder, whose plan is 40 by 20 m."""
    Image.new("RGB", (80, 40), "white").save(tmp_path / "floor_image.png")
    size = {"map_info": {"width": 40, "height": 20}}
    (tmp_path / "floor_info.json").write_text(json.dumps(size))
    fastloc.write(SURVEY, tmp_path / "survey.csv")
    fastloc.write(TEST, tmp_path / "test.csv")
    model.save(tmp_path / "m.floc")
    return tmp_path


def test_a_plan_is_placed_by_its_width_its_edges_or_its_folder(site):
    image = site / "floor_image.png"
    assert FloorPlan.open(image).edges == (0, 0, 40, 20)
    assert FloorPlan.open(image, width=10).edges == (0, 0, 10, 5)
    assert walk_plan_near([site / "path_data_files/walk.txt", site]) == image.resolve()
    assert walk_plan_near([site / "a/b/c.txt", site]) is None
    downward = maps.draw_coverage(SURVEY.places, False, FloorPlan.open(image, edges=(0, 20, 40, 0)))
    assert downward.axes[0].images[0].get_extent() == [0, 40, 20, 0]
    assert downward.axes[0].yaxis_inverted()


def test_only_a_hole_in_the_survey_is_a_gap():
    def gaps(survey):
        drawn = maps.draw_coverage(survey.places, False).axes[0].collections
        return [path.vertices for each in drawn for path in each.get_paths()]

    assert not gaps(SURVEY)
    (outline,) = gaps(SURVEY[np.hypot(*(SURVEY.position - (18, 12)).T) > 9])
    assert outline.mean(axis=0) == pytest.approx([18, 12], abs=1)


def test_a_map_shows_one_floor():
    survey = SURVEY.replace(floor=np.where(SURVEY.position[:, 0] < 10, 3, 0))
    for floor, title in (None, "floor 0"), (3, "floor 3"):
        plan = FloorPlan(np.zeros((2, 2)), (0, 0, 40, 20), floor)
        axes = maps.draw_coverage(survey.places, False, plan).axes[0]
        assert axes.get_title().endswith(title)
        assert set(axes.lines[0].get_xdata() < 10) == {floor == 3}


def test_errors_are_drawn_at_the_true_positions(model):
    dots = maps.draw_errors(Outcomes.of(model, TEST, 1)).axes[0].collections[1]
    errors = fastloc.evaluate(model, TEST).errors
    assert dots.get_array().tolist() == sorted(errors)
    assert dots.get_offsets()[-1].tolist() == TEST.position[errors.argmax()].tolist()


@pytest.mark.parametrize(
    "command",
    [
        "inspect survey.csv",
        "inspect m.floc test.csv",
        "evaluate m.floc test.csv",
        "evaluate m.floc test.csv --track",
    ],
)
def test_the_commands_draw_on_a_walk_folder_s_plan(site, monkeypatch, command):
    monkeypatch.chdir(site)
    for _ in range(2):  # a figure may be replaced
        assert "Plan: " in run(*command.split(), "--figure", "map.svg").err
    assert "<image" in (site / "map.svg").read_text()


def test_the_report_draws_on_the_plan(site):
    plan = FloorPlan.open(site / "floor_image.png")
    study = fastloc.compare(SURVEY, TEST[:50], ["knn"], seconds=0.01, floor_plan=plan)
    study.save_figures(site)
    assert (site / "error-map.svg").read_text().count("<image") == 2  # with the colour bar
    assert "<image" in (site / "coverage.svg").read_text()
    assert not (site / "tracks.svg").exists()


def test_the_report_draws_the_best_tracks_of_a_walk(site):
    walk = TEST[:100].replace(position=np.linspace((1, 1), (30, 15), 100), time=np.arange(100))
    study = fastloc.compare(SURVEY, walk, ["knn", "c45"], seconds=0.01)
    study.save_figures(site)
    best = min(study, key=lambda row: row.accuracy.mean).method
    assert f"Tracks of {best}" in (site / "tracks.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--figure floor_image.png", "is not a figure"),
        ("--plan floor_image.png", "also give --figure"),
        ("--figure m.png --plan test.csv", "cannot be a plan"),
        ("--figure m.png --plan-edges 0,0,a", "LEFT,BOTTOM,RIGHT,TOP"),
        ("--figure m.png --plan-edges 500,500,600,600", "no position is on the plan"),
    ],
)
def test_mistakes_are_explained(site, monkeypatch, options, message):
    monkeypatch.chdir(site)
    assert message in run("evaluate", "m.floc", "test.csv", *options.split()).err


def test_tracking_scores_what_a_tracker_gives_for_each_device_in_order_of_time(model):
    walk = TEST[:20].replace(time=2.0 * np.arange(20))
    tracker = fastloc.Tracker(model)
    fixes = [tracker.update(walk.scan(row), 2.0 * row) for row in range(20)]
    expected = np.hypot(*(walk.position - [(fix.x, fix.y) for fix in fixes]).T)
    other = TEST[20:40].replace(time=walk.time, device=["b"] * 20)
    both = fastloc.Survey.concatenate([walk[::-1].replace(device=["a"] * 20), other])
    assert fastloc.evaluate(model, both, track=True).errors[:20] == pytest.approx(expected[::-1])


def test_each_device_gets_its_own_figures(model):
    is_low = np.arange(len(TEST)) < 100
    test = TEST.replace(rss=TEST.rss - 15 * is_low[:, None], device=np.where(is_low, "low", "fine"))
    report = fastloc.evaluate(model, test)
    fine, low = report.by_device
    assert (low["device"], low["fixes"], fine["fixes"]) == ("low", 100, len(TEST) - 100)
    assert low["mean"] == pytest.approx(fastloc.evaluate(model, test[is_low]).mean)
    assert "Device low" in str(report)
    assert fastloc.evaluate(model, TEST).by_device == []


def test_the_learning_curve_tells_which_scans_would_help():
    copies = SURVEY[::4][np.repeat(np.arange(len(SURVEY) // 4), 20)]
    curve = learning_curve([(copies, TEST)], knn)
    assert curve.gains["places"] > 0.05
    assert curve.gains["scans per place"] == pytest.approx(0)
    assert "More scans per place would hardly help" in str(curve)


def test_the_learning_curve_of_zones_on_the_command_line(site):
    fastloc.write(SURVEY.replace(position=None), site / "rooms.csv")
    out = run("evaluate", site / "rooms.csv", "-m", "knn", "--learning-curve", "--json").out
    result = json.loads(out)
    (errors,) = result["learning_curve"]["errors"].values()
    assert errors[0] > errors[2] == pytest.approx(1 - result["zone_hit_rate"])
