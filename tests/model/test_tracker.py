import copy
import pickle
from datetime import UTC, datetime

import numpy as np
import pytest

import fastloc

ROOMS = fastloc.train(
    fastloc.Survey(
        [[-40, -80], [-80, -40]], ["a", "b"], zone=["hall", "lab"], position=[[0, 0], [9, 0]]
    ),
    "knn",
    k=1,
)


def scans(rooms):
    """A scan in the hall for each h and in the lab for each l, no two alike."""
    return [{"a" if room == "h" else "b": -40 - at / 10} for at, room in enumerate(rooms)]


def zones(rooms, interval):
    tracker = fastloc.Tracker(ROOMS)
    return "".join(
        tracker.update(scan, at * interval).zone[0] for at, scan in enumerate(scans(rooms))
    )


def test_one_stray_scan_does_not_change_the_zone_but_a_move_does():
    assert zones("hhhlhhhllll", interval=2) == "hhhhhhhhlll"


def test_after_a_long_gap_the_past_counts_for_nothing():
    assert zones("hhhl", interval=600) == "hhhl"
    tracker = fastloc.Tracker(ROOMS)
    fixes = [
        tracker.update(scan, time) for scan, time in zip(scans("hhl"), (0, 2, 900), strict=True)
    ]
    assert fixes[-1].x == 9


def test_a_cached_scan_counts_once():
    tracker, (*in_hall, stray) = fastloc.Tracker(ROOMS), scans("hhhl")
    for time, scan in enumerate(in_hall):
        tracker.update(scan, time)
    first = tracker.update(stray, 3)
    assert [tracker.update(dict(stray), time) for time in range(4, 20)] == [first] * 16
    assert (first.zone, tracker.update(stray, 60).zone) == ("hall", "lab")


def test_it_coasts_through_a_short_silence():
    tracker = fastloc.Tracker(ROOMS)
    tracker.update(scans("l")[0], 0)
    soon, late = tracker.update({"guest": -50}, 5), tracker.update({}, 100)
    assert (soon.known, soon.zone, soon.x, soon.unknown_aps) == (False, "lab", 9, 1)
    assert (late.known, late.zone, late.x) == (False, None, None)


def test_an_earlier_time_starts_a_new_track():
    tracker = fastloc.Tracker(ROOMS)
    fixes = [
        tracker.update(scan, time) for scan, time in zip(scans("hhl"), (50, 51, 3), strict=True)
    ]
    assert fixes[-1] == ROOMS.locate(scans("hhl")[-1])


@pytest.mark.parametrize("degrees", [False, True])
def test_it_removes_error_from_a_simulated_walk(degrees):
    rng, aps = np.random.default_rng(0), np.linspace(0, 200, 9)

    def survey(along):
        rss = (
            -40
            - 25 * np.log10(np.hypot(along[:, None] - aps, 5))
            + rng.normal(0, 4, (len(along), 9))
        )
        position = np.c_[np.full(len(along), 8.0), 49 + along / 111_200 if degrees else along]
        return fastloc.Survey(rss, position=position, degrees=degrees)

    model, walk = (
        fastloc.train(survey(np.arange(0, 200, 0.5)), "knn", k=1),
        survey(np.arange(200.0)),
    )
    tracker = fastloc.Tracker(model)
    tracked = [tracker.update(row, time).y for time, row in enumerate(walk.rss)]
    raw_error = np.abs(model.locate_many(walk).y - walk.position[:, 1]).mean()
    assert np.abs(tracked - walk.position[:, 1]).mean() < 0.85 * raw_error
    smoothed = tracker.smooth(walk.replace(time=np.arange(200.0))).y
    assert np.abs(smoothed - walk.position[:, 1]).mean() < 0.5 * raw_error


def test_bad_arguments_are_refused():
    with pytest.raises(fastloc.InputError, match="above 0"):
        fastloc.Tracker(ROOMS, speed=0)
    with pytest.raises(fastloc.InputError, match="seconds"):
        fastloc.Tracker(ROOMS).update({}, "noon")


@pytest.mark.parametrize(
    "stamp", [lambda s: datetime.fromtimestamp(s, UTC), lambda s: np.datetime64(s * 10**9, "ns")]
)
def test_datetimes_count_as_their_seconds(stamp):
    by_stamp, by_seconds = fastloc.Tracker(ROOMS), fastloc.Tracker(ROOMS)
    for second, scan in enumerate(scans("hhhlhll")):
        assert by_stamp.update(scan, stamp(second)) == by_seconds.update(scan, second)


@pytest.fixture(scope="module")
def building():
    """A simulated building's model, and scans from a dozen spots in turn."""
    survey, test = fastloc.simulate(54, 8, rooms=6, per_point=8, test_points=12, per_test_point=40)
    return fastloc.train(survey), test


def track(model, scans, times):
    tracker = fastloc.Tracker(model)
    return [tracker.update(row, time) for row, time in zip(scans.rss, times, strict=True)]


@pytest.mark.parametrize(
    "written",
    [
        lambda s: s // 60 * 60,
        lambda s: s // 86_400 * 86_400,
        lambda s: s * 10**3,
        lambda s: s * 10**6,
        lambda s: s * 10**9,
        lambda s: s // 60 * 60_000,
    ],
    ids=["minutes", "days", "ms", "µs", "ns", "minutes in ms"],
)
def test_coarse_times_and_other_units_give_the_track_of_seconds(building, written):
    model, scans = building
    seconds = 1_714_554_000 + 2 * np.arange(len(scans))
    assert track(model, scans, written(seconds)) == track(model, scans, seconds)


