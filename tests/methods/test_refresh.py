"""`fastloc.refresh` on a simulated site whose changes are known."""

import numpy as np
import pytest

import fastloc
from tests.cli.running import run

SURVEY, LATER = fastloc.simulate(120, 30, per_point=2, test_points=300, per_test_point=1)
APS = SURVEY.aps
RENAMED = [f"new{n}" if n % 5 < 3 else ap for n, ap in enumerate(APS)]


def unlabelled(scans):
    return fastloc.Survey(scans.rss, scans.aps)


def error(survey, test):
    return fastloc.evaluate(fastloc.train(survey, "knn"), test).mean


def errors(survey, later):
    """Before and after a refresh from other points than the test's."""
    fresh = fastloc.refresh(survey, unlabelled(later[:200]))
    return error(survey, later[200:]), error(fresh, later[200:])


def test_an_unchanged_site_stays_as_it_is():
    fresh = fastloc.refresh(SURVEY, unlabelled(LATER))
    assert np.array_equal(fresh.rss, SURVEY.rss, equal_nan=True)
    assert fresh.notes[-1] == "Nothing has changed enough to need a repair."


def test_renamed_aps_get_their_own_readings_back():
    fresh = fastloc.refresh(SURVEY, unlabelled(LATER.replace(aps=RENAMED)))
    same = np.nan_to_num(fresh.with_aps(RENAMED).rss) == np.nan_to_num(SURVEY.rss)
    assert set(fresh.aps) == set(RENAMED)
    assert same.all(axis=0).mean() > 0.85  # the rest are learned as new APs
    assert np.array_equal(fresh.position, SURVEY.position)


def test_a_new_ap_is_learned_and_a_vanished_one_dropped():
    fresh = fastloc.refresh(SURVEY.with_aps(APS[1:]), unlabelled(LATER.with_aps(APS[:-1])))
    assert set(fresh.aps) == set(APS[:-1])
    learned, true = (each.with_aps(APS[:1]).rss for each in (fresh, SURVEY))
    assert np.nanmean(abs(learned - true)) < 7


def test_moved_and_louder_aps_are_corrected():
    def change(scans):
        rss = scans.rss[:, [15, *range(1, 15), 0, *range(16, len(APS))]]
        rss[:, 7] += 12
        return scans.replace(rss=rss)

    fresh = fastloc.refresh(SURVEY, unlabelled(change(LATER)))
    assert np.nanmean(abs(fresh.with_aps(APS).rss - change(SURVEY).rss), axis=0).max() < 7


def test_a_device_that_reads_low_is_back_to_normal():
    stale, fresh = errors(SURVEY, LATER.replace(rss=LATER.rss - 8))
    assert fresh < 1.1 * error(SURVEY, LATER[200:]) < stale


def test_scans_from_elsewhere_change_nothing():
    rss = np.column_stack([np.full((400, 2), -45), np.full(400, -92)])
    home = fastloc.Survey(rss, ["home", "neighbour", APS[0]])
    for recent in home, fastloc.Survey.concatenate([home, unlabelled(LATER)]), home[:0]:
        fresh = fastloc.refresh(SURVEY, recent)
        assert fresh.aps == APS
        assert np.array_equal(fresh.rss, SURVEY.rss, equal_nan=True)


def test_labelled_scans_are_added_and_recognise_aps_when_all_are_renamed():
    aps = [f"new{n}" for n in range(len(APS))]
    fresh = fastloc.refresh(SURVEY, LATER.replace(aps=aps))
    assert np.array_equal(fresh.position, np.vstack([SURVEY.position, LATER.position]))
    assert np.array_equal(fresh[: len(SURVEY)].with_aps(aps).rss, SURVEY.rss, equal_nan=True)


def test_a_survey_of_zones():
    rooms, later = (each.replace(position=None, floor=None) for each in (SURVEY, LATER))
    later = later.replace(aps=RENAMED)
    fresh = fastloc.refresh(rooms, unlabelled(later[:200]))
    stale, new = (
        fastloc.evaluate(fastloc.train(each, "knn"), later[200:]).zone_hit_rate
        for each in (rooms, fresh)
    )
    assert new > stale + 0.1


