import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.multioutput import MultiOutputRegressor

import fastloc
from benchmarks import targets
from fastloc.methods import METHODS

AWKWARD_LABELS = ['say "hi" \\', "*/ #error ??/ {{ 7*7 }} %n", "会议室 🙂", "two\nlines\x1b1"]


@pytest.fixture(scope="session")
def site():
    """A small simulated building, far from the origin and with awkward names, and test scans."""
    parts = fastloc.simulate(
        24, 10, rooms=4, floors=2, per_point=8, test_points=12, per_test_point=4
    )
    zones = sorted(set(parts[0].zone))
    renamed = dict(zip(zones, AWKWARD_LABELS, strict=False))
    aps = ['Café "*/??/', *parts[0].aps[1:]]
    return [
        fastloc.Survey(
            part.rss,
            aps=aps,
            position=part.position + 4_864_745,
            heading=part.heading,
            zone=[renamed.get(zone, zone) for zone in part.zone],
            floor=part.floor,
            building=np.where(part.position[:, 0] < 3, "west", "east"),
        )
        for part in parts
    ]


@pytest.fixture(scope="session")
def scans(site):
    return site[1]


@pytest.fixture(scope="session")
def models(site):
    survey, boosted = site[0], HistGradientBoostingRegressor(max_iter=9)
    coordinates = MultiOutputRegressor(boosted).fit(survey.rss, survey.position)
    imported = {"imported": fastloc.compile(coordinates, aps=survey.aps, unheard=np.nan)}
    return {method: fastloc.train(survey, method) for method in METHODS} | imported


@pytest.fixture(scope="session")
def windows(scans):
    single = targets.windows_of(scans)
    unturned = [(window, np.nan) for window, _ in single[::5]]
    strangers = {f"06:00:00:00:01:{at:02x}": -60.5 for at in range(200)}
    odd = [([{}], 0.0), ([strangers], 0.0), ([single[0][0][0] | strangers], -721.5)]
    return single + targets.windows_of(scans, 4) + unturned + odd
