"""A forest of randomised trees. The time of a fix hardly depends on the size of the site."""

from functools import partial

from fastloc.base.checks import check_count
from fastloc.methods.calibration import fit_calibrated
from fastloc.methods.fitting import Fitted
from fastloc.methods.randomised_trees import forest, rows_for
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, seed: int = 0, trees: int = 12) -> Fitted:
    """Grow `trees` trees on augmented scans, and calibrate them as `auto` does."""
    check_count("trees", trees, most=1024)
    train = partial(forest, trees=trees, rows=rows_for(survey), seed=seed)
    return fit_calibrated(survey, train, seed)