def test_swapped_arguments_are_explained():
    with pytest.raises(fastloc.UnsuitableError, match="give it before the recent scans"):
        fastloc.refresh(unlabelled(LATER), SURVEY)


def test_the_commands_check_refresh_and_never_replace_an_input(tmp_path):
    survey, recent, fresh, model = (tmp_path / n for n in ("s.csv", "r.jsonl", "f.csv", "m.floc"))
    fastloc.write(SURVEY, survey)
    fastloc.write(unlabelled(LATER.replace(aps=RENAMED)), recent)
    fastloc.train(SURVEY, "knn").save(model)
    before = survey.read_bytes()
    assert "refresh the survey" in run("inspect", model, recent).out
    assert f"{APS[0]} to new0" in run("refresh", survey, recent, "-o", fresh).out
    assert set(fastloc.read(fresh).aps) == set(RENAMED)
    assert "--force" in run("refresh", survey, recent, "-o", fresh).err
    assert "also an input" in run("refresh", survey, recent, "-o", survey, "--force").err
    assert survey.read_bytes() == before


def test_a_real_site_recovers_from_replaced_aps(data):
    survey, later = (
        fastloc.read(data / f"uminho/{d}.csv.gz") for d in ("2019-06-11", "2020-01-15")
    )
    is_recent = later.place_index % 2 == 0
    fresh = fastloc.refresh(survey, unlabelled(later[is_recent]))
    assert error(fresh, later[~is_recent]) < 0.6 * error(survey, later[~is_recent])


def test_scans_from_one_spot_do_not_pair_unrelated_aps():
    spot = SURVEY[[0, 1] * 20]
    rss = spot.rss
    loudest = int(np.nanargmax(rss[0]))
    rss[:, loudest] -= 20
    aps = ["other" if n == loudest else ap for n, ap in enumerate(APS)]
    assert "Renamed" not in " ".join(fastloc.refresh(SURVEY, fastloc.Survey(rss, aps)).notes)


def test_scans_from_one_wing_repair_nothing_and_the_check_says_so():
    wing = LATER[LATER.position[:, 0] < np.percentile(LATER.position[:, 0], 25)]
    wing = unlabelled(wing.replace(aps=RENAMED))
    fresh = fastloc.refresh(SURVEY, wing)
    assert fresh.aps == APS
    assert np.array_equal(fresh.rss, SURVEY.rss, equal_nan=True)
    assert "Nothing was repaired" in fresh.notes[-1]
    assert "collect scans from" in str(fastloc.train(SURVEY, "knn").check(wing))


def test_a_faint_new_ap_is_not_worth_a_repair():
    faint = np.where(np.arange(len(LATER)) % 10, np.nan, np.nanmin(LATER.rss) + 5)
    recent = fastloc.Survey(np.column_stack([LATER.rss, faint]), [*APS, "faint"])
    assert fastloc.refresh(SURVEY, recent).aps == APS


def test_a_very_weak_site_is_refreshed_like_a_usual_one():
    def weaker(scans):
        return scans.replace(rss=scans.rss - 45)

    recent = unlabelled(LATER.replace(aps=RENAMED))
    usual, weak = fastloc.refresh(SURVEY, recent), fastloc.refresh(weaker(SURVEY), weaker(recent))
    assert weak.aps == usual.aps != APS
    assert weak.rss == pytest.approx(weaker(usual).rss, abs=1, nan_ok=True)
    health = fastloc.train(weaker(SURVEY), "knn").check(weaker(recent))
    assert set(health.vanished_aps) == set(APS) - set(RENAMED)


@pytest.mark.parametrize("count", [1, 2])
def test_too_few_aps_show_no_offset(count):
    survey, recent = (each.with_aps(APS[:count]) for each in (SURVEY, unlabelled(LATER)))
    assert np.array_equal(fastloc.refresh(survey, recent).rss, survey.rss, equal_nan=True)


def test_a_log_that_is_mostly_from_one_desk_shows_no_change():
    rss = LATER.rss[np.append(np.zeros(5000, int), np.arange(len(LATER)))]
    rss[:5000] -= 8  # in a drawer
    log = fastloc.Survey(rss, APS)
    assert np.array_equal(fastloc.refresh(SURVEY, log).rss, SURVEY.rss, equal_nan=True)
    assert not fastloc.train(SURVEY, "knn").check(log).should_refresh
