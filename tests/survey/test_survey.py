from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastloc import InputError, Survey, SurveyError
from fastloc.base.arrays import SparseRows

NAN = np.nan


@given(st.integers(0, 999))
def test_sparse_rows_behave_as_the_dense_table(seed):
    rng = np.random.default_rng(seed)
    dense = np.where(rng.random((9, 7)) < 0.7, NAN, rng.integers(-60, -55, (9, 7)))
    sparse, rows, order = SparseRows.from_dense(dense), rng.integers(9, size=5), rng.permutation(7)
    np.testing.assert_array_equal(sparse.take(rows).to_dense(), dense[rows])
    np.testing.assert_array_equal(sparse.renumber(order, 7).to_dense()[:, order], dense)
    np.testing.assert_array_equal(sparse.largest_columns(), np.nan_to_num(dense, nan=-99).argmax(1))


def test_repeated_cells_are_averaged():
    cells = np.array([1, 0, 1]), np.array([0, 1, 0]), np.array([-40.0, -70, -43])
    np.testing.assert_array_equal(
        SparseRows.from_cells(*cells, (2, 2)).to_dense(), [[NAN, -70], [-41.5, NAN]]
    )


def test_surveys_join_by_ap_name_and_keep_their_gaps():
    first = Survey([[-40, -50]], ["AA-BB-CC-00-11-22", "lab"], zone=["hall"])
    second = Survey([[-60, -70]], ["new", "aabbcc001122"], position=[[1, 2]])
    joined = Survey.concatenate([first, second])
    assert joined.aps == ("aa:bb:cc:00:11:22", "lab", "new")
    np.testing.assert_array_equal(joined.rss, [[-40, -50, NAN], [-70, NAN, -60]])
    np.testing.assert_array_equal(joined.position, [[NAN, NAN], [1, 2]])
    assert joined.zone.tolist() == ["hall", None]


def test_a_sample_is_even_over_points_and_headings_and_keeps_its_order():
    scans = np.arange(60)
    survey = Survey(-scans[:, None], zone=scans % 2, heading=scans % 3 * 45 + scans / 10)
    chosen = -survey.sample(per_point=4, seed=1).rss[:, 0].astype(int)
    assert np.bincount(chosen % 6).tolist() == [4] * 6
    assert (np.diff(chosen) > 0).all()
    assert chosen.tolist() != (-survey.sample(per_point=4, seed=2).rss[:, 0]).tolist()


def test_windows_stay_within_a_place_and_leave_no_scan_out():
    firsts, ends = Survey(np.full((7, 1), -50), zone=list("aaaabba")).windows(3)
    assert list(zip(firsts, ends, strict=True)) == [(0, 3), (1, 4), (4, 6), (6, 7)]


def test_a_survey_shares_no_memory_with_its_caller():
    rss, position, numbers = np.float32([[-50]]), np.ones((1, 2)), np.ones(1)
    survey = Survey(rss, position=position, heading=numbers, floor=numbers, time=numbers)
    rss[:], position[:], numbers[:] = -70, 2, 2
    assert survey.rss.item() == -50
    assert {*survey.position[0], *survey.heading, *survey.floor, *survey.time} == {1}


def test_masked_cells_are_gaps():
    survey = Survey(np.ma.masked_equal([[0, -60]], 0), floor=np.ma.masked_equal([9], 9))
    np.testing.assert_array_equal(survey.rss, [[NAN, -60]])
    assert survey.floor is None


@pytest.mark.parametrize("gap", [None, NAN, np.float32(NAN), pd.NA, pd.NaT, ""])
def test_no_kind_of_gap_becomes_a_zone(gap):
    assert Survey([[-50], [-60]], zone=["hall", gap]).zone.tolist() == ["hall", None]


def test_names_held_as_bytes_are_text():
    survey = Survey([[-50]], np.array([b"AABBCC001122"]), zone=np.array(["café".encode()]))
    assert (survey.aps, survey.zone.tolist()) == (("aa:bb:cc:00:11:22",), ["café"])


@pytest.mark.parametrize(
    "time",
    [
        np.array([90_000, "NaT"], "M8[ms]"),
        np.array([90_000, "NaT"], "m8[ms]"),
        pd.Series(pd.to_datetime([90, None], unit="s", utc=True).tz_convert("Asia/Tokyo")),
        [datetime(1970, 1, 1, 0, 1, 30), None],
    ],
)
def test_every_kind_of_time_becomes_seconds(time):
    np.testing.assert_array_equal(Survey([[-50], [-60]], time=time).time, [90, NAN])


@pytest.mark.parametrize("count", [0, 1.5, None, True, 10**30])
def test_a_count_must_be_a_whole_number(count):
    for call in (Survey([[-50]]).sample, Survey([[-50]]).windows):
        with pytest.raises(InputError, match="whole number"):
            call(count)


def test_a_frame_of_degrees_measures_metres():
    survey = Survey([[-50], [-60]], position=[[10, 44.999], [10.002, 45.001]], degrees=True)
    east, north = np.diff(survey.frame.to_metres(survey.position), axis=0)[0]
    assert (east, north) == pytest.approx((2 * 78.847, 2 * 111.132), abs=0.01)  # WGS 84 at 45°


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rss": [[100, -50]]}, "write NaN"),
        ({"rss": [-50, -60]}, "a row per scan"),
        ({"rss": [["strong", -60]]}, "must hold numbers"),
        ({"aps": ["a"]}, "1 AP names for 2"),
        ({"aps": ["aa:bb:cc:00:11:22", "AABBCC001122"]}, "given twice"),
        ({"position": [[1]]}, "x, y"),
        ({"position": [[0, 95]], "degrees": True}, "out of range"),
        ({"position": [[0, np.inf]]}, "infinite"),
        ({"position": [[0, 0, 1e300]]}, "out of range"),
        ({"heading": [10**400]}, "must hold numbers"),
        ({"time": [[1], [1, 2]]}, "dates or seconds"),
        ({"zone": [{"hall"}]}, "text or whole numbers"),
        ({"floor": [1.5]}, "whole numbers"),
        ({"zone": ["a", "b"]}, "each of 1 scans"),
    ],
)
def test_a_malformed_survey_is_refused(arguments, message):
    with pytest.raises(SurveyError, match=message):
        Survey(**{"rss": [[-50, -60]]} | arguments)
