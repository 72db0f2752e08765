import numpy as np
import pytest

import fastloc
from fastloc.methods.best_aps import choose_aps

NAN = np.nan
# Two wings of two rooms. The east wing has three copies of one AP, and most of the scans.
LEVELS = {"east 1": [-40, -40, -40, NAN, NAN], "east 2": [-80, -80, -80, NAN, NAN]}
LEVELS |= {"west 1": [NAN, NAN, NAN, -50, NAN], "west 2": [NAN, NAN, NAN, -80, NAN]}
ROOM = np.repeat(range(4), [20, 20, 10, 10])
WINGS = fastloc.Survey(
    np.array([*LEVELS.values()])[ROOM],
    ["e1", "e2", "e3", "w", "silent"],
    zone=np.array([*LEVELS])[ROOM],
    position=np.c_[10 * ROOM, 0 * ROOM],
)


@pytest.mark.parametrize(
    "position",
    [WINGS.position, None, np.where(ROOM[:, None] < 2, WINGS.position, NAN)],
    ids=["positions", "zones", "mixed"],
)
def test_it_covers_the_other_wing_before_it_takes_a_copy(position):
    assert choose_aps(WINGS.replace(position=position), 9) == ["e1", "w", "e2", "e3", "silent"]


def test_one_scan_is_enough():
    assert fastloc.train(WINGS[-1:], "knn", best_aps=1).aps == ("w",)


def test_it_beats_random_aps_on_a_crowdsourced_site(data):
    survey, test = fastloc.datasets.load("tut3")

    def error(survey, **settings):
        return fastloc.evaluate(fastloc.train(survey, "knn", **settings), test).mean

    draws = [np.random.default_rng(seed).permutation(survey.aps)[:50] for seed in range(3)]
    assert error(survey, best_aps=50) < 0.7 * min(error(survey.with_aps(aps)) for aps in draws)
