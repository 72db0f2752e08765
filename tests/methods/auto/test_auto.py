"""`auto` and `forest` as users meet them."""

import re
import subprocess
import sys

import numpy as np
import pytest

import fastloc
from benchmarks import targets
from benchmarks.accuracy import lowered, mean_error, nearest_neighbours, tuned_error
from fastloc.survey.metrics import position_errors
from tests.export.tools import require_working

SURVEY, TEST = fastloc.simulate(points=100, aps=30, rooms=12, floors=2, per_point=8, headings=0)
# The desktop core that `max_us` refers to takes 1 µs for a net or a map that takes the Cortex-M4
# about this many instructions.
M4_INSTRUCTIONS_PER_US = 250_000
both = pytest.mark.parametrize("method", ["auto", "forest"])


@pytest.fixture(scope="module")
def models():
    return {method: fastloc.train(SURVEY, method) for method in ("auto", "forest")}


def test_auto_beats_tuned_knn_and_most_of_all_on_another_device(models):
    rivals, weaker = nearest_neighbours(SURVEY), lowered(TEST, 8)
    assert mean_error(models["auto"], TEST) < tuned_error(rivals, TEST)
    assert mean_error(models["auto"], weaker) < 0.85 * tuned_error(rivals, weaker)


@both
def test_radius_and_confidence_hold(models, method):
    fixes = models[method].locate_many(TEST)
    right = fixes.zone == TEST.zone
    assert np.mean(position_errors(TEST, fixes.position) <= fixes.radius) > 0.85
    assert fixes.known.mean() > 0.95
    assert fixes.confidence.mean() == pytest.approx(right.mean(), abs=0.2)
    assert fixes.confidence[right].mean() > fixes.confidence[~right].mean() + 0.03


def test_a_strange_scan_is_unknown_but_still_has_a_best_guess(models):
    rng = np.random.default_rng(0)
    jumble = np.where(rng.random((200, 30)) < 0.7, rng.uniform(-90, -40, (200, 30)), np.nan)
    fixes = models["auto"].locate_many(jumble)
    assert fixes.known.mean() <= 0.05
    assert fixes.confidence[~fixes.known].max() < 0.5
    assert np.isfinite(fixes.position).all()


def test_the_note_says_what_was_chosen(models):
    note = models["auto"].note
    assert f"net of 64 units over {SURVEY.places.size} cells" in note["chose"]
    assert note["held out"].startswith("whole points")


@pytest.mark.parametrize("max_kb", [8, 24, 70])
def test_it_fits_a_size_budget(max_kb):
    model = fastloc.train(SURVEY, max_kb=max_kb)
    assert model.size <= max_kb * 1024
    assert np.mean(model.locate_many(TEST).zone == TEST.zone) > 0.7


def test_it_fits_a_size_budget_with_the_ranking_of_the_best_aps():
    survey = fastloc.simulate(points=30, aps=80, per_point=3, headings=0).survey
    assert fastloc.train(survey, best_aps=60, max_kb=10).size <= 10 * 1024


def test_the_size_that_a_refusal_names_is_enough():
    survey = fastloc.simulate(points=12, aps=300, per_point=3, headings=0).survey
    with pytest.raises(fastloc.FastlocError, match="smallest auto model") as refusal:
        fastloc.train(survey, max_kb=1)
    least = int(re.search(r"takes (\d+) KB", str(refusal.value))[1])
    assert fastloc.train(survey, max_kb=least).size <= least * 1024


def test_it_fits_a_latency_budget(models, tmp_path):
    """The work of a fix is counted on an emulated Cortex-M4, so no clock or estimate is used."""
    require_working(targets.CORTEX_M4)
    budgets, folder = np.array([0.55, 0.7, 2.5]), tmp_path / "site"
    trained = [*(fastloc.train(SURVEY, max_us=budget) for budget in budgets), models["auto"]]
    fastloc.export_c(trained[0], folder, all_engines=True)
    program = targets.build(targets.CORTEX_M4, folder, targets.HERE / "replay.c")
    runs = targets.replay(targets.CORTEX_M4, program, trained, targets.windows_of(TEST[::20]))
    *budgeted, unlimited = (np.mean([fix.instructions for fix in run]) for run in runs)
    assert (budgeted <= M4_INSTRUCTIONS_PER_US * budgets).all()
    assert budgeted[0] < 0.8 * unlimited
    for model in trained:
        assert np.mean(model.locate_many(TEST).zone == TEST.zone) > 0.7


