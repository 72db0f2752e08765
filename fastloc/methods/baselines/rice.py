"""Rice, after Haeberlen et al. (2004): the most likely place, by Bayes' rule over all readings."""

from dataclasses import replace

from fastloc.base.checks import check_number
from fastloc.compiler.steps import Decide, TopK
from fastloc.methods.fitting import Fitted
from fastloc.methods.radio_map import RadioMap
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, floor: float = 1e-4) -> Fitted:
    """Build a Gaussian map. `floor` is the minimum density, so one outlier cannot veto a place."""
    check_number("floor", floor, 1e-30, 0.01)
    radio_map = RadioMap.of(survey)
    gaussians = radio_map.gaussians(TopK(radio_map.places), floor)
    return Fitted([replace(gaussians, each_reading=True), Decide()])
