"""COMPASS, after King et al. (2006): Gaussians from the scans with a similar heading."""

import numpy as np

from fastloc.base.checks import check_count, check_number
from fastloc.base.errors import UnsuitableError
from fastloc.compiler.steps import SECTORS, Decide, Features, GaussianMap, LevelFeatures, Route
from fastloc.methods.fitting import Fitted
from fastloc.methods.radio_map import RadioMap
from fastloc.survey.places import HEADING_STEP, heading_sector
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, k: int = 5, alpha: float = 180.0, floor: float = 1e-4) -> Fitted:
    """Build a Gaussian radio map for each of eight headings.

    Parameters
    ----------
    k : int, default 5
        The fix is the mean of this many most likely places.
    alpha : float, default 180
        A map uses the scans within `alpha` / 2 degrees of its heading, after rounding to 45°.
    floor : float, default 1e-4
        The minimum density of a reading.
    """
    check_count("k", k, most=4096)
    check_number("alpha", alpha, 0, 360)
    check_number("floor", floor, 1e-30, 0.01)
    if survey.heading is None:
        raise UnsuitableError("compass needs headings, and this survey has none; try horus")

    def search(scans: Survey) -> list[GaussianMap]:
        radio_map, choice = RadioMap.of(scans).for_vote(k)
        return [radio_map.gaussians(choice, floor)]

    sectors, branches = heading_sector(survey.heading), {}
    for sector in range(SECTORS):
        turn = np.minimum((sectors - sector) % SECTORS, (sector - sectors) % SECTORS)
        facing = (turn * HEADING_STEP <= alpha / 2) & (sectors >= 0)
        # A place that was never surveyed facing this way keeps all its scans.
        has_facing = np.bincount(survey.place_index, facing) > 0
        branches[sector] = search(survey[facing | ~has_facing[survey.place_index]])
    features = Features(len(survey.aps), [LevelFeatures()])
    return Fitted([features, Route("sector", branches, search(survey)), Decide()])
