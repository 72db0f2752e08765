"""Boosted trees like those of `boosted-c45`, but fewer, and set to tolerate other devices."""

from functools import partial

from fastloc.base.checks import check_count
from fastloc.methods.augmented_trees import DEFAULTS, fit_augmented_trees
from fastloc.methods.calibration import fit_calibrated
from fastloc.methods.fitting import Fitted
from fastloc.survey.survey import Survey

# More of a device's offset is removed and simulated. That costs a little on the survey's device.
SETTINGS = DEFAULTS._replace(
    offset_compensation=0.65, perturbation=DEFAULTS.perturbation._replace(offset=3.0)
)


def fit(survey: Survey, *, seed: int = 0, trees: int = 12) -> Fitted:
    """Grow `trees` trees on augmented scans, and calibrate them as `auto` does."""
    check_count("trees", trees, most=1024)
    train = partial(fit_augmented_trees, trees=trees, seed=seed, settings=SETTINGS)
    return fit_calibrated(survey, train, seed)