@pytest.mark.parametrize(
    ("budget", "message"),
    [
        ({"max_kb": 1}, r"takes \d+ KB, over its budget of 1 KB"),
        ({"max_us": 0.01}, r"budget of 0.01 µs a fix; raise max_us to [\d.]+"),
        ({"max_us": -1}, "positive number"),
        ({"max_us": "fast"}, "positive number"),
    ],
)
def test_an_impossible_budget_is_refused(budget, message):
    with pytest.raises(fastloc.FastlocError, match=message):
        fastloc.train(SURVEY[:40], **budget)


@both
def test_a_flat_of_fifteen_scans(method):
    survey = fastloc.simulate(3, 6, rooms=3, per_point=25, headings=0).survey
    rooms, early = survey.replace(position=None), np.arange(75) % 25 < 5
    fixes = fastloc.train(rooms[early], method).locate_many(rooms[~early])
    assert np.mean(fixes.zone == rooms.zone[~early]) > 0.9
    assert fixes.known.mean() > 0.8
    assert fixes.confidence.mean() > 0.6
    assert fixes.radius is None


@both
def test_rooms_without_coordinates_answer_with_their_name_alone(method):
    bare = ["room 1", "room 2"]
    position = np.where(np.isin(SURVEY.zone, bare)[:, None], np.nan, SURVEY.position)
    fixes = fastloc.train(SURVEY.replace(position=position), method).locate_many(TEST)
    assert np.mean(fixes.zone == TEST.zone) > 0.75
    assert np.mean(np.isnan(fixes.x) == np.isin(fixes.zone, bare)) > 0.95
    np.testing.assert_array_equal(np.isnan(fixes.radius), np.isnan(fixes.x))


def test_degrees_give_the_error_and_radius_of_metres(models):
    def in_degrees(survey):
        return survey.replace(position=survey.position / 111_000 + [8, 0], degrees=True)

    model = fastloc.train(in_degrees(SURVEY))
    assert mean_error(model, in_degrees(TEST)) == pytest.approx(
        mean_error(models["auto"], TEST), rel=0.15
    )
    radius = models["auto"].locate_many(TEST).radius.mean()
    assert model.locate_many(TEST).radius.mean() == pytest.approx(radius, rel=0.2)


def test_auto_trains_without_numba():
    code = (
        "import sys, fastloc as f; f.train(f.simulate(4, 4)[0]); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_mannheim(mannheim):
    survey, test = mannheim
    assert mean_error(fastloc.train(survey), test, window=10) < 1.55
    assert mean_error(fastloc.train(survey, max_kb=32), test, window=10) < 1.7


def test_each_room_is_unknown_when_it_is_left_out(data):
    whole = fastloc.read(data / "uci-rooms/wifi_localization.txt")
    early, rejected = np.arange(len(whole)) % 500 < 350, {}
    for room in set(whole.zone):
        surveyed = whole.zone != room
        model = fastloc.train(whole[surveyed & early])
        assert model.locate_many(whole[surveyed & ~early]).known.mean() >= 0.92, room
        rejected[room] = np.mean(~model.locate_many(whole[~surveyed]).known)
    assert len(rejected) == 4
    assert min(rejected.values()) > 0.7, rejected
    assert np.mean(list(rejected.values())) >= 0.91, rejected


@pytest.mark.parametrize("method", ["auto", "forest"])
def test_the_radius_covers_the_gaps_between_a_few_points(method):
    survey, test = fastloc.simulate(3, 6, rooms=3, headings=0)
    fixes = fastloc.train(survey, method).locate_many(test)
    assert np.mean(position_errors(test, fixes.position) <= fixes.radius) > 0.85