@pytest.mark.parametrize(("interval", "tick"), [(0.25, 1), (1, 60), (5, 60)])
def test_the_scan_rate_is_learnt_from_coarse_times(building, interval, tick):
    model, scans = building
    seconds = interval * np.arange(len(scans))
    coarse, exact = (track(model, scans, each)[200:] for each in (seconds // tick * tick, seconds))
    assert [fix.zone for fix in coarse] == [fix.zone for fix in exact]
    assert [fix.x for fix in coarse] == pytest.approx([fix.x for fix in exact], abs=0.05)


def test_the_zone_follows_a_move_however_close_the_scans_are():
    assert zones("h" * 20 + "l" * 20, interval=1e-6).endswith("l" * 10)


def test_a_cached_scan_with_its_own_time_never_counts_again():
    tracker, (*in_hall, stray) = fastloc.Tracker(ROOMS), scans("hhhl")
    for time, scan in enumerate(in_hall):
        tracker.update(scan, time)
    assert {tracker.update(stray, 3).zone for _ in range(100)} == {"hall"}


def test_a_fix_that_is_not_known_is_not_confident(building):
    model, scans = building
    odd = [{ap: -90} for ap in model.aps] + [{"elsewhere": -60}]
    unknown = [scan for scan in odd if not model.locate(scan).known]
    assert len(unknown) > 2
    for scan in unknown:
        tracker = fastloc.Tracker(model)
        assert max(tracker.update(row).confidence for row in scans.rss[:10]) > 0.5
        fix = tracker.update(scan)
        assert not fix.known
        assert fix.confidence < 0.5


def test_a_stored_state_continues_the_track(building):
    model, scans = building
    whole, state = track(model, scans[:60], range(60)), None
    for time, (row, expected) in enumerate(zip(scans.rss, whole, strict=False)):
        tracker = fastloc.Tracker(model, state=state)
        assert tracker.update(row, time) == expected
        state = tracker.state
    assert len(state) == 256


def test_a_pickle_leaves_the_model_out_but_a_copy_keeps_it(building):
    model, scans = building
    tracker = fastloc.Tracker(model, speed=0.7, dwell=9)
    tracker.update(scans.rss[0])
    pickled, copied = pickle.dumps(tracker), copy.deepcopy(tracker)
    assert len(pickled) < 500
    loaded = pickle.loads(pickled)
    with pytest.raises(fastloc.InputError, match=r"set tracker\.model"):
        loaded.update(scans.rss[1])
    loaded.model = model
    assert (loaded.speed, loaded.dwell) == (0.7, 9)
    assert len({repr(each.update(scans.rss[1])) for each in (tracker, loaded, copied)}) == 1


def test_a_track_survives_a_model_with_other_labels_aps_and_origin():
    larger = fastloc.Survey(
        [[-30, np.nan, np.nan], [np.nan, -80, -40], [np.nan, -40, -80]],
        ["0", "b", "a"],
        zone=["attic", "hall", "lab"],
        position=[[500, 70], [0, 0], [9, 0]],
    )
    swapped, steady = fastloc.Tracker(ROOMS), fastloc.Tracker(ROOMS)
    for time, scan in enumerate(scans("hhhlhll")):
        if time == 3:
            swapped.model = fastloc.train(larger, "knn", k=1)
        fix, expected = swapped.update(scan, time), steady.update(scan, time)
        assert (fix.zone, fix.x) == (expected.zone, pytest.approx(expected.x, abs=1e-3))


def test_a_zone_that_the_new_model_lacks_is_left_at_once():
    tracker = fastloc.Tracker(ROOMS)
    for scan in scans("hhhh"):
        tracker.update(scan)
    tracker.model = fastloc.train(fastloc.Survey([[-40]], ["a"], zone=["lobby"]), "knn")
    assert tracker.update(scan).zone == "lobby"


def test_a_position_is_forgotten_when_the_new_model_has_none():
    tracker = fastloc.Tracker(
        fastloc.train(fastloc.Survey([[-40]], ["a"], position=[[1, 2]]), "knn")
    )
    for level in (-40, -41, -42, -43):
        tracker.update({"a": level})
    tracker.model = fastloc.train(fastloc.Survey([[-40]], ["a"], zone=["lobby"]), "knn")
    fix = tracker.update({"a": -44})
    assert (fix.zone, fix.x) == ("lobby", None)


@pytest.mark.parametrize("state", [b"", b"x" * 256, bytes(255), "text", 256])
def test_other_bytes_are_no_state(state):
    with pytest.raises(fastloc.InputError, match="not a tracker's state"):
        fastloc.Tracker(ROOMS, state=state)


def test_a_refused_scan_leaves_the_state_as_it_was():
    tracker = fastloc.Tracker(ROOMS)
    tracker.update(scans("h")[0], 0)
    before = tracker.state
    with pytest.raises(fastloc.InputError):
        tracker.update({"a": 70}, 2)
    assert tracker.state == before


def test_smoothing_drops_a_stray_zone_and_follows_a_move_without_delay():
    fixes = fastloc.Tracker(ROOMS).smooth(scans("hhhlhhhllll"))
    assert "".join(zone[0] for zone in fixes.zone) == "hhhhhhhllll"


def test_smoothing_stops_at_a_gap_and_fills_a_short_silence():
    walk, times = [*scans("hh"), {}, *scans("lh")], [0, 2, 4, 900, 100]
    fixes = fastloc.Tracker(ROOMS).smooth(walk, times)
    assert fixes.x.tolist() == [0, 0, 0, 9, 0]
    assert fixes.known.tolist() == [True, True, False, True, True]
    assert len(fastloc.Tracker(ROOMS).smooth([])) == 0
    assert fastloc.Tracker(ROOMS).smooth([{}])[0] == ROOMS.locate({})
    with pytest.raises(fastloc.InputError, match="2 times for 5 scans"):
        fastloc.Tracker(ROOMS).smooth(walk, [0, 1])
