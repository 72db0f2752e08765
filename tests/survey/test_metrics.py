import numpy as np
import pytest

import fastloc
from fastloc.survey.metrics import ipin_score, mean_interval, position_errors


def at(position, **fields):
    return fastloc.Survey(np.full((len(position), 1), -50), position=position, **fields)


def test_height_counts_when_both_sides_have_it():
    truth, answer = at([[0, 0, 0]]), np.array([[3.0, 4, 12]])
    assert position_errors(truth, answer) == [13]
    assert position_errors(truth, answer, horizontal=True) == [5]
    assert position_errors(truth, answer[:, :2]) == [5]


def test_degrees_become_metres():
    # On WGS 84 at 60° north, a degree of longitude is 55,800 m and one of latitude 111,412 m.
    truth = at([[10, 60], [10, 60]], degrees=True)
    errors = position_errors(truth, np.array([[10.001, 60], [10, 60.001]]))
    assert errors == pytest.approx([55.800, 111.412], abs=0.002)


def test_ipin_adds_fifteen_metres_a_floor():
    assert ipin_score(np.full(4, 2.0), np.array([-2, 2, 2, 2])) == 32


@pytest.mark.parametrize("places", [400, 10_000])
def test_the_interval_is_that_of_the_places_however_many_scans_repeat_them(places):
    values = np.random.default_rng(0).normal(5, 1, places)
    low, high = mean_interval(values.repeat(20), np.arange(places).repeat(20))
    assert low < values.mean() < high
    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(places), rel=0.15)


def test_one_place_gives_no_interval():
    assert mean_interval(np.arange(5.0), np.zeros(5, int)) is None
